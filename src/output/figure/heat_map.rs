//! A heat map of kernel time by problem size and workgroup size.

use std::collections::BTreeSet;

use super::axis::Axis;
use super::curves::format_tooltip;
use super::metrics::{SweepParameter, choose_terminology, compare_kernel_times};
use super::palette::ColorRole;
use super::{Figure, MarkShape, PointMarker};
use crate::base::units;
use crate::measure::Measurement;
use crate::output::summaries::describe_excluded_results;

/// The slowdown factor at which the color scale saturates.
const MAX_SLOWDOWN: f64 = 16.0;

/// Builds the heat map of `measurements`. `planned_cells` lists additional (size, workgroup) areas that the axes must
/// include.
pub fn build_heat_map(measurements: &[Measurement], planned_cells: &[(u64, u64)]) -> Figure {
    let get_cell =
        |measurement: &Measurement| Some((measurement.size.get_area(), measurement.workgroup_size?.get_area()));
    let (sizes, workgroups): (BTreeSet<_>, BTreeSet<_>) =
        measurements.iter().filter_map(get_cell).chain(planned_cells.iter().copied()).unzip();
    let workload = measurements.first().map_or("", |measurement| &measurement.workload);
    let terms = choose_terminology(measurements);
    let mut figure = Figure {
        title: format!("{workload}: size by {}", terms.workgroup_size),
        x_axis: Axis::from_categories(
            &SweepParameter::Size.format_axis_label(workload, terms),
            sizes.iter().map(|size| units::format_compact_number(*size as f64)),
        ),
        y_axis: Axis::from_categories(
            &SweepParameter::WorkgroupSize.format_axis_label(workload, terms),
            workgroups.iter().map(|size| units::format_count(*size)),
        ),
        ..Figure::default()
    };
    let slowdown_color = |slowdown: f64| ColorRole::Heat((slowdown.ln() / MAX_SLOWDOWN.ln()) as f32);
    for (slowdown, label) in
        [(1.0, "As fast as the best"), (2.0, "2× slower"), (4.0, "4×"), (MAX_SLOWDOWN, "16× or more")]
    {
        figure.add_legend_entry(label, slowdown_color(slowdown), None, None);
    }
    let find_fastest = |size: u64| {
        let candidates = measurements.iter().filter(|measurement| {
            measurement.is_gpu() && measurement.size.get_area() == size && !measurement.is_incorrect()
        });
        candidates.min_by(compare_kernel_times)
    };
    let mut dots = Vec::new();
    for measurement in measurements {
        let Some((size, workgroup)) = get_cell(measurement) else { continue };
        let [x, y] = [sizes.range(..size).count(), workgroups.range(..workgroup).count()].map(|index| index as f64);
        let best = find_fastest(size).filter(|_| !measurement.is_incorrect());
        let color_role = best.map_or(ColorRole::Faint, |best| {
            slowdown_color(measurement.timing.kernel_ms.median / best.timing.kernel_ms.median)
        });
        figure.add_mark(color_role, MarkShape::Rectangle([x - 0.485, y - 0.47], [x + 0.485, y + 0.47])).tooltip =
            Some(format_tooltip(measurement.get_display_name(), measurement, measurement.timing.kernel_ms));
        match best {
            None => dots.push(([x, y], ColorRole::Error, PointMarker::Cross, "Wrong result")),
            Some(best) if std::ptr::eq(best, measurement) => {
                dots.push(([x, y], ColorRole::Rgb([20, 110, 105]), PointMarker::Ring, "Best for that size"))
            }
            Some(_) => {}
        }
    }
    for (position, color_role, marker, label) in dots {
        figure.add_mark(color_role, MarkShape::Dot(position, marker));
        figure.add_legend_entry(label, color_role, None, Some(marker));
    }
    if let Some(best) = sizes.iter().rev().find_map(|size| find_fastest(*size)) {
        let within_noise = measurements.iter().filter(|measurement| {
            measurement.size == best.size
                && measurement.is_gpu()
                && measurement.timing.kernel_ms.is_within_noise_margin(&best.timing.kernel_ms)
        });
        let ties = match within_noise.count() {
            0 | 1 => String::new(),
            count => format!(", with {} within noise of it", units::format_quantity(count as u64 - 1, "other")),
        };
        let workgroup = best.workgroup_size.map(|size| size.to_pretty_string()).unwrap_or_default();
        figure.summary = format!(
            "At size {} the best {} is {workgroup} ({}){ties}.",
            best.size.to_pretty_string(),
            terms.workgroup_size,
            units::format_duration(best.timing.kernel_ms.median)
        );
        figure.summary += &describe_excluded_results(measurements.iter());
    }
    figure
}
