//! A display texture that is filled on the GPU from a plan's download steps.

use std::ops::Range;

use wgpu::util::DeviceExt as _;

use super::Gpu;
use super::engine::Engine;
use crate::base::Result;

/// Maximum texture width or height. A larger image is downscaled by an integer factor.
const MAX_TEXTURE_DIMENSION: u32 = 4096;
/// Mip levels are generated down to about this dimension, to avoid aliasing when the image is scaled to fit the window.
const MIN_MIP_DIMENSION: u32 = 1024;

/// An image in a GPU texture, for the UI to draw.
#[derive(Clone, Debug, PartialEq)]
pub struct DisplayTexture {
    pub texture: wgpu::Texture,
    pipeline: wgpu::ComputePipeline,
    image_width: u32,
    downscale_factor: u32,
}

impl Engine {
    /// Creates a blank texture for an image of `size` pixels.
    pub fn create_display_texture(&mut self, size: [u32; 2]) -> Result<DisplayTexture> {
        let gpu = &self.gpu;
        let max_dimension = size[0].max(size[1]);
        let downscale_factor = max_dimension.div_ceil(MAX_TEXTURE_DIMENSION);
        let [width, height] = size.map(|dimension| dimension.div_ceil(downscale_factor));
        let mip_level_count = 1 + (max_dimension / downscale_factor / MIN_MIP_DIMENSION).max(1).ilog2();
        gpu.with_error_scopes(|| {
            let usage = wgpu::TextureUsages::STORAGE_BINDING | wgpu::TextureUsages::TEXTURE_BINDING;
            let texture = gpu.create_texture([width, height], mip_level_count, usage);
            let compile = || gpu.create_internal_pipeline(include_str!("../../shaders/runtime/screen.wgsl"));
            let pipeline = self.screen_pipeline.get_or_insert_with(compile).clone();
            Ok(DisplayTexture { texture, pipeline, image_width: size[0], downscale_factor })
        })
    }
}

impl DisplayTexture {
    /// Copies `pixel_range`, which must span complete rows, from `buffer` at `word_offset` into every mip level.
    pub(super) fn update_rows(
        &self,
        gpu: &Gpu,
        buffer: &wgpu::Buffer,
        word_offset: usize,
        pixel_range: Range<usize>,
    ) -> Result<()> {
        let [first_row, end_row] = [pixel_range.start, pixel_range.end].map(|pixel| pixel as u32 / self.image_width);
        for level in 0..self.texture.mip_level_count() {
            let downscale_factor = self.downscale_factor << level;
            let params = gpu.device.create_buffer_init(&wgpu::util::BufferInitDescriptor {
                label: None,
                contents: bytemuck::bytes_of(&[
                    self.image_width,
                    first_row,
                    end_row,
                    word_offset as u32,
                    downscale_factor,
                ]),
                usage: wgpu::BufferUsages::UNIFORM,
            });
            let view_descriptor =
                wgpu::TextureViewDescriptor { base_mip_level: level, mip_level_count: Some(1), ..Default::default() };
            let view = self.texture.create_view(&view_descriptor);
            let resources =
                [params.as_entire_binding(), buffer.as_entire_binding(), wgpu::BindingResource::TextureView(&view)];
            let bind_group = gpu.create_internal_bind_group(&self.pipeline, resources);
            gpu.submit_commands(|encoder| {
                let mut pass = encoder.begin_compute_pass(&Default::default());
                pass.set_pipeline(&self.pipeline);
                pass.set_bind_group(0, &bind_group, &[]);
                pass.dispatch_workgroups(
                    self.image_width.div_ceil(16 * downscale_factor),
                    (end_row - first_row).div_ceil(8 * downscale_factor),
                    1,
                );
            });
        }
        gpu.wait_until_idle()
    }
}
