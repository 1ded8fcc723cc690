//! Evaluates the `<<<…>>>` configuration with which host code launches a kernel, for runs that execute only that
//! kernel.
//!
//! The host function is not executed in full. A backward slice keeps the statements on which the configuration depends.
//! They are evaluated with each `ReplacedArgument::value` substituted for the kernel's size arguments.

use std::rc::Rc;

use super::launch_slice::LaunchSlice;
use super::{SemanticError, TypeChecker, slicer};
use crate::cuda::error::{CompileError, CompileErrorKind, CompileResult, Span};
use crate::cuda::evaluate::{self, DeviceLimits, RuntimeCommand};
use crate::cuda::ir::Expr;
use crate::cuda::ir::number::Number;
use crate::cuda::ir::types::CScalar;
use crate::cuda::syntax::DeclarationIndex;
use crate::cuda::syntax::ast::{AstDeclarationKind, AstExpr, AstExprKind, AstNode, LaunchExpr};
use crate::cuda::syntax::lexer::{self, CudaToken};
use crate::cuda::syntax::preprocessor::Preprocessor;

/// The evaluated operands of `<<<grid_size, block_size, shared_bytes>>>`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LaunchConfiguration {
    pub grid_size: [u32; 3],
    pub block_size: [u32; 3],
    pub shared_bytes: u32,
    pub span: Span,
}

/// A `value` that overrides the host code's kernel argument at `argument_index`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ReplacedArgument {
    pub argument_index: usize,
    pub scalar_type: CScalar,
    pub value: u32,
    /// Whether the argument is a problem dimension, on which the grid size is expected to depend.
    pub is_problem_size: bool,
}

/// One `kernel<<<…>>>(…)` in the host function with declaration index `function_index`.
pub(super) struct LaunchSite<'a> {
    function_index: usize,
    /// The tokens of the host function.
    tokens: &'a [CudaToken],
    /// The enclosing nodes, outermost first, ending with the parent of `expr`.
    pub ancestors: Vec<AstNode<'a>>,
    pub expr: &'a AstExpr,
    /// The `LaunchExpr` inside `expr.kind`.
    pub launch: &'a LaunchExpr,
}

fn has_same_spelling(left: &[CudaToken], right: &[CudaToken]) -> bool {
    left.iter().map(|token| &token.text).eq(right.iter().map(|token| &token.text))
}

impl LaunchSite<'_> {
    fn get_kernel_tokens(&self) -> &[CudaToken] {
        &self.tokens[self.launch.kernel_token_range.clone()]
    }

    fn get_argument_tokens(&self) -> &[CudaToken] {
        &self.tokens[self.launch.argument_token_range.clone()]
    }

    fn list_function_parameters(&self) -> Vec<&str> {
        let function = self.ancestors.iter().find_map(|ancestor| match ancestor {
            AstNode::Declaration(declaration) if let AstDeclarationKind::Function(function) = &declaration.kind => {
                Some(function)
            }
            _ => None,
        });
        let signature = function.and_then(|function| function.declarator.get_signature());
        let parameters = signature.into_iter().flat_map(|signature| &signature.parameters);
        parameters.filter_map(|parameter| parameter.declarator.get_name()).map(|name| &**name.get_text()).collect()
    }

    /// Converts `error` to `LaunchDependsOnParameter` if its undeclared identifier is a parameter of the host function,
    /// which the slice omits.
    fn explain_missing_parameter(&self, error: CompileError) -> CompileError {
        match &*error.kind {
            CompileErrorKind::Semantic(SemanticError::UndeclaredIdentifier { name, .. })
                if self.list_function_parameters().contains(&name.as_str()) =>
            {
                SemanticError::LaunchDependsOnParameter { name: name.clone() }.with_span(error.span)
            }
            _ => error,
        }
    }
}

/// Returns the configuration with which the host code in `source` launches `entry_point`. `macros` holds the values of
/// `WG`, `WG_Y` and `GUARD`.
pub fn evaluate_launch_configuration(
    source: &str,
    macros: &[(&str, u32)],
    entry_point: &str,
    arguments: &[ReplacedArgument],
    limits: DeviceLimits,
) -> CompileResult<LaunchConfiguration> {
    let tokens = Preprocessor::preprocess_source(source, macros)?.tokens;
    let index = DeclarationIndex::from_tokens(&tokens);
    let (mut macros, mut variables) = (macros.to_vec(), Vec::new());
    let launch = find_launch_sites(&index, entry_point)?[0].launch;
    let mut replaced_values: Vec<(&str, u32)> = Vec::new();
    for argument in arguments {
        let Some(node) = launch.arguments.items.get(argument.argument_index).map(strip_casts) else { continue };
        let spelling = source.get(node.span.start..node.span.end).unwrap_or_default();
        if !matches!(&lexer::tokenize_generated_text(spelling, node.span)[..], [token] if token.is_identifier()) {
            if argument.is_problem_size {
                return Err(SemanticError::ComputedSizeArgument { spelling: spelling.to_owned() }.with_span(node.span));
            }
            continue;
        }
        if replaced_values.iter().any(|(other, value)| *other == spelling && *value != argument.value) {
            return Err(SemanticError::ConflictingArgumentValues { name: spelling.to_owned() }.with_span(node.span));
        }
        replaced_values.push((spelling, argument.value));
        if node.as_name().is_some_and(|name| **name.get_text() == *spelling) {
            let value = Expr::new_constant(Number::Integer(argument.value.into()), argument.scalar_type, node.span);
            variables.push((spelling.into(), value));
        } else {
            macros.push((spelling, argument.value));
        }
    }

    let tokens = Preprocessor::preprocess_source(source, &macros)?.tokens;
    let index = DeclarationIndex::from_tokens(&tokens);
    let sites = find_launch_sites(&index, entry_point)?;
    let first = evaluate_launch_site(&index, &sites[0], &variables, limits)?;
    for site in &sites[1..] {
        let other = evaluate_launch_site(&index, site, &variables, limits)?;
        if first != (LaunchConfiguration { span: first.span, ..other })
            || !has_same_spelling(sites[0].get_argument_tokens(), site.get_argument_tokens())
        {
            return Err(SemanticError::ConflictingLaunches.with_span(other.span));
        }
    }
    Ok(first)
}

fn strip_casts(mut expr: &AstExpr) -> &AstExpr {
    while let AstExprKind::Cast { operand, .. } = &expr.kind {
        expr = operand;
    }
    expr
}

/// Returns the launch sites of `entry_point`, or an error if there are none. For a template, prefers sites whose
/// spelling equals `entry_point`.
fn find_launch_sites<'a>(index: &'a DeclarationIndex, entry_point: &str) -> CompileResult<Vec<LaunchSite<'a>>> {
    let entry_point_tokens = lexer::tokenize_generated_text(entry_point, Span::BUILTIN);
    let kernel =
        entry_point_tokens.iter().take_while(|token| !token.has_text("<")).last().map_or("", |token| &token.text);
    let mut sites = Vec::new();
    for (function_index, declaration) in index.declarations.iter().enumerate() {
        if declaration.is_builtin() || !declaration.has_launch(kernel) {
            continue;
        }
        // Depth-first traversal. `pending` pairs each node with its depth, which equals its ancestor count.
        let (mut pending, mut ancestors) =
            (vec![(AstNode::Declaration(index.get_ast(function_index)?), 0)], Vec::new());
        while let Some((node, depth)) = pending.pop() {
            ancestors.truncate(depth);
            if let AstNode::Expr(expr @ AstExpr { kind: AstExprKind::Launch(launch), .. }) = node
                && launch.kernel.as_name().is_some_and(|name| **name.get_text() == *kernel)
            {
                let (tokens, ancestors) = (declaration.tokens, ancestors.clone());
                sites.push(LaunchSite { function_index, tokens, ancestors, expr, launch });
            }
            ancestors.push(node);
            pending.extend(node.list_children().into_iter().rev().map(|child| (child, depth + 1)));
        }
    }
    let is_exact = |site: &LaunchSite| has_same_spelling(site.get_kernel_tokens(), &entry_point_tokens);
    if sites.iter().any(is_exact) {
        sites.retain(is_exact);
    }
    if sites.is_empty() {
        return Err(
            SemanticError::LaunchOutsideFunction { entry_point: entry_point.to_owned() }.with_span(Span::BUILTIN)
        );
    }
    Ok(sites)
}

fn evaluate_launch_site(
    index: &DeclarationIndex,
    site: &LaunchSite,
    variables: &[(Rc<str>, Expr)],
    limits: DeviceLimits,
) -> CompileResult<LaunchConfiguration> {
    let span = site.expr.span;
    let blocks = slicer::compute_slice(index, site, variables.iter().map(|(name, _)| name.clone()).collect())?;
    let slice = LaunchSlice {
        function_index: site.function_index,
        blocks,
        configuration: &site.launch.configuration,
        replaced_variables: variables,
    };
    let mut checker = TypeChecker::new(index, &[]);
    let function = checker.check_launch_slice(&slice).map_err(|error| site.explain_missing_parameter(error))?;
    let recording = evaluate::run_host_function(&checker.program, function, Vec::new(), Vec::new(), limits)?;
    match recording.commands.last() {
        Some(RuntimeCommand::Launch(launch)) => Ok(LaunchConfiguration {
            grid_size: launch.grid_size,
            block_size: launch.block_size,
            shared_bytes: launch.shared_bytes,
            span,
        }),
        _ => Err(SemanticError::LaunchNotReached.with_span(span)),
    }
}
