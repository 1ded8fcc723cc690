//! Measures the total duration of compute passes with GPU timestamp queries.

use wgpu::BufferUsages as Usage;

use super::Gpu;
use super::staging::convert_map_error;
use crate::base::Result;

const QUERY_CAPACITY: u32 = 1024;

pub(super) struct TimestampTimer {
    query_set: wgpu::QuerySet,
    resolve_buffer: wgpu::Buffer,
    readback_buffer: wgpu::Buffer,
    used_query_count: u32,
    timestamps: Vec<u64>,
}

impl TimestampTimer {
    pub fn new(gpu: &Gpu) -> Option<Self> {
        let descriptor =
            wgpu::QuerySetDescriptor { label: None, ty: wgpu::QueryType::Timestamp, count: QUERY_CAPACITY };
        gpu.device.features().contains(wgpu::Features::TIMESTAMP_QUERY).then(|| Self {
            query_set: gpu.device.create_query_set(&descriptor),
            resolve_buffer: gpu.create_buffer(8 * u64::from(QUERY_CAPACITY), Usage::QUERY_RESOLVE | Usage::COPY_SRC),
            readback_buffer: gpu.create_buffer(8 * u64::from(QUERY_CAPACITY), Usage::MAP_READ | Usage::COPY_DST),
            used_query_count: 0,
            timestamps: Vec::new(),
        })
    }

    pub fn reset_queries(&mut self) {
        self.used_query_count = 0;
        self.timestamps.clear();
    }

    pub fn allocate_query_pair(&mut self, gpu: &Gpu) -> Result<wgpu::ComputePassTimestampWrites<'_>> {
        if self.used_query_count == QUERY_CAPACITY {
            self.resolve_queries(gpu)?;
        }
        self.used_query_count += 2;
        Ok(wgpu::ComputePassTimestampWrites {
            query_set: &self.query_set,
            beginning_of_pass_write_index: Some(self.used_query_count - 2),
            end_of_pass_write_index: Some(self.used_query_count - 1),
        })
    }

    /// Returns the total duration in milliseconds of all passes since `reset_queries`.
    pub fn read_elapsed_ms(&mut self, gpu: &Gpu) -> Result<Option<f64>> {
        if self.used_query_count > 0 {
            self.resolve_queries(gpu)?;
        }
        Ok(compute_elapsed_ms(&self.timestamps, gpu.queue.get_timestamp_period()))
    }

    fn resolve_queries(&mut self, gpu: &Gpu) -> Result<()> {
        // On Metal, timestamps are more reliable when resolved after the work has completed.
        gpu.wait_until_idle()?;
        let bytes = 8 * u64::from(self.used_query_count);
        gpu.submit_commands(|encoder| {
            encoder.resolve_query_set(&self.query_set, 0..self.used_query_count, &self.resolve_buffer, 0);
            encoder.copy_buffer_to_buffer(&self.resolve_buffer, 0, &self.readback_buffer, 0, bytes);
        });
        gpu.wait_for_flag(&gpu.map_buffer(&self.readback_buffer, wgpu::MapMode::Read))?;
        self.timestamps.extend(bytemuck::pod_collect_to_vec::<u8, u64>(
            &self.readback_buffer.get_mapped_range(..bytes).map_err(convert_map_error)?,
        ));
        self.readback_buffer.unmap();
        self.used_query_count = 0;
        Ok(())
    }
}

/// Sums the (start, end) pairs in `ticks`, in milliseconds. Returns `None` if a start is zero or exceeds its end, as
/// happens on Metal.
pub fn compute_elapsed_ms(ticks: &[u64], period_ns: f32) -> Option<f64> {
    let spans = ticks.as_chunks().0.iter().map(|&[start, end]| end.checked_sub(start).filter(|_| start > 0));
    let sum: f64 = spans.map(|span| Some(span? as f64)).sum::<Option<f64>>()?;
    Some(sum * f64::from(period_ns) / 1e6).filter(|ms| *ms > 0.0)
}
