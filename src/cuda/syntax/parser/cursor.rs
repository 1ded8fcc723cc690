//! The parser's position in its tokens, bracket matching, and the errors for unexpected tokens.

use super::{Parser, keywords};
use crate::cuda::error::{CompileError, CompileResult, Span};
use crate::cuda::syntax::ast::Identifier;
use crate::cuda::syntax::lexer::{CudaToken, TokenClass};
use crate::cuda::syntax::{ExpectedSyntax, SyntaxError};

fn get_closing_bracket(opening: &str) -> Option<&'static str> {
    match opening {
        "(" => Some(")"),
        "[" => Some("]"),
        "{" => Some("}"),
        _ => None,
    }
}

/// Returns the index of the matching bracket for each bracket in `tokens`. Braces match each other even if other
/// brackets are unbalanced.
pub(super) fn match_brackets(tokens: &[CudaToken]) -> Vec<Option<usize>> {
    let mut matching_indices = vec![None; tokens.len()];
    let mut open_indices: Vec<usize> = Vec::new();
    for (index, token) in tokens.iter().enumerate() {
        match &*token.text {
            "(" | "[" | "{" => open_indices.push(index),
            closing @ (")" | "]" | "}") => {
                if closing == "}" {
                    let brace_count =
                        open_indices.iter().rposition(|open| tokens[*open].has_text("{")).map_or(0, |i| i + 1);
                    open_indices.truncate(brace_count);
                }
                let opening = open_indices.pop_if(|open| get_closing_bracket(&tokens[*open].text) == Some(closing));
                if let Some(opening) = opening {
                    (matching_indices[opening], matching_indices[index]) = (Some(index), Some(opening));
                }
            }
            _ => {}
        }
    }
    matching_indices
}

impl<'a> Parser<'a> {
    /// Returns the text of the token at `index`, or `""` past the end.
    pub(super) fn get_token_text(&self, index: usize) -> &'a str {
        self.tokens.get(index).map_or("", |token| &token.text)
    }

    /// Returns the unconsumed text of the current token, or `""` at the end.
    pub(super) fn peek_token(&self) -> &'a str {
        &self.get_token_text(self.position)[self.consumed_angle_count..]
    }

    /// Returns the text of the token `distance` after the current one.
    pub(super) fn peek_token_at(&self, distance: usize) -> &'a str {
        self.get_token_text(self.position + distance)
    }

    pub(super) fn is_at_end(&self) -> bool {
        self.position >= self.tokens.len()
    }

    pub(super) fn has_token_class(&self, index: usize, class: TokenClass) -> bool {
        self.tokens.get(index).is_some_and(|token| token.class == class)
    }

    /// Returns whether the token at `index` is an identifier that is not a keyword.
    pub(super) fn is_identifier(&self, index: usize) -> bool {
        self.has_token_class(index, TokenClass::Identifier) && !keywords::is_keyword(self.get_token_text(index))
    }

    /// Returns the index after the bracket that closes the opening bracket at `index`. Returns `None` if that token is
    /// not an opening bracket or is unmatched.
    pub(super) fn scan_brackets(&self, index: usize) -> Option<usize> {
        let matching_index = (*self.matching_bracket_indices.get(index)?)?;
        (matching_index > index).then_some(matching_index + 1)
    }

    pub(super) fn set_position(&mut self, index: usize) {
        (self.position, self.consumed_angle_count) = (index.min(self.tokens.len()), 0);
    }

    pub(super) fn skip_token(&mut self) {
        self.set_position(self.position + 1);
    }

    /// Consumes the current token if it equals `text`. Returns whether it was consumed.
    pub(super) fn consume_token(&mut self, text: &str) -> bool {
        let is_match = self.peek_token() == text;
        if is_match {
            self.skip_token();
        }
        is_match
    }

    pub(super) fn is_at_closing_angle(&self) -> bool {
        matches!(self.peek_token(), ">" | ">>" | ">>>")
    }

    /// Consumes one `>`, which may be part of `>>` or `>>>`. Returns `false` if the current token is not a closing
    /// angle bracket.
    pub(super) fn consume_closing_angle(&mut self) -> bool {
        match self.peek_token() {
            ">" => self.skip_token(),
            ">>" | ">>>" => self.consumed_angle_count += 1,
            _ => return false,
        }
        true
    }

    pub(super) fn get_current_span(&self) -> Span {
        self.get_token_span(self.position)
    }

    pub(super) fn get_previous_span(&self) -> Span {
        self.get_token_span(if self.consumed_angle_count > 0 { self.position } else { self.position.saturating_sub(1) })
    }

    /// Returns the span from the token at `start` through the last consumed token.
    pub(super) fn get_consumed_span(&self, start: usize) -> Span {
        self.get_token_span(start).extend_span(self.get_previous_span())
    }

    fn get_token_span(&self, index: usize) -> Span {
        self.tokens.get(index).or(self.tokens.last()).map_or(self.fallback_span, |token| token.span)
    }

    pub(super) fn expect_token(&mut self, text: &'static str) -> CompileResult<()> {
        if self.consume_token(text) {
            Ok(())
        } else {
            Err(self.build_unexpected_token_error(ExpectedSyntax::Token(text)))
        }
    }

    pub(super) fn expect_end_of_input(&self) -> CompileResult<()> {
        if self.is_at_end() { Ok(()) } else { Err(self.build_unexpected_token_error(ExpectedSyntax::End)) }
    }

    pub(super) fn expect_identifier(&mut self) -> CompileResult<Identifier> {
        self.consume_identifier().ok_or_else(|| self.build_unexpected_token_error(ExpectedSyntax::Name))
    }

    pub(super) fn consume_identifier(&mut self) -> Option<Identifier> {
        if !self.is_identifier(self.position) {
            return None;
        }
        let CudaToken { text, span, .. } = &self.tokens[self.position];
        self.skip_token();
        Some(Identifier { text: text.clone(), is_operator: false, span: *span })
    }

    /// Consumes the bracket `opening`, its contents with `parse`, and the closing bracket.
    pub(super) fn parse_bracket_contents<T>(
        &mut self,
        opening: &'static str,
        parse: impl FnOnce(&mut Self) -> CompileResult<T>,
    ) -> CompileResult<T> {
        let start = self.position;
        self.expect_token(opening)?;
        let was_in_template_arguments = std::mem::replace(&mut self.is_in_template_arguments, false);
        let contents = parse(self);
        self.is_in_template_arguments = was_in_template_arguments;
        let contents = contents?;
        let closing = get_closing_bracket(opening).unwrap_or_default();
        if self.consume_token(closing) {
            return Ok(contents);
        }
        // The unmatched `{` cannot be identified reliably, so a missing `}` is reported where parsing stops.
        if self.matching_bracket_indices[start].is_none() && opening != "{" {
            return Err(SyntaxError::UnclosedBracket { opening, closing }.with_span(self.get_token_span(start)));
        }
        Err(self.build_unexpected_token_error(ExpectedSyntax::Token(closing)))
    }

    /// Consumes the bracket `opening`, its contents without parsing them, and the closing bracket.
    pub(super) fn skip_bracket_group(&mut self, opening: &'static str) -> CompileResult<()> {
        let closing_index = self.scan_brackets(self.position).map_or(self.tokens.len(), |end| end - 1);
        self.parse_bracket_contents(opening, |parser| {
            parser.set_position(closing_index);
            Ok(())
        })
    }

    /// Parses comma-separated items between `opening` and its closing bracket. Braces allow a trailing comma.
    pub(super) fn parse_bracketed_list<T>(
        &mut self,
        opening: &'static str,
        mut parse_item: impl FnMut(&mut Self) -> CompileResult<T>,
    ) -> CompileResult<Vec<T>> {
        self.parse_bracket_contents(opening, |parser| {
            let mut items = Vec::new();
            let mut has_item = Some(parser.peek_token()) != get_closing_bracket(opening);
            while has_item {
                items.push(parse_item(parser)?);
                has_item = parser.consume_token(",") && !(opening == "{" && parser.peek_token() == "}");
            }
            Ok(items)
        })
    }

    /// Returns the error for a current token that is not `expected`.
    pub(super) fn build_unexpected_token_error(&self, expected: ExpectedSyntax) -> CompileError {
        let Some(token) = self.tokens.get(self.position) else {
            return SyntaxError::UnexpectedEnd { expected }.with_span(self.get_previous_span());
        };
        let found = self.peek_token().to_owned();
        if matches!(self.peek_token(), ")" | "]" | "}") && self.matching_bracket_indices[self.position].is_none() {
            return SyntaxError::ExtraneousBracket { bracket: found }.with_span(token.span);
        }
        if matches!(self.peek_token(), "\"" | "'") {
            return SyntaxError::UnterminatedLiteral { quote: found }.with_span(token.span);
        }
        // Missing punctuation is reported at the previous token, which may be on an earlier line.
        match expected {
            ExpectedSyntax::Token(";") if token.is_line_start => {
                SyntaxError::MissingSemicolon.with_span(self.get_previous_span())
            }
            ExpectedSyntax::Token(_) => {
                SyntaxError::UnexpectedToken { expected, actual_token: found }.with_span(self.get_previous_span())
            }
            _ if token.is_line_start && matches!(self.peek_token(), ";" | "}") => {
                SyntaxError::UnexpectedToken { expected, actual_token: found }.with_span(self.get_previous_span())
            }
            _ => SyntaxError::UnexpectedToken { expected, actual_token: found }.with_span(token.span),
        }
    }
}
