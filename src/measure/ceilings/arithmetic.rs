//! An arithmetic-only kernel. It measures the GPU's peak f32 rate and detects whether the GPU clock is at full speed.

use std::time::{Duration, Instant};

use crate::base::CancellationToken;
use crate::base::Result;
use crate::gpu::{CommandList, DownloadSink, Engine, Gpu, GpuTiming};
use crate::measure::probe;
use crate::wgsl::wgsl;

const FLOPS_PER_THREAD: f64 = 2.0 * 16.0 * 8.0 * 256.0;

pub(crate) struct ArithmeticBenchmark {
    /// A separate engine, so that the buffers of the kernel under test stay loaded.
    engine: Engine,
    commands: CommandList,
    pub flop_count: f64,
    /// The fastest recent run time.
    fastest_run_ms: f64,
}

impl ArithmeticBenchmark {
    /// Doubles the thread count until one run takes more than `min_duration_ms`.
    pub fn calibrate_thread_count(
        gpu: &Gpu,
        min_duration_ms: f64,
        cancellation_token: &CancellationToken,
    ) -> Result<Self> {
        let mut engine = Engine::new(gpu.clone());
        let mut thread_count = 512;
        loop {
            let (schedule, program) =
                probe::load_builtin_kernel(&mut engine, wgsl!("runtime/ceilings/arithmetic"), thread_count)?;
            let commands = engine.prepare_commands(&schedule.list_compute_steps(), Some(&program))?;
            let mut time_run = || {
                engine
                    .execute_commands(&commands, &[], DownloadSink::Discard, cancellation_token)
                    .map(|timing| timing.get_compute_ms())
            };
            let fastest_run_ms = time_run()?.min(time_run()?);
            if fastest_run_ms > min_duration_ms || thread_count >= 1 << 25 {
                return Ok(Self {
                    engine,
                    commands,
                    flop_count: f64::from(thread_count) * FLOPS_PER_THREAD,
                    fastest_run_ms,
                });
            }
            thread_count *= 2;
        }
    }

    pub fn execute_kernel(&mut self, cancellation_token: &CancellationToken) -> Result<GpuTiming> {
        self.engine.execute_commands(&self.commands, &[], DownloadSink::Discard, cancellation_token)
    }
}

/// Raises the GPU clock before sampling. An idle GPU runs several times slower, and a few short samples do not raise
/// its clock.
#[derive(Default)]
pub struct ClockWarmup(Option<ArithmeticBenchmark>);

impl ClockWarmup {
    /// Runs the arithmetic kernel until its time is within 5% of `fastest_run_ms`, or until `MAX_WARMUP_DURATION`
    /// elapses.
    pub fn warm_up_gpu(&mut self, gpu: &Gpu, cancellation_token: &CancellationToken) -> Result<()> {
        const MAX_WARMUP_DURATION: Duration = Duration::from_millis(500);
        if gpu.info.is_software {
            return Ok(());
        }
        let kernel = match &mut self.0 {
            Some(kernel) => kernel,
            empty_slot => {
                let kernel = ArithmeticBenchmark::calibrate_thread_count(gpu, 0.5, cancellation_token)?;
                // Opening a device raises its clock. A later calibration may run at idle clock, so its time is not a
                // valid target.
                let is_recently_opened = gpu.open_time.elapsed() < Duration::from_secs(2);
                empty_slot.insert(ArithmeticBenchmark {
                    fastest_run_ms: if is_recently_opened { kernel.fastest_run_ms } else { 0.0 },
                    ..kernel
                })
            }
        };
        let (start, mut min_ms) = (Instant::now(), f64::INFINITY);
        while min_ms > 1.05 * kernel.fastest_run_ms && start.elapsed() < MAX_WARMUP_DURATION {
            min_ms = min_ms.min(kernel.execute_kernel(cancellation_token)?.get_compute_ms());
        }
        // On timeout, use `min_ms` as the new target: the peak speed may have dropped through thermal throttling.
        kernel.fastest_run_ms =
            if start.elapsed() < MAX_WARMUP_DURATION { kernel.fastest_run_ms.min(min_ms) } else { min_ms };
        gpu.estimated_flops.get_or_init(|| kernel.flop_count / min_ms * 1e3);
        Ok(())
    }
}
