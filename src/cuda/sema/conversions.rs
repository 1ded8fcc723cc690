//! Makes C's type conversions explicit in the IR.

use super::SemanticError;
use crate::cuda::error::CompileResult;
use crate::cuda::ir::number::{BinaryOperator, Number};
use crate::cuda::ir::types::{CScalar, CType, RecordKind};
use crate::cuda::ir::{Expr, ExprKind};

fn is_dim3(ty: &CType) -> bool {
    matches!(ty, CType::Record(record) if record.kind == RecordKind::Dim3)
}

fn is_null_pointer_constant(expr: &Expr) -> bool {
    matches!(expr.kind, ExprKind::Null) || expr.as_number() == Some(Number::Integer(0))
}

/// Returns the cost of converting `expr` to `target_type`, for overload ranking, or `None` if there is no implicit
/// conversion.
pub fn get_conversion_cost(expr: &Expr, target_type: &CType) -> Option<u32> {
    match (&expr.ty, target_type) {
        (CType::Void, _) => None,
        (from, _) if from == target_type => Some(0),
        (CType::Scalar(CScalar::F32), CType::Scalar(CScalar::F64)) => Some(2),
        (CType::Scalar(from), CType::Scalar(to)) => Some(if from.promote_integer() == *to { 2 } else { 8 }),
        (_, CType::Pointer(..)) if is_null_pointer_constant(expr) => Some(8),
        (CType::Pointer(_, from), CType::Pointer(_, to)) if from.is_const && !to.is_const => None,
        (CType::Pointer(from, _), CType::Pointer(to, _)) if from == to => Some(0),
        (CType::Pointer(..), CType::Pointer(to, _)) if **to == CType::Void => Some(8),
        (CType::Pointer(..), CType::Scalar(CScalar::Bool)) => Some(8),
        (CType::Scalar(_), _) if is_dim3(target_type) => Some(16),
        _ => None,
    }
}

/// Converts `expr` to `target_type` implicitly. An array must already have decayed to a pointer.
pub fn apply_implicit_conversion(expr: Expr, target_type: &CType) -> CompileResult<Expr> {
    if get_conversion_cost(&expr, target_type).is_none() {
        return Err(SemanticError::InvalidConversion { source_type: expr.ty, target_type: target_type.clone() }
            .with_span(expr.span));
    }
    apply_explicit_cast(expr, target_type)
}

/// Casts `expr` to `target_type`.
pub fn apply_explicit_cast(expr: Expr, target_type: &CType) -> CompileResult<Expr> {
    let span = expr.span;
    Ok(match (&expr.ty, target_type) {
        (from, _) if from == target_type => expr,
        (CType::Scalar(_), CType::Scalar(scalar)) => convert_scalar(expr, *scalar),
        (_, CType::Pointer(..)) if is_null_pointer_constant(&expr) => {
            Expr::new(ExprKind::Null, target_type.clone(), span)
        }
        (CType::Pointer(..), CType::Pointer(..)) | (_, CType::Void) => Expr::new_conversion(expr, target_type.clone()),
        (CType::Pointer(..), CType::Scalar(CScalar::Bool)) => {
            let null = Expr::new(ExprKind::Null, expr.ty.clone(), span);
            Expr::new_binary(BinaryOperator::NotEqual, expr, null, CType::BOOL, span)
        }
        (CType::Scalar(_), _) if is_dim3(target_type) => {
            let one = Expr::new_constant(Number::Integer(1), CScalar::U32, span);
            let elements = vec![convert_scalar(expr, CScalar::U32), one.clone(), one];
            Expr::new(ExprKind::Aggregate { elements }, target_type.clone(), span)
        }
        (CType::Pointer(..), CType::Scalar(_)) | (CType::Scalar(_), CType::Pointer(..)) => {
            return Err(SemanticError::PointerNumberConversion.with_span(span));
        }
        (from, _) => {
            return Err(SemanticError::InvalidConversion {
                source_type: from.clone(),
                target_type: target_type.clone(),
            }
            .with_span(span));
        }
    })
}

/// Converts the arithmetic expression `expr` to `target_type`, folding constants.
pub fn convert_scalar(expr: Expr, target_type: CScalar) -> Expr {
    use BinaryOperator::{Add, Divide, Multiply, Subtract};
    let (span, ty) = (expr.span, CType::Scalar(target_type));
    match expr.kind {
        _ if expr.ty == ty => expr,
        ExprKind::Number(number) => Expr::new_constant(number, target_type, span),
        // Converting each branch lets `c ? 1.0 : 0.0` become a `float` without `double` arithmetic.
        ExprKind::Conditional { condition, then_value, else_value }
            if then_value.as_number().is_some() && else_value.as_number().is_some() =>
        {
            Expr::new_conditional(
                *condition,
                convert_scalar(*then_value, target_type),
                convert_scalar(*else_value, target_type),
                span,
            )
        }
        // A single operation on `float` operands has the same `float` result with or without intermediate rounding to
        // `double`.
        ExprKind::Binary { op: op @ (Add | Subtract | Multiply | Divide), ref left, ref right }
            if target_type == CScalar::F32
                && let Some(left) = try_narrow_to_float(left)
                && let Some(right) = try_narrow_to_float(right) =>
        {
            Expr::new_binary(op, left, right, ty, span)
        }
        _ => Expr::new_conversion(expr, ty),
    }
}

/// Returns the `float` expression that has exactly the value of the `double` expression `expr`, if one exists.
pub fn try_narrow_to_float(expr: &Expr) -> Option<Expr> {
    if expr.ty != CType::Scalar(CScalar::F64) {
        return None;
    }
    match &expr.kind {
        ExprKind::Number(value) if value.to_type(CScalar::F32) == *value => {
            Some(Expr::new_constant(*value, CScalar::F32, expr.span))
        }
        ExprKind::Convert { operand } if operand.ty == CType::Scalar(CScalar::F32) => Some(Expr::clone(operand)),
        _ => None,
    }
}
