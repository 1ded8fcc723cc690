//! Whole-program points-to analysis: the allocations that each pointer may address, and the layout of each allocation.
//!
//! WGSL cannot store a pointer in a variable, so a pointer is an `i32` offset and its array is resolved statically.
//! The analysis is flow-insensitive and context-sensitive: each chain of calls has separate locals. It traverses the
//! reachable code until `PointerGraph` reaches a fixpoint.

mod expressions;
mod graph;
mod parameters;
mod traversal;

use std::collections::{HashMap, HashSet};

use super::effects::Effect;
use super::entry_points::EntryPointSpec;
use super::error::LoweringError;
use crate::cuda::error::CompileResult;
use crate::cuda::ir::{Expr, FunctionId, IrProgram};
pub use graph::{AddressSpace, Allocation, AllocationKey, PointerGraph, PointerTarget, PointerTargets};
pub use parameters::{BufferParameter, get_parameter_label};
use traversal::PointsToTraversal;

/// If a pointer has several targets, the bits from `TAG_SHIFT` upward hold a tag that selects one.
pub const TAG_SHIFT: u32 = 27;
const MAX_TAG_COUNT: usize = 15;
pub const NULL_POINTER: i32 = i32::MIN;

#[derive(Clone, Copy)]
pub struct PointsToOptions {
    /// Whether a host function sets the `__constant__` scalars. Otherwise they are uniforms.
    pub has_host_entry_point: bool,
    /// Whether the code runs under the inspector, where an uninitialized pointer is null.
    pub is_inspected: bool,
}

/// Identifies an entry point, or a chain of calls from one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum CallContext {
    EntryPoint(usize),
    Call(usize),
}

/// Identifies an expression in one call context, by its address. The program must not be modified or cloned between
/// the analysis and the queries.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct ExprInstance {
    context: CallContext,
    address: usize,
}

impl ExprInstance {
    fn new(context: CallContext, expr: &Expr) -> Self {
        Self { context, address: std::ptr::from_ref(expr).addr() }
    }
}

/// An entity that is declared at module scope.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum ModuleItem {
    /// The scalar parameters of the entry point with this index.
    Parameters(usize),
    EntryPoint(usize),
    Allocation(usize),
    Function(FunctionId),
}

#[derive(Default)]
pub struct PointsToAnalysis {
    pub graph: PointerGraph,
    /// The context of the callee of each call expression.
    callee_contexts: HashMap<ExprInstance, CallContext>,
    /// The targets of the pointer that each expression dereferences or does arithmetic on.
    operand_targets: HashMap<ExprInstance, PointerTargets>,
    /// For each entry point, the pointers in its flattened parameters. `None` is a null pointer.
    pub pointer_parameters: Vec<Vec<Option<BufferParameter>>>,
    /// The reachable module-scope entities, in order of first use.
    pub module_items: Vec<ModuleItem>,
    /// The elements of `module_items`, as a set.
    used_items: HashSet<ModuleItem>,
}

impl PointsToAnalysis {
    /// Returns the context of the callee of `call`, which must be reachable in `context`.
    pub fn get_callee_context(&self, context: CallContext, call: &Expr) -> CallContext {
        self.callee_contexts[&ExprInstance::new(context, call)]
    }

    /// Returns the targets of the pointer operands of `expr`, which must be a dereference, an atomic or pointer
    /// arithmetic, and reachable in `context`.
    pub fn get_operand_targets(&self, context: CallContext, expr: &Expr) -> &PointerTargets {
        &self.operand_targets[&ExprInstance::new(context, expr)]
    }
}

/// Analyzes the code that is reachable from `entry_points`. Also returns the effects of each entry point.
pub fn analyze_pointers(
    program: &IrProgram,
    entry_points: &[EntryPointSpec],
    options: PointsToOptions,
) -> CompileResult<(PointsToAnalysis, Vec<Vec<Effect>>)> {
    let mut analysis = PointsToAnalysis::default();
    let mut visit_count = 0;
    loop {
        let previous_graph = analysis.graph.clone();
        analysis.pointer_parameters.clear();
        let mut effects = Vec::new();
        for (entry_point_index, entry_point) in entry_points.iter().enumerate() {
            let traversal = PointsToTraversal::new(
                program,
                options,
                entry_point_index,
                entry_point,
                &mut analysis,
                &mut visit_count,
            );
            effects.push(traversal.visit_entry_point()?);
        }
        if analysis.graph.count_packed_allocations() != previous_graph.count_packed_allocations() {
            // A packed allocation has no member targets, so the points-to sets are stale.
            analysis.graph.clear_targets();
        } else if analysis.graph == previous_graph {
            if let Some(entry_point) = entry_points.last()
                && analysis.graph.tag_groups.iter().any(|group| group.len() > MAX_TAG_COUNT)
            {
                let span = program.functions[entry_point.kernel_id].span;
                return Err(LoweringError::TooManyPointerTargets { max_count: MAX_TAG_COUNT }.with_span(span));
            }
            return Ok((analysis, effects));
        }
    }
}
