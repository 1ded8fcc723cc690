//! Checks host output statements: `printf`, `fprintf`, `puts`, `fflush` and `std::cout`.
//!
//! Side effects of operands are always preserved. An unsupported operand without side effects prints as `?`.

use super::{NameRef, TypeChecker};
use crate::cuda::error::{CompileResult, Span};
use crate::cuda::ir::number::BinaryOperator;
use crate::cuda::ir::types::{CScalar, CType};
use crate::cuda::ir::{Expr, ExprKind, Intrinsic, Statement, StatementKind};
use crate::cuda::printf;
use crate::cuda::syntax::ast::{AstExpr, AstExprKind, AstNode, AstStatement, AstStatementKind};

/// Returns the unqualified name of `node`, or `None` if `node` is not a name.
fn get_unqualified_name(node: &AstExpr) -> Option<&str> {
    node.as_name().map(|name| &**name.get_text())
}

/// Returns the operands of `std::cout << a << b`, or `None` for any other expression.
fn list_stream_operands(node: &AstExpr) -> Option<Vec<&AstExpr>> {
    if matches!(get_unqualified_name(node), Some("cout" | "cerr" | "clog")) {
        return Some(Vec::new());
    }
    let AstExprKind::Binary { op: BinaryOperator::ShiftLeft, left, right } = &node.kind else { return None };
    let mut operands = list_stream_operands(left)?;
    operands.push(right);
    Some(operands)
}

impl TypeChecker<'_> {
    /// Returns whether evaluating `node` may modify a variable or call a declared function.
    pub(super) fn may_have_side_effects(&self, node: &AstExpr) -> bool {
        AstNode::Expr(node).list_descendants().into_iter().any(|descendant| {
            let AstNode::Expr(expr) = descendant else { return false };
            match &expr.kind {
                AstExprKind::Assign { .. } | AstExprKind::Increment { .. } | AstExprKind::Launch(_) => true,
                AstExprKind::Call { callee, .. } => NameRef::from_callee(callee)
                    .is_ok_and(|name| !self.find_candidate_declarations(&name, true).is_empty()),
                _ => false,
            }
        })
    }

    /// Translates an output statement to `Print` intrinsics. Returns `None` if `statement` is not an output statement.
    pub(super) fn check_host_output(&mut self, statement: &AstStatement) -> Option<CompileResult<Vec<Statement>>> {
        let AstStatementKind::Expression(node) = &statement.kind else { return None };
        let print_calls = match list_stream_operands(node) {
            Some(operands) => operands.into_iter().map(|operand| self.check_stream_operand(operand)).collect(),
            None => {
                let AstExprKind::Call { callee, arguments } = &node.kind else { return None };
                let print_call = match (get_unqualified_name(callee)?, &arguments.items[..]) {
                    ("printf", [format, values @ ..]) | ("fprintf", [_, format, values @ ..]) => {
                        self.check_host_printf(format.as_string(), values, node.span)
                    }
                    ("puts", values) => self.check_host_printf(Some("%s\n"), values, node.span),
                    ("fflush", _) => return Some(Ok(Vec::new())),
                    _ => return None,
                };
                print_call.map(|print_call| vec![print_call])
            }
        };
        let to_statement = |print_call| Statement { kind: StatementKind::Evaluate(print_call), span: statement.span };
        Some(print_calls.map(|print_calls: Vec<Expr>| print_calls.into_iter().map(to_statement).collect()))
    }

    /// Checks an output operand. Returns `None` if `node` fails type checking and has no side effects.
    fn check_printed_operand(&mut self, node: &AstExpr) -> CompileResult<Option<Expr>> {
        match self.check_rvalue(node) {
            Ok(value) => Ok(Some(value)),
            Err(error) if self.may_have_side_effects(node) => Err(error),
            Err(_) => Ok(None),
        }
    }

    fn build_print_call(&mut self, format: &str, operands: Vec<Expr>, span: Span) -> Expr {
        let format = self.program.string_literals.push(format.to_owned());
        Expr::new_intrinsic(Intrinsic::Print { format }, operands, CType::Void, span)
    }

    fn check_host_printf(&mut self, format: Option<&str>, values: &[AstExpr], span: Span) -> CompileResult<Expr> {
        let mut operands = Vec::new();
        for value in values {
            let unknown_operand = Expr::new(ExprKind::Null, CType::Void, value.span);
            operands.push(self.check_printed_operand(value)?.unwrap_or(unknown_operand));
        }
        Ok(self.build_print_call(format.unwrap_or(printf::UNKNOWN_VALUE), operands, span))
    }

    fn check_stream_operand(&mut self, node: &AstExpr) -> CompileResult<Expr> {
        if get_unqualified_name(node) == Some("endl") {
            return Ok(self.build_print_call("\n", Vec::new(), node.span));
        }
        let Some(value) = self.check_printed_operand(node)? else {
            return Ok(self.build_print_call(printf::UNKNOWN_VALUE, Vec::new(), node.span));
        };
        let format = match value.ty.as_scalar() {
            None => "%s",
            Some(CScalar::I8 | CScalar::U8) => "%c",
            Some(scalar) if scalar.is_float() => "%g",
            Some(scalar) if scalar.is_signed() => "%lld",
            Some(_) => "%llu",
        };
        Ok(self.build_print_call(format, vec![value], node.span))
    }
}
