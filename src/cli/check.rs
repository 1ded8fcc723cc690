//! The `gpulab check` command, which grades kernel files against a workload or an exercise.

use std::path::{Path, PathBuf};

use super::CommandStatus;
use super::console::{self, Console};
use super::options::TimeoutOption;
use crate::base::error::bail_invalid;
use crate::base::{Extent, Result};
use crate::course::grading::{self, GradedSubmission, GradesFile, Submission, SubmissionScan};
use crate::io::files;
use crate::measure::{MachineInfo, TimeBudget};
use crate::output::export;
use crate::workloads::{self, Settings, Tolerance};

#[derive(clap::Args)]
pub struct CheckCommand {
    /// An id from `gpulab list`, or an exercise file
    #[arg(value_name = "WORKLOAD|EXERCISE.toml")]
    workload: PathBuf,
    /// Kernel files, directories of kernel files, or directories with one subdirectory for each student
    #[arg(required = true, value_name = "FILE|DIRECTORY")]
    #[arg(id = "submissions")]
    submission_paths: Vec<PathBuf>,
    /// The variant whose launch script is used by a file that has none [default: the workload's default variant]
    #[arg(long, value_name = "ID")]
    variant: Option<String>,
    /// The size at which the kernels that pass are timed [default: the workload's]
    #[arg(long, value_name = "N")]
    size: Option<Extent>,
    /// The first seed of the random inputs
    #[arg(long, default_value_t = 1, value_name = "S")]
    seed: u64,
    /// The relative tolerance for floating-point results [default: the exercise's, or 1e-4]
    #[arg(long, value_name = "FRACTION")]
    tolerance: Option<Tolerance>,
    #[command(flatten)]
    timeout: TimeoutOption,
    /// Print JSON instead of text
    #[arg(long = "json")]
    #[arg(id = "json")]
    is_json_output: bool,
    /// Also write the grades as CSV, for a gradebook
    #[arg(long = "out", value_name = "FILE.csv")]
    #[arg(id = "out")]
    csv_path: Option<PathBuf>,
}

impl CheckCommand {
    pub fn execute_command(self, console: &Console) -> Result<CommandStatus> {
        let base_settings = self.build_settings()?;
        let SubmissionScan { entries: submissions, ignored_paths } =
            SubmissionScan::from_paths(&self.submission_paths)?;
        if let Some(csv_path) = &self.csv_path {
            self.check_csv_path(csv_path, &submissions)?;
        }
        let mut runner = console.create_runner(TimeBudget::GRADING, self.timeout.build_child_config()?)?;
        let progress_bar = console::create_progress_bar(submissions.len());
        let mut graded_submissions = Vec::new();
        for submission in progress_bar.wrap_iter(submissions.into_iter()) {
            progress_bar.set_message(replace_control_chars(&submission.student_name));
            let graded_submission = grading::grade_submission(&mut runner, &base_settings, submission)?;
            if !self.is_json_output {
                progress_bar.suspend(|| console::print_stdout(format_grade(&graded_submission)))?;
            }
            graded_submissions.push(graded_submission);
        }
        drop(progress_bar);

        let machine = MachineInfo::from_gpu(runner.benchmarker.get_gpu());
        let grades_file = GradesFile::new(&base_settings.get_workload().id, &machine.adapter, &graded_submissions);
        let passed_count = graded_submissions.iter().filter(|graded_submission| graded_submission.has_passed()).count();
        let total_count = graded_submissions.len();
        if let Some(csv_path) = &self.csv_path {
            files::write_file_atomically(csv_path, export::encode_csv(&grades_file.to_table())?)?;
        }
        if self.is_json_output {
            console::print_stdout(export::to_json_string(&grades_file.to_json())?)?;
        } else {
            console::print_stdout(format!("\n{passed_count} of {total_count} passed, on {}.", machine.describe_gpu()))?;
        }
        for path in ignored_paths {
            let message = format!("{} is not a .wgsl or .cu file, and was not graded.", path.display());
            console::print_stderr(replace_control_chars(&message));
        }
        Ok(CommandStatus::from_incorrect(passed_count < total_count))
    }

    /// Fails unless `csv_path` is a writable `.csv` path that is neither the exercise nor one of `submissions`.
    fn check_csv_path(&self, csv_path: &Path, submissions: &[Submission]) -> Result<()> {
        if files::get_extension(csv_path) != "csv" {
            return Err(files::make_file_error("write", csv_path, "grades are written as CSV: end the name in .csv"));
        }
        let mut input_paths: Vec<_> = submissions.iter().map(|submission| submission.path.clone()).collect();
        input_paths.push(self.workload.clone());
        files::check_no_input_overwritten(&[csv_path.to_owned()], &input_paths)?;
        files::check_write_access(csv_path)
    }

    fn build_settings(&self) -> Result<Settings> {
        let workload = workloads::find_or_open_workload(&self.workload)?;
        if !workload.has_reference() {
            bail_invalid!("custom has no reference to grade against: name another workload, or an exercise");
        }
        let mut settings = Settings::new(&workload).with_size(self.size.unwrap_or(workload.size_range.default_size));
        (settings.problem.seed, settings.problem.tolerance) = (self.seed, self.tolerance);
        settings.variant_id = self.variant.clone().unwrap_or(settings.variant_id);
        settings.validate_input_and_size()?;
        if settings.get_gpu_variant().is_none() {
            bail_invalid!("--variant takes a GPU variant, such as {}", workload.default_variant_id);
        }
        Ok(settings)
    }
}

/// Replaces control characters with spaces, so that submitted text cannot inject terminal escape sequences.
fn replace_control_chars(text: &str) -> String {
    text.replace(char::is_control, " ")
}

/// Formats the status and path of `graded_submission`, with the reason on a second line.
fn format_grade(graded_submission: &GradedSubmission) -> String {
    let status_label = match (graded_submission.grade.is_ungraded, graded_submission.has_passed()) {
        (true, _) => "SKIP",
        (false, false) => "FAIL",
        (false, true) => "PASS",
    };
    let path = replace_control_chars(&graded_submission.submission.path.display().to_string());
    let reason = replace_control_chars(&graded_submission.grade.format_reason());
    format!("{status_label}  {path}\n      {reason}")
}
