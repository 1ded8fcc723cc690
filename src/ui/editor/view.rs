//! A read-only or editable code widget with line numbers, tinted lines and highlighted spans.

use std::ops::Range;
use std::sync::Arc;

use egui::text::CCursor;
use egui::text_edit::TextEditOutput;
use egui::{Align2, FontId, Frame, Id, Margin, Rect, TextBuffer, TextEdit, Ui, pos2};

use super::highlight::TokenizedText;
use super::{glossary, keys};
use crate::launch::Language;
use crate::output::figure::ColorRole;
use crate::ui::memo::Memo;
use crate::ui::theme::{get_code_font, get_theme_colors};
use crate::ui::widgets::{self, build_muted_text};

const GUTTER_WIDTH: i8 = 30;
/// The number of text columns that the font size is reduced to fit. Equals the line width of the introductory variants.
const TARGET_COLUMN_COUNT: f32 = 57.0;

/// Highlighting and layout options for a `CodeView`.
pub struct CodeDecoration<'a> {
    /// The source language, which determines the lexer for syntax highlighting.
    pub language: Language,
    /// Width reserved to the right of the text, in points.
    pub right_margin: f32,
    /// Maps a line's number and text to its background tint.
    pub get_line_tint: &'a dyn Fn(usize, &str) -> Option<ColorRole>,
    /// Byte ranges to highlight, each with a color role and an opacity.
    pub highlights: Vec<(Range<usize>, ColorRole, f32)>,
    /// A byte offset to scroll into view.
    pub scroll_offset: Option<usize>,
}

impl<'a> CodeDecoration<'a> {
    /// Creates a decoration with only syntax colors and `line_tint`.
    pub fn new(language: Language, line_tint: &'a dyn Fn(usize, &str) -> Option<ColorRole>) -> Self {
        Self { language, right_margin: 0.0, get_line_tint: line_tint, highlights: Vec::new(), scroll_offset: None }
    }
}

#[derive(Default)]
pub struct CodeView {
    cached_tokens: Memo<(String, Language), TokenizedText>,
    /// The highlighted text layout, keyed by text, language, dark mode flag and font.
    cached_layout: Memo<(String, Language, bool, FontId), egui::text::LayoutJob>,
}

/// Returns the tokens of `text`, tokenizing it if `cache` has a different key.
fn get_cached_tokens<'a>(
    cache: &'a mut Memo<(String, Language), TokenizedText>,
    text: &str,
    language: Language,
) -> &'a TokenizedText {
    cache.get_or_compute_value((text.to_owned(), language), || TokenizedText::new(text, language))
}

impl CodeView {
    /// Returns the range of the non-comment token at byte `offset` of `text`.
    pub(super) fn find_word_range(&mut self, text: &str, language: Language, offset: usize) -> Option<Range<usize>> {
        get_cached_tokens(&mut self.cached_tokens, text, language).find_word_range(offset)
    }

    /// Draws `text`, which is read-only if it is a `&str`. Returns each line's rectangle, including the margin.
    pub fn draw_code(
        &mut self,
        ui: &mut Ui,
        id: Id,
        text: &mut dyn TextBuffer,
        decoration: CodeDecoration,
    ) -> Vec<Rect> {
        let CodeDecoration { language, right_margin, get_line_tint: line_tint, mut highlights, scroll_offset } =
            decoration;
        let theme_colors = get_theme_colors(ui);
        let text_width = ui.available_width() - f32::from(GUTTER_WIDTH) - right_margin;
        let font = FontId::monospace(
            ((2.0 * text_width / TARGET_COLUMN_COUNT / 0.6).floor() / 2.0).clamp(10.0, get_code_font().size),
        );
        let mut layouter = |ui: &Ui, text: &dyn TextBuffer, width: f32| -> Arc<egui::Galley> {
            let key = (text.as_str().to_owned(), language, ui.visuals().dark_mode, font.clone());
            let highlight = || {
                get_cached_tokens(&mut self.cached_tokens, text.as_str(), language)
                    .highlight_syntax(theme_colors, &font)
            };
            let mut job = self.cached_layout.get_or_compute_value(key, highlight).clone();
            job.wrap.max_width = width;
            ui.painter().layout_job(job)
        };
        let background_index = ui.painter().add(egui::Shape::Noop);
        let frame = Frame::new().inner_margin(Margin { left: GUTTER_WIDTH, right: 0, top: 0, bottom: 8 });
        let is_editable = text.is_mutable();
        let editor = TextEdit::multiline(text).id(id).code_editor().lock_focus(is_editable).frame(frame);
        // Fill the available height so that a click below the last line focuses the editor.
        let editor =
            editor.desired_width(ui.available_width() - right_margin).min_size(egui::vec2(0.0, ui.available_height()));
        let output = editor.layouter(&mut layouter).show(ui);
        widgets::set_accessible_name(&output.response, if is_editable { "Kernel editor" } else { "Kernel source" });

        let x_range = ui.max_rect().x_range();
        let rows = output.galley.rows.split_inclusive(|row| row.ends_with_newline);
        let get_y_range =
            |rows: &[egui::epaint::text::PlacedRow]| rows[0].rect().top()..=rows[rows.len() - 1].rect().bottom();
        let line_rects: Vec<Rect> = rows
            .map(|rows| {
                Rect::from_x_y_ranges(x_range, get_y_range(rows)).translate(egui::vec2(0.0, output.galley_pos.y))
            })
            .collect();
        let mut background_shapes = Vec::new();
        for ((number, rect), line) in
            (1..).zip(&line_rects).zip(text.as_str().split('\n')).filter(|((_, rect), _)| ui.is_rect_visible(**rect))
        {
            let tint = line_tint(number, line);
            let color = tint.map_or(theme_colors.get_color(ColorRole::Muted).gamma_multiply(0.65), |color_role| {
                theme_colors.get_color(color_role)
            });
            ui.painter().text(
                pos2(output.galley_pos.x - 8.0, rect.top() + 8.0),
                Align2::RIGHT_CENTER,
                number.to_string(),
                font.clone(),
                color,
            );
            if let Some(color_role) = tint {
                background_shapes.push(egui::Shape::rect_filled(*rect, 3, theme_colors.get_tint_color(color_role)));
                background_shapes.push(egui::Shape::rect_filled(rect.with_max_x(rect.left() + 2.0), 0, color));
            }
        }
        let text = text.as_str();
        let tokenized = get_cached_tokens(&mut self.cached_tokens, text, language);
        if let Some(cursor) =
            keys::get_selection(ui, id, text).filter(|range| range.is_empty() && output.response.has_focus())
        {
            highlights.extend(
                tokenized
                    .find_bracket_pair(cursor.start)
                    .into_iter()
                    .flatten()
                    .map(|offset| (offset..offset + 1, ColorRole::Text, 0.22)),
            );
        }
        for (byte_range, color_role, opacity) in highlights {
            background_shapes.push(egui::Shape::rect_filled(
                get_text_rect(&output, text, byte_range),
                2,
                theme_colors.get_color(color_role).gamma_multiply(opacity),
            ));
        }
        ui.painter().set(background_index, background_shapes);
        if let Some(offset) = scroll_offset {
            ui.scroll_to_rect(get_text_rect(&output, text, offset..offset).expand2(egui::vec2(0.0, 34.0)), None);
        }
        if let Some([description, cuda]) = find_hovered_builtin(&output, text, tokenized) {
            egui::Response::clone(&output.response).on_hover_ui_at_pointer(|ui| {
                ui.label(description);
                ui.label(build_muted_text(ui, format!("CUDA: {cuda}")).font(get_code_font()));
            });
        }
        line_rects
    }
}

/// Returns the screen rectangle of `byte_range`, limited to the first row if it spans several.
fn get_text_rect(output: &TextEditOutput, text: &str, byte_range: Range<usize>) -> Rect {
    let get_cursor_rect = |offset, prefer_next_row| {
        output.galley.pos_from_cursor(CCursor { prefer_next_row, ..keys::create_text_cursor(text, offset) })
    };
    let [from, to] = [get_cursor_rect(byte_range.start, true), get_cursor_rect(byte_range.end, byte_range.is_empty())];
    let right = if to.top() == from.top() { to.right() } else { output.galley.rect.right() };
    from.with_max_x(right).translate(output.galley_pos.to_vec2())
}

/// Returns the glossary entry for the word under the pointer.
fn find_hovered_builtin(
    output: &TextEditOutput,
    text: &str,
    tokenized: &TokenizedText,
) -> Option<&'static [String; 2]> {
    let pointer = output.response.hover_pos()?;
    // Shift left by half a character, so that the nearest cursor position is the start of the hovered character.
    let cursor = output.galley.cursor_from_pos(pointer - output.galley_pos - egui::vec2(3.0, 0.0));
    let word = tokenized.find_word_range(keys::find_byte_offset(text, cursor.index.into()))?;
    glossary::find_glossary_entry(&text[word.clone()]).filter(|_| get_text_rect(output, text, word).contains(pointer))
}
