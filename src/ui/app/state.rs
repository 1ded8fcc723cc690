//! The application state shared by all views.

use std::collections::HashMap;
use std::sync::Arc;

use super::commands::UiCommand;
use super::scheduler::JobScheduler;
use super::selection::SubmittedKernel;
use super::status_bar::Notifications;
use super::tasks::BackgroundTasks;
use crate::base::cache::Cache;
use crate::base::{Error, Result};
use crate::gpu::Gpu;
use crate::io::files;
use crate::io::images::Image;
use crate::jobs::{ChildConfig, Job, ResultCache};
use crate::launch::{ChunkBudget, LaunchPlan};
use crate::measure::MachineInfo;
use crate::output::export::Exportable;
use crate::output::figure::Figure;
use crate::output::report::ReportSection;
use crate::session::{Autosave, Session};
use crate::workloads::repro_commands::ReproCommands;
use crate::workloads::{ResolvedSettings, Settings};

/// The state that all views read and modify.
pub struct AppState {
    pub gpu: Gpu,
    pub machine_info: MachineInfo,

    pub session: Session,
    pub autosave: Option<Autosave>,

    pub scheduler: JobScheduler,
    pub(crate) tasks: BackgroundTasks,

    pub notifications: Notifications,
    /// The commands queued in this frame, oldest first.
    command_queue: Vec<UiCommand>,

    /// The Blur view's input image. The sample image is decoded when that view is first displayed.
    pub(crate) blur_image: Option<Image>,
    /// The last submitted source of each user kernel, keyed by kernel id. Not persisted, so that a restored kernel runs
    /// only after Run is pressed.
    pub(crate) submitted_kernels: HashMap<u64, SubmittedKernel>,
    /// Recently built launch plans, newest last.
    plan_cache: Cache<ResolvedSettings, Arc<Result<LaunchPlan>>, 8>,
}

impl AppState {
    pub(crate) fn new(context: &egui::Context, gpu: Gpu, child_config: &ChildConfig) -> Self {
        Self {
            machine_info: MachineInfo::from_gpu(&gpu),
            scheduler: JobScheduler::new(context, &gpu, child_config),
            gpu,
            session: Session::default(),
            autosave: None,
            tasks: BackgroundTasks::new(context),
            notifications: Notifications::new(context),
            command_queue: Vec::new(),
            blur_image: None,
            submitted_kernels: HashMap::new(),
            plan_cache: Cache::default(),
        }
    }

    pub(crate) fn push_command(&mut self, command: UiCommand) {
        self.command_queue.push(command);
    }

    pub(super) fn take_commands(&mut self) -> Vec<UiCommand> {
        std::mem::take(&mut self.command_queue)
    }

    /// Returns the measurement worker's result cache.
    pub fn get_result_cache(&self) -> &ResultCache {
        &self.scheduler.measurement_worker.cache
    }

    /// Returns the launch plan or planning error for `settings`. Cached, because several panes call this in each frame.
    pub(crate) fn get_or_build_plan(&self, settings: &Settings) -> Arc<Result<LaunchPlan>> {
        let resolved = settings.resolve_defaults(&self.gpu.capabilities);
        let build_plan = || Arc::new(resolved.build_plan(&self.gpu.capabilities, ChunkBudget::PREVIEW));
        self.plan_cache.get_or_insert(resolved.clone(), build_plan)
    }

    /// Returns whether all tasks and requested jobs have finished.
    pub fn is_idle(&self) -> bool {
        self.tasks.is_empty() && self.scheduler.is_idle()
    }

    /// Writes the session to disk synchronously. Fails only if `session.work` is unsaved, not if only
    /// `session.view_state` is.
    pub(crate) fn flush_session(&mut self) -> Result<()> {
        let Some(autosave) = &mut self.autosave else { return Ok(()) };
        let save_result = autosave.save_session_blocking(&self.session);
        if autosave.is_work_saved(&self.session) { Ok(()) } else { save_result }
    }

    /// Switches to `session`, after backing up any work in the current session.
    pub(crate) fn replace_session(&mut self, session: Session) {
        let previous_session = std::mem::replace(&mut self.session, session);
        let Some(directory) = self.autosave.as_ref().map(|autosave| &autosave.directory) else { return };
        if previous_session.work.is_empty() || previous_session.work == self.session.work {
            return;
        }
        let path = files::create_directory(directory)
            .and_then(|()| files::find_unused_path(directory, "replaced-session", "json"));
        match path.and_then(|path| previous_session.write_file(&path).map(|()| path)) {
            Ok(path) => self.notifications.notify_info(format!("Your previous session is kept as {}.", path.display())),
            Err(error) => {
                self.session.work.merge_work(previous_session.work);
                self.notifications
                    .notify_error(&Error::InvalidInput(format!("{error}. Your previous work stays in this session")));
            }
        }
    }

    /// Saves the session before a user kernel runs, because the kernel can crash the driver and the window.
    pub(crate) fn save_session_before_run(&mut self) {
        let save_result = self.flush_session();
        self.notifications.unwrap_or_notify(save_result);
    }

    pub(crate) fn add_notebook_section(&mut self, section: ReportSection) {
        self.session.work.notebook.push(section.into());
        self.notifications.notify_info("Added to the notebook.".to_owned());
    }

    /// Bundles `figure` with the results of `jobs` for export. Fails if there are no results.
    pub(crate) fn build_exportable(
        &self,
        figure: &Figure,
        jobs: &[Job],
        repro_commands: &ReproCommands,
    ) -> Result<Exportable> {
        match self.get_result_cache().collect_results(jobs, &self.machine_info, repro_commands.to_text()) {
            results if results.measurements.is_empty() => {
                Err(Error::InvalidInput("nothing has been measured yet".to_owned()))
            }
            results => Exportable::from_figure(
                Figure { kernel_files: repro_commands.kernel_files.clone(), ..figure.clone() },
                &results,
            ),
        }
    }
}
