//! Lowers expressions. Operations that WGSL allows only as statements are emitted first, in C's evaluation order.

use super::LoweringContext;
use super::lines::WgslLine;
use super::places::LoweredPlace;
use super::scalars::{get_member_name, get_storage_type};
use super::wgsl_expr::WgslExpr;
use crate::cuda::error::CompileResult;
use crate::cuda::ir::number::{BinaryOperator, UnaryOperator};
use crate::cuda::ir::types::{CScalar, CType};
use crate::cuda::ir::{BuiltinVariable, Expr, ExprKind, TableId};
use crate::cuda::passes::control_flow;
use crate::cuda::passes::error::LoweringError;
use crate::cuda::passes::points_to::NULL_POINTER;
use crate::cuda::passes::ranges::ValueRange;

/// The value that an assignment expression yields to its enclosing expression.
#[derive(Clone, Copy, PartialEq)]
enum AssignmentResult {
    Unused,
    OldValue,
    NewValue,
}

impl LoweringContext<'_> {
    pub(super) fn lower_value(&mut self, expr: &Expr) -> CompileResult<WgslExpr> {
        self.lower_expression(expr, true)?.ok_or_else(|| LoweringError::VoidValue.with_span(expr.span))
    }

    /// Lowers `expr` for its side effects and discards its value.
    pub(super) fn lower_side_effects(&mut self, expr: &Expr) -> CompileResult<()> {
        if control_flow::is_discardable(expr) {
            return Ok(());
        }
        let Some(value) = self.lower_expression(expr, false)?.filter(|value| !value.is_pure) else { return Ok(()) };
        match expr.kind {
            ExprKind::Call { .. } => self.emit_statement(value),
            ExprKind::Intrinsic { .. } if value.is_atomic_call() => self.emit_statement(value),
            _ => self.emit_statement(format!("_ = {value}")),
        }
        Ok(())
    }

    /// Lowers `exprs` from left to right, copying to a temporary any value that a later side effect could change.
    pub(super) fn lower_values(&mut self, exprs: &[Expr]) -> CompileResult<Vec<WgslExpr>> {
        let last_effect_index = exprs.iter().rposition(Expr::has_side_effects);
        let mut values = Vec::new();
        for (operand_index, expr) in exprs.iter().enumerate() {
            let value = self.lower_value(expr)?;
            let may_change = |inner: &&Expr| {
                matches!(inner.kind, ExprKind::Local(local) if self.frame.function.locals[local].is_modified)
                    || matches!(inner.kind, ExprKind::Deref { .. } | ExprKind::Global(_))
            };
            let needs_snapshot = last_effect_index.is_some_and(|last| operand_index < last)
                && value.int_literal.is_none()
                && (!value.is_pure || expr.list_subexpressions().iter().any(may_change));
            values.push(if needs_snapshot { self.snapshot_value(value) } else { value });
        }
        Ok(values)
    }

    /// Lowers `expr` and returns its value. Returns `None` if `expr` is void, and may return `None` if `is_result_used`
    /// is false.
    fn lower_expression(&mut self, expr: &Expr, is_result_used: bool) -> CompileResult<Option<WgslExpr>> {
        self.consume_fuel(1)?;
        if expr.is_lvalue() {
            let place = self.lower_place(expr, false)?;
            return self.emit_load(&place, &expr.ty).map(Some);
        }
        let scalar = expr.ty.as_scalar().unwrap_or(CScalar::I32);
        Ok(Some(match &expr.kind {
            ExprKind::Number(number) => self.build_literal(*number, scalar)?,
            // A pointer to a string literal is the literal's index, which only `printf` can use.
            ExprKind::StringLiteral(text_id) => WgslExpr::from_i32(text_id.to_index() as i32),
            ExprKind::Null => WgslExpr::from_i32(NULL_POINTER),
            ExprKind::Builtin(builtin) => WgslExpr::from_atom(builtin.get_wgsl_name()),
            ExprKind::Address { lvalue } => self.lower_address(lvalue)?,
            ExprKind::Member { record, member_index } => self.lower_member_access(record, *member_index)?,
            ExprKind::Element { array, index } => {
                let length = if let CType::Array(_, length) = array.ty { length } else { 0 };
                let array = self.lower_value(array)?;
                self.output.needs_index_clamps = true;
                let index = self.lower_index(index)?;
                array.select_element(&self.legalize_index(&index, length))
            }
            ExprKind::Unary { op: UnaryOperator::Negate, operand }
                if (!scalar.is_signed() && !scalar.is_float()) || self.is_word_pair(scalar) =>
            {
                let operands = [self.build_zero_value(&expr.ty)?, self.lower_value(operand)?];
                self.build_arithmetic(BinaryOperator::Subtract, operands, scalar, operand)?
            }
            ExprKind::Unary { op, operand } => self.lower_value(operand)?.apply_unary_operator(op.get_spelling()),
            ExprKind::Binary { op, left, right } if op.is_logical() => {
                self.lower_logical_operation(*op, left, right)?
            }
            ExprKind::Binary { op, left, right } => {
                let operands = self.lower_binary_operands(left, right)?;
                self.build_arithmetic(*op, operands, left.ty.as_scalar().unwrap_or(CScalar::I32), right)?
            }
            ExprKind::PointerDifference { left, right } => {
                let [left_value, right_value] = self.lower_binary_operands(left, right)?;
                let pointee = left.ty.get_pointee().unwrap_or(&CType::Void);
                let stride = self.pointer_graph.get_stride(self.get_operand_targets(expr), pointee);
                left_value.apply_binary_operator(BinaryOperator::Subtract, &right_value).divide_offset(stride)
            }
            ExprKind::PointerOffset { pointer, count } => {
                let (value, count) = (self.lower_value(pointer)?, self.lower_index(count)?);
                self.offset_pointer(
                    &value,
                    self.get_operand_targets(expr),
                    &count,
                    pointer.ty.get_pointee().unwrap_or(&CType::Void),
                )
            }
            ExprKind::Convert { operand } if expr.ty == CType::Void => {
                return self.lower_side_effects(operand).map(|()| None);
            }
            ExprKind::Convert { operand } if expr.ty.get_pointee().is_some() => self.lower_value(operand)?,
            ExprKind::Convert { operand } => {
                let value = self.lower_value(operand)?;
                self.convert_scalar(value, operand.ty.as_scalar().unwrap_or(scalar), scalar)?
            }
            ExprKind::Assign { target, value, update, is_postfix } => {
                let requested_result = match (is_result_used, is_postfix) {
                    (false, _) => AssignmentResult::Unused,
                    (true, true) => AssignmentResult::OldValue,
                    (true, false) => AssignmentResult::NewValue,
                };
                return self.lower_assignment(expr, target, value, *update, requested_result);
            }
            ExprKind::Conditional { condition, then_value, else_value } => {
                return self.lower_conditional_expression(
                    condition,
                    then_value,
                    else_value,
                    is_result_used && expr.ty != CType::Void,
                );
            }
            ExprKind::Comma { first, second } => {
                self.lower_side_effects(first)?;
                if !is_result_used {
                    return self.lower_side_effects(second).map(|()| None);
                }
                let value = self.lower_expression(second, true)?;
                return Ok(value.map(|value| self.bind_temporary(value)));
            }
            ExprKind::Aggregate { elements } => {
                let members = self.lower_values(elements)?;
                self.build_aggregate(&expr.ty, members)?
            }
            ExprKind::Call { callee, arguments } => return self.lower_call(*callee, arguments, expr),
            ExprKind::Intrinsic { intrinsic, arguments } => return self.lower_intrinsic(*intrinsic, arguments, expr),
            _ => return Err(LoweringError::HostOnlyOperation.with_span(expr.span)),
        }))
    }

    fn lower_member_access(&mut self, record: &Expr, member_index: usize) -> CompileResult<WgslExpr> {
        let value = self.lower_value(record)?;
        let dimension = self.entry_point.block_size.get(member_index).copied().unwrap_or(1);
        let range = match record.kind {
            ExprKind::Builtin(BuiltinVariable::ThreadIdx) => ValueRange::new(0, i64::from(dimension) - 1),
            ExprKind::Builtin(BuiltinVariable::BlockDim) => ValueRange::from_constant(dimension),
            _ => None,
        };
        Ok(value.select_member(&get_member_name(&record.ty, member_index)).with_range(range))
    }

    /// Builds an array or struct of type `ty` from its leading `members`. The remaining members are zeroed.
    pub(super) fn build_aggregate(&mut self, ty: &CType, mut members: Vec<WgslExpr>) -> CompileResult<WgslExpr> {
        if !members.is_empty() {
            for (member_type, _) in ty.list_subobjects().into_iter().skip(members.len()) {
                self.consume_fuel(1)?;
                members.push(self.build_zero_value(member_type)?);
            }
        }
        Ok(WgslExpr::build_call(&self.get_type_name(ty), members))
    }

    fn lower_binary_operands(&mut self, left: &Expr, right: &Expr) -> CompileResult<[WgslExpr; 2]> {
        let (mut left_value, right_value) = (self.lower_value(left)?, self.lower_value(right)?);
        if left_value.int_literal.is_some() && left.ty.get_pointee().is_some() && right_value.int_literal.is_some() {
            left_value = self.bind_temporary(left_value);
        }
        Ok([left_value, right_value])
    }

    fn lower_logical_operation(
        &mut self,
        operator: BinaryOperator,
        left: &Expr,
        right: &Expr,
    ) -> CompileResult<WgslExpr> {
        let left = self.lower_value(left)?;
        let (mut lines, right) = self.capture_lines(|this| this.lower_value(right))?;
        if lines.is_empty() {
            return Ok(left.apply_binary_operator(operator, &right));
        }
        let result = self.allocate_temporary();
        self.emit_variable_declaration(format!("{result} = {left}"));
        lines.push(self.build_assignment_line(&result, &right));
        self.emit_block(&format!("if {}{result}", if operator == BinaryOperator::Or { "!" } else { "" }), lines);
        Ok(result)
    }

    /// Lowers `?:`. WGSL's `select` evaluates both arms, so it is used only if both are pure.
    fn lower_conditional_expression(
        &mut self,
        condition: &Expr,
        then_arm: &Expr,
        else_arm: &Expr,
        is_result_used: bool,
    ) -> CompileResult<Option<WgslExpr>> {
        let expression = self.lower_value(condition)?;
        let condition = if condition.has_side_effects() { self.snapshot_value(expression) } else { expression };
        let (mut then_lines, then_value) = self.lower_conditional_arm(then_arm, is_result_used)?;
        let (mut else_lines, else_value) = self.lower_conditional_arm(else_arm, is_result_used)?;
        let mut result = None;
        if let Some((then_value, else_value)) = then_value.zip(else_value) {
            let is_pure = then_lines.is_empty() && else_lines.is_empty() && then_value.is_pure && else_value.is_pure;
            if is_pure && then_arm.ty.get_members().is_empty() {
                return Ok(Some(WgslExpr::build_call("select", [else_value, then_value, condition])));
            }
            let (variable, ty) = (self.allocate_temporary(), self.get_type_name(&then_arm.ty));
            self.emit_variable_declaration(format!("{variable}: {ty}"));
            then_lines.push(self.build_assignment_line(&variable, &then_value));
            else_lines.push(self.build_assignment_line(&variable, &else_value));
            result = Some(variable);
        }
        self.emit_block(&format!("if {condition}"), then_lines);
        self.emit_else_block("else", else_lines);
        Ok(result)
    }

    /// Lowers one arm of `?:` without emitting it. Returns its lines, and its value if `is_result_used`.
    fn lower_conditional_arm(
        &mut self,
        arm: &Expr,
        is_result_used: bool,
    ) -> CompileResult<(Vec<WgslLine>, Option<WgslExpr>)> {
        self.capture_lines(|this| {
            if is_result_used { this.lower_value(arm).map(Some) } else { this.lower_side_effects(arm).map(|()| None) }
        })
    }

    /// Returns whether `place` has one candidate, which is loaded and stored as a plain WGSL lvalue.
    fn is_directly_accessed(&self, place: &LoweredPlace) -> bool {
        let [candidate] = &place.candidates[..] else { return false };
        let allocation_index = candidate.target.allocation_index;
        !self.get_allocation(allocation_index).is_packed && !self.get_usage(allocation_index).is_atomic
    }

    /// Emits `target operator= operand`, or the equivalent increment or decrement.
    fn emit_compound_assignment(&mut self, target: &WgslExpr, operator: BinaryOperator, operand: &WgslExpr) {
        let spelling = operator.get_spelling();
        if matches!(operator, BinaryOperator::Add | BinaryOperator::Subtract) && operand.is_literal_one() {
            self.emit_statement(format!("{target}{spelling}{spelling}"));
        } else {
            self.emit_statement(format!("{target} {spelling}= {operand}"));
        }
    }

    /// Lowers an assignment. As in C++17, `source` is evaluated before `target`.
    fn lower_assignment(
        &mut self,
        assignment: &Expr,
        target: &Expr,
        source: &Expr,
        update: Option<(BinaryOperator, CScalar)>,
        requested_result: AssignmentResult,
    ) -> CompileResult<Option<WgslExpr>> {
        let ty = &target.ty;
        let mut value = if update.is_some() && ty.get_pointee().is_some() {
            self.lower_index(source)?
        } else {
            self.lower_value(source)?
        };
        let has_assignment =
            |expr: &Expr| expr.list_subexpressions().iter().any(|inner| matches!(inner.kind, ExprKind::Assign { .. }));
        let is_ordered = has_assignment(target)
            || (source.has_side_effects() && (update.is_some() || !matches!(target.kind, ExprKind::Local(_))));
        if is_ordered && source.as_number().is_none() {
            value = self.snapshot_value(value);
        }
        let (place, mut result) = (self.lower_place(target, update.is_some())?, None);
        if let Some((operator, operation_scalar)) = update {
            let mut old_value = self.emit_load(&place, ty)?;
            if requested_result == AssignmentResult::OldValue {
                old_value = self.snapshot_value(old_value);
                result = Some(old_value.clone());
            }
            value = match (ty.get_pointee(), ty.as_scalar().unwrap_or(operation_scalar)) {
                (Some(pointee), _) => {
                    self.offset_pointer(&old_value, self.get_operand_targets(assignment), &value, pointee)
                }
                (None, target_scalar) => {
                    let operands =
                        [self.convert_scalar(old_value.clone(), target_scalar, operation_scalar)?, value.clone()];
                    let new_value = self.build_arithmetic(operator, operands, operation_scalar, source)?;
                    if self.is_directly_accessed(&place)
                        && requested_result == AssignmentResult::Unused
                        && get_storage_type(target_scalar) == get_storage_type(operation_scalar)
                        && target_scalar.get_byte_size() >= 4
                        && new_value == old_value.apply_binary_operator(operator, &value)
                    {
                        self.emit_compound_assignment(&old_value, operator, &value);
                        return Ok(None);
                    }
                    self.convert_scalar(new_value, operation_scalar, target_scalar)?
                }
            };
        }
        if requested_result == AssignmentResult::NewValue {
            value = self.bind_temporary(value);
            result = Some(value.clone());
        }
        self.emit_store(&place, ty, value)?;
        Ok(result)
    }
}
