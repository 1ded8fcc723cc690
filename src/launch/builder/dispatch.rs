//! Builds one dispatch: validates it against the adapter, binds its resources and estimates its work.

use std::collections::BTreeMap;

use super::PlanBuilder;
use super::bindings::{self, ArgumentMatching, DispatchArguments, FieldValues};
use super::steps::PendingStep;
use crate::base::error::{bail_launch, bail_unsupported, skip};
use crate::base::{Error, Result, units};
use crate::launch::Language;
use crate::plan::{BufferId, Capabilities, Dispatch, GridChunk, StorageBufferBinding, UniformBinding, compute_volume};
use crate::wgsl::{DispatchEnvironment, EntryPointInfo, Shader, ShaderInterface, estimate_trip_count, read_le_bits};

/// WebGPU guarantees eight dynamic uniform buffers per pipeline, and gpulab reserves two.
const MAX_UNIFORMS: usize = 6;

/// The parameters of one dispatch, supplied by a launch policy.
pub struct DispatchRequest<'a> {
    pub entry_point_name: &'a str,
    /// The workgroups to dispatch. If the chunk is empty, the dispatch is validated but not added.
    pub chunk: GridChunk,
    pub arguments: &'a DispatchArguments,
    pub argument_matching: ArgumentMatching,
    /// A lower bound for the estimate of one thread's loop trip count.
    pub min_trip_count: u64,
}

impl<'a> DispatchRequest<'a> {
    /// Creates a request for the entire `grid`, with strict argument matching.
    pub fn new(entry_point_name: &'a str, grid: [u32; 3], arguments: &'a DispatchArguments) -> Self {
        let chunk = GridChunk { first_workgroup: [0; 3], workgroup_counts: grid };
        Self { entry_point_name, chunk, arguments, argument_matching: ArgumentMatching::Strict, min_trip_count: 0 }
    }
}

impl PlanBuilder {
    /// Adds the requested dispatch. Returns the numbers in its arguments that the entry point does not read.
    pub fn add_dispatch(&mut self, request: DispatchRequest) -> Result<Vec<f64>> {
        let DispatchRequest { entry_point_name, chunk, arguments, argument_matching: matching, min_trip_count } =
            request;
        let module = self.module.clone();
        let (interface, language) = (&module.interface, Language::from_module(&module));
        let entry_point = find_entry_point(interface, entry_point_name, &self.capabilities)?;
        let specialized_shader = self.get_specialized_shader()?;
        let (function, workgroup_size) =
            check_entry_point(&specialized_shader.original_shader, &entry_point.name, &self.capabilities, language)?;
        let arrays = bindings::bind_arrays(interface, entry_point, &self.memory, arguments, matching)?;
        let (mut field_values, unread_numbers) = bindings::bind_fields(interface, entry_point, arguments, matching)?;
        let grid = [0, 1, 2].map(|axis| chunk.first_workgroup[axis] + chunk.workgroup_counts[axis]);
        if (0..3).any(|axis| u64::from(grid[axis]) * u64::from(workgroup_size[axis]) > 1 << 32) {
            let noun = language.get_terms().workgroup;
            bail_launch!("a grid of {grid:?} {noun}s has more than 2³² threads along one dimension");
        }
        if compute_volume(chunk.workgroup_counts) == 0 {
            return Ok(unread_numbers);
        }
        let excess_elements = self.grid_tracker.record_grid(&entry_point.name, grid, workgroup_size);
        let (uniforms, storage) =
            self.bind_resources(interface, entry_point, &arrays, &mut field_values, excess_elements)?;

        let environment = DispatchEnvironment {
            workgroup_counts: grid,
            get_uniform: &|binding, offset| field_values.get(&(binding, offset)).copied(),
            get_array_length: &|binding| Some(self.get_array_length(binding, *arrays.get(&binding)?)?.into()),
        };
        let trip_count = estimate_trip_count(&specialized_shader.original_shader.module, function, &environment)
            .max(min_trip_count)
            .max(1);
        // A dispatch with fewer than `saturation_thread_count` threads takes as long as a dispatch that saturates the
        // adapter.
        let thread_count = compute_volume(workgroup_size)
            .max(u64::from(self.capabilities.saturation_thread_count) / compute_volume(chunk.workgroup_counts));
        let work_per_workgroup = trip_count.saturating_mul(thread_count);
        let dispatch = Dispatch {
            entry_point: entry_point.name.clone(),
            grid,
            workgroup_size,
            uniforms,
            storage_bindings: storage,
            work_per_workgroup,
        };
        self.steps.push_step(PendingStep::Dispatch { dispatch, chunk, trip_count })?;
        Ok(unread_numbers)
    }

    /// Encodes the uniforms of `entry_point`, and records its use of each buffer in `arrays`.
    fn bind_resources(
        &mut self,
        interface: &ShaderInterface,
        entry_point: &EntryPointInfo,
        arrays: &BTreeMap<u32, BufferId>,
        field_values: &mut FieldValues,
        excess_elements: u64,
    ) -> Result<(Vec<UniformBinding>, Vec<StorageBufferBinding>)> {
        let (mut uniforms, mut storage) = (Vec::new(), Vec::<StorageBufferBinding>::new());
        for resource in interface
            .resources
            .iter()
            .filter(|resource| entry_point.accesses_by_binding.contains_key(&resource.binding))
        {
            let has_argument_values = field_values.keys().any(|(binding, _)| *binding == resource.binding);
            let (binding, bytes) = (resource.binding, self.values.encode_fields(resource, entry_point, field_values)?);
            let Some(element) = &resource.element_type else {
                uniforms.push(UniformBinding { binding, bytes });
                continue;
            };
            let buffer = arrays[&binding];
            if storage.iter().any(|other| other.buffer == buffer && other.is_writable != resource.is_writable) {
                bail_launch!(
                    "`{}` and another array are bound to the same buffer, so both must be `read_write`, or neither",
                    resource.name
                );
            }
            let buffer_builder = &mut self.memory.buffers[buffer.0];
            let header: Vec<u32> = bytes.chunks(4).map(|word| read_le_bits(word) as u32).collect();
            if buffer_builder.header_words.is_empty() {
                buffer_builder.header_words = header;
            } else if has_argument_values && buffer_builder.header_words != header {
                bail_launch!(
                    "the fields of `{}` are set once, by the first dispatch: put one that changes in a uniform",
                    resource.name
                );
            }
            buffer_builder.record_binding(resource, element, excess_elements);
            buffer_builder
                .record_access(entry_point.accesses_by_binding[&binding].get_access_flags(resource.field_bytes));
            storage.push(StorageBufferBinding { binding, buffer, is_writable: resource.is_writable });
        }
        if uniforms.len() > MAX_UNIFORMS {
            bail_launch!("`{}` has more than {MAX_UNIFORMS} uniforms: gather them in a struct", entry_point.name);
        }
        Ok((uniforms, storage))
    }

    /// Returns the value of `arrayLength` for the array at `binding` when it is bound to `buffer`.
    pub(super) fn get_array_length(&self, binding: u32, buffer: BufferId) -> Option<u32> {
        let (_, element) = self.module.interface.iter_arrays().find(|(resource, _)| resource.binding == binding)?;
        Some(self.memory.buffers[buffer.0].count_elements(element))
    }
}

fn find_entry_point<'a>(
    interface: &'a ShaderInterface,
    name: &str,
    capabilities: &Capabilities,
) -> Result<&'a EntryPointInfo> {
    let Some(entry_point) = interface.find_entry_point(name) else {
        if interface.entry_points.is_empty() {
            bail_launch!("the kernel has no entry point `{name}`: add `@compute @workgroup_size(WG) fn {name}`");
        }
        bail_launch!("the kernel has no entry point `{name}`: it has {}", interface.format_entry_point_names());
    };
    if entry_point.uses_subgroups && !capabilities.has_subgroups {
        bail_unsupported!("this adapter has no subgroup operations: choose another variant");
    }
    Ok(entry_point)
}

/// Validates the specialized entry point `name` against `capabilities`, which wgpu does not check. Returns its function
/// and workgroup size.
fn check_entry_point<'a>(
    shader: &'a Shader,
    name: &str,
    capabilities: &Capabilities,
    language: Language,
) -> Result<(&'a naga::Function, [u32; 3])> {
    let module = &shader.module;
    let Some(index) = module.entry_points.iter().position(|entry_point| entry_point.name == name) else {
        return Err(Error::Internal(format!("`{name}` is missing after override specialization")));
    };
    let (entry_point, uses) = (&module.entry_points[index], shader.module_info.get_entry_point(index));
    check_workgroup_size(compute_volume(entry_point.workgroup_size), capabilities, language)?;
    if !capabilities.has_f16 && module.types.iter().any(|(_, ty)| ty.inner.scalar() == Some(naga::Scalar::F16)) {
        bail_unsupported!("this adapter has no 16-bit floats: choose another variant");
    }
    let workgroup_globals = module
        .global_variables
        .iter()
        .filter(|(handle, global)| global.space == naga::AddressSpace::WorkGroup && !uses[*handle].is_empty());
    let required_bytes: u64 =
        workgroup_globals.map(|(_, global)| u64::from(module.types[global.ty].inner.size(module.to_ctx()))).sum();
    let max_bytes = u64::from(capabilities.max_workgroup_bytes);
    if required_bytes > max_bytes {
        bail_unsupported!(
            "this kernel needs {} of {}, and the adapter has {}: use less, or choose another adapter",
            units::format_bytes(required_bytes),
            language.get_terms().workgroup_memory,
            units::format_bytes(max_bytes)
        );
    }
    Ok((&entry_point.function, entry_point.workgroup_size))
}

/// Returns `Error::Skipped`, in the terms of `language`, if `thread_count` exceeds the adapter's workgroup size limit.
pub fn check_workgroup_size(thread_count: u64, capabilities: &Capabilities, language: Language) -> Result<()> {
    let max_threads = capabilities.max_workgroup_threads;
    if thread_count > max_threads.into() {
        skip!(
            "a {} of {} threads is more than the adapter runs: choose at most {max_threads}",
            language.get_terms().workgroup,
            units::format_count(thread_count)
        );
    }
    Ok(())
}
