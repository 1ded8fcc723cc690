//! Collects timing samples until they converge or the time budget is exhausted.

use std::time::Instant;

use super::stats::{Stats, TimeBudget};
use crate::base::CancellationToken;
use crate::base::Result;
use crate::base::units::to_millis;
use crate::gpu::{Gpu, SubmitLock};

/// The time budget and cancellation token of a measurement.
#[derive(Clone)]
pub struct Sampler {
    pub time_budget: TimeBudget,
    pub cancellation_token: CancellationToken,
    submit_lock: SubmitLock,
}

impl Sampler {
    pub(crate) fn new(gpu: &Gpu, time_budget: TimeBudget) -> Self {
        Self { time_budget, cancellation_token: CancellationToken::default(), submit_lock: gpu.submit_lock.clone() }
    }

    /// Calls `take_sample` until the `get_ms` values converge. Samples that overlap window rendering are returned only
    /// if every sample overlaps it.
    pub(crate) fn collect_samples<T>(
        &self,
        get_ms: impl Fn(&T) -> f64,
        mut take_sample: impl FnMut() -> Result<T>,
    ) -> Result<Vec<T>> {
        let start = Instant::now();
        let (mut undisturbed_samples, mut disturbed_samples, mut was_undisturbed) = (Vec::new(), Vec::new(), true);
        loop {
            self.cancellation_token.check_cancelled()?;
            let (sample, is_undisturbed) = self.submit_lock.run_sample(&mut take_sample);
            let (sample, elapsed_ms) = (sample?, to_millis(start.elapsed()));
            // Also require the previous sample to be undisturbed: the GPU may still be rendering a submitted frame.
            let is_valid_sample = is_undisturbed && was_undisturbed;
            was_undisturbed = is_undisturbed;
            // Discard samples from the first tenth of `sampling_ms`, while caches and clocks warm up.
            if elapsed_ms < self.time_budget.sampling_ms / 10.0 {
                continue;
            }
            if is_valid_sample {
                undisturbed_samples.push(sample);
            } else {
                disturbed_samples.push(sample);
            }
            if self
                .time_budget
                .has_enough_samples(&undisturbed_samples.iter().map(&get_ms).collect::<Vec<_>>(), elapsed_ms)
            {
                return Ok(undisturbed_samples);
            }
            if undisturbed_samples.is_empty()
                && disturbed_samples.len() >= 3
                && elapsed_ms > 30.0 * self.time_budget.sampling_ms
            {
                return Ok(disturbed_samples);
            }
        }
    }

    /// Returns the median of the milliseconds that `take_sample` returns, after one warm-up call.
    pub(crate) fn measure_median_ms(&self, mut take_sample: impl FnMut() -> Result<f64>) -> Result<f64> {
        take_sample()?;
        Ok(Stats::from_samples(&self.collect_samples(|ms| *ms, take_sample)?).median)
    }
}

/// Returns the wall time of `operation` in milliseconds.
pub fn measure_elapsed_ms(operation: impl FnOnce()) -> f64 {
    let start = Instant::now();
    operation();
    to_millis(start.elapsed())
}
