//! Runs a variant's plan with the instrumented kernel, and decodes the trace buffer.

use std::collections::BTreeMap;
use std::sync::Arc;

use rayon::slice::ParallelSliceMut;
use serde::{Deserialize, Serialize};

use super::instrument::{InstrumentedKernel, RecordingLevel, ValueBits, instrument_kernel};
use super::site::{AccessEffect, AccessKind, MemoryAccess, SiteKind, TraceSite};
use crate::base::Result;
use crate::base::error::bail_invalid;
use crate::gpu::{DownloadSink, Gpu, RuntimeChecks, ShaderProgram};
use crate::launch::{ChunkBudget, Kernel, Language, LaunchPlan};
use crate::measure::Benchmarker;
use crate::plan::{
    Buffer, BufferId, Capabilities, Dispatch, GridChunk, Plan, Schedule, Step, StorageBufferBinding, compute_volume,
};
use crate::workloads::ResolvedSettings;

/// The capacity of the trace buffer: access and barrier events, plus the steps of the watched threads.
const EVENT_CAPACITY: usize = 1 << 22;
const WATCHED_STEP_CAPACITY: usize = 1 << 18;
/// Minimum number of partitions of `WATCHED_STEP_CAPACITY`. It limits the steps per thread in a small workgroup,
/// because each recorded step stalls its thread on memory.
const MIN_STEP_PARTITIONS: u32 = 16;
/// The number of words before the first event in the trace buffer.
const HEADER_WORDS: usize = 8;
/// The number of low bits of a packed thread id that hold its index within the workgroup.
const THREAD_BITS: u32 = 11;

/// One execution of one site by one thread.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct TraceEvent {
    pub dispatch_index: u16,
    pub site_index: u16,
    pub group_index: u32,
    pub thread: u32,
    /// The address of an access, in units of the site's `unit_bytes`.
    pub word_index: u32,
    /// A hash of the calls and loop iterations that preceded the event.
    pub path_hash: u32,
    pub is_out_of_bounds: bool,
    /// Whether a store wrote a value equal to the element's previous value.
    pub is_silent: bool,
}

/// The threads whose steps are all recorded: one workgroup, or one thread of it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct WatchedThreads {
    pub dispatch_index: usize,
    pub group_index: u32,
    pub thread: Option<u32>,
}

/// One dispatch of the plan, with its storage bindings.
pub(super) struct TracedDispatch {
    pub dispatch: Arc<Dispatch>,
    pub grid_chunk: GridChunk,
    /// The buffer at each binding, and its length in bytes excluding the redzone.
    pub buffers_by_binding: BTreeMap<u32, (BufferId, usize)>,
}

impl TracedDispatch {
    /// Returns the buffer of `access` and its length in units of `access.unit_bytes`, or `None` for workgroup memory.
    pub fn get_buffer(&self, access: &MemoryAccess) -> Option<(BufferId, usize)> {
        let (buffer, byte_length) = self.buffers_by_binding.get(&access.binding?)?;
        Some((*buffer, byte_length.div_ceil(access.unit_bytes as usize)))
    }
    pub fn get_thread_count(&self) -> u32 {
        compute_volume(self.dispatch.workgroup_size) as u32
    }

    /// Returns the range of linear workgroup indices that the dispatch runs.
    pub fn get_group_range(&self) -> std::ops::Range<u32> {
        self.grid_chunk.first_workgroup[0]
            ..self.grid_chunk.first_workgroup[0] + compute_volume(self.grid_chunk.workgroup_counts) as u32
    }
}

/// An instrumented kernel and its launch plan, ready to record.
pub(super) struct TraceRecorder {
    pub launch_plan: LaunchPlan,
    pub traced_dispatches: Vec<TracedDispatch>,
    pub language: Language,
    instrumented_kernel: Arc<InstrumentedKernel>,
    capabilities: Capabilities,
    recording_level: RecordingLevel,
    slot_capacity: usize,
}

pub(super) struct Trace<'a> {
    /// The kernel's language, which selects the terms in messages.
    pub language: Language,
    pub sites: &'a [TraceSite],
    pub traced_dispatches: &'a [TracedDispatch],
    pub coverage_notes: &'a [String],
    /// Accesses and barriers, sorted by dispatch, workgroup and thread, then in program order.
    pub events: Vec<TraceEvent>,
    pub watched_threads: WatchedThreads,
    /// All events of the watched threads with their values, in the same order as `events`.
    pub steps: Vec<(TraceEvent, ValueBits)>,
    /// The maximum number of entries in `steps` for one thread.
    pub max_steps_per_thread: usize,
    /// The contents of each binding, including the redzone, before the watched dispatch.
    pub initial_contents: BTreeMap<u32, Vec<u32>>,
    pub has_overflowed: bool,
    pub has_hit_loop_cap: bool,
}

impl Trace<'_> {
    pub fn get_site(&self, event: &TraceEvent) -> &TraceSite {
        &self.sites[usize::from(event.site_index)]
    }

    pub fn get_access(&self, event: &TraceEvent) -> Option<&MemoryAccess> {
        self.get_site(event).get_access()
    }

    pub fn get_line(&self, event: &TraceEvent) -> usize {
        self.get_site(event).line
    }

    pub fn describe_thread(&self, event: &TraceEvent) -> String {
        event.describe_thread(self.language)
    }

    /// Returns the buffer that a storage access `event` addresses, and its length.
    pub fn get_buffer(&self, event: &TraceEvent) -> Option<(BufferId, usize)> {
        self.traced_dispatches[usize::from(event.dispatch_index)].get_buffer(self.get_access(event)?)
    }

    pub fn iter_dispatches(&self) -> impl Iterator<Item = &[TraceEvent]> {
        self.events.chunk_by(|a, b| a.dispatch_index == b.dispatch_index)
    }

    pub fn count_max_thread_accesses(&self) -> usize {
        let threads = self.iter_dispatches().flat_map(|events| events.chunk_by(TraceEvent::is_same_thread));
        threads.map(|events| events.iter().filter_map(|event| self.get_access(event)).count()).max().unwrap_or(0)
    }

    /// Iterates over the stores and atomic updates to `buffer`, each with its byte range, in dispatch order.
    pub fn iter_buffer_stores(
        &self,
        buffer: BufferId,
    ) -> impl DoubleEndedIterator<Item = (&TraceEvent, std::ops::Range<u64>)> {
        self.events.iter().filter_map(move |event| {
            let access = self.get_access(event).filter(|access| access.effect != AccessEffect::Load)?;
            (self.get_buffer(event)?.0 == buffer).then(|| (event, access.get_byte_range(event.word_index)))
        })
    }

    /// Decodes the unordered `slots` of the trace buffer into sorted `events` and `steps`.
    fn decode_events(&mut self, slots: &[[u32; 4]], slot_capacity: usize) {
        self.events.reserve(slots.len());
        let mut slot = 0;
        while let Some(words) = slots.get(slot).filter(|_| slot + 1 < slot_capacity) {
            let values = slots.get(slot + 1).filter(|_| words[3] & 2 != 0);
            slot += 1 + usize::from(values.is_some());
            let Some(event) = self.decode_event(*words) else { continue };
            let is_fault = event.is_out_of_bounds || matches!(self.get_site(&event).kind, SiteKind::Fault(_));
            if self.get_access(&event).is_some() || self.get_site(&event).is_barrier() || is_fault {
                self.events.push(event);
            }
            self.steps.extend(values.map(|values| (event, *values)));
        }
        self.events.par_sort_by_key(|event| (event.dispatch_index, event.group_index, event.thread));
        self.steps.par_sort_by_key(|(event, _)| event.thread);
    }

    fn decode_event(&self, [site_id, thread, word_index, path_hash]: [u32; 4]) -> Option<TraceEvent> {
        let (dispatch_index, site_index) = ((site_id >> 16) as u16, site_id as u16);
        let (group_index, thread) = (thread >> THREAD_BITS, thread % (1 << THREAD_BITS));
        let mut event = TraceEvent {
            dispatch_index,
            site_index,
            group_index,
            thread,
            word_index,
            path_hash: path_hash >> 4,
            is_out_of_bounds: path_hash & 1 != 0,
            is_silent: path_hash & 4 != 0,
        };
        // A divergent barrier is undefined behavior and may corrupt the trace, so validate the indices.
        let site = self.sites.get(usize::from(site_index))?;
        self.traced_dispatches
            .get(usize::from(dispatch_index))
            .filter(|traced_dispatch| thread < traced_dispatch.get_thread_count())?;
        event.is_out_of_bounds &= !matches!(site.kind, SiteKind::Assign { .. });
        if let Some((access, (_, word_count))) = self.get_access(&event).zip(self.get_buffer(&event)) {
            // A vector load may extend past the end of the array if its first word is in bounds.
            let checked_words = if access.kind == AccessKind::Load { 1 } else { access.width_words };
            event.is_out_of_bounds |= word_index as usize + checked_words as usize > word_count;
        }
        Some(event)
    }
}

impl TraceEvent {
    pub(super) fn is_same_thread(&self, other: &Self) -> bool {
        (self.group_index, self.thread) == (other.group_index, other.thread)
    }

    /// Names the thread in the terms of `language`, such as `thread 5 of workgroup 2` or `thread 5 of block 2`.
    pub fn describe_thread(&self, language: Language) -> String {
        format!("thread {} of {} {}", self.thread, language.get_terms().workgroup, self.group_index)
    }
}

/// Returns whether the adapter silently terminates a thread's loops after 65,535 iterations.
pub fn has_loop_cap(benchmarker: &Benchmarker) -> bool {
    benchmarker.get_gpu().info.name.contains("llvmpipe")
}

impl TraceRecorder {
    pub fn new(
        benchmarker: &Benchmarker,
        resolved: &ResolvedSettings,
        recording_level: RecordingLevel,
    ) -> Result<Self> {
        // With `saturation_thread_count: 1`, `Plan::estimate_work` counts per-thread steps, which determine the trace
        // size.
        let capabilities = Capabilities {
            saturation_thread_count: 1,
            is_inspected: recording_level != RecordingLevel::LoopsOnly,
            ..benchmarker.get_gpu().capabilities.clone()
        };
        let launch_plan = resolved.build_plan(&capabilities, ChunkBudget::UNLIMITED)?;
        let plan = &launch_plan.plan;
        if plan.omitted_work > 0
            || (recording_level != RecordingLevel::LoopsOnly && plan.estimate_work() > 32 * EVENT_CAPACITY as u64)
        {
            let size = resolved.problem.size.to_pretty_string();
            bail_invalid!(
                "at size {size} the trace buffer would overflow: choose a smaller size, or parameter values that need less work"
            );
        }
        let mut traced_dispatches = Vec::new();
        for step in &plan.steps {
            if let Step::Dispatch(dispatch, grid_chunk) = step {
                let describe_binding = |storage: &StorageBufferBinding| {
                    let Buffer { word_count, padding_bytes, .. } = plan.buffers[storage.buffer.0];
                    (storage.binding, (storage.buffer, (4 * word_count).saturating_sub(padding_bytes as usize)))
                };
                traced_dispatches.push(TracedDispatch {
                    dispatch: dispatch.clone(),
                    grid_chunk: *grid_chunk,
                    buffers_by_binding: dispatch.storage_bindings.iter().map(describe_binding).collect(),
                });
            }
        }
        let slot_capacity =
            if recording_level != RecordingLevel::LoopsOnly { EVENT_CAPACITY + 2 * WATCHED_STEP_CAPACITY } else { 1 };
        let is_batching_allowed = recording_level == RecordingLevel::Full && has_loop_cap(benchmarker);
        Ok(Self {
            instrumented_kernel: instrument_kernel(&launch_plan, recording_level, is_batching_allowed)?,
            launch_plan,
            traced_dispatches,
            language: resolved.get_kernel().map(Kernel::detect_language).unwrap_or_default(),
            capabilities,
            recording_level,
            slot_capacity,
        })
    }

    /// Re-instruments without batches, whose flush loops count towards the loop cap. Returns `None` if there are no
    /// batches.
    pub fn rebuild_without_batches(self) -> Result<Option<Self>> {
        if !self.instrumented_kernel.has_batches {
            return Ok(None);
        }
        Ok(Some(Self {
            instrumented_kernel: instrument_kernel(&self.launch_plan, self.recording_level, false)?,
            ..self
        }))
    }

    /// Compiles the instrumented kernel for every dispatch.
    pub fn compile_program(&self, gpu: &Gpu) -> Result<Arc<ShaderProgram>> {
        let program = gpu.get_program(&self.instrumented_kernel.module, RuntimeChecks::Full);
        let dispatches: Vec<_> = self
            .traced_dispatches
            .iter()
            .map(|traced_dispatch| self.bind_trace_buffer(&traced_dispatch.dispatch))
            .collect();
        program.compile_pipelines(gpu, dispatches.iter())?;
        Ok(program)
    }

    /// Runs the plan on the problem loaded in `benchmarker`, and returns the trace.
    pub fn record_trace(&self, benchmarker: &mut Benchmarker, watched_threads: WatchedThreads) -> Result<Trace<'_>> {
        let (plan, InstrumentedKernel { sites, coverage_notes, .. }) =
            (&self.launch_plan.plan, &*self.instrumented_kernel);
        let traced_dispatch = self.traced_dispatches.get(watched_threads.dispatch_index);
        let [first, last] = watched_threads
            .thread
            .map_or([0, traced_dispatch.map_or(1, TracedDispatch::get_thread_count) - 1], |thread| [thread; 2]);
        let partition_count = if watched_threads.thread.is_some() { 1 } else { (last + 1).max(MIN_STEP_PARTITIONS) };
        let max_steps_per_thread = WATCHED_STEP_CAPACITY / partition_count as usize;
        let [first, last] = [first, last].map(|thread| watched_threads.group_index << THREAD_BITS | thread);
        let constants = vec![
            0,
            0,
            0,
            self.slot_capacity as u32,
            watched_threads.dispatch_index as u32,
            first,
            last,
            max_steps_per_thread as u32,
        ];
        let trace_buffer = Buffer {
            word_count: HEADER_WORDS + 4 * (self.slot_capacity + 2),
            initial_words: constants,
            ..Buffer::default()
        };
        benchmarker.engine.load_buffers(&[&plan.buffers[..], &[trace_buffer]].concat())?;

        let program = self.compile_program(benchmarker.get_gpu())?;
        let execute_steps = |benchmarker: &mut Benchmarker, steps: &[Step]| {
            let commands = benchmarker
                .engine
                .prepare_commands(&Schedule::new(steps, u64::MAX, &self.capabilities).steps, Some(&program))?;
            let (inputs, outputs) = benchmarker.host_arrays.borrow_arrays();
            benchmarker.engine.execute_commands(
                &commands,
                &inputs,
                DownloadSink::Host(outputs),
                &benchmarker.sampler.cancellation_token,
            )
        };
        let [leading_steps, remaining_steps] = self.build_steps(plan, watched_threads.dispatch_index);
        execute_steps(benchmarker, &leading_steps)?;
        let mut initial_contents = BTreeMap::new();
        for (binding, (buffer, _)) in traced_dispatch
            .iter()
            .flat_map(|traced_dispatch| &traced_dispatch.buffers_by_binding)
            .filter(|_| self.slot_capacity > 1)
        {
            initial_contents.insert(
                *binding,
                benchmarker.engine.read_buffer(*buffer, 0..plan.buffers[buffer.0].get_redzone_range().end)?,
            );
        }
        execute_steps(benchmarker, &remaining_steps)?;

        let trace_buffer = BufferId(plan.buffers.len());
        let header = benchmarker.engine.read_buffer(trace_buffer, 0..HEADER_WORDS)?;
        let words = benchmarker
            .engine
            .read_buffer(trace_buffer, HEADER_WORDS..HEADER_WORDS + 4 * self.slot_capacity.min(header[0] as usize))?;
        let (has_overflowed, has_hit_loop_cap) = (
            header[0] as usize >= self.slot_capacity,
            header[2] != 0 && (self.recording_level == RecordingLevel::LoopsOnly || has_loop_cap(benchmarker)),
        );
        let (events, steps, traced_dispatches) = (Vec::new(), Vec::new(), &self.traced_dispatches);
        let mut trace = Trace {
            language: self.language,
            sites,
            traced_dispatches,
            coverage_notes,
            events,
            watched_threads,
            steps,
            max_steps_per_thread,
            initial_contents,
            has_overflowed,
            has_hit_loop_cap,
        };
        trace.decode_events(words.as_chunks().0, self.slot_capacity);
        Ok(trace)
    }

    fn bind_trace_buffer(&self, dispatch: &Dispatch) -> Dispatch {
        let (mut bound_dispatch, buffer) = (dispatch.clone(), BufferId(self.launch_plan.plan.buffers.len()));
        bound_dispatch.storage_bindings.push(StorageBufferBinding {
            binding: self.instrumented_kernel.trace_buffer_binding,
            buffer,
            is_writable: true,
        });
        bound_dispatch
    }

    /// Returns the plan's steps with the trace buffer bound, split before `watched_dispatch`.
    fn build_steps(&self, plan: &Plan, watched_dispatch: usize) -> [Vec<Step>; 2] {
        let trace_buffer = BufferId(plan.buffers.len());
        let (mut steps, mut dispatch_index, mut split_index) = (plan.build_setup_steps(), 0, 0);
        for step in &plan.steps {
            let Step::Dispatch(dispatch, grid_chunk) = step else {
                steps.push(step.clone());
                continue;
            };
            split_index = if dispatch_index == watched_dispatch { steps.len() } else { split_index };
            steps.push(Step::Clear { buffer: trace_buffer, word_range: 1..2, value: dispatch_index as u32 });
            steps.push(Step::Dispatch(Arc::new(self.bind_trace_buffer(dispatch)), *grid_chunk));
            dispatch_index += 1;
        }
        let remaining_steps = steps.split_off(split_index);
        [steps, remaining_steps]
    }
}
