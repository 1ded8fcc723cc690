//! Opens the Inspect view at a failure that another view reported.

use super::{InspectTab, InspectView};
use crate::base::Extent;
use crate::inspect::{self, WatchTarget};
use crate::jobs::Job;
use crate::launch::LaunchOptions;
use crate::session::View;
use crate::ui::app::AppState;
use crate::workloads::{Problem, Settings};

impl InspectView {
    /// Opens the Inspect view at the store to the mismatched `element_index`, or at the first mismatch. If the current
    /// size is too large to record, uses the smallest failing size.
    pub fn open_mismatch(&mut self, app_state: &mut AppState, element_index: Option<usize>) {
        let Some(Job::Measure(resolved)) = app_state.get_selected_job() else { return };
        let is_recordable = |size: &Extent| size.x <= inspect::get_max_size(&resolved.get_size_range());
        let current_size = Some(resolved.problem.size).filter(is_recordable);
        let min_failing_size = app_state.get_result_cache().get_smallest_failing_size(&resolved).filter(is_recordable);
        let size =
            if element_index.is_some() { current_size.or(min_failing_size) } else { min_failing_size.or(current_size) };
        // A workgroup size that divides `default_size` would leave no excess threads.
        let default_size = inspect::get_default_size(&resolved.get_size_range());
        let is_evenly_divided = !resolved.launch_options.is_guard_enabled
            && resolved
                .launch_options
                .workgroup_size
                .is_some_and(|workgroup| default_size.x.is_multiple_of(workgroup.x));
        let size = size.or(is_evenly_divided.then(|| Extent { x: default_size.x + 1, ..default_size }));
        self.active_tab = InspectTab::Steps;
        self.pending_watch_target = Some(WatchTarget::WrongElement(element_index.filter(|_| current_size.is_some())));
        let (workload, user_kernel) = (
            app_state.get_editor_settings().problem.workload,
            app_state.session.get_selected_kernel().map(|user_kernel| user_kernel.id),
        );
        // The Inspect view shares the Bench view's controls, so copy the Blur view's controls into them.
        let active_settings = app_state.session.get_active_settings().clone();
        app_state.session.view_state.active_view = View::Inspect;
        *app_state.session.get_active_settings_mut() =
            if active_settings.problem.workload == workload { active_settings } else { Settings::new(&workload) };
        match user_kernel {
            Some(id) => app_state.session.select_user_kernel(id),
            None => {
                app_state.session.select_builtin_variant(&app_state.session.get_active_settings().variant_id.clone())
            }
        }
        self.problem_override = size.map(|size| Problem { size, ..Problem::new(&workload) });
    }

    /// Opens the selected kernel in the Inspect view with the exact problem of `case`, on `tab`.
    pub fn open_test_case(&mut self, app_state: &mut AppState, case: &Settings, tab: InspectTab) {
        let active_settings = &mut app_state.session.view_state.experiment.settings;
        active_settings.problem =
            Problem { size: active_settings.problem.size, edge_case_number: None, ..case.problem.clone() };
        active_settings.launch_options = LaunchOptions::default();
        self.problem_override = Some(case.problem.clone());
        self.pending_watch_target = Some(WatchTarget::FirstFinding);
        self.active_tab = tab;
        app_state.session.view_state.active_view = View::Inspect;
    }
}
