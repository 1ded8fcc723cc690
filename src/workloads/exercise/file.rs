//! The TOML schema of an exercise file, documented in `docs/exercises.md`.

use serde::{Deserialize, Serialize};
use toml::Spanned;

use super::array_spec::ArraySpec;
use crate::base::Extent;
use crate::base::parameters::ParameterSpec;
use crate::base::sizes::SizeRange;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct ExerciseFile {
    pub title: String,
    #[serde(rename = "statement")]
    pub problem_statement: String,
    #[serde(default)]
    pub formula: String,
    /// A built-in workload that provides the arrays and the reference.
    #[serde(rename = "problem")]
    pub base_workload_id: Option<String>,
    #[serde(default)]
    #[serde(rename = "sizes")]
    pub size_spec: SizeRangeSpec,
    #[serde(default)]
    pub inputs: Vec<ArraySpec>,
    #[serde(default)]
    pub outputs: Vec<ArraySpec>,
    #[serde(default)]
    #[serde(rename = "knobs")]
    pub parameters: Vec<ParameterDeclaration>,
    #[serde(rename = "reference")]
    pub reference_script: Option<Spanned<String>>,
    pub tolerance: Option<f64>,
    #[serde(default)]
    pub edge_cases: Vec<ScriptEntry>,
    #[serde(default)]
    #[serde(rename = "mistakes")]
    pub common_errors: Vec<ScriptEntry>,
    #[serde(default)]
    pub hints: Vec<String>,
    #[serde(default)]
    #[serde(rename = "demands")]
    pub requirements: ExerciseRequirements,
    #[serde(rename = "starter")]
    pub starter_sources: KernelSources,
    #[serde(default)]
    #[serde(rename = "solution")]
    pub solution_sources: KernelSources,
}

/// A script and the description shown to the student.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct ScriptEntry {
    #[serde(rename = "about")]
    pub description: String,
    pub script: Spanned<String>,
}

/// A kernel's source in each language.
#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct KernelSources {
    #[serde(rename = "wgsl")]
    pub wgsl_source: Option<String>,
    #[serde(rename = "cuda")]
    pub cuda_source: Option<String>,
}

/// Requirements on a kernel in addition to a correct output. Each number is an inclusive upper limit.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ExerciseRequirements {
    #[serde(rename = "no_findings")]
    pub forbids_findings: bool,
    #[serde(rename = "sectors_per_request")]
    pub max_sectors_per_request: Option<f64>,
    #[serde(rename = "bank_ways")]
    pub max_bank_conflict_ways: Option<f64>,
    #[serde(rename = "loads_per_element")]
    pub max_loads_per_element: Option<f64>,
    #[serde(rename = "atomics_per_element")]
    pub max_atomics_per_element: Option<f64>,
    #[serde(rename = "accesses_per_thread")]
    pub max_accesses_per_thread: Option<f64>,
}

impl Default for ExerciseRequirements {
    fn default() -> Self {
        Self {
            forbids_findings: true,
            max_sectors_per_request: None,
            max_bank_conflict_ways: None,
            max_loads_per_element: None,
            max_atomics_per_element: None,
            max_accesses_per_thread: None,
        }
    }
}

/// The value of `sizes.shape`.
#[derive(Clone, Copy, Deserialize)]
pub(super) enum DeclaredShape {
    #[serde(rename = "vector")]
    Vector,
    #[serde(rename = "matrix")]
    Matrix,
    #[serde(rename = "picture")]
    Image,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct SizeRangeSpec {
    pub shape: Option<DeclaredShape>,
    #[serde(rename = "default")]
    default_size: Option<Extent>,
    #[serde(rename = "most")]
    max_length: Option<u32>,
}

impl SizeRangeSpec {
    /// Returns the default size range for an exercise with a reference script. It is small because scripts are slow.
    pub fn get_default_size_range(&self) -> SizeRange {
        match self.shape.unwrap_or(DeclaredShape::Vector) {
            DeclaredShape::Vector => {
                SizeRange { default_size: Extent::new_1d(100_003), max_length: 16_000_000, ..SizeRange::VECTOR }
            }
            DeclaredShape::Matrix => SizeRange::new_matrix(101, 2048),
            DeclaredShape::Image => {
                SizeRange { default_size: Extent::new_2d(331, 247), max_length: 2048, ..SizeRange::IMAGE }
            }
        }
    }

    /// Returns `size_range` with `default_size` and `max_length` applied.
    pub fn apply_overrides(&self, mut size_range: SizeRange) -> SizeRange {
        if let Some(max_length) = self.max_length.map(|max_length| max_length.max(1)) {
            (size_range.min_length, size_range.max_length) =
                (size_range.min_length.min(max_length.div_ceil(64)), max_length);
            size_range.max_area = size_range.max_area.min(size_range.make_extent(max_length).get_area());
        }
        SizeRange {
            default_size: self.default_size.unwrap_or(size_range.clamp_size(size_range.default_size)),
            ..size_range
        }
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct ParameterDeclaration {
    name: String,
    #[serde(default)]
    #[serde(rename = "about")]
    description: String,
    /// If this value is a TOML integer, the parameter is an integer parameter.
    #[serde(rename = "default")]
    default_value: toml::Value,
    #[serde(rename = "range")]
    value_range: [f64; 2],
}

impl ParameterDeclaration {
    pub fn to_parameter_spec(&self) -> crate::base::Result<ParameterSpec> {
        let integer = self.default_value.as_integer();
        let default = integer.map(|integer| integer as f64).or(self.default_value.as_float()).unwrap_or(f64::NAN);
        let parameter = ParameterSpec {
            is_integer: integer.is_some(),
            name: self.name.clone().into(),
            description: self.description.clone().into(),
            ..ParameterSpec::new_real("", default, self.value_range, "")
        };
        if !self.value_range.iter().all(|end| end.is_finite()) {
            crate::base::error::bail_invalid!("the range of {} must have two finite bounds", self.name);
        }
        for value in [default, parameter.min, parameter.max] {
            parameter.validate_value(value)?;
        }
        Ok(parameter)
    }
}
