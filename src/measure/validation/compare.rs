//! Validates every element of an output against the reference.

use rayon::prelude::*;

use crate::base::scalar_type::ScalarType;
use crate::plan::{HostArray, POISON, read_64_bit_value};
use crate::workloads::{Tolerance, dispatch_simd};

/// Maximum relative L2 error of an f32 output, unless the user sets a tolerance.
const L2_TOLERANCE: f64 = 1e-5;
/// Maximum error of one f32 element, relative to the larger of its expected magnitude and the array's median magnitude.
const ELEMENT_TOLERANCE: f64 = 1e-4;
/// Element tolerance for f16, which has about three significant digits.
const HALF_TOLERANCE: Tolerance = Tolerance(4e-3);
/// Element tolerance for f64, whose values may have been computed from f32 values.
const DOUBLE_TOLERANCE: Tolerance = Tolerance(1e-5);
const CHUNK_WORDS: usize = 1 << 16;

/// The result of comparing an output with its reference.
#[derive(Clone, Copy, Debug, Default)]
pub struct ValidationResult {
    /// Whether the output matches the reference within tolerance. `None` if there is no reference.
    pub is_correct: Option<bool>,
    pub mismatch_count: u64,
    /// Number of elements that still hold their initial `POISON` value.
    pub unwritten_count: u64,
    pub relative_error: Option<f64>,
    float_scale: f32,
    float_tolerance: f32,
    double_scale: f64,
    double_tolerance: f64,
}

impl ValidationResult {
    /// Compares `actual` with `expected`. `min_scale` is a lower bound on the magnitude used for relative float errors.
    pub fn validate_array(
        array: &HostArray,
        actual: &[u32],
        expected: Option<&[u32]>,
        min_scale: f64,
        tolerance: Option<Tolerance>,
    ) -> Self {
        let validate_scalars = |scalar_type: ScalarType, actual: &[u32], expected: Option<&[u32]>| match expected {
            Some(expected) => Self::compare_words(scalar_type, actual, expected, min_scale, tolerance),
            None => {
                let poisoned_word_count = count_pairs(actual, actual, |word, _| word == POISON);
                Self {
                    unwritten_count: poisoned_word_count / scalar_type.get_size_bytes().div_ceil(4) as u64,
                    ..Self::default()
                }
            }
        };
        if let Some(scalar_type) = array
            .get_scalar_type()
            .filter(|scalar_type| array.word_types.iter().all(|word_type| *word_type == Some(*scalar_type)))
        {
            return validate_scalars(scalar_type, actual, expected);
        }
        let validate_type = |scalar_type: ScalarType| {
            let select_words = |words: &[u32]| -> Vec<u32> {
                words
                    .iter()
                    .zip(array.word_types.iter().cycle())
                    .filter(|(_, word_type)| {
                        **word_type == Some(scalar_type)
                            || (scalar_type.get_size_bytes() == 8
                                && word_type.is_some_and(|word_type| word_type == scalar_type.get_low_half_type()))
                    })
                    .map(|(word, _)| *word)
                    .collect()
            };
            validate_scalars(scalar_type, &select_words(actual), expected.map(select_words).as_deref())
        };
        let mut scalar_types = Vec::new();
        for scalar_type in array.word_types.iter().flatten().filter(|scalar_type| !scalar_type.is_low_half()) {
            scalar_types.extend(Some(*scalar_type).filter(|scalar_type| !scalar_types.contains(scalar_type)));
        }
        // `merge_results` keeps the first result's `float_scale` and `float_tolerance` for `is_element_match`, so sort
        // float types first.
        scalar_types.sort_by_key(|scalar_type| (*scalar_type != ScalarType::F32, !scalar_type.is_float()));
        Self::merge_results(&scalar_types.into_iter().map(validate_type).collect::<Vec<_>>())
    }

    /// Merges `results`. The merged result passes if every result that had a reference passed.
    pub fn merge_results(results: &[Self]) -> Self {
        Self {
            is_correct: results.iter().filter_map(|result| result.is_correct).min(),
            mismatch_count: results.iter().map(|result| result.mismatch_count).sum(),
            unwritten_count: results.iter().map(|result| result.unwritten_count).sum(),
            relative_error: results.iter().filter_map(|result| result.relative_error).reduce(f64::max),
            double_scale: results.iter().map(|result| result.double_scale).fold(0.0, f64::max),
            double_tolerance: results.iter().map(|result| result.double_tolerance).fold(0.0, f64::max),
            ..results.first().copied().unwrap_or_default()
        }
    }

    fn compare_words(
        scalar_type: ScalarType,
        actual: &[u32],
        expected: &[u32],
        min_scale: f64,
        tolerance: Option<Tolerance>,
    ) -> Self {
        if scalar_type.get_size_bytes() == 8 {
            return Self::compare_wide_values(scalar_type, actual, expected, tolerance.unwrap_or(DOUBLE_TOLERANCE));
        }
        let mut result = Self::default();
        if scalar_type == ScalarType::F32 {
            let reference_sum_squares =
                sum_pairs(actual, expected, |_, expected| to_finite_f64(expected).map_or(0.0, |value| value * value));
            let error = sum_pairs(actual, expected, |actual, expected| {
                to_finite_f64(actual).zip(to_finite_f64(expected)).map_or(0.0, |(a, e)| (a - e) * (a - e))
            });
            let min_scale = min_scale.max(f32::MIN_POSITIVE.into());
            let root_mean = |squares: f64| (squares / expected.len() as f64).sqrt();
            result.relative_error = Some(root_mean(error) / root_mean(reference_sum_squares).max(min_scale));
            result.float_scale =
                compute_median_magnitude(expected.len(), |index| f32::from_bits(expected[index]).into()).max(min_scale)
                    as f32;
            result.float_tolerance = tolerance.map_or(ELEMENT_TOLERANCE, |tolerance| tolerance.0) as f32;
        }
        if scalar_type == ScalarType::F16 {
            let widened: Vec<u32> = expected.iter().flat_map(|word| unpack_f16_pair(*word)).collect();
            result.float_scale =
                compute_median_magnitude(widened.len(), |index| f32::from_bits(widened[index]).into()) as f32;
            result.float_tolerance = tolerance.unwrap_or(HALF_TOLERANCE).0 as f32;
        }
        let is_mismatch = |actual, expected| !result.is_word_match(scalar_type, actual, expected);
        let mismatch_count = count_pairs(actual, expected, is_mismatch);
        if mismatch_count > 0 {
            result.unwritten_count =
                count_pairs(actual, expected, |actual, expected| actual == POISON && is_mismatch(actual, expected));
        }
        let is_accurate = tolerance.is_some() || result.relative_error.is_none_or(|error| error <= L2_TOLERANCE);
        Self { mismatch_count, is_correct: Some(mismatch_count == 0 && is_accurate), ..result }
    }

    /// Compares 64-bit values. Each takes two words of `actual` and `expected`, low word first.
    fn compare_wide_values(scalar_type: ScalarType, actual: &[u32], expected: &[u32], tolerance: Tolerance) -> Self {
        let value_count = expected.len() / 2;
        let double_count = if scalar_type == ScalarType::F64 { value_count } else { 0 };
        let double_scale =
            compute_median_magnitude(double_count, |index| f64::from_bits(read_64_bit_value(expected, 2 * index + 1)));
        let result = Self { double_scale, double_tolerance: tolerance.0, ..Self::default() };
        let high_indices = (0..value_count).into_par_iter().map(|index| 2 * index + 1);
        let mismatched_indices =
            high_indices.filter(|index| !result.is_element_match(scalar_type, (actual, *index), (expected, *index)));
        let unwritten_count = mismatched_indices.clone().filter(|index| actual[*index] == POISON).count() as u64;
        let mismatch_count = mismatched_indices.count() as u64;
        Self { is_correct: Some(mismatch_count == 0), mismatch_count, unwritten_count, ..result }
    }

    /// Returns whether two elements match within tolerance. `actual` and `expected` are each an array and a word index.
    pub fn is_element_match(
        &self,
        scalar_type: ScalarType,
        actual: (&[u32], usize),
        expected: (&[u32], usize),
    ) -> bool {
        if scalar_type.get_size_bytes() < 8 {
            return self.is_word_match(scalar_type, actual.0[actual.1], expected.0[expected.1]);
        }
        let bits = [actual, expected].map(|(words, index)| read_64_bit_value(words, index));
        if scalar_type != ScalarType::F64 {
            return bits[0] == bits[1];
        }
        let [actual, expected] = bits.map(f64::from_bits);
        let bound = self.double_tolerance * expected.abs().max(self.double_scale);
        actual == expected
            || (expected.is_finite() && (actual - expected).abs() <= bound)
            || (actual.is_nan() && expected.is_nan())
    }

    /// Compares one word of a type of at most 32 bits. The low word of a 64-bit value always matches, because
    /// `is_element_match` compares both words at the index of the high word.
    #[inline(always)]
    fn is_word_match(&self, scalar_type: ScalarType, actual: u32, expected: u32) -> bool {
        match scalar_type {
            ScalarType::DoubleLowHalf | ScalarType::IntegerLowHalf => true,
            ScalarType::F32 => self.is_within_tolerance(actual, expected),
            ScalarType::F16 => unpack_f16_pair(actual)
                .into_iter()
                .zip(unpack_f16_pair(expected))
                .all(|(a, e)| self.is_within_tolerance(a, e)),
            ScalarType::Rgba => {
                actual.to_le_bytes().iter().zip(expected.to_le_bytes()).all(|(a, e)| a.abs_diff(e) <= 1)
            }
            _ => actual == expected,
        }
    }

    #[inline(always)]
    fn is_within_tolerance(&self, actual: u32, expected: u32) -> bool {
        let (value, expected) = (f32::from_bits(actual), f32::from_bits(expected));
        let bound = self.float_tolerance * expected.abs().max(self.float_scale);
        let is_within_bound = value == expected || (expected.is_finite() && (value - expected).abs() <= bound);
        is_within_bound || (expected.is_nan() && value.is_nan() && actual != POISON)
    }
}

/// Returns the two f16 values in `word` as f32 bit patterns.
fn unpack_f16_pair(word: u32) -> [u32; 2] {
    [word, word >> 16].map(|half| (ScalarType::F16.decode_word(half) as f32).to_bits())
}

#[inline(always)]
fn to_finite_f64(word: u32) -> Option<f64> {
    Some(f64::from(f32::from_bits(word))).filter(|value| value.is_finite())
}

/// Returns the median magnitude of the finite, non-zero values among `value_count` values. Long arrays are sampled.
fn compute_median_magnitude(value_count: usize, get_value: impl Fn(usize) -> f64) -> f64 {
    // An odd stride avoids sampling only one column of a matrix.
    let stride = (value_count / CHUNK_WORDS) | 1;
    let magnitudes = (0..value_count).step_by(stride).map(|index| get_value(index).abs());
    let mut sorted_magnitudes: Vec<f64> =
        magnitudes.filter(|magnitude| magnitude.is_finite() && *magnitude > 0.0).collect();
    match sorted_magnitudes.len() {
        0 => 0.0,
        length => *sorted_magnitudes.select_nth_unstable_by((length - 1) / 2, f64::total_cmp).1,
    }
}

fn count_pairs(actual: &[u32], expected: &[u32], predicate: impl Fn(u32, u32) -> bool + Sync) -> u64 {
    sum_pairs(actual, expected, |actual, expected| predicate(actual, expected).into()) as u64
}

/// Sums `term` over corresponding words of `actual` and `expected`, in parallel and with SIMD.
fn sum_pairs(actual: &[u32], expected: &[u32], term: impl Fn(u32, u32) -> f64 + Sync) -> f64 {
    const LANES: usize = 16;
    let sum_chunk = |(actual, expected): (&[u32], &[u32])| {
        dispatch_simd(
            #[inline(always)]
            || {
                let ((blocks, rest), (expected_blocks, expected_rest)) =
                    (actual.as_chunks::<LANES>(), expected.as_chunks::<LANES>());
                let mut sums = [0.0; LANES];
                for (actual, expected) in blocks.iter().zip(expected_blocks) {
                    for lane in 0..LANES {
                        sums[lane] += term(actual[lane], expected[lane]);
                    }
                }
                sums.iter().sum::<f64>() + rest.iter().zip(expected_rest).map(|(a, e)| term(*a, *e)).sum::<f64>()
            },
        )
    };
    actual.par_chunks(CHUNK_WORDS).zip(expected.par_chunks(CHUNK_WORDS)).map(sum_chunk).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn validate_floats(actual: &[f32], expected: &[f32], tolerance: Option<f64>) -> ValidationResult {
        ValidationResult::compare_words(
            ScalarType::F32,
            bytemuck::cast_slice(actual),
            bytemuck::cast_slice(expected),
            0.0,
            tolerance.map(Tolerance),
        )
    }

    #[test]
    fn enforces_element_and_l2_tolerances() {
        let expected = vec![0.5; 100_000];
        let with_last_element = |word: f32| [&expected[1..], &[word]].concat();
        assert_eq!(validate_floats(&with_last_element(0.500001), &expected, None).is_correct, Some(true));
        // This single-element error is within `L2_TOLERANCE` but exceeds `ELEMENT_TOLERANCE`.
        assert_eq!(validate_floats(&with_last_element(0.5005), &expected, None).mismatch_count, 1);
        let biased = validate_floats(&vec![0.50002; 100_000], &expected, None);
        assert_eq!((biased.mismatch_count, biased.is_correct), (0, Some(false)));
        assert_eq!(validate_floats(&[0.0], &[4e-7], None).is_correct, Some(false));
    }

    #[test]
    fn large_value_does_not_mask_small_mismatches() {
        assert_eq!(validate_floats(&[0.0, 0.0, 3.0, 1e9], &[1.0, 2.0, 3.0, 1e9], None).mismatch_count, 2);
        // The error of a near-zero element is relative to the median magnitude.
        assert_eq!(validate_floats(&[1e-6, 2.0, 3.0], &[0.0, 2.0, 3.0], None).is_correct, Some(true));
    }

    #[test]
    fn scales_sparse_output_by_non_zero_values() {
        let expected = [0.0, 0.0, 0.0, 0.0, 2.0, 3.0];
        assert_eq!(validate_floats(&[1e-7, 0.0, 0.0, 0.0, 2.0, 3.0], &expected, None).is_correct, Some(true));
        assert_eq!(validate_floats(&[1e-3, 0.0, 0.0, 0.0, 2.0, 3.0], &expected, None).mismatch_count, 1);
    }

    #[test]
    fn compares_doubles_at_full_precision() {
        let count_mismatches = |actual: f64, tolerance| {
            let [actual, expected] = [[actual], [1.0 / 3.0]];
            ValidationResult::compare_wide_values(
                ScalarType::F64,
                bytemuck::cast_slice(&actual),
                bytemuck::cast_slice(&expected),
                Tolerance(tolerance),
            )
            .mismatch_count
        };
        assert_eq!([count_mismatches(0.333_333_333_3, 1e-12), count_mismatches(0.333_333_333_3, 1e-9)], [1, 0]);
    }

    #[test]
    fn expected_nan_matches_any_nan_except_poison() {
        assert_eq!(validate_floats(&[-f32::NAN, 1.0], &[f32::NAN, 1.0], None).is_correct, Some(true));
        assert_eq!(validate_floats(&[0.0, f32::NAN], &[f32::NAN, 1.0], None).mismatch_count, 2);
        let poisoned = validate_floats(&[f32::from_bits(POISON)], &[f32::NAN], None);
        assert_eq!((poisoned.is_correct, poisoned.unwritten_count), (Some(false), 1));
    }

    #[test]
    fn explicit_tolerance_overrides_both_defaults() {
        let passes = |tolerance| validate_floats(&[1.005; 9], &[1.0; 9], Some(tolerance)).is_correct;
        assert_eq!([passes(1e-2), passes(1e-3)], [Some(true), Some(false)]);
    }
}
