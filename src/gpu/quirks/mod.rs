//! Workarounds for particular drivers and shader compilers.

pub mod completion_counter;
pub mod fxc;
pub mod zeroing;
