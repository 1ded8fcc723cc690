//! Array declarations of an exercise: shapes as functions of the size, and random values.

use rayon::slice::ParallelSliceMut;
use serde::Deserialize;

use super::script;
use crate::base::error::bail_invalid;
use crate::base::scalar_type::ScalarType;
use crate::base::sizes::ProblemShape;
use crate::base::{Extent, Result};
use crate::plan::HostArray;
use crate::workloads::problem::Problem;
use crate::workloads::random;

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum DeclaredElementType {
    U32,
    I32,
    F32,
    Rgba,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct ArraySpec {
    pub name: String,
    #[serde(rename = "type")]
    element_type: DeclaredElementType,
    /// A number, or an expression that evaluates to a length or `[rows, columns]`. Defaults to the problem's shape.
    shape: Option<toml::Value>,
    /// The half-open range `[low, high)` of an input's values.
    #[serde(rename = "range")]
    value_range: Option<[f64; 2]>,
    #[serde(default)]
    #[serde(rename = "sorted")]
    pub is_sorted: bool,
    /// Whether an output is initialized to zero instead of `POISON`.
    #[serde(default)]
    #[serde(rename = "zero")]
    is_zero_initialized: bool,
}

impl ArraySpec {
    fn get_scalar_type(&self) -> ScalarType {
        match self.element_type {
            DeclaredElementType::U32 => ScalarType::U32,
            DeclaredElementType::I32 => ScalarType::I32,
            DeclaredElementType::F32 => ScalarType::F32,
            DeclaredElementType::Rgba => ScalarType::Rgba,
        }
    }

    pub fn validate_spec(&self) -> Result<()> {
        let ([low, high], name) = (self.get_value_range(), &self.name);
        let is_identifier =
            name.starts_with(char::is_alphabetic) && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        if !is_identifier || ["n", "width", "height"].contains(&name.as_str()) {
            bail_invalid!(
                "`{name}` cannot name an array: use an identifier such as `x`, other than n, width and height"
            );
        }
        let max_value = if self.element_type == DeclaredElementType::F32 { high } else { high - 1.0 };
        let is_representable = |end: f64| end.is_finite() && self.get_scalar_type().encode_number(end).is_some();
        if !(low < high && is_representable(low) && is_representable(max_value)) {
            bail_invalid!("the range of `{name}` must be two values of its type, the lower first");
        }
        Ok(())
    }

    pub fn build_array(&self, problem: &Problem) -> Result<HostArray> {
        let size = match (&self.shape, problem.workload.size_range.shape) {
            (Some(toml::Value::String(expression)), _) => script::evaluate_shape(expression, &self.name, problem)?,
            (Some(number), _) => script::evaluate_shape(&number.to_string(), &self.name, problem)?,
            (None, ProblemShape::Matrix) => Extent::to_square(problem.size),
            (None, _) => problem.size,
        };
        Ok(HostArray {
            is_zeroed: self.is_zero_initialized,
            ..HostArray::new(&self.name, self.get_scalar_type(), size)
        })
    }

    pub fn get_value_range(&self) -> [f64; 2] {
        self.value_range.unwrap_or(match self.element_type {
            DeclaredElementType::F32 => [-1.0, 1.0],
            DeclaredElementType::U32 => [0.0, 1000.0],
            DeclaredElementType::I32 => [-1000.0, 1000.0],
            // Any color with alpha 255.
            DeclaredElementType::Rgba => [f64::from(0xff00_0000_u32), 2f64.powi(32)],
        })
    }

    pub fn generate_values(&self, problem: &Problem, input_index: usize, words: &mut [u32]) {
        let ([low, high], scalar_type) = (self.get_value_range(), self.get_scalar_type());
        random::fill_array(problem, input_index, words, |_, [word, _]| {
            let value = low + (high - low) * f64::from(word) / 2f64.powi(32);
            if scalar_type == ScalarType::F32 { (value as f32).to_bits() } else { value.floor() as i64 as u32 }
        });
        if self.is_sorted {
            words.par_sort_unstable_by(|a, b| scalar_type.decode_word(*a).total_cmp(&scalar_type.decode_word(*b)));
        }
    }
}
