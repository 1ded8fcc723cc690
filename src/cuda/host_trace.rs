//! Interprets a host function, and expresses its runtime API calls and launches in terms of their WGSL translation.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::backend::{EntryPointSpec, LoweredModule, PointerArgument};
use super::evaluate::{
    self, DeviceAllocation, EvaluationError, HostRecording, HostValue, KernelLaunch, RuntimeCommand,
};
use super::ir::number::Number;
use super::ir::types::CType;
use super::ir::{ExecutionSpace, LocalVariable};
use super::launch_limits::{self, is_bounded_argument, is_bounded_grid};
use super::printf::HostOutput;
use super::run_compiler_stage;
use super::sema::LaunchConfiguration;
use super::translation::{TranslatedArray, WgslTranslation};
use super::unit::TranslationUnit;
use crate::base::error::bail_launch;
use crate::base::{Error, Result};
use crate::plan::Capabilities;

/// Maximum number of distinct kernel specializations. Each is an entry point that the driver must compile.
const MAX_ENTRY_POINTS: usize = 48;

/// The effects of one call of a host function.
pub struct HostTrace {
    /// The translation, with an entry point for each kernel specialization that `commands` launches.
    pub translation: Arc<WgslTranslation>,
    /// The buffers that the host function creates or refers to. Buffer indices in `commands` start with the pointer
    /// arguments, followed by `buffers`.
    pub buffers: Vec<HostBuffer>,
    pub commands: Vec<HostCommand>,
    pub output: HostOutput,
    /// The error of the first launch with zero blocks. CUDA rejects such a launch and continues.
    pub empty_grid_error: Option<Error>,
    /// Whether every kernel that the host function refers to was launched with at least one block.
    pub has_launched_all_kernels: bool,
}

/// Device memory that a host function creates or refers to.
pub enum HostBuffer {
    /// Uninitialized memory from `cudaMalloc`.
    Allocated { byte_count: u64 },
    /// A `__device__` or `__constant__` variable. `name` is that of its static buffer, if a kernel uses it.
    Global { name: Option<String>, byte_count: u64 },
    /// Words computed by host code.
    Uploaded(Vec<u32>),
}

/// One runtime API call or launch.
pub enum HostCommand {
    Fill { buffer_index: usize, fill_word: u32 },
    Copy { source_index: usize, destination_index: usize },
    Free { buffer_index: usize, line: usize },
    Launch(TracedLaunch),
}

/// A kernel launch, as a dispatch of the translation.
pub struct TracedLaunch {
    pub entry_point_name: String,
    pub grid_size: [u32; 3],
    pub block_size: [u32; 3],
    pub arguments: Vec<KernelArgument>,
    pub line: usize,
}

/// The value of one array or uniform field of the translation.
pub enum KernelArgument {
    Array {
        array: TranslatedArray,
        buffer_index: usize,
    },
    Number {
        field_name: String,
        value: f64,
    },
    /// For a `T**` parameter: the uniform field `field_name` is set to the row length of the buffer `buffer_index`.
    RowLength {
        field_name: String,
        buffer_index: usize,
    },
}

impl TranslationUnit {
    /// Runs the entry function, which must be a host function. Pointer parameter `n` points to buffer `n`, of
    /// `array_bytes[n]` bytes. `get_value` returns the argument for a scalar parameter's name.
    pub fn trace_host_function(
        &self,
        array_bytes: &[u64],
        get_value: impl Fn(&str) -> Option<f64>,
        capabilities: &Capabilities,
    ) -> Result<HostTrace> {
        let arguments = self.build_host_arguments(get_value)?;
        let arrays = array_bytes.iter().copied().map(DeviceAllocation::ProblemArray).collect();
        let (program, function) = (&self.program, self.get_entry_id());
        let recording = run_compiler_stage(|| {
            evaluate::run_host_function(program, function, arguments, arrays, capabilities.into())
                .map_err(|error| error.into_source_error(&self.source))
        })?;
        let (entry_points, entry_point_indices) = self.collect_entry_points(&recording)?;
        let translation =
            self.translate_entry_points(entry_points, iter_launches(&recording).all(is_bounded_launch), capabilities)?;
        let lowered = &translation.lowered_module;

        let (mut commands, mut entry_point_indices) = (Vec::new(), entry_point_indices.into_iter());
        for command in &recording.commands {
            commands.push(match *command {
                RuntimeCommand::Fill { buffer_index: buffer, fill_word: word } => {
                    HostCommand::Fill { buffer_index: buffer, fill_word: word }
                }
                RuntimeCommand::Copy { source_index: source, destination_index: destination } => {
                    HostCommand::Copy { source_index: source, destination_index: destination }
                }
                RuntimeCommand::Free { buffer_index: buffer, span } => {
                    HostCommand::Free { buffer_index: buffer, line: self.get_line_number(span) }
                }
                RuntimeCommand::Launch(ref launch) => {
                    HostCommand::Launch(self.trace_launch(launch, lowered, entry_point_indices.next().unwrap_or(0))?)
                }
            });
        }
        let buffers = recording.buffers[array_bytes.len()..].iter().map(|buffer| convert_allocation(buffer, lowered));
        let empty_launch = iter_launches(&recording).find(|launch| launch.grid_size.contains(&0));
        Ok(HostTrace {
            buffers: buffers.collect(),
            commands,
            empty_grid_error: empty_launch
                .map(|launch| launch_limits::build_empty_grid_error(self, &get_launch_configuration(launch))),
            has_launched_all_kernels: self.has_launched_all_kernels(&recording),
            output: recording.host_output,
            translation,
        })
    }

    fn build_host_arguments(&self, get_value: impl Fn(&str) -> Option<f64>) -> Result<Vec<HostValue>> {
        let (mut values, mut missing_names, mut buffer) = (Vec::new(), Vec::new(), 0);
        for LocalVariable { name, ty, .. } in self.iter_entry_point_parameters() {
            match (ty, get_value(name)) {
                (CType::Pointer(..), _) => {
                    values.push(HostValue::DevicePointer { buffer_index: buffer, byte_offset: 0 });
                    buffer += 1;
                }
                (CType::Scalar(scalar), Some(value)) => {
                    let number = Number::Float(value).to_type(*scalar);
                    if !scalar.is_float() && number.to_f64() != value {
                        bail_launch!("`{name}` is of type {ty}, and cannot be {value}");
                    }
                    values.push(HostValue::Number(number));
                }
                (CType::Scalar(_), None) => missing_names.push(name.clone()),
                _ => bail_launch!("gpulab passes only numbers and pointers to a host function, and `{name}` is a {ty}"),
            }
        }
        if missing_names.is_empty() { Ok(values) } else { Err(Error::MissingParameters(missing_names)) }
    }

    /// Validates the launches of `recording`. Returns the distinct entry points, and the entry point index of each
    /// launch.
    fn collect_entry_points(&self, recording: &HostRecording) -> Result<(Vec<EntryPointSpec>, Vec<usize>)> {
        let (mut entry_points, mut entry_point_indices) = (Vec::<EntryPointSpec>::new(), Vec::new());
        for launch in iter_launches(recording) {
            let (kernel, configuration) =
                (&self.program.functions[launch.kernel_index], get_launch_configuration(launch));
            launch_limits::check_launch_configuration(self, kernel, &configuration, recording.has_raised_shared_limit)?;
            let entry_point = self.build_entry_point_spec(launch);
            let is_equivalent =
                |other: &EntryPointSpec| *other == EntryPointSpec { span: other.span, ..entry_point.clone() };
            let entry_point_index = entry_points.iter().position(is_equivalent).unwrap_or(entry_points.len());
            entry_point_indices.push(entry_point_index);
            if entry_point_index == entry_points.len() {
                entry_points.push(entry_point);
            }
            if entry_points.len() > MAX_ENTRY_POINTS {
                bail_launch!(
                    "a launch may have {MAX_ENTRY_POINTS} combinations of kernel and block size: use fewer block sizes"
                );
            }
        }
        let is_no_op = |command: &RuntimeCommand| match command {
            RuntimeCommand::Launch(launch) => launch.grid_size.contains(&0),
            other => matches!(other, RuntimeCommand::Free { .. }),
        };
        if let Some(RuntimeCommand::Launch(launch)) = recording.commands.first()
            && recording.commands.iter().all(is_no_op)
        {
            return Err(launch_limits::build_empty_grid_error(self, &get_launch_configuration(launch)));
        }
        if entry_points.is_empty() {
            entry_points.push(self.build_placeholder_entry_point()?);
        }
        Ok((entry_points, entry_point_indices))
    }

    /// Builds the kernel specialization for `launch`: its block size, shared memory size and pointer aliasing.
    fn build_entry_point_spec(&self, launch: &KernelLaunch) -> EntryPointSpec {
        let (mut buffers, mut pointers) = (Vec::new(), Vec::new());
        for leaf in launch.arguments.iter().flat_map(HostValue::list_leaves) {
            match *leaf {
                HostValue::Number(_) => {}
                HostValue::DevicePointer { buffer_index: buffer, byte_offset } => {
                    let first_alias_index =
                        buffers.iter().position(|other| *other == Some(buffer)).unwrap_or(buffers.len());
                    buffers.push(Some(buffer));
                    pointers.push(PointerArgument::Buffer { first_alias_index, has_offset: byte_offset != 0 });
                }
                _ => {
                    buffers.push(None);
                    pointers.push(PointerArgument::Null);
                }
            }
        }
        EntryPointSpec {
            kernel_id: launch.kernel_index,
            label: self.program.functions[launch.kernel_index].get_display_name(),
            block_size: launch.block_size,
            shared_bytes: launch.shared_bytes,
            pointer_arguments: pointers,
            span: launch.span,
        }
    }

    /// Builds an entry point for the first kernel. A plan requires a module even if the host function launches no
    /// kernel.
    fn build_placeholder_entry_point(&self) -> Result<EntryPointSpec> {
        let mut functions = self.program.functions.iter_with_ids();
        let Some((kernel_id, kernel)) =
            functions.find(|(_, function)| function.execution_space == ExecutionSpace::Kernel)
        else {
            bail_launch!("the host function launches no kernel: add `name<<<blocks, threads>>>(…);`")
        };
        Ok(EntryPointSpec {
            kernel_id,
            label: kernel.name.clone(),
            block_size: [1; 3],
            shared_bytes: 4,
            pointer_arguments: Vec::new(),
            span: kernel.span,
        })
    }

    /// Maps the arguments of `launch` to the arrays and uniform fields of the entry point `entry_point_index`.
    fn trace_launch(
        &self,
        launch: &KernelLaunch,
        lowered: &LoweredModule,
        entry_point_index: usize,
    ) -> Result<TracedLaunch> {
        let entry_point = &lowered.entry_points[entry_point_index];
        let parameters = self.program.functions[launch.kernel_index].get_parameters();
        let leaves = parameters.iter().flat_map(|parameter| parameter.ty.list_leaves());
        let values = launch.arguments.iter().flat_map(HostValue::list_leaves);
        let mut arguments = Vec::new();
        for ((value, leaf), binding) in values.zip(leaves).zip(&entry_point.arguments) {
            let value = match (value, &binding.high_word_field) {
                (&HostValue::DevicePointer { buffer_index: buffer, byte_offset }, _) => {
                    if let Some(index) = binding.allocation_index
                        && let Some(array) = TranslatedArray::from_allocation(lowered, index)
                    {
                        arguments.push(KernelArgument::Array { array, buffer_index: buffer });
                    }
                    if let Some(field) = &binding.row_length_field {
                        arguments.push(KernelArgument::RowLength { field_name: field.clone(), buffer_index: buffer });
                    }
                    let element_bytes = i64::from(leaf.ty.get_pointee().map_or(1, CType::get_byte_size));
                    if byte_offset % element_bytes != 0 {
                        let error = EvaluationError::MisalignedArgument { ty: leaf.ty, byte_offset };
                        return Err(error.at(launch.span).into_source_error(&self.source));
                    }
                    (byte_offset / element_bytes) as f64
                }
                (&HostValue::Number(Number::Integer(integer)), Some(high_field)) => {
                    let high_word = (integer >> 32) as u32;
                    arguments.push(KernelArgument::Number { field_name: high_field.clone(), value: high_word.into() });
                    (integer as u32).into()
                }
                _ => value.to_number().to_f64(),
            };
            if let Some(field) = &binding.uniform_field {
                arguments.push(KernelArgument::Number { field_name: field.clone(), value });
            }
        }
        Ok(TracedLaunch {
            entry_point_name: entry_point.name.clone(),
            grid_size: launch.grid_size,
            block_size: launch.block_size,
            arguments,
            line: self.get_line_number(launch.span),
        })
    }

    fn has_launched_all_kernels(&self, recording: &HostRecording) -> bool {
        let functions = &self.program.functions;
        let launches = iter_launches(recording).filter(|launch| !launch.grid_size.contains(&0));
        let launched_names: BTreeSet<_> =
            launches.map(|launch| functions[launch.kernel_index].get_display_name()).collect();
        functions
            .iter()
            .filter(|function| function.execution_space == ExecutionSpace::Kernel && !function.is_builtin())
            .all(|kernel| launched_names.contains(&kernel.get_display_name()))
    }
}

fn iter_launches(recording: &HostRecording) -> impl Iterator<Item = &KernelLaunch> {
    recording.commands.iter().filter_map(|command| match command {
        RuntimeCommand::Launch(launch) => Some(launch),
        _ => None,
    })
}

fn get_launch_configuration(launch: &KernelLaunch) -> LaunchConfiguration {
    let KernelLaunch { grid_size: grid, block_size: block, shared_bytes, span, .. } = *launch;
    LaunchConfiguration { grid_size: grid, block_size: block, shared_bytes, span }
}

/// Returns whether `launch` is within the limits that allow 64-bit indices to be computed in 32 bits.
fn is_bounded_launch(launch: &KernelLaunch) -> bool {
    let is_bounded = |argument: &HostValue| match argument {
        HostValue::Number(Number::Integer(integer)) => is_bounded_argument(*integer as f64),
        _ => true,
    };
    is_bounded_grid(launch.grid_size, launch.block_size) && launch.arguments.iter().all(is_bounded)
}

fn convert_allocation(allocation: &DeviceAllocation, lowered: &LoweredModule) -> HostBuffer {
    match *allocation {
        DeviceAllocation::Uploaded(ref bytes) => HostBuffer::Uploaded(bytemuck::pod_collect_to_vec(bytes)),
        DeviceAllocation::Global(global_id, byte_count) => {
            let array = lowered.arrays.iter().find(|array| array.global_id == Some(global_id));
            HostBuffer::Global { name: array.map(|array| array.label.clone()), byte_count }
        }
        DeviceAllocation::Allocated(byte_count) | DeviceAllocation::ProblemArray(byte_count) => {
            HostBuffer::Allocated { byte_count }
        }
    }
}
