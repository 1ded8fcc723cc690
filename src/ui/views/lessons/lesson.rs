//! A lesson page: the prediction, the experiment, and the explanation with this machine's measurements.

use egui::{Button, RichText, Ui, vec2};

use super::prose::{draw_code_block, draw_illustration, draw_paragraphs};
use super::{PageNavigation, draw_next_button};
use crate::course::{Conclusion, Lesson, LessonJobPlan, LessonListing};
use crate::launch::{Kernel, Language};
use crate::output::experiment::Experiment;
use crate::output::figure::{ColorRole, Figure};
use crate::session::{UserKernel, View};
use crate::ui::app::AppState;
use crate::ui::editor::CodeView;
use crate::ui::memo::Memo;
use crate::ui::panes::export::ExportItem;
use crate::ui::theme::{self, SPACING_LARGE, SPACING_MEDIUM, get_color};
use crate::ui::widgets::{
    self, build_bold_text, build_muted_text, build_primary_button, draw_callout, draw_heading, draw_list_item,
    draw_segmented_control,
};

#[derive(Default)]
pub struct LessonPage {
    is_started: bool,
    listings: Memo<Language, Vec<LessonListing>>,
    /// Index of the displayed entry of `listings`.
    listing_index: usize,
    code_view: CodeView,
    /// The experiment's results, keyed by the result cache's revision.
    cached_results: Memo<u64, Option<LessonResults>>,
}

/// The results of a lesson's experiment, which may be incomplete.
struct LessonResults {
    trial: LessonJobPlan,
    conclusion: Option<Conclusion>,
    figure: Figure,
    illustrations: Vec<Figure>,
}

impl LessonResults {
    fn from_lesson(lesson: &Lesson, app_state: &AppState) -> Option<Self> {
        let cache = app_state.get_result_cache();
        // `build_job_plan` cannot fail here, because it already succeeded when the lesson was loaded.
        let trial = lesson.build_job_plan(&app_state.gpu.capabilities, cache).ok()?;
        let (figure, illustrations) =
            (lesson.build_figure(&trial, cache), lesson.build_illustration_figures(&trial, cache));
        Some(Self { conclusion: lesson.build_conclusion(&trial, cache, &app_state.gpu), figure, illustrations, trial })
    }
}

impl LessonPage {
    pub(super) fn draw_page(
        &mut self,
        ui: &mut Ui,
        app_state: &mut AppState,
        lesson: &Lesson,
        has_next_page: bool,
    ) -> PageNavigation {
        let mut navigation = PageNavigation::Stay;
        widgets::draw_centered_page(ui, 720.0, |ui| {
            ui.spacing_mut().item_spacing.y = SPACING_MEDIUM;
            draw_introduction(ui, lesson);
            self.draw_listings(ui, app_state, lesson);
            if self.is_started {
                self.cached_results.get_or_compute_value(app_state.get_result_cache().revision, || {
                    LessonResults::from_lesson(lesson, app_state)
                });
            }
            let results = self.cached_results.get_cached_value().and_then(Option::as_ref);
            let conclusion = results.and_then(|results| results.conclusion.as_ref());
            if draw_prediction(ui, app_state, lesson, self.is_started, conclusion) {
                self.is_started = true;
                ui.ctx().request_repaint();
            }
            let Some(results) = results else { return };
            app_state.scheduler.requested_jobs.extend(results.trial.list_jobs());
            draw_results(ui, app_state, lesson, results);
            let Some(conclusion) = conclusion else { return };
            if !app_state.session.work.get_progress(&lesson.id).is_done {
                app_state.session.work.get_progress_mut(&lesson.id).is_done = true;
            }
            draw_answer_field(ui, app_state, lesson);
            ui.horizontal(|ui| {
                self.draw_footer_buttons(ui, app_state, lesson, results, conclusion);
                if has_next_page {
                    navigation = draw_next_button(ui);
                }
            });
            ui.add_space(SPACING_LARGE);
        });
        navigation
    }

    fn draw_listings(&mut self, ui: &mut Ui, app_state: &AppState, lesson: &Lesson) {
        let language = app_state.session.view_state.language;
        let listings = self.listings.get_or_compute_value(language, || lesson.build_listings(language));
        let tabs = listings.iter().enumerate().map(|(index, listing)| (index, &*listing.title, "Code of this lesson."));
        ui.horizontal(|ui| draw_segmented_control(ui, &mut self.listing_index, tabs));
        if let Some(listing) = listings.get(self.listing_index).or(listings.first()) {
            // Lesson-defined listings are displayed in full.
            let height = if lesson.listings.is_empty() { 230.0 } else { 1200.0 };
            // A variant with no CUDA source is listed in WGSL.
            let listing_language = Kernel::new(&listing.text).detect_language();
            draw_code_block(ui, &mut self.code_view, &listing.text, listing_language, height, &|line| {
                lesson.is_highlighted(line)
            });
        }
    }

    fn draw_footer_buttons(
        &self,
        ui: &mut Ui,
        app_state: &mut AppState,
        lesson: &Lesson,
        results: &LessonResults,
        conclusion: &Conclusion,
    ) {
        if ui.button("Open in the Bench").on_hover_text("Sets the controls for this experiment.").clicked() {
            open_experiment_in_bench(app_state, &results.trial.experiment);
        }
        if ui.button("Add to notebook").clicked()
            && let Some(ExportItem::Figure(.., exportable)) = self.build_export_item(app_state, &lesson.id)
        {
            let work = &app_state.session.work;
            let predicted_choice = work.predictions.get(&lesson.id).copied().unwrap_or(0);
            let answer = work.answers.get(&lesson.id).map_or("", String::as_str);
            app_state.add_notebook_section(lesson.build_student_section(
                conclusion,
                exportable.figure,
                predicted_choice,
                answer,
            ));
        }
    }

    /// Builds the export item for the lesson's plot, with `id` as the file stem.
    pub fn build_export_item(&self, app_state: &AppState, id: &str) -> Option<ExportItem> {
        let LessonResults { trial, figure, .. } = self.cached_results.get_cached_value()?.as_ref()?;
        Some(ExportItem::from_figure(
            "Plot",
            id,
            app_state.build_exportable(figure, &trial.figure_jobs, &trial.repro_commands).ok()?,
        ))
    }
}

fn draw_introduction(ui: &mut Ui, lesson: &Lesson) {
    ui.label(build_bold_text(&lesson.title, 24.0));
    draw_paragraphs(ui, &lesson.introduction);
    ui.horizontal_wrapped(|ui| {
        for [term, cuda] in &lesson.term_pairs {
            let chip = Button::new(build_muted_text(ui, format!("{term}  →  CUDA: {cuda}")))
                .fill(theme::get_theme_colors(ui).panel_fill);
            ui.add(chip.sense(egui::Sense::hover()).wrap_mode(egui::TextWrapMode::Extend));
        }
    });
}

/// Draws the question and returns whether the run button was clicked. The prediction is locked once the experiment has
/// started, or if the lesson was completed earlier.
fn draw_prediction(
    ui: &mut Ui,
    app_state: &mut AppState,
    lesson: &Lesson,
    is_started: bool,
    conclusion: Option<&Conclusion>,
) -> bool {
    let is_confirmed = conclusion.is_some_and(|conclusion| conclusion.is_claim_confirmed == Some(true));
    let work = &mut app_state.session.work;
    let predicted_choice = work.predictions.get(&lesson.id).copied();
    let is_locked = is_started || (work.get_progress(&lesson.id).is_done && predicted_choice.is_some());
    let card = theme::build_card_frame(ui).show(ui, |ui| {
        draw_heading(ui, "Predict");
        draw_paragraphs(ui, &lesson.question);
        ui.scope(|ui| {
            ui.spacing_mut().item_spacing.y = 2.0;
            for (number, text) in (1..).zip(&lesson.choices) {
                let check_mark =
                    RichText::new(if is_confirmed && number == lesson.correct_choice_number { "✓" } else { "" });
                let text = format!("{}  {text}", if predicted_choice == Some(number) { "●" } else { "○" });
                if draw_list_item(
                    ui,
                    predicted_choice == Some(number),
                    text,
                    check_mark.color(get_color(ui, ColorRole::Success)),
                )
                .clicked()
                    && !is_locked
                {
                    work.predictions.insert(lesson.id.clone(), number);
                }
            }
        });
        if is_started {
            return false;
        }
        let button = ui.add_enabled(
            predicted_choice.is_some(),
            build_primary_button(ui, "Run the experiment").min_size(vec2(0.0, 30.0)),
        );
        button.on_disabled_hover_text("Make a prediction first.").clicked()
    });
    card.inner
}

fn draw_results(
    ui: &mut Ui,
    app_state: &AppState,
    lesson: &Lesson,
    LessonResults { conclusion, figure, illustrations, .. }: &LessonResults,
) {
    ui.add_space(SPACING_MEDIUM);
    let top = ui.cursor().top();
    match conclusion {
        Some(conclusion) => draw_conclusion(ui, lesson, conclusion, app_state),
        None => drop(ui.label(
            build_muted_text(ui, if app_state.scheduler.is_paused { "Paused." } else { "Measuring…" }).size(14.0),
        )),
    }
    widgets::draw_figure_with_summary(ui, figure, 400.0);
    // Scroll into view only on the first frame in which the results are drawn.
    let (id, frame) = (ui.scope_id().with("last drawn"), ui.ctx().cumulative_frame_nr());
    if ui.data(|data| data.get_temp::<u64>(id)).is_none_or(|last_frame| last_frame + 1 < frame) {
        ui.scroll_to_rect(ui.min_rect().with_min_y(top), Some(egui::Align::BOTTOM));
    }
    ui.data_mut(|data| data.insert_temp(id, frame));
    let Some(conclusion) = conclusion else { return };
    draw_paragraphs(ui, &conclusion.explanation);
    for figure in illustrations {
        ui.add_space(SPACING_MEDIUM);
        ui.label(build_bold_text(&figure.title, 14.0));
        draw_illustration(ui, figure);
    }
    if let Some(figure) = illustrations.first() {
        widgets::draw_note(ui, &figure.caption);
    }
}

fn draw_conclusion(ui: &mut Ui, lesson: &Lesson, conclusion: &Conclusion, app_state: &AppState) {
    let (prefix, tint) = match (
        conclusion.is_claim_confirmed,
        app_state.session.work.predictions.get(&lesson.id) == Some(&lesson.correct_choice_number),
    ) {
        (Some(true), true) => ("As you predicted. ".to_owned(), ColorRole::Success),
        (Some(true), false) => {
            (format!("The answer is “{}”. ", lesson.choices[lesson.correct_choice_number - 1]), ColorRole::Gpu(0))
        }
        _ => (String::new(), ColorRole::Cpu(0)),
    };
    draw_callout(ui, tint, RichText::new(format!("{prefix}{}", conclusion.result_text)).size(14.0));
}

fn draw_answer_field(ui: &mut Ui, app_state: &mut AppState, lesson: &Lesson) {
    ui.add_space(SPACING_MEDIUM);
    draw_heading(ui, "Your answer");
    let mut answer = app_state.session.work.answers.get(&lesson.id).cloned().unwrap_or_default();
    let field = egui::TextEdit::multiline(&mut answer).id(egui::Id::unique(("answer", &lesson.id)));
    let field = field.hint_text("What happened, and why? Your report has this in place of the text above.");
    let field = field.desired_rows(2).margin(SPACING_MEDIUM).background_color(theme::get_theme_colors(ui).panel_fill);
    let field = ui.add(field.desired_width(f32::INFINITY));
    widgets::set_accessible_name(&field, "Your answer");
    if field.changed() {
        app_state.session.work.answers.insert(lesson.id.clone(), answer);
    }
}

/// Loads `experiment` into the Bench view, adding the lesson's kernels as editable user kernels.
fn open_experiment_in_bench(app_state: &mut AppState, experiment: &Experiment) {
    let (session, settings) = (&mut app_state.session, &experiment.settings);
    session.view_state.active_view = View::Bench;
    session.view_state.experiment =
        Experiment { settings: settings.without_user_kernel(), compared_settings: Vec::new(), ..experiment.clone() };
    for kernel_settings in experiment.compared_settings.iter().chain([settings]) {
        let Some(kernel) = &kernel_settings.user_kernel else { continue };
        let existing_id = app_state
            .session
            .iter_listed_kernels()
            .find(|user_kernel| user_kernel.source == kernel.get_text())
            .map(|user_kernel| user_kernel.id);
        match existing_id {
            Some(id) => app_state.session.select_user_kernel(id),
            None => app_state.session.add_user_kernel(UserKernel::new(
                kernel_settings.get_title(),
                kernel_settings,
                kernel.get_text(),
            )),
        }
        app_state.run_user_kernel();
    }
    if settings.user_kernel.is_none() {
        app_state.session.select_builtin_variant(&settings.variant_id);
    }
}
