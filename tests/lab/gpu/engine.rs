//! Tests split submissions and large transfers.

use crate::support::*;
use gpulab::base::Extent;
use gpulab::launch::ChunkBudget;
use gpulab::plan::{Schedule, Step};

#[test]
fn split_submissions_produce_identical_output() {
    let mut benchmarker = create_benchmarker();
    for variant_settings in list_variant_settings().filter(|variant_settings| {
        variant_settings.get_workload().reference_routine.is_some()
            && !variant_settings.get_gpu_variant().unwrap().is_intentionally_incorrect
    }) {
        let size = match variant_settings.get_workload().size_range.shape {
            gpulab::base::sizes::ProblemShape::Vector => Extent::new_1d(40_009),
            gpulab::base::sizes::ProblemShape::Matrix => Extent::new_1d(131),
            gpulab::base::sizes::ProblemShape::Image => Extent::new_2d(301, 19),
        };
        let settings = variant_settings.with_size(size).resolve_defaults(&benchmarker.get_gpu().capabilities);
        let Some(unsplit_measurement) = measure_supported_variant(&mut benchmarker, &settings) else { continue };
        let expected = benchmarker.host_arrays.get_output(0).to_vec();

        let capabilities = benchmarker.get_gpu().capabilities.clone();
        let max_work = build_plan(&settings, &capabilities).unwrap().plan.estimate_work() / 97 + 1;
        let launch_plan = settings.build_plan(&capabilities, ChunkBudget { max_work, is_preview: false }).unwrap();
        let steps = Schedule::new(&launch_plan.plan.steps, max_work, &capabilities).steps;
        assert!(
            steps.iter().filter(|step| **step == Step::Wait).count() > 2,
            "{} is not split",
            format_variant_name(&settings)
        );
        let program = benchmarker.engine.gpu.get_program(&launch_plan.module, gpulab::gpu::RuntimeChecks::BoundsOnly);
        benchmarker.engine.load_buffers(&launch_plan.plan.buffers).unwrap();
        let commands = benchmarker
            .engine
            .prepare_commands(
                &[Schedule::from_untimed_steps(&launch_plan.plan.build_setup_steps()).steps, steps].concat(),
                Some(&program),
            )
            .unwrap();
        let mut actual = vec![0; expected.len()];
        let sink = gpulab::gpu::DownloadSink::Host(vec![&mut actual]);
        benchmarker
            .engine
            .execute_commands(
                &commands,
                &benchmarker.host_arrays.get_inputs(),
                sink,
                &benchmarker.sampler.cancellation_token,
            )
            .unwrap();
        assert!(
            unsplit_measurement.validation.is_correct == Some(true) && actual == expected,
            "{}",
            format_variant_name(&settings)
        );
    }
}

#[test]
fn transfers_larger_than_staging_ring_are_complete() {
    assert_eq!(
        create_benchmarker()
            .measure_settings(&create_settings("add", "27000011").with_variant("vec4"))
            .unwrap()
            .validation
            .is_correct,
        Some(true)
    );
}
