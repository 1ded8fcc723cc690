//! A dot plot that compares all variants at one configuration.

use super::axis::{Axis, AxisScale};
use super::curves::format_tooltip;
use super::metrics::{Metric, MetricEvaluator, compare_kernel_times};
use super::palette::ColorRole;
use super::{Figure, LineStyle, MarkShape, PointMarker, TextAnchor};
use crate::measure::ceilings::Ceilings;
use crate::measure::{Measurement, Stats};
use crate::output::summaries::{format_cpu_name, format_speedup, is_significantly_faster};
use crate::workloads::CpuVariant;

/// Formats `current` relative to `other`, as in `3.2× faster`, `within noise` or `1.4× slower`.
fn format_short_speedup(current: Stats, other: Stats) -> String {
    format_speedup(current, other).trim_end_matches(" than").trim_end_matches(" of").to_owned()
}

/// Draws one labeled row for each of `measurements`, from top to bottom. Uses dots because bar length is meaningless on
/// a logarithmic axis.
fn build_dot_plot(measurements: &[Measurement], annotations: &[String], metric: Metric) -> Figure {
    let (evaluator, scale) = (MetricEvaluator::new(metric, measurements.iter()), AxisScale::Log10);
    let evaluate_times = |measurement: &Measurement| {
        let [low, high] = measurement.timing.kernel_ms.get_quartile_range();
        let total = measurement.is_gpu().then_some(measurement.timing.total_ms.median);
        [Some(measurement.timing.kernel_ms.median), total, Some(low), Some(high)]
            .map(|ms| evaluator.compute_metric_value(measurement, ms?))
    };
    let label = format!("{} (logarithmic). Each gain is over the row above", evaluator.get_axis_label());
    let mut figure = Figure {
        x_axis: scale.build_axis(&label, measurements.iter().flat_map(evaluate_times).flatten(), |value| {
            evaluator.format_value(value)
        }),
        y_axis: Axis::from_categories("", measurements.iter().map(|_| String::new())),
        ..Figure::default()
    };
    // Extend the y range so that a few rows have the same spacing as many.
    figure.y_axis.range = [figure.y_axis.range[0].min(measurements.len() as f64 - 5.5), figure.y_axis.range[1] + 0.15];

    for (y, (measurement, annotation)) in (0..).map(f64::from).zip(measurements.iter().zip(annotations).rev()) {
        let (color_role, marker, legend_label) = match (measurement.is_incorrect(), measurement.is_gpu()) {
            (true, _) => (ColorRole::Error, PointMarker::Cross, "Wrong result"),
            (false, true) => (ColorRole::Gpu(0), PointMarker::Circle, "GPU, compute only"),
            (false, false) => (ColorRole::Cpu(0), PointMarker::Triangle, "CPU"),
        };
        let [value, total, low, high] = evaluate_times(measurement);
        let (row_y, name) = (y - 0.2, measurement.get_display_name());
        let to_point = |value| [scale.to_coordinate(value), row_y];
        figure.add_mark(
            ColorRole::Faint,
            MarkShape::Line(figure.x_axis.range.map(|x| [x, row_y]).into(), LineStyle::Hairline),
        );
        if let (Some(low), Some(high)) = (low, high) {
            figure.add_mark(color_role, MarkShape::Line(vec![to_point(low), to_point(high)], LineStyle::Solid));
        }
        if let Some(value) = value {
            figure.add_mark(color_role, MarkShape::Dot(to_point(value), marker)).tooltip =
                Some(format_tooltip(name, measurement, measurement.timing.kernel_ms));
            figure.add_legend_entry(legend_label, color_role, None, Some(marker));
        }
        if let (Some(value), Some(total)) = (value, total) {
            figure.add_mark(color_role, MarkShape::Line(vec![to_point(value), to_point(total)], LineStyle::Dotted));
            figure.add_mark(color_role, MarkShape::Dot(to_point(total), PointMarker::Ring)).tooltip =
                Some(format_tooltip(&format!("{name}, with transfers"), measurement, measurement.timing.total_ms));
            figure.add_legend_entry("GPU, with transfers", ColorRole::Gpu(0), None, Some(PointMarker::Ring));
        }
        let result_text =
            if measurement.is_incorrect() { measurement.format_validation_status() } else { annotation.clone() };
        let segments =
            [name.to_owned(), value.map(|value| evaluator.format_value(value)).unwrap_or_default(), result_text];
        let text = segments.into_iter().filter(|segment| !segment.is_empty()).collect::<Vec<_>>().join(" · ");
        figure.add_text(ColorRole::Text, [figure.x_axis.interpolate_range(0.008), y + 0.25], TextAnchor::Left, text);
    }
    figure
}

/// Builds a dot plot of all variants, each with its speed-up over the previous one. The summary describes
/// `selected_variant`.
pub fn build_variants_figure(
    measurements: &[Measurement],
    metric: Metric,
    selected_variant: Option<&str>,
    ceilings: Option<&Ceilings>,
) -> Figure {
    let find_previous = |index: usize| {
        measurements[..index].iter().rfind(|other| other.device == measurements[index].device && !other.is_incorrect())
    };
    let build_annotation = |(index, measurement): (usize, &Measurement)| {
        let speedup = find_previous(index)
            .map(|previous| format_short_speedup(measurement.timing.kernel_ms, previous.timing.kernel_ms));
        let utilization = ceilings.map(|ceilings| ceilings.describe_utilization(measurement));
        [speedup, utilization].into_iter().flatten().collect::<Vec<_>>().join(" · ")
    };
    let annotations: Vec<_> = measurements.iter().enumerate().map(build_annotation).collect();

    let valid_measurements = measurements.iter().filter(|measurement| !measurement.is_incorrect());
    let best = valid_measurements.clone().filter(|measurement| measurement.is_gpu()).min_by(compare_kernel_times);
    let best_summary = best
        .zip(valid_measurements.clone().find(|measurement| measurement.variant == CpuVariant::PARALLEL_ID))
        .map(|(best, cpu)| {
            let tie_count = valid_measurements
                .clone()
                .filter(|measurement| {
                    measurement.is_gpu()
                        && !is_significantly_faster(best.timing.kernel_ms, measurement.timing.kernel_ms)
                })
                .count();
            let title = if tie_count > 1 { "One of the best kernels" } else { "The best kernel" };
            format!(
                "{title}, “{}”, is {} {}.",
                best.get_display_name(),
                format_speedup(best.timing.kernel_ms, cpu.timing.kernel_ms),
                format_cpu_name(cpu)
            )
        });
    let step_summary = measurements
        .iter()
        .position(|measurement| Some(&*measurement.variant) == selected_variant && !measurement.is_incorrect())
        .and_then(|index| {
            let (current, previous) = (&measurements[index], find_previous(index)?);
            let (kernel, total) = (
                format_speedup(current.timing.kernel_ms, previous.timing.kernel_ms),
                format_short_speedup(current.timing.total_ms, previous.timing.total_ms),
            );
            Some(format!(
                "“{}” is {kernel} “{}”; with transfers, {total}.",
                current.get_display_name(),
                previous.get_display_name()
            ))
        });
    Figure {
        title: measurements.first().map_or(String::new(), |measurement| {
            format!("{}: every variant at size {}", measurement.workload, measurement.size.to_pretty_string())
        }),
        summary: [best_summary, step_summary].into_iter().flatten().collect::<Vec<_>>().join(" "),
        ..build_dot_plot(measurements, &annotations, metric)
    }
}
