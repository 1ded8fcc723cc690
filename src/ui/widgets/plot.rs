//! Paints a `Figure` with egui, and hit-tests its marks.

use egui::epaint::TextShape;
use egui::{Align2, Color32, FontId, Mesh, Painter, Pos2, Rect, Sense, Shape, Stroke, Ui, UiBuilder, Vec2, vec2};
use egui_plot::{Plot, PlotBounds, PlotPoint, PlotResponse};

use crate::output::figure::layout::{
    AxisStyle, ChartStyle, LegendArrangement, LegendStyle, MarkStyle, Primitive, PrimitiveShape, ScreenPoint,
    ScreenRect, ScreenTransform, StrokeStyle, TextRun, lay_out_legend, lay_out_marks, lay_out_plot,
};
use crate::output::figure::{ColorRole, Figure, HitTarget, Mark, MarkShape, Point2, TextAnchor};
use crate::ui::theme::{SMALL_FONT_SIZE, SPACING_LARGE, SPACING_MEDIUM, SPACING_SMALL, ThemeColors, get_theme_colors};

/// The style of on-screen charts. All sizes are in points.
const CHART_STYLE: ChartStyle = ChartStyle {
    mark_style: MarkStyle {
        solid_stroke: StrokeStyle::new_solid(2.0),
        dashed_stroke: StrokeStyle::new_dashed(2.0, 6.0, 4.0),
        dotted_stroke: StrokeStyle::new_dashed(1.5, 1.5, 4.0),
        hairline_stroke: StrokeStyle::new_solid(1.0),
        marker_outline: StrokeStyle::new_solid(1.8),
        marker_radius: 3.0,
        font_size: 11.0,
    },
    axis_style: AxisStyle {
        text_color: ColorRole::Muted,
        tick_font_size: SMALL_FONT_SIZE,
        title_font_size: SMALL_FONT_SIZE,
        title_thickness: 15.0,
        line_color: ColorRole::Faint,
        line_width: 1.0,
        has_y_axis_line: false,
        tick_mark_length: 0.0,
        label_gap: SPACING_SMALL,
        min_label_spacing: 12.0,
        min_label_width: 44.0,
        horizontal_margin: SPACING_MEDIUM,
    },
    legend_style: LegendStyle {
        arrangement: LegendArrangement::Flow { gap: SPACING_LARGE },
        swatch_size: [22.0, 14.0],
        label_gap: 6.0,
        row_height: 18.0,
        font_size: SMALL_FONT_SIZE,
    },
};

/// Draws the legend and plot of `figure` in the remaining space.
pub fn draw_figure(ui: &mut Ui, figure: &Figure) {
    if !figure.legend_entries.is_empty() {
        super::draw_stable_height_region(ui, "legend", 0.0, |ui| draw_legend(ui, figure));
    }
    if figure.is_diagram {
        draw_diagram(ui, figure, ui.available_size());
        return;
    }
    // Each row with an inline label requires a minimum height.
    let row_count = figure.y_axis.ticks.iter().filter(|(_, label)| label.is_empty()).count();
    let min_height = 30.0 + 26.0 * row_count as f32;
    if min_height <= ui.available_height() || row_count == 0 {
        return draw_plot(ui, figure);
    }
    egui::ScrollArea::vertical()
        .show(ui, |ui| super::draw_fixed_height_region(ui, min_height, |ui| draw_plot(ui, figure)));
}

/// Draws `figure` and its summary within `height`. A wide diagram uses less height.
pub fn draw_figure_with_summary(ui: &mut Ui, figure: &Figure, height: f32) {
    let diagram_height = 60.0 + ui.available_width() * (figure.y_axis.get_span() / figure.x_axis.get_span()) as f32;
    let height = if figure.is_diagram { diagram_height.min(height) } else { height };
    super::draw_fixed_height_region(ui, height, |ui| {
        // Skip off-screen figures, which would slow down every frame of a long notebook.
        if !ui.is_rect_visible(ui.max_rect()) {
            return;
        }
        ui.label(&figure.summary);
        draw_figure(ui, figure);
    });
}

pub fn draw_legend(ui: &mut Ui, figure: &Figure) {
    let (origin, width) = (ui.available_rect_before_wrap().min, ui.available_width());
    let legend = lay_out_legend(&figure.legend_entries, origin.into(), width, &CHART_STYLE, &create_text_measurer(ui));
    let size = vec2(width, legend.height.max(CHART_STYLE.legend_style.row_height));
    ui.allocate_rect(Rect::from_min_size(origin, size), Sense::hover());
    paint_primitives(ui.painter(), get_theme_colors(ui), legend.primitives);
}

/// Draws a figure without axes, scaled uniformly to fit `max_size`. Returns the hovered target.
pub fn draw_diagram(ui: &mut Ui, figure: &Figure, max_size: Vec2) -> Option<(HitTarget, egui::Response)> {
    let span = vec2(figure.x_axis.get_span() as f32, figure.y_axis.get_span() as f32);
    let scale = (max_size / span).min_elem().clamp(0.1, 18.0);
    let (rect, response) = ui.allocate_exact_size(span * scale, Sense::CLICK);
    let transform = ScreenTransform::new(figure, to_screen_rect(rect));
    // Round to half points, which limits the number of font sizes in the glyph atlas.
    let font_size = ((2.5 * scale).round() / 2.0).clamp(10.0, SMALL_FONT_SIZE);
    let primitives = lay_out_marks(&figure.marks, transform, &MarkStyle { font_size, ..CHART_STYLE.mark_style });
    paint_primitives(ui.painter(), get_theme_colors(ui), primitives);
    let to_position = |point| Pos2::from(transform.to_screen(point));
    draw_mark_tooltip(&response, &figure.marks, &to_position);
    let selectable_marks = figure.marks.iter().filter(|mark| mark.hit_target.is_some());
    let target = find_nearest_mark(&response, selectable_marks, &to_position)?.hit_target?;
    Some((target, response.on_hover_cursor(egui::CursorIcon::PointingHand)))
}

fn draw_plot(ui: &mut Ui, figure: &Figure) {
    let (_, bounds) = ui.allocate_space(ui.available_size().max(Vec2::splat(40.0)));
    if figure.marks.is_empty() {
        return;
    }
    let layout = lay_out_plot(figure, to_screen_rect(bounds), &CHART_STYLE.axis_style, &create_text_measurer(ui));
    paint_primitives(ui.painter(), get_theme_colors(ui), layout.axis_primitives);
    let area = to_egui_rect(layout.transform.area);
    let plot = show_plot_widget(ui, figure, area);
    let clip_rect = area.expand(CHART_STYLE.mark_style.marker_radius);
    let primitives = lay_out_marks(&figure.marks, layout.transform, &CHART_STYLE.mark_style);
    paint_primitives(&ui.painter().with_clip_rect(clip_rect), get_theme_colors(ui), primitives);
    let to_position = |[x, y]: Point2| plot.transform.position_from_point(&PlotPoint::new(x, y));
    draw_mark_tooltip(&plot.response, &figure.marks, &to_position);
}

/// Adds the egui_plot widget that handles pointer input over `area`. It paints nothing, because axes and marks come
/// from the layout that the exporters also use.
fn show_plot_widget(ui: &mut Ui, figure: &Figure, area: Rect) -> PlotResponse<()> {
    let ([min_x, max_x], [min_y, max_y]) = (figure.x_axis.range, figure.y_axis.range);
    let mut area_ui = ui.new_child(UiBuilder::new().max_rect(area));
    Plot::new("plot")
        .min_size(Vec2::splat(1.0))
        .width(area.width())
        .height(area.height())
        .show_axes(false)
        .show_grid(false)
        .show_background(false)
        .show_x(false)
        .show_y(false)
        .show_crosshair(false)
        .allow_drag(false)
        .allow_zoom(false)
        .allow_scroll(false)
        .allow_boxed_zoom(false)
        .allow_axis_zoom_drag(false)
        .allow_double_click_reset(false)
        .sense(Sense::hover())
        .show(&mut area_ui, |plot| plot.set_plot_bounds(PlotBounds::from_min_max([min_x, min_y], [max_x, max_y])))
}

fn create_text_measurer(ui: &Ui) -> impl Fn(&str, f32) -> f32 {
    |text, font_size| {
        ui.painter().layout_no_wrap(text.to_owned(), FontId::proportional(font_size), Color32::PLACEHOLDER).size().x
    }
}

fn to_screen_rect(rect: Rect) -> ScreenRect {
    ScreenRect::from_origin_and_size(rect.min.into(), rect.size().into())
}

fn to_egui_rect(rect: ScreenRect) -> Rect {
    Rect::from_x_y_ranges(rect.left..=rect.right, rect.top..=rect.bottom)
}

fn paint_primitives(painter: &Painter, theme_colors: &ThemeColors, primitives: Vec<Primitive>) {
    // Consecutive rectangles and bands share one mesh, because a diagram has thousands of rectangles.
    let mut mesh = Mesh::default();
    for Primitive { shape, color_role, opacity } in primitives {
        let color = theme_colors.get_color(color_role).gamma_multiply(opacity);
        if !matches!(shape, PrimitiveShape::Rectangle(_) | PrimitiveShape::Band(_)) && !mesh.is_empty() {
            painter.add(std::mem::take(&mut mesh));
        }
        match shape {
            PrimitiveShape::Rectangle(rect) => mesh.add_colored_rect(to_egui_rect(rect), color),
            PrimitiveShape::Band(columns) => add_band(&mut mesh, &columns, color),
            PrimitiveShape::Polyline(points, stroke) => paint_polyline(painter, to_positions(points), stroke, color),
            PrimitiveShape::ConvexPolygon(points) => {
                painter.add(Shape::convex_polygon(to_positions(points), color, Stroke::NONE));
            }
            PrimitiveShape::Text(run) => paint_text(painter, run, color),
        }
    }
    if !mesh.is_empty() {
        painter.add(mesh);
    }
}

fn to_positions(points: Vec<ScreenPoint>) -> Vec<Pos2> {
    points.into_iter().map(Pos2::from).collect()
}

fn add_band(mesh: &mut Mesh, columns: &[[ScreenPoint; 2]], color: Color32) {
    for (column_index, [low, high]) in columns.iter().enumerate() {
        let low_vertex = mesh.vertices.len() as u32;
        mesh.colored_vertex(low.into(), color);
        mesh.colored_vertex(high.into(), color);
        if column_index > 0 {
            mesh.add_triangle(low_vertex - 2, low_vertex - 1, low_vertex);
            mesh.add_triangle(low_vertex - 1, low_vertex, low_vertex + 1);
        }
    }
}

fn paint_polyline(painter: &Painter, points: Vec<Pos2>, style: StrokeStyle, color: Color32) {
    let stroke = Stroke::new(style.width, color);
    match (style.dash_pattern, &points[..]) {
        (Some([dash, gap]), _) => painter.extend(Shape::dashed_line(&points, stroke, dash, gap)),
        // egui aligns a segment, unlike a path, to the pixel grid, which keeps grid lines sharp. A diagram's dense
        // translucent lines would alias.
        (None, &[from, to]) if style == CHART_STYLE.mark_style.hairline_stroke && color.is_opaque() => {
            painter.line_segment([from, to], stroke);
        }
        (None, _) => {
            painter.line(points, stroke);
        }
    }
}

fn paint_text(painter: &Painter, run: TextRun, color: Color32) {
    let align = match run.anchor {
        TextAnchor::Left => Align2::LEFT_CENTER,
        TextAnchor::Center => Align2::CENTER_CENTER,
        TextAnchor::Right => Align2::RIGHT_CENTER,
    };
    let galley = painter.layout_no_wrap(run.text, FontId::proportional(run.font_size), color);
    // egui positions and rotates text by its top-left corner.
    let corner_offset = align.anchor_size(Pos2::ZERO, galley.size()).min.to_vec2();
    let (corner_offset, angle) =
        if run.is_vertical { (corner_offset.rot90(), -std::f32::consts::FRAC_PI_2) } else { (corner_offset, 0.0) };
    painter.add(TextShape::new(Pos2::from(run.position) + corner_offset, galley, color).with_angle(angle));
}

/// Returns the mark nearest the pointer: a dot within 18 points, or a rectangle within 2.
fn find_nearest_mark<'a>(
    response: &egui::Response,
    marks: impl DoubleEndedIterator<Item = &'a Mark>,
    to_position: &dyn Fn(Point2) -> Pos2,
) -> Option<&'a Mark> {
    let pointer = response.hover_pos()?;
    let measure_distance = |mark: &Mark| match mark.shape {
        MarkShape::Dot(center, _) => Some(to_position(center).distance(pointer)).filter(|distance| *distance < 18.0),
        MarkShape::Rectangle(from, to) => {
            Some(Rect::from_two_pos(to_position(from), to_position(to)).distance_to_pos(pointer))
                .filter(|distance| *distance < 2.0)
        }
        _ => None,
    };
    // Iterate in reverse so that ties resolve to the topmost mark.
    let candidates = marks.rev().filter_map(|mark| Some((measure_distance(mark)?, mark)));
    candidates.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, mark)| mark)
}

/// Draws the tooltip of the mark nearest the pointer.
fn draw_mark_tooltip(response: &egui::Response, marks: &[Mark], to_position: &dyn Fn(Point2) -> Pos2) {
    if let Some(Mark { tooltip: Some(tooltip), .. }) =
        find_nearest_mark(response, marks.iter().filter(|mark| mark.tooltip.is_some()), to_position)
    {
        egui::Tooltip::always_open(response.ctx.clone(), response.layer_id, response.id, egui::PopupAnchor::Pointer)
            .gap(12.0)
            .show(|ui| ui.add(egui::Label::new(tooltip).extend()));
    }
}
