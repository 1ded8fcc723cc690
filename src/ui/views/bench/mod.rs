//! The Bench view: controls on the left, plot and output in the center, kernel source on the right.

mod output;

use egui::Ui;

use crate::ui::app::AppState;
use crate::ui::panes::chart::{Chart, draw_phase_bar};
use crate::ui::panes::code_pane::CodePane;
use crate::ui::panes::export::ExportItem;
use crate::ui::panes::variant_list::VariantList;
use crate::ui::panes::{controls, validation};
use crate::ui::theme::{self, SPACING_MEDIUM, SPACING_SMALL};
use crate::ui::widgets;
use output::OutputPane;

#[derive(Default)]
pub struct BenchView {
    chart: Chart,
    output_pane: OutputPane,
    size_step_cache: controls::SizeStepCache,
}

impl BenchView {
    pub fn draw_view(
        &mut self,
        ui: &mut Ui,
        app_state: &mut AppState,
        variant_list: &mut VariantList,
        code_pane: &mut CodePane,
    ) {
        widgets::draw_sidebar(ui, |ui| {
            widgets::draw_heading(ui, "Workload");
            controls::draw_workload_menu(ui, app_state);
            controls::draw_formula(ui, app_state.session.get_active_settings());
            controls::draw_exercise_link(ui, app_state);
            ui.add_space(SPACING_MEDIUM);
            variant_list.draw_list(ui, app_state);
            ui.add_space(SPACING_MEDIUM);
            self.draw_sliders(ui, app_state);
        });
        code_pane.draw_pane(ui, app_state);
        let can_measure = validation::request_validation(app_state);

        egui::CentralPanel::default().frame(theme::build_page_frame(ui).inner_margin(0)).show(ui, |ui| {
            self.output_pane.draw_pane(ui, app_state);
            let frame =
                theme::build_page_frame(ui).inner_margin(egui::Margin { left: 16, right: 16, top: 0, bottom: 6 });
            let panel = egui::Panel::bottom("parts").exact_size(40.0).resizable(false).show_separator_line(false);
            panel.frame(frame).show(ui, |ui| {
                if let Some(measurement) =
                    app_state.get_selected_job().and_then(|job| app_state.get_result_cache().get_measurement(&job))
                {
                    draw_phase_bar(ui, measurement);
                }
            });
            let frame = frame.inner_margin(egui::Margin { top: 16, bottom: 4, ..frame.inner_margin });
            egui::CentralPanel::default().frame(frame).show(ui, |ui| self.chart.draw_chart(ui, app_state, can_measure));
        });
    }

    fn draw_sliders(&mut self, ui: &mut Ui, app_state: &mut AppState) {
        app_state.fit_size_to_kernel();
        let settings = app_state.get_control_settings();
        let size_range = &settings.get_size_range();
        let step_values =
            self.size_step_cache.get_size_steps(size_range, [size_range.min_length, size_range.max_length]);
        if let Some(size) = controls::draw_size_slider(ui, &settings, step_values) {
            app_state.session.get_active_settings_mut().problem.size = size;
        }
        controls::draw_workgroup_control(ui, app_state, &settings);
        let (secondary_parameters, primary_parameters): (Vec<_>, Vec<_>) =
            settings.list_parameters().partition(|parameter| parameter.is_secondary);
        for parameter in primary_parameters {
            controls::draw_parameter_control(ui, app_state.session.get_active_settings_mut(), parameter);
        }
        ui.add_space(SPACING_SMALL);
        controls::draw_guard_control(ui, app_state, &settings);
        ui.add_space(SPACING_SMALL);
        egui::CollapsingHeader::new(widgets::build_muted_text(ui, "More")).show_unindented(ui, |ui| {
            for parameter in secondary_parameters {
                controls::draw_parameter_control(ui, app_state.session.get_active_settings_mut(), parameter);
            }
            controls::draw_advanced_controls(ui, app_state.session.get_active_settings_mut());
        });
    }

    pub fn list_export_items(&self, app_state: &AppState) -> Vec<ExportItem> {
        self.chart
            .build_export_item(app_state)
            .into_iter()
            .chain(self.output_pane.build_export_item(app_state))
            .collect()
    }
}
