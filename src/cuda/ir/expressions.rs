//! Expressions, their constructors and their properties.

use super::number::{BinaryOperator, Number, UnaryOperator};
use super::types::{CScalar, CType, CvQualifiers};
use super::{BuiltinVariable, FunctionId, GlobalId, Intrinsic, LocalId, StringId};
use crate::cuda::error::Span;

/// An expression. It owns its operands, so each occurrence in a program has a distinct address.
#[derive(Clone, Debug)]
pub struct Expr {
    pub kind: ExprKind,
    pub ty: CType,
    /// The cv-qualifiers of the designated object, if the expression is an lvalue.
    pub qualifiers: CvQualifiers,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum ExprKind {
    Number(Number),
    StringLiteral(StringId),
    Null,
    Builtin(BuiltinVariable),
    Local(LocalId),
    Global(GlobalId),
    /// Materializes `value` in `local`, and designates `local`.
    Temporary {
        local: LocalId,
        value: Box<Expr>,
    },
    Deref {
        pointer: Box<Expr>,
    },
    Member {
        record: Box<Expr>,
        member_index: usize,
    },
    /// Subscript of an array that is not accessed through a pointer.
    Element {
        array: Box<Expr>,
        index: Box<Expr>,
    },
    Address {
        lvalue: Box<Expr>,
    },
    Unary {
        op: UnaryOperator,
        operand: Box<Expr>,
    },
    Binary {
        op: BinaryOperator,
        left: Box<Expr>,
        right: Box<Expr>,
    },
    /// `pointer` advanced by `count` elements.
    PointerOffset {
        pointer: Box<Expr>,
        count: Box<Expr>,
    },
    /// `left - right`, in elements.
    PointerDifference {
        left: Box<Expr>,
        right: Box<Expr>,
    },
    /// Converts `operand` to the type of the expression.
    Convert {
        operand: Box<Expr>,
    },
    /// For a compound assignment such as `+=`, `update` holds the operator and its computation type. If `is_postfix`,
    /// the result is the old value of `target`.
    Assign {
        target: Box<Expr>,
        value: Box<Expr>,
        update: Option<(BinaryOperator, CScalar)>,
        is_postfix: bool,
    },
    Conditional {
        condition: Box<Expr>,
        then_value: Box<Expr>,
        else_value: Box<Expr>,
    },
    Comma {
        first: Box<Expr>,
        second: Box<Expr>,
    },
    /// A struct or array built from its leading members or elements. The rest are zero.
    Aggregate {
        elements: Vec<Expr>,
    },
    Call {
        callee: FunctionId,
        arguments: Vec<Expr>,
    },
    /// `kernel<<<grid, block, shared_bytes>>>(arguments)`
    Launch {
        kernel: FunctionId,
        grid: Box<Expr>,
        block: Box<Expr>,
        shared_bytes: Box<Expr>,
        arguments: Vec<Expr>,
    },
    Intrinsic {
        intrinsic: Intrinsic,
        arguments: Vec<Expr>,
    },
}

impl Expr {
    pub fn new(kind: ExprKind, ty: CType, span: Span) -> Self {
        Self { kind, ty, qualifiers: CvQualifiers::default(), span }
    }

    pub fn new_constant(number: Number, scalar: CScalar, span: Span) -> Self {
        Self::new(ExprKind::Number(number.to_type(scalar)), CType::Scalar(scalar), span)
    }

    /// Creates `op operand`, which has the type of `operand`.
    pub fn new_unary(op: UnaryOperator, operand: Self, span: Span) -> Self {
        let ty = operand.ty.clone();
        Self::new(ExprKind::Unary { op, operand: Box::new(operand) }, ty, span)
    }

    pub fn new_binary(op: BinaryOperator, left: Self, right: Self, ty: CType, span: Span) -> Self {
        Self::new(ExprKind::Binary { op, left: Box::new(left), right: Box::new(right) }, ty, span)
    }

    /// Creates a conversion of `operand` to `ty`, which has the span of `operand`.
    pub fn new_conversion(operand: Self, ty: CType) -> Self {
        let span = operand.span;
        Self::new(ExprKind::Convert { operand: Box::new(operand) }, ty, span)
    }

    /// Creates `condition ? then_value : else_value`. Both values must have the same type.
    pub fn new_conditional(condition: Self, then_value: Self, else_value: Self, span: Span) -> Self {
        let ty = then_value.ty.clone();
        let [condition, then_value, else_value] = [condition, then_value, else_value].map(Box::new);
        Self::new(ExprKind::Conditional { condition, then_value, else_value }, ty, span)
    }

    /// Creates `(first, second)`, which has the type and the span of `second`.
    pub fn new_comma(first: Self, second: Self) -> Self {
        let (ty, span) = (second.ty.clone(), second.span);
        Self::new(ExprKind::Comma { first: Box::new(first), second: Box::new(second) }, ty, span)
    }

    pub fn new_intrinsic(intrinsic: Intrinsic, arguments: Vec<Self>, ty: CType, span: Span) -> Self {
        Self::new(ExprKind::Intrinsic { intrinsic, arguments }, ty, span)
    }

    /// Replaces the expression with the result of `transform` on it.
    pub fn replace_with(&mut self, transform: impl FnOnce(Self) -> Self) {
        let placeholder = Self::new(ExprKind::Null, CType::Void, self.span);
        *self = transform(std::mem::replace(self, placeholder));
    }

    /// Returns the value of a numeric literal, or `None` for any other expression.
    pub fn as_number(&self) -> Option<Number> {
        if let ExprKind::Number(number) = self.kind { Some(number) } else { None }
    }

    /// Returns the intrinsic that the expression calls, or `None` for any other expression.
    pub fn as_intrinsic(&self) -> Option<Intrinsic> {
        if let ExprKind::Intrinsic { intrinsic, .. } = self.kind { Some(intrinsic) } else { None }
    }

    /// Returns whether the expression is a call of `intrinsic`.
    pub fn is_intrinsic(&self, intrinsic: Intrinsic) -> bool {
        self.as_intrinsic() == Some(intrinsic)
    }

    /// Returns whether the expression is the name of `local`.
    pub fn is_local(&self, local: LocalId) -> bool {
        matches!(self.kind, ExprKind::Local(id) if id == local)
    }

    /// Returns whether the expression is the name of `variable`.
    pub fn is_builtin(&self, variable: BuiltinVariable) -> bool {
        matches!(self.kind, ExprKind::Builtin(builtin) if builtin == variable)
    }

    /// Returns whether the expression designates an object in memory.
    pub fn is_lvalue(&self) -> bool {
        match &self.kind {
            ExprKind::Local(_) | ExprKind::Temporary { .. } | ExprKind::Global(_) | ExprKind::Deref { .. } => true,
            ExprKind::Member { record: base, .. } | ExprKind::Element { array: base, .. } => base.is_lvalue(),
            _ => false,
        }
    }

    /// Returns the local variable that this lvalue designates or is a subobject of.
    pub fn get_base_local(&self) -> Option<LocalId> {
        match &self.kind {
            ExprKind::Local(local) | ExprKind::Temporary { local, .. } => Some(*local),
            ExprKind::Member { record: base, .. } | ExprKind::Element { array: base, .. } => base.get_base_local(),
            _ => None,
        }
    }

    /// Returns the local variable that this operation, excluding its operands, assigns or takes the address of.
    pub fn get_modified_local(&self) -> Option<LocalId> {
        match &self.kind {
            ExprKind::Assign { target: lvalue, .. } | ExprKind::Address { lvalue } => lvalue.get_base_local(),
            _ => None,
        }
    }

    /// Returns whether the expression may modify a variable or memory. Every call is assumed to.
    pub fn has_side_effects(&self) -> bool {
        match self.kind {
            ExprKind::Assign { .. }
            | ExprKind::Call { .. }
            | ExprKind::Intrinsic { intrinsic: Intrinsic::Atomic(_), .. } => true,
            _ => self.iter_operands().any(Self::has_side_effects),
        }
    }
}
