//! Tests of `gpulab::session`.

mod autosave;
mod migrations;
