//! Lowers loads and stores.

use super::places::{LoweredPlace, PlaceCandidate};
use super::wgsl_expr::WgslExpr;
use super::{LoweringContext, RequiredFeature};
use crate::cuda::error::CompileResult;
use crate::cuda::ir::number::BinaryOperator;
use crate::cuda::ir::types::{CScalar, CType};
use crate::cuda::passes::error::LoweringError;
use crate::cuda::passes::points_to::{AddressSpace, PointerTarget};

impl LoweringContext<'_> {
    /// Emits one branch per candidate of `place`. `emit_body` emits the body of each branch.
    pub(super) fn emit_candidate_branches(
        &mut self,
        place: &LoweredPlace,
        mut emit_body: impl FnMut(&mut Self, &PlaceCandidate) -> CompileResult<()>,
    ) -> CompileResult<()> {
        for (candidate_index, candidate) in place.candidates.iter().enumerate() {
            let Some(condition) = place.build_candidate_condition(candidate) else { return emit_body(self, candidate) };
            let (body, ()) = self.capture_lines(|this| emit_body(this, candidate))?;
            if candidate_index == 0 {
                self.emit_block(&format!("if {condition}"), body);
            } else {
                self.emit_else_block(&format!("else if {condition}"), body);
            }
        }
        Ok(())
    }

    /// Returns the result of `load_value` for the candidate that `place` selects at run time.
    pub(super) fn read_candidates(
        &mut self,
        place: &LoweredPlace,
        ty: &CType,
        mut load_value: impl FnMut(&mut Self, &PlaceCandidate) -> CompileResult<WgslExpr>,
    ) -> CompileResult<WgslExpr> {
        if let [candidate] = &place.candidates[..] {
            return load_value(self, candidate);
        }
        let (result, type_name) = (self.allocate_temporary(), self.get_type_name(ty));
        self.emit_variable_declaration(format!("{result}: {type_name}"));
        self.emit_candidate_branches(place, |this, candidate| {
            let expression = load_value(this, candidate)?;
            this.emit_statement(format!("{result} = {expression}"));
            Ok(())
        })?;
        Ok(result)
    }

    pub(super) fn emit_load(&mut self, place: &LoweredPlace, ty: &CType) -> CompileResult<WgslExpr> {
        self.emit_address_checks(place, ty)?;
        self.read_candidates(place, ty, |this, candidate| this.load_candidate(candidate, ty))
    }

    fn load_candidate(&mut self, candidate: &PlaceCandidate, ty: &CType) -> CompileResult<WgslExpr> {
        self.emit_initialization_check(candidate, ty)?;
        let allocation = self.get_allocation(candidate.target.allocation_index);
        Ok(match (allocation.address_space, ty.get_pointee()) {
            (AddressSpace::RowPointers { element_allocation }, Some(element_type)) => {
                let column_count = &self.entry_point.row_lengths[&candidate.target.allocation_index];
                let row_offset = candidate.offset.apply_binary_operator(BinaryOperator::Multiply, column_count);
                let element_target = PointerTarget::from_allocation(element_allocation);
                self.offset_pointer(
                    &self.build_base_pointer(&element_target),
                    &[element_target].into(),
                    &row_offset,
                    element_type,
                )
            }
            _ if allocation.is_packed => self.load_packed_value(candidate, ty)?,
            _ if self.get_usage(candidate.target.allocation_index).is_atomic => {
                let storage_scalar = self.get_storage_scalar(candidate.target.allocation_index);
                self.build_bitcast(
                    build_atomic_load(&candidate.expression),
                    storage_scalar,
                    ty.as_scalar().unwrap_or(storage_scalar),
                    1,
                )
            }
            (AddressSpace::Storage | AddressSpace::Workgroup, _) => candidate.expression.clone().into_impure(),
            _ => candidate.expression.clone(),
        })
    }

    pub(super) fn emit_store(&mut self, place: &LoweredPlace, ty: &CType, value: WgslExpr) -> CompileResult<()> {
        self.emit_address_checks(place, ty)?;
        // In warp-synchronous code, all lanes must finish their loads before any lane stores.
        let is_warp_synchronous = place.is_volatile
            && place.candidates.iter().any(|candidate| {
                self.get_allocation(candidate.target.allocation_index).address_space == AddressSpace::Workgroup
            });
        let expression =
            if is_warp_synchronous || place.candidates.len() != 1 { self.snapshot_value(value) } else { value };
        if is_warp_synchronous {
            self.emit_warp_barrier();
        }
        self.emit_candidate_branches(place, |this, candidate| this.store_candidate(candidate, ty, expression.clone()))?;
        if is_warp_synchronous {
            self.emit_warp_barrier();
        }
        Ok(())
    }

    pub(super) fn emit_warp_barrier(&mut self) {
        self.require_feature(RequiredFeature::Warps);
        self.emit_statement("subgroupBarrier()");
    }

    fn store_candidate(&mut self, candidate: &PlaceCandidate, ty: &CType, expression: WgslExpr) -> CompileResult<()> {
        self.emit_shadow_store(candidate, ty)?;
        let allocation = self.get_allocation(candidate.target.allocation_index);
        match allocation.address_space {
            AddressSpace::RowPointers { .. } => {
                return Err(
                    LoweringError::RowAssignment { parameter: allocation.name.clone() }.with_span(self.frame.span)
                );
            }
            AddressSpace::Uniform => return Err(LoweringError::ReadOnlyAssignment.with_span(self.frame.span)),
            _ if allocation.is_packed => self.store_packed_value(candidate, ty, expression)?,
            _ if self.get_usage(candidate.target.allocation_index).is_atomic => {
                let storage_scalar = self.get_storage_scalar(candidate.target.allocation_index);
                let expression =
                    self.build_bitcast(expression, ty.as_scalar().unwrap_or(storage_scalar), storage_scalar, 1);
                self.emit_statement(format!("atomicStore(&{}, {expression})", candidate.expression));
            }
            _ => self.emit_statement(format!("{} = {expression}", candidate.expression)),
        }
        Ok(())
    }

    /// Returns the scalar type with which a packed or atomic allocation is declared.
    pub(super) fn get_storage_scalar(&self, allocation_index: usize) -> CScalar {
        let allocation = self.get_allocation(allocation_index);
        let usage = self.get_usage(allocation_index);
        let scalar = if allocation.is_packed {
            usage.get_word_type()
        } else {
            allocation.ty.get_innermost_element().as_scalar()
        };
        let has_float_atomics = self.options.has_float_atomics
            && allocation.address_space == AddressSpace::Storage
            && !usage.has_integer_atomics;
        match scalar.unwrap_or(CScalar::U32) {
            CScalar::F32 if usage.is_atomic && !has_float_atomics => CScalar::U32,
            CScalar::F64 if usage.is_atomic => CScalar::U64,
            scalar => scalar,
        }
    }
}

pub fn build_atomic_load(element: &WgslExpr) -> WgslExpr {
    WgslExpr::build_call("atomicLoad", [element.apply_unary_operator("&")]).into_impure()
}
