//! The window's measurement thread. Each request replaces the job queue.

use std::collections::{HashSet, VecDeque};
use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};

use super::job::{Job, JobOutput};
use super::result_cache::ResultCache;
use super::runner::JobRunner;
use crate::base::CancellationToken;
use crate::base::{Error, Result};
use crate::measure::{Measurement, MeasurementEvent, TimeBudget};

/// Minimum run time of a `Job::Display` before a newer request cancels it. Without it, a continuous slider drag would
/// display no image.
const DISPLAY_GRACE_PERIOD: Duration = Duration::from_millis(150);

type PriorityTask = Box<dyn FnOnce(&mut JobRunner) + Send>;

enum JobEvent {
    Provisional(Box<Measurement>),
    Finished(Result<JobOutput>),
}

#[derive(Default)]
struct WorkerState {
    job_queue: VecDeque<Job>,
    priority_tasks: VecDeque<PriorityTask>,
    running_job: Option<(Job, CancellationToken, Instant)>,
    events: Vec<(Job, JobEvent)>,
    /// The first job of the latest request, which corresponds to the current slider values.
    primary_job: Option<Job>,
    is_shutting_down: bool,
}

/// Executes the window's jobs on a background thread and caches their results.
pub struct JobWorker {
    pub cache: ResultCache,
    shared_state: Arc<(Mutex<WorkerState>, Condvar)>,
    worker_thread: Option<JoinHandle<()>>,
    /// The remaining and total job counts of the latest request.
    job_counts: (usize, usize),
}

impl JobWorker {
    /// Spawns the worker thread. `request_repaint` receives `true` if the user is waiting for the new result.
    /// With `uses_dedicated_pool`, the worker has its own rayon pool and never queues behind another worker.
    pub fn spawn_thread(
        runner: JobRunner,
        uses_dedicated_pool: bool,
        request_repaint: impl Fn(bool) + Send + 'static,
    ) -> Self {
        let shared_state = Arc::<(Mutex<WorkerState>, Condvar)>::default();
        let state = shared_state.clone();
        let worker_thread = std::thread::spawn(move || {
            let pool = uses_dedicated_pool.then(|| rayon::ThreadPoolBuilder::new().build().ok()).flatten();
            let run_loop = move || run_worker_loop(runner, &state, &request_repaint);
            match pool {
                Some(pool) => pool.install(run_loop),
                None => run_loop(),
            }
        });
        Self { cache: ResultCache::default(), shared_state, worker_thread: Some(worker_thread), job_counts: (0, 0) }
    }

    /// Moves finished results into `cache`. Returns the `JobOutput::DisplayTexture` outputs, which can be displayed
    /// even if no longer requested.
    pub fn collect_results(&mut self) -> Vec<(Job, JobOutput)> {
        let mut images = Vec::new();
        for (job, event) in std::mem::take(&mut self.shared_state.0.lock().events) {
            match event {
                JobEvent::Provisional(measurement) => self.cache.insert_provisional_measurement(job, *measurement),
                JobEvent::Finished(result) => {
                    if let Ok(texture_output @ JobOutput::DisplayTexture(_)) = &result {
                        images.push((job.clone(), texture_output.clone()));
                    }
                    self.cache.insert(job, result);
                }
            }
        }
        images
    }

    /// Replaces the queue with the unfinished `jobs`. Returns a retry delay if cancelling the running job was deferred.
    pub fn request_jobs(&mut self, jobs: &[Job]) -> Option<Duration> {
        self.cache.evict_unrequested_results(jobs);
        self.replace_queue(jobs)
    }

    /// Clears the queue and cancels the running job, keeping the cached results of `jobs`.
    pub fn pause_jobs(&mut self, jobs: &[Job]) -> Option<Duration> {
        self.cache.evict_unrequested_results(jobs);
        self.replace_queue(&[])
    }

    fn replace_queue(&mut self, jobs: &[Job]) -> Option<Duration> {
        let mut state = self.shared_state.0.lock();
        let mut seen_jobs: HashSet<&Job> = state
            .events
            .iter()
            .filter(|(_, event)| matches!(event, JobEvent::Finished(_)))
            .map(|(job, _)| job)
            .collect();
        let uncollected_count = seen_jobs.len();
        let mut queue = VecDeque::new();
        for job in jobs.iter().filter(|job| !self.cache.is_job_finished(job)) {
            if seen_jobs.insert(job) {
                queue.push_back(job.clone());
            }
        }
        self.job_counts = (queue.len() + uncollected_count, jobs.len());

        let mut retry_delay = None;
        if let Some((job, cancellation_token, start)) =
            state.running_job.as_ref().filter(|(_, cancellation_token, _)| !cancellation_token.is_cancelled())
        {
            if queue.front() == Some(job) {
                queue.pop_front();
            } else if matches!(job, Job::Display(..)) && start.elapsed() < DISPLAY_GRACE_PERIOD {
                retry_delay = Some(DISPLAY_GRACE_PERIOD);
            } else {
                cancellation_token.cancel_work();
            }
        }
        (state.job_queue, state.primary_job) = (queue, jobs.first().cloned());
        self.shared_state.1.notify_one();
        retry_delay
    }

    /// Returns the finished and total job counts, or `None` if no job remains.
    pub fn get_progress(&self) -> Option<(usize, usize)> {
        let (remaining_count, total_count) = self.job_counts;
        (remaining_count > 0).then(|| (total_count.saturating_sub(remaining_count), total_count))
    }

    /// Queues `task` to run before the next job. It cannot be cancelled.
    pub fn push_priority_task(&self, task: impl FnOnce(&mut JobRunner) + Send + 'static) {
        self.shared_state.0.lock().priority_tasks.push_back(Box::new(task));
        self.shared_state.1.notify_one();
    }
}

impl Drop for JobWorker {
    fn drop(&mut self) {
        let mut state = self.shared_state.0.lock();
        state.is_shutting_down = true;
        if let Some((_, cancellation_token, _)) = &state.running_job {
            cancellation_token.cancel_work();
        }
        drop(state);
        self.shared_state.1.notify_one();
        // Join the thread, because some drivers crash if the process exits during a driver call.
        if let Some(Err(_)) = self.worker_thread.take().map(JoinHandle::join) {
            log::error!("the measuring thread ended in a panic");
        }
    }
}

fn run_worker_loop(
    mut runner: JobRunner,
    (shared_state, state_changed): &(Mutex<WorkerState>, Condvar),
    request_repaint: &dyn Fn(bool),
) {
    let budget = runner.benchmarker.sampler.time_budget;
    let mut is_user_waiting = true;
    loop {
        let mut state = shared_state.lock();
        is_user_waiting |= state.job_queue.is_empty();
        state_changed.wait_while(&mut state, |state| {
            state.job_queue.is_empty() && state.priority_tasks.is_empty() && !state.is_shutting_down
        });
        (runner.benchmarker.sampler.cancellation_token, runner.benchmarker.sampler.time_budget) =
            (CancellationToken::default(), budget);
        if let Some(task) = state.priority_tasks.pop_front() {
            drop(state);
            // If `task` panics, the panic is only logged, and its caller receives no reply.
            if let Err(error) = runner.catch_panic(|runner| {
                task(runner);
                Ok(())
            }) {
                log::error!("{error}");
            }
            continue;
        }
        let Some(job) = state.job_queue.pop_front().filter(|_| !state.is_shutting_down) else { return };
        state.running_job = Some((job.clone(), runner.benchmarker.sampler.cancellation_token.clone(), Instant::now()));
        let is_primary = state.primary_job.as_ref() == Some(&job);
        drop(state);

        if let Job::Measure(settings) | Job::Validate(settings) | Job::Display(_, settings) = &job
            && is_primary
            && settings.problem.array_overrides.has_data()
            && settings.get_gpu_variant().is_some()
        {
            runner.benchmarker.sampler.time_budget = TimeBudget::PHOTO;
        }
        let mut report_provisional = |event: MeasurementEvent| {
            if let (MeasurementEvent::Validated(measurement), true) = (event, is_user_waiting || is_primary) {
                shared_state.lock().events.push((job.clone(), JobEvent::Provisional(Box::new(measurement.clone()))));
                request_repaint(true);
            }
        };
        let result = runner.catch_panic(|runner| runner.execute_job(&job, &mut report_provisional));
        let mut state = shared_state.lock();
        state.running_job = None;
        let is_cancelled = matches!(result, Err(Error::Cancelled));
        if !is_cancelled {
            state.job_queue.retain(|queued_job| *queued_job != job);
            state.events.push((job.clone(), JobEvent::Finished(result)));
        }
        let is_urgent = is_primary
            || matches!(job, Job::Display(..) | Job::Shrink(_) | Job::Inspect(..))
            || state.job_queue.is_empty();
        drop(state);
        // After a cancellation or an idle period, the next job is the user's latest request.
        is_user_waiting = is_cancelled || runner.benchmarker.sampler.cancellation_token.is_cancelled();
        request_repaint(is_urgent);
    }
}
