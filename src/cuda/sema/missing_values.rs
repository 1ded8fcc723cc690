//! Detects missing return values and reads of uninitialized variables. Both are undefined on NVIDIA GPUs, and WGSL's
//! zero initialization would hide the error.

use std::collections::BTreeSet;

use super::SemanticError;
use crate::cuda::error::CompileResult;
use crate::cuda::ir::types::CType;
use crate::cuda::ir::{ExecutionSpace, Expr, ExprKind, IrFunction, LocalId, StatementKind};

/// Returns an error if the device function `function` is non-void and has no `return`, or reads a local that is never
/// assigned.
pub fn check_missing_values(function: &IrFunction) -> CompileResult<()> {
    if function.execution_space == ExecutionSpace::Host {
        return Ok(());
    }
    let statements = function.list_statements();
    if function.return_type != CType::Void
        && !statements.iter().any(|statement| matches!(statement.kind, StatementKind::Return { .. }))
    {
        return Err(SemanticError::MissingReturn { name: function.name.clone(), ty: function.return_type.clone() }
            .with_span(function.span));
    }
    let mut uninitialized = BTreeSet::new();
    for statement in statements {
        if let StatementKind::Declare { local, initializer: None } = statement.kind
            && !function.locals[local].ty.has_pointer()
        {
            uninitialized.insert(local);
        }
    }
    for local in function.iter_expressions().filter_map(get_initialized_local) {
        uninitialized.remove(&local);
    }
    for expr in function.iter_expressions() {
        if let ExprKind::Convert { operand } = &expr.kind
            && expr.ty == CType::Void
            && let Some(local) = operand.get_base_local()
        {
            uninitialized.remove(&local);
        }
    }
    for expr in function.iter_expressions() {
        if let Some(local) = expr.get_base_local().filter(|local| uninitialized.contains(local)) {
            let name = function.locals[local].name.clone();
            return Err(SemanticError::UninitializedVariable { name }.with_span(expr.span));
        }
    }
    Ok(())
}

/// Returns the local that `expr` may assign independently of its previous value.
fn get_initialized_local(expr: &Expr) -> Option<LocalId> {
    match &expr.kind {
        ExprKind::Address { lvalue } => lvalue.get_base_local(),
        ExprKind::Assign { target, value, update: None, .. } => {
            let local = target.get_base_local()?;
            let reads_previous_value = target.is_local(local)
                && !matches!(value.kind, ExprKind::Conditional { .. })
                && value.list_subexpressions().iter().any(|inner| inner.is_local(local));
            (!reads_previous_value).then_some(local)
        }
        _ => None,
    }
}
