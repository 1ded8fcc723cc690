//! Tests managing user kernels in the GUI.

use egui::{Key, Modifiers};
use egui_kittest::kittest::Queryable;

use crate::support::*;
use gpulab::ui::{Document, StartupOptions};

fn list_kernel_names(window: &mut TestWindow) -> Vec<String> {
    window.get_app_state().session.iter_listed_kernels().map(|user_kernel| user_kernel.name.clone()).collect()
}

fn click_kernel_action(window: &mut TestWindow, kernel_name: &str, action: &str) {
    window.run_frames();
    window.0.harness.get_by_label(&format!("Actions for {kernel_name}")).click_accesskit();
    window.click_widget(action);
}

fn open_window_with_files(directory: &TestDirectory, workload: &str, file_names: &[&str]) -> TestWindow {
    let documents =
        Document::load_documents(&Vec::from_iter(file_names.iter().map(|name| directory.join_path(name)))).unwrap();
    TestWindow::new(StartupOptions {
        documents,
        export_directory: Some(directory.join_path("")),
        ..create_startup_options(create_session(workload, "1000"))
    })
}

#[test]
fn plot_shows_all_user_kernels_and_panes_show_selected_one() {
    let directory = TestDirectory::new();
    let mut window = TestWindow::new(StartupOptions {
        export_directory: Some(directory.join_path("")),
        ..create_startup_options(create_session("locality", "1000"))
    });
    window.run_kernel("good", &patch_variant_source("locality", "strided", "i = get_index(i);", ""));
    window.assert_has_curve("Strided");
    window.run_kernel("off by one", &patch_variant_source("locality", "strided", "+ 1;", "+ 2;"));
    window.wait_for_text("Every run of “off by one” gave a wrong result");
    assert!(window.has_text("“off by one”: 1,000 of 1,000 elements") && window.has_curve("good"));

    window.click_widget("good");
    window.enter_text("Size value", "2000");
    window.wait_for_text("“good”: All 2,000 elements match");
    for view in ["Device", "Bench"] {
        window.click_widget(view);
    }
    window.assert_has_curve("off by one");
    window.click_widget("Curve of off by one");
    assert!(!window.has_curve("off by one"));

    window.run_kernel("also good", &patch_variant_source("locality", "strided", "+ 1;", "+ 2 - 1;"));
    let figure = window.export_item("Plot").figure;
    assert!(figure.summary.contains("“also good”") && figure.caption.matches("--kernel").count() == 2);
    assert_eq!(run_caption_commands(&directory, &figure.caption), 1);
}

#[test]
fn copies_renames_deletes_and_restores_kernel() {
    let mut window = TestWindow::new(create_startup_options(create_session("add", "1000")));
    window.click_widget("Edit a copy");
    click_kernel_action(&mut window, "My Thread per element", "Copy");
    window.get_kernel_source_mut().push_str("// second");
    click_kernel_action(&mut window, "My Thread per element 2", "Rename");
    // A kernel name must differ from every variant id, or the kernel's results would be indistinguishable from the
    // variant's.
    window.enter_text("Kernel name", " vec4 ");
    assert_eq!(list_kernel_names(&mut window), ["My Thread per element", "vec4 2"]);
    assert!(window.get_kernel_source_mut().ends_with("// second"));
    click_kernel_action(&mut window, "vec4 2", "Delete");
    assert!(list_kernel_names(&mut window).len() == 1 && window.has_text("Edit a copy"));
    window.click_widget("Restore “vec4 2”");
    assert!(window.get_kernel_source_mut().ends_with("// second"));
}

#[test]
fn watched_kernel_preserves_both_sources_on_edit_conflict() {
    let directory = TestDirectory::new();
    directory.write_file("k.wgsl", "// one");
    let mut window = open_window_with_files(&directory, "add", &["k.wgsl"]);
    *window.get_kernel_source_mut() = "// two".to_owned();
    window.click_link("Save to it");
    assert_eq!(directory.read_text("k.wgsl"), "// two");

    *window.get_kernel_source_mut() = "// here".to_owned();
    let file = std::fs::File::options().write(true).open(directory.write_file("k.wgsl", "// outside")).unwrap();
    file.set_modified(std::time::SystemTime::UNIX_EPOCH).unwrap();
    window.wait_for_text("is kept as a copy");
    let texts: Vec<_> =
        window.get_app_state().session.iter_listed_kernels().map(|user_kernel| user_kernel.source.clone()).collect();
    assert_eq!(texts, ["// outside", "// here"]);

    click_kernel_action(&mut window, "k 2", "Save as…");
    window.0.harness.get_all_by_label("WGSL").last().unwrap().click_accesskit();
    window.wait_for_text("k-2.wgsl is watched");
    assert_eq!(directory.read_text("k-2.wgsl"), "// here");
}

#[test]
fn launch_pane_sets_arrays_and_uniforms_of_opened_file() {
    let directory = TestDirectory::new();
    let kernel = "@group(0) @binding(0) var<storage, read> numbers: array<f32>;
        @group(0) @binding(1) var<storage, read_write> scaled: array<f32>;
        @group(0) @binding(2) var<uniform> factor: f32;
        @compute @workgroup_size(64) fn main(@builtin(global_invocation_id) id: vec3u) {
            if id.x < arrayLength(&numbers) { scaled[id.x] = factor * numbers[id.x]; }
        }";
    directory.write_file("scale.wgsl", kernel);
    directory.write_file("x.npy", encode_npy((0..100).map(|x| x as f32)));
    directory.write_file("y.npy", encode_npy((0..100).map(|x| 3.0 * x as f32)));
    let mut window = open_window_with_files(&directory, "saxpy", &["scale.wgsl", "x.npy"]);
    window.wait_for_text("needs a value for factor");
    window.enter_text("factor value", "2");
    window.enter_text("Expected scaled value", &directory.join_path("y.npy").display().to_string());
    window.press_key(Modifiers::COMMAND, Key::Enter);
    window.wait_for_text("“scale”: 99 of 100 elements came out wrong");
    assert!(window.has_text("factor = 2.0, ") || window.has_text(", factor = 2.0"));
    assert!(window.has_text("files determine the size") && !window.has_text("Try dragging Size"));
    window.enter_text("factor value", "3");
    window.wait_for_text("“scale”: All 100 elements match the expected");
    assert_eq!(run_caption_commands(&directory, &window.export_item("Output").figure.caption), 1);

    std::fs::remove_file(directory.join_path("x.npy")).unwrap();
    window.click_widget("Run");
    window.wait_for_text("Cannot read");
}

#[test]
fn renames_and_removes_individual_pins() {
    let mut window = TestWindow::new(create_startup_options(create_session("add", "1000")));
    window.wait_until_idle();
    window.click_widget("Pin");
    window.enter_text("Size value", "3000");
    window.wait_until_idle();
    for label in ["Pins", "Pin this curve too"] {
        window.click_widget(label);
    }
    window.0.harness.get_all_by_label("Pin name").last().unwrap().focus();
    window.run_frames();
    window.0.harness.get_all_by_label("Pin name").last().unwrap().type_text(", larger");
    window.click_widget("Remove");
    window.wait_for_text("Pin 2, larger: ");
    assert!(!window.has_text("Pin 1: "));
}

#[test]
fn recorded_curves_are_opt_in_labeled_and_excluded_from_summary() {
    let mut session = create_session("saxpy", "1000");
    session.view_state.experiment.plot = "size".to_owned().into();
    let mut window = TestWindow::new(create_startup_options(session));
    window.wait_for_text("At size 1k the GPU");
    window.click_widget("Pause");
    window.wait_until_idle();
    let get_summary =
        |window: &TestWindow| window.list_painted_texts().into_iter().find(|text| text.contains("At size 1k the GPU"));
    let initial_summary = get_summary(&window);
    assert!(!window.has_text("Recorded elsewhere"));
    for label in ["Axes", gpulab::output::experiment::get_recorded_gpu_name().unwrap()] {
        window.click_widget(label);
    }
    window.wait_for_text("Recorded elsewhere, on NVIDIA");
    assert_eq!(get_summary(&window), initial_summary);
}

#[test]
fn remeasure_replaces_timing_and_applied_suggestion_is_dismissed() {
    let mut window = TestWindow::new(create_startup_options(create_session("add", "1000")));
    let get_first_run_ms = |window: &mut TestWindow| {
        window.wait_until_idle();
        let app_state = window.get_app_state();
        app_state
            .get_result_cache()
            .get_measurement(&app_state.get_selected_job().unwrap())
            .unwrap()
            .timing
            .first_run_ms
    };
    let initial_first_run_ms = get_first_run_ms(&mut window);
    window.click_link("Measure again");
    assert_ne!(get_first_run_ms(&mut window), initial_first_run_ms);
    assert!(window.has_text("Try switching the bounds guard"));
    window.click_widget("Bounds guard");
    window.click_widget("Bounds guard");
    assert!(!window.has_text("Try switching the bounds guard") && window.has_text("Try dragging Workgroup"));
}

#[test]
fn every_cpu_variant_shows_its_source() {
    for variant in gpulab::workloads::list_workloads().iter().flat_map(|workload| &workload.cpu_variants) {
        assert!(variant.source.contains("fn ") && variant.source.ends_with('}'), "{}", variant.title);
    }
    let mut window = TestWindow::new(create_startup_options(create_session("matmul", "16")));
    window.click_widget("CPU");
    assert!(
        window.has_text("(gemm library)")
            && window.has_text("gemm::gemm(")
            && window.has_text("a[row * n + k] * b[k * n + column]")
    );
}
