//! Declaration nodes, at file, class and block scope.

use std::rc::Rc;

use super::{
    AstBlock, AstDeclarator, AstExpr, AstParameter, AstType, DeclarationSpecifiers, ExprList, Identifier, QualifiedName,
};
use crate::cuda::error::Span;

#[derive(Clone, Debug)]
pub struct AstDeclaration {
    pub kind: AstDeclarationKind,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum AstDeclarationKind {
    Simple(SimpleDeclaration),
    Function(Box<FunctionDefinition>),
    /// `using name = ty;`
    Alias {
        name: Identifier,
        ty: AstType,
    },
    Import(ImportDeclaration),
    /// `template <parameters> declaration`. `parameters` is empty for an explicit specialization.
    Template {
        parameters: Vec<TemplateParameter>,
        declaration: Box<AstDeclaration>,
    },
    /// `static_assert(condition, message);`. `message` is the spelling of the first string literal.
    StaticAssert {
        condition: AstExpr,
        message: Option<Rc<str>>,
    },
}

/// Variables, data members, typedefs or function prototypes. `declarators` is empty if only a `struct` or `enum` is
/// declared.
#[derive(Clone, Debug)]
pub struct SimpleDeclaration {
    pub specifiers: DeclarationSpecifiers,
    pub declarators: Vec<InitDeclarator>,
}

/// `declarator : bit_width = initializer`
#[derive(Clone, Debug)]
pub struct InitDeclarator {
    pub declarator: AstDeclarator,
    pub bit_width: Option<AstExpr>,
    pub initializer: Option<AstExpr>,
    pub span: Span,
}

/// A function, member function, constructor, destructor or operator with its body.
#[derive(Clone, Debug)]
pub struct FunctionDefinition {
    pub specifiers: DeclarationSpecifiers,
    pub declarator: AstDeclarator,
    /// A constructor's initializer list.
    pub member_initializers: Vec<MemberInitializer>,
    pub body: FunctionBody,
}

#[derive(Clone, Debug)]
pub enum FunctionBody {
    Block(AstBlock),
    /// `= default;`
    Defaulted,
    /// `= delete;`
    Deleted,
}

/// `name(arguments)` or `name{arguments}`, where `name` is a data member or a base class.
#[derive(Clone, Debug)]
pub struct MemberInitializer {
    pub name: QualifiedName,
    pub arguments: ExprList,
}

#[derive(Clone, Debug)]
pub enum ImportDeclaration {
    /// `using namespace path;`
    Namespace { path: QualifiedName },
    /// `using name;`
    Name { name: QualifiedName },
    /// `namespace alias = path;`
    NamespaceAlias { alias: Identifier, path: QualifiedName },
}

#[derive(Clone, Debug)]
pub enum TemplateParameter {
    /// `typename name = default_type`. Also represents a template template parameter.
    Type {
        name: Option<Identifier>,
        is_pack: bool,
        default_type: Option<AstType>,
    },
    Value(AstParameter),
}

impl TemplateParameter {
    pub fn get_name(&self) -> Option<&Identifier> {
        match self {
            Self::Type { name, .. } => name.as_ref(),
            Self::Value(parameter) => parameter.declarator.get_name().map(|name| &name.last_segment.identifier),
        }
    }
}
