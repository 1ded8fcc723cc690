//! Generates statements and control flow. No loop runs more than four iterations.

use super::ProgramGenerator;
use super::memory::VariableKind;
use super::syntax::*;

/// The constructs that enclose a statement, which determine the valid jump statements.
#[derive(Clone, Copy)]
pub struct StatementContext {
    is_in_helper: bool,
    is_in_loop: bool,
}

impl StatementContext {
    pub const HELPER: Self = Self { is_in_helper: true, is_in_loop: false };
    pub const TEST: Self = Self { is_in_helper: false, is_in_loop: false };
}

impl ProgramGenerator {
    pub fn emit_statement(&mut self, depth: usize, context: StatementContext) {
        let has_arrays = self.pick_struct_variable().is_some();
        match self.generate_random_index(16) {
            0 | 1 if depth > 0 => self.emit_if_statement(depth - 1, context),
            2..=4 if depth > 0 => self.emit_counted_loop(depth - 1, context),
            5 if depth > 0 && !context.is_in_helper => self.emit_switch_statement(context),
            6 if depth > 0 && has_arrays => self.emit_pointer_loop(context),
            7 => self.emit_local_declaration(),
            8 if has_arrays => self.emit_pointer_declaration(),
            9 if has_arrays => self.emit_alias_declaration(),
            10 => self.emit_float_block(),
            11 => self.emit_conditional_jump(context),
            _ => self.emit_expression_statement(context),
        }
    }

    pub fn emit_expression_statement(&mut self, context: StatementContext) {
        let effect = self.generate_effect_expression(context);
        self.emit_line(format!("{effect};"));
    }

    /// Generates an expression that is evaluated only for its side effects.
    fn generate_effect_expression(&mut self, context: StatementContext) -> Expression {
        let special_effect = match self.generate_random_index(14) {
            0..=2 if !context.is_in_helper => self.generate_mutating_call(),
            3 => self
                .pick_struct_variable()
                .zip(self.pick_struct_variable())
                .map(|(destination, source)| destination.apply_binary_operator("=", &source)),
            4 => (self.pick_variable(|variable| variable.kind == VariableKind::Pointer { base_array: None })).map(
                |pointer| pointer.to_expression().apply_binary_operator("=", &self.generate_conditional_address()),
            ),
            5 => (self.pick_variable(|variable| variable.kind == VariableKind::Float))
                .map(|float| float.to_expression().apply_binary_operator("=", &self.generate_small_float(2))),
            6 => Some(self.generate_assignment(1).apply_binary_operator(",", &self.generate_assignment(1))),
            _ => None,
        };
        special_effect.unwrap_or_else(|| self.generate_assignment(3))
    }

    fn generate_assignment(&mut self, depth: usize) -> Expression {
        self.allow_side_effects(|generator| {
            let lvalue = generator.generate_lvalue(depth.min(2));
            generator.generate_update(&lvalue, depth)
        })
    }

    /// Generates a call to `mutate_SEED`. Its return value is added to an unaliased variable, which the call cannot
    /// modify.
    fn generate_mutating_call(&mut self) -> Option<Expression> {
        let result = self.pick_variable(|variable| variable.kind == VariableKind::Unaliased)?;
        let arguments = [
            self.generate_conditional_address(),
            self.generate_aliasable_lvalue(),
            self.pick_struct_variable()?,
            self.generate_integer_expression(1),
        ];
        let arguments = arguments.map(|argument| argument.format_operand(ASSIGNMENT)).join(", ");
        Some(result.to_expression().apply_constant_operand("+=", format!("mutate_{}({arguments})", self.seed)))
    }

    fn generate_condition_with_effects(&mut self) -> Expression {
        self.allow_side_effects(|generator| generator.generate_condition(1))
    }

    /// Emits a block body that ends in an expression statement, so that its declarations can be used.
    fn emit_block_body(&mut self, depth: usize, context: StatementContext) {
        if context.is_in_loop && self.sample_random_bool(2) {
            self.emit_conditional_jump(context);
        }
        if depth > 0 || self.sample_random_bool(3) {
            self.emit_statement(depth, context);
        }
        self.emit_expression_statement(context);
    }

    fn emit_conditional_jump(&mut self, context: StatementContext) {
        let condition = self.generate_condition_with_effects();
        let text = if context.is_in_loop && !self.sample_random_bool(6) {
            format!("if ({condition}) {};", self.pick_random_element(&["break", "continue"]))
        } else if context.is_in_helper {
            format!("if ({condition}) return {};", self.generate_integer_expression(1))
        } else {
            // Emit this `return` with a low probability of being taken, because it skips the code of `emit_checksum`.
            format!(
                "if ({}) return;",
                condition.apply_binary_operator(
                    "&&",
                    &Expression::from_int_text("in[0]").apply_constant_operand("%", 8).apply_constant_operand("==", 3)
                )
            )
        };
        self.emit_line(text);
    }

    fn emit_if_statement(&mut self, depth: usize, context: StatementContext) {
        let condition = self.generate_condition_with_effects();
        if self.sample_random_bool(3) {
            // Dangling `else`: without braces it binds to the inner `if`.
            let (inner_condition, then_branch, else_branch) = (
                self.generate_condition_with_effects(),
                self.generate_effect_expression(context),
                self.generate_effect_expression(context),
            );
            self.emit_line(format!("if ({condition}) if ({inner_condition}) {then_branch};"));
            return self.emit_line(format!("    else {else_branch};"));
        }
        self.emit_block(&format!("if ({condition})"), |generator| generator.emit_block_body(depth, context));
        if self.sample_random_bool(2) {
            self.source_lines.pop();
            let else_if = if self.sample_random_bool(2) {
                format!(" if ({})", self.generate_condition_with_effects())
            } else {
                String::new()
            };
            self.emit_block(&format!("}} else{else_if}"), |generator| generator.emit_block_body(0, context));
        }
    }

    /// Emits a counted loop. The counter is updated in the loop header or footer, where `continue` cannot skip it.
    fn emit_counted_loop(&mut self, depth: usize, context: StatementContext) {
        let (counter_name, trip_count) = (self.create_unique_name("i"), 2 + self.generate_random_index(3));
        let ty = self.pick_random_element(&[INT, INT, UNSIGNED, SHORT, UNSIGNED_CHAR, LONG_LONG, SIZE_T]);
        let (counter, extra_condition) =
            (Expression::new_primary(&counter_name, ty), self.generate_condition_with_effects());
        let (header, footer) = match self.generate_random_index(6) {
            0 => {
                let loop_condition = Expression::from_int_text(format!("{counter_name}--"))
                    .apply_binary_operator("&&", &extra_condition);
                (format!("{ty} {counter_name} = {trip_count}; while ({loop_condition})"), None)
            }
            1 => (format!("{ty} {counter_name} = 0; do"), Some(format!("}} while (++{counter_name} < {trip_count});"))),
            2 => (
                format!(
                    "for ({ty} {counter_name} = {trip_count}; {counter_name} > 0; --{counter_name}, {})",
                    self.generate_assignment(1)
                ),
                None,
            ),
            3 => {
                let bound = self
                    .allow_side_effects(|generator| generator.generate_integer_expression(1))
                    .apply_constant_operand("&", 7);
                (
                    format!(
                        "for ({ty} {counter_name} = 0; {}; {counter_name} += 2)",
                        counter.apply_binary_operator("<", &bound)
                    ),
                    None,
                )
            }
            _ => (format!("for ({ty} {counter_name} = 0; {counter_name} < {trip_count}; {counter_name}++)"), None),
        };
        self.emit_block(&header, |generator| {
            generator.declare_constant(&counter_name, ty, VariableKind::Scalar);
            generator.emit_block_body(depth, StatementContext { is_in_loop: true, ..context });
        });
        if let Some(footer) = footer {
            self.source_lines.pop();
            self.emit_line(footer);
        }
    }

    /// Emits a loop that advances a pointer through an array.
    fn emit_pointer_loop(&mut self, context: StatementContext) {
        let (element_type, pointer_name, array) =
            (self.element_type, self.create_unique_name("p"), self.pick_array().name);
        if self.sample_random_bool(2) {
            let (lvalue, value) =
                (self.generate_lvalue(0), self.generate_integer_expression(1).format_operand(ASSIGNMENT));
            let text = match self.generate_random_index(3) {
                0 => format!(
                    "for ({element_type}* {pointer_name} = {array}; {pointer_name} < {array} + 4;) *{pointer_name}++ += {value};"
                ),
                1 => format!(
                    "for (const {element_type}* {pointer_name} = {array} + 4; {pointer_name} > {array};) {lvalue} -= *--{pointer_name};"
                ),
                _ => format!(
                    "for ({element_type}* {pointer_name} = &{array}[1]; {pointer_name} - {array} < 4; {pointer_name} += 1) {pointer_name}[-1] ^= *{pointer_name};"
                ),
            };
            return self.emit_line(text);
        }
        self.emit_block(
            &format!("for ({element_type}* {pointer_name} = {array}; {pointer_name} != {array} + 4; ++{pointer_name})"),
            |generator| {
                generator.declare_variable(&format!("*{pointer_name}"), element_type, VariableKind::Scalar);
                let update =
                    generator.generate_update(&Expression::new_primary(format!("*{pointer_name}"), element_type), 1);
                generator.emit_line(format!("{update};"));
                generator.emit_block_body(0, StatementContext { is_in_loop: true, ..context });
            },
        );
    }

    fn emit_switch_statement(&mut self, context: StatementContext) {
        let value = self.allow_side_effects(|generator| generator.generate_integer_expression(1));
        let (selector, mut labels) = if self.sample_random_bool(2) {
            (value.apply_constant_operand("&", 3), vec!["case 0:", "case 1:", "case 2: case 3:", "default:"])
        } else {
            (
                value.apply_cast(INT).apply_constant_operand("%", 3),
                vec!["case -2: case 1:", "case -1:", "case 0:", "default:"],
            )
        };
        self.emit_block(&format!("switch ({selector})"), |generator| {
            for _ in 0..3 + generator.generate_random_index(2) {
                let label = labels.remove(generator.generate_random_index(labels.len()));
                let effect = generator.generate_effect_expression(context);
                let terminator = match generator.generate_random_index(6) {
                    0 | 1 => String::new(),
                    2 if context.is_in_loop => " continue;".to_owned(),
                    3 => format!(" if ({}) break;", generator.generate_condition(0)),
                    _ => " break;".to_owned(),
                };
                generator.emit_line(format!("{label} {effect};{terminator}"));
            }
        });
    }
}
