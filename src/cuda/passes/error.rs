//! The errors of the IR passes and the backend.

use crate::cuda::error::{CompileError, CompileErrorKind, Span};
use crate::cuda::ir::types::CType;

/// A reason why a type-checked program cannot be lowered to WGSL.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum LoweringError {
    // Limits
    #[error("the kernel is too large to translate, with every call expanded")]
    KernelTooLarge,
    #[error("blocks and calls are nested over {max_depth} deep")]
    NestingTooDeep { max_depth: usize },
    #[error("a kernel's parameters may have at most {max_bytes} bytes")]
    ParametersTooLarge { max_bytes: u32 },
    #[error("a pointer may address more than {max_count} arrays")]
    TooManyPointerTargets { max_count: usize },

    // Early returns
    #[error("some threads return from this function while others reach its __syncthreads()")]
    DivergentReturn,
    #[error("threads that have returned must still reach a later __syncthreads(), and cannot skip this side effect")]
    SideEffectAfterReturn,
    #[error(
        "threads that have returned must still reach a later __syncthreads(), but the path to it differs by thread"
    )]
    DivergentBarrierAfterReturn,

    // Pointers and memory
    #[error("'{name}' has no memory: the launch requests 0 bytes of dynamic shared memory")]
    MissingDynamicSharedMemory { name: String },
    #[error("the elements of '{parameter}' hold pointers, which are not supported in device memory")]
    PointerElements { parameter: String },
    #[error("this pointer is used before it is set")]
    UnsetPointer,
    #[error("a string's characters cannot be read")]
    StringDereference,
    #[error("a pointer cannot be stored in memory that is read as several types")]
    PointerInPackedMemory,
    #[error("misaligned address: a '{ty}' must start at a multiple of its size")]
    MisalignedVector { ty: CType },
    #[error("the rows of '{parameter}' cannot be reassigned")]
    RowAssignment { parameter: String },
    #[error("an atomic needs global or shared memory, but this address is in local memory")]
    LocalAtomic,
    #[error("a 64-bit atomic needs an array that is only of that type")]
    PackedWideAtomic,

    // Expressions
    #[error("assignment of a read-only value")]
    ReadOnlyAssignment,
    #[error("expression is not assignable")]
    NotAssignable,
    #[error("a void value is used")]
    VoidValue,
    #[error("this operation is only available in host code")]
    HostOnlyOperation,
    #[error("'{name}' is not available here")]
    UnavailableFunction { name: &'static str },
    /// Type checking fixes the argument count of each intrinsic, so no source causes this.
    #[error("internal compiler error: an intrinsic has the wrong number of arguments")]
    IntrinsicArgumentCount,
}

impl LoweringError {
    /// Returns the error as a [`CompileError`] located at `span`.
    pub fn with_span(self, span: Span) -> CompileError {
        CompileError::new(span, CompileErrorKind::Lowering(self))
    }

    /// Returns the suggested fix, without a trailing period.
    pub fn get_help(&self) -> Option<&'static str> {
        Some(match self {
            Self::KernelTooLarge => "Call its functions from fewer call sites",
            Self::NestingTooDeep { .. } => "Use a switch, or a table",
            Self::ParametersTooLarge { .. } => "Pass a pointer",
            Self::TooManyPointerTargets { .. } => "Merge some arrays into one",
            Self::DivergentReturn | Self::SideEffectAfterReturn | Self::DivergentBarrierAfterReturn => {
                "Put an if around the work, in place of the return"
            }
            Self::MissingDynamicSharedMemory { .. } => "Pass the third argument of <<<blocks, threads, bytes>>>",
            Self::PointerElements { .. } => "Link items by their indices in an array",
            Self::UnsetPointer => "Point it at an array",
            Self::StringDereference => "Use an array of char",
            Self::PointerInPackedMemory => "Store an index instead",
            Self::MisalignedVector { .. } => "Read its components separately",
            Self::RowAssignment { .. } => "Swap their contents, or keep an array of indices",
            Self::LocalAtomic => "Use a non-atomic operator",
            Self::PackedWideAtomic => "Use a separate array, with no pointer cast",
            Self::ReadOnlyAssignment
            | Self::NotAssignable
            | Self::VoidValue
            | Self::HostOnlyOperation
            | Self::IntrinsicArgumentCount
            | Self::UnavailableFunction { .. } => return None,
        })
    }

    /// Returns whether the code may be valid CUDA that gpulab does not support.
    pub fn is_unsupported(&self) -> bool {
        matches!(
            self,
            Self::KernelTooLarge
                | Self::TooManyPointerTargets { .. }
                | Self::DivergentReturn
                | Self::SideEffectAfterReturn
                | Self::DivergentBarrierAfterReturn
                | Self::PointerElements { .. }
                | Self::RowAssignment { .. }
                | Self::UnavailableFunction { .. }
        )
    }
}
