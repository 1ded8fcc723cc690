//! The native window, which renders on the same GPU device that runs the benchmarks.

use std::cell::RefCell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;
use std::time::{Duration, Instant};

use eframe::UserEvent;
use eframe::egui_wgpu::{WgpuSetup, WgpuSetupExisting};
use winit::application::ApplicationHandler;
use winit::event::{DeviceEvent, DeviceId, StartCause, WindowEvent};
use winit::event_loop::{ActiveEventLoop, EventLoop};
use winit::window::WindowId;

use super::documents::Document;
use super::{App, StartupOptions};
use crate::base::remedy::Remedy;
use crate::base::{Error, Result};
use crate::gpu::Gpu;
use crate::session::Autosave;
use crate::ui::widgets;
use widgets::WindowSizer;

/// Minimum interval between frames. Waiting for vsync instead would hold the submit lock and stall the job workers.
const MIN_FRAME_INTERVAL: Duration = Duration::from_millis(12);

/// Creates the event loop. Returns `None` if there is no display.
pub fn create_event_loop() -> Option<EventLoop<UserEvent>> {
    EventLoop::with_user_event().build().ok()
}

/// Builds the configuration that makes eframe render on the device of `gpu`.
pub fn build_wgpu_setup(gpu: &Gpu) -> WgpuSetup {
    let Gpu { instance, adapter, device, queue, .. } = gpu.clone();
    WgpuSetup::Existing(WgpuSetupExisting { instance, adapter, device, queue })
}

/// Opens the window, and returns when it closes.
pub fn run_window(event_loop: EventLoop<UserEvent>, gpu: Gpu, documents: Vec<Document>) -> Result<()> {
    let mut viewport = egui::ViewportBuilder::default()
        .with_app_id("gpulab")
        .with_inner_size(widgets::DEFAULT_WINDOW_SIZE)
        .with_min_inner_size(widgets::MIN_WINDOW_SIZE);
    viewport.icon = eframe::icon_data::from_png_bytes(include_bytes!("../../../assets/icon.png")).ok().map(Into::into);
    let mut options =
        eframe::NativeOptions { viewport, dithering: false, system_font_fallback: false, ..Default::default() };
    options.wgpu_options.wgpu_setup = build_wgpu_setup(&gpu);
    options.wgpu_options.surface.present_mode = wgpu::PresentMode::AutoNoVsync;

    let startup_options = StartupOptions {
        data_directory: Some(Autosave::get_default_directory()),
        documents,
        ..StartupOptions::default()
    };
    let app = SharedApp::default();
    let create_app = |creation_context: &eframe::CreationContext| {
        let renderer =
            creation_context.wgpu_render_state.as_ref().ok_or("the window has no renderer")?.renderer.clone();
        app.0.replace(Some(App::new(&creation_context.egui_ctx, renderer, gpu.clone(), startup_options)));
        Ok(Box::new(app.clone()) as Box<dyn eframe::App>)
    };
    let eframe = eframe::create_native("gpulab", options, Box::new(create_app), &event_loop);
    let mut window =
        LockingEventHandler { eframe_app: eframe, app: app.clone(), gpu: &gpu, last_frame_time: Instant::now() };
    // egui-wgpu panics when the device is lost.
    let run_result = catch_unwind(AssertUnwindSafe(|| event_loop.run_app(&mut window)));
    let save_status = match app.shut_down() {
        Ok(()) => "Your work is saved".to_owned(),
        Err(cause) => format!("Your latest work is not saved: {cause}"),
    };
    let restart_adapter = app.0.take().map(|app| app.restart_adapter_label.clone());
    let _ = catch_unwind(AssertUnwindSafe(|| drop(window)));

    let make_error = |cause: &dyn std::fmt::Display| Error::InvalidInput(format!("the window failed: {cause}"));
    if let Err(device_error) = gpu.check_device() {
        let message = format!("{device_error}. {save_status}");
        // Use a dialog, because there is no terminal when gpulab is started from a desktop icon.
        rfd::MessageDialog::new()
            .set_title("gpulab")
            .set_description(&message)
            .set_level(rfd::MessageLevel::Error)
            .show();
        return Err(Error::MissingSetting { message, remedies: vec![Remedy::Adapter] });
    }
    run_result
        .map_err(|_| make_error(&format!("see the message above. {save_status}")))?
        .map_err(|cause| make_error(&cause))?;
    match restart_adapter {
        None => {
            Err(make_error(&format!("{} cannot draw on this display: choose another adapter", gpu.info.format_label())))
        }
        Some(None) => Ok(()),
        Some(Some(adapter)) => {
            let child = std::env::current_exe()
                .and_then(|program| std::process::Command::new(program).args(["--adapter", &adapter]).spawn());
            child.map(drop).map_err(|cause| make_error(&cause))
        }
    }
}

/// A shared handle to the app. If eframe owned the app, it would drop it while holding the submit lock, and deadlock
/// with workers that need the lock to stop.
#[derive(Clone, Default)]
struct SharedApp(Rc<RefCell<Option<App>>>, Rc<RefCell<WindowSizer>>);

impl SharedApp {
    fn shut_down(&self) -> Result<()> {
        self.0.borrow_mut().as_mut().map_or(Ok(()), App::shut_down)
    }
}

impl eframe::App for SharedApp {
    fn logic(&mut self, context: &egui::Context, frame: &mut eframe::Frame) {
        if let Some(app) = &mut *self.0.borrow_mut() {
            app.logic(context, frame);
        }
    }

    fn ui(&mut self, ui: &mut egui::Ui, frame: &mut eframe::Frame) {
        if let Some(app) = &mut *self.0.borrow_mut() {
            self.1.borrow_mut().update_size(ui.ctx(), &mut app.app_state.session.view_state.window_size);
            app.ui(ui, frame);
        }
    }
}

/// Wraps eframe's event handler, and holds the submit lock during events that may reconfigure the surface.
struct LockingEventHandler<'a> {
    eframe_app: eframe::EframeWinitApplication<'a>,
    app: SharedApp,
    gpu: &'a Gpu,
    last_frame_time: Instant,
}

impl ApplicationHandler<UserEvent> for LockingEventHandler<'_> {
    fn window_event(&mut self, event_loop: &ActiveEventLoop, id: WindowId, event: WindowEvent) {
        if self.gpu.check_device().is_err() {
            return event_loop.exit();
        }
        if event == WindowEvent::RedrawRequested {
            std::thread::sleep(MIN_FRAME_INTERVAL.saturating_sub(self.last_frame_time.elapsed()));
            self.last_frame_time = Instant::now();
        }
        match event {
            WindowEvent::RedrawRequested | WindowEvent::Resized(_) | WindowEvent::ScaleFactorChanged { .. } => {
                self.gpu.submit_lock.run_frame(|| self.eframe_app.window_event(event_loop, id, event));
            }
            _ => self.eframe_app.window_event(event_loop, id, event),
        }
    }

    fn resumed(&mut self, event_loop: &ActiveEventLoop) {
        self.gpu.submit_lock.run_frame(|| self.eframe_app.resumed(event_loop));
    }

    // eframe may also paint from `new_events` and `user_event` while the window is hidden.

    fn new_events(&mut self, event_loop: &ActiveEventLoop, cause: StartCause) {
        self.gpu.submit_lock.run_exclusive_section(|| self.eframe_app.new_events(event_loop, cause));
    }

    fn user_event(&mut self, event_loop: &ActiveEventLoop, event: UserEvent) {
        self.gpu.submit_lock.run_exclusive_section(|| self.eframe_app.user_event(event_loop, event));
    }

    fn device_event(&mut self, event_loop: &ActiveEventLoop, id: DeviceId, event: DeviceEvent) {
        self.eframe_app.device_event(event_loop, id, event);
    }

    fn about_to_wait(&mut self, event_loop: &ActiveEventLoop) {
        self.eframe_app.about_to_wait(event_loop);
    }

    fn suspended(&mut self, event_loop: &ActiveEventLoop) {
        self.eframe_app.suspended(event_loop);
    }

    fn exiting(&mut self, event_loop: &ActiveEventLoop) {
        // After Cmd+Q the event loop never returns and no destructor runs. eframe's `on_exit` is unsuitable, because it
        // may run while holding the submit lock, on which an export can be blocked.
        if let Err(error) = self.app.shut_down() {
            log::error!("{error}");
        }
        self.eframe_app.exiting(event_loop);
    }
}
