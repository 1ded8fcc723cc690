//! Draws a kernel's read-back output, highlighting incorrect elements and out-of-bounds writes.

use super::axis::AxisScale;
use super::palette::ColorRole;
use super::{Figure, HitTarget, LineStyle, MarkShape, TextAnchor, guard};
use crate::base::scalar_type::ScalarType;
use crate::base::units;
use crate::measure::summarize_validation;
use crate::measure::{ExcerptWord, Measurement, OutputExcerpt, WordStatus};
use crate::workloads::OutputStyle;

/// Builds a figure of the output of `measurement`, with the validation summary. Returns `None` if it has no output
/// excerpt.
pub fn build_output_figure(measurement: &Measurement) -> Option<Figure> {
    let excerpt = measurement.validation.excerpt.as_deref()?;
    let figure = match excerpt.style {
        OutputStyle::Bars => build_histogram(measurement, excerpt),
        _ => guard::build_last_workgroup_figure(measurement, excerpt)
            .unwrap_or_else(|| build_element_grid(measurement, excerpt)),
    };
    Some(Figure {
        title: format!("{}: the output of “{}”", measurement.workload, measurement.get_display_name()),
        summary: summarize_validation(measurement)?,
        ..figure
    })
}

/// Formats the tooltip for `word`: its index, its thread, and its expected and actual values.
pub(super) fn format_element_tooltip(measurement: &Measurement, excerpt: &OutputExcerpt, word: &ExcerptWord) -> String {
    let OutputExcerpt { array, .. } = excerpt;
    let location = match word.index.checked_sub(array.count_words()) {
        Some(redzone_index) => {
            format!("Index {}: element {redzone_index} of the redzone", units::format_count(word.index as u64))
        }
        None if array.row_count.is_some() => {
            format!("Row {}, column {}", word.index / array.count_row_words(), word.index % array.count_row_words())
        }
        None => format!("Index {}", units::format_count(word.index as u64)),
    };
    let thread = measurement.launch.grid.filter(|_| word.status != WordStatus::RedzoneIntact).and_then(|launch| {
        launch.describe_writer_thread(word.index as u64, measurement.language.get_terms().workgroup_abbreviation)
    });
    let mut lines = vec![location];
    lines.extend(thread.map(|thread| format!("Belongs to {thread}")));
    lines.extend(word.expected.map(|value| format!("Expected {}", array.format_word(word.index, value))));
    lines.push(format!("Actual {}", array.format_word(word.index, word.actual)));
    lines.join("\n")
}

/// Returns a function that maps a word to a color, normalized to the range of the correct values in the excerpt.
pub(super) fn create_color_mapper(
    OutputExcerpt { array, window, overview, .. }: &OutputExcerpt,
) -> impl Fn(&ExcerptWord) -> ColorRole {
    let to_number = move |word: &ExcerptWord| {
        array.get_word_type(word.index).map_or(0.0, |scalar_type| scalar_type.decode_word(word.actual))
    };
    let values =
        window.iter().chain(overview.iter().flatten()).filter(|word| word.status == WordStatus::Correct).map(to_number);
    let [low, high] = [f64::min, f64::max].map(|reducer| values.clone().reduce(reducer).unwrap_or(0.0));
    move |word: &ExcerptWord| match (word.status, word.actual.to_le_bytes()) {
        (WordStatus::Mismatch | WordStatus::OutOfBoundsWrite, _) => ColorRole::Error,
        (WordStatus::RedzoneIntact, _) => ColorRole::Faint,
        (WordStatus::Correct, [red, green, blue, _]) if array.get_scalar_type() == Some(ScalarType::Rgba) => {
            ColorRole::Rgb([red, green, blue])
        }
        (WordStatus::Correct, _) => {
            let level = (to_number(word) - low) / (high - low);
            ColorRole::Heat(if level.is_finite() { 0.1 + 0.7 * level as f32 } else { 0.5 })
        }
    }
}

/// The height of one text line in a diagram that is about 64 elements wide.
pub(super) const TEXT_LINE_HEIGHT: f64 = 2.6;

/// Draws `word` as a unit square at (`x`, `y`).
pub(super) fn draw_element(
    figure: &mut Figure,
    word: &ExcerptWord,
    color_role: ColorRole,
    [x, y]: [f64; 2],
    tooltip: String,
) {
    let mark = figure.add_unit_square(color_role, x, y);
    (mark.tooltip, mark.hit_target) =
        (Some(tooltip), (color_role == ColorRole::Error).then_some(HitTarget::IncorrectElement(word.index)));
    if color_role == ColorRole::Error {
        // A diagonal line makes the error visible without color.
        figure.add_mark(
            ColorRole::Background,
            MarkShape::Line(vec![[x + 0.2, -y - 0.8], [x + 0.8, -y - 0.2]], LineStyle::Hairline),
        );
    }
}

fn build_element_grid(measurement: &Measurement, excerpt: &OutputExcerpt) -> Figure {
    let OutputExcerpt { array, window, overview, .. } = excerpt;
    let (get_color, corner) =
        (create_color_mapper(excerpt), guard::GridCornerDiagram::from_measurement(measurement, excerpt));
    let column_count = if overview.is_empty() { 64 } else { 32 };
    let (in_bounds, redzone) = window.split_at(window.partition_point(|word| word.index < array.count_words()));
    let in_bounds =
        if overview.is_empty() { in_bounds } else { &in_bounds[in_bounds.len().saturating_sub(2 * column_count)..] };
    let out_of_bounds_count = redzone.iter().filter(|word| word.status == WordStatus::OutOfBoundsWrite).count() as u64;
    // The redzone is shown in complete rows. An untouched redzone is omitted after a scalar output.
    let redzone_row_count = redzone
        .iter()
        .rposition(|word| word.status == WordStatus::OutOfBoundsWrite)
        .map_or(usize::from(array.count_words() > 1), |last| (last + 2).div_ceil(column_count));
    let redzone = &redzone[..redzone.len().min(redzone_row_count.min(4) * column_count)];
    let redzone_label =
        if out_of_bounds_count < measurement.validation.out_of_bounds_write_count && out_of_bounds_count > 0 {
            "The start of the redzone"
        } else {
            "The redzone"
        };
    let format_index_range = |words: &[ExcerptWord]| {
        [words.first(), words.last()].map(|word| units::format_count(word.map_or(0, |word| word.index as u64)))
    };
    let [first, last] = format_index_range(in_bounds);
    let sections = [
        (
            if array.count_words() == 1 {
                "The answer".to_owned()
            } else {
                format!("The output, elements {first} to {last}")
            },
            in_bounds,
        ),
        (redzone_label.to_owned(), redzone),
    ];
    let height: f64 = sections
        .iter()
        .filter(|(_, words)| !words.is_empty())
        .map(|(_, words)| TEXT_LINE_HEIGHT + words.len().div_ceil(column_count) as f64)
        .sum();
    let height = if overview.is_empty() { height } else { height.max(13.0) };
    let corner_left = if overview.is_empty() { 0.0 } else { height + 2.0 };
    let left = corner_left + corner.as_ref().map_or(0.0, |_| guard::GridCornerDiagram::WIDTH + 2.0);

    let mut figure = Figure::new_diagram(String::new(), String::new(), [left + column_count as f64, height]);
    let square_size = height / overview.len().max(overview.first().map_or(0, Vec::len)) as f64;
    for (y, row) in (0..).map(f64::from).zip(overview) {
        for (x, word) in (0..).map(f64::from).zip(row) {
            let block = MarkShape::Rectangle(
                [x * square_size, -y * square_size],
                [(x + 1.0) * square_size, -(y + 1.0) * square_size],
            );
            figure.add_mark(get_color(word), block).tooltip = Some(format_element_tooltip(measurement, excerpt, word));
        }
    }
    if let Some(corner) = corner {
        corner.draw_workgroups(&mut figure, corner_left, height);
    }
    let mut top = 0.0;
    for (label, words) in sections.into_iter().filter(|(_, words)| !words.is_empty()) {
        figure.add_text(ColorRole::Muted, [left, -top - 0.55 * TEXT_LINE_HEIGHT], TextAnchor::Left, label);
        top += TEXT_LINE_HEIGHT;
        for (index, word) in words.iter().enumerate() {
            let (x, y) = (left + (index % column_count) as f64, top + (index / column_count) as f64);
            draw_element(
                &mut figure,
                word,
                get_color(word),
                [x, y],
                format_element_tooltip(measurement, excerpt, word),
            );
        }
        top += words.len().div_ceil(column_count) as f64;
    }
    figure
}

fn build_histogram(measurement: &Measurement, excerpt: &OutputExcerpt) -> Figure {
    let bins = &excerpt.window;
    let counts = bins.iter().flat_map(|word| [word.actual, word.expected.unwrap_or(0)]).map(f64::from);
    let mut figure = Figure {
        x_axis: AxisScale::Linear.build_axis("", [-0.5, bins.len() as f64], units::format_number),
        y_axis: AxisScale::Linear.build_axis("Count", counts.chain([0.0]), units::format_compact_number),
        ..Figure::default()
    };
    figure.x_axis.has_grid_lines = false;
    figure.y_axis.ticks = figure.y_axis.ticks.into_iter().step_by(2).collect();
    for (x, word) in (0..).map(f64::from).zip(bins) {
        let color_role = if word.status == WordStatus::Mismatch { ColorRole::Error } else { ColorRole::Gpu(0) };
        for (color_role, count) in [(ColorRole::Faint, word.expected.unwrap_or(0)), (color_role, word.actual)] {
            figure.add_mark(color_role, MarkShape::Rectangle([x - 0.5, 0.0], [x + 0.5, count.into()])).tooltip =
                Some(format_element_tooltip(measurement, excerpt, word));
        }
    }
    figure
}
