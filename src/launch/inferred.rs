//! Infers the launch of a kernel without a script: one entry point, with one thread per element.

use std::sync::Arc;

use naga::BuiltIn;

use super::builder::{ArgumentMatching, DispatchArgument, DispatchArguments, DispatchRequest, PlanBuilder};
use super::size_names::{self, HEIGHT_NAMES, WIDTH_NAMES, matches_any_name};
use super::{LaunchContext, LaunchOptions, LaunchPlan};
use crate::base::error::bail_launch;
use crate::base::parameters::ParameterValues;
use crate::base::remedy::Remedy;
use crate::base::{Error, Extent, Result};
use crate::plan::compute_volume;
use crate::wgsl::{EntryPointInfo, ShaderInterface, WgslModule};

/// Names that identify a WGSL uniform field as the pass index.
const PASS_NAMES: [&str; 5] = ["round", "iteration", "iter", "passindex", "passnumber"];
/// Maximum number of names in an `Error::MissingParameters`.
const MAX_MISSING_NAMES: usize = 16;

/// Plans an inferred launch of a WGSL file. `variant_module` is the module of the variant that the file replaces, if
/// any.
pub(super) fn build_plan(
    module: &Arc<WgslModule>,
    variant_module: Option<&WgslModule>,
    context: LaunchContext,
    options: &LaunchOptions,
) -> Result<LaunchPlan> {
    let matching = if variant_module.is_some() { ArgumentMatching::Lenient } else { ArgumentMatching::Strict };
    complete_plan(PlanBuilder::new(module, variant_module, context, options)?, matching, context, options)
}

/// Adds one inferred dispatch per pass to `builder`, and returns the plan.
pub(super) fn complete_plan(
    mut builder: PlanBuilder,
    matching: ArgumentMatching,
    context: LaunchContext,
    options: &LaunchOptions,
) -> Result<LaunchPlan> {
    let module = builder.module.clone();
    let entry_point = select_entry_point(&module.interface, options.entry_point.as_deref())?;
    let is_2d = is_2d_entry_point(&module, entry_point);
    let size = infer_size(context, &builder.values.user_values, is_2d);
    let resolve_dimension = |name: &str| {
        let dimension = size_names::get_dimension_by_name(name, size).filter(|_| is_2d == size.y.is_some());
        context.get_square_dimension(name).or(dimension)
    };
    for name in module.list_independent_overrides() {
        if let Some(dimension) = resolve_dimension(&name) {
            builder.values.set_override(&name, dimension.into());
        }
    }
    // Only `resolve_dimension` assigns sizes to fields.
    builder.values.remove_size_variables();
    let (mut arguments, pass_field) = infer_field_arguments(&builder, entry_point, context, resolve_dimension)?;

    let grid = infer_grid(&mut builder, entry_point, options.workgroup_counts, size, is_2d)?;
    let pass_count = builder.values.get_variable("passes").map_or(1, |pass_count| pass_count.to_f64() as u32);
    let mut pass_buffers = build_pass_buffers(&mut builder, pass_count)?.into_iter();
    for pass_index in 0..pass_count {
        if let Some(field) = &pass_field {
            arguments.insert(field.clone(), DispatchArgument::from_number(pass_index));
        }
        arguments.extend(pass_buffers.next().unwrap_or_default());
        builder.add_dispatch(DispatchRequest {
            argument_matching: matching,
            ..DispatchRequest::new(&entry_point.name, grid, &arguments)
        })?;
    }
    Ok(LaunchPlan { has_inferred_grid: options.workgroup_counts.is_none(), ..builder.build_plan()? })
}

/// Returns the entry point called `requested_name`, or else `main`, or else the only entry point.
pub(super) fn select_entry_point<'a>(
    interface: &'a ShaderInterface,
    requested_name: Option<&str>,
) -> Result<&'a EntryPointInfo> {
    let (name, names) = (requested_name.unwrap_or("main"), interface.format_entry_point_names());
    match (interface.find_entry_point(name), &interface.entry_points[..], requested_name) {
        (Some(entry_point), ..) | (None, [entry_point], None) => Ok(entry_point),
        (None, [], _) => bail_launch!("the kernel has no entry point: add `@compute @workgroup_size(64) fn main()`"),
        (None, _, None) => Err(Error::MissingSetting {
            message: format!("the kernel has several entry points: choose one of {names}, or write a launch script"),
            remedies: vec![Remedy::EntryPoint],
        }),
        (None, _, Some(_)) => bail_launch!("the kernel has no entry point `{name}`: it has {names}"),
    }
}

/// Returns whether `entry_point` indexes rows and columns. A kernel that linearizes a 2D grid with `num_workgroups`
/// counts as 1D.
pub(super) fn is_2d_entry_point(module: &WgslModule, entry_point: &EntryPointInfo) -> bool {
    let is_1d_workgroup = module.get_declared_workgroup_size().is_some_and(|size| size.y.is_none());
    let linearizes_grid = is_1d_workgroup && entry_point.has_builtin(BuiltIn::NumWorkGroups);
    let uses_vector_id =
        !entry_point.uses_axis(0) && !is_1d_workgroup && entry_point.has_builtin(BuiltIn::GlobalInvocationId);
    (entry_point.uses_axis(1) && !linearizes_grid) || uses_vector_id
}

/// Returns the extent that the grid must cover. For a 2D kernel, the extent is 1D if the width and height are unknown.
fn infer_size(context: LaunchContext, user_values: &ParameterValues, is_2d: bool) -> Extent {
    if !is_2d {
        return Extent::new_1d(context.size.get_area() as u32);
    }
    let size = if context.is_square_workload() { context.size.to_square() } else { context.size };
    let find_user_value = |names: &[&str]| {
        user_values.0.iter().find(|(name, _)| matches_any_name(name, names)).map(|(_, value)| *value as u32)
    };
    match (size.y, find_user_value(&WIDTH_NAMES), find_user_value(&HEIGHT_NAMES)) {
        (None, Some(width), Some(height)) => Extent::new_2d(width, height),
        _ => size,
    }
}

/// Returns the arguments for the size fields of `entry_point`, and the path of the pass index field. Fails if the
/// kernel reads a field that has no value.
fn infer_field_arguments(
    builder: &PlanBuilder,
    entry_point: &EntryPointInfo,
    context: LaunchContext,
    resolve_dimension: impl Fn(&str) -> Option<u32>,
) -> Result<(DispatchArguments, Option<String>)> {
    let (module, values) = (&builder.module, &builder.values);
    let (mut arguments, mut pass_field, mut missing_names) = (DispatchArguments::new(), None, Vec::new());
    for (resource, field) in module.interface.iter_fields() {
        let Some(access) = entry_point.accesses_by_binding.get(&resource.binding) else { continue };
        let is_uniform = resource.element_type.is_none();
        let is_set = values.get_user_value(field).is_some();
        if is_uniform && let Some(dimension) = resolve_dimension(&field.name) {
            if context.has_2d_kernel_arrays() && !is_set && size_names::is_ambiguous_length(module, &field.name) {
                missing_names.push(field.name.clone());
            }
            arguments.insert(field.path.clone(), DispatchArgument::from_number(dimension));
        } else if is_set || (is_uniform && values.get_variable(&field.name).is_some()) {
            continue;
        } else if is_uniform && !module.is_translated() && matches_any_name(&field.name, &PASS_NAMES) {
            pass_field = Some(field.path.clone());
        } else if access.loads_field(field) && !access.stores_field(field) {
            let is_ambiguous = module.interface.iter_fields().filter(|(_, other)| other.name == field.name).count() > 1;
            missing_names.push(if is_ambiguous { &field.path } else { &field.name }.clone());
        }
    }
    if !missing_names.is_empty() {
        missing_names.truncate(MAX_MISSING_NAMES);
        return Err(Error::MissingParameters(missing_names));
    }
    Ok((arguments, pass_field))
}

/// Returns `requested_grid`, or else a grid that covers `size`, inferred from the builtin inputs of `entry_point`.
fn infer_grid(
    builder: &mut PlanBuilder,
    entry_point: &EntryPointInfo,
    requested_grid: Option<[u32; 3]>,
    size: Extent,
    is_2d: bool,
) -> Result<[u32; 3]> {
    let workgroup_size = builder.get_workgroup_size(&entry_point.name)?;
    let has_local_id =
        entry_point.has_builtin(BuiltIn::LocalInvocationId) || entry_point.has_builtin(BuiltIn::LocalInvocationIndex);
    let [group_width, group_height] = match (
        entry_point.has_builtin(BuiltIn::GlobalInvocationId),
        entry_point.has_builtin(BuiltIn::WorkGroupId),
        has_local_id,
    ) {
        (false, false, _) => return Ok(requested_grid.unwrap_or([1; 3])),
        (false, true, false) => [1, 1],
        (false, true, true) if !is_2d => [compute_volume(workgroup_size) as u32, 1],
        _ => [workgroup_size[0], workgroup_size[1]],
    };
    let grids = &mut builder.grid_tracker;
    let inferred_grid = match (is_2d, size.y) {
        (false, _) => Some([grids.record_coverage(size.x, group_width), 1, 1]),
        (true, Some(height)) => {
            Some([grids.record_coverage(size.x, group_width), grids.record_coverage(height, group_height), 1])
        }
        (true, None) => None,
    };
    let message = match (requested_grid, inferred_grid) {
        (Some(grid), _) => return Ok(grid),
        (None, Some(grid)) if !entry_point.uses_axis(2) || entry_point.has_builtin(BuiltIn::NumWorkGroups) => {
            return Ok(grid);
        }
        (None, _) if entry_point.uses_axis(2) => "the kernel uses three dimensions: set its grid, such as 4x4x4",
        (None, _) => "the kernel uses two dimensions: give a size such as 1000x1000, or set its grid",
    };
    Err(Error::MissingSetting { message: message.to_owned(), remedies: vec![Remedy::Grid] })
}

/// Returns the ping-pong buffer arguments of each pass, so that it reads the previous pass's output. Empty for an
/// in-place kernel.
fn build_pass_buffers(builder: &mut PlanBuilder, pass_count: u32) -> Result<Vec<DispatchArguments>> {
    if pass_count < 2 {
        return Ok(Vec::new());
    }
    let memory = &mut builder.memory;
    let find_first_array = |is_output: bool| {
        let mut arrays = memory.iter_workload_arrays();
        arrays.find(|(_, array)| array.output_index.is_some() == is_output).map(|(id, array)| (id, array.name.clone()))
    };
    let (Some((from, input)), Some((to, output))) = (find_first_array(false), find_first_array(true)) else {
        return Ok(Vec::new());
    };
    if memory.get_length(from) != memory.get_length(to) {
        bail_launch!("each of several passes feeds `{output}` back into `{input}`, and their lengths differ");
    }
    let build_arguments = |[from, to]: [_; 2]| {
        DispatchArguments::from([
            (input.clone(), DispatchArgument::Buffer(from)),
            (output.clone(), DispatchArgument::Buffer(to)),
        ])
    };
    Ok(memory.build_ping_pong_pairs([from, to], pass_count)?.into_iter().map(build_arguments).collect())
}
