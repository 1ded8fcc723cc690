//! The client in the parent process: spawns the child process, sends it jobs, and kills it on timeout.

use std::io::{BufRead, BufReader, Write};
use std::process::{self, Command, Stdio};
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::time::{Duration, Instant};

use super::ChildConfig;
use super::protocol::{CANCEL_MESSAGE, ChildReply, ChildRequest, HEARTBEAT_INTERVAL, make_process_error};
use crate::base::{Error, Result, units};
use crate::jobs::{Job, JobOutput};
use crate::launch::Kernel;
use crate::measure::{Benchmarker, MeasurementEvent};
use crate::plan::ArrayOverrides;

/// Time for the child process to abort a cancelled request before it is killed.
const CANCEL_TIMEOUT: Duration = Duration::from_millis(400);
/// Maximum shader compilation time per request.
const COMPILE_TIMEOUT: Duration = Duration::from_secs(300);

pub struct ChildClient {
    config: ChildConfig,
    adapter_name: String,
    process: Option<ChildProcess>,
    /// Kernels that hung or crashed, cached so that a sweep does not repeat the failure for every measurement.
    failed_kernels: Vec<(Kernel, Error)>,
}

struct ChildProcess {
    process: process::Child,
    request_sender: Sender<String>,
    reply_receiver: Receiver<String>,
    /// The arrays last sent to the process.
    array_overrides: ArrayOverrides,
}

impl Drop for ChildProcess {
    fn drop(&mut self) {
        // Errors are ignored because the process may already have exited.
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

impl ChildClient {
    pub fn new(config: ChildConfig, adapter_name: String) -> Self {
        Self { config, adapter_name, process: None, failed_kernels: Vec::new() }
    }

    fn spawn_process(&self) -> Result<ChildProcess> {
        let mut command = Command::new(&self.config.executable_path);
        command
            .args([ChildConfig::SUBCOMMAND, "--adapter", &self.adapter_name])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::inherit());
        let mut process = command.spawn().map_err(make_process_error)?;
        let (mut stdin, stdout) =
            process.stdin.take().zip(process.stdout.take()).ok_or_else(|| make_process_error("it has no pipes"))?;
        let ((request_sender, request_receiver), (line_sender, reply_receiver)) = (channel::<String>(), channel());
        // Pipe I/O runs on separate threads, so that a blocked pipe cannot delay the timeout.
        std::thread::spawn(move || request_receiver.iter().try_for_each(|line| writeln!(stdin, "{line}")));
        std::thread::spawn(move || {
            BufReader::new(stdout).lines().map_while(std::io::Result::ok).try_for_each(|line| line_sender.send(line))
        });
        Ok(ChildProcess { process, request_sender, reply_receiver, array_overrides: ArrayOverrides::default() })
    }

    /// Returns the running child process, or spawns one if there is none.
    fn take_or_spawn_process(&mut self) -> Result<ChildProcess> {
        let live_process = self.process.take_if(|child| matches!(child.process.try_wait(), Ok(None)));
        self.process = None;
        live_process.map_or_else(|| self.spawn_process(), Ok)
    }

    /// Spawns the process early to hide the latency of opening a device, and removes `kernel` from `failed_kernels`.
    pub fn prestart_process(&mut self, kernel: &Kernel) {
        self.failed_kernels.retain(|(failed_kernel, _)| failed_kernel != kernel);
        // A spawn error recurs, and is reported, on the first request.
        self.process = self.take_or_spawn_process().ok();
    }

    /// Sends `job`, which runs `kernel`, to the child process and returns its output. On timeout the process is killed,
    /// and the next request respawns it.
    pub fn execute_job(
        &mut self,
        job: &Job,
        kernel: &Kernel,
        benchmarker: &Benchmarker,
        on_progress: &mut dyn FnMut(MeasurementEvent),
    ) -> Result<JobOutput> {
        if let Some((_, error)) = self.failed_kernels.iter().find(|(failed_kernel, _)| failed_kernel == kernel) {
            return Err(error.clone());
        }
        let mut child = self.take_or_spawn_process()?;
        let arrays = job.get_kernel_settings().map(|run| run.problem.array_overrides.clone()).unwrap_or_default();
        let reuses_arrays = child.array_overrides == arrays;
        child.array_overrides = arrays.clone();
        let sent_arrays = if reuses_arrays { ArrayOverrides::default() } else { arrays };
        let request = ChildRequest {
            job: job.map_kernel_settings(|run| run.with_array_overrides(sent_arrays)),
            reuses_arrays,
            budget: benchmarker.sampler.time_budget,
            dump: benchmarker.array_dump.clone(),
        };
        // A send error means that the process has exited, which `wait_for_reply` reports.
        let _ = child.request_sender.send(serde_json::to_string(&request).map_err(make_process_error)?);
        match child.wait_for_reply(self.config.timeout, benchmarker, on_progress) {
            Ok(reply) => {
                self.process = Some(child);
                reply
            }
            Err(error) => {
                if matches!(error, Error::KernelAborted(_)) {
                    self.failed_kernels.push((kernel.clone(), error.clone()));
                }
                Err(error)
            }
        }
    }
}

impl ChildProcess {
    /// Waits for the reply to the current request. The outer `Err` means that the process is unusable.
    fn wait_for_reply(
        &mut self,
        timeout: Duration,
        benchmarker: &Benchmarker,
        on_progress: &mut dyn FnMut(MeasurementEvent),
    ) -> Result<Result<JobOutput>> {
        let (cancellation_token, submit_lock) =
            (&benchmarker.sampler.cancellation_token, &benchmarker.get_gpu().submit_lock);
        let (mut last_reply_time, mut cancel_time, mut frame_edge_count) = (Instant::now(), None, None);
        let mut compile_duration = Duration::ZERO;
        loop {
            if frame_edge_count != Some(submit_lock.get_frame_edge_count()) {
                let _ =
                    self.request_sender.send(frame_edge_count.insert(submit_lock.get_frame_edge_count()).to_string());
            }
            if cancellation_token.is_cancelled() && cancel_time.is_none() {
                let _ = self.request_sender.send(CANCEL_MESSAGE.to_owned());
                cancel_time = Some(Instant::now());
            }
            let line = match self.reply_receiver.recv_timeout(Duration::from_millis(3)) {
                Ok(line) => line,
                Err(RecvTimeoutError::Disconnected) => {
                    cancellation_token.check_cancelled()?;
                    let status = self.process.wait().map_err(make_process_error)?;
                    return Err(Error::KernelAborted(format!(
                        "the kernel's process ended without a result ({status}): it was killed, or the kernel \
                         crashed the driver. Run it again"
                    )));
                }
                Err(_) if cancel_time.is_some_and(|start| start.elapsed() > CANCEL_TIMEOUT) => {
                    return Err(Error::Cancelled);
                }
                Err(_) if last_reply_time.elapsed() > timeout => {
                    let timeout = units::format_duration(units::to_millis(timeout));
                    return Err(Error::KernelAborted(format!(
                        "the kernel exceeded its timeout of {timeout} and was stopped: look for a loop that never \
                         ends, or choose a smaller size"
                    )));
                }
                Err(_) => continue,
            };
            last_reply_time = Instant::now();
            match serde_json::from_str::<Result<ChildReply>>(&line) {
                Ok(Ok(ChildReply::Heartbeat)) => {}
                Ok(Ok(ChildReply::Compiling)) if compile_duration < COMPILE_TIMEOUT => {
                    compile_duration += HEARTBEAT_INTERVAL
                }
                Ok(Ok(ChildReply::Compiling)) => {
                    let limit = units::format_duration(units::to_millis(COMPILE_TIMEOUT));
                    return Err(Error::KernelAborted(format!(
                        "the driver was still compiling the kernel after {limit}: give it smaller arrays or fewer statements"
                    )));
                }
                Ok(Ok(ChildReply::Validated(measurement))) => on_progress(MeasurementEvent::Validated(&measurement)),
                Ok(Ok(ChildReply::Finished(output))) => return Ok(Ok(output)),
                Ok(Err(Error::DeviceLost(reason))) => {
                    return Err(Error::KernelAborted(format!(
                        "the kernel made the GPU stop responding ({reason}): look for a loop that never ends"
                    )));
                }
                Ok(Err(error)) => return Ok(Err(error)),
                Err(_) => log::warn!("the kernel's process printed: {line}"),
            }
        }
    }
}
