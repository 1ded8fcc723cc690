//! Emulates the CUDA runtime API by recording the GPU commands that host code issues.

use super::value::HostValue;
use super::{EvaluationError, Interpreter};
use crate::cuda::error::{CompileResult, Span};
use crate::cuda::ir::number::Number;
use crate::cuda::ir::{Expr, FunctionId, GlobalId, HostIntrinsic, MemorySpace, StringId};
use crate::cuda::printf::{self, HostOutput, PrintfArgument};
use crate::plan::{Capabilities, MAX_STEPS};

/// The adapter limits that `cudaGetDeviceProperties` reports.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct DeviceLimits {
    max_block_threads: u32,
    max_shared_bytes: u32,
    max_buffer_bytes: u64,
}

impl From<&Capabilities> for DeviceLimits {
    fn from(capabilities: &Capabilities) -> Self {
        Self {
            max_block_threads: capabilities.max_workgroup_threads,
            max_shared_bytes: capabilities.max_workgroup_bytes,
            max_buffer_bytes: capabilities.max_binding_bytes,
        }
    }
}

/// An allocation in device memory.
#[derive(Clone, Debug, PartialEq)]
pub enum DeviceAllocation {
    /// An input or output array of the problem, with its size in bytes.
    ProblemArray(u64),
    Allocated(u64),
    /// A global variable: its ID and its size in bytes.
    Global(GlobalId, u64),
    /// Contents computed by host code.
    Uploaded(Vec<u8>),
}

impl DeviceAllocation {
    pub fn get_byte_size(&self) -> u64 {
        match self {
            Self::ProblemArray(bytes) | Self::Allocated(bytes) | Self::Global(_, bytes) => *bytes,
            Self::Uploaded(bytes) => bytes.len() as u64,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum RuntimeCommand {
    Fill {
        buffer_index: usize,
        fill_word: u32,
    },
    Copy {
        source_index: usize,
        destination_index: usize,
    },
    Launch(KernelLaunch),
    /// A `cudaFree` call, located at `span`.
    Free {
        buffer_index: usize,
        span: Span,
    },
}

/// A recorded `kernel<<<grid, block, shared_bytes>>>(arguments)`.
#[derive(Clone, Debug, PartialEq)]
pub struct KernelLaunch {
    pub kernel_index: FunctionId,
    pub grid_size: [u32; 3],
    pub block_size: [u32; 3],
    pub shared_bytes: u32,
    pub arguments: Vec<HostValue>,
    pub span: Span,
}

/// The buffers that a host function used, and its commands in order.
#[derive(Debug, Default)]
pub struct HostRecording {
    pub buffers: Vec<DeviceAllocation>,
    pub commands: Vec<RuntimeCommand>,
    pub limits: DeviceLimits,
    pub host_output: HostOutput,
    /// Whether `cudaFuncSetAttribute` was called.
    pub has_raised_shared_limit: bool,
    /// The buffers that `cudaFree` has released.
    pub freed_buffer_indices: Vec<usize>,
}

impl Interpreter<'_> {
    fn get_recording(&mut self, span: Span) -> CompileResult<&mut HostRecording> {
        match &mut self.recording {
            Some(recording) if recording.commands.len() + recording.buffers.len() < MAX_STEPS => Ok(recording),
            Some(_) => Err(EvaluationError::TooManyCommands { max_count: MAX_STEPS }.at(span)),
            None => Err(EvaluationError::NotConstant.at(span)),
        }
    }

    fn add_buffer(&mut self, buffer: DeviceAllocation, span: Span) -> CompileResult<HostValue> {
        let buffers = &mut self.get_recording(span)?.buffers;
        let is_reusable = matches!(buffer, DeviceAllocation::Global(..) | DeviceAllocation::Uploaded(_));
        if is_reusable && let Some(existing) = buffers.iter().position(|other| *other == buffer) {
            return Ok(HostValue::DevicePointer { buffer_index: existing, byte_offset: 0 });
        }
        buffers.push(buffer);
        Ok(HostValue::DevicePointer { buffer_index: buffers.len() - 1, byte_offset: 0 })
    }

    pub(super) fn get_global_address(&mut self, global_id: GlobalId, span: Span) -> CompileResult<HostValue> {
        let global = &self.program.globals[global_id];
        if !matches!(global.space, MemorySpace::Device | MemorySpace::Constant) {
            return Err(EvaluationError::DeviceOnlyVariable { name: global.name.clone() }.at(span));
        }
        self.add_buffer(DeviceAllocation::Global(global_id, global.ty.get_byte_size().into()), span)
    }

    /// Evaluates the operands of `kernel<<<grid, block, shared_bytes>>>(arguments)`, and records the launch.
    pub(super) fn evaluate_launch(
        &mut self,
        kernel_index: FunctionId,
        [grid, block, shared_bytes]: [&Expr; 3],
        arguments: &[Expr],
        span: Span,
    ) -> CompileResult<()> {
        let to_dimensions = |dim3: &HostValue| {
            [0, 1, 2]
                .map(|axis| dim3.list_leaves().get(axis).map_or(1, |dimension| dimension.to_number().to_i128() as u32))
        };
        let grid = to_dimensions(&self.evaluate_expression(grid)?);
        let block = to_dimensions(&self.evaluate_expression(block)?);
        let shared_bytes = self.evaluate_expression(shared_bytes)?.to_number().to_i128().min(u32::MAX.into()) as u32;
        let arguments = self.evaluate_expressions(arguments)?;
        let span = span.replace_builtin_span(self.call_site);
        if arguments
            .iter()
            .flat_map(HostValue::list_leaves)
            .any(|leaf| matches!(leaf, HostValue::HostPointer { .. } | HostValue::StringLiteral(_) | HostValue::Opaque))
        {
            return Err(EvaluationError::HostPointerArgument.at(span));
        }
        self.get_recording(span)?.commands.push(RuntimeCommand::Launch(KernelLaunch {
            kernel_index,
            grid_size: grid,
            block_size: block,
            shared_bytes,
            arguments,
            span,
        }));
        Ok(())
    }

    /// Evaluates a host `printf`. An operand without side effects that cannot be evaluated, such as a read of device
    /// memory, prints as unknown.
    pub(super) fn evaluate_printf(
        &mut self,
        format_index: StringId,
        operands: &[Expr],
        span: Span,
    ) -> CompileResult<HostValue> {
        let (string_literals, mut arguments) = (&self.program.string_literals, Vec::new());
        for operand in operands {
            arguments.push(match self.evaluate_expression(operand) {
                Ok(HostValue::Number(number)) => PrintfArgument::Number(number),
                Ok(HostValue::StringLiteral(text_id)) => PrintfArgument::Text(&string_literals[text_id]),
                Err(error) if operand.has_side_effects() => return Err(error),
                Ok(_) | Err(_) => PrintfArgument::Unknown,
            });
        }
        let text = printf::format_text(&string_literals[format_index], &arguments).unwrap_or_default();
        self.get_recording(span)?.host_output.append_text(&text);
        Ok(HostValue::Opaque)
    }

    fn record_free(&mut self, pointer: &HostValue, span: Span) -> CompileResult<()> {
        let recording = self.get_recording(span)?;
        match *pointer {
            HostValue::Null => {}
            HostValue::DevicePointer { buffer_index: buffer, .. }
                if recording.freed_buffer_indices.contains(&buffer) =>
            {
                return Err(EvaluationError::DoubleFree.at(span));
            }
            HostValue::DevicePointer { buffer_index: buffer, byte_offset: 0 } => {
                recording.freed_buffer_indices.push(buffer);
                recording.commands.push(RuntimeCommand::Free { buffer_index: buffer, span });
            }
            _ => return Err(EvaluationError::InvalidFree.at(span)),
        }
        Ok(())
    }

    pub(super) fn call_host_intrinsic(
        &mut self,
        intrinsic: HostIntrinsic,
        operands: &[HostValue],
        span: Span,
    ) -> CompileResult<HostValue> {
        let byte_count = operands.last().map_or(0, |size| size.to_number().to_i128() as u64);
        let (limits, call_site) = (self.get_recording(span)?.limits, span.replace_builtin_span(self.call_site));
        let to_value = |limit: u64| Ok(HostValue::Number(Number::Integer(limit.into())));
        let command = match (intrinsic, operands) {
            (HostIntrinsic::GetMaxBlockThreads, _) => return to_value(limits.max_block_threads.into()),
            (HostIntrinsic::GetMaxSharedBytes, _) => return to_value(limits.max_shared_bytes.into()),
            (HostIntrinsic::GetMaxBufferBytes, _) => return to_value(limits.max_buffer_bytes),
            (HostIntrinsic::Free, [pointer]) => {
                return self.record_free(pointer, call_site).map(|()| HostValue::Opaque);
            }
            (HostIntrinsic::RaiseSharedLimit, _) => {
                self.get_recording(span)?.has_raised_shared_limit = true;
                None
            }
            (HostIntrinsic::Synchronize, _) => {
                let recording = self.get_recording(span)?;
                recording.host_output.is_after_kernels |=
                    recording.commands.iter().any(|command| matches!(command, RuntimeCommand::Launch(_)));
                None
            }
            (HostIntrinsic::Allocate, _) => return self.add_buffer(DeviceAllocation::Allocated(byte_count), span),
            (HostIntrinsic::IsAligned, [HostValue::DevicePointer { byte_offset, .. }]) => {
                return Ok(HostValue::Number((byte_offset % 4 == 0).into()));
            }
            (HostIntrinsic::Upload, [HostValue::HostPointer { variable_index, subobject_path: path }, _]) => {
                let contents = self.read_variable_bytes(*variable_index, path, byte_count, span)?;
                return self.add_buffer(DeviceAllocation::Uploaded(contents), span);
            }
            (HostIntrinsic::Upload, [pointer, _]) => return Ok(pointer.clone()),
            (HostIntrinsic::Fill, [destination, word, _]) => {
                self.find_covered_buffer(destination, byte_count, span)?.map(|buffer| RuntimeCommand::Fill {
                    buffer_index: buffer,
                    fill_word: word.to_number().to_i128() as u32,
                })
            }
            (HostIntrinsic::Copy, [destination, source, _]) => {
                let (destination, source) = (
                    self.find_covered_buffer(destination, byte_count, span)?,
                    self.find_covered_buffer(source, byte_count, span)?,
                );
                destination.zip(source).map(|(destination, source)| RuntimeCommand::Copy {
                    source_index: source,
                    destination_index: destination,
                })
            }
            _ => return Err(EvaluationError::DevicePointerRequired.at(span)),
        };
        let is_handled = command.is_some() || byte_count == 0;
        self.get_recording(span)?.commands.extend(command);
        Ok(HostValue::Number(is_handled.into()))
    }

    /// Returns the buffer index if the `byte_count` bytes at `pointer` cover the entire buffer and `byte_count` is a
    /// multiple of 4.
    fn find_covered_buffer(
        &mut self,
        pointer: &HostValue,
        byte_count: u64,
        span: Span,
    ) -> CompileResult<Option<usize>> {
        let HostValue::DevicePointer { buffer_index: buffer, byte_offset } = *pointer else {
            return Err(EvaluationError::CopyToHost.at(span));
        };
        if self.get_recording(span)?.freed_buffer_indices.contains(&buffer) {
            return Err(EvaluationError::UseAfterFree.at(span));
        }
        let size = self.get_recording(span)?.buffers[buffer].get_byte_size();
        if byte_offset < 0 || byte_count > size.saturating_sub(byte_offset as u64) {
            return Err(EvaluationError::RangeExceedsBuffer { byte_count, byte_offset, buffer_bytes: size }.at(span));
        }
        Ok((byte_count == size && byte_count.is_multiple_of(4)).then_some(buffer))
    }

    fn read_variable_bytes(
        &mut self,
        variable_index: usize,
        path: &[usize],
        length: u64,
        span: Span,
    ) -> CompileResult<Vec<u8>> {
        let bytes = self.variables.get(variable_index).and_then(|(variable_type, value)| {
            let (_, start) = path.iter().try_fold((variable_type, 0), |(ty, start), index| {
                ty.list_subobjects().get(*index).map(|(member_type, offset)| (*member_type, start + *offset as usize))
            })?;
            Some(value.to_bytes(variable_type).get(start..)?.get(..usize::try_from(length).ok()?)?.to_vec())
        });
        self.consume_fuel(length.min(u32::MAX.into()) as usize, span)?;
        bytes.ok_or_else(|| EvaluationError::CopyExceedsVariable { byte_count: length }.at(span))
    }
}
