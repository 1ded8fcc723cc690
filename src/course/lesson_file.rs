//! The TOML schema of a lesson file. `tests/fixtures/lesson.toml` verifies that the serialized keys and values do not
//! change.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;

use super::conditional_notes::{ConditionalNote, NoteCondition};
use super::illustrations::{Illustration, IllustrationKind, LessonListing};
use super::lesson::Lesson;
use super::metrics::{LessonMetric, MetricKind, SettingsOverrides};
use crate::base::Extent;
use crate::io::files;
use crate::output::figure::Metric;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct LessonFile {
    title: String,
    #[serde(rename = "intro")]
    introduction: String,
    #[serde(default)]
    #[serde(rename = "terms")]
    term_pairs: Vec<[String; 2]>,
    question: String,
    choices: Vec<String>,
    #[serde(rename = "answer")]
    correct_choice_number: usize,
    #[serde(rename = "factor")]
    threshold_ratio: f64,
    #[serde(rename = "result")]
    result_template: String,
    explanation: String,
    #[serde(default)]
    #[serde(rename = "otherwise")]
    failure_note: String,
    #[serde(default)]
    #[serde(rename = "remarks")]
    conditional_notes: Vec<ConditionalNoteRecord>,
    #[serde(rename = "plot")]
    plot_name: String,
    #[serde(default)]
    #[serde(rename = "y")]
    y_metric: YAxisRecord,
    #[serde(rename = "setup")]
    setup_overrides: SettingsOverridesRecord,
    #[serde(rename = "a")]
    metric_a: LessonMetricRecord,
    #[serde(rename = "b")]
    metric_b: LessonMetricRecord,
    #[serde(default)]
    #[serde(rename = "kernels")]
    kernel_sources: BTreeMap<String, String>,
    #[serde(default)]
    listings: Vec<ListingRecord>,
    #[serde(default)]
    #[serde(rename = "highlight")]
    highlight_patterns: Vec<String>,
    #[serde(default)]
    #[serde(rename = "pictures")]
    illustrations: Vec<IllustrationRecord>,
}

impl LessonFile {
    /// Converts the file to an unvalidated `Lesson`, whose `id` and `directory` are derived from `path`.
    pub fn into_lesson(self, path: &Path) -> Lesson {
        Lesson {
            id: path.file_stem().unwrap_or_default().to_string_lossy().into_owned(),
            directory: files::get_parent_directory(path).to_owned(),
            title: self.title,
            introduction: self.introduction,
            term_pairs: self.term_pairs,
            question: self.question,
            choices: self.choices,
            correct_choice_number: self.correct_choice_number,
            threshold_ratio: self.threshold_ratio,
            result_template: self.result_template,
            explanation: self.explanation,
            failure_note: self.failure_note,
            conditional_notes: self.conditional_notes.into_iter().map(Into::into).collect(),
            plot: self.plot_name.into(),
            y_metric: self.y_metric.into(),
            setup_overrides: self.setup_overrides.into(),
            metric_a: self.metric_a.into(),
            metric_b: self.metric_b.into(),
            kernel_sources: self.kernel_sources,
            listings: self.listings.into_iter().map(Into::into).collect(),
            highlight_patterns: self.highlight_patterns,
            illustrations: self.illustrations.into_iter().map(Into::into).collect(),
        }
    }
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "lowercase")]
enum YAxisRecord {
    #[default]
    Time,
    Throughput,
    Speedup,
}

impl From<YAxisRecord> for Metric {
    fn from(record: YAxisRecord) -> Self {
        match record {
            YAxisRecord::Time => Self::Time,
            YAxisRecord::Throughput => Self::Throughput,
            YAxisRecord::Speedup => Self::Speedup,
        }
    }
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct SettingsOverridesRecord {
    #[serde(rename = "workload")]
    workload_name: Option<String>,
    #[serde(rename = "variant")]
    variant_id: Option<String>,
    #[serde(rename = "kernel")]
    kernel_name: Option<String>,
    size: Option<Extent>,
    #[serde(rename = "workgroup")]
    workgroup_size: Option<Extent>,
    #[serde(rename = "guard")]
    is_guard_enabled: Option<bool>,
    #[serde(default)]
    #[serde(rename = "knobs")]
    parameters: BTreeMap<String, f64>,
}

impl From<SettingsOverridesRecord> for SettingsOverrides {
    fn from(record: SettingsOverridesRecord) -> Self {
        let SettingsOverridesRecord {
            workload_name,
            variant_id,
            kernel_name,
            size,
            workgroup_size,
            is_guard_enabled,
            parameters,
        } = record;
        Self { workload_name, variant_id, kernel_name, size, workgroup_size, is_guard_enabled, parameters }
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct LessonMetricRecord {
    #[serde(rename = "read")]
    kind: MetricKindRecord,
    #[serde(default)]
    #[serde(rename = "with")]
    overrides: SettingsOverridesRecord,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
enum MetricKindRecord {
    #[serde(rename = "kernel")]
    KernelTime,
    #[serde(rename = "total")]
    TotalTime,
    #[serde(rename = "transfers")]
    TransferTime,
    #[serde(rename = "first-run")]
    FirstRunTime,
    #[serde(rename = "submit")]
    SubmitTime,
    #[serde(rename = "damage")]
    Corruption,
    GpuBandwidth,
    UploadBandwidth,
}

impl From<LessonMetricRecord> for LessonMetric {
    fn from(record: LessonMetricRecord) -> Self {
        let kind = match record.kind {
            MetricKindRecord::KernelTime => MetricKind::KernelTime,
            MetricKindRecord::TotalTime => MetricKind::TotalTime,
            MetricKindRecord::TransferTime => MetricKind::TransferTime,
            MetricKindRecord::FirstRunTime => MetricKind::FirstRunTime,
            MetricKindRecord::SubmitTime => MetricKind::SubmitTime,
            MetricKindRecord::Corruption => MetricKind::Corruption,
            MetricKindRecord::GpuBandwidth => MetricKind::GpuBandwidth,
            MetricKindRecord::UploadBandwidth => MetricKind::UploadBandwidth,
        };
        Self { kind, overrides: record.overrides.into() }
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ConditionalNoteRecord {
    #[serde(rename = "when")]
    conditions: Vec<NoteConditionRecord>,
    text: String,
}

impl From<ConditionalNoteRecord> for ConditionalNote {
    fn from(ConditionalNoteRecord { conditions, text }: ConditionalNoteRecord) -> Self {
        Self { conditions: conditions.into_iter().map(Into::into).collect(), text }
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
enum NoteConditionRecord {
    #[serde(rename = "holds")]
    ClaimHolds,
    #[serde(rename = "fails")]
    ClaimFails,
    #[serde(rename = "software")]
    SoftwareAdapter,
    #[serde(rename = "shared-memory")]
    UnifiedMemory,
    #[serde(rename = "own-memory")]
    DedicatedMemory,
    NarrowSubgroups,
    DebugBuild,
    ShortKernel,
    LongKernel,
}

impl From<NoteConditionRecord> for NoteCondition {
    fn from(record: NoteConditionRecord) -> Self {
        match record {
            NoteConditionRecord::ClaimHolds => Self::ClaimHolds,
            NoteConditionRecord::ClaimFails => Self::ClaimFails,
            NoteConditionRecord::SoftwareAdapter => Self::SoftwareAdapter,
            NoteConditionRecord::UnifiedMemory => Self::UnifiedMemory,
            NoteConditionRecord::DedicatedMemory => Self::DedicatedMemory,
            NoteConditionRecord::NarrowSubgroups => Self::NarrowSubgroups,
            NoteConditionRecord::DebugBuild => Self::DebugBuild,
            NoteConditionRecord::ShortKernel => Self::ShortKernel,
            NoteConditionRecord::LongKernel => Self::LongKernel,
        }
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ListingRecord {
    title: String,
    text: String,
}

impl From<ListingRecord> for LessonListing {
    fn from(ListingRecord { title, text }: ListingRecord) -> Self {
        Self { title, text }
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct IllustrationRecord {
    title: String,
    #[serde(rename = "show")]
    kind: IllustrationKindRecord,
    #[serde(rename = "access")]
    access_label: Option<String>,
    #[serde(default)]
    #[serde(rename = "with")]
    overrides: SettingsOverridesRecord,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum IllustrationKindRecord {
    #[serde(rename = "request")]
    MemoryRequest,
    #[serde(rename = "threads")]
    ActiveLanes,
    #[serde(rename = "step")]
    PlaybackStep,
}

impl From<IllustrationRecord> for Illustration {
    fn from(record: IllustrationRecord) -> Self {
        let kind = match record.kind {
            IllustrationKindRecord::MemoryRequest => IllustrationKind::MemoryRequest,
            IllustrationKindRecord::ActiveLanes => IllustrationKind::ActiveLanes,
            IllustrationKindRecord::PlaybackStep => IllustrationKind::PlaybackStep,
        };
        Self { title: record.title, kind, access_label: record.access_label, overrides: record.overrides.into() }
    }
}
