//! The pane below an exercise: the user kernel's grade and a figure of the failure.

use egui::{RichText, Ui};
use std::sync::Arc;

use super::prose::{draw_illustration, layout_inline_code};
use super::{PageNavigation, draw_next_button};
use crate::base::units;
use crate::inspect::{self, Inspection, WatchTarget};
use crate::jobs::{Grade, Job, RequirementMetric};
use crate::launch::ExecutionModelTerms;
use crate::output::figure::{self, ColorRole, Figure};
use crate::session::View;
use crate::ui::app::{AppState, UiCommand};
use crate::ui::memo::Memo;
use crate::ui::theme::{self, SPACING_LARGE, SPACING_MEDIUM, get_color};
use crate::ui::views::inspect::InspectTab;
use crate::ui::widgets::{draw_callout, format_error};
use crate::workloads::{Settings, Workload};

/// The width in points that the labels of an inspector figure require.
const FIGURE_WIDTH: f32 = 500.0;

#[derive(Default)]
pub struct GradePane {
    /// The figure of the failure, keyed by the inspection job that records it.
    failure_figure: Memo<Job, Option<Figure>>,
}

impl GradePane {
    /// Draws the grade pane. Draws nothing until the kernel has been submitted with the Check button.
    pub(super) fn draw_pane(
        &mut self,
        ui: &mut Ui,
        app_state: &mut AppState,
        workload: &Arc<Workload>,
        has_next_page: bool,
    ) -> PageNavigation {
        let Some(kernel) = app_state.get_selected_settings().and_then(|settings| settings.user_kernel) else {
            return PageNavigation::Stay;
        };
        let is_current = app_state.get_editor_settings().user_kernel.as_ref() == Some(&kernel);
        // Grade with default settings, as `gpulab check` does, regardless of the Bench controls.
        let job = Job::Grade(
            Settings { user_kernel: Some(kernel), ..Settings::new(workload) }
                .resolve_defaults(&app_state.gpu.capabilities),
        );
        app_state.scheduler.requested_jobs.push(job.clone());
        let grade = app_state.get_result_cache().get_grade(&job).cloned();

        let draw_contents = |ui: &mut Ui| {
            ui.spacing_mut().item_spacing.y = SPACING_MEDIUM;
            match (&grade, app_state.get_result_cache().get_error(&job)) {
                (Some(grade), _) if grade.failure.is_none() => {
                    return draw_passing_grade(ui, app_state, workload, grade, is_current, has_next_page);
                }
                (Some(grade), _) => self.draw_failing_grade(ui, app_state, grade, is_current),
                (_, Some(error)) => draw_callout(ui, ColorRole::Cpu(0), format_error(error)),
                _ => draw_callout(
                    ui,
                    ColorRole::Muted,
                    if app_state.scheduler.is_paused { "Paused." } else { "Checking…" },
                ),
            }
            PageNavigation::Stay
        };
        let frame = theme::build_page_frame(ui).inner_margin(egui::Margin::symmetric(16, 12));
        let panel = egui::Panel::bottom("mark").default_size(0.41 * ui.available_height()).min_size(110.0);
        let panel = panel.max_size(0.7 * ui.available_height()).resizable(true).frame(frame);
        panel.show(ui, |ui| egui::ScrollArea::vertical().auto_shrink(false).show(ui, draw_contents).inner).inner
    }

    fn draw_failing_grade(&mut self, ui: &mut Ui, app_state: &mut AppState, grade: &Grade, is_current: bool) {
        let case = grade.failure.as_ref().and_then(|failure| failure.case.as_ref());
        let Some(case) = case.filter(|case| case.problem.get_length() <= inspect::get_max_size(&case.get_size_range()))
        else {
            return draw_grade_reason(ui, grade, is_current);
        };
        let resolved = case.resolve_defaults(&app_state.gpu.capabilities);
        let terms = resolved.language.get_terms();
        let job = Job::Inspect(resolved, WatchTarget::FirstFinding);
        app_state.scheduler.requested_jobs.push(job.clone());
        let inspection = app_state.get_result_cache().get_inspection(&job).cloned();
        let figure = inspection.and_then(|inspection| {
            self.failure_figure.get_or_compute_value(job, || build_failure_figure(grade, &inspection, terms)).as_ref()
        });

        let available_width = ui.available_width();
        let text_width =
            (available_width - FIGURE_WIDTH - SPACING_LARGE).clamp(0.34 * available_width, 0.45 * available_width);
        ui.horizontal_top(|ui| {
            ui.spacing_mut().item_spacing.x = SPACING_LARGE;
            ui.vertical(|ui| {
                ui.set_width(text_width);
                draw_grade_reason(ui, grade, is_current);
                let is_cost_failure =
                    grade.find_unmet_requirement().is_some_and(|requirement| requirement.worst_site.is_some());
                let label = if is_cost_failure { "See each line's cost" } else { "Step through it" };
                if ui.button(format!("{label} at size {}", case.problem.size.to_pretty_string())).clicked() {
                    let tab = if is_cost_failure { InspectTab::Memory } else { InspectTab::Steps };
                    app_state.push_command(UiCommand::InspectCase { case: Box::new(case.clone()), tab });
                }
            });
            if let Some(figure) = figure {
                ui.vertical(|ui| draw_illustration(ui, figure));
            }
        });
    }
}

/// Builds a figure of the memory request that violates a requirement, or of the step of the first finding.
fn build_failure_figure(
    grade: &Grade,
    Inspection { sites, findings, playback, .. }: &Inspection,
    terms: &ExecutionModelTerms,
) -> Option<Figure> {
    match grade.find_unmet_requirement() {
        Some(requirement)
            if matches!(
                requirement.metric,
                RequirementMetric::SectorsPerRequest | RequirementMetric::BankConflictWays
            ) =>
        {
            figure::build_representative_request_diagram(sites.get(requirement.worst_site?.0)?, terms)
        }
        Some(_) => None,
        None => findings
            .first()?
            .first_event
            .map(|_| figure::build_step_diagram(playback, playback.start_cursor, true, terms)),
    }
}

fn draw_grade_reason(ui: &mut Ui, grade: &Grade, is_current: bool) {
    let (prefix, tint) = match (is_current, &grade.failure) {
        (false, _) => ("Before your latest changes.", ColorRole::Muted),
        (true, Some(_)) => ("✗", ColorRole::Error),
        (true, None) => ("✓ Passed.", ColorRole::Success),
    };
    draw_callout(ui, tint, layout_inline_code(ui, &format!("{prefix} {}", grade.format_reason()), 13.0, 18.0));
}

fn draw_passing_grade(
    ui: &mut Ui,
    app_state: &mut AppState,
    workload: &Workload,
    grade: &Grade,
    is_current: bool,
    has_next_page: bool,
) -> PageNavigation {
    app_state.session.work.get_progress_mut(&workload.id).is_done = true;
    draw_grade_reason(ui, grade, is_current);
    for requirement in &grade.requirement_results {
        let text = format!(
            "✓ {} {}, of {} allowed",
            units::format_number(requirement.value),
            requirement.metric.get_label(),
            requirement.limit
        );
        ui.label(RichText::new(text).color(get_color(ui, ColorRole::Success)));
    }
    let row = ui.horizontal(|ui| {
        if ui.button("Plot it in the Bench").clicked() {
            app_state.session.view_state.active_view = View::Bench;
        }
        if has_next_page { draw_next_button(ui) } else { PageNavigation::Stay }
    });
    row.inner
}
