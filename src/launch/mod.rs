//! Converts a kernel file to a launch plan.
//!
//! `spec` selects the launch policy for a file. `script`, `inferred`, `cuda_kernel` and `host_function` implement the
//! policies, each on top of `PlanBuilder`. `roles` dry-runs the policies to classify a kernel's arrays as inputs or
//! outputs.

mod builder;
mod controls;
mod cuda_kernel;
mod fields;
mod highlight;
mod host_function;
mod inferred;
mod kernel;
mod listing;
mod roles;
mod script;
mod signature;
mod size_names;
mod spec;
mod terms;

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::base::parameters::{ParameterSpec, ParameterValues};
use crate::base::{Error, Extent, Result};
use crate::cuda::{HostOutput, LOG_BUFFER, WgslTranslation};
use crate::plan::{ArrayLayout, BufferId, Capabilities, GridSummary, Plan};
use crate::wgsl::{Shader, SpecializedShader, WgslModule, ir};
pub use builder::check_workgroup_size;
pub use controls::InactiveControl;
pub use highlight::classify_tokens;
pub use kernel::{KERNEL_FILE_EXTENSIONS, Kernel, Language, read_source, write_source};
pub use script::{create_engine, find_launch_comments};
pub use signature::{ArrayParameter, KernelSignature};
pub use terms::ExecutionModelTerms;

/// Maximum loop iterations per thread in one loop chunk, on every adapter. lavapipe silently terminates a thread's
/// loops after 65,535 iterations in total.
pub const MAX_LOOP_ITERATIONS: u64 = 60_000;

/// The user's launch options, independent of the problem.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct LaunchOptions {
    /// The values of `WG` and `WG_Y`; `None` uses the kernel's defaults.
    pub workgroup_size: Option<Extent>,
    pub is_guard_enabled: bool,
    /// Whether buffers are allocated without a redzone.
    pub is_redzone_disabled: bool,
    /// Values for the variant's parameters and for the kernel's uniforms and overrides.
    pub parameters: ParameterValues,
    /// The entry point name for an inferred launch.
    pub entry_point: Option<String>,
    /// The workgroup counts for an inferred launch.
    pub workgroup_counts: Option<[u32; 3]>,
}

impl Default for LaunchOptions {
    fn default() -> Self {
        Self {
            workgroup_size: None,
            is_guard_enabled: true,
            is_redzone_disabled: false,
            parameters: ParameterValues::default(),
            entry_point: None,
            workgroup_counts: None,
        }
    }
}

/// The source of a launch's input and output array definitions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ArraySource {
    Workload,
    /// The kernel's declarations, as on the `custom` workload.
    Kernel,
}

/// The problem and adapter for which a launch is planned.
#[derive(Clone, Copy)]
pub struct LaunchContext<'a> {
    pub layout: &'a ArrayLayout,
    /// A vector length, a square matrix's dimension, or a width and a height.
    pub size: Extent,
    /// The workload's parameters with their values.
    pub parameters: &'a [(&'a ParameterSpec, f64)],
    /// The variant kernel whose launch script is inherited by a kernel that has no script. If neither has a script, the
    /// launch is inferred.
    pub script_source: Option<&'a Kernel>,
    pub array_source: ArraySource,
    pub capabilities: &'a Capabilities,
}

impl LaunchContext<'_> {
    /// Returns whether `size` is the dimension of a square matrix.
    fn is_square(&self) -> bool {
        self.size.y.is_none()
            && self.layout.inputs.first().is_some_and(|array| array.row_count == Some(self.size.x as usize))
    }
}

/// Limits on the loop chunks that the script function `slices` generates.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ChunkBudget {
    /// Maximum work in one loop chunk.
    pub max_work: u64,
    /// Whether to generate only the first few chunks of each loop.
    pub is_preview: bool,
}

impl ChunkBudget {
    /// No work limit, which minimizes the number of chunks.
    pub const UNLIMITED: Self = Self { max_work: u64::MAX, is_preview: false };
    /// For a plan that is displayed but not executed.
    pub const PREVIEW: Self = Self { max_work: u64::MAX, is_preview: true };
}

/// A buffer that host code frees.
#[derive(Clone, Copy, Debug)]
pub struct FreedBuffer {
    pub buffer: BufferId,
    /// The number of dispatches that precede the `cudaFree`.
    pub dispatch_count: usize,
    /// The source line number of the `cudaFree` call.
    pub line_number: usize,
}

/// A `Plan` with its shader module and launch metadata.
#[derive(Clone)]
pub struct LaunchPlan {
    pub plan: Plan,
    /// The rewritten module that the dispatches execute.
    pub module: Arc<naga::Module>,
    pub overrides: ParameterValues,
    /// The grid of the primary dispatch.
    pub grid: GridSummary,
    /// Names of the fields that the kernel reads but nothing sets, which default to zero.
    pub unset_fields: BTreeSet<String>,
    /// Names of the fields and overrides that the launch sets without user input.
    pub inferred_names: BTreeSet<String>,
    /// Whether the script calls `slices`, in which case the plan depends on the `ChunkBudget`.
    pub has_loop_chunks: bool,
    /// Whether the grid size was inferred instead of specified.
    pub has_inferred_grid: bool,
    /// Notes to display with every result of this launch.
    pub notes: Vec<String>,
    /// The error of a launch with zero blocks. CUDA rejects such a launch and continues, so a correct result remains
    /// valid.
    pub empty_grid_error: Option<Error>,
    pub freed_buffers: Vec<FreedBuffer>,
    host_output: HostOutput,
    /// The WGSL translation of a CUDA kernel; `None` for a WGSL kernel.
    translation: Option<Arc<WgslTranslation>>,
    /// The module before its overrides are resolved.
    source_module: Arc<WgslModule>,
    specialized_shader: Arc<SpecializedShader>,
}

impl LaunchPlan {
    /// Returns the shader with its overrides resolved, before gpulab's IR rewrites.
    pub fn get_shader(&self) -> &Shader {
        &self.specialized_shader.original_shader
    }

    /// Returns whether every index into a fixed-length array is proven to be in range.
    pub fn has_proven_indices(&self) -> bool {
        self.get_shader().source_map.as_ref().is_some_and(|source_map| source_map.has_proven_indices)
    }

    /// Returns whether any function of the shader contains a loop.
    pub fn has_loops(&self) -> bool {
        let is_loop = |statement: &&naga::Statement| matches!(statement, naga::Statement::Loop { .. });
        ir::iter_functions(&self.get_shader().module)
            .any(|function| ir::collect_statements(&function.body).iter().any(is_loop))
    }

    /// Returns the `printf` log buffer and its word range, or `None` if the kernel has no log.
    pub fn find_log_buffer(&self) -> Option<(BufferId, Range<usize>)> {
        let id = self.plan.buffers.iter().position(|buffer| buffer.name == LOG_BUFFER && buffer.word_count > 0)?;
        Some((BufferId(id), 0..self.plan.buffers[id].word_count))
    }

    /// Decodes the printed output of a run from `log_words`. Returns an error if a thread logged a device fault.
    pub fn decode_printed_output(&self, log_words: &[u32]) -> Result<String> {
        match &self.translation {
            Some(translation) => translation.decode_printf_output(log_words, &self.host_output),
            None => Ok(String::new()),
        }
    }
}
