//! Computes the pointer targets of expressions, and records their memory accesses.

use super::ExprInstance;
use super::graph::{AddressSpace, PointerTarget, PointerTargets, list_pointer_paths};
use super::traversal::{PointsToTraversal, ValueTargets, build_pointer_value};
use crate::cuda::error::CompileResult;
use crate::cuda::ir::types::CType;
use crate::cuda::ir::{AtomicOperator, BuiltinVariable, Expr, ExprKind, Intrinsic};
use crate::cuda::passes::control_flow;
use crate::cuda::passes::effects::{AccessOperation, AllocationAccess, Effect};
use crate::cuda::passes::error::LoweringError;

/// Returns the targets of `value` if it is a pointer, and otherwise the empty set.
fn get_pointer_targets(value: &ValueTargets) -> PointerTargets {
    value.get(&Vec::new()).cloned().unwrap_or_default()
}

impl PointsToTraversal<'_> {
    pub fn visit_value(&mut self, expr: &Expr) -> CompileResult<ValueTargets> {
        self.visit_expression(expr, true)
    }

    pub fn visit_values(&mut self, exprs: &[Expr]) -> CompileResult<Vec<ValueTargets>> {
        exprs.iter().map(|expr| self.visit_value(expr)).collect()
    }

    pub fn visit_side_effects(&mut self, expr: &Expr) -> CompileResult<()> {
        if !control_flow::is_discardable(expr) {
            self.visit_expression(expr, false)?;
        }
        Ok(())
    }

    /// Visits `expr` as a value if `is_result_used`, and otherwise for its side effects.
    fn visit_optional_value(&mut self, expr: &Expr, is_result_used: bool) -> CompileResult<ValueTargets> {
        if is_result_used {
            return self.visit_value(expr);
        }
        self.visit_side_effects(expr)?;
        Ok(ValueTargets::new())
    }

    fn visit_expression(&mut self, expr: &Expr, is_result_used: bool) -> CompileResult<ValueTargets> {
        self.count_visit()?;
        if expr.is_lvalue() {
            let locations = self.visit_lvalue(expr)?;
            return Ok(self.record_load(&locations, expr));
        }
        match &expr.kind {
            ExprKind::StringLiteral(_) | ExprKind::Null => return Ok(self.build_unaddressable_pointer()),
            ExprKind::Address { lvalue } => return self.visit_address(lvalue),
            ExprKind::Member { record, member_index } => return self.visit_member(record, *member_index),
            ExprKind::Element { array, index } => {
                let array = self.visit_value(array)?;
                self.visit_value(index)?;
                return Ok(array);
            }
            ExprKind::PointerOffset { pointer, count } => {
                let pointer = self.visit_value(pointer)?;
                self.visit_value(count)?;
                self.record_arithmetic(expr, get_pointer_targets(&pointer));
                return Ok(pointer);
            }
            ExprKind::Convert { operand } => {
                let value = self.visit_optional_value(operand, expr.ty != CType::Void)?;
                if let Some(pointee) = expr.ty.get_pointee() {
                    self.get_graph().record_pointer_cast(&get_pointer_targets(&value), pointee);
                    return Ok(value);
                }
            }
            ExprKind::Assign { target, value, update, .. } => {
                return self.visit_assignment(expr, target, value, update.is_some());
            }
            ExprKind::Conditional { condition, then_value, else_value } => {
                self.visit_value(condition)?;
                let is_result_used = is_result_used && expr.ty != CType::Void;
                let arms = [
                    self.visit_optional_value(then_value, is_result_used)?,
                    self.visit_optional_value(else_value, is_result_used)?,
                ];
                let mut merged = ValueTargets::new();
                for arm in arms {
                    self.merge_values(&mut merged, arm);
                }
                return Ok(merged);
            }
            ExprKind::Comma { first, second } => {
                self.visit_side_effects(first)?;
                return self.visit_optional_value(second, is_result_used);
            }
            ExprKind::Aggregate { elements } => {
                let members = self.visit_values(elements)?;
                return Ok(self.build_aggregate(&expr.ty, members));
            }
            ExprKind::Call { callee, arguments }
            | ExprKind::Intrinsic { intrinsic: Intrinsic::Math { implementation: Some(callee), .. }, arguments } => {
                return self.visit_call(*callee, arguments, expr);
            }
            ExprKind::Binary { left, right, .. } | ExprKind::PointerDifference { left, right } => {
                let (left, right) = (self.visit_value(left)?, self.visit_value(right)?);
                // Pointers that are compared or subtracted need distinct tags.
                let targets = &get_pointer_targets(&left) | &get_pointer_targets(&right);
                self.get_graph().merge_tag_groups(&targets);
                if let ExprKind::PointerDifference { .. } = expr.kind {
                    self.record_arithmetic(expr, targets);
                }
            }
            ExprKind::Builtin(variable) => self.record_builtin_read(*variable, None),
            ExprKind::Intrinsic { intrinsic: Intrinsic::Atomic(operator), arguments } => {
                self.visit_atomic(expr, *operator, arguments, is_result_used)?
            }
            ExprKind::Intrinsic { intrinsic: Intrinsic::SyncThreads, .. } => self.effects.push(Effect::Barrier),
            ExprKind::Intrinsic { intrinsic: Intrinsic::SyncWarp, .. } => self.get_graph().has_warp_sync = true,
            _ => {
                for operand in expr.iter_operands() {
                    self.visit_value(operand)?;
                }
            }
        }
        Ok(ValueTargets::new())
    }

    fn record_builtin_read(&mut self, variable: BuiltinVariable, axis: Option<usize>) {
        self.effects.push(Effect::BuiltinRead { function_id: self.frame.function_id, variable, axis });
    }

    fn visit_member(&mut self, record: &Expr, member_index: usize) -> CompileResult<ValueTargets> {
        if let ExprKind::Builtin(variable) = record.kind {
            self.record_builtin_read(variable, Some(member_index));
            return Ok(ValueTargets::new());
        }
        let mut member = ValueTargets::new();
        for (path, targets) in self.visit_value(record)? {
            if let Some(inner_path) = path.strip_prefix(&[member_index]) {
                member.insert(inner_path.to_vec(), targets);
            }
        }
        Ok(member)
    }

    /// Returns the value of an array or struct of type `ty`, given its leading `members`.
    pub fn build_aggregate(&mut self, ty: &CType, members: Vec<ValueTargets>) -> ValueTargets {
        let mut aggregate = ValueTargets::new();
        for (member_index, member) in members.into_iter().enumerate() {
            // All elements of an array share one path.
            let prefix: &[usize] = if ty.is_array() { &[] } else { &[member_index] };
            let prefixed = member.into_iter().map(|(path, targets)| ([prefix, &path].concat(), targets));
            self.merge_values(&mut aggregate, prefixed.collect());
        }
        aggregate
    }

    fn visit_address(&mut self, lvalue: &Expr) -> CompileResult<ValueTargets> {
        let targets = PointerTargets::from_iter(self.visit_lvalue(lvalue)?);
        if targets.is_empty() {
            return Ok(self.build_unaddressable_pointer());
        }
        self.get_graph().merge_tag_groups(&targets);
        Ok(build_pointer_value(targets))
    }

    fn visit_assignment(
        &mut self,
        assignment: &Expr,
        target: &Expr,
        source: &Expr,
        is_compound: bool,
    ) -> CompileResult<ValueTargets> {
        let mut value = self.visit_value(source)?;
        let locations = self.visit_lvalue(target)?;
        if is_compound {
            value = self.record_load(&locations, target);
            if target.ty.get_pointee().is_some() {
                self.record_arithmetic(assignment, get_pointer_targets(&value));
            }
        }
        self.record_store(&locations, &target.ty, &value, target.qualifiers.is_volatile);
        Ok(value)
    }

    fn visit_atomic(
        &mut self,
        call: &Expr,
        operator: AtomicOperator,
        arguments: &[Expr],
        is_result_used: bool,
    ) -> CompileResult<()> {
        let [pointer, ..] = &self.visit_values(arguments)?[..] else {
            return Err(LoweringError::IntrinsicArgumentCount.with_span(call.span));
        };
        let kind = AccessOperation::Atomic { operator, is_result_used };
        for location in self.dereference_pointer(call, pointer) {
            // The backend rejects atomics outside storage and workgroup memory.
            if self.get_graph().allocations[location.allocation_index].is_shared_memory() {
                self.record_access(location.allocation_index, kind, &call.ty, false);
            }
        }
        Ok(())
    }

    /// Returns the locations that the lvalue `expr` may designate.
    fn visit_lvalue(&mut self, expr: &Expr) -> CompileResult<Vec<PointerTarget>> {
        Ok(match &expr.kind {
            ExprKind::Global(global) => vec![self.locate_global_variable(*global)?],
            ExprKind::Local(local) => vec![self.locate_local_variable(*local)],
            ExprKind::Temporary { local, value } => {
                let value = self.visit_value(value)?;
                self.initialize_local(*local, &value);
                vec![self.locate_local_variable(*local)]
            }
            ExprKind::Member { record, member_index } => {
                let mut locations = self.visit_lvalue(record)?;
                for location in &mut locations {
                    self.get_graph().select_member(location, *member_index);
                }
                locations
            }
            ExprKind::Element { array, index } => {
                let locations = self.visit_lvalue(array)?;
                self.visit_value(index)?;
                locations
            }
            ExprKind::Deref { pointer } => {
                let pointer = self.visit_value(pointer)?;
                self.dereference_pointer(expr, &pointer)
            }
            _ => return Err(LoweringError::NotAssignable.with_span(expr.span)),
        })
    }

    /// Records that `expr` dereferences `pointer`, and returns the addressable targets.
    fn dereference_pointer(&mut self, expr: &Expr, pointer: &ValueTargets) -> Vec<PointerTarget> {
        let targets = get_pointer_targets(pointer);
        let locations = self.analysis.graph.list_addressable_targets(&targets);
        for location in &locations {
            self.record_allocation_reference(location.allocation_index);
        }
        self.analysis.operand_targets.insert(ExprInstance::new(self.frame.context, expr), targets);
        locations
    }

    /// Records that `expr` does arithmetic on a pointer to `targets`.
    fn record_arithmetic(&mut self, expr: &Expr, targets: PointerTargets) {
        self.get_graph().record_pointer_arithmetic(&targets);
        self.analysis.operand_targets.insert(ExprInstance::new(self.frame.context, expr), targets);
    }

    /// Records a load of `lvalue` from `locations`, and returns the loaded value.
    fn record_load(&mut self, locations: &[PointerTarget], lvalue: &Expr) -> ValueTargets {
        for location in locations {
            let is_volatile = lvalue.qualifiers.is_volatile;
            self.record_access(location.allocation_index, AccessOperation::Load, &lvalue.ty, is_volatile);
        }
        let mut value = ValueTargets::new();
        for location in locations {
            let mut stored_value = ValueTargets::new();
            for path in list_pointer_paths(&lvalue.ty) {
                let targets = self.get_graph().get_stored_targets(&location.with_members(&path));
                stored_value.insert(path, targets);
            }
            self.merge_values(&mut value, stored_value);
        }
        value
    }

    pub fn record_store(&mut self, locations: &[PointerTarget], ty: &CType, value: &ValueTargets, is_volatile: bool) {
        for location in locations {
            for (path, targets) in value {
                self.get_graph().record_pointer_store(location.with_members(path), targets);
            }
        }
        for location in locations {
            self.record_access(location.allocation_index, AccessOperation::Store, ty, is_volatile);
        }
    }

    fn record_access(&mut self, allocation_index: usize, kind: AccessOperation, ty: &CType, is_volatile: bool) {
        let graph = self.get_graph();
        let allocation = &graph.allocations[allocation_index];
        let is_coherent = (is_volatile && allocation.is_shared_memory())
            || (graph.has_warp_sync && allocation.address_space == AddressSpace::Workgroup);
        let access = AllocationAccess { allocation_index, operation: kind, ty: ty.clone(), is_coherent };
        // Only scalars can be declared atomic.
        if access.needs_atomic_operation() && allocation.ty.get_innermost_element().as_scalar().is_none() {
            graph.mark_allocation_packed(allocation_index);
        }
        self.effects.push(Effect::Access(access));
    }
}
