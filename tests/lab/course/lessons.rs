//! Tests every lesson, in the GUI and in a report.

use crate::support::*;
use gpulab::base::Error;
use gpulab::course::{Conclusion, Lesson};
use gpulab::gpu::Gpu;
use gpulab::jobs::{JobOutput, ResultCache};
use gpulab::launch::Language;
use gpulab::measure::{Benchmarker, PhaseTimes, Stats, TimeBudget};
use gpulab::session::{Session, View};

#[test]
fn every_lesson_completes_in_gui() {
    let mut window = TestWindow::new(create_startup_options(Session::default()));
    window.click_widget("Lessons");
    for lesson in Lesson::load_built_in_lessons().unwrap() {
        window.click_widget(&lesson.title);
        window.click_widget(&format!("○  {}", lesson.choices[0]));
        window.click_widget("Run the experiment");
        window.wait_until_idle();
        // Wait for the measurements that are retried at a smaller problem size.
        window.wait_until_idle();
        let app_state = window.get_app_state();
        let trial = lesson.build_job_plan(&app_state.gpu.capabilities, app_state.get_result_cache()).unwrap();
        let conclusion = lesson.build_conclusion(&trial, app_state.get_result_cache(), &app_state.gpu).unwrap();
        assert_eq!(
            lesson.build_illustration_figures(&trial, app_state.get_result_cache()).len(),
            lesson.illustrations.len(),
            "{}",
            lesson.id
        );
        assert!(app_state.session.work.get_progress(&lesson.id).is_done);
        println!("{}: {}", lesson.id, conclusion.result_text);
        assert!(conclusion.is_claim_confirmed.is_some(), "{}: {}", lesson.id, conclusion.result_text);
        // For these lesson ids, `is_claim_confirmed` is true on any adapter, regardless of its speed.
        if ["guard", "grids", "crossover", "warps"].contains(&lesson.id.as_str()) {
            assert_eq!(conclusion.is_claim_confirmed, Some(true), "{}: {}", lesson.id, conclusion.result_text);
        }
        assert_eq!(
            conclusion.is_claim_confirmed == Some(false),
            conclusion.result_text.contains("behaves differently")
        );
        window.wait_for_text(&conclusion.result_text);
    }
    window.click_widget("Add to notebook");
    window.click_widget("Open in the Bench");
    assert!(
        window.get_app_state().session.view_state.active_view == View::Bench
            && window.get_app_state().session.work.notebook.len() == 1
    );
    assert_eq!(window.get_app_state().session.get_active_settings().get_workload().id, "sort");
}

#[test]
fn lesson_file_generates_report_and_invalid_fields_are_rejected() {
    let directory = TestDirectory::new();
    let text = include_str!("../../../assets/lessons/guard.toml").replace("Removing the guard", "Größe & <b>");
    directory.write_file("mine.toml", format!("\u{feff}\r\n{}", text.replace('\n', "\r\n")));
    directory.run_gpulab("report mine.toml --out r.html").assert_exit_code(0);
    let html = directory.read_text("r.html");
    assert!(
        html.contains("Größe &amp; &lt;b&gt;")
            && html.contains("24 elements changed")
            && html.contains("<svg")
            && !html.contains("src=\"http")
    );

    let plot_line = 1 + text.lines().position(|line| line.starts_with("plot = ")).unwrap();
    for (from, to, expected_text) in [
        ("answer = 3", "answer = 4", "from 1 to 3"),
        ("factor", "facter", "unknown field `facter`"),
        ("\"multiply\"", "\"times\"", "no workload `times`"),
        ("plot = \"size\"", "plot = size", &format!("line {plot_line}:")),
    ] {
        directory.write_file("mine.toml", text.replace(from, to));
        directory.run_gpulab("report mine.toml --out r.html").assert_error(expected_text);
    }
}

/// Returns the conclusion of lesson `id` for measured times `first_ms` and `second_ms`, where compute is
/// `compute_fraction` of the total time.
fn compute_conclusion(id: &str, gpu: &Gpu, [first_ms, second_ms]: [f64; 2], compute_fraction: f64) -> Conclusion {
    let lesson = Lesson::find_lesson(id).unwrap();
    let mut cache = ResultCache::default();
    let trial = lesson.build_job_plan(&gpu.capabilities, &cache).unwrap();
    let mut benchmarker = Benchmarker::new(gpu.clone(), TimeBudget::TERMINAL.without_sampling());
    for (job, duration_ms) in trial.metric_jobs.iter().zip([first_ms, second_ms]) {
        let mut measurement = benchmarker.measure_settings(&create_settings("add", "1")).unwrap();
        (measurement.timing.kernel_ms, measurement.timing.total_ms) =
            (Stats::from_samples(&[duration_ms]), Stats::from_samples(&[duration_ms]));
        measurement.timing.phase_times = Some(PhaseTimes {
            upload_ms: 1.0 - compute_fraction,
            launch_ms: 0.0,
            compute_ms: compute_fraction,
            download_ms: 0.0,
            submit_ms: 0.0,
        });
        cache.insert(job.clone(), Ok(JobOutput::Measurement(measurement.into())));
    }
    lesson.build_conclusion(&trial, &cache, gpu).unwrap()
}

#[test]
fn conclusion_depends_on_measurements_and_note_conditions() {
    let mut gpu = open_gpu();
    for is_software in [false, true] {
        gpu.info.is_software = is_software;
        for id in ["banks", "merge-sort", "occupancy", "scan"] {
            let [confirmed, refuted] = [[9.0, 1.0], [1.0, 9.0]].map(|times| compute_conclusion(id, &gpu, times, 0.5));
            assert_eq!([confirmed.is_claim_confirmed, refuted.is_claim_confirmed], [Some(true), Some(false)], "{id}");
            assert!(
                !confirmed.result_text.contains("software") && refuted.result_text.contains("software") == is_software,
                "{id}"
            );
            assert!(refuted.explanation.contains("was not seen here") && !confirmed.explanation.contains("not seen"));
        }
    }
    let get_streams_result_text =
        |compute_fraction| compute_conclusion("streams", &gpu, [1.0, 1.0], compute_fraction).result_text;
    assert!(
        get_streams_result_text(0.01).contains("only 1% of the run")
            && get_streams_result_text(0.84).contains("is 84% of the run")
    );
}

#[test]
fn slow_adapter_retries_both_measurements_at_smaller_size() {
    let (lesson, gpu, mut cache) = (Lesson::find_lesson("scan").unwrap(), open_gpu(), ResultCache::default());
    let get_sizes = |cache: &ResultCache| {
        lesson
            .build_job_plan(&gpu.capabilities, cache)
            .unwrap()
            .metric_jobs
            .map(|job| job.as_measured_settings().unwrap().problem.get_length())
    };
    while get_sizes(&cache)[0] > 10_000 {
        let [slow_job, _] = lesson.build_job_plan(&gpu.capabilities, &cache).unwrap().metric_jobs;
        cache.insert(slow_job, Err(Error::EstimatedTimeExceeded(9000.0)));
    }
    let ([first_size, second_size], trial) =
        (get_sizes(&cache), lesson.build_job_plan(&gpu.capabilities, &cache).unwrap());
    assert!(
        first_size == second_size && first_size > 4000 && trial.experiment.settings.problem.get_length() == first_size
    );
    for job in &trial.metric_jobs {
        cache.insert(
            job.clone(),
            create_benchmarker()
                .measure_settings(job.as_measured_settings().unwrap())
                .map(|measurement| JobOutput::Measurement(measurement.into())),
        );
    }
    let conclusion = lesson.build_conclusion(&trial, &cache, &gpu).unwrap();
    assert!(conclusion.is_claim_confirmed.is_some() && conclusion.result_text.starts_with("Size 2,000,003 exceeds"));
}

#[test]
fn lesson_file_runs_embedded_kernels() {
    let kernels = [("guarded", "if GUARD &&"), ("careless", "if false &&")].map(|(name, condition)| {
        format!("{name} = '''{}'''", patch_variant_source("multiply", "per-element", "if GUARD &&", condition))
    });
    let text = include_str!("../../../assets/lessons/guard.toml")
        .replace("guard = false", "kernel = \"careless\"")
        .replace("guard = true", "kernel = \"guarded\"");
    let directory = TestDirectory::new();
    let path = directory.write_file("mine.toml", format!("{text}\n[kernels]\n{}", kernels.join("\n")));
    directory.run_gpulab("report mine.toml --out r.html").assert_exit_code(0);
    assert!(
        ["24 elements changed", "From the lesson: careless"]
            .iter()
            .all(|expected_text| directory.read_text("r.html").contains(expected_text))
    );

    let documents = gpulab::ui::Document::load_documents(&[path]).unwrap();
    let mut window =
        TestWindow::new(gpulab::ui::StartupOptions { documents, ..create_startup_options(Session::default()) });
    for button in ["The program crashes", "Run the experiment"] {
        window.click_widget(button);
    }
    window.wait_for_text("24 elements changed");
    window.click_widget("Open in the Bench");
    window.wait_for_text("“careless”: 24 out-of-bounds writes were detected");

    directory.write_file("mine.toml", text);
    directory.run_gpulab("report mine.toml --out r.html").assert_error("[kernels] has no `careless`");
}

mod no_adapter {
    use super::*;

    #[test]
    fn lessons_highlight_code_and_vary_answer_index() {
        let lessons = Lesson::load_built_in_lessons().unwrap();
        for lesson in lessons.iter().filter(|lesson| lesson.id != "transfers") {
            let listings = lesson.build_listings(Language::Wgsl);
            assert!(
                listings.iter().flat_map(|listing| listing.text.lines()).any(|line| lesson.is_highlighted(line)),
                "{}",
                lesson.id
            );
        }
        let count_lessons = |predicate: fn(&Lesson) -> bool| lessons.iter().filter(|lesson| predicate(lesson)).count();
        assert!(2 * count_lessons(|lesson| lesson.correct_choice_number == lesson.choices.len()) < lessons.len());
        assert!(2 * count_lessons(|lesson| lesson.correct_choice_number == 1) < lessons.len());
    }

    #[test]
    fn format_1_predictions_migrate_to_same_choices() {
        let predictions = [
            ("banks", 3, "faster"),
            ("one-thread", 1, "faster"),
            ("timing", 2, "a little more than the kernel's time"),
            ("coalescing", 2, "several times slower"),
            ("merge-sort", 1, "many times faster than one CPU thread"),
            ("transfers", 2, "The transfers"),
            ("scan", 2, "several times slower"),
            ("guard", 1, "The program crashes"),
        ];
        let prediction_entries: Vec<_> =
            predictions.iter().map(|(id, choice, _)| format!("\"{id}\": {choice}")).collect();
        let directory = TestDirectory::new();
        let path = directory.write_file(
            "s.json",
            include_str!("../../fixtures/session-1.json").replace("\"guard\": 3", &prediction_entries.join(",")),
        );
        for _ in 0..2 {
            let session = Session::from_path(&path).unwrap();
            for (id, _, text) in predictions {
                assert_eq!(Lesson::find_lesson(id).unwrap().choices[session.work.predictions[id] - 1], text);
            }
            session.write_file(&path).unwrap();
        }
    }
}
