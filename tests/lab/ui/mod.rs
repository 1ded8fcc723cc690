//! Tests of `gpulab::ui`.

mod cuda_terms;
#[cfg(target_os = "linux")]
mod native_window;
mod random_actions;
mod snapshots;
mod typing;
mod user_kernels;
mod workflows;
