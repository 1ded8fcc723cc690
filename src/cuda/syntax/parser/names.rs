//! Parses qualified names, operator names and template arguments.

use super::lookahead::NamePosition;
use super::{Parser, keywords};
use crate::cuda::error::CompileResult;
use crate::cuda::syntax::ExpectedSyntax;
use crate::cuda::syntax::ast::{Identifier, NameSegment, QualifiedName, TemplateArgument};
use crate::cuda::syntax::index::NameKind;
use crate::cuda::syntax::namespaces::NamespaceQualifier;

impl Parser<'_> {
    /// Returns whether a qualified name starts at the current token.
    pub(super) fn is_at_name(&self) -> bool {
        self.is_identifier(self.position) || matches!(self.peek_token(), "::" | "operator")
    }

    pub(super) fn parse_name(&mut self, position: NamePosition) -> CompileResult<QualifiedName> {
        let start = self.position;
        let is_absolute = self.consume_token("::");
        let mut qualifier = NamespaceQualifier { segments: Vec::new(), is_absolute };
        let mut scopes = Vec::new();
        loop {
            let has_template_keyword = self.consume_token("template");
            let text = self.peek_token();
            let identifier = self.parse_unqualified_name()?;
            let kind = match position {
                _ if has_template_keyword => NameKind::Template,
                NamePosition::Member => NameKind::Undeclared,
                _ => self.classify_name(&qualifier, &identifier.text),
            };
            if kind == NameKind::Undeclared && position != NamePosition::Member && self.peek_token() == "<" {
                self.ambiguity_count += 1;
            }
            let mut segment = NameSegment { identifier, template_arguments: None };
            if self.is_template_arguments_start(self.position, kind, position) {
                segment.template_arguments = Some(self.parse_angle_bracket_list(Self::parse_template_argument)?);
            }
            if self.peek_token() != "::" || self.peek_token_at(1) == "*" {
                return Ok(QualifiedName {
                    is_absolute,
                    scopes,
                    last_segment: segment,
                    span: self.get_consumed_span(start),
                });
            }
            self.skip_token();
            qualifier.segments.push(text);
            scopes.push(segment);
        }
    }

    /// Parses an identifier, `~Class` or `operator+`.
    pub(super) fn parse_unqualified_name(&mut self) -> CompileResult<Identifier> {
        let start = self.position;
        let (text, is_operator) = if self.consume_token("~") {
            (format!("~{}", self.expect_identifier()?.text), false)
        } else if self.consume_token("operator") {
            (format!("operator{}", self.parse_operator_symbol()?), true)
        } else {
            return self.expect_identifier();
        };
        Ok(Identifier { text: text.into(), is_operator, span: self.get_consumed_span(start) })
    }

    /// Parses the tokens between `operator` and the parameters. Each word, as in `operator float`, gets a leading space.
    fn parse_operator_symbol(&mut self) -> CompileResult<String> {
        if self.peek_token() == "(" && self.peek_token_at(1) == ")" {
            self.set_position(self.position + 2);
            return Ok("()".to_owned());
        }
        let mut symbol = String::new();
        while !matches!(self.peek_token(), "" | "(" | ")" | ";" | "{" | "}") {
            let text = keywords::normalize_operator(self.peek_token());
            if text.starts_with(char::is_alphabetic) {
                symbol.push(' ');
            }
            symbol.push_str(text);
            self.skip_token();
        }
        if symbol.is_empty() { Err(self.build_unexpected_token_error(ExpectedSyntax::Operator)) } else { Ok(symbol) }
    }

    /// Parses comma-separated items between `<` and `>`.
    pub(super) fn parse_angle_bracket_list<T>(
        &mut self,
        parse_item: fn(&mut Self) -> CompileResult<T>,
    ) -> CompileResult<Vec<T>> {
        self.expect_token("<")?;
        let was_in_template_arguments = std::mem::replace(&mut self.is_in_template_arguments, true);
        let items = self.parse_child_node(|parser| {
            let mut items = Vec::new();
            let mut has_item = !parser.is_at_closing_angle();
            while has_item {
                items.push(parse_item(parser)?);
                has_item = parser.consume_token(",");
            }
            Ok(items)
        });
        self.is_in_template_arguments = was_in_template_arguments;
        let items = items?;
        if self.consume_closing_angle() {
            Ok(items)
        } else {
            Err(self.build_unexpected_token_error(ExpectedSyntax::Token(">")))
        }
    }

    fn parse_template_argument(&mut self) -> CompileResult<TemplateArgument> {
        if !self.is_at_type_argument() {
            return Ok(TemplateArgument::Value(self.parse_list_item()?));
        }
        let ty = self.parse_type()?;
        self.consume_token("...");
        Ok(TemplateArgument::Type(ty))
    }
}
