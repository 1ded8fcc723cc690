//! Renders a figure as SVG on a white page: title, summary, plot, legend and caption.

use crate::base::Result;
use crate::output::figure::layout::{
    AxisStyle, ChartStyle, LegendArrangement, LegendStyle, MarkStyle, Primitive, PrimitiveShape, ScreenPoint,
    ScreenRect, ScreenTransform, StrokeStyle, TextRun, lay_out_legend, lay_out_marks, lay_out_plot,
};
use crate::output::figure::{ColorRole, Figure, Palette, TextAnchor};

pub(super) const WIDTH_INCHES: f32 = 6.5;

// Sizes are in SVG user units. The font sizes are legible at `WIDTH_INCHES`.
const PAGE_WIDTH: f32 = 2200.0;
const PAGE_MARGIN: f32 = 36.0;
const CONTENT_WIDTH: f32 = PAGE_WIDTH - 2.0 * PAGE_MARGIN;
const PLOT_HEIGHT: f32 = 1240.0;
const TITLE_FONT_SIZE: f32 = 62.0;
const BODY_FONT_SIZE: f32 = 43.0;
const CAPTION_FONT_SIZE: f32 = 36.0;
/// Half of Inter's x-height, in ems: the distance from the vertical center of a line to its baseline.
const HALF_X_HEIGHT: f32 = 0.273;

const CHART_STYLE: ChartStyle = ChartStyle {
    mark_style: MarkStyle {
        solid_stroke: StrokeStyle::new_solid(7.0),
        dashed_stroke: StrokeStyle::new_dashed(7.0, 26.0, 16.0),
        dotted_stroke: StrokeStyle::new_dashed(5.0, 6.0, 12.0),
        hairline_stroke: StrokeStyle::new_solid(3.0),
        marker_outline: StrokeStyle::new_solid(6.0),
        marker_radius: 13.5,
        font_size: 38.0,
    },
    axis_style: AxisStyle {
        text_color: ColorRole::Text,
        tick_font_size: BODY_FONT_SIZE,
        title_font_size: 48.0,
        title_thickness: 90.0,
        line_color: ColorRole::Muted,
        line_width: 3.0,
        has_y_axis_line: true,
        tick_mark_length: 14.0,
        label_gap: 14.0,
        min_label_spacing: 10.0,
        min_label_width: 0.0,
        horizontal_margin: 50.0,
    },
    legend_style: LegendStyle {
        arrangement: LegendArrangement::Grid,
        swatch_size: [104.0, BODY_FONT_SIZE],
        label_gap: 20.0,
        row_height: 1.5 * BODY_FONT_SIZE,
        font_size: BODY_FONT_SIZE,
    },
};

/// Overestimates the width of `text`, because a viewer may substitute another font.
fn estimate_text_width(text: &str, font_size: f32) -> f32 {
    0.56 * font_size * textwrap::core::display_width(text) as f32
}

/// Replaces control characters and noncharacters with spaces. XML cannot contain them, even escaped.
pub fn sanitize_xml_text(text: &str) -> String {
    text.replace(|c: char| c.is_control() || ('\u{fffe}'..='\u{ffff}').contains(&c), " ")
}

/// Renders `figure` as an SVG document.
pub fn render_svg(figure: &Figure) -> Result<String> {
    let mut page = SvgPage { elements: Vec::new(), cursor_y: PAGE_MARGIN };
    page.add_paragraphs(&figure.title, TITLE_FONT_SIZE, "bold", ColorRole::Text);
    page.add_paragraphs(&figure.summary, BODY_FONT_SIZE, "normal", ColorRole::Text);
    page.cursor_y += PAGE_MARGIN;
    page.add_plot(figure);
    page.cursor_y += PAGE_MARGIN;
    let legend = lay_out_legend(
        &figure.legend_entries,
        [PAGE_MARGIN, page.cursor_y],
        CONTENT_WIDTH,
        &CHART_STYLE,
        &estimate_text_width,
    );
    page.add_primitives(&legend.primitives);
    page.cursor_y += legend.height + PAGE_MARGIN / 2.0;
    page.add_paragraphs(&figure.caption, CAPTION_FONT_SIZE, "normal", ColorRole::Muted);
    Ok(page.into_document())
}

/// A page that is filled from top to bottom.
struct SvgPage {
    elements: Vec<String>,
    /// The y coordinate at which the next element is added.
    cursor_y: f32,
}

impl SvgPage {
    /// Adds `text`, wrapped to `CONTENT_WIDTH`.
    fn add_paragraphs(&mut self, text: &str, font_size: f32, font_weight: &str, color_role: ColorRole) {
        let column_count = (CONTENT_WIDTH / (0.54 * font_size)) as usize;
        let options = textwrap::Options::new(column_count).word_splitter(textwrap::WordSplitter::NoHyphenation);
        let (line_height, fill) = (1.4 * font_size, format_paint("fill", color_role, 1.0));
        for line in text.lines().flat_map(|paragraph| textwrap::wrap(paragraph, &options)) {
            let run =
                TextRun::new(&line, [PAGE_MARGIN, self.cursor_y + line_height / 2.0], TextAnchor::Left, font_size);
            self.elements.push(format_text_element(&run, font_weight, &fill));
            self.cursor_y += line_height;
        }
    }

    fn add_plot(&mut self, figure: &Figure) {
        let size = [CONTENT_WIDTH, compute_plot_height(figure)];
        let bounds = ScreenRect::from_origin_and_size([PAGE_MARGIN, self.cursor_y], size);
        let transform = if figure.is_diagram {
            ScreenTransform::new(figure, bounds)
        } else {
            let layout = lay_out_plot(figure, bounds, &CHART_STYLE.axis_style, &estimate_text_width);
            self.add_primitives(&layout.axis_primitives);
            layout.transform
        };
        self.add_primitives(&lay_out_marks(&figure.marks, transform, &CHART_STYLE.mark_style));
        self.cursor_y = bounds.bottom;
    }

    fn add_primitives(&mut self, primitives: &[Primitive]) {
        self.elements.extend(primitives.iter().map(format_element));
    }

    fn into_document(self) -> String {
        let height = (self.cursor_y + PAGE_MARGIN).round();
        let height_inches = WIDTH_INCHES * height / PAGE_WIDTH;
        let (background, elements) = (format_paint("fill", ColorRole::Background, 1.0), self.elements.join("\n"));
        format!(
            r#"<svg width="{WIDTH_INCHES}in" height="{height_inches:.3}in" viewBox="0 0 {PAGE_WIDTH} {height}" xmlns="http://www.w3.org/2000/svg">
<rect width="{PAGE_WIDTH}" height="{height}" {background}/>
{elements}
</svg>
"#
        )
    }
}

fn compute_plot_height(figure: &Figure) -> f32 {
    if figure.is_diagram {
        let aspect_ratio = (figure.y_axis.get_span() / figure.x_axis.get_span()) as f32;
        // `clamp` would propagate the NaN of an empty range.
        CONTENT_WIDTH * if aspect_ratio.is_nan() { 0.01 } else { aspect_ratio.clamp(0.01, 2.0) }
    } else if figure.y_axis.has_grid_lines {
        PLOT_HEIGHT
    } else {
        // Category rows need extra height for their labels.
        PLOT_HEIGHT.max(figure.y_axis.ticks.len().min(30) as f32 * 130.0 + 170.0)
    }
}

fn format_element(Primitive { shape, color_role, opacity }: &Primitive) -> String {
    let paint_attribute = if matches!(shape, PrimitiveShape::Polyline(..)) { "stroke" } else { "fill" };
    let paint = format_paint(paint_attribute, *color_role, *opacity);
    match shape {
        PrimitiveShape::Polyline(points, StrokeStyle { width, dash_pattern }) => {
            let dashes =
                dash_pattern.map(|[dash, gap]| format!(r#" stroke-dasharray="{dash} {gap}""#)).unwrap_or_default();
            let points = format_points(points.iter());
            format!(r#"<polyline fill="none" {paint} stroke-width="{width}"{dashes} points="{points}"/>"#)
        }
        PrimitiveShape::ConvexPolygon(points) => {
            format!(r#"<polygon {paint} points="{}"/>"#, format_points(points.iter()))
        }
        PrimitiveShape::Band(columns) => {
            let boundary = columns.iter().map(|[low, _]| low).chain(columns.iter().rev().map(|[_, high]| high));
            format!(r#"<polygon {paint} points="{}"/>"#, format_points(boundary))
        }
        PrimitiveShape::Rectangle(rect) => {
            // Round the edges instead of the size, so that adjacent rectangles leave no gap.
            let [left, top, right, bottom] = [rect.left, rect.top, rect.right, rect.bottom].map(f32::round);
            format!(r#"<rect x="{left}" y="{top}" width="{}" height="{}" {paint}/>"#, right - left, bottom - top)
        }
        PrimitiveShape::Text(run) => format_text_element(run, "normal", &paint),
    }
}

/// Formats the color and opacity of `attribute`, which is `fill` or `stroke`. The `opacity` attribute would look the
/// same, but requires a compositing layer for each element.
fn format_paint(attribute: &str, color_role: ColorRole, opacity: f32) -> String {
    let [red, green, blue] = Palette::LIGHT.get_rgb(color_role);
    let color = format!(r##"{attribute}="#{red:02X}{green:02X}{blue:02X}""##);
    if opacity < 1.0 { format!(r#"{color} {attribute}-opacity="{opacity:.3}""#) } else { color }
}

fn format_points<'a>(points: impl Iterator<Item = &'a ScreenPoint>) -> String {
    points.map(|[x, y]| format!("{x:.1},{y:.1}")).collect::<Vec<_>>().join(" ")
}

/// Formats a `text` element. Its font attributes are not inherited, because `outlines` reads them from the element.
fn format_text_element(run: &TextRun, font_weight: &str, fill: &str) -> String {
    let TextRun { position: [x, y], font_size, .. } = *run;
    let anchor = match run.anchor {
        TextAnchor::Left => "start",
        TextAnchor::Center => "middle",
        TextAnchor::Right => "end",
    };
    let rotation = if run.is_vertical { format!(r#" transform="rotate(-90 {x:.1} {y:.1})""#) } else { String::new() };
    format!(
        r#"<text x="{x:.1}" y="{:.1}" text-anchor="{anchor}" font-family="Inter, Helvetica, Arial, sans-serif" font-size="{font_size}" font-weight="{font_weight}" {fill}{rotation}>{}</text>"#,
        y + HALF_X_HEIGHT * font_size,
        html_escape::encode_double_quoted_attribute(&sanitize_xml_text(&run.text))
    )
}
