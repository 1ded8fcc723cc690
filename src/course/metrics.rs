//! The two metrics that a lesson compares, and the conclusion derived from them.

use std::collections::BTreeMap;

use super::conditional_notes::NoteContext;
use super::lesson::{Lesson, LessonJobPlan};
use crate::base::error::bail_invalid;
use crate::base::{Extent, Result, units};
use crate::gpu::{Gpu, TransferRoute};
use crate::jobs::{Job, ResultCache};
use crate::launch::Kernel;
use crate::plan::Capabilities;
use crate::workloads::Settings;

/// Overrides applied to base settings. Fields that are `None` keep the base value.
#[derive(Clone, Debug, Default)]
pub(super) struct SettingsOverrides {
    pub workload_name: Option<String>,
    pub variant_id: Option<String>,
    /// Name of a lesson-defined kernel that replaces the variant's kernel.
    pub kernel_name: Option<String>,
    pub size: Option<Extent>,
    pub workgroup_size: Option<Extent>,
    pub is_guard_enabled: Option<bool>,
    pub parameters: BTreeMap<String, f64>,
}

impl SettingsOverrides {
    pub fn apply_overrides(&self, base_settings: &Settings, lesson: &Lesson) -> Result<Settings> {
        let mut settings = base_settings.clone();
        let workload = self.workload_name.as_ref().map(|name| lesson.resolve_workload(name)).transpose()?;
        if let Some(other_workload) = workload.filter(|workload| workload != base_settings.get_workload()) {
            settings = Settings::new(&other_workload).with_size(base_settings.problem.size);
        }
        if let Some(variant) = &self.variant_id {
            settings = settings.without_user_kernel().with_variant(variant);
        }
        if let Some(name) = &self.kernel_name {
            let Some(text) = lesson.kernel_sources.get(name) else { bail_invalid!("[kernels] has no `{name}`") };
            settings = Settings { user_kernel_name: Some(name.clone()), ..settings.with_user_kernel(text) };
            if let Some(Err(cause)) = settings.get_kernel().map(Kernel::check_source) {
                bail_invalid!("in `{name}`, {cause}");
            }
        }
        settings.problem.size = self.size.unwrap_or(settings.problem.size);
        settings.launch_options.workgroup_size = self.workgroup_size.or(settings.launch_options.workgroup_size);
        settings.launch_options.is_guard_enabled =
            self.is_guard_enabled.unwrap_or(settings.launch_options.is_guard_enabled);
        for (name, value) in &self.parameters {
            settings = settings.with_parameter(&settings.find_parameter(name)?.name, *value);
        }
        settings.validate_input_and_size()?;
        Ok(settings)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum MetricKind {
    KernelTime,
    TotalTime,
    TransferTime,
    FirstRunTime,
    SubmitTime,
    /// Mismatched elements plus out-of-bounds writes.
    Corruption,
    GpuBandwidth,
    UploadBandwidth,
}

#[derive(Clone, Debug)]
pub(super) struct LessonMetric {
    pub kind: MetricKind,
    pub overrides: SettingsOverrides,
}

impl LessonMetric {
    pub fn is_corruption(&self) -> bool {
        self.kind == MetricKind::Corruption
    }

    pub fn build_settings(&self, base_settings: &Settings, lesson: &Lesson) -> Result<Settings> {
        self.overrides.apply_overrides(base_settings, lesson)
    }

    pub fn build_job(&self, settings: &Settings, capabilities: &Capabilities) -> Job {
        match self.kind {
            MetricKind::GpuBandwidth | MetricKind::UploadBandwidth => Job::MeasureCeilings,
            _ => Job::Measure(settings.resolve_defaults(capabilities)),
        }
    }

    /// Returns the metric's value and formatted text, or the reason that it is unavailable.
    fn read_value(&self, job: &Job, cache: &ResultCache) -> std::result::Result<(f64, String), String> {
        if let Some(error) = cache.get_error(job) {
            return Err(error.to_string());
        }
        let measurement = cache.get_measurement(job);
        if let Some(measurement) = measurement.filter(|measurement| measurement.is_incorrect() && !self.is_corruption())
        {
            return Err(format!(
                "“{}” gave a wrong result ({})",
                measurement.get_display_name(),
                measurement.format_validation_status()
            ));
        }
        let phase_times = measurement.and_then(|measurement| measurement.timing.phase_times);
        let format_time = |ms: Option<f64>| ms.map(|ms| (ms, units::format_duration(ms)));
        let format_rate = |rate: Option<f64>| rate.map(|rate| (rate, units::format_rate(rate, "B/s")));
        let get_upload_rate = || {
            cache
                .get_ceilings()?
                .transfer_rates
                .iter()
                .find(|(route, _)| *route == TransferRoute::StagingUpload)
                .map(|(_, rate)| *rate)
        };
        let value = match self.kind {
            MetricKind::KernelTime => format_time(measurement.map(|measurement| measurement.timing.kernel_ms.median)),
            MetricKind::TotalTime => format_time(measurement.map(|measurement| measurement.timing.total_ms.median)),
            MetricKind::TransferTime => {
                format_time(phase_times.map(|phase_times| phase_times.upload_ms + phase_times.download_ms))
            }
            MetricKind::FirstRunTime => format_time(measurement.and_then(|measurement| {
                Some(measurement.timing.first_run_ms? + measurement.timing.compile_ms.unwrap_or(0.0))
            })),
            MetricKind::SubmitTime => format_time(phase_times.map(|phase_times| phase_times.submit_ms)),
            MetricKind::Corruption => measurement
                .map(|measurement| {
                    measurement.validation.mismatch_count + measurement.validation.out_of_bounds_write_count
                })
                .map(|element_count| (element_count as f64, units::format_quantity(element_count, "element"))),
            MetricKind::GpuBandwidth => {
                format_rate(cache.get_ceilings().map(|ceilings| ceilings.gpu_peak_rates.bytes_per_second))
            }
            MetricKind::UploadBandwidth => format_rate(get_upload_rate()),
        };
        value.ok_or_else(|| "this timing is not available for a CPU variant".to_owned())
    }
}

/// A lesson's result text and explanation, with the measured values substituted for their placeholders.
#[derive(Clone, Debug, PartialEq)]
pub struct Conclusion {
    /// Whether the measurements confirm the lesson's claim. `None` if either metric is unavailable.
    pub is_claim_confirmed: Option<bool>,
    pub result_text: String,
    pub explanation: String,
}

impl Lesson {
    /// Builds the conclusion. Returns `None` until both metric jobs have finished.
    pub fn build_conclusion(&self, job_plan: &LessonJobPlan, cache: &ResultCache, gpu: &Gpu) -> Option<Conclusion> {
        let jobs = &job_plan.metric_jobs;
        if !jobs.iter().all(|job| cache.is_job_finished(job)) {
            return None;
        }
        let ((a, a_text), (b, b_text)) =
            match (self.metric_a.read_value(&jobs[0], cache), self.metric_b.read_value(&jobs[1], cache)) {
                (Ok(a), Ok(b)) => (a, b),
                (Err(reason), _) | (_, Err(reason)) => {
                    let result_text = format!("This machine cannot run the comparison: {reason}.");
                    return Some(Conclusion {
                        is_claim_confirmed: None,
                        result_text,
                        explanation: prefix_disclaimer(self.explanation.trim()),
                    });
                }
            };
        let ratio = if b > 0.0 { units::format_ratio(a / b) } else { "∞".to_owned() };
        let kernel_fraction = cache
            .get_measurement(&jobs[0])
            .and_then(|measurement| measurement.timing.phase_times)
            .map(|phase_times| phase_times.compute_ms / phase_times.compute_total_ms());
        let fraction_text = kernel_fraction.map_or("an unknown fraction".to_owned(), units::format_percent);
        let fill_placeholders = |text: &str| {
            text.trim()
                .replace("{a}", &a_text)
                .replace("{b}", &b_text)
                .replace("{ratio}", &ratio)
                .replace("{share}", &fraction_text)
        };
        let is_claim_confirmed = a > self.threshold_ratio * b;
        let resize_note = job_plan.skipped_jobs.first().and_then(Job::as_measured_settings).map(|requested| {
            let [requested, actual] = [requested, &job_plan.experiment.settings]
                .map(|settings: &Settings| settings.problem.size.to_pretty_string());
            format!("Size {requested} exceeds this machine's limits, so size {actual} was used.")
        });
        let mut result_parts: Vec<&str> = resize_note.as_deref().into_iter().chain([&*self.result_template]).collect();
        if !is_claim_confirmed {
            result_parts.push("This machine behaves differently from most GPUs.");
        }
        let context = NoteContext { is_claim_confirmed, kernel_fraction, gpu };
        result_parts.extend(
            self.conditional_notes.iter().filter(|note| note.is_applicable(&context)).map(|note| note.text.trim()),
        );
        if !is_claim_confirmed {
            result_parts.push(&self.failure_note);
        }
        let explanation = fill_placeholders(&self.explanation);
        Some(Conclusion {
            is_claim_confirmed: Some(is_claim_confirmed),
            result_text: fill_placeholders(&result_parts.join(" ")),
            explanation: if is_claim_confirmed { explanation } else { prefix_disclaimer(&explanation) },
        })
    }
}

/// Prefixes `explanation` with a note that the effect was not observed on this machine.
fn prefix_disclaimer(explanation: &str) -> String {
    format!("What follows is how most GPUs behave, and was not seen here.\n\n{explanation}")
}
