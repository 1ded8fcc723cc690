//! The server in the child process: reads jobs from standard input, executes them, and writes replies to standard
//! output.

use std::io::Write;
use std::process;
use std::sync::mpsc::channel;

use super::protocol::{CANCEL_MESSAGE, ChildReply, ChildRequest, HEARTBEAT_INTERVAL, make_process_error};
use crate::base::{CancellationToken, Result};
use crate::gpu::Gpu;
use crate::jobs::JobRunner;
use crate::measure::{Benchmarker, MeasurementEvent, TimeBudget};
use crate::plan::ArrayOverrides;

/// Runs the child process's request loop on stdin and stdout.
pub fn serve_requests(gpu: Gpu) -> Result<()> {
    let ((line_sender, requests), submit_lock) = (channel(), gpu.submit_lock.clone());
    std::thread::spawn(move || {
        let mut cancellation_token = CancellationToken::default();
        for line in std::io::stdin().lines().map_while(std::io::Result::ok) {
            if line == CANCEL_MESSAGE {
                cancellation_token.cancel_work();
            } else if let Ok(frame_edge_count) = line.parse() {
                submit_lock.set_frame_edge_count(frame_edge_count);
            } else {
                cancellation_token = CancellationToken::default();
                // A send error means that the process is already exiting.
                let _ = line_sender.send((line, cancellation_token.clone()));
            }
        }
        // End of stdin means that the parent has exited. Exit too, so that a hung kernel leaves no orphan process.
        process::exit(0);
    });
    let monitored_gpu = gpu.clone();
    std::thread::spawn(move || {
        loop {
            std::thread::sleep(HEARTBEAT_INTERVAL);
            if monitored_gpu.is_compiling() {
                send_reply(&Ok(ChildReply::Compiling));
            }
        }
    });
    let (mut runner, mut array_overrides) =
        (JobRunner::new_in_process(Benchmarker::new(gpu, TimeBudget::TERMINAL)), ArrayOverrides::default());
    for (line, cancellation_token) in requests {
        let ChildRequest { job, reuses_arrays, budget, dump } =
            serde_json::from_str(&line).map_err(make_process_error)?;
        if !reuses_arrays && let Some(run) = job.get_kernel_settings() {
            array_overrides = run.problem.array_overrides.clone();
        }
        (
            runner.benchmarker.sampler.time_budget,
            runner.benchmarker.sampler.cancellation_token,
            runner.benchmarker.array_dump,
        ) = (budget, cancellation_token, dump);
        let capabilities = &runner.benchmarker.get_gpu().capabilities;
        let job = job.map_kernel_settings(|run| {
            run.with_array_overrides(array_overrides.clone()).resolve_defaults(capabilities)
        });
        let mut on_progress = |event: MeasurementEvent| match event {
            MeasurementEvent::Heartbeat => send_reply(&Ok(ChildReply::Heartbeat)),
            MeasurementEvent::Validated(measurement) => {
                send_reply(&Ok(ChildReply::Validated(measurement.clone().into())))
            }
        };
        let output = runner.catch_panic(|runner| runner.execute_job_in_process(&job, &mut on_progress));
        send_reply(&output.map(ChildReply::Finished));
    }
    Ok(())
}

fn send_reply(reply: &Result<ChildReply>) {
    let line = serde_json::to_string(reply).map_err(std::io::Error::from);
    if let Err(cause) = line.and_then(|line| writeln!(std::io::stdout(), "{line}")) {
        log::error!("cannot send a result to the parent process: {cause}");
    }
}
