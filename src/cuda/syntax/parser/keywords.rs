//! The keywords of C++ and CUDA, by grammatical role.

use crate::cuda::syntax::ast::{RecordKeyword, Specifier};

pub fn find_specifier(word: &str) -> Option<Specifier> {
    Some(match word {
        "const" => Specifier::Const,
        "volatile" => Specifier::Volatile,
        "constexpr" | "consteval" => Specifier::Constexpr,
        "static" => Specifier::Static,
        "extern" => Specifier::Extern,
        "typedef" => Specifier::Typedef,
        "inline" | "__inline" | "__forceinline" => Specifier::Inline,
        "virtual" => Specifier::Virtual,
        "explicit" => Specifier::Explicit,
        "friend" => Specifier::Friend,
        "mutable" => Specifier::Mutable,
        "thread_local" | "__thread" => Specifier::ThreadLocal,
        "__global__" => Specifier::Global,
        "__device__" => Specifier::Device,
        "__host__" => Specifier::Host,
        "__shared__" => Specifier::Shared,
        "__constant__" => Specifier::Constant,
        "__managed__" => Specifier::Managed,
        _ => return None,
    })
}

pub fn find_record_keyword(word: &str) -> Option<RecordKeyword> {
    match word {
        "struct" => Some(RecordKeyword::Struct),
        "class" => Some(RecordKeyword::Class),
        "union" => Some(RecordKeyword::Union),
        _ => None,
    }
}

/// Returns whether `word` is a keyword of `void` or an arithmetic type.
pub fn is_fundamental_type(word: &str) -> bool {
    matches!(word, "void" | "bool" | "char" | "short" | "int" | "long" | "signed" | "unsigned" | "float" | "double")
}

/// Returns whether `word` is a keyword that precedes a type's name or definition.
pub fn is_type_introducer(word: &str) -> bool {
    matches!(word, "struct" | "class" | "union" | "enum" | "typename")
}

/// Returns whether `word` is an attribute keyword that takes parenthesized arguments.
pub fn is_attribute(word: &str) -> bool {
    matches!(word, "alignas" | "__attribute__" | "__declspec" | "__launch_bounds__")
}

/// Returns whether `word` can only start a declaration or a type.
pub fn is_specifier_start(word: &str) -> bool {
    find_specifier(word).is_some()
        || is_fundamental_type(word)
        || is_type_introducer(word)
        || is_attribute(word)
        || matches!(word, "auto" | "decltype")
}

#[rustfmt::skip]
pub fn is_keyword(word: &str) -> bool {
    is_specifier_start(word) || matches!(
        word,
        "alignof" | "and" | "asm" | "__asm" | "__asm__" | "bitand" | "bitor" | "break" | "case" | "catch" | "compl"
            | "const_cast" | "continue" | "default" | "delete" | "do" | "dynamic_cast" | "else" | "false" | "for"
            | "goto" | "if" | "namespace" | "new" | "noexcept" | "not" | "not_eq" | "NULL" | "nullptr" | "operator"
            | "or" | "private" | "protected" | "public" | "reinterpret_cast" | "return" | "sizeof" | "static_assert"
            | "static_cast" | "switch" | "template" | "this" | "throw" | "true" | "try" | "typeid" | "using" | "while"
            | "xor"
    )
}

/// Returns the operator symbol for an alternative token such as `and`. Returns any other `text` unchanged.
pub fn normalize_operator(text: &str) -> &str {
    match text {
        "and" => "&&",
        "or" => "||",
        "not" => "!",
        "not_eq" => "!=",
        "bitand" => "&",
        "bitor" => "|",
        "xor" => "^",
        "compl" => "~",
        _ => text,
    }
}
