//! Tests launching, validating and inspecting CUDA files.

use gpulab::launch::Language;

use super::*;

fn create_cuda_settings(workload: &str, variant: &str, size: &str) -> Settings {
    create_settings(workload, size)
        .with_variant(variant)
        .clone_and_modify(|settings| settings.language = Language::Cuda)
}

#[test]
fn guard_and_block_size_apply_to_cuda_kernel() {
    let measurement = create_benchmarker()
        .measure_settings(
            &disable_guard(create_cuda_settings("multiply", "per-element", "1000"))
                .with_workgroup_size(Extent::new_1d(48)),
        )
        .unwrap();
    assert_eq!(
        (
            measurement.validation.out_of_bounds_write_count,
            measurement.launch.grid.unwrap().excess_thread_count,
            measurement.language
        ),
        (8, 8, Language::Cuda)
    );
}

#[test]
fn options_launch_header_template_with_8_and_64_bit_arrays() {
    let directory = TestDirectory::new();
    directory.write_file("scale.cuh", "#pragma once\r\ntemplate <int K> __global__ void scale(const unsigned char* in, double* out, size_t n, double by) {\r\n\
        extern __shared__ double s[]; s[threadIdx.x] = in[threadIdx.x] * by; __syncthreads(); out[threadIdx.x] = K * s[n - 1 - threadIdx.x]; }");
    directory.write_file(
        "k.cu",
        "#include <iostream>\n#include \"scale.cuh\"\nint main() { std::cout << [] { return 1; }(); }",
    );
    directory.write_file("x.npy", encode_npy([1u8, 2, 3, 4, 255].into_iter()));
    directory.write_file("y.npy", encode_npy([76.5f64, 1.2, 0.9, 0.6, 0.3].into_iter()));
    let command = "run k.cu --entry scale<3> --workgroup 5 --input x.npy --expect y.npy";
    directory.run_gpulab(&format!("{command} --shared 40 --set by=0.1 --dump out")).assert_exit_code(0);
    assert_eq!(directory.read_array::<f64>("out/out.npy")[0], 255.0 * 0.1 * 3.0);
    directory.run_gpulab(&format!("{command} --shared 40 --set by=0.1001")).assert_exit_code(1);
    directory.run_gpulab(&format!("{command} --shared 40")).assert_error("--set by=");
    directory.run_gpulab(&format!("{command} --set by=0.1")).assert_error("shared_bytes");
    directory.run_gpulab("run k.cu").assert_error("a template's arguments");
}

#[test]
fn default_variants_have_cuda_kernels_and_all_pass_verification() {
    let mut benchmarker = create_benchmarker();
    for settings in list_variant_settings() {
        let cuda_settings = settings.clone_and_modify(|cuda_settings| cuda_settings.language = Language::Cuda);
        if cuda_settings.get_kernel() == settings.get_kernel() {
            assert_ne!(
                settings.variant_id,
                settings.get_workload().default_variant_id,
                "{}",
                format_variant_name(&settings)
            );
            continue;
        }
        let verification = gpulab::measure::verify_variant(&mut benchmarker, &cuda_settings).unwrap();
        assert!(
            verification.failures.is_empty() && verification.passed_count >= 10,
            "{}: {verification:?}",
            format_variant_name(&cuda_settings)
        );
        assert_eq!(
            list_findings(
                &mut benchmarker,
                &cuda_settings.with_size(gpulab::inspect::get_default_size(&cuda_settings.get_size_range()))
            ),
            [""; 0],
            "{}",
            format_variant_name(&cuda_settings)
        );
    }
}

mod no_adapter {
    use super::*;

    #[test]
    fn save_does_not_inline_headers_in_same_directory() {
        let (directory, other_directory) = (TestDirectory::new(), TestDirectory::new());
        directory.write_file("k.cuh", "__global__ void k(int* a) { a[0] = 1; }\n");
        let text = gpulab::launch::read_source(
            &directory.write_file("a.cu", "#include \"k.cuh\"\n"),
            gpulab::io::files::read_text,
        )
        .unwrap();
        for output_directory in [&directory, &other_directory] {
            gpulab::launch::write_source(&output_directory.join_path("b.cu"), &text).unwrap();
            assert!(output_directory.run_gpulab("translate b.cu").assert_exit_code(0).stdout.contains("a[0] = 1;"));
        }
        assert_eq!(directory.read_text("b.cu"), directory.read_text("a.cu"));
    }
}
