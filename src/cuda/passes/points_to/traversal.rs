//! One traversal of an entry point: its calls, statements and variables.

use std::collections::BTreeMap;

use super::graph::{AddressSpace, AllocationKey, PointerGraph, PointerTarget, PointerTargets};
use super::{CallContext, ExprInstance, ModuleItem, PointsToAnalysis, PointsToOptions};
use crate::cuda::error::{CompileResult, Span};
use crate::cuda::ir::types::CType;
use crate::cuda::ir::{
    Expr, FunctionId, GlobalId, IrFunction, IrProgram, LocalId, MemorySpace, Statement, StatementKind,
};
use crate::cuda::passes::control_flow::{self, MAX_NESTING_DEPTH};
use crate::cuda::passes::effects::Effect;
use crate::cuda::passes::entry_points::EntryPointSpec;
use crate::cuda::passes::error::LoweringError;

/// Maximum number of expressions and statements visited over all fixpoint iterations. A function is visited once per
/// call.
const MAX_VISIT_COUNT: usize = 600_000;
/// The size to which `extern __shared__` memory is clamped, so that sizes in bytes do not overflow.
const MAX_DYNAMIC_SHARED_BYTES: u32 = 1 << 30;

/// The possible targets of each pointer in a value, keyed by member path.
pub type ValueTargets = BTreeMap<Vec<usize>, PointerTargets>;

/// The state of the function call being visited.
pub struct TraversalFrame {
    pub context: CallContext,
    pub function_id: FunctionId,
    /// The number of calls between the entry point and this frame.
    call_depth: usize,
    result_targets: ValueTargets,
}

pub struct PointsToTraversal<'a> {
    program: &'a IrProgram,
    options: PointsToOptions,
    pub entry_point_index: usize,
    pub entry_point: &'a EntryPointSpec,
    pub analysis: &'a mut PointsToAnalysis,
    visit_count: &'a mut usize,
    pub frame: TraversalFrame,
    pub effects: Vec<Effect>,
}

/// Returns the value of a pointer to `targets`.
pub fn build_pointer_value(targets: PointerTargets) -> ValueTargets {
    [(Vec::new(), targets)].into()
}

impl<'a> PointsToTraversal<'a> {
    pub fn new(
        program: &'a IrProgram,
        options: PointsToOptions,
        entry_point_index: usize,
        entry_point: &'a EntryPointSpec,
        analysis: &'a mut PointsToAnalysis,
        visit_count: &'a mut usize,
    ) -> Self {
        let frame = TraversalFrame {
            context: CallContext::EntryPoint(entry_point_index),
            function_id: entry_point.kernel_id,
            call_depth: 0,
            result_targets: ValueTargets::new(),
        };
        Self { program, options, entry_point_index, entry_point, analysis, visit_count, frame, effects: Vec::new() }
    }

    /// Extends the analysis with the entry point, and returns its effects.
    pub fn visit_entry_point(mut self) -> CompileResult<Vec<Effect>> {
        self.record_module_item(ModuleItem::Parameters(self.entry_point_index));
        self.visit_kernel_parameters()?;
        self.visit_statements(&self.get_function().body)?;
        self.record_module_item(ModuleItem::EntryPoint(self.entry_point_index));
        Ok(self.effects)
    }

    pub fn get_function(&self) -> &'a IrFunction {
        &self.program.functions[self.frame.function_id]
    }

    pub fn get_graph(&mut self) -> &mut PointerGraph {
        &mut self.analysis.graph
    }

    pub fn count_visit(&mut self) -> CompileResult<()> {
        *self.visit_count += 1;
        if *self.visit_count > MAX_VISIT_COUNT {
            // `visit_statements` supplies the span.
            return Err(LoweringError::KernelTooLarge.with_span(Span::BUILTIN));
        }
        Ok(())
    }

    fn record_module_item(&mut self, item: ModuleItem) {
        if self.analysis.used_items.insert(item) {
            self.analysis.module_items.push(item);
        }
    }

    /// Visits the `arguments` of `call` and then the function `callee_id`. Returns the targets of the result.
    pub fn visit_call(
        &mut self,
        callee_id: FunctionId,
        arguments: &[Expr],
        call: &Expr,
    ) -> CompileResult<ValueTargets> {
        let arguments = self.visit_values(arguments)?;
        if self.frame.call_depth >= MAX_NESTING_DEPTH {
            return Err(LoweringError::NestingTooDeep { max_depth: MAX_NESTING_DEPTH }.with_span(Span::BUILTIN));
        }
        let contexts = &mut self.analysis.callee_contexts;
        let next_context = CallContext::Call(contexts.len());
        let frame = TraversalFrame {
            context: *contexts.entry(ExprInstance::new(self.frame.context, call)).or_insert(next_context),
            function_id: callee_id,
            call_depth: self.frame.call_depth + 1,
            result_targets: ValueTargets::new(),
        };
        let caller = std::mem::replace(&mut self.frame, frame);
        for ((local_id, _), argument) in self.get_function().iter_parameters().zip(&arguments) {
            self.initialize_local(local_id, argument);
        }
        self.visit_statements(&self.get_function().body)?;
        let callee = std::mem::replace(&mut self.frame, caller);
        self.record_module_item(ModuleItem::Function(callee_id));
        self.effects.push(Effect::CallEnd { caller_id: self.frame.function_id, callee_id });
        Ok(callee.result_targets)
    }

    fn visit_statements<'s>(&mut self, block: impl IntoIterator<Item = &'s Statement>) -> CompileResult<()> {
        for statement in control_flow::list_reachable_statements(block) {
            self.visit_statement(statement).map_err(|error| error.with_call_site(statement.span))?;
        }
        Ok(())
    }

    fn visit_statement(&mut self, statement: &Statement) -> CompileResult<()> {
        self.count_visit()?;
        match &statement.kind {
            StatementKind::Declare { local, initializer: Some(initializer) } => {
                let value = self.visit_value(initializer)?;
                self.initialize_local(*local, &value);
            }
            StatementKind::Declare { local, initializer: None } => self.declare_uninitialized_local(*local),
            StatementKind::Evaluate(expr) => self.visit_side_effects(expr)?,
            StatementKind::Block(block) => self.visit_statements(block)?,
            StatementKind::If { condition, then_branch, else_branch } => {
                if let Some(branch) = control_flow::find_constant_branch(condition, then_branch, else_branch) {
                    return self.visit_statements(branch);
                }
                self.visit_value(condition)?;
                self.visit_statements(then_branch)?;
                self.visit_statements(else_branch)?;
            }
            StatementKind::Loop(loop_statement) => {
                self.effects.push(Effect::LoopStart);
                self.visit_value(&loop_statement.condition)?;
                self.visit_statements(&loop_statement.body)?;
                if let Some(step) = &loop_statement.step {
                    self.visit_side_effects(step)?;
                }
                self.effects.push(Effect::LoopEnd);
            }
            StatementKind::Switch { selector, cases } => {
                self.visit_value(selector)?;
                for body in (0..cases.len()).filter_map(|case_index| control_flow::find_case_body(cases, case_index)) {
                    self.visit_statements(body)?;
                }
            }
            StatementKind::Return { value: Some(value) } => {
                let value = self.visit_value(value)?;
                let mut result_targets = std::mem::take(&mut self.frame.result_targets);
                self.merge_values(&mut result_targets, value);
                self.frame.result_targets = result_targets;
            }
            StatementKind::Return { value: None }
            | StatementKind::Break
            | StatementKind::Continue
            | StatementKind::DeferredError(_) => {}
        }
        Ok(())
    }

    pub fn initialize_local(&mut self, local_id: LocalId, value: &ValueTargets) {
        let location = self.locate_local_variable(local_id);
        self.record_store(&[location], &self.get_function().locals[local_id].ty, value, false);
    }

    fn declare_uninitialized_local(&mut self, local_id: LocalId) {
        let function = self.get_function();
        let variable = &function.locals[local_id];
        let allocation_index = self.locate_local_variable(local_id).allocation_index;
        if variable.lacks_initializer && !function.is_builtin() {
            self.effects.push(Effect::UninitializedLocal { allocation_index });
        }
        if variable.lacks_initializer && self.options.is_inspected && variable.ty.get_pointee().is_some() {
            let null_pointer = self.build_unaddressable_pointer();
            self.initialize_local(local_id, &null_pointer);
        }
    }

    pub fn locate_local_variable(&mut self, local_id: LocalId) -> PointerTarget {
        let (context, variable) = (self.frame.context, &self.get_function().locals[local_id]);
        let key = AllocationKey::Local { context, local_id };
        self.locate_allocation(key, &variable.name, &variable.ty, AddressSpace::Function(context))
    }

    pub fn locate_global_variable(&mut self, global_id: GlobalId) -> CompileResult<PointerTarget> {
        let global = &self.program.globals[global_id];
        let address_space = match global.space {
            MemorySpace::Constant if global.is_uninitialized_constant() && !self.options.has_host_entry_point => {
                AddressSpace::Uniform
            }
            MemorySpace::Constant | MemorySpace::Device => AddressSpace::Storage,
            MemorySpace::Shared | MemorySpace::DynamicShared => AddressSpace::Workgroup,
            MemorySpace::ThreadLocal => AddressSpace::Private,
        };
        let key = AllocationKey::from_global(self.program, global_id, self.entry_point_index);
        let (AllocationKey::DynamicShared { .. }, CType::Array(element, _)) = (&key, &global.ty) else {
            return Ok(self.locate_allocation(key, &global.name, &global.ty, address_space));
        };
        if self.entry_point.shared_bytes == 0 {
            return Err(LoweringError::MissingDynamicSharedMemory { name: global.name.clone() }.with_span(global.span));
        }
        let length = self.entry_point.shared_bytes.min(MAX_DYNAMIC_SHARED_BYTES).div_ceil(element.get_byte_size());
        Ok(self.locate_allocation(key, &global.name, &CType::Array(element.clone(), length), address_space))
    }

    /// Returns the start of the allocation for `key`, which is created on first use.
    pub fn locate_allocation(
        &mut self,
        key: AllocationKey,
        name: &str,
        ty: &CType,
        address_space: AddressSpace,
    ) -> PointerTarget {
        let allocation_index = self.get_graph().get_or_insert_allocation(key, name, ty, address_space);
        self.record_allocation_reference(allocation_index);
        PointerTarget::from_allocation(allocation_index)
    }

    /// Records that the current call refers to `allocation_index`. A local of another call has escaped, so it is
    /// promoted to `AddressSpace::Private`, which both calls can access.
    pub fn record_allocation_reference(&mut self, allocation_index: usize) {
        let address_space = &mut self.analysis.graph.allocations[allocation_index].address_space;
        match *address_space {
            AddressSpace::Function(context) if context == self.frame.context => return,
            AddressSpace::RowPointers { .. } | AddressSpace::Unaddressable => return,
            AddressSpace::Function(_) => *address_space = AddressSpace::Private,
            _ => {}
        }
        self.record_module_item(ModuleItem::Allocation(allocation_index));
    }

    /// Returns the value of a null pointer or a string literal.
    pub fn build_unaddressable_pointer(&mut self) -> ValueTargets {
        let target =
            self.locate_allocation(AllocationKey::Unaddressable, "", &CType::Void, AddressSpace::Unaddressable);
        build_pointer_value([target].into())
    }

    /// Merges the targets of `other` into `merged`, for a value that may come from either of them.
    pub fn merge_values(&mut self, merged: &mut ValueTargets, other: ValueTargets) {
        for (path, targets) in other {
            let merged_targets = merged.entry(path).or_default();
            merged_targets.extend(targets);
            self.get_graph().merge_tag_groups(merged_targets);
        }
    }
}
