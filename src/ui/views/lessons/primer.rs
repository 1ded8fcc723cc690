//! The primer page: a complete kernel next to a WGSL syntax table.

use egui::{RichText, Ui};

use super::prose::{draw_code_block, draw_paragraphs};
use super::{PageNavigation, draw_next_button};
use crate::course::{PRIMER_ID, Primer};
use crate::launch::Language;
use crate::ui::app::AppState;
use crate::ui::editor::CodeView;
use crate::ui::theme::{SPACING_LARGE, SPACING_MEDIUM, get_code_font};
use crate::ui::widgets::{self, build_bold_text, build_muted_text};

#[derive(Default)]
pub struct PrimerPage {
    code_view: CodeView,
}

impl PrimerPage {
    pub(super) fn draw_page(&mut self, ui: &mut Ui, app_state: &mut AppState, primer: &Primer) -> PageNavigation {
        let mut navigation = PageNavigation::Stay;
        widgets::draw_centered_page(ui, 980.0, |ui| {
            ui.spacing_mut().item_spacing = egui::vec2(SPACING_LARGE, SPACING_MEDIUM);
            ui.horizontal(|ui| {
                ui.label(build_bold_text(&primer.title, 24.0));
                navigation = draw_next_button(ui);
            });
            draw_paragraphs(ui, &primer.introduction);
            ui.columns_const(|[left, right]| {
                draw_code_block(left, &mut self.code_view, &primer.kernel_source, Language::Wgsl, 600.0, &|_| false);
                egui::Grid::new("rows")
                    .num_columns(2)
                    .striped(true)
                    .min_row_height(28.0)
                    .spacing(egui::vec2(SPACING_MEDIUM, 0.0))
                    .show(right, |ui| {
                        for [wgsl, description] in &primer.syntax_rows {
                            ui.add(egui::Label::new(RichText::new(wgsl).font(get_code_font()).size(11.0)).extend());
                            ui.add(egui::Label::new(build_muted_text(ui, description)).wrap());
                            ui.end_row();
                        }
                    });
            });
        });
        if navigation == PageNavigation::Next {
            app_state.session.work.get_progress_mut(PRIMER_ID).is_done = true;
        }
        navigation
    }
}
