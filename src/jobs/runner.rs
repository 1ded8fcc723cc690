//! Executes jobs: built-in kernels in this process, and user kernels in the child process.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use super::child::{ChildClient, ChildConfig};
use super::grader::{self, Grade};
use super::job::{ImageLayer, Job, JobOutput};
use crate::base::error::bail_invalid;
use crate::base::scalar_type::ScalarType;
use crate::base::{Error, Result, SharedArray, units};
use crate::inspect;
use crate::launch::Kernel;
use crate::measure::{
    Benchmarker, Measurement, MeasurementEvent, TimeBudget, ceilings, display, find_smallest_failing_size,
    measure_interleaved_runs, probe,
};
use crate::plan::HostArray;
use crate::workloads::ResolvedSettings;

/// Runs built-in kernels in this process and user kernels in a child process.
pub struct JobRunner {
    pub benchmarker: Benchmarker,
    child_client: Option<ChildClient>,
}

impl JobRunner {
    /// Creates a runner whose child process is spawned on first use.
    pub fn new(benchmarker: Benchmarker, config: ChildConfig) -> Self {
        Self {
            child_client: Some(ChildClient::new(config, benchmarker.get_gpu().info.format_label())),
            ..Self::new_in_process(benchmarker)
        }
    }

    pub(super) fn new_in_process(benchmarker: Benchmarker) -> Self {
        Self { benchmarker, child_client: None }
    }

    /// Runs `operation` and converts a panic into `Error::Internal`. After a panic, `benchmarker` is recreated because
    /// its state may be inconsistent.
    pub fn catch_panic<T>(&mut self, operation: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        catch_unwind(AssertUnwindSafe(|| operation(self))).unwrap_or_else(|panic| {
            self.benchmarker =
                Benchmarker::new(self.benchmarker.get_gpu().clone(), self.benchmarker.sampler.time_budget);
            self.benchmarker.get_gpu().check_device()?;
            let cause = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref().copied());
            Err(Error::Internal(cause.unwrap_or("a panic").to_owned()))
        })
    }

    /// Spawns the child process early, and clears any recorded hang or crash of `kernel`.
    pub fn prestart_child(&mut self, kernel: &Kernel) {
        if let Some(child) = &mut self.child_client {
            child.prestart_process(kernel);
        }
    }

    /// Executes `job`. `on_progress` may receive the validated measurement before sampling starts.
    pub fn execute_job(&mut self, job: &Job, on_progress: &mut dyn FnMut(MeasurementEvent)) -> Result<JobOutput> {
        let output = match self.execute_job_in_child(job, on_progress) {
            Some(output) => output,
            None => self.execute_job_in_process(job, on_progress),
        };
        match (job, output) {
            (Job::Grade(_), Err(error)) => Ok(JobOutput::Grade(Grade::from_error(error)?.into())),
            (_, output) => output,
        }
    }

    /// Returns the pixels of the output of `run`, or of its difference from the CPU reference, depending on `layer`.
    pub fn render_layer(&mut self, layer: ImageLayer, run: &ResolvedSettings) -> Result<SharedArray> {
        let layout = run.compute_layout()?;
        let is_pixel_array = |array: &HostArray| {
            matches!(array.word_types[..], [Some(ScalarType::U32 | ScalarType::Rgba)])
                && array.count_words() as u64 == run.problem.size.get_area()
        };
        if !(layout.inputs.first().is_none_or(is_pixel_array) && layout.outputs.first().is_some_and(is_pixel_array)) {
            bail_invalid!("a filter's first input and first output must be `array<u32>`, with one element per pixel");
        }
        match self.execute_job(&Job::Render(layer, run.clone()), &mut |_| {})? {
            JobOutput::Pixels(pixels) => Ok(pixels),
            other => Err(Error::Internal(format!("a render job returned {other:?}"))),
        }
    }

    /// Sends `job` to the child process. Returns `None` if `job` has no sandboxed kernel, or this runner has no child.
    fn execute_job_in_child(
        &mut self,
        job: &Job,
        on_progress: &mut dyn FnMut(MeasurementEvent),
    ) -> Option<Result<JobOutput>> {
        let child = self.child_client.as_mut()?;
        let run = job.get_kernel_settings()?;
        let kernel = run.get_sandboxed_kernel()?;
        // Report compile errors without spawning the child process.
        if let Err(error) = kernel.check_source() {
            return Some(Err(error));
        }
        Some(match child.execute_job(job, kernel, &self.benchmarker, on_progress) {
            Err(Error::EstimatedTimeExceeded(duration_ms))
                if run.has_loops(&self.benchmarker.get_gpu().capabilities) =>
            {
                let duration = units::format_duration(duration_ms);
                Err(Error::Skipped(format!(
                    "one run would take about {duration}: look for a loop that never ends, or give it less work"
                )))
            }
            output => output,
        })
    }

    /// Executes `job` on this process's device. Its nested jobs may still run in the child process.
    pub(super) fn execute_job_in_process(
        &mut self,
        job: &Job,
        on_progress: &mut dyn FnMut(MeasurementEvent),
    ) -> Result<JobOutput> {
        let benchmarker = &mut self.benchmarker;
        match job {
            Job::Measure(run) => {
                Ok(JobOutput::Measurement(Box::new(measure_run_with_loop_cap_check(benchmarker, run, on_progress)?)))
            }
            Job::Interleave(runs) => {
                let measure_run =
                    |index: usize| match self.execute_job(&Job::Measure(runs[index].clone()), &mut |_| {})? {
                        JobOutput::Measurement(measurement) => Ok(*measurement),
                        other => Err(Error::Internal(format!("a measure job returned {other:?}"))),
                    };
                measure_interleaved_runs(runs.len(), measure_run).map(JobOutput::InterleavedTimes)
            }
            Job::Validate(run) => {
                let previous_budget = benchmarker.sampler.time_budget;
                benchmarker.sampler.time_budget.sampling_ms = 0.0;
                let output = self.execute_job(&Job::Measure(run.clone()), on_progress);
                self.benchmarker.sampler.time_budget = previous_budget;
                output
            }
            Job::Inspect(run, watch_target) => {
                let inspection = inspect::inspect_kernel(benchmarker, run, *watch_target)?;
                benchmarker.write_dump(run)?;
                Ok(JobOutput::Inspection(Arc::new(inspection)))
            }
            Job::Compile(run) => {
                inspect::precompile_instrumented_kernel(benchmarker, run).map(|()| JobOutput::Compiled)
            }
            Job::Shrink(run) => {
                // Disable `array_dump` during the search, so that the files keep the arrays of the requested size.
                let dump = benchmarker.array_dump.take();
                let size =
                    find_smallest_failing_size(benchmarker, run, &mut || on_progress(MeasurementEvent::Heartbeat));
                benchmarker.array_dump = dump;
                size.map(JobOutput::SmallestFailingSize)
            }
            Job::Grade(run) => {
                let grade = grader::grade_kernel(benchmarker, run, &mut || on_progress(MeasurementEvent::Heartbeat))?;
                Ok(JobOutput::Grade(grade.into()))
            }
            Job::Render(ImageLayer::Difference, run) => {
                Ok(JobOutput::Pixels(display::compute_difference_image(benchmarker, run)?.into()))
            }
            Job::Render(_, run) => Ok(JobOutput::Pixels(display::read_output_pixels(benchmarker, run)?.into())),
            Job::Display(ImageLayer::Input, run) => {
                display::render_input(benchmarker, run).map(JobOutput::DisplayTexture)
            }
            Job::Display(ImageLayer::Output, run) if run.user_kernel.is_none() => {
                display::render_output(benchmarker, run).map(JobOutput::DisplayTexture)
            }
            Job::Display(layer, run) => {
                let pixels = self.render_layer(*layer, run)?;
                display::upload_image(&mut self.benchmarker, run.problem.size, Some(&pixels.0))
                    .map(JobOutput::DisplayTexture)
            }
            Job::Probe => probe::probe_adapter(&mut benchmarker.engine).map(JobOutput::Probe),
            Job::MeasureCeilings => {
                let budget = TimeBudget { sampling_ms: 100.0, ..benchmarker.sampler.time_budget.without_sampling() };
                benchmarker.run_with_budget(budget, ceilings::measure_ceilings).map(JobOutput::Ceilings)
            }
        }
    }
}

/// Measures `run`, and returns an error if the software adapter's loop cap may have caused an incorrect result.
fn measure_run_with_loop_cap_check(
    benchmarker: &mut Benchmarker,
    run: &ResolvedSettings,
    on_progress: &mut dyn FnMut(MeasurementEvent),
) -> Result<Measurement> {
    let is_sandboxed = run.get_sandboxed_kernel().is_some();
    let gpu = benchmarker.get_gpu();
    let can_hit_loop_cap = is_sandboxed && gpu.info.is_software && run.has_loops(&gpu.capabilities);
    let measurement = benchmarker.measure_run(run, &mut |event| match event {
        // Suppress `Validated` until `check_loop_cap` has excluded the loop cap as the cause.
        MeasurementEvent::Validated(measurement)
            if can_hit_loop_cap && measurement.validation.is_correct != Some(true) =>
        {
            on_progress(MeasurementEvent::Heartbeat)
        }
        event => on_progress(event),
    })?;
    if is_sandboxed && measurement.validation.is_correct != Some(true) {
        inspect::check_loop_cap(benchmarker, run)?;
    }
    Ok(measurement)
}
