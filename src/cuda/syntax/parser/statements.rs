//! Parses statements.

use super::{DeclarationContext, Parser};
use crate::cuda::error::{CompileError, CompileErrorKind, CompileResult};
use crate::cuda::syntax::ast::{
    AstBlock, AstCondition, AstDeclaration, AstDeclarationKind, AstStatement, AstStatementKind, CatchClause,
    ConditionValue, SimpleDeclaration,
};
use crate::cuda::syntax::{ExpectedSyntax, SyntaxError};

impl Parser<'_> {
    pub(super) fn parse_block(&mut self) -> CompileResult<AstBlock> {
        let statements = self
            .parse_in_new_scope(|parser| parser.parse_bracket_contents("{", |parser| parser.parse_statements(&[])))?;
        Ok(AstBlock { statements })
    }

    /// Parses statements up to the end of the block, or up to one that starts with a word in `terminators`.
    fn parse_statements(&mut self, terminators: &[&str]) -> CompileResult<Vec<AstStatement>> {
        let mut statements = Vec::new();
        while self.peek_token() != "}" && !self.is_at_end() && !terminators.contains(&self.peek_token()) {
            statements.push(self.parse_statement()?);
        }
        Ok(statements)
    }

    fn parse_statement(&mut self) -> CompileResult<AstStatement> {
        let start = self.position;
        let kind = self.parse_child_node(Self::parse_statement_kind)?;
        Ok(AstStatement { kind, span: self.get_consumed_span(start) })
    }

    /// Parses the body of an `if` or a loop, which has its own scope.
    fn parse_substatement(&mut self) -> CompileResult<Box<AstStatement>> {
        self.parse_in_new_scope(Self::parse_statement).map(Box::new)
    }

    fn parse_statement_kind(&mut self) -> CompileResult<AstStatementKind> {
        while self.is_standard_attribute_start(self.position) {
            self.skip_bracket_group("[")?;
        }
        match self.peek_token() {
            "{" => Ok(AstStatementKind::Block(self.parse_block()?)),
            "if" => self.parse_in_new_scope(Self::parse_if_statement),
            "for" => self.parse_in_new_scope(Self::parse_for_statement),
            "while" | "switch" => self.parse_in_new_scope(Self::parse_while_or_switch_statement),
            "do" => self.parse_do_while_statement(),
            "case" | "default" => self.parse_case_clause(),
            "break" | "continue" | "return" | "goto" => self.parse_jump_statement(),
            "try" => self.parse_try_statement(),
            "asm" | "__asm" | "__asm__" => self.parse_inline_assembly(),
            "else" => Err(SyntaxError::ElseWithoutIf.with_span(self.get_current_span())),
            _ if self.is_identifier(self.position) && self.peek_token_at(1) == ":" => {
                let label = self.expect_identifier()?;
                self.expect_token(":")?;
                Ok(AstStatementKind::Labeled { label, statement: Box::new(self.parse_statement()?) })
            }
            _ => {
                let (start, ambiguity_count) = (self.position, self.ambiguity_count);
                match self.parse_simple_statement() {
                    Err(error) if self.ambiguity_count > ambiguity_count => self.recover_statement(start, error),
                    result => result,
                }
            }
        }
    }

    /// Parses a declaration, an expression statement or an empty statement.
    fn parse_simple_statement(&mut self) -> CompileResult<AstStatementKind> {
        if self.consume_token(";") {
            return Ok(AstStatementKind::Empty);
        }
        if self.is_at_declaration() {
            return Ok(AstStatementKind::Declaration(Box::new(self.parse_declaration(DeclarationContext::Block)?)));
        }
        let expr = self.parse_expression()?;
        self.expect_token(";")?;
        Ok(AstStatementKind::Expression(expr))
    }

    /// Skips the statement at token `start` and returns it as `Unparsed`, because `error` may result from misparsing a
    /// system header's template. Returns `error` if the statement is malformed regardless of the kinds of its names.
    fn recover_statement(&mut self, start: usize, error: CompileError) -> CompileResult<AstStatementKind> {
        if !matches!(*error.kind, CompileErrorKind::Syntax(SyntaxError::UnexpectedToken { .. })) {
            return Err(error);
        }
        let mut end = start;
        while self.get_token_text(end) != ";" {
            end = match (self.scan_brackets(end), self.get_token_text(end)) {
                (Some(after_brackets), _) => after_brackets,
                (None, "" | "(" | "[" | "{" | ")" | "]" | "}" | "<<<") => return Err(error),
                (None, _) => end + 1,
            };
        }
        let mut identifiers = Vec::new();
        self.set_position(start);
        while self.position <= end {
            match self.consume_identifier() {
                Some(identifier) => identifiers.push(identifier),
                None => self.skip_token(),
            }
        }
        Ok(AstStatementKind::Unparsed { error, identifiers })
    }

    /// Parses `(value)` or `(initializer; value)`.
    fn parse_parenthesized_condition(&mut self) -> CompileResult<AstCondition> {
        let start = self.position;
        let is_closed = self.scan_brackets(start).is_some();
        let condition = self.parse_bracket_contents("(", |parser| {
            let first = parser.parse_condition()?;
            if !is_closed || !parser.consume_token(";") {
                return Ok(first);
            }
            let initializer = match first.value {
                ConditionValue::Expression(expr) => {
                    AstStatement { kind: AstStatementKind::Expression(expr), span: first.span }
                }
                ConditionValue::Declaration(variables) => parser.build_declaration_statement(start + 1, *variables),
            };
            Ok(AstCondition { initializer: Some(Box::new(initializer)), ..parser.parse_condition()? })
        })?;
        Ok(AstCondition { span: self.get_consumed_span(start), ..condition })
    }

    fn parse_condition(&mut self) -> CompileResult<AstCondition> {
        let start = self.position;
        let value = if self.is_at_condition_declaration() {
            ConditionValue::Declaration(Box::new(self.parse_local_variables()?))
        } else {
            ConditionValue::Expression(self.parse_expression()?)
        };
        Ok(AstCondition { initializer: None, value, span: self.get_consumed_span(start) })
    }

    /// Returns the statement that declares `variables`, from token `start` to the current position.
    fn build_declaration_statement(&self, start: usize, variables: SimpleDeclaration) -> AstStatement {
        let span = self.get_consumed_span(start);
        let declaration = AstDeclaration { kind: AstDeclarationKind::Simple(variables), span };
        AstStatement { kind: AstStatementKind::Declaration(Box::new(declaration)), span }
    }

    fn parse_if_statement(&mut self) -> CompileResult<AstStatementKind> {
        self.expect_token("if")?;
        let is_constexpr = self.consume_token("constexpr");
        let condition = self.parse_parenthesized_condition()?;
        let then_branch = self.parse_substatement()?;
        let else_branch = if self.consume_token("else") { Some(self.parse_substatement()?) } else { None };
        Ok(AstStatementKind::If { is_constexpr, condition, then_branch, else_branch })
    }

    fn parse_while_or_switch_statement(&mut self) -> CompileResult<AstStatementKind> {
        let is_switch = self.peek_token() == "switch";
        self.skip_token();
        let condition = self.parse_parenthesized_condition()?;
        let body = self.parse_substatement()?;
        Ok(if is_switch {
            AstStatementKind::Switch { selector: condition, body }
        } else {
            AstStatementKind::While { condition, body }
        })
    }

    fn parse_do_while_statement(&mut self) -> CompileResult<AstStatementKind> {
        self.expect_token("do")?;
        let body = self.parse_substatement()?;
        self.expect_token("while")?;
        let condition = self.parse_parenthesized_condition()?;
        self.expect_token(";")?;
        Ok(AstStatementKind::DoWhile { body, condition })
    }

    fn parse_for_statement(&mut self) -> CompileResult<AstStatementKind> {
        self.expect_token("for")?;
        let mut kind = self.parse_bracket_contents("(", Self::parse_for_header)?;
        if let AstStatementKind::For { body, .. } | AstStatementKind::RangeFor { body, .. } = &mut kind {
            *body = self.parse_substatement()?;
        }
        Ok(kind)
    }

    /// Parses the text between the parentheses of a `for`, and returns the loop with an empty body.
    fn parse_for_header(&mut self) -> CompileResult<AstStatementKind> {
        let start = self.position;
        let body = Box::new(AstStatement { kind: AstStatementKind::Empty, span: self.get_current_span() });
        let initializer = if self.is_at_declaration() {
            let variables = self.parse_local_variables()?;
            if self.consume_token(":") {
                let range = self.parse_initializer_clause()?;
                return Ok(AstStatementKind::RangeFor { variable: Box::new(variables), range, body });
            }
            self.expect_token(";")?;
            self.build_declaration_statement(start, variables)
        } else {
            AstStatement { kind: self.parse_simple_statement()?, span: self.get_consumed_span(start) }
        };
        let condition = if self.peek_token() == ";" { None } else { Some(self.parse_condition()?) };
        self.expect_token(";")?;
        let step = if self.peek_token() == ")" { None } else { Some(self.parse_expression()?) };
        Ok(AstStatementKind::For { initializer: Box::new(initializer), condition, step, body })
    }

    fn parse_case_clause(&mut self) -> CompileResult<AstStatementKind> {
        let has_label = self.peek_token() == "case";
        self.skip_token();
        let label = if has_label { Some(self.parse_assignment()?) } else { None };
        self.expect_token(":")?;
        Ok(AstStatementKind::Case { label, body: self.parse_statements(&["case", "default"])? })
    }

    fn parse_jump_statement(&mut self) -> CompileResult<AstStatementKind> {
        let keyword = self.peek_token();
        self.skip_token();
        let kind = match (keyword, self.peek_token()) {
            ("break", _) => AstStatementKind::Break,
            ("continue", _) => AstStatementKind::Continue,
            ("goto", _) => AstStatementKind::Goto { label: self.expect_identifier()? },
            (_, "{") => AstStatementKind::Return { value: Some(self.parse_braced_list()?.into()) },
            (_, ";" | "}" | "if" | "for" | "while") => AstStatementKind::Return { value: None },
            _ => AstStatementKind::Return { value: Some(self.parse_expression()?) },
        };
        self.expect_token(";")?;
        Ok(kind)
    }

    /// Parses the body of `void f() try { … } catch (…) { … }`.
    pub(super) fn parse_function_try_block(&mut self) -> CompileResult<AstBlock> {
        Ok(AstBlock { statements: vec![self.parse_statement()?] })
    }

    fn parse_try_statement(&mut self) -> CompileResult<AstStatementKind> {
        self.expect_token("try")?;
        let body = self.parse_block()?;
        let mut handlers = Vec::new();
        while self.consume_token("catch") {
            handlers.push(self.parse_in_new_scope(|parser| {
                let mut parameters = parser.parse_parameters()?;
                parser.declare_parameters(&parameters);
                Ok(CatchClause { parameter: parameters.pop(), body: parser.parse_block()? })
            })?);
        }
        if handlers.is_empty() {
            return Err(self.build_unexpected_token_error(ExpectedSyntax::Token("catch")));
        }
        Ok(AstStatementKind::Try { body, handlers })
    }

    fn parse_inline_assembly(&mut self) -> CompileResult<AstStatementKind> {
        self.skip_token();
        while matches!(self.peek_token(), "volatile" | "__volatile__" | "inline" | "goto") {
            self.skip_token();
        }
        self.skip_bracket_group("(")?;
        self.expect_token(";")?;
        Ok(AstStatementKind::InlineAssembly)
    }
}
