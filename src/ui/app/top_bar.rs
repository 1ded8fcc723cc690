//! The top bar: view tabs, adapter information and global commands.

use egui::{Key, KeyboardShortcut, Label, Margin, Modifiers, RichText, Sense, Ui, vec2};

use super::commands::UiCommand;
use super::state::AppState;
use crate::output::figure::ColorRole;
use crate::session::{Theme, View};
use crate::ui::theme::{self, SPACING_LARGE, SPACING_MEDIUM, get_color, get_theme_colors};
use crate::ui::widgets::{
    build_bold_text, build_flat_button, build_muted_text, build_primary_button, draw_badge, draw_right_aligned_row,
    format_error, format_shortcut,
};

const BAR_HEIGHT: f32 = 48.0;

const VIEW_TABS: [(View, &str, &str); 7] = [
    (View::Bench, "Bench", "Time a workload on the CPU and the GPU."),
    (View::Blur, "Blur", "Blur a photo with a compute shader, or run your own filter on it."),
    (View::Inspect, "Inspect", "See which thread accesses which element, and find errors."),
    (View::Device, "Device", "This machine's limits and ceilings."),
    (View::Lessons, "Lessons", "Guided experiments."),
    (View::Notebook, "Notebook", "Your report: figures, photos, code and your own words."),
    (View::Compare, "Compare", "The result files that you opened."),
];

pub fn draw_top_bar(ui: &mut Ui, app_state: &mut AppState, has_comparison: bool) {
    let is_pressed =
        |key| ui.input_mut(|input| input.consume_shortcut(&KeyboardShortcut::new(Modifiers::COMMAND, key)));
    if is_pressed(Key::Q) {
        ui.ctx().send_viewport_cmd(egui::ViewportCommand::Close);
    }
    for (key, command) in [(Key::O, UiCommand::ShowOpenDialog), (Key::S, UiCommand::ExportView)] {
        if is_pressed(key) {
            app_state.push_command(command);
        }
    }
    let frame = theme::build_side_panel_frame(ui).inner_margin(Margin::symmetric(SPACING_LARGE as i8, 0));
    let bar = egui::Panel::top("top bar").exact_size(BAR_HEIGHT).resizable(false).frame(frame).show(ui, |ui| {
        ui.horizontal_centered(|ui| {
            draw_logo(ui);
            ui.spacing_mut().item_spacing.x = 2.0;
            for (view, name, tooltip) in
                VIEW_TABS.into_iter().filter(|(view, ..)| has_comparison || *view != View::Compare)
            {
                let is_active = app_state.session.view_state.active_view == view;
                let tab = ui.add(build_flat_button(
                    RichText::new(name)
                        .color(get_color(ui, if is_active { ColorRole::Text } else { ColorRole::Muted })),
                ));
                if is_active {
                    let bottom = ui.max_rect().bottom();
                    ui.painter().hline(
                        tab.rect.shrink(SPACING_MEDIUM).x_range(),
                        bottom - 1.5,
                        (2.0, get_theme_colors(ui).get_accent_color()),
                    );
                }
                if tab.on_hover_text(tooltip).clicked() {
                    app_state.session.view_state.active_view = view;
                }
            }
            draw_right_aligned_row(ui, |ui| draw_toolbar(ui, app_state));
        });
    });
    if let Some((completed_count, total_count)) = app_state.scheduler.measurement_worker.get_progress() {
        let rect = bar.response.rect;
        let progress_range =
            rect.left()..=rect.left() + rect.width() * (completed_count + 1) as f32 / (total_count + 1) as f32;
        ui.painter().hline(progress_range, rect.top() + 1.0, (2.0, get_theme_colors(ui).get_accent_color()));
    }
}

/// Draws the logo: a 2×2 thread grid whose last thread is colored as an excess thread.
fn draw_logo(ui: &mut Ui) {
    let (rect, _) = ui.allocate_exact_size(vec2(18.0, 18.0), Sense::hover());
    for (corner, tint) in [
        ([0.0, 0.0], ColorRole::Gpu(0)),
        ([10.0, 0.0], ColorRole::Gpu(0)),
        ([0.0, 10.0], ColorRole::Gpu(0)),
        ([10.0, 10.0], ColorRole::Cpu(0)),
    ] {
        ui.painter().rect_filled(
            egui::Rect::from_min_size(rect.min + corner.into(), vec2(8.0, 8.0)),
            2,
            get_color(ui, tint),
        );
    }
    ui.label(build_bold_text("gpulab", 16.0));
    ui.add_space(SPACING_LARGE);
}

fn draw_toolbar(ui: &mut Ui, app_state: &mut AppState) {
    let tooltip =
        format!("Save or copy a figure, its data, the report or the session ({}).", format_shortcut(ui.ctx(), Key::S));
    if ui.add(build_primary_button(ui, "Export…")).on_hover_text(tooltip).clicked() {
        app_state.push_command(UiCommand::ExportView);
    }
    ui.add_space(SPACING_MEDIUM);
    let tooltip = format!(
        "Open an image, a session, a lesson, a kernel or result files ({}).",
        format_shortcut(ui.ctx(), Key::O)
    );
    if ui.add(build_flat_button("Open…")).on_hover_text(tooltip).clicked() {
        app_state.push_command(UiCommand::ShowOpenDialog);
    }
    let (name, other_theme) = if ui.visuals().dark_mode { ("Light", Theme::Light) } else { ("Dark", Theme::Dark) };
    if ui
        .add(build_flat_button(name).min_size(vec2(52.0, 0.0)))
        .on_hover_text("Switch the theme. Exported figures are always on white.")
        .clicked()
    {
        app_state.session.view_state.theme = Some(other_theme);
    }
    let pause_label = if app_state.scheduler.is_paused {
        RichText::new("Resume").color(get_color(ui, ColorRole::Cpu(0)))
    } else {
        "Pause".into()
    };
    if ui
        .add(build_flat_button(pause_label).min_size(vec2(70.0, 0.0)))
        .on_hover_text("While paused, nothing is measured.")
        .clicked()
    {
        app_state.scheduler.is_paused = !app_state.scheduler.is_paused;
    }
    ui.spacing_mut().item_spacing.x = SPACING_MEDIUM;
    ui.add_space(SPACING_MEDIUM);
    if let Some(error) = app_state.autosave.as_ref().and_then(|autosave| autosave.last_error()) {
        draw_badge(ui, ColorRole::Error, "not saved").on_hover_text(format_error(error));
    }
    for caveat in app_state.machine_info.list_caveats() {
        draw_badge(ui, ColorRole::Cpu(1), caveat).on_hover_text(
            "A software adapter runs kernels on the CPU, and a debug build slows the CPU down. Results are still \
             checked.",
        );
    }
    if ui.available_width() > 60.0 {
        ui.add(Label::new(build_muted_text(ui, app_state.machine_info.adapter.format_label())).truncate())
            .on_hover_text(app_state.machine_info.describe_hardware());
    }
}
