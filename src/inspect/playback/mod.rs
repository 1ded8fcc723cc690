//! The step-by-step execution of one workgroup, with the values recorded on the GPU.

mod memory_view;
mod order;
mod queries;

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::instrument::ValueBits;
use super::site::{SiteKind, TraceSite};
use super::trace::{Trace, TraceEvent};
use crate::base::units;
use crate::launch::{Language, LaunchPlan};
use crate::plan::ArrayLayout;
pub use memory_view::MemoryView;
pub use queries::{LastWriter, ThreadVariable};

/// The note that states that the playback's values are recorded and its warp order is modeled.
pub const ORDER_NOTE: &str =
    "The values were recorded on this GPU. The order between warps is a model: here all threads step together.";

/// The data that one thread recorded in one step.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "(u32, u32, bool, ValueBits)", into = "(u32, u32, bool, ValueBits)")]
pub struct LaneRecord {
    pub thread: u32,
    pub word_index: u32,
    pub is_out_of_bounds: bool,
    pub bits: ValueBits,
}

// Lanes are numerous, so they are serialized as tuples, without field names.

impl From<(u32, u32, bool, ValueBits)> for LaneRecord {
    fn from((thread, word_index, is_out_of_bounds, bits): (u32, u32, bool, ValueBits)) -> Self {
        Self { thread, word_index, is_out_of_bounds, bits }
    }
}

impl From<LaneRecord> for (u32, u32, bool, ValueBits) {
    fn from(LaneRecord { thread, word_index, is_out_of_bounds, bits }: LaneRecord) -> Self {
        (thread, word_index, is_out_of_bounds, bits)
    }
}

/// The threads that reach one site by the same control-flow path.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PlaybackStep {
    pub site_index: usize,
    pub path_hash: u32,
    /// One record per active thread, sorted by `thread`. Never empty.
    pub lanes: Vec<LaneRecord>,
}

impl PlaybackStep {
    /// Returns the record of `thread`, or `None` if it is inactive in this step.
    pub fn find_lane(&self, thread: u32) -> Option<&LaneRecord> {
        self.lanes.binary_search_by_key(&thread, |lane| lane.thread).ok().map(|index| &self.lanes[index])
    }
}

/// A position on the timeline, and the selected thread.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct PlaybackCursor {
    pub step_index: usize,
    pub thread: u32,
}

/// The recorded execution of one workgroup.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Playback {
    /// The kernel's language, which selects the terms in figures and messages.
    pub language: Language,
    /// The zero-based index of the dispatch in the launch.
    pub dispatch_index: usize,
    pub dispatch_count: usize,
    pub entry_point: String,
    /// The uniform values and buffers bound in the dispatch, formatted for display.
    pub bindings_text: String,
    /// The linear index of the workgroup. `group_range` covers all workgroups of the dispatch.
    pub group_index: u32,
    pub group_range: Range<u32>,
    pub workgroup_size: [u32; 3],
    pub sites: Vec<TraceSite>,
    pub steps: Vec<PlaybackStep>,
    pub memory_views: Vec<MemoryView>,
    /// The initial cursor position.
    pub start_cursor: PlaybackCursor,
    /// Descriptions of what `steps` does not cover.
    pub coverage_notes: Vec<String>,
}

impl Playback {
    /// Builds the playback. `start_cursor` is at `start_event` if that is among the steps, and otherwise at the first
    /// access.
    pub(super) fn from_trace(
        trace: &Trace,
        launch_plan: &LaunchPlan,
        layout: Option<&ArrayLayout>,
        start_event: Option<TraceEvent>,
    ) -> Self {
        let Some(traced_dispatch) = trace.traced_dispatches.get(trace.watched_threads.dispatch_index) else {
            return Self::default();
        };
        let threads: Vec<_> = trace.steps.chunk_by(|a, b| a.0.thread == b.0.thread).collect();
        let keys: Vec<Vec<_>> = threads
            .iter()
            .map(|thread_steps| thread_steps.iter().map(|(event, _)| (event.site_index, event.path_hash)).collect())
            .collect();
        let is_truncated = |thread: usize| threads[thread].len() >= trace.max_steps_per_thread;
        let build_step = |lanes: Vec<(usize, usize)>| {
            let build_lane = |(thread, index): &(usize, usize)| {
                let (TraceEvent { thread, word_index, is_out_of_bounds, .. }, bits) = threads[*thread][*index];
                LaneRecord { thread, word_index, is_out_of_bounds, bits }
            };
            let (site, path_hash) = keys[lanes[0].0][lanes[0].1];
            PlaybackStep { site_index: site.into(), path_hash, lanes: lanes.iter().map(build_lane).collect() }
        };
        let steps: Vec<_> = order::merge_sequences(&keys, is_truncated).into_iter().map(build_step).collect();

        let mut coverage_notes = Vec::new();
        if (0..threads.len()).any(is_truncated) {
            let max_steps = units::format_count(trace.max_steps_per_thread as u64);
            coverage_notes.push(format!("Only the first {max_steps} steps of each thread are recorded."));
        }
        let event_cursor = start_event.and_then(|start_event| {
            let is_start_step = |step: &PlaybackStep| {
                (step.site_index, step.path_hash) == (start_event.site_index.into(), start_event.path_hash)
            };
            Some(PlaybackCursor { step_index: steps.iter().position(is_start_step)?, thread: start_event.thread })
        });
        let first_access =
            steps.iter().position(|step| trace.sites[step.site_index].get_access().is_some()).unwrap_or(0);
        Self {
            language: trace.language,
            dispatch_index: trace.watched_threads.dispatch_index,
            dispatch_count: trace.traced_dispatches.len(),
            entry_point: launch_plan
                .get_shader()
                .get_source_name(&traced_dispatch.dispatch.entry_point)
                .unwrap_or_default(),
            bindings_text: launch_plan
                .summarize_dispatch(&traced_dispatch.dispatch, traced_dispatch.grid_chunk)
                .bindings_text,
            group_index: trace.watched_threads.group_index,
            group_range: traced_dispatch.get_group_range(),
            workgroup_size: traced_dispatch.dispatch.workgroup_size,
            sites: trace.sites.to_vec(),
            memory_views: MemoryView::collect_views(trace, &steps, &launch_plan.plan, layout),
            start_cursor: event_cursor.unwrap_or(PlaybackCursor {
                step_index: first_access,
                thread: steps.get(first_access).map_or(0, |step| step.lanes[0].thread),
            }),
            steps,
            coverage_notes,
        }
    }

    /// Returns the number of threads in the workgroup.
    pub fn get_thread_count(&self) -> u32 {
        crate::plan::compute_volume(self.workgroup_size) as u32
    }

    pub fn get_site(&self, step: &PlaybackStep) -> &TraceSite {
        &self.sites[step.site_index]
    }

    /// Iterates over the steps of `thread`, each with its timeline index.
    pub fn iter_thread_steps(&self, thread: u32) -> impl DoubleEndedIterator<Item = (usize, &TraceSite, &LaneRecord)> {
        self.steps
            .iter()
            .enumerate()
            .filter_map(move |(index, step)| Some((index, self.get_site(step), step.find_lane(thread)?)))
    }

    /// Iterates over the values that `thread` assigned to locals, loaded or stored, each with its site and name.
    pub fn iter_computed_values(&self, thread: u32) -> impl Iterator<Item = (&TraceSite, String, ValueBits)> {
        let thread_steps = self.iter_thread_steps(thread).map(|(_, site, lane)| (site, lane));
        let value_steps = thread_steps.filter(|(site, _)| {
            matches!(site.kind, SiteKind::Access(_) | SiteKind::Assign { is_parameter: false, .. })
        });
        value_steps.filter_map(|(site, lane)| {
            Some((site, site.format_operand_name(lane.word_index)?, site.compute_resulting_value(lane.bits)))
        })
    }
}
