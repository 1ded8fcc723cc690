//! Combines result files from several machines into one figure and one table.

use std::collections::BTreeMap;

use super::axis::AxisScale;
use super::curves::{build_line_figure, choose_series_style, format_tooltip};
use super::metrics::{Metric, SweepParameter, choose_terminology, compare_kernel_times};
use super::series::Dataset;
use super::{Figure, LineStyle, MarkShape};
use crate::base::table::TextTable;
use crate::base::{Extent, units};
use crate::measure::{MachineInfo, Measurement, ResultFile, Stats};
use crate::workloads::{self, Settings};

/// Maximum number of series that get individual legend entries. Above it, the figure shows distributions.
const MAX_LEGEND_SERIES: usize = 9;

/// Returns the most frequent of `items`. Ties resolve to the greatest item.
fn find_mode<T: Ord>(items: impl Iterator<Item = T>) -> Option<T> {
    let mut counts = BTreeMap::new();
    for item in items {
        *counts.entry(item).or_insert(0) += 1;
    }
    counts.into_iter().max_by_key(|(_, count)| *count).map(|(item, _)| item)
}

/// Returns the size and the problem parameters of `measurement`. Times are comparable only if these keys are equal.
fn get_problem_key(measurement: &Measurement) -> (Extent, String) {
    let is_problem_parameter = |name: &str| {
        workloads::find_workload(&measurement.workload)
            .is_ok_and(|workload| workload.parameters.iter().any(|spec| spec.name == name))
    };
    let mut parameters = measurement.parameters.clone();
    parameters.0.retain(|name, _| is_problem_parameter(name));
    (measurement.size, parameters.to_string())
}

/// Builds an overlay of the workload that has the most measurements in `files`.
pub fn build_comparison_figure(files: &[(String, ResultFile)]) -> Figure {
    let all_measurements = files.iter().flat_map(|(_, results)| &results.measurements);
    let workload =
        find_mode(all_measurements.clone().map(|measurement| measurement.workload.as_str())).unwrap_or_default();
    let build_dataset = |(name, results): &(String, ResultFile)| {
        let measurements =
            results.measurements.iter().filter(|measurement| measurement.workload == workload).cloned().collect();
        Dataset { label: name.chars().take(28).collect(), measurements, ..Dataset::default() }
    };
    let datasets: Vec<_> = files.iter().map(build_dataset).filter(|dataset| !dataset.measurements.is_empty()).collect();
    let measurements = datasets.iter().flat_map(|dataset| &dataset.measurements);
    let parameter = find_mode(
        datasets.iter().map(|dataset| SweepParameter::find_highest_cardinality_parameter(dataset.measurements.iter())),
    )
    .unwrap_or(SweepParameter::Size);
    let series_count: usize = datasets.iter().map(|dataset| group_measurements_by_variant(dataset).len()).sum();
    let figure = if series_count <= MAX_LEGEND_SERIES {
        build_line_figure(&datasets, &parameter, Metric::Time, &super::curves::PlotFocus::default())
    } else {
        build_distribution_figure(&datasets, &parameter)
    };

    let common_problem = find_mode(measurements.filter(|measurement| measurement.is_gpu()).map(get_problem_key));
    let summary = common_problem
        .and_then(|common_problem| describe_time_range(files, workload, &common_problem))
        .unwrap_or(figure.summary.clone());
    let count_files =
        |predicate: fn(&ResultFile) -> bool| files.iter().filter(|(_, results)| predicate(results)).count();
    let mut caption = match files.len() <= 3 {
        true => files
            .iter()
            .map(|(name, results)| format!("{name}: {}", results.machine.describe_hardware()))
            .collect::<Vec<_>>()
            .join("\n"),
        false => format!(
            "From a software adapter: {}. From a debug build: {}.",
            count_files(|file| file.machine.adapter.is_software),
            count_files(|file| file.machine.is_debug_build)
        ),
    };
    if all_measurements.clone().any(|measurement| measurement.workload != workload) {
        caption += "\nThe files' other workloads are in the summary table only.";
    }
    Figure {
        title: format!("{workload} in {}", units::format_quantity(datasets.len() as u64, "result file")),
        summary,
        caption,
        ..figure
    }
}

/// Returns a key that identifies the measured kernel and its launch. Machines are comparable only if these keys are
/// equal. A user kernel with no fingerprint is identified by `file`.
fn get_kernel_key<'a>(measurement: &'a Measurement, file: &'a str) -> impl Ord + use<'a> {
    let is_user_kernel =
        measurement.variant == Settings::USER_KERNEL_VARIANT_ID || measurement.variant == measurement.workload;
    let source_id = measurement.fingerprint.as_deref().or(is_user_kernel.then_some(file));
    (
        &measurement.variant,
        source_id,
        measurement.workgroup_size,
        measurement.has_guard,
        measurement.parameters.to_string(),
    )
}

/// A measurement with its source file and machine.
struct FileMeasurement<'a> {
    file_name: &'a str,
    machine: &'a MachineInfo,
    measurement: &'a Measurement,
}

/// Describes the fastest and slowest file at `problem_key`. Compares the most common kernel if several entries have it,
/// and otherwise each file's fastest kernel.
fn describe_time_range(
    files: &[(String, ResultFile)],
    workload: &str,
    problem_key: &(Extent, String),
) -> Option<String> {
    let is_comparable = |measurement: &&Measurement| {
        measurement.workload == workload
            && measurement.is_gpu()
            && !measurement.is_incorrect()
            && get_problem_key(measurement) == *problem_key
    };
    let mut entries = Vec::new();
    for (file, ResultFile { machine, measurements: results, .. }) in files {
        entries.extend(results.iter().filter(is_comparable).map(|measurement| FileMeasurement {
            file_name: file,
            machine,
            measurement,
        }));
    }
    entries.sort_by(|a, b| compare_kernel_times(&a.measurement, &b.measurement));
    let common_kernel = find_mode(entries.iter().map(|entry| get_kernel_key(entry.measurement, entry.file_name)))?;
    let same_kernel: Vec<_> =
        entries.iter().filter(|entry| get_kernel_key(entry.measurement, entry.file_name) == common_kernel).collect();
    let size = problem_key.0.to_pretty_string();
    let format_median = |measurement: &Measurement| units::format_duration(measurement.timing.kernel_ms.median);

    if let [
        FileMeasurement { file_name: first, machine, measurement: best },
        ..,
        FileMeasurement { file_name: last, measurement: worst, .. },
    ] = same_kernel[..]
    {
        let machine_note =
            if same_kernel.iter().all(|entry| entry.machine == *machine) { ", on identical machines" } else { "" };
        return Some(if best.timing.kernel_ms.is_within_noise_margin(&worst.timing.kernel_ms) {
            format!(
                "At size {size} “{}” takes {} in every file, within noise.",
                best.get_display_name(),
                format_median(best)
            )
        } else {
            format!(
                "At size {size} “{}” takes from {} ({first}) to {} ({last}){machine_note}.",
                best.get_display_name(),
                format_median(best),
                format_median(worst)
            )
        });
    }
    // `entries` is sorted by time, so the first entry of each file is its fastest.
    let mut fastest_per_file: Vec<&FileMeasurement> = Vec::new();
    for entry in &entries {
        if fastest_per_file.iter().all(|best| best.file_name != entry.file_name) {
            fastest_per_file.push(entry);
        }
    }
    let [fastest, .., slowest] = fastest_per_file[..] else { return None };
    let (first, best, last, worst) = (fastest.file_name, fastest.measurement, slowest.file_name, slowest.measurement);
    let describe_kernel = |measurement: &Measurement| match measurement
        .workgroup_size
        .filter(|_| best.workgroup_size != worst.workgroup_size)
    {
        Some(workgroup) => format!(
            "“{}” in {}s of {workgroup}",
            measurement.get_display_name(),
            measurement.language.get_terms().workgroup
        ),
        None => format!("“{}”", measurement.get_display_name()),
    };
    Some(format!(
        "These are different kernels, on {}. At size {size}, {} takes {} ({first}) and {} {} ({last}).",
        if fastest.machine == slowest.machine { "identical machines" } else { "different machines" },
        describe_kernel(best),
        format_median(best),
        describe_kernel(worst),
        format_median(worst),
    ))
}

fn group_measurements_by_variant(dataset: &Dataset) -> BTreeMap<&str, Vec<&Measurement>> {
    let mut by_variant = BTreeMap::<_, Vec<_>>::new();
    for measurement in &dataset.measurements {
        by_variant.entry(measurement.variant.as_str()).or_default().push(measurement);
    }
    by_variant
}

fn find_fastest_measurement<'a>(
    measurements: impl IntoIterator<Item = &'a Measurement>,
    is_gpu: bool,
    problem_key: &(Extent, String),
) -> Option<&'a Measurement> {
    let matching = measurements.into_iter().filter(|measurement| {
        measurement.is_gpu() == is_gpu
            && measurement.size == problem_key.0
            && !measurement.is_incorrect()
            && get_problem_key(measurement) == *problem_key
    });
    matching.min_by(compare_kernel_times)
}

/// Plots each machine as a hairline, and each variant's median and interquartile range across machines.
fn build_distribution_figure(datasets: &[Dataset], parameter: &SweepParameter) -> Figure {
    // Keep only the most common problem parameters, so that parameter differences are not read as machine differences.
    let get_parameters_key = |measurement: &Measurement| {
        if matches!(parameter, SweepParameter::Named(_)) { String::new() } else { get_problem_key(measurement).1 }
    };
    let common_parameters =
        find_mode(datasets.iter().flat_map(|dataset| &dataset.measurements).map(get_parameters_key))
            .unwrap_or_default();
    let is_plottable = |measurement: &&Measurement| {
        !measurement.is_incorrect()
            && parameter.get_value(measurement).is_some()
            && get_parameters_key(measurement) == common_parameters
    };
    let measurements = datasets.iter().flat_map(|dataset| &dataset.measurements).filter(is_plottable);
    let workload = measurements.clone().next().map_or("", |measurement| &measurement.workload);
    let x_values: Vec<f64> = measurements.clone().filter_map(|measurement| parameter.get_value(measurement)).collect();
    let scale = parameter.choose_scale(workload, &x_values);
    let to_point = |measurement: &Measurement| {
        [
            scale.to_coordinate(parameter.get_value(measurement).unwrap_or(0.0)),
            AxisScale::Log10.to_coordinate(measurement.timing.kernel_ms.median),
        ]
    };
    let mut figure = Figure {
        x_axis: scale.build_axis(
            &parameter.format_axis_label(workload, choose_terminology(measurements.clone())),
            x_values,
            |x| parameter.format_value(x),
        ),
        y_axis: AxisScale::Log10.build_axis(
            "Time (GPU: compute only)",
            measurements.clone().map(|measurement| measurement.timing.kernel_ms.median),
            units::format_duration,
        ),
        ..Figure::default()
    };
    let machines: Vec<_> = datasets.iter().map(group_measurements_by_variant).collect();
    let mut representatives: Vec<&Measurement> = Vec::new();
    for measurement in measurements {
        if representatives.iter().all(|representative| representative.variant != measurement.variant) {
            representatives.push(measurement);
        }
    }
    let opacity = (8.0 / datasets.len() as f32).clamp(0.06, 0.5);
    for (index, representative) in representatives.iter().enumerate() {
        let (color_role, marker) = choose_series_style(representative, representatives[..index].iter().copied());
        let variant = representative.variant.as_str();
        let mut points = Vec::new();
        for (dataset, variant_measurements) in
            datasets.iter().zip(&machines).filter_map(|(dataset, by_variant)| Some((dataset, by_variant.get(variant)?)))
        {
            let mut line: Vec<_> = variant_measurements.iter().copied().filter(is_plottable).map(to_point).collect();
            line.sort_by(|a, b| a[0].total_cmp(&b[0]));
            points.extend(line.iter().copied());
            let shape = if let [single_point] = line[..] {
                MarkShape::Dot(single_point, marker)
            } else {
                MarkShape::Line(line, LineStyle::Hairline)
            };
            let mark = figure.add_mark(color_role, shape);
            (mark.opacity, mark.tooltip) = (
                opacity,
                Some(format_tooltip(&dataset.label, variant_measurements[0], variant_measurements[0].timing.kernel_ms)),
            );
        }
        points.sort_by(|a, b| a[0].total_cmp(&b[0]));
        let columns: Vec<_> = points.chunk_by(|a, b| a[0] == b[0]).collect();
        // Omit sizes measured by fewer than half the machines, which would bias the median.
        let min_machine_count = columns.iter().map(|column| column.len()).max().unwrap_or(0).div_ceil(2);
        let compute_stats = |column: &&[[f64; 2]]| {
            (column[0][0], Stats::from_samples(&column.iter().map(|point| point[1]).collect::<Vec<_>>()))
        };
        let column_stats: Vec<_> =
            columns.iter().filter(|column| column.len() >= min_machine_count).map(compute_stats).collect();
        figure
            .add_mark(
                color_role,
                MarkShape::Band(column_stats.iter().map(|(x, stats)| [*x, stats.p25, stats.p75]).collect()),
            )
            .opacity = 0.2;
        figure.add_mark(
            color_role,
            MarkShape::Line(column_stats.iter().map(|(x, stats)| [*x, stats.median]).collect(), LineStyle::Solid),
        );
        for (x, stats) in column_stats {
            figure.add_mark(color_role, MarkShape::Dot([x, stats.median], marker));
        }
        figure.add_legend_entry(
            format!("{}: median, interquartile range", representative.get_display_name()),
            color_role,
            Some(LineStyle::Solid),
            Some(marker),
        );
    }
    figure
}

/// Builds a table with one row for each file and workload, at the largest size measured on both the GPU and the CPU.
pub fn build_comparison_table(files: &[(String, ResultFile)]) -> TextTable {
    let mut table = TextTable::new(&[
        "File",
        "Workload",
        "Size",
        "Kernel ms",
        "Total ms",
        "Best CPU ms",
        "Speed-up",
        "Wrong",
        "Knobs",
        "GPU",
        "CPU",
        "Version",
    ]);
    for (name, ResultFile { machine, measurements: results, .. }) in files {
        let workloads: std::collections::BTreeSet<_> =
            results.iter().map(|measurement| &measurement.workload).collect();
        for workload in workloads {
            let measurements = results.iter().filter(|measurement| measurement.workload == *workload);
            let find_fastest_pair = |problem: &(Extent, String)| {
                [true, false].map(|is_gpu| find_fastest_measurement(measurements.clone(), is_gpu, problem))
            };
            let problems = measurements.clone().map(get_problem_key);
            let Some(largest) = problems
                .max_by_key(|problem| (find_fastest_pair(problem).iter().flatten().count(), problem.0.get_area()))
            else {
                continue;
            };
            let [gpu, cpu] = find_fastest_pair(&largest);
            let format_value = |value: Option<f64>| {
                value.map(|value| units::format_number(value).replace(',', "")).unwrap_or_default()
            };
            table.rows.push(vec![
                name.clone(),
                workload.clone(),
                largest.0.to_string(),
                format_value(gpu.map(|measurement| measurement.timing.kernel_ms.median)),
                format_value(gpu.map(|measurement| measurement.timing.total_ms.median)),
                format_value(cpu.map(|measurement| measurement.timing.kernel_ms.median)),
                format_value(gpu.zip(cpu).map(|(gpu, cpu)| cpu.timing.kernel_ms.median / gpu.timing.total_ms.median)),
                measurements.filter(|measurement| measurement.is_incorrect()).count().to_string(),
                largest.1,
                machine.describe_gpu(),
                machine.cpu_description.clone(),
                gpu.map(|measurement| measurement.variant.clone()).unwrap_or_default(),
            ]);
        }
    }
    table
}
