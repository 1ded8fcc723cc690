//! The serialized form of the user's work: the `work` object of a session file.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::convert_items;
use super::figure::FigureRecord;
use crate::base::parameters::ParameterValues;
use crate::measure::result_file::MeasurementRecord;
use crate::output::report::{ImagePair, ReportSection, TitlePage};
use crate::session::user_kernel::UserKernel;
use crate::session::work::{CourseProgress, NotebookEntry, PinnedCurve, TextId, UserWork};
use crate::workloads::repro_commands::{KernelFiles, ReproCommands};

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct WorkRecord {
    #[serde(rename = "edits")]
    pub user_kernels: Vec<UserKernelRecord>,
    #[serde(rename = "cover")]
    pub title_page: TitlePageRecord,
    pub notebook: Vec<NotebookEntryRecord>,
    #[serde(rename = "next_note")]
    pub draft_note: String,
    #[serde(rename = "pins")]
    pub pinned_curves: Vec<PinnedCurveRecord>,
    pub predictions: BTreeMap<String, usize>,
    pub answers: BTreeMap<String, String>,
    pub progress: BTreeMap<String, ProgressRecord>,
    pub exercises: BTreeMap<String, String>,
}

impl From<&UserWork> for WorkRecord {
    fn from(work: &UserWork) -> Self {
        let TitlePage { title, author, date } = work.title_page.clone();
        Self {
            user_kernels: convert_items(work.user_kernels.clone()),
            title_page: TitlePageRecord { title, author, date },
            notebook: convert_items(&work.notebook),
            draft_note: work.draft_note.clone(),
            pinned_curves: convert_items(&work.pinned_curves),
            predictions: work.predictions.clone(),
            answers: work.answers.clone(),
            progress: work.progress.iter().map(|(id, progress)| (id.clone(), (*progress).into())).collect(),
            exercises: work.exercises.clone(),
        }
    }
}

impl From<WorkRecord> for UserWork {
    fn from(record: WorkRecord) -> Self {
        let TitlePageRecord { title, author, date } = record.title_page;
        Self {
            user_kernels: convert_items(record.user_kernels),
            title_page: TitlePage { title, author, date },
            notebook: convert_items(record.notebook),
            draft_note: record.draft_note,
            pinned_curves: convert_items(record.pinned_curves),
            predictions: record.predictions,
            answers: record.answers,
            progress: record.progress.into_iter().map(|(id, progress)| (id, progress.into())).collect(),
            exercises: record.exercises,
        }
    }
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct TitlePageRecord {
    title: String,
    author: String,
    date: String,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct UserKernelRecord {
    pub name: String,
    #[serde(rename = "version")]
    pub variant_path: String,
    #[serde(rename = "text")]
    pub source: String,
    pub is_filter: bool,
    #[serde(rename = "hidden")]
    pub is_hidden: bool,
    #[serde(rename = "values")]
    pub parameters: BTreeMap<String, f64>,
    #[serde(rename = "entry")]
    pub entry_point: Option<String>,
    #[serde(rename = "groups")]
    pub workgroup_counts: Option<[u32; 3]>,
    #[serde(rename = "inputs")]
    pub input_paths: BTreeMap<String, String>,
    #[serde(rename = "expected")]
    pub expected_paths: BTreeMap<String, String>,
    #[serde(rename = "file")]
    pub linked_path: Option<String>,
    #[serde(rename = "file_text")]
    pub linked_source: Option<String>,
}

impl From<UserKernel> for UserKernelRecord {
    fn from(kernel: UserKernel) -> Self {
        Self {
            name: kernel.name,
            variant_path: kernel.variant_path,
            source: kernel.source,
            is_filter: kernel.is_filter,
            is_hidden: kernel.is_hidden,
            parameters: kernel.parameters.0,
            entry_point: kernel.entry_point,
            workgroup_counts: kernel.workgroup_counts,
            input_paths: kernel.input_paths,
            expected_paths: kernel.expected_paths,
            linked_path: kernel.linked_path,
            linked_source: kernel.linked_source,
        }
    }
}

impl From<UserKernelRecord> for UserKernel {
    fn from(record: UserKernelRecord) -> Self {
        Self {
            name: record.name,
            variant_path: record.variant_path,
            source: record.source,
            is_filter: record.is_filter,
            is_hidden: record.is_hidden,
            parameters: ParameterValues(record.parameters),
            entry_point: record.entry_point,
            workgroup_counts: record.workgroup_counts,
            input_paths: record.input_paths,
            expected_paths: record.expected_paths,
            linked_path: record.linked_path,
            linked_source: record.linked_source,
            id: TextId::default(),
        }
    }
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct NotebookEntryRecord {
    heading: String,
    #[serde(rename = "before")]
    introduction: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    listings: Vec<[String; 2]>,
    prediction: String,
    figure: FigureRecord,
    #[serde(rename = "photo")]
    image_pair: Option<ImagePair>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[serde(rename = "pictures")]
    illustrations: Vec<FigureRecord>,
    #[serde(rename = "after")]
    conclusion: String,
    note: String,
}

impl From<&NotebookEntry> for NotebookEntryRecord {
    fn from(NotebookEntry { section, .. }: &NotebookEntry) -> Self {
        Self {
            heading: section.heading.clone(),
            introduction: section.introduction.clone(),
            listings: section.listings.clone(),
            prediction: section.prediction.clone(),
            figure: FigureRecord::from(&section.figure),
            image_pair: section.image_pair.clone(),
            illustrations: convert_items(&section.illustrations),
            conclusion: section.conclusion.clone(),
            note: section.note.clone(),
        }
    }
}

impl From<NotebookEntryRecord> for NotebookEntry {
    fn from(record: NotebookEntryRecord) -> Self {
        let section = ReportSection {
            heading: record.heading,
            introduction: record.introduction,
            listings: record.listings,
            prediction: record.prediction,
            figure: record.figure.into(),
            image_pair: record.image_pair,
            illustrations: convert_items(record.illustrations),
            conclusion: record.conclusion,
            note: record.note,
        };
        Self { section, id: TextId::default() }
    }
}

#[derive(Serialize, Deserialize)]
pub struct PinnedCurveRecord {
    #[serde(default)]
    pub name: String,
    #[serde(rename = "plot")]
    pub plot_name: String,
    #[serde(default)]
    #[serde(rename = "on_files")]
    pub uses_file_inputs: bool,
    #[serde(rename = "adapter")]
    pub adapter_label: String,
    #[serde(rename = "points")]
    pub measurements: Vec<MeasurementRecord>,
    #[serde(default)]
    #[serde(rename = "recipe")]
    pub repro_commands: ReproCommandsRecord,
}

impl From<&PinnedCurve> for PinnedCurveRecord {
    fn from(curve: &PinnedCurve) -> Self {
        Self {
            name: curve.name.clone(),
            plot_name: curve.plot_name.clone(),
            uses_file_inputs: curve.uses_file_inputs,
            adapter_label: curve.adapter_label.clone(),
            measurements: convert_items(&curve.measurements),
            repro_commands: curve.repro_commands.clone().into(),
        }
    }
}

impl From<PinnedCurveRecord> for PinnedCurve {
    fn from(record: PinnedCurveRecord) -> Self {
        Self {
            name: record.name,
            plot_name: record.plot_name,
            uses_file_inputs: record.uses_file_inputs,
            adapter_label: record.adapter_label,
            measurements: convert_items(record.measurements),
            repro_commands: record.repro_commands.into(),
        }
    }
}

#[derive(Default, Serialize, Deserialize)]
pub struct ReproCommandsRecord {
    commands: Vec<String>,
    #[serde(rename = "kernels")]
    kernel_files: KernelFiles,
}

impl From<ReproCommands> for ReproCommandsRecord {
    fn from(ReproCommands { commands, kernel_files }: ReproCommands) -> Self {
        Self { commands, kernel_files }
    }
}

impl From<ReproCommandsRecord> for ReproCommands {
    fn from(ReproCommandsRecord { commands, kernel_files }: ReproCommandsRecord) -> Self {
        Self { commands, kernel_files }
    }
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct ProgressRecord {
    is_done: bool,
    #[serde(rename = "hints")]
    hint_count: usize,
    #[serde(rename = "saw_solution")]
    has_seen_solution: bool,
}

impl From<CourseProgress> for ProgressRecord {
    fn from(CourseProgress { is_done, hint_count, has_seen_solution }: CourseProgress) -> Self {
        Self { is_done, hint_count, has_seen_solution }
    }
}

impl From<ProgressRecord> for CourseProgress {
    fn from(ProgressRecord { is_done, hint_count, has_seen_solution }: ProgressRecord) -> Self {
        Self { is_done, hint_count, has_seen_solution }
    }
}
