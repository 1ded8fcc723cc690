//! Separable Gaussian blur on the CPU: a horizontal pass, then a vertical pass.

use rayon::prelude::*;

use super::formats::{FixedPointFormat, FloatFormat, LANES, PixelFormat};
use super::{LINEAR, compute_radius, compute_weights};
use crate::workloads::cpu::{CHUNK_ELEMENTS, dispatch_simd, for_each_chunk_parallel};
use crate::workloads::problem::Problem;

pub fn blur_image_serial(problem: &Problem, inputs: &[&[u32]], output: &mut [u32]) {
    let blur = if problem.get_integer_parameter(&LINEAR) == 0 {
        blur_rows_and_columns::<FloatFormat<false>>
    } else {
        blur_rows_and_columns::<FloatFormat<true>>
    };
    blur(problem, inputs[0], output);
}

/// Computes the reference output in f32 on all cores.
pub fn compute_reference_blur(problem: &Problem, inputs: &[&[u32]], output: &mut [u32]) {
    let blur = if problem.get_integer_parameter(&LINEAR) == 0 {
        blur_image_strips::<FloatFormat<false>>
    } else {
        blur_image_strips::<FloatFormat<true>>
    };
    blur(problem, inputs[0], output);
}

pub fn blur_image_parallel(problem: &Problem, inputs: &[&[u32]], output: &mut [u32]) {
    /// Maximum radius at which the fixed-point rounding error is below half an 8-bit level, so that a value of 255
    /// cannot overflow.
    const MAX_FIXED_POINT_RADIUS: u32 = 30;
    let is_opaque = |chunk: &[u32]| {
        dispatch_simd(
            #[inline(always)]
            || chunk.iter().fold(u32::MAX, |bits, pixel| bits & pixel) >> 24 == 255,
        )
    };
    if problem.get_integer_parameter(&LINEAR) == 0
        && compute_radius(problem) <= MAX_FIXED_POINT_RADIUS
        && inputs[0].par_chunks(CHUNK_ELEMENTS).all(is_opaque)
    {
        blur_image_strips::<FixedPointFormat>(problem, inputs[0], output);
    } else {
        compute_reference_blur(problem, inputs, output);
    }
}

fn blur_rows_and_columns<F: PixelFormat<Channel = f32>>(problem: &Problem, input: &[u32], output: &mut [u32]) {
    let [width, height] = problem.size.to_array().map(|dimension| dimension as usize);
    let (weights, radius) = (compute_weights(problem), compute_radius(problem) as usize);
    let blur_pixel = |center: usize, length: usize, pixel: &dyn Fn(usize) -> [f32; 4]| {
        weights.iter().enumerate().fold([0.0; 4], |sum: [f32; 4], (k, weight)| {
            let value = pixel((center + k).saturating_sub(radius).min(length - 1));
            std::array::from_fn(|channel| sum[channel] + weight * value[channel])
        })
    };
    let mut row_blurred = Vec::with_capacity(output.len());
    for row in input.chunks(width) {
        row_blurred.extend((0..width).map(|x| blur_pixel(x, width, &|x| F::decode_pixel(row[x]))));
    }
    for (y, row) in output.chunks_mut(width).enumerate() {
        for (x, result) in row.iter_mut().enumerate() {
            *result = F::encode_pixel(blur_pixel(y, height, &|y| row_blurred[y * width + x]));
        }
    }
}

/// Writes to `sums` the weighted sum of the slices of `values` at `starts`. The weights are symmetric, so each of
/// `half_weights` applies to two slices.
#[inline(always)]
fn apply_symmetric_filter<F: PixelFormat>(
    sums: &mut [F::Channel],
    half_weights: &[F::Weight],
    values: &[F::Channel],
    starts: &[usize],
) {
    for (block, sums) in sums.as_chunks_mut::<LANES>().0.iter_mut().enumerate() {
        let mut lanes = [F::get_initial_sum(half_weights.len()); LANES];
        for ((weight, near), far) in half_weights.iter().zip(starts).zip(starts.iter().rev()) {
            let [near, far] = [near, far].map(|start| &values[start + block * LANES..][..LANES]);
            for lane in 0..LANES {
                lanes[lane] = F::accumulate_weighted_pair(lanes[lane], weight, lane, near[lane], far[lane]);
            }
        }
        *sums = lanes;
    }
}

/// Assigns a band of rows to each thread. A thread processes vertical strips with a cache-resident ring buffer of
/// `tap_count` rows.
fn blur_image_strips<F: PixelFormat>(problem: &Problem, input: &[u32], output: &mut [u32]) {
    let [width, height] = problem.size.to_array().map(|dimension| dimension as usize);
    let radius = compute_radius(problem) as usize;
    let tap_count = 2 * radius + 1;
    let strip_width = width.div_ceil(width.div_ceil(1024)).next_multiple_of(LANES / 4);
    // Halve the center weight, because the center value is paired with itself.
    let halve = |(k, weight): (usize, f32)| F::convert_weight(if k == radius { weight / 2.0 } else { weight });
    let half_weights: Vec<_> = compute_weights(problem).into_iter().enumerate().take(radius + 1).map(halve).collect();
    let row_offsets: Vec<usize> = (0..tap_count).map(|k| 4 * k).collect();
    let ring_offsets: Vec<usize> = (0..2 * tap_count).map(|k| k % tap_count * 4 * strip_width).collect();
    let band_row_count = height.div_ceil(rayon::current_num_threads()).max(tap_count);

    for_each_chunk_parallel(
        output,
        band_row_count * width,
        #[inline(always)]
        |start, band| {
            let (top, row_count, zero) = (start / width, band.len() / width, F::Channel::default());
            let (mut line, mut sums) = (vec![[zero; 4]; strip_width + 2 * radius], vec![[zero; 4]; strip_width]);
            // Align `ring`, because a load that spans two cache lines costs twice as much.
            let mut ring = vec![zero; tap_count * 4 * strip_width + 64];
            let align_offset = ring.as_ptr().align_offset(64).min(64);
            let ring = &mut ring[align_offset..];
            for left in (0..width).step_by(strip_width) {
                for step in 0..row_count + 2 * radius {
                    let row = &input[(top + step).saturating_sub(radius).min(height - 1) * width..][..width];
                    let (left_padding, interior) = line.split_at_mut(radius.saturating_sub(left));
                    let visible = &row[left.saturating_sub(radius)..];
                    let (interior, right_padding) = interior.split_at_mut(visible.len().min(interior.len()));
                    left_padding.fill(F::decode_pixel(row[0]));
                    right_padding.fill(F::decode_pixel(row[width - 1]));
                    for (value, pixel) in interior.iter_mut().zip(visible) {
                        *value = F::decode_pixel(*pixel);
                    }
                    apply_symmetric_filter::<F>(
                        &mut ring[ring_offsets[step % tap_count]..][..4 * strip_width],
                        &half_weights,
                        line.as_flattened(),
                        &row_offsets,
                    );

                    let Some(y) = step.checked_sub(2 * radius) else { continue };
                    apply_symmetric_filter::<F>(
                        sums.as_flattened_mut(),
                        &half_weights,
                        ring,
                        &ring_offsets[y % tap_count..][..tap_count],
                    );
                    for (result, sum) in band[y * width..][left..width].iter_mut().zip(&sums) {
                        *result = F::encode_pixel(*sum);
                    }
                }
            }
        },
    );
}
