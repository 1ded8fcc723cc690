//! A table of one variable's value in every thread.

use egui::{Button, ComboBox, RichText, Ui, vec2};

use crate::inspect::{Playback, PlaybackCursor, ThreadVariable};
use crate::ui::memo::Memo;
use crate::ui::theme::{self, SPACING_SMALL};
use crate::ui::widgets::{self, build_muted_text, draw_heading};

#[derive(Default)]
pub struct LaneTable {
    variables: Memo<(), Vec<ThreadVariable>>,
    /// The variable chosen by the user. If `None`, the most recently assigned variable is displayed.
    selected_variable: Option<ThreadVariable>,
    thread_values: Memo<(ThreadVariable, usize), Vec<Option<String>>>,
}

impl LaneTable {
    /// Draws the table. Clicking a value sets `cursor.thread` to its thread.
    pub fn draw_table(&mut self, ui: &mut Ui, playback: &Playback, cursor: &mut PlaybackCursor) {
        let variables = self.variables.get_or_compute_value((), || playback.list_variables());
        let last_assigned = playback
            .get_executed_steps(cursor.step_index)
            .iter()
            .rev()
            .find_map(|step| playback.get_site(step).get_assigned_variable());
        let Some(displayed_variable) = self.selected_variable.clone().or(last_assigned).or(variables.first().cloned())
        else {
            return;
        };
        let format_name = |variable: &ThreadVariable| {
            if variable.function_name == playback.entry_point {
                variable.name.clone()
            } else {
                format!("{}, in {}", variable.name, variable.function_name)
            }
        };
        ui.horizontal(|ui| {
            draw_heading(ui, "In every thread");
            let menu =
                ComboBox::from_id_salt("variable").selected_text(format_name(&displayed_variable)).show_ui(ui, |ui| {
                    for variable in variables {
                        ui.selectable_value(&mut self.selected_variable, Some(variable.clone()), format_name(variable));
                    }
                });
            widgets::set_accessible_name(&menu.response, "Variable");
        });
        let values = self.thread_values.get_or_compute_value((displayed_variable.clone(), cursor.step_index), || {
            playback.format_values_by_thread(&displayed_variable, cursor.step_index)
        });
        let max_chars = values.iter().flatten().map(|value| value.chars().count()).max().unwrap_or(1);
        let max_columns = ((ui.available_width() - 48.0) / (7.0 * max_chars as f32 + 12.0)) as usize;
        let column_count = 1 << max_columns.clamp(1, 16).ilog2();
        let cell_size = vec2((ui.available_width() - 48.0) / column_count as f32, 18.0);
        ui.spacing_mut().item_spacing = vec2(0.0, 0.0);
        ui.spacing_mut().interact_size.y = cell_size.y;
        ui.spacing_mut().button_padding = vec2(2.0, 0.0);
        let scroll =
            egui::ScrollArea::vertical().id_salt("lanes").max_height(8.0 * cell_size.y).auto_shrink([false, true]);
        scroll.show_rows(ui, cell_size.y, values.len().div_ceil(column_count), |ui, rows| {
            for (row, values) in values.chunks(column_count).enumerate().take(rows.end).skip(rows.start) {
                ui.horizontal(|ui| {
                    ui.add_sized(
                        vec2(36.0, cell_size.y),
                        egui::Label::new(build_muted_text(ui, (row * column_count).to_string())),
                    );
                    for (thread, value) in ((row * column_count) as u32..).zip(values) {
                        let text = RichText::new(value.as_deref().unwrap_or("–")).font(theme::get_code_font());
                        let button = ui.add(
                            Button::selectable(thread == cursor.thread, text).min_size(cell_size).corner_radius(3),
                        );
                        if button.on_hover_text(format!("Thread {thread}")).clicked() {
                            cursor.thread = thread;
                        }
                    }
                });
            }
        });
        ui.spacing_mut().item_spacing.y = SPACING_SMALL;
        ui.add_space(theme::SPACING_MEDIUM);
    }
}
