//! Renders images to display textures. The output of a built-in blur is displayed without a readback.

use rayon::prelude::*;

use super::timing::TimeBudget;
use super::{Benchmarker, gpu};
use crate::base::{Extent, Result};
use crate::gpu::{DisplayTexture, DownloadSink, RuntimeChecks};
use crate::plan::{Buffer, BufferId, POISON, Step, Transfer};
use crate::workloads::ResolvedSettings;

/// Output brightness per level of channel difference.
pub const DIFFERENCE_GAIN: u8 = 32;

/// Runs the kernel and copies its output to a texture, without validation or readback.
pub fn render_output(benchmarker: &mut Benchmarker, run: &ResolvedSettings) -> Result<DisplayTexture> {
    let loaded_plan = gpu::load_plan(benchmarker, run, RuntimeChecks::BoundsOnly)?;
    benchmarker.host_arrays.load_problem(&run.problem, run.compute_layout()?)?;
    let commands = benchmarker.engine.prepare_commands(&loaded_plan.schedule.steps, Some(&loaded_plan.program))?;
    let texture = benchmarker.engine.create_display_texture(run.problem.size.to_array())?;
    benchmarker.engine.execute_commands(
        &commands,
        &benchmarker.host_arrays.get_inputs(),
        DownloadSink::Screen(&texture),
        &benchmarker.sampler.cancellation_token,
    )?;
    Ok(texture)
}

/// Uploads the input image of `run` to a texture.
pub fn render_input(benchmarker: &mut Benchmarker, run: &ResolvedSettings) -> Result<DisplayTexture> {
    benchmarker.host_arrays.load_problem(&run.problem, run.compute_layout()?)?;
    upload_image(benchmarker, run.problem.size, None)
}

/// Runs the kernel once and reads back its output, without validation. Unwritten pixels become transparent.
pub fn read_output_pixels(benchmarker: &mut Benchmarker, run: &ResolvedSettings) -> Result<Vec<u32>> {
    let loaded_plan = gpu::load_plan(
        benchmarker,
        run,
        if run.get_sandboxed_kernel().is_some() { RuntimeChecks::Full } else { RuntimeChecks::BoundsOnly },
    )?;
    benchmarker.host_arrays.load_problem(&run.problem, run.compute_layout()?)?;
    let commands = benchmarker.engine.prepare_commands(&loaded_plan.schedule.steps, Some(&loaded_plan.program))?;
    benchmarker.engine.execute_steps(
        &loaded_plan.launch_plan.plan.build_setup_steps(),
        &[],
        DownloadSink::Discard,
        &benchmarker.sampler.cancellation_token,
    )?;
    gpu::execute_commands_with_transfers(
        &mut benchmarker.engine,
        &mut benchmarker.host_arrays,
        &commands,
        &benchmarker.sampler.cancellation_token,
    )?;
    Ok(benchmarker
        .host_arrays
        .get_output(0)
        .par_iter()
        .map(|pixel| if *pixel == POISON { 0 } else { *pixel })
        .collect())
}

/// Returns the per-channel difference between the GPU output and the CPU reference, scaled by `DIFFERENCE_GAIN`.
pub fn compute_difference_image(benchmarker: &mut Benchmarker, run: &ResolvedSettings) -> Result<Vec<u32>> {
    benchmarker.run_with_budget(TimeBudget { sampling_ms: 0.0, ..benchmarker.sampler.time_budget }, |benchmarker| {
        benchmarker.measure_settings(run)
    })?;
    let compute_pixel_difference = |(actual, expected): (&u32, &u32)| {
        let [actual, expected] = [actual, expected].map(|pixel| pixel.to_le_bytes());
        let channel_difference =
            |channel: usize| actual[channel].abs_diff(expected[channel]).saturating_mul(DIFFERENCE_GAIN);
        u32::from_le_bytes([
            channel_difference(0).max(channel_difference(3)),
            channel_difference(1).max(channel_difference(3)),
            channel_difference(2).max(channel_difference(3)),
            255,
        ])
    };
    let actual = benchmarker.host_arrays.get_output(0);
    Ok(actual
        .par_iter()
        .zip(benchmarker.host_arrays.get_expected(0).unwrap_or(actual))
        .map(compute_pixel_difference)
        .collect())
}

/// Uploads `pixels`, or the input image if it is `None`, in bands of complete rows.
pub fn upload_image(benchmarker: &mut Benchmarker, size: Extent, pixels: Option<&[u32]>) -> Result<DisplayTexture> {
    const MAX_BAND_PIXELS: usize = 1 << 24;
    let (width, pixel_count) = (size.x as usize, size.get_area() as usize);
    let band_pixel_count = pixel_count.min((MAX_BAND_PIXELS / width).max(1) * width);
    let mut steps = Vec::new();
    for start in (0..pixel_count).step_by(band_pixel_count) {
        let transfer = Transfer {
            array_index: 0,
            host_range: start..pixel_count.min(start + band_pixel_count),
            buffer: BufferId(0),
            buffer_offset: 0,
        };
        steps.extend([Step::Upload(transfer.clone()), Step::Download(transfer)]);
    }
    benchmarker.engine.load_buffers(&[Buffer { word_count: band_pixel_count, ..Buffer::default() }])?;
    let texture = benchmarker.engine.create_display_texture(size.to_array())?;
    let inputs = pixels.map_or_else(|| benchmarker.host_arrays.get_inputs(), |pixels| vec![pixels]);
    benchmarker.engine.execute_steps(
        &steps,
        &inputs,
        DownloadSink::Screen(&texture),
        &benchmarker.sampler.cancellation_token,
    )?;
    Ok(texture)
}
