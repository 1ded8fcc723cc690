//! Tests of `gpulab::cli`.

mod captions;
mod commands;
mod overwriting;
mod sizes;
#[cfg(target_os = "linux")]
mod system_errors;
mod user_kernels;
