//! Computes an exercise's reference output with its script or, if the script is too slow, with its solution on the GPU.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::verify;
use crate::base::error::skip;
use crate::base::parameters::ParameterValues;
use crate::base::{Error, Result};
use crate::gpu::{DownloadSink, Engine, Gpu, RuntimeChecks};
use crate::measure::gpu::execute_commands_with_transfers;
use crate::measure::host_arrays::HostArrays;
use crate::measure::timing::{Sampler, ThroughputEstimator, TrialContext};
use crate::workloads::exercise::MAX_SCRIPT_STEPS;
use crate::workloads::exercise::kernels::SOLUTION_ID;
use crate::workloads::exercise::script::ExerciseScript;
use crate::workloads::{Problem, Settings, Workload};

/// Script step limit when a solution kernel is available as a fallback: about 0.1 s.
const MAX_STEPS_WITH_SOLUTION: u64 = 2_000_000;
/// Capacity of `cached_outputs`. Grading a class reuses the same references for every submission.
const CACHE_CAPACITY_WORDS: usize = 1 << 22;

type OutputArrays = Vec<Vec<u32>>;

#[derive(Default)]
pub struct ReferenceCache {
    cached_outputs: HashMap<Problem, OutputArrays>,
    /// The exercises and parameter values for which the solution has matched the reference script.
    verified_solutions: HashSet<(Arc<Workload>, ParameterValues)>,
    /// A separate engine for the solution kernel, because `Benchmarker::engine` holds the buffers of the kernel under
    /// test.
    solution_engine: Option<(Engine, ThroughputEstimator)>,
}

impl ReferenceCache {
    /// Stores the reference output of `problem` in `host_arrays`, which must already hold the inputs.
    pub fn load_reference(
        &mut self,
        problem: &Problem,
        host_arrays: &mut HostArrays,
        gpu: &Gpu,
        sampler: &Sampler,
    ) -> Result<()> {
        let Some(script) = problem.workload.get_exercise().and_then(|exercise| exercise.reference_script.as_ref())
        else {
            return Ok(());
        };
        if host_arrays.get_expected(0).is_some() {
            return Ok(());
        }
        let max_steps =
            if problem.workload.get_solution_variant().is_some() { MAX_STEPS_WITH_SOLUTION } else { MAX_SCRIPT_STEPS };
        let outputs = match self.run_reference_script(script, problem, host_arrays, max_steps)? {
            Some(outputs) => outputs,
            None if problem.workload.get_solution_variant().is_some() => {
                self.check_solution(script, problem, gpu, sampler)?;
                self.run_solution(problem, host_arrays, gpu, sampler)?;
                let outputs = host_arrays.copy_outputs();
                host_arrays.poison_outputs();
                self.cache_outputs(problem, &outputs);
                outputs
            }
            None => skip!(
                "size {} is too large for the exercise's reference, and it has no solution to take its place",
                problem.size.to_pretty_string()
            ),
        };
        host_arrays.set_reference(outputs);
        Ok(())
    }

    fn run_reference_script(
        &mut self,
        script: &ExerciseScript,
        problem: &Problem,
        host_arrays: &HostArrays,
        max_steps: u64,
    ) -> Result<Option<OutputArrays>> {
        if let Some(outputs) = self.cached_outputs.get(problem) {
            return Ok(Some(outputs.clone()));
        }
        Ok(script
            .compute_outputs(problem, &host_arrays.get_inputs(), max_steps)?
            .inspect(|outputs| self.cache_outputs(problem, outputs)))
    }

    fn cache_outputs(&mut self, problem: &Problem, outputs: &OutputArrays) {
        let count_words = |outputs: &OutputArrays| outputs.iter().map(Vec::len).sum::<usize>();
        if count_words(outputs) > CACHE_CAPACITY_WORDS / 2 {
            return;
        }
        if self.cached_outputs.values().map(count_words).sum::<usize>() > CACHE_CAPACITY_WORDS {
            self.cached_outputs.clear();
        }
        self.cached_outputs.insert(problem.clone(), outputs.clone());
    }

    /// Returns an error unless the solution matches `script` at every boundary size.
    fn check_solution(
        &mut self,
        script: &ExerciseScript,
        original_problem: &Problem,
        gpu: &Gpu,
        sampler: &Sampler,
    ) -> Result<()> {
        let key = (original_problem.workload.clone(), original_problem.parameters.clone());
        if self.verified_solutions.contains(&key) {
            return Ok(());
        }
        let mut host_arrays = HostArrays::default();
        for size in verify::list_boundary_sizes(&original_problem.workload.size_range) {
            let problem = &Problem { size, edge_case_number: None, ..original_problem.clone() };
            host_arrays.load_problem(problem, problem.compute_layout()?)?;
            let Some(expected) = self.run_reference_script(script, problem, &host_arrays, MAX_SCRIPT_STEPS)? else {
                break;
            };
            self.run_solution(problem, &mut host_arrays, gpu, sampler)?;
            if !host_arrays.matches_outputs(&expected) {
                let (id, size) = (&problem.workload.id, size.to_pretty_string());
                return Err(Error::Exercise(format!("{id}: at size {size} its solution disagrees with its reference")));
            }
        }
        self.verified_solutions.insert(key);
        Ok(())
    }

    /// Runs the solution kernel once and writes its outputs to `host_arrays`.
    fn run_solution(
        &mut self,
        problem: &Problem,
        host_arrays: &mut HostArrays,
        gpu: &Gpu,
        sampler: &Sampler,
    ) -> Result<()> {
        let (engine, estimator) =
            self.solution_engine.get_or_insert_with(|| (Engine::new(gpu.clone()), ThroughputEstimator::default()));
        let settings = Settings { problem: problem.clone(), ..Settings::new(&problem.workload) };
        let run = settings.with_variant(SOLUTION_ID).resolve_defaults(&gpu.capabilities);
        let loaded_plan = estimator
            .load_plan(&run, &mut TrialContext { engine, host_arrays, sampler, runtime_checks: RuntimeChecks::Full });
        let loaded_plan = loaded_plan.map_err(|error| match error {
            Error::InvalidInput(_)
            | Error::InvalidLaunch(_)
            | Error::MissingSetting { .. }
            | Error::Shader(_)
            | Error::MissingParameters(_)
            | Error::UnknownLaunch { .. } => {
                Error::Exercise(format!("{}: its solution does not run: {error}", problem.workload.id))
            }
            other => other,
        })?;
        let commands = engine.prepare_commands(&loaded_plan.schedule.steps, Some(&loaded_plan.program))?;
        host_arrays.load_problem(problem, problem.compute_layout()?)?;
        engine.execute_steps(
            &loaded_plan.launch_plan.plan.build_setup_steps(),
            &[],
            DownloadSink::Discard,
            &sampler.cancellation_token,
        )?;
        execute_commands_with_transfers(engine, host_arrays, &commands, &sampler.cancellation_token).map(drop)
    }
}
