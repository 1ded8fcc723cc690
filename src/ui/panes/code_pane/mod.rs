//! The right-hand pane of the Bench and Blur views: kernel source, rationale, CPU baselines and launch details.

mod array_list;
mod launch;
mod translation;

use egui::{RichText, Ui};

use crate::launch::Language;
use crate::output::figure::ColorRole;
use crate::ui::app::AppState;
use crate::ui::editor::{CodeDecoration, CodeView, Editor};
use crate::ui::theme::{self, SPACING_LARGE, SPACING_MEDIUM, SPACING_SMALL};
use crate::ui::widgets::{
    build_bold_text, build_muted_text, draw_note, draw_right_aligned_row, draw_segmented_control,
};
use crate::workloads::Settings;
pub use array_list::draw_launch_fields;

#[derive(Clone, Copy, Default, PartialEq)]
enum CodePaneTab {
    #[default]
    Code,
    Translation,
    Rationale,
    CpuSource,
}

#[derive(Default)]
pub struct CodePane {
    pub editor: Editor,
    active_tab: CodePaneTab,
    /// Id of the user kernel that was selected in the previous frame.
    selected_kernel_id: Option<u64>,
    translation_view: translation::TranslationView,
    cpu_source_views: [CodeView; 3],
}

impl CodePane {
    pub fn draw_pane(&mut self, ui: &mut Ui, app_state: &mut AppState) {
        let selected_kernel_id = app_state.session.get_selected_kernel().map(|user_kernel| user_kernel.id.0);
        if selected_kernel_id.is_some() && selected_kernel_id != self.selected_kernel_id {
            self.active_tab = CodePaneTab::Code;
        }
        self.selected_kernel_id = selected_kernel_id;
        // Reserve 480 points for the plot. The code pane defaults to at most 640 points of the remainder.
        let max_width = (ui.available_width() - 480.0).max(240.0);
        let default_width = (0.4 * ui.available_width()).clamp(390.0, 640.0).min(max_width);
        let panel = egui::Panel::right("kernel").default_size(default_width).size_range(240.0..=max_width);
        panel.resizable(true).frame(theme::build_side_panel_frame(ui).inner_margin(0)).show(ui, |ui| {
            launch::draw_launch_pane(ui, app_state);
            let frame =
                theme::build_side_panel_frame(ui).inner_margin(egui::Margin { left: 10, right: 6, top: 16, bottom: 0 });
            egui::CentralPanel::default().frame(frame).show(ui, |ui| self.draw_tabs(ui, app_state));
        });
    }

    fn draw_tabs(&mut self, ui: &mut Ui, app_state: &mut AppState) {
        let settings = app_state.get_editor_settings();
        let has_cpu_variants = !settings.get_workload().cpu_variants.is_empty();
        let is_cuda = settings.get_kernel().is_some_and(|kernel| kernel.detect_language() == Language::Cuda);
        if (self.active_tab == CodePaneTab::CpuSource && !has_cpu_variants)
            || (self.active_tab == CodePaneTab::Translation && !is_cuda)
        {
            self.active_tab = CodePaneTab::Code;
        }
        let mut tabs = match is_cuda {
            true => vec![
                (CodePaneTab::Code, "CUDA", "The kernel."),
                (CodePaneTab::Translation, "As WGSL", "The WGSL that gpulab generates from it, line by line."),
            ],
            false => vec![(CodePaneTab::Code, "Code", "The WGSL that runs.")],
        };
        tabs.push((CodePaneTab::Rationale, "Why", "What this variant teaches."));
        let cpu_tab =
            has_cpu_variants.then_some((CodePaneTab::CpuSource, "CPU", "The Rust that the GPU is timed against."));
        ui.horizontal(|ui| {
            draw_segmented_control(ui, &mut self.active_tab, tabs.into_iter().chain(cpu_tab));
            draw_right_aligned_row(ui, |ui| {
                ui.add_space(SPACING_MEDIUM);
                self.editor.draw_run_button(ui, app_state);
            });
        });
        ui.add_space(SPACING_SMALL);
        let scroll = egui::ScrollArea::vertical()
            .id_salt((&settings.get_workload().id, self.active_tab as u8))
            .auto_shrink(false);
        match self.active_tab {
            CodePaneTab::Code => {
                let tint = if settings.launch_options.is_guard_enabled { ColorRole::Success } else { ColorRole::Error };
                self.editor.draw_editor(ui, app_state, 0.0, &|_, line| is_guard_line(line).then_some(tint), |_, _| {});
            }
            CodePaneTab::Translation => self.translation_view.draw_view(ui, app_state),
            CodePaneTab::Rationale => drop(scroll.show(ui, |ui| draw_rationale(ui, &settings))),
            CodePaneTab::CpuSource => drop(scroll.show(ui, |ui| self.draw_cpu_sources(ui, &settings))),
        }
    }

    fn draw_cpu_sources(&mut self, ui: &mut Ui, settings: &Settings) {
        for (variant, view) in settings.get_workload().cpu_variants.iter().zip(&mut self.cpu_source_views) {
            ui.label(build_bold_text(&variant.title, 13.0));
            // The source is Rust, whose tokens and keywords are closest to WGSL's.
            let decoration = CodeDecoration::new(Language::Wgsl, &|_, _| None);
            ui.allocate_ui(egui::vec2(ui.available_width(), 0.0), |ui| {
                view.draw_code(ui, egui::Id::unique(variant.id), &mut variant.source.as_str(), decoration)
            });
            ui.add_space(SPACING_MEDIUM);
        }
        draw_note(
            ui,
            "This is gpulab's own source. `simd` and `in_pieces` compile their code for this CPU's widest vectors.",
        );
    }
}

/// Returns whether `line` uses the `GUARD` override, excluding its declaration and comments.
fn is_guard_line(line: &str) -> bool {
    let code = line.split_once("//").map_or(line, |(code, _)| code);
    code.contains("GUARD") && !code.trim_start().starts_with("override")
}

fn draw_rationale(ui: &mut Ui, settings: &Settings) {
    let variant = settings.get_gpu_variant().map(|variant| (variant.title, variant.rationale));
    for (title, text) in
        variant.into_iter().chain([(settings.get_workload().id.as_str(), settings.get_workload().description.as_str())])
    {
        ui.label(build_bold_text(title, 15.0));
        ui.label(RichText::new(text).line_height(Some(20.0)));
        ui.add_space(SPACING_LARGE);
    }
    ui.label(build_muted_text(ui, "That is how a typical GPU behaves. The plots show what yours does."));
}
