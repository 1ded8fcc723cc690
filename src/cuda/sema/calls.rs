//! Checks call syntax: function calls, kernel launches and functional casts such as `dim3(x)`.

use super::{NameRef, SemanticError, Symbol, TypeChecker, conversions, initializers, operators};
use crate::cuda::error::{CompileResult, Span};
use crate::cuda::ir::number::Number;
use crate::cuda::ir::types::{CScalar, CType, DIM3_NAME};
use crate::cuda::ir::{ExecutionSpace, Expr, ExprKind, FunctionId, IrFunction};
use crate::cuda::syntax::ast::{
    AstExpr, AstExprKind, AstType, ExprList, LaunchExpr, NameSegment, QualifiedName, TemplateArgument,
};

/// Returns `T` if `scope` is `numeric_limits<T>`.
fn get_numeric_limits_argument(scope: &NameSegment) -> Option<&AstType> {
    match (&*scope.identifier.text, scope.template_arguments.as_deref()?) {
        ("numeric_limits", [TemplateArgument::Type(ty)]) => Some(ty),
        _ => None,
    }
}

impl TypeChecker<'_> {
    pub(super) fn check_call(&mut self, callee: &AstExpr, arguments: &ExprList, span: Span) -> CompileResult<Expr> {
        if let AstExprKind::Member { object, member, .. } = &callee.kind {
            return self.check_method_call(object, member, arguments, callee.span);
        }
        let name = NameRef::from_callee(callee)?;
        if let Some(ty) = name.innermost_scope.and_then(get_numeric_limits_argument) {
            let ty = self.check_type(ty)?.ty;
            return self.evaluate_numeric_limit(name.text, &ty, span);
        }
        match self.resolve_name(&name)? {
            Some(Symbol::Type(ty)) => return self.check_initializer_list(arguments, &ty),
            Some(Symbol::Value(value)) => return Err(SemanticError::NotCallable { ty: value.ty }.with_span(name.span)),
            None => {}
        }
        if let ("__lab_launch_bounds", [kernel]) = (name.text, &arguments.items[..]) {
            return self.evaluate_launch_bounds_query(kernel);
        }
        if let Some(message) = self.check_message_call(&name, &arguments.items)? {
            return Ok(message);
        }
        let arguments = self.check_arguments(arguments)?;
        self.check_function_call(&name, arguments)
    }

    fn check_arguments(&mut self, arguments: &ExprList) -> CompileResult<Vec<Expr>> {
        arguments.items.iter().map(|argument| self.check_expression(argument)).collect()
    }

    /// Evaluates `std::numeric_limits<ty>::member()`.
    fn evaluate_numeric_limit(&mut self, member: &str, ty: &CType, span: Span) -> CompileResult<Expr> {
        let type_tag = initializers::build_default_value(ty, span)?;
        let function_name = format!("__lab_limit_{member}");
        let limit = self.check_function_call(&NameRef::new_unqualified(&function_name, span), vec![type_tag])?;
        self.fold_constant(conversions::apply_explicit_cast(limit, ty)?)
    }

    /// Checks a method call. Only built-in structs have methods, implemented as functions with the prefix
    /// `__lab_method_`.
    fn check_method_call(
        &mut self,
        object: &AstExpr,
        method: &QualifiedName,
        arguments: &ExprList,
        span: Span,
    ) -> CompileResult<Expr> {
        let object = self.check_rvalue(object)?;
        let mangled_name = format!("__lab_method_{}", method.get_text());
        let name = NameRef::new_unqualified(&mangled_name, span);
        if self.find_candidate_declarations(&name, true).is_empty() {
            return Err(SemanticError::UnknownMemberFunction { name: method.get_text().to_string(), ty: object.ty }
                .with_span(method.span));
        }
        let arguments = [vec![object], self.check_arguments(arguments)?].concat();
        self.check_function_call(&name, arguments)
    }

    pub(super) fn check_function_call(&mut self, name: &NameRef, arguments: Vec<Expr>) -> CompileResult<Expr> {
        let best_overload = self.resolve_overload(name, &arguments)?;
        // A user function overloads the built-in function of the same name, and takes precedence on an exact match.
        if best_overload.as_ref().is_none_or(|(cost, _)| *cost > 1) {
            match self.check_builtin_call(name, arguments.clone()) {
                Ok(None) => {}
                Err(_) if best_overload.is_some() => {}
                Ok(Some(call)) => return Ok(call),
                Err(error) => return Err(error),
            }
        }
        let (callee, arguments) = self.bind_arguments(name, best_overload, arguments)?;
        let IrFunction { execution_space, return_type, .. } = &self.program.functions[callee.function_index];
        let is_host_function = *execution_space == ExecutionSpace::Host;
        if *execution_space == ExecutionSpace::Kernel {
            return Err(SemanticError::KernelCalledWithoutLaunch { name: name.text.to_owned() }.with_span(name.span));
        }
        if is_host_function && self.get_execution_space() != ExecutionSpace::Host {
            return Err(SemanticError::HostFunctionOnDevice { name: name.text.to_owned() }.with_span(name.span));
        }
        let can_recurse = is_host_function && !matches!(return_type, CType::Placeholder(_));
        if self.function_stack.contains(&callee.function_index) && !can_recurse {
            return Err(SemanticError::Recursion { name: name.text.to_owned() }.with_span(name.span));
        }
        let call =
            Expr::new(ExprKind::Call { callee: callee.function_index, arguments }, return_type.clone(), name.span);
        if callee.returns_reference { operators::build_dereference(call) } else { Ok(call) }
    }

    pub(super) fn check_launch(&mut self, launch: &LaunchExpr) -> CompileResult<Expr> {
        let name = NameRef::from_callee(&launch.kernel)?;
        if let Some(Symbol::Value(value)) = self.resolve_name(&name)? {
            return Err(SemanticError::NotCallable { ty: value.ty }.with_span(name.span));
        }
        let arguments = self.check_arguments(&launch.arguments)?;
        if self.get_execution_space() != ExecutionSpace::Host {
            return Err(SemanticError::LaunchFromDevice.with_span(name.span));
        }
        let best_overload = self.resolve_overload(&name, &arguments)?;
        let (callee, arguments) = self.bind_arguments(&name, best_overload, arguments)?;
        if self.program.functions[callee.function_index].execution_space != ExecutionSpace::Kernel {
            return Err(SemanticError::LaunchOfNonKernel { name: name.text.to_owned() }.with_span(name.span));
        }
        self.build_launch(callee.function_index, &launch.configuration, arguments, name.span)
    }

    /// Builds a launch of `kernel`, checking the operands of `<<<…>>>` in `configuration`. The stream operand is
    /// evaluated only for its side effects.
    pub(super) fn build_launch(
        &mut self,
        kernel: FunctionId,
        configuration: &ExprList,
        arguments: Vec<Expr>,
        launch_span: Span,
    ) -> CompileResult<Expr> {
        let span = configuration.span;
        let Some(Symbol::Type(dim3)) = self.resolve_name(&NameRef::new_unqualified(DIM3_NAME, span))? else {
            return Err(SemanticError::RedefinedDim3.with_span(span));
        };
        let mut items = configuration.items.iter();
        let grid = items.next().map(|item| self.check_initializer(item, &dim3)).transpose()?;
        let block = items.next().map(|item| self.check_initializer(item, &dim3)).transpose()?;
        let (Some(grid), Some(block)) = (grid, block) else {
            return Err(SemanticError::IncompleteLaunchConfiguration.with_span(span));
        };
        let mut shared_bytes = match items.next() {
            Some(item) => self.check_initializer(item, &CType::Scalar(CScalar::U64))?,
            None => Expr::new_constant(Number::Integer(0), CScalar::U64, span),
        };
        if let Some(stream) = items.next().filter(|stream| self.may_have_side_effects(stream)) {
            shared_bytes = Expr::new_comma(self.check_rvalue(stream)?, shared_bytes);
        }
        let [grid, block, shared_bytes] = [grid, block, shared_bytes].map(Box::new);
        Ok(Expr::new(ExprKind::Launch { kernel, grid, block, shared_bytes, arguments }, CType::Void, launch_span))
    }

    /// Evaluates `__lab_launch_bounds(kernel)`: the maximum block size in the kernel's `__launch_bounds__`, or
    /// `INT_MAX`.
    fn evaluate_launch_bounds_query(&mut self, argument: &AstExpr) -> CompileResult<Expr> {
        let mut kernel = argument;
        while let AstExprKind::Cast { operand, .. } | AstExprKind::Unary { operand, .. } = &kernel.kind {
            kernel = operand;
        }
        let kernel_id = self
            .resolve_unique_function(&NameRef::from_callee(kernel)?)
            .map_err(|error| SemanticError::UnresolvedKernelArgument { cause: error.kind }.with_span(error.span))?;
        let max_threads = self.program.functions[kernel_id].max_block_threads.unwrap_or(i32::MAX as u32);
        Ok(Expr::new_constant(Number::Integer(max_threads.into()), CScalar::I32, argument.span))
    }
}
