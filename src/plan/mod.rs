//! A backend-independent description of GPU work as buffers and steps. The `launch` module builds a `Plan`, and
//! `gpu::Engine` executes it.

mod arrays;
mod grid;
mod schedule;

pub use arrays::{ArrayLayout, ArrayOverrides, HostArray, read_64_bit_value};
pub use grid::{GridSummary, ThreadMapping};
pub use schedule::{MAX_STEPS, Schedule, TrialSampling};
use std::ops::Range;
use std::sync::Arc;

/// The initial value of output words. As an `f32` it is a signaling NaN, so an unwritten element fails validation.
/// Arithmetic sets `QUIET_NAN_BIT`, which distinguishes a value computed from poison from an unwritten word.
pub const POISON: u32 = 0x7fa0_dead;
/// The quiet bit of an `f32` NaN, which arithmetic sets.
pub const QUIET_NAN_BIT: u32 = 1 << 22;

/// The adapter limits and features available to kernels. The default is the WebGPU baseline.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub struct Capabilities {
    pub max_binding_bytes: u64,
    pub max_workgroup_threads: u32,
    pub max_workgroup_bytes: u32,
    pub max_workgroups_per_dimension: u32,
    pub has_subgroups: bool,
    pub has_f16: bool,
    /// `has_f64` through `is_software` affect only translated CUDA.
    pub has_f64: bool,
    pub has_i64: bool,
    pub has_float_atomics: bool,
    pub has_64_bit_atomics: bool,
    /// The subgroup width, if it is the same for every kernel.
    pub subgroup_width: Option<u32>,
    /// Whether the adapter runs on the CPU, where division and square roots are correctly rounded and driver-specific
    /// workarounds apply.
    pub is_software: bool,
    /// The subgroup width, if it is fixed and the adapter supports 16×16×16 matrix products of f16 into f32.
    pub tensor_subgroup_width: Option<u32>,
    /// The approximate number of threads that saturates the adapter.
    pub saturation_thread_count: u32,
    /// Whether the plan is for the inspector, which requires annotations in translated code and performs its own fault
    /// reporting.
    pub is_inspected: bool,
}

impl Capabilities {
    /// The highest limits and all features of any supported adapter.
    pub const MAXIMUM: Self = Self {
        max_binding_bytes: 1 << 32,
        max_workgroup_threads: 1024,
        max_workgroup_bytes: 64 << 10,
        max_workgroups_per_dimension: 65_535,
        has_subgroups: true,
        has_f16: true,
        has_f64: true,
        has_i64: true,
        has_float_atomics: true,
        has_64_bit_atomics: true,
        subgroup_width: Some(32),
        is_software: false,
        tensor_subgroup_width: Some(32),
        saturation_thread_count: 4096,
        is_inspected: false,
    };
}

impl Default for Capabilities {
    fn default() -> Self {
        Self {
            max_binding_bytes: 128 << 20,
            max_workgroup_threads: 256,
            max_workgroup_bytes: 16 << 10,
            max_workgroups_per_dimension: 65_535,
            has_subgroups: false,
            has_f16: false,
            has_f64: false,
            has_i64: false,
            has_float_atomics: false,
            has_64_bit_atomics: false,
            subgroup_width: None,
            is_software: false,
            tensor_subgroup_width: None,
            saturation_thread_count: 4096,
            is_inspected: false,
        }
    }
}

/// An index into [`Plan::buffers`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct BufferId(pub usize);

/// An array of 32-bit words, followed by a redzone in the same binding.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Buffer {
    pub name: String,
    pub word_count: usize,
    /// The number of unused bytes in the last word, after the last element.
    pub padding_bytes: u32,
    /// The initial contents of the leading words: a constant table, or the header before an array.
    pub initial_words: Vec<u32>,
    /// The initial value of the words after `initial_words`; `None` if an upload initializes them.
    pub fill_value: Option<u32>,
    pub redzone_word_count: usize,
    pub redzone_value: u32,
}

impl Buffer {
    /// Returns the word range of the redzone.
    pub fn get_redzone_range(&self) -> Range<usize> {
        self.word_count..self.word_count + self.redzone_word_count
    }

    /// Returns the binding size in bytes, including the redzone.
    pub fn get_binding_bytes(&self) -> u64 {
        4 * self.get_redzone_range().end as u64
    }
}

/// One operation of a plan.
#[derive(Clone, Debug, PartialEq)]
pub enum Step {
    Upload(Transfer),
    /// An upload that may overlap the preceding dispatches.
    Stream(Transfer),
    /// Writes the values to the start of the buffer.
    Write(BufferId, Vec<u32>),
    Clear {
        buffer: BufferId,
        word_range: Range<usize>,
        value: u32,
    },
    Copy {
        source: BufferId,
        destination: BufferId,
        word_range: Range<usize>,
    },
    Dispatch(Arc<Dispatch>, GridChunk),
    Download(Transfer),
    /// Submits the preceding steps without waiting. Occurs only in a `Schedule`.
    Submit,
    /// Submits the preceding steps and waits for completion. Occurs only in a `Schedule`.
    Wait,
}

impl Step {
    /// Returns the estimated work of a clear, copy or dispatch; `None` for steps that do not count as kernel time.
    pub fn estimate_work(&self) -> Option<u64> {
        match self {
            Self::Clear { word_range, .. } | Self::Copy { word_range, .. } => Some(word_range.len() as u64),
            Self::Dispatch(dispatch, chunk) => {
                Some(dispatch.work_per_workgroup.saturating_mul(compute_volume(chunk.workgroup_counts)))
            }
            _ => None,
        }
    }
}

/// The binding of the uniform that holds the current chunk's first workgroup and the full grid size.
pub const CHUNK_BINDING: u32 = 0;

/// Returns the name of the wrapper of `entry_point` that executes a [`GridChunk`].
pub fn format_chunked_entry_point_name(entry_point: &str) -> String {
    format!("gpulab_part_of_{entry_point}")
}

/// Returns the saturating product of `dimensions`.
pub fn compute_volume(dimensions: [u32; 3]) -> u64 {
    dimensions.into_iter().fold(1, |product, dimension| product.saturating_mul(dimension.into()))
}

/// A copy between a range of a host array and a GPU buffer. Offsets are in words.
#[derive(Clone, Debug, PartialEq)]
pub struct Transfer {
    /// An index into the inputs for an upload, or into the outputs for a download.
    pub array_index: usize,
    pub host_range: Range<usize>,
    pub buffer: BufferId,
    pub buffer_offset: usize,
}

/// An entry point with its grid and bindings. The grid may exceed the adapter's limits.
#[derive(Clone, Debug, PartialEq)]
pub struct Dispatch {
    pub entry_point: String,
    /// The workgroup count along each axis.
    pub grid: [u32; 3],
    pub workgroup_size: [u32; 3],
    /// Sorted by binding. [`CHUNK_BINDING`] is reserved for [`Dispatch::build_chunk_dispatch`].
    pub uniforms: Vec<UniformBinding>,
    pub storage_bindings: Vec<StorageBufferBinding>,
    /// The estimated threads × loop iterations of one workgroup. Comparable only within one kernel file.
    pub work_per_workgroup: u64,
}

impl Dispatch {
    /// Returns a copy of the dispatch that executes `chunk` through the entry point's chunked wrapper.
    pub fn build_chunk_dispatch(&self, chunk: GridChunk) -> Self {
        let chunk_uniform = [chunk.first_workgroup, self.grid].map(|[x, y, z]| [x, y, z, 0]);
        let mut copy = Self { entry_point: format_chunked_entry_point_name(&self.entry_point), ..self.clone() };
        copy.uniforms
            .insert(0, UniformBinding { binding: CHUNK_BINDING, bytes: bytemuck::bytes_of(&chunk_uniform).to_vec() });
        copy
    }
}

/// A rectangular range of a grid's workgroups, executed by one GPU dispatch command.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct GridChunk {
    pub first_workgroup: [u32; 3],
    pub workgroup_counts: [u32; 3],
}

/// The binding index and contents of a uniform buffer.
#[derive(Clone, Debug, PartialEq)]
pub struct UniformBinding {
    pub binding: u32,
    pub bytes: Vec<u8>,
}

/// A buffer at a storage binding.
#[derive(Clone, Debug, PartialEq)]
pub struct StorageBufferBinding {
    pub binding: u32,
    pub buffer: BufferId,
    /// Whether the binding is declared `read_write`.
    pub is_writable: bool,
}

/// The buffers and steps of one run, before scheduling splits them into submissions.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Plan {
    pub buffers: Vec<Buffer>,
    pub steps: Vec<Step>,
    /// The buffers in which a run could read values that the previous run stored.
    pub stateful_buffers: Vec<BufferId>,
    /// The work of loop chunks omitted to respect the step limit. If nonzero, the plan is valid only for a trial.
    pub omitted_work: u64,
}

impl Plan {
    /// Returns the estimated work of all steps, including `omitted_work`.
    pub fn estimate_work(&self) -> u64 {
        self.steps.iter().filter_map(Step::estimate_work).fold(self.omitted_work, u64::saturating_add)
    }

    /// Iterates over the dispatch steps in order.
    pub fn iter_dispatches(&self) -> impl Iterator<Item = (&Dispatch, GridChunk)> {
        self.steps.iter().filter_map(|step| match step {
            Step::Dispatch(dispatch, chunk) => Some((&**dispatch, *chunk)),
            _ => None,
        })
    }

    /// Returns the steps that initialize every buffer and redzone before a run.
    pub fn build_setup_steps(&self) -> Vec<Step> {
        let mut steps: Vec<_> = (0..self.buffers.len()).flat_map(|id| self.build_fill_steps(BufferId(id))).collect();
        for (id, buffer) in self.buffers.iter().enumerate() {
            steps.push(Step::Clear {
                buffer: BufferId(id),
                word_range: buffer.get_redzone_range(),
                value: buffer.redzone_value,
            });
        }
        steps
    }

    /// Returns the steps that reinitialize `stateful_buffers`. Set `include_uploads` before a kernel-only replay, which
    /// has no upload steps.
    pub fn build_reset_steps(&self, include_uploads: bool) -> Vec<Step> {
        let mut steps: Vec<_> = self.stateful_buffers.iter().flat_map(|id| self.build_fill_steps(*id)).collect();
        if include_uploads {
            let stateful_uploads =
                self.iter_uploads().filter(|transfer| self.stateful_buffers.contains(&transfer.buffer));
            steps.extend(stateful_uploads.cloned().map(Step::Upload));
        }
        steps
    }

    /// Iterates over the transfers of all `Upload` and `Stream` steps.
    pub fn iter_uploads(&self) -> impl Iterator<Item = &Transfer> {
        self.steps.iter().filter_map(|step| match step {
            Step::Upload(transfer) | Step::Stream(transfer) => Some(transfer),
            _ => None,
        })
    }

    /// Returns the buffer from which the output at `output_index` is downloaded.
    pub fn find_output_buffer(&self, output_index: usize) -> Option<BufferId> {
        self.steps.iter().find_map(|step| match step {
            Step::Download(transfer) if transfer.array_index == output_index => Some(transfer.buffer),
            _ => None,
        })
    }

    /// Returns whether a dispatch binds `buffer` or a copy writes to it.
    pub fn is_buffer_reachable(&self, buffer: BufferId) -> bool {
        self.steps.iter().any(|step| match step {
            Step::Dispatch(dispatch, _) => dispatch.storage_bindings.iter().any(|array| array.buffer == buffer),
            Step::Copy { destination: to, .. } => *to == buffer,
            _ => false,
        })
    }

    fn build_fill_steps(&self, id: BufferId) -> Vec<Step> {
        let Buffer { initial_words, word_count, fill_value, .. } = &self.buffers[id.0];
        let mut steps = Vec::new();
        if !initial_words.is_empty() {
            steps.push(Step::Write(id, initial_words.clone()));
        }
        if let Some(value) = *fill_value {
            steps.push(Step::Clear { buffer: id, word_range: initial_words.len()..*word_count, value });
        }
        steps
    }
}
