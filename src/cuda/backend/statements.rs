//! Lowers statements, preserving the source's control-flow structure where WGSL has an equivalent.

use super::LoweringContext;
use super::lines::{LineContent, WgslLine};
use super::wgsl_expr::WgslExpr;
use crate::cuda::error::CompileResult;
use crate::cuda::ir::number::BinaryOperator;
use crate::cuda::ir::types::CScalar;
use crate::cuda::ir::{Expr, LocalId, LoopStatement, Statement, StatementKind, SwitchCase};
use crate::cuda::passes::points_to::{AddressSpace, NULL_POINTER};
use crate::cuda::passes::{control_flow, ranges};

/// If `lines` are a `var` statement and a `for` loop without an initializer, returns a `for` header with that `var` as
/// its initializer.
fn build_merged_loop_header(lines: &[WgslLine]) -> Option<LineContent> {
    let outer_lines: Vec<_> = lines.iter().filter(|line| line.indent_level == 0).map(|line| &line.content).collect();
    let [LineContent::Variable(variable), LineContent::For { variable: None, condition, step }, _closing_brace] =
        outer_lines[..]
    else {
        return None;
    };
    Some(LineContent::For { variable: Some(variable.clone()), condition: condition.clone(), step: step.clone() })
}

impl LoweringContext<'_> {
    pub(super) fn lower_statements<'s>(&mut self, block: impl IntoIterator<Item = &'s Statement>) -> CompileResult<()> {
        for statement in control_flow::list_reachable_statements(block) {
            self.consume_fuel(1)?;
            self.frame.span = statement.span.replace_builtin_span(self.frame.span);
            self.lower_statement(statement).map_err(|error| error.with_call_site(statement.span))?;
        }
        Ok(())
    }

    fn capture_block_lines(&mut self, block: &[Statement]) -> CompileResult<Vec<WgslLine>> {
        Ok(self.capture_lines(|this| this.lower_statements(block))?.0)
    }

    fn lower_statement(&mut self, statement: &Statement) -> CompileResult<()> {
        match &statement.kind {
            StatementKind::Declare { local, initializer: value } => {
                let value = value.as_ref().map(|value| self.lower_value(value)).transpose()?;
                self.declare_local(*local, value)?;
            }
            StatementKind::Evaluate(expr) => self.lower_side_effects(expr)?,
            StatementKind::Block(block) => self.lower_block(block)?,
            StatementKind::If { condition, then_branch, else_branch } => {
                match control_flow::find_constant_branch(condition, then_branch, else_branch) {
                    Some(branch) => self.lower_block(branch)?,
                    None => self.lower_if_statement(condition, then_branch, else_branch)?,
                }
            }
            StatementKind::Loop(loop_statement) => self.lower_loop(loop_statement)?,
            StatementKind::Switch { selector, cases } => self.lower_switch(selector, cases)?,
            StatementKind::Break => self.emit_line("break;"),
            StatementKind::Continue => self.emit_line("continue;"),
            StatementKind::Return { value: None } => self.emit_line("return;"),
            StatementKind::Return { value: Some(value) } => {
                let value = self.lower_value(value)?;
                self.emit_line(format!("return {value};"));
            }
            StatementKind::DeferredError(error) => return Err(error.clone()),
        }
        Ok(())
    }

    /// Allocates a WGSL name for the local `source_name` that shadows no other name.
    pub(super) fn allocate_local_name(&mut self, source_name: &str) -> WgslExpr {
        if source_name.is_empty() {
            return self.allocate_temporary();
        }
        let name = self.name_allocator.allocate_local_name(source_name, &self.frame.names_in_scope);
        self.frame.names_in_scope.push(name.clone());
        WgslExpr::from_atom(name)
    }

    pub(super) fn declare_local(&mut self, local: LocalId, value: Option<WgslExpr>) -> CompileResult<()> {
        let (allocation_index, variable) = (self.get_local_allocation(local), &self.frame.function.locals[local]);
        let allocation = self.get_allocation(allocation_index);
        let is_private = allocation.address_space == AddressSpace::Private;
        let is_immutable = !variable.is_modified && !variable.ty.is_array();
        // Under the inspector, an uninitialized pointer is null.
        let value = match value {
            None if self.options.is_inspected && variable.lacks_initializer && variable.ty.get_pointee().is_some() => {
                Some(WgslExpr::from_i32(NULL_POINTER))
            }
            value => value,
        };
        if !is_private
            && !allocation.is_packed
            && let Some(expression) = value
        {
            // An immutable pointer with a constant offset needs no variable.
            if is_immutable && expression.int_literal.is_some() && variable.ty.get_pointee().is_some() {
                self.frame.locals.insert(allocation_index, expression);
                return Ok(());
            }
            let name = self.allocate_local_name(&variable.name);
            let name = if is_immutable {
                self.emit_line(format!("let {name} = {expression};"));
                name.with_bounds(&expression)
            } else {
                self.emit_variable_declaration(format!("{name} = {expression}"));
                name.with_range(self.frame.counter_ranges.get(&local).copied())
            };
            self.frame.locals.insert(allocation_index, name);
            return Ok(());
        }
        if !is_private {
            let (name, ty) = (self.allocate_local_name(&variable.name), self.get_allocation_type(allocation_index));
            self.emit_variable_declaration(format!("{name}: {ty}"));
            self.frame.locals.insert(allocation_index, name);
        }
        self.emit_shadow_reset(allocation_index);
        let place = self.get_allocation_place(allocation_index);
        value.map_or(Ok(()), |value| self.emit_store(&place, &variable.ty, value))
    }

    fn lower_block(&mut self, block: &[Statement]) -> CompileResult<()> {
        if let Some(counted_loop) = ranges::find_counted_loop(block) {
            if self.frame.function.is_builtin() {
                return self.unroll_loop(&counted_loop);
            }
            self.frame
                .counter_ranges
                .extend(counted_loop.compute_counter_range().map(|range| (counted_loop.counter_id, range)));
        }
        let mut lines = self.capture_block_lines(block)?;
        let has_declarations = block.iter().any(|statement| matches!(statement.kind, StatementKind::Declare { .. }));
        // Merge the counter's declaration into the `for` header.
        if block.len() == 2
            && let Some(header) = build_merged_loop_header(&lines)
        {
            lines[1].content = header;
            self.frame.lines.extend(lines.drain(1..));
        } else if has_declarations {
            self.emit_scope(lines);
        } else {
            self.frame.lines.extend(lines);
        }
        Ok(())
    }

    /// Unrolls a loop of the built-in library, since each iteration would count toward lavapipe's loop iteration limit.
    /// `counted_loop` must have no `break` or `continue`.
    fn unroll_loop(&mut self, counted_loop: &ranges::CountedLoop) -> CompileResult<()> {
        let allocation_index = self.get_local_allocation(counted_loop.counter_id);
        for value in &counted_loop.counter_values {
            let (body, ()) = self.capture_lines(|this| {
                let literal = this.build_literal(*value, counted_loop.counter_type)?;
                let counter = this.bind_temporary(literal);
                this.frame.locals.insert(allocation_index, counter);
                this.lower_statements(counted_loop.body)
            })?;
            self.emit_scope(body);
        }
        Ok(())
    }

    fn lower_if_statement(
        &mut self,
        condition: &Expr,
        then_branch: &[Statement],
        else_branch: &[Statement],
    ) -> CompileResult<()> {
        let condition = self.lower_value(condition)?.to_string();
        let then_lines = self.capture_block_lines(then_branch)?;
        self.emit_compound_statement(LineContent::If { condition, is_else_branch: false }, then_lines);
        // An `else if` chain counts as one nesting level.
        let chained_condition = match else_branch {
            [Statement { kind: StatementKind::If { condition, .. }, .. }] if condition.as_number().is_none() => {
                Some(condition)
            }
            _ => None,
        };
        let is_chain = chained_condition.is_some();
        self.nesting_depth -= usize::from(is_chain);
        let mut lines = self.capture_block_lines(else_branch)?;
        self.nesting_depth += usize::from(is_chain);
        // The `if` is the first line only if its condition needs no preceding statement.
        match lines.first_mut().map(|line| &mut line.content) {
            None => {}
            Some(LineContent::If { is_else_branch, .. })
                if chained_condition.is_some_and(|condition| !condition.has_side_effects()) =>
            {
                *is_else_branch = true;
                self.frame.lines.pop();
                self.frame.lines.extend(lines);
            }
            Some(_) => self.emit_else_block("else", lines),
        }
        Ok(())
    }

    fn lower_loop(
        &mut self,
        LoopStatement { condition, is_pre_tested, body, step }: &LoopStatement,
    ) -> CompileResult<()> {
        let (condition_lines, condition) = self.capture_lines(|this| this.lower_value(condition))?;
        let body = self.capture_block_lines(body)?;
        let (mut step, ()) =
            self.capture_lines(|this| step.iter().try_for_each(|step| this.lower_side_effects(step)))?;

        let span = self.frame.span;
        match (*is_pre_tested && condition_lines.is_empty(), &step[..]) {
            (true, []) => self.emit_block(&format!("while {condition}"), body),
            (true, [WgslLine { content: LineContent::Statement(step), .. }]) => {
                let header = LineContent::For { variable: None, condition: condition.to_string(), step: step.clone() };
                self.emit_compound_statement(header, body);
            }
            _ => self.emit_nested_block("loop", |this| {
                if *is_pre_tested {
                    this.frame.lines.extend(condition_lines);
                    this.emit_line(format!("if {} {{ break; }}", condition.apply_unary_operator("!")));
                } else {
                    step = condition_lines;
                    step.push(WgslLine::from_text(format!("break if {};", condition.apply_unary_operator("!")), span));
                }
                this.emit_scope(body);
                if !step.is_empty() {
                    this.emit_block("continuing", step);
                }
                Ok(())
            })?,
        }
        Ok(())
    }

    /// Lowers a `switch`. WGSL has no fallthrough, so each case gets a copy of the cases that it falls through to.
    fn lower_switch(&mut self, selector: &Expr, cases: &[SwitchCase]) -> CompileResult<()> {
        let (mut expression, scalar) = (self.lower_value(selector)?, selector.ty.as_scalar().unwrap_or(CScalar::I32));
        let mut label_literals = cases
            .iter()
            .map(|case| case.label.map(|label| self.build_literal(label, scalar)).transpose())
            .collect::<CompileResult<Vec<_>>>()?;
        // WGSL selectors are 32 bits, so a 64-bit selector is mapped to the index of its case.
        if scalar.is_wide_integer() {
            let wide_selector = self.snapshot_value(std::mem::replace(&mut expression, WgslExpr::from_i32(-1)));
            for (case_index, label) in (0..).zip(label_literals.iter_mut().flatten()) {
                let operands = [wide_selector.clone(), std::mem::replace(label, WgslExpr::from_i32(case_index))];
                let condition = self.build_arithmetic(BinaryOperator::Equal, operands, scalar, selector)?;
                expression = self.snapshot_value(WgslExpr::build_call(
                    "select",
                    [expression, WgslExpr::from_i32(case_index), condition],
                ));
            }
        }
        self.emit_nested_block(&format!("switch {expression}"), |this| {
            let mut labels = Vec::new();
            for (case_index, label) in label_literals.iter().enumerate() {
                labels.push(label.as_ref().map_or("default".to_owned(), WgslExpr::to_string));
                if let Some(body) = control_flow::find_case_body(cases, case_index) {
                    let header = format!("case {}", std::mem::take(&mut labels).join(", "));
                    this.emit_nested_block(&header, |this| this.lower_statements(body))?;
                }
            }
            if cases.iter().all(|case| case.label.is_some()) {
                this.emit_line("default {}");
            }
            Ok(())
        })
    }
}
