//! Draws the store history of a 1D workgroup array, with one row for each interval between barriers, as in a reduction
//! tree.

use std::collections::BTreeMap;

use super::{ElementLayout, StepScene};
use crate::inspect::{AccessEffect, MemoryView, Playback};
use crate::output::figure::output::TEXT_LINE_HEIGHT;
use crate::output::figure::palette::ColorRole;
use crate::output::figure::{Figure, LineStyle, MarkShape, TextAnchor};

const MAX_ROW_COUNT: usize = 24;
const MAX_SOURCE_COUNT: usize = 4;
/// The row length, in elements, above which stores are downsampled because an element is narrower than a pixel.
const DOWNSAMPLING_THRESHOLD: usize = 600;
const SAMPLE_COUNT: usize = 256;

/// The last store to an element within a barrier interval.
struct StoreRecord {
    /// The index of the store in the playback's steps.
    step_index: usize,
    value: u32,
    /// The slots that the thread loaded to compute `value`.
    source_slots: Vec<usize>,
}

/// The stores between two barriers, keyed by slot.
type BarrierInterval = BTreeMap<usize, StoreRecord>;

fn collect_barrier_intervals(playback: &Playback, memory: &MemoryView) -> Vec<BarrierInterval> {
    let (mut intervals, mut loads_by_thread) =
        (vec![BarrierInterval::new()], vec![Vec::new(); playback.get_thread_count() as usize]);
    let mut has_stored = vec![false; loads_by_thread.len()];
    for (step_index, step) in playback.steps.iter().enumerate() {
        if playback.get_site(step).is_barrier() && intervals.last().is_some_and(|last| !last.is_empty()) {
            intervals.push(BarrierInterval::new());
            for (sources, _) in loads_by_thread.iter_mut().zip(&has_stored).filter(|(_, is_stored)| **is_stored) {
                sources.clear();
            }
        }
        let (Some(effect), Some(interval)) = (playback.get_effect(step, memory), intervals.last_mut()) else {
            continue;
        };
        for (lane, slot) in step.lanes.iter().filter_map(|lane| Some((lane, memory.find_word_index(lane.word_index)?)))
        {
            let (sources, value) = (
                &mut loads_by_thread[lane.thread as usize],
                playback.get_site(step).compute_resulting_value(lane.bits)[0],
            );
            if effect == AccessEffect::Load {
                // Loads before the thread's previous store belong to that store, so they are discarded.
                if has_stored[lane.thread as usize] {
                    sources.clear();
                }
                sources.push((step.site_index, slot));
            } else {
                let is_used = |site: usize| {
                    playback.get_site(step).get_access().is_some_and(|store| store.can_depend_on_load(site))
                };
                let used = sources.iter().rev().filter(|(site, _)| is_used(*site)).map(|(_, slot)| *slot);
                interval.insert(
                    slot,
                    StoreRecord { step_index, value, source_slots: used.take(MAX_SOURCE_COUNT).collect() },
                );
            }
            has_stored[lane.thread as usize] = effect != AccessEffect::Load;
        }
        if intervals.len() > MAX_ROW_COUNT {
            return Vec::new();
        }
    }
    intervals.retain(|interval| !interval.is_empty());
    intervals
}

/// Draws the stores up to the cursor for the first 1D workgroup array with more than two intervals. Returns the bottom
/// y coordinate.
pub(super) fn draw_store_history(figure: &mut Figure, scene: &StepScene, top: f64) -> f64 {
    let rows = scene
        .playback
        .memory_views
        .iter()
        .filter(|memory| memory.first_access.binding.is_none() && memory.column_count.is_none());
    let mut histories = rows.map(|memory| (memory, collect_barrier_intervals(scene.playback, memory)));
    let Some((memory, mut intervals)) = histories.find(|(_, intervals)| intervals.len() > 2) else { return top };
    let heading = format!(
        "The stores to {} so far, a row for each barrier. Lines show their source elements.",
        memory.first_access.name
    );
    figure.add_text(ColorRole::Muted, [0.0, -top - 0.5 * TEXT_LINE_HEIGHT], TextAnchor::Left, heading);
    let base_layout = scene.lay_out_row(memory, top + TEXT_LINE_HEIGHT, 0.0);
    let sample_stride = if base_layout.get_visible_slots().len() > DOWNSAMPLING_THRESHOLD {
        base_layout.get_visible_slots().len().div_ceil(SAMPLE_COUNT)
    } else {
        1
    };
    let to_sample_slot = |slot: usize| slot - slot % sample_stride;
    for interval in &mut intervals {
        let visible =
            std::mem::take(interval).into_iter().filter(|(slot, _)| base_layout.get_visible_slots().contains(slot));
        *interval = visible.map(|(slot, store_record)| (to_sample_slot(slot), store_record)).collect();
    }
    intervals.retain(|interval| !interval.is_empty());
    let row_pitch =
        (if base_layout.element_size[0] < 1.9 { 22.0 } else { 30.0 } / intervals.len().max(1) as f64).min(3.8);
    let get_row_layout = |index: usize| ElementLayout {
        top_left: [0.0, top + TEXT_LINE_HEIGHT + index as f64 * row_pitch],
        element_size: [base_layout.element_size[0], 0.48 * row_pitch],
        ..base_layout
    };
    // Maps each slot to the row of its most recent store.
    let mut last_store_rows = BTreeMap::new();
    for (index, interval) in intervals.iter().enumerate() {
        let (layout, [from, to]) = (get_row_layout(index), base_layout.visible_range);
        figure
            .add_mark(
                ColorRole::Faint,
                MarkShape::Rectangle(layout.get_position(from, [0.0; 2]), layout.get_position(to - 1, [1.0; 2])),
            )
            .opacity = 0.35;
        let iter_completed =
            || interval.iter().filter(|(_, store_record)| store_record.step_index <= scene.cursor.step_index);
        for (slot, StoreRecord { value, source_slots: sources, .. }) in iter_completed() {
            for (source, from) in
                sources.iter().filter_map(|source| Some((*source, *last_store_rows.get(&to_sample_slot(*source))?)))
            {
                let line =
                    vec![get_row_layout(from).get_position(source, [0.5, 1.0]), layout.get_position(*slot, [0.5, 0.0])];
                figure.add_mark(ColorRole::Muted, MarkShape::Line(line, LineStyle::Hairline)).opacity =
                    (16.0 / interval.len() as f32).clamp(0.08, 0.9);
            }
            if sample_stride == 1 {
                scene.draw_value(figure, &layout, *slot, memory, *value, None);
            } else {
                let last = to.min(slot + sample_stride) - 1;
                figure.add_mark(
                    scene.color_scale.get_color(memory.scalar_type, *value),
                    MarkShape::Rectangle(layout.get_position(*slot, [0.0; 2]), layout.get_position(last, [1.0; 2])),
                );
            }
        }
        last_store_rows.extend(iter_completed().map(|(slot, _)| (*slot, index)));
    }
    top + TEXT_LINE_HEIGHT + intervals.len() as f64 * row_pitch
}
