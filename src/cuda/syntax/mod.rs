//! Converts CUDA source text to tokens, and tokens to an index of declarations and their ASTs.

pub(super) mod ast;
mod error;
pub mod headers;
mod index;
pub mod lexer;
pub mod literal;
pub(super) mod namespaces;
pub mod parser;
pub mod preprocessor;
pub mod prescan;

pub use error::{ExpectedSyntax, SyntaxError};
pub use index::DeclarationIndex;
