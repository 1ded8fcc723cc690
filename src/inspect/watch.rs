//! Selects the threads to record in full, and the step at which playback starts.

use serde::{Deserialize, Serialize};

use super::analysis::{Finding, FindingKind};
use super::site::AccessEffect;
use super::trace::{Trace, TraceEvent, TraceRecorder, TracedDispatch, WatchedThreads};
use crate::base::error::bail_invalid;
use crate::base::{Result, units};
use crate::launch::Language;
use crate::measure::HostArrays;
use crate::plan::{POISON, Plan, Step, compute_volume};

/// The part of the execution to play back.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum WatchTarget {
    /// The workgroup of the first finding, or else the first workgroup.
    #[default]
    FirstFinding,
    /// The workgroup `group_index` of dispatch `dispatch_index`. Out-of-range indices are clamped.
    Workgroup {
        dispatch_index: usize,
        group_index: u32,
    },
    Event(TraceEvent),
    /// The last store to this element of the first incorrect output. `None` selects its first mismatch.
    WrongElement(Option<usize>),
    /// Only the thread with this global index in the first dispatch. The x coordinate varies fastest.
    Thread(u64),
}

impl WatchedThreads {
    /// Selects the workgroup that contains `event`.
    pub fn from_event(event: TraceEvent) -> Self {
        Self { dispatch_index: event.dispatch_index.into(), group_index: event.group_index, thread: None }
    }
}

impl WatchTarget {
    /// Selects the threads to watch in the first trace.
    pub(super) fn select_threads(self, recorder: &TraceRecorder) -> Result<WatchedThreads> {
        let TraceRecorder { traced_dispatches, language, .. } = recorder;
        let (dispatch_index, group_index) = match (self, traced_dispatches.first()) {
            (Self::Thread(index), Some(traced_dispatch)) => return locate_thread(index, traced_dispatch, *language),
            (Self::Thread(_), None) => {
                bail_invalid!("the kernel has no {} at this size, and so no thread", language.get_terms().dispatch)
            }
            (Self::Workgroup { dispatch_index, group_index }, _) => (dispatch_index, group_index),
            (Self::Event(event), _) => (event.dispatch_index.into(), event.group_index),
            _ => (0, 0),
        };
        let dispatch_index = dispatch_index.min(traced_dispatches.len().saturating_sub(1));
        let group_range = traced_dispatches.get(dispatch_index).map_or(0..1, TracedDispatch::get_group_range);
        Ok(WatchedThreads {
            dispatch_index,
            group_index: group_index.min(group_range.end.saturating_sub(1)).max(group_range.start),
            thread: None,
        })
    }

    pub(super) fn find_start_event(
        self,
        trace: &Trace,
        plan: &Plan,
        host_arrays: &HostArrays,
        findings: &[Finding],
    ) -> Option<TraceEvent> {
        let first_finding = findings.iter().find_map(|finding| finding.first_event);
        match self {
            Self::FirstFinding => first_finding,
            Self::Event(event) => {
                Some(event).filter(|event| WatchedThreads::from_event(*event) == trace.watched_threads)
            }
            Self::WrongElement(element_index) => {
                let first_mismatch = host_arrays.find_first_mismatch();
                first_mismatch
                    .and_then(|(output_index, first_mismatch_index)| {
                        find_last_store(trace, plan, output_index, element_index.unwrap_or(first_mismatch_index))
                    })
                    .or(first_finding)
            }
            Self::Workgroup { .. } | Self::Thread(_) => None,
        }
    }
}

fn locate_thread(index: u64, traced_dispatch: &TracedDispatch, language: Language) -> Result<WatchedThreads> {
    let (grid, workgroup) =
        (traced_dispatch.dispatch.grid.map(u64::from), traced_dispatch.dispatch.workgroup_size.map(u64::from));
    let [width, height] = [0, 1].map(|axis| grid[axis] * workgroup[axis]);
    let global_id = [index % width, index / width % height, index / width / height];
    let linearize = |position: [u64; 3], dimensions: [u64; 3]| {
        (position[2] * dimensions[1] + position[1]).saturating_mul(dimensions[0]).saturating_add(position[0])
    };
    let group_index = linearize([0, 1, 2].map(|axis| global_id[axis] / workgroup[axis]), grid);
    if !u32::try_from(group_index).is_ok_and(|group_index| traced_dispatch.get_group_range().contains(&group_index)) {
        let thread_count_text = units::format_quantity(
            compute_volume(traced_dispatch.grid_chunk.workgroup_counts) * u64::from(traced_dispatch.get_thread_count()),
            "thread",
        );
        let dispatch = language.get_terms().dispatch;
        bail_invalid!("the first {dispatch} has {thread_count_text}, counted from 0, so there is no thread {index}");
    }
    let thread = linearize([0, 1, 2].map(|axis| global_id[axis] % workgroup[axis]), workgroup);
    Ok(WatchedThreads { dispatch_index: 0, group_index: group_index as u32, thread: Some(thread as u32) })
}

/// Finds the last store to the device word from which `element_index` of output `output_index` is downloaded.
fn find_last_store(trace: &Trace, plan: &Plan, output_index: usize, element_index: usize) -> Option<TraceEvent> {
    let (buffer, word) = plan.steps.iter().find_map(|step| match step {
        Step::Download(transfer)
            if transfer.array_index == output_index && transfer.host_range.contains(&element_index) =>
        {
            Some((transfer.buffer, (transfer.buffer_offset + element_index - transfer.host_range.start) as u64))
        }
        _ => None,
    })?;
    trace
        .iter_buffer_stores(buffer)
        .rfind(|(_, bytes)| bytes.start < 4 * (word + 1) && 4 * word < bytes.end)
        .map(|(event, _)| *event)
}

/// Returns a `WrongResult` finding if an output differs from the reference, at the line that stored its first mismatch.
pub(super) fn find_wrong_result(trace: &Trace, plan: &Plan, host_arrays: &HostArrays) -> Option<Finding> {
    let (output_index, element_index) = host_arrays.find_first_mismatch()?;
    let (array, store_event) =
        (&host_arrays.get_layout()?.outputs[output_index], find_last_store(trace, plan, output_index, element_index));
    let (actual, expected) = (
        host_arrays.get_output(output_index)[element_index],
        array.format_number(host_arrays.get_expected(output_index)?, element_index),
    );
    let name = format!("{}[{}]", array.name, array.get_number_index(element_index));
    let message = match store_event {
        Some(event) => format!(
            "{name} is {}, and should be {expected}. It was last stored by {}.",
            array.format_number(host_arrays.get_output(output_index), element_index),
            trace.describe_thread(&event)
        ),
        None if actual == POISON => format!("{name} should be {expected}, and no thread stores to it."),
        None => format!(
            "{name} is {}, and should be {expected}.",
            array.format_number(host_arrays.get_output(output_index), element_index)
        ),
    };
    // If no store wrote the element, use the line of the kernel's last store.
    let last_store_site =
        trace.sites.iter().rfind(|site| site.get_access().is_some_and(|access| access.effect != AccessEffect::Load));
    let line = store_event
        .map(|event| trace.get_line(&event))
        .or(last_store_site.or(trace.sites.last()).map(|site| site.line));
    Some(Finding {
        kind: FindingKind::WrongResult,
        line: line.unwrap_or(1),
        other_line: None,
        message,
        first_event: store_event,
    })
}
