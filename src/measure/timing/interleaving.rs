//! Times several runs in alternating rounds, so that changes in system load affect them equally.

use super::stats::Stats;
use crate::base::Result;
use crate::measure::measurement::Measurement;

const ROUND_COUNT: usize = 3;

/// The times of one run over all rounds.
#[derive(Clone, Copy, Debug)]
pub struct InterleavedTimes {
    pub kernel_ms: Stats,
    pub total_ms: Stats,
}

/// Calls `measure_run` with each index below `run_count` in every round, reversing the order in odd rounds.
pub fn measure_interleaved_runs(
    run_count: usize,
    mut measure_run: impl FnMut(usize) -> Result<Measurement>,
) -> Result<Vec<InterleavedTimes>> {
    let mut rounds = vec![Vec::new(); run_count];
    for round in 0..ROUND_COUNT {
        for position in 0..run_count {
            let index = if round % 2 == 0 { position } else { run_count - 1 - position };
            let measurement = measure_run(index)?;
            rounds[index].push(InterleavedTimes {
                kernel_ms: measurement.timing.kernel_ms,
                total_ms: measurement.timing.total_ms,
            });
        }
    }
    let merge = |times: Vec<InterleavedTimes>| InterleavedTimes {
        kernel_ms: merge_rounds(times.iter().map(|round| round.kernel_ms).collect()),
        total_ms: merge_rounds(times.iter().map(|round| round.total_ms).collect()),
    };
    Ok(rounds.into_iter().map(merge).collect())
}

/// Returns the median of the round medians, with quartiles that span all rounds, so that drift counts as noise.
fn merge_rounds(rounds: Vec<Stats>) -> Stats {
    let medians: Vec<_> = rounds.iter().map(|round| round.median).collect();
    Stats {
        median: Stats::from_samples(&medians).median,
        p25: rounds.iter().map(|round| round.p25).fold(f64::INFINITY, f64::min),
        p75: rounds.iter().map(|round| round.p75).fold(0.0, f64::max),
        sample_count: rounds.iter().map(|round| round.sample_count).sum(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn load_spike_keeps_equal_kernels_within_noise() {
        let [idle_stats, loaded_stats] = [1.0, 4.5].map(|ms| Stats::from_samples(&[0.99 * ms, ms, 1.01 * ms]));
        assert!(!idle_stats.is_within_noise_margin(&loaded_stats));
        let [first, second] = [[loaded_stats, idle_stats, idle_stats], [loaded_stats, loaded_stats, idle_stats]]
            .map(|rounds| merge_rounds(rounds.into()));
        assert!(first.is_within_noise_margin(&second));
        assert!(!merge_rounds(vec![idle_stats; 3]).is_within_noise_margin(&merge_rounds(vec![loaded_stats; 3])));
    }
}
