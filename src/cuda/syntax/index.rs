//! The index of a file's top-level declarations by name. Declarations are parsed lazily, so code that the launch does
//! not use may contain unsupported C++.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::rc::Rc;

use super::ast::AstDeclaration;
use super::lexer::CudaToken;
use super::namespaces::{LookupScope, NamespaceQualifier, NamespaceTable, join_path};
use super::parser::{self, SkimmedDeclaration, SkimmedItem};
use crate::cuda::error::{CompileResult, Span};
use crate::cuda::ir::types::CType;

/// The category of a name, used to disambiguate the grammar. If one scope declares a name twice, the variant listed
/// first takes precedence.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum NameKind {
    /// A variable, a parameter or an enumerator.
    Value,
    /// A type, a class template or an alias template.
    Type,
    /// A function template or a variable template.
    Template,
    /// A function, or a variable with a parenthesized initializer: skimming does not distinguish them.
    Function,
    Undeclared,
}

pub struct DeclaredName {
    pub text: Rc<str>,
    pub kind: NameKind,
}

/// An occurrence of `kernel<<<` or `kernel<template_arguments><<<`.
pub struct LaunchReference<'a> {
    pub kernel_name: &'a str,
    pub template_arguments: Option<&'a [CudaToken]>,
}

pub struct IndexedDeclaration<'a> {
    /// The tokens of the declaration. Never empty.
    pub tokens: &'a [CudaToken],
    /// The full path of the enclosing namespace.
    pub namespace: String,
    pub names: Vec<DeclaredName>,
    pub is_function_definition: bool,
    pub launches: Vec<LaunchReference<'a>>,
    ast: OnceCell<CompileResult<AstDeclaration>>,
}

#[derive(Default)]
pub struct DeclarationIndex<'a> {
    pub declarations: Vec<IndexedDeclaration<'a>>,
    pub namespaces: NamespaceTable,
    /// For each name, the indices of its declarations, with the kind that each declares.
    declarations_by_name: HashMap<Rc<str>, Vec<(usize, NameKind)>>,
}

impl NameKind {
    pub fn may_be_type(self) -> bool {
        matches!(self, Self::Type | Self::Undeclared)
    }
}

impl IndexedDeclaration<'_> {
    /// Returns whether the token `keyword` precedes the declaration's first `{`.
    pub fn has_keyword(&self, keyword: &str) -> bool {
        self.tokens.iter().take_while(|token| !token.has_text("{")).any(|token| token.has_text(keyword))
    }

    pub fn has_launch(&self, kernel_name: &str) -> bool {
        self.launches.iter().any(|launch| launch.kernel_name == kernel_name)
    }

    pub fn get_span(&self) -> Span {
        self.tokens[0].span.extend_span(self.tokens[self.tokens.len() - 1].span)
    }

    /// Returns whether the declaration is part of the built-in library.
    pub fn is_builtin(&self) -> bool {
        self.tokens[0].span == Span::BUILTIN
    }
}

impl<'a> DeclarationIndex<'a> {
    pub fn from_tokens(tokens: &'a [CudaToken]) -> Self {
        let (mut index, mut open_namespaces) = (Self::default(), Vec::new());
        for item in parser::skim_file(tokens) {
            let mut namespace: String = open_namespaces.last().cloned().unwrap_or_default();
            match item {
                SkimmedItem::OpenNamespace { path, is_inline } => {
                    for name in path {
                        namespace = index.namespaces.declare_namespace(&namespace, name, is_inline);
                    }
                    open_namespaces.push(namespace);
                }
                SkimmedItem::CloseNamespace => {
                    open_namespaces.pop();
                }
                SkimmedItem::Import(declaration) => {
                    let scope = LookupScope { namespace: &namespace, local_imports: &[] };
                    let import = index.namespaces.resolve_import(&declaration, scope);
                    index.namespaces.imports.extend(import);
                }
                SkimmedItem::Declaration(declaration) => index.add_declaration(declaration, namespace),
            }
        }
        index
    }

    fn add_declaration(&mut self, declaration: SkimmedDeclaration<'a>, mut namespace: String) {
        let SkimmedDeclaration { tokens, names, is_function_definition: is_function, qualifier, launches } =
            declaration;
        if !qualifier.is_empty() {
            namespace = join_path(&namespace, &qualifier.join("::"));
        }
        let position = self.declarations.len();
        for name in &names {
            let entries = self.declarations_by_name.entry(name.text.clone()).or_default();
            if entries.last().is_none_or(|(previous, _)| *previous != position) {
                entries.push((position, name.kind));
            }
        }
        let ast = OnceCell::new();
        self.declarations.push(IndexedDeclaration {
            tokens,
            namespace,
            names,
            is_function_definition: is_function,
            launches,
            ast,
        });
    }

    /// Returns the function definitions (if `is_function`) or other declarations of `name`, with built-in ones last.
    pub fn find_declarations_by_name(&self, name: &str, is_function: bool) -> Vec<usize> {
        let mut indices: Vec<_> =
            self.declarations_by_name.get(name).into_iter().flatten().map(|(index, _)| *index).collect();
        indices.retain(|index| self.declarations[*index].is_function_definition == is_function);
        indices.sort_by_key(|index| self.declarations[*index].is_builtin());
        indices
    }

    /// Returns the declarations of `name` in `candidates` that are visible through `qualifier` in `scope`.
    pub fn select_visible_declarations(
        &self,
        candidates: &[usize],
        name: &str,
        qualifier: &NamespaceQualifier,
        scope: LookupScope,
    ) -> Vec<usize> {
        for group in self.namespaces.list_search_order(name, qualifier, scope) {
            let mut visible = candidates.to_vec();
            visible.retain(|index| group.contains(&self.declarations[*index].namespace));
            if !visible.is_empty() {
                return visible;
            }
        }
        Vec::new()
    }

    /// Returns the `NameKind` of `name` with `qualifier`, looked up at file scope in `namespace`.
    pub(super) fn classify_name(&self, name: &str, qualifier: &NamespaceQualifier, namespace: &str) -> NameKind {
        let Some(entries) = self.declarations_by_name.get(name) else {
            return if CType::from_builtin_name(name).is_some() { NameKind::Type } else { NameKind::Undeclared };
        };
        let first_kind = entries[0].1;
        if qualifier.is_empty() && entries.iter().all(|(_, kind)| *kind == first_kind) {
            return first_kind;
        }
        let candidates: Vec<_> = entries.iter().map(|(index, _)| *index).collect();
        let visible = self.select_visible_declarations(
            &candidates,
            name,
            qualifier,
            LookupScope { namespace, local_imports: &[] },
        );
        // With no visible declaration, the qualifier may be `std::`, which holds the built-in types and templates.
        let is_candidate = |(index, kind): &&(usize, NameKind)| {
            if visible.is_empty() { *kind != NameKind::Value } else { visible.binary_search(index).is_ok() }
        };
        entries.iter().filter(is_candidate).map(|(_, kind)| *kind).min().unwrap_or(NameKind::Undeclared)
    }

    /// Returns whether any declaration contains a launch of `kernel_name`.
    pub fn has_launch(&self, kernel_name: &str) -> bool {
        self.declarations.iter().any(|declaration| declaration.has_launch(kernel_name))
    }

    /// Returns the AST of declaration `index`, which is parsed on the first call.
    pub fn get_ast(&self, index: usize) -> CompileResult<&AstDeclaration> {
        let IndexedDeclaration { tokens, namespace, ast, .. } = &self.declarations[index];
        ast.get_or_init(|| parser::parse_declaration(tokens, self, namespace)).as_ref().map_err(Clone::clone)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cuda::syntax::lexer::tokenize_generated_text;

    /// Returns `namespace:names` for each declaration of `source`, with `()` after a function definition.
    fn list_declarations(source: &str) -> String {
        let tokens = tokenize_generated_text(source, Span::BUILTIN);
        let mut summaries = Vec::new();
        for declaration in DeclarationIndex::from_tokens(&tokens).declarations {
            let names: Vec<_> = declaration.names.iter().map(|name| &*name.text).collect();
            let suffix = if declaration.is_function_definition { "()" } else { "" };
            summaries.push(format!("{}:{}{suffix}", declaration.namespace, names.join(",")));
        }
        summaries.join(" ")
    }

    #[test]
    fn indexes_declarations_without_parsing() {
        for (source, expected) in [
            ("namespace a { template <class T, int N = (1 > 0)> S<T> f(T x) { @ { } } }", "a:f()"),
            ("extern \"C\" { const int b = c, d[2] = {e}; } typedef struct { int x; } P;", ":b,d :P"),
            ("enum { G = f(a, b), H }; P operator+(P, P) {} int main() {", ":G,H :operator+() :main()"),
            ("Pack<int, 2> p, q{1}; std::vector<int> v(3); using T = Pack<a, b>;", ":p,q :v :T"),
            ("struct D final : B<decltype(x)> { int m; } d; struct D e;", ":D,d :e"),
            ("A::A() : x{1}, y(2) {} template <class T> void A<T>::f() const {} int A::n = 0;", "A:A() A:f() :"),
            ("auto f = [] __device__ (int x) { return x; }; typedef float (*F)(int);", ":f :F"),
            ("__global__ void __launch_bounds__(256) k(dim3 d = dim3{1}) {} template void g<int>(int);", ":k() :"),
            ("const int N = 5 __global__ void k(int* a { } auto g() -> T { }", ":k() :g()"),
        ] {
            assert_eq!(list_declarations(source), expected, "{source}");
        }
    }
}
