//! The variables and functions that the compiler implements itself.

use super::math::MathFunction;
use super::{FunctionId, StringId};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum BuiltinVariable {
    ThreadIdx,
    BlockIdx,
    BlockDim,
    GridDim,
    /// The thread's row-major linear index within its block.
    ThreadRank,
    BlockThreads,
}

impl BuiltinVariable {
    /// Returns the variable's name in the generated WGSL.
    pub fn get_wgsl_name(self) -> &'static str {
        match self {
            Self::ThreadIdx => "threadIdx",
            Self::BlockIdx => "blockIdx",
            Self::BlockDim => "blockDim",
            Self::GridDim => "gridDim",
            Self::ThreadRank => "threadRank",
            Self::BlockThreads => "blockThreads",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Intrinsic {
    /// A `<math.h>` function. `implementation` is its device code, if WGSL has no equivalent builtin.
    Math {
        function: &'static MathFunction,
        implementation: Option<FunctionId>,
    },
    /// The WGSL builtin of this name.
    Wgsl(&'static str),
    Min,
    Max,
    Bitcast,
    /// Returns its float operand, and prevents the driver from reassociating across it.
    FloatFence,
    Atomic(AtomicOperator),
    SyncThreads,
    SyncWarp,
    Shuffle,
    Ballot,
    Print {
        format: StringId,
    },
    /// A failed `assert`.
    Fail {
        message: StringId,
    },
    Host(HostIntrinsic),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum AtomicOperator {
    Add,
    Sub,
    Min,
    Max,
    And,
    Or,
    Xor,
    Exchange,
    CompareExchange,
}

/// The primitives on which `runtime.cuh` implements the CUDA runtime API.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum HostIntrinsic {
    Allocate,
    /// Returns a device pointer to a copy of host bytes.
    Upload,
    /// `Fill` and `Copy` return `false` unless the range covers an entire buffer.
    Fill,
    Copy,
    /// Tests whether a device pointer is 4-byte aligned.
    IsAligned,
    Free,
    /// Synchronizes with all earlier launches, which flushes their `printf` output.
    Synchronize,
    /// Allows launches with over 48 KiB of dynamic shared memory.
    RaiseSharedLimit,
    GetMaxBlockThreads,
    GetMaxSharedBytes,
    GetMaxBufferBytes,
}
