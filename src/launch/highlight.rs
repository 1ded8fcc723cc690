//! Classifies the tokens of a kernel file, including its launch script, for syntax highlighting.

use std::ops::Range;

use super::{Language, find_launch_comments};
use crate::wgsl::{ClassifiedToken, SyntaxClass};
use crate::{cuda, wgsl};

const SCRIPT_KEYWORDS: [&str; 16] = [
    "break", "const", "continue", "do", "else", "false", "fn", "for", "if", "in", "let", "loop", "return", "switch",
    "true", "while",
];

/// Returns the tokens and comments of `source` in order. The body of a launch script is classified as code, and its
/// delimiters as comments.
pub fn classify_tokens(source: &str, language: Language) -> Vec<ClassifiedToken> {
    let file_tokens = match language {
        Language::Wgsl => wgsl::classify_tokens(source),
        Language::Cuda => cuda::classify_tokens(source),
    };
    let script_ranges = find_launch_comments(source);
    let mut tokens = Vec::with_capacity(file_tokens.len());
    for ClassifiedToken { mut range, class } in file_tokens {
        for script_range in &script_ranges {
            if class == SyntaxClass::Comment && range.start < script_range.start && script_range.end < range.end {
                tokens.push(ClassifiedToken { range: range.start..script_range.start, class });
                tokens.extend(classify_script_tokens(source, script_range.clone()));
                range.start = script_range.end;
            }
        }
        tokens.push(ClassifiedToken { range, class });
    }
    tokens
}

/// Classifies the Rhai code in `script_range` of `source`. Uses the CUDA lexer, with `SCRIPT_KEYWORDS` as the keywords.
fn classify_script_tokens(source: &str, script_range: Range<usize>) -> Vec<ClassifiedToken> {
    let mut tokens = cuda::classify_tokens(&source[script_range.clone()]);
    for token in &mut tokens {
        token.range = script_range.start + token.range.start..script_range.start + token.range.end;
        if matches!(token.class, SyntaxClass::Keyword | SyntaxClass::TypeName | SyntaxClass::Identifier) {
            let is_keyword = SCRIPT_KEYWORDS.contains(&&source[token.range.clone()]);
            token.class = if is_keyword { SyntaxClass::Keyword } else { SyntaxClass::Identifier };
        }
    }
    tokens
}

#[cfg(test)]
mod tests {
    use super::*;

    fn format_tokens(source: &str, language: Language) -> String {
        let format_token = |token: ClassifiedToken| format!("{:?}({})", token.class, &source[token.range]);
        classify_tokens(source, language).into_iter().map(format_token).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn classifies_wgsl_and_its_launch_script() {
        assert_eq!(
            format_tokens("@compute fn é vec3u 1.5f; /* launch\nlet \"a\" */ // b", Language::Wgsl),
            "Attribute(@compute) Keyword(fn) Identifier(é) TypeName(vec3u) Number(1.5f) Punctuation(;) \
             Comment(/* launch) Keyword(let) QuotedLiteral(\"a\") Comment(*/ // b)"
        );
    }

    #[test]
    fn classifies_cuda_with_an_unterminated_comment() {
        assert_eq!(
            format_tokens("#if __global__ void in <<< 'a' /* b", Language::Cuda),
            "Attribute(#if) Attribute(__global__) TypeName(void) Identifier(in) Punctuation(<<<) \
             QuotedLiteral('a') Comment(/* b)"
        );
    }
}
