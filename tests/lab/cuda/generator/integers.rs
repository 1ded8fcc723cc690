//! Generates integer expressions, including ones with side effects.

use super::ProgramGenerator;
use super::memory::{Variable, VariableKind};
use super::syntax::*;

impl ProgramGenerator {
    pub fn pick_integer_type(&mut self) -> IntegerType {
        match self.generate_random_index(2) {
            0 => self.pick_random_element(&[INT, UNSIGNED]),
            _ => self.pick_random_element(&[
                BOOL,
                SIGNED_CHAR,
                UNSIGNED_CHAR,
                SHORT,
                UNSIGNED_SHORT,
                LONG_LONG,
                UNSIGNED_LONG_LONG,
                SIZE_T,
                PTRDIFF_T,
            ]),
        }
    }

    /// Calls `generate_expression` with some unaliased variables moved from `visible_variables` to
    /// `side_effect_targets`. Each moved variable is used only by one side effect and by code sequenced after it, so
    /// the evaluation order cannot change the result.
    pub fn allow_side_effects<T>(&mut self, generate_expression: impl FnOnce(&mut Self) -> T) -> T {
        let saved_scope = self.visible_variables.clone();
        for variable in std::mem::take(&mut self.visible_variables) {
            if variable.kind == VariableKind::Unaliased && self.sample_random_bool(3) {
                self.side_effect_targets.push(variable);
            } else {
                self.visible_variables.push(variable);
            }
        }
        let result = generate_expression(self);
        self.side_effect_targets.clear();
        self.visible_variables = saved_scope;
        result
    }

    pub fn generate_integer_expression(&mut self, depth: usize) -> Expression {
        let Some(depth) = depth.checked_sub(1) else {
            return if self.sample_random_bool(5) { self.generate_literal() } else { self.generate_variable_read(0) };
        };
        if self.sample_random_bool(3)
            && let Some(variable) = self.side_effect_targets.pop()
        {
            return self.generate_side_effect(variable, depth);
        }
        match self.generate_random_index(20) {
            0 | 1 => self.generate_variable_read(depth + 1),
            2 | 3 => self
                .generate_integer_expression(depth)
                .apply_prefix_operator(self.pick_random_element(&["-", "-", "~", "~", "+", "!"])),
            4 | 5 => self.generate_conversion(depth),
            6 => self.generate_condition(depth),
            7 => self.generate_condition(depth).apply_conditional_operator(
                &self.generate_integer_expression(depth),
                &self.generate_integer_expression(depth),
            ),
            8 | 9 => self.generate_truncated_float(depth),
            10 => self.generate_pure_call(depth),
            11 => self.generate_pointer_comparison(depth),
            _ => self.generate_arithmetic_expression(depth),
        }
    }

    /// Generates a condition that is true with a probability of about 0.5; a random integer is almost always nonzero.
    pub fn generate_condition(&mut self, depth: usize) -> Expression {
        match self.generate_random_index(8) {
            0 | 1 if depth > 0 => {
                let (left, right) = (self.generate_condition(depth - 1), self.generate_condition(depth));
                let operator = self.pick_random_element(&["&&", "||"]);
                self.combine_operands(&left, operator, &right)
            }
            2 => self
                .generate_float(depth.min(2))
                .apply_binary_operator(self.pick_random_element(&COMPARISON_OPERATORS), &self.generate_float(0)),
            3 => {
                self.generate_integer_expression(depth).apply_constant_operand("&", 1 << self.generate_random_index(4))
            }
            4 => self.generate_integer_expression(depth).apply_constant_operand("%", 2).apply_prefix_operator("!"),
            _ => {
                let (left, right) = (
                    self.generate_integer_expression(depth),
                    self.generate_integer_expression(depth.saturating_sub(1)),
                );
                let operator = self.pick_random_element(&COMPARISON_OPERATORS);
                self.combine_operands(&left, operator, &right)
            }
        }
    }

    /// Generates an assignment, increment or decrement of `lvalue`.
    pub fn generate_update(&mut self, lvalue: &Expression, depth: usize) -> Expression {
        let increment_operator = self.pick_random_element(&["++", "--"]);
        match self.generate_random_index(12) {
            0 if lvalue.ty != BOOL => {
                Expression::new(format!("{increment_operator}{}", lvalue.format_operand(UNARY)), UNARY, lvalue.ty)
            }
            1 | 2 if lvalue.ty != BOOL => {
                Expression::new(format!("{}{increment_operator}", lvalue.format_operand(POSTFIX)), POSTFIX, lvalue.ty)
            }
            // An integer of under 32 bits is exact as a float, and a factor below 1 keeps the product in range.
            3 if lvalue.ty.bit_width < 32 => {
                lvalue.apply_constant_operand("*=", self.pick_random_element(&["0.5f", "0.75f", "0.25"]))
            }
            4 | 5 => lvalue.apply_binary_operator("=", &self.generate_integer_expression(depth)),
            _ => {
                let operator = match self.pick_operator() {
                    "<<" if lvalue.ty.is_signed => ">>",
                    operator => operator,
                };
                lvalue.apply_binary_operator(
                    &format!("{operator}="),
                    &self.generate_right_operand(lvalue.ty, operator, depth),
                )
            }
        }
    }

    pub fn combine_operands(&mut self, left: &Expression, operator: &str, right: &Expression) -> Expression {
        if self.sample_random_bool(6) {
            left.apply_parenthesized_operator(operator, right)
        } else {
            left.apply_binary_operator(operator, right)
        }
    }

    pub fn generate_literal(&mut self) -> Expression {
        let (text, ty) = match self.generate_random_index(8) {
            0 => (format!("{}u", self.generate_random_index(40)), UNSIGNED),
            1 => (format!("-{}", 1 + self.generate_random_index(200)), INT),
            2 => (format!("{:#x}u", self.generate_random_bits() as u32), UNSIGNED),
            3 | 4 => {
                let (text, ty) = self.pick_random_element(&[
                    ("true", BOOL),
                    ("false", BOOL),
                    ("'a'", SIGNED_CHAR),
                    ("0377", INT),
                    ("0x8000", INT),
                    ("65535", INT),
                    ("2147483647", INT),
                    ("(-2147483647 - 1)", INT),
                    ("0x80000000", UNSIGNED),
                    ("0xffffffff", UNSIGNED),
                    ("-1ll", LONG_LONG),
                    ("4294967296LL", LONG_LONG),
                    ("0x7fffffffffffffffll", LONG_LONG),
                    ("3ull", UNSIGNED_LONG_LONG),
                    ("0xfedcba9876543210ULL", UNSIGNED_LONG_LONG),
                ]);
                (text.to_owned(), ty)
            }
            _ => (self.generate_random_index(20).to_string(), INT),
        };
        Expression::new_primary(text, ty)
    }

    fn pick_operator(&mut self) -> &'static str {
        self.pick_random_element(&["+", "+", "-", "-", "*", "*", "/", "%", "&", "|", "^", "^", "<<", ">>"])
    }

    fn generate_arithmetic_expression(&mut self, depth: usize) -> Expression {
        let (mut left, operator) = (self.generate_integer_expression(depth), self.pick_operator());
        // Left-shifting a negative value is undefined before C++20.
        if operator == "<<" && left.ty.is_signed {
            left = left.apply_constant_operand("&", "0x7fffffff");
        }
        let right = self.generate_right_operand(left.ty, operator, depth);
        self.combine_operands(&left, operator, &right)
    }

    fn generate_right_operand(&mut self, left_type: IntegerType, operator: &str, depth: usize) -> Expression {
        let (bit_width, is_constant) = (left_type.to_promoted_type().bit_width, self.sample_random_bool(2));
        match operator {
            "/" | "%" if is_constant => {
                Expression::from_int_text(self.pick_random_element(&[1, 2, 3, 7, 8, 10, 1000, -2, -5]))
            }
            // The low two bits are 01, so the divisor is neither 0 nor -1.
            "/" | "%" => self
                .generate_integer_expression(depth)
                .apply_constant_operand("&", self.pick_random_element(&["~2", "60"]))
                .apply_constant_operand("|", 1),
            "<<" | ">>" if is_constant => Expression::from_int_text(self.generate_random_index(bit_width)),
            "<<" | ">>" => self
                .generate_integer_expression(depth)
                .apply_constant_operand("&", self.pick_random_element(&[7, bit_width - 1])),
            _ => self.generate_integer_expression(depth),
        }
    }

    fn generate_conversion(&mut self, depth: usize) -> Expression {
        let (ty, value) = (self.pick_integer_type(), self.generate_integer_expression(depth));
        match self.generate_random_index(4) {
            0 => Expression::new_primary(format!("static_cast<{ty}>({value})"), ty),
            1 if !ty.name.contains(' ') => {
                Expression::new_primary(format!("{ty}({})", value.format_operand(ASSIGNMENT)), ty)
            }
            _ => value.apply_cast(ty),
        }
    }

    fn generate_pure_call(&mut self, depth: usize) -> Expression {
        let Some(return_type) = self.pure_return_type else { return self.generate_arithmetic_expression(depth) };
        let arguments = [
            self.generate_integer_expression(depth),
            self.generate_integer_expression(0),
            self.generate_integer_expression(0),
            self.generate_small_float(0),
        ];
        let arguments = arguments.map(|argument| argument.format_operand(ASSIGNMENT));
        let path = self
            .pick_random_element(&["first_#::detail", "::first_#::detail", "alias_#"])
            .replace('#', &self.seed.to_string());
        Expression::new_primary(format!("{path}::pure({})", arguments.join(", ")), return_type)
    }

    fn generate_side_effect(&mut self, variable: Variable, depth: usize) -> Expression {
        let effect = if self.sample_random_bool(4) {
            let (factor, operand) =
                (self.generate_random_index(9), self.generate_integer_expression(depth).format_operand(ASSIGNMENT));
            Expression::new_primary(format!("step_{}<{factor}>({}, {operand})", self.seed, variable.name), variable.ty)
        } else {
            self.generate_update(&variable.to_expression(), depth)
        };
        // The comma, logical and conditional operators sequence the left operand first, so the right operand may read
        // `variable`.
        let sequenced_read = variable
            .to_expression()
            .apply_binary_operator(self.pick_random_element(&["+", "^", "<"]), &self.generate_integer_expression(0));
        match self.generate_random_index(8) {
            0 => effect.apply_binary_operator(",", &sequenced_read),
            1 => effect.apply_binary_operator(self.pick_random_element(&["&&", "||"]), &sequenced_read),
            2 => effect.apply_conditional_operator(&sequenced_read, &self.generate_integer_expression(depth)),
            // Short-circuit evaluation may skip `effect` as the right operand of `&&` or `||`, or as a branch of `?:`.
            3 => self.generate_condition(0).apply_binary_operator(self.pick_random_element(&["&&", "||"]), &effect),
            4 => self.generate_condition(0).apply_conditional_operator(&sequenced_read, &effect),
            _ => effect,
        }
    }
}
