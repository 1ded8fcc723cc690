//! Checks the definitions of structs and enums.

use super::types::{Declarator, MAX_TYPE_DEPTH, compute_type_depth, require_complete_type};
use super::{SemanticError, Symbol, TypeChecker, UnsupportedConstruct};
use crate::cuda::error::CompileResult;
use crate::cuda::ir::Expr;
use crate::cuda::ir::number::Number;
use crate::cuda::ir::types::{CScalar, CType, RecordKind};
use crate::cuda::syntax::ast::{
    AstDeclaration, AstDeclarationKind, AstDeclarator, DeclarationSpecifiers, EnumDefinition, Enumerator,
    RecordDefinition, RecordKeyword, SimpleDeclaration, Specifier,
};

const MAX_STRUCT_BYTES: u64 = 1 << 16;
const MAX_ALIGNMENT: i128 = 256;

/// The name, type and default value of a data member.
type DataMember = (String, CType, Option<Expr>);

fn classify_member_function(specifiers: &DeclarationSpecifiers, declarator: &AstDeclarator) -> UnsupportedConstruct {
    // Besides a constructor, only a conversion operator has no return type.
    let is_operator = declarator.get_name().is_some_and(|name| name.is_operator());
    if specifiers.ty.is_none() && !is_operator {
        UnsupportedConstruct::Constructor
    } else {
        UnsupportedConstruct::MemberFunction
    }
}

/// Returns the `SimpleDeclaration` of `member` if it declares only non-static data members or a nested type, and an
/// error otherwise.
fn require_data_members(member: &AstDeclaration) -> CompileResult<&SimpleDeclaration> {
    let construct = match &member.kind {
        AstDeclarationKind::Simple(simple @ SimpleDeclaration { specifiers, declarators }) => {
            match declarators.iter().find(|item| item.declarator.get_signature().is_some()) {
                _ if specifiers.keywords.contains(Specifier::Typedef) => UnsupportedConstruct::NestedDeclaration,
                Some(function) => classify_member_function(specifiers, &function.declarator),
                None if specifiers.keywords.contains(Specifier::Friend) => UnsupportedConstruct::NestedDeclaration,
                None if specifiers.keywords.contains(Specifier::Static) => UnsupportedConstruct::StaticMember,
                None if specifiers.attributes.alignment.is_some() => UnsupportedConstruct::AlignedMember,
                None => return Ok(simple),
            }
        }
        AstDeclarationKind::Function(function) => classify_member_function(&function.specifiers, &function.declarator),
        AstDeclarationKind::Template { declaration, .. } => {
            require_data_members(declaration)?;
            UnsupportedConstruct::NestedDeclaration
        }
        _ => UnsupportedConstruct::NestedDeclaration,
    };
    Err(construct.with_span(member.span))
}

impl TypeChecker<'_> {
    pub(super) fn check_record(&mut self, record: &RecordDefinition) -> CompileResult<CType> {
        if record.keyword == RecordKeyword::Union {
            return Err(UnsupportedConstruct::Union.with_span(record.span));
        }
        if let Some(base) = record.bases.first() {
            return Err(UnsupportedConstruct::Inheritance.with_span(base.name.span));
        }
        let mut members = self.check_data_members(record)?;
        if members.is_empty() {
            members.push(("nothing".to_owned(), CType::Scalar(CScalar::U8), None));
        }
        if let Some(name) = record.name.as_ref().filter(|name| name.last_segment.template_arguments.is_some()) {
            return Err(UnsupportedConstruct::TemplateSpecialization.with_span(name.span));
        }
        let alignment = self.evaluate_alignment(record)?;
        let (struct_name, kind) = match &record.name {
            Some(name) => (&**name.get_text(), RecordKind::from_struct_name(name.get_text())),
            None => ("struct", RecordKind::UnnamedStruct),
        };
        let ty = CType::new_record(struct_name, members, kind).with_min_alignment(alignment);
        if let Some(name) = &record.name {
            self.bind_symbol(name.get_text(), Symbol::Type(ty.clone()));
        }
        Ok(ty)
    }

    fn check_data_members(&mut self, record: &RecordDefinition) -> CompileResult<Vec<DataMember>> {
        let (mut members, mut byte_count) = (Vec::new(), 0);
        for member in &record.members {
            let declaration = require_data_members(&member.declaration)?;
            let base = self.check_specifiers(&declaration.specifiers)?;
            for item in &declaration.declarators {
                let Declarator { name, ty, is_reference, span, .. } =
                    self.apply_declarator(base.clone(), &item.declarator)?;
                if is_reference {
                    return Err(UnsupportedConstruct::ReferenceMember.with_span(item.span));
                }
                if item.bit_width.is_some() {
                    return Err(UnsupportedConstruct::BitField.with_span(item.span));
                }
                byte_count += u64::from(require_complete_type(&ty, span)?.get_byte_size());
                if byte_count > MAX_STRUCT_BYTES || compute_type_depth(&ty) >= MAX_TYPE_DEPTH {
                    return Err(SemanticError::StructTooLarge {
                        max_bytes: MAX_STRUCT_BYTES,
                        max_depth: MAX_TYPE_DEPTH,
                    }
                    .with_span(span));
                }
                let default_value =
                    item.initializer.as_ref().map(|value| self.check_initializer(value, &ty)).transpose()?;
                members.push((name.to_string(), ty, default_value));
            }
        }
        Ok(members)
    }

    /// Returns the minimum alignment that the attributes of `record` request.
    fn evaluate_alignment(&mut self, record: &RecordDefinition) -> CompileResult<u32> {
        let alignment = match &record.attributes.alignment {
            Some(alignment) => self.evaluate_constant_number(alignment)?.to_i128(),
            None => 1,
        };
        if record.attributes.is_packed || !(1..=MAX_ALIGNMENT).contains(&alignment) {
            return Err(SemanticError::UnsupportedAlignment.with_span(record.span));
        }
        if alignment.count_ones() != 1 {
            return Err(SemanticError::AlignmentNotPowerOfTwo.with_span(record.span));
        }
        Ok(alignment as u32)
    }

    pub(super) fn check_enum(&mut self, definition: &EnumDefinition) -> CompileResult<CType> {
        let scalar = match &definition.underlying_type {
            Some(specifiers) => self.check_specifiers(specifiers)?.ty.as_scalar().unwrap_or(CScalar::I32),
            None => CScalar::I32,
        };
        let outer_scope = self.context.scopes.last().cloned().unwrap_or_default();
        let mut next_value = Number::Integer(0);
        for Enumerator { name, value } in definition.enumerators.iter().flatten() {
            let value = value.as_ref().map_or(Ok(next_value), |value| self.evaluate_constant_number(value))?;
            if value.to_type(scalar) != value {
                let ty = CType::Scalar(scalar);
                return Err(
                    SemanticError::EnumeratorOutOfRange { name: name.text.to_string(), ty }.with_span(name.span)
                );
            }
            let symbol = Symbol::Value(Expr::new_constant(value, scalar, name.span));
            if let Some(enum_name) = &definition.name {
                self.bind_symbol(&format!("{}::{}", enum_name.get_text(), name.text).into(), symbol.clone());
            }
            self.bind_symbol(&name.text, symbol);
            next_value = Number::Integer(value.to_i128() + 1);
        }
        // The unqualified enumerators of a scoped enum are visible only inside it.
        if let Some(scope) = self.context.scopes.last_mut().filter(|_| definition.is_scoped) {
            scope.retain(|name, _| name.contains("::"));
            scope.extend(outer_scope);
        }
        if let Some(name) = &definition.name {
            self.bind_symbol(name.get_text(), Symbol::Type(CType::Scalar(scalar)));
        }
        Ok(CType::Scalar(scalar))
    }
}
