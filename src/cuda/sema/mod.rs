//! Type-checks the AST and builds an [`IrProgram`]. Checks only one entry point and the declarations that it references
//! transitively.

mod builtins;
mod calls;
mod conversions;
mod declarations;
mod error;
mod expressions;
mod host_output;
mod initializers;
mod launch_site;
mod launch_slice;
mod lookup;
mod missing_values;
mod operators;
mod overloads;
mod records;
mod slicer;
mod statements;
mod templates;
mod types;
mod unsupported;

use std::collections::HashMap;
use std::rc::Rc;

use super::error::{CompileResult, Span};
use super::evaluate;
use super::ir::number::Number;
use super::ir::types::{CScalar, CType};
use super::ir::{ExecutionSpace, Expr, ExprKind, FunctionId, IrFunction, IrProgram};
use super::syntax::ast::AstExpr;
use super::syntax::lexer::CudaToken;
use super::syntax::namespaces::NamespaceImport;
use super::syntax::preprocessor::{UnreliableCause, UnreliableConditional};
use super::syntax::{DeclarationIndex, parser};
pub use error::SemanticError;
pub use launch_site::{LaunchConfiguration, ReplacedArgument, evaluate_launch_configuration};
use lookup::NameRef;
use unsupported::UnsupportedConstruct;

/// Maximum length of a dependency chain of functions, templates and declarations.
const MAX_DEPENDENCY_DEPTH: usize = 48;
/// Maximum number of expressions in a program, after template instantiation.
const MAX_EXPRESSIONS: usize = 200_000;

/// The type or value that a name resolves to.
#[derive(Clone, Debug)]
enum Symbol {
    Type(CType),
    Value(Expr),
}

type SymbolTable = HashMap<Rc<str>, Symbol>;

/// The lexical context of the code being checked.
#[derive(Default)]
struct CheckContext<'a> {
    namespace: &'a str,
    /// Index of the declaration being checked. `None` while resolving a user-specified entry point.
    declaration_index: Option<usize>,
    /// The `using` declarations of the enclosing blocks.
    local_imports: Vec<NamespaceImport>,
    scopes: Vec<SymbolTable>,
    /// The function being checked, or `None` at file scope.
    function: Option<IrFunction>,
    returns_reference: bool,
    can_break: bool,
    can_continue: bool,
}

/// The index of a file-scope declaration, and its mangled template arguments.
type InstanceKey = (usize, String);

pub struct TypeChecker<'a> {
    index: &'a DeclarationIndex<'a>,
    missing_headers: &'a [String],
    pub program: IrProgram,
    /// The type of a literal such as `0.5` in device code: `double`, or `float` for an adapter without doubles.
    pub device_literal_type: CScalar,
    /// Constants that replace global variables, keyed by variable name.
    replaced_globals: SymbolTable,
    context: CheckContext<'a>,
    /// The symbols of each non-function declaration. The value is `None` while the declaration is being checked, to
    /// detect recursive definitions.
    declaration_cache: HashMap<InstanceKey, Option<CompileResult<SymbolTable>>>,
    function_cache: HashMap<InstanceKey, CompileResult<overloads::Callee>>,
    /// The functions being checked, outermost first.
    function_stack: Vec<FunctionId>,
    dependency_depth: usize,
    expression_count: usize,
}

impl<'a> TypeChecker<'a> {
    pub fn new(index: &'a DeclarationIndex<'a>, missing_headers: &'a [String]) -> Self {
        Self {
            index,
            missing_headers,
            program: IrProgram::default(),
            device_literal_type: CScalar::F64,
            replaced_globals: SymbolTable::new(),
            context: CheckContext::default(),
            declaration_cache: HashMap::new(),
            function_cache: HashMap::new(),
            function_stack: Vec::new(),
            dependency_depth: 0,
            expression_count: 0,
        }
    }

    /// Checks the function that `tokens` names, such as `reduce<256>`, and its dependencies. Returns its ID.
    pub fn check_entry_point(&mut self, tokens: &[CudaToken]) -> CompileResult<FunctionId> {
        let node = parser::parse_expression(tokens, Some(self.index), Span::BUILTIN)?;
        self.resolve_unique_function(&NameRef::from_callee(&node)?)
    }

    /// Evaluates `tokens` as a file-scope expression. Returns `None` if it is not a constant.
    pub fn try_evaluate_constant(&mut self, tokens: &[CudaToken]) -> Option<Expr> {
        let node = parser::parse_expression(tokens, Some(self.index), Span::BUILTIN).ok()?;
        let expr = self.check_expression(&node).ok()?;
        self.fold_constant(expr).ok()
    }

    /// Runs `check` in the context of the file-scope declaration `index`, then restores the current context.
    fn run_in_file_scope<T>(
        &mut self,
        index: usize,
        scope: SymbolTable,
        check: impl FnOnce(&mut Self) -> CompileResult<T>,
    ) -> CompileResult<T> {
        let declaration = &self.index.declarations[index];
        if self.dependency_depth >= MAX_DEPENDENCY_DEPTH {
            return Err(SemanticError::DependenciesTooDeep { limit: MAX_DEPENDENCY_DEPTH }
                .with_span(declaration.tokens[0].span));
        }
        let file_context = CheckContext {
            namespace: &declaration.namespace,
            declaration_index: Some(index),
            scopes: vec![scope],
            ..CheckContext::default()
        };
        let outer_context = std::mem::replace(&mut self.context, file_context);
        self.dependency_depth += 1;
        let result = check(self);
        self.dependency_depth -= 1;
        self.context = outer_context;
        result
    }

    fn run_in_block_scope<T>(&mut self, check: impl FnOnce(&mut Self) -> CompileResult<T>) -> CompileResult<T> {
        self.context.scopes.push(SymbolTable::new());
        let import_count = self.context.local_imports.len();
        let result = check(self);
        self.context.scopes.pop();
        self.context.local_imports.truncate(import_count);
        result
    }

    fn bind_symbol(&mut self, name: &Rc<str>, symbol: Symbol) {
        if let Some(scope) = self.context.scopes.last_mut() {
            scope.insert(name.clone(), symbol);
        }
    }

    /// Returns an error if one of `conditionals` affects any checked declaration.
    pub fn check_unreliable_conditionals(&self, conditionals: &[UnreliableConditional]) -> CompileResult<()> {
        let functions = &self.program.functions;
        let mut host_functions: Vec<_> =
            functions.iter_ids().filter(|id| functions[*id].execution_space == ExecutionSpace::Host).collect();
        let mut next_index = 0;
        while let Some(caller) = host_functions.get(next_index).copied() {
            for expr in functions[caller].iter_expressions() {
                if let ExprKind::Call { callee, .. } = expr.kind
                    && !host_functions.contains(&callee)
                {
                    host_functions.push(callee);
                }
            }
            next_index += 1;
        }
        let runs_on_host = |callee: &CompileResult<overloads::Callee>| {
            callee.as_ref().is_ok_and(|callee| host_functions.contains(&callee.function_index))
        };
        let used_functions = self.function_cache.iter().map(|((index, _), callee)| (*index, runs_on_host(callee)));
        let used_declarations: Vec<_> =
            used_functions.chain(self.declaration_cache.keys().map(|(index, _)| (*index, false))).collect();
        for conditional in conditionals {
            let is_affected = |(index, is_host_code): &(usize, bool)| {
                (*is_host_code || conditional.cause != UnreliableCause::Architecture)
                    && conditional.affects_span(self.index.declarations[*index].get_span())
            };
            if used_declarations.iter().any(is_affected) {
                return Err(conditional.to_error());
            }
        }
        Ok(())
    }

    fn get_execution_space(&self) -> ExecutionSpace {
        self.context.function.as_ref().map_or(ExecutionSpace::Host, |function| function.execution_space)
    }

    fn count_expression(&mut self, span: Span) -> CompileResult<()> {
        self.expression_count += 1;
        if self.expression_count > MAX_EXPRESSIONS {
            return Err(SemanticError::TooManyExpressions { limit: MAX_EXPRESSIONS }.with_span(span));
        }
        Ok(())
    }

    /// Folds `expr` to a literal. Returns an error if it is not a constant expression.
    fn fold_constant(&self, expr: Expr) -> CompileResult<Expr> {
        match (evaluate::evaluate_constant(&self.program, &expr), expr.ty.as_scalar()) {
            (Ok(evaluate::HostValue::Number(number)), Some(scalar)) => {
                Ok(Expr::new_constant(number, scalar, expr.span))
            }
            _ => Err(SemanticError::NotConstant.with_span(expr.span)),
        }
    }

    fn evaluate_constant_number(&mut self, node: &AstExpr) -> CompileResult<Number> {
        let expr = self.check_expression(node)?;
        Ok(self.fold_constant(expr)?.as_number().unwrap_or(Number::Integer(0)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cuda::syntax::lexer;
    use crate::cuda::syntax::preprocessor::Preprocessor;

    /// Returns the value and type of `expression` in the scope of `declarations`, or the first error message.
    fn evaluate_expression(declarations: &str, expression: &str) -> String {
        let tokens = Preprocessor::preprocess_source(declarations, &[]).unwrap().tokens;
        let index = DeclarationIndex::from_tokens(&tokens);
        let mut checker = TypeChecker::new(&index, &[]);
        let node = parser::parse_expression(
            &lexer::tokenize_generated_text(expression, Span::BUILTIN),
            Some(&index),
            Span::BUILTIN,
        )
        .unwrap();
        match checker.check_expression(&node).and_then(|expr| checker.fold_constant(expr)) {
            Ok(expr) => format!("{} {}", expr.as_number().unwrap().to_f64(), expr.ty),
            Err(error) => error.kind.to_string(),
        }
    }

    #[test]
    fn applies_c_arithmetic_conversions() {
        for (expression, expected) in [
            ("-1 < 1u", "0 bool"),
            ("(unsigned char)200 + (unsigned char)100", "300 int"),
            ("1 / 2 * 2.0", "0 double"),
            ("0.5 * 3.0f", "1.5 double"),
            ("sizeof(float3) * 2", "24 unsigned long long"),
            ("true ? 'a' : 2u", "97 unsigned int"),
        ] {
            assert_eq!(evaluate_expression("", expression), expected, "{expression}");
        }
    }

    #[test]
    fn resolves_overloads_templates_and_namespaces() {
        let declarations = "constexpr int f(int) { return 1; } constexpr int f(float) { return 2; }
            template <typename T, int N = 3> constexpr T g(T x) { T sum = 0; for (int i = 0; i < N; i++) sum += x; return sum; }
            namespace a { constexpr int f(int) { return 4; } } enum { A = 5, B }; std::vector<int> unused(B);";
        for (expression, expected) in
            [("f('c') + 10 * f(1.f)", "21 int"), ("g(0.5f)", "1.5 float"), ("g<short, B>(2) + a::f(0)", "16 int")]
        {
            assert_eq!(evaluate_expression(declarations, expression), expected, "{expression}");
        }
        assert_eq!(evaluate_expression(declarations, "f(1, 2)"), "no matching function for call to 'f(int, int)'");
    }
}
