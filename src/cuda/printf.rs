//! Implements `printf` and `assert`. Threads append records to a log buffer, which the host formats.
//!
//! The buffer holds the number of words requested, the index of a fault plus one, and then the records. Each record is
//! the index of a `PrintfCall` followed by its arguments.

use fish_printf::{Arg, printf_c_locale};

use super::ir::number::Number;
use super::ir::types::CScalar;
use super::ir::{IdTable, StringId, TableId};
use crate::base::units;
pub use crate::wgsl::{DeviceFault, DeviceFaultKind};

pub const HEADER_WORDS: usize = 2;
pub const MAX_RECORD_WORDS: usize = 1 << 14;
const MAX_OUTPUT_BYTES: usize = 64 << 10;
const FLOAT_SPECIFIERS: &str = "fFeEgGaA";
const INTEGER_SPECIFIERS: &str = "diuoxXc";

/// Printed for a host value that cannot be evaluated.
pub const UNKNOWN_VALUE: &str = "?";

/// One call of `printf` in the source.
#[derive(Clone, Debug)]
pub struct PrintfCall {
    /// The format string, in [`PrintfDecoder::string_literals`].
    pub format_id: StringId,
    /// The type of each argument; `None` for a string.
    pub argument_types: Vec<Option<CScalar>>,
}

/// The output of a host function. Kernel output is inserted between `text_before_kernels` and `text_after_kernels`.
#[derive(Clone, Debug, Default)]
pub struct HostOutput {
    pub text_before_kernels: String,
    pub text_after_kernels: String,
    /// Whether the host has synchronized after a launch.
    pub is_after_kernels: bool,
}

impl HostOutput {
    pub fn append_text(&mut self, text: &str) {
        let output_text =
            if self.is_after_kernels { &mut self.text_after_kernels } else { &mut self.text_before_kernels };
        if output_text.len() + text.len() <= MAX_OUTPUT_BYTES {
            *output_text += text;
        }
    }
}

/// A value to print.
pub enum PrintfArgument<'a> {
    Number(Number),
    Text(&'a str),
    Unknown,
}

/// The tables needed to decode a log buffer.
#[derive(Clone, Debug, Default)]
pub struct PrintfDecoder {
    pub calls: Vec<PrintfCall>,
    pub faults: Vec<DeviceFault>,
    pub string_literals: IdTable<StringId, String>,
}

/// Returns the number of 32-bit words that `argument` occupies in a record.
pub fn get_word_count(argument: Option<CScalar>) -> usize {
    if argument.is_some_and(|scalar| scalar.get_byte_size() == 8) { 2 } else { 1 }
}

/// A string writer that fails beyond `MAX_OUTPUT_BYTES`, which bounds the effect of large field widths.
struct BoundedString(String);

impl std::fmt::Write for BoundedString {
    fn write_str(&mut self, text: &str) -> std::fmt::Result {
        if self.0.len() + text.len() > MAX_OUTPUT_BYTES {
            return Err(std::fmt::Error);
        }
        self.0 += text;
        Ok(())
    }
}

/// A conversion specification, such as `%-5hd`.
struct ConversionSpec {
    /// The specification's byte range in the format string.
    range: std::ops::Range<usize>,
    specifier: char,
    /// The integer width that the length modifier selects.
    integer_bits: u8,
    /// The number of `*` fields, each of which consumes an `int` argument before the value.
    star_count: usize,
}

fn parse_conversions(format: &str) -> Vec<ConversionSpec> {
    let (mut conversions, mut start) = (Vec::new(), None);
    for (offset, character) in format.char_indices() {
        match (start, character) {
            (None, '%') => start = Some(offset),
            (Some(_), '%') => start = None,
            (Some(first), specifier) if specifier.is_alphabetic() && !"hljztL".contains(specifier) => {
                let specification = &format[first..offset];
                let integer_bits = if specification.contains(['l', 'j', 'z', 't']) {
                    64
                } else {
                    32 >> specification.matches('h').count().min(2)
                };
                let star_count = specification.matches('*').count();
                conversions.push(ConversionSpec {
                    range: first..offset + specifier.len_utf8(),
                    specifier,
                    integer_bits,
                    star_count,
                });
                start = None;
            }
            _ => {}
        }
    }
    conversions
}

impl ConversionSpec {
    /// Converts `argument` to a `fish_printf` argument. Returns `None` if it is unknown or its type does not match
    /// `specifier`.
    fn convert_argument<'a>(&self, argument: &PrintfArgument<'a>) -> Option<Arg<'a>> {
        let unused_bits = 64 - self.integer_bits;
        Some(match (argument, self.specifier) {
            (PrintfArgument::Text(text), 's') => Arg::Str(text),
            (PrintfArgument::Number(Number::Float(value)), specifier) if FLOAT_SPECIFIERS.contains(specifier) => {
                Arg::Float(*value)
            }
            (PrintfArgument::Number(Number::Integer(value)), 'c') => Arg::UInt(*value as u64 & 0xff),
            (PrintfArgument::Number(Number::Integer(value)), 'd' | 'i') => {
                Arg::SInt((*value as i64) << unused_bits >> unused_bits, self.integer_bits)
            }
            (PrintfArgument::Number(Number::Integer(value)), specifier) if INTEGER_SPECIFIERS.contains(specifier) => {
                Arg::UInt((*value as u64) << unused_bits >> unused_bits)
            }
            _ => return None,
        })
    }
}

/// Formats `arguments` like `printf`. Returns `None` if `format` is invalid or the result exceeds `MAX_OUTPUT_BYTES`.
pub fn format_text(format: &str, arguments: &[PrintfArgument]) -> Option<String> {
    let (mut arguments, mut values) = (arguments.iter(), Vec::new());
    let (mut resolved_format, mut copied_length) = (String::new(), 0);
    for conversion in parse_conversions(format) {
        let star_conversion = ConversionSpec { range: 0..0, specifier: 'd', integer_bits: 32, star_count: 0 };
        let specifications = std::iter::repeat_n(&star_conversion, conversion.star_count).chain([&conversion]);
        let converted: Vec<_> =
            specifications.map(|specification| specification.convert_argument(arguments.next()?)).collect();
        if converted.iter().all(Option::is_some) {
            values.extend(converted.into_iter().flatten());
        } else {
            resolved_format.extend([&format[copied_length..conversion.range.start], UNKNOWN_VALUE]);
            copied_length = conversion.range.end;
        }
    }
    resolved_format += &format[copied_length..];
    let mut text = BoundedString(String::new());
    printf_c_locale(&mut text, resolved_format.as_str(), &mut values).ok()?;
    Some(text.0)
}

/// Checks the count and types of `arguments` against `format`, like `-Wformat`.
pub fn check_format(format: &str, arguments: &[Option<CScalar>]) -> Result<(), String> {
    let mut specifiers = Vec::new();
    for conversion in parse_conversions(format) {
        specifiers.extend(std::iter::repeat_n('d', conversion.star_count).chain([conversion.specifier]));
    }
    if specifiers.len() != arguments.len() {
        return Err(format!(
            "the format takes {}, but the call has {}",
            units::format_quantity(specifiers.len() as u64, "argument"),
            arguments.len()
        ));
    }
    for (specifier, argument) in specifiers.into_iter().zip(arguments) {
        let (valid_specifiers, type_description) = match argument {
            None => ("s", "a string"),
            Some(scalar) if scalar.is_float() => (FLOAT_SPECIFIERS, "a float"),
            Some(_) => (INTEGER_SPECIFIERS, "an integer"),
        };
        if !valid_specifiers.contains(specifier) {
            return Err(format!(
                "the format has %{specifier} where the argument is {type_description}: use %{}",
                &valid_specifiers[..1]
            ));
        }
    }
    Ok(())
}

impl PrintfDecoder {
    /// Returns the line and description of the fault recorded in `buffer`, if any.
    pub fn describe_fault(&self, buffer: &[u32]) -> Option<String> {
        let DeviceFault { kind, description, line } = self.faults.get((*buffer.get(1)? as usize).checked_sub(1)?)?;
        let message_prefix = if *kind == DeviceFaultKind::Assertion { "" } else { "a thread " };
        Some(format!("line {line}: {message_prefix}{description}"))
    }

    /// Returns the output recorded in `buffer`, in the order in which threads appended it.
    pub fn decode_text(&self, buffer: &[u32]) -> String {
        let requested_words = buffer.first().map_or(0, |requested_words| *requested_words as usize);
        let mut records =
            buffer.iter().skip(HEADER_WORDS).take(requested_words.min(MAX_RECORD_WORDS)).copied().peekable();
        let (mut text, mut is_complete) = (BoundedString(String::new()), true);
        while is_complete && records.peek().is_some() {
            is_complete = self.decode_record(&mut records, &mut text).is_some();
        }
        if !is_complete || requested_words > MAX_RECORD_WORDS {
            text.0 += "\n… and more, truncated at the output limit.\n";
        }
        text.0
    }

    fn decode_record(&self, records: &mut impl Iterator<Item = u32>, text: &mut BoundedString) -> Option<()> {
        let call = self.calls.get(records.next()? as usize)?;
        let mut arguments = Vec::new();
        for argument in &call.argument_types {
            let mut bits = u64::from(records.next()?);
            if get_word_count(*argument) == 2 {
                bits |= u64::from(records.next()?) << 32;
            }
            arguments.push(match argument {
                None => PrintfArgument::Text(self.string_literals.get(StringId::from_index(bits as usize))?),
                Some(CScalar::F32) => PrintfArgument::Number(Number::Float(f32::from_bits(bits as u32).into())),
                Some(CScalar::F64) => PrintfArgument::Number(Number::Float(f64::from_bits(bits))),
                Some(scalar) => PrintfArgument::Number(Number::Integer(bits.into()).to_type(*scalar)),
            });
        }
        std::fmt::Write::write_str(text, &format_text(&self.string_literals[call.format_id], &arguments)?).ok()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn decodes_records_and_reports_truncation() {
        let arguments = vec![Some(CScalar::I32), Some(CScalar::F32), None, Some(CScalar::I32)];
        let mut string_literals = IdTable::default();
        let format_id = string_literals.push("%3d%% %.1f %s%c".to_owned());
        string_literals.push("ok".to_owned());
        let decoder = PrintfDecoder {
            calls: vec![PrintfCall { format_id, argument_types: arguments.clone() }],
            faults: Vec::new(),
            string_literals,
        };
        assert_eq!(decoder.decode_text(&[5, 0, 0, u32::MAX, 2.5f32.to_bits(), 1, 10]), " -1% 2.5 ok\n");
        assert!(decoder.decode_text(&[5, 0, 0, 1]).contains("and more"));
        assert!(check_format("%d %d %s %c", &arguments).unwrap_err().contains("use %f"));
    }
}
