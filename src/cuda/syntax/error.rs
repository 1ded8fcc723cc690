//! Preprocessor, parser and prescan errors, with their messages and suggested fixes.

use crate::base::units::{format_bytes, format_quantity};
use crate::cuda::error::{CompileError, CompileErrorKind, Span};

/// The token or construct that the parser expected at the position of a syntax error.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
pub enum ExpectedSyntax {
    #[error("'{0}'")]
    Token(&'static str),
    #[error("an expression")]
    Expression,
    #[error("a name")]
    Name,
    #[error("a type")]
    Type,
    #[error("a parameter declaration")]
    Parameter,
    #[error("an operator")]
    Operator,
    #[error("nothing more")]
    End,
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum SyntaxError {
    // Tokens
    #[error("a CUDA file with its headers may have at most {}", format_bytes(*limit as u64))]
    SourceTooLarge { limit: usize },
    #[error("unterminated comment")]
    UnterminatedComment,
    #[error("missing terminating {quote} character")]
    UnterminatedLiteral { quote: String },
    #[error("invalid literal {spelling}")]
    InvalidLiteral { spelling: String },

    // Directives
    #[error("invalid preprocessing directive #{name}")]
    InvalidDirective { name: String },
    #[error("#error {text}")]
    ErrorDirective { text: String },
    #[error("unterminated conditional directive")]
    UnterminatedConditional,
    #[error("#{directive} without #if")]
    UnmatchedDirective { directive: String },
    #[error("invalid expression in #if")]
    InvalidCondition,
    #[error("#include is nested over {limit} deep")]
    IncludeTooDeep { limit: usize },
    #[error("this conditional tests {macro_name}, which the missing header {header} may define")]
    ConditionalOnMissingHeader { macro_name: String, header: String },
    #[error("host code depends on this test of __CUDA_ARCH__, which gpulab defines for the whole file")]
    ConditionalOnArchitecture,

    // Macros
    #[error("macro name must be an identifier")]
    InvalidMacroName,
    #[error("missing ')' in macro parameter list")]
    UnterminatedMacroParameters,
    #[error("unterminated call of macro '{name}'")]
    UnterminatedMacroCall { name: String },
    #[error("macro '{name}' takes {}, but the call has {actual_count}", format_quantity(*expected_count as u64, "argument"))]
    WrongMacroArgumentCount { name: String, expected_count: usize, actual_count: usize },
    #[error("macros are nested over {limit} deep")]
    MacrosTooDeep { limit: usize },
    #[error("macros and headers expand to over {}", format_bytes(*limit as u64))]
    ExpansionTooLarge { limit: usize },

    // Grammar
    #[error("expected {expected} before '{actual_token}'")]
    UnexpectedToken { expected: ExpectedSyntax, actual_token: String },
    #[error("expected {expected}")]
    UnexpectedEnd { expected: ExpectedSyntax },
    #[error("expected ';' at the end of this line")]
    MissingSemicolon,
    #[error("expected '{closing}' to match this '{opening}'")]
    UnclosedBracket { opening: &'static str, closing: &'static str },
    #[error("extraneous '{bracket}'")]
    ExtraneousBracket { bracket: String },
    #[error("'else' without a previous 'if'")]
    ElseWithoutIf,
    #[error("cannot combine '{specifier}' with the type before it")]
    ConflictingTypeSpecifier { specifier: String },
    #[error("this is nested over {limit} deep")]
    NestingTooDeep { limit: usize },

    // Kernels
    #[error("expected '{terminator}' before the next kernel")]
    UnterminatedDeclaration { terminator: char },
    #[error("expected the kernel's name and parameters")]
    MissingKernelName,
    #[error("the file has no kernel")]
    NoKernel,
}

impl SyntaxError {
    pub fn with_span(self, span: Span) -> CompileError {
        CompileError::new(span, CompileErrorKind::Syntax(self))
    }

    /// Returns the suggested fix, without a trailing period.
    pub fn get_help(&self) -> Option<String> {
        let help = match self {
            Self::UnterminatedComment => "Close it with */",
            Self::UnterminatedConditional => "Add #endif",
            Self::IncludeTooDeep { .. } => "Start the header with #pragma once",
            Self::ConditionalOnMissingHeader { header, .. } => {
                &format!("Put {header} beside the file, or remove its #include")
            }
            Self::ConditionalOnArchitecture => "Give the host and the device separate functions or constants",
            Self::ExpansionTooLarge { .. } => "Use a loop or a function",
            Self::ElseWithoutIf => "If the `if` has several statements, put braces around them",
            Self::NestingTooDeep { .. } => "Split it",
            Self::NoKernel => "Write one as `__global__ void name(…) { … }`",
            _ => return None,
        };
        Some(help.to_owned())
    }

    /// Returns whether the error may be caused by valid CUDA that gpulab does not support.
    pub fn is_unsupported(&self) -> bool {
        matches!(
            self,
            Self::IncludeTooDeep { .. }
                | Self::ConditionalOnMissingHeader { .. }
                | Self::ConditionalOnArchitecture
                | Self::MacrosTooDeep { .. }
                | Self::ExpansionTooLarge { .. }
                | Self::NestingTooDeep { .. }
        )
    }
}
