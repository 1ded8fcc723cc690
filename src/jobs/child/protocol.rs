//! The messages between the parent and the child process, one per line.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::base::Error;
use crate::jobs::{Job, JobOutput};
use crate::measure::{ArrayDump, Measurement, TimeBudget};

/// Interval between `ChildReply::Compiling` messages.
pub const HEARTBEAT_INTERVAL: Duration = Duration::from_millis(50);
/// The input line that cancels the current request. A numeric line carries the window's frame counter.
pub const CANCEL_MESSAGE: &str = "cancel";

#[derive(Serialize, Deserialize)]
pub struct ChildRequest {
    pub job: Job,
    /// Whether the settings of `job` omit the array overrides because they equal those of the previous request.
    pub reuses_arrays: bool,
    pub budget: TimeBudget,
    pub dump: Option<ArrayDump>,
}

#[derive(Serialize, Deserialize)]
pub enum ChildReply {
    Heartbeat,
    /// Sent periodically during shader compilation, so that compile time does not count toward the timeout.
    Compiling,
    /// The result of the validation run, before sampling starts.
    Validated(Box<Measurement>),
    Finished(JobOutput),
}

pub fn make_process_error(cause: impl std::fmt::Display) -> Error {
    Error::KernelAborted(format!("cannot run the kernel in its own process: {cause}"))
}
