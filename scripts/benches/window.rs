//! Benchmarks the window's response latency: `cargo bench --bench window [SECTION]…`. Runs the real app headless and
//! draws every requested frame.

#[path = "../../tests/lab/support/headless.rs"]
mod headless;

use std::sync::Arc;
use std::time::{Duration, Instant};

use egui_kittest::kittest::Queryable;
use gpulab::base::units::{format_duration, to_millis};
use gpulab::base::{Extent, Result};
use gpulab::gpu::Gpu;
use gpulab::io::images::Image;
use gpulab::jobs::{ChildConfig, ImageLayer, Job};
use gpulab::measure::{Benchmarker, MachineInfo, Stats, TimeBudget};
use gpulab::output::experiment::Plot;
use gpulab::session::{UserKernel, View};
use gpulab::ui::{AppState, Document, StartupOptions};
use gpulab::workloads::{self, Settings};
use headless::HeadlessWindow;
use parking_lot::Mutex;

type BenchmarkSection = fn(&mut WindowBenchmark) -> Result<()>;

struct WindowBenchmark {
    window: HeadlessWindow,
    /// UI-thread time per frame in milliseconds: application code plus tessellation.
    frame_times_ms: Vec<f64>,
    /// Start time and duration of the last egui pass, which exclude the harness overhead.
    last_pass_timing: Arc<Mutex<(Instant, Duration)>>,
}

impl WindowBenchmark {
    fn new(gpu: Gpu) -> Self {
        let window = HeadlessWindow::new(gpu, StartupOptions::default(), [1440.0, 900.0], 1.0);
        let last_pass_timing = Arc::new(Mutex::new((Instant::now(), Duration::ZERO)));
        let (begin_pass_timing, end_pass_timing) = (last_pass_timing.clone(), last_pass_timing.clone());
        window.harness.ctx.on_begin_pass("benchmark", Arc::new(move |_| begin_pass_timing.lock().0 = Instant::now()));
        window.harness.ctx.on_end_pass(
            "benchmark",
            Arc::new(move |_| {
                let mut last_pass_timing = end_pass_timing.lock();
                last_pass_timing.1 = last_pass_timing.0.elapsed();
            }),
        );
        Self { window, frame_times_ms: Vec::new(), last_pass_timing }
    }

    fn get_app_state(&mut self) -> &mut AppState {
        &mut self.window.harness.state_mut().app_state
    }

    /// Runs frames at the app's requested repaint rate until `is_complete` returns true. Returns the milliseconds since
    /// `start_time`.
    fn run_frames_until(&mut self, start_time: Instant, is_complete: impl Fn(&AppState) -> bool) -> Result<f64> {
        loop {
            self.window.run_frame();
            let shapes = self.window.harness.output().shapes.clone();
            let tessellation_start = Instant::now();
            self.window.harness.ctx.tessellate(shapes, 1.0);
            self.frame_times_ms.push(to_millis(self.last_pass_timing.lock().1 + tessellation_start.elapsed()));
            if is_complete(self.get_app_state()) {
                return Ok(to_millis(start_time.elapsed()));
            }
            // Headless drawing includes a pixel readback that a native window does not need, so it is skipped for the
            // first 50 ms.
            if start_time.elapsed() > Duration::from_millis(50) {
                self.window.render_frame()?;
            }
            self.window.wait_for_repaint(Duration::from_secs(1));
        }
    }

    fn wait_until_idle(&mut self) {
        self.window.wait_until_idle(Duration::from_secs(120));
    }
}

fn get_current_job(app_state: &AppState) -> Job {
    Job::Measure(app_state.session.view_state.experiment.settings.resolve_defaults(&app_state.gpu.capabilities))
}

fn has_inspection(app_state: &AppState) -> bool {
    app_state
        .scheduler
        .requested_jobs
        .iter()
        .any(|job| matches!(job, Job::Inspect(..)) && app_state.get_result_cache().is_job_finished(job))
}

fn print_summary(label: &str, samples_ms: &[f64]) {
    let max_ms = samples_ms.iter().copied().fold(0.0, f64::max);
    println!(
        "{label:58}{:>9}  (worst of {}: {})",
        format_duration(Stats::from_samples(samples_ms).median),
        samples_ms.len(),
        format_duration(max_ms)
    );
}

fn main() -> Result<()> {
    // User kernels run in a child process, which re-executes this binary.
    if std::env::args().nth(1).as_deref() == Some(ChildConfig::SUBCOMMAND) {
        return gpulab::jobs::serve_requests(Gpu::open_adapter(None)?);
    }
    let launch_time = Instant::now();
    let gpu = Gpu::open_adapter(None)?;
    let mut benchmark = WindowBenchmark::new(gpu.clone());
    let has_measurement =
        |app_state: &AppState| app_state.get_result_cache().get_measurement(&get_current_job(app_state)).is_some();
    print_summary("Launch to the first plotted point", &[benchmark.run_frames_until(launch_time, has_measurement)?]);
    print_summary("Launch to the whole saxpy sweep", &[benchmark.run_frames_until(launch_time, AppState::is_idle)?]);
    print_summary("The UI thread's work in a frame of that sweep", &benchmark.frame_times_ms[1..]);

    let mut resize_latencies = Vec::new();
    for size in [1_201, 970_027, 37_003, 5_903, 510_007, 150_001, 13_001, 810_013] {
        benchmark.get_app_state().session.view_state.experiment.settings.problem.size = Extent::new_1d(size);
        resize_latencies.push(benchmark.run_frames_until(Instant::now(), has_measurement)?);
        benchmark.wait_until_idle();
    }
    print_summary("Size slider to the first verified GPU sample", &resize_latencies);

    // Ignore flags, because `cargo bench` passes `--bench`.
    let section_filter: Vec<_> = std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    let sections: [(&str, BenchmarkSection); 4] = [
        ("agreement", compare_window_and_cli_timings),
        ("verdicts", measure_validation_latency),
        ("player", measure_playback_latency),
        ("blur", measure_blur_latency),
    ];
    for (_, run_section) in sections
        .iter()
        .filter(|(name, _)| section_filter.is_empty() || section_filter.iter().any(|argument| argument == name))
    {
        run_section(&mut benchmark)?;
    }
    println!("{}", MachineInfo::from_gpu(&gpu).describe_hardware());
    Ok(())
}

/// Prints the kernel and total times that the GUI measures, relative to those of the CLI, for runs longer than 1 ms.
fn compare_window_and_cli_timings(benchmark: &mut WindowBenchmark) -> Result<()> {
    let gpu = benchmark.get_app_state().gpu.clone();
    let size_divisor = if gpu.info.is_software { 8 } else { 1 };
    for (id, size) in [
        ("saxpy", 31_000_003 / size_divisor / size_divisor),
        ("scan", 15_000_017 / size_divisor / size_divisor),
        ("matmul", 2_003 / size_divisor),
        ("floyd", 1_009 / size_divisor),
    ] {
        let settings = Settings::new(&workloads::find_workload(id)?).with_size(Extent::new_1d(size));
        benchmark.get_app_state().session.view_state.experiment.settings = settings.clone();
        benchmark.run_frames_until(Instant::now(), |app_state| {
            app_state.get_result_cache().is_job_finished(&get_current_job(app_state))
        })?;
        benchmark.get_app_state().scheduler.is_paused = true;
        benchmark.wait_until_idle();
        std::thread::sleep(Duration::from_secs(2));
        let cli_measurement = Benchmarker::new(gpu.clone(), TimeBudget::TERMINAL).measure_settings(&settings)?;
        let app_state = benchmark.get_app_state();
        app_state.scheduler.is_paused = false;
        if let Some(window_measurement) = app_state.get_result_cache().get_measurement(&get_current_job(app_state)) {
            let stats_pairs = [
                (window_measurement.timing.kernel_ms, cli_measurement.timing.kernel_ms),
                (window_measurement.timing.total_ms, cli_measurement.timing.total_ms),
            ];
            let [kernel_summary, total_summary] = stats_pairs.map(|(window_stats, cli_stats)| {
                format!(
                    "{} ({:+.0}%)",
                    format_duration(window_stats.median),
                    100.0 * (window_stats.median / cli_stats.median - 1.0)
                )
            });
            println!("Window against command line, {id} at {size}: kernel {kernel_summary}, total {total_summary}");
        }
    }
    Ok(())
}

/// Measures the latency from Ctrl+Enter to the validation result. Each workload's default kernel is edited and run
/// three times, the last two while the previous sweep is still running.
fn measure_validation_latency(benchmark: &mut WindowBenchmark) -> Result<()> {
    let mut all_latencies = Vec::new();
    for workload in workloads::list_workloads() {
        let settings = Settings::new(workload);
        let text = settings.get_kernel().map_or("", |kernel| kernel.get_text());
        let session = &mut benchmark.get_app_state().session;
        session.view_state.experiment.settings = settings.clone();
        session.add_user_kernel(UserKernel::new("mine", &settings, text));
        let mut workload_latencies = Vec::new();
        for attempt in 0..3 {
            // A unique constant defeats the driver's shader cache.
            let unique_expression = format!("min(params.n, {}u)", 4_000_000_000u32 + attempt + std::process::id());
            if let Some(user_kernel) = benchmark.get_app_state().session.get_selected_kernel_mut() {
                user_kernel.source = format!("{}// {attempt}", text.replace("params.n", &unique_expression));
            }
            // Simulate the time taken to type an edit.
            let typing_start = Instant::now();
            benchmark.run_frames_until(typing_start, |_| typing_start.elapsed() > Duration::from_millis(900))?;
            let start_time = Instant::now();
            benchmark.window.harness.key_press_modifiers(egui::Modifiers::COMMAND, egui::Key::Enter);
            workload_latencies
                .push(benchmark.run_frames_until(start_time, |app_state| app_state.get_selected_result().is_some())?);
            if let Some(Err(error)) = benchmark.get_app_state().get_selected_result() {
                println!("  {} was not validated: {error}", workload.id);
            }
        }
        print_summary(&format!("  {}", workload.id), &workload_latencies);
        all_latencies.extend(workload_latencies);
    }
    print_summary("Ctrl+Enter to the validation result, all workloads", &all_latencies);
    Ok(())
}

/// Measures, for every built-in variant in an idle Inspect view, the latency from selection to the first playback step
/// and the frame time while dragging the timeline. Each workload's `default_variant_id` is measured first, as the workload
/// menu selects it first.
fn measure_playback_latency(benchmark: &mut WindowBenchmark) -> Result<()> {
    let (mut open_latencies, mut scrub_frame_times) = (Vec::new(), Vec::new());
    benchmark.get_app_state().session.view_state.active_view = View::Inspect;
    for workload in workloads::list_workloads() {
        let mut variants: Vec<_> = workload.variants.iter().collect();
        variants.sort_by_key(|variant| variant.id != workload.default_variant_id);
        for variant in variants {
            benchmark.wait_until_idle();
            let app_state = benchmark.get_app_state();
            app_state.session.view_state.experiment.settings = Settings::new(workload);
            app_state.session.select_builtin_variant(variant.id);
            let open_ms = benchmark.run_frames_until(Instant::now(), has_inspection)?;
            benchmark.window.run_frame();
            let Some(timeline) = benchmark.window.harness.query_by_label("Timeline").map(|node| node.rect()) else {
                println!("  {}/{} skipped", workload.id, variant.id);
                continue;
            };
            let first_frame_index = benchmark.frame_times_ms.len();
            for tenth in 0..=10 {
                benchmark.window.harness.drag_at(timeline.lerp_inside([0.099 * tenth as f32, 0.5]));
                benchmark.run_frames_until(Instant::now(), |_| true)?;
            }
            benchmark.window.harness.drop_at(timeline.center());
            let max_frame_ms = benchmark.frame_times_ms[first_frame_index..].iter().copied().fold(0.0, f64::max);
            if open_ms > 200.0 || max_frame_ms > 10.0 {
                println!(
                    "  {}/{} opened in {}, and a frame took {}",
                    workload.id,
                    variant.id,
                    format_duration(open_ms),
                    format_duration(max_frame_ms)
                );
            }
            open_latencies.push(open_ms);
            scrub_frame_times.extend(&benchmark.frame_times_ms[first_frame_index..]);
        }
    }
    for (id, variant) in [("matmul", "tensor-cores"), ("sort", "radix"), ("scan", "look-back")] {
        // Disabling the guard gives a pipeline that has not been compiled yet.
        let settings = Settings::new(&workloads::find_workload(id)?)
            .with_variant(variant)
            .clone_and_modify(|settings| settings.launch_options.is_guard_enabled = false);
        let view_state = &mut benchmark.get_app_state().session.view_state;
        (view_state.active_view, view_state.experiment.settings, view_state.experiment.plot) =
            (View::Bench, settings, Plot::Variants);
        benchmark.wait_until_idle();
        benchmark.get_app_state().session.view_state.active_view = View::Inspect;
        print_summary(
            &format!("Bench to the player, {id}/{variant}"),
            &[benchmark.run_frames_until(Instant::now(), has_inspection)?],
        );
    }
    print_summary("Selecting a variant to its first step in the player", &open_latencies);
    print_summary("The UI thread's work in a frame of scrubbing", &scrub_frame_times);
    Ok(())
}

fn measure_blur_latency(benchmark: &mut WindowBenchmark) -> Result<()> {
    let pixels: Vec<u32> = (0..12_000_000u32).map(|index| index.wrapping_mul(0x9e37_79b9) | 0xff00_0000).collect();
    let image =
        Image { name: "photo".to_owned(), size: Extent::new_2d(4000, 3000), pixels: pixels.into(), icc_profile: None };
    benchmark.window.harness.state_mut().open_document(Document::Image(image.clone()));
    assert_eq!(benchmark.get_app_state().session.view_state.active_view, View::Blur);
    benchmark.wait_until_idle();
    let mut update_latencies = Vec::new();
    for sigma in [10.0, 1.5, 7.0, 4.5, 9.5, 0.5, 8.0] {
        let app_state = benchmark.get_app_state();
        app_state.session.view_state.blur_settings =
            app_state.session.view_state.blur_settings.with_parameter("sigma", sigma);
        let job = Job::Display(
            ImageLayer::Output,
            app_state.session.view_state.blur_settings.with_image(&image).resolve_defaults(&app_state.gpu.capabilities),
        );
        update_latencies.push(benchmark.run_frames_until(Instant::now(), |app_state| {
            app_state.scheduler.preview_worker.cache.get_output(&job).is_some()
        })?);
        // Change `sigma` again while the previous value is still being timed.
        benchmark.window.run_frame();
        std::thread::sleep(Duration::from_millis(40));
    }
    print_summary("Sigma change to a 12-megapixel texture", &update_latencies);
    Ok(())
}
