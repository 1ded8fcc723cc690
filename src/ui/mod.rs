//! The graphical interface. In each frame, the active view requests jobs and draws the results that are available.

mod app;
mod editor;
mod memo;
mod panes;
mod theme;
mod views;
mod widgets;

pub use app::{
    App, AppState, Document, RepaintScheduler, StartupOptions, build_wgpu_setup, capture_screenshot, create_event_loop,
    run_window,
};
