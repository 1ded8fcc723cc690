//! The settings controls shared by the views: workload, size, workgroup, guard and parameters.

use egui::{ComboBox, Ui};

use crate::base::parameters::ParameterSpec;
use crate::base::sizes::{ProblemShape, SizeRange};
use crate::base::{Error, Extent, units};
use crate::launch::{InactiveControl, Kernel, Language, check_workgroup_size};
use crate::output::experiment::Experiment;
use crate::plan::Capabilities;
use crate::session::View;
use crate::ui::app::AppState;
use crate::ui::memo::Memo;
use crate::ui::theme::{self, get_code_font};
use crate::ui::widgets::{self, Slider, build_muted_text, draw_heading, draw_list_item, draw_note, draw_switch};
use crate::workloads::{self, Settings};

const WORKGROUP_TOOLTIP: &str = "Threads that start together, and can share memory and barriers (CUDA: blockDim).";

pub fn draw_workload_menu(ui: &mut Ui, app_state: &mut AppState) {
    let (experiment, flops) =
        (&mut app_state.session.view_state.experiment, app_state.gpu.estimated_flops.get().copied());
    let current = &experiment.settings.get_workload().clone();
    let menu = ComboBox::from_id_salt("workload")
        .width(ui.available_width())
        .selected_text(widgets::build_bold_text(&current.id, 14.0));
    let menu = menu.show_ui(ui, |ui| {
        ui.spacing_mut().item_spacing.y = 0.0;
        ui.set_width(440.0);
        let mut sorted_workloads: Vec<_> = workloads::list_workloads().iter().collect();
        sorted_workloads.sort_by_key(|workload| workload.topic);
        let mut topic = None;
        for workload in sorted_workloads {
            if topic != Some(workload.topic) {
                topic = Some(workload.topic);
                egui::Frame::new()
                    .inner_margin(egui::vec2(theme::SPACING_SMALL, theme::SPACING_SMALL))
                    .show(ui, |ui| draw_heading(ui, workload.topic.get_heading()));
            }
            if draw_list_item(ui, workload == current, &workload.id, build_muted_text(ui, &workload.formula)).clicked()
                && workload != current
            {
                // Store the experiment per workload, so that switching back restores its controls.
                ui.data_mut(|data| {
                    let storage_id = |id: &str| egui::Id::unique(("stored experiment", id));
                    let next_experiment = data.get_temp(storage_id(&workload.id)).unwrap_or_else(|| {
                        let mut initial = Experiment::new(workload);
                        initial.settings.problem.size = workload.choose_initial_size(flops);
                        initial
                    });
                    data.insert_temp(storage_id(&current.id), std::mem::replace(experiment, next_experiment));
                });
            }
        }
    });
    widgets::set_accessible_name(&menu.response, "Workload");
}

pub fn draw_formula(ui: &mut Ui, settings: &Settings) {
    if settings.get_workload().formula.is_empty() {
        return;
    }
    ui.label(build_muted_text(ui, &settings.get_workload().formula).font(get_code_font()))
        .on_hover_text(&settings.get_workload().description);
}

/// Draws a link to the exercise's page, if the workload is an exercise.
pub fn draw_exercise_link(ui: &mut Ui, app_state: &mut AppState) {
    let workload = &app_state.session.get_active_settings().get_workload().clone();
    if workload.get_exercise().is_some() && widgets::draw_link(ui, "← Back to the exercise").clicked() {
        app_state.session.work.store_exercise(workload);
        (app_state.session.view_state.active_view, app_state.session.view_state.course_page_id) =
            (View::Lessons, workload.id.to_owned());
    }
}

/// The selectable values of a size slider, cached across frames.
#[derive(Default)]
pub struct SizeStepCache(Memo<(SizeRange, [u32; 2]), Vec<Extent>>);

impl SizeStepCache {
    /// Returns logarithmically spaced sizes from `min_length` to `max_length`.
    pub fn get_size_steps(&mut self, size_range: &SizeRange, [min_length, max_length]: [u32; 2]) -> &[Extent] {
        const STEP_COUNT: u32 = 60;
        let compute_length = |step| {
            f64::from(min_length)
                * (f64::from(max_length) / f64::from(min_length)).powf(f64::from(step) / f64::from(STEP_COUNT))
        };
        self.0.get_or_compute_value((*size_range, [min_length, max_length]), || {
            let mut step_values: Vec<_> =
                (0..=STEP_COUNT).map(|step| size_range.round_to_prime_size(compute_length(step))).collect();
            step_values.dedup();
            step_values
        })
    }
}

pub fn draw_size_slider(ui: &mut Ui, settings: &Settings, step_values: &[Extent]) -> Option<Extent> {
    if settings.problem.array_overrides.has_data() {
        ui.label(format!("Size {}", settings.problem.size.to_pretty_string()));
        draw_note(ui, "The kernel's array files determine the size.");
        return None;
    }
    let tooltip = match settings.get_size_range().shape {
        ProblemShape::Vector => {
            "How many elements there are. The slider stops at primes, which leave excess threads. Type any other, \
             such as 1024 or 16Mi."
        }
        ProblemShape::Matrix => "The dimension of the square matrices. Type any other, such as 1024.",
        ProblemShape::Image => "The width and height of the image. Type any other, such as 1920x1080.",
    };
    let parse =
        |text: &str| text.parse().and_then(|size| settings.with_size(size).validate_input_and_size().map(|()| size));
    Slider { label: "Size", tooltip, step_values, format_value: &Extent::to_pretty_string, parse_value: &parse }
        .draw_slider(ui, settings.problem.size)
}

/// Explains why a control has no effect on a user kernel, and offers `suggested_source` as a fix.
fn draw_inactive_control(
    ui: &mut Ui,
    app_state: &mut AppState,
    settings: &Settings,
    title: &str,
    InactiveControl { reason, suggested_source }: InactiveControl,
    link_label: &str,
) {
    ui.label(title);
    draw_note(ui, reason);
    // The suggested source derives from the text in `settings`, so applying it would discard any later edits.
    let is_unchanged = |user_kernel: &&mut crate::session::UserKernel| {
        settings.get_kernel().is_some_and(|kernel| kernel.get_text() == user_kernel.source)
    };
    let (Some(text), Some(user_kernel)) =
        (suggested_source, app_state.session.get_selected_kernel_mut().filter(is_unchanged))
    else {
        return;
    };
    let tooltip = format!(
        "Changes your kernel. {} in the editor undoes the change.",
        widgets::format_shortcut(ui.ctx(), egui::Key::Z)
    );
    if ui.link(link_label).on_hover_text(tooltip).clicked() {
        user_kernel.source = text;
    }
}

/// Draws the workgroup sliders for `settings`, or the reason that the workgroup size is fixed.
pub fn draw_workgroup_control(ui: &mut Ui, app_state: &mut AppState, settings: &Settings) {
    let language = app_state.get_selected_language();
    if let Some(current) = settings.resolve_workgroup_size(&app_state.gpu.capabilities) {
        if let Some(new_workgroup_size) = draw_workgroup_sliders(ui, current, &app_state.gpu.capabilities, language) {
            app_state.session.get_active_settings_mut().launch_options.workgroup_size = Some(new_workgroup_size);
        }
        return;
    }
    let declared_size = settings.get_kernel().and_then(Kernel::get_declared_workgroup_size);
    let size_suffix = declared_size.map(|size| format!(" of {}", size.to_pretty_string())).unwrap_or_default();
    let title = format!("{}{size_suffix}", units::capitalize_first_letter(language.get_terms().workgroup));
    if let Some(inactive_control) = settings.user_kernel.as_ref().and_then(Kernel::diagnose_workgroup_size_control) {
        return draw_inactive_control(
            ui,
            app_state,
            settings,
            &title,
            inactive_control,
            "Make it adjustable with the slider",
        );
    }
    ui.label(title).on_hover_text(WORKGROUP_TOOLTIP);
    if let Some(reason) = settings.get_gpu_variant().and_then(|variant| variant.fixed_workgroup_reason) {
        draw_note(ui, reason);
    }
}

fn draw_workgroup_sliders(
    ui: &mut Ui,
    current: Extent,
    capabilities: &Capabilities,
    language: Language,
) -> Option<Extent> {
    let terms = language.get_terms();
    let max_threads = capabilities.max_workgroup_threads;
    let step_values = [1, 2, 4, 8, 16, 24, 32, 48, 64, 96, 128, 192, 256, 384, 512, 768, 1024];
    let parse = |text: &str| {
        let threads = text.parse::<Extent>()?.get_area();
        check_workgroup_size(threads, capabilities, language).map(|()| threads as u32)
    };
    let step_values = &step_values[..step_values.partition_point(|threads| *threads <= max_threads)];
    let mut draw_slider = |label: &str, value| {
        Slider {
            label: &units::capitalize_first_letter(label),
            tooltip: WORKGROUP_TOOLTIP,
            step_values,
            format_value: &|threads| units::format_count(threads),
            parse_value: &parse,
        }
        .draw_slider(ui, value)
    };
    // If the thread count would exceed `max_threads`, reduce the other dimension.
    match current.y {
        None => draw_slider(terms.workgroup, current.x).map(Extent::new_1d),
        Some(y) => {
            let width_change = draw_slider(&format!("{} width", terms.workgroup_abbreviation), current.x)
                .map(|x| Extent::new_2d(x, y.min(max_threads / x)));
            draw_slider(&format!("{} height", terms.workgroup_abbreviation), y)
                .map(|y| Extent::new_2d(current.x.min(max_threads / y), y))
                .or(width_change)
        }
    }
}

/// Draws the bounds guard switch for `settings`, or the reason that there is no guard.
pub fn draw_guard_control(ui: &mut Ui, app_state: &mut AppState, settings: &Settings) {
    const TOOLTIP: &str =
        "The line that stops excess threads from accessing memory. Switch it off to see what they do.";
    match (
        settings.user_kernel.as_ref().map(Kernel::diagnose_guard_control),
        settings.get_gpu_variant().and_then(|variant| variant.no_guard_reason),
    ) {
        // In an exercise, the student must write the guard.
        _ if settings.get_workload().get_exercise().is_some()
            && !settings.get_kernel().is_some_and(Kernel::has_guard) => {}
        (Some(Some(inactive_control)), _) => draw_inactive_control(
            ui,
            app_state,
            settings,
            "No guard to remove",
            inactive_control,
            "Make the guard switchable",
        ),
        (None, Some(reason)) => {
            ui.label("No guard to remove").on_hover_text(TOOLTIP);
            draw_note(ui, reason);
        }
        _ => drop(
            draw_switch(
                ui,
                &mut app_state.session.get_active_settings_mut().launch_options.is_guard_enabled,
                "Bounds guard",
            )
            .on_hover_text(TOOLTIP),
        ),
    }
}

/// Draws the control for a workload `parameter` and applies any change to `settings`.
pub fn draw_parameter_control(ui: &mut Ui, settings: &mut Settings, parameter: &ParameterSpec) {
    if let Some(value) = draw_numeric_input(
        ui,
        parameter,
        &units::capitalize_first_letter(&parameter.name).replace('_', " "),
        settings.get_parameter_value(parameter),
    ) {
        *settings = settings.with_parameter(&parameter.name, value);
    }
}

/// Draws a switch or slider and returns the new value if it changed. A NaN `value` means unset.
fn draw_numeric_input(ui: &mut Ui, parameter: &ParameterSpec, label: &str, value: f64) -> Option<f64> {
    if parameter.is_boolean() {
        let mut is_on = value != 0.0;
        return draw_switch(ui, &mut is_on, label)
            .on_hover_text(&*parameter.description)
            .changed()
            .then_some(f64::from(is_on));
    }
    let parse = |text: &str| {
        let value = text.trim().parse();
        let value = value
            .map_err(|_| Error::InvalidInput(format!("enter a number, such as {}", parameter.get_initial_value())))?;
        parameter.validate_value(value).map(|()| value)
    };
    let format_value = |value: f64| if value.is_nan() { String::new() } else { value.to_string() };
    Slider {
        label,
        tooltip: &parameter.description,
        step_values: &parameter.list_slider_values(),
        format_value: &format_value,
        parse_value: &parse,
    }
    .draw_slider(ui, value)
}

/// Lists the selected kernel's uniforms and overrides that its launch does not set. Required parameters have a NaN
/// default.
pub fn list_user_parameters(app_state: &mut AppState) -> Vec<ParameterSpec> {
    const MAX_PARAMETER_COUNT: usize = 24;
    let settings = app_state.get_control_settings();
    let Some(kernel) = &settings.user_kernel else { return Vec::new() };
    let (plan, overrides) = (app_state.get_or_build_plan(&settings), kernel.list_independent_overrides());
    let filter_settable = |(parameter, _): (ParameterSpec, String)| {
        let name = &parameter.name.to_string();
        let is_settable = match &*plan {
            _ if settings.get_workload().find_parameter(name).is_ok() => false,
            _ if settings.launch_options.parameters.get(name).is_some() => true,
            Ok(launch_plan) => {
                launch_plan.unset_fields.contains(name)
                    || (overrides.contains(name) && !launch_plan.inferred_names.contains(name))
            }
            Err(Error::MissingParameters(names)) if names.contains(name) => {
                return Some(ParameterSpec { default: f64::NAN, ..parameter });
            }
            Err(_) => overrides.contains(name),
        };
        is_settable.then_some(parameter)
    };
    kernel
        .list_parameters(settings.launch_options.entry_point.as_deref())
        .into_iter()
        .filter_map(filter_settable)
        .take(MAX_PARAMETER_COUNT)
        .collect()
}

/// Draws a control for each parameter from [`list_user_parameters`].
pub fn draw_uniform_sliders(ui: &mut Ui, app_state: &mut AppState) {
    for parameter in list_user_parameters(app_state) {
        if let Some(user_kernel) = app_state.session.get_selected_kernel_mut()
            && let Some(value) =
                draw_numeric_input(ui, &parameter, &parameter.name, user_kernel.parameters.get_or_default(&parameter))
        {
            user_kernel.parameters.set_value(&parameter.name, value);
        }
    }
}

/// Draws the controls for `is_redzone_disabled` ("Exact fit") and the input `seed`.
pub fn draw_advanced_controls(ui: &mut Ui, settings: &mut Settings) {
    draw_switch(ui, &mut settings.launch_options.is_redzone_disabled, "Exact fit").on_hover_text(
        "Allocate arrays without a redzone, as most programs do, to see how the driver handles out-of-bounds writes.",
    );
    let parse =
        |text: &str| text.trim().parse().map_err(|_| Error::InvalidInput("enter a non-negative integer".to_owned()));
    let seed = Slider {
        label: "Seed",
        tooltip: "Picks the random inputs.",
        step_values: &[],
        format_value: &|seed: u64| seed.to_string(),
        parse_value: &parse,
    };
    if let Some(seed) = seed.draw_slider(ui, settings.problem.seed) {
        settings.problem.seed = seed;
    }
}
