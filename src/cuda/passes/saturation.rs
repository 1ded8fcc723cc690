//! Saturates 64-bit array indices, so that the inspector reports an index that does not fit in 32 bits.

use super::narrowing::{convert_expression, is_wide_integer};
use crate::cuda::ir::number::Number;
use crate::cuda::ir::types::{CScalar, CType};
use crate::cuda::ir::{ExecutionSpace, Expr, ExprKind, Intrinsic, IrProgram, Statement};

/// The clamp limit. It exceeds the length of any inspected array, and does not overflow when multiplied by an element's
/// word count.
const MAX_SATURATED_INDEX: i128 = 99_999_999;

/// Clamps each 64-bit index before truncation to 32 bits, so that an index such as 2³² stays out of bounds.
pub fn saturate_wide_indices(program: &mut IrProgram) {
    for function in program.functions.iter_mut().filter(|function| function.execution_space != ExecutionSpace::Host) {
        saturate_block_indices(&mut function.body);
    }
}

fn saturate_block_indices(block: &mut [Statement]) {
    for statement in block {
        statement.list_expressions_mut().into_iter().for_each(saturate_expression_indices);
        statement.list_blocks_mut().into_iter().for_each(|inner| saturate_block_indices(inner));
    }
}

fn saturate_expression_indices(expr: &mut Expr) {
    expr.iter_operands_mut().for_each(saturate_expression_indices);
    let (ExprKind::PointerOffset { count: index, .. } | ExprKind::Element { index, .. }) = &mut expr.kind else {
        return;
    };
    // An explicit cast covers more source text than its operand, and may truncate.
    if let ExprKind::Convert { operand: wide_index } = &mut index.kind
        && is_wide_integer(&wide_index.ty)
        && wide_index.span == index.span
    {
        let (ty, span) = (CType::Scalar(CScalar::I64), wide_index.span);
        wide_index.replace_with(|wide_index| convert_expression(wide_index, ty.clone()));
        for (intrinsic, limit) in [(Intrinsic::Min, MAX_SATURATED_INDEX), (Intrinsic::Max, -MAX_SATURATED_INDEX)] {
            let limit = Expr::new_constant(Number::Integer(limit), CScalar::I64, span);
            wide_index
                .replace_with(|wide_index| Expr::new_intrinsic(intrinsic, vec![wide_index, limit], ty.clone(), span));
        }
    }
}
