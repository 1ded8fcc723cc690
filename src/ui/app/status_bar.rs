//! The status bar. Informational messages expire, and errors remain until dismissed.

use std::time::{Duration, Instant};

use egui::{Label, RichText, Ui};

use super::state::AppState;
use crate::base::{Error, Result};
use crate::output::figure::ColorRole;
use crate::session::View;
use crate::ui::panes::suggestions;
use crate::ui::theme::{self, SPACING_LARGE, get_color};
use crate::ui::widgets::{build_muted_text, draw_link, draw_right_aligned_row, format_error};

const INFO_MESSAGE_DURATION: Duration = Duration::from_secs(7);
const MAX_NOTIFICATION_COUNT: usize = 4;

pub struct Notifications {
    context: egui::Context,
    /// Each message's text and expiry time, which is `None` for errors.
    messages: Vec<(String, Option<Instant>)>,
}

impl Notifications {
    pub(crate) fn new(context: &egui::Context) -> Self {
        Self { context: context.clone(), messages: Vec::new() }
    }

    pub fn notify_info(&mut self, text: String) {
        self.push_message(text, Some(Instant::now() + INFO_MESSAGE_DURATION));
    }

    /// Returns the value of `result`, or displays its error and returns `None`.
    pub fn unwrap_or_notify<T>(&mut self, result: Result<T>) -> Option<T> {
        result.inspect_err(|error| self.notify_error(error)).ok()
    }

    pub fn notify_error(&mut self, error: &Error) {
        self.push_message(format_error(error), None);
    }

    /// Removes the notification for `error`.
    pub fn dismiss_error(&mut self, error: &Error) {
        self.messages.retain(|(text, _)| *text != format_error(error));
    }

    fn push_message(&mut self, text: String, expiry: Option<Instant>) {
        self.messages.retain(|(existing, _)| *existing != text);
        self.messages.drain(..self.messages.len().saturating_sub(MAX_NOTIFICATION_COUNT - 1));
        self.messages.push((text, expiry));
        self.context.request_repaint();
    }

    /// Draws the unexpired messages and returns whether there are any.
    fn draw_messages(&mut self, ui: &mut Ui) -> bool {
        self.messages.retain(|(_, expiry)| expiry.is_none_or(|expiry| expiry > Instant::now()));
        if let Some(expiry) = self.messages.iter().filter_map(|(_, expiry)| *expiry).min() {
            ui.ctx()
                .request_repaint_after(expiry.saturating_duration_since(Instant::now()) + Duration::from_millis(50));
        }
        let mut dismissed_index = None;
        for (index, (text, expiry)) in self.messages.iter().enumerate() {
            let (icon, tint) = if expiry.is_some() { ("✓", ColorRole::Success) } else { ("✗", ColorRole::Error) };
            ui.horizontal_wrapped(|ui| {
                ui.label(RichText::new(icon).color(get_color(ui, tint)));
                ui.add(
                    Label::new(
                        RichText::new(text).color(get_color(ui, if expiry.is_some() { ColorRole::Text } else { tint })),
                    )
                    .wrap(),
                );
                if expiry.is_none() && draw_link(ui, "Dismiss").clicked() {
                    dismissed_index = Some(index);
                }
            });
        }
        if let Some(index) = dismissed_index {
            self.messages.remove(index);
        }
        !self.messages.is_empty()
    }
}

/// Draws the notifications, or the next suggestion if there are none. Call before drawing the view, while
/// `requested_jobs` still contains the previous frame's jobs.
pub fn draw_status_bar(ui: &mut Ui, app_state: &mut AppState) {
    let frame = theme::build_side_panel_frame(ui).inner_margin(egui::Margin::symmetric(SPACING_LARGE as i8, 4));
    egui::Panel::bottom("status").resizable(false).frame(frame).show(ui, |ui| {
        ui.spacing_mut().interact_size.y = 18.0;
        let suggestion = suggestions::get_next_suggestion(ui.ctx(), app_state);
        if app_state.notifications.draw_messages(ui) {
            return;
        }
        ui.horizontal(|ui| {
            ui.label(build_muted_text(ui, suggestion));
            draw_right_aligned_row(ui, |ui| {
                ui.spacing_mut().item_spacing.x = SPACING_LARGE;
                let view = app_state.session.view_state.active_view;
                if app_state.scheduler.requested_jobs.iter().any(|job| job.as_measured_settings().is_some())
                    && draw_link(ui, "Measure again").on_hover_text("Discard these measurements and repeat them.").clicked()
                {
                    app_state.scheduler.invalidate_measurements();
                }
                if view == View::Bench && app_state.machine_info.adapter.is_software && app_state.build_experiment().get_recorded_dataset().is_some() {
                    let shows_recorded_results = &mut app_state.session.view_state.shows_recorded_results;
                    let label = if *shows_recorded_results { "Hide the recorded curves" } else { "Show a real card's recorded curves" };
                    let tooltip = "This adapter runs kernels on the CPU. The recording is from another machine, and is excluded from all conclusions.";
                    if draw_link(ui, label).on_hover_text(tooltip).clicked() {
*shows_recorded_results = !*shows_recorded_results;
}
                }
            });
        });
    });
}
