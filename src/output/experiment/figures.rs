//! Builds figures and exportable files from cached measurements.

use std::collections::BTreeMap;

use super::{Experiment, Plot};
use crate::base::{Error, Result};
use crate::jobs::{Job, ResultCache};
use crate::measure::{MachineInfo, Measurement, ResultFile};
use crate::output::export::{self, Exportable};
use crate::output::figure::{self, Dataset, Figure, PlotFocus, SweepParameter};
use crate::workloads::ResolvedSettings;
use crate::workloads::repro_commands;

/// The maximum total time of a run that is interleaved. Longer runs already average out changes in system load.
const MAX_INTERLEAVED_MS: f64 = 250.0;

/// Data that the window draws in addition to an experiment's curves.
#[derive(Clone, Debug, Default)]
pub struct PlotOverlay {
    pub datasets: Vec<Dataset>,
    /// Whether to mark the slider's position.
    pub shows_cursor: bool,
    /// Name of a selected kernel that has no curve yet. It prevents another curve from being highlighted instead.
    pub pending_kernel_name: Option<String>,
}

fn get_parameter_value(parameter: &SweepParameter, run: &ResolvedSettings) -> Option<f64> {
    parameter.select_value(run.problem.size, run.launch_options.workgroup_size, &run.collect_parameters())
}

impl Experiment {
    /// Returns one `Job::Interleave` for each x value at which `jobs` measured a user kernel and another GPU kernel.
    /// Each job times these kernels again in alternating rounds, so that the plot's summary compares them under equal
    /// load.
    pub fn list_interleaving_jobs(&self, jobs: &[Job], cache: &ResultCache) -> Vec<Job> {
        let get_setting = |run: &ResolvedSettings| match &self.plot {
            Plot::Sweep(parameter) => get_parameter_value(parameter, run).map(f64::to_bits),
            _ => None,
        };
        let slider_value = jobs.first().and_then(Job::as_measured_settings).and_then(get_setting);
        let mut groups: BTreeMap<Option<u64>, Vec<ResolvedSettings>> = BTreeMap::new();
        for job in jobs.iter().filter(|_| matches!(self.plot, Plot::Sweep(_) | Plot::Variants)) {
            let Some((run, measurement)) = job.as_measured_settings().zip(cache.get_measurement(job)) else { continue };
            let is_compared = self.plot != Plot::Sweep(SweepParameter::Size) || get_setting(run) == slider_value;
            if is_compared
                && measurement.is_gpu()
                && !measurement.is_incorrect()
                && measurement.timing.total_ms.median < MAX_INTERLEAVED_MS
            {
                groups.entry(get_setting(run)).or_default().push(run.clone());
            }
        }
        let needs_interleaving =
            |runs: &Vec<ResolvedSettings>| runs.len() > 1 && runs.iter().any(|run| run.user_kernel.is_some());
        groups.into_values().filter(needs_interleaving).map(Job::Interleave).collect()
    }

    /// Like [`Self::build_figure`], but replaces the summary with a progress notice if some of `jobs` are unfinished.
    pub fn build_export_figure(&self, jobs: &[Job], cache: &ResultCache, overlay: &PlotOverlay) -> Figure {
        let mut figure = self.build_figure(jobs, cache, overlay);
        let done_count = jobs.iter().filter(|job| cache.is_job_finished(job)).count();
        if done_count < jobs.len() {
            figure.summary =
                format!("Measuring had not finished: this plot has {done_count} of its {} points.", jobs.len());
        }
        figure
    }

    /// Builds the plot from the results that `cache` holds for `jobs`.
    pub fn build_figure(&self, jobs: &[Job], cache: &ResultCache, overlay: &PlotOverlay) -> Figure {
        let (mut measurements, selected_variant) =
            (cache.list_measurements(jobs), self.settings.get_reported_variant_id());
        // Sort so that each kernel's colour does not depend on the selection.
        measurements.sort_by_key(|measurement| measurement.fingerprint.as_ref().map(|_| measurement.variant.clone()));
        let list_planned_runs = || {
            jobs.iter()
                .filter_map(Job::as_measured_settings)
                .filter(|run| cache.get_error(&Job::Measure((*run).clone())).is_none())
        };
        match &self.plot {
            Plot::Sweep(parameter) => {
                let get_x = |run: &ResolvedSettings| get_parameter_value(parameter, run);
                let focus = PlotFocus {
                    extra_x_values: list_planned_runs().filter_map(get_x).collect(),
                    slider_value: jobs
                        .first()
                        .and_then(Job::as_measured_settings)
                        .and_then(get_x)
                        .filter(|_| overlay.shows_cursor),
                    selected_variant: Some(
                        overlay.pending_kernel_name.as_deref().unwrap_or(selected_variant).to_owned(),
                    ),
                };
                let datasets = [&[Dataset { measurements, ..Dataset::default() }], &overlay.datasets[..]].concat();
                figure::build_line_figure(&datasets, parameter, self.metric, &focus)
            }
            Plot::Variants => {
                figure::build_variants_figure(&measurements, self.metric, Some(selected_variant), cache.get_ceilings())
            }
            Plot::Heatmap => {
                let grid_points: Vec<_> = list_planned_runs()
                    .filter_map(|settings| {
                        Some((settings.problem.size.get_area(), settings.launch_options.workgroup_size?.get_area()))
                    })
                    .collect();
                figure::build_heat_map(&measurements, &grid_points)
            }
            Plot::Roofline => cache
                .get_ceilings()
                .map(|ceilings| figure::build_roofline_figure(ceilings, &measurements, Measurement::get_display_name))
                .unwrap_or_default(),
            Plot::WorkloadComparison => self
                .settings
                .get_workload()
                .comparison
                .as_ref()
                .map(|comparison| figure::build_workload_comparison(&measurements, comparison))
                .unwrap_or_default(),
        }
    }
}

/// Builds the roofline figure from each workload's fastest variant on each device.
pub fn build_roofline_figure(jobs: &[Job], cache: &ResultCache) -> Figure {
    let mut measurements: Vec<_> =
        cache.list_measurements(jobs).into_iter().filter(|measurement| !measurement.is_incorrect()).collect();
    let get_group_key = |measurement: &Measurement| (measurement.workload.clone(), measurement.is_gpu());
    measurements.sort_by(|a, b| {
        get_group_key(a).cmp(&get_group_key(b)).then(a.timing.kernel_ms.median.total_cmp(&b.timing.kernel_ms.median))
    });
    measurements.dedup_by_key(|measurement| get_group_key(measurement));
    cache
        .get_ceilings()
        .map(|ceilings| figure::build_roofline_figure(ceilings, &measurements, |measurement| &measurement.workload))
        .unwrap_or_default()
}

impl ResultCache {
    /// Returns messages that explain missing measurements: for each variant, the smallest setting that failed or was
    /// skipped.
    pub fn describe_skipped_variants(&self, jobs: &[Job]) -> Vec<String> {
        let runs = || jobs.iter().filter_map(Job::as_measured_settings);
        let mut titles: Vec<_> = runs().map(|run| run.get_title()).collect();
        titles.sort_unstable();
        titles.dedup();
        let mut groups: Vec<(Vec<String>, String)> = Vec::new();
        for title in titles {
            let variant_jobs: Vec<_> = jobs
                .iter()
                .filter(|job| job.as_measured_settings().is_some_and(|run| run.get_title() == title))
                .collect();
            let Some(reason) = self.describe_first_failure(&variant_jobs) else { continue };
            match groups.iter_mut().find(|(_, other)| *other == reason) {
                Some((names, _)) => names.push(format!("“{title}”")),
                None => groups.push((vec![format!("“{title}”")], reason)),
            }
        }
        let format_group = |(names, reason): (Vec<String>, _)| {
            format!("{} {} left out {reason}.", names.join(" and "), if names.len() == 1 { "is" } else { "are" })
        };
        groups.into_iter().map(format_group).collect()
    }

    /// Returns the smallest values of the varying parameters at which one variant's `jobs` fail, with the error.
    fn describe_first_failure(&self, jobs: &[&Job]) -> Option<String> {
        let runs = || jobs.iter().filter_map(|job| job.as_measured_settings());
        let parameters = runs().next()?.collect_parameters().0.into_keys().map(SweepParameter::Named);
        let mut varying_parameters: Vec<_> =
            [SweepParameter::Size, SweepParameter::WorkgroupSize].into_iter().chain(parameters).collect();
        varying_parameters.retain(|parameter| {
            runs()
                .zip(runs().skip(1))
                .any(|(a, b)| get_parameter_value(parameter, a) != get_parameter_value(parameter, b))
        });
        if varying_parameters.is_empty() {
            varying_parameters.push(SweepParameter::Size);
        }
        let get_coordinates = |run: &ResolvedSettings| {
            Vec::from_iter(
                varying_parameters.iter().map(|parameter| get_parameter_value(parameter, run).unwrap_or(0.0)),
            )
        };
        let failures =
            jobs.iter().filter_map(|job| Some((get_coordinates(job.as_measured_settings()?), self.get_error(job)?)));
        let (min_coordinates, error) = failures.reduce(|a, b| if b.0 < a.0 { b } else { a })?;
        let terms = runs().next()?.language.get_terms();
        let location_parts: Vec<_> = varying_parameters
            .iter()
            .zip(min_coordinates)
            .map(|(parameter, x)| format!("{} {}", parameter.get_name(terms), parameter.format_value(x)))
            .collect();
        let reason = error.to_string();
        // Strip the help text after the last colon: it only applies when that configuration is requested explicitly.
        let cause = reason
            .rsplit_once(": ")
            .filter(|_| error.is_skip() || matches!(error, Error::MissingParameters(_)))
            .map_or(&reason[..], |(cause, _)| cause);
        Some(format!("at {}: {cause}", location_parts.join(" and ")))
    }

    /// Collects the measurements and skipped runs of `jobs` into a result file.
    pub fn collect_results(&self, jobs: &[Job], machine: &MachineInfo, command: String) -> ResultFile {
        let mut results = ResultFile::new(machine.clone(), command);
        (results.measurements, results.skipped_runs) = (self.list_measurements(jobs), self.list_skipped_runs(jobs));
        results
    }
}

impl Exportable {
    /// Builds a figure that overlays `files`, with a summary table.
    pub fn from_result_files(files: &[(String, ResultFile)]) -> Result<Self> {
        let (mut figure, table) = (figure::build_comparison_figure(files), figure::build_comparison_table(files));
        let mut names =
            repro_commands::format_shell_command(&Vec::from_iter(files.iter().map(|(name, _)| format!("{name}.json"))));
        if names.len() > 160 {
            let depth = files.first().map_or(0, |(name, _)| name.matches('/').count());
            names = "*/".repeat(depth) + "*.json";
        }
        figure.caption += &format!("\ngpulab compare {names} --out figure.png");
        let rows: Vec<BTreeMap<_, _>> = table.rows.iter().map(|row| table.header.iter().zip(row).collect()).collect();
        Ok(Self {
            figure,
            json: Some(export::to_json_string(&serde_json::json!({ "format": 1, "summary": rows }))?),
            table: Some(table),
        })
    }

    /// Adds a caption to `figure`, and attaches `results` as a table and as JSON.
    pub fn from_figure(figure: Figure, results: &ResultFile) -> Result<Self> {
        Ok(Self {
            figure: Figure { caption: results.format_caption(!figure.is_diagram), ..figure },
            table: Some(results.to_table()),
            json: Some(export::to_json_string(results)?),
        })
    }
}
