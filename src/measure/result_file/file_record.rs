//! The serialized form of a `ResultFile`. `docs/formats.md` documents its keys.

use serde::{Deserialize, Serialize};

use super::{MeasurementRecord, ResultFile, SkippedRun};
use crate::base::Extent;
use crate::gpu::AdapterInfo;
use crate::measure::MachineInfo;

pub const FORMAT_VERSION: u32 = 1;

/// The top-level object of a result file.
#[derive(Serialize, Deserialize)]
pub struct ResultFileRecord {
    #[serde(rename = "format")]
    format_version: u32,
    adapter: AdapterRecord,
    #[serde(default)]
    #[serde(rename = "cpu")]
    cpu_description: String,
    #[serde(rename = "debug_build", default)]
    is_debug_build: bool,
    #[serde(default)]
    #[serde(rename = "command")]
    command_line: String,
    #[serde(rename = "results")]
    measurements: Vec<MeasurementRecord>,
    #[serde(default)]
    #[serde(rename = "skipped")]
    skipped_runs: Vec<SkippedRunRecord>,
}

impl From<ResultFile> for ResultFileRecord {
    fn from(model: ResultFile) -> Self {
        Self {
            format_version: FORMAT_VERSION,
            adapter: (&model.machine.adapter).into(),
            cpu_description: model.machine.cpu_description,
            is_debug_build: model.machine.is_debug_build,
            command_line: model.command_line,
            measurements: model.measurements.iter().map(Into::into).collect(),
            skipped_runs: model.skipped_runs.iter().map(Into::into).collect(),
        }
    }
}

impl From<ResultFileRecord> for ResultFile {
    fn from(record: ResultFileRecord) -> Self {
        let machine = MachineInfo {
            adapter: record.adapter.into(),
            cpu_description: record.cpu_description,
            is_debug_build: record.is_debug_build,
        };
        Self {
            machine,
            command_line: record.command_line,
            measurements: record.measurements.into_iter().map(Into::into).collect(),
            skipped_runs: record.skipped_runs.into_iter().map(Into::into).collect(),
        }
    }
}

/// The serialized `AdapterInfo`, stored under the key `adapter`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct AdapterRecord {
    name: String,
    backend: String,
    #[serde(rename = "software")]
    is_software: bool,
    #[serde(rename = "kind", default)]
    device_type: String,
    #[serde(default)]
    driver: String,
}

impl From<&AdapterInfo> for AdapterRecord {
    fn from(model: &AdapterInfo) -> Self {
        Self {
            name: model.name.clone(),
            backend: model.backend.clone(),
            is_software: model.is_software,
            device_type: model.device_type.clone(),
            driver: model.driver.clone(),
        }
    }
}

impl From<AdapterRecord> for AdapterInfo {
    fn from(record: AdapterRecord) -> Self {
        Self {
            name: record.name,
            backend: record.backend,
            is_software: record.is_software,
            device_type: record.device_type,
            driver: record.driver,
        }
    }
}

/// A serialized `SkippedRun`, stored in the array `skipped`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SkippedRunRecord {
    #[serde(rename = "variant")]
    variant_id: String,
    reason: String,
    size: Option<Extent>,
}

impl From<&SkippedRun> for SkippedRunRecord {
    fn from(model: &SkippedRun) -> Self {
        Self { variant_id: model.variant_id.clone(), reason: model.reason.clone(), size: model.size }
    }
}

impl From<SkippedRunRecord> for SkippedRun {
    fn from(record: SkippedRunRecord) -> Self {
        Self { variant_id: record.variant_id, reason: record.reason, size: record.size }
    }
}
