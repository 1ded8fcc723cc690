//! Works around FXC's lack of stores to a dynamically indexed vector component or matrix column: `v[i] = x` becomes a
//! `switch` on `i`, with a constant index in each case.

use std::collections::HashMap;

use naga::valid::{FunctionInfo, ModuleInfo};
use naga::{
    AddressSpace, Arena, Block, Expression, Function, Handle, Module, ScalarKind, Span, Statement, SwitchCase,
    SwitchValue, Type, TypeInner, UniqueArena,
};

use crate::wgsl::ir::{self, emit_expression};

pub(super) fn rewrite_dynamic_stores(module: &mut Module, info: &ModuleInfo) {
    for (handle, function) in module.functions.iter_mut() {
        rewrite_function(function, &info[handle], &module.types);
    }
    for (index, entry) in module.entry_points.iter_mut().enumerate() {
        rewrite_function(&mut entry.function, info.get_entry_point(index), &module.types);
    }
}

fn rewrite_function(function: &mut Function, info: &FunctionInfo, types: &UniqueArena<Type>) {
    let mut component_counts = HashMap::new();
    for (handle, expression) in function.expressions.iter() {
        if let Expression::Access { base, .. } = *expression
            && let Some(count) = count_components(info[base].ty.inner_with(types), types)
        {
            component_counts.insert(handle, count);
        }
    }
    DynamicStoreRewriter { expressions: &mut function.expressions, component_counts }.rewrite_block(&mut function.body);
}

/// Returns the component or column count of `pointer`'s pointee. `None` for storage buffers, where FXC supports dynamic
/// indices.
fn count_components(pointer: &TypeInner, types: &UniqueArena<Type>) -> Option<u32> {
    if matches!(pointer.pointer_space()?, AddressSpace::Storage { .. }) {
        return None;
    }
    match *pointer.pointer_base_type()?.inner_with(types) {
        TypeInner::Vector { size, .. } | TypeInner::Matrix { columns: size, .. } => Some(size as u32),
        _ => None,
    }
}

struct DynamicStoreRewriter<'a> {
    expressions: &'a mut Arena<Expression>,
    /// Maps each access that FXC cannot store through to the component count of its base.
    component_counts: HashMap<Handle<Expression>, u32>,
}

impl DynamicStoreRewriter<'_> {
    fn rewrite_block(&mut self, block: &mut Block) {
        for (mut statement, span) in std::mem::take(block).span_into_iter() {
            for inner in ir::get_child_blocks_mut(&mut statement) {
                self.rewrite_block(inner);
            }
            let Statement::Store { pointer, value } = statement else {
                block.push(statement, span);
                continue;
            };
            // The access chain has at most two levels: a matrix column, then a component of it.
            let column = self.get_access_base(pointer).filter(|base| self.component_counts.contains_key(base));
            let accesses: Vec<_> = column.into_iter().chain([pointer]).collect();
            match self.get_access_base(accesses[0]).filter(|_| self.component_counts.contains_key(&accesses[0])) {
                Some(base) => self.emit_store(base, &accesses, value, block),
                None => block.push(statement, span),
            }
        }
    }

    fn get_access_base(&self, pointer: Handle<Expression>) -> Option<Handle<Expression>> {
        match self.expressions[pointer] {
            Expression::Access { base, .. } | Expression::AccessIndex { base, .. } => Some(base),
            _ => None,
        }
    }

    /// Emits a store of `value` through the access chain `accesses`, starting at `base`.
    fn emit_store(
        &mut self,
        base: Handle<Expression>,
        accesses: &[Handle<Expression>],
        value: Handle<Expression>,
        block: &mut Block,
    ) {
        let Some((access, remaining_accesses)) = accesses.split_first() else {
            return block.push(Statement::Store { pointer: base, value }, Span::UNDEFINED);
        };
        match self.expressions[*access] {
            Expression::Access { index: expr, .. } => {
                let selector = emit_expression(
                    self.expressions,
                    Expression::As { expr, kind: ScalarKind::Uint, convert: Some(4) },
                    block,
                );
                let (count, mut cases) = (self.component_counts[access], Vec::new());
                for index in 0..count {
                    let mut body = Block::new();
                    let pointer = emit_expression(self.expressions, Expression::AccessIndex { base, index }, &mut body);
                    self.emit_store(pointer, remaining_accesses, value, &mut body);
                    // The default case clamps an out-of-range index, matching wgpu's bounds policy.
                    let value = if index + 1 == count { SwitchValue::Default } else { SwitchValue::U32(index) };
                    cases.push(SwitchCase { value, body, fall_through: false });
                }
                block.push(Statement::Switch { selector, cases }, Span::UNDEFINED);
            }
            Expression::AccessIndex { index, .. } => {
                let pointer = emit_expression(self.expressions, Expression::AccessIndex { base, index }, block);
                self.emit_store(pointer, remaining_accesses, value, block);
            }
            _ => {}
        }
    }
}
