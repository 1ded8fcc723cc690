//! Tests of `gpulab::launch`.

mod defaults;
mod inference;
mod scripts;
