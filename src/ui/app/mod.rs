//! The per-frame loop of the window: processes events, draws the active view and submits its jobs to the workers.

mod array_files;
mod commands;
mod documents;
mod input_order;
mod kernel_files;
mod quit;
mod repaints;
mod scheduler;
mod screenshot;
mod selection;
mod state;
mod status_bar;
mod tasks;
mod top_bar;
mod window;

use std::path::PathBuf;
use std::sync::Arc;

use egui::ThemePreference;

use super::panes::code_pane::CodePane;
use super::panes::export::{ExportDialog, ExportItem};
use super::panes::variant_list::VariantList;
use super::theme;
use super::views::bench::BenchView;
use super::views::blur::{BlurView, Renderer};
use super::views::compare::CompareView;
use super::views::device::DeviceView;
use super::views::inspect::InspectView;
use super::views::lessons::LessonsView;
use super::views::notebook::NotebookView;
use crate::base::{Error, Extent, Result};
use crate::gpu::Gpu;
use crate::jobs::ChildConfig;
use crate::session::{Autosave, Session, Theme, View};
pub use array_files::ArrayFileSlot;
pub use commands::UiCommand;
pub use documents::Document;
use input_order::InputOrderPlugin;
use kernel_files::KernelFileWatcher;
use quit::QuitState;
pub use repaints::RepaintScheduler;
pub use screenshot::capture_screenshot;
pub use state::AppState;
pub use tasks::{QuitPolicy, TaskEvent};
pub use window::{build_wgpu_setup, create_event_loop, run_window};

/// Options for opening the window.
#[derive(Default)]
pub struct StartupOptions {
    /// The initial session. If `None`, the autosaved session is restored, or a default session is created.
    pub session: Option<Session>,
    /// Directory for the autosaved session. `None` disables autosave.
    pub data_directory: Option<PathBuf>,
    /// Initial export directory. Defaults to Downloads, or else the working directory.
    pub export_directory: Option<PathBuf>,
    pub documents: Vec<Document>,
    pub child_config: ChildConfig,
    pub inspect_size: Option<Extent>,
    /// Whether to run the session's user kernel at startup, because the user specified it explicitly.
    pub should_run_kernel: bool,
}

/// The root of the UI: the application state and all views.
pub struct App {
    pub app_state: AppState,
    code_pane: CodePane,
    variant_list: VariantList,
    file_watcher: KernelFileWatcher,
    notebook_view: NotebookView,
    bench_view: BenchView,
    blur_view: BlurView,
    inspect_view: InspectView,
    device_view: DeviceView,
    lessons_view: LessonsView,
    compare_view: Option<CompareView>,
    export_dialog: ExportDialog,
    quit_state: QuitState,
    /// The label of the adapter to restart with after the window closes.
    restart_adapter_label: Option<String>,
    /// The autosave error that was last reported to the user.
    last_save_error: Option<Error>,
}

impl App {
    /// Creates the app. `renderer` must be the renderer that draws `context`.
    pub fn new(context: &egui::Context, renderer: Arc<Renderer>, gpu: Gpu, options: StartupOptions) -> Self {
        theme::install_theme(context);
        context.add_plugin(InputOrderPlugin::default());
        let mut app_state = AppState::new(context, gpu, &options.child_config);
        if let Some((autosave, restored)) = options.data_directory.as_deref().map(Autosave::open_directory) {
            app_state.session = restored.session.unwrap_or_default();
            app_state.autosave = Some(autosave);
            if restored.is_merged {
                app_state
                    .notifications
                    .notify_info("The work from your other window was merged into this session.".to_owned());
            }
            for error in &restored.errors {
                app_state.notifications.notify_error(error);
            }
        }
        app_state.session = options.session.unwrap_or(app_state.session);
        let inspect_problem =
            options.inspect_size.map(|size| app_state.session.get_active_settings().with_size(size).problem);
        let mut app = Self {
            code_pane: CodePane::default(),
            variant_list: VariantList::default(),
            file_watcher: KernelFileWatcher::default(),
            notebook_view: NotebookView::default(),
            bench_view: BenchView::default(),
            blur_view: BlurView::new(renderer),
            inspect_view: InspectView::new(inspect_problem),
            device_view: DeviceView::default(),
            lessons_view: LessonsView::default(),
            compare_view: None,
            export_dialog: ExportDialog::default(),
            quit_state: QuitState::NotRequested,
            restart_adapter_label: None,
            last_save_error: None,
            app_state,
        };
        app.export_dialog.set_output_directory(options.export_directory);
        if options.should_run_kernel {
            app.app_state.run_user_kernel();
        }
        for document in options.documents {
            app.open_document(document);
        }
        app
    }

    /// Opens `document` and switches to the view for its type.
    pub fn open_document(&mut self, document: Document) {
        let app_state = &mut self.app_state;
        app_state.session.view_state.active_view = match document {
            Document::Image(image) => {
                self.blur_view.open_image(image, app_state);
                View::Blur
            }
            Document::Session(session) => {
                app_state.replace_session(*session);
                app_state.session.view_state.active_view
            }
            Document::CoursePage(page) => {
                self.lessons_view.open_page(page, app_state);
                View::Lessons
            }
            Document::Kernel(path, text) => return app_state.open_kernel_file(&path, &text),
            Document::ArrayFile(path) => {
                let result = app_state.assign_array_file(&path);
                app_state.notifications.unwrap_or_notify(result);
                View::Bench
            }
            Document::ResultFiles(files) => {
                self.compare_view =
                    app_state.notifications.unwrap_or_notify(CompareView::merge_files(self.compare_view.take(), files));
                View::Compare
            }
            Document::LoadError(error) => return app_state.notifications.notify_error(&error),
        };
    }

    fn process_events(&mut self, context: &egui::Context) {
        self.app_state.scheduler.measurement_worker.collect_results();
        self.app_state.scheduler.compile_worker.collect_results();
        for (job, image) in self.app_state.scheduler.preview_worker.collect_results() {
            self.blur_view.handle_job_output(&job, &image, &self.app_state);
        }
        let dropped_paths: Vec<PathBuf> =
            context.input(|input| input.raw.dropped_files.iter().map(|file| file.path().to_owned()).collect());
        if !dropped_paths.is_empty() {
            self.app_state.tasks.spawn_task(QuitPolicy::Detach, move || {
                Document::load_documents(&dropped_paths).map(TaskEvent::DocumentsOpened)
            });
        }
        for error in std::mem::take(&mut self.app_state.session.view_state.restore_errors) {
            self.app_state.notifications.notify_error(&error);
        }
        for event in self.app_state.tasks.collect_results() {
            match self.app_state.notifications.unwrap_or_notify(event) {
                Some(TaskEvent::DocumentsOpened(documents)) => {
                    for document in documents {
                        self.open_document(document);
                    }
                }
                Some(TaskEvent::Notification(text)) => self.app_state.notifications.notify_info(text),
                Some(TaskEvent::DirectoryPicked(directory)) => self.export_dialog.set_output_directory(directory),
                Some(TaskEvent::FigureRasterized(image)) => {
                    context.copy_image(image);
                    self.app_state.notifications.notify_info("Copied the figure to the clipboard.".to_owned());
                }
                Some(TaskEvent::ArraysLoaded(id, files, loaded)) => {
                    self.app_state.store_loaded_arrays(id.0, &files, *loaded)
                }
                Some(TaskEvent::ArrayFilePicked(slot, Some(path))) => self.app_state.set_array_file(&slot, Some(&path)),
                Some(TaskEvent::ArrayFilePicked(_, None)) => self
                    .app_state
                    .notifications
                    .notify_info("No file was chosen. You can also type its path.".to_owned()),
                Some(TaskEvent::KernelSaved(id, path, text)) => {
                    self.app_state.notifications.notify_info(format!("Saved {}", path.display()));
                    self.app_state.link_kernel_file(id, &path, text);
                }
                Some(TaskEvent::SectionBuilt(section)) => self.app_state.add_notebook_section(*section),
                // Cancel quitting so that the user sees the export error.
                None if self.quit_state == QuitState::AwaitingExports => self.quit_state = QuitState::NotRequested,
                None => {}
            }
        }
        self.file_watcher.poll_files(context, &mut self.app_state);
    }

    /// Lists the items that the active view can export.
    fn list_export_items(&self) -> Vec<ExportItem> {
        let app_state = &self.app_state;
        let view_items = match app_state.session.view_state.active_view {
            View::Bench => self.bench_view.list_export_items(app_state),
            View::Blur => self.blur_view.list_export_items(app_state),
            View::Inspect => self.inspect_view.list_export_items(app_state),
            View::Device => self.device_view.list_export_items(app_state),
            View::Lessons => self.lessons_view.list_export_items(app_state),
            View::Notebook => Vec::new(),
            View::Compare => self.compare_view.iter().map(CompareView::build_export_item).collect(),
        };
        let report = (!app_state.session.work.notebook.is_empty()).then_some(ExportItem::Report);
        let has_code = matches!(app_state.session.view_state.active_view, View::Bench | View::Blur | View::Inspect);
        let kernel = app_state
            .session
            .get_selected_kernel()
            .filter(|_| has_code)
            .map(|user_kernel| ExportItem::Kernel(user_kernel.clone().into()));
        view_items.into_iter().chain(kernel).chain(report).chain([ExportItem::Session]).collect()
    }

    fn poll_autosave(&mut self, context: &egui::Context) {
        let AppState { autosave: Some(autosave), session, notifications, .. } = &mut self.app_state else { return };
        if let Some(delay) = autosave.poll_save(session) {
            context.request_repaint_after(delay);
        }
        if self.last_save_error.as_ref() == autosave.last_error() {
            return;
        }
        let wrap_error = |error: &Error| Error::InvalidInput(format!("your work is not being saved: {error}"));
        if let Some(previous_error) = &self.last_save_error {
            notifications.dismiss_error(&wrap_error(previous_error));
        }
        self.last_save_error = autosave.last_error().cloned();
        match &self.last_save_error {
            Some(error) => notifications.notify_error(&wrap_error(error)),
            None => notifications.notify_info("Your work is saved.".to_owned()),
        }
        context.request_repaint();
    }

    /// Saves the session and blocks until pending exports finish. Fails if user work could not be saved.
    pub fn shut_down(&mut self) -> Result<()> {
        let save_result = self.app_state.flush_session();
        self.app_state.tasks.wait_for_writes();
        save_result
    }

    /// Runs the non-drawing part of a frame, which also runs while the window is hidden.
    pub(super) fn update_state(&mut self, context: &egui::Context) {
        self.process_events(context);
        self.quit_state.intercept_close_request(context, &mut self.app_state);
        self.poll_autosave(context);
    }

    /// Clears `requested_jobs` and draws the active view, which requests its jobs for this frame.
    fn draw_active_view(&mut self, ui: &mut egui::Ui) {
        let app_state = &mut self.app_state;
        app_state.scheduler.requested_jobs.clear();
        app_state.session.view_state.apply_language();
        match app_state.session.view_state.active_view {
            View::Bench => self.bench_view.draw_view(ui, app_state, &mut self.variant_list, &mut self.code_pane),
            View::Blur => self.blur_view.draw_view(ui, app_state, &mut self.variant_list, &mut self.code_pane),
            View::Inspect => self.inspect_view.draw_view(ui, app_state, &mut self.code_pane.editor),
            View::Device => self.device_view.draw_view(ui, app_state),
            View::Lessons => self.lessons_view.draw_view(ui, app_state, &mut self.code_pane.editor),
            View::Notebook => self.notebook_view.draw_view(ui, app_state),
            View::Compare => {
                if let Some(compare_view) = &mut self.compare_view {
                    compare_view.draw_view(ui, app_state);
                }
            }
        }
    }

    pub(super) fn draw_frame(&mut self, ui: &mut egui::Ui) {
        let context = &ui.ctx().clone();
        if self.app_state.session.view_state.active_view == View::Compare && self.compare_view.is_none() {
            self.app_state.session.view_state.active_view = View::Bench;
        }
        let app_state = &mut self.app_state;
        top_bar::draw_top_bar(ui, app_state, self.compare_view.is_some());
        status_bar::draw_status_bar(ui, app_state);
        self.draw_active_view(ui);
        self.quit_state.draw_confirmation_dialog(context, &mut self.app_state);
        self.execute_commands(context);
        self.export_dialog.draw_dialog(context, &mut self.app_state);

        let precompile_jobs = self.inspect_view.get_precompile_jobs(&self.app_state);
        self.app_state.scheduler.submit_jobs(context, precompile_jobs);
        let theme = match self.app_state.session.view_state.theme {
            Some(Theme::Dark) => ThemePreference::Dark,
            Some(Theme::Light) => ThemePreference::Light,
            None => ThemePreference::System,
        };
        context.set_theme(theme);
        self.poll_autosave(context);
    }
}

impl eframe::App for App {
    fn logic(&mut self, context: &egui::Context, _: &mut eframe::Frame) {
        self.update_state(context);
    }

    fn ui(&mut self, ui: &mut egui::Ui, _: &mut eframe::Frame) {
        self.draw_frame(ui);
    }
}

impl Drop for App {
    fn drop(&mut self) {
        if let Err(error) = self.shut_down() {
            log::error!("{error}");
        }
    }
}
