//! The `gpulab sweep` command, which measures a range of settings and exports figures and tables.

use std::path::{Path, PathBuf};

use super::console::{self, Console};
use super::options::{MeasurementOptions, PlotOptions, VariantSelection};
use super::{CommandStatus, run};
use crate::base::error::bail_invalid;
use crate::base::{Error, Result, units};
use crate::io::files;
use crate::jobs::{ChildConfig, Job, JobRunner, ResultCache};
use crate::measure::{MachineInfo, Measurement, TimeBudget};
use crate::output::experiment::{Experiment, Plot, PlotOverlay};
use crate::output::export::{ExportFormat, Exportable};
use crate::output::figure::{self, Dataset, Figure, Metric, SweepParameter};
use crate::workloads::{self, CpuVariant, Settings};

/// The time budget for a sweep over the default range, with a lower `max_run_ms` than `TimeBudget::SWEEP`.
const DEFAULT_RANGE_BUDGET: TimeBudget = TimeBudget { max_run_ms: 1000.0, ..TimeBudget::SWEEP };

#[derive(clap::Args)]
pub struct SweepCommand {
    /// An id from `gpulab list`, or a kernel file
    workload: String,
    #[command(flatten)]
    options: MeasurementOptions,
    #[command(flatten)]
    plot_options: PlotOptions,
    /// Write a .svg, .png, .pdf, .csv, .json or .md file. May repeat [default: print a table]
    #[arg(long = "out", value_name = "FILE")]
    #[arg(id = "out")]
    output_paths: Vec<PathBuf>,
}

/// Fails if any of `paths` has an unknown extension, is not writable, or is one of `input_paths`.
pub fn check_output_paths(paths: &[PathBuf], input_paths: &[PathBuf]) -> Result<()> {
    files::check_no_input_overwritten(paths, input_paths)?;
    for path in paths {
        ExportFormat::from_path(path)?;
        files::check_write_access(path)?;
    }
    Ok(())
}

impl SweepCommand {
    pub fn execute_command(mut self, console: &Console) -> Result<CommandStatus> {
        let workload = self.options.resolve_workload(&self.workload)?;
        let mut grid = self.options.build_settings_grid(&workload, |size_range| size_range.default_size)?;
        check_output_paths(&self.output_paths, &self.options.list_input_paths())?;
        self.plot_options.metric.check_workload_support(&workload)?;
        let uses_default_range = grid.len() == self.options.kernel_paths.len().max(1)
            && (self.plot_options.plot_name.is_some()
                || (self.options.size.is_none() && !grid[0].problem.array_overrides.has_data()));
        let mut runner = self
            .options
            .create_runner(console, if uses_default_range { DEFAULT_RANGE_BUDGET } else { TimeBudget::SWEEP })?;
        let is_plannable =
            |settings: &&Settings| run::find_plan_error(settings, &runner.benchmarker.get_gpu().capabilities).is_none();
        let largest = grid
            .iter()
            .filter(is_plannable)
            .max_by_key(|settings| settings.problem.size.get_area())
            .unwrap_or(&grid[0]);
        let mut selections = self.options.select_variants(largest, &mut runner.benchmarker)?;
        if self.plot_options.metric == Metric::Speedup
            && selections.iter().all(|selection| selection.id != CpuVariant::SERIAL_ID)
        {
            selections.push(VariantSelection { id: CpuVariant::SERIAL_ID.to_owned(), is_explicit: false });
        }
        let task = SweepTask {
            selections,
            uses_default_range,
            output_paths: self.output_paths,
            command_line: run::format_command_line(),
        };

        let result = if let Some(name) = self.plot_options.plot_name {
            if grid.len() > self.options.kernel_paths.len().max(1) || self.options.variant_ids.len() > 1 {
                bail_invalid!(
                    "--plot selects the range and the variants to compare: give one variant, and one value for each option"
                );
            }
            for settings in &mut grid {
                *settings = settings.with_variant(&task.selections[0].id);
                // A uniform or an override of a user kernel needs a value before it can be a plot axis.
                if let (Ok(parameter), Err(_), None) = (
                    settings.find_parameter(&name),
                    workload.find_parameter(&name),
                    settings.launch_options.parameters.get(&name),
                ) {
                    *settings = settings.with_parameter(&name, parameter.get_initial_value());
                }
            }
            run::build_jobs(&grid, &task.selections, &runner)
                .map_err(|error| self.options.add_source_location(error))?;
            let settings = grid.remove(0);
            let experiment = Experiment {
                settings,
                plot: Plot::from(name),
                metric: self.plot_options.metric,
                compared_settings: grid,
            };
            task.run_experiment(&mut runner, &experiment)
        } else {
            if uses_default_range {
                grid = grid
                    .iter()
                    .flat_map(|base| {
                        base.get_size_range().list_sweep_sizes().into_iter().map(|size| base.with_size(size))
                    })
                    .collect();
            }
            let jobs = run::build_jobs(&grid, &task.selections, &runner)
                .map_err(|error| self.options.add_source_location(error))?;
            task.run_jobs_and_export_results(&mut runner, &jobs, |cache| {
                build_default_figure(cache.list_measurements(&jobs), self.plot_options.metric)
            })
        };
        result.map_err(|error| self.options.add_source_location(error))
    }
}

/// Builds a heat map, a variant comparison or a line plot, depending on which settings vary in `measurements`.
fn build_default_figure(measurements: Vec<Measurement>, metric: Metric) -> Figure {
    let gpu_measurements = measurements.iter().filter(|measurement| measurement.is_gpu());
    let count_distinct = |key: fn(&Measurement) -> String| {
        gpu_measurements.clone().map(key).collect::<std::collections::BTreeSet<_>>().len()
    };
    let has_one_kernel =
        count_distinct(|measurement| format!("{} {}", measurement.variant, measurement.parameters)) == 1;
    if has_one_kernel
        && count_distinct(|measurement| measurement.size.to_string()) > 1
        && count_distinct(|measurement| format!("{:?}", measurement.workgroup_size)) > 4
    {
        return figure::build_heat_map(&measurements, &[]);
    }
    if measurements
        .iter()
        .all(|measurement| measurements.iter().filter(|other| other.variant == measurement.variant).count() == 1)
    {
        return figure::build_variants_figure(&measurements, metric, None, None);
    }
    let parameter = SweepParameter::find_highest_cardinality_parameter(measurements.iter());
    figure::build_line_figure(
        &[Dataset { measurements, ..Dataset::default() }],
        &parameter,
        metric,
        &figure::PlotFocus::default(),
    )
}

struct SweepTask {
    selections: Vec<VariantSelection>,
    /// Whether the sweep uses the default range, in which case a variant that is skipped at every value is not an
    /// error.
    uses_default_range: bool,
    output_paths: Vec<PathBuf>,
    command_line: String,
}

impl SweepTask {
    fn run_experiment(&self, runner: &mut JobRunner, experiment: &Experiment) -> Result<CommandStatus> {
        experiment.validate_options()?;
        let jobs = experiment.list_jobs(&runner.benchmarker.get_gpu().capabilities);
        self.run_jobs_and_export_results(runner, &jobs, |cache| {
            experiment.build_figure(&jobs, cache, &PlotOverlay::default())
        })
    }

    /// Fails if an explicitly selected variant has an error and no measurement. A partial curve is accepted.
    fn check_explicit_variant_results(&self, jobs: &[Job], cache: &ResultCache) -> Result<()> {
        for selection in self.selections.iter().filter(|selection| selection.is_explicit && !self.uses_default_range) {
            let mut variant_jobs = jobs
                .iter()
                .filter(|job| job.as_measured_settings().is_some_and(|settings| settings.variant_id == selection.id));
            if variant_jobs.clone().all(|job| cache.get_measurement(job).is_none())
                && let Some(error) = variant_jobs.find_map(|job| cache.get_error(job))
            {
                return Err(error.clone());
            }
        }
        Ok(())
    }

    /// Runs `jobs` and exports the results, including partial results after an error or a cancellation.
    fn run_jobs_and_export_results(
        &self,
        runner: &mut JobRunner,
        jobs: &[Job],
        build_figure: impl Fn(&ResultCache) -> Figure,
    ) -> Result<CommandStatus> {
        let mut cache = ResultCache::default();
        let run_result = console::run_pending_jobs(runner, jobs, &mut cache, &console::create_progress_bar(jobs.len()));
        let results = cache.collect_results(
            jobs,
            &MachineInfo::from_gpu(runner.benchmarker.get_gpu()),
            self.command_line.clone(),
        );
        if results.measurements.is_empty() {
            return Err(run_result
                .err()
                .or_else(|| jobs.iter().find_map(|job| cache.get_error(job)).cloned())
                .unwrap_or(Error::Cancelled));
        }
        let exportable = Exportable::from_figure(build_figure(&cache), &results)?;
        // A failed write does not prevent writing the remaining `output_paths`.
        let mut save_result = Ok(());
        for path in &self.output_paths {
            match exportable.save_to_file(path) {
                Ok(()) => console::print_stderr(format!("Wrote {}", path.display())),
                failure => save_result = save_result.and(failure),
            }
        }
        if self.output_paths.is_empty() {
            console::print_stdout(run::build_results_table(&results, true))?;
        }
        let notes = std::iter::once(exportable.figure.summary).chain(cache.describe_skipped_variants(jobs));
        for note in notes.filter(|note| !note.is_empty()) {
            console::print_stderr(note);
        }
        save_result?;
        match run_result.and(self.check_explicit_variant_results(jobs, &cache)) {
            Err(Error::Cancelled) => bail_invalid!(
                "interrupted: the {} measured so far are kept",
                units::format_quantity(results.measurements.len() as u64, "configuration")
            ),
            other => other.map(|()| run::compute_command_status(&results, &self.selections)),
        }
    }
}

/// Runs the default sweep. Used when `gpulab` starts with no arguments and no display.
pub fn run_headless_sweep(console: &Console) -> Result<CommandStatus> {
    let experiment = Experiment::new(workloads::get_default_workload());
    let path =
        files::find_unused_path(Path::new(""), &format!("gpulab-{}", experiment.settings.get_workload().id), "png")?;
    files::check_write_access(&path)?;
    let mut runner = console.create_runner(
        TimeBudget { submission_ms: DEFAULT_RANGE_BUDGET.submission_ms, ..TimeBudget::WINDOW },
        ChildConfig::default(),
    )?;
    console::print_stderr("There is no display, so the default sweep runs here. See gpulab --help for more.");
    SweepTask {
        selections: Vec::new(),
        uses_default_range: true,
        output_paths: vec![path],
        command_line: experiment.build_repro_commands("figure").to_text(),
    }
    .run_experiment(&mut runner, &experiment)
}
