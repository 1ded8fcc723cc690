//! Classifies WGSL tokens for syntax highlighting, and defines the classes that all kernel languages share.

use std::ops::Range;

use super::tokens::tokenize_wgsl;

const KEYWORDS: [&str; 23] = [
    "alias",
    "break",
    "case",
    "const",
    "continue",
    "continuing",
    "default",
    "else",
    "enable",
    "false",
    "fn",
    "for",
    "if",
    "in",
    "let",
    "loop",
    "override",
    "return",
    "struct",
    "switch",
    "true",
    "var",
    "while",
];
const TYPE_NAMES: [&str; 8] = ["array", "atomic", "bool", "f16", "f32", "i32", "u32", "ptr"];

/// The lexical class of a token.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SyntaxClass {
    Comment,
    Keyword,
    TypeName,
    /// A WGSL attribute such as `@compute`, a directive such as `#define`, or a CUDA qualifier such as `__global__`.
    Attribute,
    Number,
    /// A string or character literal.
    QuotedLiteral,
    Identifier,
    Punctuation,
}

/// A token's byte range in the source, and its class.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ClassifiedToken {
    pub range: Range<usize>,
    pub class: SyntaxClass,
}

/// Returns the tokens and comments of the WGSL `source` in order. Only whitespace lies between them. Accepts any text.
pub fn classify_tokens(source: &str) -> Vec<ClassifiedToken> {
    let mut tokens = Vec::<ClassifiedToken>::new();
    for token in tokenize_wgsl(source) {
        let range = token.byte_offset..token.byte_offset + token.text.len();
        let class = classify_token_text(token.text);
        // The tokenizer splits `@compute` and `1.5f` at their punctuation, so they are rejoined here.
        let previous = tokens.last_mut().filter(|previous| previous.range.end == range.start);
        let is_word = class != SyntaxClass::Punctuation;
        match previous {
            Some(previous) if previous.class == SyntaxClass::Number && (is_word || token.text == ".") => {
                previous.range.end = range.end;
            }
            Some(previous) if previous.class == SyntaxClass::Attribute && is_word => previous.range.end = range.end,
            _ => tokens.push(ClassifiedToken { range, class }),
        }
    }
    insert_comment_tokens(source, tokens)
}

fn classify_token_text(text: &str) -> SyntaxClass {
    let has_dimension_after = |prefix| text.strip_prefix(prefix).is_some_and(|rest| rest.starts_with(['2', '3', '4']));
    match text {
        "@" => SyntaxClass::Attribute,
        _ if text.starts_with(|c: char| c.is_ascii_digit()) => SyntaxClass::Number,
        _ if KEYWORDS.contains(&text) => SyntaxClass::Keyword,
        _ if TYPE_NAMES.contains(&text) || has_dimension_after("vec") || has_dimension_after("mat") => {
            SyntaxClass::TypeName
        }
        _ if text.starts_with(|c: char| c.is_alphanumeric() || c == '_') => SyntaxClass::Identifier,
        _ => SyntaxClass::Punctuation,
    }
}

/// Adds a comment token for each gap between `tokens` that is not whitespace. Adjacent comments form one token.
pub fn insert_comment_tokens(source: &str, tokens: Vec<ClassifiedToken>) -> Vec<ClassifiedToken> {
    let find_comment = |gap: Range<usize>| {
        let text = source[gap.clone()].trim_start();
        let start = gap.end - text.len();
        (!text.is_empty())
            .then(|| ClassifiedToken { range: start..start + text.trim_end().len(), class: SyntaxClass::Comment })
    };
    let (mut merged, mut end) = (Vec::with_capacity(tokens.len()), 0);
    for token in tokens {
        merged.extend(find_comment(end..token.range.start));
        end = token.range.end;
        merged.push(token);
    }
    merged.extend(find_comment(end..source.len()));
    merged
}
