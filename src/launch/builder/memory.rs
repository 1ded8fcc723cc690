//! Tracks buffer usage while a plan is built. Buffer and redzone sizes are computed once all uses are known.

use std::collections::BTreeMap;

use crate::base::error::{bail_launch, skip};
use crate::base::remedy::Remedy;
use crate::base::scalar_type::ScalarType;
use crate::base::{Error, Result, units};
use crate::plan::{ArrayLayout, Buffer, BufferId, HostArray, MAX_STEPS, POISON};
use crate::wgsl::{BufferResource, ElementType, StaticBuffer};

/// Minimum redzone length, so that an off-by-one write is detected even without excess threads.
const MIN_REDZONE_WORDS: usize = 64;
const MAX_REDZONE_WORDS: usize = 1 << 22;
/// 1.0 as an `f32`: an out-of-bounds read of it changes the result without producing NaN.
const INPUT_REDZONE_VALUE: u32 = 0x3f80_0000;
/// No workload computes this value from [`INPUT_REDZONE_VALUE`], so every out-of-bounds write is detected.
const OUTPUT_REDZONE_VALUE: u32 = 0x600d_ce11;
const MAX_BUFFERS: usize = 256;

/// A script number in two encodings, kept until the element type of its buffer is known.
#[derive(Clone, Copy, Default)]
pub struct ScriptScalar {
    pub literal_bits: u32,
    pub float_value: f32,
}

impl ScriptScalar {
    /// Creates a scalar that encodes as `bits` for every element type.
    pub fn from_bits(bits: u32) -> Self {
        Self { literal_bits: bits, float_value: f32::from_bits(bits) }
    }
}

/// A buffer under construction, with its recorded accesses and bindings.
#[derive(Clone, Default)]
pub struct BufferBuilder {
    pub name: String,
    /// The buffer's index in `ArrayLayout::inputs`, if it is an input.
    pub input_index: Option<usize>,
    /// The buffer's index in `ArrayLayout::outputs`, if it is an output.
    pub output_index: Option<usize>,
    /// The length in elements of the bound type if `is_length_in_elements`, otherwise in 32-bit words.
    length: usize,
    is_length_in_elements: bool,
    /// See [`Buffer::padding_bytes`].
    pub padding_bytes: u32,
    is_zeroed: bool,
    redzone_value: Option<u32>,
    initial_values: Vec<ScriptScalar>,
    /// Whether every scalar in the buffer is an `f32`.
    is_f32: bool,
    /// The words that precede the array when the buffer is bound as a struct.
    pub header_words: Vec<u32>,
    /// The largest element size among the buffer's bindings.
    element_bytes: usize,
    /// The minimum binding size that the bound types require.
    min_binding_bytes: usize,
    /// The number of words past the end that the launched threads can access.
    excess_word_count: usize,
    /// Whether the first step that accesses the buffer loads from it; `None` if no step has accessed it.
    pub is_first_access_load: Option<bool>,
    /// Whether the first step that accesses the buffer overwrites all of it.
    is_first_access_overwrite: bool,
    is_loaded: bool,
    pub is_stored: bool,
    /// Whether the script uploads the buffer explicitly, which disables the implicit upload.
    pub has_explicit_upload: bool,
    pub has_explicit_download: bool,
}

impl BufferBuilder {
    /// Records a step that loads from or stores to the buffer.
    pub fn record_access(&mut self, [loads, stores]: [bool; 2]) {
        self.is_first_access_load.get_or_insert(loads);
        self.is_loaded |= loads;
        self.is_stored |= stores;
    }

    /// Records a step that overwrites the entire buffer.
    pub fn record_overwrite(&mut self) {
        self.is_first_access_overwrite |= self.is_first_access_load.is_none();
        self.record_access([false, true]);
    }

    /// Records a binding to `resource` whose threads can access `excess_elements` elements past the end.
    pub fn record_binding(&mut self, resource: &BufferResource, element: &ElementType, excess_elements: u64) {
        self.is_f32 = element.word_types.iter().flatten().all(|kind| *kind == ScalarType::F32);
        let bytes = element.size_bytes as usize;
        self.element_bytes = self.element_bytes.max(bytes);
        self.min_binding_bytes = self
            .min_binding_bytes
            .max(resource.field_bytes as usize + bytes * element.fixed_length.unwrap_or(1) as usize);
        self.excess_word_count =
            self.excess_word_count.max((excess_elements as usize).saturating_mul(element.word_types.len()));
    }

    /// Returns the bits of `scalar` in this buffer's element type.
    pub fn encode_scalar(&self, scalar: ScriptScalar) -> u32 {
        if self.is_f32 { scalar.float_value.to_bits() } else { scalar.literal_bits }
    }

    /// Returns the number of 32-bit words, excluding the header.
    pub fn count_data_words(&self) -> usize {
        if self.is_length_in_elements {
            let bytes = if self.element_bytes == 0 { 4 } else { self.element_bytes };
            self.length.saturating_mul(bytes).div_ceil(4)
        } else {
            self.length
        }
    }

    /// Returns the value of `arrayLength` when the buffer is bound with type `element`.
    pub fn count_elements(&self, element: &ElementType) -> u32 {
        (self.count_data_words().saturating_mul(4) / element.size_bytes as usize) as u32
    }

    /// Returns whether a run could read values that the previous run stored in this buffer.
    pub fn is_stateful(&self) -> bool {
        self.is_loaded && self.is_stored && !self.is_first_access_overwrite
    }

    fn build_buffer(&self, is_redzone_disabled: bool, max_binding_bytes: u64) -> Result<Buffer> {
        let name = self.name.clone();
        if self.is_first_access_load.is_none() {
            return Ok(Buffer { name, ..Buffer::default() });
        }
        let word_count = self.header_words.len().saturating_add(self.count_data_words());
        let min_redzone_words = if is_redzone_disabled { 0 } else { MIN_REDZONE_WORDS };
        // Round up to a multiple of the element size, and to at least `min_binding_bytes`.
        let words_per_element = self.element_bytes.div_ceil(4).max(1);
        let compute_padded_words = |redzone_words: usize| {
            let data_words = self.count_data_words().min(1 << 40) + redzone_words;
            (self.header_words.len() + data_words.next_multiple_of(words_per_element))
                .max(self.min_binding_bytes.div_ceil(4))
                .max(1)
        };
        let bytes = 4 * compute_padded_words(min_redzone_words) as u64;
        if bytes > max_binding_bytes {
            let qualifier =
                if units::format_bytes(bytes) == units::format_bytes(max_binding_bytes) { "just over " } else { "" };
            let (bytes, limit) = (units::format_bytes(bytes), units::format_bytes(max_binding_bytes));
            let subject = if self.input_index.or(self.output_index).is_some() { "an array" } else { &name };
            skip!("{subject} needs {qualifier}{bytes}, and the adapter binds at most {limit}: choose a smaller size");
        }
        let requested_redzone_words =
            if is_redzone_disabled { 0 } else { self.excess_word_count.clamp(min_redzone_words, MAX_REDZONE_WORDS) };
        let is_input = self.input_index.is_some();
        Ok(Buffer {
            name,
            word_count,
            padding_bytes: self.padding_bytes,
            initial_words: self
                .header_words
                .iter()
                .copied()
                .chain(self.initial_values.iter().map(|scalar| self.encode_scalar(*scalar)))
                .collect(),
            fill_value: (!is_input).then_some(if self.is_zeroed { 0 } else { POISON }),
            redzone_word_count: compute_padded_words(requested_redzone_words).min(max_binding_bytes as usize / 4)
                - word_count,
            redzone_value: self.redzone_value.unwrap_or(if is_input && self.output_index.is_none() {
                INPUT_REDZONE_VALUE
            } else {
                OUTPUT_REDZONE_VALUE
            }),
        })
    }
}

/// The buffers of a launch: the workload's arrays, followed by the buffers that the script allocates.
#[derive(Clone)]
pub struct LaunchMemory {
    pub buffers: Vec<BufferBuilder>,
    /// The buffers that are bound to the kernel's array of the same name in every dispatch.
    pub fixed_bindings: BTreeMap<String, BufferId>,
    /// Whether buffers are allocated without a redzone.
    pub is_redzone_disabled: bool,
    /// The number of leading entries of `buffers` that are workload arrays.
    workload_array_count: usize,
}

impl LaunchMemory {
    pub fn new(layout: &ArrayLayout) -> Self {
        let create_builder = |array: &HostArray| BufferBuilder {
            name: array.name.clone(),
            length: array.count_words(),
            is_zeroed: array.is_zeroed,
            padding_bytes: array.padding_bytes,
            is_f32: array.get_scalar_type() == Some(ScalarType::F32),
            redzone_value: array.redzone_value,
            ..BufferBuilder::default()
        };
        let mut buffers: Vec<_> = layout
            .inputs
            .iter()
            .enumerate()
            .map(|(index, array)| BufferBuilder { input_index: Some(index), ..create_builder(array) })
            .collect();
        for (index, array) in layout.outputs.iter().enumerate() {
            match buffers.iter_mut().find(|input| input.name == array.name) {
                Some(in_place) => in_place.output_index = Some(index),
                None => buffers.push(BufferBuilder { output_index: Some(index), ..create_builder(array) }),
            }
        }
        Self {
            workload_array_count: buffers.len(),
            buffers,
            fixed_bindings: BTreeMap::new(),
            is_redzone_disabled: false,
        }
    }

    /// Iterates over the workload's arrays, inputs first.
    pub fn iter_workload_arrays(&self) -> impl Iterator<Item = (BufferId, &BufferBuilder)> {
        self.buffers[..self.workload_array_count].iter().enumerate().map(|(index, builder)| (BufferId(index), builder))
    }

    /// Fails if the launch reads an array that the dry runs, at other sizes, classified as write-only.
    pub fn check_array_roles(&self) -> Result<()> {
        for (_, array) in self.iter_workload_arrays() {
            if array.is_first_access_load == Some(true) && array.input_index.is_none() && !array.is_zeroed {
                let name = &array.name;
                return Err(Error::MissingSetting {
                    message: format!(
                        "at this size the launch reads `{name}` before writing it: give it an input file, or start it at zero"
                    ),
                    remedies: vec![Remedy::InputFile(name.clone()), Remedy::ZeroedArray(name.clone())],
                });
            }
        }
        Ok(())
    }

    /// Returns the workload array called `name`. `input` and `output` are aliases for the first input and the first
    /// output.
    pub fn find_array(&self, name: &str) -> Option<BufferId> {
        let is_first_of_role = |(_, builder): &(_, &BufferBuilder)| {
            matches!((name, builder.input_index, builder.output_index), ("input", Some(0), _) | ("output", _, Some(0)))
        };
        self.iter_workload_arrays()
            .find(|(_, builder)| builder.name == name)
            .or_else(|| self.iter_workload_arrays().find(is_first_of_role))
            .map(|(id, _)| id)
    }

    /// Returns the length of `buffer`: in elements for a scratch buffer, otherwise in 32-bit words.
    pub fn get_length(&self, buffer: BufferId) -> usize {
        self.buffers[buffer.0].length
    }

    /// Adds a scratch buffer of `element_count` elements. Its bindings determine the element size.
    pub fn add_scratch_buffer(&mut self, element_count: usize) -> Result<BufferId> {
        self.add_buffer(BufferBuilder {
            length: element_count,
            is_length_in_elements: true,
            ..BufferBuilder::default()
        })
    }

    /// Adds a buffer of `length` 32-bit words, independent of the bound element type.
    pub fn add_word_buffer(&mut self, length: usize, is_zeroed: bool) -> Result<BufferId> {
        self.add_buffer(BufferBuilder { length, is_zeroed, ..BufferBuilder::default() })
    }

    /// Adds a buffer initialized with `values`.
    pub fn add_initialized_buffer(&mut self, values: Vec<ScriptScalar>) -> Result<BufferId> {
        self.add_buffer(BufferBuilder { length: values.len(), initial_values: values, ..BufferBuilder::default() })
    }

    /// Adds a buffer that the kernel source declares, and binds it in every dispatch.
    pub fn add_static_buffer(&mut self, StaticBuffer { label, word_count, contents }: &StaticBuffer) -> Result<()> {
        let buffer = match &contents[..] {
            [] => self.add_word_buffer(*word_count, true)?,
            words => self.add_initialized_buffer(words.iter().copied().map(ScriptScalar::from_bits).collect())?,
        };
        self.buffers[buffer.0].name.clone_from(label);
        self.fixed_bindings.insert(label.clone(), buffer);
        Ok(())
    }

    /// Returns the `[source, destination]` buffers of each pass, such that the first pass reads `from` and the last
    /// pass writes `to`.
    pub fn build_ping_pong_pairs(&mut self, [from, to]: [BufferId; 2], pass_count: u32) -> Result<Vec<[BufferId; 2]>> {
        if pass_count as usize > MAX_STEPS {
            bail_launch!(
                "{pass_count} passes are more than the {} steps that a launch may have",
                units::format_count(MAX_STEPS as u64)
            );
        }
        let BufferBuilder { length, is_length_in_elements, .. } = self.buffers[to.0];
        let intermediate = BufferBuilder { length, is_length_in_elements, ..BufferBuilder::default() };
        let intermediate = if pass_count > 1 { self.add_buffer(intermediate)? } else { to };
        let get_destination = |pass: u32| if (pass_count - pass).is_multiple_of(2) { intermediate } else { to };
        Ok((0..pass_count)
            .map(|pass| [pass.checked_sub(1).map_or(from, get_destination), get_destination(pass)])
            .collect())
    }

    fn add_buffer(&mut self, builder: BufferBuilder) -> Result<BufferId> {
        if self.buffers.len() >= MAX_BUFFERS {
            bail_launch!("a launch may have {MAX_BUFFERS} buffers: allocate one before the loop, and reuse it");
        }
        let name = format!("buffer {}", self.buffers.len() - self.workload_array_count + 1);
        self.buffers.push(BufferBuilder { name, ..builder });
        Ok(BufferId(self.buffers.len() - 1))
    }

    /// Computes the final size and redzone of each buffer. A buffer that no step accesses has size zero.
    pub fn build_buffers(&self, max_binding_bytes: u64) -> Result<Vec<Buffer>> {
        let buffers = self
            .buffers
            .iter()
            .map(|builder| builder.build_buffer(self.is_redzone_disabled, max_binding_bytes))
            .collect::<Result<Vec<_>>>()?;
        let workload_bytes: u64 = self.iter_workload_arrays().map(|(_, builder)| 4 * builder.length as u64).sum();
        let (scratch_bytes, max_scratch_bytes) = (
            buffers[self.workload_array_count..].iter().map(Buffer::get_binding_bytes).sum::<u64>(),
            (1 << 30) + 8 * workload_bytes,
        );
        if scratch_bytes > max_scratch_bytes {
            skip!(
                "the launch's scratch buffers need {}, and the limit is {}: use fewer",
                units::format_bytes(scratch_bytes),
                units::format_bytes(max_scratch_bytes)
            );
        }
        Ok(buffers)
    }
}
