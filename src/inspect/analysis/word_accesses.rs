//! Splits a dispatch's accesses into words, each tagged with its barrier epoch.

use crate::inspect::site::{MemoryAccess, SiteKind};
use crate::inspect::trace::{Trace, TraceEvent};
use crate::plan::BufferId;

/// A storage buffer, or one workgroup's copy of a variable.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum MemoryRegion {
    Storage(BufferId),
    Workgroup(usize, u32),
}

impl MemoryRegion {
    /// Returns the region that `access` addresses in `event`.
    pub fn from_access(trace: &Trace, event: &TraceEvent, access: &MemoryAccess) -> Self {
        match trace.get_buffer(event) {
            Some((buffer, _)) => Self::Storage(buffer),
            None => Self::Workgroup(access.variable_index, event.group_index),
        }
    }
}

/// The type of barrier that orders accesses to a storage buffer.
#[derive(Clone, Copy)]
pub(super) enum StorageOrder {
    /// WGSL semantics: only `storageBarrier()` orders storage accesses.
    StorageBarrier,
    /// CUDA semantics: `__syncthreads()` orders all memory.
    WorkgroupBarrier,
}

/// The access of one `event` to a single word of `region`.
pub(super) struct WordAccess<'a> {
    pub region: MemoryRegion,
    /// The word's offset in `region`, in units of the smallest `unit_bytes` of any site in the kernel.
    pub word_index: u64,
    /// The number of barriers for this address space that the thread has passed.
    pub barrier_epoch: u32,
    pub event: &'a TraceEvent,
}

/// Lists the in-bounds word accesses to regions for which `is_included` holds, in the order of `events`.
pub(super) fn list_word_accesses<'a>(
    trace: &Trace,
    events: &'a [TraceEvent],
    storage_order: StorageOrder,
    is_included: impl Fn(MemoryRegion) -> bool,
) -> Vec<WordAccess<'a>> {
    let unit_sizes = trace.sites.iter().filter_map(|site| Some(site.get_access()?.unit_bytes));
    let granule_bytes = u64::from(unit_sizes.min().unwrap_or(4));
    let mut word_accesses = Vec::new();
    for thread_events in events.chunk_by(TraceEvent::is_same_thread) {
        let (mut workgroup_epoch, mut storage_epoch) = (0, 0);
        for event in thread_events {
            match &trace.get_site(event).kind {
                SiteKind::Barrier { orders_workgroup, orders_storage } => {
                    workgroup_epoch += u32::from(*orders_workgroup);
                    storage_epoch += u32::from(*orders_storage);
                }
                SiteKind::Access(access) if !event.is_out_of_bounds => {
                    let region = MemoryRegion::from_access(trace, event, access);
                    if !is_included(region) {
                        continue;
                    }
                    let barrier_epoch = match (region, storage_order) {
                        (MemoryRegion::Storage(_), StorageOrder::StorageBarrier) => storage_epoch,
                        _ => workgroup_epoch,
                    };
                    let byte_range = access.get_byte_range(event.word_index);
                    word_accesses.extend(
                        (byte_range.start / granule_bytes..byte_range.end / granule_bytes)
                            .map(|word_index| WordAccess { region, word_index, barrier_epoch, event }),
                    );
                }
                _ => {}
            }
        }
    }
    word_accesses
}
