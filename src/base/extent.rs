//! A 1D or 2D size, used for problems and workgroups.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::error::bail_invalid;
use super::{Error, Result, units};

/// A length, or a width and a height.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "SerializedExtent", into = "SerializedExtent")]
pub struct Extent {
    pub x: u32,
    pub y: Option<u32>,
}

impl Extent {
    /// Creates a 1D extent of length `x`.
    pub const fn new_1d(x: u32) -> Self {
        Self { x, y: None }
    }

    /// Creates a 2D extent of width `x` and height `y`.
    pub const fn new_2d(x: u32, y: u32) -> Self {
        Self { x, y: Some(y) }
    }

    /// Returns the 2D extent whose width and height both equal `x`.
    pub const fn to_square(self) -> Self {
        Self::new_2d(self.x, self.x)
    }

    /// Returns `[x, y]`, where `y` is 1 for a 1D extent.
    pub fn to_array(self) -> [u32; 2] {
        [self.x, self.y.unwrap_or(1)]
    }

    /// Returns the product of the dimensions.
    pub fn get_area(self) -> u64 {
        u64::from(self.x) * u64::from(self.y.unwrap_or(1))
    }

    /// Returns the 2D extent of exactly `area` that is closest to square, with `x >= y`.
    pub fn from_area(area: u32) -> Self {
        let y = (1..=area.isqrt()).rev().find(|y| area.is_multiple_of(*y)).unwrap_or(1);
        Self::new_2d(area / y, y)
    }

    /// Returns whether the extent is 2D and `x` equals `y`.
    pub fn is_square(self) -> bool {
        self.y == Some(self.x)
    }

    /// Formats the extent for display, as in `1,000,003` or `993 × 745`.
    pub fn to_pretty_string(self) -> String {
        match self.y {
            None => units::format_count(self.x),
            Some(y) => format!("{} × {y}", self.x),
        }
    }
}

impl fmt::Display for Extent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.y {
            None => write!(f, "{}", self.x),
            Some(y) => write!(f, "{}x{y}", self.x),
        }
    }
}

impl FromStr for Extent {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text.split_once(['x', 'X', '×']) {
            Some((x, y)) => Ok(Self::new_2d(parse_length(x, text)?, parse_length(y, text)?)),
            None => Ok(Self::new_1d(parse_length(text, text)?)),
        }
    }
}

/// Parses workgroup counts of the form `X`, `XxY` or `XxYxZ`.
pub fn parse_workgroup_grid(text: &str) -> Result<[u32; 3]> {
    let dimensions = text
        .split(['x', 'X', '×'])
        .map(|dimension| dimension.parse().map(|dimension: Extent| dimension.x))
        .collect::<Result<Vec<_>>>()?;
    match dimensions[..] {
        [x] => Ok([x, 1, 1]),
        [x, y] => Ok([x, y, 1]),
        [x, y, z] => Ok([x, y, z]),
        _ => bail_invalid!("a grid has at most three dimensions"),
    }
}

/// Removes each comma or whitespace character in `text` that follows a digit and precedes exactly three digits.
pub fn strip_thousands_separators(text: &str) -> String {
    let is_separator = |offset: usize, character: char| {
        let following_digit_count =
            text[offset + character.len_utf8()..].bytes().take_while(u8::is_ascii_digit).count();
        (character == ',' || character.is_whitespace())
            && text[..offset].ends_with(|c: char| c.is_ascii_digit())
            && following_digit_count == 3
    };
    text.char_indices()
        .filter(|(offset, character)| !is_separator(*offset, *character))
        .map(|(_, character)| character)
        .collect()
}

fn parse_length(dimension_text: &str, full_text: &str) -> Result<u32> {
    const SUFFIXES: [(&str, u32); 6] =
        [("ki", 1 << 10), ("mi", 1 << 20), ("gi", 1 << 30), ("k", 1_000), ("m", 1_000_000), ("g", 1_000_000_000)];
    let text = strip_thousands_separators(dimension_text.trim()).to_lowercase().replace('_', "");
    let (digits, scale) =
        SUFFIXES.iter().find_map(|(suffix, scale)| Some((text.strip_suffix(suffix)?, *scale))).unwrap_or((&text, 1));
    let parse_number = |text: &str| text.trim().parse::<f64>().unwrap_or(f64::NAN);
    let value = f64::from(scale)
        * match digits.split_once('^').or(digits.split_once("**")) {
            Some((base, power)) => parse_number(base).powf(parse_number(power)),
            None => parse_number(digits),
        };
    // `1.000` means one thousand in many locales, so a decimal point is accepted only with a suffix.
    let is_integer = (value - value.round()).abs() < 1e-6 && (scale > 1 || !digits.contains('.'));
    if !is_integer || value < 1.0 {
        bail_invalid!(
            "`{full_text}` is not a size: give a positive integer, such as 1000003, 64k, 16Mi, 2^20 or 1920x1080"
        );
    }
    if value > f64::from(u32::MAX) {
        bail_invalid!("{full_text} is too large: shaders count in 32 bits, so choose a size under 4G");
    }
    Ok(value.round() as u32)
}

/// The serialized form of `Extent`: a number for 1D, and the string `WxH` for 2D.
#[derive(Serialize, Deserialize)]
#[serde(untagged, expecting = "a size, such as 1000 or \"16x16\"")]
enum SerializedExtent {
    Number(u32),
    Text(String),
}

impl From<Extent> for SerializedExtent {
    fn from(extent: Extent) -> Self {
        if extent.y.is_some() { Self::Text(extent.to_string()) } else { Self::Number(extent.x) }
    }
}

impl TryFrom<SerializedExtent> for Extent {
    type Error = Error;

    fn try_from(serialized: SerializedExtent) -> Result<Self> {
        match serialized {
            SerializedExtent::Number(x) => x.to_string().parse(),
            SerializedExtent::Text(text) => text.parse(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parses_separators_and_exponents() {
        for (text, size) in [("1,000,000", 1_000_000), ("1 000 003", 1_000_003), ("2^20", 1 << 20), ("10**3", 1000)] {
            assert_eq!(text.parse(), Ok(Extent::new_1d(size)), "{text}");
        }
        assert_eq!("1,920x1,080".parse(), Ok(Extent::new_2d(1920, 1080)));
        for text in ["1,5", "1,0000", "1.000", "2^", "2^-1", "2^0.5", "2^40"] {
            assert!(text.parse::<Extent>().is_err(), "{text}");
        }
    }
}
