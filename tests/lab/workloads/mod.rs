//! Tests of `gpulab::workloads`.

mod filters;
mod no_adapter;
mod verification;
