//! Transformations and analyses of the IR, which run between `sema` and `backend`.
//!
//! [`returns`], [`saturation`] and [`narrowing`] rewrite the IR. [`analyze_program`] then computes every whole-program
//! fact that the backend needs, so that the backend emits each module once.

pub mod barriers;
pub mod builtins;
pub mod control_flow;
pub mod effects;
pub mod entry_points;
pub mod error;
pub mod memory_usage;
pub mod narrowing;
pub mod points_to;
pub mod ranges;
pub mod returns;
pub mod saturation;

use super::error::CompileResult;
use super::ir::IrProgram;
use barriers::BarrierAnalysis;
use builtins::BuiltinUsage;
use entry_points::EntryPointSpec;
use memory_usage::AllocationUsage;
use points_to::{PointsToAnalysis, PointsToOptions};

/// The results of all whole-program analyses. They identify expressions by address, so they are valid only for the
/// analyzed `IrProgram`, unmodified.
pub struct ProgramAnalysis {
    pub points_to: PointsToAnalysis,
    /// Indexed like `points_to.graph.allocations`.
    pub memory_usage: Vec<AllocationUsage>,
    pub barriers: BarrierAnalysis,
    pub builtins: BuiltinUsage,
}

/// Analyzes the code of `program` that is reachable from `entry_points`.
pub fn analyze_program(
    program: &IrProgram,
    entry_points: &[EntryPointSpec],
    options: PointsToOptions,
) -> CompileResult<ProgramAnalysis> {
    let (points_to, effects) = points_to::analyze_pointers(program, entry_points, options)?;
    Ok(ProgramAnalysis {
        memory_usage: memory_usage::analyze_memory_usage(&points_to.graph.allocations, &effects, options.is_inspected),
        barriers: BarrierAnalysis::new(program, &points_to.graph.allocations, &effects),
        builtins: BuiltinUsage::new(program, &effects),
        points_to,
    })
}
