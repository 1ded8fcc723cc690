//! Tests of `gpulab::wgsl`.

mod diagnostics;
