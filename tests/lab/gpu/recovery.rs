//! Tests recovery from exhausted GPU memory and from device loss.

use crate::support::*;
use gpulab::base::Error;
use gpulab::plan::Buffer;
use gpulab::session::Session;
use gpulab::ui::StartupOptions;

#[test]
fn benchmarker_recovers_from_gpu_out_of_memory() {
    let mut benchmarker = create_benchmarker();
    // The buffers are never written, so a software adapter exhausts only its address space.
    let word_count = (benchmarker.get_gpu().device.limits().max_buffer_size.min(1 << 30) / 4) as usize;
    let buffer = Buffer { word_count, ..Buffer::default() };
    assert_eq!(benchmarker.engine.load_buffers(&vec![buffer; 200_000]), Err(Error::OutOfMemory));
    assert_eq!(
        benchmarker.measure_settings(&create_settings("add", "1000")).unwrap().validation.is_correct,
        Some(true)
    );
}

#[test]
fn device_loss_is_reported_and_session_is_saved() {
    let directory = TestDirectory::new();
    let mut window = TestWindow::new(StartupOptions {
        data_directory: Some(directory.join_path("home")),
        ..create_startup_options(Session::default())
    });
    window.click_widget("Edit a copy");
    window.get_app_state().gpu.device.destroy();
    window.get_app_state().session.view_state.experiment.settings.problem.seed = 5;
    window.wait_for_text("GPU stopped responding");
    drop(window);
    let saved_session = Session::from_path(&directory.join_path("home/session.json")).unwrap();
    assert!(
        saved_session.get_selected_kernel().is_some() && saved_session.view_state.experiment.settings.problem.seed == 5
    );
}
