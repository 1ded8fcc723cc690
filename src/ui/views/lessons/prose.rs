//! Renders the paragraphs, code blocks and illustrations of course pages.

use egui::text::{LayoutJob, TextFormat};
use egui::{FontId, Id, Ui};

use crate::launch::Language;
use crate::output::figure::{ColorRole, Figure};
use crate::ui::editor::{CodeDecoration, CodeView, LINE_HEIGHT};
use crate::ui::theme::{self, SPACING_MEDIUM, get_color};
use crate::ui::widgets::{self, draw_note};

/// Draws `text` as paragraphs, with backtick-delimited spans formatted as code.
pub fn draw_paragraphs(ui: &mut Ui, text: &str) {
    for paragraph in text.split("\n\n") {
        ui.label(layout_inline_code(ui, &paragraph.trim().replace('\n', " "), 14.0, 22.0));
    }
}

/// Lays out one paragraph with inline code spans, using `font_size` and `line_height`.
pub fn layout_inline_code(ui: &Ui, text: &str, font_size: f32, line_height: f32) -> LayoutJob {
    let mut job = LayoutJob::default();
    for (index, segment) in text.split('`').enumerate() {
        let format = match index % 2 {
            0 => TextFormat::simple(FontId::proportional(font_size), get_color(ui, ColorRole::Text)),
            _ => TextFormat::simple(FontId::monospace(font_size - 1.0), get_color(ui, ColorRole::Gpu(0))),
        };
        job.append(segment, 0.0, TextFormat { line_height: Some(line_height), valign: egui::Align::Center, ..format });
    }
    job
}

/// Draws a code block that scrolls beyond `max_height`, initially positioned at the first highlighted line.
pub fn draw_code_block(
    ui: &mut Ui,
    view: &mut CodeView,
    text: &str,
    language: Language,
    max_height: f32,
    is_highlighted: &dyn Fn(&str) -> bool,
) {
    let id = Id::unique(("listing", text));
    let is_new = ui.data_mut(|data| data.get_temp::<()>(id).is_none());
    let highlight_offset = text.split_inclusive('\n').take_while(|line| !is_highlighted(line)).map(str::len).sum();
    let mut scroll = egui::ScrollArea::vertical().id_salt(id).max_height(max_height).min_scrolled_height(max_height);
    if is_new && highlight_offset < text.len() {
        let highlight_y = LINE_HEIGHT * text[..highlight_offset].lines().count() as f32;
        scroll = scroll.vertical_scroll_offset((highlight_y - max_height / 2.0).max(0.0));
    }
    ui.data_mut(|data| data.insert_temp(id, ()));
    theme::build_card_frame(ui)
        .inner_margin(egui::Margin { left: 4, right: 4, top: SPACING_MEDIUM as i8, bottom: 0 })
        .show(ui, |ui| {
            scroll.auto_shrink([false, true]).show(ui, |ui| {
                let line_tint = &|_, line: &str| is_highlighted(line).then_some(ColorRole::Gpu(0));
                let decoration = CodeDecoration::new(language, line_tint);
                ui.allocate_ui(egui::vec2(ui.available_width(), 0.0), |ui| {
                    view.draw_code(ui, id, &mut text.trim_end(), decoration)
                });
            });
        });
}

/// Draws an inspector `figure` with its summary and legend.
pub fn draw_illustration(ui: &mut Ui, figure: &Figure) {
    draw_note(ui, &figure.summary);
    widgets::draw_diagram(ui, figure, egui::vec2(ui.available_width(), f32::INFINITY));
    widgets::draw_legend(ui, figure);
}
