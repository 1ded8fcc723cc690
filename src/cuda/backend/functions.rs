//! Lowers device functions. Each call is specialized for its pointer targets, and identical instances are deduplicated.

use super::lines::WgslLine;
use super::wgsl_expr::WgslExpr;
use super::{CallFrame, LoweringContext};
use crate::cuda::error::{CompileResult, Span};
use crate::cuda::ir::types::CType;
use crate::cuda::ir::{BuiltinVariable, Expr, FunctionId};
use crate::cuda::passes::control_flow::is_terminator;

/// A specialization of a source function.
pub struct FunctionInstance {
    function_id: FunctionId,
    pub name: String,
    pub definition: WgslFunctionDefinition,
}

/// A WGSL function without its name.
#[derive(PartialEq)]
pub struct WgslFunctionDefinition {
    /// The parameter list and the return type.
    signature: String,
    pub span: Span,
    body: Vec<WgslLine>,
}

impl FunctionInstance {
    pub fn into_lines(self) -> Vec<WgslLine> {
        let WgslFunctionDefinition { signature, span, body } = self.definition;
        let mut lines = vec![WgslLine::from_text(format!("fn {}{signature} {{", self.name), span)];
        lines.extend(body.into_iter().map(WgslLine::increase_indent));
        lines.push(WgslLine::from_text("}", span));
        lines
    }
}

/// Returns the WGSL type of `builtin`.
pub fn get_builtin_type(builtin: BuiltinVariable) -> &'static str {
    if builtin >= BuiltinVariable::ThreadRank { "u32" } else { "vec3u" }
}

impl LoweringContext<'_> {
    /// Lowers `call`, which applies the function `function_id` to `arguments`. Returns `None` if its result is void.
    pub(super) fn lower_call(
        &mut self,
        function_id: FunctionId,
        arguments: &[Expr],
        call: &Expr,
    ) -> CompileResult<Option<WgslExpr>> {
        let function = &self.program.functions[function_id];
        let values = self.lower_values(arguments)?;
        let context = self.analysis.points_to.get_callee_context(self.frame.context, call);
        let call_span = if self.is_attributed_to_caller(function_id) { self.frame.span } else { Span::BUILTIN };
        let frame = CallFrame::new(context, function, function.span.replace_builtin_span(call_span));
        let feature_count = self.output.required_features.len();

        let caller_frame = std::mem::replace(&mut self.frame, frame);
        let (definition, arguments) = self.lower_function(function_id, values)?;
        self.frame = caller_frame;
        if self.output.required_features.len() > feature_count {
            for span in self.output.required_features.values_mut() {
                *span = span.replace_builtin_span(self.frame.span);
            }
        }

        let name = self.intern_function(function_id, definition);
        let expression = WgslExpr::build_call(&name, arguments).into_impure();
        if function.return_type == CType::Void {
            self.emit_statement(expression);
            return Ok(None);
        }
        Ok(Some(expression))
    }

    /// Returns whether the lines of the library function `function_id` map to the source line of its call, because
    /// it accesses memory or synchronizes threads. The library's own calls of shuffle functions share one instance.
    fn is_attributed_to_caller(&self, function_id: FunctionId) -> bool {
        let barriers = &self.analysis.barriers;
        self.program.functions[function_id].locals.iter().any(|local| local.ty.has_pointer())
            || barriers.synchronizing_functions.contains(&function_id)
            || (barriers.shuffle_functions.contains(&function_id) && !self.frame.function.is_builtin())
    }

    /// Lowers the current frame's function with the argument `values`. Returns its definition and the WGSL call
    /// arguments.
    fn lower_function(
        &mut self,
        function_id: FunctionId,
        values: Vec<WgslExpr>,
    ) -> CompileResult<(WgslFunctionDefinition, Vec<WgslExpr>)> {
        let function = self.frame.function;
        let (mut parameters, mut arguments) = (Vec::new(), Vec::new());
        let (body, ()) = self.capture_lines(|this| {
            for ((local_id, parameter), value) in function.iter_parameters().zip(values) {
                // A pointer with a constant offset needs no parameter.
                if value.int_literal.is_some() && parameter.ty.get_pointee().is_some() {
                    this.declare_local(local_id, Some(value))?;
                    continue;
                }
                let name = if parameter.is_modified {
                    this.allocate_temporary()
                } else {
                    this.allocate_local_name(&parameter.name)
                };
                parameters.push(format!("{name}: {}", this.get_type_name(&parameter.ty)));
                let name = name.with_bounds(&value);
                arguments.push(value);
                if parameter.is_modified {
                    this.declare_local(local_id, Some(name))?;
                } else {
                    this.frame.locals.insert(this.get_local_allocation(local_id), name);
                }
            }
            this.lower_statements(&function.body)?;
            if function.return_type != CType::Void && !function.body.iter().any(is_terminator) {
                this.emit_missing_return()?;
            }
            Ok(())
        })?;
        for builtin in &self.analysis.builtins.variables_by_function[function_id] {
            parameters.push(format!("{}: {}", builtin.get_wgsl_name(), get_builtin_type(*builtin)));
            arguments.push(WgslExpr::from_atom(builtin.get_wgsl_name()));
        }
        let mut signature = format!("({})", parameters.join(", "));
        if function.return_type != CType::Void {
            signature += &format!(" -> {}", self.get_type_name(&function.return_type));
        }
        Ok((WgslFunctionDefinition { signature, span: self.frame.span, body }, arguments))
    }

    /// Emits the `return` that WGSL requires at the end of a function with a result.
    fn emit_missing_return(&mut self) -> CompileResult<()> {
        let function = self.frame.function;
        if self.options.is_inspected && !function.is_builtin() {
            self.emit_uninitialized_fault(format!("reaches the end of '{}' without returning a value", function.name))?;
        }
        let zero = self.build_zero_value(&function.return_type)?;
        self.emit_line(format!("return {zero};"));
        Ok(())
    }

    /// Returns the name of the instance of `function_id` that has `definition`, adding the instance if it is new.
    fn intern_function(&mut self, function_id: FunctionId, definition: WgslFunctionDefinition) -> String {
        let is_match =
            |instance: &&FunctionInstance| instance.function_id == function_id && instance.definition == definition;
        if let Some(instance) = self.output.function_instances.iter().find(is_match) {
            return instance.name.clone();
        }
        let name = self.name_allocator.allocate_function_name(&self.program.functions[function_id].get_display_name());
        self.output.function_instances.push(FunctionInstance { function_id, name: name.clone(), definition });
        name
    }
}
