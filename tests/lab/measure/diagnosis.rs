//! Tests the diagnosis of an incorrect result: the mismatch table, the mismatch pattern and the smallest failing size.

use crate::support::*;
use gpulab::session::View;

/// Returns the source of an incorrect scan, whose loop ends when `gap` reaches the workgroup size instead of `n`.
fn build_truncated_scan_source() -> String {
    patch_variant_source("scan", "hillis-steele", "while gap < n", "while gap < min(n, WG)")
}

#[test]
fn cli_reports_mismatch_table_pattern_and_smallest_failing_size() {
    let directory = TestDirectory::new();
    directory.write_file(
        "k.wgsl",
        patch_variant_source(
            "add",
            "per-element",
            "i >= params.n",
            "i >= params.n / WG * WG && (i >= WG || i >= params.n)",
        ),
    );
    let command = "run add --size 1000 --kernel k.wgsl --dump d";
    let result = &directory.run_gpulab(&format!("{command} --json")).parse_json_output(1)["results"][0];
    assert_eq!(result["smallest_failing_size"], 65);
    let elements = &result["diagnosis"]["cells"];
    assert!(elements[0]["index"] == 959 && elements[0]["wrong"] == false && elements[1]["got"] == "never written");
    assert_eq!(elements[1]["inputs"][0][1], directory.read_array::<u32>("d/in0.npy")[960].to_string());
    let text = directory.run_gpulab(command).assert_exit_code(1).stdout;
    for expected_text in
        ["Only the last workgroup is wrong, from element 960", "Expected", "✗ never written", "to fail is 65"]
    {
        assert!(text.contains(expected_text), "{expected_text} is not in {text}");
    }
}

#[test]
fn in_place_saxpy_diagnosis_names_unbound_output() {
    let directory = TestDirectory::new();
    let run_kernel = |kernel: String| {
        directory.write_file("k.wgsl", kernel);
        directory.run_gpulab("run saxpy --size 100 --kernel k.wgsl").assert_exit_code(1).stdout
    };
    let in_place_source =
        patch_variant_source("saxpy", "per-element", "output[i] =", "y[i] =").replace("read> y", "read_write> y");
    let text = run_kernel(in_place_source);
    assert!(
        text.contains("No element was written. The result belongs in `output`, which the launch never binds"),
        "{text}"
    );
    let text = run_kernel(patch_variant_source("saxpy", "per-element", "i >= params.n", "i < params.n"));
    assert!(text.contains("No element was written.") && !text.contains("never binds"), "{text}");
}

#[test]
fn accumulated_element_is_not_reported_as_unwritten() {
    let directory = TestDirectory::new();
    directory.write_file("k.wgsl", patch_variant_source("saxpy", "per-element", "output[i] =", "output[i] +="));
    let text = directory.run_gpulab("run saxpy --size 100 --kernel k.wgsl").assert_exit_code(1).stdout;
    assert!(text.contains("100 of 100 elements came out wrong") && !text.contains("never written"), "{text}");
    assert!(text.contains("memory that nothing had written") || text.contains("Every wrong element is NaN"), "{text}");
}

#[test]
fn mismatch_table_links_to_smallest_failing_size_and_inspector() {
    let mut window = TestWindow::new(create_startup_options(create_session("scan", "5000")));
    window.run_kernel("mine", &build_truncated_scan_source());
    window.wait_for_text("Expected");
    assert!(!window.has_text("loop counters"));
    window.click_link("Go to size 258");
    window.wait_for_text("1 of 258 elements came out wrong");
    window.click_link("Step through it");
    assert_eq!(window.get_app_state().session.view_state.active_view, View::Inspect);
    assert!(window.has_text("258") && window.has_text("min(n, WG)"));
}
