//! Tests exercise files, and grading submissions with `gpulab check`.

use serde_json::Value;

use crate::support::*;
use gpulab::session::Session;
use gpulab::ui::{Document, StartupOptions};

/// Returns the first TOML example in `docs/exercises.md`.
fn read_example_exercise() -> String {
    let documentation = include_str!("../../../docs/exercises.md").replace("\r\n", "\n");
    documentation.split("```toml\n").nth(1).unwrap().split("```").next().unwrap().to_owned()
}

fn create_exercise_directory() -> (TestDirectory, String) {
    let directory = TestDirectory::new();
    directory.write_file("steps.toml", read_example_exercise());
    let solution_source = directory.run_gpulab("list --source steps.toml/solution").assert_exit_code(0).stdout;
    (directory, solution_source)
}

fn find_submission<'a>(grades: &'a Value, name: &str) -> &'a Value {
    let rows = grades["submissions"].as_array().unwrap();
    rows.iter().find(|row| row["name"] == name).unwrap_or_else(|| panic!("no {name} in {grades:#}"))
}

#[test]
fn check_grades_directory_of_mixed_submissions() {
    let (directory, solution_source) = create_exercise_directory();
    assert!(read_example_exercise().lines().count() < 30);
    let utf16_bytes: Vec<u8> = format!("\u{feff}{solution_source}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let cuda_source = "__global__ void k(const int* input, int* output, int n) {
        int i = blockIdx.x * blockDim.x + threadIdx.x; if (i < n) output[i] = input[i + 1] - input[i]; }";
    let infinite_loop_source =
        solution_source.replace("output[i] =", "while params.n > 0 { output[i] += 1; }\n output[i] =");
    let submissions: [(&str, Vec<u8>, Option<&str>); 17] = [
        ("plain.wgsl", solution_source.clone().into(), None),
        ("folder/lab 1/My Kernel (2).WGSL", solution_source.replace('\n', "\r\n").into(), None),
        ("notepad.wgsl.txt", utf16_bytes, None),
        ("ansi.wgsl", [b"// Gr\xf6\xdfe\n", solution_source.as_bytes()].concat(), None),
        ("=cuda.cu", cuda_source.into(), None),
        ("unguarded.wgsl", solution_source.replace("i >= params.n", "false").into(), Some("Out of bounds")),
        (
            "late.wgsl",
            solution_source.replace("i >= params.n", "i >= min(params.n, 70000)").into(),
            Some("At size 70,001"),
        ),
        (
            "backwards.wgsl",
            solution_source.replace("input[i + 1] - input[i]", "input[i] - input[i + 1]").into(),
            Some("wrong way round"),
        ),
        ("typo.wgsl", solution_source.replace("output[i]", "outptu[i]").into(), Some("does not compile: line")),
        ("endless.wgsl", infinite_loop_source.into(), Some("never ends")),
        (
            "floats.wgsl",
            solution_source.replace("array<i32>", "array<f32>").into(),
            Some("holds i32, and is declared as f32"),
        ),
        (
            "swapped.cu",
            cuda_source
                .replace("const int* input, int* output", "int* to, int* from")
                .replace("input", "from")
                .replace("output", "to")
                .into(),
            None,
        ),
        (
            "greedy.wgsl",
            (solution_source.replace("let i", "hoard[id.x] = 1; let i") + "var<workgroup> hoard: array<u32, 99999>;")
                .into(),
            Some("cannot be graded on this adapter"),
        ),
        ("empty.cu", b" \r\n".into(), Some("file is empty")),
        ("picture.wgsl", b"\x89PNG\0\0".into(), Some("not UTF-8 text")),
        ("zipped.zip", b"PK".into(), Some("unpack it")),
        ("essay/report.pdf", b"%PDF".into(), Some("no .wgsl or .cu file")),
    ];
    let unrelated_files = [("__MACOSX/._plain.wgsl", Vec::new(), None), ("README.md", Vec::new(), None)];
    for (name, bytes, _) in submissions.iter().chain(&unrelated_files) {
        let path = directory.join_path("class").join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, bytes).unwrap();
    }
    let command_output = directory.run_gpulab("check steps.toml class --json --out marks.csv --deadline 10");
    assert!(command_output.stderr.contains("README.md is not a .wgsl or .cu file"));
    let grades = command_output.parse_json_output(1);
    assert!(grades["format"] == 1 && grades["submissions"].as_array().unwrap().len() == submissions.len());
    for (file, _, reason) in &submissions {
        let row = find_submission(&grades, file.split(['/', '.']).next().unwrap());
        assert_eq!(row["passed"], reason.is_none(), "{row}");
        assert_eq!(row["kernel_ms"]["median"].is_f64(), reason.is_none(), "{row}");
        assert!(row["reason"].as_str().unwrap().contains(reason.unwrap_or("Correct in all")), "{row}");
    }
    assert_eq!(["unguarded", "late"].map(|name| &find_submission(&grades, name)["smallest_failing_size"]), [1, 70_001]);
    assert_eq!(["greedy", "typo"].map(|name| &find_submission(&grades, name)["marked"]), [false, true]);
    let csv = directory.read_text("marks.csv");
    assert!(csv.lines().count() == 1 + submissions.len() && csv.contains(",'=cuda,true,"), "{csv}");
    directory.run_gpulab("check steps.toml class/plain.wgsl").assert_exit_code(0);
}

#[test]
fn check_grades_against_workload_and_detects_latent_errors() {
    let directory = TestDirectory::new();
    directory.write_file("right.wgsl", patch_variant_source("min", "tree", "// ", "//  "));
    directory
        .write_file("skips.wgsl", patch_variant_source("min", "tree", "i < params.n", "(i < params.n && i != 64)"));
    let grades =
        directory.run_gpulab("check min right.wgsl skips.wgsl --variant tree --size 5000 --json").parse_json_output(1);
    assert!(
        find_submission(&grades, "right")["passed"] == true
            && find_submission(&grades, "skips")["smallest_failing_size"] == 65,
        "{grades}"
    );
    // This kernel reads `x` out of bounds, but its output is correct.
    directory.write_file(
        "k.wgsl",
        patch_variant_source("saxpy", "per-element", "if GUARD", "let early = x[i];\n if early > 1e30 || GUARD"),
    );
    let grades = directory.run_gpulab("check saxpy k.wgsl --json").parse_json_output(1);
    assert!(find_submission(&grades, "k")["reason"].as_str().unwrap().contains("Out of bounds"), "{grades}");

    directory.run_gpulab("check custom k.wgsl").assert_error("no reference");
    directory.run_gpulab("check saxpy gone.wgsl").assert_error("gone.wgsl");
    directory.run_gpulab("check saxpy k.wgsl --out k.wgsl").assert_error(".csv");
}

#[test]
fn subcommands_accept_exercise_file_as_workload() {
    let (directory, _) = create_exercise_directory();
    directory.run_gpulab("verify steps.toml").assert_exit_code(0);
    directory.run_gpulab("inspect steps.toml --variant solution").assert_exit_code(0);
    directory.run_gpulab("sweep steps.toml --variant solution --size 1k,4k --out s.png").assert_exit_code(0);
    // Above the reference script's size limit, the solution kernel is the reference. No CPU timing is reported.
    let results = directory.run_gpulab("run steps.toml --variant all --size 3M --json").parse_json_output(0);
    let measurements = results["results"].as_array().unwrap();
    assert_eq!(
        Vec::from_iter(measurements.iter().map(|measurement| measurement["correct"].as_bool())),
        [Some(false), Some(true)]
    );
    assert!(measurements.iter().all(|measurement| measurement["device"] == "gpu"));

    let lines_without_solution: Vec<_> =
        read_example_exercise().lines().filter(|line| !line.starts_with('+')).map(str::to_owned).collect();
    directory.write_file("unsolved.toml", lines_without_solution.join("\n"));
    directory.run_gpulab("run unsolved.toml --size 9M").assert_error("no solution to take its place");
}

#[test]
fn invalid_exercise_file_is_rejected_without_failing_submission() {
    let (directory, solution_source) = create_exercise_directory();
    directory.write_file("k.wgsl", solution_source);
    for (from, to, expected_text) in [
        ("statement", "statment", "unknown field `statment`"),
        ("\"n + 1\"", "\"m + 1\"", "the shape of `input`"),
        ("\"n + 1\"", "\"n - 1\"", "of at least 1"),
        ("\"n + 1\"", "\"n\"", "line 6, at size 1: input[1] is out of bounds"),
        ("{ output[i] = input[i + 1] -", "{ output[i] = 0.5 * input[i + 1] -", "holds integers"),
        ("for i in 0..n { output[i] = input[i + 1]", "loop { let i = 0; output[i] = input[i + 1]", "does not end"),
        ("for i in 0..n {", "for i in {", "line 6"),
        ("title", "problem = \"scan\"\ntitle", "with a `problem`"),
        ("\"i32\"", "\"int\"", "unknown variant `int`"),
        ("+    output[i] = ", "+    output[i] = 1 + ", "its solution disagrees with its reference"),
    ] {
        assert!(read_example_exercise().contains(from), "{from}");
        directory.write_file("bad.toml", read_example_exercise().replacen(from, to, 1));
        directory.run_gpulab("check bad.toml k.wgsl --size 1M").assert_error(expected_text);
    }
}

#[test]
fn session_retains_exercise_and_kernels_after_file_deletion() {
    let (directory, solution_source) = create_exercise_directory();
    let path = directory.write_file("kept.toml", read_example_exercise());
    let documents = Document::load_documents(std::slice::from_ref(&path)).unwrap();
    let data_directory = Some(directory.join_path("home"));
    let mut window =
        TestWindow::new(StartupOptions { documents, data_directory, ..create_startup_options(Session::default()) });
    window.run_frames();
    *window.get_kernel_source_mut() = solution_source;
    window.click_widget("Check");
    window.wait_for_text("Passed");
    window.get_app_state().session.write_file(&directory.join_path("s.json")).unwrap();
    std::fs::remove_file(path).unwrap();
    let command_output =
        directory.run_gpulab("screenshot --open s.json --out s.png --window 640x400").assert_exit_code(0);
    let session = Session::from_path(&directory.join_path("s.json")).unwrap();
    assert!(
        session.view_state.restore_errors.is_empty() && session.work.get_progress("kept.toml").is_done,
        "{}",
        command_output.stderr
    );
    assert_eq!(session.work.user_kernels[0].get_workload().id, "kept.toml");
}

#[test]
fn exercise_supports_in_place_array_and_f32_parameter() {
    let directory = TestDirectory::new();
    let exercise = r#"
        title = "Clip"
        statement = "Zero what is over the limit."
        knobs = [{ name = "limit", default = 0.3, range = [0, 1] }]
        inputs = [{ name = "v", type = "f32" }]
        outputs = [{ name = "v", type = "f32" }]
        reference = "for i in 0..n { if v[i] > limit { v[i] = 0; } }"
        edge_cases = [{ about = "the limit itself", script = "for i in 0..n { v[i] = limit; }" }]
        starter.cuda = """__global__ void clip(float* v, float limit, int n) {
            int i = blockIdx.x * blockDim.x + threadIdx.x;
+           if (i < n && v[i] > limit) v[i] = 0;
        }"""
    "#;
    directory.write_file("clip.toml", exercise);
    directory.run_gpulab("verify clip.toml").assert_exit_code(0);
}
