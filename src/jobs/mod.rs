//! Runs measurements off the UI thread: the job queue, the worker, the result cache and the child process.

mod child;
pub mod grader;
mod job;
mod result_cache;
mod runner;
mod worker;

pub use child::{ChildConfig, serve_requests};
pub use grader::{Grade, RequirementMetric, format_exercise_statement, grade_kernel};
pub use job::{ImageLayer, Job, JobOutput};
pub use result_cache::ResultCache;
pub use runner::JobRunner;
pub use worker::JobWorker;
