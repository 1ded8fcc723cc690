//! Chunked transfers through rings of reusable staging buffers. The CPU copies one chunk in parallel while the GPU
//! transfers another.

use std::collections::VecDeque;
use std::sync::atomic::Ordering;

use rayon::prelude::*;
use wgpu::{BufferUsages as Usage, MapMode};

use super::{CompletionFlag, Gpu};
use crate::base::{Error, Result};

const RING_CAPACITY: usize = 3;
/// Bytes copied by one parallel task. Below this size, thread wake-up overhead exceeds the gain.
const COPY_TASK_BYTES: usize = 512 << 10;

#[derive(Default)]
pub(super) struct StagingBuffers {
    /// Upload buffers, oldest first. Each is mapped or has a pending map request.
    upload_buffers: VecDeque<(wgpu::Buffer, CompletionFlag)>,
    /// Unmapped download buffers available for reuse.
    download_buffers: Vec<wgpu::Buffer>,
}

impl StagingBuffers {
    /// Copies `words` to `target` at `word_offset`. Returns when the last chunk is submitted, possibly before its copy
    /// completes.
    pub fn upload_words(&mut self, gpu: &Gpu, words: &[u32], target: &wgpu::Buffer, word_offset: usize) -> Result<()> {
        let mut offset = 4 * word_offset as u64;
        for chunk in bytemuck::cast_slice::<u32, u8>(words).chunks(get_max_chunk_bytes(gpu)) {
            let size = chunk.len() as u64;
            self.upload_buffers.retain(|(buffer, _)| buffer.size() >= compute_buffer_capacity(gpu, size_of_val(words)));
            let is_reusable = self.upload_buffers.len() == RING_CAPACITY
                || self.upload_buffers.front().is_some_and(|(_, mapped_flag)| mapped_flag.load(Ordering::Acquire));
            let (buffer, mapped_flag) = self.upload_buffers.pop_front_if(|_| is_reusable).unwrap_or_else(|| {
                let buffer = gpu.create_buffer(
                    compute_buffer_capacity(gpu, size_of_val(words)),
                    Usage::MAP_WRITE | Usage::COPY_SRC,
                );
                let mapped_flag = gpu.map_buffer(&buffer, MapMode::Write);
                (buffer, mapped_flag)
            });
            write_mapped_buffer(gpu, &buffer, &mapped_flag, chunk)?;
            gpu.submit_commands(|encoder| encoder.copy_buffer_to_buffer(&buffer, 0, target, offset, size));
            let mapped_flag = gpu.map_buffer(&buffer, MapMode::Write);
            self.upload_buffers.push_back((buffer, mapped_flag));
            offset += size;
        }
        Ok(())
    }

    pub fn download_words(
        &mut self,
        gpu: &Gpu,
        source: &wgpu::Buffer,
        word_offset: usize,
        words: &mut [u32],
    ) -> Result<()> {
        let capacity = compute_buffer_capacity(gpu, size_of_val(words));
        self.download_buffers.retain(|buffer| buffer.size() >= capacity);
        // Split even a small array into several chunks, so that each chunk's host copy overlaps the next chunk's
        // transfer.
        let chunk_bytes =
            (4 * words.len().div_ceil(RING_CAPACITY)).clamp(2 * COPY_TASK_BYTES, get_max_chunk_bytes(gpu));
        let mut chunks = bytemuck::cast_slice_mut::<u32, u8>(words).chunks_mut(chunk_bytes);
        let mut offset = 4 * word_offset as u64;
        let mut in_flight = VecDeque::new();
        loop {
            for chunk in chunks.by_ref().take(RING_CAPACITY - in_flight.len()) {
                let buffer = self
                    .download_buffers
                    .pop()
                    .unwrap_or_else(|| gpu.create_buffer(capacity, Usage::MAP_READ | Usage::COPY_DST));
                gpu.submit_commands(|encoder| {
                    encoder.copy_buffer_to_buffer(source, offset, &buffer, 0, chunk.len() as u64)
                });
                offset += chunk.len() as u64;
                in_flight.push_back((gpu.map_buffer(&buffer, MapMode::Read), buffer, chunk));
            }
            let Some((mapped_flag, buffer, chunk)) = in_flight.pop_front() else { return Ok(()) };
            read_mapped_buffer(gpu, &buffer, &mapped_flag, chunk)?;
            self.download_buffers.push(buffer);
        }
    }
}

/// Returns the maximum chunk size. PCIe is more efficient with large transfers; with unified memory, large staging
/// buffers only reduce the memory available for arrays.
fn get_max_chunk_bytes(gpu: &Gpu) -> usize {
    if gpu.has_unified_memory { 8 << 20 } else { 32 << 20 }
}

/// Returns the staging buffer size for a transfer of `bytes`. A small transfer allocates less than a full chunk.
fn compute_buffer_capacity(gpu: &Gpu, bytes: usize) -> u64 {
    bytes.next_power_of_two().clamp(1 << 16, get_max_chunk_bytes(gpu)) as u64
}

pub(super) fn convert_map_error(cause: wgpu::MapRangeError) -> Error {
    Error::Gpu(cause.to_string())
}

/// Waits for `mapped_flag`, copies `bytes` into `buffer` in parallel, and unmaps `buffer`.
pub(super) fn write_mapped_buffer(
    gpu: &Gpu,
    buffer: &wgpu::Buffer,
    mapped_flag: &CompletionFlag,
    bytes: &[u8],
) -> Result<()> {
    gpu.wait_for_flag(mapped_flag)?;
    let views = (0..bytes.len()).step_by(COPY_TASK_BYTES).map(|start| {
        let slice = &bytes[start..bytes.len().min(start + COPY_TASK_BYTES)];
        Ok((buffer.get_mapped_range_mut(start as u64..(start + slice.len()) as u64).map_err(convert_map_error)?, slice))
    });
    views.collect::<Result<Vec<_>>>()?.into_par_iter().for_each(|(mut view, slice)| view.copy_from_slice(slice));
    buffer.unmap();
    Ok(())
}

/// Waits for `mapped_flag`, copies `buffer` into `bytes` in parallel, and unmaps `buffer`.
pub(super) fn read_mapped_buffer(
    gpu: &Gpu,
    buffer: &wgpu::Buffer,
    mapped_flag: &CompletionFlag,
    bytes: &mut [u8],
) -> Result<()> {
    gpu.wait_for_flag(mapped_flag)?;
    let view = buffer.get_mapped_range(..bytes.len() as u64).map_err(convert_map_error)?;
    bytes
        .par_chunks_mut(COPY_TASK_BYTES)
        .zip(view.par_chunks(COPY_TASK_BYTES))
        .for_each(|(to, from)| to.copy_from_slice(from));
    drop(view);
    buffer.unmap();
    Ok(())
}
