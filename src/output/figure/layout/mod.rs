//! Converts a figure to primitives in screen space. The window and the SVG exporter share this layout, and differ only
//! in their `ChartStyle` and in how they paint a `Primitive`.

mod legend;
mod marks;
mod plot;

use super::{ColorRole, Figure, Point2, TextAnchor};
pub use legend::{LegendArrangement, LegendLayout, LegendStyle, lay_out_legend};
pub use marks::{MarkStyle, StrokeStyle, lay_out_marks};
pub use plot::{AxisStyle, PlotLayout, lay_out_plot};

/// A position in the renderer's units, with y pointing down.
pub type ScreenPoint = [f32; 2];

/// Returns the width of a text at a font size.
pub type TextMeasurer<'a> = &'a dyn Fn(&str, f32) -> f32;

/// The sizes and strokes of a chart, in the units of one renderer.
pub struct ChartStyle {
    pub mark_style: MarkStyle,
    pub axis_style: AxisStyle,
    pub legend_style: LegendStyle,
}

/// An axis-aligned rectangle in screen space.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ScreenRect {
    pub left: f32,
    pub top: f32,
    pub right: f32,
    pub bottom: f32,
}

impl ScreenRect {
    pub fn from_origin_and_size([left, top]: ScreenPoint, [width, height]: [f32; 2]) -> Self {
        Self { left, top, right: left + width, bottom: top + height }
    }

    fn from_corners([x0, y0]: ScreenPoint, [x1, y1]: ScreenPoint) -> Self {
        Self { left: x0.min(x1), top: y0.min(y1), right: x0.max(x1), bottom: y0.max(y1) }
    }

    pub fn get_width(&self) -> f32 {
        self.right - self.left
    }

    pub fn get_height(&self) -> f32 {
        self.bottom - self.top
    }
}

/// Maps axis coordinates to a rectangle in screen space.
#[derive(Clone, Copy, Debug)]
pub struct ScreenTransform {
    x_range: [f64; 2],
    y_range: [f64; 2],
    pub area: ScreenRect,
}

impl ScreenTransform {
    /// Maps the axis ranges of `figure` to `area`.
    pub fn new(figure: &Figure, area: ScreenRect) -> Self {
        Self { x_range: figure.x_axis.range, y_range: figure.y_axis.range, area }
    }

    /// Returns the screen position of `point`. It is clamped to one `area` beyond each edge, which bounds the cost of
    /// dashing a line to an outlier.
    pub fn to_screen(self, [x, y]: Point2) -> ScreenPoint {
        let to_fraction = |value: f64, [low, high]: [f64; 2]| {
            let fraction = (value - low) / (high - low);
            if fraction.is_nan() { 0.0 } else { fraction.clamp(-1.0, 2.0) as f32 }
        };
        [
            self.area.left + to_fraction(x, self.x_range) * self.area.get_width(),
            self.area.bottom - to_fraction(y, self.y_range) * self.area.get_height(),
        ]
    }
}

/// A colored shape in screen space.
#[derive(Clone, Debug, PartialEq)]
pub struct Primitive {
    pub shape: PrimitiveShape,
    pub color_role: ColorRole,
    /// The opacity, from 0 (transparent) to 1 (opaque).
    pub opacity: f32,
}

/// The geometry of a primitive. All shapes except `Polyline` are filled.
#[derive(Clone, Debug, PartialEq)]
pub enum PrimitiveShape {
    Polyline(Vec<ScreenPoint>, StrokeStyle),
    ConvexPolygon(Vec<ScreenPoint>),
    /// The area between two polylines, as a pair of points for each column.
    Band(Vec<[ScreenPoint; 2]>),
    Rectangle(ScreenRect),
    Text(TextRun),
}

/// One line of text, centered vertically on `position` before any rotation.
#[derive(Clone, Debug, PartialEq)]
pub struct TextRun {
    pub text: String,
    pub position: ScreenPoint,
    pub anchor: TextAnchor,
    pub font_size: f32,
    /// Whether the text is rotated 90° counterclockwise around `position`.
    pub is_vertical: bool,
}

impl TextRun {
    /// Creates a horizontal run.
    pub fn new(text: &str, position: ScreenPoint, anchor: TextAnchor, font_size: f32) -> Self {
        Self { text: text.to_owned(), position, anchor, font_size, is_vertical: false }
    }

    fn into_primitive(self, color_role: ColorRole) -> Primitive {
        Primitive { shape: PrimitiveShape::Text(self), color_role, opacity: 1.0 }
    }
}
