//! The live plot of the Bench and Blur views, with its summary line.

mod menus;
pub mod phase_bar;

use egui::{RichText, Ui};

use super::export::ExportItem;
use crate::base::{Error, Extent};
use crate::jobs::{Job, ResultCache};
use crate::measure::Measurement;
use crate::output::experiment::{BreakEven, Experiment, Plot, PlotOverlay};
use crate::output::figure::{ColorRole, Dataset, Figure, Provenance};
use crate::session::PinnedCurve;
use crate::ui::app::AppState;
use crate::ui::memo::Memo;
use crate::ui::theme;
use crate::ui::widgets::{self, build_muted_text, draw_fixed_height_region, draw_link, draw_stable_height_region};
pub use phase_bar::draw_phase_bar;

/// Cache key of the figure: the experiment, the result cache's revision, the pin names, whether recorded curves are
/// visible, and the title of the selected kernel if it has not run.
type FigureKey = (Experiment, u64, Vec<String>, bool, Option<String>);

#[derive(Default)]
pub struct Chart {
    cached_jobs: Memo<Experiment, Vec<Job>>,
    /// The jobs that interleave repeated measurements, keyed by the experiment and the result cache's revision.
    interleaving_jobs: Memo<(Experiment, u64), Vec<Job>>,
    /// The figure and the reasons for any missing measurements.
    cached_figure: Memo<FigureKey, (Figure, Vec<String>)>,
    /// The last complete curves, drawn faded until new measurements replace them.
    previous_curves: Option<(CurveKey, Vec<Measurement>)>,
}

/// The plot, workload id and variant id that a set of curves belongs to.
type CurveKey = (Plot, String, String);

fn is_pin_for_experiment(pin: &PinnedCurve, experiment: &Experiment) -> bool {
    let workload = experiment.settings.get_workload().id.clone();
    pin.uses_file_inputs == experiment.settings.problem.array_overrides.has_data()
        && pin.plot_name == experiment.plot.as_str()
        && pin.measurements.first().is_some_and(|measurement| measurement.workload == workload)
}

fn iter_pinned_curves<'a>(app_state: &'a AppState, experiment: &Experiment) -> impl Iterator<Item = &'a PinnedCurve> {
    app_state.session.work.pinned_curves.iter().filter(|pin| is_pin_for_experiment(pin, experiment))
}

impl Chart {
    /// Draws the chart in the remaining space. If `can_measure`, also requests the plot's jobs.
    pub fn draw_chart(&mut self, ui: &mut Ui, app_state: &mut AppState, can_measure: bool) {
        let experiment = app_state.build_experiment();
        let jobs = self
            .cached_jobs
            .get_or_compute_value(experiment.clone(), || experiment.list_jobs(&app_state.gpu.capabilities));
        ui.horizontal(|ui| menus::draw_toolbar(ui, app_state, &experiment, jobs));
        if can_measure {
            app_state.scheduler.requested_jobs.extend(jobs.iter().cloned());
        }
        let is_finished = jobs.iter().all(|job| app_state.get_result_cache().is_job_finished(job));
        if can_measure && is_finished {
            let cache = app_state.get_result_cache();
            let interleaving_jobs =
                self.interleaving_jobs.get_or_compute_value((experiment.clone(), cache.revision), || {
                    experiment.list_interleaving_jobs(jobs, cache)
                });
            app_state.scheduler.requested_jobs.extend_from_slice(interleaving_jobs);
        }
        let break_even = can_measure.then(|| experiment.find_break_even(jobs, app_state.get_result_cache())).flatten();
        let pin_names = app_state.session.work.pinned_curves.iter().map(|pin| pin.name.clone()).collect();
        let pending_kernel =
            app_state.get_selected_settings().is_none().then(|| app_state.get_editor_settings().get_title().to_owned());
        let key = (
            experiment.clone(),
            app_state.get_result_cache().revision,
            pin_names,
            app_state.session.view_state.shows_recorded_results,
            pending_kernel.clone(),
        );
        let (figure, missing_reasons) = self.cached_figure.get_or_compute_value(key, || {
            let mut datasets = collect_stored_datasets(app_state, &experiment);
            datasets.extend(update_stale_dataset(
                &mut self.previous_curves,
                &experiment,
                app_state.get_result_cache().list_measurements(jobs),
                is_finished,
            ));
            (
                experiment.build_figure(
                    jobs,
                    app_state.get_result_cache(),
                    &PlotOverlay { datasets, shows_cursor: true, pending_kernel_name: pending_kernel },
                ),
                describe_missing_curves(app_state.get_result_cache(), &experiment, jobs),
            )
        });

        let summary = match (figure.summary.as_str(), is_finished, app_state.scheduler.is_paused) {
            _ if app_state.get_selected_settings().is_none() => build_muted_text(
                ui,
                format!("“{}” is added to the plot once it has run.", app_state.get_editor_settings().get_title()),
            ),
            ("", false, false) => build_muted_text(ui, "Measuring…"),
            ("", false, true) => build_muted_text(ui, "Paused. Press Resume to measure."),
            (summary, ..) => RichText::new(summary),
        };
        let font_size = if ui.available_width() > 600.0 { 14.0 } else { 13.0 };
        ui.add_space(2.0);
        draw_stable_height_region(ui, "headline", 2.0 * (font_size + 5.0), |ui| {
            drop(ui.label(summary.size(font_size)))
        });
        let color = theme::get_color(ui, ColorRole::Muted);
        let layout_small_text = |text| ui.painter().layout(text, theme::get_small_font(), color, ui.available_width());
        let missing_reasons = layout_small_text(missing_reasons.join(" "));
        let format_break_even = |break_even: &BreakEven| {
            format!("{}   {}", break_even.summary, break_even.size.map(format_size_link).unwrap_or_default())
        };
        let break_even_height = break_even.as_ref().map_or(0.0, |break_even| {
            layout_small_text(format_break_even(break_even)).size().y + theme::SPACING_MEDIUM
        });
        let footer_height = missing_reasons.size().y + theme::SPACING_MEDIUM + break_even_height;
        draw_fixed_height_region(ui, ui.available_height() - footer_height, |ui| widgets::draw_figure(ui, figure));
        if let Some(break_even) = break_even {
            draw_fixed_height_region(ui, break_even_height - theme::SPACING_MEDIUM, |ui| {
                draw_break_even(ui, app_state, break_even)
            });
        }
        ui.label(missing_reasons);
    }

    pub fn build_export_item(&self, app_state: &AppState) -> Option<ExportItem> {
        let (experiment, jobs) = (app_state.build_experiment(), self.cached_jobs.get_cached_value()?);
        let datasets = collect_stored_datasets(app_state, &experiment);
        let mut repro_commands = experiment.build_repro_commands("figure");
        for pin in iter_pinned_curves(app_state, &experiment) {
            repro_commands.append_commands(pin.repro_commands.clone());
        }
        let figure = experiment.build_export_figure(
            jobs,
            app_state.get_result_cache(),
            &PlotOverlay { datasets, ..PlotOverlay::default() },
        );
        let stem = format!("{}-{}", experiment.settings.get_workload().id, experiment.plot.as_str());
        Some(ExportItem::from_figure("Plot", stem, app_state.build_exportable(&figure, jobs, &repro_commands).ok()?))
    }
}

/// Returns the reasons for missing measurements. Omits the selected kernel's `Error::UnknownLaunch`, which the
/// validation result already displays.
fn describe_missing_curves(cache: &ResultCache, experiment: &Experiment, jobs: &[Job]) -> Vec<String> {
    let is_already_reported = |job: &Job| {
        matches!(cache.get_error(job), Some(Error::UnknownLaunch { .. }))
            && job.get_user_kernel() == experiment.settings.user_kernel.as_ref()
    };
    let unreported_jobs: Vec<_> = jobs.iter().filter(|job| !is_already_reported(job)).cloned().collect();
    cache.describe_skipped_variants(&unreported_jobs)
}

fn format_size_link(size: Extent) -> String {
    format!("Go to size {}", size.to_pretty_string())
}

/// Explains why an optimization gives no speed-up at this size, and links to the break-even size.
fn draw_break_even(ui: &mut Ui, app_state: &mut AppState, BreakEven { jobs, summary, size }: BreakEven) {
    app_state.scheduler.requested_jobs.extend(jobs);
    ui.spacing_mut().interact_size.y = 14.0;
    ui.horizontal_wrapped(|ui| {
        ui.label(build_muted_text(ui, summary));
        // Move the link to the next line instead of splitting it.
        ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Extend);
        if let Some(size) = size
            && draw_link(ui, format_size_link(size)).clicked()
        {
            app_state.session.get_active_settings_mut().problem.size = size;
        }
    });
}

/// Returns the datasets that are not measured live: pinned curves and, if enabled, a reference GPU's recorded curves.
fn collect_stored_datasets(app_state: &AppState, experiment: &Experiment) -> Vec<Dataset> {
    let to_dataset = |pin: &PinnedCurve| {
        let name = if pin.name.trim().is_empty() { "Pinned" } else { pin.name.trim() };
        let label = if pin.adapter_label == app_state.machine_info.describe_gpu() {
            name.to_owned()
        } else {
            format!("{name} on {}", pin.adapter_label)
        };
        Dataset { label, measurements: pin.measurements.clone(), provenance: Provenance::Pinned }
    };
    let mut datasets: Vec<_> = iter_pinned_curves(app_state, experiment).map(to_dataset).collect();
    if app_state.session.view_state.shows_recorded_results {
        datasets.extend(experiment.get_recorded_dataset());
    }
    datasets
}

/// Returns the measurements from before the last settings change, or `None` once `is_finished` is true. Updates
/// `previous_curves` for the next call.
fn update_stale_dataset(
    previous_curves: &mut Option<(CurveKey, Vec<Measurement>)>,
    experiment: &Experiment,
    mut measurements: Vec<Measurement>,
    is_finished: bool,
) -> Option<Dataset> {
    let settings = &experiment.settings;
    let curve_key =
        (experiment.plot.clone(), settings.get_workload().id.clone(), settings.get_reported_variant_id().to_owned());
    let cached = previous_curves
        .take()
        .filter(|(cached, _)| *cached == curve_key && !is_finished)
        .map(|(_, measurements)| measurements);
    for measurement in &mut measurements {
        measurement.validation.excerpt = None;
    }
    let cached = cached.filter(|cached| cached.len() > measurements.len());
    *previous_curves = Some((curve_key, cached.clone().unwrap_or(measurements)));
    cached.map(|measurements| Dataset { measurements, provenance: Provenance::Stale, ..Dataset::default() })
}
