//! The Memory tab: models how a GPU with 32-lane warps would serve the selected line's memory accesses.

use egui::{Ui, vec2};

use super::draw_index_slider;
use crate::inspect::{Inspection, SiteStats};
use crate::launch::ExecutionModelTerms;
use crate::output::figure::{self, Figure};
use crate::ui::memo::Memo;
use crate::ui::theme::SPACING_MEDIUM;
use crate::ui::widgets::{self, draw_heading, draw_segmented_control};

/// Identifies one memory request by its site, warp and request indices.
#[derive(Clone, Copy, PartialEq)]
pub struct RequestSelection {
    pub site_index: usize,
    warp_index: usize,
    request_index: usize,
}

impl RequestSelection {
    /// Selects the representative request of `sites[site_index]`.
    pub fn from_representative_request(sites: &[SiteStats], site_index: usize) -> Self {
        let [warp_index, request_index] = sites[site_index].find_representative_request();
        Self { site_index, warp_index, request_index }
    }
}

#[derive(Default)]
pub struct MemoryTab {
    /// The request chosen by the user. If `None`, the representative request of the highest-ranked site is displayed.
    pub selection: Option<RequestSelection>,
    pub cached_figures: Memo<RequestSelection, [Figure; 2]>,
}

impl MemoryTab {
    pub fn draw_tab(
        &mut self,
        ui: &mut Ui,
        Inspection { findings, sites, .. }: &Inspection,
        terms: &ExecutionModelTerms,
    ) {
        // Rank out-of-bounds accesses first, then sites with findings, then the least efficient.
        let rank_site = |site: &SiteStats| {
            let has_out_of_bounds = site.warps.iter().any(|warp| warp.out_of_bounds_mask != 0);
            (
                has_out_of_bounds,
                findings.iter().any(|finding| finding.line == site.line),
                (100.0 * site.compute_overhead_factor()) as u64,
            )
        };
        let Some((worst_site, _)) = sites.iter().enumerate().rev().max_by_key(|(_, site)| rank_site(site)) else {
            return;
        };
        let mut selection =
            self.selection.unwrap_or_else(|| RequestSelection::from_representative_request(sites, worst_site));
        let (mut index, line) = (selection.site_index, sites[selection.site_index].line);
        ui.add_space(SPACING_MEDIUM);
        ui.horizontal_wrapped(|ui| {
            draw_heading(ui, &format!("Line {line}"));
            let line_sites = sites.iter().enumerate().filter(|(_, site)| site.line == line).take(5);
            let labels: Vec<_> = line_sites.map(|(index, site)| (index, site.format_label())).collect();
            let options = labels.iter().map(|(index, label)| (*index, label.as_str(), "One of this line's accesses."));
            draw_segmented_control(ui, &mut index, options);
        });
        if index != selection.site_index {
            selection = RequestSelection::from_representative_request(sites, index);
        }
        let site = &sites[selection.site_index];
        ui.columns_const(|[left, right]| {
            let tooltip = "Which 32 consecutive threads to show (WGSL: subgroup).";
            selection.warp_index =
                draw_index_slider(left, "Warp", tooltip, selection.warp_index, 0..site.warps.len(), 1);
            let tooltip = "Steps through each execution of this line by the warp.";
            let request_count = site.warps.get(selection.warp_index).map_or(0, |warp| warp.requests.len());
            selection.request_index =
                draw_index_slider(right, "Request", tooltip, selection.request_index, 0..request_count, 1);
        });
        self.selection = Some(selection);

        let Some(warp) = site.warps.get(selection.warp_index) else { return };
        let build_figures = || {
            [
                figure::build_request_diagram(site, warp, selection.request_index, terms),
                figure::build_warps_diagram(site, selection.warp_index, terms),
            ]
        };
        let figures = self.cached_figures.get_or_compute_value(selection, build_figures);
        for figure in figures {
            ui.add_space(SPACING_MEDIUM);
            ui.label(&figure.summary);
            widgets::draw_diagram(ui, figure, vec2(ui.available_width(), f32::INFINITY));
            widgets::draw_legend(ui, figure);
        }
    }
}
