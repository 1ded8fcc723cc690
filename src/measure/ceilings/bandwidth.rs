//! Measures peak memory bandwidth with dedicated load and copy kernels, so that no workload kernel defines its own
//! ceiling.

use std::hint::black_box;

use rayon::prelude::*;

use crate::base::Result;
use crate::gpu::{DownloadSink, GpuTiming};
use crate::measure::measurement::TimeSource;
use crate::measure::timing::measure_elapsed_ms;
use crate::measure::{Benchmarker, probe};
use crate::plan::{BufferId, Step};
use crate::wgsl::wgsl;
use crate::workloads::dispatch_simd;

/// Launch scripts, each with its number of passes over the array. Both are measured, because the faster script varies
/// with the hardware.
const LAUNCH_SCRIPTS: [(&str, f64); 2] = [
    (r#"dispatch("load", n / (4 * VECTORS * WG), #{ source: buffer(n / 4) });"#, 1.0),
    (r#"dispatch("copy", n / (4 * WG), #{ source: buffer(n / 4) });"#, 2.0),
];

fn compute_bandwidth(word_count: u32, pass_count: f64, duration_ms: f64) -> f64 {
    4.0 * f64::from(word_count) * pass_count / duration_ms * 1e3
}

/// Returns the peak GPU bandwidth in bytes per second, for arrays of `word_count` words.
pub(crate) fn measure_gpu_bandwidth(benchmarker: &mut Benchmarker, word_count: u32) -> Result<f64> {
    let mut max_bandwidth = 0.0_f64;
    for (launch_script, pass_count) in LAUNCH_SCRIPTS {
        let source = format!("{}\n/* launch\n{launch_script}\n*/", wgsl!("runtime/ceilings/memory"));
        let (schedule, program) = probe::load_builtin_kernel(&mut benchmarker.engine, &source, word_count)?;
        // Fill the buffers, because unwritten memory may map to one shared zero page.
        let fill = |buffer| Step::Clear { buffer: BufferId(buffer), word_range: 0..word_count as usize, value: 1 };
        benchmarker.engine.execute_steps(
            &[fill(0), fill(1)],
            &[],
            DownloadSink::Discard,
            &benchmarker.sampler.cancellation_token,
        )?;
        let (commands, cancellation_token) = (
            benchmarker.engine.prepare_commands(&schedule.list_compute_steps(), Some(&program))?,
            &benchmarker.sampler.cancellation_token,
        );
        benchmarker.clock_warmup.warm_up_gpu(&benchmarker.engine.gpu, cancellation_token)?;
        let samples = benchmarker.sampler.collect_samples(GpuTiming::get_compute_ms, || {
            benchmarker.engine.execute_commands(&commands, &[], DownloadSink::Discard, cancellation_token)
        })?;
        max_bandwidth = max_bandwidth.max(compute_bandwidth(
            word_count,
            pass_count,
            TimeSource::compute_kernel_stats(&samples).0.median,
        ));
    }
    Ok(max_bandwidth)
}

/// Returns the peak CPU bandwidth on all cores in bytes per second, for arrays of `word_count` words.
pub(crate) fn measure_cpu_bandwidth(benchmarker: &Benchmarker, word_count: u32) -> Result<f64> {
    const CHUNK_WORDS: usize = 1 << 16;
    let allocate_ones = || (0..word_count).into_par_iter().map(|_| 1).collect::<Vec<u32>>();
    let (source, mut target) = (allocate_ones(), allocate_ones());
    let reduce_chunk = |chunk: &[u32]| {
        dispatch_simd(
            #[inline(always)]
            || chunk.iter().fold(0, |bits, word| bits | word),
        )
    };
    let read_ms = benchmarker.sampler.measure_median_ms(|| {
        Ok(measure_elapsed_ms(|| _ = black_box(source.par_chunks(CHUNK_WORDS).map(reduce_chunk).max())))
    })?;
    let mut copy = || {
        target
            .par_chunks_mut(CHUNK_WORDS)
            .zip(source.par_chunks(CHUNK_WORDS))
            .for_each(|(to, from)| to.copy_from_slice(from))
    };
    let copy_ms = benchmarker.sampler.measure_median_ms(|| Ok(measure_elapsed_ms(&mut copy)))?;
    Ok(compute_bandwidth(word_count, 1.0, read_ms).max(compute_bandwidth(word_count, 2.0, copy_ms)))
}
