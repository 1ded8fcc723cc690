//! Lowers CUDA atomics. An operation that WGSL lacks becomes a compare-and-exchange loop.

use super::places::PlaceCandidate;
use super::wgsl_expr::WgslExpr;
use super::{LoweringContext, RequiredFeature};
use crate::cuda::error::CompileResult;
use crate::cuda::ir::number::BinaryOperator;
use crate::cuda::ir::types::{CScalar, CType};
use crate::cuda::ir::{AtomicOperator, Expr};
use crate::cuda::passes::error::LoweringError;

/// Returns the name of the WGSL function for `atomic`.
fn get_atomic_function_name(atomic: AtomicOperator) -> &'static str {
    match atomic {
        AtomicOperator::Add => "atomicAdd",
        AtomicOperator::Sub => "atomicSub",
        AtomicOperator::Min => "atomicMin",
        AtomicOperator::Max => "atomicMax",
        AtomicOperator::And => "atomicAnd",
        AtomicOperator::Or => "atomicOr",
        AtomicOperator::Xor => "atomicXor",
        AtomicOperator::Exchange => "atomicExchange",
        AtomicOperator::CompareExchange => "atomicCompareExchangeWeak",
    }
}

/// The arguments of an atomic function that follow its pointer.
#[derive(Clone)]
struct AtomicOperands {
    /// For `atomicCAS`, the value that the element must have for `value` to be stored.
    comparand: Option<WgslExpr>,
    value: WgslExpr,
}

impl LoweringContext<'_> {
    /// Lowers `call`, which applies `atomic` to the lowered `arguments`.
    pub(super) fn lower_atomic(
        &mut self,
        atomic: AtomicOperator,
        arguments: &[WgslExpr],
        call: &Expr,
    ) -> CompileResult<WgslExpr> {
        let (pointer, mut operands) = match arguments {
            [pointer, value] => (pointer, AtomicOperands { comparand: None, value: value.clone() }),
            [pointer, comparand, value] => {
                (pointer, AtomicOperands { comparand: Some(comparand.clone()), value: value.clone() })
            }
            _ => return Err(LoweringError::IntrinsicArgumentCount.with_span(call.span)),
        };
        let place = self.dereference_pointer(pointer.clone(), self.get_operand_targets(call), false)?;
        let scalar = call.ty.as_scalar().unwrap_or(CScalar::I32);
        if place.candidates.len() != 1 {
            operands = self.snapshot_operands(operands);
        }
        self.emit_address_checks(&place, &call.ty)?;
        self.read_candidates(&place, &call.ty, |this, candidate| {
            this.emit_atomic_update(atomic, candidate, scalar, operands.clone())
        })
    }

    fn snapshot_operands(&mut self, operands: AtomicOperands) -> AtomicOperands {
        let comparand = operands.comparand.map(|comparand| self.snapshot_value(comparand));
        AtomicOperands { comparand, value: self.snapshot_value(operands.value) }
    }

    /// Emits `atomic` on `candidate`, and returns the old value.
    fn emit_atomic_update(
        &mut self,
        atomic: AtomicOperator,
        candidate: &PlaceCandidate,
        scalar: CScalar,
        operands: AtomicOperands,
    ) -> CompileResult<WgslExpr> {
        let allocation_index = candidate.target.allocation_index;
        if !self.get_allocation(allocation_index).is_shared_memory() {
            return Err(LoweringError::LocalAtomic.with_span(self.frame.span));
        }
        let is_packed = self.get_allocation(allocation_index).is_packed;
        if scalar.get_byte_size() == 8 {
            self.require_feature(RequiredFeature::WideAtomics);
            if is_packed {
                return Err(LoweringError::PackedWideAtomic.with_span(self.frame.span));
            }
        }
        let (element, storage_scalar) = (
            if is_packed { self.select_word(candidate) } else { candidate.expression.clone() },
            self.get_storage_scalar(allocation_index),
        );
        if scalar == CScalar::F64 && !self.get_usage(allocation_index).has_observing_access {
            return self.emit_exchange_add(&element, operands.value);
        }
        let is_direct = match atomic {
            AtomicOperator::CompareExchange => false,
            AtomicOperator::Exchange => true,
            AtomicOperator::Min | AtomicOperator::Max => scalar == storage_scalar,
            _ => scalar == storage_scalar || !scalar.max(storage_scalar).is_float(),
        };
        let old_value = if is_direct {
            let operand = self.build_bitcast(operands.value, scalar, storage_scalar, 1);
            WgslExpr::build_atomic_call(get_atomic_function_name(atomic), &element, operand)
        } else {
            let operands = self.snapshot_operands(operands);
            self.emit_compare_exchange_loop(atomic, &element, [scalar, storage_scalar], operands)?
        };
        Ok(self.build_bitcast(old_value, storage_scalar, scalar, 1))
    }

    /// Atomically adds `operand` to an `f64` whose intermediate values are never read. A compare-and-exchange loop lets
    /// only one contending thread succeed per iteration. Here each thread exchanges the sum with zero, writes back the
    /// larger sum, and repeats with any value that another thread stored in between.
    fn emit_exchange_add(&mut self, element: &WgslExpr, operand: WgslExpr) -> CompileResult<WgslExpr> {
        let (pointer, pending_sum, removed_sum) =
            (self.allocate_temporary(), self.allocate_temporary(), self.allocate_temporary());
        self.emit_line(format!("let {pointer} = &{element};"));
        self.emit_variable_declaration(format!("{pending_sum} = bitcast<u64>({operand})"));
        self.emit_nested_block(&format!("while {pending_sum} != 0lu"), |this| {
            this.emit_line(format!("let {removed_sum} = bitcast<f64>(atomicExchange({pointer}, 0lu));"));
            this.emit_statement(format!(
                "{pending_sum} = atomicExchange({pointer}, bitcast<u64>({removed_sum} + bitcast<f64>({pending_sum})))"
            ));
            Ok(())
        })?;
        self.build_zero_value(&CType::Scalar(CScalar::F64))
    }

    /// Emits a retry loop for `atomic`. WGSL's compare-and-exchange is weak (it may fail spuriously), so `atomicCAS`
    /// needs the loop too.
    fn emit_compare_exchange_loop(
        &mut self,
        atomic: AtomicOperator,
        element: &WgslExpr,
        [scalar, storage_scalar]: [CScalar; 2],
        AtomicOperands { comparand, value }: AtomicOperands,
    ) -> CompileResult<WgslExpr> {
        let (pointer, old_value, exchange_result) =
            (self.allocate_temporary(), self.allocate_temporary(), self.allocate_temporary());
        self.emit_line(format!("let {pointer} = &{element};"));
        let current_value = self.build_bitcast(old_value.clone(), storage_scalar, scalar, 1);
        let comparand = comparand.map(|comparand| self.build_bitcast(comparand, scalar, storage_scalar, 1));
        let new_value = match atomic {
            AtomicOperator::CompareExchange => value,
            AtomicOperator::Min => WgslExpr::build_call("min", [current_value, value]),
            AtomicOperator::Max => WgslExpr::build_call("max", [current_value, value]),
            _ => current_value.apply_binary_operator(BinaryOperator::Add, &value),
        };
        let (new_value, observed_value) =
            (self.build_bitcast(new_value, scalar, storage_scalar, 1), exchange_result.select_member("old_value"));
        let mismatch_clause =
            if comparand.is_some() { format!(" || {observed_value} != {old_value}") } else { String::new() };
        let initial_value = comparand.unwrap_or_else(|| WgslExpr::build_call("atomicLoad", [pointer.clone()]));
        self.emit_variable_declaration(format!("{old_value} = {initial_value}"));
        self.emit_nested_block("loop", |this| {
            let is_done = this.allocate_temporary();
            this.emit_line(format!(
                "let {exchange_result} = atomicCompareExchangeWeak({pointer}, {old_value}, {new_value});"
            ));
            this.emit_line(format!("let {is_done} = {exchange_result}.exchanged{mismatch_clause};"));
            this.emit_statement(format!("{old_value} = {observed_value}"));
            this.emit_line(format!("if {is_done} {{ break; }}"));
            Ok(())
        })?;
        Ok(old_value)
    }
}
