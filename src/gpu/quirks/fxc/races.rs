//! Works around FXC's race check, which rejects a store that all threads might make to one address, even an unreachable
//! one. FXC accepts thread-dependent stores, so each store is wrapped in a thread-dependent condition that is always
//! true.

use std::collections::HashSet;

use naga::valid::{FunctionInfo, ModuleInfo};
use naga::{
    AddressSpace, Arena, BinaryOperator, Block, BuiltIn, Expression, Function, GlobalVariable, Handle, Module, Scalar,
    Span, Statement, Type, TypeInner, UnaryOperator, UniqueArena, VectorSize,
};

use crate::wgsl::ir::{self, emit_expression};

pub(super) fn guard_shared_stores(module: &mut Module, info: &ModuleInfo) {
    let ty = ir::add_type(module, TypeInner::Scalar(Scalar::BOOL));
    let u32_type = ir::add_type(module, TypeInner::Scalar(Scalar::U32));
    let vec3u_type = ir::add_type(module, TypeInner::Vector { size: VectorSize::Tri, scalar: Scalar::U32 });
    let always_true_global = ir::add_global(module, "gpulab_always", AddressSpace::Private, ty);
    for (handle, function) in module.functions.iter_mut() {
        rewrite_function(function, &info[handle], &module.types, always_true_global);
    }
    for (entry_index, entry) in module.entry_points.iter_mut().enumerate() {
        let (function, mut prologue) = (&mut entry.function, Block::new());
        rewrite_function(function, info.get_entry_point(entry_index), &module.types, always_true_global);
        // Emits `gpulab_always = local_invocation_index != ~num_workgroups.z`.
        let left = ir::get_or_add_builtin_input(
            function,
            &module.types,
            BuiltIn::LocalInvocationIndex,
            u32_type,
            &mut prologue,
        );
        let base =
            ir::get_or_add_builtin_input(function, &module.types, BuiltIn::NumWorkGroups, vec3u_type, &mut prologue);
        let mut emit = |expression| emit_expression(&mut function.expressions, expression, &mut prologue);
        let expr = emit(Expression::AccessIndex { base, index: 2 });
        let right = emit(Expression::Unary { op: UnaryOperator::BitwiseNot, expr });
        let value = emit(Expression::Binary { op: BinaryOperator::NotEqual, left, right });
        let pointer = emit(Expression::GlobalVariable(always_true_global));
        prologue.push(Statement::Store { pointer, value }, Span::UNDEFINED);
        ir::prepend_statements(function, prologue);
    }
}

fn rewrite_function(
    function: &mut Function,
    info: &FunctionInfo,
    types: &UniqueArena<Type>,
    always_true_global: Handle<GlobalVariable>,
) {
    let is_shared = |pointer: &Handle<Expression>| {
        let space = info[*pointer].ty.inner_with(types).pointer_space();
        matches!(space, Some(AddressSpace::Storage { .. } | AddressSpace::WorkGroup))
    };
    let shared_pointers = function.expressions.iter().map(|(handle, _)| handle).filter(is_shared).collect();
    guard_block_stores(&mut function.body, &mut function.expressions, &shared_pointers, always_true_global);
}

fn guard_block_stores(
    block: &mut Block,
    expressions: &mut Arena<Expression>,
    shared_pointers: &HashSet<Handle<Expression>>,
    always_true_global: Handle<GlobalVariable>,
) {
    for (mut statement, span) in std::mem::take(block).span_into_iter() {
        for inner in ir::get_child_blocks_mut(&mut statement) {
            guard_block_stores(inner, expressions, shared_pointers, always_true_global);
        }
        if matches!(statement, Statement::Store { pointer, .. } if shared_pointers.contains(&pointer)) {
            let pointer = emit_expression(expressions, Expression::GlobalVariable(always_true_global), block);
            let condition = emit_expression(expressions, Expression::Load { pointer }, block);
            statement = Statement::If { condition, accept: Block::from_vec(vec![statement]), reject: Block::new() };
        }
        block.push(statement, span);
    }
}
