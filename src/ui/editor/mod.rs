//! The kernel editor of the Bench, Blur and Inspect views. User kernels are editable, display errors while typing, and
//! run on request.

mod find;
mod glossary;
mod highlight;
mod keys;
mod typing;
mod view;

use egui::{Align2, Id, Key, Modifiers, Rect, Ui};

use super::app::AppState;
use super::memo::Memo;
use super::panes::variant_list;
use super::theme::{self, SPACING_SMALL, get_small_font};
use super::widgets::{self, build_muted_text, build_primary_button, format_error};
use crate::base::parameters::ParameterValues;
use crate::base::{Diagnostic, Error};
use crate::io::files;
use crate::launch::Kernel;
use crate::output::figure::ColorRole;
use crate::session::UserKernel;
use find::FindBar;
pub use highlight::LINE_HEIGHT;
pub use keys::is_text_command;
pub use view::{CodeDecoration, CodeView};

#[derive(Default)]
pub struct Editor {
    code_view: CodeView,
    find_bar: FindBar,
    /// The source with the current override values substituted.
    effective_source: Memo<(Kernel, ParameterValues), String>,
    /// Id of the user kernel for which child processes were last started.
    prestarted_kernel_id: Option<u64>,
}

fn get_editor_id(app_state: &AppState) -> Id {
    // A distinct widget id gives each kernel a separate undo history.
    app_state
        .session
        .get_selected_kernel()
        .map_or(Id::unique("source"), |user_kernel| Id::unique(("kernel", user_kernel.id.0)))
}

impl Editor {
    /// Draws the Run button, or "Edit a copy" for a built-in variant.
    pub fn draw_run_button(&mut self, ui: &mut Ui, app_state: &mut AppState) {
        self.draw_labeled_run_button(ui, app_state, "Run", "Check and time it. The sliders then act on this text");
    }

    /// Draws the Run button with a custom `label`. The keyboard shortcut is appended to `tooltip`.
    pub fn draw_labeled_run_button(&mut self, ui: &mut Ui, app_state: &mut AppState, label: &str, tooltip: &str) {
        let Some(user_kernel) = app_state.session.get_selected_kernel() else {
            let button = ui.button("Edit a copy");
            if button.on_hover_text("Your copy is checked, timed and plotted as this one is.").clicked() {
                variant_list::copy_selected_variant(app_state);
            }
            return;
        };
        if self.prestarted_kernel_id != Some(user_kernel.id.0) && !app_state.is_submitted(user_kernel) {
            self.prestarted_kernel_id = Some(user_kernel.id.0);
            app_state.prestart_child_processes(&Kernel::new(&user_kernel.source));
        }
        let is_shortcut_pressed = ui.input_mut(|input| input.consume_key(Modifiers::COMMAND, Key::Enter));
        let is_compilable =
            app_state.get_editor_settings().get_kernel().is_some_and(|kernel| kernel.check_source().is_ok());
        let button = ui
            .add_enabled(is_compilable, build_primary_button(ui, label))
            .on_disabled_hover_text("Fix the compile error shown below the code first.")
            .on_hover_text(format!("{tooltip} ({}).", widgets::format_shortcut(ui.ctx(), Key::Enter)));
        if button.clicked() || (is_shortcut_pressed && is_compilable) {
            app_state.run_user_kernel();
        }
    }

    /// Draws the source with its first error below. `line_tint` selects each line's background color, and `draw_margin`
    /// draws in a right margin of `margin_width` points.
    pub fn draw_editor(
        &mut self,
        ui: &mut Ui,
        app_state: &mut AppState,
        margin_width: f32,
        line_tint: &dyn Fn(usize, &str) -> Option<ColorRole>,
        draw_margin: impl FnOnce(&mut Ui, &[Rect]),
    ) {
        let (id, settings) = (get_editor_id(app_state), app_state.get_editor_settings());
        let (Some(kernel), plan) = (settings.get_kernel(), app_state.get_or_build_plan(&settings)) else { return };
        let overrides = plan.as_ref().as_ref().map(|launch_plan| launch_plan.overrides.clone()).unwrap_or_default();
        let format_effective_source =
            || kernel.format_specialized_source(&overrides).unwrap_or_else(|_| kernel.get_text().to_owned());
        let effective_source =
            self.effective_source.get_or_compute_value((kernel.clone(), overrides.clone()), format_effective_source);
        let text = if settings.user_kernel.is_some() { kernel.get_text() } else { effective_source.trim_end() };

        let language = kernel.detect_language();
        draw_file_status(ui, app_state);
        let mut scroll_offset = self.find_bar.draw_find_bar(ui, id, text);
        let mut highlights: Vec<_> =
            self.find_bar.find_matches(text).into_iter().map(|range| (range, ColorRole::Cpu(0), 0.22)).collect();
        highlights.extend(self.find_bar.find_current_match(text).map(|range| (range, ColorRole::Cpu(0), 0.4)));
        let diagnostic = if let Err(Error::Shader(diagnostic)) = &*plan { Some(&**diagnostic) } else { None };
        if let Some(diagnostic) = diagnostic {
            let offset = get_diagnostic_offset(diagnostic, text);
            highlights.extend(
                self.code_view
                    .find_word_range(text, language, offset)
                    .map(|word| (offset..word.end, ColorRole::Error, 0.3)),
            );
            if draw_error_panel(ui, diagnostic) {
                keys::set_selection(ui, id, text, offset..offset);
                ui.memory_mut(|memory| memory.request_focus(id));
                scroll_offset = Some(offset);
            }
        }
        let has_error =
            |line_number| diagnostic.is_some_and(|diagnostic| diagnostic.line_numbers.contains(&line_number));
        let line_tint = &|line_number, line: &str| {
            if has_error(line_number) { Some(ColorRole::Error) } else { line_tint(line_number, line) }
        };

        let scroll = egui::ScrollArea::vertical().id_salt((id, &settings.get_workload().id, &settings.variant_id));
        scroll.auto_shrink(false).show(ui, |ui| {
            let line_rects = match app_state.session.get_selected_kernel_mut() {
                None => self.code_view.draw_code(
                    ui,
                    id,
                    &mut &*text,
                    CodeDecoration {
                        language,
                        right_margin: margin_width,
                        get_line_tint: line_tint,
                        highlights,
                        scroll_offset,
                    },
                ),
                Some(user_kernel) => {
                    let scroll_offset = keys::handle_key(ui, id, &mut user_kernel.source).or(scroll_offset);
                    let line_rects = self.code_view.draw_code(
                        ui,
                        id,
                        &mut user_kernel.source,
                        CodeDecoration {
                            language,
                            right_margin: margin_width,
                            get_line_tint: line_tint,
                            highlights,
                            scroll_offset,
                        },
                    );
                    draw_override_values(ui, [text, effective_source], &line_rects, margin_width);
                    line_rects
                }
            };
            draw_margin(ui, &line_rects);
        });
        if app_state.session.get_selected_kernel().is_some_and(|user_kernel| user_kernel.source != kernel.get_text()) {
            // Repaint, because the other panes were drawn from the source before this frame's edit.
            ui.ctx().request_repaint();
        }
    }
}

/// Converts the line and column of `diagnostic` to a byte offset in `text`.
fn get_diagnostic_offset(diagnostic: &Diagnostic, text: &str) -> usize {
    let line_offset: usize = text.split_inclusive('\n').take(diagnostic.line.saturating_sub(1)).map(str::len).sum();
    line_offset + keys::find_byte_offset(&text[line_offset..], diagnostic.column.saturating_sub(1))
}

/// Draws `diagnostic` in a panel below the source. Returns whether it was clicked.
fn draw_error_panel(ui: &mut Ui, diagnostic: &Diagnostic) -> bool {
    let frame = egui::Frame::new().inner_margin(egui::Margin { left: 0, right: 4, top: 4, bottom: 8 });
    let panel = egui::Panel::bottom("error").resizable(false).show_separator_line(false).frame(frame);
    let text = format_error(&Error::Shader(diagnostic.clone().into()));
    panel
        .show(ui, |ui| {
            widgets::draw_clickable_callout(ui, ColorRole::Error, text)
                .on_hover_text("Go to this line and column.")
                .clicked()
        })
        .inner
}

/// Draws the effective value next to each override that gpulab sets.
fn draw_override_values(ui: &Ui, [editor_source, effective_source]: [&str; 2], line_rects: &[Rect], margin_width: f32) {
    for ((editor_line, effective_line), rect) in editor_source.lines().zip(effective_source.lines()).zip(line_rects) {
        if let Some((_, value)) = effective_line
            .split_once('=')
            .filter(|_| editor_line != effective_line && effective_line.contains("override"))
        {
            let text = format!("runs as {}", value.split(';').next().unwrap_or_default().trim());
            let position = rect.right_center() - egui::vec2(margin_width + 6.0, 0.0);
            ui.painter().text(
                position,
                Align2::RIGHT_CENTER,
                text,
                get_small_font(),
                theme::get_theme_colors(ui).get_accent_color(),
            );
        }
    }
}

/// Draws the status of the selected kernel's linked file, with a link to save to it.
fn draw_file_status(ui: &mut Ui, app_state: &mut AppState) {
    let Some(user_kernel @ UserKernel { linked_path: Some(file), .. }) =
        &app_state.session.get_selected_kernel().cloned()
    else {
        return;
    };
    let path = std::path::Path::new(file);
    let (status_text, can_save) = match (path.exists(), user_kernel.is_unsaved()) {
        (false, _) => ("no longer exists.", true),
        (true, true) => ("lacks your latest changes.", true),
        (true, false) => ("is watched for changes.", false),
    };
    ui.horizontal_wrapped(|ui| {
        ui.spacing_mut().interact_size.y = 16.0;
        ui.add_space(SPACING_SMALL);
        ui.label(build_muted_text(ui, format!("{} {status_text}", files::get_file_name(path))))
            .on_hover_text(path.display().to_string());
        if can_save && widgets::draw_link(ui, "Save to it").clicked() {
            let result = app_state.write_kernel_file(user_kernel);
            app_state.notifications.unwrap_or_notify(result);
        }
    });
}
