//! CPU implementations of the elementwise operations.

use super::{ADDEND, FACTOR, ROUNDS, SCALE};
use crate::workloads::cpu::{CHUNK_ELEMENTS, as_floats, as_floats_mut, for_each_chunk_parallel};
use crate::workloads::problem::Problem;

pub trait ElementwiseOperation: Sync {
    /// Elements per parallel task.
    const CHUNK_ELEMENTS: usize = CHUNK_ELEMENTS;
    /// Patterns that select the items of this file that the UI displays as the CPU variant's source.
    const SOURCE_PATTERNS: &[&str];

    fn new(problem: &Problem) -> Self;

    /// Computes the chunk `output`, which begins at index `start`, with a scalar loop.
    fn compute_chunk_scalar(&self, inputs: &[&[u32]], start: usize, output: &mut [u32]);

    /// Like `compute_chunk_scalar`. Overridden where the compiler cannot vectorize the scalar loop.
    #[inline(always)]
    fn compute_chunk_simd(&self, inputs: &[&[u32]], start: usize, output: &mut [u32]) {
        self.compute_chunk_scalar(inputs, start, output);
    }
}

pub fn apply_operation_serial<O: ElementwiseOperation>(problem: &Problem, inputs: &[&[u32]], output: &mut [u32]) {
    O::new(problem).compute_chunk_scalar(inputs, 0, output);
}

pub fn apply_operation_parallel<O: ElementwiseOperation>(problem: &Problem, inputs: &[&[u32]], output: &mut [u32]) {
    let operation = O::new(problem);
    for_each_chunk_parallel(
        output,
        O::CHUNK_ELEMENTS,
        #[inline(always)]
        |start, chunk| operation.compute_chunk_simd(inputs, start, chunk),
    );
}

/// Sets each element of `output` to `operation(value, index)` of the first input.
#[inline(always)]
fn map_elements(inputs: &[&[u32]], start: usize, output: &mut [u32], operation: impl Fn(u32, u32) -> u32) {
    for (offset, (result, x)) in output.iter_mut().zip(&inputs[0][start..]).enumerate() {
        *result = operation(*x, (start + offset) as u32);
    }
}

pub struct Saxpy(f32);

impl ElementwiseOperation for Saxpy {
    const SOURCE_PATTERNS: &[&str] = &["for Saxpy"];

    fn new(problem: &Problem) -> Self {
        Self(problem.parameters.get_or_default(&SCALE) as f32)
    }

    #[inline(always)]
    fn compute_chunk_scalar(&self, inputs: &[&[u32]], start: usize, output: &mut [u32]) {
        let (a, x, y) = (self.0, as_floats(&inputs[0][start..]), as_floats(&inputs[1][start..]));
        for ((result, x), y) in as_floats_mut(output).iter_mut().zip(x).zip(y) {
            *result = a * x + y;
        }
    }
}

pub struct Multiply(u32);

impl ElementwiseOperation for Multiply {
    const SOURCE_PATTERNS: &[&str] = &["for Multiply", "fn map_elements"];

    fn new(problem: &Problem) -> Self {
        Self(problem.get_integer_parameter(&FACTOR))
    }

    #[inline(always)]
    fn compute_chunk_scalar(&self, inputs: &[&[u32]], start: usize, output: &mut [u32]) {
        let m = self.0;
        map_elements(inputs, start, output, |x, _| x.wrapping_mul(m));
    }
}

pub struct Add(u32);

impl ElementwiseOperation for Add {
    const SOURCE_PATTERNS: &[&str] = &["for Add ", "fn map_elements"];

    fn new(problem: &Problem) -> Self {
        Self(problem.get_integer_parameter(&ADDEND))
    }

    #[inline(always)]
    fn compute_chunk_scalar(&self, inputs: &[&[u32]], start: usize, output: &mut [u32]) {
        let a = self.0;
        map_elements(inputs, start, output, |x, _| x.wrapping_add(a));
    }
}

/// Calls `apply_mixing_round` `round_count` times on each element whose index is a multiple of `STRIDE`.
pub struct Heavy<const STRIDE: usize> {
    round_count: u32,
}

#[inline(always)]
fn apply_mixing_round(x: u32, index: u32, round: u32) -> u32 {
    (x.rotate_right(round) & 0x1fff_ffff).wrapping_add(index)
}

impl<const STRIDE: usize> ElementwiseOperation for Heavy<STRIDE> {
    const SOURCE_PATTERNS: &[&str] = &["for Heavy", "fn apply_mixing_round"];

    // A multiple of `STRIDE`, so that every chunk starts with an element that is processed.
    const CHUNK_ELEMENTS: usize = 4096 * STRIDE;

    fn new(problem: &Problem) -> Self {
        Self { round_count: problem.get_integer_parameter(&ROUNDS) }
    }

    fn compute_chunk_scalar(&self, inputs: &[&[u32]], start: usize, output: &mut [u32]) {
        map_elements(inputs, start, output, |x, i| {
            if i.is_multiple_of(STRIDE as u32) {
                (0..self.round_count).fold(x, |x, round| apply_mixing_round(x, i, round))
            } else {
                x
            }
        });
    }

    /// The rounds of one element form a dependency chain, so vectorize across `LANES` elements.
    #[inline(always)]
    fn compute_chunk_simd(&self, inputs: &[&[u32]], start: usize, output: &mut [u32]) {
        const LANES: usize = 128;
        output.copy_from_slice(&inputs[0][start..][..output.len()]);
        for (block, elements) in output.chunks_mut(LANES * STRIDE).enumerate() {
            let first_index = (start + block * LANES * STRIDE) as u32;
            let mut lanes = [0; LANES];
            lanes.iter_mut().zip(elements.iter().step_by(STRIDE)).for_each(|(lane, x)| *lane = *x);
            for round in 0..self.round_count {
                for (lane, x) in lanes.iter_mut().enumerate() {
                    *x = apply_mixing_round(*x, first_index + (lane * STRIDE) as u32, round);
                }
            }
            elements.iter_mut().step_by(STRIDE).zip(lanes).for_each(|(result, x)| *result = x);
        }
    }
}

/// Adds `addend` if the value (with `BY_VALUE`) or the index is even, and otherwise multiplies by `factor`.
pub struct AddMul<const BY_VALUE: bool> {
    addend: u32,
    factor: u32,
}

impl<const BY_VALUE: bool> AddMul<BY_VALUE> {
    #[inline(always)]
    fn add_or_multiply_elements(&self, inputs: &[&[u32]], start: usize, output: &mut [u32], on_even: impl Fn()) {
        let Self { addend, factor } = *self;
        map_elements(inputs, start, output, |x, i| {
            if (if BY_VALUE { x } else { i }).is_multiple_of(2) {
                on_even();
                x.wrapping_add(addend)
            } else {
                x.wrapping_mul(factor)
            }
        });
    }
}

impl<const BY_VALUE: bool> ElementwiseOperation for AddMul<BY_VALUE> {
    const SOURCE_PATTERNS: &[&str] = &["for AddMul", "> AddMul"];

    fn new(problem: &Problem) -> Self {
        Self { addend: problem.get_integer_parameter(&ADDEND), factor: problem.get_integer_parameter(&FACTOR) }
    }

    #[inline(always)]
    fn compute_chunk_scalar(&self, inputs: &[&[u32]], start: usize, output: &mut [u32]) {
        self.add_or_multiply_elements(inputs, start, output, || {});
    }
}

/// Calls `black_box` in one arm, which prevents the compiler from replacing the branch with a select.
pub fn apply_branching_operation<const BY_VALUE: bool>(problem: &Problem, inputs: &[&[u32]], output: &mut [u32]) {
    AddMul::<BY_VALUE>::new(problem).add_or_multiply_elements(inputs, 0, output, || std::hint::black_box(()));
}
