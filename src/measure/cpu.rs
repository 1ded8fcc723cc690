//! Times CPU variants and computes references. A CPU run cannot be cancelled, so its duration is predicted first.

use std::collections::HashMap;
use std::hint::black_box;
use std::time::Duration;

use super::Benchmarker;
use super::host_arrays::HostArrays;
use super::measurement::Measurement;
use super::timing::{Sampler, Stats, measure_elapsed_ms};
use super::validation::OutputExcerpt;
use crate::base::{Error, Result};
use crate::plan::ArrayOverrides;
use crate::workloads::{CpuRoutine, CpuVariant, Problem, ResolvedSettings};

/// Maximum estimated work that runs without a preceding probe run, because any CPU finishes it quickly.
const MAX_UNPROBED_WORK: f64 = 2e7;
/// Maximum ratio of the target work to the largest measured work.
const MAX_EXTRAPOLATION_FACTOR: f64 = 8.0;
/// Minimum duration that can be extrapolated. Shorter timings are dominated by thread wake-up latency.
const MIN_RELIABLE_MS: f64 = 20.0;
/// Minimum duration of one sample. Shorter runs are repeated within the sample, to amortize timer overhead.
const MIN_SAMPLE_MS: f64 = 0.02;
const REFERENCE_ID: &str = "reference";

/// Minimum number of timings before a run is skipped as too slow, because a single timing may have been preempted.
const MIN_TIMINGS_TO_SKIP: usize = 3;

/// The fastest timing of a routine on the largest problem that it has run.
#[derive(Clone)]
struct CpuTiming {
    problem: Problem,
    duration_ms: f64,
    sample_count: usize,
}

/// Returns the milliseconds of one run of `routine` on newly allocated arrays for `probe`.
fn time_probe(routine: CpuRoutine, probe: &Problem) -> Result<f64> {
    let mut host_arrays = HostArrays::default();
    host_arrays.load_problem(probe, probe.compute_layout()?)?;
    host_arrays.poison_outputs();
    Ok(time_routine(routine, probe, &mut host_arrays, 1))
}

/// Returns the mean milliseconds of `repeat_count` runs of `routine`.
fn time_routine(routine: CpuRoutine, problem: &Problem, host_arrays: &mut HostArrays, repeat_count: u32) -> f64 {
    let (inputs, mut outputs) = host_arrays.borrow_arrays();
    let total_ms = measure_elapsed_ms(|| {
        for _ in 0..repeat_count {
            routine(problem, black_box(&inputs), black_box(outputs[0]));
        }
    });
    total_ms / f64::from(repeat_count)
}

pub(super) fn measure_cpu_variant(
    benchmarker: &mut Benchmarker,
    run: &ResolvedSettings,
    variant: &CpuVariant,
) -> Result<Measurement> {
    let (problem, precompile_lock) = (&run.problem, benchmarker.get_gpu().precompile_lock.clone());
    let _precompile_guard = loop {
        benchmarker.sampler.cancellation_token.check_cancelled()?;
        if let Some(guard) = precompile_lock.try_lock_for(Duration::from_millis(5)) {
            break guard;
        }
    };
    benchmarker.cpu_estimator.check_predicted_time(
        problem,
        variant.id,
        variant.routine,
        benchmarker.sampler.time_budget.max_run_ms,
        &benchmarker.sampler,
    )?;
    benchmarker.load_problem(run)?;
    benchmarker.host_arrays.poison_outputs();
    let first_run_ms = time_routine(variant.routine, problem, &mut benchmarker.host_arrays, 1);
    benchmarker.cpu_estimator.record_timing(problem, variant.id, first_run_ms);
    let validations = benchmarker.host_arrays.validate_outputs();
    benchmarker.write_dump(run)?;
    let mut measurement = Measurement::from_validation(run, &validations, 0, first_run_ms);
    measurement.validation.excerpt =
        OutputExcerpt::from_outputs(&benchmarker.host_arrays, problem.workload.output_style, &validations, &[])
            .map(Into::into);
    if !benchmarker.sampler.time_budget.is_first_run_sufficient(first_run_ms) {
        let warm_run_ms = if first_run_ms < 1.0 {
            time_routine(variant.routine, problem, &mut benchmarker.host_arrays, 1)
        } else {
            first_run_ms
        };
        let repeat_count = (MIN_SAMPLE_MS / warm_run_ms).clamp(1.0, 1000.0) as u32;
        let samples = benchmarker.sampler.collect_samples(
            |duration_ms| *duration_ms,
            || Ok(time_routine(variant.routine, problem, &mut benchmarker.host_arrays, repeat_count)),
        )?;
        samples
            .iter()
            .for_each(|duration_ms| benchmarker.cpu_estimator.record_timing(problem, variant.id, *duration_ms));
        measurement.timing.kernel_ms = Stats::from_samples(&samples);
        measurement.timing.total_ms = measurement.timing.kernel_ms;
    }
    Ok(measurement)
}

/// Recorded CPU timings, keyed by workload id and routine id.
#[derive(Default)]
pub(super) struct CpuTimeEstimator(HashMap<(String, &'static str), CpuTiming>);

impl CpuTimeEstimator {
    /// Returns `Error::EstimatedTimeExceeded` if computing the reference of `problem` is predicted to exceed the time budget.
    pub fn check_reference_time(&mut self, problem: &Problem, sampler: &Sampler) -> Result<()> {
        match problem.workload.reference_routine {
            // The limit is higher than for a variant, because a reference is computed only once.
            Some(routine) => {
                self.check_predicted_time(problem, REFERENCE_ID, routine, 4.0 * sampler.time_budget.max_run_ms, sampler)
            }
            None => Ok(()),
        }
    }

    /// Computes the reference output of `problem`, unless `host_arrays` already has one.
    pub fn compute_reference(&mut self, problem: &Problem, host_arrays: &mut HostArrays) {
        if let Some(routine) = problem.workload.reference_routine.filter(|_| host_arrays.get_expected(0).is_none()) {
            let duration_ms = measure_elapsed_ms(|| host_arrays.compute_reference(routine));
            self.record_timing(problem, REFERENCE_ID, duration_ms);
        }
    }

    fn record_timing(&mut self, problem: &Problem, routine_id: &'static str, duration_ms: f64) {
        let new_timing = CpuTiming {
            problem: Problem { array_overrides: ArrayOverrides::default(), ..problem.clone() },
            duration_ms,
            sample_count: 0,
        };
        let timing = self.0.entry((problem.workload.id.clone(), routine_id)).or_insert_with(|| new_timing.clone());
        if problem.estimate_work() > timing.problem.estimate_work() {
            *timing = new_timing;
        }
        if problem.estimate_work() == timing.problem.estimate_work() {
            (timing.duration_ms, timing.sample_count) = (timing.duration_ms.min(duration_ms), timing.sample_count + 1);
        }
    }

    /// Times `routine` at increasing sizes until its duration on `problem` can be predicted. Returns `Error::EstimatedTimeExceeded`
    /// if the prediction exceeds `limit_ms`.
    fn check_predicted_time(
        &mut self,
        problem: &Problem,
        routine_id: &'static str,
        routine: CpuRoutine,
        limit_ms: f64,
        sampler: &Sampler,
    ) -> Result<()> {
        let estimate_work = Problem::estimate_work;
        let target_work = estimate_work(problem);
        loop {
            let timing = self.0.get(&(problem.workload.id.clone(), routine_id)).cloned();
            let (measured_work, duration_ms) =
                timing.as_ref().map_or((0.0, 0.0), |timing| (estimate_work(&timing.problem), timing.duration_ms));
            let predicted_ms = duration_ms * target_work / measured_work;
            if let Some(timing) = timing.filter(|_| duration_ms >= MIN_RELIABLE_MS && predicted_ms > limit_ms) {
                if timing.sample_count >= MIN_TIMINGS_TO_SKIP || duration_ms > limit_ms {
                    return Err(Error::EstimatedTimeExceeded(predicted_ms));
                }
                sampler.cancellation_token.check_cancelled()?;
                self.record_timing(&timing.problem, routine_id, time_probe(routine, &timing.problem)?);
                continue;
            }
            let max_probe_work = MAX_UNPROBED_WORK.max(MAX_EXTRAPOLATION_FACTOR * measured_work);
            // Accept if the run fits `limit_ms` even at 10 ns per unit of work, or at four times the predicted
            // duration.
            if target_work <= max_probe_work || target_work * 1e-5 < limit_ms || predicted_ms * 4.0 < limit_ms {
                return Ok(());
            }
            let make_probe = |size| Problem { size, array_overrides: ArrayOverrides::default(), ..problem.clone() };
            let is_intermediate = |probe: &Problem| (2.0 * measured_work..target_work).contains(&estimate_work(probe));
            let probes: Vec<_> = problem
                .workload
                .size_range
                .list_sweep_sizes()
                .into_iter()
                .map(make_probe)
                .filter(is_intermediate)
                .collect();
            let Some(probe) = probes.iter().rfind(|probe| estimate_work(probe) <= max_probe_work).or(probes.first())
            else {
                return Ok(());
            };
            sampler.cancellation_token.check_cancelled()?;
            self.record_timing(probe, routine_id, time_probe(routine, probe)?);
        }
    }
}
