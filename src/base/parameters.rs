//! Named numeric parameters of workloads and kernels.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::hash::{Hash, Hasher};

use serde::{Deserialize, Serialize};

use super::Result;
use super::error::bail_invalid;

/// The name, default and valid range of a user-settable parameter.
#[derive(Clone, Debug)]
pub struct ParameterSpec {
    pub name: Cow<'static, str>,
    pub description: Cow<'static, str>,
    pub default: f64,
    pub min: f64,
    pub max: f64,
    pub is_integer: bool,
    /// Whether the parameter affects the output values but not the run time. The UI displays such parameters less
    /// prominently.
    pub is_secondary: bool,
    /// The range of the slider and of a sweep. Text input accepts any value from `min` to `max`.
    pub slider_range: [f64; 2],
}

impl ParameterSpec {
    /// Creates a real-valued parameter whose valid range is `slider_range`.
    pub const fn new_real(name: &'static str, default: f64, slider_range: [f64; 2], description: &'static str) -> Self {
        let [min, max] = slider_range;
        Self {
            name: Cow::Borrowed(name),
            description: Cow::Borrowed(description),
            default,
            min,
            max,
            is_integer: false,
            is_secondary: false,
            slider_range,
        }
    }

    /// Creates an integer parameter with values from `min` to `max`.
    pub const fn new_integer(
        name: &'static str,
        default: u32,
        [min, max]: [u32; 2],
        description: &'static str,
    ) -> Self {
        let mut spec = Self::new_real(name, default as f64, [min as f64, max as f64], description);
        spec.is_integer = true;
        spec
    }

    /// Returns the parameter with [`ParameterSpec::is_secondary`] set.
    pub const fn into_secondary(mut self) -> Self {
        self.is_secondary = true;
        self
    }

    /// Fails if `value` is outside `min..=max`, or is fractional for an integer parameter.
    pub fn validate_value(&self, value: f64) -> Result<()> {
        let Self { name, min, max, .. } = self;
        if !(self.min..=self.max).contains(&value) || (self.is_integer && value.fract() != 0.0) {
            let kind = if self.is_integer { "an integer" } else { "a number" };
            bail_invalid!("{name} cannot be {value}: give {kind} from {min} to {max}");
        }
        Ok(())
    }

    /// Returns `default`, or the start of `slider_range` if `default` is NaN or below it.
    pub fn get_initial_value(&self) -> f64 {
        self.default.max(self.slider_range[0])
    }

    /// Returns whether the parameter is an integer whose `max` is 1.
    pub fn is_boolean(&self) -> bool {
        self.is_integer && self.max == 1.0
    }

    /// Returns whether successive sweep and slider values double.
    pub fn is_logarithmic(&self) -> bool {
        self.is_integer && self.slider_range[0] >= 1.0
    }

    /// Returns the values that a sweep measures.
    pub fn list_sweep_values(&self) -> Vec<f64> {
        if self.is_logarithmic() {
            let doublings = std::iter::successors(Some(self.slider_range[0]), |value| Some(value * 2.0));
            return doublings.take_while(|value| *value < self.slider_range[1]).chain([self.slider_range[1]]).collect();
        }
        self.list_linear_values(if self.is_integer { 16 } else { 10 })
    }

    /// Returns the values that the slider snaps to.
    pub fn list_slider_values(&self) -> Vec<f64> {
        if self.is_logarithmic() {
            self.list_sweep_values()
        } else {
            self.list_linear_values(if self.is_integer { 96 } else { 100 })
        }
    }

    fn list_linear_values(&self, step_count: u32) -> Vec<f64> {
        let interpolate = |step| {
            self.slider_range[0]
                + (self.slider_range[1] - self.slider_range[0]) * f64::from(step) / f64::from(step_count)
        };
        let mut values: Vec<_> = (0..=step_count)
            .map(interpolate)
            .map(|value| if self.is_integer { value.round() } else { value })
            .collect();
        values.dedup();
        values
    }
}

/// Parameter values, keyed by name.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ParameterValues(pub BTreeMap<String, f64>);

impl ParameterValues {
    /// Returns the value set for `spec`, or its default.
    pub fn get_or_default(&self, spec: &ParameterSpec) -> f64 {
        self.get(&spec.name).unwrap_or(spec.default)
    }

    /// Returns the value set for `name`, if any.
    pub fn get(&self, name: &str) -> Option<f64> {
        self.0.get(name).copied()
    }

    /// Sets the parameter `name` to `value`.
    pub fn set_value(&mut self, name: &str, value: impl Into<f64>) {
        self.0.insert(name.to_owned(), value.into());
    }
}

impl std::fmt::Display for ParameterValues {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0.iter().map(|(name, value)| format!("{name}={value}")).collect::<Vec<_>>().join(" "))
    }
}

// Equality is total because no parameter's valid range includes NaN.
impl Eq for ParameterValues {}

impl Hash for ParameterValues {
    fn hash<H: Hasher>(&self, state: &mut H) {
        // Adding 0.0 normalizes -0.0 to 0.0, so that equal values have equal hashes.
        for (name, value) in &self.0 {
            (name, (value + 0.0).to_bits()).hash(state);
        }
    }
}
