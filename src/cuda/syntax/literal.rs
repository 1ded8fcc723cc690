//! Parses C literals into values and types.

use super::SyntaxError;
use crate::cuda::error::{CompileResult, Span};
use crate::cuda::ir::number::Number;
use crate::cuda::ir::types::CScalar;

/// Parses a numeric or character literal.
pub fn parse_number(text: &str, span: Span) -> CompileResult<(Number, CScalar)> {
    let normalized = text.replace('\'', "").to_lowercase();
    let value = if text.starts_with('\'') {
        parse_character(text)
    } else {
        parse_integer(&normalized).or_else(|| parse_float(&normalized))
    };
    value.ok_or_else(|| SyntaxError::InvalidLiteral { spelling: text.to_owned() }.with_span(span))
}

fn parse_character(text: &str) -> Option<(Number, CScalar)> {
    let [character] = unescape_string(text).chars().collect::<Vec<_>>()[..] else { return None };
    Some((Number::Integer(u8::try_from(character).ok()?.into()).to_type(CScalar::I8), CScalar::I8))
}

fn parse_integer(text: &str) -> Option<(Number, CScalar)> {
    let digits = text.trim_end_matches(['u', 'l']);
    let (suffix, prefix) = (&text[digits.len()..], digits.split_at_checked(2));
    let (radix, digits) = match prefix {
        Some(("0x", digits)) => (16, digits),
        Some(("0b", digits)) => (2, digits),
        _ if digits.starts_with('0') => (8, digits),
        _ => (10, digits),
    };
    let value = Number::Integer(u64::from_str_radix(digits, radix).ok()?.into());
    let can_represent = |scalar: &CScalar| {
        let is_signedness_allowed =
            if scalar.is_signed() { !suffix.contains('u') } else { suffix.contains('u') || radix != 10 };
        is_signedness_allowed
            && (scalar.get_byte_size() == 8 || !suffix.contains('l'))
            && value.to_type(*scalar) == value
    };
    Some((value, [CScalar::I32, CScalar::U32, CScalar::I64].into_iter().find(can_represent).unwrap_or(CScalar::U64)))
}

fn parse_float(text: &str) -> Option<(Number, CScalar)> {
    match text.strip_suffix('f').filter(|_| text.contains(['.', 'e'])) {
        Some(digits) => Some((Number::Float(digits.parse::<f32>().ok()?.into()), CScalar::F32)),
        // Device code treats a `long double` as a `double`.
        None if text.contains(['.', 'e']) => {
            Some((Number::Float(text.trim_end_matches('l').parse().ok()?), CScalar::F64))
        }
        None => None,
    }
}

/// Returns the contents of the literal `quoted`, with escape sequences decoded.
pub fn unescape_string(quoted: &str) -> String {
    let (mut text, mut rest) = (String::new(), quoted.get(1..quoted.len().saturating_sub(1)).unwrap_or_default());
    while let Some((before, escape)) = rest.split_once('\\') {
        text += before;
        let (radix, digits, max_digits) = escape.strip_prefix('x').map_or((8, escape, 3), |digits| (16, digits, 2));
        let length = digits.chars().take(max_digits).take_while(|digit| digit.is_digit(radix)).count();
        if let Ok(code) = u8::from_str_radix(&digits[..length], radix) {
            text.push(code.into());
            rest = &digits[length..];
        } else {
            let mut after = escape.chars();
            let to_control_character =
                |letter| "abtnvfr".find(letter).map_or(letter, |index| char::from(7 + index as u8));
            text.extend(after.next().map(to_control_character));
            rest = after.as_str();
        }
    }
    text + rest
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn literal_has_first_type_that_represents_its_value() {
        let parsed = ["2147483648", "0x80000000", "1'000U", "010l", "0xe", "1e1", "1.f", "'\\xff'"].map(|text| {
            let (value, scalar) = parse_number(text, Span::BUILTIN).unwrap();
            format!("{} {scalar:?}", value.to_f64())
        });
        assert_eq!(parsed.join(", "), "2147483648 I64, 2147483648 U32, 1000 U32, 8 I64, 14 I32, 10 F64, 1 F32, -1 I8");
        assert_eq!(unescape_string(r#""a\n\0\"\101""#), "a\n\0\"A");
        assert!(parse_number("09", Span::BUILTIN).is_err());
    }
}
