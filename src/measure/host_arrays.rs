//! Host memory for one problem: inputs, outputs and reference outputs.

use rayon::prelude::*;

use super::validation::ValidationResult;
use crate::base::error::bail_invalid;
use crate::base::{Error, Result, system_memory};
use crate::plan::{ArrayLayout, HostArray, POISON};
use crate::workloads::exercise::Exercise;
use crate::workloads::{CpuRoutine, Problem, random};

/// A word array that keeps its allocation when it shrinks, because page faults cost more than refilling it.
#[derive(Default)]
struct WordBuffer {
    storage: Vec<u32>,
    length: usize,
}

impl WordBuffer {
    fn set_length(&mut self, length: usize) -> &mut [u32] {
        if length > self.storage.len() {
            self.storage = Vec::new();
            self.storage = vec![0; length];
        }
        self.length = length;
        &mut self.storage[..length]
    }

    fn as_slice(&self) -> &[u32] {
        &self.storage[..self.length]
    }

    fn as_mut_slice(&mut self) -> &mut [u32] {
        &mut self.storage[..self.length]
    }
}

/// The arrays of the problem being measured.
#[derive(Default)]
pub struct HostArrays {
    loaded_problem: Option<(Problem, ArrayLayout)>,
    inputs: Vec<WordBuffer>,
    outputs: Vec<WordBuffer>,
    reference_outputs: Vec<WordBuffer>,
    has_reference: bool,
}

impl HostArrays {
    /// Generates the inputs of `problem`, unless it is already loaded with the same `layout`.
    pub fn load_problem(&mut self, problem: &Problem, layout: ArrayLayout) -> Result<()> {
        if self.loaded_problem.as_ref().is_some_and(|loaded| loaded.0 == *problem && loaded.1 == layout) {
            return Ok(());
        }
        for (files, arrays) in [
            (&problem.array_overrides.inputs, &layout.inputs),
            (&problem.array_overrides.expected_outputs, &layout.outputs),
        ] {
            let has_wrong_length =
                |array: &&HostArray| files.get(&array.name).is_some_and(|file| file.0.len() != array.count_words());
            if let Some(HostArray { name, .. }) = arrays.iter().find(has_wrong_length) {
                bail_invalid!("`{name}` is given {} values, which do not fit this size", files[name].0.len());
            }
        }
        self.ensure_memory_available(&layout)?;
        self.loaded_problem = None;
        self.inputs.resize_with(layout.inputs.len(), WordBuffer::default);
        for (index, (words, array)) in self.inputs.iter_mut().zip(&layout.inputs).enumerate() {
            if problem.array_overrides.inputs.contains_key(&array.name) {
                continue;
            }
            if problem.workload.has_kernel_defined_arrays() {
                random::fill_typed_array(problem, index, array, words.set_length(array.count_words()));
            } else {
                (problem.workload.generate_input)(problem, index, words.set_length(array.count_words()));
            }
        }
        problem.apply_edge_case(&mut Vec::from_iter(self.inputs.iter_mut().map(WordBuffer::as_mut_slice)))?;
        self.outputs.resize_with(layout.outputs.len(), WordBuffer::default);
        for (words, array) in self.outputs.iter_mut().zip(&layout.outputs) {
            words.set_length(array.count_words());
        }
        self.reference_outputs.resize_with(layout.outputs.len(), WordBuffer::default);
        self.has_reference = false;
        self.loaded_problem = Some((problem.clone(), layout));
        Ok(())
    }

    fn ensure_memory_available(&mut self, layout: &ArrayLayout) -> Result<()> {
        let arrays = self.inputs.iter().chain(&self.outputs).chain(&self.reference_outputs);
        let mut allocated_bytes: u64 = arrays.map(|words| 4 * words.storage.len() as u64).sum();
        if allocated_bytes > layout.compute_host_bytes() + system_memory::get_cache_budget_bytes() {
            (*self, allocated_bytes) = (Self::default(), 0);
        }
        // Querying free memory is slow, so do it only when the allocation grows by more than 64 MiB.
        if layout.compute_host_bytes() > allocated_bytes + (64 << 20) {
            let (required_bytes, free_bytes) =
                (layout.compute_total_bytes(), system_memory::query_free_bytes() + allocated_bytes);
            if required_bytes > free_bytes {
                return Err(Error::InsufficientMemory { required_bytes, free_bytes });
            }
        }
        Ok(())
    }

    /// Returns the array layout of the loaded problem.
    pub fn get_layout(&self) -> Option<&ArrayLayout> {
        self.loaded_problem.as_ref().map(|(_, layout)| layout)
    }

    /// Returns the words of each input array.
    pub fn get_inputs(&self) -> Vec<&[u32]> {
        collect_input_slices(&self.loaded_problem, &self.inputs)
    }

    /// Returns output `index` of the last run.
    pub fn get_output(&self, index: usize) -> &[u32] {
        self.outputs[index].as_slice()
    }

    /// Returns the input arrays and the mutable output arrays.
    pub fn borrow_arrays(&mut self) -> (Vec<&[u32]>, Vec<&mut [u32]>) {
        (
            collect_input_slices(&self.loaded_problem, &self.inputs),
            self.outputs.iter_mut().map(WordBuffer::as_mut_slice).collect(),
        )
    }

    /// Returns the expected words of output `index`, from the user's file or else the reference.
    pub fn get_expected(&self, index: usize) -> Option<&[u32]> {
        let (problem, layout) = self.loaded_problem.as_ref()?;
        let expected_file = problem.array_overrides.expected_outputs.get(&layout.outputs[index].name);
        expected_file
            .map(|expected_file| &expected_file.0[..])
            .or(self.has_reference.then(|| self.reference_outputs[index].as_slice()))
    }

    pub(super) fn compute_reference(&mut self, routine: CpuRoutine) {
        if let Some((problem, layout)) = &self.loaded_problem {
            routine(
                problem,
                &collect_input_slices(&self.loaded_problem, &self.inputs),
                self.reference_outputs[0].set_length(layout.outputs[0].count_words()),
            );
            self.has_reference = true;
        }
    }

    /// Stores `outputs` as the expected outputs.
    pub(super) fn set_reference(&mut self, outputs: Vec<Vec<u32>>) {
        self.reference_outputs =
            outputs.into_iter().map(|storage| WordBuffer { length: storage.len(), storage }).collect();
        self.has_reference = true;
    }

    pub(super) fn poison_outputs(&mut self) {
        for output in self.borrow_arrays().1 {
            output.par_chunks_mut(1 << 18).for_each(|chunk| chunk.fill(POISON));
        }
    }

    /// Returns the output index and word index of the last run's first mismatch.
    pub fn find_first_mismatch(&self) -> Option<(usize, usize)> {
        let validations = self.validate_outputs();
        let output = validations.iter().position(|validation| validation.mismatch_count > 0)?;
        let (array, actual, expected) =
            (&self.get_layout()?.outputs[output], self.get_output(output), self.get_expected(output)?);
        let is_mismatch = |word_index: &usize| {
            array.get_word_type(*word_index).is_some_and(|scalar_type| {
                !validations[output].is_element_match(scalar_type, (actual, *word_index), (expected, *word_index))
            })
        };
        Some((output, (0..actual.len()).into_par_iter().find_first(is_mismatch)?))
    }

    /// Validates each output of the last run.
    pub(super) fn validate_outputs(&self) -> Vec<ValidationResult> {
        (0..self.outputs.len()).filter_map(|index| self.validate_output(index, self.get_expected(index))).collect()
    }

    /// Returns whether a reference exists and the last run's outputs match it.
    pub fn is_correct(&self) -> bool {
        ValidationResult::merge_results(&self.validate_outputs()).is_correct == Some(true)
    }

    pub(super) fn copy_outputs(&self) -> Vec<Vec<u32>> {
        self.outputs.iter().map(|words| words.as_slice().to_vec()).collect()
    }

    /// Returns whether the last run's outputs match `outputs` within tolerance.
    pub fn matches_outputs(&self, outputs: &[Vec<u32>]) -> bool {
        let differing_outputs = outputs.iter().enumerate().filter(|(index, words)| self.get_output(*index) != *words);
        let validations = differing_outputs.map(|(index, words)| self.validate_output(index, Some(words)));
        validations.flatten().all(|validation| validation.is_correct == Some(true))
    }

    fn validate_output(&self, index: usize, expected: Option<&[u32]>) -> Option<ValidationResult> {
        let (problem, layout) = self.loaded_problem.as_ref()?;
        // Generated inputs have magnitudes near 1, so a near-zero result comes from cancellation and has an absolute
        // rounding error on the scale of the inputs. The magnitudes of a custom kernel's arrays are unknown.
        let min_scale = if !problem.workload.has_reference() { 0.0 } else { 0.05 };
        let tolerance = problem.tolerance.or(problem.workload.get_exercise().and_then(Exercise::get_tolerance));
        Some(ValidationResult::validate_array(
            &layout.outputs[index],
            self.get_output(index),
            expected,
            min_scale,
            tolerance,
        ))
    }
}

fn collect_input_slices<'a>(
    problem: &'a Option<(Problem, ArrayLayout)>,
    generated_inputs: &'a [WordBuffer],
) -> Vec<&'a [u32]> {
    let Some((problem, layout)) = problem else { return Vec::new() };
    let get_input_slice = |(array, words): (&HostArray, &'a WordBuffer)| {
        problem.array_overrides.inputs.get(&array.name).map_or(words.as_slice(), |file| &file.0[..])
    };
    layout.inputs.iter().zip(generated_inputs).map(get_input_slice).collect()
}
