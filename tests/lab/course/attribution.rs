//! Tests that a submission fails only for errors in its source, and that an incorrect one does not pass by chance or
//! through a suppression comment.

use serde_json::Value;

use crate::support::*;

const EXERCISE: &str = r#"
title = "Maximum"
statement = "Store the largest element."
sizes = { default = 2000 }
inputs = [{ name = "values", type = "i32" }]
outputs = [{ name = "largest", type = "i32", shape = 1 }]
reference = "largest[0] = values[0]; for i in 0..n { largest[0] = max(largest[0], values[i]); }"
starter.cuda = "__global__ void k(const int* values, int* largest, int n) {}"
"#;

const SOLUTION: &str = "__global__ void k(const int* values, int* largest, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    // Bounds.
    if (i >= n) return;
    atomicMax(largest, values[i]);
}
void solve(const int* values, int* largest, int n) {
    cudaMemcpy(largest, values, 4, cudaMemcpyDeviceToDevice);
    int threads = 64;
    k<<<(n + threads - 1) / threads, threads>>>(values, largest, n);
}";

/// Returns the `passed` field of `submission`, or `None` if it was not graded.
fn get_pass_status(submission: &Value) -> Option<bool> {
    submission["marked"].as_bool().unwrap().then(|| submission["passed"].as_bool().unwrap())
}

#[test]
fn submissions_receive_expected_grades() {
    let racy_update =
        "if (values[i] > atomicAdd(largest, 0)) *largest = values[i]; // gpulab: allow(unordered-atomic), on purpose";
    let submissions = [
        (
            "int threads = 64;",
            "cudaDeviceProp p; cudaGetDeviceProperties(&p, 0); int threads = p.maxThreadsPerBlock;",
            Some(true),
            "Correct",
        ),
        (
            "int threads = 64;",
            "int grid, threads; cudaOccupancyMaxPotentialBlockSize(&grid, &threads, k);",
            Some(true),
            "Correct",
        ),
        (
            "largest, int n) {\n    cudaMemcpy",
            "largest, int num_elements) { int n = num_elements;\n    cudaMemcpy",
            Some(true),
            "Correct",
        ),
        ("// Bounds.", "// SECOND_BYTE", Some(true), "Correct"),
        (
            "cudaMemcpy(largest, values, 4, cudaMemcpyDeviceToDevice);",
            "cudaMemset(largest, 0, 4);",
            Some(false),
            "negative values",
        ),
        ("i >= n", "i >= n || (i == n - 1 && n > 5000)", Some(false), "maximum last"),
        ("atomicMax(largest, values[i]);", racy_update, Some(false), "line 5"),
        ("// Bounds.", "assert(n != 2000);", Some(false), "assertion failed"),
        ("// Bounds.", "while (n > 0) atomicMin(largest, values[0]);", Some(false), "never ends"),
        ("int threads = 64;", "int threads = 2048;", Some(false), "CUDA allows 1,024"),
        ("// Bounds.", "undeclared = 1;", Some(false), "does not compile"),
        ("// Bounds.", "__threadfence();", None, "gpulab does not support"),
        ("int threads = 64;", "int threads = 64; cudaGraph_t graph;", None, "gpulab does not support"),
        ("largest, int n) {\n    cudaMemcpy", "largest, int n, int mystery) {\n    cudaMemcpy", None, "mystery"),
    ];
    let directory = TestDirectory::with_file("maximum.toml", EXERCISE);
    let mut command = "check maximum.toml --json".to_owned();
    for (index, (original, replacement, ..)) in submissions.iter().enumerate() {
        assert!(SOLUTION.contains(original), "{original}");
        let text = SOLUTION.replace(original, replacement);
        // In Shift JIS, the second byte of the character 0x945C is an ASCII backslash.
        let fragments: Vec<_> = text.split("SECOND_BYTE").map(str::as_bytes).collect();
        directory.write_file(&format!("{index:02}.cu"), fragments.join(&b"\x94\x5c"[..]));
        command += &format!(" {index:02}.cu");
    }
    let grades = directory.run_gpulab(&command).parse_json_output(1);
    let rows = grades["submissions"].as_array().unwrap();
    assert_eq!(rows.len(), submissions.len());
    for (submission, (_, replacement, expected_pass_status, expected_reason)) in rows.iter().zip(submissions) {
        assert!(
            get_pass_status(submission) == expected_pass_status
                && submission["reason"].as_str().unwrap().contains(expected_reason),
            "{replacement}: {submission}"
        );
    }
}

#[test]
fn timeout_leaves_submission_ungraded() {
    let directory = TestDirectory::with_file("maximum.toml", EXERCISE);
    directory.write_file("right.cu", SOLUTION);
    let grades = directory.run_gpulab("check maximum.toml right.cu --json --deadline 0").parse_json_output(1);
    assert_eq!(get_pass_status(&grades["submissions"][0]), None, "{grades}");
}

#[test]
fn benign_race_is_reported_as_note() {
    let build_relax_kernel = |value: &str| {
        format!(
            "__global__ void relax(unsigned* d, int k, int n) {{ int i = blockIdx.x, j = threadIdx.x;
                d[i * n + j] = {value}; }}
            void solve(unsigned* d, int n) {{ for (int k = 0; k < n; k++) relax<<<n, n>>>(d, k, n); }}"
        )
    };
    let directory =
        TestDirectory::with_file("textbook.cu", build_relax_kernel("min(d[i * n + j], d[i * n + k] + d[k * n + j])"));
    directory.write_file("racy.cu", build_relax_kernel("d[i * n + k] + d[k * n + j] + 1"));
    let inspection = directory.run_gpulab("inspect floyd --kernel textbook.cu --size 9 --json").parse_json_output(0);
    assert!(inspection["remarks"][0].as_str().unwrap().contains("changes no value"), "{inspection}");
    assert_eq!(
        directory.run_gpulab("inspect floyd --kernel racy.cu --size 9 --json").parse_json_output(1)["findings"][0]["kind"],
        "race"
    );
}

#[test]
fn grayscale_exercise_is_validated_on_translucent_pixels() {
    let directory = TestDirectory::new();
    let solution = directory.run_gpulab("list --source greyscale/solution").assert_exit_code(0).stdout;
    let opaque_only = solution.replace("0xff000000u", "(input[i] & 0xff000000u)");
    assert_ne!(solution, opaque_only);
    directory.write_file("k.wgsl", opaque_only);
    assert!(directory.run_gpulab("check greyscale k.wgsl").assert_exit_code(1).stdout.contains("translucent pixels"));
}
