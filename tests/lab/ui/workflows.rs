//! Tests the main user workflows in the GUI.

use egui_kittest::kittest::Queryable;

use crate::support::*;
use gpulab::base::{Extent, units};
use gpulab::session::{Session, View};
use gpulab::ui::StartupOptions;

/// Asserts that `action` changes the pixels in the center of `window`.
#[track_caller]
fn assert_pixels_change(window: &mut TestWindow, action: impl FnOnce(&mut TestWindow)) {
    let capture_center = |window: &mut TestWindow| {
        window.wait_until_idle();
        image::imageops::crop_imm(&window.0.render_frame().unwrap(), 300, 300, 500, 800).to_image()
    };
    let initial_pixels = capture_center(window);
    action(window);
    assert!(capture_center(window) != initial_pixels);
}

#[test]
fn size_workgroup_and_guard_controls_update_results() {
    let mut window = TestWindow::new(create_startup_options(create_session("multiply", "10007")));
    assert_pixels_change(&mut window, |window| window.drag_widget("Size slider", 0.1));
    let element_count = window.get_app_state().session.view_state.experiment.settings.problem.get_length();
    assert!((1500..5000).contains(&element_count));
    window.wait_for_text(&format!("All {} elements match", units::format_count(element_count)));

    assert_pixels_change(&mut window, |window| window.drag_widget("Workgroup slider", 0.75));
    assert_eq!(
        window.get_app_state().session.view_state.experiment.settings.launch_options.workgroup_size,
        Some(Extent::new_1d(256))
    );
    window.wait_for_text("groups × 256");

    assert_pixels_change(&mut window, |window| window.0.harness.get_by_label("Bounds guard").click());
    window.wait_for_text(&format!(
        "{} out-of-bounds writes were detected",
        element_count.next_multiple_of(256) - element_count
    ));
    window.wait_for_text("excess, with no guard");
    window.wait_until_idle();
    assert!(!window.has_text("this driver"));
    window.0.harness.get_by_label("Would my own program show this?").click();
    window.wait_for_text("this driver");
}

#[test]
fn workgroup_aligned_size_passes_unguarded_and_suggests_failing_size() {
    let mut window = TestWindow::new(create_startup_options(create_session("multiply", "1000")));
    window.click_widget("Bounds guard");
    window.enter_text("Size value", "1,024");
    window.wait_for_text("No out-of-bounds writes");
    window.0.harness.get_by_label("Try size 1,025").click();
    window.wait_for_text("63 out-of-bounds writes");
    window.enter_text("Size value", "lots");
    window.wait_for_text("is not a size");
    assert_eq!(window.get_app_state().session.view_state.experiment.settings.problem.get_length(), 1025);
}

#[test]
fn sliders_and_toggles_accept_keyboard_input() {
    let mut window = TestWindow::new(create_startup_options(create_session("multiply", "1000")));
    for (label, key) in [("Workgroup slider", egui::Key::ArrowRight), ("Bounds guard", egui::Key::Space)] {
        window.0.harness.get_by_label(label).focus();
        window.run_frames();
        window.0.harness.key_press(key);
        window.run_frames();
    }
    let settings = &window.get_app_state().session.view_state.experiment.settings;
    assert_eq!(
        (settings.launch_options.workgroup_size, settings.launch_options.is_guard_enabled),
        (Some(Extent::new_1d(96)), false)
    );
}

#[test]
fn sigma_slider_blurs_image_and_disabling_guard_corrupts_it() {
    let mut session = Session::default();
    session.view_state.active_view = View::Blur;
    let mut window = TestWindow::new(create_startup_options(session));
    assert_pixels_change(&mut window, |window| window.drag_widget("Sigma slider", 0.15));
    window.wait_for_text("within one level");
    assert_pixels_change(&mut window, |window| window.click_widget("Difference"));
    window.click_widget("Bounds guard");
    window.wait_for_text("excess threads outside the image");
}

#[test]
fn num_add_mul_defaults_to_workload_comparison_plot() {
    let mut window = TestWindow::new(create_startup_options(create_session("add", "1000")));
    window.click_widget("Workload");
    window.click_widget("num-add-mul");
    window.wait_for_text("(real branch)” this is");
    window.wait_until_idle();
    assert!(window.list_painted_texts().iter().filter(|text| text.starts_with("idx-add-mul, ")).count() == 3);
}

#[test]
fn pause_stops_measurement_and_idle_window_requests_no_repaint() {
    let mut window = TestWindow::new(create_startup_options(create_session("add", "1000")));
    window.click_widget("Pause");
    window.enter_text("Size value", "777");
    window.wait_until_idle();
    assert!(!window.list_painted_texts().concat().contains("All 777"));
    window.click_widget("Resume");
    window.wait_for_text("All 777 elements");
    window.wait_until_idle();
    assert!(window.0.harness.try_run().is_ok() && !window.0.harness.ctx.has_requested_repaint());
}

#[test]
fn plot_export_does_not_overwrite_existing_file() {
    let directory = TestDirectory::new();
    directory.write_file("add-workgroup.png", "mine");
    let mut window = TestWindow::new(StartupOptions {
        export_directory: Some(directory.join_path("")),
        ..create_startup_options(create_session("add", "1000"))
    });
    window.wait_until_idle();
    window.click_widget("Export…");
    window.click_widget("PNG");
    window.wait_for_text("add-workgroup-2.png");
    assert!(
        image::open(directory.join_path("add-workgroup-2.png")).is_ok()
            && directory.read_text("add-workgroup.png") == "mine"
    );
    window.click_widget("Export…");
    window.click_widget("Copy");
    window.wait_for_text("Copied the figure");
}

#[test]
fn user_kernel_shows_errors_and_is_saved_before_explicit_run() {
    let directory = TestDirectory::new();
    let mut window = TestWindow::new(StartupOptions {
        data_directory: Some(directory.join_path("home")),
        ..create_startup_options(create_session("multiply", "1000"))
    });
    window.click_widget("Edit a copy");
    let replace_source_text = |window: &mut TestWindow, from: &str, to: &str| {
        *window.get_kernel_source_mut() = window.get_kernel_source_mut().replace(from, to)
    };
    replace_source_text(&mut window, "{ return; }", "{ retur; }");
    window.wait_for_text("Line 8, column");
    replace_source_text(&mut window, "if GUARD && i >= params.n { retur; }", "");
    window.wait_until_idle();
    assert!(window.has_text("has not run yet") && !window.has_text("elements match"));

    window.click_widget("Run");
    assert!(
        !Session::from_path(&directory.join_path("home/session.json"))
            .unwrap()
            .get_selected_kernel()
            .unwrap()
            .source
            .contains("retur;")
    );
    window.wait_for_text("“My Thread per element”: 24 out-of-bounds writes");
    window.assert_has_curve("My Thread per element");
    window.click_widget("Inspect");
    window.wait_for_text("Out of bounds, line 9");
}

#[test]
fn watched_file_reloads_and_child_timeout_preserves_source() {
    let directory = TestDirectory::new();
    let path = directory.write_file("k.wgsl", "// first");
    let mut options = StartupOptions {
        documents: gpulab::ui::Document::load_documents(&[path]).unwrap(),
        ..create_startup_options(create_session("custom", "1000"))
    };
    options.child_config.timeout = std::time::Duration::ZERO;
    let mut window = TestWindow::new(options);
    window.wait_for_text("// first");
    let kernel = build_custom_kernel(["// second", ""], "");
    let file = std::fs::File::options().write(true).open(directory.write_file("k.wgsl", &kernel)).unwrap();
    file.set_modified(std::time::SystemTime::UNIX_EPOCH).unwrap();
    window.wait_for_text("// second");
    window.click_widget("Run");
    window.wait_for_text("exceeded its timeout");
    assert_eq!(*window.get_kernel_source_mut(), kernel);
}

#[test]
fn device_view_measures_ceilings() {
    let mut window = TestWindow::new(create_startup_options(create_session("add", "1000")));
    window.click_widget("Device");
    for expected_text in ["Largest workgroup", "Upload by write_buffer", "memory-bound below", "saxpy"] {
        window.wait_for_text(expected_text);
    }
}

#[test]
fn validation_result_is_marked_stale_after_kernel_changes() {
    let mut window = TestWindow::new(create_startup_options(create_session("multiply", "1000")));
    for label in ["Edit a copy", "Run"] {
        window.click_widget(label);
    }
    window.wait_for_text("“My Thread per element”: All 1,000 elements match");
    assert!(window.has_text("✓"));
    window.get_kernel_source_mut().clear();
    window.wait_for_text("before your latest changes");
    assert!(!window.has_text("✓"));
    window.enter_text("Size value", "2000");
    window.wait_for_text("before your latest changes: All 2,000 elements match");
    window.click_widget("Thread per element");
    window.wait_for_text("All 2,000 elements match");
    assert!(window.has_text("✓") && !window.has_text("latest changes"));
}

#[test]
fn code_pane_shows_effective_override_values() {
    let mut window = TestWindow::new(create_startup_options(create_session("multiply", "1000")));
    window.enter_text("Workgroup value", "192");
    window.click_widget("Bounds guard");
    assert!(window.has_text("override WG: u32 = 192;") && window.has_text("override GUARD: bool = false;"));
    window.click_widget("Edit a copy");
    assert!(window.has_text("runs as 192") && window.has_text("runs as false"));
}
