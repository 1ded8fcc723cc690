//! Parses operators by precedence: comma, assignment, conditional, binary, prefix and postfix.

use super::lookahead::NamePosition;
use super::{Parser, keywords};
use crate::cuda::error::CompileResult;
use crate::cuda::ir::number::BinaryOperator;
use crate::cuda::syntax::ExpectedSyntax;
use crate::cuda::syntax::ast::{AstExpr, AstExprKind, ExprList, LaunchExpr, OpaqueExpr, PrefixOperator};

/// Returns the precedence of `op`. A higher value binds more tightly.
fn get_precedence(op: BinaryOperator) -> u8 {
    match op {
        BinaryOperator::Or => 1,
        BinaryOperator::And => 2,
        BinaryOperator::BitOr => 3,
        BinaryOperator::BitXor => 4,
        BinaryOperator::BitAnd => 5,
        BinaryOperator::Equal | BinaryOperator::NotEqual => 6,
        BinaryOperator::Less
        | BinaryOperator::LessOrEqual
        | BinaryOperator::Greater
        | BinaryOperator::GreaterOrEqual => 7,
        BinaryOperator::ShiftLeft | BinaryOperator::ShiftRight => 8,
        BinaryOperator::Add | BinaryOperator::Subtract => 9,
        BinaryOperator::Multiply | BinaryOperator::Divide | BinaryOperator::Remainder => 10,
    }
}

fn find_prefix_operator(symbol: &str) -> Option<PrefixOperator> {
    use PrefixOperator::{AddressOf, Complement, Dereference, Negate, Not, Plus};
    [Plus, Negate, Not, Complement, Dereference, AddressOf].into_iter().find(|op| op.get_spelling() == symbol)
}

fn find_increment_operator(symbol: &str) -> Option<BinaryOperator> {
    match symbol {
        "++" => Some(BinaryOperator::Add),
        "--" => Some(BinaryOperator::Subtract),
        _ => None,
    }
}

impl Parser<'_> {
    /// Returns an expression that spans the tokens from `start` to the current position.
    pub(super) fn build_expression(&self, start: usize, kind: AstExprKind) -> AstExpr {
        AstExpr { kind, span: self.get_consumed_span(start) }
    }

    /// Parses an expression that may contain the comma operator.
    pub(super) fn parse_expression(&mut self) -> CompileResult<AstExpr> {
        let start = self.position;
        let mut left = self.parse_assignment()?;
        while self.consume_token(",") {
            let right = Box::new(self.parse_assignment()?);
            self.increment_tree_height()?;
            left = self.build_expression(start, AstExprKind::Comma { left: Box::new(left), right });
        }
        Ok(left)
    }

    /// Parses an assignment expression or a braced list.
    pub(super) fn parse_initializer_clause(&mut self) -> CompileResult<AstExpr> {
        if self.peek_token() == "{" { Ok(self.parse_braced_list()?.into()) } else { self.parse_assignment() }
    }

    /// Parses an argument or a list element, which may be a pack expansion.
    pub(super) fn parse_list_item(&mut self) -> CompileResult<AstExpr> {
        let start = self.position;
        let item = self.parse_initializer_clause()?;
        if self.consume_token("...") {
            return Ok(self.build_expression(start, AstExprKind::Opaque(OpaqueExpr::ParameterPack)));
        }
        Ok(item)
    }

    /// Parses a list in the parentheses or square brackets that `opening` starts.
    pub(super) fn parse_arguments(&mut self, opening: &'static str) -> CompileResult<ExprList> {
        let start = self.position;
        let items = self.parse_bracketed_list(opening, Self::parse_list_item)?;
        Ok(ExprList { items, is_braced: false, span: self.get_consumed_span(start) })
    }

    /// Parses `(arguments)` or `{arguments}`.
    pub(super) fn parse_constructor_arguments(&mut self) -> CompileResult<ExprList> {
        if self.peek_token() == "{" { self.parse_braced_list() } else { self.parse_arguments("(") }
    }

    pub(super) fn parse_assignment(&mut self) -> CompileResult<AstExpr> {
        self.parse_child_node(|parser| {
            let start = parser.position;
            let left = parser.parse_binary_expression(0)?;
            let kind = match parser.peek_token() {
                "?" => parser.parse_conditional_expression(left)?,
                symbol @ ("=" | "+=" | "-=" | "*=" | "/=" | "%=" | "&=" | "|=" | "^=" | "<<=" | ">>=") => {
                    parser.skip_token();
                    let op = BinaryOperator::from_spelling(&symbol[..symbol.len() - 1]);
                    parser.increment_tree_height()?;
                    AstExprKind::Assign {
                        op,
                        target: Box::new(left),
                        value: Box::new(parser.parse_initializer_clause()?),
                    }
                }
                _ => return Ok(left),
            };
            Ok(parser.build_expression(start, kind))
        })
    }

    fn parse_conditional_expression(&mut self, condition: AstExpr) -> CompileResult<AstExprKind> {
        self.expect_token("?")?;
        self.increment_tree_height()?;
        let then_value = Box::new(self.parse_expression()?);
        self.expect_token(":")?;
        let else_value = Box::new(self.parse_assignment()?);
        Ok(AstExprKind::Conditional { condition: Box::new(condition), then_value, else_value })
    }

    /// Parses a chain of binary operators whose precedence is greater than `outer_precedence`.
    pub(super) fn parse_binary_expression(&mut self, outer_precedence: u8) -> CompileResult<AstExpr> {
        let start = self.position;
        let mut left = self.parse_prefix_expression()?;
        while let Some(op) = self.peek_binary_operator()
            && get_precedence(op) > outer_precedence
        {
            self.skip_token();
            self.increment_tree_height()?;
            let right = Box::new(self.parse_child_node(|parser| parser.parse_binary_expression(get_precedence(op)))?);
            left = self.build_expression(start, AstExprKind::Binary { op, left: Box::new(left), right });
        }
        Ok(left)
    }

    fn peek_binary_operator(&self) -> Option<BinaryOperator> {
        // A formatter may split the `>>>` of a launch into `>> >`.
        let is_closing = self.is_in_template_arguments || self.peek_token_at(1).starts_with('>');
        if self.is_at_closing_angle() && is_closing {
            return None;
        }
        BinaryOperator::from_spelling(keywords::normalize_operator(self.peek_token()))
    }

    /// Parses the operand of a prefix operator or a cast.
    pub(super) fn parse_operand(&mut self) -> CompileResult<Box<AstExpr>> {
        self.parse_child_node(Self::parse_prefix_expression).map(Box::new)
    }

    fn parse_prefix_expression(&mut self) -> CompileResult<AstExpr> {
        let start = self.position;
        if self.peek_token() == "::" && matches!(self.peek_token_at(1), "new" | "delete") {
            self.skip_token();
        }
        let symbol = keywords::normalize_operator(self.peek_token());
        let kind = if let Some(op) = find_prefix_operator(symbol) {
            self.skip_token();
            AstExprKind::Unary { op, operand: self.parse_operand()? }
        } else if let Some(op) = find_increment_operator(symbol) {
            self.skip_token();
            AstExprKind::Increment { op, is_postfix: false, operand: self.parse_operand()? }
        } else if self.is_at_parenthesized_type() {
            let ty = Box::new(self.parse_bracket_contents("(", Self::parse_type)?);
            if self.peek_token() == "{" {
                let arguments = self.parse_braced_list()?;
                let literal = self.build_expression(start, AstExprKind::Construct { ty, arguments });
                return self.parse_postfix_operators(start, literal);
            }
            AstExprKind::Cast { target: ty, operand: self.parse_operand()? }
        } else {
            match symbol {
                "sizeof" => self.parse_sizeof_expression()?,
                "new" => self.parse_new_expression()?,
                "delete" => self.parse_delete_expression()?,
                "throw" => self.parse_throw_expression()?,
                _ => {
                    let primary = self.parse_primary_expression()?;
                    return self.parse_postfix_operators(start, primary);
                }
            }
        };
        Ok(self.build_expression(start, kind))
    }

    /// Parses the postfix operators after `operand`, whose first token is at `start`.
    fn parse_postfix_operators(&mut self, start: usize, mut operand: AstExpr) -> CompileResult<AstExpr> {
        while matches!(self.peek_token(), "(" | "[" | "." | "->" | "++" | "--") || self.is_launch_start(self.position) {
            self.increment_tree_height()?;
            let kind = match self.peek_token() {
                "(" => AstExprKind::Call { callee: Box::new(operand), arguments: self.parse_arguments("(")? },
                "[" => AstExprKind::Subscript { base: Box::new(operand), indices: self.parse_arguments("[")? },
                "." | "->" => self.parse_member_access(operand)?,
                symbol => match find_increment_operator(symbol) {
                    Some(op) => {
                        self.skip_token();
                        AstExprKind::Increment { op, is_postfix: true, operand: Box::new(operand) }
                    }
                    None => self.parse_launch_expression(start, operand)?,
                },
            };
            operand = self.build_expression(start, kind);
        }
        Ok(operand)
    }

    fn parse_member_access(&mut self, object: AstExpr) -> CompileResult<AstExprKind> {
        let is_arrow = self.peek_token() == "->";
        self.skip_token();
        if self.consume_token("*") {
            self.parse_operand()?;
            return Ok(AstExprKind::Opaque(OpaqueExpr::MemberPointer));
        }
        let member = Box::new(self.parse_name(NamePosition::Member)?);
        Ok(AstExprKind::Member { object: Box::new(object), is_arrow, member })
    }

    /// Returns whether `<<<`, or `<< <` as a formatter may write it, starts at token `index`.
    pub(super) fn is_launch_start(&self, index: usize) -> bool {
        matches!((self.get_token_text(index), self.get_token_text(index + 1)), ("<<<", _) | ("<<", "<"))
    }

    fn parse_launch_expression(&mut self, kernel_start: usize, kernel: AstExpr) -> CompileResult<AstExprKind> {
        let start = self.position;
        self.set_position(start + if self.peek_token() == "<<<" { 1 } else { 2 });
        let mut items = vec![self.parse_initializer_clause()?];
        while self.consume_token(",") {
            items.push(self.parse_initializer_clause()?);
        }
        for _ in 0..3 {
            if !self.consume_closing_angle() {
                return Err(self.build_unexpected_token_error(ExpectedSyntax::Token(">>>")));
            }
        }
        let configuration = ExprList { items, is_braced: false, span: self.get_consumed_span(start) };
        let arguments_start = self.position;
        let arguments = self.parse_arguments("(")?;
        let (kernel_token_range, argument_token_range) = (kernel_start..start, arguments_start..self.position);
        Ok(AstExprKind::Launch(Box::new(LaunchExpr {
            kernel,
            configuration,
            arguments,
            kernel_token_range,
            argument_token_range,
        })))
    }

    fn parse_sizeof_expression(&mut self) -> CompileResult<AstExprKind> {
        self.expect_token("sizeof")?;
        if self.consume_token("...") {
            self.skip_bracket_group("(")?;
            return Ok(AstExprKind::Opaque(OpaqueExpr::ParameterPack));
        }
        if self.is_at_parenthesized_type() {
            return Ok(AstExprKind::SizeofType { ty: Box::new(self.parse_bracket_contents("(", Self::parse_type)?) });
        }
        Ok(AstExprKind::SizeofValue { operand: self.parse_operand()? })
    }

    fn parse_new_expression(&mut self) -> CompileResult<AstExprKind> {
        self.expect_token("new")?;
        let mut placement = None;
        if self.peek_token() == "(" && self.scan_brackets(self.position).is_some_and(|end| self.is_type_name_start(end))
        {
            placement = Some(self.parse_arguments("(")?);
        }
        let ty = if self.peek_token() == "(" {
            self.parse_bracket_contents("(", Self::parse_type)?
        } else {
            self.parse_allocated_type()?
        };
        let arguments =
            if matches!(self.peek_token(), "(" | "{") { Some(self.parse_constructor_arguments()?) } else { None };
        Ok(AstExprKind::New { placement, ty: Box::new(ty), arguments })
    }

    fn is_type_name_start(&self, index: usize) -> bool {
        self.is_identifier(index) || keywords::is_specifier_start(self.get_token_text(index))
    }

    fn parse_delete_expression(&mut self) -> CompileResult<AstExprKind> {
        self.expect_token("delete")?;
        let is_array = self.consume_token("[");
        if is_array {
            self.expect_token("]")?;
        }
        Ok(AstExprKind::Delete { is_array, operand: self.parse_operand()? })
    }

    fn parse_throw_expression(&mut self) -> CompileResult<AstExprKind> {
        self.expect_token("throw")?;
        if matches!(self.peek_token(), ";" | ")" | ":" | ",") {
            return Ok(AstExprKind::Throw { operand: None });
        }
        Ok(AstExprKind::Throw { operand: Some(Box::new(self.parse_assignment()?)) })
    }
}
