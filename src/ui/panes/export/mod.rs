//! The Export dialog. It never overwrites a file: a number is appended to a name that already exists.

mod item;

use std::path::{Path, PathBuf};

use egui::{Button, TextEdit, Ui, vec2};

use crate::base::Result;
use crate::io::files;
use crate::output::export;
use crate::output::figure::Figure;
use crate::ui::app::{AppState, QuitPolicy, TaskEvent};
use crate::ui::theme::{self, SPACING_LARGE, SPACING_MEDIUM};
use crate::ui::widgets::{
    build_bold_text, build_flat_button, build_primary_button, draw_heading, draw_note, draw_right_aligned_row,
    draw_segmented_control,
};
pub use item::ExportItem;

#[derive(Default)]
pub struct ExportDialog {
    /// The exportable items. Empty while the dialog is closed.
    items: Vec<ExportItem>,
    selected_index: usize,
    file_stem: String,
    output_directory: String,
}

impl ExportDialog {
    pub fn open_dialog(&mut self, items: Vec<ExportItem>) {
        if self.output_directory.is_empty() {
            self.set_output_directory(
                dirs::download_dir().filter(|directory| directory.is_dir()).or_else(|| std::env::current_dir().ok()),
            );
        }
        self.file_stem = items.first().map(ExportItem::get_file_stem).unwrap_or_default();
        (self.items, self.selected_index) = (items, 0);
    }

    pub fn set_output_directory(&mut self, directory: Option<PathBuf>) {
        if let Some(directory) = directory {
            self.output_directory = directory.display().to_string();
        }
    }

    pub fn draw_dialog(&mut self, context: &egui::Context, app_state: &mut AppState) {
        if self.items.is_empty() {
            return;
        }
        let frame = egui::Frame::popup(&context.global_style()).inner_margin(SPACING_LARGE + SPACING_MEDIUM);
        let modal = egui::Modal::new(egui::Id::unique("export")).frame(frame).show(context, |ui| {
            ui.set_width(460.0);
            let close_response = ui.horizontal(|ui| {
                ui.label(build_bold_text("Export", 17.0));
                draw_right_aligned_row(ui, |ui| ui.add(build_flat_button("Close")).clicked())
            });
            self.draw_options(ui, app_state);
            self.draw_buttons(ui, app_state) || close_response.inner
        });
        if modal.inner || modal.should_close() {
            self.items.clear();
        }
    }

    fn draw_options(&mut self, ui: &mut Ui, app_state: &mut AppState) {
        let previous_index = self.selected_index;
        let options =
            self.items.iter().enumerate().map(|(index, item)| (index, item.get_label(), item.get_description()));
        ui.horizontal(|ui| draw_segmented_control(ui, &mut self.selected_index, options));
        let item = &self.items[self.selected_index];
        if self.selected_index != previous_index {
            self.file_stem = item.get_file_stem();
        }
        draw_note(ui, item.get_description());
        if matches!(item, ExportItem::Figure(.., exportable) if !exportable.figure.kernel_files.is_empty()) {
            draw_note(ui, "Your kernel is saved in the same directory, under the file name in the caption.");
        }
        ui.add_space(SPACING_MEDIUM);
        draw_labeled_field(ui, "Name", &mut self.file_stem, None);
        if draw_labeled_field(ui, "Directory", &mut self.output_directory, Some("Browse…")) {
            let directory = self.output_directory.clone();
            app_state.tasks.spawn_task(QuitPolicy::Detach, move || {
                Ok(TaskEvent::DirectoryPicked(rfd::FileDialog::new().set_directory(directory).pick_folder()))
            });
        }
    }

    /// Draws the export buttons. Returns whether an export was started.
    fn draw_buttons(&mut self, ui: &mut Ui, app_state: &mut AppState) -> bool {
        let item = &self.items[self.selected_index];
        let mut is_export_started = false;
        ui.add_space(SPACING_MEDIUM);
        draw_heading(ui, "Save as");
        ui.horizontal(|ui| {
            let size = vec2(56.0, 30.0);
            for (index, extension) in item.list_extensions().into_iter().enumerate() {
                let label = extension.to_uppercase();
                let button = if index == 0 { build_primary_button(ui, &label) } else { Button::new(label) };
                let button = ui.add(button.min_size(size));
                // Focus the first button so that Enter saves in the default format.
                if ui.memory(|memory| memory.focused().is_none()) {
                    button.request_focus();
                }
                if button.clicked() {
                    match self.build_output_path(extension) {
                        Ok(path) => {
                            item.save_to_file(path, app_state);
                            is_export_started = true;
                        }
                        Err(error) => app_state.notifications.notify_error(&error),
                    }
                }
            }
            if let ExportItem::Figure(.., exportable) = item
                && ui
                    .add(Button::new("Copy").min_size(size))
                    .on_hover_text("Put the figure on the clipboard.")
                    .clicked()
            {
                let (figure, directory) = (exportable.figure.clone(), PathBuf::from(self.output_directory.trim()));
                app_state.tasks.spawn_task(QuitPolicy::Wait, move || copy_figure(&figure, &directory));
                is_export_started = true;
            }
        });
        if matches!(item, ExportItem::Figure(..) | ExportItem::Image(..)) {
            ui.add_space(SPACING_MEDIUM);
            draw_heading(ui, "Or keep it for your report");
            if draw_labeled_field(ui, "Note", &mut app_state.session.work.draft_note, Some("Add to notebook")) {
                item.add_notebook_entry(std::mem::take(&mut app_state.session.work.draft_note), app_state);
                is_export_started = true;
            }
        }
        is_export_started
    }

    fn build_output_path(&self, extension: &str) -> Result<PathBuf> {
        let stem = self.file_stem.trim().trim_end_matches(&format!(".{extension}")).replace(['/', '\\'], "-");
        let path = files::find_unused_path(
            self.output_directory.trim().as_ref(),
            if stem.is_empty() { "gpulab" } else { &stem },
            extension,
        )?;
        files::check_write_access(&path).map(|()| path)
    }
}

/// Rasterizes `figure` for the clipboard, and writes the kernels named in its caption to `directory`.
fn copy_figure(figure: &Figure, directory: &Path) -> Result<TaskEvent> {
    figure.kernel_files.write_missing_files(directory)?;
    let pixmap = export::rasterize_figure(figure)?;
    let size = [pixmap.width(), pixmap.height()].map(|length| length as usize);
    Ok(TaskEvent::FigureRasterized(egui::ColorImage::from_rgba_premultiplied(size, pixmap.data())))
}

/// Draws a labeled text field with an optional `button`. Returns whether the button was clicked.
fn draw_labeled_field(ui: &mut Ui, label: &str, text: &mut String, button: Option<&str>) -> bool {
    let row = ui.horizontal(|ui| {
        let name = ui.label(label);
        ui.add_space(64.0 - name.rect.width());
        draw_right_aligned_row(ui, |ui| {
            let clicked = button.is_some_and(|button| ui.button(button).clicked());
            let text_edit = TextEdit::singleline(text)
                .desired_width(f32::INFINITY)
                .margin(vec2(SPACING_MEDIUM, theme::SPACING_SMALL))
                .background_color(theme::get_theme_colors(ui).control_fill);
            ui.add(text_edit).labelled_by(name.id);
            clicked
        })
    });
    row.inner
}
