//! Converts marks from axis coordinates to primitives.

use super::{Primitive, PrimitiveShape, ScreenPoint, ScreenRect, ScreenTransform, TextRun};
use crate::output::figure::{LineStyle, Mark, MarkShape, Point2, PointMarker};

/// The width and dash pattern of a polyline.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct StrokeStyle {
    pub width: f32,
    /// The dash length and the gap length. `None` for a continuous line.
    pub dash_pattern: Option<[f32; 2]>,
}

impl StrokeStyle {
    pub const fn new_solid(width: f32) -> Self {
        Self { width, dash_pattern: None }
    }

    pub const fn new_dashed(width: f32, dash_length: f32, gap_length: f32) -> Self {
        Self { width, dash_pattern: Some([dash_length, gap_length]) }
    }
}

/// The sizes of marks, with one stroke for each `LineStyle`.
#[derive(Clone, Copy)]
pub struct MarkStyle {
    pub solid_stroke: StrokeStyle,
    pub dashed_stroke: StrokeStyle,
    pub dotted_stroke: StrokeStyle,
    pub hairline_stroke: StrokeStyle,
    /// The stroke of an unfilled marker.
    pub marker_outline: StrokeStyle,
    pub marker_radius: f32,
    pub font_size: f32,
}

impl MarkStyle {
    fn get_stroke(&self, line_style: LineStyle) -> StrokeStyle {
        match line_style {
            LineStyle::Solid => self.solid_stroke,
            LineStyle::Dashed => self.dashed_stroke,
            LineStyle::Dotted => self.dotted_stroke,
            LineStyle::Hairline => self.hairline_stroke,
        }
    }
}

/// Returns the primitives of `marks` in drawing order.
pub fn lay_out_marks(marks: &[Mark], transform: ScreenTransform, style: &MarkStyle) -> Vec<Primitive> {
    let mut primitives = Vec::with_capacity(marks.len());
    let to_screen = |point: &Point2| transform.to_screen(*point);
    for mark in marks {
        let (color_role, opacity) = (mark.color_role, mark.opacity.clamp(0.0, 1.0));
        let mut add_shape = |shape| primitives.push(Primitive { shape, color_role, opacity });
        match &mark.shape {
            MarkShape::Line(points, line_style) => add_shape(PrimitiveShape::Polyline(
                points.iter().map(to_screen).collect(),
                style.get_stroke(*line_style),
            )),
            MarkShape::Band(columns) => {
                let to_pair = |&[x, low, high]: &[f64; 3]| [to_screen(&[x, low]), to_screen(&[x, high])];
                add_shape(PrimitiveShape::Band(columns.iter().map(to_pair).collect()))
            }
            MarkShape::Dot(position, marker) => {
                for shape in build_marker_shapes(*marker, to_screen(position), style) {
                    add_shape(shape);
                }
            }
            MarkShape::Rectangle(from, to) => {
                add_shape(PrimitiveShape::Rectangle(ScreenRect::from_corners(to_screen(from), to_screen(to))))
            }
            MarkShape::Text(position, text, anchor) => {
                add_shape(PrimitiveShape::Text(TextRun::new(text, to_screen(position), *anchor, style.font_size)))
            }
        }
    }
    primitives
}

fn build_marker_shapes(marker: PointMarker, [x, y]: ScreenPoint, style: &MarkStyle) -> Vec<PrimitiveShape> {
    // Returns a regular polygon. `rotation` is a fraction of the angle between vertices, and `scale` multiplies
    // `marker_radius`.
    let build_polygon = |vertex_count: u16, rotation: f32, scale: f32| -> Vec<ScreenPoint> {
        let radius = scale * style.marker_radius;
        let to_point = |vertex| {
            let angle = std::f32::consts::TAU * (f32::from(vertex) + rotation) / f32::from(vertex_count);
            [x + radius * angle.sin(), y - radius * angle.cos()]
        };
        (0..vertex_count).map(to_point).collect()
    };
    let build_outline = |points| PrimitiveShape::Polyline(points, style.marker_outline);
    match marker {
        PointMarker::Circle => vec![PrimitiveShape::ConvexPolygon(build_polygon(16, 0.0, 1.0))],
        PointMarker::Square => vec![PrimitiveShape::ConvexPolygon(build_polygon(4, 0.5, 1.25))],
        PointMarker::Triangle => vec![PrimitiveShape::ConvexPolygon(build_polygon(3, 0.0, 1.4))],
        PointMarker::Diamond => vec![PrimitiveShape::ConvexPolygon(build_polygon(4, 0.0, 1.35))],
        PointMarker::Cross => {
            let corners = build_polygon(4, 0.5, 1.7);
            vec![build_outline(vec![corners[0], corners[2]]), build_outline(vec![corners[1], corners[3]])]
        }
        PointMarker::Ring => {
            let mut points = build_polygon(24, 0.0, 2.3);
            points.push(points[0]);
            vec![build_outline(points)]
        }
    }
}
