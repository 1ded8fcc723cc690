//! Displays the selected variant's validation result, with links for diagnosing a failure.

use egui::{RichText, Ui};

use crate::jobs::Job;
use crate::measure::Measurement;
use crate::output::figure::ColorRole;
use crate::session::View;
use crate::ui::app::{AppState, UiCommand};
use crate::ui::theme::{self, get_color};
use crate::ui::widgets::{build_muted_text, draw_callout, draw_error, draw_link, draw_note, format_error};
use crate::workloads::ResolvedSettings;

/// Requests the selected variant's measurement and diagnostic jobs. Returns whether plot jobs may also be requested.
pub fn request_validation(app_state: &mut AppState) -> bool {
    if !app_state.check_kernel_termination() {
        return false;
    }
    let Some(Job::Measure(resolved)) = app_state.get_selected_job() else { return true };
    let job = Job::Measure(resolved.clone());
    let is_incorrect = app_state.get_result_cache().get_measurement(&job).is_some_and(Measurement::is_incorrect);
    app_state.scheduler.requested_jobs.push(job);
    if !resolved.launch_options.is_guard_enabled {
        app_state.scheduler.requested_jobs.push(Job::Probe);
    }
    if is_incorrect && resolved.get_sandboxed_kernel().is_some() {
        app_state.scheduler.requested_jobs.push(Job::Shrink(resolved));
    }
    true
}

/// Draws the validation result and returns its measurement, if available.
pub fn draw_validation_result(ui: &mut Ui, app_state: &mut AppState) -> Option<Measurement> {
    ui.spacing_mut().item_spacing.y = 2.0;
    ui.spacing_mut().interact_size.y = 18.0;
    if let Some(error) = app_state.get_array_file_error() {
        draw_callout(ui, ColorRole::Error, format_error(error));
        return None;
    }
    let Some(Job::Measure(resolved)) = app_state.get_selected_job() else {
        ui.label(
            build_muted_text(
                ui,
                format!("○  “{}” has not run yet. Press Run.", app_state.get_editor_settings().get_title()),
            )
            .size(13.0),
        );
        return None;
    };
    let measurement = match app_state.get_selected_result() {
        Some(Ok(measurement)) => measurement.clone(),
        Some(Err(error)) => {
            draw_error(ui, &error);
            return None;
        }
        None => {
            ui.label(
                build_muted_text(ui, if app_state.scheduler.is_paused { "Paused." } else { "Running…" }).size(13.0),
            );
            return None;
        }
    };
    let is_current = app_state.get_editor_settings().get_kernel() == resolved.get_kernel();
    let name_prefix = match (&resolved.user_kernel_name, is_current) {
        (None, _) => String::new(),
        (Some(name), true) => format!("“{name}”: "),
        (Some(name), false) => format!("“{name}”, before your latest changes: "),
    };
    let (icon, tint) = match measurement.validation.is_correct.filter(|_| is_current) {
        Some(true) => ("✓", ColorRole::Success),
        Some(false) => ("✗", ColorRole::Error),
        None => ("○", ColorRole::Muted),
    };
    ui.horizontal_top(|ui| {
        ui.label(RichText::new(icon).color(get_color(ui, tint)));
        ui.vertical(|ui| {
            let text =
                format!("{name_prefix}{}", crate::measure::summarize_validation(&measurement).unwrap_or_default());
            ui.label(
                RichText::new(text)
                    .color(get_color(ui, if measurement.is_incorrect() { tint } else { ColorRole::Text })),
            );
            if let Some(pattern) =
                measurement.validation.diagnosis.as_ref().and_then(|diagnosis| diagnosis.pattern.as_ref())
            {
                ui.label(pattern);
            }
            if let Some(note) = &measurement.note {
                draw_note(ui, note);
            }
            if measurement.is_incorrect() || !measurement.has_guard {
                ui.horizontal_wrapped(|ui| draw_diagnostic_links(ui, app_state, &resolved, &measurement));
            }
        });
    });
    Some(measurement)
}

fn draw_diagnostic_links(
    ui: &mut Ui,
    app_state: &mut AppState,
    resolved: &ResolvedSettings,
    measurement: &Measurement,
) {
    ui.spacing_mut().item_spacing.x = theme::SPACING_LARGE;
    let can_resize = app_state.session.view_state.active_view == View::Bench;
    let min_failing_size = app_state
        .get_result_cache()
        .get_smallest_failing_size(resolved)
        .filter(|size| *size != measurement.size && measurement.is_incorrect());
    if let Some(size) = min_failing_size.filter(|_| can_resize) {
        let response = draw_link(ui, format!("Go to size {}, the smallest found to fail", size.to_pretty_string()));
        if response.clicked() {
            app_state.session.get_active_settings_mut().problem.size = size;
        }
    }
    if measurement.is_incorrect() && draw_link(ui, "Step through it in Inspect").clicked() {
        app_state.push_command(UiCommand::InspectMismatch { element_index: None });
    }
    if measurement.has_guard {
        return;
    }
    if can_resize && measurement.launch.grid.is_some_and(|launch| !launch.has_partial_workgroup) {
        let settings = app_state.session.get_active_settings_mut();
        let size = settings.get_size_range().make_extent(settings.problem.get_length() + 1);
        // A workgroup size of 1 divides every problem size.
        if measurement.workgroup_size.is_some_and(|workgroup| workgroup.get_area() == 1) {
            if draw_link(ui, format!("Try a larger {}", measurement.language.get_terms().workgroup)).clicked() {
                settings.launch_options.workgroup_size = None;
            }
        } else if draw_link(ui, format!("Try size {}", size.to_pretty_string())).clicked() {
            settings.problem.size = size;
        }
    }
    if let Some(out_of_bounds_behavior) = app_state.get_result_cache().get_out_of_bounds_behavior() {
        egui::Popup::from_toggle_button_response(&draw_link(ui, "Would my own program show this?")).show(|ui| {
            ui.set_width(340.0);
            ui.label(out_of_bounds_behavior.format_explanation());
        });
    }
}
