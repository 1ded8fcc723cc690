//! Services shared by the commands: terminal output, adapter selection, Ctrl-C handling and job execution with a
//! progress bar.

use std::fmt::Display;
use std::io::{ErrorKind, Write};

use indicatif::{ProgressBar, ProgressStyle};

use super::CommandStatus;
use crate::base::CancellationToken;
use crate::base::{Error, Result};
use crate::gpu::Gpu;
use crate::jobs::{ChildConfig, Job, JobRunner, ResultCache};
use crate::measure::{Benchmarker, TimeBudget};

/// Prints `text` to standard output. A broken pipe is not an error.
pub fn print_stdout(text: impl Display) -> Result<CommandStatus> {
    match writeln!(std::io::stdout(), "{text}") {
        Err(cause) if cause.kind() != ErrorKind::BrokenPipe => {
            Err(Error::InvalidInput(format!("cannot write to standard output: {cause}")))
        }
        _ => Ok(CommandStatus::Success),
    }
}

/// Prints `text` to standard error, ignoring write errors.
pub fn print_stderr(text: impl Display) {
    let _ = writeln!(std::io::stderr(), "{text}");
}

pub fn create_progress_bar(job_count: usize) -> ProgressBar {
    let style = ProgressStyle::with_template("{bar:32} {pos}/{len} {wide_msg}")
        .unwrap_or_else(|_| ProgressStyle::default_bar());
    ProgressBar::new(job_count as u64).with_style(style).with_finish(indicatif::ProgressFinish::AndClear)
}

pub struct Console {
    adapter_name: Option<String>,
}

impl Console {
    pub fn new(adapter_name: Option<String>) -> Self {
        Self { adapter_name }
    }

    pub fn open_gpu(&self) -> Result<Gpu> {
        let gpu = Gpu::open_adapter(self.adapter_name.as_deref())?;
        gpu.suppress_panics_after_device_loss();
        Ok(gpu)
    }

    /// Creates a runner that Ctrl-C cancels. A second Ctrl-C exits the process, because a CPU run cannot be
    /// interrupted.
    pub fn create_runner(&self, budget: TimeBudget, child_config: ChildConfig) -> Result<JobRunner> {
        let benchmarker = Benchmarker::new(self.open_gpu()?, budget);
        let cancellation: CancellationToken = benchmarker.sampler.cancellation_token.clone();
        // If the handler cannot be installed, Ctrl-C still terminates the process.
        let _ = ctrlc::set_handler(move || {
            if cancellation.is_cancelled() { std::process::exit(2) } else { cancellation.cancel_work() }
        });
        Ok(JobRunner::new(benchmarker, child_config))
    }
}

/// Runs the `jobs` that are not in `cache`. A skip error is cached as the job's result; any other error aborts the
/// remaining jobs.
pub fn run_pending_jobs(
    runner: &mut JobRunner,
    jobs: &[Job],
    cache: &mut ResultCache,
    progress_bar: &ProgressBar,
) -> Result<()> {
    for job in progress_bar.wrap_iter(jobs.iter()) {
        if let Some(settings) = job.as_measured_settings() {
            progress_bar.set_message(format!(
                "{} {} at {}",
                settings.get_workload().id,
                settings.variant_id,
                settings.problem.size.to_pretty_string()
            ));
        }
        if !cache.is_job_finished(job) {
            match runner.execute_job(job, &mut |_| {}) {
                Err(error) if !error.is_skip() => {
                    let has_user_kernel =
                        |job: &&Job| job.as_measured_settings().is_some_and(|resolved| resolved.user_kernel.is_some());
                    if let Some(resolved) =
                        job.as_measured_settings().filter(|_| jobs.iter().filter(has_user_kernel).count() > 1)
                    {
                        let workgroup =
                            resolved.launch_options.workgroup_size.map(|size| format!(" and workgroup {size}"));
                        print_stderr(format!(
                            "Stopped at size {}{}.",
                            resolved.problem.size.to_pretty_string(),
                            workgroup.unwrap_or_default()
                        ));
                    }
                    return Err(error);
                }
                result => cache.insert(job.clone(), result),
            }
        }
    }
    Ok(())
}
