//! Tests kernels that run with the bounds guard disabled.

use crate::support::*;
use gpulab::base::Extent;
use gpulab::measure::WordStatus;
use gpulab::measure::probe::{self, OutOfBoundsBehavior};
use gpulab::output::figure;
use gpulab::workloads::Settings;

#[test]
fn disabling_guard_corrupts_every_guarded_variant() {
    let mut benchmarker = create_benchmarker();
    for variant_settings in list_variant_settings()
        .filter(|variant_settings| variant_settings.get_gpu_variant().unwrap().no_guard_reason.is_none())
    {
        let settings =
            disable_guard(variant_settings.with_size(variant_settings.get_workload().size_range.list_sweep_sizes()[3]));
        if let Some(measurement) = measure_supported_variant(&mut benchmarker, &settings) {
            assert!(
                measurement.is_incorrect()
                    && measurement.validation.mismatch_count + measurement.validation.out_of_bounds_write_count > 0,
                "{}",
                format_variant_name(&settings)
            );
        }
    }
}

#[test]
fn default_size_launches_excess_threads() {
    let capabilities = open_gpu().capabilities;
    for workload_settings in gpulab::workloads::list_workloads()
        .iter()
        .map(Settings::new)
        .filter(|settings| settings.get_gpu_variant().unwrap().no_guard_reason.is_none())
    {
        assert!(
            build_plan(&workload_settings, &capabilities).unwrap().grid.has_partial_workgroup,
            "{}",
            format_variant_name(&workload_settings)
        );
    }
}

#[test]
fn output_excerpt_shows_out_of_bounds_writes() {
    let measurement =
        create_benchmarker().measure_settings(&disable_guard(create_settings("multiply", "1000"))).unwrap();
    let out_of_bounds_elements: Vec<_> = measurement
        .validation
        .excerpt
        .as_ref()
        .unwrap()
        .window
        .iter()
        .filter(|element| element.status == WordStatus::OutOfBoundsWrite)
        .collect();
    assert_eq!(
        out_of_bounds_elements.iter().map(|element| element.index).collect::<Vec<_>>(),
        (1000..1024).collect::<Vec<_>>()
    );
    // The excess threads read the input's redzone, which holds the bit pattern of 1.0.
    assert!(out_of_bounds_elements.iter().all(|element| element.actual == 1f32.to_bits().wrapping_mul(23)));
    assert_eq!(
        figure::build_output_figure(&measurement).unwrap().summary,
        "24 out-of-bounds writes were detected past the end of the output."
    );
}

#[test]
fn out_of_bounds_behavior_depends_on_driver_without_redzone() {
    let mut benchmarker = create_benchmarker();
    let measurement = benchmarker
        .measure_settings(
            &disable_guard(create_settings("multiply", "1000"))
                .clone_and_modify(|settings| settings.launch_options.is_redzone_disabled = true),
        )
        .unwrap();
    assert_eq!(measurement.validation.out_of_bounds_write_count, 0);
    assert!(
        measurement.validation.is_correct == Some(true)
            || probe::probe_adapter(&mut benchmarker.engine).unwrap().out_of_bounds_behavior
                != OutOfBoundsBehavior::Dropped
    );
}

#[test]
fn unguarded_blur_corrupts_left_image_edge() {
    let mut benchmarker = create_benchmarker();
    let measurement = benchmarker
        .measure_settings(&disable_guard(create_settings("blur", "100x75")).with_workgroup_size(Extent::new_2d(16, 16)))
        .unwrap();
    // The grid has 5 excess rows, and the last one extends 12 pixels past the image width.
    assert_eq!(measurement.validation.out_of_bounds_write_count, 5 * 100 + 12);
    // Two threads race to write each corrupted pixel; the result is deterministic only on lavapipe.
    if benchmarker.get_gpu().info.name.contains("llvmpipe") {
        assert_eq!(measurement.validation.excerpt.unwrap().mismatch_bounds.as_ref().unwrap()[0], 0..12);
    }
}

#[test]
fn excess_rows_cause_out_of_bounds_writes() {
    let measurement = create_benchmarker()
        .measure_settings(&disable_guard(create_settings("floyd", "40")).with_workgroup_size(Extent::new_2d(8, 32)))
        .unwrap();
    assert!(measurement.validation.out_of_bounds_write_count > 0);
}

#[test]
fn deleting_guard_line_equals_disabling_guard() {
    let unguarded_settings =
        patch_kernel(&create_settings("multiply", "1000"), "if GUARD && i >= params.n { return; }", "");
    assert_eq!(
        create_benchmarker().measure_settings(&unguarded_settings).unwrap().validation.out_of_bounds_write_count,
        24
    );
}
