//! Finds the functions that synchronize threads, and the entry points whose barriers must order storage accesses.

use std::collections::{BTreeMap, BTreeSet};

use super::effects::Effect;
use super::points_to::{AddressSpace, Allocation};
use crate::cuda::ir::{FunctionId, Intrinsic, IrProgram};

pub struct BarrierAnalysis {
    /// The functions that reach a block barrier, a warp barrier or a warp vote, directly or through calls.
    pub synchronizing_functions: BTreeSet<FunctionId>,
    /// The functions that reach a warp shuffle, directly or through calls.
    pub shuffle_functions: BTreeSet<FunctionId>,
    /// For each entry point, whether its barriers must also order storage accesses.
    pub needs_storage_barrier: Vec<bool>,
}

/// An access of storage memory.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct StorageAccess {
    allocation_index: usize,
    is_write: bool,
    /// The number of barriers that precede the access.
    barrier_count: usize,
}

impl BarrierAnalysis {
    /// Analyzes the barriers of `program`. `effects` has one list per entry point.
    pub fn new(program: &IrProgram, allocations: &[Allocation], effects: &[Vec<Effect>]) -> Self {
        Self {
            synchronizing_functions: program.find_transitive_users(&|expr| {
                matches!(expr.as_intrinsic(), Some(Intrinsic::SyncThreads | Intrinsic::SyncWarp | Intrinsic::Ballot))
            }),
            shuffle_functions: program.find_transitive_users(&|expr| expr.is_intrinsic(Intrinsic::Shuffle)),
            needs_storage_barrier: effects.iter().map(|effects| needs_storage_barrier(allocations, effects)).collect(),
        }
    }
}

/// Returns whether a barrier in `effects` separates a write from another access of the same storage array.
/// `__syncthreads` always orders storage accesses, but `storageBarrier` is expensive, so it is emitted only in this
/// case.
fn needs_storage_barrier(allocations: &[Allocation], effects: &[Effect]) -> bool {
    let mut accesses_by_allocation: BTreeMap<usize, Vec<StorageAccess>> = BTreeMap::new();
    for access in list_storage_accesses(allocations, effects) {
        accesses_by_allocation.entry(access.allocation_index).or_default().push(access);
    }
    accesses_by_allocation.values().any(|accesses| {
        let spans_barrier = accesses.iter().any(|access| access.barrier_count != accesses[0].barrier_count);
        spans_barrier && accesses.iter().any(|access| access.is_write)
    })
}

fn list_storage_accesses(allocations: &[Allocation], effects: &[Effect]) -> Vec<StorageAccess> {
    let mut accesses = Vec::new();
    let mut barrier_count = 0;
    // The barrier count and the access count at the start of each enclosing loop.
    let mut loop_starts = Vec::new();
    for effect in effects {
        match effect {
            Effect::Access(access) if allocations[access.allocation_index].address_space == AddressSpace::Storage => {
                let (allocation_index, is_write) = (access.allocation_index, access.operation.is_write());
                accesses.push(StorageAccess { allocation_index, is_write, barrier_count });
            }
            Effect::Barrier => barrier_count += 1,
            Effect::LoopStart => loop_starts.push((barrier_count, accesses.len())),
            Effect::LoopEnd => {
                // If the loop has a barrier, each access in it occurs both before and after a barrier.
                if let Some((initial_barrier_count, initial_access_count)) = loop_starts.pop()
                    && initial_barrier_count != barrier_count
                {
                    let mut loop_accesses = BTreeSet::new();
                    for access in accesses.drain(initial_access_count..) {
                        loop_accesses.insert(StorageAccess { barrier_count: initial_barrier_count, ..access });
                        loop_accesses.insert(StorageAccess { barrier_count, ..access });
                    }
                    accesses.extend(loop_accesses);
                }
            }
            _ => {}
        }
    }
    accesses
}
