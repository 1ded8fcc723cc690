//! The allocations of a program, their layouts, and the pointers between them.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::CallContext;
use crate::cuda::ir::types::CType;
use crate::cuda::ir::{GlobalId, IrProgram, LocalId, MemorySpace};

/// Uniquely identifies an allocation.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum AllocationKey {
    Local {
        context: CallContext,
        local_id: LocalId,
    },
    Global(GlobalId),
    /// A kernel's pointer parameter. Parameters of different kernels with equal `label` and `mangled_type` share a
    /// binding.
    Array {
        label: String,
        mangled_type: String,
    },
    /// The row pointers of a `T**` parameter.
    RowPointers {
        entry_point_index: usize,
        pointer_index: usize,
    },
    /// The `extern __shared__` memory of an entry point.
    DynamicShared {
        entry_point_index: usize,
    },
    Unaddressable,
}

impl AllocationKey {
    /// Returns the key of the global `global_id`, as accessed from the entry point `entry_index`.
    pub fn from_global(program: &IrProgram, global_id: GlobalId, entry_point_index: usize) -> Self {
        let global = &program.globals[global_id];
        let is_dynamic = global.space == MemorySpace::DynamicShared && global.ty.is_array();
        if is_dynamic { Self::DynamicShared { entry_point_index } } else { Self::Global(global_id) }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum AddressSpace {
    Storage,
    Workgroup,
    /// Thread-local and visible to every function.
    Private,
    /// A local of one call, which no other call accesses.
    Function(CallContext),
    Uniform,
    /// Row pointers, which are computed, not stored, from the element allocation and the row length.
    RowPointers {
        element_allocation: usize,
    },
    /// The target of a null pointer or a string literal.
    Unaddressable,
}

/// A variable or array that pointers may address.
#[derive(Clone, Debug, PartialEq)]
pub struct Allocation {
    /// The name in the CUDA source.
    pub name: String,
    pub ty: CType,
    pub address_space: AddressSpace,
    /// Whether the allocation is declared as raw words, because WGSL lacks its type or it is accessed as several types.
    pub is_packed: bool,
    /// The size in bytes of one offset unit, if `is_packed`.
    pub unit_bytes: u32,
}

impl Allocation {
    /// Returns whether the allocation is in storage or workgroup memory.
    pub fn is_shared_memory(&self) -> bool {
        matches!(self.address_space, AddressSpace::Storage | AddressSpace::Workgroup)
    }
}

/// An allocation, or one member of each of its structs. Pointer arithmetic treats the target as a flat array.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct PointerTarget {
    pub allocation_index: usize,
    pub member_path: Vec<usize>,
}

pub type PointerTargets = BTreeSet<PointerTarget>;

#[derive(Clone, Default, PartialEq)]
pub struct PointerGraph {
    pub allocations: Vec<Allocation>,
    allocation_indices: HashMap<AllocationKey, usize>,
    /// The possible targets of the pointer stored at each location.
    targets_by_location: BTreeMap<PointerTarget, PointerTargets>,
    /// Groups of targets that one pointer may address. A target's tag is its index in its group.
    pub tag_groups: Vec<Vec<PointerTarget>>,
    /// Whether warps exchange data through workgroup memory without a block-wide barrier.
    pub(super) has_warp_sync: bool,
}

impl PointerTarget {
    pub fn from_allocation(allocation_index: usize) -> Self {
        Self { allocation_index, member_path: Vec::new() }
    }

    pub(super) fn with_members(&self, members: &[usize]) -> Self {
        Self { allocation_index: self.allocation_index, member_path: [&self.member_path, members].concat() }
    }
}

/// Returns whether `ty` has the same memory layout in WGSL as in C.
fn has_c_layout(ty: &CType) -> bool {
    !ty.has_subobject(&|inner_type| match (inner_type.as_scalar(), inner_type.as_vector()) {
        (Some(scalar), _) => scalar.get_byte_size() < 4,
        (_, Some((scalar, length))) => length == 3 || scalar.get_byte_size() != 4,
        _ => matches!(inner_type, CType::Record(record) if record.is_over_aligned),
    })
}

impl PointerGraph {
    pub fn find_allocation(&self, key: &AllocationKey) -> Option<usize> {
        self.allocation_indices.get(key).copied()
    }

    /// Returns the index of the allocation for `key`. Panics if no reachable code refers to `key`.
    pub fn get_allocation_index(&self, key: &AllocationKey) -> usize {
        self.allocation_indices[key]
    }

    /// Returns the index of the allocation for `key`, inserting it if absent.
    pub(super) fn get_or_insert_allocation(
        &mut self,
        key: AllocationKey,
        name: &str,
        ty: &CType,
        address_space: AddressSpace,
    ) -> usize {
        if let Some(allocation_index) = self.find_allocation(&key) {
            return allocation_index;
        }
        let is_packed = matches!(address_space, AddressSpace::Storage | AddressSpace::Workgroup) && !has_c_layout(ty);
        self.allocations.push(Allocation {
            name: name.to_owned(),
            ty: ty.clone(),
            address_space,
            is_packed,
            unit_bytes: 4,
        });
        let allocation_index = self.allocations.len() - 1;
        self.allocation_indices.insert(key, allocation_index);
        self.refine_unit_bytes(allocation_index, ty);
        allocation_index
    }

    pub(super) fn count_packed_allocations(&self) -> usize {
        self.allocations.iter().filter(|allocation| allocation.is_packed).count()
    }

    pub(super) fn clear_targets(&mut self) {
        self.targets_by_location.clear();
        self.tag_groups.clear();
    }

    /// Reduces `unit_bytes` so that every scalar in `ty` is addressable.
    fn refine_unit_bytes(&mut self, allocation_index: usize, ty: &CType) {
        let has_size = |bytes| {
            ty.has_subobject(&|inner_type| inner_type.as_scalar().is_some_and(|scalar| scalar.get_byte_size() == bytes))
        };
        let unit_bytes = &mut self.allocations[allocation_index].unit_bytes;
        *unit_bytes = [1, 2].into_iter().find(|bytes| has_size(*bytes)).unwrap_or(4).min(*unit_bytes);
    }

    /// Marks the allocation to be declared as raw words.
    pub(super) fn mark_allocation_packed(&mut self, allocation_index: usize) {
        let allocation = &mut self.allocations[allocation_index];
        allocation.is_packed |=
            !matches!(allocation.address_space, AddressSpace::Unaddressable | AddressSpace::RowPointers { .. });
    }

    /// Returns the type of the last member in `target.member_path`, including its array dimensions.
    fn get_target_type(&self, target: &PointerTarget) -> &CType {
        let mut ty = &self.allocations[target.allocation_index].ty;
        for member_index in &target.member_path {
            ty = ty.get_innermost_element().get_members().get(*member_index).map_or(ty, |member| &member.ty);
        }
        ty
    }

    /// Records that a pointer to `targets` is cast to a pointer to `pointee`.
    pub(super) fn record_pointer_cast(&mut self, targets: &PointerTargets, pointee: &CType) {
        for target in targets.iter().filter(|_| *pointee != CType::Void) {
            let element_type = self.get_target_type(target).get_innermost_element();
            if element_type != pointee.get_innermost_element()
                && element_type.get_pointee().zip(pointee.get_pointee()).is_none()
            {
                self.mark_allocation_packed(target.allocation_index);
                self.refine_unit_bytes(target.allocation_index, pointee);
            }
        }
    }

    /// Records arithmetic on a pointer to `targets`. Arithmetic on the address of a non-array member, such as `&v.x`,
    /// can reach the next member, so the allocation is marked packed.
    pub(super) fn record_pointer_arithmetic(&mut self, targets: &PointerTargets) {
        for target in targets {
            if !target.member_path.is_empty() && !self.get_target_type(target).is_array() {
                self.mark_allocation_packed(target.allocation_index);
            }
        }
    }

    /// Returns the size of `pointee` in offset units, for a pointer to `targets`.
    pub fn get_stride(&self, targets: &PointerTargets, pointee: &CType) -> u32 {
        let target = targets.iter().find(|target| self.is_addressable(target));
        target.map_or(1, |target| (pointee.get_byte_size() / self.get_unit_bytes(target)).max(1))
    }

    /// Returns the possible targets of the pointer stored at `location`.
    pub(super) fn get_stored_targets(&self, location: &PointerTarget) -> PointerTargets {
        match self.allocations[location.allocation_index].address_space {
            AddressSpace::RowPointers { element_allocation } => {
                [PointerTarget::from_allocation(element_allocation)].into()
            }
            _ => self.targets_by_location.get(location).cloned().unwrap_or_default(),
        }
    }

    /// Narrows `location` to one of its members. A packed allocation has no member targets.
    pub fn select_member(&self, location: &mut PointerTarget, member_index: usize) {
        if !self.allocations[location.allocation_index].is_packed {
            location.member_path.push(member_index);
        }
    }

    /// Lists the elements of `targets` that can be dereferenced.
    pub fn list_addressable_targets(&self, targets: &PointerTargets) -> Vec<PointerTarget> {
        targets.iter().filter(|target| self.is_addressable(target)).cloned().collect()
    }

    fn is_addressable(&self, target: &PointerTarget) -> bool {
        self.allocations[target.allocation_index].address_space != AddressSpace::Unaddressable
    }

    /// Returns the size in bytes of one offset unit of a pointer to `target`.
    pub fn get_unit_bytes(&self, target: &PointerTarget) -> u32 {
        let allocation = &self.allocations[target.allocation_index];
        if allocation.is_packed {
            allocation.unit_bytes
        } else {
            self.get_target_type(target).get_innermost_element().get_byte_size()
        }
    }

    /// Records that one pointer may address any of `targets`, which then need distinct tags and a common unit.
    pub(super) fn merge_tag_groups(&mut self, targets: &PointerTargets) {
        let targets = self.list_addressable_targets(targets);
        if targets.len() < 2 {
            return;
        }
        let is_overlapping = |group: &Vec<PointerTarget>| targets.iter().any(|target| group.contains(target));
        let group_index = self.tag_groups.iter().position(is_overlapping).unwrap_or(self.tag_groups.len());
        let mut merged_group: Vec<_> =
            self.tag_groups.extract_if(.., |group| is_overlapping(group)).flatten().collect();
        for target in &targets {
            if !merged_group.contains(target) {
                merged_group.push(target.clone());
            }
        }
        if merged_group.iter().any(|target| self.get_unit_bytes(target) != self.get_unit_bytes(&merged_group[0])) {
            let unit_bytes = merged_group
                .iter()
                .map(|target| self.allocations[target.allocation_index].unit_bytes)
                .min()
                .unwrap_or(1);
            for target in &merged_group {
                self.mark_allocation_packed(target.allocation_index);
                self.allocations[target.allocation_index].unit_bytes = unit_bytes;
            }
        }
        self.tag_groups.insert(group_index, merged_group);
    }

    /// Returns the tag in the high bits of a pointer to `target`.
    pub fn get_tag(&self, target: &PointerTarget) -> i32 {
        self.tag_groups.iter().find_map(|group| group.iter().position(|other| other == target)).unwrap_or(0) as i32
    }

    /// Records that the pointer stored at `location` may address `targets`.
    pub(super) fn record_pointer_store(&mut self, location: PointerTarget, targets: &PointerTargets) {
        let existing = self.targets_by_location.entry(location).or_default();
        existing.extend(targets.iter().cloned());
        let all_targets = existing.clone();
        self.merge_tag_groups(&all_targets);
    }
}

/// Lists the member path of each pointer in a value of type `ty`.
pub(super) fn list_pointer_paths(ty: &CType) -> Vec<Vec<usize>> {
    if ty.get_innermost_element().get_pointee().is_some() {
        return vec![Vec::new()];
    }
    let members = ty.get_innermost_element().get_members().iter().enumerate();
    members
        .flat_map(|(member_index, member)| {
            list_pointer_paths(&member.ty).into_iter().map(move |path| [vec![member_index], path].concat())
        })
        .collect()
}
