//! Checks the slice of a host function that computes one launch's configuration.

use std::rc::Rc;

use super::{Symbol, SymbolTable, TypeChecker};
use crate::cuda::error::CompileResult;
use crate::cuda::ir::number::Number;
use crate::cuda::ir::types::{CScalar, CType};
use crate::cuda::ir::{ExecutionSpace, Expr, FunctionId, IrFunction, Statement, StatementKind};
use crate::cuda::syntax::ast::{AstStatement, ExprList};

pub struct LaunchSlice<'a> {
    /// Index of the host function in `DeclarationIndex::declarations`.
    pub function_index: usize,
    /// The sliced statements of each block that encloses the launch, outermost first.
    pub blocks: Vec<Vec<AstStatement>>,
    /// The operands of `<<<…>>>`.
    pub configuration: &'a ExprList,
    /// Names of local or global variables, each with the constant that replaces it.
    pub replaced_variables: &'a [(Rc<str>, Expr)],
}

impl TypeChecker<'_> {
    /// Adds a host function that runs `slice` and ends with a launch that has no arguments. Returns its ID.
    pub fn check_launch_slice(&mut self, slice: &LaunchSlice) -> CompileResult<FunctionId> {
        let span = slice.configuration.span;
        self.replaced_globals =
            slice.replaced_variables.iter().map(|(name, value)| (name.clone(), Symbol::Value(value.clone()))).collect();
        // Assume no command-line arguments: `argc` is 1.
        let argument_count = Symbol::Value(Expr::new_constant(Number::Integer(1), CScalar::I32, span));
        let mut scope = self.replaced_globals.clone();
        scope.insert("argc".into(), argument_count);

        let empty_function = IrFunction::new("main", ExecutionSpace::Host, CType::Void, span);
        let function_id = self.program.functions.push(empty_function.clone());
        self.run_in_file_scope(slice.function_index, scope, |this| {
            this.context.function = Some(empty_function);
            let mut body = Vec::new();
            for block in &slice.blocks {
                this.context.scopes.push(SymbolTable::new());
                body.extend(this.check_statements(block)?);
            }
            // A declaration that fails type checking leaves its variable undeclared, so report its error before any
            // later one.
            for statement in &body {
                if let StatementKind::DeferredError(error) = &statement.kind {
                    return Err(error.clone());
                }
            }
            let launch = this.build_launch(function_id, slice.configuration, Vec::new(), span)?;
            body.push(Statement { kind: StatementKind::Evaluate(launch), span });
            if let Some(function) = this.context.function.take() {
                this.program.functions[function_id] = IrFunction { body, ..function };
            }
            Ok(function_id)
        })
    }
}
