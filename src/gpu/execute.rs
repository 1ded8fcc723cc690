//! Executes a `CommandList` and times its upload, kernel and download phases.

use std::ops::Range;

use super::commands::{BoundDispatch, CommandList, GpuCommand};
use super::engine::Engine;
use super::quirks::completion_counter::CompletionCounter;
use super::screen::DisplayTexture;
use crate::base::CancellationToken;
use crate::base::Result;
use crate::base::units::to_millis;
use crate::plan::{BufferId, Schedule, Step, Transfer};

/// Kernel time below which a command list skips the completion check: no watchdog terminates such short kernels, and
/// the check would distort their timing.
const WATCHDOG_SAFE_MS: f64 = 10.0;

/// The destination of download commands.
pub enum DownloadSink<'a> {
    /// The output arrays in host memory.
    Host(Vec<&'a mut [u32]>),
    /// A texture, filled on the GPU without a copy to the host.
    Screen(&'a DisplayTexture),
    /// No destination, for command lists without downloads.
    Discard,
}

/// The phase durations of one execution, in milliseconds.
#[derive(Clone, Copy, Debug, Default)]
pub struct GpuTiming {
    /// End-to-end time, from input in host memory to output in host memory.
    pub total_ms: f64,
    pub upload_ms: f64,
    /// Wall-clock time to submit the kernels and wait for completion.
    pub kernels_ms: f64,
    /// The portion of `kernels_ms` spent in submission.
    pub submit_ms: f64,
    pub download_ms: f64,
    /// Kernel time from GPU timestamp queries; `None` if they are unsupported or implausible.
    pub timestamp_ms: Option<f64>,
}

impl GpuTiming {
    /// Returns `timestamp_ms` if available, otherwise `kernels_ms`.
    pub fn get_compute_ms(&self) -> f64 {
        self.timestamp_ms.unwrap_or(self.kernels_ms)
    }
}

impl Engine {
    /// Executes `commands` on the loaded plan's buffers, uploading from `inputs` and downloading to `sink`.
    pub fn execute_commands(
        &mut self,
        commands: &CommandList,
        inputs: &[&[u32]],
        mut sink: DownloadSink,
        cancellation: &CancellationToken,
    ) -> Result<GpuTiming> {
        let gpu = self.gpu.clone();
        let should_verify_completion = gpu.quirks.has_silent_watchdog
            && commands.last_kernel_time_ms.get() > WATCHDOG_SAFE_MS
            && commands.iter_dispatches().next().is_some();
        let result = gpu.with_error_scopes(|| {
            if should_verify_completion {
                self.completion_counter.get_or_insert_with(|| CompletionCounter::new(&gpu));
            }
            let mut timing = GpuTiming::default();
            let mut dispatches = Vec::new();
            let mut is_uploading = false;
            if let Some(timer) = &mut self.timer {
                timer.reset_queries();
            }
            let start = gpu.submit_lock.get_adjusted_time();
            let mut phase_start = start;
            for command in &commands.commands {
                cancellation.check_cancelled()?;
                let phase_ms = match command {
                    GpuCommand::Upload(Transfer { array_index: array, host_range, buffer, buffer_offset: offset }) => {
                        self.staging_buffers.upload_words(
                            &gpu,
                            &inputs[*array][host_range.clone()],
                            &self.buffers[buffer.0],
                            *offset,
                        )?;
                        is_uploading = true;
                        &mut timing.upload_ms
                    }
                    GpuCommand::Write(buffer, values) => {
                        self.staging_buffers.upload_words(&gpu, values, &self.buffers[buffer.0], 0)?;
                        &mut timing.upload_ms
                    }
                    GpuCommand::Dispatch(dispatch) => {
                        dispatches.push(dispatch);
                        is_uploading = false;
                        continue;
                    }
                    GpuCommand::Submit | GpuCommand::Wait => {
                        if !dispatches.is_empty() {
                            self.submit_compute_pass(&std::mem::take(&mut dispatches), should_verify_completion)?;
                            timing.submit_ms +=
                                to_millis(gpu.submit_lock.get_adjusted_time().saturating_duration_since(phase_start));
                        }
                        if matches!(command, GpuCommand::Wait) {
                            gpu.wait_until_idle()?;
                        }
                        if is_uploading { &mut timing.upload_ms } else { &mut timing.kernels_ms }
                    }
                    GpuCommand::Download(Transfer {
                        array_index: array,
                        host_range,
                        buffer,
                        buffer_offset: offset,
                    }) => {
                        let buffer = &self.buffers[buffer.0];
                        match &mut sink {
                            DownloadSink::Host(outputs) => self.staging_buffers.download_words(
                                &gpu,
                                buffer,
                                *offset,
                                &mut outputs[*array][host_range.clone()],
                            )?,
                            DownloadSink::Screen(screen) => {
                                screen.update_rows(&gpu, buffer, *offset, host_range.clone())?
                            }
                            DownloadSink::Discard => {}
                        }
                        &mut timing.download_ms
                    }
                };
                let now = gpu.submit_lock.get_adjusted_time();
                *phase_ms += to_millis(now.saturating_duration_since(phase_start));
                phase_start = now;
            }
            timing.total_ms = to_millis(phase_start.saturating_duration_since(start));
            if let Some(timer) = &mut self.timer {
                // Discard a timestamp duration that exceeds the wall-clock time, lock waits included, by more than 10%.
                let max_plausible_ms = 1.1 * to_millis(start.elapsed());
                timing.timestamp_ms = timer.read_elapsed_ms(&gpu)?.filter(|ms| *ms <= max_plausible_ms);
            }
            if let Some(completion_counter) = self.completion_counter.as_ref().filter(|_| should_verify_completion) {
                completion_counter.check_completion(&gpu, &mut self.staging_buffers)?;
            }
            commands.last_kernel_time_ms.set(timing.kernels_ms);
            Ok(timing)
        });
        if result.as_ref().is_err_and(|error| *error != crate::base::Error::Cancelled) {
            // After an error a staging buffer may be invalid or have a pending map request.
            self.staging_buffers = Default::default();
        }
        result
    }

    /// Schedules, prepares and executes `steps`, which must contain no dispatch.
    pub fn execute_steps(
        &mut self,
        steps: &[Step],
        inputs: &[&[u32]],
        sink: DownloadSink,
        cancellation: &CancellationToken,
    ) -> Result<GpuTiming> {
        let commands = self.prepare_commands(&Schedule::from_untimed_steps(steps).steps, None)?;
        self.execute_commands(&commands, inputs, sink, cancellation)
    }

    /// Downloads `word_range` of the loaded plan's `buffer`.
    pub fn read_buffer(&mut self, buffer: BufferId, word_range: Range<usize>) -> Result<Vec<u32>> {
        let mut values = vec![0; word_range.len()];
        let download = GpuCommand::Download(Transfer {
            array_index: 0,
            host_range: 0..word_range.len(),
            buffer,
            buffer_offset: word_range.start,
        });
        self.execute_commands(
            &CommandList::new(vec![download]),
            &[],
            DownloadSink::Host(vec![&mut values]),
            &CancellationToken::default(),
        )?;
        Ok(values)
    }

    /// Submits `dispatches` as one compute pass, with start and end timestamp queries.
    fn submit_compute_pass(&mut self, dispatches: &[&BoundDispatch], should_verify_completion: bool) -> Result<()> {
        let timestamp_writes = self.timer.as_mut().map(|timer| timer.allocate_query_pair(&self.gpu)).transpose()?;
        self.gpu.submit_commands(|encoder| {
            let mut pass = encoder.begin_compute_pass(&wgpu::ComputePassDescriptor { label: None, timestamp_writes });
            // After rendering a frame, lavapipe defers a timestamp write until the next barrier. An empty dispatch
            // forces a barrier.
            if let Some(first) = dispatches.first().filter(|_| self.gpu.info.is_software) {
                first.record_dispatch(&mut pass, [0; 3]);
            }
            for dispatch in dispatches {
                dispatch.record_dispatch(&mut pass, dispatch.workgroup_counts);
            }
            if let Some(completion_counter) = self.completion_counter.as_mut().filter(|_| should_verify_completion) {
                completion_counter.record_increment(&mut pass);
            }
        });
        Ok(())
    }
}
