//! Tests that a figure's summary states a cause, a fastest configuration or a convergence only if the measurements
//! support it.

use std::sync::LazyLock;

use parking_lot::Mutex;

use crate::support::*;
use gpulab::base::Extent;
use gpulab::measure::{Benchmarker, MachineInfo, Measurement, PhaseTimes, ResultFile, RunTimes, Stats};
use gpulab::output::figure::{self, ColorRole, Dataset, Figure, MarkShape, Metric, SweepParameter};
use gpulab::workloads;

/// Measures `variant` of the `add` workload at size 1. The tests overwrite its timing, so they can share one
/// `Benchmarker`.
fn measure_variant(variant: &str) -> Measurement {
    static BENCHMARKER: LazyLock<Mutex<Benchmarker>> = LazyLock::new(|| Mutex::new(create_benchmarker()));
    BENCHMARKER.lock().measure_settings(&create_settings("add", "1").with_variant(variant)).unwrap()
}

fn build_timed_measurement(measurement: &Measurement, duration_ms: f64) -> Measurement {
    let stats = Stats::from_samples(&[duration_ms]);
    Measurement {
        timing: RunTimes { kernel_ms: stats, total_ms: stats, ..measurement.timing.clone() },
        ..measurement.clone()
    }
}

/// Returns one copy of `measurement` for each of `times_ms`, at sizes 1k, 10k, 100k and so on.
fn build_size_series(measurement: &Measurement, times_ms: &[f64]) -> Vec<Measurement> {
    (3..)
        .zip(times_ms)
        .map(|(power, duration_ms)| Measurement {
            size: Extent::new_1d(10u32.pow(power)),
            ..build_timed_measurement(measurement, *duration_ms)
        })
        .collect()
}

fn plot_curves(measurements: Vec<Measurement>, parameter: SweepParameter, metric: Metric) -> Figure {
    figure::build_line_figure(
        &[Dataset { measurements, ..Dataset::default() }],
        &parameter,
        metric,
        &figure::PlotFocus::default(),
    )
}

/// Plots `gpu_times_ms` against a CPU variant that takes 0.001 ms per 1,000 elements.
fn plot_gpu_and_cpu_curves(
    gpu_times_ms: &[f64],
    metric: Metric,
    modify_measurement: impl Fn(&mut Measurement),
) -> Figure {
    let mut measurements = build_size_series(&measure_variant("per-element"), gpu_times_ms);
    measurements.iter_mut().for_each(modify_measurement);
    plot_curves(
        [measurements, build_size_series(&measure_variant("cpu-serial"), &[0.001, 0.01, 0.1, 1.0])].concat(),
        SweepParameter::Size,
        metric,
    )
}

#[test]
fn crossover_requires_single_crossing_beyond_noise() {
    let get_summary = |gpu_times_ms: [f64; 4]| plot_gpu_and_cpu_curves(&gpu_times_ms, Metric::Time, |_| {}).summary;
    assert!(get_summary([0.01; 4]).starts_with("The GPU computes faster than 1 CPU thread from about 10k elements"));
    assert!(get_summary([1.01; 4]).contains("within noise"));
    assert!(get_summary([0.000_99, 0.001, 0.001, 0.001]).contains("at every size from 10k"));
    let spike_figure = plot_gpu_and_cpu_curves(&[0.0001, 0.5, 0.001, 0.001], Metric::Time, |_| {});
    assert!(
        !spike_figure
            .marks
            .iter()
            .any(|mark| matches!(&mark.shape, MarkShape::Text(_, text, _) if text.contains("crossover")))
    );
}

#[test]
fn summary_cites_transfers_only_if_they_dominate() {
    let get_summary = |upload_ms, launch_ms| {
        let phase_times = PhaseTimes { upload_ms, launch_ms, compute_ms: 0.01, download_ms: 0.0, submit_ms: 0.0 };
        plot_gpu_and_cpu_curves(&[0.01; 4], Metric::Time, |measurement| {
            (measurement.timing.total_ms, measurement.timing.phase_times) =
                (Stats::from_samples(&[5.0]), Some(phase_times))
        })
        .summary
    };
    assert!(get_summary(4.5, 0.49).contains("transfers are 90% of its run, which leaves it 5× slower"));
    assert!(get_summary(0.49, 4.5).contains("its whole run is 5× slower than the CPU."));
}

#[test]
fn incorrect_measurement_uses_error_color_and_has_no_speedup() {
    let plot_incorrect_results = |metric| {
        plot_gpu_and_cpu_curves(&[0.01; 4], metric, |measurement| measurement.validation.is_correct = Some(false))
    };
    let count_dots = |metric| {
        let color_roles = plot_incorrect_results(metric)
            .marks
            .into_iter()
            .filter(|mark| matches!(mark.shape, MarkShape::Dot(..)))
            .map(|mark| mark.color_role);
        let color_roles: Vec<_> = color_roles.collect();
        [ColorRole::Gpu(0), ColorRole::Error]
            .map(|expected_role| color_roles.iter().filter(|color_role| **color_role == expected_role).count())
    };
    assert_eq!([Metric::Time, Metric::Speedup].map(count_dots), [[0, 8], [0, 0]]);
    assert!(plot_incorrect_results(Metric::Time).summary.contains("times are excluded"));
}

fn build_workgroup_series(measurement: &Measurement, times_ms: &[f64]) -> Vec<Measurement> {
    (0..)
        .zip(times_ms)
        .map(|(power, duration_ms)| Measurement {
            workgroup_size: Some(Extent::new_1d(1 << power)),
            ..build_timed_measurement(measurement, *duration_ms)
        })
        .collect()
}

#[test]
fn convergence_requires_sustained_gap_to_close() {
    let [first_measurement, second_measurement] = ["per-element", "vec4"].map(measure_variant);
    let get_summary = |times_ms: [f64; 5]| {
        let measurements = [
            build_workgroup_series(&first_measurement, &times_ms),
            build_workgroup_series(&second_measurement, &[1.0; 5]),
        ]
        .concat();
        plot_curves(measurements, SweepParameter::WorkgroupSize, Metric::Time).summary
    };
    assert!(get_summary([8.0, 4.0, 2.0, 1.0, 1.0]).ends_with("they meet, within noise, at workgroup size 8."));
    for spiked_times_ms in [[1.0, 8.0, 1.0, 1.0, 1.0], [8.0, 4.0, 1.0, 4.0, 4.0], [4.0, 4.0, 4.0, 4.0, 1.0]] {
        assert!(!get_summary(spiked_times_ms).contains("meet"), "{spiked_times_ms:?}");
    }
    assert!(get_summary([1.0; 5]).contains("within noise of “Four per thread” at every"));
}

#[test]
fn fastest_configuration_requires_margin_beyond_noise() {
    let measurement = measure_variant("per-element");
    let get_summary = |times_ms: [f64; 3]| {
        plot_curves(build_workgroup_series(&measurement, &times_ms), SweepParameter::WorkgroupSize, Metric::Time)
            .summary
    };
    assert!(get_summary([9.0, 1.0, 2.0]).contains("fastest at workgroup size 2"));
    assert!(!get_summary([9.0, 1.0, 1.01]).contains("fastest"));
}

#[test]
fn workload_comparison_explanation_requires_unaffected_variant() {
    let template_measurements = ["cpu-branchy", "cpu-serial", "per-element"].map(|id| {
        create_benchmarker().measure_settings(&create_settings("num-add-mul", "1").with_variant(id)).unwrap()
    });
    let has_explanation = |times_ms: [[f64; 2]; 3]| {
        let build_measurement_pair = |(measurement, [baseline_ms, workload_ms]): (&Measurement, [f64; 2])| {
            [
                Measurement { workload: "idx-add-mul".to_owned(), ..build_timed_measurement(measurement, baseline_ms) },
                build_timed_measurement(measurement, workload_ms),
            ]
        };
        let measurements: Vec<_> =
            template_measurements.iter().zip(times_ms).flat_map(build_measurement_pair).collect();
        let workload = workloads::find_workload("num-add-mul").unwrap();
        let comparison = workload.comparison.as_ref().unwrap();
        figure::build_workload_comparison(&measurements, comparison).summary.contains(comparison.explanation)
    };
    assert!(has_explanation([[1.0, 9.0], [0.5, 0.5], [0.1, 0.1]]));
    assert!(
        !has_explanation([[1.0, 0.9], [0.5, 0.5], [0.1, 0.1]])
            && !has_explanation([[1.0, 9.0], [1.0, 8.0], [0.1, 0.1]])
    );
}

#[test]
fn cpu_variant_color_is_independent_of_other_variants() {
    let [serial, parallel] =
        ["cpu-serial", "cpu-parallel"].map(|id| build_size_series(&measure_variant(id), &[1.0, 2.0]));
    let get_last_color = |measurements| {
        plot_curves(measurements, SweepParameter::Size, Metric::Time).legend_entries.pop().unwrap().color_role
    };
    assert_eq!(get_last_color([serial, parallel.clone()].concat()), get_last_color(parallel));
}

#[test]
fn compare_distinguishes_kernel_and_machine_differences() {
    let [scalar, vectorized] = ["per-element", "vec4"].map(measure_variant);
    let create_user_measurement =
        |text: &str| Measurement { variant: "edited".to_owned(), fingerprint: Some(text.to_owned()), ..scalar.clone() };
    let get_summary = |files: [(&str, Vec<Measurement>); 2]| {
        let build_result_file = |(file_index, (cpu_description, measurements)): (usize, (&str, _))| {
            let mut results = ResultFile::new(
                MachineInfo { cpu_description: cpu_description.to_owned(), ..MachineInfo::default() },
                String::new(),
            );
            results.measurements = measurements;
            (format!("file{file_index}"), results)
        };
        figure::build_comparison_figure(&files.into_iter().enumerate().map(build_result_file).collect::<Vec<_>>())
            .summary
    };
    for [first_measurement, second_measurement] in
        [[scalar.clone(), vectorized.clone()], [create_user_measurement("a"), create_user_measurement("b")]]
    {
        let message = get_summary([
            ("A", vec![build_timed_measurement(&first_measurement, 4.0)]),
            ("A", vec![build_timed_measurement(&second_measurement, 1.0)]),
        ]);
        assert!(message.starts_with("These are different kernels, on identical machines"), "{message}");
    }
    assert_eq!(
        get_summary([
            ("A", vec![build_timed_measurement(&scalar, 4.0), build_timed_measurement(&vectorized, 1.0)]),
            ("B", vec![build_timed_measurement(&scalar, 2.0)])
        ]),
        "At size 1 “Thread per element” takes from 2 ms (file1) to 4 ms (file0)."
    );
}

#[test]
fn summary_reports_slider_size_and_faster_parallel_cpu() {
    let get_summary = |parallel_ms: f64, slider_value| {
        let measurements =
            [("per-element", [0.01; 3]), ("cpu-serial", [0.001, 0.1, 1.0]), ("cpu-parallel", [parallel_ms; 3])];
        let measurements =
            measurements.iter().flat_map(|(id, times_ms)| build_size_series(&measure_variant(id), times_ms)).collect();
        let focus = figure::PlotFocus { slider_value, ..Default::default() };
        figure::build_line_figure(
            &[Dataset { measurements, ..Dataset::default() }],
            &SweepParameter::Size,
            Metric::Time,
            &focus,
        )
        .summary
    };
    assert!(get_summary(0.05, Some(1e4)).ends_with("At size 10k the GPU is 10× faster than 1 CPU thread."));
    assert!(get_summary(0.005, Some(1e4)).ends_with("1 CPU thread; all CPU cores are 2× faster than it."));
    assert!(get_summary(0.005, None).ends_with("At size 100k all CPU cores are 2× faster than the GPU."));
}

#[test]
fn roofline_labels_points_and_explains_those_above_ceiling() {
    let peak_rates = gpulab::measure::ceilings::PeakRates { bytes_per_second: 1e9, flops: 1e9 };
    let ceilings = gpulab::measure::ceilings::Ceilings {
        gpu_peak_rates: peak_rates,
        cpu_peak_rates: peak_rates,
        gpu_launch_ms: 1.0,
        gpu_min_kernel_ms: 0.004,
        cpu_launch_ms: 1.0,
        transfer_rates: Vec::new(),
    };
    let create_measurement = |id: &str, byte_count, operation_count| Measurement {
        variant: id.to_owned(),
        title: id.to_owned(),
        cost: workloads::WorkloadCost { byte_count, operation_count },
        ..build_timed_measurement(&measure_variant(if id == "cpu" { "cpu-serial" } else { "vec4" }), 1000.0)
    };
    let build_roofline = |measurements: &[Measurement]| {
        figure::build_roofline_figure(&ceilings, measurements, Measurement::get_display_name)
    };
    let below_roofline = build_roofline(&[create_measurement("cpu", 1e8, 1e8)]);
    assert!(!below_roofline.summary.contains("above"));
    assert!(
        below_roofline.marks.iter().any(|mark| matches!(&mark.shape, MarkShape::Text(_, text, _) if text == "cpu"))
    );
    let above_summary =
        build_roofline(&[create_measurement("tensor-cores", 1e8, 3e9), create_measurement("cached", 3e9, 1e8)]).summary;
    assert!(
        above_summary.contains("runs on tensor cores") && above_summary.contains("1 point is above the slope"),
        "{above_summary}"
    );
}

#[test]
fn break_even_search_reports_measured_size_or_cause() {
    use gpulab::jobs::{Job, JobOutput, ResultCache};
    use gpulab::measure::ceilings::{Ceilings, PeakRates};
    use gpulab::output::experiment::{Experiment, Plot};

    let mut experiment = Experiment::new(&gpulab::workloads::find_workload("matvec").unwrap());
    experiment.plot = Plot::Variants;
    let (jobs, measurement) = (
        experiment.list_jobs(&Default::default()),
        create_benchmarker().measure_settings(&create_settings("matvec", "9")).unwrap(),
    );
    let peak_rates = PeakRates { bytes_per_second: 1e12, flops: 1e13 };
    // The `workgroup-per-row` variant has an overhead of `fixed_ms`, and takes half the time per row.
    let find_break_even = |fixed_ms: f64, gpu_min_ms| {
        let (mut cache, mut pending_jobs) = (ResultCache::default(), jobs.clone());
        loop {
            for job in pending_jobs {
                let job_output = job.as_measured_settings().map(|resolved| {
                    let duration_ms = f64::from(resolved.problem.get_length()) / 1000.0;
                    let duration_ms = if resolved.variant_id == "workgroup-per-row" {
                        fixed_ms + duration_ms / 2.0
                    } else {
                        duration_ms
                    };
                    let device = if resolved.get_gpu_variant().is_some() {
                        measurement.device
                    } else {
                        gpulab::measure::DeviceType::Cpu
                    };
                    let (title, kernel_ms) = (resolved.get_title().to_owned(), Stats::from_samples(&[duration_ms]));
                    JobOutput::Measurement(
                        Measurement {
                            title,
                            timing: RunTimes { kernel_ms, ..measurement.timing.clone() },
                            device,
                            ..measurement.clone()
                        }
                        .into(),
                    )
                });
                let (gpu_launch_ms, cpu_launch_ms, transfer_rates) = Default::default();
                let ceilings = Ceilings {
                    gpu_peak_rates: peak_rates,
                    cpu_peak_rates: peak_rates,
                    gpu_launch_ms,
                    gpu_min_kernel_ms: gpu_min_ms,
                    cpu_launch_ms,
                    transfer_rates,
                };
                cache.insert(job, Ok(job_output.unwrap_or(JobOutput::Ceilings(ceilings))));
            }
            let break_even = experiment.find_break_even(&jobs, &cache)?;
            pending_jobs =
                break_even.jobs.iter().filter(|job| !cache.is_job_finished(job)).cloned().collect::<Vec<Job>>();
            if pending_jobs.is_empty() {
                return Some(break_even);
            }
        }
    };
    assert_eq!(find_break_even(0.0, 0.004), None);
    let reachable_break_even = find_break_even(1.5, 0.004).unwrap();
    assert!(
        reachable_break_even.size.is_some_and(|size| size.x > 3000)
            && reachable_break_even.summary.contains("at this size. At size"),
        "{reachable_break_even:?}"
    );
    let unreachable_break_even = find_break_even(99.0, 0.5).unwrap();
    assert!(
        unreachable_break_even.size.is_none()
            && unreachable_break_even.summary.contains("even an empty kernel takes 500 µs"),
        "{unreachable_break_even:?}"
    );
}
