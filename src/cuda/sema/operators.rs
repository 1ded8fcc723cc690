//! Builds operator expressions from type-checked operands, with constant folding.

use super::{SemanticError, TypeChecker, conversions, types};
use crate::cuda::error::{CompileResult, Span};
use crate::cuda::ir::number::{BinaryOperator, UnaryOperator};
use crate::cuda::ir::types::{CScalar, CType};
use crate::cuda::ir::{ExecutionSpace, Expr, ExprKind, MemorySpace};
use crate::cuda::syntax::ast::PrefixOperator;

pub fn build_dereference(pointer: Expr) -> CompileResult<Expr> {
    let CType::Pointer(pointee, qualifiers) = pointer.ty.clone() else {
        return Err(SemanticError::DereferenceOfNonPointer { ty: pointer.ty }.with_span(pointer.span));
    };
    let (ty, span) = (types::require_complete_type(&pointee, pointer.span)?.clone(), pointer.span);
    Ok(Expr { qualifiers, ..Expr::new(ExprKind::Deref { pointer: Box::new(pointer) }, ty, span) })
}

/// Converts the integer `expr` to a 32-bit index.
pub fn convert_to_index(expr: Expr) -> CompileResult<Expr> {
    match expr.ty.as_scalar() {
        Some(CScalar::U32) if expr.as_number().is_none() => Ok(expr),
        Some(scalar) if !scalar.is_float() => Ok(conversions::convert_scalar(expr, CScalar::I32)),
        _ => Err(SemanticError::NonIntegerIndex { ty: expr.ty }.with_span(expr.span)),
    }
}

pub fn build_unary_expression(op: PrefixOperator, operand: Expr, span: Span) -> CompileResult<Expr> {
    let unary_op = op.to_unary_operator();
    let scalar = match (unary_op, operand.ty.as_scalar()) {
        (Some(UnaryOperator::Not), _) => CScalar::Bool,
        (Some(UnaryOperator::Complement), Some(scalar)) if !scalar.is_float() => scalar.promote_integer(),
        (_, Some(scalar)) if matches!(op, PrefixOperator::Plus | PrefixOperator::Negate) => scalar.promote_integer(),
        _ => {
            return Err(
                SemanticError::InvalidUnaryOperand { operator: op.get_spelling(), ty: operand.ty }.with_span(span)
            );
        }
    };
    let operand = conversions::apply_implicit_conversion(operand, &CType::Scalar(scalar))?;
    Ok(match (unary_op, operand.as_number()) {
        (None, _) => operand,
        (Some(unary_op), Some(number)) => Expr::new_constant(unary_op.evaluate_operation(number, scalar), scalar, span),
        (Some(unary_op), None) => Expr::new_unary(unary_op, operand, span),
    })
}

/// Returns the types to which `binary_op` converts `left` and `right`.
fn get_operand_types(binary_op: BinaryOperator, [left, right]: [&CType; 2], span: Span) -> CompileResult<[CScalar; 2]> {
    match left.as_scalar().zip(right.as_scalar()) {
        Some((a, b)) if binary_op.is_integer_only() && a.max(b).is_float() => {}
        Some((a, _)) if binary_op.is_shift() => return Ok([a.promote_integer(), CScalar::U32]),
        Some((a, b)) => return Ok([a.get_common_type(b); 2]),
        None => {}
    }
    Err(SemanticError::InvalidBinaryOperands { op: binary_op, left: left.clone(), right: right.clone() }
        .with_span(span))
}

pub fn build_binary_expression(binary_op: BinaryOperator, [left, right]: [Expr; 2], span: Span) -> CompileResult<Expr> {
    if binary_op.is_logical() {
        let (left, right) = (
            conversions::apply_implicit_conversion(left, &CType::BOOL)?,
            conversions::apply_implicit_conversion(right, &CType::BOOL)?,
        );
        return Ok(match left.as_number() {
            Some(constant) if constant.is_true() == (binary_op == BinaryOperator::Or) => left,
            Some(_) => right,
            None => Expr::new_binary(binary_op, left, right, CType::BOOL, span),
        });
    }
    match (binary_op, left.ty.get_pointee(), right.ty.get_pointee()) {
        (BinaryOperator::Add | BinaryOperator::Subtract, Some(_), None) => {
            return build_pointer_offset(left, binary_op, right, span);
        }
        (BinaryOperator::Add, None, Some(_)) => return build_pointer_offset(right, binary_op, left, span),
        (BinaryOperator::Subtract, Some(a), Some(b)) if a == b => {
            let difference = ExprKind::PointerDifference { left: Box::new(left), right: Box::new(right) };
            return Ok(conversions::convert_scalar(Expr::new(difference, CType::INT, span), CScalar::I64));
        }
        (_, Some(_), _) | (_, _, Some(_)) if binary_op.is_comparison() => {
            let [left, right] = convert_to_common_type([left, right])?;
            return Ok(Expr::new_binary(binary_op, left, right, CType::BOOL, span));
        }
        _ => {}
    }
    let [scalar, right_scalar] = get_operand_types(binary_op, [&left.ty, &right.ty], span)?;
    let (mut left, mut right) =
        (conversions::convert_scalar(left, scalar), conversions::convert_scalar(right, right_scalar));
    if binary_op.is_comparison()
        && let [Some(left_float), Some(right_float)] = [&left, &right].map(conversions::try_narrow_to_float)
    {
        (left, right) = (left_float, right_float);
    }
    let result = if binary_op.is_comparison() { CScalar::Bool } else { scalar };
    // Division by zero is not folded, so it is not an error in a dead branch.
    let folded = left
        .as_number()
        .zip(right.as_number())
        .and_then(|(a, b)| binary_op.evaluate_operation(a, b, scalar, span).ok());
    Ok(match folded {
        Some(number) => Expr::new_constant(number, result, span),
        None => Expr::new_binary(binary_op, left, right, CType::Scalar(result), span),
    })
}

/// Returns the element offset to add to `pointer`: `count` if `binary_op` is `+`, or `-count` if it is `-`.
fn build_element_offset(pointer: &Expr, binary_op: BinaryOperator, count: Expr) -> CompileResult<Expr> {
    types::require_complete_type(pointer.ty.get_pointee().unwrap_or(&CType::Void), pointer.span)?;
    let (span, count) = (count.span, convert_to_index(count)?);
    if binary_op == BinaryOperator::Add {
        Ok(count)
    } else {
        build_unary_expression(PrefixOperator::Negate, conversions::convert_scalar(count, CScalar::I32), span)
    }
}

fn build_pointer_offset(pointer: Expr, binary_op: BinaryOperator, count: Expr, span: Span) -> CompileResult<Expr> {
    let (count, ty) = (build_element_offset(&pointer, binary_op, count)?, pointer.ty.clone());
    Ok(Expr::new(ExprKind::PointerOffset { pointer: Box::new(pointer), count: Box::new(count) }, ty, span))
}

/// Converts `left` and `right` to their common type.
fn convert_to_common_type([left, right]: [Expr; 2]) -> CompileResult<[Expr; 2]> {
    let ty = match left.ty.as_scalar().zip(right.ty.as_scalar()) {
        _ if left.ty == right.ty => return Ok([left, right]),
        Some((a, b)) => CType::Scalar(a.get_common_type(b)),
        None if !matches!(left.kind, ExprKind::Null)
            && left.ty.get_pointee().is_some()
            && conversions::get_conversion_cost(&right, &left.ty).is_some() =>
        {
            left.ty.clone()
        }
        None => right.ty.clone(),
    };
    Ok([conversions::apply_implicit_conversion(left, &ty)?, conversions::apply_implicit_conversion(right, &ty)?])
}

/// Builds `condition ? then_value : else_value`, folding a constant `condition`.
pub fn build_conditional_expression(
    condition: Expr,
    then_value: Expr,
    else_value: Expr,
    span: Span,
) -> CompileResult<Expr> {
    let condition = conversions::apply_implicit_conversion(condition, &CType::BOOL)?;
    let [then_value, else_value] = convert_to_common_type([then_value, else_value])?;
    Ok(match condition.as_number() {
        Some(constant) if constant.is_true() => then_value,
        Some(_) => else_value,
        None => Expr::new_conditional(condition, then_value, else_value, span),
    })
}

impl TypeChecker<'_> {
    fn mark_local_modified(&mut self, lvalue: &Expr) {
        if let Some((function, local)) = self.context.function.as_mut().zip(lvalue.get_base_local()) {
            function.locals[local].is_modified = true;
        }
    }

    pub(super) fn build_address_expression(&mut self, lvalue: Expr) -> CompileResult<Expr> {
        if !lvalue.is_lvalue() {
            return Err(SemanticError::AddressOfRvalue { ty: lvalue.ty }.with_span(lvalue.span));
        }
        if let ExprKind::Deref { pointer } = lvalue.kind {
            return Ok(*pointer);
        }
        self.mark_local_modified(&lvalue);
        let (ty, span) = (lvalue.ty.clone().into_pointer(lvalue.qualifiers), lvalue.span);
        Ok(Expr::new(ExprKind::Address { lvalue: Box::new(lvalue) }, ty, span))
    }

    /// Applies array-to-pointer decay. Returns `expr` unchanged if it is not an array.
    pub(super) fn decay_array(&mut self, expr: Expr) -> CompileResult<Expr> {
        let CType::Array(element, _) = &expr.ty else { return Ok(expr) };
        let ty = CType::Pointer(element.clone(), expr.qualifiers);
        conversions::apply_explicit_cast(self.build_address_expression(expr)?, &ty)
    }

    pub(super) fn build_assignment(
        &mut self,
        lvalue: Expr,
        update: Option<BinaryOperator>,
        value: Expr,
        is_postfix: bool,
    ) -> CompileResult<Expr> {
        let (span, ty) = (lvalue.span, lvalue.ty.clone());
        let mut base = &lvalue;
        while !matches!(base.kind, ExprKind::Deref { .. })
            && let Some(outer) = base.iter_operands().next()
        {
            base = outer;
        }
        let is_constant_memory = matches!(base.kind, ExprKind::Global(global) if self.program.globals[global].space == MemorySpace::Constant);
        if lvalue.qualifiers.is_const
            || lvalue.as_number().is_some()
            || (is_constant_memory && self.get_execution_space() != ExecutionSpace::Host)
        {
            return Err(SemanticError::ReadOnlyAssignment.with_span(span));
        }
        if !lvalue.is_lvalue() || ty.is_array() {
            return Err(SemanticError::NotAssignable.with_span(span));
        }
        self.mark_local_modified(&lvalue);
        let (update, value) = match update {
            None => (None, conversions::apply_implicit_conversion(value, &ty)?),
            Some(binary_op @ (BinaryOperator::Add | BinaryOperator::Subtract)) if ty.get_pointee().is_some() => {
                (Some((BinaryOperator::Add, CScalar::I32)), build_element_offset(&lvalue, binary_op, value)?)
            }
            Some(binary_op) => {
                let [scalar, right_scalar] = get_operand_types(binary_op, [&ty, &value.ty], span)?;
                (Some((binary_op, scalar)), conversions::convert_scalar(value, right_scalar))
            }
        };
        let kind = ExprKind::Assign { target: Box::new(lvalue), value: Box::new(value), update, is_postfix };
        Ok(Expr::new(kind, ty, span))
    }
}
