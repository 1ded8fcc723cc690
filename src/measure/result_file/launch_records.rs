//! The serialized forms of the device, the language and the grid in a `MeasurementRecord`.

use serde::{Deserialize, Serialize};

use crate::launch::Language;
use crate::measure::DeviceType;
use crate::plan::{GridSummary, ThreadMapping};

/// The serialized `DeviceType`, stored under the key `device`.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum DeviceRecord {
    #[serde(rename = "gpu")]
    Gpu,
    #[serde(rename = "cpu")]
    Cpu,
}

impl From<DeviceType> for DeviceRecord {
    fn from(model: DeviceType) -> Self {
        match model {
            DeviceType::Gpu => Self::Gpu,
            DeviceType::Cpu => Self::Cpu,
        }
    }
}

impl From<DeviceRecord> for DeviceType {
    fn from(record: DeviceRecord) -> Self {
        match record {
            DeviceRecord::Gpu => Self::Gpu,
            DeviceRecord::Cpu => Self::Cpu,
        }
    }
}

/// The serialized `Language`, stored under the key `language`.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub enum LanguageRecord {
    #[default]
    #[serde(rename = "wgsl")]
    Wgsl,
    #[serde(rename = "cuda")]
    Cuda,
}

impl From<Language> for LanguageRecord {
    fn from(model: Language) -> Self {
        match model {
            Language::Wgsl => Self::Wgsl,
            Language::Cuda => Self::Cuda,
        }
    }
}

impl From<LanguageRecord> for Language {
    fn from(record: LanguageRecord) -> Self {
        match record {
            LanguageRecord::Wgsl => Self::Wgsl,
            LanguageRecord::Cuda => Self::Cuda,
        }
    }
}

impl LanguageRecord {
    /// Returns whether this is the default language, whose key is omitted.
    pub fn is_wgsl(&self) -> bool {
        matches!(self, Self::Wgsl)
    }
}

/// The serialized `GridSummary`, stored under the key `launch`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct GridRecord {
    #[serde(rename = "groups")]
    workgroup_counts: [u32; 2],
    #[serde(rename = "workgroup")]
    workgroup_size: [u32; 2],
    #[serde(rename = "surplus")]
    excess_thread_count: u64,
    #[serde(rename = "overshoots")]
    has_partial_workgroup: bool,
    #[serde(rename = "owner")]
    thread_mapping: ThreadMappingRecord,
}

impl From<&GridSummary> for GridRecord {
    fn from(model: &GridSummary) -> Self {
        Self {
            workgroup_counts: model.workgroup_counts,
            workgroup_size: model.workgroup_size,
            excess_thread_count: model.excess_thread_count,
            has_partial_workgroup: model.has_partial_workgroup,
            thread_mapping: model.thread_mapping.into(),
        }
    }
}

impl From<GridRecord> for GridSummary {
    fn from(record: GridRecord) -> Self {
        Self {
            workgroup_counts: record.workgroup_counts,
            workgroup_size: record.workgroup_size,
            excess_thread_count: record.excess_thread_count,
            has_partial_workgroup: record.has_partial_workgroup,
            thread_mapping: record.thread_mapping.into(),
        }
    }
}

/// The serialized `ThreadMapping`, stored under the key `launch.owner`.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum ThreadMappingRecord {
    #[serde(rename = "Shared")]
    Shared,
    #[serde(rename = "Run")]
    Contiguous(u32),
    #[serde(rename = "Cyclic")]
    Cyclic,
    #[serde(rename = "Grid")]
    RowMajor(u32),
}

impl From<ThreadMapping> for ThreadMappingRecord {
    fn from(model: ThreadMapping) -> Self {
        match model {
            ThreadMapping::Shared => Self::Shared,
            ThreadMapping::Contiguous(word_count) => Self::Contiguous(word_count),
            ThreadMapping::Cyclic => Self::Cyclic,
            ThreadMapping::RowMajor(row_length) => Self::RowMajor(row_length),
        }
    }
}

impl From<ThreadMappingRecord> for ThreadMapping {
    fn from(record: ThreadMappingRecord) -> Self {
        match record {
            ThreadMappingRecord::Shared => Self::Shared,
            ThreadMappingRecord::Contiguous(word_count) => Self::Contiguous(word_count),
            ThreadMappingRecord::Cyclic => Self::Cyclic,
            ThreadMappingRecord::RowMajor(row_length) => Self::RowMajor(row_length),
        }
    }
}
