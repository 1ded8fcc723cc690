//! The errors of the interpreter, and of the runtime API calls that it emulates.

use crate::base::units::format_count;
use crate::cuda::error::{CompileError, CompileErrorKind, Span};
use crate::cuda::ir::types::CType;

/// A reason why host code or a constant expression cannot be evaluated.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum EvaluationError {
    // Limits
    #[error("the host's code is still running after {} steps", format_count(*max_count as u64))]
    TooManySteps { max_count: usize },
    #[error("calls are nested over {max_depth} deep")]
    CallsTooDeep { max_depth: usize },
    #[error("a launch may have at most {} steps", format_count(*max_count as u64))]
    TooManyCommands { max_count: usize },

    // Expressions and statements
    #[error("expression must have a constant value")]
    NotConstant,
    #[error("'{name}' ends without returning a value")]
    MissingReturn { name: String },
    #[error("{message}")]
    AssertionFailed { message: String },
    #[error("this operation is available only in device code")]
    DeviceOnlyOperation,
    #[error("'{name}' exists only in a kernel")]
    DeviceOnlyVariable { name: String },

    // Memory accesses
    #[error("this memory access is outside any variable")]
    OutOfBoundsAccess,
    #[error("host code is evaluated before the GPU runs, so it cannot access device memory")]
    DeviceMemoryAccess,
    #[error("the host's '{from}' cannot be read as a '{to}'")]
    ReinterpretedHostPointer { from: CType, to: CType },

    // The runtime API
    #[error("a kernel cannot access host memory")]
    HostPointerArgument,
    #[error("misaligned address: a '{ty}' points at byte {byte_offset} of its buffer")]
    MisalignedArgument { ty: CType, byte_offset: i64 },
    #[error("this needs a pointer to device memory")]
    DevicePointerRequired,
    #[error("host code is evaluated before the GPU runs, so it cannot copy device results to host memory")]
    CopyToHost,
    #[error("this copies {byte_count} bytes from a variable that has fewer")]
    CopyExceedsVariable { byte_count: u64 },
    #[error("invalid argument: {byte_count} bytes from byte {byte_offset} do not fit in a buffer of {buffer_bytes}")]
    RangeExceedsBuffer { byte_count: u64, byte_offset: i64, buffer_bytes: u64 },
    #[error("invalid argument: this memory has been freed")]
    UseAfterFree,
    #[error("invalid argument: this memory has already been freed")]
    DoubleFree,
    #[error("invalid argument: cudaFree takes a pointer that cudaMalloc returned")]
    InvalidFree,
}

impl EvaluationError {
    /// Returns the error as a [`CompileError`] located at `span`.
    pub fn at(self, span: Span) -> CompileError {
        CompileError::new(span, CompileErrorKind::Evaluation(self))
    }

    /// Returns the suggested fix, without a trailing period.
    pub fn get_help(&self) -> Option<&'static str> {
        Some(match self {
            Self::TooManySteps { .. } => "Look for a loop that never ends, or do this work in a kernel",
            Self::CallsTooDeep { .. } => "Look for a missing base case",
            Self::TooManyCommands { .. } => "Look for a loop that never ends",
            Self::DeviceMemoryAccess => "Do this in a kernel, or with cudaMemset or cudaMemcpy",
            Self::ReinterpretedHostPointer { .. } => "Do this in a kernel",
            Self::HostPointerArgument => "Copy it with cudaMalloc and cudaMemcpy",
            Self::CopyToHost => "Finish the work in a kernel, and copy into the output",
            Self::UseAfterFree => "Call cudaFree after its last use",
            _ => return None,
        })
    }

    /// Returns whether the code may be valid CUDA that gpulab does not support.
    pub fn is_unsupported(&self) -> bool {
        matches!(
            self,
            Self::TooManyCommands { .. }
                | Self::DeviceMemoryAccess
                | Self::ReinterpretedHostPointer { .. }
                | Self::CopyToHost
        )
    }
}
