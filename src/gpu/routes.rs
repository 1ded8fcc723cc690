//! Times each method of transferring data between the host and the GPU.

use wgpu::{BufferUsages as Usage, MapMode};

use super::engine::Engine;
use super::staging::{read_mapped_buffer, write_mapped_buffer};
use crate::base::Result;
use crate::base::units::to_millis;

/// A method and direction of transfer between the host and the GPU.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TransferRoute {
    WriteBuffer,
    StagingUpload,
    StagingDownload,
    MappedUpload,
    MappedDownload,
}

impl Engine {
    /// Returns whether the adapter supports `route`.
    pub fn supports_route(&self, route: TransferRoute) -> bool {
        let has_mappable_buffers = self.gpu.device.features().contains(wgpu::Features::MAPPABLE_PRIMARY_BUFFERS);
        has_mappable_buffers || !matches!(route, TransferRoute::MappedUpload | TransferRoute::MappedDownload)
    }

    /// Creates a storage buffer of `word_count` words with the usage flags that `route` requires.
    pub fn create_route_buffer(&self, route: TransferRoute, word_count: usize) -> Result<wgpu::Buffer> {
        let usage = match route {
            TransferRoute::MappedUpload => Usage::MAP_WRITE,
            TransferRoute::MappedDownload => Usage::MAP_READ,
            _ => Usage::COPY_SRC | Usage::COPY_DST,
        };
        self.gpu.with_error_scopes(|| Ok(self.gpu.create_buffer(4 * word_count as u64, usage | Usage::STORAGE)))
    }

    /// Transfers `words` to or from `buffer` once by `route`. Returns the duration in milliseconds.
    pub fn time_transfer(&mut self, route: TransferRoute, buffer: &wgpu::Buffer, words: &mut [u32]) -> Result<f64> {
        let gpu = &self.gpu;
        gpu.with_error_scopes(|| {
            let start = gpu.submit_lock.get_adjusted_time();
            match route {
                TransferRoute::WriteBuffer => {
                    gpu.queue.write_buffer(buffer, 0, bytemuck::cast_slice(words));
                    gpu.submit_commands(|_| {});
                }
                TransferRoute::StagingUpload => self.staging_buffers.upload_words(gpu, words, buffer, 0)?,
                TransferRoute::StagingDownload => self.staging_buffers.download_words(gpu, buffer, 0, words)?,
                TransferRoute::MappedUpload => write_mapped_buffer(
                    gpu,
                    buffer,
                    &gpu.map_buffer(buffer, MapMode::Write),
                    bytemuck::cast_slice(words),
                )?,
                TransferRoute::MappedDownload => read_mapped_buffer(
                    gpu,
                    buffer,
                    &gpu.map_buffer(buffer, MapMode::Read),
                    bytemuck::cast_slice_mut(words),
                )?,
            }
            gpu.wait_until_idle()?;
            Ok(to_millis(gpu.submit_lock.get_adjusted_time().saturating_duration_since(start)))
        })
    }
}
