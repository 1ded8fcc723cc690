//! Tests timing statistics, sampling budgets and the choice of clock.

use crate::support::*;
use gpulab::base::Error;
use gpulab::gpu::{GpuTiming, compute_elapsed_ms};
use gpulab::measure::{Benchmarker, Stats, TimeBudget, TimeSource};

#[test]
fn run_predicted_to_exceed_time_budget_is_skipped() {
    let mut benchmarker = Benchmarker::new(open_gpu(), TimeBudget::WINDOW);
    let heavy_settings = create_settings("heavy", "30M").with_parameter("rounds", 10_000.0);
    for settings in [
        heavy_settings.with_variant("one-thread"),
        heavy_settings.with_variant("cpu-serial"),
        create_settings("floyd", "4096").with_variant("one-workgroup"),
    ] {
        assert!(
            matches!(benchmarker.measure_settings(&settings), Err(Error::EstimatedTimeExceeded(ms)) if ms > TimeBudget::WINDOW.max_run_ms),
            "{}",
            format_variant_name(&settings)
        );
    }
}

mod no_adapter {
    use super::*;

    #[test]
    fn stats_compute_median_and_quartiles() {
        assert_eq!(
            Stats::from_samples(&[5.0, 1.0, 4.0, 2.0, 3.0]),
            Stats { median: 3.0, p25: 2.0, p75: 4.0, sample_count: 5 }
        );
        assert_eq!(Stats::from_samples(&[1.0, 2.0]).median, 1.5);
    }

    #[test]
    fn sampling_stops_on_convergence_or_timeout() {
        let budget = TimeBudget::TERMINAL;
        let noisy_samples: Vec<f64> = (1..=20).map(f64::from).collect();
        assert!(budget.has_enough_samples(&[1.0; 15], 0.0) && !budget.has_enough_samples(&[1.0; 14], 0.0));
        assert!(
            !budget.has_enough_samples(&noisy_samples, 0.0)
                && budget.has_enough_samples(&noisy_samples, budget.sampling_ms)
        );
        assert!(!budget.has_enough_samples(&[], f64::MAX));
    }

    #[test]
    fn invalid_timestamps_fall_back_to_wall_clock() {
        assert_eq!(compute_elapsed_ms(&[10, 1010, 2000, 3000], 500.0), Some(1.0));
        for ticks in [&[0, 0][..], &[0, 500], &[500, 0], &[7, 7], &[10, 20, 40, 30], &[]] {
            assert_eq!(compute_elapsed_ms(ticks, 1.0), None, "{ticks:?}");
        }
        let summarize_timings = |samples: [Option<f64>; 3]| {
            let (stats, time_source) = TimeSource::compute_kernel_stats(&samples.map(|timestamp_ms| GpuTiming {
                timestamp_ms,
                kernels_ms: 9.0,
                ..GpuTiming::default()
            }));
            (stats.median, stats.sample_count, time_source)
        };
        assert_eq!(summarize_timings([Some(2.0), None, Some(2.0)]), (2.0, 2, TimeSource::Timestamps));
        assert_eq!(summarize_timings([None, None, Some(2.0)]), (9.0, 3, TimeSource::Wall));
    }
}
