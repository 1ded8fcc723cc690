//! Tests user kernels through the CLI.

use crate::support::*;

#[test]
fn custom_kernel_is_validated_against_expected_array() {
    let directory =
        create_custom_kernel_directory(&format!("{BOUNDS_GUARD}\noutput[id.x] = input[id.x] * 2 + params.round;"));
    // `i64` is NumPy's default integer type.
    directory.write_file("x.npy", encode_npy(0..100i32));
    directory.write_file("y.npy", encode_npy((0..100).map(|x: i32| 8 * i64::from(x) + 4)));
    let run_kernel = |extra_arguments: &str| {
        directory.run_gpulab(&format!("run custom --kernel k.wgsl --input x.npy --json {extra_arguments}"))
    };
    let correct_result = &run_kernel("--passes 3 --expect y.npy --dump d").parse_json_output(0)["results"][0];
    assert!(
        correct_result["correct"] == true
            && correct_result["size"] == 100
            && correct_result["variant"] == "custom"
            && directory.join_path("d/custom.npy").exists()
    );
    assert_eq!(run_kernel("--passes 2 --expect y.npy").parse_json_output(1)["results"][0]["mismatches"], 100);
    assert!(run_kernel("").parse_json_output(0)["results"][0]["correct"].is_null());
    run_kernel("--size 50").assert_error("100 elements");
    directory.write_file("x.npy", encode_npy([0.5f32].into_iter()));
    run_kernel("").assert_error("holds 0.5");
}

#[test]
fn custom_kernel_accepts_floats_literal_workgroup_size_and_fewer_bindings() {
    let directory = TestDirectory::new();
    let kernel = "@group(0) @binding(2) var<storage, read_write> output: array<f32>;
        @compute @workgroup_size(48) fn main(@builtin(global_invocation_id) id: vec3u) { output[id.x] = f32(id.x) / 2.0; }";
    directory.write_file("k.wgsl", kernel);
    directory.write_file("y.npy", encode_npy((0..100).map(|x| f64::from(x) / 2.0)));
    let result =
        &directory.run_gpulab("run custom --kernel k.wgsl --expect y.npy --json").parse_json_output(1)["results"][0];
    assert!(result["workgroup"] == 48 && result["mismatches"] == 0 && result["stray_writes"] == 44, "{result}");
}

#[test]
fn launch_uses_workgroup_size_declared_by_main() {
    let kernel = build_custom_kernel(
        ["@fragment fn paint() {}", "@compute @workgroup_size(256) fn other() {}"],
        &format!("{BOUNDS_GUARD} output[id.x] = 1;"),
    );
    let mut doubled_settings =
        create_settings("custom", "1000").with_user_kernel(&kernel.replace("size(WG)", "size(WG * 2)"));
    doubled_settings.problem.array_overrides.expected_outputs.insert("output".to_owned(), vec![1; 1000].into());
    let measurement = create_benchmarker().measure_settings(&doubled_settings).unwrap();
    assert_eq!(
        (measurement.validation.is_correct, measurement.workgroup_size),
        (Some(true), Some(gpulab::base::Extent::new_1d(128)))
    );
}

#[test]
fn user_kernel_is_validated_against_workload_reference() {
    let directory = TestDirectory::new();
    let source = directory.run_gpulab("list --source matmul/shared-tiles").assert_exit_code(0).stdout;
    let run_kernel = || directory.run_gpulab("run matmul --size 33 --variant shared-tiles --kernel k.wgsl --json");
    directory.write_file("k.wgsl", &source);
    let result = &run_kernel().parse_json_output(0)["results"][0];
    assert!(result["variant"] == "edited" && result["correct"] == true && result["note"].is_null());
    directory.write_file("k.wgsl", source.replace("k < TILE", "k < TILE - 1"));
    assert!(run_kernel().parse_json_output(1)["results"][0]["note"].is_null());
    directory.write_file("k.wgsl", &source);
    directory.run_gpulab("run matmul --size 33 --kernel k.wgsl").assert_exit_code(0);
}

#[test]
fn compile_errors_report_source_line() {
    let valid_source = build_custom_kernel(["", ""], &format!("{BOUNDS_GUARD}\noutput[id.x] = 1;"));
    for (from, to, expected_text) in [
        ("output[id.x] = 1;", "output[id.x] = 1 +;", "line 10, column 19"),
        ("output[id.x] = 1;", "output[id.x] = 1.5;", "line 10"),
        ("output[id.x] = 1;", "input[id.x] = 1;", "line 10"),
        ("= 1;", &format!("= t{};", " + t".repeat(30_000)), "Split it"),
        (
            "@compute @workgroup_size(WG) fn main(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_index) t: u32)",
            "fn main(id: vec3u)",
            "no entry point",
        ),
        ("@workgroup_size(WG)", "@workgroup_size(4096)", "choose at most"),
        ("output[id.x] = 1;\n}", "big[t] = 1;\n}\nvar<workgroup> big: array<u32, 100000>;", "workgroup memory"),
    ] {
        let directory = TestDirectory::new();
        // Use a byte order mark and CRLF line endings, as Notepad does.
        directory.write_file(
            "k.wgsl",
            format!("\u{feff}/* größe λ */ {}", valid_source.replace(from, to).replace('\n', "\r\n")),
        );
        directory.run_gpulab("run custom --size 100 --kernel k.wgsl").assert_error(expected_text);
    }
}

#[test]
fn runs_utf16_encoded_kernel() {
    let directory = create_custom_kernel_directory(&format!("{BOUNDS_GUARD} // größe\noutput[id.x] = 1;"));
    let text = format!("\u{feff}{}", directory.read_text("k.wgsl"));
    directory.write_file("k.wgsl", text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    directory.run_gpulab("run custom --size 100 --kernel k.wgsl").assert_exit_code(0);
}
