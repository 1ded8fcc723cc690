//! The serialized form of a `Measurement`, in result files and in the pinned curves of sessions.

use serde::{Deserialize, Serialize};

use super::diagnosis_record::DiagnosisRecord;
use super::launch_records::{DeviceRecord, GridRecord, LanguageRecord};
use super::timing_records::{CostRecord, PhaseTimesRecord, StatsRecord, TimeSourceRecord};
use crate::base::Extent;
use crate::base::parameters::ParameterValues;
use crate::measure::{LaunchReport, Measurement, RunTimes, ValidationSummary};

/// A serialized `Measurement`, stored in the array `results`. Keys that were added after the first release are
/// optional, so that older files parse.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct MeasurementRecord {
    #[serde(rename = "workload")]
    workload_id: String,
    #[serde(rename = "variant")]
    variant_id: String,
    device: DeviceRecord,
    size: Extent,
    #[serde(rename = "workgroup")]
    workgroup_size: Option<Extent>,
    #[serde(rename = "guard")]
    has_guard: bool,
    #[serde(rename = "knobs")]
    parameters: ParameterValues,
    #[serde(rename = "correct")]
    is_correct: Option<bool>,
    #[serde(rename = "mismatches")]
    mismatch_count: u64,
    #[serde(rename = "stray_writes")]
    out_of_bounds_write_count: u64,
    #[serde(rename = "wrong_on_purpose")]
    is_intentionally_incorrect: bool,
    kernel_ms: StatsRecord,
    total_ms: StatsRecord,
    #[serde(default)]
    title: String,
    #[serde(rename = "exact_fit", default)]
    no_redzone: bool,
    #[serde(default)]
    seed: u64,
    #[serde(rename = "clock", default)]
    time_source: TimeSourceRecord,
    #[serde(default)]
    cost: CostRecord,
    #[serde(rename = "unwritten", default)]
    unwritten_count: u64,
    failing_input: Option<String>,
    #[serde(rename = "right_with_guard", default)]
    is_correct_with_guard: bool,
    fingerprint: Option<String>,
    relative_error: Option<f64>,
    #[serde(rename = "parts_ms")]
    phase_times: Option<PhaseTimesRecord>,
    compile_ms: Option<f64>,
    first_run_ms: Option<f64>,
    #[serde(rename = "launch")]
    grid: Option<GridRecord>,
    #[serde(rename = "unset", default, skip_serializing_if = "Vec::is_empty")]
    unset_uniforms: Vec<String>,
    #[serde(rename = "bound", default, skip_serializing_if = "Vec::is_empty")]
    launch_details: Vec<String>,
    #[serde(rename = "printed", default, skip_serializing_if = "String::is_empty")]
    printf_output: String,
    #[serde(default, skip_serializing_if = "LanguageRecord::is_wgsl")]
    language: LanguageRecord,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    diagnosis: Option<DiagnosisRecord>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    smallest_failing_size: Option<Extent>,
    note: Option<String>,
}

impl From<&Measurement> for MeasurementRecord {
    fn from(model: &Measurement) -> Self {
        Self {
            workload_id: model.workload.clone(),
            variant_id: model.variant.clone(),
            device: model.device.into(),
            size: model.size,
            workgroup_size: model.workgroup_size,
            has_guard: model.has_guard,
            parameters: model.parameters.clone(),
            is_correct: model.validation.is_correct,
            mismatch_count: model.validation.mismatch_count,
            out_of_bounds_write_count: model.validation.out_of_bounds_write_count,
            is_intentionally_incorrect: model.is_intentionally_incorrect,
            kernel_ms: (&model.timing.kernel_ms).into(),
            total_ms: (&model.timing.total_ms).into(),
            title: model.title.clone(),
            no_redzone: model.no_redzone,
            seed: model.seed,
            time_source: model.timing.time_source.into(),
            cost: (&model.cost).into(),
            unwritten_count: model.validation.unwritten_count,
            failing_input: model.validation.failing_input.clone(),
            is_correct_with_guard: model.validation.is_correct_with_guard,
            fingerprint: model.fingerprint.clone(),
            relative_error: model.validation.relative_error,
            phase_times: model.timing.phase_times.as_ref().map(Into::into),
            compile_ms: model.timing.compile_ms,
            first_run_ms: model.timing.first_run_ms,
            grid: model.launch.grid.as_ref().map(Into::into),
            unset_uniforms: model.launch.unset_uniforms.clone(),
            launch_details: model.launch.launch_details.clone(),
            printf_output: model.launch.printf_output.clone(),
            language: model.language.into(),
            diagnosis: model.validation.diagnosis.as_ref().map(Into::into),
            smallest_failing_size: model.validation.smallest_failing_size,
            note: model.note.clone(),
        }
    }
}

impl From<MeasurementRecord> for Measurement {
    fn from(record: MeasurementRecord) -> Self {
        Self {
            workload: record.workload_id,
            variant: record.variant_id,
            device: record.device.into(),
            size: record.size,
            workgroup_size: record.workgroup_size,
            has_guard: record.has_guard,
            parameters: record.parameters,
            is_intentionally_incorrect: record.is_intentionally_incorrect,
            title: record.title,
            no_redzone: record.no_redzone,
            seed: record.seed,
            cost: record.cost.into(),
            fingerprint: record.fingerprint,
            language: record.language.into(),
            note: record.note,
            validation: ValidationSummary {
                is_correct: record.is_correct,
                mismatch_count: record.mismatch_count,
                out_of_bounds_write_count: record.out_of_bounds_write_count,
                unwritten_count: record.unwritten_count,
                relative_error: record.relative_error,
                failing_input: record.failing_input,
                is_correct_with_guard: record.is_correct_with_guard,
                diagnosis: record.diagnosis.map(Into::into),
                smallest_failing_size: record.smallest_failing_size,
                excerpt: None,
            },
            timing: RunTimes {
                kernel_ms: record.kernel_ms.into(),
                total_ms: record.total_ms.into(),
                time_source: record.time_source.into(),
                phase_times: record.phase_times.map(Into::into),
                compile_ms: record.compile_ms,
                first_run_ms: record.first_run_ms,
            },
            launch: LaunchReport {
                grid: record.grid.map(Into::into),
                unset_uniforms: record.unset_uniforms,
                launch_details: record.launch_details,
                printf_output: record.printf_output,
            },
        }
    }
}
