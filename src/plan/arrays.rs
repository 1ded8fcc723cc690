//! Describes the host arrays of a run: their names, shapes and element types.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::base::scalar_type::ScalarType;
use crate::base::{Extent, SharedArray};

/// The shape and element type of an input or output array.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct HostArray {
    /// The array's identifier in the kernel and in its launch script.
    pub name: String,
    /// The scalar type of each 32-bit word of one element; `None` for padding. Never empty.
    pub word_types: Vec<Option<ScalarType>>,
    pub column_count: usize,
    /// `None` for a 1D array.
    pub row_count: Option<usize>,
    /// For an output, whether it is initialized to zero instead of `POISON`.
    pub is_zeroed: bool,
    /// Overrides the redzone's fill value, if the default would mask an out-of-bounds access.
    pub redzone_value: Option<u32>,
    /// The number of unused bytes in the last word, after the last element.
    #[serde(skip)]
    pub padding_bytes: u32,
}

impl HostArray {
    /// Creates a 1D or 2D array with one word of `scalar_type` per element.
    pub fn new(name: &str, scalar_type: ScalarType, size: Extent) -> Self {
        let (column_count, row_count) = (size.x as usize, size.y.map(|row_count| row_count as usize));
        Self {
            name: name.to_owned(),
            word_types: vec![Some(scalar_type)],
            column_count,
            row_count,
            is_zeroed: false,
            redzone_value: None,
            padding_bytes: 0,
        }
    }

    /// Sets the value that fills the array's redzone.
    pub fn with_redzone_value(self, redzone_value: u32) -> Self {
        Self { redzone_value: Some(redzone_value), ..self }
    }

    /// Returns the number of words in one row, or in the entire array if it is 1D.
    pub fn count_row_words(&self) -> usize {
        self.column_count * self.word_types.len()
    }

    /// Returns the total number of 32-bit words.
    pub fn count_words(&self) -> usize {
        self.count_row_words() * self.row_count.unwrap_or(1)
    }

    /// Returns the scalar type of the word at `index`; `None` for padding.
    pub fn get_word_type(&self, index: usize) -> Option<ScalarType> {
        self.word_types[index % self.word_types.len()]
    }

    /// Formats `value` according to the scalar type of the word at `index`.
    pub fn format_word(&self, index: usize, value: u32) -> String {
        self.get_word_type(index).map_or("padding".to_owned(), |scalar_type| scalar_type.format_word(value))
    }

    /// Returns the number of words per element, excluding padding and the low halves of 64-bit numbers.
    pub fn count_numbers_per_element(&self) -> usize {
        self.word_types.iter().flatten().filter(|scalar_type| !scalar_type.is_low_half()).count()
    }

    /// Converts the word `index` to the displayed index, in which a 64-bit number counts once.
    pub fn get_number_index(&self, index: usize) -> usize {
        let count_low_halves = |scalar_types: &[Option<ScalarType>]| {
            scalar_types.iter().flatten().filter(|scalar_type| scalar_type.is_low_half()).count()
        };
        let (element_index, offset) = (index / self.word_types.len(), index % self.word_types.len());
        index - element_index * count_low_halves(&self.word_types) - count_low_halves(&self.word_types[..offset])
    }

    /// Formats the number that contains `words[index]`, combining both halves of a 64-bit number.
    pub fn format_number(&self, words: &[u32], index: usize) -> String {
        let high_index = index + usize::from(self.get_word_type(index).is_some_and(ScalarType::is_low_half));
        match self
            .get_word_type(high_index)
            .filter(|scalar_type| scalar_type.get_size_bytes() == 8 && high_index < words.len())
        {
            Some(scalar_type) => scalar_type.format_64_bit_value(read_64_bit_value(words, high_index)),
            None => self.format_word(index, words[index]),
        }
    }

    /// Returns the scalar type of all words, or `None` if the element has mixed types.
    pub fn get_scalar_type(&self) -> Option<ScalarType> {
        let mut scalar_types =
            self.word_types.iter().flatten().copied().filter(|scalar_type| !scalar_type.is_low_half());
        let first = scalar_types.next()?;
        scalar_types.all(|scalar_type| scalar_type == first).then_some(first)
    }
}

/// Returns the bits of the 64-bit number whose high half is `words[high_index]`.
pub fn read_64_bit_value(words: &[u32], high_index: usize) -> u64 {
    let low = high_index.checked_sub(1).map_or(0, |low_index| words[low_index]);
    u64::from(words[high_index]) << 32 | u64::from(low)
}

/// The input and output arrays of a problem. An array updated in place appears in both lists with the same name.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ArrayLayout {
    pub inputs: Vec<HostArray>,
    pub outputs: Vec<HostArray>,
}

fn sum_array_bytes(arrays: &[HostArray]) -> u64 {
    arrays.iter().map(|array| 4 * array.count_words() as u64).sum()
}

impl ArrayLayout {
    /// Returns the host memory of a validated run: the inputs, the outputs and the reference outputs.
    pub fn compute_host_bytes(&self) -> u64 {
        sum_array_bytes(&self.inputs) + 2 * sum_array_bytes(&self.outputs)
    }

    /// Returns `compute_host_bytes` plus the GPU buffers, which share host memory on most laptops.
    pub fn compute_total_bytes(&self) -> u64 {
        self.compute_host_bytes() + sum_array_bytes(&self.inputs) + sum_array_bytes(&self.outputs)
    }

    /// Creates a layout with the named `inputs` and one array `output`, all of `scalar_type` and `size`.
    pub fn from_input_names(inputs: &[&str], scalar_type: ScalarType, size: Extent) -> Self {
        let create_array = |name| HostArray::new(name, scalar_type, size);
        Self { inputs: inputs.iter().copied().map(create_array).collect(), outputs: vec![create_array("output")] }
    }

    /// Iterates over the inputs and then the outputs.
    pub fn iter_arrays(&self) -> impl Iterator<Item = &HostArray> {
        self.inputs.iter().chain(&self.outputs)
    }
}

/// User-specified contents, lengths and initialization of arrays, keyed by array name.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ArrayOverrides {
    /// Input contents that replace the seeded data.
    pub inputs: BTreeMap<String, SharedArray>,
    /// Expected outputs that replace the CPU reference.
    pub expected_outputs: BTreeMap<String, SharedArray>,
    /// Lengths in elements, for arrays whose length differs from the problem size.
    pub lengths: BTreeMap<String, Extent>,
    /// Names of the arrays that are zero-initialized.
    pub zeroed_names: BTreeSet<String>,
    /// Names of the `expected_outputs` arrays that were loaded from image files.
    pub image_names: BTreeSet<String>,
    /// The command-line arguments that reproduce these overrides.
    pub cli_args: Vec<String>,
}

impl ArrayOverrides {
    /// Creates overrides that set only the input `name` to `words`.
    pub fn from_input(name: &str, words: SharedArray) -> Self {
        Self { inputs: [(name.to_owned(), words)].into(), ..Self::default() }
    }

    /// Returns whether no override is set.
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// Returns whether `inputs` or `expected_outputs` is nonempty, in which case those arrays determine the problem
    /// size.
    pub fn has_data(&self) -> bool {
        !(self.inputs.is_empty() && self.expected_outputs.is_empty())
    }
}
