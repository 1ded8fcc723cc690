//! Tests that the commands in a figure's caption run unmodified and contain no directory path.

use crate::support::*;
use gpulab::session::View;
use gpulab::ui::StartupOptions;

#[test]
fn every_view_exports_runnable_caption_commands() {
    let directory = TestDirectory::new();
    let mut window = TestWindow::new(StartupOptions {
        export_directory: Some(directory.join_path("")),
        ..create_startup_options(create_session("multiply", "1000"))
    });
    for label in ["Edit a copy", "Run"] {
        window.click_widget(label);
    }
    window.wait_until_idle();
    window.click_widget("Pin");
    window.enter_text("Size value", "3000");
    window.get_kernel_source_mut().push_str("// A second version.");
    window.click_widget("Run");
    let plot_caption = window.export_item("Plot").figure.caption;
    assert!(
        run_caption_commands(&directory, &plot_caption) == 3 && plot_caption.matches("--kernel").count() == 2,
        "{plot_caption}"
    );
    assert!(["figure", "figure-2", "pin-1"].iter().all(|name| directory.join_path(&format!("{name}.png")).exists()));
    assert_eq!(run_caption_commands(&directory, &window.export_item("Output").figure.caption), 1);

    window.click_widget("Inspect");
    window.wait_until_idle();
    window.click_widget("Memory");
    let request_caption = window.export_item("Request").figure.caption;
    assert!(
        run_caption_commands(&directory, &request_caption) == 1 && request_caption.contains("--kernel"),
        "{request_caption}"
    );
    window.get_app_state().session.view_state.active_view = View::Device;
    assert_eq!(run_caption_commands(&directory, &window.export_item("Roofline").figure.caption), 1);
}

#[test]
fn cli_captions_omit_directory_paths() {
    let directory = create_custom_kernel_directory(&format!("{BOUNDS_GUARD} output[id.x] = 1;"));
    let [kernel_path, output_path] = ["k.wgsl", "a.json"].map(|name| directory.join_path(name).display().to_string());
    directory
        .run_gpulab(&format!("sweep custom --size 1k,2k --kernel {kernel_path} --out={output_path}"))
        .assert_exit_code(0);
    let files = gpulab::measure::ResultFile::read_files(&[output_path.into()]).0;
    assert_eq!(run_caption_commands(&directory, &files[0].1.format_caption(true)), 1);
    assert_eq!(
        run_caption_commands(
            &directory,
            &gpulab::output::export::Exportable::from_result_files(&files).unwrap().figure.caption
        ),
        1
    );
}
