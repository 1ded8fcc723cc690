//! Tests that every key of a lesson file and of an exercise file takes effect.

use super::{get_fixture_path, read_fixture};
use crate::support::{GPULAB_EXECUTABLE, TestDirectory, create_benchmarker};
use gpulab::base::Extent;
use gpulab::base::scalar_type::ScalarType;
use gpulab::base::sizes::ProblemShape;
use gpulab::course::{Conclusion, Lesson};
use gpulab::jobs::{self, ChildConfig, Job, JobRunner, ResultCache};
use gpulab::launch::Language;
use gpulab::output::experiment::Plot;
use gpulab::output::figure::{self, Figure, Metric, SweepParameter};
use gpulab::plan::Capabilities;
use gpulab::workloads::{self, Problem, Settings, Tolerance, Workload};
use std::sync::Arc;

/// Loads the lesson fixture with each `(from, to)` of `replacements` applied to its text.
fn load_lesson(replacements: &[(&str, &str)]) -> Lesson {
    let mut text = read_fixture("lesson.toml");
    for (from, to) in replacements {
        assert!(text.contains(from), "lesson.toml does not contain `{from}`");
        text = text.replace(from, to);
    }
    Lesson::load_file(&TestDirectory::new().write_file("lesson.toml", text)).unwrap()
}

fn create_runner() -> JobRunner {
    JobRunner::new(
        create_benchmarker(),
        ChildConfig { executable_path: GPULAB_EXECUTABLE.into(), ..ChildConfig::default() },
    )
}

fn execute_jobs(runner: &mut JobRunner, jobs: &[Job]) -> ResultCache {
    let mut cache = ResultCache::default();
    for job in jobs {
        cache.insert(job.clone(), Ok(runner.execute_job(job, &mut |_| {}).unwrap()));
    }
    cache
}

fn compute_conclusion(runner: &mut JobRunner, lesson: &Lesson) -> Conclusion {
    let trial = lesson.build_job_plan(&runner.benchmarker.get_gpu().capabilities, &ResultCache::default()).unwrap();
    let cache = execute_jobs(runner, &trial.metric_jobs);
    lesson.build_conclusion(&trial, &cache, runner.benchmarker.get_gpu()).unwrap()
}

#[test]
fn lesson_text_and_settings_keys_take_effect() {
    let lesson = load_lesson(&[]);
    assert_eq!([&*lesson.title, &*lesson.introduction], ["Guards", "A grid has whole workgroups."]);
    assert_eq!(lesson.term_pairs, [["workgroup", "block"]]);
    assert_eq!(lesson.question, "Without the guard, the excess threads…");
    assert_eq!(lesson.choices, ["do nothing", "write out of bounds"]);
    assert_eq!(lesson.correct_choice_number, 2);
    assert!(lesson.is_highlighted("if GUARD {") && !lesson.is_highlighted("return;"));
    let listings = lesson.build_listings(Language::Wgsl);
    assert_eq!([&*listings[0].title, &*listings[0].text], ["The guard", "if id.x >= params.n { return; }"]);

    let trial = lesson.build_job_plan(&Capabilities::default(), &ResultCache::default()).unwrap();
    assert_eq!(trial.experiment.plot, Plot::Sweep(SweepParameter::WorkgroupSize));
    assert_eq!(trial.experiment.metric, Metric::Throughput);
    let settings = &trial.experiment.settings;
    assert_eq!([&settings.get_workload().id, &settings.variant_id], ["add", "per-element"]);
    assert_eq!(
        (settings.problem.size, settings.launch_options.workgroup_size),
        (Extent::new_1d(1000), Some(Extent::new_1d(64)))
    );
    assert_eq!(settings.get_parameter_value(&settings.find_parameter("a").unwrap()), 3.0);
    let [first_settings, second_settings] = trial.metric_jobs.each_ref().map(|job| job.as_measured_settings().unwrap());
    assert!(!first_settings.launch_options.is_guard_enabled && first_settings.user_kernel.is_none());
    assert!(second_settings.user_kernel.as_ref().unwrap().get_text().contains("input[id.x] + params.a"));
}

#[test]
fn lesson_conclusion_keys_take_effect() {
    let mut runner = create_runner();
    let is_software = runner.benchmarker.get_gpu().info.is_software;
    let conclusion = compute_conclusion(&mut runner, &load_lesson(&[]));
    let note = if is_software { " The adapter is a CPU." } else { "" };
    assert_eq!(conclusion.result_text, format!("24 elements against 0 elements: a ratio of ∞.{note}"));
    assert_eq!(conclusion.explanation, "The guard keeps every index below `n`.");

    // With equal metrics, the claim holds only if `factor` is below 1.
    let equal_metrics = ("guard = true, kernel = \"guarded\"", "guard = false");
    let refuted_conclusion = compute_conclusion(&mut runner, &load_lesson(&[equal_metrics]));
    assert_eq!(refuted_conclusion.is_claim_confirmed, Some(false));
    assert!(
        refuted_conclusion.result_text.ends_with("most GPUs. Try a size that is not a multiple of 64."),
        "{refuted_conclusion:?}"
    );
    let confirmed_conclusion =
        compute_conclusion(&mut runner, &load_lesson(&[equal_metrics, ("factor = 2", "factor = 0.5")]));
    assert_eq!(confirmed_conclusion.is_claim_confirmed, Some(true));
}

#[test]
fn lesson_illustration_keys_take_effect() {
    let (lesson, mut runner) = (load_lesson(&[]), create_runner());
    let trial = lesson.build_job_plan(&runner.benchmarker.get_gpu().capabilities, &ResultCache::default()).unwrap();
    let cache = execute_jobs(&mut runner, &trial.illustration_jobs);
    let [warps_inspection, request_inspection, step_inspection] =
        [0, 1, 2].map(|index| cache.get_inspection(&trial.illustration_jobs[index]).unwrap());
    assert_eq!(warps_inspection.playback.group_range, 0..1);
    assert!(!step_inspection.findings.is_empty());
    let load_site = request_inspection.sites.iter().find(|site| site.format_label() == "load input").unwrap();
    let terms = Language::Wgsl.get_terms();
    let expected = [
        ("Threads", figure::build_warps_diagram(warps_inspection.sites.last().unwrap(), 0, terms)),
        ("A load", figure::build_representative_request_diagram(load_site, terms).unwrap()),
        (
            "The first finding",
            figure::build_step_diagram(&step_inspection.playback, step_inspection.playback.start_cursor, false, terms),
        ),
    ];
    let expected = expected.map(|(title, figure)| Figure { title: title.to_owned(), ..figure });
    assert!(lesson.build_illustration_figures(&trial, &cache) == expected);
}

fn load_exercise() -> Arc<Workload> {
    workloads::find_or_open_workload(&get_fixture_path("exercise.toml")).unwrap()
}

/// Returns the input and the reference output of `problem`.
fn generate_arrays(problem: &Problem) -> [Vec<u32>; 2] {
    let mut benchmarker = create_benchmarker();
    let solution_settings = Settings::new(&problem.workload).with_variant("solution");
    benchmarker.measure_settings(&Settings { problem: problem.clone(), ..solution_settings }).unwrap();
    let arrays = &benchmarker.host_arrays;
    [arrays.get_inputs()[0].to_vec(), arrays.get_expected(0).unwrap().to_vec()]
}

#[test]
fn exercise_description_keys_take_effect() {
    let workload = load_exercise();
    let exercise = workload.get_exercise().unwrap();
    assert_eq!([exercise.get_title(), &workload.formula], ["Scale", "factor × input[i]"]);
    assert_eq!(workload.description, "Multiply every element by `factor`.");
    assert_eq!(exercise.get_hints(), ["Thread `i` writes `output[i]`."]);
    assert_eq!(exercise.get_tolerance(), Some(Tolerance(0.001)));
    let size_range = workload.size_range;
    assert_eq!(
        (size_range.shape, size_range.default_size, size_range.max_length),
        (ProblemShape::Vector, Extent::new_1d(1000), 4000)
    );
    let factor = workload.find_parameter("factor").unwrap();
    assert_eq!((&*factor.description, factor.is_integer), ("The multiplier.", true));
    assert_eq!([factor.default, factor.min, factor.max], [3.0, 1.0, 9.0]);

    let requirements = exercise.get_requirements();
    assert!(requirements.forbids_findings);
    let limits = [
        requirements.max_sectors_per_request,
        requirements.max_bank_conflict_ways,
        requirements.max_loads_per_element,
        requirements.max_atomics_per_element,
        requirements.max_accesses_per_thread,
    ];
    assert_eq!(limits, [4.0, 1.0, 1.0, 0.0, 2.0].map(Some));
}

#[test]
fn exercise_array_and_script_keys_take_effect() {
    let problem = Problem::new(&load_exercise());
    let layout = problem.compute_layout().unwrap();
    assert_eq!([&*layout.inputs[0].name, &*layout.outputs[0].name], ["input", "output"]);
    assert_eq!(layout.inputs[0].word_types, [Some(ScalarType::U32)]);
    assert!(layout.outputs[0].is_zeroed);

    let [input, expected] = generate_arrays(&problem);
    assert!(input.len() == 1000 && input.is_sorted() && input[0] < input[999] && input[999] <= 100);
    assert!(input.iter().map(|value| 3 * value).eq(expected));
    assert_eq!(generate_arrays(&Problem { edge_case_number: Some(1), ..problem }), [[7; 1000], [21; 1000]]);
}

#[test]
fn exercise_kernel_keys_take_effect() {
    let mut benchmarker = create_benchmarker();
    for language in [Language::Wgsl, Language::Cuda] {
        let starter_settings = Settings { language, ..Settings::new(&load_exercise()) };
        let [starter_grade, solution_grade] = [starter_settings.clone(), starter_settings.with_variant("solution")]
            .map(|settings| {
                assert_eq!(settings.get_kernel().unwrap().detect_language(), language);
                let resolved = settings.resolve_defaults(&benchmarker.get_gpu().capabilities);
                jobs::grade_kernel(&mut benchmarker, &resolved, &mut || {}).unwrap()
            });
        assert!(starter_grade.format_reason().contains("It copies the input."), "{}", starter_grade.format_reason());
        assert!(solution_grade.failure.is_none(), "{}", solution_grade.format_reason());
    }
}
