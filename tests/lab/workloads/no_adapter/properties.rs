//! Property-based tests, run with a fixed seed.

use std::cell::Cell;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use crate::support::*;
use gpulab::base::Extent;
use gpulab::base::sizes::ProblemShape;
use gpulab::launch::ChunkBudget;
use gpulab::plan::{Capabilities, Schedule, Step};
use gpulab::session::Session;
use gpulab::workloads;

fn create_proptest_config() -> Config {
    Config { cases: 200, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

proptest! {
    #![proptest_config(create_proptest_config())]

    #[test]
    fn grid_has_fewer_excess_threads_than_workgroup_size(n in 1u32..1 << 24, workgroup in 1u32..=256) {
        let settings = create_settings("add", &n.to_string()).with_workgroup_size(Extent::new_1d(workgroup));
        let grid = build_plan(&settings, &Capabilities::default()).unwrap().grid;
        prop_assert_eq!(grid.count_threads() - grid.excess_thread_count, u64::from(n));
        prop_assert!(grid.excess_thread_count < workgroup.into());
    }

    #[test]
    fn session_round_trips_and_truncated_file_is_rejected(workload in 0usize..100, seed: u64, text in "\\PC*", sigma in 0.0..50.0, truncation_fraction in 0.0..1.0) {
        let mut session = Session::default();
        session.view_state.experiment = gpulab::output::experiment::Experiment::new(&workloads::list_workloads()[workload % workloads::list_workloads().len()]);
        session.view_state.blur_settings = session.view_state.blur_settings.with_parameter("sigma", sigma).clone_and_modify(|settings| settings.problem.seed = seed);
        session.add_user_kernel(gpulab::session::UserKernel::new(&text, &session.view_state.blur_settings, &format!("{text}\r\n")));
        let directory = TestDirectory::new();
        session.write_file(&directory.join_path("s.json")).unwrap();
        let json = directory.read_text("s.json");
        prop_assert_eq!(Session::from_path(&directory.write_file("s.json", &json)).unwrap(), session);
        prop_assert!(Session::from_path(&directory.write_file("s.json", &json.as_bytes()[..(truncation_fraction * json.len() as f64) as usize])).is_err());
    }
}

#[test]
fn plans_respect_dispatch_limits_and_under_half_are_skipped() {
    let variants: Vec<_> = list_variant_settings().collect();
    let capabilities = Capabilities { max_binding_bytes: 1 << 33, has_subgroups: true, ..Capabilities::default() };
    let exceeds_dispatch_limit = |step: &Step| match step {
        Step::Dispatch(_, chunk) => chunk.workgroup_counts.iter().any(|count| *count > 65_535),
        _ => false,
    };
    let planned_count = Cell::new(0);
    let strategy = (0..variants.len(), 0.0..1.0, 1u32..300);
    let result = TestRunner::new(create_proptest_config()).run(&strategy, |(variant_index, exponent, workgroup)| {
        let base_settings = &variants[variant_index];
        let size_range = base_settings.get_workload().size_range;
        let max_length = if size_range.shape == ProblemShape::Image { 18_000.0 } else { size_range.max_area as f64 };
        let size = size_range.make_extent(max_length.powf(exponent) as u32);
        let settings = base_settings.with_size(size).with_workgroup_size(Extent::new_1d(workgroup));
        match settings.resolve_defaults(&capabilities).build_plan(&capabilities, ChunkBudget::PREVIEW) {
            Ok(launch_plan) => {
                let steps = Schedule::new(&launch_plan.plan.steps, u64::MAX, &capabilities).steps;
                prop_assert!(!steps.iter().any(exceeds_dispatch_limit));
                planned_count.update(|count| count + 1);
            }
            Err(error) => prop_assert!(error.is_skip(), "{}", error),
        }
        Ok(())
    });
    result.unwrap();
    assert!(
        2 * planned_count.get() > create_proptest_config().cases,
        "only {} cases were planned",
        planned_count.get()
    );
}
