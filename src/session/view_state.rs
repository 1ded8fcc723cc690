//! The persisted state of the window's controls. It contains no user work.

use std::collections::{BTreeMap, BTreeSet};

use crate::base::Error;
use crate::launch::Language;
use crate::output::experiment::{Experiment, Plot};
use crate::workloads::{self, Settings};

/// A top-level view of the window.
#[derive(Clone, Copy, Debug, Default, PartialEq, clap::ValueEnum)]
pub enum View {
    #[default]
    Bench,
    Blur,
    Inspect,
    Device,
    Lessons,
    Notebook,
    Compare,
}

/// The window's color theme.
#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum Theme {
    Dark,
    Light,
}

/// The active view, and the control values of every view.
#[derive(Clone, Debug, PartialEq)]
pub struct ViewState {
    pub active_view: View,
    /// `None` selects the system theme.
    pub theme: Option<Theme>,
    /// The language for built-in variants that have both WGSL and CUDA source.
    pub language: Language,
    pub experiment: Experiment,
    /// The settings of the Blur view.
    pub blur_settings: Settings,
    pub blur_plot: Plot,
    /// Maps each kernel list id to the name of the user kernel selected in that list.
    pub selected_kernels: BTreeMap<String, String>,
    /// The id of the open course page.
    pub course_page_id: String,
    /// Whether the bundled measurements from a hardware GPU are plotted.
    pub shows_recorded_results: bool,
    /// The suggestions that the user has applied.
    pub tried_suggestions: BTreeSet<String>,
    /// The window size, in logical points.
    pub window_size: Option<[f32; 2]>,
    /// The errors from restoring stored fields, kept until they are shown to the user.
    pub restore_errors: Vec<Error>,
}

impl Default for ViewState {
    fn default() -> Self {
        Self {
            active_view: View::default(),
            theme: None,
            language: Language::default(),
            experiment: Experiment::new(workloads::get_default_workload()),
            blur_settings: Settings::new(workloads::get_blur_workload()),
            blur_plot: "sigma".to_owned().into(),
            selected_kernels: BTreeMap::new(),
            course_page_id: String::new(),
            shows_recorded_results: false,
            tried_suggestions: BTreeSet::new(),
            window_size: None,
            restore_errors: Vec::new(),
        }
    }
}

impl ViewState {
    /// Copies `language` into the Bench and Blur settings.
    pub fn apply_language(&mut self) {
        (self.experiment.settings.language, self.blur_settings.language) = (self.language, self.language);
    }
}
