//! Handles window close requests: completes pending exports and shows a confirmation dialog if work is unsaved.

use egui::ViewportCommand;

use super::commands::UiCommand;
use super::state::AppState;
use crate::ui::theme::{SPACING_LARGE, SPACING_MEDIUM};
use crate::ui::widgets::{
    build_bold_text, build_flat_button, build_primary_button, draw_note, draw_right_aligned_row, format_error,
};

/// The state of a request to close the window.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum QuitState {
    #[default]
    NotRequested,
    /// Closing is deferred until pending exports are written.
    AwaitingExports,
    /// Saving failed, and the confirmation dialog is open.
    Confirming,
    /// The user chose to discard unsaved work.
    Forced,
}

impl QuitState {
    /// Cancels a close request while exports are pending or work cannot be saved.
    pub fn intercept_close_request(&mut self, context: &egui::Context, app_state: &mut AppState) {
        if *self == Self::AwaitingExports && !app_state.tasks.is_saving() {
            *self = Self::NotRequested;
            context.send_viewport_cmd(ViewportCommand::Close);
        }
        if *self == Self::Forced || !context.input(|input| input.viewport().close_requested()) {
            return;
        }
        if app_state.tasks.is_saving() {
            *self = Self::AwaitingExports;
            app_state.notifications.notify_info("Finishing the export, and then quitting.".to_owned());
        } else if app_state.flush_session().is_err() {
            *self = Self::Confirming;
        } else {
            return;
        }
        context.send_viewport_cmd(ViewportCommand::CancelClose);
    }

    /// Draws the unsaved-work dialog, if it is open.
    pub fn draw_confirmation_dialog(&mut self, context: &egui::Context, app_state: &mut AppState) {
        if *self != Self::Confirming {
            return;
        }
        let mut should_save_copy = false;
        let frame = egui::Frame::popup(&context.global_style()).inner_margin(SPACING_LARGE + SPACING_MEDIUM);
        let modal = egui::Modal::new(egui::Id::unique("quit")).frame(frame).show(context, |ui| {
            ui.set_width(420.0);
            ui.label(build_bold_text("Your latest work is not saved", 17.0));
            ui.label(
                "Quitting now loses it. A copy of the session can be saved in any directory and opened again later.",
            );
            if let Some(error) = app_state.autosave.as_ref().and_then(|autosave| autosave.last_error()) {
                draw_note(ui, format_error(error));
            }
            ui.add_space(SPACING_MEDIUM);
            ui.horizontal(|ui| {
                should_save_copy = ui.add(build_primary_button(ui, "Save a copy…")).clicked();
                if ui.button("Keep working").clicked() {
                    *self = Self::NotRequested;
                }
                if draw_right_aligned_row(ui, |ui| ui.add(build_flat_button("Quit without saving")).clicked()) {
                    *self = Self::Forced;
                    context.send_viewport_cmd(ViewportCommand::Close);
                }
            });
        });
        if should_save_copy || modal.should_close() {
            *self = Self::NotRequested;
        }
        if *self == Self::NotRequested {
            app_state.push_command(UiCommand::CancelRestart);
        }
        if should_save_copy {
            app_state.push_command(UiCommand::ExportSession);
        }
    }
}
