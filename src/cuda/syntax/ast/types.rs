//! Declaration specifiers, type specifiers and declarators.

use super::{AstDeclaration, AstExpr, Identifier, QualifiedName};
use crate::cuda::error::Span;
use crate::cuda::ir::types::CScalar;

/// A keyword that qualifies a declaration.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Specifier {
    Const,
    Volatile,
    Constexpr,
    Static,
    Extern,
    Typedef,
    Inline,
    Virtual,
    Explicit,
    Friend,
    Mutable,
    ThreadLocal,
    Global,
    Device,
    Host,
    Shared,
    Constant,
    Managed,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct SpecifierSet(u32);

/// The attributes that affect semantics. The parser discards all other attributes.
#[derive(Clone, Debug, Default)]
pub struct AstAttributes {
    /// The argument of `alignas` or `__attribute__((aligned))`.
    pub alignment: Option<Box<AstExpr>>,
    /// Whether `__attribute__((packed))` or `#pragma pack` applies.
    pub is_packed: bool,
    /// The first argument of `__launch_bounds__`.
    pub max_block_threads: Option<Box<AstExpr>>,
}

/// The part of a declaration before its declarators: `static const float`.
#[derive(Clone, Debug)]
pub struct DeclarationSpecifiers {
    /// `None` for a constructor, a destructor or a conversion function.
    pub ty: Option<TypeSpecifier>,
    pub keywords: SpecifierSet,
    pub attributes: AstAttributes,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum TypeSpecifier {
    Void,
    /// An arithmetic type, such as `unsigned long long`.
    Scalar(CScalar),
    Auto,
    Decltype(Box<AstExpr>),
    Named(Box<QualifiedName>),
    /// `struct name`, without a body.
    Elaborated {
        keyword: RecordKeyword,
        name: Box<QualifiedName>,
    },
    Record(Box<RecordDefinition>),
    Enum(Box<EnumDefinition>),
}

/// A type without a declared name, as in a cast: `const float*`.
#[derive(Clone, Debug)]
pub struct AstType {
    pub specifiers: DeclarationSpecifiers,
    pub declarator: AstDeclarator,
}

/// A declared name with its pointer, array and function derivations, such as `*name[4]`.
#[derive(Clone, Debug, Default)]
pub struct AstDeclarator {
    pub name: DeclaratorName,
    /// Ordered as they apply to the specifiers' type: `*name[4]` has a pointer derivation, then an array derivation.
    pub derivations: Vec<Derivation>,
}

#[derive(Clone, Debug, Default)]
pub enum DeclaratorName {
    #[default]
    Abstract,
    Named(Box<QualifiedName>),
    /// `auto [first, second]`
    StructuredBinding {
        names: Vec<Identifier>,
        span: Span,
    },
}

/// An operator that derives a pointer, reference, array or function type from another type.
#[derive(Clone, Debug)]
pub struct Derivation {
    pub kind: DerivationKind,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum DerivationKind {
    Pointer {
        qualifiers: SpecifierSet,
    },
    /// `Class::*`
    MemberPointer,
    /// `&` or `&&`
    Reference,
    Array {
        length: Option<AstExpr>,
    },
    Function(FunctionSignature),
}

/// `(parameters) qualifiers -> trailing_return_type`
#[derive(Clone, Debug, Default)]
pub struct FunctionSignature {
    pub parameters: Vec<AstParameter>,
    /// The keywords after the parameters, such as a member function's `const`.
    pub qualifiers: SpecifierSet,
    pub trailing_return_type: Option<Box<AstType>>,
}

#[derive(Clone, Debug)]
pub struct AstParameter {
    pub specifiers: DeclarationSpecifiers,
    pub declarator: AstDeclarator,
    /// Whether the parameter is a pack, declared with `...`.
    pub is_pack: bool,
    pub default_value: Option<AstExpr>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum RecordKeyword {
    Struct,
    Class,
    Union,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum AccessSpecifier {
    Public,
    Protected,
    Private,
}

/// `struct name : bases { members }`. The `name` of a template specialization has template arguments.
#[derive(Clone, Debug)]
pub struct RecordDefinition {
    pub keyword: RecordKeyword,
    pub name: Option<QualifiedName>,
    pub attributes: AstAttributes,
    pub bases: Vec<BaseClass>,
    pub members: Vec<MemberDeclaration>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct BaseClass {
    pub access: AccessSpecifier,
    pub is_virtual: bool,
    pub name: QualifiedName,
}

#[derive(Clone, Debug)]
pub struct MemberDeclaration {
    /// The access specifier in effect at `declaration`.
    pub access: AccessSpecifier,
    pub declaration: AstDeclaration,
}

/// `enum class name : underlying_type { enumerators }`
#[derive(Clone, Debug)]
pub struct EnumDefinition {
    pub is_scoped: bool,
    pub name: Option<QualifiedName>,
    pub underlying_type: Option<DeclarationSpecifiers>,
    /// `None` if the `enum` has no body.
    pub enumerators: Option<Vec<Enumerator>>,
}

#[derive(Clone, Debug)]
pub struct Enumerator {
    pub name: Identifier,
    pub value: Option<AstExpr>,
}

impl SpecifierSet {
    pub fn insert(&mut self, specifier: Specifier) {
        self.0 |= 1 << specifier as u32;
    }

    pub fn contains(self, specifier: Specifier) -> bool {
        self.0 & (1 << specifier as u32) != 0
    }

    pub fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl AstType {
    /// Returns the type's name if the type has no specifier keywords and no derivations.
    pub fn as_name(&self) -> Option<&QualifiedName> {
        let is_bare = self.declarator.derivations.is_empty() && self.specifiers.keywords == SpecifierSet::default();
        match &self.specifiers.ty {
            Some(TypeSpecifier::Named(name)) if is_bare => Some(name),
            _ => None,
        }
    }
}

impl AstDeclarator {
    pub fn get_name(&self) -> Option<&QualifiedName> {
        if let DeclaratorName::Named(name) = &self.name { Some(name) } else { None }
    }

    /// Returns the signature if the declarator declares a function. Returns `None` otherwise, including for a function
    /// pointer.
    pub fn get_signature(&self) -> Option<&FunctionSignature> {
        if let DerivationKind::Function(signature) = &self.derivations.last()?.kind { Some(signature) } else { None }
    }
}
