//! Converts the pending steps to a `LaunchPlan`.

use super::PlanBuilder;
use super::memory::LaunchMemory;
use super::steps::PendingStep;
use crate::base::error::bail_launch;
use crate::base::{Result, units};
use crate::cuda::HostOutput;
use crate::launch::{Language, LaunchPlan};
use crate::plan::{
    Buffer, BufferId, Dispatch, GridSummary, Plan, Step, StorageBufferBinding, Transfer, UniformBinding,
};
use crate::wgsl::{LENGTH_VECTOR_COUNT, LENGTHS_BINDING};

impl PlanBuilder {
    /// Adds the implicit uploads and downloads, finalizes the buffer sizes, and returns the plan. Policy-specific
    /// fields of the `LaunchPlan`, such as `notes` and `translation`, are left empty.
    pub fn build_plan(mut self) -> Result<LaunchPlan> {
        let grid = self.summarize_grid()?;
        let (mut pending_steps, downloads) = add_implicit_transfers(&mut self.memory);
        pending_steps.extend(self.steps.take_steps(0));
        pending_steps.extend(downloads);
        let buffers = self.memory.build_buffers(self.capabilities.max_binding_bytes)?;
        let specialized_shader = self.get_specialized_shader()?;
        let steps = pending_steps.into_iter().map(|step| self.finalize_step(step, &buffers)).collect::<Result<_>>()?;
        let stateful_buffers =
            (0..buffers.len()).filter(|id| self.memory.buffers[*id].is_stateful()).map(BufferId).collect();
        Ok(LaunchPlan {
            plan: Plan { buffers, steps, stateful_buffers, omitted_work: 0 },
            module: specialized_shader.rewritten_module.clone(),
            grid,
            overrides: self.values.overrides,
            unset_fields: self.values.unset_fields,
            inferred_names: self.values.inferred_names,
            has_loop_chunks: false,
            has_inferred_grid: false,
            notes: Vec::new(),
            empty_grid_error: None,
            freed_buffers: Vec::new(),
            host_output: HostOutput::default(),
            translation: None,
            source_module: self.module,
            specialized_shader,
        })
    }

    fn summarize_grid(&self) -> Result<GridSummary> {
        if let Some(grid) = self.grid_tracker.get_primary_grid() {
            return Ok(grid);
        }
        if self.steps.as_slice().is_empty() {
            let noun = Language::from_module(&self.module).get_terms().workgroup;
            bail_launch!(
                "the launch script dispatches nothing at this size: it needs a `dispatch` of at least one {noun}"
            );
        }
        let [x, y, _] = self.get_workgroup_size("main")?;
        Ok(GridSummary { workgroup_size: [x, y], ..GridSummary::default() })
    }

    /// Resolves the word ranges and array lengths of `step`, which depend on the final `buffers`.
    fn finalize_step(&self, step: PendingStep, buffers: &[Buffer]) -> Result<Step> {
        let count_header_words = |buffer: BufferId| self.memory.buffers[buffer.0].header_words.len();
        let offset_past_header = |transfer: Transfer| {
            let buffer_offset = transfer.buffer_offset + count_header_words(transfer.buffer);
            let buffer = &buffers[transfer.buffer.0];
            if buffer_offset + transfer.host_range.len() > buffer.word_count {
                let length = units::format_quantity(transfer.host_range.len() as u64, "element");
                bail_launch!("a transfer of {length} does not fit in `{}`", buffer.name);
            }
            Ok(Transfer { buffer_offset, ..transfer })
        };
        Ok(match step {
            PendingStep::Upload(transfer) => Step::Upload(offset_past_header(transfer)?),
            PendingStep::Stream(transfer) => Step::Stream(offset_past_header(transfer)?),
            PendingStep::Download(transfer) => Step::Download(offset_past_header(transfer)?),
            PendingStep::Clear(buffer, fill_value) => {
                let buffer_builder = &self.memory.buffers[buffer.0];
                let value = buffer_builder.encode_scalar(fill_value);
                // An all-zero header may be a counter, so clearing to zero resets the header too.
                let includes_header = value == 0 && buffer_builder.header_words.iter().all(|word| *word == 0);
                let start = if includes_header { 0 } else { count_header_words(buffer) };
                Step::Clear { buffer, word_range: start..buffers[buffer.0].word_count, value }
            }
            PendingStep::Copy(from, to) => {
                let (source, destination) = (&buffers[from.0], &buffers[to.0]);
                if count_header_words(from) != count_header_words(to) {
                    bail_launch!(
                        "`{}` and `{}` have different fields before their arrays: copy with a kernel",
                        source.name,
                        destination.name
                    );
                }
                Step::Copy {
                    source: from,
                    destination: to,
                    word_range: count_header_words(from)..source.word_count.min(destination.word_count),
                }
            }
            PendingStep::Dispatch { mut dispatch, chunk, .. } => {
                if self
                    .module
                    .interface
                    .find_entry_point(&dispatch.entry_point)
                    .is_some_and(|entry| entry.uses_array_length)
                {
                    dispatch.uniforms.insert(0, self.build_lengths_uniform(&dispatch));
                }
                Step::Dispatch(dispatch.into(), chunk)
            }
        })
    }

    /// Builds the uniform of array lengths that the rewritten `arrayLength` calls read.
    fn build_lengths_uniform(&self, dispatch: &Dispatch) -> UniformBinding {
        let mut lengths = vec![0; 4 * LENGTH_VECTOR_COUNT as usize];
        for StorageBufferBinding { binding, buffer, .. } in &dispatch.storage_bindings {
            lengths[*binding as usize] = self.get_array_length(*binding, *buffer).unwrap_or(0);
        }
        UniformBinding { binding: LENGTHS_BINDING, bytes: bytemuck::cast_slice(&lengths).to_vec() }
    }
}

/// Returns the uploads and the downloads of the workload arrays that the launch does not transfer itself, and records
/// their accesses in `memory`.
fn add_implicit_transfers(memory: &mut LaunchMemory) -> (Vec<PendingStep>, Vec<PendingStep>) {
    let (mut uploads, mut downloads) = (Vec::new(), Vec::new());
    for index in 0..memory.iter_workload_arrays().count() {
        let array = &mut memory.buffers[index];
        let word_count = array.count_data_words();
        let build_transfer = |array_index| Transfer {
            array_index,
            host_range: 0..word_count,
            buffer: BufferId(index),
            buffer_offset: 0,
        };
        if let Some(output_index) = array.output_index
            && !array.has_explicit_download
        {
            array.record_access([false; 2]);
            downloads.push(PendingStep::Download(build_transfer(output_index)));
        }
        if let Some(input_index) = array.input_index
            && array.is_first_access_load.is_some()
            && !array.has_explicit_upload
        {
            uploads.push(PendingStep::Upload(build_transfer(input_index)));
        }
    }
    (uploads, downloads)
}
