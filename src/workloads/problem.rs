//! A problem definition: everything that determines the inputs and the expected output.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::workload::{Workload, WorkloadCost};
use crate::base::error::bail_invalid;
use crate::base::parameters::{ParameterSpec, ParameterValues};
use crate::base::{Extent, Result};
use crate::plan::{ArrayLayout, ArrayOverrides};

/// A workload instance with a size, seed and parameter values.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Problem {
    pub workload: Arc<Workload>,
    pub size: Extent,
    pub seed: u64,
    pub parameters: ParameterValues,
    /// The 1-based number of the edge case that replaces the regular input.
    pub edge_case_number: Option<usize>,
    /// Overrides the default float tolerance.
    pub tolerance: Option<Tolerance>,
    pub array_overrides: ArrayOverrides,
}

impl Problem {
    /// Creates a problem with the defaults of `workload`.
    pub fn new(workload: &Arc<Workload>) -> Self {
        let (parameters, array_overrides) = Default::default();
        Self {
            workload: workload.clone(),
            size: workload.size_range.default_size,
            seed: 1,
            parameters,
            edge_case_number: None,
            tolerance: None,
            array_overrides,
        }
    }

    /// Returns the length of a vector, or the width of a matrix or image.
    pub fn get_length(&self) -> u32 {
        self.size.x
    }

    /// Returns the value of the integer `parameter`.
    pub fn get_integer_parameter(&self, parameter: &ParameterSpec) -> u32 {
        self.parameters.get_or_default(parameter) as u32
    }

    /// Computes the layout of the input and output arrays. For the `custom` workload, use the kernel's signature
    /// instead.
    pub fn compute_layout(&self) -> Result<ArrayLayout> {
        match self.workload.get_exercise().filter(|exercise| exercise.base_workload.is_none()) {
            Some(exercise) => exercise.compute_layout(self),
            None => Ok((self.workload.compute_layout)(self)),
        }
    }

    /// Computes the minimum bytes and operations that any variant needs.
    pub fn compute_cost(&self) -> WorkloadCost {
        (self.workload.compute_cost)(self)
    }

    /// Returns the cost as a scalar: the maximum of `operation_count` and `byte_count / 8`.
    pub fn estimate_work(&self) -> f64 {
        let cost = self.compute_cost();
        cost.operation_count.max(cost.byte_count / 8.0)
    }
}

/// Maximum relative error of a float element.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Tolerance(pub f64);

// `Eq` is valid because the value is never NaN.
impl Eq for Tolerance {}

impl Hash for Tolerance {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.to_bits().hash(state);
    }
}

impl std::str::FromStr for Tolerance {
    type Err = crate::base::Error;

    fn from_str(text: &str) -> Result<Self> {
        match text.trim().parse::<f64>() {
            Ok(fraction) if (0.0..=1.0).contains(&fraction) => Ok(Self(fraction.abs())),
            _ => bail_invalid!("give a fraction from 0 to 1, such as 1e-3"),
        }
    }
}
