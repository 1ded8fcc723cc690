//! Plans CUDA kernels that no host function launches, by translating them and planning the WGSL.

use std::sync::Arc;

use super::builder::{self, ArgumentMatching, PlanBuilder, ScriptScalar};
use super::script::{self, LaunchScript, ScriptOrigin};
use super::{ArraySource, ChunkBudget, Language, LaunchContext, LaunchOptions, LaunchPlan, inferred};
use crate::base::error::bail_launch;
use crate::base::remedy::SHARED_BYTES_PARAMETER;
use crate::base::{Error, Extent, Result};
use crate::cuda::{
    BlockConfiguration, CudaParameterKind, CudaSource, ProgramArgument, ProgramLaunch, TranslationUnit,
    WgslTranslation, is_bounded_argument, is_bounded_grid,
};
use crate::plan::{ArrayLayout, Capabilities, compute_volume};

/// Returns the block size and dynamic shared memory size that `options` specifies or that the file implies.
pub(super) fn resolve_block_configuration(
    source: &CudaSource,
    unit: &TranslationUnit,
    options: &LaunchOptions,
) -> Result<BlockConfiguration> {
    let shared_bytes = match options.parameters.get(SHARED_BYTES_PARAMETER) {
        Some(bytes) => bytes as u32,
        None if unit.needs_shared_bytes() => {
            return Err(Error::MissingParameters(vec![SHARED_BYTES_PARAMETER.to_owned()]));
        }
        None => 0,
    };
    let block_size = options.workgroup_size.or_else(|| source.get_inferred_block_size(options.entry_point.as_deref()));
    let [x, y] = block_size.map_or([1; 2], Extent::to_array);
    Ok(BlockConfiguration { size: [x, y, 1], shared_bytes })
}

/// Evaluates the program's launch at the size of `context`. A grid or shared memory size in `options` takes precedence.
pub(super) fn resolve_program_launch(
    unit: &TranslationUnit,
    context: LaunchContext,
    options: &LaunchOptions,
) -> Result<ProgramLaunch> {
    let get_argument = |name: &str| {
        Some(ProgramArgument { value: resolve_argument(name, context, options)?, is_size: context.is_size_name(name) })
    };
    let mut launch = unit.evaluate_program_launch(get_argument, options.workgroup_counts, context.capabilities)?;
    if let Some(bytes) = options.parameters.get(SHARED_BYTES_PARAMETER) {
        launch.block.shared_bytes = bytes as u32;
    }
    Ok(launch)
}

/// Returns the user's value for the scalar parameter `name`, or else the value that the problem implies.
pub(super) fn resolve_argument(name: &str, context: LaunchContext, options: &LaunchOptions) -> Option<f64> {
    options.parameters.get(name).or_else(|| context.infer_argument_value(name))
}

/// Returns `Error::Skipped` if `block` has more threads than the adapter allows.
pub(super) fn check_block_size(block: BlockConfiguration, capabilities: &Capabilities) -> Result<()> {
    builder::check_workgroup_size(compute_volume(block.size), capabilities, Language::Cuda)
}

/// Translates the kernels of `unit`, if the adapter can run `block`.
pub(super) fn translate_kernels(
    unit: &TranslationUnit,
    block: BlockConfiguration,
    is_bounded_launch: bool,
    capabilities: &Capabilities,
) -> Result<Arc<WgslTranslation>> {
    check_block_size(block, capabilities)?;
    unit.translate_kernels(block, is_bounded_launch, capabilities)
}

/// Plans the kernels of `unit` with the file's launch script.
pub(super) fn build_script_plan(
    unit: &TranslationUnit,
    script: &LaunchScript,
    block: BlockConfiguration,
    context: LaunchContext,
    options: &LaunchOptions,
    budget: ChunkBudget,
) -> Result<LaunchPlan> {
    let translation = translate_kernels(unit, block, false, context.capabilities)?;
    let launch_plan = script::build_plan(script, ScriptOrigin::Kernel, &translation.module, context, options, budget)?;
    Ok(LaunchPlan { translation: Some(translation), ..launch_plan })
}

/// Plans the single kernel of `unit`. If `grid` is `None`, it is inferred.
pub(super) fn build_plan(
    unit: &TranslationUnit,
    block: BlockConfiguration,
    grid: Option<[u32; 3]>,
    context: LaunchContext,
    options: &LaunchOptions,
) -> Result<LaunchPlan> {
    let build_translated_plan = |is_bounded_launch| {
        let translation = translate_kernels(unit, block, is_bounded_launch, context.capabilities)?;
        let wgsl_options = LaunchOptions { entry_point: None, workgroup_counts: grid, ..options.clone() };
        plan_translation(unit, translation, context, wgsl_options)
    };
    let has_bounded_arguments = is_bounded_argument(context.size.get_area() as f64)
        && unit.iter_parameters().all(|(name, kind)| {
            kind != CudaParameterKind::Integer
                || resolve_argument(name, context, options).is_none_or(is_bounded_argument)
        });
    // The grid is known only after planning, so a translation that assumes a bounded grid is checked afterwards.
    let launch_plan = build_translated_plan(has_bounded_arguments)?;
    if launch_plan.plan.iter_dispatches().all(|(dispatch, _)| is_bounded_grid(dispatch.grid, dispatch.workgroup_size)) {
        return Ok(launch_plan);
    }
    build_translated_plan(false)
}

fn plan_translation(
    unit: &TranslationUnit,
    translation: Arc<WgslTranslation>,
    mut context: LaunchContext,
    mut options: LaunchOptions,
) -> Result<LaunchPlan> {
    let (module, row_length_fields) = (&translation.module, translation.list_row_length_fields());
    let mut inferred_values = Vec::new();
    for (array, field) in &row_length_fields {
        inferred_values.push((*field, get_column_count(context.layout, array)? as f64));
    }
    for field in translation.list_argument_fields() {
        inferred_values.extend(context.get_square_dimension(field).map(|dimension| (field, dimension.into())));
    }
    for (name, value) in &inferred_values {
        options.parameters.set_value(name, options.parameters.get(name).unwrap_or(*value));
    }
    let is_2d = inferred::is_2d_entry_point(module, inferred::select_entry_point(&module.interface, None)?);
    match context.size.y {
        None if is_2d && context.is_square_workload() => context.size = Extent::new_2d(context.size.x, context.size.x),
        // A 1D kernel with `T**` parameters gets one thread per row.
        Some(height) if !is_2d && !row_length_fields.is_empty() => context.size = Extent::new_1d(height),
        _ => {}
    }

    let mut builder = PlanBuilder::new(module, None, context, &options)?;
    builder.values.inferred_names.extend(inferred_values.iter().map(|(name, _)| (*name).to_owned()));
    if context.array_source == ArraySource::Workload {
        initialize_output(&mut builder, unit, &translation)?;
    }
    let launch_plan = inferred::complete_plan(builder, ArgumentMatching::Strict, context, &options)?;
    Ok(LaunchPlan { translation: Some(translation), ..launch_plan })
}

/// Initializes the workload's output buffer, as host code would, for a kernel that updates it in place or accumulates
/// into it.
fn initialize_output(builder: &mut PlanBuilder, unit: &TranslationUnit, translation: &WgslTranslation) -> Result<()> {
    let Some(output) = builder.memory.find_array("output") else { return Ok(()) };
    let arrays = translation.list_parameter_arrays();
    let last_stored_array = arrays.iter().rfind(|array| array.is_stored);
    if arrays.len() < builder.memory.iter_workload_arrays().count() {
        copy_input_to_output(builder)?;
        builder.memory.fixed_bindings.extend(last_stored_array.map(|array| (array.name.clone(), output)));
    } else if builder.memory.buffers[output.0].input_index.is_none()
        && last_stored_array.is_some_and(|array| array.has_atomic_updates || array.is_loaded)
    {
        let identity = if unit.uses_atomic_min() { u32::MAX } else { 0 };
        builder.add_clear_step(output, ScriptScalar::from_bits(identity))?;
    }
    Ok(())
}

/// Copies the last input to the output, for an in-place kernel with one pointer fewer than the built-in workload has
/// arrays.
pub(super) fn copy_input_to_output(builder: &mut PlanBuilder) -> Result<()> {
    let arrays: Vec<_> = builder.memory.iter_workload_arrays().map(|(buffer, _)| buffer).collect();
    match arrays[..] {
        [.., input, output] if builder.memory.get_length(input) == builder.memory.get_length(output) => {
            builder.add_copy_step(input, output)
        }
        _ => bail_launch!("the kernel needs a pointer for each of the workload's inputs, and then one for its output"),
    }
}

/// Returns the column count of the array `name`, or of the first array if `layout` has no such name.
pub(super) fn get_column_count(layout: &ArrayLayout, name: &str) -> Result<usize> {
    let iter_arrays = || layout.inputs.iter().chain(&layout.outputs);
    match iter_arrays().find(|array| array.name == name).or(iter_arrays().next()) {
        Some(array) if array.row_count.is_some() => Ok(array.column_count),
        _ => bail_launch!(
            "`{name}` is indexed by row and column: give it a file with two dimensions, or a size such as 100x100"
        ),
    }
}
