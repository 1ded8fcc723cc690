//! Finds patterns in the mismatches of a user kernel's output, and samples the first few.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::compare::ValidationResult;
use crate::base::scalar_type::ScalarType;
use crate::base::units;
use crate::launch::ExecutionModelTerms;
use crate::measure::host_arrays::HostArrays;
use crate::plan::{GridSummary, HostArray, POISON, Plan, QUIET_NAN_BIT};

const MAX_SAMPLES: usize = 6;
/// Minimum number of mismatches for a pattern to be reported. With fewer, the pattern may be coincidental.
const MIN_PATTERN_MISMATCHES: u64 = 3;

/// Diagnostic hints for an incorrect output.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Diagnosis {
    /// Description of a pattern that all mismatches share.
    pub pattern: Option<String>,
    /// The elements just before the first mismatch, followed by mismatched elements.
    pub samples: Vec<ElementSample>,
}

/// One output element, with its values formatted as text.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ElementSample {
    pub index: usize,
    pub row_and_column: Option<[usize; 2]>,
    /// The name and the value at `index` of each input that has the output's length.
    pub inputs: Vec<(String, String)>,
    pub expected: String,
    pub actual: String,
    pub is_mismatch: bool,
}

impl Diagnosis {
    /// Diagnoses the first output that has mismatches. `validations` has one entry per output.
    pub(crate) fn from_outputs(
        host_arrays: &HostArrays,
        validations: &[ValidationResult],
        plan: &Plan,
        grid: GridSummary,
        terms: &ExecutionModelTerms,
    ) -> Option<Self> {
        let (index, validation) =
            validations.iter().enumerate().find(|(_, validation)| validation.mismatch_count > 0)?;
        let layout = host_arrays.get_layout()?;
        let output = MismatchedOutput {
            array: &layout.outputs[index],
            actual: host_arrays.get_output(index),
            expected: host_arrays.get_expected(index)?,
            validation,
        };
        let MismatchedOutput { array, actual, expected, .. } = output;
        let first_index = output.iter_mismatches().find_first(|_| true)?;
        let mismatched_indices = (first_index..actual.len())
            .filter(|index| output.is_mismatch(*index))
            .take(validation.mismatch_count as usize);
        let inputs: Vec<_> = layout
            .inputs
            .iter()
            .zip(host_arrays.get_inputs())
            .filter(|(_, words)| words.len() == actual.len())
            .take(3)
            .collect();
        let sample = |index: usize| ElementSample {
            index: array.get_number_index(index),
            row_and_column: array
                .row_count
                .map(|_| [index / array.count_row_words(), array.get_number_index(index % array.count_row_words())]),
            inputs: inputs
                .iter()
                .map(|(input, words)| (input.name.clone(), input.format_number(words, index)))
                .collect(),
            expected: array.format_number(expected, index),
            actual: if actual[index] == POISON {
                "never written".to_owned()
            } else {
                array.format_number(actual, index)
            },
            is_mismatch: output.is_mismatch(index),
        };
        // If the first mismatch is near index 0, include all preceding elements.
        let preceding_indices = if first_index <= MAX_SAMPLES / 2 { 0 } else { first_index - 1 }..first_index;
        let preceding_indices =
            preceding_indices.filter(|index| !array.get_word_type(*index).is_some_and(ScalarType::is_low_half));
        let samples = preceding_indices.chain(mismatched_indices).take(MAX_SAMPLES).map(sample).collect();
        let pattern = match plan.find_output_buffer(index) {
            Some(buffer) if validation.unwritten_count > 0 && !plan.is_buffer_reachable(buffer) => {
                Some(format!("The result belongs in `{}`, which the launch never binds.", array.name))
            }
            // The validation summary already reports an entirely unwritten output.
            _ if validation.unwritten_count == actual.len() as u64 => None,
            _ => output
                .describe_value_pattern()
                .into_iter()
                .chain(output.describe_position_pattern(first_index, grid, terms))
                .reduce(|a, b| format!("{a} {b}")),
        };
        Some(Self { pattern, samples })
    }
}

/// An output array that has mismatches, with its reference.
#[derive(Clone, Copy)]
struct MismatchedOutput<'a> {
    array: &'a HostArray,
    actual: &'a [u32],
    expected: &'a [u32],
    validation: &'a ValidationResult,
}

impl MismatchedOutput<'_> {
    /// Returns whether `actual[index]` matches `expected[expected_index]`.
    fn matches_expected_element(&self, index: usize, expected_index: usize) -> bool {
        self.array.get_word_type(index).is_none_or(|scalar_type| {
            self.validation.is_element_match(scalar_type, (self.actual, index), (self.expected, expected_index))
        })
    }

    fn is_mismatch(&self, index: usize) -> bool {
        !self.matches_expected_element(index, index)
    }

    fn iter_mismatches(&self) -> impl ParallelIterator<Item = usize> {
        (0..self.actual.len()).into_par_iter().filter(|index| self.is_mismatch(*index))
    }

    /// Describes a pattern in the mismatched values, if there is one.
    fn describe_value_pattern(&self) -> Option<String> {
        let (length, width) = (self.actual.len(), self.array.count_row_words());
        if self.validation.unwritten_count == self.validation.mismatch_count {
            return Some("The wrong elements were never written.".to_owned());
        }
        if self.iter_mismatches().all(|index| self.actual[index] == POISON | QUIET_NAN_BIT) {
            return Some("The wrong elements were computed from memory that nothing had written.".to_owned());
        }
        if self.validation.mismatch_count < MIN_PATTERN_MISMATCHES {
            return None;
        }
        let is_square = self.array.row_count == Some(width);
        let is_nan = |index| {
            self.array.get_word_type(index) == Some(ScalarType::F32) && f32::from_bits(self.actual[index]).is_nan()
        };
        let pattern = if self.iter_mismatches().all(|index| self.actual[index] == 0) {
            "Every wrong element is zero."
        } else if self.iter_mismatches().all(is_nan) {
            "Every wrong element is NaN."
        } else if self
            .iter_mismatches()
            .all(|index| index + 1 == length || self.matches_expected_element(index, index + 1))
        {
            "Shifted by one: each wrong element holds the value expected at the next index."
        } else if self.iter_mismatches().all(|index| index == 0 || self.matches_expected_element(index, index - 1)) {
            "Shifted by one: each wrong element holds the value expected at the previous index."
        } else if is_square
            && self
                .iter_mismatches()
                .all(|index| self.matches_expected_element(index, index % width * width + index / width))
        {
            "Transposed: rows and columns are swapped."
        } else {
            return None;
        };
        Some(pattern.to_owned())
    }

    /// Describes a pattern in the mismatched indices, of which `first_index` is the lowest.
    fn describe_position_pattern(
        &self,
        first_index: usize,
        grid: GridSummary,
        terms: &ExecutionModelTerms,
    ) -> Option<String> {
        let workgroup = terms.workgroup;
        let (length, mismatch_count) = (self.actual.len(), self.validation.mismatch_count);
        let workgroup_size = grid.workgroup_size[0] as usize;
        // Elements map to workgroups unambiguously only in a 1D launch with one thread per element.
        let has_thread_per_element = self.array.row_count.is_none()
            && workgroup_size > 1
            && grid.covers_extent([length as u32, 1])
            && length > workgroup_size;
        let first_index_text = units::format_count(self.array.get_number_index(first_index) as u64);
        if has_thread_per_element && first_index >= (length - 1) / workgroup_size * workgroup_size {
            Some(format!("Only the last {workgroup} is wrong, from element {first_index_text}."))
        } else if mismatch_count < MIN_PATTERN_MISMATCHES {
            None
        } else if has_thread_per_element
            && self.iter_mismatches().all(|index| index % workgroup_size == first_index % workgroup_size)
        {
            Some(format!(
                "Only element {} of each {workgroup}'s {workgroup_size} is wrong.",
                first_index % workgroup_size
            ))
        } else if has_thread_per_element && first_index == workgroup_size {
            Some(format!(
                "The first {workgroup} is right, and the errors start with the second, at element {first_index_text}."
            ))
        } else if first_index > 0 && mismatch_count == (length - first_index) as u64 {
            Some(format!("Every element from {first_index_text} on is wrong, and none before."))
        } else {
            None
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::Extent;
    use crate::base::scalar_type::ScalarType;

    /// Returns the patterns found in a 100-element output with workgroup size 16, where element `i` is expected to be
    /// `i + 1`.
    fn describe_patterns(size: Extent, compute_element: fn(u32) -> u32) -> String {
        let array = &HostArray::new("output", ScalarType::U32, size);
        let (actual, expected): (Vec<_>, Vec<_>) = (0..100).map(|index| (compute_element(index), index + 1)).unzip();
        let validation = &ValidationResult::validate_array(array, &actual, Some(&expected), 0.0, None);
        let output = MismatchedOutput { array, actual: &actual, expected: &expected, validation };
        let grid = GridSummary { workgroup_counts: [7, 1], workgroup_size: [16, 1], ..GridSummary::default() };
        let first_index = output.iter_mismatches().min().unwrap();
        [
            output.describe_value_pattern(),
            output.describe_position_pattern(first_index, grid, crate::launch::Language::Wgsl.get_terms()),
        ]
        .map(Option::unwrap_or_default)
        .concat()
    }

    #[test]
    fn detects_each_mismatch_pattern() {
        let describe = |compute_element| describe_patterns(Extent::new_1d(100), compute_element);
        assert!(describe(|i| i + 2).contains("at the next index"));
        assert!(describe(|i| i).contains("at the previous index"));
        assert!(
            describe(|i| if i < 96 { i + 1 } else { POISON })
                .ends_with("never written.Only the last workgroup is wrong, from element 96.")
        );
        assert!(describe(|i| i % 16 + 1).contains("first workgroup is right"));
        assert!(describe(|i| if i % 16 == 15 { 0 } else { i + 1 }).contains("zero.Only element 15 of each"));
        assert!(describe(|i| if i < 40 { i + 1 } else { 7 }).contains("Every element from 40 on"));
        assert!(describe_patterns(Extent::new_2d(10, 10), |i| i % 10 * 10 + i / 10 + 1).contains("Transposed"));
    }

    #[test]
    fn reports_no_pattern_for_noise_or_single_mismatch() {
        assert_eq!(describe_patterns(Extent::new_1d(100), |i| i * 7919 % 1000), "");
        assert_eq!(describe_patterns(Extent::new_1d(100), |i| if i == 50 { 52 } else { i + 1 }), "");
    }
}
