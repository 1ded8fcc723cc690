//! Describes the launches for which a program is analyzed and lowered.

use crate::cuda::error::Span;
use crate::cuda::ir::FunctionId;

/// The launch properties for which an entry point is specialized.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct EntryPointSpec {
    pub kernel_id: FunctionId,
    /// The name by which a launch script refers to the entry point.
    pub label: String,
    pub block_size: [u32; 3],
    pub shared_bytes: u32,
    /// One element per pointer parameter. Each pointer parameter past the end of the list gets a separate buffer.
    pub pointer_arguments: Vec<PointerArgument>,
    /// The source span of the launch.
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum PointerArgument {
    Null,
    /// Points into the same buffer as the pointer at `first_alias_index`. For the first pointer into a buffer, this is
    /// the pointer's index.
    Buffer {
        first_alias_index: usize,
        has_offset: bool,
    },
}
