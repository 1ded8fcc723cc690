//! Plans a CUDA host function by replaying its trace of runtime API calls and launches.

use std::collections::BTreeSet;

use super::builder::{DispatchArgument, DispatchArguments, DispatchRequest, LaunchMemory, PlanBuilder, ScriptScalar};
use super::{ArraySource, FreedBuffer, LaunchContext, LaunchOptions, LaunchPlan, cuda_kernel, size_names};
use crate::base::error::bail_launch;
use crate::base::parameters::ParameterValues;
use crate::base::{Error, Result};
use crate::cuda::{
    CudaParameterKind, HostBuffer, HostCommand, HostTrace, KernelArgument, TracedLaunch, TranslationUnit,
};
use crate::plan::BufferId;

/// The steps of a host function, before uploads and downloads are added.
pub(super) struct HostReplay {
    pub builder: PlanBuilder,
    /// The buffers that are targets of atomic operations.
    pub atomic_buffers: BTreeSet<BufferId>,
    /// The plan's buffer for each buffer index of the trace.
    buffer_ids: Vec<BufferId>,
    freed_buffers: Vec<FreedBuffer>,
}

pub(super) fn build_plan(
    unit: &TranslationUnit,
    context: LaunchContext,
    options: &LaunchOptions,
) -> Result<LaunchPlan> {
    let (trace, HostReplay { builder, freed_buffers, .. }) = replay_host_function(unit, context, options)?;
    let mut inferred_names = BTreeSet::new();
    for (name, _) in unit.iter_parameters() {
        if context.infer_argument_value(name).is_some() {
            inferred_names.insert(name.to_owned());
        }
    }
    if context.array_source == ArraySource::Kernel {
        builder.memory.check_array_roles()?;
    }
    for name in &inferred_names {
        if context.has_2d_kernel_arrays()
            && options.parameters.get(name).is_none()
            && size_names::is_ambiguous_length(&builder.module, name)
        {
            return Err(Error::MissingParameters(vec![name.clone()]));
        }
    }
    Ok(LaunchPlan {
        inferred_names,
        freed_buffers,
        empty_grid_error: trace.empty_grid_error,
        host_output: trace.output,
        translation: Some(trace.translation),
        ..builder.build_plan()?
    })
}

/// Traces the host function of `unit` on the arrays of `context`, and adds a step for each command.
pub(super) fn replay_host_function(
    unit: &TranslationUnit,
    context: LaunchContext,
    options: &LaunchOptions,
) -> Result<(HostTrace, HostReplay)> {
    // `PlanBuilder::new` requires the translation, which tracing produces, so match the arrays against a separate
    // `LaunchMemory`.
    let memory = LaunchMemory::new(context.layout);
    let mut buffer_ids = match_pointer_arrays(unit, &memory)?;
    let array_bytes: Vec<_> = buffer_ids.iter().map(|array| 4 * memory.get_length(*array) as u64).collect();
    let get_value = |name: &str| cuda_kernel::resolve_argument(name, context, options);
    let trace = unit.trace_host_function(&array_bytes, get_value, context.capabilities)?;

    // The user's parameter values are arguments of the host function, so they are not applied to kernels directly.
    let kernel_options = LaunchOptions { parameters: ParameterValues::default(), ..options.clone() };
    let mut builder = PlanBuilder::new(&trace.translation.module, None, context, &kernel_options)?;
    if buffer_ids.len() < memory.iter_workload_arrays().count() {
        cuda_kernel::copy_input_to_output(&mut builder)?;
    }
    for buffer in &trace.buffers {
        buffer_ids.push(allocate_buffer(&mut builder.memory, buffer)?);
    }
    let mut replay = HostReplay { builder, atomic_buffers: BTreeSet::new(), buffer_ids, freed_buffers: Vec::new() };
    for command in &trace.commands {
        replay.add_command(command, context)?;
    }
    Ok((trace, replay))
}

/// Maps the host function's pointer parameters to the workload's arrays, by name or else by position.
fn match_pointer_arrays(unit: &TranslationUnit, memory: &LaunchMemory) -> Result<Vec<BufferId>> {
    let pointers = unit.iter_parameters().filter(|(_, kind)| *kind == CudaParameterKind::Pointer);
    let pointer_names: Vec<_> = pointers.map(|(name, _)| name).collect();
    let (mut arrays, array_names): (Vec<_>, Vec<_>) =
        memory.iter_workload_arrays().map(|(buffer, array)| (buffer, array.name.as_str())).unzip();
    if pointer_names.len() == arrays.len() {
        let find_array = |name| array_names.iter().position(|other| other == name).map(|index| arrays[index]);
        let named_arrays: Option<Vec<_>> = pointer_names.iter().map(find_array).collect();
        return Ok(named_arrays.unwrap_or(arrays));
    }
    if pointer_names.is_empty() || pointer_names.len() + 1 != arrays.len() {
        bail_launch!("the host function needs a pointer for each of these, in order: {}", array_names.join(", "));
    }
    // With one pointer fewer than arrays, the function updates the last input in place.
    arrays.remove(pointer_names.len() - 1);
    Ok(arrays)
}

fn allocate_buffer(memory: &mut LaunchMemory, buffer: &HostBuffer) -> Result<BufferId> {
    let count_words = |byte_count: u64| byte_count.div_ceil(4).try_into().unwrap_or(usize::MAX);
    match buffer {
        HostBuffer::Uploaded(words) => {
            memory.add_initialized_buffer(words.iter().copied().map(ScriptScalar::from_bits).collect())
        }
        HostBuffer::Global { name, byte_count } => match name.as_ref().and_then(|name| memory.fixed_bindings.get(name))
        {
            Some(static_buffer) => Ok(*static_buffer),
            None => memory.add_word_buffer(count_words(*byte_count), true),
        },
        HostBuffer::Allocated { byte_count } => {
            let id = memory.add_word_buffer(count_words(*byte_count), false)?;
            memory.buffers[id.0].padding_bytes = (byte_count.wrapping_neg() % 4) as u32;
            Ok(id)
        }
    }
}

impl HostReplay {
    fn add_command(&mut self, command: &HostCommand, context: LaunchContext) -> Result<()> {
        match *command {
            HostCommand::Fill { buffer_index: buffer, fill_word: word } => {
                self.builder.add_clear_step(self.buffer_ids[buffer], ScriptScalar::from_bits(word))
            }
            HostCommand::Copy { source_index: source, destination_index: destination } => {
                self.builder.add_copy_step(self.buffer_ids[source], self.buffer_ids[destination])
            }
            HostCommand::Free { buffer_index: buffer, line } => {
                let dispatch_count = self.builder.steps.count_dispatches();
                self.freed_buffers.push(FreedBuffer {
                    buffer: self.buffer_ids[buffer],
                    dispatch_count,
                    line_number: line,
                });
                Ok(())
            }
            HostCommand::Launch(ref launch) => self.add_launch(launch, context),
        }
    }

    fn add_launch(&mut self, launch: &TracedLaunch, context: LaunchContext) -> Result<()> {
        let mut arguments = DispatchArguments::new();
        for argument in &launch.arguments {
            match argument {
                KernelArgument::Array { array, buffer_index: buffer } => {
                    let buffer = self.buffer_ids[*buffer];
                    // Skip this check under the inspector, which reports a use after free at the faulting access.
                    if (array.is_loaded || array.is_stored) && !context.capabilities.is_inspected {
                        self.check_use_after_free(buffer, &array.name, launch.line)?;
                    }
                    if array.has_atomic_updates {
                        self.atomic_buffers.insert(buffer);
                    }
                    arguments.insert(array.name.clone(), DispatchArgument::Buffer(buffer));
                }
                KernelArgument::RowLength { field_name: field, buffer_index: buffer } => {
                    let array_name = &self.builder.memory.buffers[self.buffer_ids[*buffer].0].name;
                    let column_count = cuda_kernel::get_column_count(context.layout, array_name)?;
                    arguments.insert(field.clone(), DispatchArgument::from_number(column_count as f64));
                }
                KernelArgument::Number { field_name: field, value } => {
                    arguments.insert(field.clone(), DispatchArgument::from_number(*value));
                }
            }
        }
        // Record candidate coverages, so that excess threads can be computed if the grid was sized to cover the
        // problem.
        let [width, height] = if context.is_square() { [context.size.x; 2] } else { context.size.to_array() };
        let ([block_width, block_height, _], area) = (launch.block_size, context.size.get_area() as u32);
        for (element_count, elements_per_block) in [(area, block_width), (width, block_width), (height, block_height)] {
            if element_count > 1 {
                self.builder.grid_tracker.record_coverage(element_count, elements_per_block);
            }
        }
        self.builder.add_dispatch(DispatchRequest::new(&launch.entry_point_name, launch.grid_size, &arguments))?;
        Ok(())
    }

    fn check_use_after_free(&self, buffer: BufferId, name: &str, launch_line: usize) -> Result<()> {
        match self.freed_buffers.iter().find(|freed| freed.buffer == buffer) {
            Some(FreedBuffer { line_number: line, .. }) => Err(Error::KernelFault(format!(
                "line {launch_line}: the kernel uses `{name}`, which line {line} has freed"
            ))),
            None => Ok(()),
        }
    }
}
