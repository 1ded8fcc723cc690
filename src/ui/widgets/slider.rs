//! A slider over discrete values, with a text field for arbitrary values.

use egui::{Key, Margin, Stroke, TextEdit, Ui};

use super::{build_muted_text, draw_right_aligned_row, format_error};
use crate::base::Result;
use crate::output::figure::ColorRole;
use crate::ui::theme::{get_color, get_theme_colors};

pub struct Slider<'a, T> {
    pub label: &'a str,
    pub tooltip: &'a str,
    /// The selectable values, in ascending order.
    pub step_values: &'a [T],
    pub format_value: &'a dyn Fn(T) -> String,
    pub parse_value: &'a dyn Fn(&str) -> Result<T>,
}

/// The uncommitted text of the value field, or its last parse error.
#[derive(Clone, Default)]
struct PendingInput {
    uncommitted_text: Option<String>,
    error_message: Option<String>,
}

impl<T: Copy + PartialOrd> Slider<'_, T> {
    /// Draws the slider and returns the new value if the user changed it.
    pub fn draw_slider(&self, ui: &mut Ui, value: T) -> Option<T> {
        let id = ui.scope_id().with(self.label);
        let mut pending: PendingInput = ui.data(|data| data.get_temp(id)).unwrap_or_default();
        if ui.input(|input| input.pointer.any_click()) {
            pending.error_message = None;
        }
        let mut new_value = None;
        ui.vertical(|ui| {
            ui.spacing_mut().item_spacing.y = 2.0;
            ui.horizontal(|ui| {
                ui.label(self.label).on_hover_text(self.tooltip);
                new_value = draw_right_aligned_row(ui, |ui| self.draw_value_field(ui, id, value, &mut pending));
            });
            if let Some(dragged_value) = self.draw_track(ui, value) {
                pending.error_message = None;
                new_value = Some(dragged_value);
            }
            if let Some(error_message) = &pending.error_message {
                ui.label(build_muted_text(ui, error_message).color(get_color(ui, ColorRole::Error)));
            }
        });
        ui.data_mut(|data| data.insert_temp(id, pending));
        new_value
    }

    fn draw_value_field(&self, ui: &mut Ui, id: egui::Id, value: T, pending: &mut PendingInput) -> Option<T> {
        let formatted = (self.format_value)(value);
        let mut text = pending.uncommitted_text.take().unwrap_or_else(|| formatted.clone());
        let text_edit = TextEdit::singleline(&mut text)
            .id(id.with("field"))
            .align(egui::Align2::RIGHT_CENTER)
            .background_color(get_theme_colors(ui).control_fill);
        let output =
            text_edit.margin(Margin::symmetric(6, 3)).desired_width((ui.available_width() - 12.0).min(88.0)).show(ui);
        let field = &output.response;
        super::set_accessible_name(field, format!("{} value", self.label));
        if field.gained_focus() {
            super::select_all_text(&output);
        }
        if field.has_focus() {
            pending.uncommitted_text = Some(text);
            return None;
        }
        if !field.lost_focus() || text == formatted || ui.input(|input| input.key_pressed(Key::Escape)) {
            return None;
        }
        let parsed = (self.parse_value)(&text);
        pending.error_message = parsed.as_ref().err().map(format_error);
        parsed.ok()
    }

    fn draw_track(&self, ui: &mut Ui, value: T) -> Option<T> {
        let last_index = self.step_values.len().checked_sub(1).filter(|last_index| *last_index > 0)?;
        let initial_index = self.step_values.partition_point(|stop| *stop < value).min(last_index);
        let mut index = initial_index;
        let (accent, text) = (get_theme_colors(ui).get_accent_color(), get_color(ui, ColorRole::Text));
        ui.spacing_mut().slider_width = ui.available_width();
        ui.spacing_mut().interact_size.y = 16.0;
        let visuals = ui.visuals_mut();
        visuals.selection.bg_fill = accent;
        visuals.widgets.inactive.fg_stroke = Stroke::new(2.0, accent);
        visuals.widgets.hovered.fg_stroke = Stroke::new(2.5, accent);
        visuals.widgets.active.fg_stroke = Stroke::new(2.5, text);
        let response = ui.add(egui::Slider::new(&mut index, 0..=last_index).show_value(false).smart_aim(false));
        super::set_accessible_name(&response, format!("{} slider", self.label));
        (index != initial_index).then(|| self.step_values[index])
    }
}
