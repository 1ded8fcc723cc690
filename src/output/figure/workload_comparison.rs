//! Compares a workload with a similar baseline workload, as one pair of bars for each variant.

use super::axis::{Axis, AxisScale};
use super::curves::format_tooltip;
use super::palette::ColorRole;
use super::{Figure, MarkShape, TextAnchor};
use crate::base::units;
use crate::measure::Measurement;
use crate::output::summaries::{format_speedup, is_significantly_faster};
use crate::workloads::{CpuVariant, WorkloadComparison};

/// Builds the comparison figure. `measurements` must contain both workloads for each variant.
pub fn build_workload_comparison(measurements: &[Measurement], comparison: &WorkloadComparison) -> Figure {
    let find_baseline = |measurement: &Measurement| {
        measurements
            .iter()
            .find(|other| other.variant == measurement.variant && other.workload == comparison.baseline_workload_id)
    };
    let describe_speedup = |measurement: &Measurement| {
        let baseline =
            find_baseline(measurement).filter(|baseline| !baseline.is_incorrect() && !measurement.is_incorrect())?;
        Some(format!(
            "{} {}",
            format_speedup(measurement.timing.kernel_ms, baseline.timing.kernel_ms),
            comparison.baseline_workload_id
        ))
    };
    let primary = measurements.iter().filter(|measurement| measurement.workload != comparison.baseline_workload_id);
    let slow_description = primary
        .clone()
        .find(|measurement| measurement.variant == comparison.slow_variant_id)
        .and_then(|measurement| Some((measurement.get_display_name(), describe_speedup(measurement)?)));
    let gpu = primary.clone().filter(|measurement| measurement.is_gpu()).find_map(describe_speedup);
    let mut summary = slow_description
        .zip(gpu)
        .map(|((name, cpu), gpu)| format!("On “{name}” this is {cpu}. On the GPU it is {gpu}."));
    // Append the explanation only if the slow variant is over 1.5× slower than its baseline, and the serial variant is
    // under 1.25× slower than its baseline and faster than the slow variant.
    let compute_slowdown = |id: &str| {
        let measurement =
            primary.clone().find(|measurement| measurement.variant == id && !measurement.is_incorrect())?;
        Some((
            measurement.timing.kernel_ms,
            measurement.timing.kernel_ms.median / find_baseline(measurement)?.timing.kernel_ms.median,
        ))
    };
    if let (Some(summary), Some((slow_stats, slow_ratio)), Some((serial_stats, serial_ratio))) =
        (&mut summary, compute_slowdown(comparison.slow_variant_id), compute_slowdown(CpuVariant::SERIAL_ID))
        && slow_ratio > 1.5
        && serial_ratio < 1.25
        && is_significantly_faster(serial_stats, slow_stats)
    {
        *summary += &format!(" {}", comparison.explanation);
    }
    let pairs: Vec<_> =
        primary.clone().filter_map(|measurement| Some([find_baseline(measurement)?, measurement])).collect();
    Figure {
        title: primary.clone().next().map_or(String::new(), |measurement| {
            format!("{} beside {}", measurement.workload, comparison.baseline_workload_id)
        }),
        summary: summary.unwrap_or_default(),
        ..build_bar_pairs(&pairs, comparison.baseline_workload_id)
    }
}

/// Draws each of `pairs` normalized to its baseline, so that GPU bars are as legible as the much slower CPU bars.
fn build_bar_pairs(pairs: &[[&Measurement; 2]], baseline_id: &str) -> Figure {
    /// The fraction of the x axis reserved for bar labels.
    const LABEL_FRACTION: f64 = 0.36;
    let compute_time_ratio =
        |[baseline, primary]: &[&Measurement; 2]| primary.timing.kernel_ms.median / baseline.timing.kernel_ms.median;
    let max_ratio = pairs.iter().map(compute_time_ratio).fold(1.0, f64::max);
    let label = format!("Time, as a multiple of {baseline_id}'s on the same variant");
    let mut figure = Figure {
        x_axis: AxisScale::Linear.build_axis(&label, [0.0, max_ratio / (1.0 - LABEL_FRACTION)], units::format_ratio),
        y_axis: Axis::from_categories("", pairs.iter().map(|_| String::new())),
        ..Figure::default()
    };
    figure.x_axis.range[0] = 0.0;
    for (y, pair) in (0..).map(f64::from).zip(pairs.iter().rev()) {
        let device = if pair[1].is_gpu() { "GPU, " } else { "" };
        figure.add_text(
            ColorRole::Text,
            [figure.x_axis.interpolate_range(0.008), y + 0.34],
            TextAnchor::Left,
            format!("{device}{}", pair[1].get_display_name()),
        );
        for (measurement, length, bar_y, opacity) in
            [(pair[0], 1.0, y + 0.1, 0.45), (pair[1], compute_time_ratio(pair), y - 0.17, 1.0)]
        {
            let (color_role, result_text) = match (measurement.is_incorrect(), measurement.is_gpu()) {
                (true, _) => (ColorRole::Error, measurement.format_validation_status()),
                (false, true) => (ColorRole::Gpu(0), units::format_duration(measurement.timing.kernel_ms.median)),
                (false, false) => (ColorRole::Cpu(0), units::format_duration(measurement.timing.kernel_ms.median)),
            };
            let bar = figure.add_mark(color_role, MarkShape::Rectangle([0.0, bar_y - 0.115], [length, bar_y + 0.115]));
            (bar.opacity, bar.tooltip) = (
                opacity,
                Some(format_tooltip(measurement.get_display_name(), measurement, measurement.timing.kernel_ms)),
            );
            let position = [length + 0.012 * figure.x_axis.get_span(), bar_y];
            figure.add_text(
                ColorRole::Muted,
                position,
                TextAnchor::Left,
                format!("{}, {result_text}", measurement.workload),
            );
        }
    }
    figure
}
