//! Classifies CUDA tokens for syntax highlighting.

use super::syntax::lexer::{self, CudaToken, TokenClass};
use crate::wgsl::{ClassifiedToken, SyntaxClass, insert_comment_tokens};

const KEYWORDS: [&str; 26] = [
    "break",
    "case",
    "const",
    "constexpr",
    "continue",
    "default",
    "do",
    "else",
    "extern",
    "false",
    "for",
    "if",
    "inline",
    "namespace",
    "return",
    "sizeof",
    "static",
    "struct",
    "switch",
    "template",
    "true",
    "typedef",
    "typename",
    "using",
    "volatile",
    "while",
];
const TYPE_NAMES: [&str; 19] = [
    "auto", "bool", "char", "dim3", "double", "float", "float2", "float3", "float4", "int", "int2", "int4", "long",
    "short", "size_t", "uchar4", "uint", "unsigned", "void",
];

/// Returns the tokens and comments of the CUDA `source` in order. Only whitespace lies between them. Accepts any text.
pub fn classify_tokens(source: &str) -> Vec<ClassifiedToken> {
    let mut tokens = Vec::<ClassifiedToken>::new();
    for token in lexer::tokenize_range(source, 0..source.len()) {
        // The lexer emits the opening delimiter of an unterminated comment as its last token.
        if token.has_text("/*") {
            break;
        }
        let range = token.span.start..token.span.end;
        match tokens.last_mut() {
            Some(previous)
                if token.is_identifier()
                    && previous.range.end == range.start
                    && &source[previous.range.clone()] == "#" =>
            {
                previous.range.end = range.end;
            }
            _ => tokens.push(ClassifiedToken { range, class: classify_token(&token) }),
        }
    }
    insert_comment_tokens(source, tokens)
}

fn classify_token(token: &CudaToken) -> SyntaxClass {
    let text = &*token.text;
    match token.class {
        TokenClass::Number => SyntaxClass::Number,
        TokenClass::QuotedLiteral => SyntaxClass::QuotedLiteral,
        TokenClass::Punctuator if text == "#" => SyntaxClass::Attribute,
        TokenClass::Punctuator => SyntaxClass::Punctuation,
        TokenClass::Identifier if KEYWORDS.contains(&text) => SyntaxClass::Keyword,
        TokenClass::Identifier if TYPE_NAMES.contains(&text) => SyntaxClass::TypeName,
        TokenClass::Identifier if text.starts_with("__") && text.ends_with("__") => SyntaxClass::Attribute,
        TokenClass::Identifier => SyntaxClass::Identifier,
    }
}
