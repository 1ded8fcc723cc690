//! The variant list: built-in variants followed by user kernels.

use egui::containers::menu::MenuButton;
use egui::{Button, ComboBox, Key, RichText, Sense, TextEdit, Ui, vec2};

use crate::launch::{Kernel, Language};
use crate::output::figure::ColorRole;
use crate::session::{TextId, UserKernel, View};
use crate::ui::app::{AppState, UiCommand};
use crate::ui::theme::{self, SPACING_MEDIUM, SPACING_SMALL, get_color};
use crate::ui::widgets::{self, build_flat_button, build_muted_text, draw_heading, draw_list_item, draw_note};
use crate::workloads::exercise::kernels::SOLUTION_ID;
use crate::workloads::{self, Settings};

const ICON_SIZE: f32 = 22.0;

#[derive(Default)]
pub struct VariantList {
    /// The id of the kernel being renamed and the uncommitted name.
    pending_rename: Option<(TextId, String)>,
    /// Kernels deleted since the window opened, newest last.
    deleted_kernels: Vec<UserKernel>,
}

impl VariantList {
    pub fn draw_list(&mut self, ui: &mut Ui, app_state: &mut AppState) {
        ui.horizontal(|ui| {
            draw_heading(ui, "Variant").on_hover_text("Each variant adds one optimisation to the previous one.");
            widgets::draw_right_aligned_row(ui, |ui| draw_language_selector(ui, app_state));
        });
        ui.scope(|ui| {
            ui.spacing_mut().item_spacing = vec2(0.0, 1.0);
            draw_builtin_variants(ui, app_state);
            for user_kernel in app_state.session.iter_listed_kernels().cloned().collect::<Vec<_>>() {
                ui.push_id(user_kernel.id.0, |ui| {
                    ui.horizontal(|ui| self.draw_kernel_row(ui, app_state, &user_kernel))
                });
            }
            let button =
                build_flat_button(RichText::new("+ Your kernel").color(theme::get_theme_colors(ui).get_accent_color()));
            MenuButton::from_button(button).ui(ui, |ui| draw_new_kernel_menu(ui, app_state));
            self.draw_restore_button(ui, app_state);
        });
    }

    fn draw_kernel_row(&mut self, ui: &mut Ui, app_state: &mut AppState, user_kernel: &UserKernel) {
        if let Some((id, name)) = self.pending_rename.as_mut().filter(|(id, _)| id.0 == user_kernel.id.0) {
            if let Some(is_accepted) = draw_name_field(ui, name) {
                if is_accepted {
                    rename_kernel(app_state, *id, name);
                }
                self.pending_rename = None;
            }
            return;
        }
        let is_selected =
            app_state.session.get_selected_kernel().is_some_and(|current| current.id.0 == user_kernel.id.0);
        let name = ui.allocate_ui(vec2(ui.available_width() - 2.0 * ICON_SIZE, 26.0), |ui| {
            draw_list_item(ui, is_selected, &user_kernel.name, RichText::default())
        });
        if name.inner.clicked() {
            app_state.session.select_user_kernel(user_kernel.id);
        }
        if name.inner.double_clicked() {
            self.pending_rename = Some((user_kernel.id, user_kernel.name.clone()));
        }
        if draw_visibility_toggle(ui, user_kernel, app_state.is_submitted(user_kernel), is_selected)
            && let Some(user_kernel) = app_state.session.find_kernel_mut(user_kernel.id)
        {
            user_kernel.is_hidden = !user_kernel.is_hidden;
        }
        ui.spacing_mut().button_padding.x = SPACING_SMALL;
        let (button, _) = MenuButton::from_button(build_flat_button("…").min_size(vec2(ICON_SIZE, ICON_SIZE)))
            .ui(ui, |ui| self.draw_kernel_menu(ui, app_state, user_kernel));
        widgets::set_accessible_name(&button, format!("Actions for {}", user_kernel.name));
    }

    fn draw_kernel_menu(&mut self, ui: &mut Ui, app_state: &mut AppState, user_kernel: &UserKernel) {
        apply_menu_style(ui);
        if ui.button("Rename").clicked() {
            self.pending_rename = Some((user_kernel.id, user_kernel.name.clone()));
        }
        if ui.button("Copy").clicked() {
            app_state.session.add_user_kernel(user_kernel.clone_detached());
        }
        if ui.button("Save as…").clicked() {
            app_state.push_command(UiCommand::ExportKernel(user_kernel.id));
        }
        let tooltip = "Write the kernel to a file for your own editor. gpulab reloads it on each save.";
        if ui.button("Edit outside").on_hover_text(tooltip).clicked() {
            let result = app_state.write_kernel_file(user_kernel);
            if let Some(path) = app_state.notifications.unwrap_or_notify(result) {
                ui.ctx().copy_text(path.display().to_string());
                app_state
                    .notifications
                    .notify_info(format!("Open {} in your editor. The path is on the clipboard.", path.display()));
            }
        }
        if user_kernel.linked_path.is_some()
            && ui.button("Stop watching its file").clicked()
            && let Some(user_kernel) = app_state.session.find_kernel_mut(user_kernel.id)
        {
            (user_kernel.linked_path, user_kernel.linked_source) = (None, None);
        }
        ui.menu_button("Move to", |ui| draw_move_to_workload_menu(ui, app_state, user_kernel));
        if ui.button("Delete").clicked() {
            self.deleted_kernels.extend(app_state.session.remove_user_kernel(user_kernel.id));
        }
    }

    fn draw_restore_button(&mut self, ui: &mut Ui, app_state: &mut AppState) {
        let Some(index) =
            self.deleted_kernels.iter().rposition(|user_kernel| app_state.session.is_in_active_list(user_kernel))
        else {
            return;
        };
        let label = build_muted_text(ui, format!("Restore “{}”", self.deleted_kernels[index].name));
        if ui.add(build_flat_button(label).truncate()).on_hover_text("Undo the deletion.").clicked() {
            app_state.session.add_user_kernel(self.deleted_kernels.remove(index));
        }
    }
}

fn apply_menu_style(ui: &mut Ui) {
    ui.spacing_mut().button_padding = vec2(SPACING_MEDIUM, SPACING_SMALL);
    ui.spacing_mut().item_spacing.y = 1.0;
    ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Extend);
}

fn draw_builtin_variants(ui: &mut Ui, app_state: &mut AppState) {
    let (active_settings, is_user_kernel) =
        (app_state.session.get_active_settings().clone(), app_state.session.get_selected_kernel().is_some());
    let has_seen_solution = app_state.session.work.get_progress(&active_settings.get_workload().id).has_seen_solution;
    let variants =
        active_settings.get_workload().variants.iter().filter(|variant| variant.id != SOLUTION_ID || has_seen_solution);
    for (number, variant) in (1..).zip(variants) {
        let row = draw_list_item(
            ui,
            !is_user_kernel && variant.id == active_settings.variant_id,
            variant.title,
            build_muted_text(ui, number.to_string()),
        );
        if row.on_hover_text(variant.rationale).clicked() {
            app_state.session.select_builtin_variant(variant.id);
        }
    }
}

/// Draws the variant list as a combo box.
pub fn draw_variant_menu(ui: &mut Ui, app_state: &mut AppState) {
    let menu = ComboBox::from_id_salt("version")
        .width(ui.available_width())
        .selected_text(app_state.get_editor_settings().get_title());
    let menu = menu.truncate().show_ui(ui, |ui| {
        ui.spacing_mut().item_spacing.y = 1.0;
        draw_builtin_variants(ui, app_state);
        let selected_id = app_state.session.get_selected_kernel().map(|user_kernel| user_kernel.id.0);
        for user_kernel in app_state.session.iter_listed_kernels().cloned().collect::<Vec<_>>() {
            if draw_list_item(
                ui,
                selected_id == Some(user_kernel.id.0),
                &user_kernel.name,
                build_muted_text(ui, "yours"),
            )
            .clicked()
            {
                app_state.session.select_user_kernel(user_kernel.id);
            }
        }
    });
    widgets::set_accessible_name(&menu.response, "Variant");
}

fn rename_kernel(app_state: &mut AppState, id: TextId, name: &str) {
    app_state.session.rename_user_kernel(id, name);
    if let Some(UserKernel { name: assigned_name, .. }) =
        app_state.session.find_kernel_mut(id).filter(|user_kernel| user_kernel.name != name.trim())
    {
        app_state
            .notifications
            .notify_info(format!("That name is taken, empty or too long, so the kernel is called “{assigned_name}”."));
    }
}

/// Draws the rename field. Returns `None` while editing, then `Some(true)` if committed or `Some(false)` if canceled.
fn draw_name_field(ui: &mut Ui, name: &mut String) -> Option<bool> {
    let output = TextEdit::singleline(name).margin(vec2(10.0, SPACING_SMALL)).desired_width(f32::INFINITY).show(ui);
    let field = &output.response;
    widgets::set_accessible_name(field, "Kernel name");
    if field.lost_focus() {
        return Some(!ui.input(|input| input.key_pressed(Key::Escape)));
    }
    if !field.has_focus() {
        field.request_focus();
        widgets::select_all_text(&output);
    }
    None
}

/// Draws an eye icon that indicates whether the kernel's curve is plotted. Returns whether it was clicked.
fn draw_visibility_toggle(ui: &mut Ui, user_kernel: &UserKernel, is_submitted: bool, is_selected: bool) -> bool {
    let button = ui.add_enabled(
        is_submitted,
        Button::new("").frame_when_inactive(false).min_size(vec2(ICON_SIZE, ICON_SIZE)).small().sense(Sense::click()),
    );
    widgets::set_accessible_name(&button, format!("Curve of {}", user_kernel.name));
    let (center, is_visible) = (button.rect.center(), is_submitted && (is_selected || !user_kernel.is_hidden));
    let color = get_color(ui, if is_visible { ColorRole::Text } else { ColorRole::Muted })
        .gamma_multiply(if is_submitted { 1.0 } else { 0.4 });
    ui.painter().add(egui::Shape::ellipse_stroke(center, vec2(6.5, 4.0), (1.2, color)));
    ui.painter().circle_filled(center, 1.8, color);
    if user_kernel.is_hidden {
        ui.painter().line_segment([center + vec2(-6.0, 6.0), center + vec2(6.0, -6.0)], (1.4, color));
    }
    let tooltip = if user_kernel.is_hidden {
        "Show its curve beside the others."
    } else {
        "Hide its curve, unless it is selected."
    };
    button.on_hover_text(tooltip).on_disabled_hover_text("It has a curve once it has run.").clicked()
}

/// Adds a copy of the selected variant to the user kernels.
pub fn copy_selected_variant(app_state: &mut AppState) {
    let active_settings = app_state.session.get_active_settings();
    let copy = match app_state.session.get_selected_kernel() {
        Some(user_kernel) => user_kernel.clone_detached(),
        None => {
            let base_name =
                if !active_settings.get_workload().has_reference() { "kernel" } else { active_settings.get_title() };
            UserKernel::new(
                &format!("My {base_name}"),
                active_settings,
                active_settings.get_kernel().map_or("", Kernel::get_text),
            )
        }
    };
    app_state.session.add_user_kernel(copy);
}

/// Draws the selector between the WGSL and CUDA sources of the built-in variants.
fn draw_language_selector(ui: &mut Ui, app_state: &mut AppState) {
    let options = [
        (Language::Wgsl, "WGSL", "Show and run the built-in kernels in WGSL."),
        (
            Language::Cuda,
            "CUDA",
            "Show and run them in CUDA C, on any GPU. A variant with no CUDA source stays in WGSL.",
        ),
    ];
    widgets::draw_segmented_control(ui, &mut app_state.session.view_state.language, options);
}

fn draw_new_kernel_menu(ui: &mut Ui, app_state: &mut AppState) {
    apply_menu_style(ui);
    if app_state.session.view_state.active_view == View::Blur {
        draw_note(ui, "A filter of your own, with no reference");
        for filter in &workloads::builtin::filters::FILTERS {
            if ui.button(filter.name).clicked() {
                let (name, value) = filter.initial_uniform;
                let settings = Settings::new(workloads::get_custom_workload()).with_parameter(name, value);
                app_state.session.add_user_kernel(UserKernel {
                    is_filter: true,
                    ..UserKernel::new(filter.name, &settings, filter.source)
                });
                app_state.run_user_kernel();
            }
        }
        ui.separator();
    }
    if ui.button(format!("A copy of “{}”", app_state.get_editor_settings().get_title())).clicked() {
        copy_selected_variant(app_state);
    }
    if ui.button("From a file…").clicked() {
        app_state.push_command(UiCommand::ShowOpenDialog);
    }
}

/// Draws a menu of the other workloads. Selecting one reassigns `user_kernel` to that workload, whose reference output
/// then validates it.
fn draw_move_to_workload_menu(ui: &mut Ui, app_state: &mut AppState, user_kernel: &UserKernel) {
    apply_menu_style(ui);
    for workload in workloads::list_workloads().iter().filter(|workload| **workload != user_kernel.get_workload()) {
        if ui.button(&workload.id).clicked() {
            let (settings, session) = (Settings::new(workload), &mut app_state.session);
            let UserKernel { variant_path: variant, .. } = UserKernel::new("", &settings, "");
            session.remove_user_kernel(user_kernel.id);
            session.view_state.active_view = View::Bench;
            *session.get_active_settings_mut() = settings;
            session.add_user_kernel(UserKernel {
                variant_path: variant,
                is_filter: false,
                entry_point: None,
                workgroup_counts: None,
                ..user_kernel.clone()
            });
            app_state.submitted_kernels.remove(&user_kernel.id.0);
        }
    }
}
