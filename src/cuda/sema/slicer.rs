//! Computes the backward slice of a launch: the host statements on which its configuration depends.

use std::collections::HashSet;
use std::rc::Rc;

use super::SemanticError;
use super::launch_site::LaunchSite;
use crate::cuda::error::CompileResult;
use crate::cuda::ir::number::BinaryOperator;
use crate::cuda::syntax::DeclarationIndex;
use crate::cuda::syntax::ast::{
    AstDeclaration, AstDeclarationKind, AstExpr, AstExprKind, AstNode, AstStatement, AstStatementKind, DerivationKind,
    InitDeclarator, PrefixOperator, SimpleDeclaration, Specifier,
};

pub type NameSet = HashSet<Rc<str>>;

struct Slicer<'a> {
    index: &'a DeclarationIndex<'a>,
    /// The variables whose values the configuration depends on.
    relevant_names: NameSet,
    /// Pointers and references to the variables in `relevant_names`.
    alias_names: NameSet,
    /// Variables replaced by a `ReplacedArgument::value`. Host code's assignments to them are ignored.
    replaced_names: NameSet,
}

/// Returns the statements before `site` that its configuration depends on, for each enclosing block, outermost first.
pub fn compute_slice(
    index: &DeclarationIndex,
    site: &LaunchSite,
    replaced_names: NameSet,
) -> CompileResult<Vec<Vec<AstStatement>>> {
    let mut slicer = Slicer { index, relevant_names: NameSet::new(), alias_names: NameSet::new(), replaced_names };
    // An alias is declared before the assignments through it, so each new alias requires another backward pass.
    loop {
        let alias_count = slicer.alias_names.len();
        slicer.relevant_names = slicer.alias_names.clone();
        for operand in site.launch.configuration.items.iter().take(3) {
            slicer.add_relevant_names(AstNode::Expr(operand));
        }
        let blocks = slicer.slice_ancestors(site)?;
        if slicer.alias_names.len() == alias_count {
            return Ok(blocks);
        }
    }
}

/// Returns whether the first identifier in `node`, which is the variable of an lvalue or a declarator, is in `names`.
fn starts_with_name(node: AstNode, names: &NameSet) -> bool {
    node.iter_identifiers().next().is_some_and(|name| names.contains(name))
}

fn is_loop(statement: &AstStatement) -> bool {
    use AstStatementKind::{DoWhile, For, RangeFor, While};
    matches!(statement.kind, For { .. } | RangeFor { .. } | While { .. } | DoWhile { .. })
}

impl Slicer<'_> {
    fn add_relevant_names(&mut self, node: AstNode) {
        self.relevant_names
            .extend(node.iter_identifiers().filter(|name| !self.replaced_names.contains(*name)).cloned());
    }

    fn slice_ancestors(&mut self, site: &LaunchSite) -> CompileResult<Vec<Vec<AstStatement>>> {
        let launch_input_names: NameSet = AstNode::Expr(site.expr).iter_identifiers().cloned().collect();
        let (mut blocks, mut enclosing_statement) = (Vec::new(), None);
        for &ancestor in site.ancestors.iter().rev() {
            match ancestor {
                AstNode::Block(statements) => {
                    let count = enclosing_statement.and_then(|statement| statements.element_offset(statement));
                    let mut retained = Vec::new();
                    for statement in statements[..count.unwrap_or(0)].iter().rev() {
                        retained.extend(self.slice_statement(statement));
                    }
                    retained.reverse();
                    blocks.push(retained);
                }
                AstNode::Statement(statement) => {
                    if is_loop(statement)
                        && (self.may_assign_names(ancestor, &launch_input_names)
                            || self.may_assign_names(ancestor, &self.relevant_names))
                    {
                        return Err(SemanticError::LaunchVariesInLoop.with_span(site.expr.span));
                    }
                    enclosing_statement = Some(statement);
                }
                _ => {}
            }
        }
        blocks.reverse();
        Ok(blocks)
    }

    /// Returns `statement` if it belongs to the slice. A declaration keeps only its relevant declarators.
    fn slice_statement(&mut self, statement: &AstStatement) -> Option<AstStatement> {
        let node = AstNode::Statement(statement);
        let retained = match &statement.kind {
            AstStatementKind::Declaration(declaration) => match &declaration.kind {
                AstDeclarationKind::Simple(variables @ SimpleDeclaration { specifiers, declarators })
                    if !declarators.is_empty() && !specifiers.keywords.contains(Specifier::Typedef) =>
                {
                    let kind = AstDeclarationKind::Simple(self.slice_variables(variables)?);
                    let declaration = Box::new(AstDeclaration { kind, span: declaration.span });
                    AstStatement { kind: AstStatementKind::Declaration(declaration), span: statement.span }
                }
                AstDeclarationKind::Import(_) => statement.clone(),
                AstDeclarationKind::Simple(_) | AstDeclarationKind::Alias { .. }
                    if node.iter_identifiers().any(|name| self.relevant_names.contains(name)) =>
                {
                    statement.clone()
                }
                _ => return None,
            },
            _ if self.may_assign_names(node, &self.relevant_names) => statement.clone(),
            _ => return None,
        };
        self.add_relevant_names(AstNode::Statement(&retained));
        Some(retained)
    }

    /// Returns `variables` without its irrelevant declarators, or `None` if none is relevant.
    fn slice_variables(&mut self, variables: &SimpleDeclaration) -> Option<SimpleDeclaration> {
        let mut declarators = Vec::new();
        for item in variables.declarators.iter().rev() {
            let node = AstNode::InitDeclarator(item);
            let declares_relevant = starts_with_name(node, &self.relevant_names);
            let may_assign_relevant = self.may_assign_names(node, &self.relevant_names);
            if may_assign_relevant && !item.declarator.derivations.is_empty() {
                self.alias_names.extend(node.iter_identifiers().next().cloned());
            }
            if declares_relevant || may_assign_relevant {
                self.add_relevant_names(node);
                declarators.push(item.clone());
            }
        }
        declarators.reverse();
        (!declarators.is_empty()).then(|| SimpleDeclaration { specifiers: variables.specifiers.clone(), declarators })
    }

    /// Returns whether `node` or any descendant may assign a variable in `names`.
    fn may_assign_names(&self, node: AstNode, names: &NameSet) -> bool {
        node.list_descendants().into_iter().any(|descendant| match descendant {
            AstNode::Expr(expr) => self.may_operation_assign_names(expr, names),
            AstNode::InitDeclarator(InitDeclarator { declarator, initializer: Some(initializer), .. }) => {
                declarator.derivations.iter().any(|derivation| matches!(derivation.kind, DerivationKind::Reference))
                    && starts_with_name(AstNode::Expr(initializer), names)
            }
            AstNode::Statement(AstStatement { kind: AstStatementKind::Unparsed { identifiers, .. }, .. }) => {
                identifiers.iter().any(|identifier| names.contains(&identifier.text))
            }
            _ => false,
        })
    }

    /// Returns whether the outermost operation of `expr` may assign one of `names`.
    fn may_operation_assign_names(&self, expr: &AstExpr, names: &NameSet) -> bool {
        let is_among_names = |lvalue: &AstExpr| starts_with_name(AstNode::Expr(lvalue), names);
        match &expr.kind {
            AstExprKind::Assign { target, .. } => is_among_names(target),
            AstExprKind::Increment { operand, .. } | AstExprKind::Unary { op: PrefixOperator::AddressOf, operand } => {
                is_among_names(operand)
            }
            AstExprKind::Binary { op: BinaryOperator::ShiftRight, left, right } => {
                is_among_names(right) && AstNode::Expr(left).iter_identifiers().any(|name| &**name == "cin")
            }
            AstExprKind::Call { callee, arguments } => {
                self.may_assign_global(callee, names)
                    || (self.has_reference_parameter(callee) && arguments.items.iter().any(is_among_names))
            }
            _ => false,
        }
    }

    /// Returns whether the host function that `callee` names, or a transitive callee, references a mutable global in
    /// `names`.
    fn may_assign_global(&self, callee: &AstExpr, names: &NameSet) -> bool {
        const IMMUTABLE_KEYWORDS: [&str; 6] = ["const", "constexpr", "enum", "struct", "typedef", "using"];
        let declarations = &self.index.declarations;
        let is_mutable = |index: usize| {
            let declaration = &declarations[index];
            !declaration.is_builtin() && !IMMUTABLE_KEYWORDS.iter().any(|keyword| declaration.has_keyword(keyword))
        };
        let is_mutable_global =
            |name: &&Rc<str>| self.index.find_declarations_by_name(name, false).into_iter().any(is_mutable);
        let globals: Vec<_> = names.iter().filter(is_mutable_global).collect();
        if globals.is_empty() {
            return false;
        }
        let mut pending: Vec<_> = AstNode::Expr(callee).iter_identifiers().collect();
        if let AstExprKind::Member { member, .. } = &callee.kind {
            pending.push(member.get_text());
        }
        let mut visited = HashSet::new();
        while let Some(name) = pending.pop() {
            for index in self.index.find_declarations_by_name(name, true) {
                let function = &declarations[index];
                if function.is_builtin() || function.has_keyword("__global__") || !visited.insert(index) {
                    continue;
                }
                if function.tokens.iter().any(|token| globals.contains(&&token.text)) {
                    return true;
                }
                pending.extend(function.tokens.iter().map(|token| &token.text));
            }
        }
        false
    }

    /// Returns whether a function that `callee` may name has a reference parameter.
    fn has_reference_parameter(&self, callee: &AstExpr) -> bool {
        let Some(name) = callee.as_name() else { return false };
        let overloads = self.index.find_declarations_by_name(name.get_text(), true);
        overloads.into_iter().any(|index| self.index.declarations[index].has_keyword("&"))
    }
}
