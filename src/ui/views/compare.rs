//! The Compare view: overlays multiple result files in one figure.

use egui::Ui;

use crate::base::Result;
use crate::measure::ResultFile;
use crate::output::export::Exportable;
use crate::ui::app::{AppState, UiCommand};
use crate::ui::panes::export::ExportItem;
use crate::ui::theme::SPACING_LARGE;
use crate::ui::widgets::{self, build_bold_text, build_flat_button, draw_note, draw_right_aligned_row};

pub struct CompareView {
    result_files: Vec<(String, ResultFile)>,
    exportable: Exportable,
}

impl CompareView {
    /// Adds `new_files` to the files of `existing`, without duplicates.
    pub fn merge_files(existing: Option<Self>, new_files: Vec<(String, ResultFile)>) -> Result<Self> {
        let mut files = existing.map(|existing| existing.result_files).unwrap_or_default();
        files.retain(|file| !new_files.contains(file));
        files.extend(new_files);
        Ok(Self { exportable: Exportable::from_result_files(&files)?, result_files: files })
    }

    pub fn draw_view(&self, ui: &mut Ui, app_state: &mut AppState) {
        let figure = &self.exportable.figure;
        widgets::draw_centered_page(ui, 1200.0, |ui| {
            ui.horizontal(|ui| {
                ui.label(build_bold_text(&figure.title, 20.0));
                if draw_right_aligned_row(ui, |ui| ui.add(build_flat_button("Close these files")).clicked()) {
                    app_state.push_command(UiCommand::CloseComparison);
                }
            });
            widgets::draw_figure_with_summary(ui, figure, 440.0);
            draw_note(
                ui,
                "Each row is a file's best kernel, at the largest size that both devices ran. Speed-up is the best CPU time over the \
                 GPU's total.",
            );
            ui.add_space(SPACING_LARGE);
            egui::ScrollArea::horizontal().show(ui, |ui| {
                if let Some(table) = &self.exportable.table {
                    widgets::draw_table(ui, table);
                }
            });
        });
    }

    pub fn build_export_item(&self) -> ExportItem {
        ExportItem::from_figure("Comparison", "comparison", self.exportable.clone())
    }
}
