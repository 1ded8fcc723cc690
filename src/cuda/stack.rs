//! Runs a compiler stage on a stack that is large enough for its recursion.

use crate::base::{Error, Result};

const STACK_BYTES: usize = 256 << 20;

/// Runs `task` on a thread with `STACK_BYTES` of stack. Every stage recurses over the syntax tree, to a bounded depth
/// that exceeds the default stack.
pub(super) fn run_compiler_stage<T: Send>(task: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, task);
        let thread = thread.map_err(|cause| Error::InvalidInput(format!("cannot start the compiler: {cause}")))?;
        thread.join().unwrap_or_else(|_| Err(Error::Internal("the CUDA compiler stopped".to_owned())))
    })
}
