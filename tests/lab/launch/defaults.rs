//! Tests default launch settings: a value that affects the result is never assumed or dropped without a report.

use crate::support::*;
use gpulab::jobs::{ChildConfig, Job, JobOutput, JobRunner, ResultCache};
use gpulab::output::experiment::{Experiment, Plot, PlotOverlay};

/// Runs `gpulab run` with `arguments`, asserts exit status 0, and returns the first JSON result.
#[track_caller]
fn run_gpulab_measurement(directory: &TestDirectory, arguments: &str) -> serde_json::Value {
    directory.run_gpulab(&format!("run {arguments} --json")).parse_json_output(0)["results"][0].take()
}

#[test]
fn pass_index_binds_to_uniform_field_by_name() {
    let text = build_custom_kernel(["", ""], &format!("{BOUNDS_GUARD} output[id.x] = input[id.x] + params.round;"));
    let directory = TestDirectory::with_file("x.npy", encode_npy([10u32].into_iter()));
    directory.write_file("k.wgsl", &text);
    run_gpulab_measurement(&directory, "k.wgsl --input x.npy --passes 3 --dump d");
    assert_eq!(directory.read_array::<u32>("d/custom.npy"), [13]);
    directory.write_file("k.wgsl", text.replace("round", "offset"));
    directory.run_gpulab("run k.wgsl --input x.npy").assert_error("--set offset=");
}

#[test]
fn kernel_without_reference_is_timed_without_loop_counters() {
    let directory = create_custom_kernel_directory(&format!(
        "{BOUNDS_GUARD} output[id.x] = 0; for (var i = 0u; i < id.x; i++) {{ output[id.x] += i; }}"
    ));
    let result = run_gpulab_measurement(&directory, "k.wgsl --size 100");
    assert!(result["correct"].is_null() && result["note"].is_null(), "{result}");
}

#[test]
fn inherited_launch_script_is_reported() {
    let text = patch_variant_source("min", "tree", "/* launch", "/* unused");
    let result = run_gpulab_measurement(
        &TestDirectory::with_file("k.wgsl", text),
        "min --variant tree --kernel k.wgsl --size 1000",
    );
    assert!(result["note"].as_str().unwrap().contains("has no launch script"), "{result}");
}

#[test]
fn int64_arrays_round_trip_exactly() {
    let text = "__global__ void k(const long long* x, long long* y, int n) { if (threadIdx.x < n) y[threadIdx.x] = x[threadIdx.x] + 1; }";
    let directory = TestDirectory::with_file("k.cu", text);
    let values = [(1i64 << 60) + 1, i64::MIN + 2];
    directory.write_file("x.npy", encode_npy(values.into_iter()));
    run_gpulab_measurement(&directory, "k.cu --input x.npy --dump d");
    assert_eq!(directory.read_array::<i64>("d/y.npy"), values.map(|value| value + 1));
    directory.run_gpulab("run k.cu --input x.npy --expect x.npy").assert_exit_code(1);
}

#[test]
fn input_length_hint_requires_mismatch_past_shorter_input() {
    let text = "__global__ void k(const int* a, const int* b, int* c) { if (threadIdx.x < 4) c[threadIdx.x] = a[threadIdx.x] + b[0]; }";
    let directory = TestDirectory::with_file("k.cu", text);
    for (name, length) in [("a.npy", 4), ("b.npy", 1), ("c.npy", 4)] {
        directory.write_file(name, encode_npy((0..length).map(|index| index + 5)));
    }
    let output = directory.run_gpulab("run k.cu --input a.npy --input b.npy --expect c.npy").assert_exit_code(1);
    assert!(![output.stdout, output.stderr].concat().contains("differ in length"));
}

#[test]
fn script_exceeding_map_size_limit_is_rejected() {
    let script = "/* launch\nlet seen = #{}; for i in 0..100000 { seen[`${i}`] = i; }\n*/";
    let directory = TestDirectory::with_file("k.wgsl", build_custom_kernel(["", ""], BOUNDS_GUARD) + script);
    directory.run_gpulab("run k.wgsl").assert_error("the map `seen` may have 512 keys");
}

#[test]
fn screenshot_uses_input_and_expected_arrays() {
    let directory = create_custom_kernel_directory(&format!("{BOUNDS_GUARD} output[id.x] = input[id.x];"));
    directory.write_file("x.npy", encode_npy(0..100u32));
    directory.write_file("y.npy", encode_npy(1..101u32));
    let screenshots = ["x.npy", "y.npy"].map(|expected_file_name| {
        directory
            .run_gpulab(&format!(
                "screenshot custom --kernel k.wgsl --input x.npy --expect {expected_file_name} --out s.png"
            ))
            .assert_exit_code(0);
        image::open(directory.join_path("s.png")).unwrap().into_rgb8()
    });
    let count_red_pixels =
        |image: &image::RgbImage| image.pixels().filter(|pixel| pixel[0] > 200 && pixel[1] < 130).count();
    assert!(count_red_pixels(&screenshots[1]) > count_red_pixels(&screenshots[0]) + 100);
}

/// Returns an `Experiment` that compares a user kernel with the built-in variants, its jobs, and a `JobRunner`.
fn create_variant_experiment() -> (Experiment, Vec<Job>, JobRunner) {
    let mut experiment = Experiment::new(&gpulab::workloads::find_workload("add").unwrap());
    experiment.settings = patch_kernel(&create_settings("add", "1000"), "let i = id.x;", "let i = id.x + 0;");
    experiment.plot = Plot::Variants;
    let jobs = experiment.list_jobs(&open_gpu().capabilities);
    (
        experiment,
        jobs,
        JobRunner::new(
            create_benchmarker(),
            ChildConfig { executable_path: GPULAB_EXECUTABLE.into(), ..ChildConfig::default() },
        ),
    )
}

#[test]
fn partially_measured_plot_is_exported_as_incomplete() {
    let (experiment, jobs, mut runner) = create_variant_experiment();
    let mut cache = ResultCache::default();
    for job in &jobs {
        let summary = experiment.build_export_figure(&jobs, &cache, &PlotOverlay::default()).summary;
        assert!(summary.starts_with("Measuring had not finished"), "{summary}");
        cache.insert(job.clone(), runner.execute_job(job, &mut |_| {}));
    }
    assert!(!experiment.build_export_figure(&jobs, &cache, &PlotOverlay::default()).summary.contains("not finished"));
}

#[test]
fn user_kernel_and_builtin_variants_are_retimed_interleaved() {
    let (experiment, jobs, mut runner) = create_variant_experiment();
    let mut cache = ResultCache::default();
    for job in &jobs {
        cache.insert(job.clone(), runner.execute_job(job, &mut |_| {}));
    }
    let [job @ Job::Interleave(configurations)] = &experiment.list_interleaving_jobs(&jobs, &cache)[..] else {
        panic!("expected exactly one `Job::Interleave`");
    };
    let job_output = runner.execute_job(job, &mut |_| {}).unwrap();
    let JobOutput::InterleavedTimes(times) = job_output.clone() else { panic!("{job_output:?}") };
    cache.insert(job.clone(), Ok(job_output));
    assert!(configurations.len() > 1 && times.len() == configurations.len());
    for (resolved_settings, times) in configurations.iter().zip(times) {
        assert_eq!(
            cache.get_measurement(&Job::Measure(resolved_settings.clone())).unwrap().timing.kernel_ms,
            times.kernel_ms
        );
    }
}
