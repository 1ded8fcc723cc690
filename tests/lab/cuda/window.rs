//! Tests CUDA kernels in the GUI.

use crate::support::*;
use gpulab::ui::{Document, StartupOptions};

#[test]
fn language_toggle_shows_cuda_kernel_and_edited_copy_runs() {
    let mut window = TestWindow::new(create_startup_options(create_session("saxpy", "1000")));
    window.click_widget("CUDA");
    window.wait_for_text("__global__ void");
    window.click_widget("As WGSL");
    window.wait_for_text("@builtin(workgroup_id) blockIdx");
    window.click_widget("Edit a copy");
    *window.get_kernel_source_mut() = window.get_kernel_source_mut().replace("+ y[i]", "- y[i]");
    window.click_widget("Run");
    window.wait_for_text("Step through it in Inspect");
}

#[test]
fn previous_workgroup_setting_does_not_override_host_launch() {
    let mut session = create_session("custom", "1000");
    session.view_state.experiment.settings.launch_options.workgroup_size = Some(gpulab::base::Extent::new_1d(32));
    let mut window = TestWindow::new(create_startup_options(session));
    window.run_kernel("program", "__global__ void k(int* a) { a[threadIdx.x] = 1; } int main() { k<<<1, 77>>>(0); }");
    window.wait_for_text("1 block of 77");
}

#[test]
fn opened_file_selects_first_kernel_and_prints_to_output_pane() {
    let directory = TestDirectory::new();
    let path = directory.write_file(
        "two.cu",
        "__global__ void a() {}\n__global__ void second() { if (threadIdx.x == 3) printf(\"I am %d\\n\", threadIdx.x); }",
    );
    let documents = Document::load_documents(&[path]).unwrap();
    let mut window =
        TestWindow::new(StartupOptions { documents, ..create_startup_options(create_session("saxpy", "1000")) });
    window.wait_for_text("a: 1 block");
    window.click_widget("Choose");
    window.click_widget("second");
    window.click_widget("Run");
    window.wait_for_text("I am 3");
}
