//! Lowers a type-checked program to readable WGSL. Pointers become offsets, side effects become statements, and every
//! output line records its source span.
//!
//! The module is emitted once, from the IR and the results of [`passes::analyze_program`].

mod access;
mod atomics;
mod entry_points;
mod expressions;
mod faults;
mod functions;
mod helpers;
mod intrinsics;
mod lines;
mod module;
mod names;
mod packed;
mod places;
mod scalars;
mod statements;
mod wgsl_expr;
mod word_pairs;

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::error::{CompileResult, Span};
use super::ir::{IrFunction, IrProgram, LocalId};
pub use super::passes::entry_points::{EntryPointSpec, PointerArgument};
use super::passes::error::LoweringError;
use super::passes::memory_usage::AllocationUsage;
use super::passes::points_to::{Allocation, CallContext, PointerGraph, PointsToOptions};
use super::passes::ranges::ValueRange;
use super::passes::{self, ProgramAnalysis};
use super::printf::{DeviceFault, PrintfCall};
pub use entry_points::ArgumentBinding;
use functions::FunctionInstance;
pub use helpers::{BEGIN_NARROW_ACCESS, END_NARROW_LOAD, END_NARROW_STORE, RECORD_FAULT};
use lines::WgslLine;
pub use module::{LOG_BUFFER, LoweredModule, OPAQUE_ZERO, Preamble};
use names::NameAllocator;
use wgsl_expr::WgslExpr;

/// Maximum number of expressions and statements lowered. A function is lowered once per call.
const MAX_FUEL: usize = 300_000;

/// The options that affect the generated WGSL, besides the program and its launches.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LoweringOptions {
    pub has_float_atomics: bool,
    pub is_software_adapter: bool,
    pub has_wide_integers: bool,
    /// Whether a host function supplies the kernel arguments. If false, the user sets the arguments and the
    /// `__constant__` scalars.
    pub has_host_entry_point: bool,
    /// Whether the launch is within `MAX_BOUNDED_ARGUMENT` and `MAX_BOUNDED_THREADS` of [`passes::narrowing`].
    pub is_bounded_launch: bool,
    /// Whether to emit the annotation calls that report sub-word accesses, faults and uninitialized locals to the
    /// inspector.
    pub is_inspected: bool,
}

/// An optional adapter feature that the generated WGSL requires.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum RequiredFeature {
    Doubles,
    WideIntegers,
    WideAtomics,
    Warps,
}

/// The state of the function call being lowered.
struct CallFrame<'a> {
    context: CallContext,
    function: &'a IrFunction,
    /// The WGSL expression for each local, by allocation index.
    locals: HashMap<usize, WgslExpr>,
    /// The value range of each loop counter, where known.
    counter_ranges: HashMap<LocalId, ValueRange>,
    names_in_scope: Vec<String>,
    lines: Vec<WgslLine>,
    /// The source span of the statement being lowered.
    span: Span,
    temporary_count: usize,
}

/// The state of the entry point being lowered.
#[derive(Default)]
struct EntryPointState {
    index: usize,
    block_size: [u32; 3],
    /// The row length of each `T**` parameter, by the allocation index of its row pointers.
    row_lengths: HashMap<usize, WgslExpr>,
}

/// The parts of the module that have been emitted.
#[derive(Default)]
struct LoweringOutput {
    /// The lines of each struct declaration, in dependency order.
    struct_declarations: Vec<Vec<WgslLine>>,
    declared_struct_names: BTreeSet<String>,
    /// The name of each uniform, and the name and type of each of its fields.
    uniforms: Vec<(String, Vec<(String, String)>)>,
    function_instances: Vec<FunctionInstance>,
    entry_point_lines: Vec<Vec<WgslLine>>,
    /// The source of each helper and library function, by WGSL name.
    helper_sources: BTreeMap<String, String>,
    printf_calls: Vec<PrintfCall>,
    faults: Vec<DeviceFault>,
    /// Whether the module declares the buffer [`LOG_BUFFER`].
    uses_log_buffer: bool,
    uses_opaque_zero: bool,
    required_features: BTreeMap<RequiredFeature, Span>,
    /// Whether any index into a fixed-length array may be out of bounds.
    needs_index_clamps: bool,
}

struct LoweringContext<'a> {
    program: &'a IrProgram,
    source: &'a str,
    options: LoweringOptions,
    analysis: &'a ProgramAnalysis,
    pointer_graph: &'a PointerGraph,
    name_allocator: NameAllocator,
    frame: CallFrame<'a>,
    entry_point: EntryPointState,
    output: LoweringOutput,
    consumed_fuel: usize,
    nesting_depth: usize,
}

/// Lowers `program` to one module with an entry point for each of `entry_points`, which must not be empty.
pub fn lower_program(
    program: &IrProgram,
    entry_points: &[EntryPointSpec],
    options: LoweringOptions,
    preamble: &Preamble,
    source: &str,
) -> CompileResult<LoweredModule> {
    let points_to_options =
        PointsToOptions { has_host_entry_point: options.has_host_entry_point, is_inspected: options.is_inspected };
    let analysis = passes::analyze_program(program, entry_points, points_to_options)?;
    let mut lowering = LoweringContext {
        program,
        source,
        options,
        analysis: &analysis,
        pointer_graph: &analysis.points_to.graph,
        name_allocator: NameAllocator::new(program, entry_points, preamble, &analysis.points_to),
        frame: CallFrame::new(CallContext::EntryPoint(0), &program.functions[entry_points[0].kernel_id], Span::BUILTIN),
        entry_point: EntryPointState::default(),
        output: LoweringOutput::default(),
        consumed_fuel: 0,
        nesting_depth: 0,
    };
    let mut signatures = Vec::new();
    for (entry_point_index, entry_point) in entry_points.iter().enumerate() {
        signatures.push(lowering.lower_entry_point(entry_point_index, entry_point)?);
    }
    Ok(lowering.build_module(signatures, preamble))
}

impl<'a> CallFrame<'a> {
    fn new(context: CallContext, function: &'a IrFunction, span: Span) -> Self {
        Self {
            context,
            function,
            locals: HashMap::new(),
            counter_ranges: HashMap::new(),
            names_in_scope: Vec::new(),
            lines: Vec::new(),
            span,
            temporary_count: 0,
        }
    }
}

impl<'a> LoweringContext<'a> {
    fn get_allocation(&self, allocation_index: usize) -> &'a Allocation {
        &self.pointer_graph.allocations[allocation_index]
    }

    fn get_usage(&self, allocation_index: usize) -> &'a AllocationUsage {
        &self.analysis.memory_usage[allocation_index]
    }

    fn consume_fuel(&mut self, amount: usize) -> CompileResult<()> {
        self.consumed_fuel += amount;
        if self.consumed_fuel > MAX_FUEL {
            return Err(LoweringError::KernelTooLarge.with_span(self.frame.span));
        }
        Ok(())
    }

    fn require_feature(&mut self, feature: RequiredFeature) {
        let span = self.output.required_features.entry(feature).or_insert(Span::BUILTIN);
        *span = span.replace_builtin_span(self.frame.span);
    }

    /// Sets `needs_index_clamps` unless `index` is provably below `length`. A `length` of 0 denotes a storage buffer,
    /// which the driver bounds-checks.
    fn record_index_bounds(&mut self, index: &WgslExpr, length: u32) {
        self.output.needs_index_clamps |= length > 0 && !index.value_range.is_some_and(|range| range.is_below(length));
    }

    /// Returns `index`, copied to a variable if it is a literal outside `0..length`. WGSL rejects such a constant index,
    /// whereas CUDA accepts it, and the access may never execute. A `length` of 0 denotes a storage buffer.
    fn legalize_index(&mut self, index: &WgslExpr, length: u32) -> WgslExpr {
        let is_out_of_bounds = index.int_literal.is_some_and(|value| length > 0 && value.cast_unsigned() >= length);
        if !is_out_of_bounds {
            return index.clone();
        }
        let name = self.allocate_temporary();
        self.emit_line(format!("var {name} = {index};"));
        name.with_bounds(index)
    }

    fn allocate_temporary(&mut self) -> WgslExpr {
        self.frame.temporary_count += 1;
        WgslExpr::from_temporary(self.frame.temporary_count)
    }

    /// Binds `expression` to a temporary so that later side effects cannot change it. Literals and temporaries are
    /// returned unchanged.
    fn snapshot_value(&mut self, expression: WgslExpr) -> WgslExpr {
        if expression.int_literal.is_some() || expression.is_temporary() {
            expression
        } else {
            self.bind_temporary(expression)
        }
    }

    /// Binds `expression` to a temporary even if it is a literal, which avoids WGSL's constant evaluation rules.
    fn bind_temporary(&mut self, expression: WgslExpr) -> WgslExpr {
        let name = self.allocate_temporary();
        self.emit_line(format!("let {name} = {expression};"));
        name.with_bounds(&expression)
    }

    /// Returns an expression that is safe to duplicate, binding `expression` to a temporary unless it is cheap.
    fn bind_costly_expression(&mut self, expression: WgslExpr) -> WgslExpr {
        if expression.is_cheap_to_duplicate() { expression } else { self.snapshot_value(expression) }
    }
}
