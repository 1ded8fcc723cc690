//! Builds the text of WGSL expressions with minimal parentheses.

use std::fmt;

use crate::cuda::ir::number::BinaryOperator;
use crate::cuda::passes::ranges::ValueRange;

/// Maximum length of an expression that is repeated instead of bound to a temporary. It only affects readability.
const MAX_DUPLICATED_LENGTH: usize = 24;

/// Operator precedence, tightest first. WGSL defines no relative precedence for the `Other` operators.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
enum Precedence {
    Atom,
    Unary,
    Product,
    Sum,
    Comparison,
    /// A chain of one bitwise or logical operator, or a shift.
    Other(BinaryOperator),
}

/// The kinds of expression that the backend treats specially.
#[derive(Clone, Copy, Debug, PartialEq)]
enum WgslExprKind {
    /// The name of a compiler-generated temporary.
    Temporary,
    /// A call of an atomic read-modify-write function, which WGSL allows as a statement.
    AtomicCall,
    Other,
}

#[derive(Clone, Debug, PartialEq)]
pub struct WgslExpr {
    text: String,
    kind: WgslExprKind,
    precedence: Precedence,
    /// Whether the expression may be duplicated, dropped or evaluated early: it has no user function call or array
    /// access.
    pub is_pure: bool,
    /// The value of an `i32` literal.
    pub int_literal: Option<i32>,
    pub is_float_literal: bool,
    /// The known value range of a 32-bit integer.
    pub value_range: Option<ValueRange>,
    /// For an integer, the number of low bits known to be zero.
    trailing_zero_count: u32,
    /// The text of the `u32` that this `i32` was cast from, which can be used as an index directly.
    unsigned_text: Option<String>,
}

impl WgslExpr {
    /// Creates a pure expression that needs no parentheses, such as an identifier.
    pub fn from_atom(text: impl Into<String>) -> Self {
        Self {
            text: text.into(),
            kind: WgslExprKind::Other,
            precedence: Precedence::Atom,
            is_pure: true,
            int_literal: None,
            is_float_literal: false,
            value_range: None,
            trailing_zero_count: 0,
            unsigned_text: None,
        }
    }

    /// Creates the name of the temporary with this `number`.
    pub fn from_temporary(number: usize) -> Self {
        Self { kind: WgslExprKind::Temporary, ..Self::from_atom(format!("_{number}")) }
    }

    /// Creates a numeric literal. If `is_negative`, `text` has a minus sign, which is a unary operator in WGSL.
    pub fn from_literal(text: String, is_negative: bool) -> Self {
        let precedence = if is_negative { Precedence::Unary } else { Precedence::Atom };
        Self { precedence, ..Self::from_atom(text) }
    }

    pub fn from_i32(value: i32) -> Self {
        Self {
            int_literal: Some(value),
            value_range: ValueRange::from_constant(value),
            trailing_zero_count: value.trailing_zeros(),
            ..Self::from_literal(value.to_string(), value < 0)
        }
    }

    pub fn from_u32(value: u32) -> Self {
        Self {
            value_range: ValueRange::from_constant(value),
            trailing_zero_count: value.trailing_zeros(),
            ..Self::from_atom(format!("{value}u"))
        }
    }

    /// Creates a floating-point literal, like [`Self::from_literal`].
    pub fn from_float_literal(text: String, is_negative: bool) -> Self {
        Self { is_float_literal: true, ..Self::from_literal(text, is_negative) }
    }

    pub fn is_temporary(&self) -> bool {
        self.kind == WgslExprKind::Temporary
    }

    pub fn is_atomic_call(&self) -> bool {
        self.kind == WgslExprKind::AtomicCall
    }

    /// Returns whether this is the `i32` or `u32` literal 1.
    pub fn is_literal_one(&self) -> bool {
        *self == Self::from_i32(1) || *self == Self::from_u32(1)
    }

    /// For a float, returns whether the outermost operation is a negation.
    pub fn is_negation(&self) -> bool {
        self.precedence == Precedence::Unary
    }

    pub fn with_range(self, range: Option<ValueRange>) -> Self {
        Self { value_range: range, ..self }
    }

    /// Copies `value_range` and `trailing_zero_count` from `other`, which must have the same run-time value.
    pub fn with_bounds(self, other: &Self) -> Self {
        Self { value_range: other.value_range, trailing_zero_count: other.trailing_zero_count, ..self }
    }

    /// Returns whether the value is known to be a multiple of `power_of_two`.
    pub fn is_multiple_of(&self, power_of_two: u32) -> bool {
        self.trailing_zero_count >= power_of_two.trailing_zeros()
    }

    pub fn into_impure(self) -> Self {
        Self { is_pure: false, ..self }
    }

    /// Builds a call of the function or constructor `name`.
    pub fn build_call(name: &str, arguments: impl IntoIterator<Item = Self>) -> Self {
        let arguments: Vec<_> = arguments.into_iter().collect();
        // Without parentheses, `f(a < b, c > d)` would parse as a template list.
        let is_single_argument = arguments.len() == 1;
        let texts: Vec<_> = arguments
            .iter()
            .map(
                |argument| {
                    if is_single_argument { argument.text.clone() } else { argument.format_operand(Precedence::Sum) }
                },
            )
            .collect();
        Self {
            is_pure: arguments.iter().all(|argument| argument.is_pure),
            ..Self::from_atom(format!("{name}({})", texts.join(", ")))
        }
    }

    /// Builds a call of the atomic read-modify-write function `name` on the lvalue `element`.
    pub fn build_atomic_call(name: &str, element: &Self, operand: Self) -> Self {
        Self {
            kind: WgslExprKind::AtomicCall,
            is_pure: false,
            ..Self::build_call(name, [element.apply_unary_operator("&"), operand])
        }
    }

    /// Casts a `u32` expression to `i32`.
    pub fn into_i32_cast(self) -> Self {
        Self { unsigned_text: Some(self.text.clone()), ..Self::build_call("i32", [self.clone()]).with_bounds(&self) }
    }

    pub fn select_member(&self, name: &str) -> Self {
        Self { is_pure: self.is_pure, ..Self::from_atom(format!("{}.{name}", self.format_operand(Precedence::Atom))) }
    }

    pub fn select_element(&self, index: &Self) -> Self {
        Self::from_atom(format!(
            "{}[{}]",
            self.format_operand(Precedence::Atom),
            index.unsigned_text.as_ref().unwrap_or(&index.text)
        ))
        .into_impure()
    }

    pub fn apply_unary_operator(&self, operator: &str) -> Self {
        Self {
            precedence: Precedence::Unary,
            is_pure: self.is_pure,
            ..Self::from_atom(format!("{operator}{}", self.format_operand(Precedence::Atom)))
        }
    }

    pub fn apply_binary_operator(&self, operator: BinaryOperator, right: &Self) -> Self {
        let (precedence, max_precedence) = match operator {
            BinaryOperator::Multiply | BinaryOperator::Divide | BinaryOperator::Remainder => {
                (Precedence::Product, [Precedence::Product, Precedence::Unary])
            }
            BinaryOperator::Add | BinaryOperator::Subtract => (Precedence::Sum, [Precedence::Sum, Precedence::Product]),
            _ if operator.is_comparison() => (Precedence::Comparison, [Precedence::Sum; 2]),
            _ if operator.is_logical() => (Precedence::Other(operator), [Precedence::Comparison; 2]),
            _ => (Precedence::Other(operator), [Precedence::Unary; 2]),
        };
        let is_chained = self.precedence == Precedence::Other(operator) && !operator.is_shift();
        let left = if is_chained { self.text.clone() } else { self.format_operand(max_precedence[0]) };
        let text = format!("{left} {} {}", operator.get_spelling(), right.format_operand(max_precedence[1]));
        let trailing_zeros = match operator {
            BinaryOperator::Add | BinaryOperator::Subtract => self.trailing_zero_count.min(right.trailing_zero_count),
            BinaryOperator::Multiply => (self.trailing_zero_count + right.trailing_zero_count).min(32),
            _ => 0,
        };
        Self {
            precedence,
            value_range: ValueRange::from_binary(operator, self.value_range, right.value_range),
            trailing_zero_count: trailing_zeros,
            is_pure: self.is_pure && right.is_pure,
            ..Self::from_atom(text)
        }
    }

    fn format_operand(&self, max_precedence: Precedence) -> String {
        if self.precedence <= max_precedence { self.text.clone() } else { format!("({})", self.text) }
    }

    /// Returns whether the expression is pure and short enough to duplicate.
    pub fn is_cheap_to_duplicate(&self) -> bool {
        self.is_pure && self.text.len() <= MAX_DUPLICATED_LENGTH
    }

    // Arithmetic on `i32` offsets, with constant folding and identity elimination.

    pub fn add_offset(&self, other: &Self) -> Self {
        match (self.int_literal, other.int_literal) {
            (Some(a), Some(b)) => Self::from_i32(a.wrapping_add(b)),
            (Some(0), _) => other.clone(),
            (_, Some(0)) => self.clone(),
            (_, Some(negative_offset @ -0x7fff_ffff..0)) => {
                self.apply_binary_operator(BinaryOperator::Subtract, &Self::from_i32(-negative_offset))
            }
            _ => self.apply_binary_operator(BinaryOperator::Add, other),
        }
    }

    pub fn multiply_offset(&self, factor: u32) -> Self {
        match (self.int_literal, factor as i32) {
            (Some(value), factor) => Self::from_i32(value.wrapping_mul(factor)),
            (_, 1) => self.clone(),
            (_, factor) => self.apply_binary_operator(BinaryOperator::Multiply, &Self::from_i32(factor)),
        }
    }

    pub fn divide_offset(&self, divisor: u32) -> Self {
        match (self.int_literal, divisor as i32) {
            (Some(value), divisor) => Self::from_i32(value.div_euclid(divisor)),
            (_, 1) => self.clone(),
            _ if divisor.is_power_of_two() => {
                self.apply_binary_operator(BinaryOperator::ShiftRight, &Self::from_u32(divisor.ilog2()))
            }
            (_, divisor) => self.apply_binary_operator(BinaryOperator::Divide, &Self::from_i32(divisor)),
        }
    }

    pub fn compute_offset_remainder(&self, divisor: u32) -> Self {
        match (self.int_literal, divisor as i32) {
            (Some(value), divisor) => Self::from_i32(value.rem_euclid(divisor)),
            (_, 1) => Self::from_i32(0),
            _ if divisor.is_power_of_two() => {
                self.apply_binary_operator(BinaryOperator::BitAnd, &Self::from_i32(divisor as i32 - 1))
            }
            (_, divisor) => self.apply_binary_operator(BinaryOperator::Remainder, &Self::from_i32(divisor)),
        }
    }
}

impl fmt::Display for WgslExpr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn emits_only_required_parentheses() {
        let [a, b] = ["a", "b"].map(WgslExpr::from_atom);
        let sum = a.add_offset(&b.multiply_offset(4)).add_offset(&WgslExpr::from_i32(-1));
        assert_eq!(
            sum.divide_offset(4)
                .apply_binary_operator(BinaryOperator::BitOr, &a)
                .apply_binary_operator(BinaryOperator::BitOr, &b)
                .to_string(),
            "((a + b * 4 - 1) >> 2u) | a | b"
        );
        assert_eq!(
            a.apply_binary_operator(BinaryOperator::Subtract, &a.add_offset(&b))
                .apply_unary_operator("-")
                .apply_unary_operator("-")
                .to_string(),
            "-(-(a - (a + b)))"
        );
        assert_eq!(a.select_element(&WgslExpr::from_i32(0).add_offset(&b.clone().into_i32_cast())).to_string(), "a[b]");
    }
}
