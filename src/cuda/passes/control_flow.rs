//! Determines which statements and expressions are evaluated. The analyses and the backend skip the same dead code.

use crate::cuda::ir::{Expr, Statement, StatementKind, SwitchCase};

/// Maximum nesting depth of blocks and calls. naga has a separate limit.
pub const MAX_NESTING_DEPTH: usize = 100;

/// Returns whether the code after `statement` is unreachable.
pub fn is_terminator(statement: &Statement) -> bool {
    match &statement.kind {
        StatementKind::Break | StatementKind::Continue | StatementKind::Return { .. } => true,
        StatementKind::Block(block) => block.iter().any(is_terminator),
        _ => false,
    }
}

/// Lists the statements of `block` up to and including the first terminator.
pub fn list_reachable_statements<'a>(block: impl IntoIterator<Item = &'a Statement>) -> Vec<&'a Statement> {
    let mut statements = Vec::new();
    for statement in block {
        statements.push(statement);
        if is_terminator(statement) {
            break;
        }
    }
    statements
}

/// Returns the branch that an `if` always takes, or `None` if `condition` is not constant.
pub fn find_constant_branch<'a>(
    condition: &Expr,
    then_branch: &'a [Statement],
    else_branch: &'a [Statement],
) -> Option<&'a [Statement]> {
    Some(if condition.as_number()?.is_true() { then_branch } else { else_branch })
}

/// Returns the statements that `cases[case_index]` executes, including those that it falls through to. Returns `None`
/// for an empty case that shares the body of the next one.
pub fn find_case_body(cases: &[SwitchCase], case_index: usize) -> Option<impl Iterator<Item = &Statement>> {
    let has_body = !cases[case_index].body.is_empty() || case_index + 1 == cases.len();
    has_body.then(|| cases[case_index..].iter().flat_map(|case| &case.body))
}

/// Returns whether `expr` is an lvalue without side effects, whose evaluation is skipped if its value is unused.
pub fn is_discardable(expr: &Expr) -> bool {
    expr.is_lvalue() && !expr.has_side_effects()
}
