//! Input fields for a custom kernel: array files, entry point and grid size.

use std::path::Path;

use egui::{ComboBox, Key, TextEdit, Ui, vec2};

use crate::base::extent::parse_workgroup_grid;
use crate::base::units;
use crate::io::files;
use crate::launch::{Kernel, Language};
use crate::ui::app::{AppState, ArrayFileSlot, QuitPolicy, TaskEvent};
use crate::ui::theme::{self, SPACING_MEDIUM};
use crate::ui::widgets::{self, build_flat_button, draw_right_aligned_row};

/// Width of the label column. `NARROW_LABEL_WIDTH` replaces it in a narrow pane.
const LABEL_WIDTH: f32 = 128.0;
const NARROW_LABEL_WIDTH: f32 = 82.0;

pub fn draw_array_fields(ui: &mut Ui, app_state: &mut AppState, slots: &[ArrayFileSlot]) {
    let Some(user_kernel) = app_state.session.get_selected_kernel().cloned() else { return };
    ui.spacing_mut().interact_size.y = 22.0;
    draw_launch_fields(ui, app_state);
    for slot in slots {
        let (role, placeholder) =
            if slot.is_expected_output { ("Expected", "not checked") } else { ("Input", "seeded data") };
        let label = format!("{role} {}", slot.array_name);
        draw_labeled_row(ui, &label, |ui| {
            let tooltip = "A .npy or .npz file, or an image. Files can be dropped, too.";
            if ui.add(build_flat_button("Browse…")).on_hover_text(tooltip).clicked() {
                let slot = slot.clone();
                let pick_file = move || Ok(TaskEvent::ArrayFilePicked(slot, rfd::FileDialog::new().pick_file()));
                app_state.tasks.spawn_task(QuitPolicy::Detach, pick_file);
            }
            let path = slot.get_path(&user_kernel).map_or("", String::as_str);
            if let Some(input) = draw_text_field(ui, &label, [path, &files::get_file_name(path.as_ref())], placeholder)
            {
                app_state.set_array_file(slot, (!input.is_empty()).then_some(Path::new(&input)));
            }
        });
    }
}

/// Draws the entry point and grid fields, if the launch is inferred.
pub fn draw_launch_fields(ui: &mut Ui, app_state: &mut AppState) {
    let Some(user_kernel) =
        app_state.session.get_selected_kernel().filter(|user_kernel| !user_kernel.is_filter).cloned()
    else {
        return;
    };
    let settings = app_state.get_control_settings();
    let is_inferred = |kernel: &&Kernel| {
        !kernel.has_script() && (settings.get_workload().has_kernel_defined_arrays() || !kernel.inherits_script())
    };
    let Some(kernel) = settings.get_kernel().filter(is_inferred) else { return };
    let (mut entry_point, mut workgroup_counts, entry_point_names) =
        (user_kernel.entry_point.clone(), user_kernel.workgroup_counts, kernel.list_entry_point_names());
    if kernel.detect_language() == Language::Cuda {
        draw_kernel_selector(ui, &mut entry_point, &entry_point_names);
    } else if entry_point_names.len() > 1 || entry_point.is_some() {
        draw_labeled_row(ui, "Entry point", |ui| {
            ComboBox::from_id_salt("entry").selected_text(entry_point.as_deref().unwrap_or("main")).show_ui(ui, |ui| {
                for name in entry_point_names {
                    ui.selectable_value(&mut entry_point, Some(name.clone()), name);
                }
            });
        });
    }
    let grid_label = format!("{}s", units::capitalize_first_letter(kernel.detect_language().get_terms().workgroup));
    draw_labeled_row(ui, &grid_label, |ui| {
        let text = workgroup_counts.map(|[x, y, z]| format!("{x}x{y}x{z}")).unwrap_or_default();
        match draw_text_field(ui, &grid_label, [&text; 2], "inferred, or such as 4x4") {
            Some(input) if input.is_empty() => workgroup_counts = None,
            Some(input) => {
                workgroup_counts =
                    app_state.notifications.unwrap_or_notify(parse_workgroup_grid(&input)).or(workgroup_counts)
            }
            None => {}
        }
    });
    if let Some(user_kernel) = app_state.session.get_selected_kernel_mut() {
        (user_kernel.entry_point, user_kernel.workgroup_counts) = (entry_point, workgroup_counts);
    }
}

/// Draws a menu of the CUDA kernels in `entry_point_names`, and a text field for `entry_point`, which accepts template
/// arguments.
fn draw_kernel_selector(ui: &mut Ui, entry_point: &mut Option<String>, entry_point_names: &[String]) {
    let draw_name_field = |ui: &mut Ui, entry_point: &mut Option<String>| {
        let text = entry_point.clone().unwrap_or_default();
        let hint = if let [only_entry_point] = entry_point_names { only_entry_point } else { "such as reduce<256>" };
        if let Some(input) = draw_text_field(ui, "Kernel", [&text; 2], hint) {
            *entry_point = Some(input).filter(|input| !input.is_empty());
        }
    };
    // In a narrow pane, the label and the menu would leave too little width for a name.
    let has_separate_row = is_narrow(ui);
    draw_labeled_row(ui, "Kernel", |ui| {
        ui.menu_button("Choose", |ui| {
            for name in entry_point_names {
                ui.selectable_value(entry_point, Some(name.clone()), name);
            }
        });
        if !has_separate_row {
            draw_name_field(ui, entry_point);
        }
    });
    if has_separate_row {
        draw_name_field(ui, entry_point);
    }
}

fn is_narrow(ui: &Ui) -> bool {
    ui.available_width() < 2.5 * LABEL_WIDTH
}

fn draw_labeled_row(ui: &mut Ui, label: &str, contents: impl FnOnce(&mut Ui)) {
    ui.horizontal(|ui| {
        let label_width = if is_narrow(ui) { NARROW_LABEL_WIDTH } else { LABEL_WIDTH };
        let name = ui.label(label);
        ui.add_space((label_width - name.rect.width() - SPACING_MEDIUM).max(0.0));
        draw_right_aligned_row(ui, contents);
    });
}

/// Draws a field that displays `full_text` while focused and `short_text` otherwise. Returns the new text when editing
/// ends.
fn draw_text_field(ui: &mut Ui, label: &str, [full_text, short_text]: [&str; 2], hint: &str) -> Option<String> {
    let id = egui::Id::unique(("launch field", label));
    let pending_text: Option<String> = ui.data_mut(|data| data.remove_temp(id));
    let was_editing = pending_text.is_some();
    let mut text =
        pending_text.unwrap_or_else(|| if full_text.is_empty() { String::new() } else { short_text.to_owned() });
    let text_edit = TextEdit::singleline(&mut text).id(id).hint_text(hint).margin(vec2(6.0, 3.0));
    let response =
        ui.add(text_edit.background_color(theme::get_theme_colors(ui).control_fill).desired_width(f32::INFINITY));
    widgets::set_accessible_name(&response, format!("{label} value"));
    if response.has_focus() {
        ui.data_mut(|data| {
            data.insert_temp(id, if was_editing || response.changed() { text } else { full_text.to_owned() })
        });
        return None;
    }
    let is_accepted = was_editing && text != full_text && !ui.input(|input| input.key_pressed(Key::Escape));
    is_accepted.then(|| text.trim().trim_matches('"').to_owned())
}
