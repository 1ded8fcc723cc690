//! The abstract syntax tree (AST) of one C++ declaration. Nodes store the span of their tokens.
//!
//! The AST also represents unsupported constructs, so that semantic analysis can name them in its errors.

#![allow(dead_code, reason = "semantic analysis does not read the fields of the constructs that it rejects")]

mod declarations;
mod expressions;
mod names;
mod statements;
mod types;
mod visit;

pub use declarations::*;
pub use expressions::*;
pub use names::*;
pub use statements::*;
pub use types::*;
pub use visit::AstNode;
