//! Distributes the jobs that the active view requests among the window's three workers.

use std::time::Duration;

use crate::gpu::Gpu;
use crate::jobs::{ChildConfig, Job, JobRunner, JobWorker};
use crate::measure::{Benchmarker, TimeBudget};

/// The workers, and the jobs requested from them in the current frame.
pub struct JobScheduler {
    /// Runs measurements, inspections and grading.
    pub measurement_worker: JobWorker,
    /// Renders the Blur view's images and runs a kernel's first validation, so that neither is queued behind a CPU
    /// benchmark.
    pub preview_worker: JobWorker,
    /// Precompiles kernels for the inspector while `measurement_worker` is idle.
    pub(super) compile_worker: JobWorker,
    /// The jobs that the active view requested in this frame, highest priority first.
    pub requested_jobs: Vec<Job>,
    /// Whether `measurement_worker` and `compile_worker` are paused.
    pub is_paused: bool,
}

impl JobScheduler {
    pub(super) fn new(context: &egui::Context, gpu: &Gpu, child_config: &ChildConfig) -> Self {
        // Throttle repaints, which disturb measurements, especially on a software adapter.
        let repaint_delay = Duration::from_millis(if gpu.info.is_software { 400 } else { 100 });
        let start_worker = |has_dedicated_threads| {
            let context = context.clone();
            let request_repaint = move |is_urgent| {
                context.request_repaint_after(if is_urgent { Duration::from_millis(1) } else { repaint_delay })
            };
            JobWorker::spawn_thread(
                JobRunner::new(Benchmarker::new(gpu.clone(), TimeBudget::WINDOW), child_config.clone()),
                has_dedicated_threads,
                request_repaint,
            )
        };
        Self {
            measurement_worker: start_worker(false),
            preview_worker: start_worker(true),
            compile_worker: start_worker(true),
            requested_jobs: Vec::new(),
            is_paused: false,
        }
    }

    /// Returns whether all workers have finished their jobs.
    pub(super) fn is_idle(&self) -> bool {
        [&self.measurement_worker, &self.preview_worker, &self.compile_worker]
            .iter()
            .all(|worker| worker.get_progress().is_none())
    }

    /// Submits `requested_jobs` and, if `measurement_worker` is idle, `precompile_jobs`.
    pub(super) fn submit_jobs(&mut self, context: &egui::Context, precompile_jobs: &[Job]) {
        let (preview_jobs, measurement_jobs): (Vec<_>, Vec<_>) =
            self.requested_jobs.iter().cloned().partition(|job| matches!(job, Job::Display(..) | Job::Validate(_)));
        let was_busy = self.measurement_worker.get_progress().is_some();
        let measurement_delay = if self.is_paused {
            self.measurement_worker.pause_jobs(&measurement_jobs)
        } else {
            self.measurement_worker.request_jobs(&measurement_jobs)
        };
        let preview_delay = self.preview_worker.request_jobs(&preview_jobs);
        for delay in [measurement_delay, preview_delay].into_iter().flatten() {
            context.request_repaint_after(delay);
        }
        let is_busy = self.measurement_worker.get_progress().is_some();
        if was_busy != is_busy {
            // Repaint, because the top bar was drawn before `is_busy` changed.
            context.request_repaint_after(Duration::from_millis(30));
        }
        if is_busy || self.is_paused {
            self.compile_worker.pause_jobs(precompile_jobs);
        } else {
            self.compile_worker.request_jobs(precompile_jobs);
        }
    }

    /// Evicts the results of `requested_jobs` from the cache, so that they are measured again.
    pub(super) fn invalidate_measurements(&mut self) {
        let requested: std::collections::HashSet<_> = self.requested_jobs.iter().collect();
        self.measurement_worker.cache.invalidate_jobs(|job| requested.contains(job));
        self.is_paused = false;
    }
}
