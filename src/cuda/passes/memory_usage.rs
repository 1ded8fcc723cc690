//! Summarizes the accesses of each allocation, which determine how the allocation is declared.

use std::collections::BTreeSet;

use super::effects::{AccessOperation, AllocationAccess, Effect};
use super::points_to::{AddressSpace, Allocation};
use crate::cuda::ir::AtomicOperator;
use crate::cuda::ir::types::{CScalar, CType};

#[derive(Clone, Debug, Default)]
pub struct AllocationUsage {
    pub is_loaded: bool,
    pub is_stored: bool,
    /// Whether the elements are declared atomic.
    pub is_atomic: bool,
    /// Whether the source calls an atomic function on the elements.
    pub has_atomic_updates: bool,
    /// Whether a non-`f32` atomic operation accesses the allocation.
    pub has_integer_atomics: bool,
    /// Whether there is any access other than an `atomicAdd` whose result is unused.
    pub has_observing_access: bool,
    /// Whether accesses are synchronized in a way that the inspector cannot observe.
    pub has_untraced_synchronization: bool,
    /// Whether the allocation is atomic so that threads can store to different bytes of one word.
    pub has_narrow_stores: bool,
    /// Whether a shadow variable tracks which parts of this local have been assigned.
    pub has_shadow: bool,
    /// The number of words in the widest vector access of a packed allocation, or 0 if there is none.
    max_vector_words: u32,
    /// The types as which the words of a packed allocation are accessed.
    word_types: BTreeSet<CScalar>,
}

/// Returns the usage of each of `allocations`. `effects` has one list per entry point. Only inspected code has shadows.
pub fn analyze_memory_usage(
    allocations: &[Allocation],
    effects: &[Vec<Effect>],
    is_inspected: bool,
) -> Vec<AllocationUsage> {
    let mut usages = vec![AllocationUsage::default(); allocations.len()];
    for effect in effects.iter().flatten() {
        match effect {
            Effect::Access(access) => {
                usages[access.allocation_index].record_access(&allocations[access.allocation_index], access);
            }
            Effect::UninitializedLocal { allocation_index } => {
                let allocation = &allocations[*allocation_index];
                usages[*allocation_index].has_shadow =
                    is_inspected && !allocation.is_packed && !allocation.ty.has_pointer();
            }
            _ => {}
        }
    }
    usages
}

/// Returns the component type and count of `ty`, if it is a vector that WGSL can access as one element of packed
/// memory.
pub fn as_word_vector(ty: &CType) -> Option<(CScalar, u32)> {
    ty.as_vector().filter(|(scalar, length)| scalar.get_byte_size() == 4 && *length != 3)
}

impl AllocationUsage {
    /// Returns the number of words in one storage element of a packed allocation.
    pub fn get_vector_width(&self) -> u32 {
        if self.is_atomic { 1 } else { self.max_vector_words.max(1) }
    }

    /// Returns the 32-bit type as which every word of a packed allocation is accessed, if there is only one.
    pub fn get_word_type(&self) -> Option<CScalar> {
        let scalar = *self.word_types.first()?;
        (self.word_types.len() == 1 && scalar.get_byte_size() == 4).then_some(scalar)
    }

    fn record_access(&mut self, allocation: &Allocation, access: &AllocationAccess) {
        self.is_loaded |= access.operation.is_read();
        self.is_stored |= access.operation.is_write();
        self.is_atomic |= access.needs_atomic_operation();
        self.has_untraced_synchronization |= access.is_coherent && allocation.address_space == AddressSpace::Workgroup;
        self.has_observing_access |=
            access.operation != AccessOperation::Atomic { operator: AtomicOperator::Add, is_result_used: false };
        if let AccessOperation::Atomic { .. } = access.operation {
            self.has_atomic_updates = true;
            self.has_integer_atomics |= access.ty.as_scalar() != Some(CScalar::F32);
            self.word_types.extend(access.ty.as_scalar());
        } else if allocation.is_packed {
            self.record_packed_access(&access.ty, access.operation.is_write() && allocation.is_shared_memory());
        }
    }

    /// Records the word accesses that make up an access of type `ty`.
    fn record_packed_access(&mut self, ty: &CType, is_shared_store: bool) {
        let ty = ty.get_innermost_element();
        if let Some((scalar, length)) = as_word_vector(ty) {
            self.max_vector_words = self.max_vector_words.max(length);
            self.word_types.insert(scalar);
        } else if let Some(scalar) = ty.as_scalar() {
            self.word_types.insert(if scalar.get_byte_size() == 4 { scalar } else { CScalar::U32 });
            if is_shared_store && scalar.get_byte_size() < 4 {
                self.is_atomic = true;
                self.has_narrow_stores = true;
                self.has_integer_atomics = true;
            }
        } else if ty.as_vector().is_some() && ty.get_byte_size() == 4 {
            self.word_types.insert(CScalar::U32);
        } else {
            for member in ty.get_members() {
                self.record_packed_access(&member.ty, is_shared_store);
            }
        }
    }
}
