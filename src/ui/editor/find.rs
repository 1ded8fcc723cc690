//! The editor's find bar.

use std::ops::Range;

use egui::{Id, Key, Modifiers, TextEdit, Ui};

use super::keys;
use crate::ui::theme::{self, SPACING_SMALL};
use crate::ui::widgets::{self, build_flat_button, build_muted_text, draw_right_aligned_row};

const MAX_MATCH_COUNT: usize = 999;

#[derive(Default)]
pub struct FindBar {
    is_open: bool,
    query: String,
    current_match_index: usize,
}

impl FindBar {
    /// Returns the byte ranges in `text` that match `query`, ignoring ASCII case.
    pub fn find_matches(&self, text: &str) -> Vec<Range<usize>> {
        if !self.is_open || self.query.is_empty() {
            return Vec::new();
        }
        let (text, query) = (text.to_ascii_lowercase(), self.query.to_ascii_lowercase());
        text.match_indices(&query)
            .map(|(offset, matched)| offset..offset + matched.len())
            .take(MAX_MATCH_COUNT)
            .collect()
    }

    /// Returns the byte range of the match at `current_match_index`.
    pub fn find_current_match(&self, text: &str) -> Option<Range<usize>> {
        self.find_matches(text).get(self.current_match_index).cloned()
    }

    /// Draws the bar for the text widget `editor_id` after its shortcut is pressed. Returns a byte offset to scroll
    /// into view.
    pub fn draw_find_bar(&mut self, ui: &mut Ui, editor_id: Id, text: &str) -> Option<usize> {
        let field_id = editor_id.with("find");
        let is_shortcut_pressed = ui.input_mut(|input| input.consume_key(Modifiers::COMMAND, Key::F));
        if is_shortcut_pressed {
            let selected = keys::get_selection(ui, editor_id, text).map(|range| &text[range]);
            if let Some(selected_text) =
                selected.filter(|selected_text| !selected_text.is_empty() && !selected_text.contains('\n'))
            {
                selected_text.clone_into(&mut self.query);
            }
            self.is_open = true;
            keys::set_selection(ui, field_id, &self.query, 0..self.query.len());
            ui.memory_mut(|memory| memory.request_focus(field_id));
        }
        if !self.is_open {
            return None;
        }
        let match_count = self.find_matches(text).len();
        // Match indices wrap around, so stepping back by 1 equals stepping forward by `match_count - 1`.
        let backward_step = match_count.saturating_sub(1);
        let (mut step, mut has_query_changed, mut should_close) = (0, is_shortcut_pressed, false);
        ui.horizontal(|ui| {
            draw_right_aligned_row(ui, |ui| {
                ui.spacing_mut().item_spacing.x = SPACING_SMALL;
                should_close = ui.add(build_flat_button("Close")).clicked();
                for (icon, name, delta) in [("↓", "Next match", 1), ("↑", "Previous match", backward_step)] {
                    let button = ui.add(build_flat_button(icon));
                    widgets::set_accessible_name(&button, name);
                    if button.clicked() {
                        step += delta;
                    }
                }
                ui.label(build_muted_text(
                    ui,
                    format!("{} of {match_count}", match_count.min(self.current_match_index + 1)),
                ));
                let text_edit = TextEdit::singleline(&mut self.query).id(field_id).hint_text("Find").return_key(None);
                let response = ui.add(
                    text_edit.background_color(theme::get_theme_colors(ui).control_fill).desired_width(f32::INFINITY),
                );
                widgets::set_accessible_name(&response, "Find");
                has_query_changed |= response.changed();
                // Test Shift+Enter first, because the unmodified Enter pattern also matches it.
                for (modifiers, delta) in [(Modifiers::SHIFT, backward_step), (Modifiers::NONE, 1)] {
                    if response.has_focus() && ui.input_mut(|input| input.consume_key(modifiers, Key::Enter)) {
                        step += delta;
                    }
                }
                should_close |= response.lost_focus() && ui.input(|input| input.key_pressed(Key::Escape));
            });
        });
        let start_index = if has_query_changed { 0 } else { self.current_match_index };
        self.current_match_index = (start_index + step) % match_count.max(1);
        let current_match = self.find_current_match(text);
        if should_close {
            self.is_open = false;
            if let Some(range) = current_match.clone() {
                keys::set_selection(ui, editor_id, text, range);
            }
            ui.memory_mut(|memory| memory.request_focus(editor_id));
        }
        current_match.filter(|_| has_query_changed || step > 0).map(|range| range.start)
    }
}
