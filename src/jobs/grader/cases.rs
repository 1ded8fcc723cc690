//! The test cases on which a kernel is graded.

use crate::base::sizes::ProblemShape;
use crate::inspect;
use crate::measure::{Measurement, list_boundary_sizes};
use crate::workloads::{Problem, ResolvedSettings};

/// Maximum element count of a tiny case, at which even a single-threaded cubic algorithm stays below the loop cap.
const MAX_TINY_ELEMENTS: u64 = 40;
/// The number of additional seeds tested at the typical size, and at tiny sizes, where a wrong kernel could pass by
/// chance.
const EXTRA_SEED_COUNT: u64 = 2;

/// Returns whether `resolved` has at most [`MAX_TINY_ELEMENTS`] elements.
pub fn is_tiny_case(resolved: &ResolvedSettings) -> bool {
    let size = resolved.problem.size;
    (if resolved.get_size_range().shape == ProblemShape::Matrix { size.to_square() } else { size }).get_area()
        <= MAX_TINY_ELEMENTS
}

fn list_reseeded_cases(resolved: &ResolvedSettings) -> impl Iterator<Item = ResolvedSettings> {
    (1..=EXTRA_SEED_COUNT).map(|offset| {
        resolved.with_problem(Problem { seed: resolved.problem.seed.wrapping_add(offset), ..resolved.problem.clone() })
    })
}

/// Lists the cases that the kernel must pass, smallest first. Validating a case also validates its edge cases.
pub fn list_test_cases(resolved: &ResolvedSettings) -> Vec<ResolvedSettings> {
    let mut cases = Vec::new();
    for case in list_boundary_sizes(&resolved.get_size_range()).into_iter().map(|size| resolved.clone_with_size(size)) {
        cases.push(case.clone());
        cases.extend(list_reseeded_cases(&case).filter(is_tiny_case));
    }
    cases.extend(list_reseeded_cases(&get_typical_case(resolved)));
    let typical_problem = get_typical_case(resolved).problem.clone();
    // Test each parameter's limits, to catch a kernel that hard-codes the default.
    for parameter in resolved.get_workload().get_exercise().iter().flat_map(|exercise| &exercise.parameters) {
        for value in [parameter.min, parameter.max] {
            let mut problem = typical_problem.clone();
            problem.parameters.set_value(&parameter.name, value);
            cases.push(resolved.with_problem(problem));
        }
    }
    cases
}

/// Lists the cases on which the inspector must report no findings.
pub fn list_inspection_cases(resolved: &ResolvedSettings) -> Vec<ResolvedSettings> {
    let typical_case = get_typical_case(resolved);
    // The limit is 10% above the typical length of 1,000, to include 1,024, which has no excess threads.
    let small_cases = list_test_cases(resolved)
        .into_iter()
        .filter(|case| 10 * case.problem.get_length() <= 11 * typical_case.problem.get_length());
    let small_cases = small_cases.filter(|case| case.problem.seed == resolved.problem.seed || !is_tiny_case(case));
    let edge_cases =
        typical_case.problem.list_edge_cases().into_iter().filter(|(problem, _)| !problem.is_generic_edge_case());
    small_cases.chain(edge_cases.map(|(problem, _)| resolved.with_problem(problem))).collect()
}

/// Returns `resolved` at a size that is small enough to trace and has excess threads.
pub fn get_typical_case(resolved: &ResolvedSettings) -> ResolvedSettings {
    resolved.clone_with_size(inspect::get_default_size(&resolved.get_size_range()))
}

/// Returns `resolved` at a third of its length, or `None` if the length is 1.
pub fn shrink_case(resolved: &ResolvedSettings) -> Option<ResolvedSettings> {
    (resolved.problem.get_length() > 1).then(|| {
        resolved.clone_with_size(resolved.get_size_range().make_extent(resolved.problem.get_length().div_ceil(3)))
    })
}

/// Returns the edge case of `resolved` on which `measurement` failed, or else `resolved` itself.
pub fn get_failing_case(resolved: &ResolvedSettings, measurement: &Measurement) -> ResolvedSettings {
    let failing_edge_case = resolved
        .problem
        .list_edge_cases()
        .into_iter()
        .find(|(_, description)| Some(description) == measurement.validation.failing_input.as_ref());
    failing_edge_case.map_or_else(|| resolved.clone(), |(problem, _)| resolved.with_problem(problem))
}
