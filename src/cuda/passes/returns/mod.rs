//! Rewrites early returns that precede a barrier. In CUDA, an exited thread counts as arriving at every later
//! `__syncthreads()`; in WGSL, every thread must execute the barrier. Such a `return` therefore sets a flag, after
//! which the thread skips all statements except those that control which barriers it reaches.

mod uniformity;

use std::collections::BTreeSet;

use super::error::LoweringError;
use crate::cuda::error::{CompileResult, Span};
use crate::cuda::ir::number::{BinaryOperator, UnaryOperator};
use crate::cuda::ir::types::{CScalar, CType};
use crate::cuda::ir::{
    ExecutionSpace, Expr, ExprKind, FunctionId, GlobalId, GlobalVariable, IrFunction, IrProgram, LocalId,
    LocalVariable, MemorySpace, Statement, StatementKind,
};
use uniformity::{UniformityAnalysis, has_side_effect, is_return, list_assigned_locals};

/// Rewrites the kernels in which some threads may return before a barrier.
pub fn defer_early_returns(program: &mut IrProgram) -> CompileResult<()> {
    let analysis = UniformityAnalysis::from_program(program);
    let (mut worklist, mut visited) = (Vec::new(), BTreeSet::new());
    for function_id in analysis.barrier_functions.iter().copied() {
        match (
            analysis.find_return_before_barrier(function_id, &program.functions[function_id].body),
            program.functions[function_id].execution_space,
        ) {
            (None, _) => {}
            (Some(_), ExecutionSpace::Kernel) => worklist.push(function_id),
            (Some(span), _) => return Err(LoweringError::DivergentReturn.with_span(span)),
        }
    }
    let flag_id = program.globals.get_next_id();
    while let Some(function_id) = worklist.pop() {
        if !visited.insert(function_id) {
            continue;
        }
        let function = &mut program.functions[function_id];
        worklist.extend(analysis.barrier_functions.iter().filter(|id| {
            function.has_expr(&|expr| matches!(expr.kind, ExprKind::Call { callee, .. } if callee == **id))
        }));
        let (body, may_have_returned) =
            (std::mem::take(&mut function.body), function.execution_space != ExecutionSpace::Kernel);
        let mut rewriter = EarlyReturnRewriter {
            function_id,
            function,
            analysis: &analysis,
            barrier_control_locals: BTreeSet::new(),
            flag_id,
            may_have_returned,
        };
        while rewriter.collect_barrier_control_locals(&body) {}
        function.body = rewriter.rewrite_block(body)?;
    }
    if !visited.is_empty() {
        let name = "returned".to_owned();
        program.globals.push(GlobalVariable {
            name,
            ty: CType::BOOL,
            space: MemorySpace::ThreadLocal,
            span: Span::BUILTIN,
            initial_bytes: None,
        });
    }
    Ok(())
}

/// Returns the global flag that [`defer_early_returns`] added to `program`, if it added one.
pub fn find_return_flag(program: &IrProgram) -> Option<GlobalId> {
    let is_flag = |global: &GlobalVariable| global.space == MemorySpace::ThreadLocal && global.span == Span::BUILTIN;
    program.globals.iter_ids().find(|id| is_flag(&program.globals[*id]))
}

struct EarlyReturnRewriter<'a> {
    function: &'a mut IrFunction,
    function_id: FunctionId,
    analysis: &'a UniformityAnalysis,
    /// The locals that control which barriers a thread reaches.
    barrier_control_locals: BTreeSet<LocalId>,
    flag_id: GlobalId,
    may_have_returned: bool,
}

impl EarlyReturnRewriter<'_> {
    /// Returns whether a thread that has returned must still execute `statement`.
    fn affects_barriers(&self, statement: &Statement) -> bool {
        let is_needed = |nested: &Statement| {
            let leaves_function = is_return(nested) && self.function.execution_space != ExecutionSpace::Kernel;
            leaves_function
                || list_assigned_locals(nested).iter().any(|local| self.barrier_control_locals.contains(local))
        };
        statement.has_expr(&|expr| self.analysis.has_barrier(expr))
            || statement.has_statement(&is_needed)
            || has_escaping_jump(statement, false)
    }

    /// Adds to `barrier_control_locals` from `block`. Returns whether the set grew.
    fn collect_barrier_control_locals(&mut self, block: &[Statement]) -> bool {
        let mut has_changed = false;
        for statement in block {
            if !self.affects_barriers(statement) {
                continue;
            }
            // A return value does not affect the barriers of this function.
            for expr in statement
                .list_expressions()
                .into_iter()
                .filter(|_| !is_return(statement))
                .flat_map(Expr::list_subexpressions)
            {
                if let ExprKind::Local(local) = expr.kind {
                    has_changed |= self.barrier_control_locals.insert(local);
                }
            }
            for inner in statement.list_blocks() {
                has_changed |= self.collect_barrier_control_locals(inner);
            }
        }
        has_changed
    }

    fn build_flag_expr(&self, span: Span) -> Expr {
        Expr::new(ExprKind::Global(self.flag_id), CType::BOOL, span)
    }

    fn build_not_returned_condition(&self, span: Span) -> Expr {
        Expr::new_unary(UnaryOperator::Not, self.build_flag_expr(span), span)
    }

    /// Builds `!returned && condition`.
    fn build_guarded_condition(&self, condition: Expr, span: Span) -> Expr {
        Expr::new_binary(BinaryOperator::And, self.build_not_returned_condition(span), condition, CType::BOOL, span)
    }

    fn rewrite_block(&mut self, block: Vec<Statement>) -> CompileResult<Vec<Statement>> {
        let mut rewritten: Vec<Statement> = Vec::new();
        let mut is_guard_open = false;
        let block: Vec<_> = block.into_iter().flat_map(|statement| self.split_barrier_store(statement)).collect();
        for mut statement in block {
            let (span, affects_barriers) = (statement.span, self.affects_barriers(&statement));
            let has_return =
                self.function.execution_space == ExecutionSpace::Kernel && statement.has_statement(&is_return);
            self.may_have_returned |=
                affects_barriers && has_return && matches!(statement.kind, StatementKind::Loop(_));
            if affects_barriers && self.may_have_returned {
                self.check_post_return_statement(&statement)?;
                statement.list_expressions_mut().into_iter().for_each(|expr| self.guard_loads(expr, true));
            }
            let is_guarded = self.may_have_returned && !affects_barriers;
            let kind = match statement.kind {
                StatementKind::Declare { local, initializer: Some(value) } if is_guarded => {
                    self.function.locals[local].is_modified = true;
                    rewritten.push(Statement { kind: StatementKind::Declare { local, initializer: None }, span });
                    is_guard_open = false;
                    let target = Expr::new(ExprKind::Local(local), value.ty.clone(), span);
                    StatementKind::Evaluate(build_assignment(target, value))
                }
                kind @ StatementKind::Declare { .. } => {
                    rewritten.push(Statement { kind, span });
                    is_guard_open = false;
                    continue;
                }
                kind if affects_barriers || has_return => self.rewrite_nested_blocks(kind, affects_barriers, span)?,
                kind => kind,
            };
            let statement = Statement { kind, span };
            match rewritten.last_mut().map(|last| &mut last.kind) {
                _ if !is_guarded => rewritten.push(statement),
                Some(StatementKind::If { then_branch: guarded, .. }) if is_guard_open => guarded.push(statement),
                _ => rewritten.push(Statement {
                    kind: StatementKind::If {
                        condition: self.build_not_returned_condition(span),
                        then_branch: vec![statement],
                        else_branch: Vec::new(),
                    },
                    span,
                }),
            }
            is_guard_open = is_guarded && !has_return;
        }
        Ok(rewritten)
    }

    /// Replaces non-uniform loads with zero for threads that have returned: in `sum(x[i])`, `i` may be out of bounds.
    /// `is_rvalue` is false for an lvalue that is not loaded.
    fn guard_loads(&self, expr: &mut Expr, is_rvalue: bool) {
        let (ty, span) = (expr.ty.clone(), expr.span);
        let zero = match ty {
            CType::Scalar(scalar) => Some(Expr::new_constant(false.into(), scalar, span)),
            CType::Record(_) => Some(Expr::new(ExprKind::Aggregate { elements: Vec::new() }, ty.clone(), span)),
            _ => None,
        };
        if let Some(zero) = zero.filter(|_| is_rvalue && self.analysis.is_non_uniform_load(self.function_id, expr)) {
            expr.replace_with(|load| Expr::new_conditional(self.build_not_returned_condition(span), load, zero, span));
            return;
        }
        match &mut expr.kind {
            ExprKind::Address { lvalue } | ExprKind::Member { record: lvalue, .. } => self.guard_loads(lvalue, false),
            ExprKind::Assign { target: lvalue, value, .. } | ExprKind::Element { array: lvalue, index: value } => {
                self.guard_loads(lvalue, false);
                self.guard_loads(value, true);
            }
            _ => expr.iter_operands_mut().for_each(|operand| self.guard_loads(operand, true)),
        }
    }

    /// Splits `out[i] = sum(…)` into two statements, so that a returned thread executes the call's barrier but skips
    /// the store.
    fn split_barrier_store(&mut self, mut statement: Statement) -> Vec<Statement> {
        let span = statement.span;
        let StatementKind::Evaluate(expr) = &mut statement.kind else { return vec![statement] };
        let is_store = has_side_effect(expr);
        let stored_value = match &mut expr.kind {
            ExprKind::Assign { value, .. } => Some(&mut **value),
            ExprKind::Intrinsic { arguments, .. } => arguments.last_mut(),
            _ => None,
        };
        let Some(value) = stored_value.filter(|value| {
            is_store && value.list_subexpressions().iter().any(|inner| self.analysis.has_barrier(inner))
        }) else {
            return vec![statement];
        };
        let local = self.function.locals.push(LocalVariable {
            name: String::new(),
            ty: value.ty.clone(),
            span,
            is_modified: false,
            lacks_initializer: false,
        });
        let value = std::mem::replace(value, Expr::new(ExprKind::Local(local), value.ty.clone(), span));
        vec![Statement { kind: StatementKind::Declare { local, initializer: Some(value) }, span }, statement]
    }

    fn rewrite_nested_blocks(
        &mut self,
        kind: StatementKind,
        affects_barriers: bool,
        span: Span,
    ) -> CompileResult<StatementKind> {
        Ok(match kind {
            StatementKind::Return { .. } if self.function.execution_space == ExecutionSpace::Kernel => {
                self.may_have_returned = true;
                StatementKind::Evaluate(build_assignment(
                    self.build_flag_expr(span),
                    Expr::new_constant(true.into(), CScalar::Bool, span),
                ))
            }
            StatementKind::Block(block) => StatementKind::Block(self.rewrite_block(block)?),
            StatementKind::If { condition, then_branch, else_branch } => StatementKind::If {
                condition,
                then_branch: self.rewrite_block(then_branch)?,
                else_branch: self.rewrite_block(else_branch)?,
            },
            StatementKind::Loop(mut loop_statement) => {
                loop_statement.body = self.rewrite_block(loop_statement.body)?;
                if !affects_barriers {
                    loop_statement.condition = self.build_guarded_condition(loop_statement.condition, span);
                    loop_statement.step = loop_statement
                        .step
                        .map(|step| self.build_guarded_condition(build_true_comma_expression(step), span));
                }
                StatementKind::Loop(loop_statement)
            }
            StatementKind::Switch { selector, mut cases } => {
                // A later case may be reached by fallthrough from one that returns.
                self.may_have_returned = true;
                for case in &mut cases {
                    case.body = self.rewrite_block(std::mem::take(&mut case.body))?;
                }
                StatementKind::Switch { selector, cases }
            }
            other => other,
        })
    }

    /// Fails if a thread that has returned would cause a side effect in `statement`, or diverge before a barrier.
    fn check_post_return_statement(&self, statement: &Statement) -> CompileResult<()> {
        let is_side_effect = |expr: &&Expr| match expr.kind {
            ExprKind::Call { callee, .. } => {
                self.analysis.side_effect_functions.contains(&callee) && !self.analysis.has_barrier(expr)
            }
            _ => has_side_effect(expr),
        };
        let side_effect =
            statement.list_expressions().into_iter().flat_map(Expr::list_subexpressions).find(is_side_effect);
        let leads_to_barrier = statement
            .list_blocks()
            .into_iter()
            .flatten()
            .any(|inner| inner.has_expr(&|expr| self.analysis.has_barrier(expr)));
        match side_effect {
            Some(expr) => Err(LoweringError::SideEffectAfterReturn.with_span(expr.span)),
            None if leads_to_barrier && self.analysis.has_non_uniform_expression(self.function_id, statement) => {
                Err(LoweringError::DivergentBarrierAfterReturn.with_span(statement.span))
            }
            None => Ok(()),
        }
    }
}

fn build_assignment(target: Expr, value: Expr) -> Expr {
    let (ty, span) = (target.ty.clone(), target.span);
    let kind = ExprKind::Assign { target: Box::new(target), value: Box::new(value), update: None, is_postfix: false };
    Expr::new(kind, ty, span)
}

/// Builds `(expr, true)`.
fn build_true_comma_expression(expr: Expr) -> Expr {
    let span = expr.span;
    Expr::new_comma(expr, Expr::new_constant(true.into(), CScalar::Bool, span))
}

/// Returns whether `statement` has a `break` or `continue` that targets an enclosing statement. If `is_in_switch`, a
/// `break` does not escape.
fn has_escaping_jump(statement: &Statement, is_in_switch: bool) -> bool {
    let is_in_switch = match statement.kind {
        StatementKind::Break => return !is_in_switch,
        StatementKind::Continue => return true,
        StatementKind::Loop(_) => return false,
        StatementKind::Switch { .. } => true,
        _ => is_in_switch,
    };
    statement.list_blocks().into_iter().flatten().any(|inner| has_escaping_jump(inner, is_in_switch))
}
