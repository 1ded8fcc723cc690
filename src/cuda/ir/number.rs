//! Compile-time C arithmetic, for `#if`, constant folding and the host interpreter.

use super::types::CScalar;
use crate::cuda::error::{CompileError, CompileErrorKind, CompileResult, Span};

/// A numeric constant within the range of its C type.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    Integer(i128),
    Float(f64),
}

impl Number {
    pub fn is_true(self) -> bool {
        self.to_f64() != 0.0
    }

    pub fn to_f64(self) -> f64 {
        match self {
            Self::Integer(value) => value as f64,
            Self::Float(value) => value,
        }
    }

    pub fn to_i128(self) -> i128 {
        match self {
            Self::Integer(value) => value,
            Self::Float(value) => value as i128,
        }
    }

    /// Converts to `scalar`. As on NVIDIA GPUs, integer conversion wraps and float-to-integer conversion saturates.
    pub fn to_type(self, scalar: CScalar) -> Self {
        let (bit_count, sign_bits) = (8 * scalar.get_byte_size(), u32::from(scalar.is_signed()));
        let min_value = -(i128::from(sign_bits) << (bit_count - 1));
        match (self, scalar) {
            (_, CScalar::Bool) => self.is_true().into(),
            (Self::Integer(value), CScalar::F32) => Self::Float((value as f32).into()),
            (_, CScalar::F32) => Self::Float((self.to_f64() as f32).into()),
            _ if scalar.is_float() => Self::Float(self.to_f64()),
            (Self::Float(value), _) => {
                Self::Integer((value as i128).clamp(min_value, (1 << (bit_count - sign_bits)) - 1))
            }
            (Self::Integer(value), _) => {
                Self::Integer(value.wrapping_sub(min_value).rem_euclid(1 << bit_count) + min_value)
            }
        }
    }

    /// Returns the little-endian representation as type `scalar`.
    pub fn to_le_bytes(self, scalar: CScalar) -> Vec<u8> {
        match scalar {
            CScalar::F32 => (self.to_f64() as f32).to_le_bytes().into(),
            _ if scalar.is_float() => self.to_f64().to_le_bytes().into(),
            _ => self.to_i128().to_le_bytes()[..scalar.get_byte_size() as usize].into(),
        }
    }
}

impl From<bool> for Number {
    fn from(value: bool) -> Self {
        Self::Integer(value.into())
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum UnaryOperator {
    Negate,
    Not,
    Complement,
}

impl UnaryOperator {
    pub fn get_spelling(self) -> &'static str {
        ["-", "!", "~"][self as usize]
    }

    pub fn evaluate_operation(self, number: Number, scalar: CScalar) -> Number {
        match (self, number) {
            (Self::Not, _) => (!number.is_true()).into(),
            (_, Number::Float(value)) => Number::Float(-value),
            (Self::Negate, Number::Integer(value)) => Number::Integer(-value).to_type(scalar),
            (Self::Complement, Number::Integer(value)) => Number::Integer(!value).to_type(scalar),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum BinaryOperator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    BitAnd,
    BitOr,
    BitXor,
    ShiftLeft,
    ShiftRight,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    Equal,
    NotEqual,
    And,
    Or,
}

const BINARY_SPELLINGS: [(BinaryOperator, &str); 18] = [
    (BinaryOperator::Add, "+"),
    (BinaryOperator::Subtract, "-"),
    (BinaryOperator::Multiply, "*"),
    (BinaryOperator::Divide, "/"),
    (BinaryOperator::Remainder, "%"),
    (BinaryOperator::BitAnd, "&"),
    (BinaryOperator::BitOr, "|"),
    (BinaryOperator::BitXor, "^"),
    (BinaryOperator::ShiftLeft, "<<"),
    (BinaryOperator::ShiftRight, ">>"),
    (BinaryOperator::Less, "<"),
    (BinaryOperator::LessOrEqual, "<="),
    (BinaryOperator::Greater, ">"),
    (BinaryOperator::GreaterOrEqual, ">="),
    (BinaryOperator::Equal, "=="),
    (BinaryOperator::NotEqual, "!="),
    (BinaryOperator::And, "&&"),
    (BinaryOperator::Or, "||"),
];

impl BinaryOperator {
    pub fn from_spelling(spelling: &str) -> Option<Self> {
        BINARY_SPELLINGS.iter().find(|(_, candidate)| *candidate == spelling).map(|(binary, _)| *binary)
    }

    pub fn get_spelling(self) -> &'static str {
        BINARY_SPELLINGS[self as usize].1
    }

    /// Returns whether the operator is `%`, a bitwise operator or a shift.
    pub fn is_integer_only(self) -> bool {
        (Self::Remainder..=Self::ShiftRight).contains(&self)
    }

    pub fn is_shift(self) -> bool {
        matches!(self, Self::ShiftLeft | Self::ShiftRight)
    }

    pub fn is_comparison(self) -> bool {
        (Self::Less..=Self::NotEqual).contains(&self)
    }

    pub fn is_logical(self) -> bool {
        matches!(self, Self::And | Self::Or)
    }

    /// Applies the operator. `scalar` is the type of `left`, and also of `right` except in a shift.
    pub fn evaluate_operation(self, left: Number, right: Number, scalar: CScalar, span: Span) -> CompileResult<Number> {
        let ([x, y], [a, b]) = ([left, right].map(Number::to_f64), [left, right].map(Number::to_i128));
        let order = if scalar.is_float() { x.partial_cmp(&y) } else { Some(a.cmp(&b)) };
        let compare = |predicate: fn(std::cmp::Ordering) -> bool| Number::from(order.is_some_and(predicate));
        let shift_count = b.cast_unsigned().min(64);
        let result = match self {
            Self::Less => compare(|order| order.is_lt()),
            Self::LessOrEqual => compare(|order| order.is_le()),
            Self::Greater => compare(|order| order.is_gt()),
            Self::GreaterOrEqual => compare(|order| order.is_ge()),
            Self::Equal => compare(|order| order.is_eq()),
            Self::NotEqual => order.is_none_or(|order| order.is_ne()).into(),
            Self::And => (left.is_true() && right.is_true()).into(),
            Self::Or => (left.is_true() || right.is_true()).into(),
            Self::Add if scalar.is_float() => Number::Float(x + y),
            Self::Subtract if scalar.is_float() => Number::Float(x - y),
            Self::Multiply if scalar.is_float() => Number::Float(x * y),
            Self::Divide if scalar.is_float() => Number::Float(x / y),
            Self::Divide | Self::Remainder if b == 0 => {
                return Err(CompileError::new(span, CompileErrorKind::DivisionByZero));
            }
            Self::Add => Number::Integer(a + b),
            Self::Subtract => Number::Integer(a - b),
            Self::Multiply => Number::Integer(a.wrapping_mul(b)),
            Self::Divide => Number::Integer(a / b),
            Self::Remainder => Number::Integer(a % b),
            Self::BitAnd => Number::Integer(a & b),
            Self::BitOr => Number::Integer(a | b),
            Self::BitXor => Number::Integer(a ^ b),
            Self::ShiftLeft => Number::Integer(a << shift_count),
            Self::ShiftRight => Number::Integer(a >> shift_count),
        };
        Ok(if self.is_comparison() || self.is_logical() { result } else { result.to_type(scalar) })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn integers_wrap_and_floats_saturate() {
        let converted = [CScalar::I8, CScalar::U16, CScalar::U64].map(|to| Number::Integer(-129).to_type(to).to_i128());
        assert_eq!(converted, [127, 65_407, (1 << 64) - 129]);
        assert_eq!(
            [-1e20, -1.9].map(|value| Number::Float(value).to_type(CScalar::I32).to_i128()),
            [i32::MIN.into(), -1]
        );
        let remainder = BinaryOperator::Remainder.evaluate_operation(
            Number::Integer(-7),
            Number::Integer(2),
            CScalar::I32,
            Span::BUILTIN,
        );
        assert_eq!(remainder, Ok(Number::Integer(-1)));
    }
}
