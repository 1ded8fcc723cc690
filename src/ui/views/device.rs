//! The Device view: adapters, annotated limits, measured peak throughput and the roofline.

use egui::Ui;

use crate::gpu::{self, AdapterInfo, AdapterProperty};
use crate::jobs::Job;
use crate::measure::ceilings::CeilingsRecord;
use crate::output::experiment;
use crate::output::export::{Exportable, to_json_string};
use crate::output::figure::{ColorRole, Figure};
use crate::ui::app::{AppState, UiCommand};
use crate::ui::memo::Memo;
use crate::ui::panes::export::ExportItem;
use crate::ui::theme::{self, SPACING_LARGE, SPACING_MEDIUM};
use crate::ui::widgets::{
    self, build_bold_text, build_muted_text, draw_badge, draw_callout, draw_heading, draw_note, draw_right_aligned_row,
    format_error,
};
use crate::workloads::repro_commands::ReproCommands;

#[derive(Default)]
pub struct DeviceView {
    /// The available adapters, cached because enumeration is slow.
    adapters: Memo<(), Vec<AdapterInfo>>,
    adapter_properties: Memo<Option<u32>, Vec<AdapterProperty>>,
    roofline_jobs: Memo<(), Vec<Job>>,
    roofline_figure: Memo<u64, Figure>,
}

impl DeviceView {
    pub fn draw_view(&mut self, ui: &mut Ui, app_state: &mut AppState) {
        let jobs =
            self.roofline_jobs.get_or_compute_value((), || experiment::list_roofline_jobs(&app_state.gpu.capabilities));
        app_state.scheduler.requested_jobs.extend(std::iter::once(&Job::Probe).chain(jobs).cloned());
        let adapters = self.adapters.get_or_compute_value((), || gpu::list_adapters(&app_state.gpu));
        let subgroup_width = app_state.get_result_cache().get_subgroup_width();
        let properties = self
            .adapter_properties
            .get_or_compute_value(subgroup_width, || app_state.gpu.list_properties(subgroup_width));
        egui::Panel::left("about").exact_size(400.0).resizable(false).frame(theme::build_side_panel_frame(ui)).show(
            ui,
            |ui| {
                egui::ScrollArea::vertical()
                    .auto_shrink(false)
                    .show(ui, |ui| draw_adapter_panel(ui, app_state, adapters, properties));
            },
        );

        egui::CentralPanel::default().frame(theme::build_page_frame(ui)).show(ui, |ui| {
            match (
                app_state.get_result_cache().get_ceilings(),
                app_state.get_result_cache().get_error(&Job::MeasureCeilings),
            ) {
                (Some(ceilings), _) => {
                    widgets::draw_table(ui, &ceilings.to_table());
                    ui.add_space(SPACING_LARGE);
                    draw_heading(ui, "Roofline").on_hover_text(
                        "The sloping part is the limit of memory, and the flat part that of f32 arithmetic. Data in \
                         a cache, or tensor cores, can pass them.",
                    );
                    let figure =
                        self.roofline_figure.get_or_compute_value(app_state.get_result_cache().revision, || {
                            experiment::build_roofline_figure(jobs, app_state.get_result_cache())
                        });
                    widgets::draw_figure_with_summary(ui, figure, ui.available_height());
                }
                (_, Some(error)) => draw_callout(ui, ColorRole::Error, format_error(error)),
                _ => {
                    let status_text = if app_state.scheduler.is_paused {
                        "Paused."
                    } else {
                        "Measuring bandwidth, arithmetic and transfers…"
                    };
                    ui.label(build_muted_text(ui, status_text).size(14.0));
                }
            }
        });
    }

    pub fn list_export_items(&self, app_state: &AppState) -> Vec<ExportItem> {
        let exportable = self.roofline_figure.get_cached_value().zip(self.roofline_jobs.get_cached_value()).and_then(
            |(figure, jobs)| {
                app_state.build_exportable(figure, jobs, &ReproCommands::from_command("gpulab info --measure")).ok()
            },
        );
        let Some((roofline, ceilings)) = exportable.zip(app_state.get_result_cache().get_ceilings()) else {
            return Vec::new();
        };
        let ceilings = Exportable {
            table: Some(ceilings.to_table()),
            json: to_json_string(&CeilingsRecord::from(ceilings)).ok(),
            ..roofline.clone()
        };
        vec![
            ExportItem::from_figure("Roofline", "roofline", roofline),
            ExportItem::from_figure("Ceilings", "ceilings", ceilings),
        ]
    }
}

fn draw_adapter_panel(ui: &mut Ui, app_state: &mut AppState, adapters: &[AdapterInfo], properties: &[AdapterProperty]) {
    ui.spacing_mut().item_spacing.y = 1.0;
    ui.spacing_mut().interact_size.y = 20.0;
    draw_heading(ui, "Adapters").on_hover_text("The GPUs that wgpu can reach (CUDA: devices).");
    for adapter in adapters {
        ui.add_space(theme::SPACING_SMALL);
        ui.horizontal(|ui| {
            draw_right_aligned_row(ui, |ui| {
                if *adapter == app_state.gpu.info {
                    draw_badge(ui, ColorRole::Success, "in use");
                } else if ui
                    .button("Switch")
                    .on_hover_text("The window opens again on this adapter, with your session.")
                    .clicked()
                {
                    app_state.push_command(UiCommand::RestartWithAdapter(adapter.format_label()));
                }
                ui.with_layout(egui::Layout::left_to_right(egui::Align::Center), |ui| {
                    ui.add(egui::Label::new(build_bold_text(&adapter.name, 14.0)).truncate())
                });
            });
        });
        draw_note(ui, format!("{}, through {}. {}", adapter.device_type, adapter.backend, adapter.driver));
    }
    ui.add_space(SPACING_MEDIUM);
    ui.label(build_bold_text(&app_state.machine_info.cpu_description, 14.0));
    draw_note(ui, "The CPU that the GPU is compared with.");
    ui.add_space(SPACING_LARGE);
    draw_heading(ui, "Limits and features");
    let out_of_bounds_behavior =
        app_state.get_result_cache().get_out_of_bounds_behavior().map(|out_of_bounds_behavior| {
            (
                "Out-of-bounds writes",
                format!("{out_of_bounds_behavior:?}").to_lowercase(),
                out_of_bounds_behavior.format_explanation(),
            )
        });
    for (name, value, description) in properties
        .iter()
        .map(|property| (property.name, property.value.clone(), property.description.to_owned()))
        .chain(out_of_bounds_behavior)
    {
        ui.add_space(6.0);
        ui.horizontal(|ui| {
            ui.label(name);
            draw_right_aligned_row(ui, |ui| ui.label(build_bold_text(value, 13.0)));
        });
        draw_note(ui, description);
    }
}
