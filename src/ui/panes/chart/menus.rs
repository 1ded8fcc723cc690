//! The toolbar above a plot: plot tabs, axis menu and pinned curves.

use egui::containers::menu::{MenuButton, MenuConfig};
use egui::{ComboBox, PopupCloseBehavior, RichText, TextEdit, Ui};

use super::{is_pin_for_experiment, iter_pinned_curves};
use crate::io::files;
use crate::jobs::Job;
use crate::launch::ExecutionModelTerms;
use crate::output::experiment::{Experiment, Plot, get_recorded_gpu_name};
use crate::output::figure::{Metric, SweepParameter};
use crate::session::{PinnedCurve, View};
use crate::ui::app::AppState;
use crate::ui::panes::controls;
use crate::ui::theme::{self, SPACING_MEDIUM};
use crate::ui::widgets::{
    self, build_flat_button, draw_heading, draw_list_item, draw_right_aligned_row, draw_segmented_control,
};
use crate::workloads::CpuVariant;

/// Maximum number of pinned curves per plot. More would be hard to distinguish.
const MAX_PIN_COUNT: usize = 3;

/// Draws the toolbar. `jobs` are the jobs of the displayed plot.
pub fn draw_toolbar(ui: &mut Ui, app_state: &mut AppState, experiment: &Experiment, jobs: &[Job]) {
    let (mut plot, is_blur_view) = (experiment.plot.clone(), app_state.session.view_state.active_view == View::Blur);
    let is_parameter_plot = |plot: &Plot| matches!(plot, Plot::Sweep(SweepParameter::Named(_)));
    let mut tabs = experiment.list_plots();
    if is_blur_view {
        // The Blur view has no slider for the `passes` parameter of `custom`.
        tabs.retain(|plot| *plot != Plot::Roofline && plot.as_str() != "passes");
        tabs.sort_by_key(|plot| !is_parameter_plot(plot));
        tabs.truncate(3);
    } else {
        tabs.retain(|plot| !is_parameter_plot(plot));
    }
    let terms = app_state.get_terminology();
    let tab_texts: Vec<_> = tabs.iter().map(|plot| (plot.format_label(terms), describe_plot(plot, terms))).collect();
    let options =
        tabs.iter().zip(&tab_texts).map(|(plot, (label, tooltip))| (plot.clone(), label.as_str(), tooltip.as_str()));
    draw_segmented_control(ui, &mut plot, options);

    draw_right_aligned_row(ui, |ui| {
        ui.spacing_mut().item_spacing.x = theme::SPACING_SMALL;
        let label = if tabs.contains(&plot) { "Axes".to_owned() } else { experiment.plot.format_label(terms) };
        let menu = ComboBox::from_id_salt("axes").width(0.0).selected_text(RichText::new(label).size(12.5)).truncate();
        widgets::set_accessible_name(
            &menu.show_ui(ui, |ui| draw_axes_menu(ui, app_state, experiment, &mut plot)).response,
            "Axes",
        );
        if matches!(experiment.plot, Plot::Sweep(_)) {
            draw_pin_controls(ui, app_state, experiment, jobs);
        }
    });
    let state = &mut app_state.session.view_state;
    if plot != experiment.plot {
        let selected_plot = if is_blur_view { &mut state.blur_plot } else { &mut state.experiment.plot };
        *selected_plot = plot;
    }
}

fn describe_plot(plot: &Plot, ExecutionModelTerms { workgroup_size, .. }: &ExecutionModelTerms) -> String {
    match plot {
        Plot::Sweep(SweepParameter::Size) => "CPU and GPU against problem size.".to_owned(),
        Plot::Sweep(SweepParameter::WorkgroupSize) => format!("Time against {workgroup_size}, at the current size."),
        Plot::Sweep(SweepParameter::Named(_)) => "Time against this parameter.".to_owned(),
        Plot::Variants => "Every variant at the current size, with the speed-up of each step.".to_owned(),
        Plot::Heatmap => format!("Which {workgroup_size} is best at each problem size."),
        Plot::Roofline => "Each variant's throughput against the hardware's limits.".to_owned(),
        Plot::WorkloadComparison => "This workload compared with a similar one.".to_owned(),
    }
}

fn draw_axes_menu(ui: &mut Ui, app_state: &mut AppState, experiment: &Experiment, selected_plot: &mut Plot) {
    let draw_option =
        |ui: &mut Ui, is_selected, label: &str| draw_list_item(ui, is_selected, label, RichText::default()).clicked();
    ui.set_width(230.0);
    ui.spacing_mut().item_spacing.y = 1.0;
    draw_heading(ui, "Show");
    for metric in Metric::ALL
        .into_iter()
        .filter(|metric| metric.check_workload_support(experiment.settings.get_workload()).is_ok())
    {
        if draw_option(ui, experiment.metric == metric, metric.get_name()) {
            app_state.session.view_state.experiment.metric = metric;
        }
    }
    ui.add_space(SPACING_MEDIUM);
    draw_heading(ui, "Against");
    let plots = experiment.list_plots();
    for plot in plots.iter().filter(|plot| matches!(plot, Plot::Sweep(_))) {
        if draw_option(ui, experiment.plot == *plot, &plot.format_label(app_state.get_terminology())) {
            *selected_plot = plot.clone();
        }
    }
    // A user kernel's uniform becomes available as an axis once it has a value.
    for parameter in controls::list_user_parameters(app_state) {
        let is_new = !parameter.is_boolean() && !plots.iter().any(|plot| plot.as_str() == parameter.name);
        if is_new
            && draw_option(ui, false, &parameter.name)
            && let Some(user_kernel) = app_state.session.get_selected_kernel_mut()
        {
            user_kernel.parameters.set_value(&parameter.name, parameter.get_initial_value());
            *selected_plot = parameter.name.to_string().into();
        }
    }
    if let (Some(gpu_name), Some(_)) = (get_recorded_gpu_name(), experiment.get_recorded_dataset()) {
        ui.add_space(SPACING_MEDIUM);
        draw_heading(ui, "Recorded elsewhere");
        let shows_recorded_results = &mut app_state.session.view_state.shows_recorded_results;
        if draw_option(ui, *shows_recorded_results, gpu_name) {
            *shows_recorded_results = !*shows_recorded_results;
        }
    }
}

/// Draws the Pin button or, once pins exist, a menu for adding, renaming and removing them.
fn draw_pin_controls(ui: &mut Ui, app_state: &mut AppState, experiment: &Experiment, jobs: &[Job]) {
    const TOOLTIP: &str = "Keep this GPU curve, to compare it with the next setting.";
    let pin_count = iter_pinned_curves(app_state, experiment).count();
    let make_small_button = |label: &str| egui::Button::new(RichText::new(label).size(12.5));
    if pin_count == 0 {
        if ui.add(make_small_button("Pin")).on_hover_text(TOOLTIP).clicked() {
            add_pinned_curve(app_state, experiment, jobs);
        }
        return;
    }
    let config = MenuConfig::new().close_behavior(PopupCloseBehavior::CloseOnClickOutside);
    MenuButton::from_button(make_small_button("Pins")).config(config).ui(ui, |ui| {
        ui.set_width(260.0);
        let mut removed_index = None;
        for (index, pin) in app_state
            .session
            .work
            .pinned_curves
            .iter_mut()
            .enumerate()
            .filter(|(_, pin)| is_pin_for_experiment(pin, experiment))
        {
            ui.horizontal(|ui| {
                draw_right_aligned_row(ui, |ui| {
                    if ui.add(build_flat_button("Remove")).clicked() {
                        removed_index = Some(index);
                    }
                    let name = TextEdit::singleline(&mut pin.name).hint_text("Pinned").char_limit(40);
                    widgets::set_accessible_name(&ui.add(name.desired_width(f32::INFINITY)), "Pin name");
                });
            });
        }
        if let Some(index) = removed_index {
            app_state.session.work.pinned_curves.remove(index);
        }
        let button = ui.add_enabled(pin_count < MAX_PIN_COUNT, egui::Button::new("Pin this curve too"));
        if button.on_hover_text(TOOLTIP).on_disabled_hover_text("A plot can have at most three pins.").clicked() {
            add_pinned_curve(app_state, experiment, jobs);
        }
    });
}

fn add_pinned_curve(app_state: &mut AppState, experiment: &Experiment, jobs: &[Job]) {
    let mut measurements = app_state.get_result_cache().list_measurements(jobs);
    measurements.retain(|measurement| {
        [experiment.settings.get_reported_variant_id(), CpuVariant::SERIAL_ID].contains(&measurement.variant.as_str())
    });
    if measurements.is_empty() {
        return;
    }
    let is_unused = |name: &String| !iter_pinned_curves(app_state, experiment).any(|pin| pin.name == *name);
    let name = (1..).map(|number| format!("Pin {number}")).find(is_unused).unwrap_or_default();
    app_state.session.work.pinned_curves.push(PinnedCurve {
        repro_commands: Experiment { compared_settings: Vec::new(), ..experiment.clone() }
            .build_repro_commands(&files::to_file_stem(&name)),
        name,
        uses_file_inputs: experiment.settings.problem.array_overrides.has_data(),
        plot_name: experiment.plot.as_str().to_owned(),
        adapter_label: app_state.machine_info.describe_gpu(),
        measurements,
    });
}
