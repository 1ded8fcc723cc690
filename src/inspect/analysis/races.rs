//! Detects unordered accesses of one word by two threads, at least one of them a write: a data race or, for atomics, an
//! order-dependent value.

use naga::FastHashSet;
use rayon::slice::ParallelSliceMut;

use super::findings::{FindingCollector, FindingKind, describe_access};
use super::word_accesses::{self, MemoryRegion, StorageOrder, WordAccess};
use crate::inspect::site::{AccessEffect, AccessKind, MemoryAccess};
use crate::inspect::trace::{Trace, TraceEvent};
use crate::launch::ExecutionModelTerms;
use crate::wgsl::SourceMap;

/// Finds the races in the `events` of one dispatch. The end of a dispatch orders all accesses.
pub(super) fn find_races(
    trace: &Trace,
    events: &[TraceEvent],
    source_map: Option<&SourceMap>,
    collector: &mut FindingCollector,
) {
    // Most accesses are to read-only arrays, which cannot race.
    let mut written_regions = FastHashSet::default();
    for event in events {
        if let Some(access) = trace.get_access(event).filter(|access| access.effect != AccessEffect::Load) {
            written_regions.insert(MemoryRegion::from_access(trace, event, access));
        }
    }
    let mut word_accesses = word_accesses::list_word_accesses(trace, events, StorageOrder::StorageBarrier, |region| {
        written_regions.contains(&region)
    });
    let get_site = |word_access: &WordAccess| (word_access.event.site_index, word_access.event.is_silent);
    word_accesses.par_sort_unstable_by_key(|word_access| {
        (
            word_access.region,
            word_access.word_index,
            get_site(word_access),
            word_access.barrier_epoch,
            word_access.event.thread,
        )
    });

    for same_word_accesses in word_accesses.chunk_by(|a, b| (a.region, a.word_index) == (b.region, b.word_index)) {
        let iter_site_groups = || same_word_accesses.chunk_by(|a, b| get_site(a) == get_site(b));
        for (left_group, right_group) in iter_site_groups()
            .flat_map(|left_group| iter_site_groups().map(move |right_group| (left_group, right_group)))
        {
            let accesses = trace.get_access(left_group[0].event).zip(trace.get_access(right_group[0].event));
            if let Some(kind) =
                accesses.and_then(|(left_access, right_access)| classify_conflict(left_access, right_access))
                && let Some((first_event, second_event)) = find_unordered_pair(left_group, right_group)
            {
                if kind == FindingKind::Race
                    && is_benign_race(trace, [&left_group[0], &right_group[0]], same_word_accesses, source_map)
                {
                    collector.add_benign_race(trace, first_event);
                } else {
                    report_conflict(trace, kind, [first_event, second_event], source_map, collector);
                }
            }
        }
    }
}

/// Returns whether `store` cannot change the value that `other` reads or writes. `word_accesses` lists every access to
/// the word that both address.
fn is_benign_race(
    trace: &Trace,
    [store, other]: [&WordAccess; 2],
    word_accesses: &[WordAccess],
    source_map: Option<&SourceMap>,
) -> bool {
    if store.event.site_index == other.event.site_index
        && trace.get_access(store.event).is_some_and(|access| access.stores_constant)
    {
        return true;
    }
    // CUDA shared memory is uninitialized, although WGSL zeroes it.
    let is_earlier_store = |word_access: &WordAccess| {
        word_access.barrier_epoch < store.barrier_epoch
            && trace.get_access(word_access.event).is_some_and(|access| access.effect != AccessEffect::Load)
    };
    let has_defined_value = source_map.is_none()
        || matches!(store.region, MemoryRegion::Storage(_))
        || word_accesses.iter().any(is_earlier_store);
    store.event.is_silent && has_defined_value
}

/// Returns the finding kind of `left_access` if it is unordered relative to another thread's `right_access`.
fn classify_conflict(left_access: &MemoryAccess, right_access: &MemoryAccess) -> Option<FindingKind> {
    if left_access.kind == AccessKind::Store {
        return Some(FindingKind::Race);
    }
    let is_order_dependent = match (left_access.effect, right_access.effect) {
        (AccessEffect::Update(_), _) | (_, AccessEffect::Load) => false,
        (AccessEffect::Store, AccessEffect::Store) => !(left_access.stores_constant && left_access == right_access),
        _ => true,
    };
    (left_access.kind == AccessKind::Atomic && is_order_dependent && !left_access.is_order_independent)
        .then_some(FindingKind::UnorderedAtomic)
}

/// Finds one access each from `left` and `right`, by different threads, with no barrier between them. Both slices are
/// sorted by epoch, then thread.
fn find_unordered_pair<'a>(
    left: &[WordAccess<'a>],
    right: &[WordAccess<'a>],
) -> Option<(&'a TraceEvent, &'a TraceEvent)> {
    // Barriers do not synchronize workgroups. If any pair spans two workgroups, so does a pair that includes `left[0]`
    // or `right[0]`.
    let iter_pairs_with_first =
        || left.iter().map(|a| (a.event, right[0].event)).chain(right.iter().map(|b| (left[0].event, b.event)));
    iter_pairs_with_first().find(|(a, b)| a.group_index != b.group_index).or_else(|| {
        left.iter().find_map(|a| {
            let same_epoch = &right[right.partition_point(|b| b.barrier_epoch < a.barrier_epoch)
                ..right.partition_point(|b| b.barrier_epoch <= a.barrier_epoch)];
            let conflicting =
                [same_epoch.first()?, same_epoch.last()?].into_iter().find(|b| b.event.thread != a.event.thread)?;
            Some((a.event, conflicting.event))
        })
    })
}

fn report_conflict(
    trace: &Trace,
    kind: FindingKind,
    [first_event, second_event]: [&TraceEvent; 2],
    source_map: Option<&SourceMap>,
    collector: &mut FindingCollector,
) {
    let Some((access, other_access)) = trace.get_access(first_event).zip(trace.get_access(second_event)) else {
        return;
    };
    collector.add_finding(trace, kind, [first_event, second_event], || {
        let barrier = match (source_map, access.binding) {
            (Some(source_map), _) => source_map.barrier_name,
            (_, Some(_)) => "storageBarrier()",
            (_, None) => "workgroupBarrier()",
        };
        let ExecutionModelTerms { workgroup, dispatch, .. } = trace.language.get_terms();
        let is_same_group = first_event.group_index == second_event.group_index;
        let help = match (kind, is_same_group) {
            (FindingKind::Race, false) => {
                format!("No barrier synchronises two {workgroup}s: use an atomic, or a second {dispatch}.")
            }
            (FindingKind::Race, true) => format!("No {barrier} lies between them."),
            _ => format!(
                "Each is atomic, but either may come first. Make it one update, such as atomicAdd, or put {} between \
                 them. Except in grading, `// gpulab: allow(unordered-atomic)` on this line accepts any order.",
                if is_same_group { barrier.to_owned() } else { format!("the end of a {dispatch}") }
            ),
        };
        let (first_description, second_description) =
            (describe_access(access, first_event), describe_access(other_access, second_event));
        format!(
            "{} {first_description} while {} {second_description} on line {}. {help}",
            trace.describe_thread(first_event),
            trace.describe_thread(second_event),
            trace.get_line(second_event)
        )
    });
}
