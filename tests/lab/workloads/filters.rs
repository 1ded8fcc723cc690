//! Tests user kernels that filter an image.

use image::{Rgba, RgbaImage};

use crate::support::*;
use gpulab::session::{Session, View};
use gpulab::ui::{Document, StartupOptions};
use gpulab::workloads::builtin::filters::FILTERS;

/// Creates a directory with `edge.png`, which is red in columns 0 to 19 and black from column 20.
fn create_edge_image_directory() -> TestDirectory {
    let directory = TestDirectory::new();
    let image = RgbaImage::from_fn(37, 21, |x, _| Rgba([if x < 20 { 200 } else { 0 }, 0, 0, 255]));
    image.save(directory.join_path("edge.png")).unwrap();
    directory
}

fn read_red_channel(directory: &TestDirectory, name: &str) -> [u8; 4] {
    let image = image::open(directory.join_path(name)).unwrap().into_rgba8();
    [18, 19, 20, 21].map(|x| image.get_pixel(x, 20)[0])
}

#[test]
fn starter_filters_produce_expected_pixels() {
    let directory = create_edge_image_directory();
    // The luma coefficient of red is 0.21, and the Sobel weights on each side sum to 4.
    let cases = [("colour=0", [42, 42, 0, 0]), ("radius=1", [200, 133, 67, 0]), ("gain=1", [0, 168, 168, 0])];
    for (filter, (uniform, expected)) in FILTERS.iter().zip(cases) {
        directory.write_file("k.wgsl", filter.source);
        directory.run_gpulab("blur edge.png out.png --force --kernel k.wgsl").assert_error(filter.initial_uniform.0);
        directory
            .run_gpulab(&format!("blur edge.png out.png --force --kernel k.wgsl --set {uniform}"))
            .assert_exit_code(0);
        assert_eq!(read_red_channel(&directory, "out.png"), expected, "{}", filter.name);
    }
    directory.run_gpulab("blur edge.png out.png --force --kernel k.wgsl --set gain=1 --no-guard").assert_exit_code(1);
}

#[test]
fn incompatible_filter_is_rejected_and_variant_filter_is_validated() {
    let directory = create_edge_image_directory();
    directory.write_file("k.wgsl", "fn main( {");
    directory.run_gpulab("blur edge.png out.png --kernel k.wgsl").assert_error("k.wgsl, line 1");
    directory
        .write_file("k.wgsl", build_custom_kernel(["", ""], "").replace("output: array<u32>", "output: array<vec4f>"));
    directory.run_gpulab("blur edge.png out.png --kernel k.wgsl").assert_error("one element per pixel");
    directory.write_file(
        "k.wgsl",
        build_custom_kernel(["", ""], "output[id.x] = u32(input[id.x]);")
            .replace("input: array<u32>", "input: array<f32>"),
    );
    directory.run_gpulab("blur edge.png out.png --kernel k.wgsl").assert_error("one element per pixel");
    assert!(!directory.join_path("out.png").exists());
    directory
        .write_file("k.wgsl", patch_variant_source("blur", "separable", "encode_pixel(sum)", "encode_pixel(sum.bgra)"));
    directory.run_gpulab("blur edge.png out.png --kernel k.wgsl --variant separable").assert_exit_code(1);
}

#[test]
fn starter_filter_runs_with_uniform_slider_and_exports_to_notebook() {
    let directory = create_edge_image_directory();
    let documents = Document::load_documents(&[directory.join_path("edge.png")]).unwrap();
    let mut window = TestWindow::new(StartupOptions {
        documents,
        export_directory: Some(directory.join_path("")),
        ..create_startup_options(Session::default())
    });
    assert_eq!(run_caption_commands(&directory, &window.export_item("Plot").figure.caption), 1);
    for label in ["+ Your kernel", "Sobel edges"] {
        window.click_widget(label);
    }
    window.enter_text("gain value", "1");
    window.wait_for_text("with no reference");
    let section = window.export_item("Image");
    assert_eq!(read_red_channel(&directory, "edge-sobel-edges.png"), [0, 168, 168, 0]);
    assert!(section.image_pair.is_some());
    section.figure.kernel_files.write_missing_files(&directory.join_path("")).unwrap();
    assert_eq!(run_caption_commands(&directory, &section.figure.caption), 1);
    assert_eq!(read_red_channel(&directory, "out.png"), [0, 168, 168, 0]);
    assert_eq!(run_caption_commands(&directory, &window.export_item("Plot").figure.caption), 1);
}

#[test]
fn skipped_variant_keeps_last_image_and_suggests_alternative() {
    let directory = create_edge_image_directory();
    let mut session = Session::default();
    (session.view_state.active_view, session.view_state.blur_settings.variant_id) = (View::Blur, "tiles".to_owned());
    let mut window = TestWindow::new(StartupOptions {
        documents: Document::load_documents(&[directory.join_path("edge.png")]).unwrap(),
        ..create_startup_options(session)
    });
    window.wait_for_text("within one level");
    window.enter_text("Sigma value", "40");
    window.wait_for_text("Shared tiles, sigma 3 (the last that ran)");
    window.click_link("Use “Separable”");
    window.wait_for_text("Separable, sigma 40");
}
