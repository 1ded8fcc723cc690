//! Source spans and compile errors of the CUDA compiler.

use super::evaluate::EvaluationError;
use super::launch_limits::LaunchLimitError;
use super::passes::error::LoweringError;
use super::sema::SemanticError;
use super::syntax::SyntaxError;
use crate::base::Error;
use crate::wgsl::DiagnosticBuilder;

/// A byte range of the kernel's source.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Span {
    pub start: usize,
    pub end: usize,
}

impl Span {
    /// The span of built-in code, which has no location in the source.
    pub const BUILTIN: Self = Self { start: usize::MAX, end: usize::MAX };

    /// Returns the span from `self.start` to `last.end`, or `self` if `last` is built-in or ends earlier.
    pub fn extend_span(self, last: Self) -> Self {
        if last == Self::BUILTIN || last.end < self.end { self } else { Self { start: self.start, end: last.end } }
    }

    /// Returns `other` if `self` is [`Self::BUILTIN`], and otherwise `self`.
    pub fn replace_builtin_span(self, other: Self) -> Self {
        if self == Self::BUILTIN { other } else { self }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct CompileError {
    pub span: Span,
    pub kind: Box<CompileErrorKind>,
}

/// The cause of a compile error, by compiler stage. `Display` formats the message.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum CompileErrorKind {
    #[error(transparent)]
    Syntax(SyntaxError),
    #[error(transparent)]
    Semantic(SemanticError),
    #[error(transparent)]
    Lowering(LoweringError),
    #[error(transparent)]
    Evaluation(EvaluationError),
    #[error("invalid configuration argument: {0}")]
    LaunchLimit(LaunchLimitError),
    /// An integer division by zero, which the preprocessor, the interpreter and the backend all detect.
    #[error("division by zero")]
    DivisionByZero,
}

/// The result of any stage of the compiler.
pub type CompileResult<T> = Result<T, CompileError>;

impl CompileErrorKind {
    /// Returns the suggested fix, without a trailing period.
    pub fn get_help(&self) -> Option<String> {
        match self {
            Self::Syntax(error) => error.get_help(),
            Self::Semantic(error) => error.get_help(),
            Self::Lowering(error) => error.get_help().map(str::to_owned),
            Self::Evaluation(error) => error.get_help().map(str::to_owned),
            Self::LaunchLimit(error) => Some(error.get_help().to_owned()),
            Self::DivisionByZero => None,
        }
    }

    /// Returns whether the code may be valid CUDA that gpulab does not support.
    pub fn is_unsupported(&self) -> bool {
        match self {
            Self::Syntax(error) => error.is_unsupported(),
            Self::Semantic(error) => error.is_unsupported(),
            Self::Lowering(error) => error.is_unsupported(),
            Self::Evaluation(error) => error.is_unsupported(),
            Self::LaunchLimit(_) | Self::DivisionByZero => false,
        }
    }
}

impl CompileError {
    pub fn new(span: Span, kind: CompileErrorKind) -> Self {
        Self { span, kind: Box::new(kind) }
    }

    /// Relocates an error in built-in code to the call site `span`. Other errors are unchanged.
    pub fn with_call_site(self, span: Span) -> Self {
        Self { span: self.span.replace_builtin_span(span), ..self }
    }

    /// Converts to an [`Error`] that highlights the first line of the span in `source`.
    pub fn into_source_error(self, source: &str) -> Error {
        let Span { start, end } = self.span.replace_builtin_span(Span { start: 0, end: 0 });
        let end = end.min(start + source[start..].find('\n').unwrap_or(source.len() - start));
        let header = super::syntax::headers::describe_header_location(source, start)
            .map(|location| format!("{location}, "))
            .unwrap_or_default();
        let diagnostic = DiagnosticBuilder::new(format!("{header}{}", self.kind))
            .with_label(start..end, "")
            .with_unsupported(self.kind.is_unsupported());
        match self.kind.get_help() {
            Some(help) => diagnostic.with_help(help).into_error(source),
            None => diagnostic.into_error(source),
        }
    }
}
