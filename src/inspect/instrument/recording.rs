//! Adds the trace sites of a statement, and emits the recorder calls for them.

use naga::{ArraySize, AtomicFunction, Barrier, Expression, Handle, Span, Statement, TypeInner};

use super::RecordingLevel;
use super::annotations::NarrowAccessState;
use super::debug_variables::{self, DebugVariable};
use super::function_writer::FunctionWriter;
use super::instrumenter::Instrumenter;
use super::pointers::IndexOperand;
use super::values::{ValueLayout, ValuePacker};
use crate::inspect::site::{AccessEffect, AccessKind, AtomicOperation, SiteKind, TraceSite};

impl Instrumenter<'_> {
    /// Before a scalar store to storage or workgroup memory, emits a comparison of `value` with the current contents.
    pub(super) fn emit_silent_store_check(
        &mut self,
        writer: &mut FunctionWriter,
        pointer: Handle<Expression>,
        value: Handle<Expression>,
    ) {
        let chain =
            self.pointer_resolver.resolve_shared_access(&writer.function.expressions, pointer, AccessEffect::Store);
        let is_non_atomic_store = chain.is_some_and(|chain| chain.access.kind == AccessKind::Store);
        if is_non_atomic_store && matches!(writer.expression_types[value.index()], TypeInner::Scalar(_)) {
            let previous = writer.emit_expression(Expression::Load { pointer });
            let comparison = Expression::Binary { op: naga::BinaryOperator::Equal, left: previous, right: value };
            let is_silent = writer.emit_expression(comparison);
            writer.emit_call(self.recorder_functions.set_silent_function, vec![is_silent]);
        }
    }

    /// Records the accesses, assignments and barriers of `statement`, which has no nested blocks.
    pub(super) fn record_effects(&mut self, writer: &mut FunctionWriter, statement: &Statement, span: Span) {
        match *statement {
            Statement::Emit(ref range) => {
                for handle in range.clone() {
                    let span = writer.function.expressions.get_span(handle);
                    match writer.function.expressions[handle] {
                        Expression::Load { pointer } => {
                            self.record_access(writer, pointer, AccessEffect::Load, span, &[handle])
                        }
                        Expression::Access { base, index } => self.emit_local_index_check(writer, base, index, span),
                        Expression::CooperativeLoad { .. } => {
                            self.record_unsupported_operation(span, "a cooperative matrix load")
                        }
                        _ => {}
                    }
                }
            }
            Statement::Store { pointer, value } => {
                self.record_access(writer, pointer, AccessEffect::Store, span, &[value]);
                if self.recording_level == RecordingLevel::Full {
                    self.record_assignment(writer, pointer, value, span);
                }
            }
            Statement::Atomic { pointer, fun, value, result: Some(old_value) } => {
                let (operation, comparand) = convert_atomic_function(fun);
                // A compare-and-exchange returns a struct whose first member is the old value.
                let old_value = comparand.map_or(old_value, |_| {
                    let expression = Expression::AccessIndex { base: old_value, index: 0 };
                    writer.emit_expression(expression)
                });
                writer
                    .expression_types
                    .resize(writer.function.expressions.len(), writer.expression_types[value.index()].clone());
                writer.expression_types[old_value.index()] = writer.expression_types[value.index()].clone();
                self.record_access(
                    writer,
                    pointer,
                    AccessEffect::Update(operation),
                    span,
                    &Vec::from_iter([old_value, value].into_iter().chain(comparand)),
                );
            }
            Statement::ControlBarrier(Barrier::SUB_GROUP) => {
                self.record_unsupported_operation(span, "the ordering of a subgroup barrier")
            }
            Statement::ControlBarrier(flags) => {
                let (orders_workgroup, orders_storage) =
                    (flags.contains(Barrier::WORK_GROUP), flags.contains(Barrier::STORAGE));
                self.record_site(writer, SiteKind::Barrier { orders_workgroup, orders_storage }, span, 0, &[]);
            }
            Statement::WorkGroupUniformLoad { pointer, result } => {
                let barrier = SiteKind::Barrier { orders_workgroup: true, orders_storage: false };
                self.record_site(writer, barrier.clone(), span, 0, &[]);
                self.record_access(writer, pointer, AccessEffect::Load, span, &[result]);
                self.record_site(writer, barrier, span, 0, &[]);
            }
            Statement::Call { function, ref arguments, .. } => {
                let name = self.shader.module.functions[function].name.as_deref().unwrap_or_default();
                if let Some(annotation) =
                    self.shader.source_map.as_ref().and_then(|source_map| source_map.find_annotation(name))
                {
                    self.record_annotation(writer, annotation, arguments, span);
                }
            }
            Statement::CooperativeStore { .. } => self.record_unsupported_operation(span, "a cooperative matrix store"),
            _ => {}
        }
    }

    fn record_access(
        &mut self,
        writer: &mut FunctionWriter,
        pointer: Handle<Expression>,
        effect: AccessEffect,
        span: Span,
        values: &[Handle<Expression>],
    ) {
        let Some(mut chain) =
            self.pointer_resolver.resolve_shared_access(&writer.function.expressions, pointer, effect)
        else {
            return;
        };
        let (source_map, variable_name) = (self.shader.source_map.as_deref(), std::mem::take(&mut chain.access.name));
        chain.access.name = self.shader.get_source_name(&variable_name).unwrap_or_default();
        chain.access.is_order_independent = source_map
            .is_some_and(|source_map| source_map.unordered_variables.contains(&variable_name))
            || (effect == AccessEffect::Load
                && self.order_independent_loads.contains_load(self.shader.get_span_source_line(span), &variable_name));
        if !matches!(self.narrow_access_state, NarrowAccessState::Inactive) {
            self.narrow_access_state = NarrowAccessState::Accessed(chain.access);
            return;
        }
        if source_map.is_some_and(|source_map| source_map.byte_addressed_variables.contains(&variable_name)) {
            chain.access.kind = match effect {
                AccessEffect::Load => AccessKind::Load,
                AccessEffect::Store => AccessKind::Store,
                AccessEffect::Update(_) => AccessKind::Atomic,
            };
        }
        for (index, element_count, stride) in chain.indices {
            self.emit_index(writer, index, element_count, stride);
        }
        // Stores of one constant give the same result in any order.
        chain.access.stores_constant = effect == AccessEffect::Store && writer.is_constant(values[0]);
        match effect {
            AccessEffect::Load => drop(writer.load_sites.insert(values[0], self.sites.len())),
            AccessEffect::Store => chain.access.source_load_sites = writer.find_source_loads(values[0]),
            AccessEffect::Update(_) => {}
        }
        self.record_site(writer, SiteKind::Access(chain.access), span, chain.word_offset, values);
    }

    fn record_assignment(
        &mut self,
        writer: &mut FunctionWriter,
        pointer: Handle<Expression>,
        value: Handle<Expression>,
        span: Span,
    ) {
        let Some(local_access) =
            self.pointer_resolver.resolve_local_access(writer.function, &writer.expression_types, pointer)
        else {
            return;
        };
        let function =
            writer.function.name.as_ref().and_then(|name| self.shader.get_source_name(name)).unwrap_or_default();
        if let Some(&DebugVariable { ref name, line, is_parameter }) =
            debug_variables::find_debug_variable(&self.debug_variables, &local_access.name)
        {
            let Some(name) = self.shader.get_source_name(name) else { return };
            self.record_site(
                writer,
                SiteKind::Assign { name, function_name: function, is_parameter },
                span,
                0,
                &[value],
            );
            if let Some(site) = self.sites.last_mut() {
                site.line = self.shader.get_source_line(line);
            }
            return;
        }
        // Skip a declaration's initializer: the debug variable that follows records it.
        if matches!(writer.function.expressions[pointer], Expression::LocalVariable(local) if writer.function.local_variables.get_span(local) == span)
        {
            return;
        }
        let Some(name) = self.shader.get_source_name(&local_access.name) else { return };
        for (index, stride) in local_access.dynamic_indices.iter().rev().zip([1, 1 << 16]) {
            self.emit_index(writer, IndexOperand::Dynamic(*index), u32::MAX, stride);
        }
        self.record_site(
            writer,
            SiteKind::Assign { name, function_name: function, is_parameter: false },
            span,
            0,
            &[value],
        );
    }

    /// Emits a bounds check of `index` into a thread-local array. `record_access` checks storage and workgroup indices.
    fn emit_local_index_check(
        &mut self,
        writer: &mut FunctionWriter,
        base: Handle<Expression>,
        index: Handle<Expression>,
        span: Span,
    ) {
        let element_count = match self.pointer_resolver.get_pointee_type(&writer.expression_types[base.index()]) {
            TypeInner::Array { size: ArraySize::Constant(element_count), .. } => element_count.get(),
            TypeInner::Vector { size, .. } | TypeInner::Matrix { columns: size, .. } => size as u32,
            _ => return,
        };
        let Some(local_access) =
            self.pointer_resolver.resolve_local_access(writer.function, &writer.expression_types, base)
        else {
            return;
        };
        let name =
            self.shader.get_source_name(&local_access.name).unwrap_or("an array".to_owned()).replace("[]", "[…]");
        self.emit_index(writer, IndexOperand::Dynamic(index), element_count, 1);
        self.record_site(writer, SiteKind::LocalIndex { name, element_count }, span, 0, &[]);
    }

    pub(super) fn emit_index(
        &mut self,
        writer: &mut FunctionWriter,
        index: IndexOperand,
        element_count: u32,
        stride: u32,
    ) {
        let index = match index {
            IndexOperand::Constant(value) => writer.emit_literal(value),
            IndexOperand::Dynamic(expr) => {
                let unsigned = Expression::As { expr, kind: naga::ScalarKind::Uint, convert: Some(4) };
                writer.emit_expression(unsigned)
            }
        };
        let arguments = vec![index, writer.emit_literal(element_count), writer.emit_literal(stride)];
        writer.emit_call(self.recorder_functions.add_index_function, arguments);
    }

    /// Adds a site and emits the call that records it. The site's `value_layout` describes `values[0]`.
    pub(super) fn record_site(
        &mut self,
        writer: &mut FunctionWriter,
        kind: SiteKind,
        span: Span,
        offset: u32,
        values: &[Handle<Expression>],
    ) {
        let event_filter = match (&kind, self.recording_level) {
            (_, RecordingLevel::LoopsOnly) => return,
            (SiteKind::Assign { .. } | SiteKind::Branch(_), RecordingLevel::Full) => 0,
            (SiteKind::Assign { .. } | SiteKind::Branch(_), _) => return,
            (SiteKind::Access(_) | SiteKind::Barrier { .. } | SiteKind::Fault(_), _) => 1,
            (SiteKind::LocalIndex { .. }, _) => 2,
        };
        let (types, expressions) = (self.pointer_resolver.types, &mut writer.function.expressions);
        let mut packer = ValuePacker {
            types,
            expressions,
            block: &mut writer.block,
            layout: ValueLayout::default(),
            words: Vec::new(),
        };
        let mut layout = None;
        for value in values {
            packer.add_value(*value, &writer.expression_types[value.index()]);
            if values.len() == 1 {
                packer.add_wide_integer_halves(*value, &writer.expression_types[value.index()]);
            }
            layout.get_or_insert_with(|| packer.layout.clone());
        }
        let mut components = packer.words;
        components.resize(4, writer.emit_literal(0));
        let values =
            writer.emit_expression(Expression::Compose { ty: self.recorder_functions.values_type, components });
        let arguments = vec![
            writer.emit_literal(self.sites.len() as u32),
            writer.emit_literal(offset),
            values,
            writer.emit_literal(event_filter),
        ];
        let record = self.allocate_record_function(writer);
        writer.emit_call(record, arguments);
        self.sites.push(TraceSite {
            line: self.shader.get_span_source_line(span),
            kind,
            value_layout: layout.unwrap_or_default(),
        });
    }

    fn record_unsupported_operation(&mut self, span: Span, description: &str) {
        self.coverage_notes
            .push(format!("Line {}: {description} is not recorded.", self.shader.get_span_source_line(span)));
    }
}

/// Returns the operation of `function`, and its comparand if it is a compare-and-exchange.
fn convert_atomic_function(function: AtomicFunction) -> (AtomicOperation, Option<Handle<Expression>>) {
    let operation = match function {
        AtomicFunction::Add => AtomicOperation::Add,
        AtomicFunction::Subtract => AtomicOperation::Subtract,
        AtomicFunction::And => AtomicOperation::And,
        AtomicFunction::InclusiveOr => AtomicOperation::Or,
        AtomicFunction::ExclusiveOr => AtomicOperation::Xor,
        AtomicFunction::Min => AtomicOperation::Min,
        AtomicFunction::Max => AtomicOperation::Max,
        AtomicFunction::Exchange { compare: None } => AtomicOperation::Exchange,
        AtomicFunction::Exchange { compare } => return (AtomicOperation::CompareExchange, compare),
    };
    (operation, None)
}
