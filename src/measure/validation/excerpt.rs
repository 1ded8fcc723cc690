//! Extracts a small excerpt of an output for display, including its mismatches and redzone.

use std::ops::Range;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::compare::ValidationResult;
use crate::measure::host_arrays::HostArrays;
use crate::plan::HostArray;
use crate::workloads::OutputStyle;

/// Number of words shown on each side of the first mismatch or of the array's end.
const CONTEXT_WORDS: usize = 128;
const MAX_REDZONE_WORDS: usize = 256;
const OVERVIEW_DIMENSION: usize = 40;

/// The validation status of one word.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum WordStatus {
    Correct,
    Mismatch,
    /// A redzone word that still holds its initial value.
    RedzoneIntact,
    OutOfBoundsWrite,
}

/// One word of an output or of its redzone.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct ExcerptWord {
    pub index: usize,
    pub expected: Option<u32>,
    pub actual: u32,
    pub status: WordStatus,
}

/// The contents of a buffer's redzone after a run, and its initial fill value.
pub struct RedzoneContents {
    pub words: Vec<u32>,
    pub initial_value: u32,
}

impl RedzoneContents {
    pub fn count_overwritten_words(&self) -> u64 {
        self.words.iter().filter(|word| **word != self.initial_value).count() as u64
    }
}

/// An excerpt of one output array. If a run has several outputs, an incorrect one is selected.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct OutputExcerpt {
    pub array: HostArray,
    /// Whether the run had other outputs.
    pub has_other_outputs: bool,
    /// Number of mismatches in `array`.
    pub mismatch_count: u64,
    pub unwritten_count: u64,
    pub style: OutputStyle,
    /// Consecutive words around the first mismatch, or across the array's end if there is none or the redzone was
    /// overwritten.
    pub window: Vec<ExcerptWord>,
    /// For `OutputStyle::Grid`, one word per block, by row. If mismatches are sparse, a mismatched word represents its
    /// block.
    pub overview: Vec<Vec<ExcerptWord>>,
    /// For `OutputStyle::Grid`, the column and row ranges that contain all mismatches.
    pub mismatch_bounds: Option<[Range<usize>; 2]>,
}

impl OutputExcerpt {
    /// Builds the excerpt. `validations` has one entry per output, as does `redzones` after a GPU run.
    pub(crate) fn from_outputs(
        host_arrays: &HostArrays,
        style: OutputStyle,
        validations: &[ValidationResult],
        redzones: &[&RedzoneContents],
    ) -> Option<Self> {
        let get_priority = |output: &usize| {
            let has_out_of_bounds_writes =
                redzones.get(*output).is_some_and(|redzone| redzone.count_overwritten_words() > 0);
            (
                validations[*output].is_correct == Some(false),
                has_out_of_bounds_writes,
                validations[*output].unwritten_count > 0,
                validations[*output].is_correct.is_some(),
            )
        };
        let output = (0..validations.len()).rev().max_by_key(get_priority)?;
        let (array, validation) = (&host_arrays.get_layout()?.outputs[output], &validations[output]);
        let (actual, expected) = (host_arrays.get_output(output), host_arrays.get_expected(output));
        let (redzone, initial_value) =
            redzones.get(output).map_or((&[][..], 0), |contents| (&contents.words[..], contents.initial_value));
        let is_mismatch = |index: &usize| {
            let differs = |(expected_words, scalar_type): (&[u32], _)| {
                !validation.is_element_match(scalar_type, (actual, *index), (expected_words, *index))
            };
            validation.mismatch_count > 0 && expected.zip(array.get_word_type(*index)).is_some_and(differs)
        };
        let make_word = |index: usize| match actual.get(index) {
            Some(value) => {
                let status = if is_mismatch(&index) { WordStatus::Mismatch } else { WordStatus::Correct };
                ExcerptWord {
                    index,
                    expected: expected.map(|expected_words| expected_words[index]),
                    actual: *value,
                    status,
                }
            }
            None => {
                let value = redzone[index - actual.len()];
                ExcerptWord {
                    index,
                    expected: Some(initial_value),
                    actual: value,
                    status: if value == initial_value {
                        WordStatus::RedzoneIntact
                    } else {
                        WordStatus::OutOfBoundsWrite
                    },
                }
            }
        };

        let last_overwritten_index = redzone.iter().rposition(|value| *value != initial_value);
        let end = actual.len()
            + redzone.len().min(last_overwritten_index.unwrap_or(0) + CONTEXT_WORDS).min(MAX_REDZONE_WORDS);
        let center = match last_overwritten_index {
            None if validation.mismatch_count > 0 => {
                (0..actual.len()).into_par_iter().by_exponential_blocks().find_first(is_mismatch)
            }
            _ => None,
        };
        let index_range = match center {
            _ if style == OutputStyle::Bars => 0..actual.len(),
            Some(center) => center.saturating_sub(CONTEXT_WORDS)..end.min(center + CONTEXT_WORDS),
            None => actual.len().saturating_sub(CONTEXT_WORDS)..end,
        };
        let mut excerpt = Self {
            array: array.clone(),
            has_other_outputs: validations.len() > 1,
            mismatch_count: validation.mismatch_count,
            unwritten_count: validation.unwritten_count,
            style,
            window: index_range.map(make_word).collect(),
            overview: Vec::new(),
            mismatch_bounds: None,
        };

        let (width, height) = (array.count_row_words(), array.row_count.unwrap_or(1));
        if style == OutputStyle::Grid {
            let block_size = width.max(height).div_ceil(OVERVIEW_DIMENSION);
            // Sampling one word per block would miss a single row or column of mismatches, so search each block if
            // `is_sparse`. With dense mismatches, searching would overstate the error.
            let is_sparse = (1..=actual.len() as u64 / 10).contains(&validation.mismatch_count);
            let sample_block = |left: usize, top: usize| {
                let rows = top..if is_sparse { height.min(top + block_size) } else { top };
                let first_mismatch =
                    rows.flat_map(|y| y * width + left..y * width + width.min(left + block_size)).find(is_mismatch);
                make_word(first_mismatch.unwrap_or(top * width + left))
            };
            let sample_row = |top| (0..width).step_by(block_size).map(|left| sample_block(left, top)).collect();
            excerpt.overview = (0..height).step_by(block_size).map(sample_row).collect();
        }
        if style == OutputStyle::Grid && validation.mismatch_count > 0 {
            let get_bounds = |index: usize| [index % width, index / width].map(|coordinate| coordinate..coordinate + 1);
            let merge_bounds = |a: [Range<usize>; 2], b: [Range<usize>; 2]| {
                [0, 1].map(|i| a[i].start.min(b[i].start)..a[i].end.max(b[i].end))
            };
            excerpt.mismatch_bounds =
                (0..actual.len()).into_par_iter().filter(is_mismatch).map(get_bounds).reduce_with(merge_bounds);
        }
        Some(excerpt)
    }
}
