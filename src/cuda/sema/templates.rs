//! Binds template parameters from explicit arguments, by deduction or from defaults.

use super::{NameRef, SemanticError, Symbol, SymbolTable, TypeChecker, UnsupportedConstruct, conversions};
use crate::cuda::error::CompileResult;
use crate::cuda::ir::Expr;
use crate::cuda::ir::types::CType;
use crate::cuda::syntax::ast::{
    AstDeclaration, AstDeclarationKind, AstParameter, OpaqueExpr, TemplateArgument, TemplateParameter,
};

/// Splits `node` into its template parameters (empty for a non-template) and the templated declaration.
pub fn split_template_declaration(node: &AstDeclaration) -> CompileResult<(&[TemplateParameter], &AstDeclaration)> {
    match &node.kind {
        AstDeclarationKind::Template { parameters, .. } if parameters.is_empty() => {
            Err(UnsupportedConstruct::TemplateSpecialization.with_span(node.span))
        }
        AstDeclarationKind::Template { parameters, declaration } => Ok((parameters, declaration)),
        _ => Ok((&[], node)),
    }
}

/// Unifies `parameter_type` with `argument_type`, storing deduced types in `bindings`. Returns `false` on conflicting
/// deductions.
pub fn deduce_template_arguments(
    parameter_type: &CType,
    argument_type: &CType,
    bindings: &mut [Option<Symbol>],
) -> bool {
    match (parameter_type, argument_type) {
        (CType::Placeholder(index), _) => match bindings.get_mut(*index) {
            Some(slot) => {
                let deduced = slot.get_or_insert(Symbol::Type(argument_type.clone()));
                matches!(deduced, Symbol::Type(ty) if ty == argument_type)
            }
            None => false,
        },
        (CType::Pointer(parameter_type, _), CType::Pointer(argument_type, _))
        | (CType::Array(parameter_type, _), CType::Array(argument_type, _)) => {
            deduce_template_arguments(parameter_type, argument_type, bindings)
        }
        _ => true,
    }
}

impl TypeChecker<'_> {
    /// Checks the explicit template arguments of `name`.
    pub(super) fn check_template_arguments(&mut self, name: &NameRef) -> CompileResult<Vec<Option<Symbol>>> {
        name.template_arguments.iter().map(|argument| self.check_template_argument(argument).map(Some)).collect()
    }

    fn check_template_argument(&mut self, argument: &TemplateArgument) -> CompileResult<Symbol> {
        // The parser does not resolve imports or enumerators, so name lookup determines whether `bare_name` is a type
        // or a value.
        let bare_name = match argument {
            TemplateArgument::Type(ty) => ty.as_name(),
            TemplateArgument::Value(value) => value.as_name(),
        };
        let resolved = match bare_name {
            Some(name) => self.resolve_name(&NameRef::from_ast(name)?)?,
            None => None,
        };
        let value = match (resolved, argument) {
            (Some(Symbol::Type(ty)), _) => return Ok(Symbol::Type(ty)),
            (Some(Symbol::Value(value)), _) => value,
            (None, TemplateArgument::Type(ty)) => return Ok(Symbol::Type(self.check_type(ty)?.ty)),
            (None, TemplateArgument::Value(value)) => self.check_expression(value)?,
        };
        Ok(Symbol::Value(self.fold_constant(value)?))
    }

    /// Binds `parameters` to `arguments`, and returns the resulting scope and the mangled arguments. Must run in the
    /// context of the template's declaration.
    pub(super) fn bind_template_parameters(
        &mut self,
        parameters: &[TemplateParameter],
        mut arguments: Vec<Option<Symbol>>,
        name: &NameRef,
    ) -> CompileResult<(SymbolTable, String)> {
        if arguments.len() > parameters.len() {
            return Err(SemanticError::TooManyTemplateArguments { name: name.text.to_owned() }.with_span(name.span));
        }
        arguments.resize(parameters.len(), None);
        let mut mangled_arguments = Vec::new();
        for (parameter, argument) in parameters.iter().zip(arguments) {
            let symbol = self.resolve_template_parameter(parameter, argument, name)?;
            mangled_arguments.push(match &symbol {
                Symbol::Type(ty) => ty.get_mangled_name(),
                Symbol::Value(value) => format!("{:?}", value.as_number()),
            });
            if let Some(parameter_name) = parameter.get_name() {
                self.bind_symbol(&parameter_name.text, symbol);
            }
        }
        Ok((self.context.scopes.pop().unwrap_or_default(), mangled_arguments.join(", ")))
    }

    /// Returns the symbol bound to `parameter` of the template `name`: `argument`, or the parameter's default if
    /// `argument` is `None`.
    fn resolve_template_parameter(
        &mut self,
        parameter: &TemplateParameter,
        argument: Option<Symbol>,
        name: &NameRef,
    ) -> CompileResult<Symbol> {
        match (parameter, argument) {
            (TemplateParameter::Type { is_pack: true, .. }, _) => {
                Err(UnsupportedConstruct::Opaque(OpaqueExpr::ParameterPack).with_span(name.span))
            }
            (TemplateParameter::Type { .. }, Some(Symbol::Type(ty))) => Ok(Symbol::Type(ty)),
            (TemplateParameter::Type { default_type: Some(ty), .. }, None) => Ok(Symbol::Type(self.check_type(ty)?.ty)),
            (TemplateParameter::Value(parameter), Some(Symbol::Value(value))) => {
                self.convert_template_value(parameter, value)
            }
            (TemplateParameter::Value(parameter @ AstParameter { default_value: Some(value), .. }), None) => {
                let value = self.check_expression(value)?;
                self.convert_template_value(parameter, value)
            }
            (_, None) => {
                Err(SemanticError::TooFewTemplateArguments { name: name.text.to_owned() }.with_span(name.span))
            }
            (_, Some(_)) => {
                Err(SemanticError::WrongTemplateArgumentKind { name: name.text.to_owned() }.with_span(name.span))
            }
        }
    }

    fn convert_template_value(&mut self, parameter: &AstParameter, value: Expr) -> CompileResult<Symbol> {
        let ty = self.check_parameter(parameter)?.ty;
        Ok(Symbol::Value(self.fold_constant(conversions::apply_implicit_conversion(value, &ty)?)?))
    }
}
