//! A minimal WGSL tokenizer, for information that naga's IR does not retain.

/// An identifier, keyword or number, or a single punctuation character.
#[derive(Clone, Copy)]
pub struct WgslToken<'a> {
    pub text: &'a str,
    pub byte_offset: usize,
    pub line: usize,
}

/// Splits `source` into tokens, skipping whitespace and comments.
pub fn tokenize_wgsl(source: &str) -> Vec<WgslToken<'_>> {
    let is_identifier_char = |c: char| c.is_alphanumeric() || c == '_';
    let (mut tokens, mut start, mut line, mut comment_depth) = (Vec::new(), 0, 1, 0);
    while let Some(first) = source[start..].chars().next() {
        let rest = &source[start..];
        let length = match rest {
            _ if rest.starts_with("/*") || (comment_depth > 0 && rest.starts_with("*/")) => {
                comment_depth += if first == '/' { 1 } else { -1 };
                2
            }
            _ if comment_depth > 0 || first.is_whitespace() => first.len_utf8(),
            _ if rest.starts_with("//") => rest.find('\n').unwrap_or(rest.len()),
            _ => {
                let length = if is_identifier_char(first) {
                    rest.find(|c| !is_identifier_char(c)).unwrap_or(rest.len())
                } else {
                    first.len_utf8()
                };
                tokens.push(WgslToken { text: &rest[..length], byte_offset: start, line });
                length
            }
        };
        (start, line) = (start + length, line + usize::from(first == '\n'));
    }
    tokens
}
