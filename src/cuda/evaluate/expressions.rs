//! Evaluates expressions and the addresses of lvalues.

use super::value::HostValue;
use super::{EvaluationError, Interpreter};
use crate::cuda::error::{CompileResult, Span};
use crate::cuda::ir::number::{BinaryOperator, Number};
use crate::cuda::ir::types::{CScalar, CType};
use crate::cuda::ir::{Expr, ExprKind, Intrinsic, LocalId, TableId};

/// Advances `pointer` by `count` elements of type `pointee`.
fn offset_pointer(mut pointer: HostValue, pointee: &CType, count: Number) -> HostValue {
    let count = count.to_type(CScalar::I32).to_i128();
    match &mut pointer {
        HostValue::DevicePointer { byte_offset, .. } => {
            *byte_offset = byte_offset.wrapping_add(count as i64 * i64::from(pointee.get_byte_size()))
        }
        HostValue::HostPointer { subobject_path: path, .. } if count != 0 => match path.last_mut() {
            Some(last) => *last = last.wrapping_add_signed(count as isize),
            None => return HostValue::Opaque,
        },
        _ => {}
    }
    pointer
}

/// Returns a pointer to member or element `index` of the `aggregate_type` object that `pointer` points to.
fn get_subobject_pointer(mut pointer: HostValue, aggregate_type: &CType, index: i128) -> HostValue {
    match (&mut pointer, aggregate_type) {
        (HostValue::HostPointer { subobject_path: path, .. }, _) => path.push(index as usize),
        (_, CType::Array(element, _)) => return offset_pointer(pointer, element, Number::Integer(index)),
        (HostValue::DevicePointer { byte_offset, .. }, _) => {
            *byte_offset += i64::from(aggregate_type.get_members()[index as usize].offset)
        }
        _ => {}
    }
    pointer
}

/// Maps `pointer` to a synthetic integer address, for comparison and subtraction. Numbers are returned unchanged.
fn get_comparable_address(pointer: &HostValue, pointee: &CType) -> Number {
    Number::Integer(match pointer {
        HostValue::DevicePointer { buffer_index: buffer, byte_offset } => {
            ((*buffer as i128 + 1) << 80) + i128::from(*byte_offset)
        }
        HostValue::HostPointer { variable_index: variable, subobject_path: path } => {
            (-(*variable as i128 + 1) << 100)
                + path.last().map_or(0, |last| *last as i128) * i128::from(pointee.get_byte_size())
        }
        HostValue::StringLiteral(text_id) => -1 - text_id.to_index() as i128,
        other => return other.to_number(),
    })
}

impl Interpreter<'_> {
    pub(super) fn get_local_address(&self, local: LocalId, span: Span) -> CompileResult<HostValue> {
        match self.current_frame {
            Some((start, count)) if local.to_index() < count => {
                Ok(HostValue::HostPointer { variable_index: start + local.to_index(), subobject_path: Vec::new() })
            }
            _ => Err(EvaluationError::NotConstant.at(span)),
        }
    }

    pub(super) fn dereference_pointer(&mut self, pointer: &HostValue, span: Span) -> CompileResult<&mut HostValue> {
        let slot = match pointer {
            HostValue::HostPointer { variable_index: variable, subobject_path: path } => {
                self.variables.get_mut(*variable).and_then(|(_, aggregate)| {
                    path.iter().try_fold(aggregate, |value, index| {
                        if let HostValue::Aggregate(elements) = value { elements.get_mut(*index) } else { None }
                    })
                })
            }
            HostValue::DevicePointer { .. } => {
                return Err(EvaluationError::DeviceMemoryAccess.at(span));
            }
            _ => None,
        };
        slot.ok_or_else(|| EvaluationError::OutOfBoundsAccess.at(span))
    }

    fn evaluate_address(&mut self, expr: &Expr) -> CompileResult<HostValue> {
        Ok(match &expr.kind {
            ExprKind::Local(local) => self.get_local_address(*local, expr.span)?,
            ExprKind::Global(global) => self.get_global_address(*global, expr.span)?,
            ExprKind::Temporary { local, value } => {
                let (value, address) = (self.evaluate_expression(value)?, self.get_local_address(*local, expr.span)?);
                *self.dereference_pointer(&address, expr.span)? = value;
                address
            }
            ExprKind::Member { record, member_index } => {
                get_subobject_pointer(self.evaluate_address(record)?, &record.ty, *member_index as i128)
            }
            ExprKind::Element { array, index } => get_subobject_pointer(
                self.evaluate_address(array)?,
                &array.ty,
                self.evaluate_expression(index)?.to_number().to_i128(),
            ),
            ExprKind::Deref { pointer } => self.evaluate_expression(pointer)?,
            _ => HostValue::Opaque,
        })
    }

    pub(super) fn evaluate_expression(&mut self, expr: &Expr) -> CompileResult<HostValue> {
        let span = expr.span;
        self.consume_fuel(1 + expr.ty.get_byte_size() as usize / 16, span)?;
        if expr.is_lvalue() {
            let address = self.evaluate_address(expr)?;
            return self.dereference_pointer(&address, span).cloned();
        }
        match &expr.kind {
            ExprKind::Number(number) => Ok(HostValue::Number(*number)),
            ExprKind::Null => Ok(HostValue::Null),
            ExprKind::StringLiteral(text_id) => Ok(HostValue::StringLiteral(*text_id)),
            ExprKind::Member { record, member_index } => {
                get_subobject(self.evaluate_expression(record)?, *member_index, span)
            }
            ExprKind::Element { array, index } => {
                get_subobject(self.evaluate_expression(array)?, self.evaluate_number(index)?.to_i128() as usize, span)
            }
            ExprKind::Address { lvalue } => self.evaluate_address(lvalue),
            ExprKind::Unary { op, operand } => {
                let result = op.evaluate_operation(self.evaluate_number(operand)?, get_arithmetic_type(operand));
                Ok(convert_result(result, expr))
            }
            ExprKind::Binary { op, left, right } if op.is_logical() => match self.evaluate_condition(left)? {
                left_value if left_value == (*op == BinaryOperator::Or) => Ok(HostValue::Number(left_value.into())),
                _ => self.evaluate_expression(right),
            },
            ExprKind::Binary { op, left, right } => {
                let (left_value, right_value) = (self.evaluate_number(left)?, self.evaluate_number(right)?);
                Ok(convert_result(
                    op.evaluate_operation(left_value, right_value, get_arithmetic_type(left), span)?,
                    expr,
                ))
            }
            ExprKind::PointerOffset { pointer, count } => Ok(offset_pointer(
                self.evaluate_expression(pointer)?,
                get_pointee_type(pointer),
                self.evaluate_number(count)?,
            )),
            ExprKind::PointerDifference { left, right } => {
                let byte_count = self.evaluate_number(left)?.to_i128() - self.evaluate_number(right)?.to_i128();
                let element_count = byte_count / i128::from(get_pointee_type(left).get_byte_size());
                Ok(convert_result(Number::Integer(element_count), expr))
            }
            ExprKind::Convert { operand } if expr.ty.as_scalar().is_some() => {
                Ok(convert_result(self.evaluate_number(operand)?, expr))
            }
            ExprKind::Convert { operand } => {
                convert_pointer(self.evaluate_expression(operand)?, get_pointee_type(operand), &expr.ty, span)
            }
            ExprKind::Assign { target, value, update, is_postfix } => {
                self.evaluate_assignment(target, value, *update, *is_postfix, span)
            }
            ExprKind::Conditional { condition, then_value, else_value } => {
                let arm = if self.evaluate_condition(condition)? { then_value } else { else_value };
                self.evaluate_expression(arm)
            }
            ExprKind::Comma { first, second } => {
                self.evaluate_expression(first)?;
                self.evaluate_expression(second)
            }
            ExprKind::Aggregate { elements } => self.evaluate_aggregate(elements, &expr.ty, span),
            ExprKind::Call { callee, arguments } => {
                let arguments = self.evaluate_expressions(arguments)?;
                self.call_function(*callee, arguments, span)
            }
            ExprKind::Launch { kernel, grid, block, shared_bytes, arguments } => {
                self.evaluate_launch(*kernel, [grid, block, shared_bytes], arguments, span)?;
                Ok(HostValue::Opaque)
            }
            ExprKind::Intrinsic { intrinsic, arguments } => self.evaluate_intrinsic(*intrinsic, arguments, expr),
            _ => Err(EvaluationError::DeviceOnlyOperation.at(span)),
        }
    }

    pub(super) fn evaluate_expressions(&mut self, exprs: &[Expr]) -> CompileResult<Vec<HostValue>> {
        exprs.iter().map(|expr| self.evaluate_expression(expr)).collect()
    }

    /// Evaluates the arithmetic operand `expr`. A pointer yields its synthetic address.
    fn evaluate_number(&mut self, expr: &Expr) -> CompileResult<Number> {
        Ok(get_comparable_address(&self.evaluate_expression(expr)?, get_pointee_type(expr)))
    }

    /// Evaluates an assignment. As in C++17, `value` is evaluated before `target`.
    fn evaluate_assignment(
        &mut self,
        target: &Expr,
        value: &Expr,
        update: Option<(BinaryOperator, CScalar)>,
        is_postfix: bool,
        span: Span,
    ) -> CompileResult<HostValue> {
        let (value, pointer) = (self.evaluate_expression(value)?, self.evaluate_address(target)?);
        let slot = self.dereference_pointer(&pointer, span)?;
        let new_value = match (update, target.ty.get_pointee()) {
            (None, _) => value,
            (Some(_), Some(pointee)) => offset_pointer(slot.clone(), pointee, value.to_number()),
            (Some((binary, scalar)), None) => {
                let result =
                    binary.evaluate_operation(slot.to_number().to_type(scalar), value.to_number(), scalar, span)?;
                HostValue::Number(result.to_type(target.ty.as_scalar().unwrap_or(scalar)))
            }
        };
        let old_value = std::mem::replace(slot, new_value.clone());
        Ok(if is_postfix { old_value } else { new_value })
    }

    /// Evaluates an array or struct of type `ty` from its leading `elements`. The rest are zeroed.
    fn evaluate_aggregate(&mut self, elements: &[Expr], ty: &CType, span: Span) -> CompileResult<HostValue> {
        let mut values = self.evaluate_expressions(elements)?;
        self.consume_fuel(ty.get_byte_size() as usize / 4, span)?;
        let omitted_members = ty.list_subobjects().into_iter().skip(values.len());
        values.extend(omitted_members.map(|(element, _)| HostValue::new_zeroed(element)));
        Ok(HostValue::Aggregate(values))
    }

    /// Evaluates `call`, which applies `intrinsic` to `arguments`.
    fn evaluate_intrinsic(
        &mut self,
        intrinsic: Intrinsic,
        arguments: &[Expr],
        call: &Expr,
    ) -> CompileResult<HostValue> {
        let span = call.span;
        if let Intrinsic::Print { format: format_index } = intrinsic {
            return self.evaluate_printf(format_index, arguments, span);
        }
        let values = self.evaluate_expressions(arguments)?;
        match (intrinsic, &values[..]) {
            (Intrinsic::Math { function, .. }, _) => {
                let numbers: Vec<_> = values.iter().map(HostValue::to_number).collect();
                Ok(convert_result(function.evaluate_call(&numbers), call))
            }
            (Intrinsic::Min | Intrinsic::Max, [first, second]) => {
                let (first, second) = (first.to_number(), second.to_number());
                let is_less =
                    BinaryOperator::Less.evaluate_operation(first, second, get_arithmetic_type(call), span)?.is_true();
                Ok(convert_result(if is_less == (intrinsic == Intrinsic::Min) { first } else { second }, call))
            }
            (Intrinsic::Host(intrinsic), _) => self.call_host_intrinsic(intrinsic, &values, span),
            (Intrinsic::Fail { message }, _) => {
                Err(EvaluationError::AssertionFailed { message: self.program.string_literals[message].clone() }
                    .at(span))
            }
            _ => Err(EvaluationError::DeviceOnlyOperation.at(span)),
        }
    }
}

/// Returns the type in which arithmetic on `expr` is done. Pointers are compared as 64-bit integers.
fn get_arithmetic_type(expr: &Expr) -> CScalar {
    expr.ty.as_scalar().unwrap_or(CScalar::I64)
}

/// Returns the type that `expr` points to, or `void` if it is not a pointer.
fn get_pointee_type(expr: &Expr) -> &CType {
    expr.ty.get_pointee().unwrap_or(&CType::Void)
}

/// Converts `result` to the type of the arithmetic expression `expr`.
fn convert_result(result: Number, expr: &Expr) -> HostValue {
    HostValue::Number(result.to_type(get_arithmetic_type(expr)))
}

/// Returns member or element `index` of the rvalue `aggregate`.
fn get_subobject(aggregate: HostValue, index: usize, span: Span) -> CompileResult<HostValue> {
    let subobject = if let HostValue::Aggregate(elements) = aggregate { elements.into_iter().nth(index) } else { None };
    subobject.ok_or_else(|| EvaluationError::OutOfBoundsAccess.at(span))
}

/// Casts `pointer`. Host variables are stored as typed values, not bytes, so a host pointer cannot be reinterpreted.
fn convert_pointer(
    mut pointer: HostValue,
    mut source_type: &CType,
    target_type: &CType,
    span: Span,
) -> CompileResult<HostValue> {
    let (HostValue::HostPointer { subobject_path: path, .. }, Some(target_type)) =
        (&mut pointer, target_type.get_pointee())
    else {
        return Ok(pointer);
    };
    while let CType::Array(element, _) = source_type
        && source_type != target_type
        && *target_type != CType::Void
    {
        path.push(0);
        source_type = element;
    }
    if source_type != target_type
        && *target_type != CType::Void
        && source_type.get_pointee().zip(target_type.get_pointee()).is_none()
    {
        return Err(
            EvaluationError::ReinterpretedHostPointer { from: source_type.clone(), to: target_type.clone() }.at(span)
        );
    }
    Ok(pointer)
}
