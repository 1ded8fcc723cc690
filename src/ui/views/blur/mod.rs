//! The Blur view: an image blurred or filtered on the window's GPU device, next to the plot and the kernel source.

mod canvas;

use std::sync::Arc;

use egui::Ui;

use crate::base::{Error, units};
use crate::io::images::Image;
use crate::jobs::{ImageLayer, Job, JobOutput};
use crate::measure::display::DIFFERENCE_GAIN;
use crate::ui::app::{AppState, UiCommand};
use crate::ui::panes::chart::Chart;
use crate::ui::panes::code_pane::CodePane;
use crate::ui::panes::export::ExportItem;
use crate::ui::panes::variant_list::VariantList;
use crate::ui::panes::{controls, validation};
use crate::ui::theme::{self, SPACING_MEDIUM, SPACING_SMALL};
use crate::ui::widgets::{
    self, build_bold_text, draw_heading, draw_link, draw_note, draw_right_aligned_row, draw_stable_height_region,
};
use crate::workloads::{self, ResolvedSettings, Settings};
pub use canvas::Renderer;
use canvas::{CanvasScene, ImageCanvas};

pub struct BlurView {
    canvas: ImageCanvas,
    selected_layer: ImageLayer,
    chart: Chart,
}

/// Formats the canvas label: the variant title and, if set, sigma.
fn format_variant_label(resolved: &ResolvedSettings) -> String {
    match resolved.problem.parameters.get("sigma") {
        Some(sigma) => format!("{}, sigma {}", resolved.get_title(), units::format_number(sigma)),
        None => resolved.get_title().to_owned(),
    }
}

impl BlurView {
    pub fn new(renderer: Arc<Renderer>) -> Self {
        Self { canvas: ImageCanvas::new(renderer), selected_layer: ImageLayer::Output, chart: Chart::default() }
    }

    pub fn open_image(&mut self, image: Image, app_state: &mut AppState) {
        // Evict the cached results that would keep the previous image in memory.
        app_state.scheduler.measurement_worker.cache.invalidate_jobs(|job| {
            job.as_measured_settings().is_some_and(|resolved| resolved.problem.array_overrides.has_data())
        });
        app_state.blur_image = Some(image);
        self.canvas.clear_textures();
    }

    pub fn handle_job_output(&mut self, job: &Job, output: &JobOutput, app_state: &AppState) {
        if let (Job::Display(layer, resolved), JobOutput::DisplayTexture(display_texture), Some(image)) =
            (job, output, &app_state.blur_image)
            && resolved.problem.size == image.size
            && resolved.problem.array_overrides.inputs.values().all(|pixels| *pixels == image.pixels)
        {
            self.canvas.set_texture(*layer, display_texture, format_variant_label(resolved), &app_state.gpu);
        }
    }

    pub fn draw_view(
        &mut self,
        ui: &mut Ui,
        app_state: &mut AppState,
        variant_list: &mut VariantList,
        code_pane: &mut CodePane,
    ) {
        if app_state.blur_image.is_none() {
            app_state.blur_image = app_state.notifications.unwrap_or_notify(Image::load_sample_image());
        }
        let Some(image) = app_state.blur_image.clone() else { return };
        widgets::draw_sidebar(ui, |ui| {
            draw_image_controls(ui, app_state, &image);
            ui.add_space(SPACING_MEDIUM);
            variant_list.draw_list(ui, app_state);
            ui.add_space(SPACING_MEDIUM);
            draw_sliders(ui, app_state);
        });
        code_pane.draw_pane(ui, app_state);

        let (capabilities, has_reference) =
            (&app_state.gpu.capabilities, app_state.get_editor_settings().get_workload().has_reference());
        if !has_reference {
            self.selected_layer = ImageLayer::Output;
        }
        let input_job = Job::Display(
            ImageLayer::Input,
            Settings::new(workloads::get_blur_workload()).with_image(&image).resolve_defaults(capabilities),
        );
        let result_job = app_state
            .get_selected_settings()
            .map(|settings| Job::Display(self.selected_layer, settings.resolve_defaults(capabilities)));
        let image_jobs: Vec<_> = result_job.iter().cloned().chain([input_job]).collect();
        // Defer timing until the images are ready and the pointer is released, so that rendering and timing do not
        // interfere.
        let is_idle = image_jobs.iter().all(|job| app_state.scheduler.preview_worker.cache.is_job_finished(job))
            && !ui.input(|input| input.pointer.any_down());
        app_state.scheduler.requested_jobs.extend(image_jobs);
        let can_measure = if is_idle { validation::request_validation(app_state) } else { false };

        egui::CentralPanel::default().frame(theme::build_page_frame(ui).inner_margin(0)).show(ui, |ui| {
            let available_size = ui.available_size();
            let chart = if available_size.x > 1.3 * available_size.y {
                egui::Panel::right("times").exact_size(0.42 * available_size.x)
            } else {
                egui::Panel::bottom("times").exact_size((0.42 * available_size.y).max(290.0))
            };
            let frame =
                theme::build_page_frame(ui).inner_margin(egui::Margin { left: 16, right: 16, top: 12, bottom: 2 });
            chart.resizable(false).frame(frame).show(ui, |ui| self.chart.draw_chart(ui, app_state, can_measure));
            egui::CentralPanel::default()
                .frame(frame)
                .show(ui, |ui| self.draw_image_panel(ui, app_state, &image, result_job.as_ref()));
        });
    }

    /// Draws the canvas and its controls. `result_job` renders the selected variant's image, and is `None` until a user
    /// kernel is run.
    fn draw_image_panel(&mut self, ui: &mut Ui, app_state: &mut AppState, image: &Image, result_job: Option<&Job>) {
        ui.horizontal(|ui| {
            let difference =
                format!("The GPU's result minus the CPU's, made {DIFFERENCE_GAIN} times brighter. Black means equal.");
            let layers = [
                (ImageLayer::Output, "After and before", "Drag the divider."),
                (ImageLayer::Difference, "Difference", &difference),
            ];
            let layer_count = if !app_state.get_editor_settings().get_workload().has_reference() { 1 } else { 2 };
            widgets::draw_segmented_control(ui, &mut self.selected_layer, layers.into_iter().take(layer_count));
            draw_right_aligned_row(ui, |ui| self.canvas.draw_zoom_buttons(ui));
        });
        let error = result_job.and_then(|job| app_state.scheduler.preview_worker.cache.get_error(job)).cloned();
        let is_current =
            result_job.is_some_and(|job| app_state.scheduler.preview_worker.cache.get_output(job).is_some());
        let mut measurement = None;
        let frame = egui::Frame::NONE.inner_margin(egui::Margin::symmetric(0, 6));
        egui::Panel::bottom("verdict").resizable(false).show_separator_line(false).frame(frame).show(ui, |ui| {
            draw_stable_height_region(ui, "verdict", 20.0, |ui| match &error {
                Some(error) => draw_render_error(ui, app_state, error),
                None => measurement = validation::draw_validation_result(ui, app_state).filter(|_| is_current),
            });
        });
        let scene = CanvasScene {
            image_size: image.size,
            layer: if result_job.is_some() { self.selected_layer } else { ImageLayer::Input },
            label_suffix: match (is_current, &error) {
                (true, _) => "",
                (false, Some(_)) => " (the last that ran)",
                (false, None) => " (updating)",
            },
            mismatch_region: measurement
                .as_ref()
                .filter(|measurement| measurement.validation.is_correct_with_guard)
                .and_then(|measurement| measurement.validation.excerpt.as_ref()?.mismatch_bounds.clone()),
            grid: measurement
                .filter(|measurement| !measurement.has_guard)
                .and_then(|measurement| measurement.launch.grid)
                .filter(|grid| grid.covers_extent(image.size.to_array())),
        };
        self.canvas.draw_scene(ui, scene);
    }

    pub fn list_export_items(&self, app_state: &AppState) -> Vec<ExportItem> {
        let image = app_state.blur_image.clone().zip(app_state.get_selected_settings());
        let image = image.map(|(image, settings)| {
            ExportItem::Image(image, settings.resolve_defaults(&app_state.gpu.capabilities).into())
        });
        image.into_iter().chain(self.chart.build_export_item(app_state)).collect()
    }
}

/// Displays `error` and links to a variant that supports the current settings.
fn draw_render_error(ui: &mut Ui, app_state: &mut AppState, error: &Error) {
    widgets::draw_error(ui, error);
    let settings = app_state.get_builtin_settings();
    if app_state.session.get_selected_kernel().is_some() {
        return;
    }
    for variant in settings
        .get_workload()
        .variants
        .iter()
        .rev()
        .filter(|variant| variant.is_best_candidate && variant.id != settings.variant_id)
    {
        if app_state.get_or_build_plan(&settings.with_variant(variant.id)).is_ok() {
            if draw_link(ui, format!("Use “{}”, which runs at this sigma", variant.title)).clicked() {
                app_state.session.select_builtin_variant(variant.id);
            }
            return;
        }
    }
}

fn draw_image_controls(ui: &mut Ui, app_state: &mut AppState, image: &Image) {
    draw_heading(ui, "Image");
    ui.label(build_bold_text(&image.name, 14.0));
    draw_note(ui, format!("{} pixels. Drop another on the window, or open one.", image.size.to_pretty_string()));
    ui.horizontal(|ui| {
        if ui.button("Open an image…").clicked() {
            app_state.push_command(UiCommand::ShowOpenDialog);
        }
        if ui.button("Save…").clicked() {
            app_state.push_command(UiCommand::ExportView);
        }
    });
}

fn draw_sliders(ui: &mut Ui, app_state: &mut AppState) {
    let settings = app_state.get_control_settings();
    let parameters = settings.get_workload().parameters.iter().filter(|_| settings.get_workload().has_reference());
    let (switches, sliders): (Vec<_>, Vec<_>) = parameters.partition(|parameter| parameter.is_boolean());
    for parameter in sliders {
        controls::draw_parameter_control(ui, app_state.session.get_active_settings_mut(), parameter);
    }
    controls::draw_uniform_sliders(ui, app_state);
    controls::draw_workgroup_control(ui, app_state, &settings);
    ui.add_space(SPACING_SMALL);
    for parameter in switches {
        controls::draw_parameter_control(ui, app_state.session.get_active_settings_mut(), parameter);
    }
    controls::draw_guard_control(ui, app_state, &settings);
    let measurement = app_state.get_selected_job().and_then(|job| app_state.get_result_cache().get_measurement(&job));
    if measurement.is_some_and(|measurement| {
        measurement.validation.is_correct_with_guard && measurement.validation.mismatch_count > 0
    }) {
        draw_note(ui, "A thread past the right edge writes into the next row, at its left.");
    }
}
