//! Verifies that compute passes ran to completion. Metal reports a pass killed by its watchdog as completed, and may
//! then ignore all further submissions from the process.

use wgpu::BufferUsages as Usage;

use crate::base::Result;
use crate::gpu::Gpu;
use crate::gpu::staging::StagingBuffers;

/// The value that each dispatch of the counter shader adds.
const COUNTER_INCREMENT: u32 = 0x9e37_79b1;

/// A GPU-side counter that the last dispatch of each compute pass increments.
pub(crate) struct CompletionCounter {
    pipeline: wgpu::ComputePipeline,
    bind_group: wgpu::BindGroup,
    counter_buffer: wgpu::Buffer,
    expected_value: u32,
}

impl CompletionCounter {
    pub fn new(gpu: &Gpu) -> Self {
        let pipeline = gpu.create_internal_pipeline(include_str!("../../../shaders/runtime/completion_counter.wgsl"));
        let counter_buffer = gpu.create_buffer(4, Usage::STORAGE | Usage::COPY_SRC);
        Self {
            bind_group: gpu.create_internal_bind_group(&pipeline, [counter_buffer.as_entire_binding()]),
            pipeline,
            counter_buffer,
            expected_value: 0,
        }
    }

    /// Appends a counter increment to `pass`. An increment in a separate pass would run even if the watchdog killed
    /// `pass`.
    pub fn record_increment(&mut self, pass: &mut wgpu::ComputePass) {
        pass.set_pipeline(&self.pipeline);
        pass.set_bind_group(0, &self.bind_group, &[]);
        pass.dispatch_workgroups(1, 1, 1);
        self.expected_value = self.expected_value.wrapping_add(COUNTER_INCREMENT);
    }

    /// Marks the device as lost unless the counter equals `expected_value`.
    pub fn check_completion(&self, gpu: &Gpu, staging: &mut StagingBuffers) -> Result<()> {
        let mut counter_value = [0];
        staging.download_words(gpu, &self.counter_buffer, 0, &mut counter_value)?;
        if counter_value == [self.expected_value] {
            Ok(())
        } else {
            Err(gpu.mark_device_lost("the system's watchdog ended a kernel that ran too long"))
        }
    }
}

#[cfg(test)]
mod adapter_tests {
    use super::*;
    use crate::base::CancellationToken;
    use crate::base::Error;
    use crate::gpu::engine::Engine;
    use crate::gpu::execute::DownloadSink;
    use crate::plan::{Buffer, BufferId, Step};

    #[test]
    fn incomplete_pass_marks_device_lost() {
        let gpu = Gpu::open_baseline_adapter(None).unwrap();
        let mut engine = Engine::new(gpu.clone());
        engine.load_buffers(&[Buffer { word_count: 8, ..Buffer::default() }]).unwrap();
        let clear = [Step::Clear { buffer: BufferId(0), word_range: 0..8, value: 1 }];
        let execute_clear = |engine: &mut Engine| {
            engine.execute_steps(&clear, &[], DownloadSink::Discard, &CancellationToken::default()).map(drop)
        };
        assert_eq!([execute_clear(&mut engine), execute_clear(&mut engine)], [Ok(()), Ok(())]);

        // Simulate a killed pass by recording an increment and never submitting it.
        let mut encoder = gpu.device.create_command_encoder(&Default::default());
        engine
            .completion_counter
            .as_mut()
            .unwrap()
            .record_increment(&mut encoder.begin_compute_pass(&Default::default()));
        std::assert_matches!(execute_clear(&mut engine), Err(Error::DeviceLost(reason)) if reason.contains("watchdog"));
        assert!(gpu.check_device().is_err());
    }
}
