//! Type-checks statements.

use super::{SemanticError, TypeChecker, UnsupportedConstruct, conversions, declarations};
use crate::cuda::error::{CompileResult, Span};
use crate::cuda::ir::types::{CScalar, CType};
use crate::cuda::ir::{ExecutionSpace, Expr, LoopStatement, Statement, StatementKind, SwitchCase};
use crate::cuda::syntax::ast::{AstCondition, AstExpr, AstStatement, AstStatementKind, ConditionValue};

/// The AST nodes common to `for`, `while` and `do` loops.
struct LoopSyntax<'n> {
    condition: Option<&'n AstCondition>,
    is_pre_tested: bool,
    step_expression: Option<&'n AstExpr>,
    body: &'n AstStatement,
}

/// Returns the statements of `body` if it is a block, and otherwise `body` alone.
fn list_body_statements(body: &AstStatement) -> &[AstStatement] {
    match &body.kind {
        AstStatementKind::Block(block) => &block.statements,
        _ => std::slice::from_ref(body),
    }
}

impl TypeChecker<'_> {
    /// Checks `nodes` in the current scope. In host code, a statement with an error becomes a deferred error.
    pub(super) fn check_statements(&mut self, nodes: &[AstStatement]) -> CompileResult<Vec<Statement>> {
        let mut statements = Vec::new();
        for node in nodes {
            if self.get_execution_space() != ExecutionSpace::Host {
                self.check_statement(node, &mut statements)?;
                continue;
            }
            let result = match self.check_host_output(node) {
                Some(prints) => prints.map(|prints| statements.extend(prints)),
                None => self.check_statement(node, &mut statements),
            };
            if let Err(error) = result {
                statements.push(Statement { kind: StatementKind::DeferredError(error), span: node.span });
            }
        }
        Ok(statements)
    }

    fn check_block(&mut self, body: &AstStatement) -> CompileResult<Vec<Statement>> {
        self.run_in_block_scope(|this| this.check_statements(list_body_statements(body)))
    }

    /// Checks `node`, and appends its IR to `statements`.
    fn check_statement(&mut self, node: &AstStatement, statements: &mut Vec<Statement>) -> CompileResult<()> {
        let span = node.span;
        let kind = match &node.kind {
            AstStatementKind::Empty => return Ok(()),
            AstStatementKind::Declaration(declaration) => return self.check_declaration(declaration, statements),
            AstStatementKind::Expression(expr) => StatementKind::Evaluate(self.check_expression(expr)?),
            AstStatementKind::Block(_) => StatementKind::Block(self.check_block(node)?),
            AstStatementKind::If { is_constexpr, condition, then_branch, else_branch } => {
                self.check_if_statement(*is_constexpr, condition, [Some(then_branch), else_branch.as_deref()])?
            }
            AstStatementKind::For { initializer, condition, step, body } => {
                let syntax = LoopSyntax {
                    condition: condition.as_ref(),
                    is_pre_tested: true,
                    step_expression: step.as_ref(),
                    body,
                };
                StatementKind::Block(self.run_in_block_scope(|this| {
                    let mut block = Vec::new();
                    this.check_statement(initializer, &mut block)?;
                    block.push(Statement { kind: this.check_loop(syntax, span)?, span });
                    Ok(block)
                })?)
            }
            AstStatementKind::While { condition, body } => self.check_loop(
                LoopSyntax { condition: Some(condition), is_pre_tested: true, step_expression: None, body },
                span,
            )?,
            AstStatementKind::DoWhile { body, condition } => self.check_loop(
                LoopSyntax { condition: Some(condition), is_pre_tested: false, step_expression: None, body },
                span,
            )?,
            AstStatementKind::Switch { selector, body } => self.check_switch_statement(selector, body)?,
            AstStatementKind::Break if self.context.can_break => StatementKind::Break,
            AstStatementKind::Continue if self.context.can_continue => StatementKind::Continue,
            AstStatementKind::Break => return Err(SemanticError::JumpOutsideLoop { keyword: "break" }.with_span(span)),
            AstStatementKind::Continue => {
                return Err(SemanticError::JumpOutsideLoop { keyword: "continue" }.with_span(span));
            }
            AstStatementKind::Return { value } => self.check_return_statement(value.as_ref(), span)?,
            AstStatementKind::RangeFor { .. } => return Err(UnsupportedConstruct::RangeFor.with_span(span)),
            AstStatementKind::Case { .. } => return Err(UnsupportedConstruct::NestedCaseLabel.with_span(span)),
            AstStatementKind::Goto { .. } | AstStatementKind::Labeled { .. } => {
                return Err(UnsupportedConstruct::Goto.with_span(span));
            }
            AstStatementKind::Try { .. } => return Err(UnsupportedConstruct::Exception.with_span(span)),
            AstStatementKind::InlineAssembly => return Err(UnsupportedConstruct::InlineAssembly.with_span(span)),
            AstStatementKind::Unparsed { error, .. } => return Err(error.clone()),
        };
        statements.push(Statement { kind, span });
        Ok(())
    }

    /// Checks the controlling expression of an `if`, a loop or a `switch`.
    fn check_controlling_expression(&mut self, condition: &AstCondition) -> CompileResult<Expr> {
        match (&condition.initializer, &condition.value) {
            (None, ConditionValue::Expression(value)) => self.check_rvalue(value),
            _ => Err(UnsupportedConstruct::ConditionDeclaration.with_span(condition.span)),
        }
    }

    fn check_condition(&mut self, condition: &AstCondition) -> CompileResult<Expr> {
        conversions::apply_implicit_conversion(self.check_controlling_expression(condition)?, &CType::BOOL)
    }

    /// Type-checks an `if` statement. `branches` is `[then_branch, else_branch]`.
    fn check_if_statement(
        &mut self,
        is_constexpr: bool,
        condition: &AstCondition,
        mut branches: [Option<&AstStatement>; 2],
    ) -> CompileResult<StatementKind> {
        let mut condition = self.check_condition(condition)?;
        if is_constexpr {
            condition = self.fold_constant(condition)?;
            // The discarded branch of `if constexpr` is not type-checked, because it may be ill-formed.
            let discarded_index = usize::from(condition.as_number().is_some_and(|constant| constant.is_true()));
            branches[discarded_index] = None;
        }
        let [then_branch, else_branch] =
            branches.map(|branch| branch.map_or(Ok(Vec::new()), |branch| self.check_block(branch)));
        Ok(StatementKind::If { condition, then_branch: then_branch?, else_branch: else_branch? })
    }

    fn check_loop(&mut self, syntax: LoopSyntax, span: Span) -> CompileResult<StatementKind> {
        let condition = match syntax.condition {
            Some(condition) => self.check_condition(condition)?,
            None => Expr::new_constant(true.into(), CScalar::Bool, span),
        };
        let step = syntax.step_expression.map(|step| self.check_expression(step)).transpose()?;
        let outer_flags = (self.context.can_break, self.context.can_continue);
        (self.context.can_break, self.context.can_continue) = (true, true);
        let body = self.check_block(syntax.body);
        (self.context.can_break, self.context.can_continue) = outer_flags;
        Ok(StatementKind::Loop(Box::new(LoopStatement {
            condition,
            is_pre_tested: syntax.is_pre_tested,
            body: body?,
            step,
        })))
    }

    fn check_switch_statement(&mut self, selector: &AstCondition, body: &AstStatement) -> CompileResult<StatementKind> {
        let selector = self.check_controlling_expression(selector)?;
        let Some(scalar) = selector.ty.as_scalar().map(CScalar::promote_integer).filter(|scalar| !scalar.is_float())
        else {
            return Err(SemanticError::NonIntegerSelector { ty: selector.ty }.with_span(selector.span));
        };
        let outer_can_break = std::mem::replace(&mut self.context.can_break, true);
        let cases = self.run_in_block_scope(|this| this.check_cases(list_body_statements(body), scalar));
        self.context.can_break = outer_can_break;
        Ok(StatementKind::Switch { selector: conversions::convert_scalar(selector, scalar), cases: cases? })
    }

    fn check_cases(&mut self, nodes: &[AstStatement], selector_type: CScalar) -> CompileResult<Vec<SwitchCase>> {
        let mut cases: Vec<SwitchCase> = Vec::new();
        for node in nodes {
            let AstStatementKind::Case { label, body } = &node.kind else {
                return Err(SemanticError::MissingCaseLabel.with_span(node.span));
            };
            let label = label.as_ref().map(|label| self.evaluate_constant_number(label)).transpose()?;
            let label = label.map(|label| label.to_type(selector_type));
            if cases.iter().any(|earlier| earlier.label == label) {
                return Err(SemanticError::DuplicateCase.with_span(node.span));
            }
            cases.push(SwitchCase { label, body: self.check_statements(body)? });
        }
        Ok(cases)
    }

    fn check_return_statement(&mut self, value: Option<&AstExpr>, span: Span) -> CompileResult<StatementKind> {
        let declared_type =
            self.context.function.as_ref().map(|function| function.return_type.clone()).unwrap_or_default();
        let value = match value {
            None if matches!(declared_type, CType::Void | CType::Placeholder(_)) => {
                return Ok(StatementKind::Return { value: None });
            }
            None => return Err(SemanticError::MissingReturnValue { ty: declared_type }.with_span(span)),
            Some(list) if list.as_list().is_some() => self.check_initializer(list, &declared_type)?,
            Some(lvalue) if self.context.returns_reference => {
                let lvalue = self.check_expression(lvalue)?;
                self.build_address_expression(lvalue)?
            }
            Some(value) => self.check_rvalue(value)?,
        };
        let return_type = declarations::deduce_auto_type(&declared_type, &value.ty);
        if let Some(function) = &mut self.context.function {
            function.return_type = return_type.clone();
        }
        Ok(match (&return_type, &value.ty) {
            (CType::Void, CType::Void) => {
                let kinds = [StatementKind::Evaluate(value), StatementKind::Return { value: None }];
                StatementKind::Block(kinds.map(|kind| Statement { kind, span }).into())
            }
            (CType::Void, _) => return Err(SemanticError::ReturnValueInVoidFunction.with_span(value.span)),
            _ => StatementKind::Return { value: Some(conversions::apply_implicit_conversion(value, &return_type)?) },
        })
    }
}
