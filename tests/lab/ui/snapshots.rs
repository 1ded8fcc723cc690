//! Renders each view from deterministic data and compares it with a stored image. `UPDATE_SNAPSHOTS=1` regenerates the
//! images.

use egui_kittest::SnapshotOptions;

use crate::support::*;
use gpulab::gpu::AdapterInfo;
use gpulab::jobs::{ChildConfig, Job, JobOutput, JobRunner};
use gpulab::measure::ceilings::{Ceilings, PeakRates};
use gpulab::measure::probe::OutOfBoundsBehavior;
use gpulab::measure::{MachineInfo, Measurement, PhaseTimes, ResultFile, RunTimes, Stats, TimeSource};
use gpulab::session::{Session, Theme, View};
use gpulab::ui::Document;

/// A window whose worker is paused. The fixture runs its requested jobs and replaces the timings with synthetic values.
struct SnapshotFixture {
    window: TestWindow,
    job_runner: JobRunner,
}

fn create_machine_info(name: &str) -> MachineInfo {
    let adapter = AdapterInfo { name: name.to_owned(), backend: "Vulkan".to_owned(), ..AdapterInfo::default() };
    MachineInfo { adapter, cpu_description: "A CPU, 8 threads".to_owned(), is_debug_build: false }
}

fn apply_synthetic_timing(measurement: Measurement) -> Measurement {
    let work = measurement.cost.byte_count + measurement.cost.operation_count;
    let slowdown_factor = (measurement.variant.len() % 5 + 1) as f64;
    let duration_ms =
        if measurement.is_gpu() { 0.005 + work * slowdown_factor / 2e9 } else { work / 1e7 / slowdown_factor.powi(2) };
    let create_stats = |duration_ms: f64| Stats::from_samples(&[0.95 * duration_ms, duration_ms, 1.05 * duration_ms]);
    let (upload_ms, download_ms) = (measurement.cost.byte_count / 4e7, measurement.cost.byte_count / 8e7);
    let phase_times = measurement.is_gpu().then_some(PhaseTimes {
        upload_ms,
        launch_ms: 0.05,
        compute_ms: duration_ms,
        download_ms,
        submit_ms: 0.0,
    });
    let total_ms = create_stats(phase_times.map_or(duration_ms, |phase_times| phase_times.compute_total_ms()));
    let timing = RunTimes {
        kernel_ms: create_stats(duration_ms),
        total_ms,
        phase_times,
        time_source: TimeSource::Timestamps,
        ..measurement.timing
    };
    Measurement { timing, ..measurement }
}

impl SnapshotFixture {
    fn new(mut session: Session, view: View, theme: Theme) -> Self {
        (session.view_state.active_view, session.view_state.theme) = (view, Some(theme));
        session.work.title_page.date = "2 January".to_owned();
        let mut window =
            TestWindow(HeadlessWindow::new(open_gpu(), create_startup_options(session), [1100.0, 700.0], 1.0));
        let app_state = window.get_app_state();
        (app_state.scheduler.is_paused, app_state.machine_info, app_state.gpu.capabilities) =
            (true, create_machine_info("A GPU"), Default::default());
        app_state.scheduler.measurement_worker.cache = Default::default();
        Self {
            window,
            job_runner: JobRunner::new(
                create_benchmarker(),
                ChildConfig { executable_path: GPULAB_EXECUTABLE.into(), ..ChildConfig::default() },
            ),
        }
    }

    fn execute_job(&mut self, job: &Job) -> gpulab::base::Result<JobOutput> {
        let create_peak_rates = |bytes_per_second, flops| PeakRates { bytes_per_second, flops };
        match job {
            Job::Probe => Ok(JobOutput::Probe(gpulab::measure::probe::ProbeResult {
                out_of_bounds_behavior: OutOfBoundsBehavior::Dropped,
                subgroup_width: None,
            })),
            Job::MeasureCeilings => Ok(JobOutput::Ceilings(Ceilings {
                gpu_peak_rates: create_peak_rates(3e12, 5e13),
                cpu_peak_rates: create_peak_rates(3e11, 1e12),
                gpu_launch_ms: 0.05,
                gpu_min_kernel_ms: 0.004,
                cpu_launch_ms: 0.005,
                transfer_rates: Vec::new(),
            })),
            // Only the selected variant's output is displayed, so the other variants run at size 4.
            Job::Measure(resolved) if self.window.get_app_state().get_selected_job().as_ref() != Some(job) => {
                let small_settings = resolved.clone_and_modify(|small_settings| {
                    (small_settings.problem.size, small_settings.problem.array_overrides) =
                        (resolved.get_size_range().make_extent(4), Default::default())
                });
                let measurement = Measurement {
                    size: resolved.problem.size,
                    cost: resolved.problem.compute_cost(),
                    ..self.job_runner.benchmarker.measure_settings(&small_settings)?
                };
                Ok(JobOutput::Measurement(apply_synthetic_timing(measurement).into()))
            }
            _ => match self.job_runner.execute_job(job, &mut |_| {})? {
                JobOutput::Measurement(measurement) => {
                    Ok(JobOutput::Measurement(apply_synthetic_timing(*measurement).into()))
                }
                job_output => Ok(job_output),
            },
        }
    }

    /// Runs the jobs that the window requests and caches their results, for three rounds.
    fn run_requested_jobs(&mut self) {
        self.window.get_app_state().scheduler.is_paused = true;
        for round in 0..3 {
            self.window.wait_until_idle();
            for job in self.window.get_app_state().scheduler.requested_jobs.clone() {
                // Overwrite any real timing that was cached before the worker paused.
                let may_have_real_timing = round == 0 && matches!(job, Job::Measure(_));
                let is_pending =
                    may_have_real_timing || !self.window.get_app_state().get_result_cache().is_job_finished(&job);
                if !matches!(job, Job::Display(..) | Job::Validate(_)) && is_pending {
                    let job_output = self.execute_job(&job);
                    self.window.get_app_state().scheduler.measurement_worker.cache.insert(job, job_output);
                }
            }
        }
        self.window.wait_until_idle();
    }

    #[track_caller]
    fn assert_snapshot(&mut self, name: &str) {
        self.run_requested_jobs();
        self.assert_masked_snapshot(name, |_| {});
    }

    #[track_caller]
    fn assert_masked_snapshot(&mut self, name: &str, apply_mask: impl FnOnce(&mut image::RgbaImage)) {
        let mut screenshot = self.window.0.render_frame().unwrap();
        apply_mask(&mut screenshot);
        // Allow small differences, because drivers rasterize the edges of shapes differently.
        let options = SnapshotOptions::new().output_path("tests/lab/snapshots").threshold(3.0).max_failed_pixels(30);
        egui_kittest::image_snapshot_options(&screenshot, name, &options);
    }
}

fn create_plot_session(workload: &str, size: &str, plot: &str) -> Session {
    let mut session = create_session(workload, size);
    session.view_state.experiment.plot = plot.to_owned().into();
    session
}

#[test]
fn bench_view_matches_snapshots() {
    let mut fixture = SnapshotFixture::new(create_plot_session("multiply", "10007", "size"), View::Bench, Theme::Dark);
    fixture.assert_snapshot("bench");
    fixture.window.click_widget("Bounds guard");
    fixture.assert_snapshot("bench-unguarded");
    SnapshotFixture::new(create_plot_session("transpose", "100", "versions"), View::Bench, Theme::Light)
        .assert_snapshot("bench-versions");
}

#[test]
fn incorrect_kernel_view_matches_snapshot() {
    let mut fixture = SnapshotFixture::new(create_plot_session("scan", "1000", "workgroup"), View::Bench, Theme::Light);
    let text = patch_variant_source("scan", "hillis-steele", "if i > 0 { sum = input[i - 1]; }", "sum = input[i];");
    let app_state = fixture.window.get_app_state();
    app_state.session.select_builtin_variant("hillis-steele");
    app_state.session.add_user_kernel(gpulab::session::UserKernel::new(
        "My scan",
        app_state.session.get_active_settings(),
        &text,
    ));
    app_state.run_user_kernel();
    fixture.assert_snapshot("bench-wrong");
}

#[test]
fn blur_view_matches_snapshot() {
    SnapshotFixture::new(Session::default(), View::Blur, Theme::Dark).assert_snapshot("blur");
}

#[test]
fn inspect_view_matches_snapshots() {
    let mut session = create_session("min", "1000");
    session.view_state.experiment.settings =
        create_settings("min", "1000").with_variant("tree").with_workgroup_size(gpulab::base::Extent::new_1d(16));
    let mut fixture = SnapshotFixture::new(session, View::Inspect, Theme::Dark);
    // Use one workgroup: with several, the order of their output updates is nondeterministic.
    fixture.window.enter_text("Size value", "16");
    fixture.run_requested_jobs();
    for label in ["Next barrier", "Next barrier", "Next barrier", "Next access", "Next access"] {
        fixture.window.click_widget(label);
    }
    fixture.assert_snapshot("inspect-steps");
    let mut fixture = SnapshotFixture::new(create_session("locality", "1000"), View::Inspect, Theme::Light);
    fixture.run_requested_jobs();
    fixture.window.click_widget("Memory");
    fixture.assert_snapshot("inspect-memory");
}

#[test]
fn cuda_translation_view_matches_snapshot() {
    let mut session = create_session("matmul", "64");
    session.view_state.language = gpulab::launch::Language::Cuda;
    let mut fixture = SnapshotFixture::new(session, View::Bench, Theme::Light);
    fixture.window.click_widget("As WGSL");
    fixture.assert_snapshot("bench-cuda");
}

#[test]
fn device_view_matches_snapshot() {
    let mut fixture = SnapshotFixture::new(Session::default(), View::Device, Theme::Dark);
    fixture.window.get_app_state().gpu.info.is_software = true;
    fixture.run_requested_jobs();
    // Mask the left panel, which lists machine-specific adapter properties.
    fixture.assert_masked_snapshot("device", |screenshot| {
        image::imageops::replace(screenshot, &image::RgbaImage::new(400, 620), 0, 50)
    });
}

#[test]
fn lessons_and_notebook_views_match_snapshots() {
    let mut fixture = SnapshotFixture::new(Session::default(), View::Lessons, Theme::Light);
    for label in ["Removing the guard", "The program crashes", "Run the experiment"] {
        fixture.window.click_widget(label);
    }
    fixture.assert_snapshot("lessons");
    for label in ["Add to notebook", "Notebook"] {
        fixture.window.click_widget(label);
    }
    fixture.run_requested_jobs();
    // Mask the status bar, whose notification expires after a timeout.
    fixture.assert_masked_snapshot("notebook", |screenshot| {
        image::imageops::replace(screenshot, &image::RgbaImage::new(1100, 26), 0, 674)
    });
}

#[test]
fn primer_and_exercise_views_match_snapshots() {
    let mut fixture = SnapshotFixture::new(Session::default(), View::Lessons, Theme::Dark);
    fixture.assert_snapshot("primer");
    for label in ["Add a guard", "Show a hint", "Check"] {
        fixture.window.click_widget(label);
    }
    // The Check button resumes the worker.
    fixture.window.wait_until_idle();
    fixture.assert_snapshot("exercise");
}

#[test]
fn compare_view_matches_snapshot() {
    let mut fixture = SnapshotFixture::new(create_plot_session("add", "1000", "size"), View::Bench, Theme::Dark);
    fixture.run_requested_jobs();
    let app_state = fixture.window.get_app_state();
    let create_result_file = |name: &str, slowdown_factor: f64| {
        let mut results: ResultFile = app_state.get_result_cache().collect_results(
            &app_state.scheduler.requested_jobs,
            &create_machine_info(name),
            String::new(),
        );
        results.measurements.iter_mut().for_each(|measurement| {
            measurement.timing.kernel_ms = Stats::from_samples(&[slowdown_factor * measurement.timing.kernel_ms.median])
        });
        (name.to_owned(), results)
    };
    let results_document =
        Document::ResultFiles(vec![create_result_file("desktop", 1.0), create_result_file("laptop", 4.0)]);
    fixture.window.0.harness.state_mut().open_document(results_document);
    fixture.assert_snapshot("compare");
}
