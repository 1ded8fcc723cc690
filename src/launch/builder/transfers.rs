//! Adds clear, copy, upload and download steps to a plan.

use std::ops::Range;

use super::PlanBuilder;
use super::memory::ScriptScalar;
use super::steps::PendingStep;
use crate::base::error::bail_launch;
use crate::base::{Result, units};
use crate::plan::{BufferId, Transfer};

impl PlanBuilder {
    pub fn add_clear_step(&mut self, buffer: BufferId, value: ScriptScalar) -> Result<()> {
        self.memory.buffers[buffer.0].record_overwrite();
        self.steps.push_step(PendingStep::Clear(buffer, value))
    }

    pub fn add_copy_step(&mut self, from: BufferId, to: BufferId) -> Result<()> {
        if from == to {
            return Ok(());
        }
        self.memory.buffers[from.0].record_access([true, false]);
        self.memory.buffers[to.0].record_overwrite();
        self.steps.push_step(PendingStep::Copy(from, to))
    }

    /// Validates `host_range` and builds a `Transfer`. `array_index` is the index of `array` among the inputs or
    /// outputs; `None` is an error.
    fn build_transfer(
        &mut self,
        array: BufferId,
        array_index: Option<usize>,
        host_range: Range<usize>,
        (buffer, offset): (BufferId, usize),
    ) -> Result<Transfer> {
        let Some(array_index) = array_index else {
            bail_launch!("only the workload's inputs can be uploaded, and its outputs downloaded")
        };
        let length = self.memory.get_length(array);
        if host_range.start > host_range.end || host_range.end > length {
            bail_launch!(
                "{host_range:?} is not within the array's {}",
                units::format_quantity(length as u64, "element")
            );
        }
        self.memory.buffers[buffer.0].record_access([false; 2]);
        Ok(Transfer { array_index, host_range, buffer, buffer_offset: offset })
    }

    /// Adds an upload of `word_range` of the input `array` to the start of buffer `to`.
    pub fn add_upload(&mut self, array: BufferId, word_range: Range<usize>, to: BufferId) -> Result<()> {
        let transfer = self.build_transfer(array, self.memory.buffers[array.0].input_index, word_range, (to, 0))?;
        self.memory.buffers[array.0].has_explicit_upload = true;
        self.steps.push_step(PendingStep::Upload(transfer))
    }

    /// Adds an upload of `word_range` of the input `array` to its buffer, overlapping earlier dispatches.
    pub fn add_streamed_upload(&mut self, array: BufferId, word_range: Range<usize>) -> Result<()> {
        let is_entire_array = word_range.len() == self.memory.get_length(array);
        let transfer = self.build_transfer(
            array,
            self.memory.buffers[array.0].input_index,
            word_range.clone(),
            (array, word_range.start),
        )?;
        self.memory.buffers[array.0].has_explicit_upload = true;
        self.steps.push_step(if is_entire_array {
            PendingStep::Upload(transfer)
        } else {
            PendingStep::Stream(transfer)
        })
    }

    /// Adds a download into `word_range` of the output `array`, from buffer `from` at word `offset`.
    pub fn add_download(
        &mut self,
        array: BufferId,
        word_range: Range<usize>,
        from: BufferId,
        offset: usize,
    ) -> Result<()> {
        let transfer =
            self.build_transfer(array, self.memory.buffers[array.0].output_index, word_range, (from, offset))?;
        self.memory.buffers[array.0].has_explicit_download = true;
        self.steps.push_step(PendingStep::Download(transfer))
    }
}
