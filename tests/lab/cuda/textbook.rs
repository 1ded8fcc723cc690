//! Tests textbook-style CUDA kernels, whose launch configuration is inferred from the shapes of array files.

use npyz::Order;

use super::*;

const ROW_COLUMN_DECLARATION: &str =
    "int r = blockIdx.y * blockDim.y + threadIdx.y, c = blockIdx.x * blockDim.x + threadIdx.x;";

fn create_kernel_directory(parameters: &str, body: &str) -> TestDirectory {
    TestDirectory::with_file("k.cu", format!("__global__ void k({parameters}) {{ {ROW_COLUMN_DECLARATION} {body} }}"))
}

#[test]
fn rgb_array_sets_width_and_height_and_is_inspected_per_byte() {
    let directory = create_kernel_directory(
        "unsigned char* green, const unsigned char* rgb, int width, int height",
        "if (r < height && c < width) green[r * width + c] = rgb[3 * (r * width + c) + 1];",
    );
    directory.write_file("rgb.npy", encode_shaped_npy(&[6, 10, 3], Order::C, 0..180u8));
    directory.write_file("green.npy", encode_shaped_npy(&[6, 10], Order::C, (0..60u8).map(|pixel| 3 * pixel + 1)));
    let file_arguments = "k.cu --input rgb.npy --expect green.npy";
    assert_eq!(
        directory.run_gpulab(&format!("run {file_arguments} --json")).parse_json_output(0)["results"][0]["correct"],
        true
    );
    let text = directory.run_gpulab(&format!("inspect {file_arguments}")).assert_exit_code(0).stdout;
    assert!(text.contains("No errors in 120 recorded accesses"), "{text}");
}

#[test]
fn diagnosis_names_output_not_covered_by_inferred_grid() {
    let directory = create_kernel_directory("const int* a, int* b", "if (r < 2 && c < 40) b[r * 40 + c] = a[r * 2];");
    directory.write_file("a.npy", encode_shaped_npy(&[2, 2], Order::C, [7; 4].into_iter()));
    directory.write_file("b.npy", encode_shaped_npy(&[2, 40], Order::C, [7; 80].into_iter()));
    let command = "run k.cu --input a.npy --expect b.npy --workgroup 16x16";
    let text = directory.run_gpulab(command).assert_exit_code(1).stdout;
    assert!(text.contains("inferred from the size, 2 × 2, and `b` is 40 × 2"), "{text}");
    directory.run_gpulab(&format!("{command} --groups 3x1")).assert_exit_code(0);
}
