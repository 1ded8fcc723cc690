//! The Launch pane: the grid arithmetic of the primary dispatch, a user kernel's inputs, and the dispatch list.

use egui::{RichText, Ui};

use super::array_list;
use crate::base::{Error, units};
use crate::launch::{ExecutionModelTerms, LaunchPlan};
use crate::output::figure::ColorRole;
use crate::session::View;
use crate::ui::app::AppState;
use crate::ui::panes::controls;
use crate::ui::theme::{self, SPACING_MEDIUM, get_color};
use crate::ui::widgets::{build_muted_text, draw_heading, draw_link, draw_note, draw_right_aligned_row, format_error};

/// Number of dispatches listed at a time.
const DISPATCHES_PER_PAGE: usize = 25;

pub fn draw_launch_pane(ui: &mut Ui, app_state: &mut AppState) {
    let slots = app_state.list_array_slots();
    // The Blur view draws a kernel's sliders in the sidebar, in place of the sigma slider.
    let has_sliders =
        app_state.session.view_state.active_view != View::Blur && !controls::list_user_parameters(app_state).is_empty();
    let needs_tall_pane = has_sliders || !slots.is_empty();
    let height = ui.available_height();
    let panel =
        egui::Panel::bottom(("launch", needs_tall_pane)).default_size(match (needs_tall_pane, height > 720.0) {
            (true, _) => 0.3 * height,
            (false, true) => 168.0,
            (false, false) => 84.0,
        });
    let frame = theme::build_side_panel_frame(ui).inner_margin(egui::Margin { left: 16, right: 4, top: 12, bottom: 4 });
    panel.size_range(80.0..=(0.7 * height).max(80.0)).resizable(true).frame(frame).show(ui, |ui| {
        egui::ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
            ui.set_width(ui.available_width() - 12.0);
            let settings = app_state.get_control_settings();
            let plan = app_state.get_or_build_plan(&settings);
            ui.spacing_mut().item_spacing.y = 3.0;
            ui.spacing_mut().interact_size.y = 16.0;
            let terms = app_state.get_terminology();
            let should_scroll_to_list = draw_header(ui, plan.as_ref().as_ref().ok(), terms);
            match &*plan {
                Ok(launch_plan) => draw_grid_summary(
                    ui,
                    launch_plan,
                    settings.resolve_defaults(&app_state.gpu.capabilities).launch_options.is_guard_enabled,
                    terms,
                ),
                Err(Error::Shader(_)) => {
                    drop(draw_note(ui, "No launch is available until the compile error is fixed."))
                }
                // Once the kernel has run, its result displays the full message.
                Err(Error::UnknownLaunch { .. })
                    if matches!(app_state.get_selected_result(), Some(Err(Error::UnknownLaunch { .. }))) =>
                {
                    drop(draw_note(ui, "The launch is unknown."))
                }
                Err(error) => {
                    drop(ui.label(build_muted_text(ui, format_error(error)).color(get_color(ui, ColorRole::Cpu(1)))))
                }
            }
            ui.add_space(SPACING_MEDIUM);
            if has_sliders {
                controls::draw_uniform_sliders(ui, app_state);
            }
            array_list::draw_array_fields(ui, app_state, &slots);
            if should_scroll_to_list {
                ui.scroll_to_cursor(Some(egui::Align::TOP));
            }
            if let Ok(launch_plan) = &*plan {
                draw_dispatch_list(ui, launch_plan);
            }
        });
    });
}

/// Draws the pane's heading. Returns whether the link to the dispatch list was clicked.
fn draw_header(ui: &mut Ui, launch_plan: Option<&LaunchPlan>, terms: &ExecutionModelTerms) -> bool {
    let row = ui.horizontal(|ui| {
        draw_heading(ui, "Launch")
            .on_hover_text("The grid of threads that the kernel's file launches (CUDA: <<<gridDim, blockDim>>>).");
        let Some(LaunchPlan { plan, .. }) = launch_plan else { return false };
        let label = match (plan.iter_dispatches().count() as u64, plan.omitted_work) {
            (1, _) => format!("1 {} ↓", terms.dispatch),
            (dispatch_count, 0) => format!("{} {} ↓", units::format_count(dispatch_count), terms.dispatch_plural),
            (dispatch_count, _) => format!("Over {} {} ↓", units::format_count(dispatch_count), terms.dispatch_plural),
        };
        draw_right_aligned_row(ui, |ui| draw_link(ui, label).clicked())
    });
    row.inner
}

fn draw_grid_summary(ui: &mut Ui, launch_plan: &LaunchPlan, is_guard_enabled: bool, terms: &ExecutionModelTerms) {
    let (grid, workgroup) = (launch_plan.grid, terms.workgroup);
    ui.label(grid.format_thread_count(terms.workgroup_abbreviation));
    let (text, tint) = match (grid.excess_thread_count, is_guard_enabled) {
        (0, false) if grid.has_partial_workgroup => {
            ("Some threads index past the end, with the guard off".to_owned(), ColorRole::Error)
        }
        (0, true) if grid.has_partial_workgroup => {
            (format!("The last {workgroup} extends past the end"), ColorRole::Muted)
        }
        (0, _) => ("No excess threads".to_owned(), ColorRole::Muted),
        (excess_threads, true) => {
            (format!("{} excess threads, with no element", units::format_count(excess_threads)), ColorRole::Muted)
        }
        (excess_threads, false) => {
            (format!("{} excess threads, with the guard off", units::format_count(excess_threads)), ColorRole::Error)
        }
    };
    ui.label(RichText::new(text).color(get_color(ui, tint))).on_hover_text(format!(
        "Threads are launched in whole {workgroup}s, so the last {workgroup} may extend past the end of the data."
    ));
}

/// Lists one page of dispatches, each with its grid and bound values.
fn draw_dispatch_list(ui: &mut Ui, launch_plan: &LaunchPlan) {
    let (id, dispatch_count) = (ui.scope_id().with("first dispatch"), launch_plan.plan.iter_dispatches().count());
    let mut first_index =
        ui.data(|data| data.get_temp(id)).filter(|first_index| *first_index < dispatch_count).unwrap_or(0);
    ui.add_space(SPACING_MEDIUM);
    if dispatch_count > DISPATCHES_PER_PAGE {
        let slider = egui::Slider::new(&mut first_index, 0..=dispatch_count - 1)
            .custom_formatter(|first_index, _| (first_index + 1.0).to_string());
        ui.add(slider.custom_parser(|text| text.parse::<f64>().ok().map(|number| number - 1.0)).text("First listed"));
        ui.data_mut(|data| data.insert_temp(id, first_index));
    }
    for (number, (dispatch, grid_chunk)) in
        (1..).zip(launch_plan.plan.iter_dispatches()).skip(first_index).take(DISPATCHES_PER_PAGE)
    {
        let summary = launch_plan.summarize_dispatch(dispatch, grid_chunk);
        ui.label(RichText::new(format!("{number}.  {}", summary.grid_text)).size(12.5));
        ui.label(build_muted_text(ui, summary.bindings_text).font(theme::get_code_font()).size(10.5));
    }
    let overrides = launch_plan.format_overrides();
    if !overrides.is_empty() {
        draw_note(ui, format!("Compiled with {overrides}"));
    }
    if launch_plan.has_loop_chunks {
        draw_note(ui, "gpulab subdivides slices that would occupy the GPU for too long.");
    }
}
