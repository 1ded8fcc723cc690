//! Namespace lookup and `using` declarations. A namespace is identified by its full path, such as `outer::inner`; the
//! global namespace has the empty path.

use std::collections::HashSet;
use std::rc::Rc;

use super::ast::ImportDeclaration;

/// The namespace in which a name is written, with the imports of the enclosing function.
#[derive(Clone, Copy, Default)]
pub struct LookupScope<'a> {
    pub namespace: &'a str,
    pub local_imports: &'a [NamespaceImport],
}

/// The nested-name specifier of a qualified name: `a::b::` or `::`.
#[derive(Clone, Default)]
pub struct NamespaceQualifier<'a> {
    pub segments: Vec<&'a str>,
    pub is_absolute: bool,
}

/// Makes names of `target_namespace` visible in `importing_namespace`.
#[derive(Clone)]
pub struct NamespaceImport {
    importing_namespace: String,
    target_namespace: String,
    kind: ImportKind,
}

#[derive(Clone, PartialEq)]
enum ImportKind {
    /// `using namespace target;`, or an inline namespace.
    AllNames,
    /// `using target::name;`
    Name(Rc<str>),
    /// `namespace alias = target;`
    Alias(Rc<str>),
}

#[derive(Default)]
pub struct NamespaceTable {
    paths: HashSet<String>,
    pub imports: Vec<NamespaceImport>,
}

impl NamespaceQualifier<'_> {
    pub fn is_empty(&self) -> bool {
        self.segments.is_empty() && !self.is_absolute
    }
}

pub fn join_path(parent: &str, name: &str) -> String {
    if parent.is_empty() { name.to_owned() } else { format!("{parent}::{name}") }
}

/// Returns `path` and every enclosing namespace, innermost first.
fn list_enclosing_namespaces(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(path), |path| {
        (!path.is_empty()).then(|| path.rsplit_once("::").map_or("", |(parent, _)| parent))
    })
}

impl NamespaceTable {
    /// Declares the namespace `name` in `parent`, and returns its path.
    pub fn declare_namespace(&mut self, parent: &str, name: &str, is_inline: bool) -> String {
        let path = join_path(parent, name);
        self.paths.insert(path.clone());
        if is_inline {
            self.imports.push(NamespaceImport {
                importing_namespace: parent.to_owned(),
                target_namespace: path.clone(),
                kind: ImportKind::AllNames,
            });
        }
        path
    }

    /// Returns the import that `declaration` makes in `scope`, or `None` unless the file declares the target namespace.
    pub fn resolve_import(&self, declaration: &ImportDeclaration, scope: LookupScope) -> Option<NamespaceImport> {
        let (name, kind) = match declaration {
            ImportDeclaration::Namespace { path } => (path, ImportKind::AllNames),
            ImportDeclaration::NamespaceAlias { alias, path } => (path, ImportKind::Alias(alias.text.clone())),
            ImportDeclaration::Name { name } => (name, ImportKind::Name(name.get_text().clone())),
        };
        let mut target_path = name.to_qualifier();
        if !matches!(kind, ImportKind::Name(_)) {
            target_path.segments.push(name.get_text());
        }
        let target = self.resolve_qualifier(&target_path, scope)?;
        Some(NamespaceImport { importing_namespace: scope.namespace.to_owned(), target_namespace: target, kind })
    }

    fn list_imports<'a>(&'a self, scope: LookupScope<'a>) -> impl Iterator<Item = &'a NamespaceImport> {
        scope.local_imports.iter().chain(&self.imports)
    }

    /// Returns `path` and every namespace that its `using namespace` directives nominate, transitively.
    fn list_nominated_namespaces<'a>(&'a self, path: &'a str, scope: LookupScope<'a>) -> Vec<&'a str> {
        let (mut nominated, mut next_index) = (vec![path], 0);
        while let Some(current) = nominated.get(next_index).copied() {
            for import in self.list_imports(scope) {
                if import.kind == ImportKind::AllNames
                    && import.importing_namespace == current
                    && !nominated.contains(&&*import.target_namespace)
                {
                    nominated.push(&import.target_namespace);
                }
            }
            next_index += 1;
        }
        nominated
    }

    /// Returns the path of the namespace or alias `name` that is visible in `parent`.
    fn find_child_namespace(&self, parent: &str, name: &str, scope: LookupScope) -> Option<String> {
        let alias = ImportKind::Alias(name.into());
        self.list_nominated_namespaces(parent, scope).into_iter().find_map(|path| {
            let aliased =
                self.list_imports(scope).find(|import| import.importing_namespace == path && import.kind == alias);
            aliased.map(|import| &import.target_namespace).or(self.paths.get(&join_path(path, name))).cloned()
        })
    }

    /// Returns the full path of the namespace that `qualifier` names.
    pub fn resolve_qualifier(&self, qualifier: &NamespaceQualifier, scope: LookupScope) -> Option<String> {
        let Some((first, rest)) = qualifier.segments.split_first() else { return Some(String::new()) };
        let start = if qualifier.is_absolute { "" } else { scope.namespace };
        let mut path =
            list_enclosing_namespaces(start).find_map(|parent| self.find_child_namespace(parent, first, scope))?;
        for segment in rest {
            path = self.find_child_namespace(&path, segment, scope)?;
        }
        Some(path)
    }

    /// Returns the groups of namespaces to search for `name`, in lookup order. The first group that declares `name`
    /// shadows later groups. Empty if `qualifier` names no declared namespace.
    pub fn list_search_order(
        &self,
        name: &str,
        qualifier: &NamespaceQualifier,
        scope: LookupScope,
    ) -> Vec<Vec<String>> {
        let imported_name = ImportKind::Name(name.into());
        let add_imports = |paths: Vec<&str>| {
            let imports = self.list_imports(scope).filter(|import| import.kind == imported_name);
            let targets = imports
                .filter(|import| paths.contains(&&*import.importing_namespace))
                .map(|import| &*import.target_namespace);
            paths.iter().copied().chain(targets).map(str::to_owned).collect::<Vec<_>>()
        };
        if !qualifier.is_empty() {
            let Some(path) = self.resolve_qualifier(qualifier, scope) else { return Vec::new() };
            return vec![add_imports(vec![&path]), add_imports(self.list_nominated_namespaces(&path, scope))];
        }
        let local_imports = scope.local_imports.iter().filter(|import| import.kind == imported_name);
        let mut groups = vec![local_imports.map(|import| import.target_namespace.clone()).collect()];
        // A nominated namespace's names appear in the nearest namespace that encloses both it and the directive.
        let mut visible = Vec::new();
        for level in list_enclosing_namespaces(scope.namespace) {
            visible.extend(self.list_nominated_namespaces(level, scope));
            let is_inside_level = |path: &mut &str| list_enclosing_namespaces(path).any(|enclosing| enclosing == level);
            groups.push(add_imports(visible.extract_if(.., is_inside_level).collect()));
        }
        groups
    }
}
