//! Expression nodes.

use std::ops::Range;
use std::rc::Rc;

use super::{AstBlock, AstType, FunctionSignature, Identifier, QualifiedName, SpecifierSet, TemplateParameter};
use crate::cuda::error::Span;
use crate::cuda::ir::number::{BinaryOperator, UnaryOperator};

#[derive(Clone, Debug)]
pub struct AstExpr {
    pub kind: AstExprKind,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum AstExprKind {
    /// A number or character literal.
    Number {
        spelling: Rc<str>,
    },
    /// One or more adjacent string literals, with their escape sequences decoded.
    String {
        value: String,
    },
    Bool {
        value: bool,
    },
    /// `nullptr` or `NULL_POINTER`
    Null,
    This,
    Name(Box<QualifiedName>),
    Parenthesized {
        inner: Box<AstExpr>,
    },
    Unary {
        op: PrefixOperator,
        operand: Box<AstExpr>,
    },
    /// `++` if `op` is `Add`, `--` if it is `Subtract`.
    Increment {
        op: BinaryOperator,
        is_postfix: bool,
        operand: Box<AstExpr>,
    },
    Binary {
        op: BinaryOperator,
        left: Box<AstExpr>,
        right: Box<AstExpr>,
    },
    /// `target = value`, or a compound assignment if there is an `op`.
    Assign {
        op: Option<BinaryOperator>,
        target: Box<AstExpr>,
        value: Box<AstExpr>,
    },
    Conditional {
        condition: Box<AstExpr>,
        then_value: Box<AstExpr>,
        else_value: Box<AstExpr>,
    },
    Comma {
        left: Box<AstExpr>,
        right: Box<AstExpr>,
    },
    Subscript {
        base: Box<AstExpr>,
        indices: ExprList,
    },
    /// `object.member` or `object->member`
    Member {
        object: Box<AstExpr>,
        is_arrow: bool,
        member: Box<QualifiedName>,
    },
    /// `callee(arguments)`. Includes the functional cast `T(arguments)` for a named type `T`, which semantic analysis
    /// distinguishes.
    Call {
        callee: Box<AstExpr>,
        arguments: ExprList,
    },
    Launch(Box<LaunchExpr>),
    /// `(target)operand`, `static_cast`, `reinterpret_cast` or `const_cast`.
    Cast {
        target: Box<AstType>,
        operand: Box<AstExpr>,
    },
    /// `T{arguments}`, `(T){arguments}` or `float(arguments)`
    Construct {
        ty: Box<AstType>,
        arguments: ExprList,
    },
    SizeofType {
        ty: Box<AstType>,
    },
    SizeofValue {
        operand: Box<AstExpr>,
    },
    /// A braced list, or the parenthesized initializer of a variable.
    List(ExprList),
    /// `.member = value` or `[index] = value`, in a braced list.
    Designated {
        designators: Vec<Designator>,
        value: Box<AstExpr>,
    },
    Lambda(Box<LambdaExpr>),
    /// `new (placement) ty(arguments)`. An array's length is part of `ty`.
    New {
        placement: Option<ExprList>,
        ty: Box<AstType>,
        arguments: Option<ExprList>,
    },
    Delete {
        is_array: bool,
        operand: Box<AstExpr>,
    },
    Throw {
        operand: Option<Box<AstExpr>>,
    },
    /// GCC's `({ … })`
    StatementBlock(AstBlock),
    /// A construct whose operands the AST does not represent.
    Opaque(OpaqueExpr),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum OpaqueExpr {
    /// A pack expansion, a fold expression or `sizeof...`.
    ParameterPack,
    /// `.*` or `->*`
    MemberPointer,
    /// `typeid` or `dynamic_cast`
    RuntimeTypeInformation,
    /// `alignof(T)`, or the `T` of `alignas(T)`.
    Alignof,
    Noexcept,
    /// `offsetof` or `va_arg`, which take a type as an argument.
    TypeMacro,
    /// A string literal with a prefix, a suffix or an undefined macro.
    PrefixedLiteral,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PrefixOperator {
    Plus,
    Negate,
    Not,
    Complement,
    Dereference,
    AddressOf,
}

/// Comma-separated expressions. `span` includes the brackets.
#[derive(Clone, Debug)]
pub struct ExprList {
    pub items: Vec<AstExpr>,
    /// Whether the brackets are `{}`.
    pub is_braced: bool,
    pub span: Span,
}

/// `kernel<<<configuration>>>(arguments)`
#[derive(Clone, Debug)]
pub struct LaunchExpr {
    pub kernel: AstExpr,
    pub configuration: ExprList,
    pub arguments: ExprList,
    /// The indices of the tokens of `kernel` among the tokens of the top-level declaration.
    pub kernel_token_range: Range<usize>,
    /// The indices of the tokens of `arguments` among the tokens of the top-level declaration.
    pub argument_token_range: Range<usize>,
}

#[derive(Clone, Debug)]
pub enum Designator {
    Member(Identifier),
    Index(AstExpr),
}

/// `[captures]<template_parameters>(signature) { body }`
#[derive(Clone, Debug)]
pub struct LambdaExpr {
    pub default_capture: Option<CaptureMode>,
    pub captures: Vec<LambdaCapture>,
    pub template_parameters: Vec<TemplateParameter>,
    /// `__device__`, `mutable` and `constexpr`.
    pub keywords: SpecifierSet,
    pub signature: FunctionSignature,
    pub body: AstBlock,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum CaptureMode {
    ByValue,
    ByReference,
}

#[derive(Clone, Debug)]
pub enum LambdaCapture {
    /// `this` (`mode` is `ByReference`) or `*this` (`mode` is `ByValue`).
    This {
        mode: CaptureMode,
    },
    Variable {
        mode: CaptureMode,
        name: Identifier,
        initializer: Option<AstExpr>,
    },
}

impl PrefixOperator {
    /// Returns the IR's operator for `-`, `!` and `~`.
    pub fn to_unary_operator(self) -> Option<UnaryOperator> {
        match self {
            Self::Negate => Some(UnaryOperator::Negate),
            Self::Not => Some(UnaryOperator::Not),
            Self::Complement => Some(UnaryOperator::Complement),
            Self::Plus | Self::Dereference | Self::AddressOf => None,
        }
    }

    pub fn get_spelling(self) -> &'static str {
        match self {
            Self::Plus => "+",
            Self::Negate => "-",
            Self::Not => "!",
            Self::Complement => "~",
            Self::Dereference => "*",
            Self::AddressOf => "&",
        }
    }
}

impl AstExpr {
    pub fn as_name(&self) -> Option<&QualifiedName> {
        if let AstExprKind::Name(name) = &self.kind { Some(name) } else { None }
    }

    pub fn as_string(&self) -> Option<&str> {
        if let AstExprKind::String { value } = &self.kind { Some(value) } else { None }
    }

    pub fn as_list(&self) -> Option<&ExprList> {
        if let AstExprKind::List(list) = &self.kind { Some(list) } else { None }
    }
}

impl From<ExprList> for AstExpr {
    fn from(list: ExprList) -> Self {
        Self { span: list.span, kind: AstExprKind::List(list) }
    }
}
