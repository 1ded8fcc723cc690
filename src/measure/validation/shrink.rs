//! Searches for the smallest size at which an incorrect kernel fails.

use crate::base::{Error, Extent, Result};
use crate::measure::Benchmarker;
use crate::workloads::ResolvedSettings;

/// Limit on the total [`crate::workloads::Problem::estimate_work`] of the sizes tested. A work limit, unlike a time
/// limit, gives the same result on every machine.
const MAX_SEARCH_WORK: f64 = 3e7;

/// Returns the smallest failing size found for a `run` that is known to fail. `on_heartbeat` is called after each
/// attempt.
pub fn find_smallest_failing_size(
    benchmarker: &mut Benchmarker,
    run: &ResolvedSettings,
    on_heartbeat: &mut dyn FnMut(),
) -> Result<Extent> {
    if run.problem.array_overrides.has_data() {
        return Ok(run.problem.size);
    }
    search_failing_size(run, |size| {
        let measurement = benchmarker
            .run_with_budget(benchmarker.sampler.time_budget.without_sampling(), |benchmarker| {
                benchmarker.measure_settings(&run.with_size(size))
            });
        on_heartbeat();
        match measurement {
            Ok(measurement) => Ok(measurement.is_incorrect()),
            Err(error @ (Error::Cancelled | Error::DeviceLost(_))) => Err(error),
            // A size at which the kernel cannot be launched does not count as failing.
            Err(_) => Ok(false),
        }
    })
}

/// Returns the smallest size found for which `is_failing` returns true. `is_failing` must be true at
/// `run.problem.size`.
pub fn search_failing_size(
    run: &ResolvedSettings,
    mut is_failing: impl FnMut(Extent) -> Result<bool>,
) -> Result<Extent> {
    let (size_range, mut total_work) = (run.get_size_range(), 0.0);
    let is_failing = |length| {
        let size = size_range.make_extent(length);
        total_work += run.clone_with_size(size).problem.estimate_work();
        if total_work > MAX_SEARCH_WORK { Ok(false) } else { is_failing(size) }
    };
    let length = search_failing_length(run.problem.get_length(), is_failing)?;
    Ok(if length == run.problem.get_length() { run.problem.size } else { size_range.make_extent(length) })
}

/// Tests increasing lengths around powers of two, where kernels often fail, then bisects below the first failure.
fn search_failing_length(failing_length: u32, mut is_failing: impl FnMut(u32) -> Result<bool>) -> Result<u32> {
    let lengths_near_powers_of_two = (3..31).flat_map(|power| [(1 << power) - 1, 1 << power, (1 << power) + 1]);
    let (mut max_passing_length, mut min_failing_length) = (0, failing_length);
    for length in (1..7).chain(lengths_near_powers_of_two).take_while(|length| *length < failing_length) {
        if is_failing(length)? {
            min_failing_length = length;
            break;
        }
        max_passing_length = length;
    }
    while min_failing_length - max_passing_length > 1 {
        let middle = max_passing_length + (min_failing_length - max_passing_length) / 2;
        if is_failing(middle)? {
            min_failing_length = middle;
        } else {
            max_passing_length = middle;
        }
    }
    Ok(min_failing_length)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_threshold_and_remainder_failures() {
        let find_min_failing_length =
            |is_failing: fn(u32) -> bool| search_failing_length(1_000_003, |length| Ok(is_failing(length))).unwrap();
        assert_eq!(find_min_failing_length(|_| true), 1);
        assert_eq!(find_min_failing_length(|n| n > 64), 65);
        assert_eq!(find_min_failing_length(|n| n >= 100_000), 100_000);
        assert_eq!(find_min_failing_length(|n| n > 256 && n % 256 != 0), 257);
        assert_eq!(find_min_failing_length(|n| n == 1_000_003), 1_000_003);
    }
}
