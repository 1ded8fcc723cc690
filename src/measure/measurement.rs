//! The result of validating and timing one run.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::timing::Stats;
use super::validation::{Diagnosis, OutputExcerpt, ValidationResult};
use crate::base::Extent;
use crate::base::parameters::ParameterValues;
use crate::launch::Language;
use crate::plan::GridSummary;
use crate::workloads::repro_commands::compute_fingerprint;
use crate::workloads::{ResolvedSettings, WorkloadCost};

/// The processor on which a variant runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum DeviceType {
    Gpu,
    Cpu,
}

/// The source of a kernel's timing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum TimeSource {
    Timestamps,
    #[default]
    Wall,
}

/// The median duration of each phase of an end-to-end run.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct PhaseTimes {
    pub upload_ms: f64,
    pub launch_ms: f64,
    pub compute_ms: f64,
    pub download_ms: f64,
    /// Wall time of the submit call alone, without waiting for the GPU. It is included in `launch_ms`.
    pub submit_ms: f64,
}

impl PhaseTimes {
    /// Returns each phase's label and duration, in execution order.
    pub fn list_phases(&self) -> [(&'static str, f64); 4] {
        [
            ("Upload", self.upload_ms),
            ("Launch", self.launch_ms),
            ("Compute", self.compute_ms),
            ("Download", self.download_ms),
        ]
    }

    /// Returns the sum of the four phases.
    pub fn compute_total_ms(&self) -> f64 {
        self.upload_ms + self.launch_ms + self.compute_ms + self.download_ms
    }

    /// Returns the fraction of the total time spent on upload and download.
    pub fn compute_transfer_fraction(&self) -> f64 {
        (self.upload_ms + self.download_ms) / self.compute_total_ms()
    }
}

/// The settings of one run, with its validation result and times.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Measurement {
    pub workload: String,
    pub variant: String,
    pub device: DeviceType,
    pub size: Extent,
    pub workgroup_size: Option<Extent>,
    pub has_guard: bool,
    pub parameters: ParameterValues,
    pub is_intentionally_incorrect: bool,
    pub title: String,
    pub no_redzone: bool,
    pub seed: u64,
    pub cost: WorkloadCost,
    /// Hash of a user kernel's source.
    pub fingerprint: Option<String>,
    pub language: Language,
    /// Caveats that affect how the time or the result should be interpreted.
    pub note: Option<String>,
    pub validation: ValidationSummary,
    pub timing: RunTimes,
    pub launch: LaunchReport,
}

/// The result of checking the output arrays and their redzones after the validation run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ValidationSummary {
    /// Whether the outputs match the reference, with no out-of-bounds writes. `None` if there is no reference.
    pub is_correct: Option<bool>,
    pub mismatch_count: u64,
    pub out_of_bounds_write_count: u64,
    /// Number of output elements that the kernel did not write.
    pub unwritten_count: u64,
    pub relative_error: Option<f64>,
    /// Description of the edge case that failed after the regular input passed.
    pub failing_input: Option<String>,
    /// Whether the kernel is correct when its guard is enabled. Set only for runs with the guard disabled.
    pub is_correct_with_guard: bool,
    /// The mismatch pattern and sample elements, for a user kernel whose output has mismatches.
    pub diagnosis: Option<Diagnosis>,
    /// The result of `Job::Shrink` for an incorrect user kernel, once that job has run.
    pub smallest_failing_size: Option<Extent>,
    pub excerpt: Option<Arc<OutputExcerpt>>,
}

/// The sampled times of a run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct RunTimes {
    pub kernel_ms: Stats,
    pub total_ms: Stats,
    pub time_source: TimeSource,
    pub phase_times: Option<PhaseTimes>,
    pub compile_ms: Option<f64>,
    /// Duration of the validation run before warm-up, including transfers.
    pub first_run_ms: Option<f64>,
}

/// The grid, bindings and `printf` output of a GPU run. It is empty for a CPU run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct LaunchReport {
    pub grid: Option<GridSummary>,
    /// Uniform fields that the kernel reads but that had no value, and so were zero.
    pub unset_uniforms: Vec<String>,
    /// For a user kernel, one line of text per dispatch and bound array.
    pub launch_details: Vec<String>,
    /// The `printf` output of the validation run.
    pub printf_output: String,
}

impl Measurement {
    /// Appends `text` to `note`.
    pub(super) fn add_note(&mut self, text: &str) {
        self.note = Some(self.note.take().map_or(text.to_owned(), |note| format!("{note} {text}")));
    }
    /// Creates a measurement from one validation run of `duration_ms`, before sampling.
    pub(super) fn from_validation(
        run: &ResolvedSettings,
        validations: &[ValidationResult],
        out_of_bounds_write_count: u64,
        duration_ms: f64,
    ) -> Self {
        let (variant, validation) = (run.get_gpu_variant(), ValidationResult::merge_results(validations));
        Self {
            workload: run.get_workload().id.to_owned(),
            variant: run.get_reported_variant_id().to_owned(),
            device: if variant.is_some() { DeviceType::Gpu } else { DeviceType::Cpu },
            size: run.problem.size,
            workgroup_size: run.launch_options.workgroup_size,
            has_guard: run.launch_options.is_guard_enabled,
            parameters: run.collect_parameters(),
            is_intentionally_incorrect: run.user_kernel.is_none()
                && variant.is_some_and(|variant| variant.is_intentionally_incorrect),
            title: run.get_title().to_owned(),
            no_redzone: run.launch_options.is_redzone_disabled,
            seed: run.problem.seed,
            cost: run.problem.compute_cost(),
            fingerprint: run.user_kernel.as_ref().map(|user_kernel| compute_fingerprint(user_kernel.get_text())),
            language: run.language,
            note: None,
            validation: ValidationSummary {
                is_correct: if out_of_bounds_write_count > 0 { Some(false) } else { validation.is_correct },
                mismatch_count: validation.mismatch_count,
                out_of_bounds_write_count,
                unwritten_count: validation.unwritten_count,
                relative_error: validation.relative_error,
                ..ValidationSummary::default()
            },
            timing: RunTimes {
                kernel_ms: Stats::from_samples(&[duration_ms]),
                total_ms: Stats::from_samples(&[duration_ms]),
                first_run_ms: Some(duration_ms),
                ..RunTimes::default()
            },
            launch: LaunchReport::default(),
        }
    }

    /// Returns the effective bandwidth in bytes per second, or `None` if the kernel wrote only part of its output.
    pub fn compute_bandwidth(&self) -> Option<f64> {
        (self.cost.byte_count > 0.0).then(|| self.cost.byte_count / self.timing.kernel_ms.median * 1e3)
    }

    /// Returns whether validation failed or the kernel wrote out of bounds.
    pub fn is_incorrect(&self) -> bool {
        self.validation.is_correct == Some(false)
    }

    /// Returns whether `device` is the GPU.
    pub fn is_gpu(&self) -> bool {
        self.device == DeviceType::Gpu
    }

    /// Returns `title`, or the variant id if `title` is empty.
    pub fn get_display_name(&self) -> &str {
        if self.title.is_empty() { &self.variant } else { &self.title }
    }

    /// Formats the validation result as a short phrase.
    pub fn format_validation_status(&self) -> String {
        let counts = [
            (self.validation.mismatch_count, "wrong element"),
            (self.validation.out_of_bounds_write_count, "out-of-bounds write"),
        ];
        let errors: Vec<_> = counts
            .iter()
            .filter(|(count, _)| *count > 0)
            .map(|(count, noun)| crate::base::units::format_quantity(*count, noun))
            .collect();
        match self.validation.is_correct {
            Some(true) => "correct".to_owned(),
            None => "unchecked".to_owned(),
            Some(false) if errors.is_empty() && self.validation.relative_error.is_some() => {
                "not accurate enough".to_owned()
            }
            Some(false) if errors.is_empty() => "wrong".to_owned(),
            Some(false) => errors.join(", "),
        }
    }
}
