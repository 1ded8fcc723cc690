//! Tests of `gpulab::jobs`.

mod child_process;
mod worker;
