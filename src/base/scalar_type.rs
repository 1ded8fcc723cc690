//! Scalar element types, and their encoding in 32-bit words.

use npyz::half::f16;
use serde::{Deserialize, Serialize};

/// The interpretation of one 32-bit word. Narrower types are packed into a word, and 64-bit types occupy two.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum ScalarType {
    U32,
    I32,
    F32,
    F16,
    Rgba,
    U8,
    I8,
    U16,
    I16,
    /// `U64`, `I64` and `F64` denote the high word. A double's high word holds about six significant digits.
    U64,
    I64,
    F64,
    /// The low half of a 64-bit integer.
    IntegerLowHalf,
    /// The low half of a double.
    DoubleLowHalf,
}

impl ScalarType {
    /// Returns the size of one scalar in bytes.
    pub fn get_size_bytes(self) -> usize {
        match self {
            Self::U8 | Self::I8 => 1,
            Self::U16 | Self::I16 | Self::F16 => 2,
            Self::U64 | Self::I64 | Self::F64 => 8,
            _ => 4,
        }
    }

    /// Returns whether this is a floating-point type.
    pub fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::F32 | Self::F64)
    }

    fn is_signed(self) -> bool {
        matches!(self, Self::I8 | Self::I16 | Self::I32 | Self::I64)
    }

    /// Returns whether this is the low word of a 64-bit number, whose high word follows.
    pub fn is_low_half(self) -> bool {
        matches!(self, Self::IntegerLowHalf | Self::DoubleLowHalf)
    }

    /// Returns the type of the low word of this 64-bit type.
    pub fn get_low_half_type(self) -> Self {
        if self.is_float() { Self::DoubleLowHalf } else { Self::IntegerLowHalf }
    }

    /// Writes this type to `word_types[0]`, or its low and high halves to the first two entries if it is 64-bit.
    pub fn assign_word_types(self, word_types: &mut [Option<Self>]) {
        let low_half_type = (self.get_size_bytes() == 8).then_some(self.get_low_half_type());
        for (word_type, scalar_type) in word_types.iter_mut().zip(low_half_type.into_iter().chain([self])) {
            *word_type = Some(scalar_type);
        }
    }

    /// Returns the minimum and maximum integers of this type that an `f64` represents exactly.
    pub fn get_integer_range(self) -> [f64; 2] {
        let limit = 2f64
            .powi((8 * self.get_size_bytes() as i32 - i32::from(self.is_signed())).min(f64::MANTISSA_DIGITS as i32));
        [if self.is_signed() { -limit } else { 0.0 }, limit - 1.0]
    }

    /// Decodes the scalar in the low-order bits of `bits`.
    pub fn decode_bits(self, bits: u64) -> f64 {
        let unused_bits = 64 - 8 * self.get_size_bytes();
        match self {
            Self::F16 => f16::from_bits(bits as u16).into(),
            Self::F32 => f32::from_bits(bits as u32).into(),
            Self::F64 => f64::from_bits(bits),
            _ if self.is_signed() => ((bits << unused_bits).cast_signed() >> unused_bits) as f64,
            _ => (bits << unused_bits >> unused_bits) as f64,
        }
    }

    /// Encodes `number`, rounding for float types. Returns `None` if an integer type cannot represent it.
    pub fn encode_number(self, number: f64) -> Option<u64> {
        let [min, max] = self.get_integer_range();
        match self {
            Self::F16 => Some(f16::from_f64(number).to_bits().into()),
            Self::F32 => Some((number as f32).to_bits().into()),
            Self::F64 => Some(number.to_bits()),
            _ if number.fract() != 0.0 || !(min..=max).contains(&number) => None,
            _ => Some((number as i64).cast_unsigned() & (u64::MAX >> (64 - 8 * self.get_size_bytes()))),
        }
    }

    /// Decodes `word`. For a packed type, returns the first scalar.
    pub fn decode_word(self, word: u32) -> f64 {
        self.decode_bits(u64::from(word) << if self.get_size_bytes() == 8 { 32 } else { 0 })
    }

    /// Decodes every scalar packed in `word`.
    pub fn decode_packed_word(self, word: u32) -> impl Iterator<Item = f64> {
        (0..32).step_by(8 * self.get_size_bytes()).map(move |bit_offset| self.decode_word(word >> bit_offset))
    }

    /// Formats `word` for display.
    pub fn format_word(self, word: u32) -> String {
        match self {
            Self::U32 | Self::I32 | Self::IntegerLowHalf => self.decode_word(word).to_string(),
            Self::F32 => format!("{:?}", f32::from_bits(word)),
            Self::F16 => format!("({}, {})", f16::from_bits(word as u16), f16::from_bits((word >> 16) as u16)),
            Self::Rgba => format!("#{:08x}", word.swap_bytes()),
            Self::F64 => format!("{:.4e}", self.decode_word(word)),
            Self::U64 | Self::I64 => format!("{} × 2³²", self.decode_word(word) / 2f64.powi(32)),
            Self::DoubleLowHalf => "…".to_owned(),
            _ => format!(
                "({})",
                self.decode_packed_word(word).map(|number| number.to_string()).collect::<Vec<_>>().join(", ")
            ),
        }
    }

    /// Formats the 64-bit value `bits` at full precision.
    pub fn format_64_bit_value(self, bits: u64) -> String {
        match self {
            Self::F64 => format!("{:?}", f64::from_bits(bits)),
            Self::I64 => bits.cast_signed().to_string(),
            _ => bits.to_string(),
        }
    }

    /// Encodes `integer`, rounding for float types. Returns `None` if an integer type cannot represent it.
    pub fn encode_integer(self, integer: i128) -> Option<u64> {
        match self {
            Self::U64 => u64::try_from(integer).ok(),
            Self::I64 => i64::try_from(integer).ok().map(i64::cast_unsigned),
            _ => self.encode_number(integer as f64),
        }
    }

    /// Returns the type's WGSL-style name, such as `f32`.
    pub fn get_wgsl_name(self) -> String {
        let prefix = match self {
            _ if self.is_float() => 'f',
            _ if self.is_signed() => 'i',
            _ => 'u',
        };
        format!("{prefix}{}", 8 * self.get_size_bytes())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn round_trips_numbers_and_rejects_unrepresentable_values() {
        for (scalar_type, number) in [
            (ScalarType::I8, -128.0),
            (ScalarType::U16, 65_535.0),
            (ScalarType::I64, -5e15),
            (ScalarType::F64, 0.1),
            (ScalarType::I32, -1.0),
        ] {
            assert_eq!(scalar_type.decode_bits(scalar_type.encode_number(number).unwrap()), number);
        }
        assert_eq!(
            [
                ScalarType::U8.encode_number(256.0),
                ScalarType::I32.encode_number(0.5),
                ScalarType::U64.encode_number(1e17)
            ],
            [None; 3]
        );
        assert_eq!(ScalarType::I8.format_word(0x04ff_0201), "(1, 2, -1, 4)");
    }
}
