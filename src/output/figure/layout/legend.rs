//! Arranges legend entries in rows.

use super::{ChartStyle, Primitive, ScreenPoint, ScreenRect, ScreenTransform, TextMeasurer, TextRun, lay_out_marks};
use crate::output::figure::{ColorRole, LegendEntry, Mark, MarkShape, TextAnchor};

/// How the entries of a row are spaced.
#[derive(Clone, Copy)]
pub enum LegendArrangement {
    /// Each entry has the width of its swatch and label, and is followed by `gap`.
    Flow { gap: f32 },
    /// Equal columns, as many as the widest entry allows.
    Grid,
}

pub struct LegendStyle {
    pub arrangement: LegendArrangement,
    pub swatch_size: [f32; 2],
    /// The distance from a swatch to its label.
    pub label_gap: f32,
    pub row_height: f32,
    pub font_size: f32,
}

pub struct LegendLayout {
    pub primitives: Vec<Primitive>,
    pub height: f32,
}

/// Lays out `entries` from the top-left corner `origin`, wrapping at `width`.
pub fn lay_out_legend(
    entries: &[LegendEntry],
    origin: ScreenPoint,
    width: f32,
    style: &ChartStyle,
    measure_text: TextMeasurer,
) -> LegendLayout {
    let LegendStyle { arrangement, swatch_size, label_gap, row_height, font_size } = style.legend_style;
    let label_offset = swatch_size[0] + label_gap;
    let entry_widths: Vec<_> =
        entries.iter().map(|entry| label_offset + measure_text(&entry.label, font_size)).collect();
    let mut layout = LegendLayout { primitives: Vec::new(), height: 0.0 };
    for (entry, (x_offset, row_index)) in entries.iter().zip(arrange_entries(&entry_widths, width, arrangement)) {
        let (left, center_y) = (origin[0] + x_offset, origin[1] + (row_index as f32 + 0.5) * row_height);
        let area = ScreenRect::from_origin_and_size([left, center_y - swatch_size[1] / 2.0], swatch_size);
        let transform = ScreenTransform { x_range: [0.0, 1.0], y_range: [0.0, 1.0], area };
        layout.primitives.extend(lay_out_marks(&build_swatch(entry), transform, &style.mark_style));
        let label = TextRun::new(&entry.label, [left + label_offset, center_y], TextAnchor::Left, font_size);
        layout.primitives.push(label.into_primitive(ColorRole::Text));
        layout.height = (row_index + 1) as f32 * row_height;
    }
    layout
}

/// Returns the x offset and the row index of each entry.
fn arrange_entries(entry_widths: &[f32], width: f32, arrangement: LegendArrangement) -> Vec<(f32, usize)> {
    match arrangement {
        LegendArrangement::Flow { gap } => {
            let (mut positions, mut x_offset, mut row_index) = (Vec::new(), 0.0, 0);
            for entry_width in entry_widths {
                if x_offset > 0.0 && x_offset + entry_width > width {
                    (x_offset, row_index) = (0.0, row_index + 1);
                }
                positions.push((x_offset, row_index));
                x_offset += entry_width + gap;
            }
            positions
        }
        LegendArrangement::Grid => {
            let max_entry_width = entry_widths.iter().copied().fold(1.0, f32::max);
            let column_count = ((width / max_entry_width) as usize).max(1);
            let column_width = width / column_count as f32;
            (0..entry_widths.len())
                .map(|index| ((index % column_count) as f32 * column_width, index / column_count))
                .collect()
        }
    }
}

/// Returns the marks of the swatch of `entry`, in the unit square.
fn build_swatch(entry: &LegendEntry) -> Vec<Mark> {
    let line = entry.line_style.map(|line_style| MarkShape::Line(vec![[0.0, 0.5], [1.0, 0.5]], line_style));
    let dot = entry.marker.map(|marker| MarkShape::Dot([0.5, 0.5], marker));
    let rectangle = (line.is_none() && dot.is_none()).then_some(MarkShape::Rectangle([0.5, 0.15], [1.0, 0.85]));
    let LegendEntry { color_role, opacity, .. } = *entry;
    let to_mark = |shape| Mark { shape, color_role, opacity, tooltip: None, hit_target: None };
    [line, dot, rectangle].into_iter().flatten().map(to_mark).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn flow_wraps_before_an_entry_that_overflows() {
        let positions = arrange_entries(&[120.0, 40.0, 50.0, 1.0], 100.0, LegendArrangement::Flow { gap: 10.0 });
        assert_eq!(positions, [(0.0, 0), (0.0, 1), (50.0, 1), (0.0, 2)]);
    }

    #[test]
    fn grid_column_count_follows_the_widest_entry() {
        let positions = arrange_entries(&[10.0, 40.0, 10.0], 100.0, LegendArrangement::Grid);
        assert_eq!(positions, [(0.0, 0), (50.0, 0), (0.0, 1)]);
    }
}
