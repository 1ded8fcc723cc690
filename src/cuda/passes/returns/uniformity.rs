//! Uniformity analysis: which functions contain barriers, and which values may differ between the threads of a block.

use std::collections::BTreeSet;

use crate::cuda::error::Span;
use crate::cuda::ir::types::CType;
use crate::cuda::ir::{
    BuiltinVariable, Expr, ExprKind, FunctionId, Intrinsic, IrFunction, IrProgram, LocalId, Statement, StatementKind,
    TableId,
};

pub struct UniformityAnalysis {
    /// The functions that reach a barrier, directly or through calls.
    pub barrier_functions: BTreeSet<FunctionId>,
    /// The functions that write non-local memory or have other side effects.
    pub side_effect_functions: BTreeSet<FunctionId>,
    /// The functions that access non-local memory.
    memory_access_functions: BTreeSet<FunctionId>,
    /// The functions whose result may differ between threads even for uniform arguments.
    thread_dependent_functions: BTreeSet<FunctionId>,
    /// The library functions that return a value from a barrier, such as `__syncthreads_count`. It is uniform.
    vote_functions: BTreeSet<FunctionId>,
    /// The locals that may differ between threads.
    non_uniform_locals: BTreeSet<(FunctionId, LocalId)>,
}

pub fn is_return(statement: &Statement) -> bool {
    matches!(statement.kind, StatementKind::Return { .. })
}

/// Returns whether the root operation of `expr` has a side effect other than assigning a local.
pub fn has_side_effect(expr: &Expr) -> bool {
    match &expr.kind {
        ExprKind::Assign { target, .. } => target.get_base_local().is_none(),
        _ => {
            matches!(expr.as_intrinsic(), Some(Intrinsic::Atomic(_) | Intrinsic::Print { .. } | Intrinsic::Fail { .. }))
        }
    }
}

fn is_memory_access(expr: &Expr) -> bool {
    expr.is_lvalue() && expr.get_base_local().is_none()
}

fn is_thread_dependent(expr: &Expr) -> bool {
    match &expr.kind {
        ExprKind::Builtin(builtin) => matches!(builtin, BuiltinVariable::ThreadIdx | BuiltinVariable::ThreadRank),
        // Stores through pointers are not tracked, so the address of a local counts as non-uniform.
        ExprKind::Address { lvalue } => lvalue.get_base_local().is_some(),
        _ => matches!(expr.as_intrinsic(), Some(Intrinsic::Atomic(_) | Intrinsic::Shuffle | Intrinsic::Ballot)),
    }
}

/// Lists the locals that `statement` declares, assigns or takes the address of, excluding its nested blocks.
pub fn list_assigned_locals(statement: &Statement) -> Vec<LocalId> {
    let subexpressions = statement.list_expressions().into_iter().flat_map(Expr::list_subexpressions);
    let declared = if let StatementKind::Declare { local, .. } = statement.kind { Some(local) } else { None };
    subexpressions.filter_map(Expr::get_modified_local).chain(declared).collect()
}

impl UniformityAnalysis {
    pub fn from_program(program: &IrProgram) -> Self {
        let barrier_functions = program.find_transitive_users(&|expr| expr.is_intrinsic(Intrinsic::SyncThreads));
        let (side_effect_functions, thread_dependent_functions) =
            (program.find_transitive_users(&has_side_effect), program.find_transitive_users(&is_thread_dependent));
        let is_vote = |function: &IrFunction| function.is_builtin() && function.return_type != CType::Void;
        let vote_functions = barrier_functions.iter().copied().filter(|id| is_vote(&program.functions[*id])).collect();
        let memory_access_functions = program.find_transitive_users(&is_memory_access);
        let mut analysis = Self {
            barrier_functions,
            side_effect_functions,
            memory_access_functions,
            thread_dependent_functions,
            vote_functions,
            non_uniform_locals: BTreeSet::new(),
        };
        loop {
            let previous_count = analysis.non_uniform_locals.len();
            for function_id in analysis.barrier_functions.clone() {
                analysis.propagate_divergence(function_id, &program.functions[function_id].body, false);
            }
            if analysis.non_uniform_locals.len() == previous_count {
                return analysis;
            }
        }
    }

    /// Returns whether `expr` is a barrier or a call of a function that reaches one.
    pub fn has_barrier(&self, expr: &Expr) -> bool {
        expr.is_intrinsic(Intrinsic::SyncThreads)
            || matches!(expr.kind, ExprKind::Call { callee, .. } if self.barrier_functions.contains(&callee))
    }

    fn is_non_uniform(&self, function_id: FunctionId, expr: &Expr) -> bool {
        match expr.kind {
            ExprKind::Local(local) => self.non_uniform_locals.contains(&(function_id, local)),
            ExprKind::Call { callee, .. } if self.vote_functions.contains(&callee) => false,
            ExprKind::Call { callee, .. } if self.thread_dependent_functions.contains(&callee) => true,
            _ => {
                is_thread_dependent(expr)
                    || expr.iter_operands().any(|operand| self.is_non_uniform(function_id, operand))
            }
        }
    }

    /// Returns whether `expr` is a load whose value may differ between threads. No barrier may depend on such a value.
    pub fn is_non_uniform_load(&self, function_id: FunctionId, expr: &Expr) -> bool {
        let is_load = is_memory_access(expr)
            || matches!(expr.kind, ExprKind::Call { callee, .. } if self.memory_access_functions.contains(&callee));
        is_load
            && self.is_non_uniform(function_id, expr)
            && !expr.list_subexpressions().into_iter().any(|inner| self.has_barrier(inner))
    }

    /// Returns whether any expression of `statement`, excluding nested blocks, may differ between threads.
    pub fn has_non_uniform_expression(&self, function_id: FunctionId, statement: &Statement) -> bool {
        statement.list_expressions().into_iter().any(|expr| self.is_non_uniform(function_id, expr))
    }

    fn propagate_divergence(&mut self, function_id: FunctionId, block: &[Statement], is_divergent: bool) {
        for statement in block {
            let is_divergent_exit = |inner: &Statement| {
                self.has_non_uniform_expression(function_id, inner)
                    && inner
                        .has_statement(&|nested| matches!(nested.kind, StatementKind::Break | StatementKind::Continue))
            };
            let is_loop = matches!(statement.kind, StatementKind::Loop(_));
            let is_divergent = is_divergent
                || self.has_non_uniform_expression(function_id, statement)
                || (is_loop && statement.has_statement(&is_divergent_exit));
            if is_divergent {
                self.non_uniform_locals
                    .extend(list_assigned_locals(statement).into_iter().map(|local| (function_id, local)));
            }
            for call in statement.list_expressions().into_iter().flat_map(Expr::list_subexpressions) {
                let ExprKind::Call { callee, arguments } = &call.kind else { continue };
                // A function's parameters are its leading locals.
                for (argument_index, argument) in arguments.iter().enumerate() {
                    if self.is_non_uniform(function_id, argument) {
                        self.non_uniform_locals.insert((*callee, LocalId::from_index(argument_index)));
                    }
                }
            }
            for inner in statement.list_blocks() {
                self.propagate_divergence(function_id, inner, is_divergent);
            }
        }
    }

    /// Finds a `return` in divergent control flow that precedes a barrier.
    pub fn find_return_before_barrier(&self, function_id: FunctionId, body: &[Statement]) -> Option<Span> {
        self.find_divergent_return(function_id, body, false, false)
    }

    fn find_divergent_return(
        &self,
        function_id: FunctionId,
        block: &[Statement],
        is_divergent: bool,
        mut has_later_barrier: bool,
    ) -> Option<Span> {
        for statement in block.iter().rev() {
            if is_return(statement) && is_divergent && has_later_barrier {
                return Some(statement.span);
            }
            let contains_barrier = statement.has_expr(&|expr| self.has_barrier(expr));
            // Barriers in the other branch, or in a later iteration, count as following the `return`.
            let has_reachable_barrier =
                has_later_barrier || (contains_barrier && !matches!(statement.kind, StatementKind::Block(_)));
            let is_divergent = is_divergent || self.has_non_uniform_expression(function_id, statement);
            if let Some(span) = statement
                .list_blocks()
                .into_iter()
                .find_map(|inner| self.find_divergent_return(function_id, inner, is_divergent, has_reachable_barrier))
            {
                return Some(span);
            }
            has_later_barrier |= contains_barrier;
        }
        None
    }
}
