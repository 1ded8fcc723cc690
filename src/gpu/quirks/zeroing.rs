//! Zero-initializes workgroup memory with a loop distributed across the threads. naga uses one array assignment, which
//! DirectX's compilers unroll: DXC takes seconds, and FXC up to a minute.

use std::collections::HashMap;

use naga::proc::IndexableLength;
use naga::{
    AddressSpace, Barrier, BinaryOperator, Block, BuiltIn, Expression, Function, Handle, Literal, LocalVariable,
    Module, Scalar, Span, Statement, Type, TypeInner, UniqueArena,
};

use crate::base::Result;
use crate::wgsl::ir::{self, append_u32_literal, emit_expression};

pub(crate) fn add_zeroing_loops(module: &mut Module) -> Result<()> {
    let info = ir::analyze_module(module)?;
    let counter_type = ir::add_type(module, TypeInner::Scalar(Scalar::U32));
    let mut array_lengths = HashMap::new();
    for (handle, ty) in module.types.iter() {
        // The array length may be an override expression, so resolve it.
        if let TypeInner::Array { size, .. } = ty.inner
            && let Ok(IndexableLength::Known(count)) = size.resolve(module.to_ctx())
        {
            array_lengths.insert(handle, count);
        }
    }
    for (entry_index, entry) in module.entry_points.iter_mut().enumerate() {
        let uses = info.get_entry_point(entry_index);
        let globals = module.global_variables.iter();
        let used_globals: Vec<_> = globals
            .filter(|(handle, global)| global.space == AddressSpace::WorkGroup && !uses[*handle].is_empty())
            .collect();
        if used_globals.is_empty() {
            continue;
        }
        let (function, mut prologue) = (&mut entry.function, Block::new());
        let thread_index = ir::get_or_add_builtin_input(
            function,
            &module.types,
            BuiltIn::LocalInvocationIndex,
            counter_type,
            &mut prologue,
        );
        let thread_group = ZeroingThreads { thread_index, thread_count: entry.workgroup_size.iter().product() };
        let mut emitter =
            ZeroingEmitter { function, types: &module.types, array_lengths: &array_lengths, counter_type };
        for (handle, global) in used_globals {
            let pointer = emitter.emit_expression(Expression::GlobalVariable(handle), &mut prologue);
            emitter.emit_zero_initialization(pointer, global.ty, Some(thread_group), &mut prologue);
        }
        prologue.push(Statement::ControlBarrier(Barrier::WORK_GROUP), Span::UNDEFINED);
        ir::prepend_statements(function, prologue);
    }
    Ok(())
}

/// The index and count of the threads that cooperatively zero a variable.
#[derive(Clone, Copy)]
struct ZeroingThreads {
    thread_index: Handle<Expression>,
    thread_count: u32,
}

struct ZeroingEmitter<'a> {
    function: &'a mut Function,
    types: &'a UniqueArena<Type>,
    array_lengths: &'a HashMap<Handle<Type>, u32>,
    counter_type: Handle<Type>,
}

impl ZeroingEmitter<'_> {
    fn emit_expression(&mut self, expression: Expression, block: &mut Block) -> Handle<Expression> {
        emit_expression(&mut self.function.expressions, expression, block)
    }

    fn emit_literal_operation(
        &mut self,
        left: Handle<Expression>,
        op: BinaryOperator,
        number: u32,
        block: &mut Block,
    ) -> Handle<Expression> {
        let right = append_u32_literal(&mut self.function.expressions, number);
        self.emit_expression(Expression::Binary { op, left, right }, block)
    }

    /// Emits code that zeroes the pointee of `pointer`. If `thread_group` is `None`, a single thread executes that
    /// code.
    fn emit_zero_initialization(
        &mut self,
        pointer: Handle<Expression>,
        ty: Handle<Type>,
        thread_group: Option<ZeroingThreads>,
        block: &mut Block,
    ) {
        match (&self.types[ty].inner, thread_group) {
            (TypeInner::Array { base, .. }, _) => {
                self.emit_zeroing_loop(pointer, *base, self.array_lengths[&ty], thread_group, block)
            }
            (TypeInner::Struct { members, .. }, _) => {
                for (index, member) in (0..).zip(members) {
                    let pointer = self.emit_expression(Expression::AccessIndex { base: pointer, index }, block);
                    self.emit_zero_initialization(pointer, member.ty, thread_group, block);
                }
            }
            (_, Some(thread_group)) => {
                let (condition, mut accept) = (
                    self.emit_literal_operation(thread_group.thread_index, BinaryOperator::Equal, 0, block),
                    Block::new(),
                );
                self.emit_zero_initialization(pointer, ty, None, &mut accept);
                block.push(Statement::If { condition, accept, reject: Block::new() }, Span::UNDEFINED);
            }
            (inner, None) => {
                // Atomic types have no `ZeroValue`, so use a zero literal of the scalar type.
                let scalar_zero = if let TypeInner::Atomic(scalar) = inner { Literal::zero(*scalar) } else { None };
                let value =
                    self.emit_expression(scalar_zero.map_or(Expression::ZeroValue(ty), Expression::Literal), block);
                block.push(Statement::Store { pointer, value }, Span::UNDEFINED);
            }
        }
    }

    /// Emits `for (var i = thread_index; i < count; i += thread_count) { zero(array[i]); }`.
    fn emit_zeroing_loop(
        &mut self,
        array: Handle<Expression>,
        element: Handle<Type>,
        count: u32,
        thread_group: Option<ZeroingThreads>,
        block: &mut Block,
    ) {
        let ZeroingThreads { thread_index, thread_count } = thread_group.unwrap_or(ZeroingThreads {
            thread_index: append_u32_literal(&mut self.function.expressions, 0),
            thread_count: 1,
        });
        let variable = LocalVariable { name: None, ty: self.counter_type, init: None };
        let variable = self.function.local_variables.append(variable, Span::UNDEFINED);
        let counter = self.emit_expression(Expression::LocalVariable(variable), block);
        block.push(Statement::Store { pointer: counter, value: thread_index }, Span::UNDEFINED);

        let mut body = Block::new();
        let index = self.emit_expression(Expression::Load { pointer: counter }, &mut body);
        let condition = self.emit_literal_operation(index, BinaryOperator::GreaterEqual, count, &mut body);
        let accept = Block::from_vec(vec![Statement::Break]);
        body.push(Statement::If { condition, accept, reject: Block::new() }, Span::UNDEFINED);
        let pointer = self.emit_expression(Expression::Access { base: array, index }, &mut body);
        self.emit_zero_initialization(pointer, element, None, &mut body);
        let value = self.emit_literal_operation(index, BinaryOperator::Add, thread_count, &mut body);
        body.push(Statement::Store { pointer: counter, value }, Span::UNDEFINED);
        block.push(Statement::Loop { body, continuing: Block::new(), break_if: None }, Span::UNDEFINED);
    }
}
