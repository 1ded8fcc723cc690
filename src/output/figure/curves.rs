//! Line plots of measurements against one parameter, with noise bands and the crossover marker.

use super::axis::AxisScale;
use super::metrics::{Metric, MetricEvaluator, SweepParameter, choose_terminology, get_cpu_variants};
use super::palette::ColorRole;
use super::series::{Dataset, Provenance, Series, build_series};
use super::{Figure, LineStyle, MarkShape, PointMarker, TextAnchor};
use crate::base::units;
use crate::measure::{Measurement, Stats, TimeSource};
use crate::output::summaries;

const STALE_OPACITY: f32 = 0.25;
const MARKERS: [PointMarker; 4] =
    [PointMarker::Circle, PointMarker::Square, PointMarker::Diamond, PointMarker::Triangle];

/// Selects the kernel time or the total time of a measurement.
pub type TimeSelector = fn(&Measurement) -> Stats;
pub const KERNEL_TIME: TimeSelector = |measurement| measurement.timing.kernel_ms;
pub const TOTAL_TIME: TimeSelector = |measurement| measurement.timing.total_ms;

struct Curve<'a> {
    series: &'a Series<'a>,
    select_time: TimeSelector,
    label: String,
    /// The legend label. `None` for a total-time curve that shares the single legend entry for dashed lines.
    legend_label: Option<String>,
    color_role: ColorRole,
    line_style: LineStyle,
    marker: PointMarker,
}

/// Returns the color and marker for the variant of `measurement`. `previous` has one measurement of each series drawn
/// earlier. A CPU variant's style does not depend on which other variants are present.
pub(super) fn choose_series_style<'a>(
    measurement: &Measurement,
    previous: impl Iterator<Item = &'a Measurement> + Clone,
) -> (ColorRole, PointMarker) {
    if measurement.is_gpu() {
        // Style index 0 is reserved for a built-in variant, so that a user kernel's color is the same with or without
        // one.
        let mut gpu_measurements = previous.filter(|other| other.is_gpu());
        let count = gpu_measurements.clone().count();
        let style_index = count
            + usize::from(
                measurement.fingerprint.is_some() && gpu_measurements.all(|other| other.fingerprint.is_some()),
            );
        return (ColorRole::Gpu(style_index), MARKERS[style_index % 4]);
    }
    let variants = get_cpu_variants(&measurement.workload);
    let variant_index = variants.iter().position(|variant| variant.id == measurement.variant).unwrap_or(variants.len());
    let style_index =
        variant_index + variants.len().max(1) * previous.filter(|other| other.variant == measurement.variant).count();
    (ColorRole::Cpu(style_index), MARKERS[3 - style_index % 4])
}

/// Builds one or two styled and labeled curves for each of `all_series`.
fn build_styled_curves<'a>(all_series: &'a [Series<'a>], focus: &PlotFocus) -> Vec<Curve<'a>> {
    let is_local = |series: &&Series| matches!(series.dataset.provenance, Provenance::Measured | Provenance::Pinned);
    let kernel_count =
        all_series.iter().filter(is_local).filter(|series| series.get_first_measurement().is_gpu()).count();
    let mut curves = Vec::new();
    for (index, series) in all_series.iter().enumerate() {
        let previous = all_series[..index].iter().filter(|other| other.is_stale() == series.is_stale());
        let (color_role, marker) =
            choose_series_style(series.get_first_measurement(), previous.map(Series::get_first_measurement));
        let mut add_curve = |select_time, label, legend_label, line_style| {
            curves.push(Curve { series, select_time, label, legend_label, color_role, line_style, marker })
        };
        let is_same_variant = |other: &Series| {
            other.get_first_measurement().get_display_name() == series.get_first_measurement().get_display_name()
        };
        let has_one_variant = focus
            .selected_variant
            .as_ref()
            .is_none_or(|selected_variant| *selected_variant == series.get_first_measurement().variant)
            && series.get_first_measurement().fingerprint.is_none()
            && all_series
                .iter()
                .all(|other| !other.get_first_measurement().is_gpu() || other.is_stale() || is_same_variant(other));
        let name = series.format_name_with_variant(if has_one_variant {
            "GPU"
        } else {
            series.get_first_measurement().get_display_name()
        });
        let clock_suffix =
            if series.get_first_measurement().timing.time_source == TimeSource::Wall { " (wall clock)" } else { "" };
        let [short_label, compute_label, total_label] = [
            format!("{name}{clock_suffix}"),
            format!("{name}, compute only{clock_suffix}"),
            format!("{name}, with transfers"),
        ];
        if !series.get_first_measurement().is_gpu() {
            add_curve(KERNEL_TIME, series.format_name(), Some(series.format_name()), LineStyle::Solid);
        } else if kernel_count > 2 {
            // With more than two kernels, total-time curves would obscure the differences between them.
            add_curve(KERNEL_TIME, compute_label, Some(short_label), LineStyle::Solid);
        } else if has_one_variant && series.dataset.label.is_empty() {
            add_curve(KERNEL_TIME, compute_label.clone(), Some(compute_label), LineStyle::Solid);
            add_curve(TOTAL_TIME, total_label.clone(), Some(total_label), LineStyle::Dashed);
        } else {
            add_curve(KERNEL_TIME, compute_label, Some(short_label), LineStyle::Solid);
            add_curve(TOTAL_TIME, total_label, None, LineStyle::Dashed);
        }
    }
    curves
}

/// Formats the tooltip for `stats`, which is the kernel time or the total time of `measurement`.
pub(super) fn format_tooltip(label: &str, measurement: &Measurement, stats: Stats) -> String {
    let [low, high] = stats.get_quartile_range().map(units::format_duration);
    let terms = measurement.language.get_terms();
    let workgroup = measurement.workgroup_size.map(|size| format!(", {} {size}", terms.workgroup)).unwrap_or_default();
    let samples = units::format_quantity(stats.sample_count as u64, "sample");
    format!(
        "{label}\nSize {}{workgroup}\n{} (quartiles {low} to {high}, {samples})\nResult: {}",
        measurement.size.to_pretty_string(),
        units::format_duration(stats.median),
        measurement.format_validation_status()
    )
}

/// UI state that affects a plot's x range and summary.
#[derive(Clone, Debug, Default)]
pub struct PlotFocus {
    /// Additional parameter values that the x axis must include.
    pub extra_x_values: Vec<f64>,
    /// The parameter value selected on the slider.
    pub slider_value: Option<f64>,
    /// The id of the variant that the summary describes. `None` selects the first GPU variant.
    pub selected_variant: Option<String>,
}

/// Builds a figure with one line for each variant in each dataset. The summary describes `datasets[0]`.
pub fn build_line_figure(
    datasets: &[Dataset],
    parameter: &SweepParameter,
    metric: Metric,
    focus: &PlotFocus,
) -> Figure {
    let measurements = datasets.iter().flat_map(|dataset| &dataset.measurements);
    let workload = measurements.clone().next().map_or("", |measurement| &measurement.workload);
    let x_values: Vec<f64> = measurements
        .clone()
        .filter_map(|measurement| parameter.get_value(measurement))
        .chain(focus.extra_x_values.iter().copied())
        .collect();
    let scale = parameter.choose_scale(workload, &x_values);
    let selected_measurements =
        measurements.clone().filter(|measurement| focus.selected_variant.as_ref() == Some(&measurement.variant));
    let terms = choose_terminology(selected_measurements.chain(measurements.clone()));
    let evaluator = MetricEvaluator::new(metric, measurements);
    let series = build_series(datasets, parameter, terms);
    let curves = build_styled_curves(&series, focus);

    let collect_y_values = |curve: &Curve| {
        let evaluate_band = |measurement: &&Measurement| {
            (curve.select_time)(measurement)
                .get_quartile_range()
                .map(|ms| evaluator.compute_metric_value(measurement, ms))
        };
        curve.series.measurements.iter().flat_map(evaluate_band).flatten().collect::<Vec<_>>()
    };
    let mut figure = Figure {
        title: format!("{workload}: {} against {}", metric.get_name().to_lowercase(), parameter.get_name(terms)),
        x_axis: scale
            .build_axis(&parameter.format_axis_label(workload, terms), x_values, |x| parameter.format_value(x)),
        y_axis: AxisScale::Log10.build_axis(
            evaluator.get_axis_label(),
            curves.iter().flat_map(collect_y_values),
            |y| evaluator.format_value(y),
        ),
        ..Figure::default()
    };
    let draw_vertical_line = |figure: &mut Figure, x: f64, line_style| {
        let line = figure.y_axis.range.map(|y| [scale.to_coordinate(x), y]).into();
        figure.add_mark(ColorRole::Muted, MarkShape::Line(line, line_style)).opacity =
            if line_style == LineStyle::Hairline { 0.5 } else { 1.0 };
    };
    if let Some(x) = focus.slider_value {
        draw_vertical_line(&mut figure, x, LineStyle::Hairline);
    }
    for curve in &curves {
        draw_curve(&mut figure, curve, &evaluator, &|measurement| {
            parameter.get_value(measurement).map(|x| scale.to_coordinate(x))
        });
    }

    if curves.iter().any(|curve| curve.legend_label.is_none() && !curve.series.is_stale()) {
        figure.add_legend_entry("Dashed: with transfers", ColorRole::Muted, Some(LineStyle::Dashed), None);
    }
    if figure.marks.iter().any(|mark| mark.color_role == ColorRole::Error) {
        figure.add_legend_entry("Wrong result", ColorRole::Error, None, Some(PointMarker::Cross));
    }

    // The summary describes only `datasets[0]`.
    let primary_series: Vec<&Series> =
        series.iter().filter(|series| std::ptr::eq(series.dataset, &datasets[0])).collect();
    let (summary, crossover) = summaries::summarize_series(&primary_series, parameter, focus);
    if let Some(x) = crossover {
        draw_vertical_line(&mut figure, x, LineStyle::Dotted);
        let (direction, anchor) = if scale.to_coordinate(x) > figure.x_axis.interpolate_range(0.7) {
            (-1.0, TextAnchor::Right)
        } else {
            (1.0, TextAnchor::Left)
        };
        let position = [
            scale.to_coordinate(x) + direction * 0.012 * figure.x_axis.get_span(),
            figure.y_axis.interpolate_range(0.965),
        ];
        figure.add_text(ColorRole::Muted, position, anchor, format!("crossover {}", parameter.format_value(x)));
    }
    Figure { summary, ..figure }
}

fn draw_curve(
    figure: &mut Figure,
    curve: &Curve,
    evaluator: &MetricEvaluator,
    get_x: &dyn Fn(&Measurement) -> Option<f64>,
) {
    let Curve { series, color_role, line_style, marker, .. } = *curve;
    let opacity = if series.is_stale() { STALE_OPACITY } else { 1.0 };
    let get_y = |measurement: &Measurement, ms| {
        evaluator.compute_metric_value(measurement, ms).map(|y| AxisScale::Log10.to_coordinate(y))
    };
    let (mut line, mut band, mut dots) = (Vec::new(), Vec::new(), Vec::new());
    for measurement in &series.measurements {
        let stats = (curve.select_time)(measurement);
        let [Some(y), Some(low), Some(high)] =
            [stats.median, stats.get_quartile_range()[0], stats.get_quartile_range()[1]]
                .map(|ms| get_y(measurement, ms))
        else {
            continue;
        };
        // A variant that does not depend on the parameter is drawn as a horizontal line.
        let x_values = get_x(measurement).map_or(figure.x_axis.range.to_vec(), |x| vec![x]);
        line.extend(x_values.iter().map(|x| [*x, y]));
        band.extend(x_values.iter().map(|x| [*x, low.min(high), low.max(high)]));
        dots.push(([get_x(measurement).unwrap_or(figure.x_axis.interpolate_range(0.02)), y], *measurement, stats));
    }
    if line.is_empty() {
        return;
    }
    figure.add_mark(color_role, MarkShape::Band(band)).opacity = 0.18 * opacity;
    figure.add_mark(color_role, MarkShape::Line(line, line_style)).opacity = opacity;
    if series.is_stale() {
        figure.add_legend_entry("Before your change", ColorRole::Muted, Some(LineStyle::Solid), None).opacity =
            2.0 * STALE_OPACITY;
        return;
    }
    if let Some(label) = &curve.legend_label {
        figure.add_legend_entry(label, color_role, Some(line_style), Some(marker));
    }
    for (position, measurement, stats) in dots {
        let (color_role, marker) =
            if measurement.is_incorrect() { (ColorRole::Error, PointMarker::Cross) } else { (color_role, marker) };
        figure.add_mark(color_role, MarkShape::Dot(position, marker)).tooltip =
            Some(format_tooltip(&curve.label, measurement, stats));
    }
}
