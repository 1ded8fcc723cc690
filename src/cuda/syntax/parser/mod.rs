//! A recursive-descent parser for C++ and CUDA, over the preprocessor's tokens.
//!
//! It has two modes. `skim` splits a file into top-level declarations and finds their names without parsing their
//! contents. The other modules parse one declaration into an AST, on demand from semantic analysis.
//!
//! The parser never backtracks. `lookahead` resolves ambiguities from the `NameKind` of each name and a bounded scan of
//! the following tokens.

mod attributes;
mod cursor;
mod declarations;
mod declarators;
mod expressions;
mod keywords;
mod lambdas;
mod lookahead;
mod names;
mod primary;
mod records;
mod skim;
mod specifiers;
mod statements;
#[cfg(test)]
mod tests;

use std::collections::HashMap;
use std::rc::Rc;

pub(super) use skim::{SkimmedDeclaration, SkimmedItem, skim_file};

use super::SyntaxError;
use super::ast::{AstDeclaration, AstExpr};
use super::index::DeclarationIndex;
use super::index::NameKind;
use super::lexer::CudaToken;
use crate::cuda::error::{CompileResult, Span};

/// Maximum height of an AST. The parser and every later stage recurse over it.
const MAX_SYNTAX_DEPTH: usize = 256;

/// The kind of scope that contains a declaration.
#[derive(Clone, Copy, PartialEq)]
enum DeclarationContext {
    File,
    Class,
    Block,
}

struct Parser<'a> {
    tokens: &'a [CudaToken],
    /// For each bracket in `tokens`, the index of the matching bracket.
    matching_bracket_indices: Vec<Option<usize>>,
    /// The index of the current token.
    position: usize,
    /// The number of `>` characters consumed from the current token, if it is `>>` or `>>>`.
    consumed_angle_count: usize,
    /// The span of errors if `tokens` is empty.
    fallback_span: Span,
    /// The file's top-level names. `None` while skimming and in `#if`.
    declaration_index: Option<&'a DeclarationIndex<'a>>,
    /// The full path of the namespace that contains `tokens`.
    namespace: &'a str,
    /// The names declared in `tokens` before `position`, innermost scope last.
    scopes: Vec<HashMap<Rc<str>, NameKind>>,
    /// Whether `>` at the current position closes a template argument list instead of being an operator.
    is_in_template_arguments: bool,
    /// The number of times that `<` has followed an undeclared name, which may be a template.
    ambiguity_count: usize,
    /// The depth in the AST of the node being parsed.
    node_depth: usize,
    /// The maximum AST depth among the parsed descendants of the current node.
    max_descendant_depth: usize,
}

/// Parses `tokens` as one top-level declaration in `namespace`.
pub(super) fn parse_declaration(
    tokens: &[CudaToken],
    index: &DeclarationIndex,
    namespace: &str,
) -> CompileResult<AstDeclaration> {
    let mut parser = Parser { namespace, ..Parser::new(tokens, Some(index), Span::BUILTIN) };
    let declaration = parser.parse_declaration(DeclarationContext::File)?;
    parser.expect_end_of_input()?;
    Ok(declaration)
}

/// Parses `tokens` as one expression at file scope. `span` is the location of the error if there are no tokens.
pub fn parse_expression(tokens: &[CudaToken], index: Option<&DeclarationIndex>, span: Span) -> CompileResult<AstExpr> {
    let mut parser = Parser::new(tokens, index, span);
    let expr = parser.parse_expression()?;
    parser.expect_end_of_input()?;
    Ok(expr)
}

impl<'a> Parser<'a> {
    fn new(tokens: &'a [CudaToken], declaration_index: Option<&'a DeclarationIndex<'a>>, fallback_span: Span) -> Self {
        Self {
            tokens,
            matching_bracket_indices: cursor::match_brackets(tokens),
            position: 0,
            consumed_angle_count: 0,
            fallback_span,
            declaration_index,
            namespace: "",
            scopes: vec![HashMap::new()],
            is_in_template_arguments: false,
            ambiguity_count: 0,
            node_depth: 0,
            max_descendant_depth: 0,
        }
    }

    /// Calls `parse` with `node_depth` incremented. Every recursive cycle of the parser calls this function, which
    /// enforces `MAX_SYNTAX_DEPTH`.
    fn parse_child_node<T>(&mut self, parse: impl FnOnce(&mut Self) -> CompileResult<T>) -> CompileResult<T> {
        let outer_max_depth = std::mem::replace(&mut self.max_descendant_depth, self.node_depth);
        self.node_depth += 1;
        let result = self.increment_tree_height().and_then(|()| parse(self));
        self.node_depth -= 1;
        self.max_descendant_depth = self.max_descendant_depth.max(outer_max_depth);
        result
    }

    /// Increments `max_descendant_depth` for a new parent above the already parsed nodes, such as each `+` in `a + b +
    /// c`. Returns an error above `MAX_SYNTAX_DEPTH`.
    fn increment_tree_height(&mut self) -> CompileResult<()> {
        self.max_descendant_depth += 1;
        if self.max_descendant_depth > MAX_SYNTAX_DEPTH {
            return Err(SyntaxError::NestingTooDeep { limit: MAX_SYNTAX_DEPTH }.with_span(self.get_current_span()));
        }
        Ok(())
    }

    /// Calls `parse` with a new innermost entry in `scopes`.
    fn parse_in_new_scope<T>(&mut self, parse: impl FnOnce(&mut Self) -> CompileResult<T>) -> CompileResult<T> {
        self.scopes.push(HashMap::new());
        let result = parse(self);
        self.scopes.pop();
        result
    }

    fn declare_name(&mut self, name: &Rc<str>, kind: NameKind) {
        if let Some(scope) = self.scopes.last_mut() {
            scope.insert(name.clone(), kind);
        }
    }
}
