//! Validates each variant of a workload against its reference, at boundary sizes and settings.

use crate::base::sizes::{ProblemShape, SizeRange};
use crate::base::{Extent, Result};
use crate::launch::ChunkBudget;
use crate::measure::Benchmarker;
use crate::plan::Capabilities;
use crate::workloads::{Settings, Workload};

/// Maximum `operation_count` of a test case. Larger cases are omitted, so that a software adapter finishes in minutes.
const MAX_OPERATIONS: f64 = 3e8;

/// The test results of one variant.
#[derive(Debug, Default)]
pub struct VerificationReport {
    pub passed_count: usize,
    pub failures: Vec<String>,
    /// The reason for the last skipped test case, if any.
    pub skip_reason: Option<String>,
}

/// Runs every test case for the variant or user kernel in `base_settings`.
pub fn verify_variant(benchmarker: &mut Benchmarker, base_settings: &Settings) -> Result<VerificationReport> {
    let mut report = VerificationReport::default();
    for case in list_test_cases(base_settings, &benchmarker.get_gpu().capabilities.clone()) {
        match benchmarker.measure_settings(&case) {
            Ok(measurement)
                if measurement.validation.out_of_bounds_write_count > 0
                    || (measurement.is_incorrect() && !measurement.is_intentionally_incorrect) =>
            {
                let workgroup =
                    measurement.workgroup_size.map(|size| format!(", workgroup {size}")).unwrap_or_default();
                report.failures.push(format!(
                    "size {}{workgroup}: {}",
                    measurement.size,
                    measurement.format_validation_status()
                ));
            }
            Ok(_) => report.passed_count += 1,
            Err(error) if error.is_skip() => report.skip_reason = Some(error.to_string()),
            Err(error) => return Err(error),
        }
    }
    Ok(report)
}

/// Lists small sizes on both sides of common workgroup and tile sizes, in ascending order.
pub fn list_boundary_sizes(size_range: &SizeRange) -> Vec<Extent> {
    let mut boundary_sizes = match size_range.shape {
        ProblemShape::Vector => {
            [1, 2, 3, 63, 64, 65, 255, 256, 257, 1000, 1024, 1025, 4097, 10_007].map(Extent::new_1d).to_vec()
        }
        ProblemShape::Matrix => [1, 2, 3, 15, 16, 17, 32, 33, 40, 65].map(Extent::new_1d).to_vec(),
        ProblemShape::Image => {
            [(1, 1), (3, 2), (2, 5), (16, 16), (17, 16), (37, 21), (21, 70)].map(|(x, y)| Extent::new_2d(x, y)).to_vec()
        }
    };
    boundary_sizes.iter_mut().for_each(|size| *size = size_range.clamp_size(*size));
    boundary_sizes.dedup();
    boundary_sizes
}

/// Lists the settings at which the variant in `base_settings` is tested.
pub fn list_test_cases(base_settings: &Settings, capabilities: &Capabilities) -> Vec<Settings> {
    let Workload { size_range, boundary_sizes, .. } = &**base_settings.get_workload();
    let with_length = |settings: &Settings, length: u32| {
        // Vary the height independently: the slider's 4:3 ratio would keep it small.
        let size = if size_range.shape == ProblemShape::Image {
            Extent::new_2d(length, length % 37 + 1)
        } else {
            Extent::new_1d(length)
        };
        settings.with_size(size)
    };
    let prime = if size_range.shape == ProblemShape::Vector { 10_007 } else { 131 };
    let mut cases: Vec<_> =
        [1, 2, 3, prime].iter().chain(*boundary_sizes).map(|length| with_length(base_settings, *length)).collect();

    if base_settings.resolve_workgroup_size(capabilities).is_some() {
        for thread_count in [1, 7, 64, capabilities.max_workgroup_threads] {
            let settings = base_settings.with_workgroup_size(Extent::new_1d(thread_count));
            let width =
                settings.resolve_workgroup_size(capabilities).map_or(thread_count, |workgroup_size| workgroup_size.x);
            cases.extend(
                [1, width - 1, width, width + 1, prime]
                    .into_iter()
                    .filter(|n| *n > 0)
                    .map(|n| with_length(&settings, n)),
            );
        }
        cases.extend(find_multi_dispatch_case(&base_settings.with_workgroup_size(Extent::new_1d(1)), capabilities));
    }
    let typical_settings = with_length(base_settings, prime);
    for parameter in base_settings.list_parameters() {
        cases.extend(
            [parameter.min, parameter.max].map(|value| typical_settings.with_parameter(&parameter.name, value)),
        );
    }
    // Edge cases run at a size that spans several tiles.
    let multi_tile_settings =
        with_length(base_settings, if size_range.shape == ProblemShape::Vector { 40_009 } else { prime });
    cases.extend(
        multi_tile_settings
            .problem
            .list_edge_cases()
            .into_iter()
            .map(|(problem, _)| Settings { problem, ..multi_tile_settings.clone() }),
    );
    cases.push(typical_settings.clone_and_modify(|settings| settings.launch_options.is_redzone_disabled = true));
    cases.retain(|case| case.problem.compute_cost().operation_count <= MAX_OPERATIONS);
    cases
}

/// Returns settings at about the smallest size whose workgroup count exceeds the per-dispatch limit.
fn find_multi_dispatch_case(base_settings: &Settings, capabilities: &Capabilities) -> Option<Settings> {
    // Reduce `rounds` for speed, and maximize `groups` so that it does not cap the workgroup count.
    let set_if_defined = |settings: Settings, name, value| {
        if base_settings.get_workload().find_parameter(name).is_ok() {
            settings.with_parameter(name, value)
        } else {
            settings
        }
    };
    let max_groups = base_settings.get_workload().find_parameter("groups").map_or(0.0, |parameter| parameter.max);
    let base_settings = set_if_defined(set_if_defined(base_settings.clone(), "rounds", 3.0), "groups", max_groups);
    let size = |length| match base_settings.get_workload().size_range.shape {
        ProblemShape::Vector => Some(Extent::new_1d(length)),
        ProblemShape::Image => Some(Extent::new_2d(length, 2)),
        ProblemShape::Matrix => None,
    };
    (16..24).filter_map(|power| size((1 << power) + 1)).map(|size| base_settings.with_size(size)).find(|case| {
        case.resolve_defaults(capabilities)
            .build_plan(capabilities, ChunkBudget::PREVIEW)
            .is_ok_and(|launch_plan| launch_plan.grid.workgroup_counts[0] > capabilities.max_workgroups_per_dimension)
    })
}
