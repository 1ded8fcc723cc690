//! The operations that an entry point performs, with every call expanded and every pointer resolved. The points-to
//! analysis lists them in program order, as the input of the barrier, built-in and memory usage analyses.

use crate::cuda::ir::types::CType;
use crate::cuda::ir::{AtomicOperator, BuiltinVariable, FunctionId};

#[derive(Debug)]
pub enum Effect {
    Access(AllocationAccess),
    /// The declaration of a user-written local that has no initializer.
    UninitializedLocal {
        allocation_index: usize,
    },
    /// A `__syncthreads()`.
    Barrier,
    /// The effects up to the matching `LoopEnd` may repeat.
    LoopStart,
    LoopEnd,
    /// A read of `variable`, or of its component `axis`, in the function `function_id`.
    BuiltinRead {
        function_id: FunctionId,
        variable: BuiltinVariable,
        axis: Option<usize>,
    },
    /// The end of a call, which follows all effects of the callee.
    CallEnd {
        caller_id: FunctionId,
        callee_id: FunctionId,
    },
}

#[derive(Debug)]
pub struct AllocationAccess {
    pub allocation_index: usize,
    pub operation: AccessOperation,
    /// The type of the value that is loaded or stored.
    pub ty: CType,
    /// Whether other threads must observe the access without a barrier, because it is `volatile` or warp-synchronous.
    pub is_coherent: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum AccessOperation {
    Load,
    Store,
    Atomic { operator: AtomicOperator, is_result_used: bool },
}

impl AccessOperation {
    pub fn is_read(self) -> bool {
        self != Self::Store
    }

    pub fn is_write(self) -> bool {
        self != Self::Load
    }
}

impl AllocationAccess {
    /// Returns whether the access must be a WGSL atomic. Only atomic accesses are guaranteed not to be cached or
    /// optimized away.
    pub fn needs_atomic_operation(&self) -> bool {
        self.is_coherent || matches!(self.operation, AccessOperation::Atomic { .. })
    }
}
