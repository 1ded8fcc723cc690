//! Evaluates the controlling expression of `#if` and `#elif`.

use super::macros::MacroTable;
use crate::cuda::error::{CompileResult, Span};
use crate::cuda::ir::number::{BinaryOperator, Number};
use crate::cuda::ir::types::CScalar;
use crate::cuda::syntax::ast::{AstExpr, AstExprKind, PrefixOperator};
use crate::cuda::syntax::lexer::{self, CudaToken, get_token_text};
use crate::cuda::syntax::{SyntaxError, literal, parser};

/// Evaluates `line`, the tokens after `#if` or `#elif`.
pub fn evaluate_condition(line: &[CudaToken], macros: &mut MacroTable, span: Span) -> CompileResult<bool> {
    let to_literal = |is_true: bool| lexer::tokenize_generated_text(if is_true { "1" } else { "0" }, span);
    let (mut tokens, mut index) = (Vec::new(), 0);
    while let Some(token) = line.get(index) {
        if token.has_text("defined") {
            let parenthesis_count = usize::from(get_token_text(line, index + 1) == "(");
            tokens.extend(to_literal(macros.is_defined(get_token_text(line, index + 1 + parenthesis_count))));
            index += 1 + 2 * parenthesis_count;
        } else {
            tokens.push(token.clone());
        }
        index += 1;
    }
    let replace_identifier =
        |token: CudaToken| if token.is_identifier() { to_literal(token.has_text("true")) } else { vec![token] };
    let tokens: Vec<_> = macros.expand_macros(&tokens)?.into_iter().flat_map(replace_identifier).collect();
    Ok(evaluate_node(&parser::parse_expression(&tokens, None, span)?)?.is_true())
}

fn evaluate_node(node: &AstExpr) -> CompileResult<Number> {
    Ok(match &node.kind {
        AstExprKind::Number { spelling } => literal::parse_number(spelling, node.span)?.0.to_type(CScalar::I64),
        AstExprKind::Parenthesized { inner } | AstExprKind::Unary { op: PrefixOperator::Plus, operand: inner } => {
            evaluate_node(inner)?
        }
        AstExprKind::Conditional { condition, then_value, else_value } => {
            evaluate_node(if evaluate_node(condition)?.is_true() { then_value } else { else_value })?
        }
        AstExprKind::Unary { op, operand } if let Some(op) = op.to_unary_operator() => {
            op.evaluate_operation(evaluate_node(operand)?, CScalar::I64)
        }
        AstExprKind::Binary { op, left, right } => match evaluate_node(left)? {
            left if op.is_logical() && left.is_true() == (*op == BinaryOperator::Or) => left.to_type(CScalar::Bool),
            left => op.evaluate_operation(left, evaluate_node(right)?, CScalar::I64, node.span)?,
        },
        _ => return Err(SyntaxError::InvalidCondition.with_span(node.span)),
    })
}
