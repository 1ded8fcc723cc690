//! The list of course pages with their completion status.

use egui::{Rect, RichText, Stroke, Ui, vec2};

use crate::course::{Chapter, CoursePage};
use crate::output::figure::ColorRole;
use crate::ui::app::{AppState, UiCommand};
use crate::ui::theme::{SPACING_MEDIUM, get_color};
use crate::ui::widgets::{
    build_flat_button, build_muted_text, draw_heading, draw_left_panel, draw_list_item, draw_right_aligned_row,
};

/// Draws the page list. If `should_scroll`, scrolls the row of `current_page_id` into view.
pub fn draw_page_list(
    ui: &mut Ui,
    app_state: &mut AppState,
    chapters: &[Chapter],
    current_page_id: &str,
    should_scroll: bool,
) {
    let width = (0.25 * ui.available_width()).clamp(240.0, 330.0);
    draw_left_panel(ui, "lessons", width, |ui| {
        ui.spacing_mut().item_spacing.y = 0.0;
        for chapter in chapters.iter().filter(|chapter| !chapter.pages.is_empty()) {
            let completed_count =
                chapter.pages.iter().filter(|page| app_state.session.work.get_progress(page.get_id()).is_done).count();
            ui.horizontal(|ui| {
                draw_heading(ui, chapter.title);
                draw_right_aligned_row(ui, |ui| {
                    ui.label(build_muted_text(ui, format!("{completed_count} of {}", chapter.pages.len())))
                });
            });
            for page in &chapter.pages {
                let row = draw_page_row(
                    ui,
                    page,
                    page.get_id() == current_page_id,
                    app_state.session.work.get_progress(page.get_id()).is_done,
                );
                if should_scroll && page.get_id() == current_page_id {
                    row.scroll_to_me(None);
                }
                if row.clicked() {
                    page.get_id().clone_into(&mut app_state.session.view_state.course_page_id);
                    ui.ctx().request_repaint();
                }
            }
            ui.add_space(SPACING_MEDIUM);
        }
        if ui.add(build_flat_button(build_muted_text(ui, "Open a lesson or an exercise…"))).clicked() {
            app_state.push_command(UiCommand::ShowOpenDialog);
        }
    });
}

/// Draws a row with a circle for a lesson or a square for an exercise, filled if `is_done`.
fn draw_page_row(ui: &mut Ui, page: &CoursePage, is_selected: bool, is_done: bool) -> egui::Response {
    let is_exercise = matches!(page, CoursePage::Exercise(_));
    let row = ui.scope(|ui| {
        ui.spacing_mut().button_padding.x = 10.0;
        draw_list_item(ui, is_selected, format!("\u{2003}\u{2002}{}", page.get_title()), RichText::default())
    });
    let icon_rect = Rect::from_center_size(row.inner.rect.left_center() + vec2(14.0, 0.0), vec2(10.0, 10.0));
    let color = get_color(ui, if is_done { ColorRole::Success } else { ColorRole::Muted });
    let fill = if is_done { color } else { egui::Color32::TRANSPARENT };
    ui.painter().rect(
        icon_rect,
        if is_exercise { 2 } else { 5 },
        fill,
        Stroke::new(1.2, color),
        egui::StrokeKind::Inside,
    );
    let kind = if is_exercise { "An exercise" } else { "A lesson" };
    row.inner.on_hover_text(format!("{kind}{}: {}", if is_done { ", done" } else { "" }, page.get_title()))
}
