//! Tests of `gpulab::io`.

mod array_files;
mod images;
