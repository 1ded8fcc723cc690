//! Tests of `gpulab::workloads` that need no GPU adapter.

mod properties;
mod references;
mod registry;
