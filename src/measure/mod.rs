//! Measures kernels. Every output is validated against the reference before it is timed.

pub mod ceilings;
mod cpu;
pub mod display;
mod dump;
mod gpu;
mod host_arrays;
mod launch_details;
mod machine;
mod measurement;
pub mod probe;
pub mod result_file;
mod timing;
pub mod validation;

use crate::base::Result;
use crate::gpu::{Engine, Gpu};
use crate::launch::LaunchOptions;
use crate::workloads::{ResolvedSettings, Settings};
pub use dump::ArrayDump;
pub use host_arrays::HostArrays;
pub use launch_details::describe_partial_element;
pub use machine::MachineInfo;
pub use measurement::{DeviceType, LaunchReport, Measurement, PhaseTimes, RunTimes, TimeSource, ValidationSummary};
pub use result_file::{ResultFile, SkippedRun};
use timing::Sampler;
pub use timing::{InterleavedTimes, Stats, TimeBudget, measure_interleaved_runs};
pub use validation::{
    ExcerptWord, OutputExcerpt, ValidationResult, WordStatus, build_mismatch_table, find_smallest_failing_size,
    list_boundary_sizes, list_test_cases, search_failing_size, summarize_validation, verify_variant,
};

/// A progress event from a measurement that is still running.
#[derive(Clone, Copy)]
pub enum MeasurementEvent<'a> {
    /// One of several runs has finished, which shows that the kernel has not hung.
    Heartbeat,
    /// Validation has finished. The times still come from a single run.
    Validated(&'a Measurement),
}

/// The state of one measurement thread. It runs one task at a time, so that CPU and GPU work never overlap.
pub struct Benchmarker {
    pub engine: Engine,
    /// The arrays of the most recent problem only.
    pub host_arrays: HostArrays,
    pub sampler: Sampler,
    pub array_dump: Option<ArrayDump>,
    gpu_estimator: timing::ThroughputEstimator,
    cpu_estimator: cpu::CpuTimeEstimator,
    reference_cache: validation::ReferenceCache,
    clock_warmup: ceilings::ClockWarmup,
}

impl Benchmarker {
    /// Creates a benchmarker with no throughput estimates.
    pub fn new(gpu: Gpu, budget: TimeBudget) -> Self {
        let (host_arrays, gpu_estimator, cpu_estimator, reference_cache, clock_warmup) = Default::default();
        Self {
            sampler: Sampler::new(&gpu, budget),
            engine: Engine::new(gpu),
            host_arrays,
            array_dump: None,
            gpu_estimator,
            cpu_estimator,
            reference_cache,
            clock_warmup,
        }
    }

    /// Returns the engine's GPU.
    pub fn get_gpu(&self) -> &Gpu {
        &self.engine.gpu
    }

    /// Runs `operation` with `budget`, then restores the previous time budget.
    pub fn run_with_budget<T>(&mut self, budget: TimeBudget, operation: impl FnOnce(&mut Self) -> T) -> T {
        let previous_budget = std::mem::replace(&mut self.sampler.time_budget, budget);
        let result = operation(self);
        self.sampler.time_budget = previous_budget;
        result
    }

    /// Resolves `settings`, validates the output and times the run.
    pub fn measure_settings(&mut self, settings: &Settings) -> Result<Measurement> {
        self.measure_run(&settings.resolve_defaults(&self.get_gpu().capabilities), &mut |_| {})
    }

    /// Validates and times `run`. GPU validation runs are reported to `on_progress`.
    pub fn measure_run(
        &mut self,
        run: &ResolvedSettings,
        on_progress: &mut dyn FnMut(MeasurementEvent),
    ) -> Result<Measurement> {
        run.validate_input_and_size()?;
        match run.get_cpu_variant() {
            Some(variant) => cpu::measure_cpu_variant(self, run, variant),
            None => gpu::measure_gpu_kernel(self, run, on_progress),
        }
    }

    /// Validates a user kernel, including edge cases, without timing it.
    pub fn validate_kernel(&mut self, run: &ResolvedSettings) -> Result<Measurement> {
        run.validate_input_and_size()?;
        gpu::validate_kernel(self, run)
    }

    /// Writes the last run's arrays to `.npy` files if `array_dump` is set.
    pub fn write_dump(&self, run: &ResolvedSettings) -> Result<()> {
        self.array_dump.as_ref().map_or(Ok(()), |dump| dump.write_arrays(&self.host_arrays, run))
    }

    /// Measures each variant that has `is_best_candidate` at `settings` with its guard enabled, and returns the id of
    /// the fastest.
    pub fn find_fastest_variant(&mut self, settings: &Settings) -> Result<&'static str> {
        let candidates: Vec<_> =
            settings.get_workload().variants.iter().filter(|variant| variant.is_best_candidate).collect();
        if let [only_candidate] = candidates[..] {
            return Ok(only_candidate.id);
        }
        let (mut times, mut skip_reason) = (Vec::new(), None);
        for variant in candidates {
            let launch =
                LaunchOptions { parameters: settings.launch_options.parameters.clone(), ..LaunchOptions::default() };
            match self.measure_settings(&Settings {
                user_kernel: None,
                launch_options: launch,
                ..settings.with_variant(variant.id)
            }) {
                Ok(measurement) => times.push((
                    variant.id,
                    if measurement.is_incorrect() { f64::INFINITY } else { measurement.timing.kernel_ms.median },
                )),
                Err(error) if error.is_skip() => skip_reason = skip_reason.or(Some(error)),
                Err(error) => return Err(error),
            }
        }
        match (times.into_iter().min_by(|a, b| a.1.total_cmp(&b.1)), skip_reason) {
            (Some((id, _)), _) => Ok(id),
            (None, skip_reason) => skip_reason.map_or(Ok(settings.get_workload().default_variant_id), Err),
        }
    }

    /// Generates the inputs of `run` and computes its reference.
    pub fn load_problem(&mut self, run: &ResolvedSettings) -> Result<()> {
        self.cpu_estimator.check_reference_time(&run.problem, &self.sampler)?;
        self.host_arrays.load_problem(&run.problem, run.compute_layout()?)?;
        self.sampler.cancellation_token.check_cancelled()?;
        self.cpu_estimator.compute_reference(&run.problem, &mut self.host_arrays);
        self.reference_cache.load_reference(&run.problem, &mut self.host_arrays, &self.engine.gpu, &self.sampler)?;
        self.sampler.cancellation_token.check_cancelled()
    }
}
