//! Tests of `gpulab::output`.

mod exports;
mod no_adapter;
mod reports;
mod summaries;
