//! Renders to an offscreen texture and reads its pixels back.

use super::Gpu;
use super::staging::StagingBuffers;
use crate::base::Result;

impl Gpu {
    /// Calls `draw` on a cleared `width` × `height` render target and returns the pixels in row-major order.
    pub fn capture_pixels(
        &self,
        [width, height]: [u32; 2],
        draw: impl FnOnce(&mut wgpu::CommandEncoder, wgpu::RenderPassColorAttachment),
    ) -> Result<Vec<u32>> {
        let row_bytes = (4 * width).next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT);
        let mut padded_pixels = vec![0; row_bytes as usize / 4 * height as usize];
        self.with_error_scopes(|| {
            let texture = self.create_texture(
                [width, height],
                1,
                wgpu::TextureUsages::RENDER_ATTACHMENT | wgpu::TextureUsages::COPY_SRC,
            );
            let view = &texture.create_view(&Default::default());
            let usage = wgpu::BufferUsages::COPY_DST | wgpu::BufferUsages::COPY_SRC;
            let buffer = &self.create_buffer(size_of_val(&padded_pixels[..]) as u64, usage);
            let layout = wgpu::TexelCopyBufferLayout { bytes_per_row: Some(row_bytes), ..Default::default() };
            self.submit_commands(|encoder| {
                let ops = wgpu::Operations::default();
                draw(encoder, wgpu::RenderPassColorAttachment { view, ops, resolve_target: None, depth_slice: None });
                encoder.copy_texture_to_buffer(
                    texture.as_image_copy(),
                    wgpu::TexelCopyBufferInfo { buffer, layout },
                    texture.size(),
                );
            });
            StagingBuffers::default().download_words(self, buffer, 0, &mut padded_pixels)
        })?;
        Ok(padded_pixels.chunks(row_bytes as usize / 4).flat_map(|row| &row[..width as usize]).copied().collect())
    }
}
