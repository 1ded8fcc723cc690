//! The serialized forms of the times and the cost in a `MeasurementRecord`.

use serde::{Deserialize, Serialize};

use crate::measure::{PhaseTimes, Stats, TimeSource};
use crate::workloads::WorkloadCost;

/// The median and quartiles of a set of times, in milliseconds.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct StatsRecord {
    median: f64,
    #[serde(default)]
    p25: f64,
    #[serde(default)]
    p75: f64,
    #[serde(rename = "samples", default)]
    sample_count: usize,
}

impl From<&Stats> for StatsRecord {
    fn from(model: &Stats) -> Self {
        Self { median: model.median, p25: model.p25, p75: model.p75, sample_count: model.sample_count }
    }
}

impl From<StatsRecord> for Stats {
    fn from(record: StatsRecord) -> Self {
        Self { median: record.median, p25: record.p25, p75: record.p75, sample_count: record.sample_count }
    }
}

/// The serialized `PhaseTimes`, stored under the key `parts_ms`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PhaseTimesRecord {
    #[serde(rename = "upload")]
    upload_ms: f64,
    #[serde(rename = "launch")]
    launch_ms: f64,
    #[serde(rename = "compute")]
    compute_ms: f64,
    #[serde(rename = "download")]
    download_ms: f64,
    #[serde(rename = "submit")]
    submit_ms: f64,
}

impl From<&PhaseTimes> for PhaseTimesRecord {
    fn from(model: &PhaseTimes) -> Self {
        Self {
            upload_ms: model.upload_ms,
            launch_ms: model.launch_ms,
            compute_ms: model.compute_ms,
            download_ms: model.download_ms,
            submit_ms: model.submit_ms,
        }
    }
}

impl From<PhaseTimesRecord> for PhaseTimes {
    fn from(record: PhaseTimesRecord) -> Self {
        Self {
            upload_ms: record.upload_ms,
            launch_ms: record.launch_ms,
            compute_ms: record.compute_ms,
            download_ms: record.download_ms,
            submit_ms: record.submit_ms,
        }
    }
}

/// The serialized `WorkloadCost`, stored under the key `cost`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct CostRecord {
    #[serde(rename = "bytes")]
    byte_count: f64,
    #[serde(rename = "operations")]
    operation_count: f64,
}

impl From<&WorkloadCost> for CostRecord {
    fn from(model: &WorkloadCost) -> Self {
        Self { byte_count: model.byte_count, operation_count: model.operation_count }
    }
}

impl From<CostRecord> for WorkloadCost {
    fn from(record: CostRecord) -> Self {
        Self { byte_count: record.byte_count, operation_count: record.operation_count }
    }
}

/// The serialized `TimeSource`, stored under the key `clock`.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub enum TimeSourceRecord {
    #[serde(rename = "timestamps")]
    Timestamps,
    #[default]
    #[serde(rename = "wall")]
    Wall,
}

impl From<TimeSource> for TimeSourceRecord {
    fn from(model: TimeSource) -> Self {
        match model {
            TimeSource::Timestamps => Self::Timestamps,
            TimeSource::Wall => Self::Wall,
        }
    }
}

impl From<TimeSourceRecord> for TimeSource {
    fn from(record: TimeSourceRecord) -> Self {
        match record {
            TimeSourceRecord::Timestamps => Self::Timestamps,
            TimeSourceRecord::Wall => Self::Wall,
        }
    }
}
