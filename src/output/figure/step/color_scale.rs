//! Maps a playback's values to colors, so that a value has the same color in every array.

use std::collections::HashMap;

use crate::base::scalar_type::ScalarType;
use crate::inspect::{AccessEffect, MemoryView, Playback};
use crate::output::figure::palette::ColorRole;

pub(super) struct ValueColorScale {
    /// A sorted sample of the values. Coloring by rank prevents one outlier from compressing the scale.
    sorted_samples: Vec<f64>,
    /// For a kernel that only permutes a matrix, maps each value to its input row, normalized to the range 0 to 1.
    source_rows: Option<HashMap<u32, f32>>,
}

impl ValueColorScale {
    pub fn from_playback(playback: &Playback) -> Self {
        const SAMPLE_COUNT: usize = 64;
        let mut sorted_samples = Vec::new();
        let mut stored_values = Vec::new();
        for memory in &playback.memory_views {
            let initial_values =
                memory.initial_values.iter().step_by(memory.initial_values.len() / (8 * SAMPLE_COUNT) + 1).flatten();
            let stores =
                playback.steps.iter().filter(|step| playback.get_effect(step, memory) == Some(AccessEffect::Store));
            let lanes = stores
                .take(SAMPLE_COUNT)
                .flat_map(|step| step.lanes.iter().step_by(step.lanes.len() / SAMPLE_COUNT + 1));
            let written_values: Vec<_> = lanes.filter(|lane| !lane.is_out_of_bounds).map(|lane| lane.bits[0]).collect();
            sorted_samples
                .extend(initial_values.chain(&written_values).map(|bits| memory.scalar_type.decode_word(*bits)));
            stored_values.extend(written_values);
        }
        sorted_samples.sort_by(f64::total_cmp);
        sorted_samples.dedup();
        let source_rows = playback.memory_views.first().and_then(map_values_to_rows);
        Self {
            sorted_samples,
            source_rows: source_rows.filter(|source_rows| {
                !stored_values.is_empty() && stored_values.iter().all(|bits| source_rows.contains_key(bits))
            }),
        }
    }

    /// Returns the legend labels for the low and the high end of the scale.
    pub fn get_legend_labels(&self) -> [&'static str; 2] {
        if self.source_rows.is_some() {
            ["From the input's top row", "From its bottom row"]
        } else {
            ["Low value", "High value"]
        }
    }

    /// Returns the position of `bits` on the color scale, from 0 to 1.
    pub fn compute_level(&self, scalar_type: ScalarType, bits: u32) -> f32 {
        let compute_rank = || {
            self.sorted_samples.partition_point(|value| *value < scalar_type.decode_word(bits)) as f32
                / self.sorted_samples.len().max(1) as f32
        };
        self.source_rows.as_ref().and_then(|source_rows| source_rows.get(&bits).copied()).unwrap_or_else(compute_rank)
    }

    pub fn get_color(&self, scalar_type: ScalarType, bits: u32) -> ColorRole {
        match (scalar_type, bits.to_le_bytes()) {
            (ScalarType::Rgba, [red, green, blue, _]) => ColorRole::Rgb([red, green, blue]),
            _ => ColorRole::Heat(self.compute_level(scalar_type, bits)),
        }
    }
}

fn map_values_to_rows(memory: &MemoryView) -> Option<HashMap<u32, f32>> {
    let rows = memory.initial_values.chunks(memory.column_count?);
    let last = (rows.len() - 1).max(1) as f32;
    Some(
        rows.enumerate()
            .flat_map(|(row, row_values)| row_values.iter().flatten().map(move |bits| (*bits, row as f32 / last)))
            .collect(),
    )
}
