//! Benchmarks the maximum queue latency that a frame could see while each variant is measured at the limits of its
//! sliders: `cargo bench --bench stalls`.

use std::time::{Duration, Instant};

use gpulab::base::CancellationToken;
use gpulab::base::units::{format_duration, to_millis};
use gpulab::base::{Extent, Result};
use gpulab::gpu::Gpu;
use gpulab::measure::{Benchmarker, MachineInfo, TimeBudget};
use gpulab::workloads::{self, Settings};

/// Submits empty command lists at about a window's frame rate until `stop_token` is set. Returns the maximum completion
/// latency in milliseconds.
fn measure_max_queue_latency(gpu: &Gpu, stop_token: &CancellationToken) -> f64 {
    let mut max_latency_ms = 0f64;
    while !stop_token.is_cancelled() {
        let (start, completion_flag) = (Instant::now(), CancellationToken::default());
        let completion_handle = completion_flag.clone();
        gpu.queue.submit([]);
        gpu.queue.on_submitted_work_done(move || completion_handle.cancel_work());
        while !completion_flag.is_cancelled() && gpu.device.poll(wgpu::PollType::Poll).is_ok() {
            std::thread::sleep(Duration::from_millis(1));
        }
        max_latency_ms = max_latency_ms.max(to_millis(start.elapsed()));
        std::thread::sleep(Duration::from_millis(10));
    }
    max_latency_ms
}

/// Returns two copies of `base_settings`: the maximum problem size with workgroup size 1, and the default problem size
/// with the maximum workgroup size and parameter values.
fn build_extreme_settings(base_settings: &Settings, gpu: &Gpu) -> [Settings; 2] {
    let size_range = base_settings.get_workload().size_range;
    let is_bindable = |size: &Extent| size.get_area() < gpu.capabilities.max_binding_bytes / 4;
    let max_size = size_range.list_sweep_sizes().into_iter().rfind(is_bindable).unwrap_or(size_range.default_size);
    let parameters =
        base_settings.get_workload().parameters.iter().filter(|parameter| parameter.name != "shared_bytes");
    let max_parameter_settings = parameters
        .fold(base_settings.clone(), |settings, parameter| settings.with_parameter(&parameter.name, parameter.max));
    [
        base_settings.with_size(max_size).with_workgroup_size(Extent::new_1d(1)),
        max_parameter_settings.with_workgroup_size(Extent::new_1d(gpu.capabilities.max_workgroup_threads)),
    ]
}

fn main() -> Result<()> {
    let gpu = Gpu::open_adapter(None)?;
    let mut benchmarker = Benchmarker::new(gpu.clone(), TimeBudget { sampling_ms: 0.0, ..TimeBudget::WINDOW });
    let variant_settings = workloads::list_workloads()
        .iter()
        .flat_map(|workload| workload.variants.iter().map(|variant| Settings::new(workload).with_variant(variant.id)));
    let mut latencies = Vec::new();
    for settings in variant_settings.flat_map(|base_settings| build_extreme_settings(&base_settings, &gpu)) {
        let stop_token = CancellationToken::default();
        let (result, latency_ms) = std::thread::scope(|scope| {
            let latency_thread = scope.spawn(|| measure_max_queue_latency(&gpu, &stop_token));
            let result = benchmarker.measure_settings(&settings);
            stop_token.cancel_work();
            (result, latency_thread.join().unwrap_or(f64::INFINITY))
        });
        match result {
            Ok(measurement) => {
                assert!(
                    !measurement.is_incorrect() || measurement.is_intentionally_incorrect,
                    "validation failed for {}",
                    settings.build_repro_commands("run", "").to_text()
                )
            }
            Err(error) if error.is_skip() => {}
            Err(error) => return Err(error),
        }
        latencies.push((latency_ms, settings.build_repro_commands("run", "").to_text()));
    }
    latencies.sort_by(|a, b| b.0.total_cmp(&a.0));
    latencies
        .iter()
        .take(8)
        .for_each(|(latency_ms, repro_command)| println!("{:>9}  {repro_command}", format_duration(*latency_ms)));
    println!(
        "The median of {} is {}. {}",
        latencies.len(),
        format_duration(latencies[latencies.len() / 2].0),
        MachineInfo::from_gpu(&gpu).describe_hardware()
    );
    Ok(())
}
