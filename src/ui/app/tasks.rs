//! Background tasks for blocking work: file dialogs and file I/O.

use std::path::PathBuf;
use std::sync::mpsc::{Receiver, TryRecvError, channel};

use super::array_files::ArrayFileSlot;
use super::documents::Document;
use super::selection::LoadedArrays;
use crate::base::{Error, Result};
use crate::output::report::ReportSection;
use crate::session::TextId;
use crate::workloads::ArrayOptions;

/// The result of a completed background task.
pub enum TaskEvent {
    DocumentsOpened(Vec<Document>),
    Notification(String),
    FigureRasterized(egui::ColorImage),
    DirectoryPicked(Option<PathBuf>),
    /// The array files of a user kernel have been loaded.
    ArraysLoaded(TextId, Box<ArrayOptions>, Box<Result<LoadedArrays>>),
    /// A file has been picked for one of a kernel's arrays.
    ArrayFilePicked(ArrayFileSlot, Option<PathBuf>),
    /// A kernel's source has been written to a file, which becomes its linked file.
    KernelSaved(TextId, PathBuf, String),
    /// A section to append to the notebook.
    SectionBuilt(Box<ReportSection>),
}

/// Whether the application waits for a task before it exits.
#[derive(Clone, Copy, PartialEq)]
pub enum QuitPolicy {
    Wait,
    Detach,
}

/// The set of running background tasks.
pub struct BackgroundTasks {
    context: egui::Context,
    pending_tasks: Vec<(Receiver<Result<TaskEvent>>, QuitPolicy)>,
}

impl BackgroundTasks {
    pub fn new(context: &egui::Context) -> Self {
        Self { context: context.clone(), pending_tasks: Vec::new() }
    }

    pub fn is_empty(&self) -> bool {
        self.pending_tasks.is_empty()
    }

    /// Returns whether any task with `QuitPolicy::Wait` is still pending.
    pub fn is_saving(&self) -> bool {
        self.pending_tasks.iter().any(|(_, quit_policy)| *quit_policy == QuitPolicy::Wait)
    }

    /// Registers a task and returns a callback that sends its result from any thread.
    pub fn register_task(&mut self, quit_policy: QuitPolicy) -> impl FnOnce(Result<TaskEvent>) + Send + use<> {
        let ((sender, receiver), context) = (channel(), self.context.clone());
        self.pending_tasks.push((receiver, quit_policy));
        move |event| {
            // A send error means that the window has closed.
            let _ = sender.send(event);
            context.request_repaint();
        }
    }

    /// Runs `task` on a new thread. `collect_results` returns its result.
    pub fn spawn_task(&mut self, quit_policy: QuitPolicy, task: impl FnOnce() -> Result<TaskEvent> + Send + 'static) {
        let send_result = self.register_task(quit_policy);
        std::thread::spawn(move || send_result(task()));
    }

    /// Returns the results of the tasks that finished since the last call.
    pub fn collect_results(&mut self) -> Vec<Result<TaskEvent>> {
        let mut results = Vec::new();
        for (receiver, quit_policy) in std::mem::take(&mut self.pending_tasks) {
            match receiver.try_recv() {
                Ok(event) => results.push(event),
                Err(TryRecvError::Disconnected) => {
                    results.push(Err(Error::Internal("a background task exited without sending a result".to_owned())))
                }
                Err(TryRecvError::Empty) => self.pending_tasks.push((receiver, quit_policy)),
            }
        }
        results
    }

    /// Blocks until all tasks with `QuitPolicy::Wait` finish, and logs their errors.
    pub fn wait_for_writes(&mut self) {
        for (receiver, quit_policy) in self.pending_tasks.drain(..) {
            if quit_policy == QuitPolicy::Wait
                && let Ok(Err(error)) = receiver.recv()
            {
                log::error!("{error}");
            }
        }
    }
}
