//! Parses `alignas`, `__launch_bounds__`, `__attribute__((…))` and `[[…]]`.

use super::{Parser, keywords};
use crate::cuda::error::CompileResult;
use crate::cuda::syntax::ast::{AstAttributes, AstExpr, AstExprKind, OpaqueExpr};

impl Parser<'_> {
    /// Returns whether `[[` starts at token `index`.
    pub(super) fn is_standard_attribute_start(&self, index: usize) -> bool {
        self.get_token_text(index) == "[" && self.get_token_text(index + 1) == "["
    }

    pub(super) fn is_at_attribute(&self) -> bool {
        keywords::is_attribute(self.peek_token()) || self.is_standard_attribute_start(self.position)
    }

    /// Parses any attributes at the current token into `attributes`.
    pub(super) fn parse_attributes(&mut self, attributes: &mut AstAttributes) -> CompileResult<()> {
        while self.is_at_attribute() {
            if self.consume_token("alignas") {
                attributes.alignment = Some(self.parse_alignment()?);
            } else if self.consume_token("__launch_bounds__") {
                attributes.max_block_threads = self.parse_arguments("(")?.items.into_iter().next().map(Box::new);
            } else if self.consume_token("__attribute__") {
                self.parse_bracket_contents("(", |parser| {
                    parser.parse_bracketed_list("(", |parser| parser.parse_gnu_attribute(attributes))
                })?;
            } else if self.consume_token("__declspec") {
                self.skip_bracket_group("(")?;
            } else {
                self.skip_bracket_group("[")?;
            }
        }
        Ok(())
    }

    /// Parses and discards attributes at a position where they have no effect.
    pub(super) fn skip_attributes(&mut self) -> CompileResult<()> {
        self.parse_attributes(&mut AstAttributes::default())
    }

    fn parse_gnu_attribute(&mut self, attributes: &mut AstAttributes) -> CompileResult<()> {
        let name = self.peek_token().trim_matches('_');
        self.skip_token();
        attributes.is_packed |= name == "packed";
        match (name, self.peek_token()) {
            ("aligned", "(") => attributes.alignment = Some(self.parse_alignment()?),
            (_, "(") => self.skip_bracket_group("(")?,
            _ => {}
        }
        Ok(())
    }

    fn parse_alignment(&mut self) -> CompileResult<Box<AstExpr>> {
        let start = self.position;
        if self.is_at_parenthesized_type() {
            self.skip_bracket_group("(")?;
            return Ok(Box::new(self.build_expression(start, AstExprKind::Opaque(OpaqueExpr::Alignof))));
        }
        self.parse_bracket_contents("(", Self::parse_assignment).map(Box::new)
    }
}
