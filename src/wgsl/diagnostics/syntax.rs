//! Converts naga parse errors to diagnostics. naga exposes no error kinds, so they are classified by message text.

use std::ops::Range;

use naga::front::wgsl::{ParseError, parse_str};
use regex::Regex;

use super::validation::{self, OPERAND_MISMATCH_TEXT};
use super::{
    DiagnosticBuilder, FLOAT_ATOMICS_HELP, find_untyped_declaration, format_conversion_help, format_suffix_help,
};
use crate::base::{Error, units};
use crate::wgsl::shader::create_validator;

const CONVERSION_ERROR_PREFIX: &str = "automatic conversions cannot convert";

/// Converts naga's parse `error` to `Error::Shader`, adding help text for common errors.
pub fn convert_parse_error(source: &str, error: &ParseError) -> Error {
    let mut diagnostic = find_root_cause(source, build_parse_diagnostic(error));
    if diagnostic.message.starts_with(CONVERSION_ERROR_PREFIX) {
        diagnostic = build_conversion_diagnostic(source, &diagnostic).unwrap_or(diagnostic);
    } else if let Some(help) = suggest_fix(source, &diagnostic) {
        diagnostic = diagnostic.with_help(help);
    }
    diagnostic.into_error(source)
}

fn build_parse_diagnostic(error: &ParseError) -> DiagnosticBuilder {
    let replace_abstract_types =
        |text: &str| text.replace("{AbstractInt}", "integer literal").replace("{AbstractFloat}", "float literal");
    let mut diagnostic = DiagnosticBuilder::new(replace_abstract_types(error.message()));
    for (span, label) in error.labels() {
        diagnostic = diagnostic.with_label(span.to_range().unwrap_or_default(), replace_abstract_types(label));
    }
    // Omit notes that list every overload, which are too long to be useful.
    let notes: Vec<_> = error.notes().map(|note| note.trim().trim_end_matches('.')).collect();
    if !notes.is_empty() && !notes.iter().any(|note| note.contains("allowed type")) {
        diagnostic = diagnostic.with_help(units::capitalize_first_letter(&replace_abstract_types(&notes.join("; "))));
    }
    diagnostic
}

/// Returns the operand type mismatch that caused `diagnostic`, or `diagnostic` itself if there is none. naga's parser
/// accepts `a[i] * i` and fails later on the result type, so this patches out each later error until the validator
/// reports the operator.
pub(super) fn find_root_cause(source: &str, diagnostic: DiagnosticBuilder) -> DiagnosticBuilder {
    const MAX_ATTEMPTS: usize = 8;
    let (mut text, mut next_diagnostic) = (source.to_owned(), None);
    let end = diagnostic.labels.iter().map(|(span, _)| span.end).max().unwrap_or(0);
    for _ in 0..MAX_ATTEMPTS {
        let Some(patched_text) = patch_error(&text, next_diagnostic.as_ref().unwrap_or(&diagnostic)) else { break };
        text = patched_text;
        let candidate = match parse_str(&text) {
            Err(error) => build_parse_diagnostic(&error),
            Ok(module) => match create_validator().validate(&module) {
                Err(error) => validation::build_validation_diagnostic(source, &module, &error),
                Ok(_) => break,
            },
        };
        if candidate.message.contains(OPERAND_MISMATCH_TEXT)
            && candidate.labels.first().is_some_and(|(span, _)| span.start <= end)
        {
            return candidate;
        }
        next_diagnostic = Some(candidate);
    }
    diagnostic
}

/// Returns `text` with the failing assignment changed to `_ =`, or with its float literals suffixed. Byte offsets are
/// preserved.
fn patch_error(text: &str, diagnostic: &DiagnosticBuilder) -> Option<String> {
    let span = diagnostic.labels.first()?.0.clone();
    let (span, replacement) = if diagnostic.message.starts_with(CONVERSION_ERROR_PREFIX) {
        let operator = Regex::new(r"^\s*[-+*/%]?=").ok()?.find(text.get(span.end..)?)?;
        let length = span.len() + operator.len();
        (span.start..span.start + length, format!("_{}=", " ".repeat(length.saturating_sub(2))))
    } else if diagnostic.message.contains("concrete type") || diagnostic.message.starts_with("Abstract types") {
        let literals = Regex::new(r"(\d+\.\d*|\.\d+)(e[-+]?\d+)?").ok()?;
        let add_f32_suffix = |captures: &regex::Captures| match captures[0].len() {
            2 => "1f".to_owned(),
            length => format!("1.{}f", "0".repeat(length - 3)),
        };
        (span.clone(), literals.replace_all(text.get(span)?, add_f32_suffix).into_owned())
    } else {
        return None;
    };
    Some([text.get(..span.start)?, &replacement, text.get(span.end..)?].concat())
}

/// Rewrites naga's automatic-conversion error to name the expected and actual types.
fn build_conversion_diagnostic(source: &str, diagnostic: &DiagnosticBuilder) -> Option<DiagnosticBuilder> {
    let mut quoted_types = diagnostic.message.split('`').skip(1).step_by(2);
    let (actual_type, expected_type) = (quoted_types.next()?, quoted_types.next()?);
    let [(target_span, _), (value, _)] = &diagnostic.labels[..] else { return None };
    let mut rewritten =
        DiagnosticBuilder::new(format!("{expected_type} is needed here, and the value is {actual_type}"));
    for (span, label) in
        [(target_span, expected_type), (value, actual_type)].into_iter().filter(|(span, _)| !span.is_empty())
    {
        rewritten = rewritten.with_label(span.clone(), label);
    }
    // For a variable, naga reports the span of its definition or an empty span.
    let assigned_span = find_assigned_value(source, target_span).filter(|_| !target_span.is_empty());
    let (name, value_text) = (source.get(target_span.clone())?, source.get(assigned_span.unwrap_or(value.clone()))?);
    let prefix = source.get(..target_span.start)?;
    for (name, other_type) in
        [(name, actual_type.replace("float literal", "f32")), (value_text, expected_type.to_owned())]
    {
        if let Some((declaration, help)) =
            find_untyped_declaration(prefix, name).zip(format_suffix_help(name, &other_type))
        {
            return Some(rewritten.with_label(declaration, "declared here").with_help(help));
        }
    }
    Some(rewritten.with_help(format_conversion_help(value_text, expected_type)))
}

/// Returns the span of the right-hand side of the assignment to `target_span`.
fn find_assigned_value(source: &str, target_span: &Range<usize>) -> Option<Range<usize>> {
    let value = Regex::new(r"^\s*[-+*/%]?=\s*([^;]+);").ok()?.captures(source.get(target_span.end..)?)?.get(1)?;
    Some(target_span.end + value.start()..target_span.end + value.end())
}

/// Returns help text if `diagnostic` matches a common syntax error.
fn suggest_fix(source: &str, diagnostic: &DiagnosticBuilder) -> Option<String> {
    let span = &diagnostic.labels.first()?.0;
    let (text, prefix) = (source.get(span.clone())?, source.get(..span.start)?.trim_end());
    let previous_word = prefix.rsplit(|c: char| !c.is_alphanumeric()).next()?;
    let message_contains = |fragment: &str| diagnostic.message.contains(fragment);
    Some(if message_contains("cannot be accessed directly") && prefix.ends_with('(') {
        format!("Write `&{text}`")
    } else if message_contains("cannot be accessed directly") {
        format!("Write `atomicLoad(&{text})`, `atomicStore(&{text}, value)` or `atomicAdd(&{text}, value)`")
    } else if message_contains("pointer to a non-atomic") {
        format!("Declare it as `atomic<u32>` or `atomic<i32>`. WGSL has no float atomics. {FLOAT_ATOMICS_HELP}")
    } else if message_contains("type passed as argument") || message_contains("is expected to be") {
        "WGSL has no implicit numeric conversions: write `f32(x)`, `i32(x)` or `u32(x)`".to_owned()
    } else if message_contains("found \"?\"") {
        "WGSL has no `? :`: write `select(if_false, if_true, condition)`".to_owned()
    } else if message_contains("expected `{`") && prefix.ends_with(')') {
        "The body of an `if` or a loop always has braces".to_owned()
    } else if message_contains("expected assignment")
        && ["float", "int", "uint", "f32", "i32", "u32"].contains(&previous_word)
    {
        format!("Declare it as `let {text} = …`, or as `var {text} = …` to change it later")
    } else {
        return None;
    })
}

#[cfg(test)]
mod tests {
    use crate::wgsl::shader::Shader;

    #[test]
    fn reports_type_error_in_assignment_longer_than_max_format_width() {
        let source = format!("var<private> a: array<u32, 1>; fn f() {{ a[0]{}= 1.5; }}", " ".repeat(70_000));
        let message = Shader::parse(&source).map(drop).unwrap_err().to_string();
        assert!(message.contains("u32 is needed here"), "{message}");
    }
}
