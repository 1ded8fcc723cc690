//! Verifies the built-in variants. Verification is slow, so each variant runs once in each configuration that can
//! change its result. `cuda::launches` verifies the CUDA kernels, and `.ci/second-driver` repeats the WGSL and CUDA
//! verification on SwiftShader.

use crate::support::*;
use gpulab::base::Extent;
use gpulab::gpu::Gpu;
use gpulab::measure::{Benchmarker, TimeBudget};
use gpulab::workloads::{self, Settings};

/// Asserts that no test case of the variant in `settings` fails, and that the variant is skipped only if the adapter
/// lacks a required feature.
fn assert_variant_passes_verification(benchmarker: &mut Benchmarker, settings: &Settings) {
    let is_supported = is_variant_supported(settings, &benchmarker.get_gpu().capabilities);
    let report = gpulab::measure::verify_variant(benchmarker, settings).unwrap();
    assert!(report.failures.is_empty(), "{}: {report:?}", format_variant_name(settings));
    assert_eq!(report.passed_count > 0, is_supported, "{}: {report:?}", format_variant_name(settings));
}

#[test]
fn every_variant_matches_its_reference() {
    let mut benchmarker = create_benchmarker();
    for workload in workloads::list_workloads() {
        for id in workload.list_variant_ids() {
            assert_variant_passes_verification(&mut benchmarker, &Settings::new(workload).with_variant(id));
        }
    }
}

#[test]
fn baseline_adapter_runs_every_workload() {
    let gpu = Gpu::open_baseline_adapter(None).unwrap();
    assert!(!gpu.capabilities.has_subgroups && gpu.capabilities.max_workgroup_threads == 256);
    let mut benchmarker = Benchmarker::new(gpu.clone(), TimeBudget::TERMINAL.without_sampling());
    for settings in list_variant_settings() {
        assert_variant_passes_verification(&mut benchmarker, &settings);
    }
    let mut benchmarker = Benchmarker::new(gpu, TimeBudget::WINDOW);
    for workload in workloads::list_workloads() {
        let settings = Settings::new(workload).with_size(workload.size_range.list_sweep_sizes()[1]);
        let best_variant = benchmarker.find_fastest_variant(&settings).unwrap();
        let measurement = benchmarker.measure_settings(&settings.with_variant(best_variant)).unwrap();
        assert!(
            !measurement.is_incorrect() && measurement.timing.time_source == gpulab::measure::TimeSource::Wall,
            "{}",
            workload.id
        );
    }
}

/// `LP_NATIVE_VECTOR_WIDTH=128` sets lavapipe's subgroup width to 4, where the other tests use its native width,
/// typically 8. Other adapters ignore it.
#[test]
fn subgroup_variants_pass_at_subgroup_width_4() {
    for (workload, variant) in SUBGROUP_VARIANTS {
        let directory = TestDirectory::new();
        let mut command = directory.create_gpulab_command(&format!("verify {workload}"));
        let stdout =
            CommandOutput::from_command(command.env("LP_NATIVE_VECTOR_WIDTH", "128")).assert_exit_code(0).stdout;
        let status_line = stdout.lines().find(|line| line.starts_with(&format!("{workload} {variant} "))).unwrap();
        assert!(stdout.contains(" 0 failed"), "{stdout}");
        if stdout.contains("llvmpipe") {
            assert!(stdout.contains("128 bits") && status_line.contains("cases right"), "{stdout}");
        }
    }
}

#[test]
fn verification_cases_cover_workgroup_and_dispatch_boundaries() {
    let (capabilities, base_settings) = (open_gpu().capabilities, create_settings("multiply", "1"));
    let cases = gpulab::measure::list_test_cases(&base_settings, &capabilities);
    for workgroup_size in [7, 64, capabilities.max_workgroup_threads] {
        for size in [1, workgroup_size - 1, workgroup_size, workgroup_size + 1, 10_007] {
            assert!(
                cases.contains(
                    &base_settings.with_workgroup_size(Extent::new_1d(workgroup_size)).with_size(Extent::new_1d(size))
                ),
                "{size} by {workgroup_size}"
            );
        }
    }
    assert!(cases.iter().any(
        |case| case.problem.get_length() > 65_535 && case.launch_options.workgroup_size == Some(Extent::new_1d(1))
    ));
}

#[test]
fn incorrect_kernel_fails_verification() {
    let mut benchmarker = create_benchmarker();
    for (workload, from, to) in [
        ("multiply", "* params.m", "* params.m + u32(i == 65535)"),
        ("multiply", "i >= params.n", "i > params.n"),
        ("multiply", "i >= params.n", "i + 1 >= params.n"),
        ("saxpy", "+ y[i]", "+ y[i] * 1.0001"),
    ] {
        assert!(
            !gpulab::measure::verify_variant(
                &mut benchmarker,
                &patch_kernel(&create_settings(workload, "1"), from, to)
            )
            .unwrap()
            .failures
            .is_empty(),
            "{to}"
        );
    }
}

/// Runs `histogram` at size 17,000,023 and `matmul` at size 1,709, which exceed the largest sizes that `verify` tests.
#[test]
fn tuned_kernels_are_correct_with_large_problem_tile_sizes() {
    let mut benchmarker = create_benchmarker();
    for (workload, variant, size) in [("histogram", "workgroup-bins", "17000023"), ("matmul", "register-tiles", "1709")]
    {
        let settings = create_settings(workload, size).with_variant(variant);
        assert_eq!(
            benchmarker.measure_settings(&settings).unwrap().validation.is_correct,
            Some(true),
            "{}",
            format_variant_name(&settings)
        );
    }
}
#[test]
fn images_exceeding_binding_or_texture_limit_blur_at_full_size() {
    let mut benchmarker = gpulab::measure::Benchmarker::new(
        gpulab::gpu::Gpu::open_baseline_adapter(None).unwrap(),
        gpulab::measure::TimeBudget::TERMINAL.without_sampling(),
    );
    // Nine megapixels of floats exceed the baseline adapter's 128 MiB binding limit.
    for size in ["3001x3001", "30000x16", "16x30000"] {
        let settings = create_settings("blur", size).with_parameter("sigma", 1.0);
        assert_eq!(benchmarker.measure_settings(&settings).unwrap().validation.is_correct, Some(true), "{size}");
        let resolved = settings.resolve_defaults(&benchmarker.get_gpu().capabilities);
        let texture = gpulab::measure::display::render_output(&mut benchmarker, &resolved).unwrap().texture;
        assert!(texture.width().max(texture.height()) <= 4096);
    }
}

#[test]
fn parallel_references_match_serial_variants() {
    let mut benchmarker = create_benchmarker();
    for workload in workloads::list_workloads().iter().filter(|workload| workload.reference_routine.is_some()) {
        let size = workload.size_range.make_extent(
            if workload.size_range.shape == gpulab::base::sizes::ProblemShape::Vector { 400_009 } else { 411 },
        );
        let measurement = benchmarker
            .measure_settings(&Settings::new(workload).with_size(size).with_variant(workloads::CpuVariant::SERIAL_ID))
            .unwrap();
        assert_eq!(measurement.validation.is_correct, Some(true), "{}", workload.id);
    }
}
