//! Measures the roofline ceilings, launch overhead and transfer rates of this machine.

mod arithmetic;
mod bandwidth;
mod record;

use std::hint::black_box;

use rayon::prelude::*;

use super::Benchmarker;
use super::measurement::{DeviceType, Measurement, TimeSource};
use super::timing::measure_elapsed_ms;
use crate::base::table::TextTable;
use crate::base::{Extent, Result, system_memory, units};
use crate::gpu::{GpuTiming, TransferRoute};
use crate::workloads::{self, Settings, dispatch_simd};
use arithmetic::ArithmeticBenchmark;
pub use arithmetic::ClockWarmup;
pub use record::CeilingsRecord;

/// Peak memory bandwidth and f32 rate of one device.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct PeakRates {
    pub bytes_per_second: f64,
    pub flops: f64,
}

/// The results of `gpulab info --measure`.
#[derive(Clone, Debug, PartialEq)]
pub struct Ceilings {
    pub gpu_peak_rates: PeakRates,
    pub cpu_peak_rates: PeakRates,
    /// Wall time from submission of a minimal kernel to its completion.
    pub gpu_launch_ms: f64,
    /// GPU time of a one-element kernel, which is a lower bound for any kernel.
    pub gpu_min_kernel_ms: f64,
    /// Wall time to broadcast an empty task to the thread pool and join it.
    pub cpu_launch_ms: f64,
    /// Bytes per second for each transfer route that the adapter supports.
    pub transfer_rates: Vec<(TransferRoute, f64)>,
}

impl Ceilings {
    /// Utilization above which a ceiling counts as exceeded, allowing for noise.
    pub const EXCEEDED_THRESHOLD: f64 = 1.1;

    /// Returns the fractions of peak bandwidth and peak f32 rate that `measurement` reaches on its device.
    pub fn compute_utilization(&self, measurement: &Measurement) -> [f64; 2] {
        let peak = if measurement.device == DeviceType::Gpu { self.gpu_peak_rates } else { self.cpu_peak_rates };
        let compute_fraction = |amount: f64, rate: f64| amount / rate * 1e3 / measurement.timing.kernel_ms.median;
        [
            compute_fraction(measurement.cost.byte_count, peak.bytes_per_second),
            compute_fraction(measurement.cost.operation_count, peak.flops),
        ]
    }

    /// Formats the higher of the two utilization fractions of `measurement`.
    pub fn describe_utilization(&self, measurement: &Measurement) -> String {
        match self.compute_utilization(measurement) {
            [memory, _] if memory > Self::EXCEEDED_THRESHOLD => "past the memory ceiling".to_owned(),
            [_, arithmetic] if arithmetic > 1.0 => "past the f32 ceiling".to_owned(),
            [memory, arithmetic] => format!("{} of ceiling", units::format_percent(memory.max(arithmetic))),
        }
    }

    /// Formats the ceilings as a table.
    pub fn to_table(&self) -> TextTable {
        let make_row = |name: &str, format_value: &dyn Fn(f64) -> String, gpu, cpu| {
            [name.to_owned(), format_value(gpu), format_value(cpu)]
        };
        let bandwidth = |value| units::format_rate(value, "B/s");
        let mut rows = vec![
            make_row(
                "Memory bandwidth",
                &bandwidth,
                self.gpu_peak_rates.bytes_per_second,
                self.cpu_peak_rates.bytes_per_second,
            ),
            make_row(
                "f32 arithmetic",
                &|value| units::format_rate(value, "FLOP/s"),
                self.gpu_peak_rates.flops,
                self.cpu_peak_rates.flops,
            ),
            make_row("Launch and wait", &units::format_duration, self.gpu_launch_ms, self.cpu_launch_ms),
        ];
        rows.extend(self.transfer_rates.iter().map(|(route, rate)| {
            let name = match route {
                TransferRoute::WriteBuffer => "Upload by write_buffer",
                TransferRoute::StagingUpload => "Upload by mapped staging",
                TransferRoute::StagingDownload => "Download by mapped staging",
                TransferRoute::MappedUpload => "Write to memory shared with the CPU",
                TransferRoute::MappedDownload => "Read from memory shared with the CPU",
            };
            [name.to_owned(), bandwidth(*rate), String::new()]
        }));
        TextTable::new(&["Measured", "GPU", "CPU"]).with_rows(rows)
    }
}

/// Measures the ceilings of the GPU and CPU, and the rate of each transfer route.
pub fn measure_ceilings(benchmarker: &mut Benchmarker) -> Result<Ceilings> {
    let word_count = choose_array_word_count(benchmarker);
    let gpu = PeakRates {
        bytes_per_second: bandwidth::measure_gpu_bandwidth(benchmarker, word_count)?,
        flops: measure_gpu_flops(benchmarker)?,
    };
    let cpu = PeakRates {
        bytes_per_second: bandwidth::measure_cpu_bandwidth(benchmarker, word_count)?,
        flops: measure_cpu_flops(benchmarker)?,
    };
    let minimal_run =
        benchmarker.measure_settings(&Settings::new(workloads::get_default_workload()).with_size(Extent::new_1d(1)))?;
    let mut transfer_rates = Vec::new();
    for route in [
        TransferRoute::WriteBuffer,
        TransferRoute::StagingUpload,
        TransferRoute::StagingDownload,
        TransferRoute::MappedUpload,
        TransferRoute::MappedDownload,
    ] {
        if benchmarker.engine.supports_route(route) {
            let mut data = vec![1; word_count as usize / 2];
            let buffer = benchmarker.engine.create_route_buffer(route, data.len())?;
            let duration_ms = benchmarker
                .sampler
                .measure_median_ms(|| benchmarker.engine.time_transfer(route, &buffer, &mut data))?;
            transfer_rates.push((route, size_of_val(&data[..]) as f64 / duration_ms * 1e3));
        }
    }
    Ok(Ceilings {
        gpu_peak_rates: gpu,
        cpu_peak_rates: cpu,
        gpu_launch_ms: minimal_run.timing.phase_times.map_or(0.0, |phases| phases.launch_ms + phases.compute_ms),
        gpu_min_kernel_ms: minimal_run.timing.kernel_ms.median,
        cpu_launch_ms: benchmarker
            .sampler
            .measure_median_ms(|| Ok(measure_elapsed_ms(|| drop(rayon::broadcast(|_| ())))))?,
        transfer_rates,
    })
}

/// Returns an array length far above cache size, reduced if two such arrays per device do not fit in memory.
fn choose_array_word_count(benchmarker: &Benchmarker) -> u32 {
    const MIB: u64 = 1 << 20;
    let target_mib = if benchmarker.get_gpu().capabilities.max_binding_bytes > 256 * MIB { 256 } else { 96 };
    let available_mib = system_memory::get_budget_bytes().min(system_memory::query_free_bytes() / 2) / 4 / MIB;
    (available_mib.clamp(32, target_mib) * MIB / 4) as u32
}

fn measure_gpu_flops(benchmarker: &mut Benchmarker) -> Result<f64> {
    benchmarker.clock_warmup.warm_up_gpu(&benchmarker.engine.gpu, &benchmarker.sampler.cancellation_token)?;
    let mut kernel = ArithmeticBenchmark::calibrate_thread_count(
        benchmarker.get_gpu(),
        4.0,
        &benchmarker.sampler.cancellation_token,
    )?;
    let (stats, _) =
        TimeSource::compute_kernel_stats(&benchmarker.sampler.collect_samples(GpuTiming::get_compute_ms, || {
            kernel.execute_kernel(&benchmarker.sampler.cancellation_token)
        })?);
    Ok(kernel.flop_count / stats.median * 1e3)
}

fn measure_cpu_flops(benchmarker: &Benchmarker) -> Result<f64> {
    // Enough independent dependency chains to fill the pipeline, and few enough to stay in registers.
    const CHAIN_COUNT: usize = 96;
    const ROUND_COUNT: usize = 200_000;
    let task_count = 4 * rayon::current_num_threads();
    let run_multiply_adds = || {
        (0..task_count).into_par_iter().with_max_len(1).for_each(|_| {
            dispatch_simd(
                #[inline(always)]
                || {
                    let (mut chains, scale) = black_box(([1.0f32; CHAIN_COUNT], 0.5f32));
                    for _ in 0..ROUND_COUNT {
                        for chain in &mut chains {
                            *chain = chain.mul_add(scale, scale);
                        }
                    }
                    black_box(chains.iter().sum::<f32>());
                },
            );
        });
    };
    let duration_ms = benchmarker.sampler.measure_median_ms(|| Ok(measure_elapsed_ms(run_multiply_adds)))?;
    Ok((2 * CHAIN_COUNT * ROUND_COUNT * task_count) as f64 / duration_ms * 1e3)
}
