//! Checks type specifiers and declarators.

use std::rc::Rc;
use std::sync::Arc;

use super::{NameRef, SemanticError, Symbol, TypeChecker, UnsupportedConstruct};
use crate::cuda::error::{CompileResult, Span};
use crate::cuda::ir::number::Number;
use crate::cuda::ir::types::{CType, CvQualifiers};
use crate::cuda::syntax::ast::{
    AstDeclarator, AstExpr, AstParameter, AstType, DeclarationSpecifiers, DeclaratorName, Derivation, DerivationKind,
    FunctionSignature, OpaqueExpr, QualifiedName, RecordKeyword, Specifier, SpecifierSet, TypeSpecifier,
};

const MAX_ARRAY_BYTES: u64 = 1 << 30;
/// Maximum nesting depth of pointer, array and struct types.
pub const MAX_TYPE_DEPTH: usize = 16;

/// A checked declarator: the name, type and initializer of one declared entity.
#[derive(Clone)]
pub struct Declarator<'n> {
    /// Empty for an abstract declarator.
    pub name: Rc<str>,
    pub ty: CType,
    pub qualifiers: CvQualifiers,
    pub is_reference: bool,
    pub span: Span,
    pub initializer: Option<&'n AstExpr>,
    /// The parameters of a function, for which `ty` is the return type.
    pub parameters: Option<&'n [AstParameter]>,
}

fn to_cv_qualifiers(keywords: SpecifierSet) -> CvQualifiers {
    CvQualifiers {
        is_const: keywords.contains(Specifier::Const) || keywords.contains(Specifier::Constexpr),
        is_volatile: keywords.contains(Specifier::Volatile),
    }
}

pub fn compute_type_depth(ty: &CType) -> usize {
    match ty {
        CType::Pointer(inner, _) | CType::Array(inner, _) => 1 + compute_type_depth(inner),
        // A member's pointee is not counted, which keeps the cost proportional to the struct's size.
        _ => ty
            .get_members()
            .iter()
            .map(|member| 1 + compute_type_depth(member.ty.get_pointee().map_or(&member.ty, |_| &CType::Void)))
            .max()
            .unwrap_or(0),
    }
}

impl TypeChecker<'_> {
    /// Checks the type and the qualifiers that precede the declarators of a declaration.
    pub(super) fn check_specifiers<'n>(&mut self, specifiers: &DeclarationSpecifiers) -> CompileResult<Declarator<'n>> {
        let Some(type_specifier) = &specifiers.ty else {
            return Err(SemanticError::MissingType.with_span(specifiers.span));
        };
        Ok(Declarator {
            name: "".into(),
            ty: self.check_type_specifier(type_specifier)?,
            qualifiers: to_cv_qualifiers(specifiers.keywords),
            is_reference: false,
            span: specifiers.span,
            initializer: None,
            parameters: None,
        })
    }

    pub(super) fn check_type<'n>(&mut self, ty: &'n AstType) -> CompileResult<Declarator<'n>> {
        let base = self.check_specifiers(&ty.specifiers)?;
        self.apply_declarator(base, &ty.declarator)
    }

    pub(super) fn check_parameter<'n>(&mut self, parameter: &'n AstParameter) -> CompileResult<Declarator<'n>> {
        if parameter.is_pack {
            return Err(UnsupportedConstruct::Opaque(OpaqueExpr::ParameterPack).with_span(parameter.specifiers.span));
        }
        let base = self.check_specifiers(&parameter.specifiers)?;
        self.apply_declarator(
            Declarator { initializer: parameter.default_value.as_ref(), ..base },
            &parameter.declarator,
        )
    }

    /// Applies the derivations and the name of `declarator` to `current`.
    pub(super) fn apply_declarator<'n>(
        &mut self,
        mut current: Declarator<'n>,
        declarator: &'n AstDeclarator,
    ) -> CompileResult<Declarator<'n>> {
        for derivation in &declarator.derivations {
            current = self.apply_derivation(current, derivation)?;
            if compute_type_depth(&current.ty) > MAX_TYPE_DEPTH {
                return Err(SemanticError::TypeTooDeep { limit: MAX_TYPE_DEPTH }.with_span(derivation.span));
            }
        }
        match &declarator.name {
            DeclaratorName::Abstract => Ok(current),
            DeclaratorName::Named(name) if !name.scopes.is_empty() && current.parameters.is_none() => {
                Err(UnsupportedConstruct::QualifiedVariable.with_span(name.span))
            }
            DeclaratorName::Named(name) if name.last_segment.template_arguments.is_some() => {
                Err(UnsupportedConstruct::TemplateSpecialization.with_span(name.span))
            }
            DeclaratorName::Named(name) => {
                Ok(Declarator { name: name.get_text().clone(), span: name.last_segment.identifier.span, ..current })
            }
            DeclaratorName::StructuredBinding { span, .. } => {
                Err(UnsupportedConstruct::StructuredBinding.with_span(*span))
            }
        }
    }

    fn apply_derivation<'n>(
        &mut self,
        current: Declarator<'n>,
        Derivation { kind, span }: &'n Derivation,
    ) -> CompileResult<Declarator<'n>> {
        Ok(match kind {
            _ if current.parameters.is_some() => return Err(UnsupportedConstruct::FunctionPointer.with_span(*span)),
            DerivationKind::MemberPointer => {
                return Err(UnsupportedConstruct::Opaque(OpaqueExpr::MemberPointer).with_span(*span));
            }
            DerivationKind::Reference => Declarator { is_reference: true, ..current },
            DerivationKind::Function(signature) => {
                Declarator { parameters: Some(&signature.parameters), ..self.resolve_return_type(current, signature) }
            }
            _ if matches!(current.ty, CType::Array(_, 0)) => {
                return Err(SemanticError::MissingRowLength.with_span(*span));
            }
            DerivationKind::Pointer { qualifiers } => {
                let ty = current.ty.into_pointer(current.qualifiers);
                Declarator { ty, qualifiers: to_cv_qualifiers(*qualifiers), ..current }
            }
            DerivationKind::Array { length } => {
                let length = length.as_ref().map(|length| self.evaluate_constant_number(length)).transpose();
                let length = length
                    .map_err(|error| SemanticError::InvalidArrayLength { cause: error.kind }.with_span(error.span))?;
                Declarator { ty: build_array_type(current.ty, length, *span)?, ..current }
            }
        })
    }

    /// Returns the trailing return type of `signature`, or else `leading_type`. If the trailing type cannot be checked
    /// here (such as a `decltype` of the parameters), the leading `auto` is later deduced from the `return` statement.
    fn resolve_return_type<'n>(
        &mut self,
        leading_type: Declarator<'n>,
        signature: &'n FunctionSignature,
    ) -> Declarator<'n> {
        match &signature.trailing_return_type {
            Some(trailing_type) if !matches!(trailing_type.specifiers.ty, Some(TypeSpecifier::Decltype(_))) => {
                self.check_type(trailing_type).unwrap_or(leading_type)
            }
            _ => leading_type,
        }
    }

    /// Returns the type that `specifier` names or defines.
    fn check_type_specifier(&mut self, specifier: &TypeSpecifier) -> CompileResult<CType> {
        match specifier {
            TypeSpecifier::Void => Ok(CType::Void),
            TypeSpecifier::Scalar(scalar) => Ok(CType::Scalar(*scalar)),
            TypeSpecifier::Auto => Ok(CType::Placeholder(0)),
            TypeSpecifier::Decltype(operand) => Ok(self.check_expression(operand)?.ty),
            TypeSpecifier::Elaborated { keyword: RecordKeyword::Union, name } => {
                Err(UnsupportedConstruct::Union.with_span(name.span))
            }
            TypeSpecifier::Named(name) | TypeSpecifier::Elaborated { name, .. } => self.resolve_type_name(name),
            TypeSpecifier::Record(record) => self.check_record(record),
            TypeSpecifier::Enum(definition) => self.check_enum(definition),
        }
    }

    fn resolve_type_name(&mut self, name: &QualifiedName) -> CompileResult<CType> {
        let name = NameRef::from_ast(name)?;
        match self.resolve_name(&name)? {
            Some(Symbol::Type(ty)) => Ok(ty),
            _ => Err(self.make_unknown_type_error(&name)),
        }
    }
}

/// Returns `ty`, or an error if it is incomplete.
pub fn require_complete_type(ty: &CType, span: Span) -> CompileResult<&CType> {
    match ty {
        CType::Void | CType::Placeholder(_) | CType::Array(_, 0) => {
            Err(SemanticError::IncompleteType { ty: ty.clone() }.with_span(span))
        }
        CType::Array(element, _) => require_complete_type(element, span).map(|_| ty),
        _ => Ok(ty),
    }
}

/// Builds an array type. If `length` is `None`, the initializer determines the length later.
pub fn build_array_type(element: CType, length: Option<Number>, span: Span) -> CompileResult<CType> {
    let length = match length {
        None => 0,
        Some(Number::Integer(length @ 1..)) => length,
        Some(_) => return Err(SemanticError::NonPositiveArrayLength.with_span(span)),
    };
    if length * i128::from(element.get_byte_size()) > MAX_ARRAY_BYTES.into() {
        return Err(SemanticError::ArrayTooLarge { limit: MAX_ARRAY_BYTES }.with_span(span));
    }
    Ok(CType::Array(Arc::new(element), length as u32))
}
