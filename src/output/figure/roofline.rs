//! The roofline plot: the measured GPU and CPU ceilings, with one point for each measurement.

use super::axis::AxisScale;
use super::curves::format_tooltip;
use super::palette::ColorRole;
use super::{Figure, LineStyle, MarkShape, Point2, PointMarker, TextAnchor};
use crate::base::units;
use crate::measure::Measurement;
use crate::measure::ceilings::{Ceilings, PeakRates};

/// Builds the roofline of `ceilings` and `measurements`. `get_label` supplies each point's label.
pub fn build_roofline_figure(
    ceilings: &Ceilings,
    measurements: &[Measurement],
    get_label: fn(&Measurement) -> &str,
) -> Figure {
    let to_point = |measurement: &Measurement| {
        [
            measurement.cost.operation_count / measurement.cost.byte_count,
            measurement.cost.operation_count / measurement.timing.kernel_ms.median * 1e3,
        ]
    };
    let mut measurements: Vec<&Measurement> = measurements
        .iter()
        .filter(|measurement| measurement.cost.operation_count > 0.0 && !measurement.is_incorrect())
        .collect();
    let compute_ridge_point = |peak: PeakRates| peak.flops / peak.bytes_per_second;
    let compute_attainable_rate = |peak: PeakRates, x: f64| peak.flops.min(peak.bytes_per_second * x);
    let peaks = [ceilings.gpu_peak_rates, ceilings.cpu_peak_rates];

    // Extend the x range by a factor of 8 to fit the rightmost label.
    let x_values: Vec<f64> = measurements
        .iter()
        .flat_map(|measurement| [1.0, 8.0].map(|factor| factor * to_point(measurement)[0]))
        .chain(peaks.map(|peak| 4.0 * compute_ridge_point(peak)))
        .chain([0.1])
        .collect();
    let x = AxisScale::Log10.build_axis("Operations for each byte moved", x_values, units::format_number);
    let x_limits = x.range.map(|coordinate| 10f64.powf(coordinate));
    let y_values = measurements
        .iter()
        .map(|measurement| to_point(measurement)[1])
        .chain(peaks.iter().flat_map(|peak| x_limits.map(|x| compute_attainable_rate(*peak, x))));
    let y = AxisScale::Log10.build_axis("Operations a second", y_values, |rate| units::format_rate(rate, "op/s"));
    let summary = format!(
        "The GPU is memory-bound below {} operations a byte. Its ceilings are {} the CPU's for memory and {} for \
         arithmetic.",
        units::format_number(compute_ridge_point(ceilings.gpu_peak_rates)),
        units::format_ratio(ceilings.gpu_peak_rates.bytes_per_second / ceilings.cpu_peak_rates.bytes_per_second),
        units::format_ratio(ceilings.gpu_peak_rates.flops / ceilings.cpu_peak_rates.flops),
    );
    let summary = [summary, explain_outliers(ceilings, &measurements, get_label)].concat();
    let mut figure = Figure { title: "Roofline".to_owned(), summary, x_axis: x, y_axis: y, ..Figure::default() };

    let to_coordinates = |point: Point2| point.map(|value| AxisScale::Log10.to_coordinate(value));
    let styles = [
        ("GPU", ColorRole::Gpu(0), LineStyle::Solid, PointMarker::Circle),
        ("CPU, all cores", ColorRole::Cpu(0), LineStyle::Dashed, PointMarker::Triangle),
    ];
    for (peak, (label, color_role, line_style, marker)) in peaks.into_iter().zip(styles) {
        figure.add_mark(
            color_role,
            MarkShape::Line(
                [x_limits[0], compute_ridge_point(peak), x_limits[1]]
                    .map(|x| to_coordinates([x, compute_attainable_rate(peak, x)]))
                    .into(),
                line_style,
            ),
        );
        let label = format!(
            "{label}: {}, {}",
            units::format_rate(peak.bytes_per_second, "B/s"),
            units::format_rate(peak.flops, "op/s")
        );
        figure.add_legend_entry(label, color_role, Some(line_style), Some(marker));
    }

    measurements.sort_by(|a, b| to_point(b)[1].total_cmp(&to_point(a)[1]));
    let [width, height] = [0.17 * figure.x_axis.get_span(), 0.048 * figure.y_axis.get_span()];
    // The regions that labels must avoid, each as a position and the x coordinate of its right edge.
    let mut occupied_regions: Vec<_> = measurements
        .iter()
        .map(|measurement| to_coordinates(to_point(measurement)))
        .map(|position| (position, position[0] + 0.03 * width))
        .collect();
    for measurement in measurements {
        let (position, (_, color_role, _, marker)) =
            (to_coordinates(to_point(measurement)), styles[usize::from(!measurement.is_gpu())]);
        figure.add_mark(color_role, MarkShape::Dot(position, marker)).tooltip = Some(format_tooltip(
            &format!("{}, {}", measurement.workload, measurement.get_display_name()),
            measurement,
            measurement.timing.kernel_ms,
        ));
        let text = format_short_label(measurement, get_label);
        // Labels are placed from top to bottom, and each is moved down until it overlaps no label or roof.
        let mut label = [position[0] + 0.12 * width, position[1] - 0.45 * height];
        let get_right_edge = |label: Point2| label[0] + width * text.len() as f64 / 14.0;
        let overlaps_roof = |label: Point2, peak: PeakRates| {
            let [low, high] = [label[0], get_right_edge(label)]
                .map(|x| AxisScale::Log10.to_coordinate(compute_attainable_rate(peak, 10f64.powf(x))));
            (low - 0.45 * height..high + 0.45 * height).contains(&label[1])
        };
        let overlaps_label = |label: Point2, (other, end): &(Point2, f64)| {
            label[0] < *end && other[0] < get_right_edge(label) && (other[1] - label[1]).abs() < height
        };
        while occupied_regions.iter().any(|other| overlaps_label(label, other))
            || peaks.iter().any(|peak| overlaps_roof(label, *peak))
        {
            label[1] -= height / 4.0;
        }
        figure.add_mark(
            ColorRole::Muted,
            MarkShape::Line(vec![position, [label[0] - 0.02 * width, label[1]]], LineStyle::Hairline),
        );
        figure.add_text(
            if measurement.is_gpu() { ColorRole::Text } else { color_role },
            label,
            TextAnchor::Left,
            &text,
        );
        figure.y_axis.range[0] = figure.y_axis.range[0].min(label[1] - height);
        occupied_regions.push((label, get_right_edge(label)));
    }
    figure
}

/// Returns the label without its parenthesized suffix. A CPU variant's method name would span half the plot.
fn format_short_label(measurement: &Measurement, get_label: fn(&Measurement) -> &str) -> String {
    get_label(measurement).split(" (").next().unwrap_or_default().to_owned()
}

/// Returns an explanation of the `measurements` that exceed their device's roof, or an empty string.
fn explain_outliers(ceilings: &Ceilings, measurements: &[&Measurement], get_label: fn(&Measurement) -> &str) -> String {
    let (mut cached_count, mut tensor_labels, mut other_count) = (0u64, Vec::new(), 0u64);
    for measurement in measurements {
        match ceilings.compute_utilization(measurement) {
            [_, arithmetic] if arithmetic > 1.0 && measurement.variant == "tensor-cores" => {
                tensor_labels.push(get_label(measurement))
            }
            [_, arithmetic] if arithmetic > Ceilings::EXCEEDED_THRESHOLD => other_count += 1,
            [memory, _] if memory > Ceilings::EXCEEDED_THRESHOLD => cached_count += 1,
            _ => {}
        }
    }
    let mut text = String::new();
    for name in tensor_labels {
        text += &format!(" “{name}” is above the f32 roof because it runs on tensor cores, in f16.");
    }
    for (count, explanation) in [
        (cached_count, "the slope, which is main memory's: a cache served some of the bytes"),
        (other_count, "the flat roof, which was measured with f32 multiply-adds alone"),
    ] {
        if count > 0 {
            text += &format!(
                " {} above {explanation}.",
                if count == 1 { "1 point is".to_owned() } else { format!("{count} points are") }
            );
        }
    }
    text
}
