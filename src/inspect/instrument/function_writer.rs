//! Emits the statements and expressions of the function being instrumented.

use std::collections::{HashMap, HashSet};

use naga::valid::FunctionInfo;
use naga::{Block, Expression, Function, Handle, Span, Statement, Type, TypeInner, UniqueArena};

use crate::wgsl::ir;

/// The function being rewritten, and the block being written.
pub(super) struct FunctionWriter<'a> {
    pub function: &'a mut Function,
    /// The type of each original expression, by handle index.
    pub expression_types: Vec<TypeInner>,
    pub block: Block,
    /// The site index of each instrumented load of storage or workgroup memory.
    pub load_sites: HashMap<Handle<Expression>, usize>,
}

impl<'a> FunctionWriter<'a> {
    pub fn new(function: &'a mut Function, info: &FunctionInfo, module_types: &UniqueArena<Type>) -> Self {
        let handles = function.expressions.iter().map(|(handle, _)| handle);
        let expression_types = handles.map(|handle| info[handle].ty.inner_with(module_types).clone()).collect();
        Self { function, expression_types, block: Block::new(), load_sites: HashMap::new() }
    }

    /// Appends the statements that `write_statements` emits to `block` instead of `self.block`.
    pub fn append_statements_to_block(&mut self, block: &mut Block, write_statements: impl FnOnce(&mut Self)) {
        std::mem::swap(&mut self.block, block);
        write_statements(self);
        std::mem::swap(&mut self.block, block);
    }

    pub fn emit_expression(&mut self, expression: Expression) -> Handle<Expression> {
        ir::emit_expression(&mut self.function.expressions, expression, &mut self.block)
    }

    pub fn emit_call(&mut self, function: Handle<Function>, arguments: Vec<Handle<Expression>>) {
        self.block.push(Statement::Call { function, arguments, result: None }, Span::UNDEFINED);
    }

    pub fn emit_call_with_result(
        &mut self,
        function: Handle<Function>,
        argument: Handle<Expression>,
    ) -> Handle<Expression> {
        let result = self.function.expressions.append(Expression::CallResult(function), Span::UNDEFINED);
        self.block.push(Statement::Call { function, arguments: vec![argument], result: Some(result) }, Span::UNDEFINED);
        result
    }

    pub fn emit_literal(&mut self, value: u32) -> Handle<Expression> {
        ir::append_u32_literal(&mut self.function.expressions, value)
    }

    pub fn is_constant(&self, value: Handle<Expression>) -> bool {
        matches!(self.function.expressions[value], Expression::Literal(_) | Expression::Constant(_))
    }

    /// Returns the sites of the loads that `value` is computed from, or `None` if it depends on a variable or a call.
    pub fn find_source_loads(&self, value: Handle<Expression>) -> Option<Vec<usize>> {
        let (mut pending, mut visited, mut sites) = (vec![value], HashSet::new(), Vec::new());
        while let Some(handle) = pending.pop() {
            let is_first_visit = visited.insert(handle);
            if !is_first_visit {
                continue;
            }
            match self.function.expressions[handle] {
                Expression::Load { .. } => sites.push(*self.load_sites.get(&handle)?),
                Expression::Binary { left, right, .. } => pending.extend([left, right]),
                Expression::Math { arg, arg1, arg2, arg3, .. } => {
                    pending.extend([Some(arg), arg1, arg2, arg3].into_iter().flatten())
                }
                Expression::Unary { expr, .. } | Expression::As { expr, .. } => pending.push(expr),
                Expression::Literal(_) | Expression::Constant(_) | Expression::Override(_) => {}
                _ => return None,
            }
        }
        Some(sites)
    }

    /// Returns whether `statement` stores to one of naga's unnamed temporaries, as for `&&` and `||`.
    pub fn is_temporary_store(&self, statement: &Statement) -> bool {
        let Statement::Store { pointer, .. } = *statement else { return false };
        matches!(self.function.expressions[pointer], Expression::LocalVariable(local) if self.function.local_variables[local].name.is_none())
    }
}
