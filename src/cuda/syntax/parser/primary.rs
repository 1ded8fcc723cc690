//! Parses primary expressions: literals, names, parentheses, named casts and braced lists.

use super::lookahead::NamePosition;
use super::{Parser, keywords};
use crate::cuda::error::CompileResult;
use crate::cuda::syntax::ast::{
    AstAttributes, AstDeclarator, AstExpr, AstExprKind, AstType, DeclarationSpecifiers, Designator, ExprList,
    OpaqueExpr, SpecifierSet, TypeSpecifier,
};
use crate::cuda::syntax::index::NameKind;
use crate::cuda::syntax::lexer::TokenClass;
use crate::cuda::syntax::namespaces::NamespaceQualifier;
use crate::cuda::syntax::{ExpectedSyntax, literal};

impl Parser<'_> {
    pub(super) fn parse_primary_expression(&mut self) -> CompileResult<AstExpr> {
        let start = self.position;
        let kind = match self.peek_token() {
            "(" if self.peek_token_at(1) == "{" => {
                AstExprKind::StatementBlock(self.parse_bracket_contents("(", Self::parse_block)?)
            }
            "(" => AstExprKind::Parenthesized {
                inner: Box::new(self.parse_bracket_contents("(", Self::parse_expression)?),
            },
            "[" => AstExprKind::Lambda(Box::new(self.parse_lambda()?)),
            "true" => self.consume_leaf_expression(AstExprKind::Bool { value: true }),
            "false" => self.consume_leaf_expression(AstExprKind::Bool { value: false }),
            // Macros of `<windows.h>` and other system headers.
            word @ ("TRUE" | "FALSE")
                if self.classify_name(&NamespaceQualifier::default(), word) == NameKind::Undeclared =>
            {
                self.consume_leaf_expression(AstExprKind::Bool { value: word == "TRUE" })
            }
            "nullptr" | "NULL" => self.consume_leaf_expression(AstExprKind::Null),
            "this" => self.consume_leaf_expression(AstExprKind::This),
            // The operand of a fold expression.
            "..." => self.consume_leaf_expression(AstExprKind::Opaque(OpaqueExpr::ParameterPack)),
            "static_cast" | "reinterpret_cast" | "const_cast" => self.parse_named_cast()?,
            "dynamic_cast" => {
                self.parse_named_cast()?;
                AstExprKind::Opaque(OpaqueExpr::RuntimeTypeInformation)
            }
            "typeid" => self.skip_keyword_operator(OpaqueExpr::RuntimeTypeInformation)?,
            "alignof" => self.skip_keyword_operator(OpaqueExpr::Alignof)?,
            "noexcept" => self.skip_keyword_operator(OpaqueExpr::Noexcept)?,
            "offsetof" | "va_arg" if self.peek_token_at(1) == "(" => {
                self.skip_keyword_operator(OpaqueExpr::TypeMacro)?
            }
            _ if self.is_string_literal(start) => self.parse_string_literals(),
            _ if self.has_token_class(start, TokenClass::Number)
                || self.has_token_class(start, TokenClass::QuotedLiteral) =>
            {
                self.consume_leaf_expression(AstExprKind::Number { spelling: self.tokens[start].text.clone() })
            }
            "L" | "u" | "U" | "u8" | "R" if self.has_token_class(start + 1, TokenClass::QuotedLiteral) => {
                self.set_position(start + 2);
                AstExprKind::Opaque(OpaqueExpr::PrefixedLiteral)
            }
            word if keywords::is_fundamental_type(word) || matches!(word, "typename" | "decltype") => {
                self.parse_functional_cast()?
            }
            _ if self.is_at_name() => self.parse_name_expression()?,
            _ => return Err(self.build_unexpected_token_error(ExpectedSyntax::Expression)),
        };
        Ok(self.build_expression(start, kind))
    }

    /// Consumes the current token, and returns `kind`.
    fn consume_leaf_expression(&mut self, kind: AstExprKind) -> AstExprKind {
        self.skip_token();
        kind
    }

    /// Skips `keyword(operands)`.
    fn skip_keyword_operator(&mut self, kind: OpaqueExpr) -> CompileResult<AstExprKind> {
        self.skip_token();
        self.skip_bracket_group("(")?;
        Ok(AstExprKind::Opaque(kind))
    }

    pub(super) fn is_string_literal(&self, index: usize) -> bool {
        self.has_token_class(index, TokenClass::QuotedLiteral) && self.get_token_text(index).starts_with('"')
    }

    /// Parses adjacent string literals, which may be interleaved with a suffix or a system header's macro such as
    /// `PRIu64`.
    fn parse_string_literals(&mut self) -> AstExprKind {
        let (mut value, mut has_identifier) = (String::new(), false);
        loop {
            if self.is_string_literal(self.position) {
                value += &literal::unescape_string(self.peek_token());
            } else if self.is_at_string_affix() {
                has_identifier = true;
            } else {
                break;
            }
            self.skip_token();
        }
        if has_identifier { AstExprKind::Opaque(OpaqueExpr::PrefixedLiteral) } else { AstExprKind::String { value } }
    }

    fn is_at_string_affix(&self) -> bool {
        self.is_identifier(self.position)
            && (self.is_string_literal(self.position + 1)
                || self.peek_token().starts_with("PRI")
                || !self.tokens[self.position].has_leading_space)
    }

    fn parse_named_cast(&mut self) -> CompileResult<AstExprKind> {
        self.skip_token();
        self.expect_token("<")?;
        let was_in_template_arguments = std::mem::replace(&mut self.is_in_template_arguments, true);
        let target = self.parse_type();
        self.is_in_template_arguments = was_in_template_arguments;
        let target = Box::new(target?);
        if !self.consume_closing_angle() {
            return Err(self.build_unexpected_token_error(ExpectedSyntax::Token(">")));
        }
        Ok(AstExprKind::Cast { target, operand: Box::new(self.parse_bracket_contents("(", Self::parse_expression)?) })
    }

    /// Parses `float(x)` or `float{x}`.
    fn parse_functional_cast(&mut self) -> CompileResult<AstExprKind> {
        let start = self.position;
        let specifiers = self.parse_type_specifiers()?;
        if !matches!(self.peek_token(), "(" | "{") {
            self.set_position(start);
            return Err(self.build_unexpected_token_error(ExpectedSyntax::Expression));
        }
        let ty = Box::new(AstType { specifiers, declarator: AstDeclarator::default() });
        Ok(AstExprKind::Construct { ty, arguments: self.parse_constructor_arguments()? })
    }

    /// Parses `name` or `name{arguments}`.
    fn parse_name_expression(&mut self) -> CompileResult<AstExprKind> {
        let start = self.position;
        let name = Box::new(self.parse_name(NamePosition::Expression)?);
        if self.peek_token() != "{" || !self.may_name_type(start) {
            return Ok(AstExprKind::Name(name));
        }
        let specifiers = DeclarationSpecifiers {
            span: name.span,
            ty: Some(TypeSpecifier::Named(name)),
            keywords: SpecifierSet::default(),
            attributes: AstAttributes::default(),
        };
        let ty = Box::new(AstType { specifiers, declarator: AstDeclarator::default() });
        Ok(AstExprKind::Construct { ty, arguments: self.parse_braced_list()? })
    }

    fn may_name_type(&self, start: usize) -> bool {
        self.scan_name(start).is_some_and(|(_, kind)| kind.may_be_type())
    }

    pub(super) fn parse_braced_list(&mut self) -> CompileResult<ExprList> {
        let start = self.position;
        let items = self.parse_child_node(|parser| parser.parse_bracketed_list("{", Self::parse_braced_item))?;
        Ok(ExprList { items, is_braced: true, span: self.get_consumed_span(start) })
    }

    fn parse_braced_item(&mut self) -> CompileResult<AstExpr> {
        let start = self.position;
        let mut designators = Vec::new();
        loop {
            let after_brackets = self.scan_brackets(self.position).map_or("", |end| self.get_token_text(end));
            if self.consume_token(".") {
                designators.push(Designator::Member(self.expect_identifier()?));
            } else if self.peek_token() == "[" && matches!(after_brackets, "=" | "." | "[") {
                designators.push(Designator::Index(self.parse_bracket_contents("[", Self::parse_assignment)?));
            } else {
                break;
            }
        }
        if designators.is_empty() {
            return self.parse_list_item();
        }
        if self.peek_token() != "{" {
            self.expect_token("=")?;
        }
        let value = Box::new(self.parse_initializer_clause()?);
        Ok(self.build_expression(start, AstExprKind::Designated { designators, value }))
    }
}
