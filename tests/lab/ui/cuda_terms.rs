//! Tests the text that the window displays for a CUDA kernel.

use crate::support::*;

#[test]
fn labels_use_terms_of_kernel_language() {
    let mut window = TestWindow::new(create_startup_options(create_session("saxpy", "1000")));
    window.wait_for_text("1 dispatch");
    window.click_widget("CUDA");
    window.wait_for_text("1 launch");
    window.enter_text("Block value", "32");
    window.click_widget("Inspect");
    window.wait_for_text("threads of block");
    assert!(window.has_text("Launch") && !window.has_text("Dispatch") && !window.has_text("orkgroup"));
}

#[test]
fn unknown_launch_is_reported_once() {
    const MESSAGE: &str = "file has several kernels";
    let mut window = TestWindow::new(create_startup_options(create_session("custom", "1000")));
    window.run_kernel("two", "__global__ void a(int* x) { x[0] = 1; } __global__ void b(int* x) { x[0] = 2; }");
    window.wait_for_text("The launch is unknown.");
    window.wait_until_idle();
    assert_eq!(window.list_painted_texts().iter().filter(|text| text.contains(MESSAGE)).count(), 1);
}
