//! Tracks conditionals for which nvcc may select a different branch than this preprocessor. A launch that depends on
//! such a conditional is rejected at the directive's line.

use std::rc::Rc;

use crate::cuda::error::{CompileError, Span};
use crate::cuda::syntax::SyntaxError;

/// Name prefixes of CUDA toolkit and C library headers, which a file may also include in quotes.
const SYSTEM_HEADER_PREFIXES: [&str; 12] = [
    "cuda_runtime",
    "cuda.h",
    "device_",
    "cooperative_groups",
    "vector_types",
    "std",
    "math.h",
    "time.h",
    "string.h",
    "assert.h",
    "float.h",
    "limits.h",
];

pub fn is_system_header(name: &str) -> bool {
    !name.contains('.') || SYSTEM_HEADER_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
}

#[derive(Clone, PartialEq)]
pub enum UnreliableCause {
    /// The condition tests the undefined `macro_name`, which the missing `header` may define.
    MissingHeader { header: String, macro_name: Rc<str> },
    /// The condition tests `__CUDA_ARCH__`, which nvcc defines only while compiling device code.
    Architecture,
}

pub struct UnreliableConditional {
    pub cause: UnreliableCause,
    /// The span of the opening directive.
    pub directive_span: Span,
    /// The macros that any branch of the conditional defines.
    pub macro_names: Vec<Rc<str>>,
    /// The spans of all branches, and of every expansion of `macro_names`.
    pub affected_spans: Vec<Span>,
}

impl UnreliableConditional {
    /// Returns whether `span` overlaps one of `affected_spans`.
    pub fn affects_span(&self, span: Span) -> bool {
        self.affected_spans.iter().any(|affected| affected.start < span.end && span.start < affected.end)
    }

    pub fn to_error(&self) -> CompileError {
        let error = match &self.cause {
            UnreliableCause::MissingHeader { header, macro_name } => {
                SyntaxError::ConditionalOnMissingHeader { macro_name: macro_name.to_string(), header: header.clone() }
            }
            UnreliableCause::Architecture => SyntaxError::ConditionalOnArchitecture,
        };
        error.with_span(self.directive_span)
    }
}
