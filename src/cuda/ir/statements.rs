//! Statements.

use super::number::Number;
use super::{Expr, LocalId};
use crate::cuda::error::{CompileError, Span};

#[derive(Clone, Debug)]
pub struct Statement {
    pub kind: StatementKind,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum StatementKind {
    Declare {
        local: LocalId,
        initializer: Option<Expr>,
    },
    Evaluate(Expr),
    Block(Vec<Statement>),
    If {
        condition: Expr,
        then_branch: Vec<Statement>,
        else_branch: Vec<Statement>,
    },
    Loop(Box<LoopStatement>),
    Switch {
        selector: Expr,
        cases: Vec<SwitchCase>,
    },
    Break,
    Continue,
    Return {
        value: Option<Expr>,
    },
    /// A host statement that failed type checking. The error is reported only if the statement is executed.
    DeferredError(CompileError),
}

#[derive(Clone, Debug)]
pub struct LoopStatement {
    pub condition: Expr,
    /// Whether `condition` is evaluated before the first iteration: `false` for `do`-`while`.
    pub is_pre_tested: bool,
    pub body: Vec<Statement>,
    pub step: Option<Expr>,
}

#[derive(Clone, Debug)]
pub struct SwitchCase {
    /// `None` for the `default` label.
    pub label: Option<Number>,
    pub body: Vec<Statement>,
}
