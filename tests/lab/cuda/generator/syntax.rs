//! C integer types, and an expression builder that inserts parentheses according to operator precedence.

use std::fmt::{self, Display, Formatter};

#[derive(Clone, Copy, PartialEq)]
pub struct IntegerType {
    pub name: &'static str,
    pub bit_width: usize,
    pub is_signed: bool,
}

pub const BOOL: IntegerType = IntegerType { name: "bool", bit_width: 1, is_signed: false };
pub const SIGNED_CHAR: IntegerType = IntegerType { name: "signed char", bit_width: 8, is_signed: true };
pub const UNSIGNED_CHAR: IntegerType = IntegerType { name: "unsigned char", bit_width: 8, is_signed: false };
pub const SHORT: IntegerType = IntegerType { name: "short", bit_width: 16, is_signed: true };
pub const UNSIGNED_SHORT: IntegerType = IntegerType { name: "unsigned short", bit_width: 16, is_signed: false };
pub const INT: IntegerType = IntegerType { name: "int", bit_width: 32, is_signed: true };
pub const UNSIGNED: IntegerType = IntegerType { name: "unsigned", bit_width: 32, is_signed: false };
pub const LONG_LONG: IntegerType = IntegerType { name: "long long", bit_width: 64, is_signed: true };
pub const UNSIGNED_LONG_LONG: IntegerType = IntegerType { name: "unsigned long long", bit_width: 64, is_signed: false };

pub const SIZE_T: IntegerType = IntegerType { name: "size_t", bit_width: 64, is_signed: false };
pub const PTRDIFF_T: IntegerType = IntegerType { name: "ptrdiff_t", bit_width: 64, is_signed: true };

impl IntegerType {
    pub fn to_promoted_type(self) -> Self {
        if self.bit_width < 32 { INT } else { self }
    }

    /// Returns the type that C's usual arithmetic conversions give operands of types `self` and `other`.
    pub fn find_common_type(self, other: Self) -> Self {
        std::cmp::max_by_key(self.to_promoted_type(), other.to_promoted_type(), |ty| (ty.bit_width, !ty.is_signed))
    }
}

impl Display for IntegerType {
    fn fmt(&self, formatter: &mut Formatter) -> fmt::Result {
        formatter.write_str(self.name)
    }
}

/// Operator precedence; higher binds tighter. Binary operators lie between `CONDITIONAL` and `UNARY`.
pub type Precedence = usize;

pub const COMMA: Precedence = 0;
pub const ASSIGNMENT: Precedence = 1;
pub const CONDITIONAL: Precedence = 2;
pub const UNARY: Precedence = 13;
pub const POSTFIX: Precedence = 14;

pub const COMPARISON_OPERATORS: [&str; 6] = ["<", "<=", ">", ">=", "==", "!="];

fn get_precedence(operator: &str) -> Precedence {
    match operator {
        "," => COMMA,
        "||" => 3,
        "&&" => 4,
        "|" => 5,
        "^" => 6,
        "&" => 7,
        "==" | "!=" => 8,
        "<" | "<=" | ">" | ">=" => 9,
        "<<" | ">>" => 10,
        "+" | "-" => 11,
        "*" | "/" | "%" => 12,
        _ => ASSIGNMENT,
    }
}

#[derive(Clone)]
pub struct Expression {
    text: String,
    precedence: Precedence,
    /// The integer type of the result. Ignored for float and pointer expressions.
    pub ty: IntegerType,
}

impl Expression {
    pub fn new(text: String, precedence: Precedence, ty: IntegerType) -> Self {
        Self { text, precedence, ty }
    }

    /// Wraps `text`: a name, literal, call or subscript, optionally prefixed with `-` or `*`.
    pub fn new_primary(text: impl Display, ty: IntegerType) -> Self {
        let text = text.to_string();
        let precedence = if text.starts_with(['*', '-']) { UNARY } else { POSTFIX };
        Self { text, precedence, ty }
    }

    pub fn from_int_text(value: impl Display) -> Self {
        Self::new_primary(value, INT)
    }

    /// Returns the source text, parenthesized if the expression binds less tightly than `precedence`.
    pub fn format_operand(&self, precedence: Precedence) -> String {
        if self.precedence < precedence { format!("({self})") } else { self.text.clone() }
    }

    pub fn apply_prefix_operator(&self, operator: &str) -> Self {
        let operand = self.format_operand(UNARY);
        // Separate repeated operators, so that `- -x` is not lexed as `--x`.
        let separator = if operand.starts_with(operator) { " " } else { "" };
        let ty = if operator == "!" { BOOL } else { self.ty.to_promoted_type() };
        Self::new(format!("{operator}{separator}{operand}"), UNARY, ty)
    }

    pub fn apply_cast(&self, ty: IntegerType) -> Self {
        Self::new(format!("({ty}){}", self.format_operand(UNARY)), UNARY, ty)
    }

    pub fn apply_binary_operator(&self, operator: &str, right: &Self) -> Self {
        let precedence = get_precedence(operator);
        let text = match precedence {
            COMMA => format!("{self}, {}", right.format_operand(ASSIGNMENT)),
            ASSIGNMENT => format!("{} {operator} {}", self.format_operand(UNARY), right.format_operand(ASSIGNMENT)),
            _ => format!("{} {operator} {}", self.format_operand(precedence), right.format_operand(precedence + 1)),
        };
        let ty = match operator {
            "," => right.ty,
            "<<" | ">>" => self.ty.to_promoted_type(),
            "&&" | "||" => BOOL,
            _ if COMPARISON_OPERATORS.contains(&operator) => BOOL,
            _ if precedence == ASSIGNMENT => self.ty,
            _ => self.ty.find_common_type(right.ty),
        };
        Self { text, precedence, ty }
    }

    /// Applies `operator` with both operands parenthesized, as in a macro expansion, which makes `(a)-(b)` resemble a
    /// cast.
    pub fn apply_parenthesized_operator(&self, operator: &str, right: &Self) -> Self {
        Self { text: format!("({self}){operator}({right})"), ..self.apply_binary_operator(operator, right) }
    }

    pub fn apply_constant_operand(&self, operator: &str, constant: impl Display) -> Self {
        self.apply_binary_operator(operator, &Self::from_int_text(constant))
    }

    pub fn apply_conditional_operator(&self, then_branch: &Self, else_branch: &Self) -> Self {
        let text = format!(
            "{} ? {then_branch} : {}",
            self.format_operand(CONDITIONAL + 1),
            else_branch.format_operand(ASSIGNMENT)
        );
        Self::new(
            text,
            CONDITIONAL,
            if then_branch.ty == else_branch.ty {
                then_branch.ty
            } else {
                then_branch.ty.find_common_type(else_branch.ty)
            },
        )
    }

    pub fn apply_subscript(&self, index: &Self) -> Self {
        Self::new(format!("{}[{}]", self.format_operand(POSTFIX), index.format_operand(ASSIGNMENT)), POSTFIX, self.ty)
    }
}

impl Display for Expression {
    fn fmt(&self, formatter: &mut Formatter) -> fmt::Result {
        formatter.write_str(&self.text)
    }
}
