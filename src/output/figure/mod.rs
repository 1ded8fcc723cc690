//! The `Figure` model shared by the live plot and the exporters: marks on axes, with semantic colors.

mod axis;
mod curves;
mod guard;
mod heat_map;
pub mod layout;
mod machine_comparison;
mod metrics;
mod output;
mod palette;
mod roofline;
mod series;
mod step;
mod variants;
mod warps;
mod workload_comparison;

use crate::workloads::repro_commands::{KernelFiles, ReproCommands};
pub use axis::Axis;
pub use curves::{KERNEL_TIME, PlotFocus, TOTAL_TIME, TimeSelector, build_line_figure};
pub use heat_map::build_heat_map;
pub use machine_comparison::{build_comparison_figure, build_comparison_table};
pub use metrics::{Metric, SweepParameter, compare_kernel_times, get_cpu_variants, get_size_unit, is_same_problem};
pub use output::build_output_figure;
pub use palette::{ColorRole, Palette};
pub use roofline::build_roofline_figure;
pub use series::{Dataset, Provenance, Series};
pub use step::build_step_diagram;
pub use variants::build_variants_figure;
pub use warps::{build_representative_request_diagram, build_request_diagram, build_warps_diagram};
pub use workload_comparison::build_workload_comparison;

/// A point in axis coordinates. On a logarithmic axis the coordinate is the base-10 logarithm of the value.
pub type Point2 = [f64; 2];

/// A renderer-independent chart, drawn by both the window and the exporters.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Figure {
    pub title: String,
    /// A generated description of the data.
    pub summary: String,
    /// The machine, the settings and the commands that reproduce the figure.
    pub caption: String,
    /// The kernel files that the commands in `caption` refer to. They are saved in the same directory as the figure.
    pub kernel_files: KernelFiles,
    pub x_axis: Axis,
    pub y_axis: Axis,
    /// Whether the figure is a diagram, which has a 1:1 aspect ratio and no visible axes.
    pub is_diagram: bool,
    pub marks: Vec<Mark>,
    pub legend_entries: Vec<LegendEntry>,
}

/// One graphical primitive of a figure.
#[derive(Clone, Debug, PartialEq)]
pub struct Mark {
    pub shape: MarkShape,
    pub color_role: ColorRole,
    pub opacity: f32,
    /// The text shown on hover.
    pub tooltip: Option<String>,
    /// The object that a click on this mark selects.
    pub hit_target: Option<HitTarget>,
}

/// A selectable object in a diagram.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum HitTarget {
    Thread(u32),
    /// An index into `Playback::memory_views`, and a word index within that memory view.
    Word(usize, i32),
    /// The index of an incorrect word in an output or in its redzone.
    IncorrectElement(usize),
}

/// The geometry of a mark.
#[derive(Clone, Debug, PartialEq)]
pub enum MarkShape {
    Line(Vec<Point2>, LineStyle),
    /// An `[x, low_y, high_y]` triple for each column.
    Band(Vec<[f64; 3]>),
    Dot(Point2, PointMarker),
    /// An axis-aligned rectangle, defined by two opposite corners.
    Rectangle(Point2, Point2),
    Text(Point2, String, TextAnchor),
}

/// A line's stroke pattern. Patterns keep series distinguishable in grayscale.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum LineStyle {
    Solid,
    Dashed,
    Dotted,
    Hairline,
}

/// The symbol drawn at a data point.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PointMarker {
    Circle,
    Square,
    Triangle,
    Diamond,
    /// Marks an incorrect result.
    Cross,
    /// Marks the current setting or the fastest one.
    Ring,
}

/// The horizontal alignment of text relative to its position. Text is always centered vertically.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TextAnchor {
    Left,
    Center,
    Right,
}

/// A legend entry. It shows a line, a marker or both, or a filled rectangle if it has neither.
#[derive(Clone, Debug, PartialEq)]
pub struct LegendEntry {
    pub label: String,
    pub color_role: ColorRole,
    pub opacity: f32,
    pub line_style: Option<LineStyle>,
    pub marker: Option<PointMarker>,
}

impl Mark {
    /// Returns whether all coordinates and the heat level are finite. JSON cannot represent other values.
    pub fn is_finite(&self) -> bool {
        let coordinates = match &self.shape {
            MarkShape::Line(points, _) => points.concat(),
            MarkShape::Band(columns) => columns.concat(),
            MarkShape::Dot(position, _) | MarkShape::Text(position, ..) => position.to_vec(),
            MarkShape::Rectangle(from, to) => [*from, *to].concat(),
        };
        coordinates.iter().all(|coordinate| coordinate.is_finite())
            && !matches!(self.color_role, ColorRole::Heat(level) if !level.is_finite())
    }
}

impl Figure {
    /// Sets `caption` to `description` followed by `commands`, and copies their kernel files.
    pub fn with_caption(self, description: &str, commands: &ReproCommands) -> Self {
        Self {
            caption: format!("{description}\n{}", commands.to_text()),
            kernel_files: commands.kernel_files.clone(),
            ..self
        }
    }

    fn new_diagram(title: String, summary: String, [width, height]: Point2) -> Self {
        let axis = |range| Axis { range, ..Axis::default() };
        // Diagrams are laid out downward from the origin, so y coordinates are negative.
        Self {
            title,
            summary,
            x_axis: axis([0.0, width]),
            y_axis: axis([-height, 0.0]),
            is_diagram: true,
            ..Self::default()
        }
    }

    fn add_mark(&mut self, color_role: ColorRole, shape: MarkShape) -> &mut Mark {
        self.marks.push_mut(Mark { shape, color_role, opacity: 1.0, tooltip: None, hit_target: None })
    }

    fn add_text(&mut self, color_role: ColorRole, position: Point2, anchor: TextAnchor, text: impl Into<String>) {
        self.add_mark(color_role, MarkShape::Text(position, text.into(), anchor));
    }

    /// Adds a unit square at `column` and `row`, inset to leave a gap between squares. `row` increases downward.
    fn add_unit_square(&mut self, color_role: ColorRole, column: f64, row: f64) -> &mut Mark {
        self.add_mark(color_role, MarkShape::Rectangle([column + 0.07, -row - 0.07], [column + 0.93, -row - 0.93]))
    }

    /// Adds a legend entry unless one with the same `label` exists, and returns the entry.
    fn add_legend_entry(
        &mut self,
        label: impl Into<String>,
        color_role: ColorRole,
        line_style: Option<LineStyle>,
        marker: Option<PointMarker>,
    ) -> &mut LegendEntry {
        let label = label.into();
        match self.legend_entries.iter().position(|entry| entry.label == label) {
            Some(index) => &mut self.legend_entries[index],
            None => self.legend_entries.push_mut(LegendEntry { label, color_role, opacity: 1.0, line_style, marker }),
        }
    }
}
