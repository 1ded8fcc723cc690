//! Measures a GPU kernel: validates one run on poisoned memory, then samples its time.

use std::sync::Arc;

use super::measurement::{Measurement, PhaseTimes, TimeSource};
use super::timing::{LoadedPlan, Stats, TrialContext};
use super::validation::{Diagnosis, OutputExcerpt, RedzoneContents};
use super::{Benchmarker, MeasurementEvent, launch_details};
use crate::base::CancellationToken;
use crate::base::{Error, Extent, Result};
use crate::gpu::{CommandList, DownloadSink, Engine, GpuTiming, RuntimeChecks};
use crate::plan::{BufferId, GridSummary, Schedule, ThreadMapping};
use crate::workloads::ResolvedSettings;

/// A loaded kernel and the measurement from its latest validation run.
struct ValidatedRun {
    loaded_plan: LoadedPlan,
    commands: CommandList,
    measurement: Measurement,
}

/// Plans `run` and loads its buffers.
pub(super) fn load_plan(
    benchmarker: &mut Benchmarker,
    run: &ResolvedSettings,
    runtime_checks: RuntimeChecks,
) -> Result<LoadedPlan> {
    let Benchmarker { engine, host_arrays, sampler, gpu_estimator, .. } = benchmarker;
    gpu_estimator.load_plan(run, &mut TrialContext { engine, host_arrays, sampler, runtime_checks })
}

pub(super) fn measure_gpu_kernel(
    benchmarker: &mut Benchmarker,
    run: &ResolvedSettings,
    on_progress: &mut dyn FnMut(MeasurementEvent),
) -> Result<Measurement> {
    benchmarker.cpu_estimator.check_reference_time(&run.problem, &benchmarker.sampler)?;
    let is_correct_with_guard = match (run.launch_options.is_guard_enabled, run.get_sandboxed_kernel()) {
        (true, _) => false,
        (false, None) => run.get_gpu_variant().is_some_and(|variant| !variant.is_intentionally_incorrect),
        (false, Some(_)) => {
            let guarded_settings = run
                .clone_and_modify(|settings| settings.launch_options.is_guard_enabled = true)
                .resolve_defaults(&benchmarker.get_gpu().capabilities);
            load_and_validate_kernel(benchmarker, &guarded_settings, RuntimeChecks::Full)?
                .measurement
                .validation
                .is_correct
                == Some(true)
        }
    };
    let mut validated_run = if run.get_sandboxed_kernel().is_some() {
        validate_kernel_with_edge_cases(benchmarker, run, on_progress)?
    } else {
        load_and_validate_kernel(benchmarker, run, RuntimeChecks::BoundsOnly)?
    };
    validated_run.measurement.validation.is_correct_with_guard = is_correct_with_guard;
    on_progress(MeasurementEvent::Validated(&validated_run.measurement));
    if run.get_sandboxed_kernel().is_some() && !validated_run.measurement.is_incorrect() {
        validated_run = rerun_kernel_without_loop_counters(benchmarker, run)?;
        validated_run.measurement.validation.is_correct_with_guard = is_correct_with_guard;
    }
    if run.get_sandboxed_kernel().is_some() || run.get_workload().has_kernel_defined_arrays() {
        launch_details::add_launch_details(
            &mut validated_run.measurement,
            run,
            &validated_run.loaded_plan.launch_plan,
            &benchmarker.host_arrays,
        );
    }
    benchmarker.write_dump(run)?;
    let budget = benchmarker.sampler.time_budget;
    if budget.sampling_ms > 0.0 && !budget.is_first_run_sufficient(validated_run.measurement.timing.kernel_ms.median) {
        sample_timings(benchmarker, &mut validated_run)?;
    }
    Ok(validated_run.measurement)
}

pub(super) fn validate_kernel(benchmarker: &mut Benchmarker, run: &ResolvedSettings) -> Result<Measurement> {
    Ok(validate_kernel_with_edge_cases(benchmarker, run, &mut |_| {})?.measurement)
}

/// Loads the kernel and problem of `run`, and executes one validation run.
fn load_and_validate_kernel(
    benchmarker: &mut Benchmarker,
    run: &ResolvedSettings,
    runtime_checks: RuntimeChecks,
) -> Result<ValidatedRun> {
    let loaded_plan = load_plan(benchmarker, run, runtime_checks)?;
    let commands = benchmarker.engine.prepare_commands(&loaded_plan.schedule.steps, Some(&loaded_plan.program))?;
    let measurement = execute_and_validate_run(benchmarker, run, &loaded_plan, &commands)?;
    Ok(ValidatedRun { loaded_plan, commands, measurement })
}

/// Validates a user kernel on the regular input and then on the workload's edge cases.
fn validate_kernel_with_edge_cases(
    benchmarker: &mut Benchmarker,
    run: &ResolvedSettings,
    on_progress: &mut dyn FnMut(MeasurementEvent),
) -> Result<ValidatedRun> {
    let mut validated_run = load_and_validate_kernel(benchmarker, run, RuntimeChecks::Full)?;
    if validated_run.measurement.validation.is_correct == Some(true)
        && !run.problem.array_overrides.has_data()
        && run.problem.edge_case_number.is_none()
    {
        for (problem, description) in run.problem.list_edge_cases() {
            on_progress(MeasurementEvent::Heartbeat);
            let is_generic = problem.is_generic_edge_case();
            let measurement = match execute_and_validate_run(
                benchmarker,
                &run.with_problem(problem),
                &validated_run.loaded_plan,
                &validated_run.commands,
            ) {
                // An exercise's reference script need not support the generic edge cases.
                Err(Error::Exercise(_)) if is_generic => continue,
                result => result?,
            };
            if measurement.is_incorrect() {
                validated_run.measurement = measurement;
                validated_run.measurement.validation.failing_input = Some(description);
                break;
            }
        }
    }
    Ok(validated_run)
}

/// Reruns a validated user kernel without wgpu's loop counters. Restores them if the output then differs from the
/// reference or, without a reference, from the validation run's output.
fn rerun_kernel_without_loop_counters(benchmarker: &mut Benchmarker, run: &ResolvedSettings) -> Result<ValidatedRun> {
    let has_reference = (0..benchmarker.host_arrays.get_layout().map_or(0, |layout| layout.outputs.len()))
        .all(|index| benchmarker.host_arrays.get_expected(index).is_some());
    let checked_outputs = if has_reference { Vec::new() } else { benchmarker.host_arrays.copy_outputs() };
    let run_without_counters = load_and_validate_kernel(benchmarker, run, RuntimeChecks::BoundsOnly)?;
    if !run_without_counters.measurement.is_incorrect() && benchmarker.host_arrays.matches_outputs(&checked_outputs) {
        return Ok(run_without_counters);
    }
    let mut run_with_counters = load_and_validate_kernel(benchmarker, run, RuntimeChecks::Full)?;
    if !run_with_counters.measurement.is_incorrect() && run_with_counters.loaded_plan.launch_plan.has_loops() {
        let workgroup_memory = run.language.get_terms().workgroup_memory;
        run_with_counters.measurement.add_note(&format!("The time includes wgpu's loop counters and its zeroing of {workgroup_memory}, since the result changes without them."));
    }
    Ok(run_with_counters)
}

pub(super) fn execute_commands_with_transfers(
    engine: &mut Engine,
    host_arrays: &mut super::host_arrays::HostArrays,
    commands: &CommandList,
    cancellation_token: &CancellationToken,
) -> Result<GpuTiming> {
    let (inputs, outputs) = host_arrays.borrow_arrays();
    engine.execute_commands(commands, &inputs, DownloadSink::Host(outputs), cancellation_token)
}

/// Executes one run on poisoned memory, then reads back and validates all outputs and redzones.
fn execute_and_validate_run(
    benchmarker: &mut Benchmarker,
    run: &ResolvedSettings,
    LoadedPlan { launch_plan, program, .. }: &LoadedPlan,
    commands: &CommandList,
) -> Result<Measurement> {
    let plan = &launch_plan.plan;
    benchmarker.load_problem(run)?;
    benchmarker.host_arrays.poison_outputs();
    benchmarker.engine.execute_steps(
        &plan.build_setup_steps(),
        &[],
        DownloadSink::Discard,
        &benchmarker.sampler.cancellation_token,
    )?;
    let timing = execute_commands_with_transfers(
        &mut benchmarker.engine,
        &mut benchmarker.host_arrays,
        commands,
        &benchmarker.sampler.cancellation_token,
    )?;
    let validations = benchmarker.host_arrays.validate_outputs();
    let log =
        launch_plan.find_log_buffer().map(|(log, words)| benchmarker.engine.read_buffer(log, words)).transpose()?;
    let printf_output = launch_plan.decode_printed_output(&log.unwrap_or_default())?;

    let mut redzones = Vec::new();
    for (id, buffer) in plan.buffers.iter().enumerate() {
        redzones.push(RedzoneContents {
            words: benchmarker.engine.read_buffer(BufferId(id), buffer.get_redzone_range())?,
            initial_value: buffer.redzone_value,
        });
    }
    let out_of_bounds_count = redzones.iter().map(RedzoneContents::count_overwritten_words).sum();
    let output_redzones: Vec<_> =
        (0..validations.len()).map_while(|output| Some(&redzones[plan.find_output_buffer(output)?.0])).collect();
    let thread_mapping = run
        .get_gpu_variant()
        .filter(|_| run.user_kernel.is_none())
        .map_or(ThreadMapping::Shared, |variant| (variant.get_thread_mapping)(run.problem.get_length()));
    let [x, y] = launch_plan.grid.workgroup_size;
    let is_2d = y > 1 || run.launch_options.workgroup_size.is_some_and(|workgroup| workgroup.y.is_some());
    let mut measurement = Measurement::from_validation(run, &validations, out_of_bounds_count, timing.total_ms);
    measurement.workgroup_size = Some(Extent { x, y: is_2d.then_some(y) });
    measurement.timing.compile_ms = Some(program.get_total_compile_ms());
    measurement.launch.grid = Some(GridSummary { thread_mapping, ..launch_plan.grid });
    measurement.launch.printf_output = printf_output;
    measurement.launch.unset_uniforms = launch_plan.unset_fields.iter().cloned().collect();
    let excerpt = OutputExcerpt::from_outputs(
        &benchmarker.host_arrays,
        run.get_workload().output_style,
        &validations,
        &output_redzones,
    );
    measurement.validation.excerpt = excerpt.map(Arc::new);
    if run.get_sandboxed_kernel().is_some() {
        measurement.validation.diagnosis = Diagnosis::from_outputs(
            &benchmarker.host_arrays,
            &validations,
            plan,
            launch_plan.grid,
            run.language.get_terms(),
        );
    }
    summarize_timings(&mut measurement, &[timing], &[timing]);
    launch_plan.notes.iter().for_each(|note| measurement.add_note(note));
    if let Some(error) = &launch_plan.empty_grid_error {
        if measurement.validation.is_correct != Some(true) {
            return Err(error.clone());
        }
        measurement.add_note(&format!("CUDA rejects the launch at {error}."));
    }
    Ok(measurement)
}

/// Samples end-to-end runs, then kernel-only runs. The buffers are restored before each sample.
fn sample_timings(
    benchmarker: &mut Benchmarker,
    ValidatedRun { loaded_plan, commands, measurement }: &mut ValidatedRun,
) -> Result<()> {
    let Benchmarker { engine, host_arrays, sampler, clock_warmup, .. } = benchmarker;
    let cancellation_token = &sampler.cancellation_token;
    let prepare_restore = |engine: &mut Engine, includes_uploads| {
        engine.prepare_commands(
            &Schedule::from_untimed_steps(&loaded_plan.launch_plan.plan.build_reset_steps(includes_uploads)).steps,
            None,
        )
    };

    let restore_commands = prepare_restore(engine, false)?;
    clock_warmup.warm_up_gpu(&engine.gpu, cancellation_token)?;
    let total_timings = sampler.collect_samples(
        |timing: &GpuTiming| timing.total_ms,
        || {
            engine.execute_commands(&restore_commands, &[], DownloadSink::Discard, cancellation_token)?;
            execute_commands_with_transfers(engine, host_arrays, commands, cancellation_token)
        },
    )?;
    // Kernel-only runs keep the data in GPU memory, so the GPU does not idle between samples. Library benchmarks use
    // the same method.
    let kernel_timings =
        if total_timings.len() < 3 && measurement.timing.kernel_ms.median > sampler.time_budget.sampling_ms {
            total_timings.clone()
        } else {
            let restore_commands = prepare_restore(engine, true)?;
            let kernel_commands =
                engine.prepare_commands(&loaded_plan.schedule.list_compute_steps(), Some(&loaded_plan.program))?;
            clock_warmup.warm_up_gpu(&engine.gpu, cancellation_token)?;
            sampler.collect_samples(GpuTiming::get_compute_ms, || {
                engine.execute_commands(
                    &restore_commands,
                    &host_arrays.get_inputs(),
                    DownloadSink::Discard,
                    cancellation_token,
                )?;
                engine.execute_commands(&kernel_commands, &[], DownloadSink::Discard, cancellation_token)
            })?
        };
    summarize_timings(measurement, &total_timings, &kernel_timings);
    Ok(())
}

fn summarize_timings(measurement: &mut Measurement, total_timings: &[GpuTiming], kernel_timings: &[GpuTiming]) {
    let compute_stats = |timings: &[GpuTiming], get_phase_ms: fn(&GpuTiming) -> f64| {
        Stats::from_samples(&timings.iter().map(get_phase_ms).collect::<Vec<_>>())
    };
    (measurement.timing.kernel_ms, measurement.timing.time_source) = TimeSource::compute_kernel_stats(kernel_timings);
    measurement.timing.total_ms = compute_stats(total_timings, |timing| timing.total_ms);
    measurement.timing.phase_times = Some(PhaseTimes {
        upload_ms: compute_stats(total_timings, |timing| timing.upload_ms).median,
        launch_ms: compute_stats(total_timings, |timing| (timing.kernels_ms - timing.get_compute_ms()).max(0.0)).median,
        compute_ms: compute_stats(total_timings, GpuTiming::get_compute_ms).median,
        download_ms: compute_stats(total_timings, |timing| timing.download_ms).median,
        submit_ms: compute_stats(total_timings, |timing| timing.submit_ms).median,
    });
}

impl TimeSource {
    /// Returns kernel time statistics from GPU timestamps if most of `timings` have them, and otherwise from the wall
    /// clock.
    pub fn compute_kernel_stats(timings: &[GpuTiming]) -> (Stats, Self) {
        let timestamp_samples: Vec<f64> = timings.iter().filter_map(|timing| timing.timestamp_ms).collect();
        if 2 * timestamp_samples.len() > timings.len() {
            return (Stats::from_samples(&timestamp_samples), Self::Timestamps);
        }
        (Stats::from_samples(&timings.iter().map(|timing| timing.kernels_ms).collect::<Vec<_>>()), Self::Wall)
    }
}
