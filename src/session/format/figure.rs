//! The serialized form of a figure in the notebook. Tooltips and hit targets are not stored.

use serde::{Deserialize, Serialize};

use super::convert_items;
use crate::output::figure::{
    Axis, ColorRole, Figure, LegendEntry, LineStyle, Mark, MarkShape, PointMarker, TextAnchor,
};
use crate::workloads::repro_commands::KernelFiles;

#[derive(Serialize, Deserialize)]
pub(super) struct FigureRecord {
    title: String,
    #[serde(rename = "sentence")]
    summary: String,
    caption: String,
    #[serde(default, skip_serializing_if = "KernelFiles::is_empty")]
    #[serde(rename = "kernels")]
    kernel_files: KernelFiles,
    #[serde(rename = "x")]
    x_axis: AxisRecord,
    #[serde(rename = "y")]
    y_axis: AxisRecord,
    #[serde(rename = "drawing")]
    is_diagram: bool,
    marks: Vec<MarkRecord>,
    legend: Vec<LegendEntryRecord>,
}

impl Default for FigureRecord {
    fn default() -> Self {
        Self::from(&Figure::default())
    }
}

impl From<&Figure> for FigureRecord {
    fn from(figure: &Figure) -> Self {
        Self {
            title: figure.title.clone(),
            summary: figure.summary.clone(),
            caption: figure.caption.clone(),
            kernel_files: figure.kernel_files.clone(),
            x_axis: AxisRecord::from(&figure.x_axis),
            y_axis: AxisRecord::from(&figure.y_axis),
            is_diagram: figure.is_diagram,
            marks: convert_items(&figure.marks),
            legend: convert_items(&figure.legend_entries),
        }
    }
}

impl From<FigureRecord> for Figure {
    fn from(record: FigureRecord) -> Self {
        Self {
            title: record.title,
            summary: record.summary,
            caption: record.caption,
            kernel_files: record.kernel_files,
            x_axis: record.x_axis.into(),
            y_axis: record.y_axis.into(),
            is_diagram: record.is_diagram,
            marks: convert_items(record.marks),
            legend_entries: convert_items(record.legend),
        }
    }
}

#[derive(Serialize, Deserialize)]
struct AxisRecord {
    label: String,
    range: [f64; 2],
    ticks: Vec<(f64, String)>,
    #[serde(rename = "grid")]
    has_grid_lines: bool,
}

impl From<&Axis> for AxisRecord {
    fn from(axis: &Axis) -> Self {
        Self {
            label: axis.label.clone(),
            range: axis.range,
            ticks: axis.ticks.clone(),
            has_grid_lines: axis.has_grid_lines,
        }
    }
}

impl From<AxisRecord> for Axis {
    fn from(AxisRecord { label, range, ticks, has_grid_lines }: AxisRecord) -> Self {
        Self { label, range, ticks, has_grid_lines }
    }
}

#[derive(Serialize, Deserialize)]
struct MarkRecord {
    shape: MarkShapeRecord,
    #[serde(rename = "ink")]
    color_role: ColorRoleRecord,
    opacity: f32,
}

impl From<&Mark> for MarkRecord {
    fn from(mark: &Mark) -> Self {
        Self { shape: mark.shape.clone().into(), color_role: mark.color_role.into(), opacity: mark.opacity }
    }
}

impl From<MarkRecord> for Mark {
    fn from(MarkRecord { shape, color_role, opacity }: MarkRecord) -> Self {
        Self { shape: shape.into(), color_role: color_role.into(), opacity, tooltip: None, hit_target: None }
    }
}

#[derive(Serialize, Deserialize)]
enum MarkShapeRecord {
    Line(Vec<[f64; 2]>, LineStyleRecord),
    Band(Vec<[f64; 3]>),
    Dot([f64; 2], PointMarkerRecord),
    #[serde(rename = "Block")]
    Rectangle([f64; 2], [f64; 2]),
    Text([f64; 2], String, TextAnchorRecord),
}

impl From<MarkShape> for MarkShapeRecord {
    fn from(shape: MarkShape) -> Self {
        match shape {
            MarkShape::Line(points, style) => Self::Line(points, style.into()),
            MarkShape::Band(points) => Self::Band(points),
            MarkShape::Dot(position, marker) => Self::Dot(position, marker.into()),
            MarkShape::Rectangle(min, max) => Self::Rectangle(min, max),
            MarkShape::Text(position, text, anchor) => Self::Text(position, text, anchor.into()),
        }
    }
}

impl From<MarkShapeRecord> for MarkShape {
    fn from(record: MarkShapeRecord) -> Self {
        match record {
            MarkShapeRecord::Line(points, style) => Self::Line(points, style.into()),
            MarkShapeRecord::Band(points) => Self::Band(points),
            MarkShapeRecord::Dot(position, marker) => Self::Dot(position, marker.into()),
            MarkShapeRecord::Rectangle(min, max) => Self::Rectangle(min, max),
            MarkShapeRecord::Text(position, text, anchor) => Self::Text(position, text, anchor.into()),
        }
    }
}

#[derive(Serialize, Deserialize)]
struct LegendEntryRecord {
    label: String,
    #[serde(rename = "ink")]
    color_role: ColorRoleRecord,
    opacity: f32,
    #[serde(rename = "dash")]
    line_style: Option<LineStyleRecord>,
    marker: Option<PointMarkerRecord>,
}

impl From<&LegendEntry> for LegendEntryRecord {
    fn from(entry: &LegendEntry) -> Self {
        Self {
            label: entry.label.clone(),
            color_role: entry.color_role.into(),
            opacity: entry.opacity,
            line_style: entry.line_style.map(Into::into),
            marker: entry.marker.map(Into::into),
        }
    }
}

impl From<LegendEntryRecord> for LegendEntry {
    fn from(record: LegendEntryRecord) -> Self {
        Self {
            label: record.label,
            color_role: record.color_role.into(),
            opacity: record.opacity,
            line_style: record.line_style.map(Into::into),
            marker: record.marker.map(Into::into),
        }
    }
}

#[derive(Serialize, Deserialize)]
enum ColorRoleRecord {
    Gpu(usize),
    Cpu(usize),
    #[serde(rename = "Wrong")]
    Error,
    #[serde(rename = "Good")]
    Success,
    Text,
    Muted,
    Faint,
    #[serde(rename = "Paper")]
    Background,
    Heat(f32),
    Rgb([u8; 3]),
}

impl From<ColorRole> for ColorRoleRecord {
    fn from(role: ColorRole) -> Self {
        match role {
            ColorRole::Gpu(index) => Self::Gpu(index),
            ColorRole::Cpu(index) => Self::Cpu(index),
            ColorRole::Error => Self::Error,
            ColorRole::Success => Self::Success,
            ColorRole::Text => Self::Text,
            ColorRole::Muted => Self::Muted,
            ColorRole::Faint => Self::Faint,
            ColorRole::Background => Self::Background,
            ColorRole::Heat(fraction) => Self::Heat(fraction),
            ColorRole::Rgb(channels) => Self::Rgb(channels),
        }
    }
}

impl From<ColorRoleRecord> for ColorRole {
    fn from(record: ColorRoleRecord) -> Self {
        match record {
            ColorRoleRecord::Gpu(index) => Self::Gpu(index),
            ColorRoleRecord::Cpu(index) => Self::Cpu(index),
            ColorRoleRecord::Error => Self::Error,
            ColorRoleRecord::Success => Self::Success,
            ColorRoleRecord::Text => Self::Text,
            ColorRoleRecord::Muted => Self::Muted,
            ColorRoleRecord::Faint => Self::Faint,
            ColorRoleRecord::Background => Self::Background,
            ColorRoleRecord::Heat(fraction) => Self::Heat(fraction),
            ColorRoleRecord::Rgb(channels) => Self::Rgb(channels),
        }
    }
}

define_enum_record! {
    LineStyleRecord for LineStyle { Solid => Solid, Dashed => Dashed, Dotted => Dotted, Hairline => Hairline }
}

define_enum_record! {
    PointMarkerRecord for PointMarker {
        Circle => Circle, Square => Square, Triangle => Triangle, Diamond => Diamond, Cross => Cross, Ring => Ring,
    }
}

define_enum_record! {
    TextAnchorRecord for TextAnchor { Left => Left, Centre => Center, Right => Right }
}
