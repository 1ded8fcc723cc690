//! The user's persistent work: kernels, notebook, pinned curves and predictions.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering};

use super::user_kernel::UserKernel;
use crate::measure::Measurement;
use crate::output::report::{ReportSection, TitlePage};
use crate::workloads::Workload;
use crate::workloads::repro_commands::ReproCommands;

/// All user-created content in a session.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct UserWork {
    /// The stored kernels. Loading a session never runs them.
    pub user_kernels: Vec<UserKernel>,
    pub title_page: TitlePage,
    pub notebook: Vec<NotebookEntry>,
    /// The note being typed for the next notebook entry.
    pub draft_note: String,
    pub pinned_curves: Vec<PinnedCurve>,
    /// The predicted choice, keyed by lesson id.
    pub predictions: BTreeMap<String, usize>,
    /// The user's written explanation, keyed by lesson id.
    pub answers: BTreeMap<String, String>,
    /// The progress on each started course page, keyed by page id.
    pub progress: BTreeMap<String, CourseProgress>,
    /// The text of each opened exercise file, keyed by exercise id.
    pub exercises: BTreeMap<String, String>,
}

/// The user's progress on one lesson or exercise.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct CourseProgress {
    pub is_done: bool,
    /// The number of hints revealed.
    pub hint_count: usize,
    pub has_seen_solution: bool,
}

impl UserWork {
    /// Returns whether every field has its default value.
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// Returns the progress on the course page `id`, or the default if it is not started.
    pub fn get_progress(&self, id: &str) -> CourseProgress {
        self.progress.get(id).copied().unwrap_or_default()
    }

    /// Returns the progress on the course page `id` mutably, inserting the default if it is absent.
    pub fn get_progress_mut(&mut self, id: &str) -> &mut CourseProgress {
        self.progress.entry(id.to_owned()).or_default()
    }

    /// Stores the exercise file text of `workload`, if any, so that its kernels can resolve it after a restart.
    pub fn store_exercise(&mut self, workload: &Workload) {
        if let Some(text) = workload.get_exercise_source().map(str::to_owned) {
            self.exercises.insert(workload.id.to_owned(), text);
        }
    }

    /// Adds `user_kernel`, renaming it if its name is in use. Returns its index in `user_kernels`.
    pub(super) fn add_user_kernel(&mut self, mut user_kernel: UserKernel) -> usize {
        user_kernel.name = self.make_unique_name(&user_kernel);
        self.user_kernels.push(user_kernel);
        self.user_kernels.len() - 1
    }

    /// Returns the name of `user_kernel`, with a numeric suffix if a variant or another kernel in its list has that
    /// name.
    pub(super) fn make_unique_name(&self, user_kernel: &UserKernel) -> String {
        let (base_name, workload) = (user_kernel.normalize_name(), user_kernel.get_workload());
        let siblings = self
            .user_kernels
            .iter()
            .filter(|other| other.id.0 != user_kernel.id.0 && other.is_in_same_list(user_kernel));
        let mut used_names: Vec<&str> =
            workload.variants.iter().map(|variant| variant.title).chain(workload.list_variant_ids()).collect();
        used_names.extend(siblings.map(|other| other.name.as_str()));
        let (mut name, mut number) = (base_name.clone(), 1);
        while used_names.contains(&name.as_str()) {
            number += 1;
            name = format!("{base_name} {number}");
        }
        name
    }

    /// Adds the content of `other` that is not already present.
    pub fn merge_work(&mut self, other: Self) {
        fn append_missing_items<T: PartialEq>(target: &mut Vec<T>, other: Vec<T>) {
            for item in other {
                if !target.contains(&item) {
                    target.push(item);
                }
            }
        }
        fn append_missing_text(target: &mut String, other: &str) {
            if !target.contains(other) {
                *target = format!("{target} {other}").trim().to_owned();
            }
        }
        for user_kernel in other.user_kernels {
            if !self.user_kernels.iter().any(|existing| existing.is_duplicate_kernel(&user_kernel)) {
                self.add_user_kernel(user_kernel);
            }
        }
        append_missing_items(&mut self.notebook, other.notebook);
        append_missing_items(&mut self.pinned_curves, other.pinned_curves);
        append_missing_text(&mut self.draft_note, &other.draft_note);
        append_missing_text(&mut self.title_page.title, &other.title_page.title);
        append_missing_text(&mut self.title_page.author, &other.title_page.author);
        append_missing_text(&mut self.title_page.date, &other.title_page.date);
        for (lesson_id, answer) in other.answers {
            append_missing_text(self.answers.entry(lesson_id).or_default(), &answer);
        }
        for (lesson_id, choice) in other.predictions {
            self.predictions.entry(lesson_id).or_insert(choice);
        }
        for (id, CourseProgress { is_done, hint_count, has_seen_solution }) in other.progress {
            let target = self.get_progress_mut(&id);
            target.is_done |= is_done;
            target.hint_count = target.hint_count.max(hint_count);
            target.has_seen_solution |= has_seen_solution;
        }
        for (name, text) in other.exercises {
            self.exercises.entry(name).or_insert(text);
        }
    }
}

/// A report section stored in the notebook.
#[derive(Clone, Debug, PartialEq)]
pub struct NotebookEntry {
    pub section: ReportSection,
    pub id: TextId,
}

impl From<ReportSection> for NotebookEntry {
    fn from(mut section: ReportSection) -> Self {
        section.figure.marks.retain(|mark| mark.is_finite());
        Self { section, id: TextId::default() }
    }
}

/// A curve saved for comparison with later measurements.
#[derive(Clone, Debug, PartialEq)]
pub struct PinnedCurve {
    pub name: String,
    /// The name of the plot that shows this curve.
    pub plot_name: String,
    /// Whether the inputs came from an image or from files rather than from seeded random data.
    pub uses_file_inputs: bool,
    pub adapter_label: String,
    pub measurements: Vec<Measurement>,
    /// The commands that reproduce `measurements`.
    pub repro_commands: ReproCommands,
}

/// A stable identity for an editable text, used as the key of its undo history. It is not serialized, and all values
/// compare equal so that it does not affect the equality of the containing struct.
#[derive(Clone, Copy, Debug)]
pub struct TextId(pub u64);

impl Default for TextId {
    /// Returns a new unique id.
    fn default() -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        Self(NEXT_ID.fetch_add(1, Ordering::Relaxed))
    }
}

impl PartialEq for TextId {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}
