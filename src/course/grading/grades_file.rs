//! The JSON and CSV formats of `gpulab check`. `tests/fixtures/marks.*` verify that the serialized keys do not change.

use serde::Serialize;

use super::GradedSubmission;
use crate::base::Extent;
use crate::base::table::TextTable;
use crate::gpu::AdapterInfo;
use crate::measure::Stats;
use crate::measure::result_file::{AdapterRecord, StatsRecord};

const FORMAT_VERSION: u32 = 1;
const CSV_COLUMNS: [&str; 7] = ["file", "name", "passed", "reason", "smallest_failing_size", "size", "kernel_ms"];

/// The grades of one batch of submissions.
#[derive(Serialize)]
pub struct GradesFile {
    #[serde(rename = "format")]
    format_version: u32,
    #[serde(rename = "workload")]
    workload_id: String,
    adapter: AdapterRecord,
    submissions: Vec<SubmissionRecord>,
}

impl GradesFile {
    /// Creates the file for `graded_submissions`, which were graded against `workload_id` on `adapter`.
    pub fn new(workload_id: &str, adapter: &AdapterInfo, graded_submissions: &[GradedSubmission]) -> Self {
        Self {
            format_version: FORMAT_VERSION,
            workload_id: workload_id.to_owned(),
            adapter: adapter.into(),
            submissions: graded_submissions.iter().map(SubmissionRecord::from).collect(),
        }
    }

    /// Returns the JSON document, with its keys sorted.
    pub fn to_json(&self) -> serde_json::Value {
        serde_json::json!(self)
    }

    /// Returns the CSV table, with one row per submission.
    pub fn to_table(&self) -> TextTable {
        TextTable::new(&CSV_COLUMNS).with_rows(self.submissions.iter().map(SubmissionRecord::to_csv_row))
    }
}

#[derive(Serialize)]
struct SubmissionRecord {
    #[serde(rename = "file")]
    file_path: String,
    #[serde(rename = "name")]
    student_name: String,
    #[serde(rename = "passed")]
    has_passed: bool,
    /// Whether grading completed. If false, the CSV column `passed` is blank.
    #[serde(rename = "marked")]
    is_graded: bool,
    reason: String,
    smallest_failing_size: Option<Extent>,
    #[serde(rename = "size")]
    timing_size: Option<Extent>,
    kernel_ms: Option<StatsRecord>,
}

impl From<&GradedSubmission> for SubmissionRecord {
    fn from(graded_submission: &GradedSubmission) -> Self {
        let GradedSubmission { submission, grade } = graded_submission;
        Self {
            file_path: submission.path.display().to_string(),
            student_name: submission.student_name.clone(),
            has_passed: graded_submission.has_passed(),
            is_graded: !grade.is_ungraded,
            reason: grade.format_reason(),
            smallest_failing_size: grade.get_smallest_failing_size(),
            timing_size: grade.timing.as_ref().map(|measurement| measurement.size),
            kernel_ms: grade.timing.as_ref().map(|measurement| StatsRecord::from(&measurement.timing.kernel_ms)),
        }
    }
}

impl SubmissionRecord {
    fn to_csv_row(&self) -> [String; CSV_COLUMNS.len()] {
        let format_size = |size: Option<Extent>| size.map(|size| size.to_string()).unwrap_or_default();
        [
            self.file_path.clone(),
            self.student_name.clone(),
            if self.is_graded { self.has_passed.to_string() } else { String::new() },
            self.reason.clone(),
            format_size(self.smallest_failing_size),
            format_size(self.timing_size),
            self.kernel_ms.clone().map(|stats| format!("{:.6}", Stats::from(stats).median)).unwrap_or_default(),
        ]
    }
}
