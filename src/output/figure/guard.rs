//! Diagrams of the excess threads in a partial workgroup, which the bounds guard excludes from memory accesses. Thread
//! positions are derived from the launch grid, and element states from the read-back output.

use super::output::{TEXT_LINE_HEIGHT, create_color_mapper, draw_element, format_element_tooltip};
use super::palette::ColorRole;
use super::{Figure, LineStyle, MarkShape, TextAnchor};
use crate::base::units;
use crate::launch::ExecutionModelTerms;
use crate::measure::{Measurement, OutputExcerpt, WordStatus};
use crate::plan::{GridSummary, ThreadMapping};

const ACTIVE_THREAD_COLOR: ColorRole = ColorRole::Gpu(0);
const EXCESS_THREAD_COLOR: ColorRole = ColorRole::Cpu(0);

/// Draws the last workgroup's threads above the elements that they write. Returns `None` if the thread-to-element
/// mapping is unknown.
pub(super) fn build_last_workgroup_figure(measurement: &Measurement, excerpt: &OutputExcerpt) -> Option<Figure> {
    const COLUMN_COUNT: usize = 68;
    const GAP: f64 = 0.6;
    let (grid, word_count) = (measurement.launch.grid?, excerpt.array.count_words());
    let words_per_thread = match grid.thread_mapping {
        ThreadMapping::Contiguous(word_count) if measurement.fingerprint.is_none() => word_count as usize,
        // For a user kernel, the mapping is inferred only if each excess thread made one out-of-bounds write.
        _ if grid.excess_thread_count > 0
            && grid.excess_thread_count == measurement.validation.out_of_bounds_write_count =>
        {
            1
        }
        _ => return None,
    };
    let (thread_count, covered_words) =
        (grid.workgroup_size[0] as usize, grid.count_threads() as usize * words_per_thread);
    let first_word_index = covered_words.checked_sub(thread_count * words_per_thread)?;
    if excerpt.mismatch_count > 0
        || !excerpt.overview.is_empty()
        || !(first_word_index + 1..=covered_words).contains(&word_count)
    {
        return None;
    }
    let active_count = (word_count - first_word_index).div_ceil(words_per_thread);
    let excess_count = (thread_count - active_count) as u64;

    let (in_bounds, redzone) = excerpt.window.split_at(excerpt.window.partition_point(|word| word.index < word_count));
    let redzone = &redzone[..redzone
        .len()
        .min(covered_words - word_count + 4)
        .min(COLUMN_COUNT - (word_count - first_word_index).min(16))];
    let in_bounds = &in_bounds[in_bounds.len().saturating_sub(COLUMN_COUNT - redzone.len())..];
    let (width, [threads_y, guard_y, elements_y]) =
        (COLUMN_COUNT as f64 + GAP, [TEXT_LINE_HEIGHT, TEXT_LINE_HEIGHT + 2.2, TEXT_LINE_HEIGHT + 3.6]);
    let mut figure = Figure::new_diagram(String::new(), String::new(), [width, elements_y + 1.0 + TEXT_LINE_HEIGHT]);
    let (get_color, mut guarded_columns) = (create_color_mapper(excerpt), Vec::new());
    for (column, word) in (0..).map(f64::from).zip(in_bounds.iter().chain(redzone)) {
        let x = column + if word.index < word_count { 0.0 } else { GAP };
        draw_element(
            &mut figure,
            word,
            get_color(word),
            [x, elements_y],
            format_element_tooltip(measurement, excerpt, word),
        );
        if !(first_word_index..covered_words).contains(&word.index) {
            continue;
        }
        let is_excess = (word.index - first_word_index) / words_per_thread >= active_count;
        // A thread that writes several elements is drawn as one block that spans them.
        let margin = |is_edge| if is_edge { 0.12 } else { 0.0 };
        let [left, right] = [
            x + margin(word.index % words_per_thread == 0),
            x + 1.0 - margin(word.index % words_per_thread == words_per_thread - 1),
        ];
        let thread_block = MarkShape::Rectangle([left, -threads_y], [right, -threads_y - 1.2]);
        let mark = figure.add_mark(if is_excess { EXCESS_THREAD_COLOR } else { ACTIVE_THREAD_COLOR }, thread_block);
        // Threads fade out near an edge at which the workgroup is clipped.
        let clip_distances = [
            (word_count - in_bounds.len() > first_word_index, column),
            (word_count + redzone.len() < covered_words, COLUMN_COUNT as f64 - 1.0 - column),
        ];
        let nearest = clip_distances
            .into_iter()
            .filter(|(is_clipped, _)| *is_clipped)
            .map(|(_, distance)| distance)
            .fold(f64::MAX, f64::min);
        (mark.opacity, mark.tooltip) = (
            ((nearest + 1.0) / 5.0).min(1.0) as f32,
            grid.describe_writer_thread(word.index as u64, measurement.language.get_terms().workgroup_abbreviation),
        );
        let (line_color, line_end_y) = match word.status {
            WordStatus::OutOfBoundsWrite | WordStatus::Mismatch => (ColorRole::Error, elements_y),
            WordStatus::Correct => (ACTIVE_THREAD_COLOR, elements_y),
            WordStatus::RedzoneIntact => (ColorRole::Muted, guard_y),
        };
        figure.add_mark(
            line_color,
            MarkShape::Line(vec![[x + 0.5, -threads_y - 1.2], [x + 0.5, -line_end_y]], LineStyle::Hairline),
        );
        if word.status == WordStatus::RedzoneIntact && measurement.has_guard {
            guarded_columns.push(x);
        }
    }
    if let (Some(from), Some(to)) = (guarded_columns.first(), guarded_columns.last()) {
        figure.add_mark(
            ColorRole::Success,
            MarkShape::Line(vec![[*from, -guard_y], [to + 1.0, -guard_y]], LineStyle::Solid),
        );
    }

    let [above, below] = [-0.5 * TEXT_LINE_HEIGHT, -elements_y - 1.0 - 0.5 * TEXT_LINE_HEIGHT];
    let terms = measurement.language.get_terms();
    let active_label =
        format!("The last {}: {} with work", terms.workgroup, units::format_quantity(active_count as u64, "thread"));
    figure.add_text(ACTIVE_THREAD_COLOR, [0.0, above], TextAnchor::Left, active_label);
    let excess_label = match (excess_count, measurement.has_guard) {
        (0, _) => "No excess threads".to_owned(),
        (_, true) if measurement.validation.out_of_bounds_write_count > 0 => {
            format!("{} excess", units::format_count(excess_count))
        }
        (_, true) => format!("{} excess, stopped by the guard", units::format_count(excess_count)),
        (_, false) => format!("{} excess, with no guard", units::format_count(excess_count)),
    };
    figure.add_text(
        if excess_count > 0 { EXCESS_THREAD_COLOR } else { ColorRole::Muted },
        [width, above],
        TextAnchor::Right,
        excess_label,
    );
    let output_label = format!("The output, up to element {}", units::format_count(word_count as u64 - 1));
    figure.add_text(ColorRole::Muted, [0.0, below], TextAnchor::Left, output_label);
    match (redzone.len(), measurement.validation.out_of_bounds_write_count) {
        (0, _) => {}
        (_, 0) => figure.add_text(ColorRole::Muted, [width, below], TextAnchor::Right, "The redzone, untouched"),
        _ => figure.add_text(ColorRole::Error, [width, below], TextAnchor::Right, "The redzone, overwritten"),
    }
    Some(figure)
}

/// The last workgroups of a 2D grid with one thread per element, where the grid extends past the matrix or image.
pub(super) struct GridCornerDiagram {
    grid: GridSummary,
    /// The column count and row count of the data.
    data_size: [u32; 2],
    terms: &'static ExecutionModelTerms,
}

impl GridCornerDiagram {
    pub const WIDTH: f64 = 19.0;

    pub fn from_measurement(measurement: &Measurement, excerpt: &OutputExcerpt) -> Option<Self> {
        let (grid, data_size) =
            (measurement.launch.grid?, [excerpt.array.column_count as u32, excerpt.array.row_count? as u32]);
        (grid.has_partial_workgroup && grid.covers_extent(data_size) && !excerpt.overview.is_empty()).then_some(Self {
            grid,
            data_size,
            terms: measurement.language.get_terms(),
        })
    }

    /// Draws the workgroups into `figure`, starting at x = `left` and within `height`.
    pub fn draw_workgroups(&self, figure: &mut Figure, left: f64, height: f64) {
        let Self { grid: GridSummary { workgroup_counts, workgroup_size, .. }, data_size, terms } = self;
        let workgroup_label = units::capitalize_first_letter(terms.workgroup);
        // Choose the workgroup counts so that the region is roughly square in threads.
        let visible_groups = [3, (2 * workgroup_size[0] / workgroup_size[1]).clamp(2, 6)];
        let visible_groups = [0, 1].map(|axis| workgroup_counts[axis].min(visible_groups[axis]));
        let first_workgroup = [0, 1].map(|axis| workgroup_counts[axis] - visible_groups[axis]);
        let [width_threads, height_threads] = [0, 1].map(|axis| f64::from(visible_groups[axis] * workgroup_size[axis]));
        let thread_size = (Self::WIDTH / width_threads).min((height - 2.0 * TEXT_LINE_HEIGHT + 1.0) / height_threads);
        let to_point = |thread: [u32; 2], inset: f64| {
            let [x, y] = [0, 1].map(|axis| {
                f64::from(thread[axis] - first_workgroup[axis] * workgroup_size[axis]) * thread_size + inset
            });
            [left + x, 0.5 - TEXT_LINE_HEIGHT - y]
        };
        for y in first_workgroup[1]..workgroup_counts[1] {
            for x in first_workgroup[0]..workgroup_counts[0] {
                let [from, to] = [0, 1].map(|step| [(x + step) * workgroup_size[0], (y + step) * workgroup_size[1]]);
                let clamped_end = [0, 1].map(|axis| to[axis].min(data_size[axis]));
                let excess_count =
                    (to[0] - from[0]) * (to[1] - from[1]) - (clamped_end[0] - from[0]) * (clamped_end[1] - from[1]);
                figure.add_mark(EXCESS_THREAD_COLOR, MarkShape::Rectangle(to_point(from, 0.1), to_point(to, -0.1)));
                figure
                    .add_mark(
                        ACTIVE_THREAD_COLOR,
                        MarkShape::Rectangle(to_point(from, 0.1), to_point(clamped_end, -0.1)),
                    )
                    .tooltip = Some(format!(
                    "{workgroup_label} ({x}, {y}): {}",
                    units::format_quantity(excess_count, "excess thread")
                ));
            }
        }
        figure.add_text(
            ACTIVE_THREAD_COLOR,
            [left, 0.3 - 0.5 * TEXT_LINE_HEIGHT],
            TextAnchor::Left,
            format!("The last {}s", terms.workgroup),
        );
        figure.add_text(
            EXCESS_THREAD_COLOR,
            [left, 0.6 - 1.5 * TEXT_LINE_HEIGHT - height_threads * thread_size],
            TextAnchor::Left,
            "extend past the edge",
        );
    }
}
