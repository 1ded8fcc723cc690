//! The region of each array that a workgroup accesses, and its initial contents.

use std::collections::{BTreeMap, BTreeSet};

use naga::FastHashSet;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::PlaybackStep;
use crate::base::scalar_type::ScalarType;
use crate::inspect::site::MemoryAccess;
use crate::inspect::trace::{Trace, TraceEvent};
use crate::plan::{ArrayLayout, HostArray, Plan};

/// Maximum number of words displayed in a row. If the accessed range is longer, only the accessed words are displayed.
const MAX_ROW_WORDS: usize = 2200;
const MAX_GRID_DIMENSION: i32 = 132;

/// The displayed region of a storage buffer or workgroup variable.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MemoryView {
    /// The first access, which supplies the variable's name and layout.
    pub first_access: MemoryAccess,
    pub scalar_type: ScalarType,
    /// The length of the variable in words.
    pub word_count: i32,
    /// Indices of the displayed words, in ascending order. Some may be out of bounds.
    pub visible_words: Vec<i32>,
    /// The number of words per row, if `visible_words` form a rectangle.
    pub column_count: Option<usize>,
    /// The value of each visible word at the start of the dispatch, or `None` if it was uninitialized.
    pub initial_values: Vec<Option<u32>>,
    /// The last store to each word in an earlier dispatch, by word index.
    pub earlier_stores: BTreeMap<i32, TraceEvent>,
}

impl MemoryView {
    /// Builds a view of each variable that `steps` access, in order of first access.
    pub(super) fn collect_views(
        trace: &Trace,
        steps: &[PlaybackStep],
        plan: &Plan,
        layout: Option<&ArrayLayout>,
    ) -> Vec<Self> {
        let mut variables: Vec<(&MemoryAccess, Vec<&PlaybackStep>)> = Vec::new();
        for step in steps {
            let Some(access) = trace.sites[step.site_index].get_access() else { continue };
            match variables.iter_mut().find(|(existing, _)| existing.has_same_addressing(access)) {
                Some((_, variable_steps)) => variable_steps.push(step),
                None => variables.push((access, vec![step])),
            }
        }
        variables
            .into_par_iter()
            .map(|(access, variable_steps)| Self::new(trace, access, &variable_steps, plan, layout))
            .collect()
    }

    fn new(
        trace: &Trace,
        access: &MemoryAccess,
        steps: &[&PlaybackStep],
        plan: &Plan,
        layout: Option<&ArrayLayout>,
    ) -> Self {
        let traced_dispatch = &trace.traced_dispatches[trace.watched_threads.dispatch_index];
        let (buffer, unit_bytes) = (traced_dispatch.get_buffer(access), access.unit_bytes as usize);
        let name = buffer.map(|(id, _)| &plan.buffers[id.0].name);
        let array = layout.into_iter().flat_map(ArrayLayout::iter_arrays).find(|array| Some(&array.name) == name);
        let mut accessed_words = FastHashSet::default();
        for step in steps {
            let width = trace.sites[step.site_index].get_access().map_or(1, |access| access.width_words.min(16));
            accessed_words.extend(step.lanes.iter().flat_map(|lane| {
                (0..width).map(|word_offset| lane.word_index.wrapping_add(word_offset).cast_signed())
            }));
        }
        let accessed_words = BTreeSet::from_iter(accessed_words);
        let pitch = array
            .filter(|array| array.row_count.is_some())
            .map(|array| (4 * array.count_row_words() / unit_bytes) as i32);
        let pitch = pitch.or_else(|| infer_row_pitch(access, steps[0], traced_dispatch.dispatch.workgroup_size));
        let (visible_words, column_count) = pitch
            .and_then(|pitch| compute_bounding_rectangle(&accessed_words, pitch))
            .unwrap_or_else(|| (compute_visible_row(&accessed_words), None));

        let is_half = array.and_then(HostArray::get_scalar_type) == Some(ScalarType::F16);
        let contents = access.binding.and_then(|binding| trace.initial_contents.get(&binding)).filter(|_| !is_half);
        let get_initial_value = |word: &i32| {
            let byte_offset = usize::try_from(*word).ok()? * unit_bytes;
            let bits = contents?.get(byte_offset / 4).copied().filter(|value| *value != crate::plan::POISON)?;
            if unit_bytes == 4 {
                return Some(bits);
            }
            let scalar_type = array
                .and_then(HostArray::get_scalar_type)
                .filter(|scalar_type| scalar_type.get_size_bytes() == unit_bytes)?;
            Some(scalar_type.decode_word(bits >> (8 * (byte_offset % 4))) as i32 as u32)
        };
        let mut earlier_stores = BTreeMap::new();
        for (event, covered_range) in buffer.iter().flat_map(|(id, _)| trace.iter_buffer_stores(*id)) {
            if usize::from(event.dispatch_index) < trace.watched_threads.dispatch_index {
                let covered_range =
                    covered_range.start / unit_bytes as u64..covered_range.end.div_ceil(unit_bytes as u64);
                let visible =
                    covered_range.map(|word| word as i32).filter(|word| visible_words.binary_search(word).is_ok());
                earlier_stores.extend(visible.map(|word| (word, *event)));
            }
        }
        let recorded_type = trace.sites[steps[0].site_index].value_layout.scalar_types.first().copied().flatten();
        Self {
            first_access: access.clone(),
            scalar_type: array
                .and_then(HostArray::get_scalar_type)
                .filter(|scalar_type| *scalar_type == ScalarType::Rgba && unit_bytes == 4)
                .or(recorded_type)
                .unwrap_or(ScalarType::U32),
            word_count: buffer.map_or(access.word_count as i32, |(_, word_count)| word_count as i32),
            initial_values: visible_words.iter().map(get_initial_value).collect(),
            visible_words,
            column_count,
            earlier_stores,
        }
    }

    /// Returns the index of `word` in `visible_words`.
    pub fn find_word_index(&self, word: u32) -> Option<usize> {
        // Called for every past access in every frame. A rectangle or a contiguous row needs no binary search.
        let word = word.cast_signed();
        let (first, column_count) =
            (*self.visible_words.first()?, self.column_count.unwrap_or(self.visible_words.len()));
        let offset = word.wrapping_sub(first).cast_unsigned();
        let predicted_index =
            match self.visible_words.get(column_count).map(|next_row_word| next_row_word.abs_diff(first)) {
                Some(pitch) if pitch > 0 => (offset / pitch) as usize * column_count + (offset % pitch) as usize,
                _ => offset as usize,
            };
        if self.visible_words.get(predicted_index) == Some(&word) {
            Some(predicted_index)
        } else {
            self.visible_words.binary_search(&word).ok()
        }
    }

    /// Returns whether `word` is in `0..word_count`.
    pub fn is_in_bounds(&self, word: i32) -> bool {
        (0..self.word_count).contains(&word)
    }

    /// Formats `word` as a source expression, such as `tile[3]`.
    pub fn format_element_name(&self, word: i32) -> String {
        MemoryAccess { width_words: 1, ..self.first_access.clone() }.format_element_name(word.cast_unsigned())
    }
}

/// Infers the words per row of an array of unknown shape: the size of its inner array, or else the address distance
/// between adjacent threads of a 2D workgroup.
fn infer_row_pitch(
    access: &MemoryAccess,
    first_step: &PlaybackStep,
    [workgroup_width, workgroup_height, _]: [u32; 3],
) -> Option<i32> {
    if access.get_element_word_count() > 4 {
        return Some(access.get_element_word_count() as i32);
    }
    let get_thread_word =
        |thread| first_step.lanes.iter().find(|lane| lane.thread == thread).map(|lane| lane.word_index.cast_signed());
    let [origin_word, right_word, lower_word] =
        [get_thread_word(0)?, get_thread_word(1)?, get_thread_word(workgroup_width).filter(|_| workgroup_height > 1)?];
    Some(lower_word.wrapping_sub(origin_word).max(right_word.wrapping_sub(origin_word))).filter(|pitch| *pitch > 4)
}

/// Returns the bounding rectangle of `accessed_words` and its width, or `None` if it has one row or exceeds
/// `MAX_GRID_DIMENSION`.
fn compute_bounding_rectangle(accessed_words: &BTreeSet<i32>, pitch: i32) -> Option<(Vec<i32>, Option<usize>)> {
    let columns = accessed_words.iter().map(|word| word.rem_euclid(pitch));
    let (columns, rows) = (
        columns.clone().min()?..=columns.max()?,
        accessed_words.first()?.div_euclid(pitch)..=accessed_words.last()?.div_euclid(pitch),
    );
    let [width, height] = [&columns, &rows].map(|range| range.end().saturating_sub(*range.start()).saturating_add(1));
    if height < 2 || width.max(height) > MAX_GRID_DIMENSION {
        return None;
    }
    let visible_words =
        rows.flat_map(|row| columns.clone().map(move |column| row.wrapping_mul(pitch).wrapping_add(column)));
    Some((visible_words.collect(), Some(width as usize)))
}

/// Returns `accessed_words`, including the gaps between them if the range fits in `MAX_ROW_WORDS`.
fn compute_visible_row(accessed_words: &BTreeSet<i32>) -> Vec<i32> {
    match accessed_words.first().zip(accessed_words.last()) {
        Some((first, last)) if (last.abs_diff(*first) as usize) < MAX_ROW_WORDS => (*first..=*last).collect(),
        _ => accessed_words.iter().copied().take(MAX_ROW_WORDS).collect(),
    }
}
