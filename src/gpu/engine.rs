//! Allocates a plan's buffers and converts its steps to executable commands.

use std::sync::Arc;

use wgpu::BufferUsages as Usage;

use super::Gpu;
use super::commands::{CommandList, CommandRecorder};
use super::pipelines::{RuntimeChecks, ShaderProgram};
use super::quirks::completion_counter::CompletionCounter;
use super::staging::StagingBuffers;
use super::timer::TimestampTimer;
use crate::base::{Error, Result};
use crate::plan::{Buffer, Step};

/// Executes plans on the GPU. One plan is loaded at a time.
pub struct Engine {
    pub gpu: Gpu,
    pub(super) buffers: Vec<wgpu::Buffer>,
    /// The number of bytes of each of `buffers` that the loaded plan binds.
    pub(super) binding_sizes: Vec<u64>,
    pub(super) staging_buffers: StagingBuffers,
    pub(super) timer: Option<TimestampTimer>,
    pub(super) completion_counter: Option<CompletionCounter>,
    pub(super) screen_pipeline: Option<wgpu::ComputePipeline>,
    /// The program of `memory.wgsl`, which implements clears and copies.
    memory_program: Option<Arc<ShaderProgram>>,
}

impl Engine {
    /// Creates an engine with no plan loaded.
    pub fn new(gpu: Gpu) -> Self {
        Self {
            timer: TimestampTimer::new(&gpu),
            gpu,
            buffers: Vec::new(),
            binding_sizes: Vec::new(),
            staging_buffers: StagingBuffers::default(),
            completion_counter: None,
            screen_pipeline: None,
            memory_program: None,
        }
    }

    /// Allocates GPU memory for `buffers`, reusing the previous plan's allocations that are large enough.
    pub fn load_buffers(&mut self, buffers: &[Buffer]) -> Result<()> {
        self.binding_sizes = buffers.iter().map(Buffer::get_binding_bytes).collect();
        let mut reusable_buffers = std::mem::take(&mut self.buffers);
        let get_required_bytes = |id: usize| self.binding_sizes.get(id).copied().unwrap_or(0);
        let excess_bytes: u64 = reusable_buffers
            .iter()
            .enumerate()
            .map(|(id, buffer)| buffer.size().saturating_sub(get_required_bytes(id)))
            .sum();
        if excess_bytes > crate::base::system_memory::get_cache_budget_bytes() {
            reusable_buffers.clear();
        }
        let gpu = &self.gpu;
        let mut reusable_buffers: Vec<_> = reusable_buffers.into_iter().map(Some).collect();
        reusable_buffers.resize(reusable_buffers.len().max(buffers.len()), None);
        // The address of a contended word changes a kernel's time by up to 50%. Allocating small buffers first makes
        // their addresses independent of the large buffers' sizes.
        let mut buffers_by_size: Vec<_> = buffers.iter().enumerate().collect();
        buffers_by_size.sort_by_key(|(_, buffer)| buffer.get_binding_bytes());
        self.buffers = gpu.with_error_scopes(|| {
            for (id, buffer) in buffers_by_size {
                // Destroy the old buffer before allocating its replacement, to reduce peak memory use.
                if let Some(old_buffer) =
                    reusable_buffers[id].take_if(|old_buffer| old_buffer.size() < buffer.get_binding_bytes())
                {
                    old_buffer.destroy();
                }
                let usage = Usage::STORAGE | Usage::COPY_SRC | Usage::COPY_DST;
                let gpu_buffer =
                    reusable_buffers[id].get_or_insert_with(|| gpu.create_buffer(buffer.get_binding_bytes(), usage));
                if !buffer.initial_words.is_empty() {
                    gpu.queue.write_buffer(gpu_buffer, 0, bytemuck::cast_slice(&buffer.initial_words));
                }
            }
            Ok(reusable_buffers.into_iter().flatten().collect())
        })?;
        Ok(())
    }

    /// Compiles the pipelines and creates the bind groups for a schedule's `steps`. Dispatches run entry points of
    /// `program`.
    pub fn prepare_commands(&mut self, steps: &[Step], program: Option<&ShaderProgram>) -> Result<CommandList> {
        let memory_program = match &self.memory_program {
            Some(memory_program) => memory_program.clone(),
            None => {
                let module = naga::front::wgsl::parse_str(include_str!("../../shaders/runtime/memory.wgsl"));
                let module = module.map_err(|cause| Error::Internal(cause.to_string()))?;
                self.memory_program
                    .insert(Arc::new(ShaderProgram::new(module.into(), RuntimeChecks::BoundsOnly)))
                    .clone()
            }
        };
        self.gpu.with_error_scopes(|| {
            let commands = CommandRecorder::record_steps(self, steps, &memory_program, program)?;
            commands.warm_up_pipelines(&self.gpu)?;
            Ok(commands)
        })
    }
}
