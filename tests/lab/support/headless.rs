//! Runs the GUI without a display, for tests and benchmarks.

use std::time::Duration;

use egui_kittest::Harness;
use gpulab::base::{Error, Result};
use gpulab::gpu::Gpu;
use gpulab::ui::{App, RepaintScheduler, StartupOptions, build_wgpu_setup};

pub struct HeadlessWindow {
    pub harness: Harness<'static, App>,
    repaint_scheduler: RepaintScheduler,
}

impl HeadlessWindow {
    /// Opens a window of `size` points, rendered at `pixels_per_point`.
    pub fn new(gpu: Gpu, options: StartupOptions, size: [f32; 2], pixels_per_point: f32) -> Self {
        let render_state = egui_kittest::wgpu::create_render_state(build_wgpu_setup(&gpu), Default::default());
        let renderer = render_state.renderer.clone();
        let harness = Harness::builder()
            .with_size(size)
            .with_pixels_per_point(pixels_per_point)
            // User files may contain characters that the fonts lack.
            .allow_missing_glyphs()
            .with_render_cursor(false)
            .with_step_dt(1.0 / 60.0)
            .renderer(egui_kittest::wgpu::WgpuTestRenderer::from_render_state(render_state))
            .build_eframe(|creation_context| App::new(&creation_context.egui_ctx, renderer, gpu, options));
        Self { repaint_scheduler: RepaintScheduler::from_context(&harness.ctx), harness }
    }

    /// Runs one frame of the app without rendering it.
    pub fn run_frame(&mut self) {
        self.repaint_scheduler.clear_requests();
        self.harness.step();
    }

    pub fn wait_for_repaint(&self, timeout: Duration) {
        self.repaint_scheduler.wait_for_repaint(timeout);
    }

    pub fn wait_until_idle(&mut self, timeout: Duration) {
        self.repaint_scheduler.run_frames_until_idle(timeout, || {
            self.harness.step();
            self.harness.state().app_state.is_idle()
        });
    }

    /// Renders the last frame while holding the submit lock, as the native window does.
    pub fn render_frame(&mut self) -> Result<image::RgbaImage> {
        let submit_lock = self.harness.state().app_state.gpu.submit_lock.clone();
        submit_lock.run_frame(|| self.harness.render()).map_err(Error::Gpu)
    }
}
