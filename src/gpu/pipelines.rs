//! Compiles shader modules into compute pipelines with explicit layouts, and caches them.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use parking_lot::Mutex;
use rayon::prelude::*;

use super::Gpu;
use super::quirks::{fxc, zeroing};
use crate::base::cache::{AddressKey, Cache};
use crate::base::{Error, Result, units};
use crate::plan::Dispatch;

/// The runtime checks that wgpu adds to a shader.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum RuntimeChecks {
    /// Bounds checks, loop bounding, and zero-initialization of workgroup memory.
    Full,
    /// Bounds checks only, for a shader whose loops terminate and that writes workgroup memory before reading it. Loop
    /// bounding and zero-initialization would slow a tiled matmul by a factor of 20 and distort the lessons' timings.
    BoundsOnly,
    /// Like `BoundsOnly`, for a shader whose only unproven indices are into buffers. Vulkan's robust buffer access
    /// covers buffer indices, so index clamps are omitted on discrete Vulkan adapters.
    RobustAccessOnly,
}

impl RuntimeChecks {
    /// Converts `BoundsOnly` to `RobustAccessOnly` if `has_proven_indices`. Other values are unchanged.
    pub fn with_proven_indices(self, has_proven_indices: bool) -> Self {
        if self == Self::BoundsOnly && has_proven_indices { Self::RobustAccessOnly } else { self }
    }
}

/// The `ShaderProgram` cache of one device, keyed by module address and runtime checks.
pub(super) type ProgramCache = Cache<(AddressKey<naga::Module>, RuntimeChecks), Arc<ShaderProgram>, 256>;

impl Gpu {
    /// Returns the cached program for `module` and `runtime_checks`, creating it if absent.
    pub fn get_program(&self, module: &Arc<naga::Module>, runtime_checks: RuntimeChecks) -> Arc<ShaderProgram> {
        let key = (AddressKey(module.clone()), runtime_checks);
        self.program_cache.get_or_insert(key, || Arc::new(ShaderProgram::new(module.clone(), runtime_checks)))
    }

    /// Returns whether any thread is inside the driver's shader compiler.
    pub fn is_compiling(&self) -> bool {
        self.active_compilation_count.load(Relaxed) > 0
    }

    pub(super) fn run_compilation<T>(&self, operation: impl FnOnce() -> Result<T>) -> Result<T> {
        self.active_compilation_count.fetch_add(1, Relaxed);
        let result = self.with_error_scopes(operation);
        self.active_compilation_count.fetch_sub(1, Relaxed);
        result
    }

    /// Compiles `wgsl`, an internal engine shader with a single entry point.
    pub(super) fn create_internal_pipeline(&self, wgsl: &str) -> wgpu::ComputePipeline {
        let source = wgpu::ShaderSource::Wgsl(wgsl.into());
        self.device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: None,
            layout: None,
            module: &self.device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source }),
            entry_point: None,
            compilation_options: Default::default(),
            cache: None,
        })
    }

    /// Creates a bind group for an internal `pipeline`, with `resources[i]` at binding `i`.
    pub(super) fn create_internal_bind_group<const N: usize>(
        &self,
        pipeline: &wgpu::ComputePipeline,
        resources: [wgpu::BindingResource; N],
    ) -> wgpu::BindGroup {
        let entries: Vec<_> =
            (0..).zip(resources).map(|(binding, resource)| wgpu::BindGroupEntry { binding, resource }).collect();
        let layout = &pipeline.get_bind_group_layout(0);
        self.device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries: &entries })
    }
}

/// The mutex is held during compilation, so that concurrent callers block instead of compiling the same pipeline.
type PipelineCacheEntry = Arc<Mutex<Option<Result<Arc<Pipeline>>>>>;

/// A module with all overrides resolved, and its compiled pipelines by entry point name.
pub struct ShaderProgram {
    module: Arc<naga::Module>,
    runtime_checks: RuntimeChecks,
    pipelines: Mutex<HashMap<String, PipelineCacheEntry>>,
}

pub(super) struct Pipeline {
    pub pipeline: wgpu::ComputePipeline,
    pub bind_group_layout: wgpu::BindGroupLayout,
    pub has_run: OnceLock<()>,
    compile_ms: f64,
}

impl ShaderProgram {
    /// Creates a program. Pipelines are compiled lazily, on first use.
    pub fn new(module: Arc<naga::Module>, runtime_checks: RuntimeChecks) -> Self {
        Self { module, runtime_checks, pipelines: Default::default() }
    }

    /// Returns the total compile time of the cached pipelines, in milliseconds.
    pub fn get_total_compile_ms(&self) -> f64 {
        self.pipelines.lock().values().filter_map(|slot| Some(slot.lock().as_ref()?.as_ref().ok()?.compile_ms)).sum()
    }

    /// Compiles the entry points of `dispatches` in parallel.
    pub fn compile_pipelines<'a>(&self, gpu: &Gpu, dispatches: impl Iterator<Item = &'a Dispatch>) -> Result<()> {
        let dispatches_by_entry_point: HashMap<_, _> =
            dispatches.map(|dispatch| (&dispatch.entry_point, dispatch)).collect();
        dispatches_by_entry_point
            .into_par_iter()
            .try_for_each(|(_, dispatch)| self.get_pipeline(gpu, dispatch).map(drop))
    }

    pub(super) fn get_pipeline(&self, gpu: &Gpu, dispatch: &Dispatch) -> Result<Arc<Pipeline>> {
        let slot = self.pipelines.lock().entry(dispatch.entry_point.clone()).or_default().clone();
        let mut slot = slot.lock();
        if let Some(cached) = &*slot {
            return cached.clone();
        }
        let (mut module, mut should_zero_memory) = ((*self.module).clone(), self.runtime_checks == RuntimeChecks::Full);
        if should_zero_memory && gpu.quirks.has_slow_zeroing {
            zeroing::add_zeroing_loops(&mut module)?;
            should_zero_memory = false;
        }
        let compile =
            |module| gpu.run_compilation(|| Ok(self.compile_pipeline(gpu, module, dispatch, should_zero_memory)));
        let compile_result =
            if gpu.quirks.uses_fxc { fxc::compile_fxc_module(module, compile) } else { compile(module) };
        let result = match compile_result {
            Ok(pipeline) => Ok(Arc::new(pipeline)),
            // The module is valid, so this error is specific to this kernel on this adapter; the device remains usable.
            Err(Error::Gpu(cause)) => Err(build_compilation_error(&cause)),
            Err(transient_error) => return Err(transient_error),
        };
        slot.insert(result).clone()
    }

    /// Compiles the entry point of `dispatch`. With `should_zero_memory`, wgpu zero-initializes workgroup memory.
    fn compile_pipeline(
        &self,
        gpu: &Gpu,
        module: naga::Module,
        dispatch: &Dispatch,
        should_zero_memory: bool,
    ) -> Pipeline {
        let Dispatch { entry_point: entry, uniforms, storage_bindings: storage, .. } = dispatch;
        let (start, device) = (Instant::now(), &gpu.device);
        let has_full_checks = self.runtime_checks == RuntimeChecks::Full;
        let source = wgpu::ShaderSource::Naga(Cow::Owned(module));
        let info = gpu.adapter.get_info();
        let has_robust_buffer_access =
            info.backend == wgpu::Backend::Vulkan && info.device_type == wgpu::DeviceType::DiscreteGpu;
        let bounds_checks = !(self.runtime_checks == RuntimeChecks::RobustAccessOnly && has_robust_buffer_access);
        let checks = wgpu::ShaderRuntimeChecks {
            bounds_checks,
            force_loop_bounding: has_full_checks,
            ..wgpu::ShaderRuntimeChecks::checked()
        };
        #[expect(unsafe_code)]
        // SAFETY: loop bounding is disabled only for shaders whose loops are known to terminate. Index clamps are
        // disabled only if all unproven indices are into buffers, for which wgpu enables Vulkan's robust buffer access.
        let module = unsafe {
            device.create_shader_module_trusted(wgpu::ShaderModuleDescriptor { label: None, source }, checks)
        };

        let build_layout_entry = |binding, ty, has_dynamic_offset| wgpu::BindGroupLayoutEntry {
            binding,
            visibility: wgpu::ShaderStages::COMPUTE,
            ty: wgpu::BindingType::Buffer { ty, has_dynamic_offset, min_binding_size: None },
            count: None,
        };
        let mut entries = Vec::new();
        for uniform in uniforms {
            entries.push(build_layout_entry(uniform.binding, wgpu::BufferBindingType::Uniform, true));
        }
        for array in storage {
            entries.push(build_layout_entry(
                array.binding,
                wgpu::BufferBindingType::Storage { read_only: !array.is_writable },
                false,
            ));
        }
        let layout =
            device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries: &entries });
        let layouts =
            wgpu::PipelineLayoutDescriptor { label: None, bind_group_layouts: &[Some(&layout)], immediate_size: 0 };
        let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: Some(entry),
            layout: Some(&device.create_pipeline_layout(&layouts)),
            module: &module,
            entry_point: Some(entry),
            compilation_options: wgpu::PipelineCompilationOptions {
                constants: &[],
                zero_initialize_workgroup_memory: should_zero_memory,
            },
            cache: None,
        });
        Pipeline {
            pipeline,
            bind_group_layout: layout,
            has_run: OnceLock::new(),
            compile_ms: units::to_millis(start.elapsed()),
        }
    }
}

fn build_compilation_error(log: &str) -> Error {
    log::debug!("{log}");
    // Strip the chain of API calls that wgpu prepends to the compiler's message.
    let compiler_message = log.split_once(": error ").or(log.split_once(" Caused by: ")).map_or(log, |(_, rest)| rest);
    Error::ShaderCompilation(fxc::explain_compile_error(log).unwrap_or(compiler_message).to_owned())
}
