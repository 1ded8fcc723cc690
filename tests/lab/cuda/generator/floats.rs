//! Generates float expressions that never round, so that neither FMA contraction nor reassociation changes a result.
//!
//! A small float is a multiple of 1/4 with a magnitude below 16, which needs 6 bits. Variables hold only small floats.
//! An expression has at most four of them, so even their product fits the 24-bit significand of a `float`.

use super::ProgramGenerator;
use super::memory::VariableKind;
use super::syntax::*;

impl ProgramGenerator {
    pub fn pick_float_type(&mut self) -> &'static str {
        self.pick_random_element(&["float", "float", "double"])
    }

    pub fn generate_small_float(&mut self, depth: usize) -> Expression {
        match (self.generate_random_index(6), self.pick_variable(|variable| variable.kind == VariableKind::Float)) {
            (0 | 1, Some(variable)) => variable.to_expression(),
            (2, _) => {
                let quarter_count = self.generate_random_index(127) as f64 - 63.0;
                Expression::from_int_text(format!(
                    "{:?}{}",
                    quarter_count / 4.0,
                    self.pick_random_element(&["f", "f", "f", ""])
                ))
            }
            (3, _) => self
                .generate_integer_expression(depth)
                .apply_constant_operand("%", 16)
                .apply_prefix_operator(&format!("({})", self.pick_float_type())),
            _ => self
                .generate_integer_expression(depth)
                .apply_constant_operand("%", 64)
                .apply_constant_operand("*", self.pick_random_element(&["0.25f", ".25f", "25e-2f", "0.25"])),
        }
    }

    /// Generates a float expression. `depth` is at most 2; the magnitude is below 256 at depth 1, and below 65,536 at
    /// depth 2.
    pub fn generate_float(&mut self, depth: usize) -> Expression {
        let Some(depth) = depth.checked_sub(1) else { return self.generate_small_float(0) };
        let left = self.generate_float(depth);
        match self.generate_random_index(9) {
            0 => left.apply_prefix_operator("-"),
            1 => left.apply_constant_operand("/", self.pick_random_element(&["2", "4.0f", "-2.0f", "0.5f"])),
            2 => self.generate_condition(0).apply_conditional_operator(&left, &self.generate_float(depth)),
            3 => left.apply_binary_operator(
                self.pick_random_element(&["+", "-", "*"]),
                &self.generate_integer_expression(0).apply_constant_operand("%", 16),
            ),
            _ => {
                let (operator, right) = (self.pick_random_element(&["+", "-", "*", "*"]), self.generate_float(depth));
                self.combine_operands(&left, operator, &right)
            }
        }
    }

    /// Generates a cast of a float expression to an integer type that can represent its value.
    pub fn generate_truncated_float(&mut self, depth: usize) -> Expression {
        match self.generate_random_index(5) {
            0 => self.generate_float(1).apply_constant_operand("+", 256).apply_cast(self.pick_random_element(&[
                UNSIGNED_SHORT,
                UNSIGNED,
                UNSIGNED_LONG_LONG,
            ])),
            1 => self.generate_small_float(depth).apply_cast(self.pick_random_element(&[BOOL, SIGNED_CHAR, SHORT])),
            // Multiply by 256, so that the lowest fraction bit affects the result.
            2 => self.generate_float(2).apply_constant_operand("*", 256).apply_cast(INT),
            _ => self.generate_float(depth.clamp(1, 2)).apply_cast(self.pick_random_element(&[INT, INT, LONG_LONG])),
        }
    }

    /// Emits a block that updates a float in place, within the range of `generate_float(2)`, and converts it to `int`
    /// implicitly.
    pub fn emit_float_block(&mut self) {
        let (ty, name, integer_name) =
            (self.pick_float_type(), self.create_unique_name("t"), self.create_unique_name("w"));
        let initializer = self.generate_float(1).format_operand(ASSIGNMENT);
        let update = match self.generate_random_index(5) {
            0 => format!("{name}{}", self.pick_random_element(&["++", "--", " /= 4"])),
            _ => Expression::from_int_text(&name)
                .apply_binary_operator(self.pick_random_element(&["+=", "-=", "*="]), &self.generate_float(1))
                .to_string(),
        };
        let lvalue = self.generate_lvalue(0);
        self.emit_line(format!(
            "{{ {ty} {name} = {initializer}; {update}; int {integer_name} = {name} * 16; {lvalue} ^= {integer_name}; }}"
        ));
    }
}
