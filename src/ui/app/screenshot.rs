//! Renders the window to an image without a display.

use std::sync::Arc;
use std::time::Duration;

use eframe::egui_wgpu::{Renderer, ScreenDescriptor};
use egui::mutex::RwLock;

use super::repaints::RepaintScheduler;
use super::{App, StartupOptions};
use crate::base::{Extent, Result};
use crate::gpu::Gpu;
use crate::io::images::Image;

/// After this timeout, the window is captured with the measurements available.
const IDLE_TIMEOUT: Duration = Duration::from_secs(300);

/// Renders the window once it is idle, and returns the image and the time taken to become idle. `size` is in points,
/// and `scale` is pixels per point.
pub fn capture_screenshot(gpu: &Gpu, options: StartupOptions, size: [f32; 2], scale: f32) -> Result<(Image, Duration)> {
    let context = egui::Context::default();
    let renderer = Arc::new(RwLock::new(Renderer::new(&gpu.device, Gpu::TEXTURE_FORMAT, Default::default())));
    let mut app = App::new(&context, renderer.clone(), gpu.clone(), options);
    let screen_rect = Some(egui::Rect::from_min_size(egui::Pos2::ZERO, size.into()));
    let mut input = egui::RawInput { screen_rect, ..Default::default() };
    input.viewports.entry(egui::ViewportId::ROOT).or_default().native_pixels_per_point = Some(scale);

    let mut shapes = Vec::new();
    let elapsed = RepaintScheduler::from_context(&context).run_frames_until_idle(IDLE_TIMEOUT, || {
        let mut output = context.run_ui(input.clone(), |ui| {
            app.update_state(ui.ctx());
            app.draw_frame(ui);
        });
        for (id, changes) in output.textures_delta.set.drain() {
            for change in changes {
                renderer.write().update_texture(&gpu.device, &gpu.queue, id, &change);
            }
        }
        output.textures_delta.free.clear();
        shapes = output.shapes;
        app.app_state.is_idle()
    });

    let [width, height] = size.map(|length| (length * scale).round() as u32);
    let screen = ScreenDescriptor { size_in_pixels: [width, height], pixels_per_point: scale };
    let meshes = context.tessellate(shapes, scale);
    let pixels = gpu.capture_pixels([width, height], |encoder, target| {
        let mut renderer = renderer.write();
        renderer.update_buffers(&gpu.device, &gpu.queue, encoder, &meshes, &screen);
        let color_attachments = &[Some(target)];
        let pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor { color_attachments, ..Default::default() });
        renderer.render(&mut pass.forget_lifetime(), &meshes, &screen);
    })?;
    Ok((
        Image { name: String::new(), size: Extent::new_2d(width, height), pixels: pixels.into(), icc_profile: None },
        elapsed,
    ))
}
