//! Run-time checks for operations that fault or read undefined values on NVIDIA GPUs but succeed silently in WGSL.
//!
//! A null or misaligned access fails every run. Reads of uninitialized locals are checked only under the inspector.

use super::places::{LoweredPlace, PlaceCandidate};

use super::wgsl_expr::WgslExpr;
use super::{LoweringContext, helpers};
use crate::cuda::error::CompileResult;

use crate::cuda::ir::number::{BinaryOperator, Number};
use crate::cuda::ir::types::{CScalar, CType};
use crate::cuda::passes::points_to::{AllocationKey, NULL_POINTER};
use crate::cuda::passes::returns::find_return_flag;
use crate::cuda::printf::{DeviceFault, DeviceFaultKind};
use crate::wgsl::compute_line_column;

/// Builds the condition under which `pointer` is null, or null plus an offset.
pub fn build_null_test(pointer: &WgslExpr) -> WgslExpr {
    pointer.apply_binary_operator(BinaryOperator::Less, &WgslExpr::from_i32(NULL_POINTER / 2))
}

/// Returns the name of the allocation's shadow: a private variable of the same type that is non-zero wherever the
/// allocation has been assigned.
pub fn get_shadow_name(allocation_index: usize) -> String {
    format!("_assigned_{allocation_index}")
}

impl LoweringContext<'_> {
    /// Emits a call that reports a fault of `kind` at the current source line.
    pub(super) fn emit_fault_report(&mut self, kind: DeviceFaultKind, description: String) {
        let line = compute_line_column(self.source, self.frame.span.start).0;
        let fault = DeviceFault { kind, description, line };
        let faults = &mut self.output.faults;
        let index = faults.iter().position(|existing| *existing == fault).unwrap_or(faults.len());
        if index == faults.len() {
            faults.push(fault);
        }
        let is_recorded = self.options.is_inspected && kind != DeviceFaultKind::Assertion;
        self.output.uses_log_buffer |= !is_recorded;
        let helper = if is_recorded { &helpers::RECORD_FAULT } else { &helpers::LOG_FAILURE };
        let call = self.build_helper_call(helper, CScalar::U32, [WgslExpr::from_u32(index as u32)]);
        self.emit_statement(call);
    }

    fn emit_conditional_fault(
        &mut self,
        condition: &WgslExpr,
        kind: DeviceFaultKind,
        description: String,
    ) -> CompileResult<()> {
        self.emit_nested_block(&format!("if {condition}"), |this| {
            this.emit_fault_report(kind, description);
            Ok(())
        })
    }

    /// Emits the null and alignment checks for an access of type `ty` to `place`.
    pub(super) fn emit_address_checks(&mut self, place: &LoweredPlace, ty: &CType) -> CompileResult<()> {
        if let Some(is_null) = &place.null_condition {
            self.emit_conditional_fault(
                is_null,
                DeviceFaultKind::NullPointer,
                "dereferences a null or unassigned pointer".to_owned(),
            )?;
        }
        for candidate in &place.candidates {
            let allocation = self.get_allocation(candidate.target.allocation_index);
            let alignment = ty.get_alignment() / allocation.unit_bytes;
            if !allocation.is_packed || alignment <= 1 || candidate.offset.is_multiple_of(alignment) {
                continue;
            }
            let description = format!(
                "accesses a '{ty}' in {} at a misaligned address: it must be a multiple of {} bytes",
                allocation.name,
                ty.get_alignment()
            );
            let mut is_misaligned = candidate
                .offset
                .compute_offset_remainder(alignment)
                .apply_binary_operator(BinaryOperator::NotEqual, &WgslExpr::from_i32(0));
            if let Some(is_selected) = place.build_candidate_condition(candidate) {
                is_misaligned = is_selected.apply_binary_operator(BinaryOperator::And, &is_misaligned);
            }
            self.emit_conditional_fault(&is_misaligned, DeviceFaultKind::Misaligned, description)?;
        }
        Ok(())
    }

    /// Emits a statement that zeroes the shadow of `allocation_index`, if it has one, which marks the local as
    /// unassigned.
    pub(super) fn emit_shadow_reset(&mut self, allocation_index: usize) {
        if self.get_usage(allocation_index).has_shadow {
            let ty = self.get_allocation_type(allocation_index);
            self.emit_statement(format!("{} = {ty}()", get_shadow_name(allocation_index)));
        }
    }

    /// Builds a value of type `ty` in which every scalar is 1.
    fn build_all_ones_value(&mut self, ty: &CType) -> CompileResult<WgslExpr> {
        self.consume_fuel(1)?;
        if let Some(scalar) = ty.as_scalar() {
            return self.build_literal(Number::Integer(1).to_type(scalar), scalar);
        }
        let mut members = Vec::new();
        for (member, _) in ty.list_subobjects() {
            members.push(self.build_all_ones_value(member)?);
        }
        Ok(WgslExpr::build_call(&self.get_type_name(ty), members))
    }

    pub(super) fn emit_shadow_store(&mut self, candidate: &PlaceCandidate, ty: &CType) -> CompileResult<()> {
        if let Some(shadow) = &candidate.shadow {
            let ones = self.build_all_ones_value(ty)?;
            self.emit_statement(format!("{shadow} = {ones}"));
        }
        Ok(())
    }

    /// Emits a check that `candidate` has been assigned. Only scalars are checked, since copying a partly initialized
    /// struct is harmless.
    pub(super) fn emit_initialization_check(&mut self, candidate: &PlaceCandidate, ty: &CType) -> CompileResult<()> {
        let Some((shadow, scalar)) = candidate.shadow.clone().zip(ty.as_scalar()) else { return Ok(()) };
        let is_unassigned = self.convert_scalar(shadow, scalar, CScalar::Bool)?.apply_unary_operator("!");
        let name = &self.get_allocation(candidate.target.allocation_index).name;
        let description = format!("reads {name} before assigning it. CUDA does not zero a local variable");
        self.emit_nested_block(&format!("if {is_unassigned}"), |this| this.emit_uninitialized_fault(description))
    }

    /// Emits an `UninitializedLocal` fault report with `description`.
    pub(super) fn emit_uninitialized_fault(&mut self, description: String) -> CompileResult<()> {
        // A thread that has returned skips its assignments, but still evaluates the arguments of a call with a barrier.
        let flag_key = find_return_flag(self.program).map(AllocationKey::Global);
        let Some(allocation_index) = flag_key.and_then(|key| self.pointer_graph.find_allocation(&key)) else {
            self.emit_fault_report(DeviceFaultKind::UninitializedLocal, description);
            return Ok(());
        };

        let is_running = self.get_allocation_name(allocation_index).apply_unary_operator("!");
        self.emit_conditional_fault(&is_running, DeviceFaultKind::UninitializedLocal, description)
    }
}
