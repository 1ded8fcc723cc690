//! Tests that validation detects incorrect kernels and reports the actual cause.

use crate::support::*;
use gpulab::measure::{Benchmarker, TimeBudget};
use gpulab::output::figure;
use gpulab::workloads::Settings;

fn summarize_output(settings: &Settings) -> String {
    figure::build_output_figure(&create_benchmarker().measure_settings(settings).unwrap()).unwrap().summary
}

#[test]
fn edge_case_inputs_expose_errors_missed_by_random_input() {
    let tree_settings = create_settings("min", "100003").with_variant("tree");
    for (base_settings, from, to, expected_text) in [
        (&tree_settings, "i < params.n", "i < params.n / WG * WG", "the minimum at index 100,002"),
        (&tree_settings, "i < params.n", "(i < params.n && i > 0)", "the minimum at index 0"),
        (&tree_settings, "i < params.n", "(i < params.n && i != WG)", "the minimum at index 256"),
        (
            &create_settings("sort", "500"),
            "input[left] <= input[right])",
            "input[left] <= input[right] && input[left] != 0)",
            "equal keys",
        ),
        (&create_settings("blur", "40x30"), "stored.a + 255e-9", "255.0", "translucent pixels"),
    ] {
        let message = summarize_output(&patch_kernel(base_settings, from, to));
        assert!(message.starts_with("It is wrong on an input with") && message.contains(expected_text), "{message}");
    }
    assert!(summarize_output(&patch_kernel(&tree_settings, "// The same", "// My")).contains("matches the CPU's"));
}

#[test]
fn summary_cites_guard_only_if_enabling_it_fixes_output() {
    let unguarded_settings = disable_guard(create_settings("min", "1000").with_variant("tree"));
    assert!(summarize_output(&unguarded_settings).contains("Threads past the end"));
    assert!(
        summarize_output(&patch_kernel(&unguarded_settings, "// The same", "// My")).contains("Threads past the end")
    );
    assert!(
        !summarize_output(&patch_kernel(&unguarded_settings, "value = input[i]", "value = input[i] / 2"))
            .contains("past the end")
    );
}

#[test]
fn summary_reports_unwritten_elements() {
    let run_kernel = |body: &str| {
        create_custom_kernel_directory(body)
            .run_gpulab("run custom --kernel k.wgsl --size 100")
            .assert_exit_code(0)
            .stdout
    };
    assert!(run_kernel("if params.n == 0 { output[0] = 1; }").contains("No element was written"));
    assert!(run_kernel("if id.x < 40 { output[id.x] = 1; }").contains("60 were never written"));
}

#[test]
fn floats_are_compared_elementwise_within_tolerance() {
    let directory = TestDirectory::new();
    let kernel = build_custom_kernel(["", ""], &format!("{BOUNDS_GUARD} output[id.x] = sqrt(input[id.x]) * 1.001;"));
    directory.write_file("k.wgsl", kernel.replace("array<u32>", "array<f32>"));
    let inputs = [-1.0f32, 1.0, 4.0, 1e18];
    directory.write_file("x.npy", encode_npy(inputs.into_iter()));
    directory.write_file("y.npy", encode_npy(inputs.into_iter().map(f32::sqrt)));
    let run_kernel = |extra_arguments| {
        directory
            .run_gpulab(&format!("run custom --kernel k.wgsl --input x.npy --expect y.npy --json {extra_arguments}"))
    };
    assert_eq!(run_kernel("").parse_json_output(1)["results"][0]["mismatches"], 3);
    assert_eq!(run_kernel("--tolerance 0.01").parse_json_output(0)["results"][0]["correct"], true);
}

#[test]
fn output_is_reinitialized_before_every_timed_run() {
    let directory = create_custom_kernel_directory(&format!("{BOUNDS_GUARD} output[id.x] += 1;"));
    directory.run_gpulab("run k.wgsl --size 10 --zero output --dump d").assert_exit_code(0);
    assert_eq!(directory.read_array::<u32>("d/output.npy"), [1; 10]);

    // The GPU buffer holds the output of the last timed run, which reveals that run's initial values.
    let mut increment_settings = create_settings("custom", "10").with_user_kernel(&directory.read_text("k.wgsl"));
    increment_settings.problem.array_overrides.inputs.insert("output".to_owned(), vec![5; 10].into());
    let mut benchmarker = Benchmarker::new(open_gpu(), TimeBudget::TERMINAL);
    assert!(benchmarker.measure_settings(&increment_settings).unwrap().timing.kernel_ms.sample_count > 2);
    assert_eq!(benchmarker.host_arrays.get_output(0), [6; 10]);
    let buffer = build_plan(&increment_settings, &benchmarker.get_gpu().capabilities)
        .unwrap()
        .plan
        .find_output_buffer(0)
        .unwrap();
    assert_eq!(benchmarker.engine.read_buffer(buffer, 0..10).unwrap(), [6; 10]);
}

#[test]
fn stale_output_does_not_pass_validation() {
    let (mut benchmarker, settings) = (create_benchmarker(), create_settings("add", "1000"));
    assert_eq!(benchmarker.measure_settings(&settings).unwrap().validation.is_correct, Some(true));
    assert_eq!(
        benchmarker
            .measure_settings(&patch_kernel(&settings, "output[i] = input[i] + params.a;", ""))
            .unwrap()
            .validation
            .mismatch_count,
        1000
    );
}
