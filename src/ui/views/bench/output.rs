//! The Output pane: the validation result and the output read back from the GPU.

use egui::{RichText, Ui};

use crate::base::table::TextTable;
use crate::jobs::Job;
use crate::output::export::Exportable;
use crate::output::figure::{self, ColorRole, Figure, HitTarget};
use crate::ui::app::{AppState, UiCommand};
use crate::ui::memo::Memo;
use crate::ui::panes::export::ExportItem;
use crate::ui::panes::validation;
use crate::ui::theme::{self, get_color};
use crate::ui::widgets::{self, build_muted_text};
use crate::workloads::repro_commands::ReproCommands;

/// Cache key: a job and its first-run time, which distinguishes repeated runs of that job.
type OutputFigureKey = (Job, Option<f64>);

#[derive(Default)]
pub struct OutputPane {
    /// The output figure and the commands that reproduce it.
    cached_figure: Memo<OutputFigureKey, Option<(Figure, ReproCommands)>>,
    /// The previous figure and its title, drawn faded while the next is pending so that dragging a slider does not
    /// flicker.
    faded_figure: Option<(String, Figure)>,
    /// Whether the last result included a mismatch table, which requires a taller pane.
    has_mismatch_table: bool,
}

impl OutputPane {
    pub fn draw_pane(&mut self, ui: &mut Ui, app_state: &mut AppState) {
        let height = if self.has_mismatch_table { 220.0 } else { (0.22 * ui.available_height()).clamp(160.0, 250.0) };
        let frame = theme::build_page_frame(ui).inner_margin(egui::Margin::symmetric(16, 12));
        egui::Panel::bottom("output").exact_size(height).resizable(false).frame(frame).show(ui, |ui| {
            let max_height = ui.available_height();
            egui::ScrollArea::vertical()
                .auto_shrink(false)
                .max_height(max_height)
                .show(ui, |ui| self.draw_contents(ui, app_state));
        });
    }

    fn draw_contents(&mut self, ui: &mut Ui, app_state: &mut AppState) {
        let (measurement, job, title) = (
            validation::draw_validation_result(ui, app_state),
            app_state.get_selected_job(),
            app_state.get_editor_settings().get_title().to_owned(),
        );
        ui.add_space(theme::SPACING_SMALL);
        let (Some(measurement), Some(job @ Job::Measure(resolved_settings))) = (measurement, &job) else {
            self.cached_figure = Memo::default();
            let is_pending = job.is_some() && app_state.get_selected_result().is_none();
            if let Some((_, faded_figure)) =
                self.faded_figure.as_ref().filter(|(figure_title, _)| is_pending && *figure_title == title)
            {
                widgets::draw_figure(ui, faded_figure);
            }
            return;
        };
        if !measurement.launch.printf_output.is_empty() {
            draw_printf_output(ui, &measurement.launch.printf_output);
        }
        let cached = self.cached_figure.get_or_compute_value((job.clone(), measurement.timing.first_run_ms), || {
            let figure = figure::build_output_figure(&measurement)?;
            let mut faded_figure = figure.clone();
            for mark in &mut faded_figure.marks {
                (mark.opacity, mark.tooltip) = (0.2, None);
            }
            self.faded_figure = Some((title, faded_figure));
            Some((figure, resolved_settings.build_repro_commands("run", "")))
        });
        let table = crate::measure::build_mismatch_table(&measurement);
        self.has_mismatch_table = table.is_some();
        let clicked_index = match (table, cached) {
            (Some(table), _) => draw_mismatch_table(ui, &table)
                .zip(measurement.validation.diagnosis)
                .map(|(row, diagnosis)| diagnosis.samples[row].index),
            (None, Some((figure, _))) if figure.is_diagram => {
                match widgets::draw_diagram(ui, figure, ui.available_size()) {
                    Some((HitTarget::IncorrectElement(index), pointer)) if pointer.clicked() => Some(index),
                    _ => None,
                }
            }
            (None, Some((figure, _))) => return widgets::draw_figure(ui, figure),
            (None, None) => None,
        };
        if clicked_index.is_some() {
            app_state.push_command(UiCommand::InspectMismatch { element_index: clicked_index });
        }
    }

    pub fn build_export_item(&self, app_state: &AppState) -> Option<ExportItem> {
        let (figure, repro_commands) = self.cached_figure.get_cached_value()?.clone()?;
        let figure = figure.with_caption(&app_state.machine_info.describe_hardware(), &repro_commands);
        let stem = format!("{}-output", app_state.session.get_active_settings().get_workload().id);
        Some(ExportItem::from_figure("Output", stem, Exportable { figure, ..Exportable::default() }))
    }
}

/// Draws the kernel's `printf` output.
fn draw_printf_output(ui: &mut Ui, text: &str) {
    let lines: Vec<_> = text.lines().collect();
    let height = ui.fonts_mut(|fonts| fonts.row_height(&theme::get_code_font()));
    egui::Frame::new().fill(theme::get_theme_colors(ui).panel_fill).corner_radius(4).inner_margin(6).show(ui, |ui| {
        ui.spacing_mut().item_spacing.y = 0.0;
        let scroll = egui::ScrollArea::both().id_salt("printed").auto_shrink([false, true]).max_height(7.0 * height);
        scroll.show_rows(ui, height, lines.len(), |ui, rows| {
            for line in &lines[rows] {
                ui.add(egui::Label::new(RichText::new(*line).font(theme::get_code_font())).extend());
            }
        });
    });
}

/// Draws `table` and returns the index of the row whose mismatched value was clicked.
fn draw_mismatch_table(ui: &mut Ui, table: &TextTable) -> Option<usize> {
    let mut clicked_row = None;
    let grid =
        egui::Grid::new("mismatches").striped(true).min_row_height(17.0).spacing(egui::vec2(theme::SPACING_LARGE, 0.0));
    egui::ScrollArea::horizontal().show(ui, |ui| {
        ui.add_space(theme::SPACING_SMALL);
        grid.show(ui, |ui| {
            for name in &table.header {
                ui.label(build_muted_text(ui, name));
            }
            ui.end_row();
            for (row_index, row) in table.rows.iter().enumerate() {
                for value in row {
                    let text = RichText::new(value).font(theme::get_code_font());
                    if !value.starts_with('✗') {
                        ui.label(text);
                    } else if ui
                        .link(text.color(get_color(ui, ColorRole::Error)))
                        .on_hover_text("Go to the step that stored it.")
                        .clicked()
                    {
                        clicked_row = Some(row_index);
                    }
                }
                ui.end_row();
            }
        });
    });
    clicked_row
}
