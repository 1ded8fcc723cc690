//! An exercise page: the problem statement and hints next to the editor.

use egui::Ui;
use std::sync::Arc;

use super::PageNavigation;
use super::grade::GradePane;
use super::prose::{draw_code_block, draw_paragraphs};
use crate::jobs::RequirementMetric;
use crate::launch::{Kernel, Language};
use crate::output::experiment::Experiment;
use crate::output::figure::ColorRole;
use crate::session::UserKernel;
use crate::ui::app::AppState;
use crate::ui::editor::{CodeView, Editor};
use crate::ui::theme::{self, SPACING_MEDIUM, SPACING_SMALL};
use crate::ui::widgets::{
    self, build_bold_text, build_muted_text, draw_heading, draw_link, draw_note, draw_right_aligned_row,
    draw_segmented_control,
};
use crate::workloads::exercise::Exercise;
use crate::workloads::{Settings, Workload};

#[derive(Default)]
pub struct ExercisePage {
    solution_view: CodeView,
    grade_pane: GradePane,
}

impl ExercisePage {
    pub(super) fn draw_page(
        &mut self,
        ui: &mut Ui,
        app_state: &mut AppState,
        editor: &mut Editor,
        workload: &Arc<Workload>,
        has_next_page: bool,
    ) -> PageNavigation {
        let Some(exercise) = workload.get_exercise() else { return PageNavigation::Stay };
        activate_exercise(app_state, workload);
        let navigation = self.grade_pane.draw_pane(ui, app_state, workload, has_next_page);
        let frame =
            theme::build_side_panel_frame(ui).inner_margin(egui::Margin { left: 10, right: 6, top: 16, bottom: 0 });
        let panel = egui::Panel::right("exercise code").exact_size((0.53 * ui.available_width()).min(640.0));
        panel.resizable(false).frame(frame).show(ui, |ui| {
            ui.horizontal(|ui| {
                draw_language_selector(ui, app_state, workload);
                draw_right_aligned_row(ui, |ui| {
                    ui.add_space(SPACING_MEDIUM);
                    editor.draw_labeled_run_button(ui, app_state, "Check", "Tries it at many sizes, and inspects it");
                    draw_restart_link(ui, app_state, workload);
                });
            });
            ui.add_space(SPACING_SMALL);
            editor.draw_editor(
                ui,
                app_state,
                0.0,
                &|_, line| line.contains("Your code here").then_some(ColorRole::Gpu(0)),
                |_, _| {},
            );
        });
        widgets::draw_centered_page(ui, 640.0, |ui| {
            ui.spacing_mut().item_spacing.y = SPACING_MEDIUM;
            ui.label(build_bold_text(exercise.get_title(), 22.0));
            draw_paragraphs(ui, &workload.description);
            for requirement in RequirementMetric::describe_requirements(&exercise.get_requirements()) {
                draw_note(ui, requirement);
            }
            ui.add_space(SPACING_MEDIUM);
            self.draw_hints(ui, app_state, workload, exercise);
        });
        navigation
    }

    /// Draws the revealed hints and solution, and the buttons that reveal them one at a time.
    fn draw_hints(&mut self, ui: &mut Ui, app_state: &mut AppState, workload: &Workload, exercise: &Exercise) {
        let progress = app_state.session.work.get_progress(&workload.id);
        for (number, hint) in (1..).zip(exercise.get_hints()).take(progress.hint_count) {
            draw_heading(ui, &format!("Hint {number}"));
            draw_paragraphs(ui, hint);
        }
        let solution = workload.get_solution_variant();
        ui.horizontal(|ui| {
            let remaining_count = exercise.get_hints().len().saturating_sub(progress.hint_count);
            if remaining_count > 0 && ui.button(format!("Show a hint ({remaining_count} left)")).clicked() {
                app_state.session.work.get_progress_mut(&workload.id).hint_count += 1;
            }
            let label = if progress.has_seen_solution { "Hide the solution" } else { "Show the solution" };
            if solution.is_some() && ui.add(widgets::build_flat_button(build_muted_text(ui, label))).clicked() {
                app_state.session.work.get_progress_mut(&workload.id).has_seen_solution = !progress.has_seen_solution;
            }
        });
        if let Some(solution) = solution.filter(|_| progress.has_seen_solution) {
            let language = get_selected_language(app_state);
            let starter = workload.variants[0].get_kernel(language).get_text();
            let is_new = |line: &str| {
                !line.trim().is_empty() && !starter.lines().any(|starter_line| starter_line == line.trim_end())
            };
            let kernel = solution.get_kernel(language);
            draw_code_block(ui, &mut self.solution_view, kernel.get_text(), kernel.detect_language(), 340.0, &is_new);
        }
    }
}

fn get_selected_language(app_state: &AppState) -> Language {
    let language_from_name = |user_kernel: &UserKernel| {
        [Language::Wgsl, Language::Cuda]
            .into_iter()
            .find(|candidate| user_kernel.name == get_exercise_kernel_name(*candidate))
    };
    let detect_language =
        || app_state.get_editor_settings().get_kernel().map_or(Language::Wgsl, Kernel::detect_language);
    app_state.session.get_selected_kernel().and_then(language_from_name).unwrap_or_else(detect_language)
}

fn get_exercise_kernel_name(language: Language) -> &'static str {
    if language.is_wgsl() { "My WGSL" } else { "My CUDA" }
}

/// Selects `workload` as the current experiment, so that the Bench and Inspect views also use it.
fn activate_exercise(app_state: &mut AppState, workload: &Arc<Workload>) {
    if app_state.session.get_active_settings().get_workload() != workload {
        app_state.session.view_state.experiment = Experiment::new(workload);
    }
    if app_state.session.get_selected_kernel().is_none() {
        select_exercise_kernel(app_state, workload, app_state.session.view_state.language);
    }
}

/// Selects the user's kernel for `language`, creating it from the starter code if necessary.
fn select_exercise_kernel(app_state: &mut AppState, workload: &Arc<Workload>, language: Language) {
    let starter = workload.variants[0].get_kernel(language);
    let (name, session) = (get_exercise_kernel_name(starter.detect_language()), &mut app_state.session);
    let existing_id =
        session.iter_listed_kernels().find(|user_kernel| user_kernel.name == name).map(|user_kernel| user_kernel.id);
    match existing_id {
        Some(id) => session.select_user_kernel(id),
        None => session.add_user_kernel(UserKernel::new(name, &Settings::new(workload), starter.get_text())),
    }
}

fn draw_language_selector(ui: &mut Ui, app_state: &mut AppState, workload: &Arc<Workload>) {
    let (previous_language, starter) = (get_selected_language(app_state), &workload.variants[0]);
    let mut language = previous_language;
    let options = [(Language::Wgsl, "WGSL", "Write it in WGSL."), (Language::Cuda, "CUDA", "Write it in CUDA C.")];
    draw_segmented_control(
        ui,
        &mut language,
        options.into_iter().filter(|(candidate, ..)| starter.get_kernel(*candidate).detect_language() == *candidate),
    );
    if language != previous_language {
        app_state.session.view_state.language = language;
        select_exercise_kernel(app_state, workload, language);
    }
}

/// Draws the link that resets to the starter code. The current attempt is kept as a separate user kernel.
fn draw_restart_link(ui: &mut Ui, app_state: &mut AppState, workload: &Arc<Workload>) {
    let language = get_selected_language(app_state);
    let starter = workload.variants[0].get_kernel(language).get_text();
    let Some(user_kernel) =
        app_state.session.get_selected_kernel().filter(|user_kernel| user_kernel.source != starter).cloned()
    else {
        return;
    };
    if draw_link(ui, "Start again").on_hover_text("Go back to the starter. The Bench keeps this attempt.").clicked() {
        app_state.session.rename_user_kernel(user_kernel.id, "Earlier attempt");
        select_exercise_kernel(app_state, workload, language);
    }
}
