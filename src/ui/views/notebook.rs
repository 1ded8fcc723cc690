//! The Notebook view: the editor for the user's report.

use std::collections::HashMap;

use egui::{Id, TextEdit, TextureHandle, Ui};

use crate::output::report::{ImagePair, ReportSection, TitlePage};
use crate::session::NotebookEntry;
use crate::ui::app::{AppState, UiCommand};
use crate::ui::theme::{self, SPACING_LARGE, SPACING_MEDIUM};
use crate::ui::widgets::{
    self, build_bold_text, build_flat_button, build_primary_button, draw_note, draw_right_aligned_row,
};

enum NotebookCommand {
    MoveUp,
    Remove,
}

#[derive(Default)]
pub struct NotebookView {
    /// The textures of each entry that has an image pair, keyed by entry id.
    image_textures: HashMap<u64, Vec<TextureHandle>>,
}

impl NotebookView {
    pub fn draw_view(&mut self, ui: &mut Ui, app_state: &mut AppState) {
        let work = &mut app_state.session.work;
        self.image_textures.retain(|id, _| work.notebook.iter().any(|entry| entry.id.0 == *id));
        let mut is_export_clicked = false;
        widgets::draw_centered_page(ui, 780.0, |ui| {
            ui.horizontal(|ui| {
                ui.label(build_bold_text("Notebook", 24.0));
                if !work.notebook.is_empty() {
                    is_export_clicked = draw_right_aligned_row(ui, |ui| {
                        ui.add(build_primary_button(ui, "Export the report…")).clicked()
                    });
                }
            });
            ui.add_space(SPACING_MEDIUM);
            draw_title_page_fields(ui, &mut work.title_page);
            if work.notebook.is_empty() {
                ui.add_space(SPACING_MEDIUM);
                ui.label(
                    "What you keep appears here with your notes and your code, and exports as one PDF or web page.",
                );
                draw_note(
                    ui,
                    "In any view, press Export… and then Add to notebook. A finished lesson can be added whole.",
                );
            }
            let mut entry_command = None;
            for (index, entry) in work.notebook.iter_mut().enumerate() {
                ui.add_space(SPACING_LARGE);
                let card = ui.push_id(entry.id.0, |ui| {
                    theme::build_card_frame(ui).show(ui, |ui| self.draw_entry(ui, entry, index)).inner
                });
                if let Some(requested) = card.inner {
                    entry_command = Some((index, requested));
                }
            }
            match entry_command {
                Some((index, NotebookCommand::MoveUp)) => work.notebook.swap(index, index - 1),
                Some((index, NotebookCommand::Remove)) => drop(work.notebook.remove(index)),
                None => {}
            }
            ui.add_space(SPACING_LARGE);
            if ui.button("Add a text section").clicked() {
                work.notebook.push(ReportSection::default().into());
                ui.scroll_to_cursor(Some(egui::Align::Center));
            }
        });
        if is_export_clicked {
            app_state.push_command(UiCommand::ExportView);
        }
    }

    fn draw_entry(
        &mut self,
        ui: &mut Ui,
        NotebookEntry { section, id }: &mut NotebookEntry,
        index: usize,
    ) -> Option<NotebookCommand> {
        let entry_command = ui
            .horizontal(|ui| draw_right_aligned_row(ui, |ui| draw_entry_heading(ui, &mut section.heading, id.0, index)))
            .inner;
        for (label, text) in [("", &section.introduction), ("You predicted: ", &section.prediction)] {
            if !text.is_empty() {
                ui.label(format!("{label}{text}"));
            }
        }
        if let Some(image_pair) = &section.image_pair {
            let textures = self.image_textures.entry(id.0).or_insert_with(|| load_image_textures(ui, image_pair));
            ui.columns(ImagePair::LABELS.len(), |columns| {
                for ((ui, texture), label) in columns.iter_mut().zip(textures).zip(ImagePair::LABELS) {
                    draw_note(ui, label);
                    ui.add(
                        egui::Image::new(&*texture)
                            .fit_to_exact_size(egui::vec2(ui.available_width(), 360.0))
                            .alt_text(label),
                    );
                }
            });
        }
        let figure = &section.figure;
        if !figure.marks.is_empty() {
            widgets::draw_figure_with_summary(ui, figure, 380.0);
        }
        for text in [&figure.caption, &section.conclusion].into_iter().filter(|text| !text.is_empty()) {
            draw_note(ui, text);
        }
        for (file, text) in figure.kernel_files.iter() {
            ui.collapsing(format!("Your code: {file}"), |ui| {
                ui.label(egui::RichText::new(text).font(theme::get_code_font()))
            });
        }
        let hint = if figure.caption.is_empty() { "Your own words." } else { "What does this show?" };
        let note = TextEdit::multiline(&mut section.note).id(Id::unique(("note", id.0))).hint_text(hint);
        widgets::set_accessible_name(
            &ui.add(note.desired_rows(2).margin(SPACING_MEDIUM).desired_width(f32::INFINITY)),
            "Note",
        );
        entry_command
    }
}

fn draw_title_page_fields(ui: &mut Ui, title_page: &mut TitlePage) {
    let today = TitlePage::format_current_date();
    let fields = [
        ("Title", &mut title_page.title, TitlePage::DEFAULT_TITLE),
        ("Your name", &mut title_page.author, ""),
        ("Date", &mut title_page.date, &today),
    ];
    ui.columns(fields.len(), |columns| {
        for (ui, (label, text, placeholder)) in columns.iter_mut().zip(fields) {
            draw_note(ui, label);
            let field = TextEdit::singleline(text).hint_text(placeholder).margin(egui::vec2(SPACING_MEDIUM, 6.0));
            let field = field.background_color(theme::get_theme_colors(ui).control_fill).desired_width(f32::INFINITY);
            widgets::set_accessible_name(&ui.add(field), format!("{label} field"));
        }
    });
}

/// Draws an entry's buttons and heading field, from right to left.
fn draw_entry_heading(ui: &mut Ui, text: &mut String, id: u64, index: usize) -> Option<NotebookCommand> {
    let menu = egui::containers::menu::MenuButton::from_button(build_flat_button("Remove…"));
    let (_, remove_response) = menu.ui(ui, |ui| ui.button("Delete this entry permanently").clicked());
    let is_move_up_clicked = index > 0 && ui.add(build_flat_button("Move up")).clicked();
    let heading = TextEdit::singleline(text).id(Id::unique(("heading", id))).hint_text("Heading");
    let heading = heading.font(theme::get_bold_font(15.0)).frame(egui::Frame::NONE);
    widgets::set_accessible_name(&ui.add(heading.desired_width(f32::INFINITY)), "Heading");
    if remove_response.is_some_and(|menu| menu.inner) {
        Some(NotebookCommand::Remove)
    } else {
        is_move_up_clicked.then_some(NotebookCommand::MoveUp)
    }
}

/// Decodes `image_pair` into textures. Omits corrupt images, whose errors are reported on export.
fn load_image_textures(ui: &Ui, image_pair: &ImagePair) -> Vec<TextureHandle> {
    let load_texture = |file: Vec<u8>| {
        let image = image::load_from_memory(&file).ok()?.thumbnail(1200, 1200).into_rgb8();
        let size = [image.width(), image.height()].map(|length| length as usize);
        Some(ui.ctx().load_texture("photo", egui::ColorImage::from_rgb(size, &image), egui::TextureOptions::LINEAR))
    };
    image_pair.decode_jpegs().into_iter().flatten().filter_map(load_texture).collect()
}
