//! IR rewrites applied to every kernel: a grid can be dispatched in chunks, and `arrayLength` excludes the redzone.

use std::collections::BTreeMap;
use std::num::NonZeroU32;
use std::sync::Arc;

use naga::{
    AddressSpace, ArraySize, BinaryOperator, Binding, Block, BuiltIn, EntryPoint, Expression, Function, FunctionResult,
    GlobalVariable, Handle, Module, ResourceBinding, Scalar, Span, Statement, SwizzleComponent, Type, TypeInner,
    VectorSize,
};

use crate::base::{Error, Result};
use crate::plan::{CHUNK_BINDING, format_chunked_entry_point_name};
use crate::wgsl::ir::{self, add_type};
use crate::wgsl::shader::Shader;

/// The binding of the uniform that holds each array's length, excluding its redzone.
pub const LENGTHS_BINDING: u32 = 1;
/// The number of `vec4u` elements in the lengths uniform.
pub const LENGTH_VECTOR_COUNT: u32 = 16;
pub const FIRST_FREE_BINDING: u32 = 2;
/// Maximum number of bindings that a kernel may declare. One more is reserved for the inspector's trace buffer.
pub const MAX_BINDINGS: u32 = 4 * LENGTH_VECTOR_COUNT - FIRST_FREE_BINDING - 1;

/// Returns the executable module for the specialized `shader`.
pub fn rewrite_shader(shader: &Shader) -> Result<Arc<Module>> {
    let mut module = shader.module.clone();
    rewrite_array_lengths(&mut module);
    let chunk_uniform = add_uniform(&mut module, CHUNK_BINDING, 2);
    for entry_point in module.entry_points.clone() {
        add_chunked_entry_point(&mut module, entry_point, chunk_uniform);
    }
    let validated = Shader::validate_module(shader.source.clone(), module, shader.source_map.clone());
    Ok(validated.map_err(|cause| Error::Internal(format!("the rewritten kernel is invalid: {cause}")))?.module.into())
}

/// Declares a uniform of type `array<vec4u, vector_count>` at `binding`.
fn add_uniform(module: &mut Module, binding: u32, vector_count: u32) -> Handle<GlobalVariable> {
    let base = add_type(module, TypeInner::Vector { size: VectorSize::Quad, scalar: Scalar::U32 });
    let size = ArraySize::Constant(NonZeroU32::new(vector_count).unwrap_or(NonZeroU32::MIN));
    let ty = add_type(module, TypeInner::Array { base, size, stride: 16 });
    let uniform = ir::add_global(module, &format!("gpulab_uniform_{binding}"), AddressSpace::Uniform, ty);
    module.global_variables[uniform].binding = Some(ResourceBinding { group: 0, binding });
    uniform
}

fn emit_body_expression(function: &mut Function, expression: Expression) -> Handle<Expression> {
    ir::emit_expression(&mut function.expressions, expression, &mut function.body)
}

fn load_vector(function: &mut Function, uniform: Handle<GlobalVariable>, index: u32) -> Handle<Expression> {
    let base = emit_body_expression(function, Expression::GlobalVariable(uniform));
    let pointer = emit_body_expression(function, Expression::AccessIndex { base, index });
    emit_body_expression(function, Expression::Load { pointer })
}

/// Adds a wrapper entry point that calls `entry_point` with the builtin values of the full grid. naga expressions
/// cannot refer forward, so the builtins cannot be replaced in place. An unchunked dispatch uses the original entry
/// point, with no overhead.
fn add_chunked_entry_point(module: &mut Module, mut entry_point: EntryPoint, chunk_uniform: Handle<GlobalVariable>) {
    let vec3u = add_type(module, TypeInner::Vector { size: VectorSize::Tri, scalar: Scalar::U32 });
    entry_point.name = format_chunked_entry_point_name(&entry_point.name);
    let wrapper = Function {
        name: entry_point.function.name.clone(),
        arguments: entry_point.function.arguments.clone(),
        ..Function::default()
    };
    let mut original = std::mem::replace(&mut entry_point.function, wrapper);
    for argument in &mut original.arguments {
        argument.binding = None;
    }
    let original = module.functions.append(original, Span::UNDEFINED);

    let (wrapper, workgroup_size) = (&mut entry_point.function, entry_point.workgroup_size);
    let adjust_builtin = |wrapper: &mut Function, value, binding: &Option<Binding>| match binding {
        Some(Binding::BuiltIn(builtin)) => {
            emit_full_grid_builtin(wrapper, value, *builtin, chunk_uniform, (workgroup_size, vec3u))
        }
        _ => value,
    };
    let mut arguments = Vec::new();
    for (argument_index, argument) in (0..).zip(wrapper.arguments.clone()) {
        let value = emit_body_expression(wrapper, Expression::FunctionArgument(argument_index));
        arguments.push(match &module.types[argument.ty].inner {
            TypeInner::Struct { members, .. } => {
                let mut components = Vec::new();
                for (index, member) in (0..).zip(members) {
                    let component = emit_body_expression(wrapper, Expression::AccessIndex { base: value, index });
                    components.push(adjust_builtin(wrapper, component, &member.binding));
                }
                emit_body_expression(wrapper, Expression::Compose { ty: argument.ty, components })
            }
            _ => adjust_builtin(wrapper, value, &argument.binding),
        });
    }
    wrapper.body.push(Statement::Call { function: original, arguments, result: None }, Span::UNDEFINED);
    wrapper.body.push(Statement::Return { value: None }, Span::UNDEFINED);
    module.entry_points.push(entry_point);
}

/// Emits the value of `builtin` relative to the full grid, from its chunk-relative `value`.
fn emit_full_grid_builtin(
    function: &mut Function,
    value: Handle<Expression>,
    builtin: BuiltIn,
    chunk_uniform: Handle<GlobalVariable>,
    (workgroup_size, vec3u): ([u32; 3], Handle<Type>),
) -> Handle<Expression> {
    use SwizzleComponent::{X, Y, Z};
    let load_chunk_vector = |function: &mut Function, index| {
        let vector = load_vector(function, chunk_uniform, index);
        emit_body_expression(function, Expression::Swizzle { size: VectorSize::Tri, vector, pattern: [X, Y, Z, X] })
    };
    let offset = match builtin {
        BuiltIn::NumWorkGroups => return load_chunk_vector(function, 1),
        BuiltIn::WorkGroupId => load_chunk_vector(function, 0),
        BuiltIn::GlobalInvocationId => {
            let left = load_chunk_vector(function, 0);
            let components =
                workgroup_size.map(|dimension| ir::append_u32_literal(&mut function.expressions, dimension)).into();
            let right = emit_body_expression(function, Expression::Compose { ty: vec3u, components });
            emit_body_expression(function, Expression::Binary { op: BinaryOperator::Multiply, left, right })
        }
        _ => return value,
    };
    emit_body_expression(function, Expression::Binary { op: BinaryOperator::Add, left: value, right: offset })
}

/// Maps each `arrayLength` expression of `function` to the binding of its array.
fn find_length_queries(module: &Module, function: &Function) -> BTreeMap<Handle<Expression>, u32> {
    let query = |(handle, expression): (_, &Expression)| match expression {
        Expression::ArrayLength(pointer) => {
            let (global, _) = ir::resolve_pointer(module, function, *pointer)?;
            Some((handle, module.global_variables[global].binding?.binding))
        }
        _ => None,
    };
    function.expressions.iter().filter_map(query).collect()
}

/// Replaces each `arrayLength` with a call that reads the lengths uniform. A `CallResult` has no operands, so it needs
/// no forward reference.
fn rewrite_array_lengths(module: &mut Module) {
    let find_all_queries = |module: &Module| {
        ir::iter_functions(module).map(|function| find_length_queries(module, function)).collect::<Vec<_>>()
    };
    let mut bindings: Vec<u32> = find_all_queries(module).iter().flat_map(BTreeMap::values).copied().collect();
    bindings.sort_unstable();
    bindings.dedup();
    if bindings.is_empty() {
        return;
    }
    let lengths = add_uniform(module, LENGTHS_BINDING, LENGTH_VECTOR_COUNT);
    let result = FunctionResult { ty: add_type(module, TypeInner::Scalar(Scalar::U32)), binding: None };
    let mut getters = BTreeMap::new();
    for binding in bindings {
        let mut getter = Function { result: Some(result.clone()), ..Function::default() };
        let base = load_vector(&mut getter, lengths, binding / 4);
        let length = emit_body_expression(&mut getter, Expression::AccessIndex { base, index: binding % 4 });
        getter.body.push(Statement::Return { value: Some(length) }, Span::UNDEFINED);
        getters.insert(binding, module.functions.append(getter, Span::UNDEFINED));
    }
    let new_handles = ir::hoist_functions(module, |handle, _| getters.values().any(|getter| *getter == handle));

    let queries = find_all_queries(module);
    for (function, queries) in ir::iter_functions_mut(module).zip(queries) {
        let calls: BTreeMap<_, _> =
            queries.into_iter().map(|(query, binding)| (query, new_handles[&getters[&binding]])).collect();
        for (query, getter) in &calls {
            function.expressions[*query] = Expression::CallResult(*getter);
        }
        insert_getter_calls(&mut function.body, &calls);
    }
}

/// Replaces the `Emit` of each expression in `calls` with a call to the mapped function.
fn insert_getter_calls(block: &mut Block, calls: &BTreeMap<Handle<Expression>, Handle<Function>>) {
    for (mut statement, span) in std::mem::take(block).span_into_iter() {
        for inner in ir::get_child_blocks_mut(&mut statement) {
            insert_getter_calls(inner, calls);
        }
        let Statement::Emit(range) = statement else {
            block.push(statement, span);
            continue;
        };
        for handle in range {
            let statement = match calls.get(&handle) {
                Some(function) => Statement::Call { function: *function, arguments: Vec::new(), result: Some(handle) },
                None => Statement::Emit(naga::Range::new_from_bounds(handle, handle)),
            };
            block.push(statement, span);
        }
    }
}
