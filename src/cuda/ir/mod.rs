//! The typed intermediate representation (IR): every expression has a type, conversions are explicit, and templates are
//! instantiated.
//!
//! An [`IrProgram`] holds tables of functions, globals and string literals, and each [`IrFunction`] a table of locals.
//! Each table has its own ID type. A function body is a tree of [`Statement`]s and [`Expr`]s.

pub mod elements;
mod expressions;
mod ids;
mod intrinsics;
pub mod math;
pub mod number;
mod program;
mod statements;
mod traversal;
pub mod types;

pub use expressions::{Expr, ExprKind};
pub use ids::{FunctionId, GlobalId, IdTable, LocalId, StringId, TableId};
pub use intrinsics::{AtomicOperator, BuiltinVariable, HostIntrinsic, Intrinsic};
pub use program::{ExecutionSpace, GlobalVariable, IrFunction, IrProgram, LocalVariable, MemorySpace};
pub use statements::{LoopStatement, Statement, StatementKind, SwitchCase};
