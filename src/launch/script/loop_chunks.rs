//! Splits a long kernel loop into chunks, for the script function `slices`.

use std::ops::Range;

use parking_lot::Mutex;

use super::run::ScriptRun;
use crate::launch::builder::PendingStep;
use crate::launch::{ChunkBudget, MAX_LOOP_ITERATIONS};
use crate::plan::MAX_STEPS;

/// Maximum number of chunks per loop in a preview plan.
const PREVIEW_CHUNK_COUNT: u64 = 16;

/// The budget and progress of a script's chunked loops.
#[derive(Clone)]
pub(super) struct LoopChunker {
    budget: ChunkBudget,
    /// The iteration count of the current chunk, or 0 outside one.
    pub iteration_count: u64,
    /// The argument values in the current chunk that the kernel does not read.
    pub unread_numbers: Vec<f64>,
    pub has_chunks: bool,
    /// The estimated work of the chunks omitted because of the step limit or `ChunkBudget::is_preview`.
    pub omitted_work: u64,
}

impl LoopChunker {
    pub fn new(budget: ChunkBudget) -> Self {
        Self { budget, iteration_count: 0, unread_numbers: Vec::new(), has_chunks: false, omitted_work: 0 }
    }

    fn begin_chunk(&mut self, iteration_count: u64) {
        (self.iteration_count, self.has_chunks) = (iteration_count, true);
        self.unread_numbers.clear();
    }

    /// Ends the chunk and returns its argument values that the kernel did not read.
    fn end_chunk(&mut self) -> Vec<f64> {
        self.iteration_count = 0;
        std::mem::take(&mut self.unread_numbers)
    }

    /// Returns the iterations per chunk for a loop of `iteration_count` iterations. `loop_steps` holds the steps of the
    /// unchunked loop.
    fn compute_chunk_length(&self, loop_steps: &[PendingStep], iteration_count: u64) -> u64 {
        let trip_count = loop_steps.iter().map(PendingStep::get_trip_count).max().unwrap_or(0);
        let work = loop_steps.iter().map(PendingStep::estimate_work).fold(0, u64::saturating_add);
        let chunk_count = work.div_ceil(self.budget.max_work.max(1)).max(trip_count.div_ceil(MAX_LOOP_ITERATIONS));
        if chunk_count <= 1 { iteration_count } else { (iteration_count / chunk_count).max(1) }
    }

    /// Returns the maximum number of chunks of `steps_per_chunk` steps that may follow `preceding_step_count` steps.
    fn compute_max_chunk_count(&self, preceding_step_count: usize, steps_per_chunk: usize) -> u64 {
        if self.budget.is_preview {
            return PREVIEW_CHUNK_COUNT;
        }
        (MAX_STEPS.saturating_sub(preceding_step_count) / steps_per_chunk.max(1)).max(2) as u64
    }

    /// Adds `fraction` of the work of `loop_steps` to `omitted_work`.
    fn record_omitted_work(&mut self, loop_steps: &[PendingStep], fraction: f64) {
        let work: f64 = loop_steps.iter().map(|step| step.estimate_work() as f64).sum();
        self.omitted_work = self.omitted_work.saturating_add((work * fraction).ceil() as u64);
    }
}

/// Calls `body` for chunks of `0..count` that fit the work budget. If the kernel does not read the arguments that
/// differ between chunks, each chunk would repeat the same work, so the loop stays unchunked. `run` is not locked while
/// `body` executes.
pub(super) fn run_chunked_loop<E>(
    run: &Mutex<ScriptRun>,
    count: u64,
    body: impl Fn(Range<u64>) -> Result<(), E>,
) -> Result<(), E> {
    let run_chunk = |range: Range<u64>| {
        run.lock().chunker.begin_chunk(range.end - range.start);
        let result = body(range);
        let unread_numbers = run.lock().chunker.end_chunk();
        result.map(|()| unread_numbers)
    };
    let start = run.lock().builder.steps.as_slice().len();
    // Probe with the full range, capped at `i32::MAX` to fit a uniform, to estimate the work per iteration.
    let probe_count = count.min(i32::MAX as u64);
    run_chunk(0..probe_count)?;
    let unchunked_steps = run.lock().builder.steps.take_steps(start);
    let chunk_length = run.lock().chunker.compute_chunk_length(&unchunked_steps, probe_count);
    if chunk_length >= count {
        run.lock().builder.steps.restore_steps(start, unchunked_steps);
        return Ok(());
    }
    let max_chunk_count = run.lock().chunker.compute_max_chunk_count(start, unchunked_steps.len());
    let chunk_count = count.div_ceil(chunk_length.max(1)).min(max_chunk_count);
    let first_unread_numbers = run_chunk(0..chunk_length)?;
    for begin in (1..chunk_count).map(|index| index * chunk_length) {
        let unread_numbers = run_chunk(begin..count.min(begin + chunk_length))?;
        if unread_numbers != first_unread_numbers {
            run.lock().builder.steps.restore_steps(start, unchunked_steps);
            return Ok(());
        }
    }
    let omitted_count = count.saturating_sub(chunk_count * chunk_length);
    run.lock().chunker.record_omitted_work(&unchunked_steps, omitted_count as f64 / probe_count as f64);
    Ok(())
}
