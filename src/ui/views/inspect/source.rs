//! The kernel source, annotated with the selected thread's values or each line's memory access cost.

use egui::{Button, Rect, RichText, Ui, vec2};

use super::requests::RequestSelection;
use super::{InspectTab, InspectView};
use crate::base::units;
use crate::inspect::{Inspection, MODEL_NOTE, SiteStats};
use crate::output::figure::ColorRole;
use crate::ui::app::AppState;
use crate::ui::editor::Editor;
use crate::ui::theme::{self, get_color};
use crate::ui::widgets::{draw_note, draw_right_aligned_row};

/// Width of the annotation column to the right of the source, in points.
const MARGIN_WIDTH: f32 = 164.0;

impl InspectView {
    pub(super) fn draw_source(
        &mut self,
        ui: &mut Ui,
        app_state: &mut AppState,
        editor: &mut Editor,
        inspection: Option<&Inspection>,
    ) {
        let (cursor, tab) = (self.step_player.cursor, self.active_tab);
        ui.horizontal(|ui| {
            draw_right_aligned_row(ui, |ui| {
                editor.draw_run_button(ui, app_state);
                ui.with_layout(egui::Layout::top_down(egui::Align::Min), |ui| match tab {
                    InspectTab::Steps => {
                        draw_note(ui, format!("Beside each line: what thread {} last did there.", cursor.thread))
                    }
                    InspectTab::Memory => draw_note(ui, "Beside each line: its cost, in a model of a 32-wide GPU.")
                        .on_hover_text(MODEL_NOTE),
                });
            });
        });
        let current_line = inspection.and_then(|Inspection { playback, sites, .. }| match tab {
            InspectTab::Steps => Some(playback.get_site(playback.steps.get(cursor.step_index)?).line),
            InspectTab::Memory => Some(sites.get(self.memory_tab.selection?.site_index)?.line),
        });
        let findings = inspection.map_or(&[][..], |inspection| &inspection.findings);
        let has_finding =
            |line| findings.iter().any(|finding| finding.line == line || finding.other_line == Some(line));
        let line_tint = |line, _: &str| {
            if current_line == Some(line) {
                Some(ColorRole::Gpu(0))
            } else {
                has_finding(line).then_some(ColorRole::Error)
            }
        };
        editor.draw_editor(ui, app_state, MARGIN_WIDTH, &line_tint, |ui, line_rects| {
            if let Some(rect) = current_line
                .filter(|line| self.scrolled_line != Some(*line))
                .and_then(|line| get_line_rect(line_rects, line))
            {
                ui.scroll_to_rect(rect.expand2(vec2(0.0, 40.0)), None);
            }
            self.scrolled_line = current_line;
            match (inspection, tab) {
                (Some(inspection), InspectTab::Steps) => self.draw_thread_values(ui, inspection, line_rects),
                (Some(inspection), InspectTab::Memory) => self.draw_access_costs(ui, &inspection.sites, line_rects),
                (None, _) => {}
            }
        });
    }

    /// Draws the selected thread's value next to each line. Clicking a value moves the cursor to its step.
    fn draw_thread_values(&mut self, ui: &mut Ui, Inspection { playback, .. }: &Inspection, line_rects: &[Rect]) {
        for (line, (step, text)) in playback.build_line_annotations(self.step_player.cursor) {
            let tint = if step == self.step_player.cursor.step_index { ColorRole::Gpu(0) } else { ColorRole::Muted };
            let label = RichText::new(&text).font(theme::get_code_font()).size(10.5).color(get_color(ui, tint));
            if let Some(line) = get_line_rect(line_rects, line)
                && draw_margin_button(ui, *line, Button::new(label).frame_when_inactive(false))
                    .on_hover_text(text)
                    .clicked()
            {
                self.step_player.cursor.step_index = step;
            }
        }
    }

    fn draw_access_costs(&mut self, ui: &mut Ui, sites: &[SiteStats], line_rects: &[Rect]) {
        for (line, rect) in (1..).zip(line_rects) {
            let line_sites = sites.iter().enumerate().filter(|(_, site)| site.line == line);
            let Some((index, site)) =
                line_sites.max_by(|a, b| a.1.compute_overhead_factor().total_cmp(&b.1.compute_overhead_factor()))
            else {
                continue;
            };
            let tint = if site.compute_overhead_factor() > 1.3 || site.active_lane_fraction < 0.5 {
                ColorRole::Cpu(1)
            } else {
                ColorRole::Muted
            };
            let tooltip = format!(
                "{} of a warp's lanes are active here. Click to see a request.",
                units::format_percent(site.active_lane_fraction)
            );
            let label = RichText::new(format_access_cost(site)).size(11.0).color(get_color(ui, tint));
            if draw_margin_button(ui, *rect, Button::new(label)).on_hover_text(tooltip).clicked() {
                self.memory_tab.selection = Some(RequestSelection::from_representative_request(sites, index));
            }
        }
    }
}

/// Returns the rectangle of the one-based `line_number`. Generated code without a CUDA source line has number 0 and no
/// rectangle.
fn get_line_rect(line_rects: &[Rect], line_number: usize) -> Option<&Rect> {
    line_rects.get(line_number.checked_sub(1)?)
}

fn draw_margin_button(ui: &mut Ui, line: Rect, button: Button) -> egui::Response {
    let button_rect =
        Rect::from_min_size(line.right_top() - vec2(MARGIN_WIDTH - 4.0, 0.0), vec2(MARGIN_WIDTH - 6.0, 16.0));
    let mut margin_ui = ui.new_child(
        egui::UiBuilder::new().max_rect(button_rect).layout(egui::Layout::right_to_left(egui::Align::Center)),
    );
    margin_ui.spacing_mut().button_padding.x = 4.0;
    margin_ui.add(button.small().truncate())
}

/// Formats the main inefficiency of `site`: bank conflicts, inactive lanes or sector utilization.
fn format_access_cost(site: &SiteStats) -> String {
    let inactive_text = (site.active_lane_fraction < 0.5)
        .then(|| format!("{} of lanes active", units::format_percent(site.active_lane_fraction)));
    match (site.sectors_per_request.zip(site.used_byte_fraction), site.bank_conflict_ways, inactive_text) {
        (_, Some(ways), _) if ways > 1 => format!("{ways}-way bank conflict"),
        (sectors, _, Some(inactive_text))
            if sectors.is_none_or(|(_, used_fraction)| site.active_lane_fraction < used_fraction) =>
        {
            inactive_text
        }
        (Some((sectors, used_fraction)), ..) => {
            let (sectors, used_fraction) =
                (units::format_number((10.0 * sectors).round() / 10.0), units::format_percent(used_fraction));
            format!("{sectors} {}, {used_fraction} used", if sectors == "1" { "sector" } else { "sectors" })
        }
        _ => "no bank conflict".to_owned(),
    }
}
