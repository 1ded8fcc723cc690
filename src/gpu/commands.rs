//! Converts plan steps to GPU commands, creating their pipelines and bind groups.

use std::cell::Cell;
use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::sync::Arc;

use wgpu::BufferUsages as Usage;

use super::Gpu;
use super::engine::Engine;
use super::pipelines::{Pipeline, ShaderProgram};
use crate::base::{Error, Result};
use crate::plan::{BufferId, Dispatch, GridChunk, Step, StorageBufferBinding, Transfer, UniformBinding};

/// The largest uniform offset alignment, in bytes, that an adapter may require.
const UNIFORM_ALIGNMENT: usize = 256;

/// Executable GPU commands. They are valid only while the same plan is loaded in the `Engine`.
pub struct CommandList {
    pub(super) commands: Vec<GpuCommand>,
    /// The kernel time of the previous execution; infinite before the first.
    pub(super) last_kernel_time_ms: Cell<f64>,
}

impl CommandList {
    pub(super) fn new(commands: Vec<GpuCommand>) -> Self {
        Self { commands, last_kernel_time_ms: f64::INFINITY.into() }
    }

    pub(super) fn iter_dispatches(&self) -> impl Iterator<Item = &BoundDispatch> {
        self.commands.iter().filter_map(|command| {
            if let GpuCommand::Dispatch(bound_dispatch) = command { Some(bound_dispatch) } else { None }
        })
    }

    /// Runs an empty dispatch of each new pipeline. A software adapter compiles a pipeline at its first dispatch, which
    /// must not be timed.
    pub(super) fn warm_up_pipelines(&self, gpu: &Gpu) -> Result<()> {
        for bound_dispatch in self.iter_dispatches() {
            if gpu.info.is_software && bound_dispatch.pipeline.has_run.get().is_none() {
                gpu.run_compilation(|| {
                    gpu.submit_commands(|encoder| {
                        bound_dispatch.record_dispatch(&mut encoder.begin_compute_pass(&Default::default()), [0; 3])
                    });
                    gpu.wait_until_idle()
                })?;
                bound_dispatch.pipeline.has_run.get_or_init(|| ());
            }
        }
        Ok(())
    }
}

pub(super) enum GpuCommand {
    Upload(Transfer),
    Write(BufferId, Vec<u32>),
    Dispatch(BoundDispatch),
    Download(Transfer),
    Submit,
    Wait,
}

/// One `GridChunk` of a dispatch, with the pipeline and bind group that a compute pass needs.
pub(super) struct BoundDispatch {
    pub pipeline: Arc<Pipeline>,
    pub bind_group: wgpu::BindGroup,
    /// The dynamic byte offset of each uniform in the shared uniform buffer.
    pub uniform_offsets: Vec<u32>,
    pub workgroup_counts: [u32; 3],
}

impl BoundDispatch {
    pub fn record_dispatch(&self, pass: &mut wgpu::ComputePass, [x, y, z]: [u32; 3]) {
        pass.set_pipeline(&self.pipeline.pipeline);
        pass.set_bind_group(0, &self.bind_group, &self.uniform_offsets);
        pass.dispatch_workgroups(x, y, z);
    }
}

/// Packs every dispatch's uniforms into one buffer, so that dispatches on the same arrays share a bind group.
pub(super) struct CommandRecorder<'a> {
    engine: &'a Engine,
    uniform_buffer: wgpu::Buffer,
    uniform_bytes: Vec<u8>,
    bind_groups: HashMap<(*const Pipeline, Vec<BufferId>), wgpu::BindGroup>,
}

impl<'a> CommandRecorder<'a> {
    pub fn record_steps(
        engine: &'a Engine,
        steps: &[Step],
        memory_program: &ShaderProgram,
        program: Option<&ShaderProgram>,
    ) -> Result<CommandList> {
        let get_uniform_bytes = |step: &Step| match step {
            Step::Dispatch(dispatch, _) => {
                UNIFORM_ALIGNMENT
                    + dispatch
                        .uniforms
                        .iter()
                        .map(|uniform| uniform.bytes.len().next_multiple_of(UNIFORM_ALIGNMENT))
                        .sum::<usize>()
            }
            _ => 2 * UNIFORM_ALIGNMENT * usize::from(step.estimate_work().is_some()),
        };
        let size: usize = steps.iter().map(get_uniform_bytes).sum();
        let uniform_buffer = engine.gpu.create_buffer(size as u64, Usage::UNIFORM | Usage::COPY_DST);
        let mut recorder =
            Self { engine, uniform_buffer, uniform_bytes: Vec::with_capacity(size), bind_groups: HashMap::new() };
        // If any dispatch of an entry point is chunked, every dispatch of that entry point uses the chunked wrapper, to
        // avoid the cost of switching pipelines.
        let chunked_entry_names = steps.iter().filter_map(|step| match step {
            Step::Dispatch(dispatch, chunk) if chunk.workgroup_counts != dispatch.grid => Some(&dispatch.entry_point),
            _ => None,
        });
        let chunked_entry_points: HashSet<_> = chunked_entry_names.collect();
        let mut commands = Vec::with_capacity(steps.len());
        for step in steps {
            commands.push(match step {
                Step::Upload(transfer) | Step::Stream(transfer) => GpuCommand::Upload(transfer.clone()),
                Step::Write(buffer, values) => GpuCommand::Write(*buffer, values.clone()),
                Step::Clear { buffer, word_range, value } => {
                    recorder.build_memory_command(memory_program, "clear", &[*buffer], word_range, *value)?
                }
                Step::Copy { source: from, destination: to, word_range } => {
                    recorder.build_memory_command(memory_program, "copy", &[*to, *from], word_range, 0)?
                }
                Step::Dispatch(dispatch, chunk) => {
                    let program = program.ok_or_else(|| Error::Internal("a dispatch has no shader".to_owned()))?;
                    if chunked_entry_points.contains(&dispatch.entry_point) {
                        recorder.build_dispatch_command(program, &dispatch.build_chunk_dispatch(*chunk), *chunk)?
                    } else {
                        recorder.build_dispatch_command(program, dispatch, *chunk)?
                    }
                }
                Step::Download(transfer) => GpuCommand::Download(transfer.clone()),
                Step::Submit => GpuCommand::Submit,
                Step::Wait => GpuCommand::Wait,
            });
        }
        if size > 0 {
            engine.gpu.queue.write_buffer(&recorder.uniform_buffer, 0, &recorder.uniform_bytes);
        }
        Ok(CommandList::new(commands))
    }

    /// Builds a clear or a copy of `word_range` as a dispatch of `memory.wgsl`. `buffers[0]` is the destination.
    fn build_memory_command(
        &mut self,
        memory_program: &ShaderProgram,
        entry_point: &str,
        buffers: &[BufferId],
        word_range: &Range<usize>,
        value: u32,
    ) -> Result<GpuCommand> {
        const WORDS_PER_WORKGROUP: u32 = 1024;
        let grid = [(word_range.len() as u32).div_ceil(WORDS_PER_WORKGROUP).min(32_768), 1, 1];
        let bytes = bytemuck::bytes_of(&[word_range.start as u32, word_range.end as u32, value, 0]).to_vec();
        let storage = (2..).zip(buffers).map(|(binding, buffer)| StorageBufferBinding {
            binding,
            buffer: *buffer,
            is_writable: binding == 2,
        });
        let dispatch = Dispatch {
            entry_point: entry_point.to_owned(),
            grid,
            workgroup_size: [256, 1, 1],
            uniforms: vec![UniformBinding { binding: 1, bytes }],
            storage_bindings: storage.collect(),
            work_per_workgroup: 0,
        };
        self.build_dispatch_command(
            memory_program,
            &dispatch,
            GridChunk { first_workgroup: [0; 3], workgroup_counts: grid },
        )
    }

    fn build_dispatch_command(
        &mut self,
        program: &ShaderProgram,
        dispatch: &Dispatch,
        chunk: GridChunk,
    ) -> Result<GpuCommand> {
        let pipeline = program.get_pipeline(&self.engine.gpu, dispatch)?;
        let mut uniform_offsets = Vec::new();
        for uniform in &dispatch.uniforms {
            uniform_offsets.push(self.append_uniform(&uniform.bytes));
        }
        let key = (Arc::as_ptr(&pipeline), dispatch.storage_bindings.iter().map(|array| array.buffer).collect());
        let bind_group = self
            .bind_groups
            .entry(key)
            .or_insert_with(|| create_bind_group(self.engine, &self.uniform_buffer, &pipeline, dispatch))
            .clone();
        Ok(GpuCommand::Dispatch(BoundDispatch {
            pipeline,
            bind_group,
            uniform_offsets,
            workgroup_counts: chunk.workgroup_counts,
        }))
    }

    /// Appends `bytes` to `uniform_bytes`, pads to `UNIFORM_ALIGNMENT`, and returns their offset.
    fn append_uniform(&mut self, bytes: &[u8]) -> u32 {
        let offset = self.uniform_bytes.len();
        self.uniform_bytes.extend(bytes);
        self.uniform_bytes.resize(self.uniform_bytes.len().next_multiple_of(UNIFORM_ALIGNMENT), 0);
        offset as u32
    }
}

fn create_bind_group(
    engine: &Engine,
    uniforms: &wgpu::Buffer,
    pipeline: &Pipeline,
    dispatch: &Dispatch,
) -> wgpu::BindGroup {
    let build_bind_group_entry = |binding, buffer, bytes| wgpu::BindGroupEntry {
        binding,
        resource: wgpu::BindingResource::Buffer(wgpu::BufferBinding {
            buffer,
            offset: 0,
            size: wgpu::BufferSize::new(bytes),
        }),
    };
    let mut entries = Vec::new();
    for uniform in &dispatch.uniforms {
        entries.push(build_bind_group_entry(
            uniform.binding,
            uniforms,
            uniform.bytes.len().next_multiple_of(16) as u64,
        ));
    }
    for StorageBufferBinding { binding, buffer, .. } in &dispatch.storage_bindings {
        entries.push(build_bind_group_entry(*binding, &engine.buffers[buffer.0], engine.binding_sizes[buffer.0]));
    }
    engine.gpu.device.create_bind_group(&wgpu::BindGroupDescriptor {
        label: None,
        layout: &pipeline.bind_group_layout,
        entries: &entries,
    })
}
