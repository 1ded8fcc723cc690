//! Tests of `gpulab::base`.

mod no_adapter;
