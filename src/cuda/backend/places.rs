//! Lowers lvalue expressions and pointer arithmetic.

use super::scalars::get_member_name;
use super::wgsl_expr::WgslExpr;
use super::{LoweringContext, faults};
use crate::cuda::error::CompileResult;
use crate::cuda::ir::number::BinaryOperator;
use crate::cuda::ir::types::{CScalar, CType};
use crate::cuda::ir::{Expr, ExprKind, LocalId};
use crate::cuda::passes::error::LoweringError;
use crate::cuda::passes::points_to::{
    AddressSpace, Allocation, AllocationKey, NULL_POINTER, PointerTarget, PointerTargets, TAG_SHIFT,
};

/// One step of an access chain into an allocation.
enum AccessStep {
    /// An index into an array of this length.
    Element(u32),
    Member(String),
}

/// One possible location of an lvalue, within one allocation.
#[derive(Clone, Debug)]
pub struct PlaceCandidate {
    pub target: PointerTarget,
    /// The WGSL lvalue, or the allocation's name if the allocation is packed.
    pub expression: WgslExpr,
    /// The corresponding lvalue in the allocation's shadow, if it has one.
    pub shadow: Option<WgslExpr>,
    /// The offset from the start of `target`: in `unit_bytes` if packed, and otherwise in elements of the lvalue's
    /// type.
    pub offset: WgslExpr,
    /// The tag of the pointer that was dereferenced.
    pub tag: i32,
}

impl PlaceCandidate {
    fn select_member(&mut self, name: &str) {
        self.expression = self.expression.select_member(name);
        self.shadow = self.shadow.as_ref().map(|shadow| shadow.select_member(name));
    }

    fn select_element(&mut self, index: &WgslExpr) {
        self.expression = self.expression.select_element(index);
        self.shadow = self.shadow.as_ref().map(|shadow| shadow.select_element(index));
    }
}

/// An lvalue. It has several candidates if it dereferences a pointer with several targets.
#[derive(Clone, Debug)]
pub struct LoweredPlace {
    pub candidates: Vec<PlaceCandidate>,
    /// The run-time tag that selects a candidate, if there are several.
    pub tag: Option<WgslExpr>,
    pub is_volatile: bool,
    /// The condition under which the dereferenced pointer is null, if it is nullable.
    pub null_condition: Option<WgslExpr>,
}

impl LoweredPlace {
    /// Builds the condition that selects `candidate`. Returns `None` if it is the only candidate.
    pub fn build_candidate_condition(&self, candidate: &PlaceCandidate) -> Option<WgslExpr> {
        Some(self.tag.as_ref()?.apply_binary_operator(BinaryOperator::Equal, &WgslExpr::from_i32(candidate.tag)))
    }
}

/// Returns the number of innermost elements in a possibly nested array type.
fn count_elements(ty: &CType) -> u32 {
    ty.get_byte_size() / ty.get_innermost_element().get_byte_size()
}

impl<'a> LoweringContext<'a> {
    pub(super) fn get_local_allocation(&self, local_id: LocalId) -> usize {
        self.pointer_graph.get_allocation_index(&AllocationKey::Local { context: self.frame.context, local_id })
    }

    /// Returns the targets of the pointer that `expr` dereferences or does arithmetic on.
    pub(super) fn get_operand_targets(&self, expr: &Expr) -> &'a PointerTargets {
        self.analysis.points_to.get_operand_targets(self.frame.context, expr)
    }

    /// Returns the WGSL expression that designates an entire allocation.
    pub(super) fn get_allocation_name(&mut self, allocation_index: usize) -> WgslExpr {
        let Allocation { name, address_space, .. } = self.get_allocation(allocation_index);
        match address_space {
            AddressSpace::Function(_) => {
                self.frame.locals.get(&allocation_index).cloned().unwrap_or_else(|| WgslExpr::from_atom(name))
            }
            AddressSpace::RowPointers { .. } | AddressSpace::Unaddressable => WgslExpr::from_atom(name),
            AddressSpace::Uniform => {
                let field = self.name_allocator.get_allocation_name(allocation_index, name);
                WgslExpr::from_atom(self.name_allocator.get_constant_uniform_name()).select_member(&field)
            }
            AddressSpace::Storage | AddressSpace::Workgroup | AddressSpace::Private => {
                WgslExpr::from_atom(self.name_allocator.get_allocation_name(allocation_index, name))
            }
        }
    }

    /// Returns a candidate that designates an entire allocation.
    fn build_base_candidate(&mut self, allocation_index: usize) -> PlaceCandidate {
        let has_shadow = self.get_usage(allocation_index).has_shadow;
        PlaceCandidate {
            target: PointerTarget::from_allocation(allocation_index),
            expression: self.get_allocation_name(allocation_index),
            shadow: has_shadow.then(|| WgslExpr::from_atom(faults::get_shadow_name(allocation_index))),
            offset: WgslExpr::from_i32(0),
            tag: 0,
        }
    }

    pub(super) fn get_allocation_place(&mut self, allocation_index: usize) -> LoweredPlace {
        let candidates = vec![self.build_base_candidate(allocation_index)];
        LoweredPlace { candidates, tag: None, is_volatile: false, null_condition: None }
    }

    /// Lowers the lvalue `expr`. If `is_reused`, its indices are evaluated immediately and only once.
    pub(super) fn lower_place(&mut self, expr: &Expr, is_reused: bool) -> CompileResult<LoweredPlace> {
        let place = match &expr.kind {
            ExprKind::Global(global) => {
                let key = AllocationKey::from_global(self.program, *global, self.entry_point.index);
                self.get_allocation_place(self.pointer_graph.get_allocation_index(&key))
            }
            ExprKind::Local(local) => self.get_allocation_place(self.get_local_allocation(*local)),
            ExprKind::Temporary { local, value } => {
                let value = self.lower_value(value)?;
                self.declare_local(*local, Some(value))?;
                self.get_allocation_place(self.get_local_allocation(*local))
            }
            ExprKind::Member { record, member_index } => {
                let mut place = self.lower_place(record, is_reused)?;
                for candidate in &mut place.candidates {
                    self.select_member(candidate, &record.ty, *member_index);
                }
                place
            }
            ExprKind::Element { array, index } => {
                let mut place = self.lower_place(array, is_reused)?;
                let index = self.lower_index(index)?;
                let has_runtime_check =
                    place.candidates.iter().any(|candidate| self.has_runtime_check(&candidate.target));
                let index = if is_reused || has_runtime_check || place.tag.is_some() {
                    self.bind_costly_expression(index)
                } else {
                    index
                };
                for candidate in &mut place.candidates {
                    self.select_element(candidate, &array.ty, &index);
                }
                place
            }
            ExprKind::Deref { pointer } => {
                let pointer = self.lower_value(pointer)?;
                self.dereference_pointer(pointer, self.get_operand_targets(expr), is_reused)?
            }
            _ => return Err(LoweringError::NotAssignable.with_span(expr.span)),
        };
        Ok(LoweredPlace { is_volatile: expr.qualifiers.is_volatile, ..place })
    }

    pub(super) fn lower_index(&mut self, index: &Expr) -> CompileResult<WgslExpr> {
        let expression = self.lower_value(index)?;
        self.convert_scalar(expression, index.ty.as_scalar().unwrap_or(CScalar::I32), CScalar::I32)
    }

    fn select_member(&self, candidate: &mut PlaceCandidate, record: &CType, member: usize) {
        let allocation = self.get_allocation(candidate.target.allocation_index);
        if allocation.is_packed {
            candidate.offset = candidate
                .offset
                .add_offset(&WgslExpr::from_i32((record.get_members()[member].offset / allocation.unit_bytes) as i32));
        } else {
            candidate.select_member(&get_member_name(record, member));
        }
        self.pointer_graph.select_member(&mut candidate.target, member);
    }

    fn select_element(&mut self, candidate: &mut PlaceCandidate, array: &CType, index: &WgslExpr) {
        let (CType::Array(element, length), allocation) =
            (array, self.get_allocation(candidate.target.allocation_index))
        else {
            return;
        };
        if allocation.is_packed {
            candidate.offset =
                candidate.offset.add_offset(&index.multiply_offset(element.get_byte_size() / allocation.unit_bytes));
        } else {
            candidate.select_element(&self.legalize_index(index, *length));
            candidate.offset = candidate.offset.multiply_offset(*length).add_offset(index);
            self.record_index_bounds(index, *length);
        }
    }

    /// Returns the lvalue that `pointer` addresses, which is one of `all_targets`.
    pub(super) fn dereference_pointer(
        &mut self,
        mut pointer: WgslExpr,
        all_targets: &PointerTargets,
        is_reused: bool,
    ) -> CompileResult<LoweredPlace> {
        if all_targets.is_empty() {
            return Err(LoweringError::UnsetPointer.with_span(self.frame.span));
        }
        let targets = self.pointer_graph.list_addressable_targets(all_targets);
        if targets.is_empty() && pointer.int_literal.is_some_and(|value| value != NULL_POINTER) {
            return Err(LoweringError::StringDereference.with_span(self.frame.span));
        }
        let may_be_null = targets.len() < all_targets.len();
        let is_offset_reused =
            |target: &PointerTarget| self.list_array_lengths(target).len() != 1 || self.has_runtime_check(target);
        if is_reused || may_be_null || targets.len() != 1 || targets.iter().any(is_offset_reused) {
            pointer = self.bind_costly_expression(pointer);
        }
        // The bias preserves the tag of a pointer with a small negative offset.
        let tag = (targets.len() > 1)
            .then(|| pointer.add_offset(&WgslExpr::from_i32(1 << (TAG_SHIFT - 2))).divide_offset(1 << TAG_SHIFT));
        let mut candidates = Vec::new();
        for target in targets {
            candidates.push(self.build_candidate(target, &pointer));
        }
        Ok(LoweredPlace {
            candidates,
            tag,
            is_volatile: false,
            null_condition: may_be_null.then(|| faults::build_null_test(&pointer)),
        })
    }

    /// Returns whether a run-time check may evaluate an offset into `target` a second time.
    fn has_runtime_check(&self, target: &PointerTarget) -> bool {
        self.get_usage(target.allocation_index).has_shadow || self.get_allocation(target.allocation_index).is_packed
    }

    /// Lists the access steps to the elements of `target`, outermost first.
    fn list_access_steps(&self, target: &PointerTarget) -> Vec<AccessStep> {
        let (mut steps, mut ty, mut members) =
            (Vec::new(), &self.get_allocation(target.allocation_index).ty, target.member_path.iter());
        loop {
            if let CType::Array(element, length) = ty {
                steps.push(AccessStep::Element(*length));
                ty = element;
            } else if let Some(member) = members.next().filter(|member| **member < ty.get_members().len()) {
                steps.push(AccessStep::Member(get_member_name(ty, *member)));
                ty = &ty.get_members()[*member].ty;
            } else {
                return steps;
            }
        }
    }

    fn list_array_lengths(&self, target: &PointerTarget) -> Vec<u32> {
        self.list_access_steps(target)
            .iter()
            .filter_map(|step| if let AccessStep::Element(length) = step { Some(*length) } else { None })
            .collect()
    }

    fn build_candidate(&mut self, target: PointerTarget, pointer: &WgslExpr) -> PlaceCandidate {
        let tag = self.pointer_graph.get_tag(&target);
        let offset = pointer.add_offset(&WgslExpr::from_i32(-tag << TAG_SHIFT));
        let mut candidate = self.build_base_candidate(target.allocation_index);
        if !self.get_allocation(target.allocation_index).is_packed {
            let (lengths, mut level) = (self.list_array_lengths(&target), 0);
            for step in self.list_access_steps(&target) {
                match step {
                    AccessStep::Member(member) => candidate.select_member(&member),
                    AccessStep::Element(length) => {
                        level += 1;
                        let index = offset.divide_offset(lengths[level..].iter().product());
                        let index = if level == 1 { index } else { index.compute_offset_remainder(length) };
                        self.record_index_bounds(&index, length);
                        candidate.select_element(&self.legalize_index(&index, length));
                    }
                }
            }
        }
        PlaceCandidate { target, offset, tag, ..candidate }
    }

    pub(super) fn lower_address(&mut self, lvalue: &Expr) -> CompileResult<WgslExpr> {
        let place = self.lower_place(lvalue, false)?;
        let mut pointer = None;
        for candidate in &place.candidates {
            let offset = if self.get_allocation(candidate.target.allocation_index).is_packed {
                candidate.offset.clone()
            } else {
                candidate.offset.multiply_offset(count_elements(&lvalue.ty))
            };
            let candidate_pointer = offset.add_offset(&self.build_base_pointer(&candidate.target));
            pointer = Some(match pointer.zip(place.build_candidate_condition(candidate)) {
                Some((other, condition)) => WgslExpr::build_call("select", [other, candidate_pointer, condition]),
                None => candidate_pointer,
            });
        }
        Ok(pointer.unwrap_or(WgslExpr::from_i32(NULL_POINTER)))
    }

    /// Builds a pointer to the start of `target`.
    pub(super) fn build_base_pointer(&self, target: &PointerTarget) -> WgslExpr {
        WgslExpr::from_i32(self.pointer_graph.get_tag(target) << TAG_SHIFT)
    }

    /// Returns `pointer`, which addresses `targets`, advanced by `count` elements of type `pointee`.
    pub(super) fn offset_pointer(
        &self,
        pointer: &WgslExpr,
        targets: &PointerTargets,
        count: &WgslExpr,
        pointee: &CType,
    ) -> WgslExpr {
        pointer.add_offset(&count.multiply_offset(self.pointer_graph.get_stride(targets, pointee)))
    }
}
