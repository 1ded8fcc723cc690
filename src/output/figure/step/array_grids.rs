//! Draws the arrays of a playback with their contents at the current step.

use super::{DIAGRAM_WIDTH, ElementLayout, StepScene};
use crate::inspect::MemoryView;
use crate::launch::ExecutionModelTerms;
use crate::output::figure::output::TEXT_LINE_HEIGHT;
use crate::output::figure::palette::ColorRole;
use crate::output::figure::{Figure, HitTarget, LineStyle, MarkShape, TextAnchor};

/// The number of matrices that the layout fits side by side.
const MATRICES_PER_ROW: usize = 3;
const GAP: f64 = 2.0;
/// The width reserved for the label under a matrix.
const MIN_LABEL_WIDTH: f64 = 15.0;

/// Draws the matrices, then one row for each other array. Returns each array's layout and the bottom y coordinate.
pub(super) fn draw_arrays(figure: &mut Figure, scene: &StepScene, mut top: f64) -> (Vec<ElementLayout>, f64) {
    let memories = &scene.playback.memory_views;
    let mut layouts = vec![ElementLayout::new_row(0, None, 0.0, 0.0); memories.len()];
    let (matrices, rows): (Vec<_>, Vec<_>) =
        (0..memories.len()).partition(|index| memories[*index].column_count.is_some());
    let get_shape = |index: &usize| {
        memories[*index].column_count.map_or([1.0; 2], |columns| {
            [columns, memories[*index].visible_words.len() / columns].map(|dimension| dimension as f64)
        })
    };
    // All matrices use one element size, so that a tile is drawn to scale with its matrix.
    let max_height = matrices.iter().map(|index| get_shape(index)[1]).fold(1.0, f64::max);
    let first_row_width: f64 = matrices.iter().take(MATRICES_PER_ROW).map(|index| get_shape(index)[0]).sum();
    let max_width = matrices.iter().map(|index| get_shape(index)[0]).fold(first_row_width, f64::max);
    let square_size = ((DIAGRAM_WIDTH - MATRICES_PER_ROW as f64 * GAP) / max_width).min(26.0 / max_height).min(3.0);
    let (mut left, mut bottom) = (0.0, top);
    for &index in &matrices {
        let width = (square_size * get_shape(&index)[0]).max(MIN_LABEL_WIDTH);
        if left > 0.0 && left + width > DIAGRAM_WIDTH {
            (left, top) = (0.0, bottom);
        }
        layouts[index] = ElementLayout::new_grid(
            memories[index].visible_words.len(),
            memories[index].column_count.unwrap_or(1),
            [left, top],
            square_size,
        );
        (left, bottom) = (left + width + GAP, bottom.max(layouts[index].get_bottom_y() + TEXT_LINE_HEIGHT + 1.0));
    }
    top = bottom;
    for index in rows {
        layouts[index] = scene.lay_out_row(&memories[index], top, 2.0);
        top += TEXT_LINE_HEIGHT + 3.0;
    }
    for (index, layout) in layouts.iter().enumerate() {
        draw_array(figure, scene, index, layout);
    }
    for (level, label) in [0.05, 0.95].into_iter().zip(scene.color_scale.get_legend_labels()) {
        figure.add_legend_entry(label, ColorRole::Heat(level), None, None);
    }
    (layouts, top)
}

fn draw_array(figure: &mut Figure, scene: &StepScene, index: usize, layout: &ElementLayout) {
    let (playback, memory) = (scene.playback, &scene.playback.memory_views[index]);
    figure.add_text(
        ColorRole::Muted,
        [layout.top_left[0], -0.45 * TEXT_LINE_HEIGHT - layout.get_bottom_y()],
        TextAnchor::Left,
        format_array_label(memory, layout, scene.terms),
    );
    let contents = playback.compute_contents(memory, scene.cursor.step_index);
    let accesses = playback
        .get_executed_steps(scene.cursor.step_index)
        .iter()
        .filter(|step| playback.get_effect(step, memory).is_some());
    let mut is_out_of_bounds = vec![false; contents.len()];
    for slot in accesses
        .flat_map(|step| &step.lanes)
        .filter(|lane| lane.is_out_of_bounds)
        .filter_map(|lane| memory.find_word_index(lane.word_index))
    {
        is_out_of_bounds[slot] = true;
    }
    for slot in layout.get_visible_slots() {
        let (word, target) = (memory.visible_words[slot], Some(HitTarget::Word(index, memory.visible_words[slot])));
        match contents[slot].filter(|_| memory.is_in_bounds(word)) {
            Some(bits) => scene.draw_value(figure, layout, slot, memory, bits, target),
            None => {
                figure
                    .add_mark(
                        if is_out_of_bounds[slot] { ColorRole::Error } else { ColorRole::Faint },
                        layout.build_rectangle(slot),
                    )
                    .hit_target = target
            }
        }
    }
    let end = memory.visible_words.partition_point(|word| *word < memory.word_count);
    if memory.column_count.is_none() && layout.get_visible_slots().contains(&end) {
        figure.add_mark(
            ColorRole::Error,
            MarkShape::Line(
                [-0.6, 1.1].map(|y_fraction| layout.get_position(end, [0.0, y_fraction])).into(),
                LineStyle::Solid,
            ),
        );
        figure.add_legend_entry("An array's end", ColorRole::Error, Some(LineStyle::Solid), None);
    }
}

fn format_array_label(memory: &MemoryView, layout: &ElementLayout, terms: &ExecutionModelTerms) -> String {
    let space_suffix = if memory.first_access.binding.is_some() {
        String::new()
    } else {
        format!(" ({})", terms.workgroup_address_space)
    };
    match (&memory.visible_words[layout.get_visible_slots()], memory.column_count) {
        (words @ [first, .., last], None) => {
            let sparse_suffix =
                if (last.abs_diff(*first) as usize) < words.len() { "" } else { ", accessed elements only" };
            format!(
                "{} to {}{space_suffix}{sparse_suffix}",
                memory.format_element_name(*first),
                memory.format_element_name(*last)
            )
        }
        ([single_word], _) => format!("{}{space_suffix}", memory.format_element_name(*single_word)),
        _ => format!("{}{space_suffix}", memory.first_access.name),
    }
}
