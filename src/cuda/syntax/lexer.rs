//! The C lexer. It never fails: invalid input becomes tokens that a later stage rejects only if they are used.

use std::ops::Range;
use std::rc::Rc;

use crate::cuda::error::Span;

/// Ordered longest first, for maximal munch.
const MULTI_CHAR_PUNCTUATORS: [&str; 27] = [
    "<<<", ">>>", "<<=", ">>=", "...", "::", "->", "++", "--", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||", "+=",
    "-=", "*=", "/=", "%=", "&=", "|=", "^=", "##", "/*",
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TokenClass {
    Identifier,
    Number,
    /// A string or character literal.
    QuotedLiteral,
    Punctuator,
}

#[derive(Clone, Debug)]
pub struct CudaToken {
    pub text: Rc<str>,
    pub class: TokenClass,
    pub span: Span,
    pub is_line_start: bool,
    pub has_leading_space: bool,
    /// Whether the token occurred in the expansion of the macro of the same name, which disables its expansion.
    pub is_unexpandable: bool,
    /// Whether a `#pragma pack` is in effect at the token.
    pub is_under_pragma_pack: bool,
}

impl CudaToken {
    pub fn has_text(&self, text: &str) -> bool {
        *self.text == *text
    }

    pub fn is_identifier(&self) -> bool {
        self.class == TokenClass::Identifier
    }
}

/// Returns the text of `tokens[index]`, or `""` if `index` is out of bounds.
pub fn get_token_text(tokens: &[CudaToken], index: usize) -> &str {
    tokens.get(index).map_or("", |token| &token.text)
}

/// Tokenizes the byte range `range` of `source`.
pub fn tokenize_range(source: &str, range: Range<usize>) -> Vec<CudaToken> {
    let (mut tokens, mut start, mut is_line_start, mut has_leading_space) = (Vec::new(), range.start, true, false);
    while let Some(first) = source[start..range.end].chars().next() {
        let rest = &source[start..range.end];
        if let Some(length) = scan_trivia(rest, first) {
            (start, is_line_start, has_leading_space) = (start + length, is_line_start || first == '\n', true);
            continue;
        }
        let (class, length) = scan_token(rest, first);
        let span = Span { start, end: start + length };
        tokens.push(CudaToken {
            text: rest[..length].into(),
            class,
            span,
            is_line_start,
            has_leading_space,
            is_unexpandable: false,
            is_under_pragma_pack: false,
        });
        (start, is_line_start, has_leading_space) = (span.end, false, false);
        // An unterminated block comment extends to the end of the input.
        if rest.starts_with("/*") {
            break;
        }
    }
    tokens
}

/// Tokenizes compiler-generated `text`, and assigns `span` to every token.
pub fn tokenize_generated_text(text: &str, span: Span) -> Vec<CudaToken> {
    tokenize_range(text, 0..text.len()).into_iter().map(|token| CudaToken { span, ..token }).collect()
}

/// Returns the byte length of the whitespace, comment or line continuation at the start of `rest`.
fn scan_trivia(rest: &str, first: char) -> Option<usize> {
    if first.is_whitespace() {
        return Some(first.len_utf8());
    }
    if let Some(comment) = rest.strip_prefix("/*") {
        return comment.find("*/").map(|end| end + 4);
    }
    if rest.starts_with("//") {
        let mut line_ends = rest.match_indices('\n').map(|(end, _)| end);
        return Some(line_ends.find(|end| !rest[..*end].trim_end_matches('\r').ends_with('\\')).unwrap_or(rest.len()));
    }
    let after = rest.strip_prefix('\\')?.trim_start_matches([' ', '\t', '\r']).strip_prefix('\n')?;
    Some(rest.len() - after.len())
}

fn scan_token(rest: &str, first: char) -> (TokenClass, usize) {
    let is_identifier_char = |c: char| c.is_alphanumeric() || c == '_';
    // Returns the offset of the first character after `first` for which `is_boundary(previous, next)` is true.
    let scan_until = |is_boundary: &mut dyn FnMut(char, char) -> bool| {
        let mut pairs = rest.chars().zip(rest.char_indices().skip(1));
        pairs.find(|(previous, (_, next))| is_boundary(*previous, *next)).map_or(rest.len(), |(_, (index, _))| index)
    };
    if rest.strip_prefix('.').unwrap_or(rest).starts_with(|c: char| c.is_ascii_digit()) {
        let is_exponent = |previous, next| "eEpP".contains(previous) && "+-".contains(next);
        return (
            TokenClass::Number,
            scan_until(&mut |a, b| !(is_identifier_char(b) || ".'".contains(b) || is_exponent(a, b))),
        );
    }
    if is_identifier_char(first) {
        return (TokenClass::Identifier, scan_until(&mut |_, next| !is_identifier_char(next)));
    }
    if "\"'".contains(first) {
        let mut is_escaped = false;
        let end = scan_until(&mut |previous, next| {
            is_escaped = previous == '\\' && !is_escaped;
            !is_escaped && (next == first || next == '\n')
        });
        return if rest[end..].starts_with(first) {
            (TokenClass::QuotedLiteral, end + 1)
        } else {
            (TokenClass::Punctuator, 1)
        };
    }
    (
        TokenClass::Punctuator,
        MULTI_CHAR_PUNCTUATORS
            .iter()
            .find(|punctuator| rest.starts_with(*punctuator))
            .map_or(first.len_utf8(), |punctuator| punctuator.len()),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tokenizes_comments_line_continuations_and_literals() {
        let tokens = tokenize_generated_text(
            "a<<<1e-3f,.5>>>b // c \\\r\n d\n#x \\\n'\\''\"/*\\\\\" /* e\n */é it's",
            Span::BUILTIN,
        );
        let texts: Vec<_> = tokens.iter().map(|token| &*token.text).collect();
        assert_eq!(texts.join(" "), "a <<< 1e-3f , .5 >>> b # x '\\'' \"/*\\\\\" é it ' s");
        assert_eq!(tokens.iter().filter(|token| token.is_line_start).count(), 2);
    }
}
