//! The `gpulab run` command, and the job construction and result reporting that `sweep` also uses.

use std::path::Path;

use super::CommandStatus;
use super::console::{self, Console};
use super::options::{self, MeasurementOptions, VariantSelection};
use crate::base::table::TextTable;
use crate::base::{Error, Result, units};
use crate::jobs::{Job, JobRunner, ResultCache};
use crate::launch::ChunkBudget;
use crate::measure::{MachineInfo, Measurement, ResultFile, TimeBudget, TimeSource, probe};
use crate::output::experiment::resolve_unique_settings;
use crate::output::export;
use crate::plan::Capabilities;
use crate::workloads::Settings;
use crate::workloads::repro_commands;

#[derive(clap::Args)]
pub struct RunCommand {
    /// An id from `gpulab list`, or a kernel file
    workload: String,
    #[command(flatten)]
    options: MeasurementOptions,
    /// Print JSON instead of a table
    #[arg(long = "json")]
    #[arg(id = "json")]
    is_json_output: bool,
}

impl RunCommand {
    pub fn execute_command(mut self, console: &Console) -> Result<CommandStatus> {
        let workload = self.options.resolve_workload(&self.workload)?;
        let kernel_settings = self.options.build_kernel_settings(&workload, |size_range| size_range.default_size)?;
        let settings = &kernel_settings[0];
        let mut runner = self.options.create_runner(console, TimeBudget::TERMINAL)?;
        let selections = self.options.select_variants(settings, &mut runner.benchmarker)?;
        let jobs = build_jobs(&kernel_settings, &selections, &runner)
            .map_err(|error| self.options.add_source_location(error))?;

        let (mut cache, progress_bar) = (ResultCache::default(), console::create_progress_bar(jobs.len()));
        for job in &jobs {
            let is_explicit = job
                .as_measured_settings()
                .is_some_and(|settings| is_explicit_variant(&selections, &settings.variant_id));
            runner.benchmarker.sampler.time_budget.max_run_ms =
                if is_explicit { TimeBudget::MAX_EXPLICIT_RUN_MS } else { TimeBudget::TERMINAL.max_run_ms };
            console::run_pending_jobs(&mut runner, std::slice::from_ref(job), &mut cache, &progress_bar)
                .map_err(|error| self.options.add_source_location(error))?;
            if let Some(error) = cache.get_error(job).filter(|_| is_explicit) {
                return Err(error.clone());
            }
            if let Some(resolved) = job.as_measured_settings().filter(|resolved| {
                resolved.get_sandboxed_kernel().is_some()
                    && cache.get_measurement(job).is_some_and(Measurement::is_incorrect)
            }) {
                let shrink_job = Job::Shrink(resolved.clone());
                // An error from `shrink_job`, such as a timeout at a smaller size, does not change the validation
                // result.
                let result = runner.execute_job(&shrink_job, &mut |_| {});
                cache.insert(shrink_job, result);
            }
        }
        drop(progress_bar);

        let results =
            cache.collect_results(&jobs, &MachineInfo::from_gpu(runner.benchmarker.get_gpu()), format_command_line());
        if self.is_json_output {
            console::print_stdout(export::to_json_string(&results)?)?;
        } else {
            console::print_stdout(format!(
                "{} at size {}. {}\n\n{}",
                workload.id,
                settings.problem.size.to_pretty_string(),
                results.machine.describe_hardware(),
                build_results_table(&results, false)
            ))?;
            let has_unguarded_run = results.measurements.iter().any(|measurement| !measurement.has_guard);
            let probe_note = if has_unguarded_run {
                Some(probe::probe_adapter(&mut runner.benchmarker.engine)?.out_of_bounds_behavior.format_explanation())
            } else {
                None
            };
            for note in collect_notes(&results)
                .into_iter()
                .chain(probe_note)
                .chain(kernel_settings.iter().flat_map(describe_inactive_options))
            {
                console::print_stdout(note)?;
            }
        }
        Ok(compute_command_status(&results, &selections))
    }
}

pub fn is_explicit_variant(selections: &[VariantSelection], variant: &str) -> bool {
    selections.iter().any(|selection| selection.is_explicit && selection.id == variant)
}

/// Returns the error from planning `settings` against `capabilities`, or `None` if planning succeeds.
pub fn find_plan_error(settings: &Settings, capabilities: &Capabilities) -> Option<Error> {
    let error = settings.resolve_defaults(capabilities).build_plan(capabilities, ChunkBudget::PREVIEW).err()?;
    Some(if let Some(name) = &settings.user_kernel_name {
        options::add_source_location(error, name.as_ref())
    } else {
        error
    })
}

/// Returns a measurement job for each selected variant at each entry of `grid`. Fails before anything runs if an
/// explicit variant, or every GPU variant, cannot be planned at any entry.
pub fn build_jobs(grid: &[Settings], selections: &[VariantSelection], runner: &JobRunner) -> Result<Vec<Job>> {
    let capabilities = &runner.benchmarker.get_gpu().capabilities;
    // With several kernel files, report a compile error in any of them before running the others.
    for kernel_grid in grid
        .chunk_by(|a, b| a.user_kernel_name == b.user_kernel_name)
        .filter(|chunk| chunk[0].user_kernel_name.is_some())
    {
        if let Some(error) = find_plan_error(&kernel_grid[0], capabilities).filter(|error| !error.is_skip()) {
            return Err(error);
        }
    }
    let mut plan_errors = Vec::new();
    for selection in
        selections.iter().filter(|selection| grid[0].with_variant(&selection.id).get_gpu_variant().is_some())
    {
        let variant_errors: Option<Vec<Error>> =
            grid.iter().map(|settings| find_plan_error(&settings.with_variant(&selection.id), capabilities)).collect();
        match variant_errors.and_then(|errors| errors.into_iter().next()) {
            Some(error) if selection.is_explicit => return Err(error),
            plan_error => plan_errors.push(plan_error),
        }
    }
    if let Some(Some(error)) = plan_errors.first().filter(|_| plan_errors.iter().all(Option::is_some)) {
        return Err(error.clone());
    }
    let all_settings =
        grid.iter().flat_map(|settings| selections.iter().map(|selection| settings.with_variant(&selection.id)));
    Ok(resolve_unique_settings(all_settings, capabilities).into_iter().map(Job::Measure).collect())
}

/// Returns the command status for `results`. An intentionally incorrect variant causes `IncorrectResult` only if it was
/// selected explicitly or wrote out of bounds.
pub fn compute_command_status(results: &ResultFile, selections: &[VariantSelection]) -> CommandStatus {
    let is_expected_failure = |measurement: &Measurement| {
        measurement.is_intentionally_incorrect
            && measurement.validation.out_of_bounds_write_count == 0
            && !is_explicit_variant(selections, &measurement.variant)
    };
    CommandStatus::from_incorrect(
        results.measurements.iter().any(|measurement| measurement.is_incorrect() && !is_expected_failure(measurement)),
    )
}

/// Formats this process's command line for a caption. Directories are omitted from paths for privacy.
pub fn format_command_line() -> String {
    // The workload argument after `run` or `sweep` can also be a path.
    const FILE_OPTIONS: [&str; 7] = ["run", "sweep", "--kernel", "--input", "--expect", "--dump", "--out"];
    let mut args = vec!["gpulab".to_owned()];
    for argument in std::env::args_os().skip(1) {
        let argument = argument.to_string_lossy();
        match argument.split_once('=').filter(|_| argument.starts_with("--")) {
            Some((option, value)) => args.extend([option.to_owned(), value.to_owned()]),
            None => args.push(argument.into_owned()),
        }
        if let [.., option, value] = &mut args[..]
            && FILE_OPTIONS.contains(&option.as_str())
        {
            let (name, path) =
                value.split_once('=').filter(|(name, _)| !name.contains(['/', '\\'])).unwrap_or(("", value));
            let file = Path::new(path).file_name().map_or(".".to_owned(), |file| file.display().to_string());
            *value = if name.is_empty() { file } else { format!("{name}={file}") };
        }
    }
    repro_commands::format_shell_command(&args)
}

pub fn build_results_table(results: &ResultFile, includes_settings: bool) -> TextTable {
    let build_row = |measurement: &Measurement| {
        let [low, high] = measurement.timing.kernel_ms.get_quartile_range().map(units::format_duration);
        let clock_suffix = if measurement.is_gpu() && measurement.timing.time_source == TimeSource::Wall {
            " (wall clock)"
        } else {
            ""
        };
        let intentional_suffix =
            if measurement.is_incorrect() && measurement.is_intentionally_incorrect { " (on purpose)" } else { "" };
        let mut row = vec![
            measurement.variant.clone(),
            measurement.workgroup_size.map(|size| size.to_string()).unwrap_or_default(),
            units::format_duration(measurement.timing.kernel_ms.median) + clock_suffix,
            format!("{low} to {high}"),
            measurement.timing.kernel_ms.sample_count.to_string(),
            if measurement.is_gpu() {
                units::format_duration(measurement.timing.total_ms.median)
            } else {
                String::new()
            },
            measurement.compute_bandwidth().map(|rate| units::format_rate(rate, "B/s")).unwrap_or_default(),
            measurement.format_validation_status() + intentional_suffix,
        ];
        if includes_settings {
            row.extend([measurement.size.to_pretty_string(), measurement.parameters.to_string()]);
        }
        row
    };
    let header = [
        "Variant",
        "Workgroup",
        "Kernel",
        "Quartiles",
        "Samples",
        "Total",
        "Useful bytes",
        "Result",
        "Size",
        "Parameters",
    ];
    TextTable::new(&header[..if includes_settings { 10 } else { 8 }])
        .with_rows(results.measurements.iter().map(build_row))
}

/// Returns a message for each of `--workgroup` and `--no-guard` that had no effect on the user kernel.
fn describe_inactive_options(settings: &Settings) -> Vec<String> {
    let Some(user_kernel) = &settings.user_kernel else { return Vec::new() };
    let workgroup = settings
        .launch_options
        .workgroup_size
        .and(user_kernel.diagnose_workgroup_size_control())
        .map(|inactive| ("--workgroup", inactive));
    let guard = user_kernel
        .diagnose_guard_control()
        .filter(|_| !settings.launch_options.is_guard_enabled)
        .map(|inactive| ("--no-guard", inactive));
    workgroup
        .into_iter()
        .chain(guard)
        .map(|(option, inactive)| format!("{option} changed nothing. {}", inactive.reason))
        .collect()
}

fn collect_notes(results: &ResultFile) -> Vec<String> {
    let mut notes = Vec::new();
    for measurement in &results.measurements {
        let summary = crate::measure::summarize_validation(measurement).filter(|_| {
            measurement.is_incorrect() || !measurement.has_guard || measurement.validation.unwritten_count > 0
        });
        let launch = measurement.launch.grid.filter(|_| !measurement.has_guard).map(|launch| {
            format!(
                "{}, {} excess.",
                launch.format_thread_count(measurement.language.get_terms().workgroup_abbreviation),
                units::format_count(launch.excess_thread_count)
            )
        });
        let pattern = measurement.validation.diagnosis.as_ref().and_then(|diagnosis| diagnosis.pattern.clone());
        let text =
            [launch, summary, pattern, measurement.note.clone()].into_iter().flatten().collect::<Vec<_>>().join(" ");
        if !text.is_empty() {
            notes.push(format!("{}: {text}", measurement.variant));
        }
        notes.extend(crate::measure::build_mismatch_table(measurement).map(|table| format!("\n{table}\n")));
        if let Some(size) = measurement.validation.smallest_failing_size.filter(|size| *size != measurement.size) {
            notes.push(format!(
                "The smallest size found to fail is {}. To see its accesses, run `gpulab inspect` with --size {size}.",
                size.to_pretty_string()
            ));
        }
        if !measurement.launch.printf_output.is_empty() {
            let sanitized =
                measurement.launch.printf_output.replace(|c: char| c.is_control() && !c.is_whitespace(), "�");
            notes.push(format!("{} printed:\n{}\n", measurement.variant, sanitized.trim_end()));
        }
        if !measurement.launch.launch_details.is_empty() {
            notes.push(format!(
                "{} ran as follows.\n  {}",
                measurement.variant,
                measurement.launch.launch_details.join("\n  ")
            ));
        }
    }
    notes.extend(results.skipped_runs.iter().map(|skip| format!("{} was skipped: {}.", skip.variant_id, skip.reason)));
    if !notes.is_empty() {
        notes.insert(0, String::new());
    }
    notes
}
