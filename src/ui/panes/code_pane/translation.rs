//! Displays a CUDA kernel above its generated WGSL. Hovering over a line highlights the corresponding lines in both.

use egui::{Id, Rect, ScrollArea, Ui};

use crate::launch::Language;
use crate::output::figure::ColorRole;
use crate::ui::app::AppState;
use crate::ui::editor::{CodeDecoration, CodeView};
use crate::ui::theme::{self, SPACING_SMALL};
use crate::ui::widgets::{draw_note, format_error};

const PANE_LANGUAGES: [Language; 2] = [Language::Cuda, Language::Wgsl];

#[derive(Default)]
pub struct TranslationView {
    code_views: [CodeView; 2],
    /// The one-based number of the highlighted CUDA line, or 0 for none.
    highlighted_line: usize,
    /// Index of the pane with a pending scroll to `highlighted_line`.
    pending_scroll_pane: Option<usize>,
}

impl TranslationView {
    pub fn draw_view(&mut self, ui: &mut Ui, app_state: &mut AppState) {
        let plan = app_state.get_or_build_plan(&app_state.get_editor_settings());
        let shader = match &*plan {
            Ok(launch_plan) => launch_plan.get_shader(),
            Err(error) => return drop(draw_note(ui, format!("There is no WGSL yet. {}", format_error(error)))),
        };
        let top_panel = egui::Panel::top("translated from").default_size(0.4 * ui.available_height()).resizable(true);
        top_panel
            .frame(theme::build_side_panel_frame(ui).inner_margin(0))
            .show(ui, |ui| self.draw_source_pane(ui, 0, shader.get_source_text(), &|line| line));
        ui.add_space(SPACING_SMALL);
        draw_note(ui, "The WGSL that runs. Point at a line to see its match.");
        self.draw_source_pane(ui, 1, &shader.source, &|line| shader.get_source_line(line));
    }

    /// Draws one pane. `to_source_line` maps a line number of `text` to its CUDA line number.
    fn draw_source_pane(
        &mut self,
        ui: &mut Ui,
        pane_index: usize,
        text: &str,
        to_source_line: &dyn Fn(usize) -> usize,
    ) {
        let highlighted_line = self.highlighted_line;
        let is_highlighted = |line: usize| highlighted_line > 0 && to_source_line(line) == highlighted_line;
        ScrollArea::vertical().id_salt(("translation", pane_index)).auto_shrink(false).show(ui, |ui| {
            let line_tint = &|line, _: &str| is_highlighted(line).then_some(ColorRole::Gpu(0));
            let decoration = CodeDecoration::new(PANE_LANGUAGES[pane_index], line_tint);
            let line_rects = self.code_views[pane_index].draw_code(
                ui,
                Id::unique(("translation", pane_index)),
                &mut text.trim_end(),
                decoration,
            );
            let numbered_lines = || (1..).zip(line_rects.iter().copied());
            if self.pending_scroll_pane == Some(pane_index) {
                self.pending_scroll_pane = None;
                if let Some((_, first_rect)) = numbered_lines().find(|(line, _)| is_highlighted(*line)) {
                    ui.scroll_to_rect(first_rect.expand2(egui::vec2(0.0, 40.0)), None);
                }
            }
            let is_hovered = |(_, rect): &(usize, Rect)| ui.rect_contains_pointer(*rect);
            if let Some(line) = numbered_lines()
                .find(is_hovered)
                .map(|(line, _)| to_source_line(line))
                .filter(|line| *line != highlighted_line)
            {
                (self.highlighted_line, self.pending_scroll_pane) = (line, Some(1 - pane_index));
                ui.ctx().request_repaint();
            }
        });
    }
}
