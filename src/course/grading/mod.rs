//! Batch grading: finds the submissions of a class, grades each, and exports the grades.

mod grades_file;
mod submissions;

use std::sync::Arc;

use crate::base::{Error, Result};
use crate::jobs::{Grade, Job, JobOutput, JobRunner};
use crate::workloads::Settings;
pub use grades_file::GradesFile;
pub use submissions::{Submission, SubmissionScan};

/// A submission and its grade.
pub struct GradedSubmission {
    pub submission: Submission,
    pub grade: Arc<Grade>,
}

impl GradedSubmission {
    /// Returns whether the submission passed every check.
    pub fn has_passed(&self) -> bool {
        self.grade.failure.is_none()
    }
}

/// Grades `submission` as the user kernel of `base_settings`. Fails only for an error that would affect every
/// submission.
pub fn grade_submission(
    runner: &mut JobRunner,
    base_settings: &Settings,
    submission: Submission,
) -> Result<GradedSubmission> {
    let grade = match submission.read_source() {
        Ok(source) => run_grading_job(runner, &base_settings.with_user_kernel(&source))?,
        Err(error) => Arc::new(Grade::from_error(error)?),
    };
    Ok(GradedSubmission { submission, grade })
}

/// Grades the kernel that `settings` select. An error specific to this kernel is returned as a `Grade`, not as `Err`.
pub fn run_grading_job(runner: &mut JobRunner, settings: &Settings) -> Result<Arc<Grade>> {
    let job = Job::Grade(settings.resolve_defaults(&runner.benchmarker.get_gpu().capabilities));
    match runner.catch_panic(|runner| runner.execute_job(&job, &mut |_| {})) {
        Ok(JobOutput::Grade(grade)) => Ok(grade),
        Ok(other) => Err(Error::Internal(format!("the grading job returned {other:?}"))),
        Err(error) => Grade::from_error(error).map(Arc::new),
    }
}
