//! Requests from a view or pane that another part of the window handles.

use super::App;
use super::documents::Document;
use super::tasks::{QuitPolicy, TaskEvent};
use crate::base::Result;
use crate::session::TextId;
use crate::ui::panes::export::ExportItem;
use crate::ui::views::inspect::InspectTab;
use crate::workloads::Settings;

/// A request queued with `AppState::push_command`. The app executes it in the same frame, after the view is drawn.
pub enum UiCommand {
    /// Shows the native dialog for opening files.
    ShowOpenDialog,
    /// Opens the export dialog with the active view's items.
    ExportView,
    ExportKernel(TextId),
    ExportSession,
    /// Opens the Inspect view at the store to `element_index`, or at the first mismatch if it is `None`.
    InspectMismatch {
        element_index: Option<usize>,
    },
    /// Opens the selected kernel in the Inspect view with the exact problem of `case`.
    InspectCase {
        case: Box<Settings>,
        tab: InspectTab,
    },
    CloseComparison,
    /// Closes the window and reopens it on the adapter with this label.
    RestartWithAdapter(String),
    /// Clears the adapter set by `RestartWithAdapter`, after the user cancels closing the window.
    CancelRestart,
}

impl App {
    /// Drains the command queue in order.
    pub(super) fn execute_commands(&mut self, context: &egui::Context) {
        for command in self.app_state.take_commands() {
            self.execute_command(context, command);
            context.request_repaint();
        }
    }

    fn execute_command(&mut self, context: &egui::Context, command: UiCommand) {
        match command {
            UiCommand::ShowOpenDialog => self.app_state.tasks.spawn_task(QuitPolicy::Detach, pick_documents),
            UiCommand::ExportView => self.export_dialog.open_dialog(self.list_export_items()),
            UiCommand::ExportKernel(id) => {
                if let Some(user_kernel) = self.app_state.session.find_kernel_mut(id) {
                    self.export_dialog.open_dialog(vec![ExportItem::Kernel(user_kernel.clone().into())]);
                }
            }
            UiCommand::ExportSession => self.export_dialog.open_dialog(vec![ExportItem::Session]),
            UiCommand::InspectMismatch { element_index } => {
                self.inspect_view.open_mismatch(&mut self.app_state, element_index)
            }
            UiCommand::InspectCase { case, tab } => self.inspect_view.open_test_case(&mut self.app_state, &case, tab),
            UiCommand::CloseComparison => self.compare_view = None,
            UiCommand::RestartWithAdapter(label) => {
                self.restart_adapter_label = Some(label);
                context.send_viewport_cmd(egui::ViewportCommand::Close);
            }
            UiCommand::CancelRestart => self.restart_adapter_label = None,
        }
    }
}

/// Blocks on the file dialog, and loads the picked files.
fn pick_documents() -> Result<TaskEvent> {
    match rfd::FileDialog::new().set_title("Open in gpulab").pick_files() {
        Some(paths) => Document::load_documents(&paths).map(TaskEvent::DocumentsOpened),
        None => Ok(TaskEvent::Notification("No file was chosen. You can also drop one on the window.".to_owned())),
    }
}
