//! Estimates kernel throughput from trial submissions, to keep each submission within the time budget and to skip slow
//! runs before they start.

use std::collections::HashMap;
use std::sync::Arc;

use super::sampler::Sampler;
use crate::base::error::skip;
use crate::base::{Error, Extent, Result, units};
use crate::gpu::{DownloadSink, Engine, RuntimeChecks, ShaderProgram};
use crate::launch::{ChunkBudget, LaunchPlan};
use crate::measure::host_arrays::HostArrays;
use crate::plan::{ArrayOverrides, Schedule, Step, TrialSampling};
use crate::workloads::{Problem, ResolvedSettings};

/// Work per submission before any trial: a few milliseconds, even on a software adapter.
const INITIAL_WORK_BUDGET: f64 = 2e6;
/// Maximum factor by which `work_budget` grows after one trial submission.
const MAX_BUDGET_GROWTH: f64 = 32.0;
/// Maximum duration of one workgroup. Desktop watchdogs reset a GPU that is busy for about two seconds.
const WATCHDOG_MS: f64 = 1500.0;
const CACHE_CAPACITY: usize = 4096;

/// A launch plan whose buffers are loaded in the engine, with its schedule and program.
pub struct LoadedPlan {
    pub launch_plan: LaunchPlan,
    pub schedule: Schedule,
    pub program: Arc<ShaderProgram>,
}

/// The resources that a trial submission uses.
pub struct TrialContext<'a> {
    pub engine: &'a mut Engine,
    pub host_arrays: &'a mut HostArrays,
    pub sampler: &'a Sampler,
    pub runtime_checks: RuntimeChecks,
}

/// Cached throughput of each kernel, in work per millisecond.
#[derive(Default)]
pub struct ThroughputEstimator(HashMap<(ResolvedSettings, RuntimeChecks), f64>);

impl ThroughputEstimator {
    /// Plans `run`, splits it into submissions that fit the time budget, and loads its buffers.
    pub fn load_plan(&mut self, run: &ResolvedSettings, context: &mut TrialContext) -> Result<LoadedPlan> {
        let (capabilities, time_budget) = (context.engine.gpu.capabilities.clone(), context.sampler.time_budget);
        // Key user kernels by size, because their loops may scale in ways that the work estimate misses.
        let size = if run.get_sandboxed_kernel().is_some() { run.problem.size } else { Extent::new_1d(1) };
        let key = (
            run.with_problem(Problem { size, array_overrides: ArrayOverrides::default(), ..run.problem.clone() }),
            context.runtime_checks,
        );
        let mut work_budget =
            self.0.get(&key).map_or(INITIAL_WORK_BUDGET, |throughput| throughput * time_budget.submission_ms);
        let mut launch_plan =
            run.build_plan(&capabilities, ChunkBudget { max_work: work_budget as u64, is_preview: true })?;
        let work = launch_plan.plan.estimate_work() as f64;

        // The estimates of a loop's chunks may sum to less than that of the entire loop, so check the unchunked work
        // too.
        let unchunked_work = if launch_plan.has_loop_chunks {
            run.build_plan(&capabilities, ChunkBudget::PREVIEW)?.plan.estimate_work() as f64
        } else {
            work
        };

        let mut throughput = None;
        if compute_max_workgroup_work(&launch_plan) > MAX_BUDGET_GROWTH * work_budget {
            throughput = context.measure_throughput_at_smaller_size(run, MAX_BUDGET_GROWTH * work_budget)?;
            work_budget = throughput.map_or(work_budget, |throughput| throughput * time_budget.submission_ms);
        }
        while throughput.is_none() && work.max(unchunked_work) > work_budget {
            let (trial_work, duration_ms) = context.run_trial(run, &launch_plan, work_budget)?;
            let previous_budget = std::mem::replace(
                &mut work_budget,
                trial_work * (time_budget.submission_ms / duration_ms).min(MAX_BUDGET_GROWTH),
            );
            if work_budget < 2.0 * previous_budget {
                throughput = Some(trial_work / duration_ms);
            } else if launch_plan.has_loop_chunks {
                launch_plan =
                    run.build_plan(&capabilities, ChunkBudget { max_work: work_budget as u64, is_preview: true })?;
            }
            if self.0.len() > CACHE_CAPACITY {
                self.0.clear();
            }
            self.0.insert(key.clone(), work_budget / time_budget.submission_ms);
        }

        let predicted_ms = work / throughput.unwrap_or(work_budget / time_budget.submission_ms);
        if predicted_ms > time_budget.max_run_ms {
            return Err(Error::EstimatedTimeExceeded(predicted_ms));
        }
        if launch_plan.has_loop_chunks {
            launch_plan =
                run.build_plan(&capabilities, ChunkBudget { max_work: work_budget as u64, is_preview: false })?;
        }
        let stall_ms = throughput.map_or(0.0, |throughput| compute_max_workgroup_work(&launch_plan) / throughput);
        if stall_ms > WATCHDOG_MS && !context.engine.gpu.info.is_software {
            let stall = units::format_duration(stall_ms);
            skip!(
                "one workgroup would hold the GPU for about {stall}, which triggers the desktop's GPU watchdog: choose a smaller size, or split its loop with `slices`"
            );
        }
        let schedule = Schedule::new(&launch_plan.plan.steps, work_budget as u64, &capabilities);
        if schedule.is_truncated || launch_plan.plan.omitted_work > 0 {
            return Err(Error::EstimatedTimeExceeded(predicted_ms));
        }
        context.engine.load_buffers(&launch_plan.plan.buffers)?;
        Ok(LoadedPlan {
            program: context.engine.gpu.get_program(
                &launch_plan.module,
                context.runtime_checks.with_proven_indices(launch_plan.has_proven_indices()),
            ),
            launch_plan,
            schedule,
        })
    }
}

/// Returns the largest work of a single workgroup, which cannot be split across submissions.
fn compute_max_workgroup_work(launch_plan: &LaunchPlan) -> f64 {
    launch_plan.plan.iter_dispatches().map(|(dispatch, _)| dispatch.work_per_workgroup).max().unwrap_or(0) as f64
}

impl TrialContext<'_> {
    /// Times a few submissions of at most `work_budget` work. Returns the mean work and milliseconds per submission.
    fn run_trial(&mut self, run: &ResolvedSettings, launch_plan: &LaunchPlan, work_budget: f64) -> Result<(f64, f64)> {
        let (plan, cancellation_token) = (&launch_plan.plan, &self.sampler.cancellation_token);
        let trial_sampling =
            if run.get_sandboxed_kernel().is_some() { TrialSampling::Prefix } else { TrialSampling::Strided };
        let (steps, submission_work) = Schedule::new(&plan.steps, work_budget as u64, &self.engine.gpu.capabilities)
            .build_trial_steps(trial_sampling);
        self.engine.load_buffers(&plan.buffers)?;
        let program = self.engine.gpu.get_program(
            &launch_plan.module,
            self.runtime_checks.with_proven_indices(launch_plan.has_proven_indices()),
        );
        let commands = self.engine.prepare_commands(&steps, Some(&program))?;
        // Clear the buffers first: a kernel that spins on a counter could hang on stale memory.
        let clears: Vec<Step> = plan.steps.iter().filter(|step| matches!(step, Step::Clear { .. })).cloned().collect();
        let mut setups = [clears.clone(), clears];
        // A user kernel's loops may terminate only on real input data.
        if run.get_sandboxed_kernel().is_some() {
            self.host_arrays.load_problem(&run.problem, run.compute_layout()?)?;
            setups = [
                [plan.build_setup_steps(), plan.iter_uploads().cloned().map(Step::Upload).collect()].concat(),
                plan.build_reset_steps(true),
            ];
        }
        // Take the minimum of two runs, because the first includes page faults and deferred driver compilation.
        let mut duration_ms = f64::INFINITY;
        for setup in setups {
            self.engine.execute_steps(
                &setup,
                &self.host_arrays.get_inputs(),
                DownloadSink::Discard,
                cancellation_token,
            )?;
            duration_ms = duration_ms.min(
                self.engine
                    .execute_commands(&commands, &[], DownloadSink::Discard, cancellation_token)?
                    .get_compute_ms(),
            );
        }
        let submission_count = submission_work.len().max(1) as f64;
        Ok((
            submission_work.iter().map(|work| *work as f64).sum::<f64>() / submission_count,
            duration_ms / submission_count,
        ))
    }

    /// Returns the work per millisecond at the largest smaller size whose workgroups fit `max_work`. Used when one
    /// workgroup of `run` is too long for a trial.
    fn measure_throughput_at_smaller_size(&mut self, run: &ResolvedSettings, max_work: f64) -> Result<Option<f64>> {
        let smaller_sizes = run
            .get_size_range()
            .list_sweep_sizes()
            .into_iter()
            .rev()
            .filter(|size| size.get_area() < run.problem.size.get_area());
        for size in smaller_sizes.filter(|_| !run.problem.array_overrides.has_data()) {
            let probe = run.clone_with_size(size);
            let plan_budget = ChunkBudget { max_work: max_work as u64, is_preview: true };
            match probe.build_plan(&self.engine.gpu.capabilities, plan_budget) {
                Ok(launch_plan) if compute_max_workgroup_work(&launch_plan) <= max_work => {
                    let (work, duration_ms) =
                        self.run_trial(&probe, &launch_plan, compute_max_workgroup_work(&launch_plan))?;
                    return Ok(Some(work / duration_ms));
                }
                Ok(_) => {}
                Err(error) => log::debug!("no trial at size {size}: {error}"),
            }
        }
        Ok(None)
    }
}
