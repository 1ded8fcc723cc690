//! Generates the text summary of a plot. Incorrect results are excluded from all comparisons.

use super::figure::{
    KERNEL_TIME, PlotFocus, Series, SweepParameter, TOTAL_TIME, TimeSelector, compare_kernel_times, get_cpu_variants,
    get_size_unit, is_same_problem,
};
use crate::base::units;
use crate::measure::{Measurement, Stats};
use crate::workloads::CpuVariant;

/// Formats `current` relative to `other`, as in `3.2× faster than`, `within noise of` or `1.4× slower than`.
pub(crate) fn format_speedup(current: Stats, other: Stats) -> String {
    match other.median / current.median {
        _ if current.is_within_noise_margin(&other) => "within noise of".to_owned(),
        speedup if speedup > 1.0 => format!("{} faster than", units::format_ratio(speedup)),
        speedup => format!("{} slower than", units::format_ratio(1.0 / speedup)),
    }
}

/// Formats a CPU variant's name for running text. The parallel variant's method is appended if it uses a different
/// algorithm.
pub(crate) fn format_cpu_name(measurement: &Measurement) -> String {
    let variants = get_cpu_variants(&measurement.workload);
    let method = variants.iter().find(|variant| variant.id == measurement.variant).map(|variant| variant.algorithm);
    match (measurement.variant.as_str(), method) {
        (CpuVariant::SERIAL_ID, _) => "1 CPU thread".to_owned(),
        (CpuVariant::PARALLEL_ID, None | Some(CpuVariant::SAME_LOOP_ALGORITHM)) => "all CPU cores".to_owned(),
        (CpuVariant::PARALLEL_ID, Some(method)) => format!("all CPU cores ({method})"),
        (other, _) => other.to_owned(),
    }
}

/// Returns the summary of a plot, and the crossover value of `parameter` above which the GPU's compute time is lower.
pub(crate) fn summarize_series(
    series: &[&Series],
    parameter: &SweepParameter,
    focus: &PlotFocus,
) -> (String, Option<f64>) {
    let is_selected = |series: &Series| {
        focus.selected_variant.as_ref().is_none_or(|id| *id == series.get_first_measurement().variant)
    };
    let (mut kernels, cpu_series): (Vec<&Series>, Vec<_>) =
        series.iter().partition(|series| series.get_first_measurement().is_gpu());
    kernels.sort_by_key(|series| !is_selected(series));
    let Some(gpu) = kernels.first().filter(|series| is_selected(series)) else { return (String::new(), None) };
    let other = kernels.iter().find(|other| {
        other.get_first_measurement().get_display_name() != gpu.get_first_measurement().get_display_name()
    });
    let quoted_name = (other.is_some() || gpu.get_first_measurement().fingerprint.is_some())
        .then(|| format!("“{}”", gpu.get_first_measurement().get_display_name()));
    if gpu.iter_valid_measurements().next().is_none() {
        let failure = if gpu.measurements.iter().all(|measurement| {
            measurement.validation.mismatch_count == 0 && measurement.validation.out_of_bounds_write_count > 0
        }) {
            "wrote out of bounds"
        } else {
            "gave a wrong result"
        };
        let runs = quoted_name.map_or("GPU run here".to_owned(), |name| format!("run of {name}"));
        return (format!("Every {runs} {failure}, so its times are excluded."), None);
    }
    let cpu_series: Vec<_> =
        cpu_series.into_iter().filter(|series| parameter.get_value(series.get_first_measurement()).is_some()).collect();
    let name = quoted_name.as_deref().unwrap_or("the GPU");
    let kernel_comparison = other.and_then(|other| compare_kernels(gpu, other, parameter, focus.slider_value));
    let (clauses, crossover) = match cpu_series.first() {
        Some(cpu) if *parameter == SweepParameter::Size => {
            let (trend, crossover) = compare_gpu_with_cpu(gpu, cpu, name);
            // `kernel_comparison` already mentions the slider's size and the kernel.
            let is_size_mentioned = kernel_comparison.is_some() && focus.slider_value.is_some();
            // If the GPU is not faster at the largest size, `trend` already mentions that size.
            let is_slower_at_last_size = |x: &f64| {
                let last =
                    gpu.iter_valid_measurements().next_back().filter(|last| parameter.get_value(last) == Some(*x));
                last.zip(cpu.find_measurement(parameter, *x)).is_some_and(|(current, cpu)| {
                    !is_significantly_faster(current.timing.kernel_ms, cpu.timing.kernel_ms)
                })
            };
            let slider_value = focus.slider_value.filter(|x| is_size_mentioned || !is_slower_at_last_size(x));
            let slider_summary = describe_slider_value(
                gpu,
                &cpu_series,
                parameter,
                slider_value,
                if is_size_mentioned { None } else { Some(name) },
            );
            (vec![kernel_comparison.or(trend), slider_summary], crossover)
        }
        _ => {
            let slider_summary = describe_slider_value(gpu, &cpu_series, parameter, focus.slider_value, Some(name))
                .filter(|_| focus.slider_value.is_some());
            // If `parameter` changes the problem, the CPU comparison at the slider is more useful than the fastest
            // parameter value.
            let extremes_summary = describe_min_max_times(
                gpu,
                parameter,
                focus.slider_value,
                quoted_name.as_deref().unwrap_or("the kernel"),
            );
            (vec![kernel_comparison.or(extremes_summary.filter(|_| slider_summary.is_none())), slider_summary], None)
        }
    };
    let summary = clauses.into_iter().flatten().collect::<Vec<_>>().join(" ");
    let has_same_name = kernels.get(1).is_some_and(|other| {
        other.get_first_measurement().get_display_name() == gpu.get_first_measurement().get_display_name()
    });
    let prefix =
        gpu.name_suffix.strip_prefix(", ").filter(|_| has_same_name).map(|distinction| format!("With {distinction}: "));
    (
        [prefix.unwrap_or_default(), summary, describe_excluded_results(gpu.measurements.iter().copied())].concat(),
        crossover,
    )
}

/// Compares the GPU with the CPU at `slider_value`. If `slider_value` is `None`, reports only the parallel CPU variant,
/// and only if it is faster at the last value. If `name` is `None`, the text omits the kernel name and parameter value,
/// which the preceding text states.
fn describe_slider_value(
    gpu: &Series,
    cpu_series: &[&Series],
    parameter: &SweepParameter,
    slider_value: Option<f64>,
    name: Option<&str>,
) -> Option<String> {
    let find_cpu_measurement =
        |id, x| cpu_series.iter().find(|cpu| cpu.get_first_measurement().variant == id)?.find_measurement(parameter, x);
    let find_last_x = || {
        gpu.iter_valid_measurements()
            .filter_map(|measurement| parameter.get_value(measurement))
            .rfind(|x| find_cpu_measurement(CpuVariant::PARALLEL_ID, *x).is_some())
    };
    let x = slider_value.or_else(find_last_x)?;
    let current = gpu.find_measurement(parameter, x)?;
    let location = name.map_or("There".to_owned(), |_| {
        format!("At {} {}", parameter.get_name(gpu.get_terminology()), parameter.format_value(x))
    });
    let name = name.unwrap_or("it");
    let parallel_advantage = find_cpu_measurement(CpuVariant::PARALLEL_ID, x).and_then(|parallel| {
        let (transfer_suffix, time) =
            [("", current.timing.kernel_ms), (" with its transfers", current.timing.total_ms)]
                .into_iter()
                .find(|(_, time)| is_significantly_faster(parallel.timing.kernel_ms, *time))?;
        Some((
            format_cpu_name(parallel),
            units::format_ratio(time.median / parallel.timing.kernel_ms.median),
            transfer_suffix,
        ))
    });
    let serial = find_cpu_measurement(CpuVariant::SERIAL_ID, x).filter(|_| slider_value.is_some());
    match (serial.map(|serial| format_speedup(current.timing.kernel_ms, serial.timing.kernel_ms)), parallel_advantage) {
        (Some(comparison), None) => Some(format!("{location} {name} is {comparison} 1 CPU thread.")),
        (Some(comparison), Some((parallel, speedup, transfer_suffix))) => Some(format!(
            "{location} {name} is {comparison} 1 CPU thread; {parallel} are {speedup} faster than it{transfer_suffix}."
        )),
        (None, Some((parallel, speedup, transfer_suffix))) => {
            Some(format!("{location} {parallel} are {speedup} faster than {name}{transfer_suffix}."))
        }
        (None, None) => None,
    }
}

/// Returns a sentence with the number of incorrect `measurements`, or an empty string if there are none.
pub(crate) fn describe_excluded_results<'a>(measurements: impl Iterator<Item = &'a Measurement>) -> String {
    match measurements.filter(|measurement| measurement.is_incorrect()).count() {
        0 => String::new(),
        incorrect_count => {
            format!(" That excludes {}.", units::format_quantity(incorrect_count as u64, "wrong result"))
        }
    }
}

/// Returns whether `current` has a lower median than `other` and the difference exceeds the noise.
pub fn is_significantly_faster(current: Stats, other: Stats) -> bool {
    current.median < other.median && !current.is_within_noise_margin(&other)
}

/// The range of sizes at which the GPU is significantly faster than the CPU.
enum GpuAdvantage {
    Always,
    /// Faster above this interpolated size, where the two curves cross exactly once.
    AboveCrossover(f64),
    /// Faster from this measured size upward. The curves have no unique crossing below it.
    FromMeasuredSize(f64),
    /// Not faster at the largest size. Holds the formatted comparison at that size.
    NotAtLargestSize(String),
}

fn find_gpu_advantage(pairs: &[(&Measurement, &Measurement)], select_time: TimeSelector) -> Option<GpuAdvantage> {
    let is_gpu_faster =
        |(gpu, cpu): &(&Measurement, &Measurement)| is_significantly_faster(select_time(gpu), cpu.timing.kernel_ms);
    let is_cpu_faster =
        |(gpu, cpu): &(&Measurement, &Measurement)| is_significantly_faster(cpu.timing.kernel_ms, select_time(gpu));
    let last = pairs.last()?;
    if !is_gpu_faster(last) {
        return Some(GpuAdvantage::NotAtLargestSize(format_speedup(select_time(last.0), last.1.timing.kernel_ms)));
    }
    let Some(last_not_faster_index) = pairs.iter().rposition(|pair| !is_gpu_faster(pair)) else {
        return Some(GpuAdvantage::Always);
    };
    let size = |index: usize| pairs[index].0.size.get_area() as f64;
    let last_slower_index =
        pairs.iter().rposition(is_cpu_faster).filter(|_| !pairs[..last_not_faster_index].iter().any(is_gpu_faster));
    let Some(last_slower_index) = last_slower_index else {
        return Some(GpuAdvantage::FromMeasuredSize(size(last_not_faster_index + 1)));
    };

    let log_speedup = |index: usize| (pairs[index].1.timing.kernel_ms.median / select_time(pairs[index].0).median).ln();
    let [(x0, y0), (x1, y1)] =
        [last_slower_index, last_not_faster_index + 1].map(|index| (size(index).ln(), log_speedup(index)));
    let crossing = (x0 + (x1 - x0) * y0 / (y0 - y1)).exp();
    // `crossing` is interpolated, so it is rounded to two significant digits.
    let rounding_step = 10f64.powf((crossing.log10().floor() - 1.0).max(0.0));
    Some(GpuAdvantage::AboveCrossover((crossing / rounding_step).round() * rounding_step))
}

/// Describes `gpu` relative to `cpu` as the size grows. Also returns the size at which their curves cross.
fn compare_gpu_with_cpu(gpu: &Series, cpu: &Series, name: &str) -> (Option<String>, Option<f64>) {
    let pairs: Vec<_> = gpu
        .iter_valid_measurements()
        .filter_map(|measurement| {
            Some((measurement, cpu.iter_valid_measurements().find(|cpu| is_same_problem(cpu, measurement))?))
        })
        .collect();
    let (Some((largest, largest_cpu)), Some(compute_advantage), Some(total_advantage)) =
        (pairs.last(), find_gpu_advantage(&pairs, KERNEL_TIME), find_gpu_advantage(&pairs, TOTAL_TIME))
    else {
        return (None, None);
    };
    let format_size = |x: f64| format!("{} {}", units::format_compact_number(x), get_size_unit(&largest.workload));
    let (cpu_name, largest_size) =
        (format_cpu_name(cpu.get_first_measurement()), format_size(largest.size.get_area() as f64));
    let (prefix, crossover) = match compute_advantage {
        GpuAdvantage::NotAtLargestSize(comparison) => {
            return (
                Some(format!("Even without transfers, at {largest_size} {name} is {comparison} {cpu_name}.")),
                None,
            );
        }
        GpuAdvantage::Always => ("at every size measured".to_owned(), None),
        GpuAdvantage::AboveCrossover(x) => (format!("from about {}", format_size(x)), Some(x)),
        GpuAdvantage::FromMeasuredSize(x) => (format!("at every size from {}", format_size(x)), None),
    };
    // Attribute the result to transfers only if they exceed half the total time and the GPU would be faster without
    // them.
    let is_transfer_bound = |fraction: &f64| {
        *fraction > 0.5 && largest.timing.total_ms.median * (1.0 - fraction) < largest_cpu.timing.kernel_ms.median
    };
    let suffix = match (
        total_advantage,
        largest.timing.phase_times.map(|phases| phases.compute_transfer_fraction()).filter(is_transfer_bound),
    ) {
        (GpuAdvantage::Always, _) => ", even with transfers.".to_owned(),
        (GpuAdvantage::AboveCrossover(x) | GpuAdvantage::FromMeasuredSize(x), _) => {
            format!(", and with transfers from about {}.", units::format_compact_number(x))
        }
        (GpuAdvantage::NotAtLargestSize(comparison), Some(fraction)) => {
            format!(
                ", but at {largest_size} transfers are {} of its run, which leaves it {comparison} the CPU.",
                units::format_percent(fraction)
            )
        }
        (GpuAdvantage::NotAtLargestSize(comparison), None) => {
            format!(", but at {largest_size} its whole run is {comparison} the CPU.")
        }
    };
    (
        Some(format!("{} computes faster than {cpu_name} {prefix}{suffix}", units::capitalize_first_letter(name))),
        crossover,
    )
}

/// Describes the fastest and slowest value of `parameter` for one kernel. For the size parameter, reports only one
/// time.
fn describe_min_max_times(
    gpu: &Series,
    parameter: &SweepParameter,
    slider_value: Option<f64>,
    kernel: &str,
) -> Option<String> {
    let (best, worst) = (
        gpu.iter_valid_measurements().min_by(compare_kernel_times)?,
        gpu.iter_valid_measurements().max_by(compare_kernel_times)?,
    );
    let (name, format_value) = (parameter.get_name(gpu.get_terminology()), |measurement| {
        parameter.get_value(measurement).map(|x| parameter.format_value(x))
    });
    let last =
        slider_value.and_then(|x| gpu.find_measurement(parameter, x)).or(gpu.iter_valid_measurements().next_back())?;
    let prefix = units::capitalize_first_letter(kernel);
    Some(match gpu.iter_valid_measurements().count() {
        // The smallest size is trivially the fastest, so extremes are not reported for size.
        count if count == 1 || *parameter == SweepParameter::Size => {
            let rate = last
                .compute_bandwidth()
                .map(|rate| format!(", and moves {}", units::format_rate(rate, "B/s")))
                .unwrap_or_default();
            format!(
                "At {name} {} {kernel} takes {}{rate}.",
                format_value(last)?,
                units::format_duration(last.timing.kernel_ms.median)
            )
        }
        _ if best.timing.kernel_ms.is_within_noise_margin(&worst.timing.kernel_ms) => {
            format!("{prefix}'s times are within noise of each other at every {name}.")
        }
        _ => {
            let (speedup, time) = (
                format_speedup(best.timing.kernel_ms, worst.timing.kernel_ms),
                units::format_duration(best.timing.kernel_ms.median),
            );
            let ties: Vec<_> = gpu
                .iter_valid_measurements()
                .filter(|measurement| !is_significantly_faster(best.timing.kernel_ms, measurement.timing.kernel_ms))
                .collect();
            match ties.len() {
                1 => format!(
                    "{prefix} is fastest at {name} {} ({time}), {speedup} at {}.",
                    format_value(best)?,
                    format_value(worst)?
                ),
                count => format!(
                    "At {name} {} {kernel} takes {time}, {speedup} at {}. It is within noise of that at {}.",
                    format_value(best)?,
                    format_value(worst)?,
                    units::format_quantity(count as u64 - 1, "other value")
                ),
            }
        }
    })
}

/// Compares two kernels at `slider_value` in a size plot. In other cases, reports their largest time ratio and the
/// parameter value at which they converge.
fn compare_kernels(
    first: &Series,
    other: &Series,
    parameter: &SweepParameter,
    slider_value: Option<f64>,
) -> Option<String> {
    let pairs: Vec<_> = first
        .iter_valid_measurements()
        .filter_map(|a| {
            Some((a, other.iter_valid_measurements().find(|b| parameter.get_value(b) == parameter.get_value(a))?))
        })
        .collect();
    let log_ratio =
        |(a, b): &(&Measurement, &Measurement)| (a.timing.kernel_ms.median / b.timing.kernel_ms.median).ln().abs();
    let (max_gap_index, (a, b)) = pairs.iter().enumerate().max_by(|a, b| log_ratio(a.1).total_cmp(&log_ratio(b.1)))?;
    let parameter_name = parameter.get_name(first.get_terminology());
    let format_location =
        |measurement| Some(format!("{parameter_name} {}", parameter.format_value(parameter.get_value(measurement)?)));
    let describe_pair = |a, b: &Measurement| {
        Some(format!(
            "At {}, “{}” is {} “{}”",
            format_location(a)?,
            first.format_name(),
            format_speedup(a.timing.kernel_ms, b.timing.kernel_ms),
            other.format_name()
        ))
    };
    if let Some((a, b)) =
        pairs.iter().find(|(a, _)| *parameter == SweepParameter::Size && parameter.get_value(a) == slider_value)
    {
        return Some(describe_pair(a, b)? + ".");
    }
    let is_tied =
        |(a, b): &(&Measurement, &Measurement)| a.timing.kernel_ms.is_within_noise_margin(&b.timing.kernel_ms);
    let Some(last_distinct_index) = pairs.iter().rposition(|pair| !is_tied(pair)) else {
        let (name, other) = (first.format_name(), other.format_name());
        return Some(format!("“{name}” is within noise of “{other}” at every {parameter_name} measured."));
    };
    // Curves converge only if a sustained gap closes and stays closed. A single outlier counts as neither.
    let has_sustained_gap = pairs[..=last_distinct_index].windows(2).any(|window| !window.iter().any(is_tied));
    let has_converged = pairs.len() - last_distinct_index > 2 || max_gap_index < last_distinct_index;
    let convergence_text = match pairs.get(last_distinct_index + 1).filter(|_| has_sustained_gap && has_converged) {
        Some((measurement, _)) => format!("; they meet, within noise, at {}", format_location(measurement)?),
        None => String::new(),
    };
    Some(format!("{}{convergence_text}.", describe_pair(a, b)?))
}
