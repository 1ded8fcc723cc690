//! Identifiers, qualified names and template arguments.

use std::rc::Rc;

use super::{AstExpr, AstType};
use crate::cuda::error::Span;
use crate::cuda::syntax::namespaces::NamespaceQualifier;

/// An identifier, an operator function's name such as `operator+`, or a destructor's name such as `~Tile`.
#[derive(Clone, Debug)]
pub struct Identifier {
    pub text: Rc<str>,
    /// Whether the name starts with the keyword `operator`.
    pub is_operator: bool,
    pub span: Span,
}

/// `identifier` or `identifier<template_arguments>`
#[derive(Clone, Debug)]
pub struct NameSegment {
    pub identifier: Identifier,
    pub template_arguments: Option<Vec<TemplateArgument>>,
}

/// A name with optional scopes, such as `a::b<int>::c`.
#[derive(Clone, Debug)]
pub struct QualifiedName {
    /// Whether the name starts with `::`.
    pub is_absolute: bool,
    /// The segments before `last_segment`, outermost first.
    pub scopes: Vec<NameSegment>,
    pub last_segment: NameSegment,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum TemplateArgument {
    Type(AstType),
    Value(AstExpr),
}

impl QualifiedName {
    /// Returns the identifier of the last segment.
    pub fn get_text(&self) -> &Rc<str> {
        &self.last_segment.identifier.text
    }

    /// Returns whether the last segment names an operator function or a conversion function.
    pub fn is_operator(&self) -> bool {
        self.last_segment.identifier.is_operator
    }

    pub fn iter_segments(&self) -> impl Iterator<Item = &NameSegment> {
        self.scopes.iter().chain([&self.last_segment])
    }

    /// Returns the path before the last segment.
    pub fn to_qualifier(&self) -> NamespaceQualifier<'_> {
        let segments = self.scopes.iter().map(|scope| &*scope.identifier.text).collect();
        NamespaceQualifier { segments, is_absolute: self.is_absolute }
    }
}
