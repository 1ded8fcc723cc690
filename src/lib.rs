//! A desktop lab for learning GPU programming. See `docs/architecture.md` for an overview of the modules.

pub mod base;
pub mod cli;
pub mod course;
pub mod cuda;
pub mod gpu;
pub mod inspect;
pub mod io;
pub mod jobs;
pub mod launch;
pub mod measure;
pub mod output;
pub mod plan;
pub mod session;
pub mod ui;
pub mod wgsl;
pub mod workloads;
