//! Divides a plot's bounds between the axes and the plot area, and positions grid lines, ticks and axis titles.

use super::{Primitive, PrimitiveShape, ScreenPoint, ScreenRect, ScreenTransform, StrokeStyle, TextMeasurer, TextRun};
use crate::output::figure::{Axis, ColorRole, Figure, TextAnchor};

/// The height of a line of text, as a multiple of its font size.
const LINE_HEIGHT_FACTOR: f32 = 1.3;

pub struct AxisStyle {
    pub text_color: ColorRole,
    pub tick_font_size: f32,
    pub title_font_size: f32,
    /// The space that an axis title occupies, perpendicular to its axis.
    pub title_thickness: f32,
    /// The color of the axis lines and tick marks. Grid lines are always `ColorRole::Faint`.
    pub line_color: ColorRole,
    pub line_width: f32,
    pub has_y_axis_line: bool,
    /// The length of a tick mark. A length of 0 omits the tick marks.
    pub tick_mark_length: f32,
    /// The distance from a y tick mark to its label.
    pub label_gap: f32,
    /// The minimum distance between adjacent x tick labels.
    pub min_label_spacing: f32,
    /// The minimum width reserved for y tick labels, so that the plot area does not move as they change.
    pub min_label_width: f32,
    /// The minimum space to the left and right of the plot area.
    pub horizontal_margin: f32,
}

pub struct PlotLayout {
    /// Maps marks to the plot area.
    pub transform: ScreenTransform,
    /// The grid lines, axis lines, ticks and titles, which are drawn beneath the marks.
    pub axis_primitives: Vec<Primitive>,
}

/// Lays out the axes of `figure` within `bounds`.
pub fn lay_out_plot(figure: &Figure, bounds: ScreenRect, style: &AxisStyle, measure_text: TextMeasurer) -> PlotLayout {
    let transform = ScreenTransform::new(figure, compute_plot_area(figure, bounds, style, measure_text));
    let mut builder = AxesBuilder { bounds, transform, style, measure_text, primitives: Vec::new() };
    builder.add_x_axis(&figure.x_axis);
    builder.add_y_axis(&figure.y_axis);
    builder.add_axis_lines();
    PlotLayout { transform, axis_primitives: builder.primitives }
}

fn compute_plot_area(figure: &Figure, bounds: ScreenRect, style: &AxisStyle, measure_text: TextMeasurer) -> ScreenRect {
    let get_title_thickness = |axis: &Axis| if axis.label.is_empty() { 0.0 } else { style.title_thickness };
    let mut left_margin = get_title_thickness(&figure.y_axis);
    let label_width = measure_widest_label(&figure.y_axis, style, measure_text).min(bounds.get_width() / 2.0);
    if label_width > 0.0 {
        left_margin += label_width.max(style.min_label_width) + style.label_gap + style.tick_mark_length;
    }
    let bottom_margin =
        style.tick_mark_length + LINE_HEIGHT_FACTOR * style.tick_font_size + get_title_thickness(&figure.x_axis);
    let left = bounds.left + left_margin.max(style.horizontal_margin);
    ScreenRect {
        left,
        top: bounds.top,
        right: (bounds.right - style.horizontal_margin).max(left + 1.0),
        bottom: (bounds.bottom - bottom_margin).max(bounds.top + 1.0),
    }
}

fn measure_widest_label(axis: &Axis, style: &AxisStyle, measure_text: TextMeasurer) -> f32 {
    axis.ticks.iter().map(|(_, label)| measure_text(label, style.tick_font_size)).fold(0.0, f32::max)
}

/// Selects every nth tick of `axis`, so that adjacent ticks are at least `pitch` apart on an axis of `length`.
fn select_ticks(axis: &Axis, length: f32, pitch: f32) -> impl Iterator<Item = &(f64, String)> {
    let stride = (axis.ticks.len() as f32 * pitch / length).ceil() as usize;
    axis.ticks.iter().step_by(stride.max(1))
}

struct AxesBuilder<'a> {
    bounds: ScreenRect,
    transform: ScreenTransform,
    style: &'a AxisStyle,
    measure_text: TextMeasurer<'a>,
    primitives: Vec<Primitive>,
}

impl AxesBuilder<'_> {
    fn add_x_axis(&mut self, axis: &Axis) {
        let (area, style) = (self.transform.area, self.style);
        let pitch = measure_widest_label(axis, style, self.measure_text) + style.min_label_spacing;
        let tick_end = area.bottom + style.tick_mark_length;
        for (coordinate, label) in select_ticks(axis, area.get_width(), pitch) {
            let [x, _] = self.transform.to_screen([*coordinate, 0.0]);
            if axis.has_grid_lines {
                self.add_line([x, area.top], [x, area.bottom], ColorRole::Faint);
            }
            self.add_line([x, area.bottom], [x, tick_end], style.line_color);
            // Shift the outermost labels inward if they would extend past `bounds`.
            let half_width = (self.measure_text)(label, style.tick_font_size) / 2.0;
            let label_x = x.min(self.bounds.right - half_width).max(self.bounds.left + half_width);
            let label_y = tick_end + (style.label_gap / 2.0 + LINE_HEIGHT_FACTOR * style.tick_font_size) / 2.0;
            self.add_text(TextRun::new(label, [label_x, label_y], TextAnchor::Center, style.tick_font_size));
        }
        let position = [area.left.midpoint(area.right), self.bounds.bottom - self.get_title_inset()];
        self.add_text(TextRun::new(&axis.label, position, TextAnchor::Center, style.title_font_size));
    }

    fn add_y_axis(&mut self, axis: &Axis) {
        let (area, style) = (self.transform.area, self.style);
        let tick_end = area.left - style.tick_mark_length;
        for (coordinate, label) in select_ticks(axis, area.get_height(), LINE_HEIGHT_FACTOR * style.tick_font_size) {
            let [_, y] = self.transform.to_screen([0.0, *coordinate]);
            if axis.has_grid_lines {
                self.add_line([area.left, y], [area.right, y], ColorRole::Faint);
            }
            if label.is_empty() {
                continue;
            }
            self.add_line([tick_end, y], [area.left, y], style.line_color);
            let position = [tick_end - style.label_gap, y.max(self.bounds.top + style.tick_font_size / 2.0)];
            self.add_text(TextRun::new(label, position, TextAnchor::Right, style.tick_font_size));
        }
        let position = [self.bounds.left + self.get_title_inset(), area.top.midpoint(area.bottom)];
        let title = TextRun::new(&axis.label, position, TextAnchor::Center, style.title_font_size);
        self.add_text(TextRun { is_vertical: true, ..title });
    }

    fn add_axis_lines(&mut self) {
        let ScreenRect { left, top, right, bottom } = self.transform.area;
        self.add_line([left, bottom], [right, bottom], self.style.line_color);
        if self.style.has_y_axis_line {
            self.add_line([left, top], [left, bottom], self.style.line_color);
        }
    }

    /// Returns the distance from the edge of `bounds` to the center line of an axis title.
    fn get_title_inset(&self) -> f32 {
        self.style.title_font_size / 2.0
    }

    /// Adds a line unless its length is 0.
    fn add_line(&mut self, from: ScreenPoint, to: ScreenPoint, color_role: ColorRole) {
        if from != to {
            let shape = PrimitiveShape::Polyline(vec![from, to], StrokeStyle::new_solid(self.style.line_width));
            self.primitives.push(Primitive { shape, color_role, opacity: 1.0 });
        }
    }

    /// Adds `run` unless its text is empty.
    fn add_text(&mut self, run: TextRun) {
        if !run.text.is_empty() {
            self.primitives.push(run.into_primitive(self.style.text_color));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn x_tick_labels_stay_within_bounds_and_do_not_overlap() {
        let style = AxisStyle {
            text_color: ColorRole::Text,
            tick_font_size: 10.0,
            title_font_size: 10.0,
            title_thickness: 15.0,
            line_color: ColorRole::Muted,
            line_width: 1.0,
            has_y_axis_line: true,
            tick_mark_length: 3.0,
            label_gap: 4.0,
            min_label_spacing: 12.0,
            min_label_width: 30.0,
            horizontal_margin: 8.0,
        };
        let measure_text = |text: &str, font_size: f32| 0.5 * font_size * text.len() as f32;
        let x = Axis::from_categories("", (1000..1040).map(|number| number.to_string()));
        let figure = Figure { x_axis: x, ..Figure::default() };
        for width in [100.0, 400.0, 2000.0] {
            let bounds = ScreenRect::from_origin_and_size([0.0, 0.0], [width, 200.0]);
            let mut label_edges = vec![bounds.left];
            for primitive in lay_out_plot(&figure, bounds, &style, &measure_text).axis_primitives {
                if let PrimitiveShape::Text(run) = primitive.shape {
                    label_edges.extend([run.position[0] - 10.0, run.position[0] + 10.0]);
                }
            }
            label_edges.push(bounds.right);
            assert!(label_edges.len() > 4 && label_edges.is_sorted(), "width {width}: {label_edges:?}");
        }
    }
}
