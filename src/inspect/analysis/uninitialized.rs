//! Detects reads of uninitialized memory. A read that races with another thread's store is reported by `races`.

use std::collections::{HashMap, HashSet};

use super::findings::{FindingCollector, FindingKind, describe_access};
use super::word_accesses::{self, MemoryRegion, StorageOrder, WordAccess};
use crate::inspect::site::{AccessEffect, AtomicOperation, MemoryAccess};
use crate::inspect::trace::{Trace, TraceEvent};
use crate::plan::{BufferId, POISON, Plan, Step};
use crate::wgsl::SourceMap;

/// Maps each initially uninitialized buffer to the set of words written so far.
type UninitializedBuffers = HashMap<BufferId, HashSet<u64>>;

pub(super) fn find_uninitialized_reads(
    trace: &Trace,
    plan: &Plan,
    source_map: &SourceMap,
    collector: &mut FindingCollector,
) {
    let mut uninitialized_buffers = UninitializedBuffers::new();
    for (id, buffer) in plan.buffers.iter().enumerate() {
        if buffer.fill_value == Some(POISON) && buffer.initial_words.is_empty() {
            uninitialized_buffers.insert(BufferId(id), HashSet::new());
        }
    }
    let (mut dispatches, mut dispatch_index) = (trace.iter_dispatches().peekable(), 0);
    for step in &plan.steps {
        match step {
            Step::Clear { buffer, .. } => drop(uninitialized_buffers.remove(buffer)),
            Step::Upload(transfer) | Step::Stream(transfer) => drop(uninitialized_buffers.remove(&transfer.buffer)),
            Step::Copy { source, destination, .. } => match uninitialized_buffers.get(source).cloned() {
                Some(written_words) => drop(uninitialized_buffers.insert(*destination, written_words)),
                None => drop(uninitialized_buffers.remove(destination)),
            },
            Step::Dispatch(..) => {
                if let Some(events) = dispatches.next_if(|events| events[0].dispatch_index == dispatch_index) {
                    check_dispatch(trace, events, &mut uninitialized_buffers, source_map, collector);
                }
                dispatch_index += 1;
            }
            _ => {}
        }
    }
}

/// Returns whether `access` sets its words regardless of their previous values. Any other access reads them.
fn is_overwrite(access: &MemoryAccess) -> bool {
    matches!(access.effect, AccessEffect::Store | AccessEffect::Update(AtomicOperation::Exchange))
}

fn can_precede_read(store: &WordAccess, read: &WordAccess) -> bool {
    if store.event.is_same_thread(read.event) {
        // One thread's events are stored in program order.
        return std::ptr::from_ref(store.event) < std::ptr::from_ref(read.event);
    }
    store.event.group_index != read.event.group_index || store.barrier_epoch <= read.barrier_epoch
}

/// Reports uninitialized reads in the `events` of one dispatch, and records the written words in
/// `uninitialized_buffers`.
fn check_dispatch(
    trace: &Trace,
    events: &[TraceEvent],
    uninitialized_buffers: &mut UninitializedBuffers,
    source_map: &SourceMap,
    collector: &mut FindingCollector,
) {
    let mut word_accesses = word_accesses::list_word_accesses(trace, events, StorageOrder::WorkgroupBarrier, |_| true);
    word_accesses.retain(|word_access| match word_access.region {
        MemoryRegion::Storage(buffer) => uninitialized_buffers
            .get(&buffer)
            .is_some_and(|written_words| !written_words.contains(&word_access.word_index)),
        MemoryRegion::Workgroup(..) => true,
    });
    // For each word, the first store by each thread.
    let mut stores: HashMap<(MemoryRegion, u64), Vec<&WordAccess>> = HashMap::new();
    for store in
        word_accesses.iter().filter(|word_access| trace.get_access(word_access.event).is_some_and(is_overwrite))
    {
        let first_stores = stores.entry((store.region, store.word_index)).or_default();
        if first_stores.last().is_none_or(|last| !last.event.is_same_thread(store.event)) {
            first_stores.push(store);
        }
    }
    for read in &word_accesses {
        let event = read.event;
        let Some(access) = trace.get_access(event).filter(|access| !is_overwrite(access)) else { continue };
        if stores
            .get(&(read.region, read.word_index))
            .is_some_and(|word_stores| word_stores.iter().any(|store| can_precede_read(store, read)))
        {
            continue;
        }
        let reason = source_map.uninitialized_reasons[usize::from(access.binding.is_some())];
        collector.add_finding(trace, FindingKind::Uninitialized, [event; 2], || {
            format!(
                "{} {}, which nothing has written. {reason}",
                trace.describe_thread(event),
                describe_access(access, event)
            )
        });
    }
    for (region, word) in stores.into_keys() {
        if let MemoryRegion::Storage(buffer) = region {
            uninitialized_buffers.entry(buffer).or_default().insert(word);
        }
    }
}
