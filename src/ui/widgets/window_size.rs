//! Restores the native window's size from the session, and scales the contents down on small screens.

use egui::{Vec2, ViewportCommand, vec2};

/// The default and minimum window sizes, in logical points.
pub const DEFAULT_WINDOW_SIZE: Vec2 = vec2(1440.0, 900.0);
pub const MIN_WINDOW_SIZE: Vec2 = vec2(640.0, 380.0);
/// The minimum size that the view layouts support.
const MIN_LAYOUT_SIZE: Vec2 = vec2(1100.0, 680.0);
/// Screen space reserved for the title bar and task bar, whose sizes winit does not report.
const RESERVED_SCREEN_SIZE: Vec2 = vec2(0.0, 80.0);

#[derive(Default)]
pub struct WindowSizer {
    /// The window size in the previous frame.
    previous_size: Option<Vec2>,
    /// Whether `update_size`, not the user, set the zoom factor.
    is_auto_zoomed: bool,
}

impl WindowSizer {
    /// Updates the zoom factor and `stored_size`, the size saved in the session. Call once per frame.
    pub fn update_size(&mut self, context: &egui::Context, stored_size: &mut Option<[f32; 2]>) {
        let zoom = context.zoom_factor();
        let size = (context.content_rect().size() * zoom).round();
        if self.previous_size.is_none() {
            let max_size = context
                .input(|input| input.viewport().monitor_size)
                .map_or(Vec2::INFINITY, |size| size * zoom - RESERVED_SCREEN_SIZE);
            let initial_size = stored_size.map_or(DEFAULT_WINDOW_SIZE, Vec2::from).min(max_size).max(MIN_WINDOW_SIZE);
            context.send_viewport_cmd(ViewportCommand::InnerSize(initial_size / zoom));
        }
        // Ignore the rounding error that a zoom change alone causes.
        if self.previous_size.is_some_and(|previous| (previous - size).length() < 2.0) {
            return;
        }
        if self.previous_size.is_some() {
            *stored_size = Some(size.into());
        }
        self.previous_size = Some(size);
        let fit_zoom = (size / MIN_LAYOUT_SIZE).min_elem().clamp(0.5, 1.0);
        if fit_zoom < 1.0 || self.is_auto_zoomed {
            context.set_zoom_factor(fit_zoom);
            self.is_auto_zoomed = fit_zoom < 1.0;
        }
    }
}
