//! The Inspect view: kernel source, findings, and either a workgroup's steps or a line's memory access statistics.

mod lanes;
mod navigation;
mod player;
mod requests;
mod source;

use std::ops::Range;
use std::sync::Arc;

use egui::Ui;

use crate::base::sizes::ProblemShape;
use crate::base::{Error, Extent};
use crate::inspect::{self, Inspection, WatchTarget};
use crate::jobs::Job;
use crate::output::export::{Exportable, to_json_string};
use crate::output::figure::{ColorRole, Figure};
use crate::session::View;
use crate::ui::app::AppState;
use crate::ui::editor::Editor;
use crate::ui::memo::Memo;
use crate::ui::panes::export::ExportItem;
use crate::ui::panes::{code_pane, controls, variant_list};
use crate::ui::theme::{self, SPACING_LARGE, SPACING_MEDIUM};
use crate::ui::widgets::{
    self, Slider, build_muted_text, draw_callout, draw_link, draw_note, draw_segmented_control, format_error,
};
use crate::workloads::{Problem, ResolvedSettings, Settings};
use player::StepPlayer;
use requests::MemoryTab;

/// A workgroup size at which elements are drawn large enough to display their values, and which leaves excess threads
/// at the default problem size.
const LEGIBLE_WORKGROUP_SIZE: u32 = 16;

#[derive(Clone, Copy, Default, PartialEq)]
pub enum InspectTab {
    #[default]
    Steps,
    Memory,
}

#[derive(Default)]
pub struct InspectView {
    /// Overrides the default size and edge case for one workload. The Bench view's size is too large to record.
    problem_override: Option<Problem>,
    /// The watch target to request in the next frame.
    pending_watch_target: Option<WatchTarget>,
    size_step_cache: controls::SizeStepCache,
    precompile_jobs: Memo<(View, Settings, Option<Problem>), Vec<Job>>,
    active_tab: InspectTab,
    /// The settings and watch target of the requested inspection.
    current_request: Option<(ResolvedSettings, WatchTarget)>,
    /// The inspection being displayed, retained while another workgroup of the same run is recorded.
    displayed_inspection: Option<Arc<Inspection>>,
    step_player: StepPlayer,
    memory_tab: MemoryTab,
    /// The source line that was last scrolled into view.
    scrolled_line: Option<usize>,
}

/// Returns `settings` with the size and edge case of `problem_override`, or the default size if `problem_override` is
/// for another workload.
fn apply_inspect_size(settings: &Settings, problem_override: Option<&Problem>) -> Settings {
    if settings.problem.array_overrides.has_data() {
        return settings.clone();
    }
    let matches_settings = |problem_override: &&Problem| {
        problem_override.workload == *settings.get_workload()
            && problem_override.size.y.is_some() == settings.problem.size.y.is_some()
    };
    let problem_override = problem_override.filter(matches_settings);
    settings.clone_and_modify(|Settings { problem, .. }| {
        problem.size = problem_override
            .map_or(inspect::get_default_size(&settings.get_size_range()), |problem_override| problem_override.size);
        problem.edge_case_number = problem_override.and_then(|problem_override| problem_override.edge_case_number);
    })
}

/// Builds compile jobs for the variants that may be inspected next: the selected variant in the Bench view, and all
/// variants in the Inspect view. Returns no jobs on a software adapter, which compiles only at dispatch.
fn build_precompile_jobs(app_state: &AppState, problem_override: Option<&Problem>) -> Vec<Job> {
    let active_settings = app_state.session.get_active_settings();
    let variant_ids = match app_state.session.view_state.active_view {
        _ if app_state.gpu.info.is_software => Vec::new(),
        View::Bench => vec![&*active_settings.variant_id],
        View::Inspect => active_settings.get_workload().variants.iter().map(|variant| variant.id).collect(),
        _ => Vec::new(),
    };
    let resolve_variant = |id: &str| {
        apply_inspect_size(&active_settings.clone_and_modify(|settings| settings.select_variant(id)), problem_override)
            .resolve_defaults(&app_state.gpu.capabilities)
    };
    variant_ids
        .into_iter()
        .map(resolve_variant)
        .filter(|resolved| resolved.get_sandboxed_kernel().is_none())
        .map(Job::Compile)
        .collect()
}

impl InspectView {
    pub fn new(problem: Option<Problem>) -> Self {
        Self { problem_override: problem, ..Self::default() }
    }

    /// Returns the compile jobs to run while the window is idle.
    pub fn get_precompile_jobs(&mut self, app_state: &AppState) -> &[Job] {
        let key = (
            app_state.session.view_state.active_view,
            app_state.session.get_active_settings().clone(),
            self.problem_override.clone(),
        );
        self.precompile_jobs
            .get_or_compute_value(key, || build_precompile_jobs(app_state, self.problem_override.as_ref()))
    }

    pub fn draw_view(&mut self, ui: &mut Ui, app_state: &mut AppState, editor: &mut Editor) {
        let frame = theme::build_side_panel_frame(ui).inner_margin(egui::Margin::symmetric(SPACING_LARGE as i8, 10));
        egui::Panel::top("inspect controls")
            .resizable(false)
            .frame(frame)
            .show(ui, |ui| self.draw_controls(ui, app_state));
        let job = self.request_inspection(app_state);
        // Line numbers recorded from an earlier source would not match the editor's text.
        let is_current = self
            .current_request
            .as_ref()
            .is_some_and(|(resolved, _)| resolved.get_kernel() == app_state.get_editor_settings().get_kernel());
        let (inspection, available_width, previous_cursor) =
            (self.displayed_inspection.clone(), ui.available_width(), self.step_player.cursor);

        let panel = egui::Panel::left("source")
            .default_size((0.5 * available_width).min(720.0))
            .size_range(300.0..=(available_width - 520.0).max(300.0));
        panel
            .resizable(true)
            .frame(frame)
            .show(ui, |ui| self.draw_source(ui, app_state, editor, inspection.as_deref().filter(|_| is_current)));
        widgets::draw_centered_page(ui, 900.0, |ui| {
            let Some(job) = job else { return drop(ui.label("Your kernel does not run automatically. Press Run.")) };
            if !is_current {
                draw_callout(ui, ColorRole::Cpu(0), "This is from before your latest changes. Press Run.");
            }
            match (app_state.get_result_cache().get_error(&job), &inspection) {
                (Some(error), _) => draw_callout(ui, ColorRole::Cpu(0), format_error(error)),
                (_, Some(inspection)) => self.draw_inspection(ui, inspection),
                _ => {
                    drop(ui.label(build_muted_text(
                        ui,
                        if app_state.scheduler.is_paused { "Paused." } else { "Recording…" },
                    )))
                }
            }
        });
        if self.step_player.cursor != previous_cursor || self.pending_watch_target.is_some() {
            // Repaint, because the source pane was drawn with `previous_cursor`.
            ui.ctx().request_repaint();
        }
    }

    /// Requests the selected variant's inspection job and displays its result once available.
    fn request_inspection(&mut self, app_state: &mut AppState) -> Option<Job> {
        let resolved = app_state.get_selected_settings().map(|settings| {
            apply_inspect_size(&settings, self.problem_override.as_ref()).resolve_defaults(&app_state.gpu.capabilities)
        });
        let previous_request = self.current_request.take().filter(|(previous, _)| Some(previous) == resolved.as_ref());
        if previous_request.is_none() {
            self.displayed_inspection = None;
        }
        let pending_watch_target = self.pending_watch_target.take();
        let (resolved, watch_target) = (
            resolved?,
            pending_watch_target.or(previous_request.map(|(_, watch_target)| watch_target)).unwrap_or_default(),
        );
        let job = Job::Inspect(resolved.clone(), watch_target);
        self.current_request = Some((resolved, watch_target));
        app_state.scheduler.requested_jobs.push(job.clone());
        // Repeating the request for the displayed inspection resets the cursor to its start position.
        if let Some(inspection) = app_state.get_result_cache().get_inspection(&job)
            && (pending_watch_target.is_some()
                || self.displayed_inspection.as_ref().is_none_or(|displayed| !Arc::ptr_eq(displayed, inspection)))
        {
            self.step_player.reset_playback(inspection.playback.start_cursor);
            (self.memory_tab, self.displayed_inspection) = (MemoryTab::default(), Some(inspection.clone()));
        }
        Some(job)
    }

    fn draw_inspection(&mut self, ui: &mut Ui, inspection: &Inspection) {
        let Inspection { findings, notes, coverage_notes, is_complete, playback, .. } = inspection;
        for finding in findings {
            let text = format!("{}, line {}: {}", finding.kind.get_label(), finding.line, finding.message);
            let callout = widgets::draw_clickable_callout(ui, ColorRole::Error, text).on_hover_text("Go to that step.");
            if callout.clicked()
                && let Some(event) = finding.first_event
            {
                self.pending_watch_target = Some(WatchTarget::Event(event));
                self.active_tab = InspectTab::Steps;
            }
        }
        if findings.is_empty() && !is_complete {
            draw_callout(ui, ColorRole::Cpu(0), inspection.format_summary());
        }
        for note in notes.iter().chain(coverage_notes) {
            draw_note(ui, note);
        }
        let Some((resolved, _)) = &self.current_request else { return };
        let terms = resolved.language.get_terms();
        ui.horizontal(|ui| {
            let steps_tooltip = format!("What one {}'s threads did, with their values.", terms.workgroup);
            let tabs = [
                (InspectTab::Steps, "Steps", steps_tooltip.as_str()),
                (InspectTab::Memory, "Memory", "Sectors and bank conflicts, line by line."),
            ];
            draw_segmented_control(ui, &mut self.active_tab, tabs);
            if findings.is_empty() && *is_complete {
                ui.label(
                    egui::RichText::new(format!("✓ {}", inspection.format_summary()))
                        .color(theme::get_color(ui, ColorRole::Success)),
                );
            }
        });
        let source = resolved.get_kernel().map_or("", |kernel| kernel.get_text());
        match self.active_tab {
            InspectTab::Steps => {
                self.pending_watch_target =
                    self.step_player.draw_player(ui, playback, source, terms).or(self.pending_watch_target)
            }
            InspectTab::Memory => self.memory_tab.draw_tab(ui, inspection, terms),
        }
    }

    fn draw_controls(&mut self, ui: &mut Ui, app_state: &mut AppState) {
        ui.spacing_mut().item_spacing.x = SPACING_LARGE + SPACING_MEDIUM;
        ui.columns_const(|[workload_column, size_column, workgroup_column, launch_column]| {
            controls::draw_workload_menu(workload_column, app_state);
            variant_list::draw_variant_menu(workload_column, app_state);
            controls::draw_exercise_link(workload_column, app_state);
            app_state.fit_size_to_kernel();
            let settings = apply_inspect_size(&app_state.get_control_settings(), self.problem_override.as_ref());
            let size_range = &settings.get_size_range();
            let length_range =
                [if size_range.shape == ProblemShape::Vector { 16 } else { 4 }, inspect::get_max_size(size_range)];
            let step_values = self.size_step_cache.get_size_steps(size_range, length_range);
            if let Some(size) = controls::draw_size_slider(size_column, &settings, step_values) {
                self.problem_override = Some(Problem { size, ..Problem::new(settings.get_workload()) });
            }
            if let Some(description) = settings.problem.describe_edge_case() {
                draw_note(size_column, format!("The input has {description}."));
            }
            controls::draw_guard_control(size_column, app_state, &settings);
            controls::draw_workgroup_control(workgroup_column, app_state, &settings);
            let thread_count = settings
                .resolve_workgroup_size(&app_state.gpu.capabilities)
                .filter(|size| size.y.is_none())
                .map_or(0, |size| size.x);
            if self.active_tab == InspectTab::Steps
                && thread_count > 2 * LEGIBLE_WORKGROUP_SIZE
                && draw_link(workgroup_column, format!("Use {LEGIBLE_WORKGROUP_SIZE}, to see the element values"))
                    .clicked()
            {
                app_state.session.get_active_settings_mut().launch_options.workgroup_size =
                    Some(Extent::new_1d(LEGIBLE_WORKGROUP_SIZE));
            }
            launch_column.spacing_mut().item_spacing.x = SPACING_MEDIUM;
            code_pane::draw_launch_fields(launch_column, app_state);
            for parameter in
                settings.list_parameters().filter(|parameter| !parameter.is_secondary && !parameter.is_boolean())
            {
                controls::draw_parameter_control(launch_column, app_state.session.get_active_settings_mut(), parameter);
            }
        });
    }

    pub fn list_export_items(&self, app_state: &AppState) -> Vec<ExportItem> {
        let (Some((resolved, _)), Some(inspection)) = (&self.current_request, &self.displayed_inspection) else {
            return Vec::new();
        };
        let playback = &inspection.playback;
        let line = playback
            .steps
            .get(self.step_player.cursor.step_index)
            .filter(|_| self.active_tab == InspectTab::Steps)
            .map(|step| playback.get_site(step).line);
        let line_caption = line.and_then(|line| {
            Some(format!(
                "Line {line} is “{}”. ",
                resolved.get_kernel()?.get_text().lines().nth(line.checked_sub(1)?)?.trim()
            ))
        });
        let line_caption = line_caption.unwrap_or_default();
        let build_item = |(label, figure): (&'static str, &Figure)| {
            let caption = format!("{line_caption}{} {}", figure.caption, app_state.machine_info.describe_hardware());
            let title = format!("{}, {}: {}", resolved.get_workload().id, resolved.get_title(), figure.title);
            let exportable = Exportable {
                figure: Figure { title, ..figure.clone() }
                    .with_caption(&caption, &resolved.build_repro_commands("inspect", "")),
                table: (self.active_tab == InspectTab::Memory).then(|| inspection.to_table()),
                json: to_json_string(&inspection.to_json()).ok(),
            };
            ExportItem::from_figure(
                label,
                format!("{}-{}", resolved.get_workload().id, label.to_lowercase()),
                exportable,
            )
        };
        match self.active_tab {
            InspectTab::Steps => self
                .step_player
                .cached_figure
                .get_cached_value()
                .map(|figure| build_item(("Step", figure)))
                .into_iter()
                .collect(),
            InspectTab::Memory => ["Request", "Threads"]
                .into_iter()
                .zip(self.memory_tab.cached_figures.get_cached_value().into_iter().flatten())
                .map(build_item)
                .collect(),
        }
    }
}

/// Draws a slider over `range` and returns the selected index. Displayed numbers have `display_offset` added.
fn draw_index_slider(
    ui: &mut Ui,
    label: &str,
    tooltip: &str,
    index: usize,
    range: Range<usize>,
    display_offset: usize,
) -> usize {
    let (first, last) = (range.start, range.end.saturating_sub(1).max(range.start));
    let parse = |text: &str| match text.trim().parse::<usize>() {
        Ok(number) if (first + display_offset..=last + display_offset).contains(&number) => Ok(number - display_offset),
        _ => Err(Error::InvalidInput(format!(
            "enter a number from {} to {}",
            first + display_offset,
            last + display_offset
        ))),
    };
    let step_values = &(first..=last).collect::<Vec<_>>();
    let slider = Slider {
        label,
        tooltip,
        step_values,
        format_value: &|index| (index + display_offset).to_string(),
        parse_value: &parse,
    };
    slider.draw_slider(ui, index.clamp(first, last)).unwrap_or(index.clamp(first, last))
}
