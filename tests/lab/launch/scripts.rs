//! Tests launch scripts.

use crate::support::*;

const PAIR_SUM_KERNEL: &str = "override WG: u32 = 64;
struct Params { count: u32 }
@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> values: array<u32>;
@group(0) @binding(2) var<storage, read_write> sums: array<u32>;
@compute @workgroup_size(WG) fn pairs(@builtin(global_invocation_id) id: vec3u) {
    let i = 2 * id.x;
    if i < params.count { sums[id.x] = values[i] + u32(i + 1 < params.count) * values[min(i + 1, params.count - 1)]; }
}
/* launch
";

/// Creates a directory whose `k.wgsl` contains `script`, starting at line 11.
fn create_script_directory(script: &str) -> TestDirectory {
    TestDirectory::with_file("k.wgsl", format!("{PAIR_SUM_KERNEL}{script}\n*/"))
}

#[test]
fn recursive_script_supports_run_sweep_and_inspect() {
    let directory = create_script_directory(
        r#"fn total(from, count) {
            let half = ceil_div(count, 2);
            let to = if half == 1 { sums } else { buffer(half) };
            dispatch("pairs", groups(half, WG), #{ values: from, sums: to, count });
            if half > 1 { total(to, half); }
        }
        total(values, n);"#,
    );
    for n in [1u32, 2, 129, 10_007] {
        directory.write_file("x.npy", encode_npy(0..n));
        directory.write_file("y.npy", encode_npy([n * (n - 1) / 2].into_iter()));
        assert_eq!(
            directory.run_gpulab("run k.wgsl --input x.npy --expect y.npy --json").parse_json_output(0)["results"][0]["correct"],
            true
        );
    }
    directory.run_gpulab("sweep k.wgsl --input x.npy --expect y.npy --workgroup 7,64 --out s.json").assert_exit_code(0);
    let sweep_report: serde_json::Value = serde_json::from_str(&directory.read_text("s.json")).unwrap();
    assert_eq!(
        sweep_report["results"].as_array().unwrap().iter().filter(|result| result["correct"] == true).count(),
        2
    );
    directory.run_gpulab("inspect k.wgsl --size 100 --length sums=1").assert_exit_code(0);
}

#[test]
fn script_errors_report_source_line() {
    for (script, expected_text) in [
        ("let x = ;", "line 11"),
        ("\ndispatch(\"pears\", 1);", "line 12, column 1: the kernel has no entry point `pears`"),
        ("dispatch(\"pairs\", groups(m, WG));", "`m` is neither"),
        ("dispatch(\"pairs\", 1, #{ cuont: 3 });", "no uniform field `cuont`"),
        ("dispatch(\"pairs\", n / 64.0);", "is not a valid grid"),
        ("loop {}", "a loop that never ends"),
        ("loop { dispatch(\"pairs\", 1); }", "a loop that never ends"),
        ("fn f(x) { f(x) } f(1);", "base case"),
        ("dispatch(\"pairs\", 1, #{ sums: buffer(1 << 40) });", "buffer"),
        ("import \"other\" as other;", "line 11"),
        ("", "dispatches nothing"),
    ] {
        create_script_directory(script).run_gpulab("run k.wgsl --size 100").assert_error(expected_text);
    }
}

#[test]
fn incorrect_result_reports_unset_uniform_field() {
    let directory = create_script_directory("dispatch(\"pairs\", 1);");
    directory.write_file("y.npy", encode_npy([1u32].into_iter()));
    assert!(
        directory
            .run_gpulab("run k.wgsl --size 2 --expect y.npy")
            .assert_exit_code(1)
            .stdout
            .contains("leaves `count` unset")
    );
}

#[test]
fn array_read_only_by_script_is_classified_as_input() {
    let directory = TestDirectory::new();
    let kernel = "@group(0) @binding(0) var<storage, read> start: array<u32>;
        @group(0) @binding(1) var<storage, read_write> cells: array<u32>;
        @compute @workgroup_size(1) fn main(@builtin(global_invocation_id) id: vec3u) { cells[id.x] += 1; }
        /* launch
        copy(start, cells);
        for pass in 0..3 { dispatch(\"main\", n); }
        */";
    directory.write_file("k.wgsl", kernel);
    directory.write_file("x.npy", encode_npy(0..10u32));
    directory.write_file("y.npy", encode_npy(3..13u32));
    assert_eq!(
        directory.run_gpulab("run k.wgsl --input x.npy --expect y.npy --json").parse_json_output(0)["results"][0]["correct"],
        true
    );
}

#[test]
fn zero_passes_copy_input_to_output() {
    let sort_settings = patch_kernel(&create_settings("sort", "1").with_variant("merge-pairs"), "runs.len()", "0");
    assert_eq!(create_benchmarker().measure_settings(&sort_settings).unwrap().validation.is_correct, Some(true));
}

#[test]
fn square_problem_defines_width_and_height() {
    let tiled_settings = create_settings("matmul", "33").with_variant("shared-tiles");
    let explicit_dimensions = patch_kernel(
        &tiled_settings,
        "[groups(n, TILE), groups(n, TILE)]",
        "[groups(width, TILE), groups(height, TILE)]",
    );
    assert_eq!(
        create_benchmarker()
            .measure_settings(&patch_kernel(&explicit_dimensions, "/* launch", "/* Launch:"))
            .unwrap()
            .validation
            .is_correct,
        Some(true)
    );
}

#[test]
fn trip_count_over_u32_max_returns_too_slow_error() {
    let slow_settings = create_settings("floyd", "4096")
        .with_variant("one-workgroup")
        .with_workgroup_size(gpulab::base::Extent::new_1d(1));
    std::assert_matches!(
        create_benchmarker().measure_settings(&slow_settings),
        Err(gpulab::base::Error::EstimatedTimeExceeded(_))
    );
}

#[test]
fn non_breaking_spaces_parse_as_whitespace() {
    let nbsp_settings = patch_kernel(&create_settings("add", "100"), " ", "\u{a0}");
    assert_eq!(create_benchmarker().measure_settings(&nbsp_settings).unwrap().validation.is_correct, Some(true));
}

/// Runs `script` with a kernel that adds `data.k` to each of 10 elements, and compares each element with `expected`.
fn run_add_kernel(script: &str, expected: f32) -> CommandOutput {
    let directory = TestDirectory::new();
    let kernel = "struct Data { k: f32, values: array<f32> }
        @group(0) @binding(0) var<storage, read_write> data: Data;
        @compute @workgroup_size(1) fn main(@builtin(global_invocation_id) id: vec3u) { data.values[id.x] += data.k; }";
    directory.write_file("k.wgsl", format!("{kernel}\n/* launch\n{script}\n*/"));
    directory.write_file("y.npy", encode_npy([expected; 10].into_iter()));
    directory.run_gpulab("run k.wgsl --expect y.npy")
}

#[test]
fn clear_uses_element_type_and_preserves_write_once_header() {
    run_add_kernel(r#"clear(data, 1); dispatch("main", n, #{ k: 8 });"#, 9.0).assert_exit_code(0);
    run_add_kernel(r#"for k in 1..3 { dispatch("main", n, #{ k }); }"#, 0.0).assert_error("set once");
}

#[test]
fn copy_only_buffer_defaults_to_32_bit_elements() {
    let copy_script = r#"let spare = buffer(n); copy(input, spare); dispatch("main", 1); copy(spare, output);"#;
    let add_settings = create_settings("add", "100").with_parameter("a", 0.0);
    let copy_settings = patch_kernel(&add_settings, r#"dispatch("main", groups(n, WG));"#, copy_script);
    assert_eq!(create_benchmarker().measure_settings(&copy_settings).unwrap().validation.is_correct, Some(true));
}

#[test]
fn empty_grid_at_small_sizes_preserves_array_roles() {
    let directory = create_script_directory(r#"dispatch("pairs", n / 2048, #{ count: 2 });"#);
    directory.write_file("x.npy", encode_npy(0..2048u32));
    directory.write_file("y.npy", encode_npy([1u32].into_iter()));
    directory.run_gpulab("run k.wgsl --input x.npy --expect y.npy").assert_exit_code(0);
}
