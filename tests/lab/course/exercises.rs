//! Tests the built-in exercises and their order in the course.

use egui_kittest::kittest::Queryable;

use crate::support::*;
use gpulab::course::{self, CoursePage, Lesson};
use gpulab::jobs::Grade;
use gpulab::launch::Language;
use gpulab::measure::Benchmarker;
use gpulab::session::{Session, View};
use gpulab::ui::StartupOptions;
use gpulab::workloads::exercise::kernels::SOLUTION_ID;
use gpulab::workloads::{self, Settings, exercise};

/// Each case is an exercise id, a fragment of its solution, the replacement, and text expected in the failure reason.
#[rustfmt::skip]
const SOLUTION_MUTATIONS: &[(&str, &str, &str, &str)] = &[
    ("first-map", "input[i] + 10", "input[i]", "adds nothing"),
    ("first-map", "input[i] + 10", "i + 10", "to the index"),
    ("stay-inside", "i >= params.n", "i > params.n", "Out of bounds"),
    ("stay-inside", "i >= params.n", "i + 1 >= params.n", "no thread stores to it"),
    ("two-inputs", "params.a * x[i] + y[i]", "x[i] + params.a * y[i]", "multiplies `y`"),
    ("two-inputs", "params.a * x[i]", "2 * x[i]", "hard-coded 2"),
    ("two-inputs", "i >= params.n", "false", "Out of bounds"),
    ("whole-grid", "params.n - 1 - i", "params.n - i", "Out of bounds"),
    ("whole-grid", "* WG + t", "+ t", "Data race"),
    ("grid-stride", "i += step", "i += WG", "Data race"),
    ("grid-stride", "i < params.n", "i <= params.n", "Out of bounds"),
    ("outer-sum", "row * n + column", "column * n + row", "Transposed"),
    ("outer-sum", "row >= n || column >= n", "row * n + column >= n * n", "Out of bounds"),
    ("greyscale", "30 * red + 59 * green + 11 * blue", "11 * red + 59 * green + 30 * blue", "Red and blue are swapped"),
    ("greyscale", "0xff000000u | ", "", "Alpha is 0"),
    ("greyscale", "y >= params.height", "false", "Out of bounds"),
    ("stencil", "i > 0", "i >= 0", "Out of bounds"),
    ("stencil", "i + 1 < params.n", "i < params.n", "Out of bounds"),
    ("convolution", "sum += ", "sum = ", "Only the last product"),
    ("convolution", "i + k >= params.n", "false", "Out of bounds"),
    ("coalesce", "bias[column]", "bias[row]", "by the row"),
    ("coalesce", "row >= n || ", "", "Out of bounds"),
    ("barrier", "workgroupBarrier();", "", "Data race"),
    ("barrier", "- tile[0]", "- input[i - t]", "global loads per element"),
    ("shared-tile", "workgroupBarrier();", "", "Data race"),
    ("shared-tile", "index < params.n", "true", "Out of bounds"),
    ("bank-conflicts", "TILE + 1", "TILE + 2", "bank conflict"),
    ("bank-conflicts", "workgroupBarrier();", "", "Data race"),
    ("tree-sum", "gap > 0", "gap > 1", "last step is missing"),
    ("tree-sum", "workgroupBarrier();", "", "Data race"),
    ("tree-sum", "t < gap", "true", "Out of bounds"),
    ("lost-counts", "&output[0], 1)", "&output[0], input[i])", "adds the even values up"),
    ("lost-counts", "i >= params.n", "false", "Out of bounds"),
    ("total", "workgroupBarrier();", "", "Data race"),
    ("total", "t < gap", "true", "Out of bounds"),
    ("dot-product", "x[i] * y[i]", "x[i]", "sums `x` alone"),
    ("dot-product", "i < params.n", "true", "Out of bounds"),
    ("dot-product", "workgroupBarrier();", "", "Data race"),
    ("count-values", "input[i] * params.bins / 10001", "input[i] / 10001 * params.bins", "divides before it multiplies"),
    ("count-values", "i >= params.n", "false", "Out of bounds"),
    ("own-bins", "&own[bin], 1", "&output[bin], 1", "global atomics per element"),
    ("own-bins", "t < params.bins", "true", "Out of bounds"),
    ("workgroup-scan", "workgroupBarrier(); // All reads are done.", "", "Data race"),
    ("workgroup-scan", "output[i] = tile[t]", "output[i] = tile[t] - input[i]", "exclusive scan"),
    ("whole-scan", "tile[t] - value", "tile[t]", "inclusive scan"),
    ("whole-scan", "output[i] += starts", "output[i] += 0 * starts", "lacks the sum of the tiles"),
    ("compaction", "places[i] - 1", "places[i]", "Out of bounds"),
    ("compaction", "input[i] > 0", "input[i] >= 0", "zeros, which are not positive"),
    ("matrix-vector", "a[row * n + k]", "a[k * n + row]", "down a column"),
    ("matrix-vector", "t == 0", "true", "Data race"),
    ("matrix-product", "b[k * n + column]", "b[column * n + k]", "along a row of `b`"),
    ("matrix-product", "a[row * n + k] * b[k * n + column]", "b[row * n + k] * a[k * n + column]", "b times a"),
    ("tiled-product", "workgroupBarrier(); // All tile reads are done.", "", "Data race"),
    ("tiled-product", "row < n && start + x < n", "row < n", "Out of bounds"),
    ("merge", "b[i] + 1", "b[i]", "equal elements in both arrays"),
    ("merge", "i >= params.n", "false", "Out of bounds"),
    ("merge-passes", "middle, true", "middle, false", "keys of 0"),
    ("merge-passes", "min(middle + run, params.n)", "middle + run", "Out of bounds"),
    ("shortest-paths", "k in 0..n", "k in 0..1", "Only round 0"),
    ("shortest-paths", "via < paths[i]", "via > paths[i]", "Data race"),
];

/// Converts a WGSL fragment from `SOLUTION_MUTATIONS` to the equivalent CUDA fragment.
fn convert_fragment_to_cuda(wgsl: &str) -> String {
    let replacements = [("params.", ""), ("workgroupBarrier", "__syncthreads"), ("k in 0..", "k = 0; k < ")];
    replacements.iter().fold(wgsl.to_owned(), |text, (from, to)| text.replace(from, to))
}

fn grade_kernel(benchmarker: &mut Benchmarker, settings: &Settings) -> Grade {
    gpulab::jobs::grade_kernel(benchmarker, &settings.resolve_defaults(&benchmarker.get_gpu().capabilities), &mut || {})
        .unwrap()
}

fn assert_exercise_grades(language: Language) {
    let (mut benchmarker, mut failures) = (create_benchmarker(), Vec::new());
    for workload in exercise::library::list_built_in_exercises() {
        let starter_settings = Settings { language, ..Settings::new(workload) };
        let solution_settings = starter_settings.with_variant(SOLUTION_ID);
        assert_eq!(solution_settings.get_kernel().unwrap().detect_language(), language);
        let (id, solution_grade) = (&workload.id, grade_kernel(&mut benchmarker, &solution_settings));
        assert!(
            solution_grade.failure.is_none() && solution_grade.timing.is_some(),
            "{id}: {}",
            solution_grade.format_reason()
        );
        let starter_grade = grade_kernel(&mut benchmarker, &starter_settings);
        assert!(
            starter_grade.failure.as_ref().is_some_and(|failure| failure.case.is_some()),
            "{id}: {}",
            starter_grade.format_reason()
        );

        let mutations: Vec<_> = SOLUTION_MUTATIONS.iter().filter(|mutation| mutation.0 == id).collect();
        assert!(mutations.len() >= 2, "{id}");
        for (_, from, to, expected_text) in mutations {
            let [from, to] = [from, to]
                .map(|text| if language.is_wgsl() { text.to_string() } else { convert_fragment_to_cuda(text) });
            let grade = grade_kernel(&mut benchmarker, &patch_kernel(&solution_settings, &from, &to));
            if grade.failure.is_none() || !grade.format_reason().contains(expected_text) {
                failures.push(format!("{id}, `{from}` as `{to}`: {}", grade.format_reason()));
            }
        }
    }
    assert!(failures.is_empty(), "{failures:#?}");
}

#[test]
fn wgsl_solutions_pass_and_starters_and_mutations_fail() {
    assert_exercise_grades(Language::Wgsl);
}

#[test]
fn cuda_solutions_pass_and_starters_and_mutations_fail() {
    assert_exercise_grades(Language::Cuda);
}

#[test]
fn course_lists_each_page_once_and_primer_kernel_passes() {
    let pages: Vec<_> = course::load_chapters().unwrap().into_iter().flat_map(|chapter| chapter.pages).collect();
    let (lessons, exercise_directory) =
        (Lesson::load_built_in_lessons().unwrap(), concat!(env!("CARGO_MANIFEST_DIR"), "/assets/exercises"));
    assert_eq!(
        exercise::library::list_built_in_exercises().len(),
        std::fs::read_dir(exercise_directory).unwrap().count()
    );
    let exercises = exercise::library::list_built_in_exercises().iter().map(|exercise| exercise.id.as_str());
    let mut expected_ids: Vec<_> =
        lessons.iter().map(|lesson| &*lesson.id).chain(exercises).chain([course::PRIMER_ID]).collect();
    let mut course_ids: Vec<_> = pages.iter().map(CoursePage::get_id).collect();
    expected_ids.sort_unstable();
    course_ids.sort_unstable();
    assert_eq!(expected_ids, course_ids);

    let CoursePage::Primer(primer) = &pages[0] else { panic!("expected `pages[0]` to be `CoursePage::Primer`") };
    let primer_settings =
        Settings::new(&workloads::find_workload("stay-inside").unwrap()).with_user_kernel(&primer.kernel_source);
    assert!(grade_kernel(&mut create_benchmarker(), &primer_settings).failure.is_none());
}

#[test]
fn printed_starter_kernel_runs_on_its_workload() {
    let directory = TestDirectory::new();
    for id in ["saxpy", "histogram", "matmul", "scan", "sort"] {
        directory
            .write_file("k.wgsl", directory.run_gpulab(&format!("list --exercise {id}")).assert_exit_code(0).stdout);
        directory.run_gpulab(&format!("run {id} --size 33 --kernel k.wgsl")).assert_exit_code(1);
    }
    directory.run_gpulab("list --exercise min").assert_error("min has no exercise");
}

#[test]
fn exercise_workflow_completes_and_persists_across_restart() {
    let directory = TestDirectory::new();
    let open_window = |session| {
        TestWindow::new(StartupOptions {
            data_directory: Some(directory.join_path("home")),
            session,
            ..create_startup_options(Session::default())
        })
    };
    let mut window = open_window(None);
    for label in ["Lessons", "Which thread am I?", "Check"] {
        window.click_widget(label);
    }
    window.wait_for_text("At size 65: Data race");
    window.click_widget("Step through it at size 65");
    window.wait_for_text("Data race, line 8");
    window.click_widget("Bench");
    assert!(!window.list_painted_texts().iter().any(|text| text.contains("group.x * WG + t")));
    window.click_link("Back to the exercise");

    window.click_widget("Show a hint");
    assert!(window.has_text("Workgroup 0 should take") && !window.has_text("the number of workgroups before it"));
    *window.get_kernel_source_mut() = window.get_kernel_source_mut().replace("let i = t;", "let i = WG * group.x + t;");
    window.wait_for_text("Before your latest changes");
    window.click_widget("Check");
    window.wait_for_text("Passed");
    window.click_widget("CUDA");
    assert!(
        window.get_kernel_source_mut().contains("__global__")
            && !window.has_text("Passed")
            && !window.has_text("blockIdx.x * WG")
    );
    window.click_widget("Show the solution");
    window.wait_for_text("blockIdx.x * WG + t");
    window.0.harness.get_by_label("WGSL").click();
    window.run_frames();
    drop(window);

    let mut window = open_window(None);
    window.wait_for_text("Workgroup 0 should take");
    let session = &window.get_app_state().session;
    assert!(session.view_state.active_view == View::Lessons && session.work.get_progress("whole-grid").is_done);
    assert!(window.get_kernel_source_mut().contains("WG * group.x + t"));
    window.click_link("Start again");
    assert!(window.get_kernel_source_mut().contains("let i = t;"));
    assert!(
        window
            .get_app_state()
            .session
            .iter_listed_kernels()
            .any(|user_kernel| user_kernel.source.contains("WG * group.x + t"))
    );
}

#[test]
fn edge_case_failure_opens_inspector_with_failing_input() {
    let mut window = TestWindow::new(create_startup_options(Session::default()));
    for label in ["Lessons", "Merging in parallel"] {
        window.click_widget(label);
    }
    *window.get_kernel_source_mut() = patch_variant_source("merge", SOLUTION_ID, "b[i] + 1", "b[i]");
    window.click_widget("Check");
    window.wait_for_text("on an input with equal elements");
    window.click_widget("Step through it");
    window.wait_for_text("The input has equal elements in both arrays.");
    window.wait_for_text("Wrong result");
}
