//! Seeded input generation. Each element depends only on the seed and its index, so arrays are filled in parallel.

use super::cpu::{CHUNK_ELEMENTS, for_each_chunk_parallel};
use super::problem::Problem;
use crate::base::scalar_type::ScalarType;
use crate::plan::HostArray;

/// Applies the SplitMix64 finalizer to `x`.
#[inline(always)]
fn mix_bits(mut x: u64) -> u64 {
    x = (x ^ (x >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    x = (x ^ (x >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    x ^ (x >> 31)
}

/// Sets each of `words` to `compute_element` of its index and two random words.
pub fn fill_array(
    problem: &Problem,
    input_index: usize,
    words: &mut [u32],
    compute_element: impl Fn(usize, [u32; 2]) -> u32 + Sync,
) {
    let stream = mix_bits(mix_bits(problem.seed).wrapping_add(input_index as u64 + 1));
    for_each_chunk_parallel(
        words,
        CHUNK_ELEMENTS,
        #[inline(always)]
        |start, chunk| {
            for (offset, element) in chunk.iter_mut().enumerate() {
                let bits = mix_bits(stream.wrapping_add(((start + offset) as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15)));
                *element = compute_element(start + offset, [bits as u32, (bits >> 32) as u32]);
            }
        },
    );
}

/// Fills `words` with uniformly random bits.
pub fn fill_words(problem: &Problem, input_index: usize, words: &mut [u32]) {
    fill_array(problem, input_index, words, |_, [word, _]| word);
}

/// Fills `words` with f32 values in [-1, 1).
pub fn fill_floats(problem: &Problem, input_index: usize, words: &mut [u32]) {
    fill_array(problem, input_index, words, |_, [word, _]| to_signed_unit_float(word).to_bits());
}

/// Fills a custom kernel's `array` by scalar type: floats in [-1, 1), arbitrary bytes, and other integers below 1,000.
pub fn fill_typed_array(problem: &Problem, input_index: usize, array: &HostArray, words: &mut [u32]) {
    let encode_half = |word| ScalarType::F16.encode_number(to_signed_unit_float(word).into()).unwrap_or(0) as u32;
    fill_array(problem, input_index, words, |index, [word, second_word]| match array.get_word_type(index) {
        Some(ScalarType::F32) => to_signed_unit_float(word).to_bits(),
        Some(ScalarType::F16) => encode_half(word) | encode_half(second_word) << 16,
        Some(ScalarType::F64) => (f64::from(to_signed_unit_float(word)).to_bits() >> 32) as u32,
        Some(ScalarType::U8 | ScalarType::I8 | ScalarType::DoubleLowHalf) => word,
        Some(ScalarType::U16 | ScalarType::I16) => {
            scale_random_word(word, 1000) | scale_random_word(second_word, 1000) << 16
        }
        Some(ScalarType::U64 | ScalarType::I64) | None => 0,
        Some(_) => scale_random_word(word, 1000),
    });
}

#[inline(always)]
fn to_signed_unit_float(word: u32) -> f32 {
    (word.cast_signed() >> 8) as f32 / (1 << 23) as f32
}

/// Scales the random `word` into `0..bound`.
#[inline(always)]
pub fn scale_random_word(word: u32, bound: u32) -> u32 {
    ((u64::from(word) * u64::from(bound)) >> 32) as u32
}

/// Returns true with `probability`, for a uniformly random `word`.
#[inline(always)]
pub fn sample_bernoulli(word: u32, probability: f64) -> bool {
    f64::from(word) < probability * (1u64 << 32) as f64
}
