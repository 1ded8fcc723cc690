//! Reusable widgets and layout helpers.

pub mod plot;
mod slider;
pub mod window_size;

use egui::{Align, Button, Frame, Label, Layout, Margin, Response, RichText, Sense, Stroke, Ui, vec2};

use super::theme::{self, CORNER_RADIUS, SPACING_MEDIUM, SPACING_SMALL, get_color, get_theme_colors};
use crate::base::table::TextTable;
use crate::base::units::capitalize_first_letter;
use crate::output::figure::ColorRole;
pub use plot::{draw_diagram, draw_figure, draw_figure_with_summary, draw_legend};
pub use slider::Slider;
pub use window_size::{DEFAULT_WINDOW_SIZE, MIN_WINDOW_SIZE, WindowSizer};

pub fn build_muted_text(ui: &Ui, text: impl Into<String>) -> RichText {
    RichText::new(text).font(theme::get_small_font()).color(get_color(ui, ColorRole::Muted))
}

pub fn build_bold_text(text: impl Into<String>, size: f32) -> RichText {
    RichText::new(text).font(theme::get_bold_font(size))
}

/// Draws `text` as a small, muted, wrapping label.
pub fn draw_note(ui: &mut Ui, text: impl Into<String>) -> Response {
    draw_unjustified_text(ui, Label::new(build_muted_text(ui, text)).wrap())
}

/// Adds `text` without justification, which egui would apply to wrapped text in columns and menus.
fn draw_unjustified_text(ui: &mut Ui, text: impl egui::Widget) -> Response {
    if ui.layout().horizontal_justify() { ui.vertical(|ui| ui.add(text)).inner } else { ui.add(text) }
}

/// Draws `text` as the uppercase heading of a group of controls.
pub fn draw_heading(ui: &mut Ui, text: &str) -> Response {
    ui.label(
        build_bold_text(text.to_uppercase(), 10.5).extra_letter_spacing(0.8).color(get_color(ui, ColorRole::Muted)),
    )
}

/// Draws `text` on a background colored by `tint`.
pub fn draw_callout(ui: &mut Ui, tint: ColorRole, text: impl Into<egui::WidgetText>) {
    draw_tinted_label(ui, tint, Label::new(text.into()));
}

/// Draws a callout that responds to clicks.
pub fn draw_clickable_callout(ui: &mut Ui, tint: ColorRole, text: impl Into<RichText>) -> Response {
    draw_tinted_label(ui, tint, Label::new(text.into()).sense(Sense::click()))
        .on_hover_cursor(egui::CursorIcon::PointingHand)
}

/// Draws `error` as a callout, in the warning color if it is a skip and the error color otherwise.
pub fn draw_error(ui: &mut Ui, error: &crate::base::Error) {
    draw_callout(ui, if error.is_skip() { ColorRole::Cpu(0) } else { ColorRole::Error }, format_error(error));
}

fn draw_tinted_label(ui: &mut Ui, tint: ColorRole, label: Label) -> Response {
    let frame = Frame::new()
        .fill(get_theme_colors(ui).get_tint_color(tint))
        .corner_radius(CORNER_RADIUS)
        .inner_margin(Margin::symmetric(10, 8));
    let frame_response = frame.show(ui, |ui| {
        ui.set_width(ui.available_width());
        ui.add(label.wrap())
    });
    frame_response.inner
}

pub fn draw_badge(ui: &mut Ui, tint: ColorRole, text: &str) -> Response {
    let text = RichText::new(text).font(theme::get_small_font()).color(get_color(ui, tint));
    ui.add(
        Button::new(text)
            .fill(get_theme_colors(ui).get_tint_color(tint))
            .small()
            .sense(Sense::hover())
            .corner_radius(10),
    )
}

/// Builds the accent-colored button for a view's primary action.
pub fn build_primary_button(ui: &Ui, text: &str) -> Button<'static> {
    Button::new(build_bold_text(text, 13.0).color(get_color(ui, ColorRole::Background)))
        .fill(get_theme_colors(ui).get_accent_color())
}

/// Builds a button that has no background until hovered.
pub fn build_flat_button(text: impl Into<RichText>) -> Button<'static> {
    Button::new(text.into()).frame_when_inactive(false)
}

/// Draws a full-width selectable row, with `trailing_text` at its right end.
pub fn draw_list_item(ui: &mut Ui, is_selected: bool, text: impl Into<RichText>, trailing_text: RichText) -> Response {
    let button = Button::selectable(is_selected, text.into()).right_text(trailing_text).stroke(Stroke::NONE).truncate();
    draw_focus_ring(ui.add(button.min_size(vec2(ui.available_width(), 26.0))), ui)
}

fn draw_focus_ring(response: Response, ui: &Ui) -> Response {
    if response.has_focus() {
        ui.painter().rect_stroke(
            response.rect,
            CORNER_RADIUS,
            Stroke::new(1.5, get_theme_colors(ui).get_accent_color()),
            egui::StrokeKind::Inside,
        );
    }
    response
}

/// Draws a segmented control that sets `current`. Each of `options` is a value, a label and a tooltip.
pub fn draw_segmented_control<'a, T: PartialEq>(
    ui: &mut Ui,
    current: &mut T,
    options: impl IntoIterator<Item = (T, &'a str, &'a str)>,
) {
    let mut options: Vec<_> = options.into_iter().collect();
    if ui.layout().prefer_right_to_left() {
        options.reverse();
    }
    Frame::new().fill(get_theme_colors(ui).control_fill).corner_radius(CORNER_RADIUS + 1).inner_margin(2).show(
        ui,
        |ui| {
            ui.spacing_mut().item_spacing.x = 0.0;
            ui.spacing_mut().button_padding = vec2(SPACING_MEDIUM, 2.0);
            ui.spacing_mut().interact_size.y = 22.0;
            ui.horizontal(|ui| {
                for (value, label, tooltip) in options {
                    let is_selected = value == *current;
                    let text = RichText::new(label)
                        .size(12.5)
                        .color(get_color(ui, if is_selected { ColorRole::Text } else { ColorRole::Muted }));
                    let background =
                        if is_selected { get_theme_colors(ui).selected_fill } else { egui::Color32::TRANSPARENT };
                    let button = Button::new(text).selected(is_selected).fill(background).stroke(Stroke::NONE);
                    if draw_focus_ring(ui.add(button), ui).on_hover_text(tooltip).clicked() {
                        *current = value;
                    }
                }
            });
        },
    );
}

/// Draws a full-width labeled switch that toggles `is_on`.
pub fn draw_switch(ui: &mut Ui, is_on: &mut bool, label: &str) -> Response {
    let (rect, mut response) = ui.allocate_exact_size(vec2(ui.available_width(), 24.0), Sense::click());
    if response.clicked() {
        *is_on = !*is_on;
        response.mark_changed();
    }
    response
        .widget_info(|| egui::WidgetInfo::selected(egui::accesskit::Role::CheckBox, ui.is_enabled(), *is_on, label));
    let progress = ui.ctx().animate_bool_responsive(response.id, *is_on);
    let track = egui::Rect::from_min_size(rect.right_center() - vec2(34.0, 9.0), vec2(34.0, 18.0));
    let (painter, theme_colors) = (ui.painter(), get_theme_colors(ui));
    painter.text(
        rect.left_center(),
        egui::Align2::LEFT_CENTER,
        label,
        egui::TextStyle::Body.resolve(ui.style()),
        theme_colors.get_color(ColorRole::Text),
    );
    painter.rect_filled(
        track,
        9,
        theme_colors
            .get_color(ColorRole::Muted)
            .gamma_multiply(0.5)
            .lerp_to_gamma(theme_colors.get_accent_color(), progress),
    );
    painter.circle_filled(track.left_center() + vec2(9.0 + 16.0 * progress, 0.0), 7.0, egui::Color32::WHITE);
    draw_focus_ring(response.with_new_rect(rect.expand2(vec2(SPACING_SMALL, 0.0))), ui)
}

/// Sets the screen-reader `name` of a `widget` that has no visible label.
pub fn set_accessible_name(widget: &Response, name: impl Into<String>) {
    widget.ctx.accesskit_node_builder(widget.id, |node| node.set_label(name.into()));
}

/// Selects all text in `field`, so that typing replaces it.
pub fn select_all_text(field: &egui::text_edit::TextEditOutput) {
    let mut state = field.state.clone();
    state.cursor.set_char_range(Some(egui::text::CCursorRange::select_all(&field.galley)));
    state.store(&field.response.ctx, field.response.id);
}

/// Lays out `contents` from right to left at the right end of the row.
pub fn draw_right_aligned_row<R>(ui: &mut Ui, contents: impl FnOnce(&mut Ui) -> R) -> R {
    ui.with_layout(Layout::right_to_left(Align::Center), contents).inner
}

/// Lays out `contents` in a fixed `height`, so that subsequent widgets do not shift.
pub fn draw_fixed_height_region(ui: &mut Ui, height: f32, contents: impl FnOnce(&mut Ui)) {
    let (rect, _) = ui.allocate_exact_size(vec2(ui.available_width(), height.max(0.0)), Sense::hover());
    let mut inner = ui.new_child(egui::UiBuilder::new().max_rect(rect).layout(Layout::top_down(Align::Min)));
    contents(&mut inner);
}

/// Lays out `contents` with an initial `min_height`, and retains the maximum height used at the current width. This
/// avoids clipping and limits layout shifts.
pub fn draw_stable_height_region(ui: &mut Ui, name: &str, min_height: f32, contents: impl FnOnce(&mut Ui)) {
    let (id, width) = (ui.scope_id().with(name), ui.available_width());
    let cached_size = ui.data(|data| data.get_temp::<egui::Vec2>(id)).filter(|size| size.x == width);
    let content = ui.vertical(|ui| {
        ui.set_min_height(cached_size.map_or(min_height, |size| size.y));
        contents(ui);
    });
    ui.data_mut(|data| data.insert_temp(id, vec2(width, content.response.rect.height())));
}

/// Draws `text` as a link in the small font.
pub fn draw_link(ui: &mut Ui, text: impl Into<String>) -> Response {
    draw_unjustified_text(ui, egui::Link::new(RichText::new(text).font(theme::get_small_font())))
}

/// Draws `contents` in a centered column of at most `width`, inside a vertical scroll area.
pub fn draw_centered_page(ui: &mut Ui, width: f32, contents: impl FnOnce(&mut Ui)) {
    egui::CentralPanel::default().frame(theme::build_page_frame(ui).inner_margin(0)).show(ui, |ui| {
        egui::ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
            let side_margin = ((ui.available_width() - width) / 2.0).max(theme::SPACING_LARGE);
            let content_rect = ui.available_rect_before_wrap().shrink2(vec2(side_margin, 0.0));
            ui.scope_builder(egui::UiBuilder::new().max_rect(content_rect), |ui| {
                ui.add_space(side_margin.min(24.0));
                contents(ui);
                ui.add_space(24.0);
            });
        });
    });
}

/// Draws `contents` in a view's left sidebar.
pub fn draw_sidebar(ui: &mut Ui, contents: impl FnOnce(&mut Ui)) {
    let width = (0.2 * ui.available_width()).clamp(228.0, 264.0);
    draw_left_panel(ui, "sidebar", width, contents);
}

/// Draws `contents` in a scrollable left panel of fixed `width`.
pub fn draw_left_panel(ui: &mut Ui, name: &'static str, width: f32, contents: impl FnOnce(&mut Ui)) {
    let panel = egui::Panel::left(name)
        .exact_size(width)
        .resizable(false)
        .frame(theme::build_side_panel_frame(ui).inner_margin(0));
    let margin = Frame::new().inner_margin(theme::SPACING_LARGE);
    panel.show(ui, |ui| egui::ScrollArea::vertical().auto_shrink(false).show(ui, |ui| margin.show(ui, contents)));
}

pub fn draw_table(ui: &mut Ui, table: &TextTable) {
    egui::Grid::new(&table.header).spacing(vec2(24.0, 0.0)).show(ui, |ui| {
        for name in &table.header {
            draw_heading(ui, name);
        }
        ui.end_row();
        for row in &table.rows {
            for cell in row {
                ui.label(cell);
            }
            ui.end_row();
        }
    });
}

/// Formats the shortcut for `key` with the platform's modifier, such as Ctrl+S or, on macOS, Cmd+S.
pub fn format_shortcut(context: &egui::Context, key: egui::Key) -> String {
    egui::KeyboardShortcut::new(egui::Modifiers::COMMAND, key)
        .format(&egui::ModifierNames::NAMES, context.os().is_mac())
}

/// Formats `error` for display, capitalized and with a final period.
pub fn format_error(error: &crate::base::Error) -> String {
    match error {
        crate::base::Error::MissingParameters(names) => {
            format!("Your kernel needs a value for {}: set it with the kernel's sliders.", names.join(", "))
        }
        _ => capitalize_first_letter(error.to_string().trim_end_matches('.')) + ".",
    }
}

#[cfg(test)]
mod tests {
    use egui::os::OperatingSystem;

    /// Guards against egui switching to ⌘, which it does if the fonts contain all four macOS modifier glyphs.
    #[test]
    fn formats_shortcut_with_platform_modifier() {
        for (system, name) in [(OperatingSystem::Nix, "Ctrl+Enter"), (OperatingSystem::Mac, "Cmd+Enter")] {
            let mut harness = egui_kittest::Harness::builder().with_os(system).build_ui(|_| {});
            super::theme::install_theme(&harness.ctx);
            harness.step();
            assert_eq!(super::format_shortcut(&harness.ctx, egui::Key::Enter), name);
        }
    }
}
