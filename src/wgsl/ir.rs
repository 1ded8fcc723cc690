//! Helpers for traversing and building naga IR.

use std::collections::HashMap;
use std::ops::Range;

use naga::valid::{Capabilities, ModuleInfo, ValidationFlags, Validator};
use naga::{
    AddressSpace, Arena, Binding, Block, BuiltIn, Expression, Function, GlobalVariable, Handle, Module, Span,
    Statement, TypeInner,
};

use crate::base::{Error, Result};

/// Returns the expression types and global uses of `module`, which must be valid.
pub fn analyze_module(module: &Module) -> Result<ModuleInfo> {
    let mut validator = Validator::new(ValidationFlags::empty(), Capabilities::all());
    validator.validate(module).map_err(|cause| Error::Internal(cause.to_string()))
}

/// Returns the blocks directly nested in `statement`.
pub fn get_child_blocks_mut(statement: &mut Statement) -> Vec<&mut Block> {
    match statement {
        Statement::Block(inner) => vec![inner],
        Statement::If { accept, reject, .. } => vec![accept, reject],
        Statement::Switch { cases, .. } => cases.iter_mut().map(|case| &mut case.body).collect(),
        Statement::Loop { body, continuing, .. } => vec![body, continuing],
        _ => Vec::new(),
    }
}

/// Returns all statements of `block`, including nested ones.
pub fn collect_statements(block: &Block) -> Vec<&Statement> {
    let mut statements: Vec<&Statement> = block.iter().collect();
    let mut index = 0;
    while let Some(statement) = statements.get(index) {
        match statement {
            Statement::Block(inner) => statements.extend(inner.iter()),
            Statement::If { accept, reject, .. } => statements.extend(accept.iter().chain(reject.iter())),
            Statement::Switch { cases, .. } => statements.extend(cases.iter().flat_map(|case| case.body.iter())),
            Statement::Loop { body, continuing, .. } => statements.extend(body.iter().chain(continuing.iter())),
            _ => {}
        }
        index += 1;
    }
    statements
}

/// Iterates over the functions of `module`, including entry points.
pub fn iter_functions(module: &Module) -> impl Iterator<Item = &Function> {
    let entry_functions = module.entry_points.iter().map(|entry| &entry.function);
    module.functions.iter().map(|(_, function)| function).chain(entry_functions)
}

/// Iterates mutably over the functions of `module`, including entry points.
pub fn iter_functions_mut(module: &mut Module) -> impl Iterator<Item = &mut Function> {
    let entry_functions = module.entry_points.iter_mut().map(|entry| &mut entry.function);
    module.functions.iter_mut().map(|(_, function)| function).chain(entry_functions)
}

/// Moves the functions that match `should_move` to the front of the arena, since naga requires a callee to precede its
/// callers. Returns a map from old to new handles.
pub fn hoist_functions(
    module: &mut Module,
    should_move: impl Fn(Handle<Function>, Span) -> bool,
) -> HashMap<Handle<Function>, Handle<Function>> {
    fn remap_calls(block: &mut Block, new_handles: &HashMap<Handle<Function>, Handle<Function>>) {
        for statement in block.iter_mut() {
            if let Statement::Call { function, .. } = statement {
                *function = new_handles[function];
            }
            for inner in get_child_blocks_mut(statement) {
                remap_calls(inner, new_handles);
            }
        }
    }
    let mut functions: Vec<_> = module.functions.drain().collect();
    functions.sort_by_key(|(handle, _, span)| !should_move(*handle, *span));
    let mut new_handles = HashMap::new();
    for (old_handle, function, span) in functions {
        new_handles.insert(old_handle, module.functions.append(function, span));
    }
    for function in iter_functions_mut(module) {
        remap_calls(&mut function.body, &new_handles);
        for (_, expression) in function.expressions.iter_mut() {
            if let Expression::CallResult(callee) = expression {
                *callee = new_handles[callee];
            }
        }
    }
    new_handles
}

/// Appends `expression`, and adds an `Emit` statement to `block` unless the expression is pre-emitted.
pub fn emit_expression(
    expressions: &mut Arena<Expression>,
    expression: Expression,
    block: &mut Block,
) -> Handle<Expression> {
    let needs_pre_emit = expression.needs_pre_emit();
    let handle = expressions.append(expression, Span::UNDEFINED);
    if !needs_pre_emit {
        block.push(Statement::Emit(naga::Range::new_from_bounds(handle, handle)), Span::UNDEFINED);
    }
    handle
}

/// Appends a `u32` literal with `value` to `expressions`.
pub fn append_u32_literal(expressions: &mut Arena<Expression>, value: u32) -> Handle<Expression> {
    expressions.append(Expression::Literal(naga::Literal::U32(value)), Span::UNDEFINED)
}

/// Returns the global variable that `pointer` points into, and the byte range of it that `pointer` can access.
pub fn resolve_pointer(
    module: &Module,
    function: &Function,
    pointer: Handle<Expression>,
) -> Option<(Handle<GlobalVariable>, Range<u32>)> {
    let (mut indices, mut current) = (Vec::new(), pointer);
    let global = loop {
        let (base, index) = match function.expressions[current] {
            Expression::Access { base, .. } => (base, None),
            Expression::AccessIndex { base, index } => (base, Some(index)),
            Expression::GlobalVariable(global) => break global,
            _ => return None,
        };
        indices.push(index);
        current = base;
    };
    let (mut inner, mut start) = (module.types[module.global_variables[global].ty].inner.clone(), 0u32);
    for index in indices.into_iter().rev().map_while(|index| index) {
        let (offset, member_type) = match &inner {
            TypeInner::Struct { members, .. } => {
                let member = members.get(index as usize)?;
                (member.offset, module.types[member.ty].inner.clone())
            }
            TypeInner::Vector { scalar, .. } => (index * u32::from(scalar.width), TypeInner::Scalar(*scalar)),
            _ => break,
        };
        (inner, start) = (member_type, start + offset);
    }
    let bytes = match inner {
        TypeInner::Array { size: naga::ArraySize::Dynamic | naga::ArraySize::Pending(_), .. } => u32::MAX,
        _ => inner.size(module.to_ctx()),
    };
    Some((global, start..start.saturating_add(bytes)))
}

/// Returns an expression for the entry point's `builtin` input. Reuses an existing argument, since a builtin may be
/// declared only once.
pub fn get_or_add_builtin_input(
    function: &mut Function,
    types: &naga::UniqueArena<naga::Type>,
    builtin: BuiltIn,
    ty: Handle<naga::Type>,
    block: &mut Block,
) -> Handle<Expression> {
    let binding = Some(Binding::BuiltIn(builtin));
    let existing =
        function.arguments.iter().enumerate().find_map(|(argument_index, argument)| match &types[argument.ty].inner {
            TypeInner::Struct { members, .. } => {
                Some((argument_index, Some(members.iter().position(|member| member.binding == binding)?)))
            }
            _ => (argument.binding == binding).then_some((argument_index, None)),
        });
    let (argument_index, member) = existing.unwrap_or_else(|| {
        function.arguments.push(naga::FunctionArgument { name: None, ty, binding });
        (function.arguments.len() - 1, None)
    });
    let base = function.expressions.append(Expression::FunctionArgument(argument_index as u32), Span::UNDEFINED);
    member.map_or(base, |index| {
        emit_expression(&mut function.expressions, Expression::AccessIndex { base, index: index as u32 }, block)
    })
}

/// Returns the handle of the unnamed type `inner`, inserting it into `module` if absent.
pub fn add_type(module: &mut Module, inner: TypeInner) -> Handle<naga::Type> {
    module.types.insert(naga::Type { name: None, inner }, Span::UNDEFINED)
}

/// Declares a global variable without a resource binding.
pub fn add_global(
    module: &mut Module,
    name: &str,
    space: AddressSpace,
    ty: Handle<naga::Type>,
) -> Handle<GlobalVariable> {
    let memory_decorations = naga::MemoryDecorations::empty();
    let global =
        GlobalVariable { name: Some(name.to_owned()), space, binding: None, ty, init: None, memory_decorations };
    module.global_variables.append(global, Span::UNDEFINED)
}

/// Inserts `prologue` at the start of `function`'s body.
pub fn prepend_statements(function: &mut Function, mut prologue: Block) {
    prologue.append(&mut function.body);
    function.body = prologue;
}
