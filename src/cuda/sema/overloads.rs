//! Overload resolution. Each selected function is instantiated once per set of template arguments.

use super::types::Declarator;
use super::{NameRef, SemanticError, Symbol, SymbolTable, TypeChecker, UnsupportedConstruct, conversions, templates};
use crate::cuda::error::{CompileError, CompileResult, Span};
use crate::cuda::ir::types::CType;
use crate::cuda::ir::{ExecutionSpace, Expr, FunctionId, IrFunction};
use crate::cuda::syntax::ast::{
    AstBlock, AstDeclaration, AstDeclarationKind, FunctionBody, FunctionDefinition, Specifier, TemplateParameter,
};
use crate::cuda::syntax::preprocessor::format_tokens;
use crate::cuda::syntax::prescan::MAIN_FUNCTION;

const MAX_FUNCTIONS: usize = 2000;

/// A function whose type checking has started or finished.
#[derive(Clone, Copy)]
pub struct Callee {
    pub function_index: FunctionId,
    pub returns_reference: bool,
}

/// An overload candidate with its template arguments resolved.
pub struct Overload<'a> {
    declaration_index: usize,
    definition: &'a FunctionDefinition,
    template_scope: SymbolTable,
    mangled_template_arguments: String,
    parameters: Vec<Declarator<'a>>,
}

fn require_function(node: &AstDeclaration) -> CompileResult<&FunctionDefinition> {
    match &node.kind {
        AstDeclarationKind::Function(definition) => Ok(definition),
        // Only the members of a class template have a nested `template<…>` header.
        AstDeclarationKind::Template { .. } => Err(UnsupportedConstruct::MemberFunction.with_span(node.span)),
        _ => Err(SemanticError::NotAFunction.with_span(node.span)),
    }
}

impl<'a> TypeChecker<'a> {
    /// Instantiates `best_overload`, and returns it with `arguments` converted to its parameter types and default
    /// arguments appended.
    pub(super) fn bind_arguments(
        &mut self,
        name: &NameRef,
        best_overload: Option<(u32, Overload<'a>)>,
        arguments: Vec<Expr>,
    ) -> CompileResult<(Callee, Vec<Expr>)> {
        let Some((_, overload)) = best_overload else { return Err(self.make_no_match_error(name, &arguments)) };
        let (mut remaining, mut converted) = (arguments.into_iter(), Vec::new());
        for parameter in &overload.parameters {
            let argument = match (remaining.next(), parameter.initializer) {
                (Some(argument), _) => argument,
                (None, Some(default)) => {
                    self.run_in_file_scope(overload.declaration_index, overload.template_scope.clone(), |this| {
                        this.check_rvalue(default)
                    })?
                }
                (None, None) => {
                    return Err(SemanticError::TooFewArguments { name: name.text.to_owned() }.with_span(name.span));
                }
            };
            converted.push(self.convert_argument(argument, parameter)?);
        }
        Ok((
            self.instantiate_function(&overload, name.text).map_err(|error| error.with_call_site(name.span))?,
            converted,
        ))
    }

    /// Builds the error for a call that has no viable overload.
    fn make_no_match_error(&self, name: &NameRef, arguments: &[Expr]) -> CompileError {
        let Some(first) = self.find_candidate_declarations(name, true).first().copied() else {
            return self.make_undeclared_identifier_error(name);
        };
        let arguments = arguments.iter().map(|argument| argument.ty.clone()).collect();
        let tokens_from_name =
            self.index.declarations[first].tokens.iter().skip_while(|token| !token.has_text(name.text));
        let signature: Vec<_> = tokens_from_name.take_while(|token| !token.has_text("{")).cloned().collect();
        SemanticError::NoMatchingFunction {
            name: name.text.to_owned(),
            argument_types: arguments,
            signature: format_tokens(&signature),
        }
        .with_span(name.span)
    }

    /// Returns the best viable overload of `name` and its conversion cost. On equal cost, a non-template is preferred.
    pub(super) fn resolve_overload(
        &mut self,
        name: &NameRef,
        arguments: &[Expr],
    ) -> CompileResult<Option<(u32, Overload<'a>)>> {
        let mut values = Vec::new();
        for argument in arguments {
            values.push(self.decay_array(argument.clone())?);
        }
        let mut viable_overloads = Vec::new();
        for index in self.list_overloads(name, &values) {
            let Some(overload) = self
                .deduce_overload(index, name, [arguments, &values])
                .map_err(|error| error.with_call_site(name.span))?
            else {
                continue;
            };
            let (supplied_parameters, omitted_parameters) =
                overload.parameters.split_at(arguments.len().min(overload.parameters.len()));
            let cost = |(position, parameter): (usize, &Declarator)| match parameter.is_reference {
                true if arguments[position].ty == parameter.ty => Some(0),
                true if !parameter.qualifiers.is_const => None,
                _ => conversions::get_conversion_cost(&values[position], &parameter.ty),
            };
            if let Some(cost) = supplied_parameters.iter().enumerate().map(cost).sum::<Option<u32>>()
                && supplied_parameters.len() == arguments.len()
                && omitted_parameters.iter().all(|parameter| parameter.initializer.is_some())
            {
                viable_overloads
                    .push((2 * cost + u32::from(!overload.mangled_template_arguments.is_empty()), overload));
            }
        }
        viable_overloads.sort_by_key(|(cost, _)| *cost);
        if let [(cost, first), (second_cost, second), ..] = &viable_overloads[..]
            && cost == second_cost
            && [first, second].iter().all(|overload| !self.index.declarations[overload.declaration_index].is_builtin())
        {
            return Err(SemanticError::AmbiguousCall { name: name.text.to_owned() }.with_span(name.span));
        }
        Ok(viable_overloads.into_iter().next())
    }

    /// Deduces the template arguments of declaration `index` from `raw_arguments` and their decayed `values`. Returns
    /// `None` if deduction fails.
    fn deduce_overload(
        &mut self,
        index: usize,
        name: &NameRef,
        [raw_arguments, values]: [&[Expr]; 2],
    ) -> CompileResult<Option<Overload<'a>>> {
        let (template, node) = templates::split_template_declaration(self.index.get_ast(index)?)?;
        let definition = require_function(node)?;
        let mut template_arguments = self.check_template_arguments(name)?;
        let explicit_count = template_arguments.len();
        if explicit_count > template.len() {
            return Ok(None);
        }
        template_arguments.resize(template.len(), None);
        if template[explicit_count..].iter().any(|parameter| matches!(parameter, TemplateParameter::Type { .. })) {
            let mut placeholders = SymbolTable::new();
            for (position, parameter) in template.iter().enumerate() {
                if let Some(parameter_name) = parameter.get_name() {
                    placeholders.insert(
                        parameter_name.text.clone(),
                        template_arguments[position].clone().unwrap_or(Symbol::Type(CType::Placeholder(position))),
                    );
                }
            }
            for (position, parameter) in self
                .run_in_file_scope(index, placeholders, |this| this.check_parameters(definition))?
                .iter()
                .enumerate()
            {
                let argument = if parameter.is_reference { raw_arguments.get(position) } else { values.get(position) };
                let Some(argument) = argument else { continue };
                let is_consistent =
                    templates::deduce_template_arguments(&parameter.ty, &argument.ty, &mut template_arguments);
                if !is_consistent {
                    return Ok(None);
                }
            }
        }
        let (scope, mangled_template_arguments) = self.run_in_file_scope(index, SymbolTable::new(), |this| {
            this.bind_template_parameters(template, template_arguments, name)
        })?;
        let parameters = self.run_in_file_scope(index, scope.clone(), |this| this.check_parameters(definition))?;
        Ok(Some(Overload {
            declaration_index: index,
            definition,
            template_scope: scope,
            mangled_template_arguments,
            parameters,
        }))
    }

    /// Checks the return type and the name of `definition`.
    fn check_function_declarator(&mut self, definition: &'a FunctionDefinition) -> CompileResult<Declarator<'a>> {
        let base = self.check_specifiers(&definition.specifiers)?;
        self.apply_declarator(base, &definition.declarator)
    }

    fn check_parameters(&mut self, definition: &'a FunctionDefinition) -> CompileResult<Vec<Declarator<'a>>> {
        let mut parameters = Vec::new();
        for node in self.check_function_declarator(definition)?.parameters.unwrap_or_default() {
            let mut parameter = self.check_parameter(node)?;
            if let CType::Array(element, _) = &parameter.ty
                && !parameter.is_reference
            {
                parameter.ty = CType::Pointer(element.clone(), std::mem::take(&mut parameter.qualifiers));
            }
            if parameter.ty != CType::Void {
                parameters.push(parameter);
            }
        }
        Ok(parameters)
    }

    /// Instantiates the function `name`, which must not be overloaded, and returns its ID.
    pub(super) fn resolve_unique_function(&mut self, name: &NameRef) -> CompileResult<FunctionId> {
        let overload = match self.find_candidate_declarations(name, true)[..] {
            [] => return Err(SemanticError::UnknownFunction { name: name.text.to_owned() }.with_span(name.span)),
            [index] => self.deduce_overload(index, name, [&[]; 2])?,
            [.., last] => {
                return Err(SemanticError::OverloadedEntryPoint { name: name.text.to_owned() }
                    .with_span(self.index.declarations[last].tokens[0].span));
            }
        };
        let Some(overload) = overload else {
            return Err(SemanticError::TooManyTemplateArguments { name: name.text.to_owned() }.with_span(name.span));
        };
        Ok(self.instantiate_function(&overload, name.text)?.function_index)
    }

    /// Returns the built-in function `name` whose parameter types match `arguments` exactly.
    pub(super) fn resolve_builtin_function(
        &mut self,
        name: &str,
        arguments: &[Expr],
        span: Span,
    ) -> CompileResult<Option<FunctionId>> {
        let best_overload =
            self.resolve_overload(&NameRef::new_unqualified(name, span), arguments)?.filter(|(cost, _)| *cost <= 1);
        best_overload.map(|(_, overload)| Ok(self.instantiate_function(&overload, name)?.function_index)).transpose()
    }

    fn instantiate_function(&mut self, overload: &Overload<'a>, name: &str) -> CompileResult<Callee> {
        let instance = (overload.declaration_index, overload.mangled_template_arguments.clone());
        if let Some(cached) = self.function_cache.get(&instance) {
            return cached.clone();
        }
        let definition = overload.definition;
        let keywords = definition.specifiers.keywords;
        let execution_space = if keywords.contains(Specifier::Global) {
            ExecutionSpace::Kernel
        } else if keywords.contains(Specifier::Device) || keywords.contains(Specifier::Constexpr) {
            ExecutionSpace::Device
        } else {
            ExecutionSpace::Host
        };
        let callee = self.run_in_file_scope(overload.declaration_index, overload.template_scope.clone(), |this| {
            let Declarator { ty, qualifiers, is_reference, span, .. } = this.check_function_declarator(definition)?;
            let FunctionBody::Block(body) = &definition.body else {
                return Err(UnsupportedConstruct::DefaultedFunction.with_span(span));
            };
            if execution_space == ExecutionSpace::Kernel && ty != CType::Void {
                return Err(SemanticError::NonVoidKernel.with_span(span));
            }
            if this.program.functions.len() >= MAX_FUNCTIONS {
                return Err(SemanticError::TooManyFunctions { limit: MAX_FUNCTIONS }.with_span(span));
            }
            let result = if is_reference { ty.into_pointer(qualifiers) } else { ty };
            let (parameter_count, max_block_threads) =
                (overload.parameters.len(), this.evaluate_launch_bounds(definition)?);
            let function = IrFunction {
                parameter_count,
                has_implicit_return: name == MAIN_FUNCTION,
                max_block_threads,
                ..IrFunction::new(name, execution_space, result, span)
            };
            let callee = Callee {
                function_index: this.program.functions.push(function.clone()),
                returns_reference: is_reference,
            };
            this.function_cache.insert(instance.clone(), Ok(callee));
            (this.context.function, this.context.returns_reference) = (Some(function), is_reference);
            this.function_stack.push(callee.function_index);
            let body_result = this.check_function_body(callee.function_index, &overload.parameters, body);
            this.function_stack.pop();
            body_result.map(|()| callee)
        });
        self.function_cache.insert(instance, callee.clone());
        callee
    }

    /// Returns the maximum block size in the `__launch_bounds__` of `definition`.
    fn evaluate_launch_bounds(&mut self, definition: &FunctionDefinition) -> CompileResult<Option<u32>> {
        let Some(argument) = &definition.specifiers.attributes.max_block_threads else { return Ok(None) };
        Ok(u32::try_from(self.evaluate_constant_number(argument)?.to_i128()).ok().filter(|threads| *threads > 0))
    }

    fn check_function_body(
        &mut self,
        function_id: FunctionId,
        parameters: &[Declarator],
        body: &AstBlock,
    ) -> CompileResult<()> {
        self.context.scopes.push(SymbolTable::new());
        for parameter in parameters {
            let (_, lvalue) = self.declare_local(parameter)?;
            self.bind_symbol(&parameter.name, Symbol::Value(lvalue));
        }
        let body = self.check_statements(&body.statements)?;
        if let Some(function) = self.context.function.take() {
            let result =
                if matches!(function.return_type, CType::Placeholder(_)) { CType::Void } else { function.return_type };
            self.program.functions[function_id] = IrFunction { body, return_type: result, ..function };
            super::missing_values::check_missing_values(&self.program.functions[function_id])?;
        }
        Ok(())
    }
}
