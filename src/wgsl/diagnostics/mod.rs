//! Formats WGSL compile errors in rustc's style, with labeled spans, WGSL type names and a suggested fix.

mod syntax;
mod validation;

use std::ops::Range;

use codespan_reporting::diagnostic::{Diagnostic as Report, Label};
use codespan_reporting::files::SimpleFile;
use codespan_reporting::term;

use crate::base::{Diagnostic, Error};
pub use syntax::convert_parse_error;
pub use validation::convert_validation_error;

const FLOAT_ATOMICS_HELP: &str = "Add integers instead, such as `atomicAdd(&total, i32(x * 1000.0))`, or sum within each \
                             workgroup and combine the sums in a second pass";

/// Builds a [`Diagnostic`] from a message, labeled spans and optional help text.
pub struct DiagnosticBuilder {
    message: String,
    /// Byte ranges of the source with their label texts. The first is the primary span.
    labels: Vec<(Range<usize>, String)>,
    help: Option<String>,
    is_unsupported: bool,
}

impl DiagnosticBuilder {
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), labels: Vec::new(), help: None, is_unsupported: false }
    }

    /// Adds `label` at `span`, unless `span` already has a label.
    pub fn with_label(mut self, span: Range<usize>, label: impl Into<String>) -> Self {
        if self.labels.iter().all(|(other, _)| *other != span) {
            self.labels.push((span, label.into()));
        }
        self
    }

    pub fn with_help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    /// Sets [`Diagnostic::is_unsupported`].
    pub fn with_unsupported(self, is_unsupported: bool) -> Self {
        Self { is_unsupported, ..self }
    }

    /// Converts the builder to `Error::Shader`, with an excerpt of `source`.
    pub fn into_error(self, source: &str) -> Error {
        let get_start_position = |span: &Range<usize>| compute_line_column(source, span.start);
        let (line, column) = self.labels.first().map_or((1, 1), |(span, _)| get_start_position(span));
        let lines = self.labels.iter().map(|(span, _)| get_start_position(span).0).collect();
        let excerpt = self.render_excerpt(source);
        let Self { message, help, is_unsupported, .. } = self;
        Error::Shader(Diagnostic { line, column, message, help, line_numbers: lines, excerpt, is_unsupported }.into())
    }

    fn render_excerpt(&self, source: &str) -> String {
        const MAX_LINE_BYTES: usize = 400;
        let build_label = |(index, (span, text)): (usize, &(Range<usize>, String))| {
            if index == 0 { Label::primary((), span.clone()) } else { Label::secondary((), span.clone()) }
                .with_message(text)
        };
        let report = Report::error().with_labels(self.labels.iter().enumerate().map(build_label).collect());
        let text =
            term::emit_into_string(&term::Config::default(), &SimpleFile::new("", source), &report).unwrap_or_default();
        // Skip codespan's two header lines, which repeat the line and column.
        let lines = text.lines().skip(2).filter(|line| line.len() <= MAX_LINE_BYTES);
        lines.collect::<Vec<_>>().join("\n").trim_end().to_owned()
    }
}

/// Returns the 1-based line and character column of `byte_offset`. naga's columns count bytes instead.
pub fn compute_line_column(source: &str, byte_offset: usize) -> (usize, usize) {
    let prefix = source.get(..byte_offset).unwrap_or_default();
    let line = prefix.rsplit('\n').next().unwrap_or_default();
    (prefix.matches('\n').count() + 1, line.chars().count() + 1)
}

/// Returns the help text for a type mismatch caused by `name` being inferred as `i32` from an unsuffixed literal.
fn format_suffix_help(name: &str, expected_type: &str) -> Option<String> {
    let zero = match expected_type {
        "f32" => "0.0",
        "u32" => "0u",
        _ => return None,
    };
    Some(format!("An unsuffixed integer makes `{name}` an i32: start it as in `var {name} = {zero};`"))
}

/// Returns help text that converts `value` to `expected_type`.
fn format_conversion_help(value: &str, expected_type: &str) -> String {
    format!("WGSL has no implicit numeric conversions: write `{expected_type}({value})`")
}

/// Returns the span of the last declaration of `name` in `prefix`, if it has no type and an unsuffixed integer
/// initializer.
fn find_untyped_declaration(prefix: &str, name: &str) -> Option<Range<usize>> {
    let pattern = format!(r"\b(?:var|let)\s+{}\b\s*(=\s*-?\d+\s*;)?", regex::escape(name));
    let last_match = regex::Regex::new(&pattern).ok()?.captures_iter(prefix).last()?;
    Some(last_match.get(0)?.start()..last_match.get(1)?.end())
}

/// Returns the byte range of the 1-based line `line_number`, excluding indentation.
pub fn get_line_span(source: &str, line_number: usize) -> Range<usize> {
    let start: usize = source.split_inclusive('\n').take(line_number - 1).map(str::len).sum();
    let line = source[start..].lines().next().unwrap_or_default();
    start + line.len() - line.trim_start().len()..start + line.len()
}
