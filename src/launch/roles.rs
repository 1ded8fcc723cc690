//! Infers which of a kernel's arrays are inputs and outputs for the `custom` workload, from its accesses instead of its
//! declared access modes.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::builder::PlanBuilder;
use super::kernel::{CudaFile, Kernel};
use super::script::{self, LaunchScript, ScriptOrigin};
use super::signature::{ArrayParameter, KernelSignature};
use super::size_names::{self, HEIGHT_NAMES};
use super::{ArraySource, ChunkBudget, LaunchContext, LaunchOptions, cuda_kernel, host_function, inferred};
use crate::base::parameters::{ParameterSpec, ParameterValues};
use crate::base::remedy::SHARED_BYTES_PARAMETER;
use crate::base::{Extent, Result};
use crate::cuda::{CudaParameterKind, LaunchOrigin, PointerParameter, TranslationUnit, UnitOptions};
use crate::plan::{ArrayLayout, ArrayOverrides, Capabilities};
use crate::wgsl::{EntryPointInfo, WgslModule};

/// For each dry run, the width and height of every array, and the value of every scalar argument of a host function.
/// Dry runs stop once every entry point has been dispatched. Dry-run errors are ignored: the actual launch reports any
/// error that occurs at the actual size, and `LaunchMemory::check_array_roles` validates the roles.
const DRY_RUN_DIMENSIONS: [u32; 2] = [32, 2048];
/// The dry-run size of `extern __shared__` memory, which does not affect the roles.
const PLACEHOLDER_SHARED_BYTES: u32 = 1024;

type WorkloadParameters<'a> = &'a [(&'a ParameterSpec, f64)];

impl Kernel {
    /// Infers the kernel's input and output arrays. `parameters` holds the workload parameters that the launch may
    /// reference.
    pub fn infer_signature(&self, options: &LaunchOptions, parameters: WorkloadParameters) -> Result<KernelSignature> {
        if let Some(file) = self.get_cuda_file() {
            return infer_cuda_signature(file, options, parameters);
        }
        let file = self.get_wgsl_file()?;
        infer_module_signature(&file.module, file.script.as_ref(), options, parameters)
    }
}

fn infer_cuda_signature(
    file: &CudaFile,
    options: &LaunchOptions,
    parameters: WorkloadParameters,
) -> Result<KernelSignature> {
    let unit = file.source.get_translation_unit(UnitOptions::from_entry_point(options.entry_point.as_deref()))?;
    if unit.launch_origin == LaunchOrigin::HostFunction {
        return infer_host_function_signature(&unit, parameters);
    }
    let mut default_options = LaunchOptions { entry_point: options.entry_point.clone(), ..LaunchOptions::default() };
    if unit.needs_shared_bytes() {
        default_options.parameters.set_value(SHARED_BYTES_PARAMETER, PLACEHOLDER_SHARED_BYTES);
    }
    let block = cuda_kernel::resolve_block_configuration(&file.source, &unit, &default_options)?;
    let translation = cuda_kernel::translate_kernels(&unit, block, false, &Capabilities::MAXIMUM)?;
    let wgsl_options = LaunchOptions { entry_point: None, workgroup_size: None, ..options.clone() };
    let mut signature = infer_module_signature(&translation.module, file.script.as_ref(), &wgsl_options, parameters)?;
    signature.is_2d |= !translation.list_row_length_fields().is_empty();
    Ok(signature)
}

fn infer_module_signature(
    module: &Arc<WgslModule>,
    script: Option<&LaunchScript>,
    options: &LaunchOptions,
    parameters: WorkloadParameters,
) -> Result<KernelSignature> {
    let is_square = size_names::has_width_without_height(module);
    let Some(script) = script else {
        let entry_point = inferred::select_entry_point(&module.interface, options.entry_point.as_deref())?;
        let arrays = list_accessed_arrays(module, std::slice::from_ref(entry_point), false);
        return Ok(KernelSignature {
            parameters: arrays,
            is_2d: inferred::is_2d_entry_point(module, entry_point),
            is_square,
        });
    };
    let arrays = list_accessed_arrays(module, &module.interface.entry_points, true);
    let mut signature = KernelSignature { parameters: arrays, is_2d: false, is_square };
    let mut last_builder = None;
    for dimension in DRY_RUN_DIMENSIONS {
        let size = Extent::new_2d(dimension, dimension);
        let layout = signature.build_layout(size, &ArrayOverrides::default())?;
        let builder = PlanBuilder::new(module, None, create_dry_run_context(&layout, size, parameters), options)?;
        let Ok(run) = script::run_script(script, ScriptOrigin::Kernel, builder, ChunkBudget::PREVIEW) else { break };
        let builder = last_builder.insert(run.builder);
        if module.interface.entry_points.iter().all(|entry_point| builder.steps.has_dispatch(&entry_point.name)) {
            break;
        }
    }
    for (_, array) in last_builder.iter().flat_map(|builder| builder.memory.iter_workload_arrays()) {
        for parameter in signature.parameters.iter_mut().filter(|parameter| parameter.name == array.name) {
            parameter.is_loaded = array.has_explicit_upload || array.is_first_access_load == Some(true);
            parameter.is_stored = array.has_explicit_download || array.is_stored;
        }
    }
    Ok(signature)
}

/// Returns the arrays of `module` with their accesses by `entry_points`.
fn list_accessed_arrays(module: &WgslModule, entry_points: &[EntryPointInfo], has_script: bool) -> Vec<ArrayParameter> {
    let mut parameters = Vec::new();
    for (resource, element) in module.interface.iter_arrays() {
        // For translated CUDA, use the source element types. A buffer absent from the source map is
        // translator-generated.
        let (element, may_load) = match &module.shader.source_map {
            Some(source_map) => match source_map.arrays.get(&resource.name) {
                Some((element, is_loaded)) => (element, *is_loaded),
                None => continue,
            },
            None => (element, true),
        };
        let accesses =
            entry_points.iter().filter_map(|entry_point| entry_point.accesses_by_binding.get(&resource.binding));
        let access = accesses
            .map(|access| access.get_access_flags(resource.field_bytes))
            .reduce(|a, b| [a[0] || b[0], a[1] || b[1]]);
        let [is_loaded, is_stored] = match access {
            // An array used only in `arrayLength` counts as loaded.
            Some([is_loaded, is_stored]) => [(is_loaded && may_load) || !is_stored, is_stored],
            // An array used only by other entry points is omitted.
            None if module.interface.is_resource_used(resource) => continue,
            // The script may copy from this array, so treat it as loaded until the dry run updates `is_loaded`.
            None => [has_script, false],
        };
        parameters.push(ArrayParameter {
            name: resource.name.clone(),
            element: element.clone(),
            is_loaded,
            is_stored,
            is_writable: resource.is_writable,
        });
    }
    // If the kernel stores nothing, treat its last writable array as the output, so that validation reports it as
    // unwritten.
    if !parameters.iter().any(|parameter| parameter.is_stored)
        && let Some(last) = parameters.iter_mut().rfind(|parameter| parameter.is_writable)
    {
        last.is_stored = true;
    }
    parameters
}

fn infer_host_function_signature(unit: &TranslationUnit, parameters: WorkloadParameters) -> Result<KernelSignature> {
    let scalars = unit.iter_parameters().filter(|(_, kind)| *kind != CudaParameterKind::Pointer);
    let scalar_names: Vec<_> = scalars.map(|(name, _)| name).collect();
    let has_height = scalar_names.iter().any(|name| size_names::matches_any_name(name, &HEIGHT_NAMES));
    let mut signature = KernelSignature { parameters: Vec::new(), is_2d: has_height, is_square: false };
    for PointerParameter { name, element_type: element, is_const, is_double_pointer: is_nested } in
        unit.list_pointer_parameters()
    {
        signature.is_2d |= is_nested;
        let is_writable = !is_const;
        signature.parameters.push(ArrayParameter {
            name,
            element,
            is_loaded: true,
            is_stored: is_writable,
            is_writable,
        });
    }

    let (declared_signature, mut observed_names) = (signature.clone(), BTreeSet::new());
    for dimension in DRY_RUN_DIMENSIONS {
        let size = Extent::new_2d(dimension, dimension);
        let layout = declared_signature.build_layout(size, &ArrayOverrides::default())?;
        let values = scalar_names.iter().map(|name| ((*name).to_owned(), dimension.into()));
        let options = LaunchOptions { parameters: ParameterValues(values.collect()), ..LaunchOptions::default() };
        let context = create_dry_run_context(&layout, size, parameters);
        let Ok((trace, replay)) = host_function::replay_host_function(unit, context, &options) else { continue };
        for (buffer, array) in replay.builder.memory.iter_workload_arrays() {
            let Some(is_first_access_load) = array.is_first_access_load else { continue };
            // The first dry run that accesses an array replaces its declared role; later dry runs are ORed into that
            // role.
            let was_observed = !observed_names.insert(array.name.clone());
            for parameter in signature.parameters.iter_mut().filter(|parameter| parameter.name == array.name) {
                parameter.is_loaded = (was_observed && parameter.is_loaded) || is_first_access_load;
                parameter.is_stored = (was_observed && parameter.is_stored) || array.is_stored;
                parameter.element.is_atomic |= replay.atomic_buffers.contains(&buffer);
            }
        }
        if trace.has_launched_all_kernels {
            break;
        }
    }
    Ok(signature)
}

fn create_dry_run_context<'a>(
    layout: &'a ArrayLayout,
    size: Extent,
    parameters: WorkloadParameters<'a>,
) -> LaunchContext<'a> {
    LaunchContext {
        layout,
        size,
        parameters,
        script_source: None,
        array_source: ArraySource::Kernel,
        capabilities: &Capabilities::MAXIMUM,
    }
}
