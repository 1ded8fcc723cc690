//! Time budgets, the stopping rule for sampling, and summary statistics. All functions are pure.

use serde::{Deserialize, Serialize};

/// Time limits for one measurement.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct TimeBudget {
    /// Target duration of one GPU submission.
    pub submission_ms: f64,
    /// Time allowed for one set of samples. If 0, the validation run is the only sample.
    pub sampling_ms: f64,
    /// Maximum predicted duration of one run. A slower run is skipped.
    pub max_run_ms: f64,
    pub min_samples: usize,
}

impl TimeBudget {
    /// Short limits for interactive use, because the window renders through the same GPU queue.
    pub const WINDOW: Self = Self { submission_ms: 8.0, sampling_ms: 25.0, max_run_ms: 700.0, min_samples: 7 };
    /// Limits for a single measurement on the command line.
    pub const TERMINAL: Self = Self { submission_ms: 100.0, sampling_ms: 200.0, max_run_ms: 20_000.0, min_samples: 15 };
    /// Like `WINDOW`, with a higher `max_run_ms` for a user's photo.
    pub const PHOTO: Self = Self { max_run_ms: 20_000.0, ..Self::WINDOW };
    /// Limits for each measurement of a sweep.
    pub const SWEEP: Self = Self { sampling_ms: 50.0, min_samples: 9, ..Self::TERMINAL };
    /// Limits for each submission during grading.
    pub const GRADING: Self = Self { submission_ms: 100.0, max_run_ms: 3000.0, ..Self::WINDOW };
    /// Value of `max_run_ms` for an explicitly requested variant.
    pub const MAX_EXPLICIT_RUN_MS: f64 = 600_000.0;

    /// Returns a budget for a single untimed run, with `sampling_ms` set to 0 and `max_run_ms` to
    /// `MAX_EXPLICIT_RUN_MS`.
    pub const fn without_sampling(self) -> Self {
        Self { sampling_ms: 0.0, max_run_ms: Self::MAX_EXPLICIT_RUN_MS, ..self }
    }

    /// Returns whether a first run of `duration_ms` is long enough that warm-up is negligible and sampling is
    /// unnecessary.
    pub fn is_first_run_sufficient(&self, duration_ms: f64) -> bool {
        duration_ms >= 12.0 * self.sampling_ms
    }

    /// Returns whether sampling can stop, given `samples` collected in `elapsed_ms`.
    pub fn has_enough_samples(&self, samples: &[f64], elapsed_ms: f64) -> bool {
        const MAX_SAMPLES: usize = 200;
        let has_converged = || {
            let stats = Stats::from_samples(samples);
            stats.p75 - stats.p25 <= 0.01 * stats.median * (samples.len() as f64).sqrt()
        };
        match samples.len() {
            0 => false,
            1 | 2 => elapsed_ms >= 6.0 * self.sampling_ms,
            count => {
                count >= MAX_SAMPLES || elapsed_ms >= self.sampling_ms || (count >= self.min_samples && has_converged())
            }
        }
    }
}

/// Median and quartiles of a set of times, in milliseconds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Stats {
    pub median: f64,
    pub p25: f64,
    pub p75: f64,
    pub sample_count: usize,
}

impl Stats {
    /// Computes the median and quartiles of `samples`.
    pub fn from_samples(samples: &[f64]) -> Self {
        let mut sorted = samples.to_vec();
        sorted.sort_by(f64::total_cmp);
        let quantile = |fraction: f64| {
            let position = fraction * sorted.len().saturating_sub(1) as f64;
            let [below, above] =
                [position.floor(), position.ceil()].map(|index| sorted.get(index as usize).copied().unwrap_or(0.0));
            below + (above - below) * position.fract()
        };
        Self { median: quantile(0.5), p25: quantile(0.25), p75: quantile(0.75), sample_count: sorted.len() }
    }

    /// Returns `[p25, p75]`, or `[median, median]` if a result file stored no quartiles.
    pub fn get_quartile_range(&self) -> [f64; 2] {
        if self.p25 > 0.0 { [self.p25, self.p75] } else { [self.median; 2] }
    }

    /// Returns whether the quartile ranges overlap or the medians differ by less than 3%.
    pub fn is_within_noise_margin(&self, other: &Self) -> bool {
        let ([low, high], [other_low, other_high]) = (self.get_quartile_range(), other.get_quartile_range());
        (low <= other_high && other_low <= high) || (self.median / other.median).ln().abs() < 0.03
    }
}
