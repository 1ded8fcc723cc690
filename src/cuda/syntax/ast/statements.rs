//! Statement nodes.

use super::{AstDeclaration, AstExpr, AstParameter, Identifier, SimpleDeclaration};
use crate::cuda::error::{CompileError, Span};

#[derive(Clone, Debug)]
pub struct AstStatement {
    pub kind: AstStatementKind,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum AstStatementKind {
    Empty,
    Expression(AstExpr),
    Declaration(Box<AstDeclaration>),
    Block(AstBlock),
    If {
        is_constexpr: bool,
        condition: AstCondition,
        then_branch: Box<AstStatement>,
        else_branch: Option<Box<AstStatement>>,
    },
    For {
        initializer: Box<AstStatement>,
        condition: Option<AstCondition>,
        step: Option<AstExpr>,
        body: Box<AstStatement>,
    },
    /// `for (variable : range) body`
    RangeFor {
        variable: Box<SimpleDeclaration>,
        range: AstExpr,
        body: Box<AstStatement>,
    },
    While {
        condition: AstCondition,
        body: Box<AstStatement>,
    },
    DoWhile {
        body: Box<AstStatement>,
        condition: AstCondition,
    },
    Switch {
        selector: AstCondition,
        body: Box<AstStatement>,
    },
    /// `case label:`, or `default:` if `label` is `None`. `body` holds the statements before the next `case` or
    /// `default`.
    Case {
        label: Option<AstExpr>,
        body: Vec<AstStatement>,
    },
    Break,
    Continue,
    Return {
        value: Option<AstExpr>,
    },
    Goto {
        label: Identifier,
    },
    Labeled {
        label: Identifier,
        statement: Box<AstStatement>,
    },
    Try {
        body: AstBlock,
        handlers: Vec<CatchClause>,
    },
    /// `asm(…);`
    InlineAssembly,
    /// A statement that failed to parse and whose syntax depends on a name that the file does not declare.
    Unparsed {
        error: CompileError,
        identifiers: Vec<Identifier>,
    },
}

/// `{ statements }`
#[derive(Clone, Debug)]
pub struct AstBlock {
    pub statements: Vec<AstStatement>,
}

/// The controlling clause of an `if`, a `switch` or a loop.
#[derive(Clone, Debug)]
pub struct AstCondition {
    /// The first statement in `if (initializer; value)`.
    pub initializer: Option<Box<AstStatement>>,
    pub value: ConditionValue,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum ConditionValue {
    Expression(AstExpr),
    Declaration(Box<SimpleDeclaration>),
}

/// `catch (parameter) { body }`. `catch (...)` has no `parameter`.
#[derive(Clone, Debug)]
pub struct CatchClause {
    pub parameter: Option<AstParameter>,
    pub body: AstBlock,
}
