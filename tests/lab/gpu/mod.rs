//! Tests of `gpulab::gpu`.

mod engine;
mod recovery;
mod shaders;
