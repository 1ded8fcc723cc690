//! Validates launch configurations against CUDA's limits, independently of the adapter's limits.

use super::error::{CompileError, CompileErrorKind};
use super::ir::IrFunction;
use super::passes::narrowing::{MAX_BOUNDED_ARGUMENT, MAX_BOUNDED_THREADS};
use super::sema::LaunchConfiguration;
use super::unit::TranslationUnit;
use crate::base::units::format_count;
use crate::base::{Error, Result};
use crate::plan::compute_volume;

const MAX_BLOCK_THREADS: u64 = 1024;
const MAX_BLOCK_DIMENSIONS: [u32; 3] = [1024, 1024, 64];
const MAX_GRID_DIMENSIONS: [u32; 3] = [i32::MAX as u32, 65_535, 65_535];
/// CUDA's default limit on dynamic shared memory per block, which `cudaFuncSetAttribute` can raise.
const MAX_DYNAMIC_SHARED_BYTES: u32 = 48 << 10;

/// A reason why CUDA rejects a launch configuration.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum LaunchLimitError {
    #[error("the grid has no blocks at this size")]
    EmptyGrid,
    #[error("a block of {x}×{y}×{z} has no threads")]
    EmptyBlock { x: u32, y: u32, z: u32 },
    #[error("the block has {} threads, and CUDA allows 1,024", format_count(*thread_count))]
    TooManyThreads { thread_count: u64 },
    #[error("the block has {thread_count} threads, and the kernel's __launch_bounds__ allows {limit}")]
    LaunchBoundsExceeded { thread_count: u64, limit: u32 },
    #[error("{variable}.{axis} is {}, and CUDA allows {}", format_count(*dimension), format_count(*limit))]
    DimensionTooLarge { variable: &'static str, axis: &'static str, dimension: u32, limit: u32 },
    #[error("the block requests {} bytes of shared memory, and CUDA allows 49,152", format_count(*shared_bytes))]
    TooMuchSharedMemory { shared_bytes: u32 },
}

impl LaunchLimitError {
    /// Returns the suggested fix, without a trailing period.
    pub fn get_help(&self) -> &'static str {
        match self {
            Self::EmptyGrid => "Round up, as in (n + threads - 1) / threads",
            Self::EmptyBlock { .. } => "Give each dimension at least 1",
            Self::TooManyThreads { .. } => "Use more blocks of fewer threads",
            Self::LaunchBoundsExceeded { .. } => "Use a smaller block, or raise the bound",
            Self::DimensionTooLarge { .. } => "Put the largest dimension in x",
            Self::TooMuchSharedMemory { .. } => "Use a smaller tile, or raise the limit with cudaFuncSetAttribute",
        }
    }
}

/// The part of a launch configuration that is fixed in a translation.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct BlockConfiguration {
    pub size: [u32; 3],
    /// The size in bytes of `extern __shared__` memory.
    pub shared_bytes: u32,
}

impl TranslationUnit {
    /// Returns an error if CUDA would reject a launch of the entry kernel with `block`.
    pub fn check_block_configuration(&self, block: BlockConfiguration) -> Result<()> {
        let (kernel, BlockConfiguration { size, shared_bytes }) = (self.get_entry_function(), block);
        let configuration =
            LaunchConfiguration { grid_size: [1; 3], block_size: size, shared_bytes, span: kernel.span };
        check_launch_configuration(self, kernel, &configuration, true)
    }
}

/// Returns whether the thread count along each axis is small enough for 64-bit indices to be computed in 32 bits.
pub fn is_bounded_grid(grid: [u32; 3], block: [u32; 3]) -> bool {
    grid.into_iter().zip(block).all(|(blocks, threads)| u64::from(blocks) * u64::from(threads) <= MAX_BOUNDED_THREADS)
}

/// Returns whether an integer argument is small enough for 64-bit indices to be computed in 32 bits.
pub fn is_bounded_argument(value: f64) -> bool {
    (0.0..=MAX_BOUNDED_ARGUMENT as f64).contains(&value)
}

fn build_configuration_error(
    unit: &TranslationUnit,
    configuration: &LaunchConfiguration,
    cause: LaunchLimitError,
) -> Error {
    CompileError::new(configuration.span, CompileErrorKind::LaunchLimit(cause)).into_source_error(&unit.source)
}

/// Builds the error for a launch whose grid has zero blocks.
pub(super) fn build_empty_grid_error(unit: &TranslationUnit, configuration: &LaunchConfiguration) -> Error {
    build_configuration_error(unit, configuration, LaunchLimitError::EmptyGrid)
}

/// Returns an error if CUDA would reject `configuration` for `kernel`, except for an empty grid.
pub(super) fn check_launch_configuration(
    unit: &TranslationUnit,
    kernel: &IrFunction,
    configuration: &LaunchConfiguration,
    has_raised_shared_limit: bool,
) -> Result<()> {
    let LaunchConfiguration { grid_size: grid, block_size: block, shared_bytes, .. } = *configuration;
    let return_error = |cause| Err(build_configuration_error(unit, configuration, cause));
    let thread_count = compute_volume(block);
    if thread_count == 0 {
        let [x, y, z] = block;
        return return_error(LaunchLimitError::EmptyBlock { x, y, z });
    }
    if thread_count > MAX_BLOCK_THREADS {
        return return_error(LaunchLimitError::TooManyThreads { thread_count });
    }
    if let Some(limit) = kernel.max_block_threads.filter(|limit| thread_count > u64::from(*limit)) {
        return return_error(LaunchLimitError::LaunchBoundsExceeded { thread_count, limit });
    }
    for (variable, dimensions, limits) in
        [("blockDim", block, MAX_BLOCK_DIMENSIONS), ("gridDim", grid, MAX_GRID_DIMENSIONS)]
    {
        for (axis, (dimension, limit)) in ["x", "y", "z"].into_iter().zip(dimensions.into_iter().zip(limits)) {
            if dimension > limit {
                return return_error(LaunchLimitError::DimensionTooLarge { variable, axis, dimension, limit });
            }
        }
    }
    if shared_bytes > MAX_DYNAMIC_SHARED_BYTES && !has_raised_shared_limit {
        return return_error(LaunchLimitError::TooMuchSharedMemory { shared_bytes });
    }
    Ok(())
}
