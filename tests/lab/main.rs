//! The single integration test binary. Most of its modules are named after a layer of `src`.
//!
//! A test that needs a GPU adapter fails if none is available. A test that needs none, and takes at most a few seconds,
//! goes in a submodule named `no_adapter`, which `scripts/test --fast` selects.

mod base;
mod cli;
mod course;
mod cuda;
mod formats;
mod gpu;
mod inspect;
mod io;
mod jobs;
mod launch;
mod layers;
mod measure;
mod output;
mod session;
mod support;
mod ui;
mod wgsl;
mod workloads;
