//! Generic traversals of expressions, statements, functions and programs.

use std::collections::BTreeSet;

use super::{Expr, ExprKind, FunctionId, IrFunction, IrProgram, Statement, StatementKind};

/// Creates an [`OperandIterator`] over `$kind`, which is a shared or a mutable reference to an [`ExprKind`].
/// `$operand` is the corresponding reference to an [`Expr`].
macro_rules! iter_operands {
    ($kind:expr, $operand:ty) => {{
        let (named, listed): ([Option<$operand>; 3], _) = match $kind {
            ExprKind::Number(_)
            | ExprKind::StringLiteral(_)
            | ExprKind::Null
            | ExprKind::Builtin(_)
            | ExprKind::Local(_)
            | ExprKind::Global(_) => ([None, None, None], None),
            ExprKind::Temporary { value: operand, .. }
            | ExprKind::Deref { pointer: operand }
            | ExprKind::Member { record: operand, .. }
            | ExprKind::Address { lvalue: operand }
            | ExprKind::Unary { operand, .. }
            | ExprKind::Convert { operand } => ([Some(operand), None, None], None),
            ExprKind::Element { array: left, index: right }
            | ExprKind::Binary { left, right, .. }
            | ExprKind::PointerOffset { pointer: left, count: right }
            | ExprKind::PointerDifference { left, right }
            | ExprKind::Assign { target: left, value: right, .. }
            | ExprKind::Comma { first: left, second: right } => ([Some(left), Some(right), None], None),
            ExprKind::Conditional { condition, then_value, else_value } => {
                ([Some(condition), Some(then_value), Some(else_value)], None)
            }
            ExprKind::Aggregate { elements: list }
            | ExprKind::Call { arguments: list, .. }
            | ExprKind::Intrinsic { arguments: list, .. } => ([None, None, None], Some(list)),
            ExprKind::Launch { grid, block, shared_bytes, arguments, .. } => {
                ([Some(grid), Some(block), Some(shared_bytes)], Some(arguments))
            }
        };
        OperandIterator { named, next_index: 0, listed: listed.map(IntoIterator::into_iter) }
    }};
}

/// Iterates over the `named` operands of an expression, which are padded with `None`, and then over the `listed` ones.
struct OperandIterator<Operand, Listed> {
    named: [Option<Operand>; 3],
    next_index: usize,
    listed: Option<Listed>,
}

impl<Operand, Listed: Iterator<Item = Operand>> Iterator for OperandIterator<Operand, Listed> {
    type Item = Operand;

    fn next(&mut self) -> Option<Operand> {
        if let Some(operand @ Some(_)) = self.named.get_mut(self.next_index) {
            self.next_index += 1;
            return operand.take();
        }
        self.listed.as_mut()?.next()
    }
}

impl Expr {
    /// Iterates over the direct operands, in source order.
    pub fn iter_operands(&self) -> impl Iterator<Item = &Self> {
        iter_operands!(&self.kind, &Expr)
    }

    /// Iterates over the operands of [`Self::iter_operands`] as mutable references.
    pub fn iter_operands_mut(&mut self) -> impl Iterator<Item = &mut Self> {
        iter_operands!(&mut self.kind, &mut Expr)
    }

    /// Returns the expression with each direct operand replaced by the result of `transform` on it.
    pub fn map_operands(mut self, mut transform: impl FnMut(Self) -> Self) -> Self {
        for operand in self.iter_operands_mut() {
            operand.replace_with(&mut transform);
        }
        self
    }

    /// Returns `self` and all its subexpressions, breadth first.
    pub fn list_subexpressions(&self) -> Vec<&Self> {
        let (mut expressions, mut next_index) = (vec![self], 0);
        while let Some(expr) = expressions.get(next_index).copied() {
            expressions.extend(expr.iter_operands());
            next_index += 1;
        }
        expressions
    }
}

impl Statement {
    /// Returns the statement's top-level expressions, excluding those in nested blocks.
    pub fn list_expressions(&self) -> Vec<&Expr> {
        match &self.kind {
            StatementKind::Declare { initializer: value, .. } | StatementKind::Return { value } => {
                value.iter().collect()
            }
            StatementKind::Evaluate(expr)
            | StatementKind::If { condition: expr, .. }
            | StatementKind::Switch { selector: expr, .. } => vec![expr],
            StatementKind::Loop(loop_statement) => {
                std::iter::once(&loop_statement.condition).chain(&loop_statement.step).collect()
            }
            _ => Vec::new(),
        }
    }

    /// Returns the expressions of [`Self::list_expressions`] as mutable references.
    pub fn list_expressions_mut(&mut self) -> Vec<&mut Expr> {
        match &mut self.kind {
            StatementKind::Declare { initializer: value, .. } | StatementKind::Return { value } => {
                value.iter_mut().collect()
            }
            StatementKind::Evaluate(expr)
            | StatementKind::If { condition: expr, .. }
            | StatementKind::Switch { selector: expr, .. } => vec![expr],
            StatementKind::Loop(loop_statement) => {
                std::iter::once(&mut loop_statement.condition).chain(&mut loop_statement.step).collect()
            }
            _ => Vec::new(),
        }
    }

    /// Returns the statement's directly nested blocks.
    pub fn list_blocks(&self) -> Vec<&[Statement]> {
        match &self.kind {
            StatementKind::Block(block) => vec![block],
            StatementKind::If { then_branch, else_branch, .. } => vec![then_branch, else_branch],
            StatementKind::Loop(loop_statement) => vec![&loop_statement.body],
            StatementKind::Switch { cases, .. } => cases.iter().map(|case| &case.body[..]).collect(),
            _ => Vec::new(),
        }
    }

    /// Returns the blocks of [`Self::list_blocks`] as mutable references.
    pub fn list_blocks_mut(&mut self) -> Vec<&mut Vec<Statement>> {
        match &mut self.kind {
            StatementKind::Block(block) => vec![block],
            StatementKind::If { then_branch, else_branch, .. } => vec![then_branch, else_branch],
            StatementKind::Loop(loop_statement) => vec![&mut loop_statement.body],
            StatementKind::Switch { cases, .. } => cases.iter_mut().map(|case| &mut case.body).collect(),
            _ => Vec::new(),
        }
    }

    /// Returns whether `self` or any nested statement satisfies `predicate`.
    pub fn has_statement(&self, predicate: &dyn Fn(&Self) -> bool) -> bool {
        predicate(self) || self.list_blocks().into_iter().flatten().any(|inner| inner.has_statement(predicate))
    }

    /// Returns whether any expression in the statement, at any depth, satisfies `predicate`.
    pub fn has_expr(&self, predicate: &dyn Fn(&Expr) -> bool) -> bool {
        self.has_statement(&|statement| {
            let mut pending = statement.list_expressions();
            while let Some(expr) = pending.pop() {
                if predicate(expr) {
                    return true;
                }
                pending.extend(expr.iter_operands());
            }
            false
        })
    }
}

impl IrFunction {
    /// Returns whether any expression in `body`, at any depth, satisfies `predicate`.
    pub fn has_expr(&self, predicate: &dyn Fn(&Expr) -> bool) -> bool {
        self.body.iter().any(|statement| statement.has_expr(predicate))
    }

    /// Returns all statements in `body`, including nested ones, breadth first.
    pub fn list_statements(&self) -> Vec<&Statement> {
        let (mut statements, mut next_index) = (Vec::from_iter(&self.body), 0);
        while let Some(statement) = statements.get(next_index).copied() {
            statements.extend(statement.list_blocks().into_iter().flatten());
            next_index += 1;
        }
        statements
    }

    /// Iterates over all expressions in `body`, including subexpressions.
    pub fn iter_expressions(&self) -> impl Iterator<Item = &Expr> {
        self.list_statements().into_iter().flat_map(Statement::list_expressions).flat_map(Expr::list_subexpressions)
    }
}

impl IrProgram {
    /// Returns whether any expression of any function satisfies `predicate`.
    pub fn has_expr(&self, predicate: &dyn Fn(&Expr) -> bool) -> bool {
        self.functions.iter().any(|function| function.has_expr(predicate))
    }

    /// Returns the functions that contain an expression satisfying `predicate`, and their transitive callers.
    pub fn find_transitive_users(&self, predicate: &dyn Fn(&Expr) -> bool) -> BTreeSet<FunctionId> {
        let mut found = BTreeSet::new();
        loop {
            let is_match = |expr: &Expr| {
                predicate(expr) || matches!(expr.kind, ExprKind::Call { callee, .. } if found.contains(&callee))
            };
            let updated: BTreeSet<_> =
                self.functions.iter_ids().filter(|id| self.functions[*id].has_expr(&is_match)).collect();
            if updated == found {
                return updated;
            }
            found = updated;
        }
    }
}
