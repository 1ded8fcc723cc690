//! The wgpu device and the engine that executes plans on it. This module is independent of the workloads.

mod adapters;
mod capture;
mod commands;
mod engine;
mod execute;
mod pipelines;
mod properties;
mod quirks;
mod routes;
mod screen;
mod staging;
mod submit_lock;
mod timer;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use crate::base::remedy::Remedy;
use crate::base::{Error, Result};
use crate::plan::Capabilities;
use adapters::Quirks;
pub use adapters::{AdapterInfo, list_adapters};
pub use commands::CommandList;
pub use engine::Engine;
pub use execute::{DownloadSink, GpuTiming};
pub use pipelines::{RuntimeChecks, ShaderProgram};
pub use properties::AdapterProperty;
pub use routes::TransferRoute;
pub use screen::DisplayTexture;
pub use submit_lock::SubmitLock;
pub use timer::compute_elapsed_ms;

/// Maximum duration of one submission, after which the device is treated as lost.
const SUBMISSION_TIMEOUT: Duration = Duration::from_secs(60);

/// A wgpu device, shared by the UI thread and the worker thread. Cloning is cheap.
#[derive(Clone)]
pub struct Gpu {
    pub instance: wgpu::Instance,
    pub adapter: wgpu::Adapter,
    pub device: wgpu::Device,
    pub queue: wgpu::Queue,
    pub info: AdapterInfo,
    pub capabilities: Capabilities,
    /// Whether the GPU and the CPU share physical memory.
    pub has_unified_memory: bool,
    pub submit_lock: SubmitLock,
    pub open_time: Instant,
    /// Approximate f32 operations per second, set once a kernel has been timed. Never set on a software adapter.
    pub estimated_flops: Arc<OnceLock<f64>>,
    /// Held during background precompilation, so that it does not overlap CPU timing.
    pub precompile_lock: Arc<Mutex<()>>,
    quirks: Quirks,
    /// The number of threads currently inside the driver's shader compiler.
    active_compilation_count: Arc<AtomicUsize>,
    program_cache: Arc<pipelines::ProgramCache>,
    device_loss_reason: Arc<OnceLock<String>>,
}

impl Gpu {
    /// The format of every texture that gpulab creates.
    pub const TEXTURE_FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba8Unorm;

    /// Opens the adapter whose label contains `name`, or else the fastest, with all supported features and limits.
    pub fn open_adapter(name: Option<&str>) -> Result<Self> {
        Self::open_device(name, adapters::build_device_descriptor)
    }

    /// Opens an adapter at the WebGPU baseline: default limits, no optional features, and every `Quirks` workaround
    /// enabled.
    pub fn open_baseline_adapter(name: Option<&str>) -> Result<Self> {
        let gpu = Self::open_device(name, |_| wgpu::DeviceDescriptor::default())?;
        Ok(Self { quirks: Quirks { uses_fxc: true, has_slow_zeroing: true, has_silent_watchdog: true }, ..gpu })
    }

    fn open_device(
        name: Option<&str>,
        build_descriptor: fn(&wgpu::Adapter) -> wgpu::DeviceDescriptor<'static>,
    ) -> Result<Self> {
        let instance = adapters::get_instance();
        let adapter = adapters::select_adapter(&instance, name)?;
        let info = AdapterInfo::from_adapter(&adapter);
        let (device, queue) =
            pollster::block_on(adapter.request_device(&build_descriptor(&adapter))).map_err(|cause| {
                let message =
                    format!("cannot open {}: {cause}. Update its driver, or choose another adapter", info.name);
                Error::MissingSetting { message, remedies: vec![Remedy::Adapter] }
            })?;
        let loss_reason = Arc::new(OnceLock::new());
        let callback_loss_reason = loss_reason.clone();
        device.set_device_lost_callback(move |reason, detail| {
            callback_loss_reason
                .get_or_init(|| if detail.is_empty() { format!("{reason:?}").to_lowercase() } else { detail });
        });
        // The default handler panics. Engine calls run in `with_error_scopes`, so uncaptured errors come from UI
        // rendering.
        device.on_uncaptured_error(Arc::new(|error| log::error!("while drawing: {error}")));
        let capabilities = adapters::query_capabilities(&adapter, &device);
        Ok(Self {
            quirks: Quirks::from_adapter(&adapter),
            has_unified_memory: adapters::has_unified_memory(&adapter),
            active_compilation_count: Arc::default(),
            instance,
            adapter,
            device,
            queue,
            info,
            capabilities,
            submit_lock: SubmitLock::default(),
            open_time: Instant::now(),
            estimated_flops: Arc::default(),
            precompile_lock: Arc::default(),
            program_cache: Arc::default(),
            device_loss_reason: loss_reason,
        })
    }

    /// Installs a panic hook that prints nothing after device loss. wgpu and egui panic on a lost device; gpulab
    /// catches each such panic and reports it as an error.
    pub fn suppress_panics_after_device_loss(&self) {
        let (previous_hook, loss_reason) = (std::panic::take_hook(), self.device_loss_reason.clone());
        std::panic::set_hook(Box::new(move |panic| {
            if loss_reason.get().is_none() {
                previous_hook(panic);
            }
        }));
    }

    /// Returns `Error::DeviceLost` if the device has been lost.
    pub fn check_device(&self) -> Result<()> {
        self.device_loss_reason.get().map_or(Ok(()), |reason| Err(Error::DeviceLost(reason.clone())))
    }

    /// Runs `operation`, converting wgpu's validation errors, out-of-memory errors and panics to `Error`.
    fn with_error_scopes<T>(&self, operation: impl FnOnce() -> Result<T>) -> Result<T> {
        use wgpu::ErrorFilter::{Internal, OutOfMemory, Validation};
        self.check_device()?;
        let scopes = [Validation, Internal, OutOfMemory].map(|filter| self.device.push_error_scope(filter));
        // wgpu panics in `poll` when the driver reports a lost device.
        let result = catch_unwind(AssertUnwindSafe(operation))
            .unwrap_or_else(|_| Err(self.mark_device_lost("the driver failed")));
        let errors: Vec<_> = scopes.into_iter().rev().filter_map(|scope| pollster::block_on(scope.pop())).collect();
        if !errors.is_empty() {
            // Calls on a lost device fail with validation errors; only a poll triggers the device-lost callback.
            let _ = catch_unwind(AssertUnwindSafe(|| self.device.poll(wgpu::PollType::wait_indefinitely())));
        }
        self.check_device()?;
        match errors.first() {
            None => result,
            Some(wgpu::Error::OutOfMemory { .. }) => Err(Error::OutOfMemory),
            Some(error) => Err(Error::Gpu(error.to_string().split_whitespace().collect::<Vec<_>>().join(" "))),
        }
    }

    fn mark_device_lost(&self, reason: &str) -> Error {
        Error::DeviceLost(self.device_loss_reason.get_or_init(|| reason.to_owned()).clone())
    }

    fn create_buffer(&self, size: u64, usage: wgpu::BufferUsages) -> wgpu::Buffer {
        self.device.create_buffer(&wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation: false })
    }

    fn create_texture(
        &self,
        [width, height]: [u32; 2],
        mip_level_count: u32,
        usage: wgpu::TextureUsages,
    ) -> wgpu::Texture {
        self.device.create_texture(&wgpu::TextureDescriptor {
            label: None,
            size: wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
            mip_level_count,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format: Self::TEXTURE_FORMAT,
            usage,
            view_formats: &[],
        })
    }

    /// Calls `record` with a new command encoder and submits the result.
    fn submit_commands(&self, record: impl FnOnce(&mut wgpu::CommandEncoder)) {
        let mut encoder = self.device.create_command_encoder(&Default::default());
        record(&mut encoder);
        let commands = encoder.finish();
        let _guard = self.submit_lock.lock_for_submit();
        self.queue.submit([commands]);
    }

    /// Blocks until all submitted work has completed.
    fn wait_until_idle(&self) -> Result<()> {
        let completion_flag = CompletionFlag::default();
        let callback_flag = completion_flag.clone();
        self.queue.on_submitted_work_done(move || callback_flag.store(true, Ordering::Release));
        self.wait_for_flag(&completion_flag)
    }

    /// Starts mapping `buffer` asynchronously. Returns a flag that is set on completion.
    fn map_buffer(&self, buffer: &wgpu::Buffer, mode: wgpu::MapMode) -> CompletionFlag {
        let mapped_flag = CompletionFlag::default();
        let callback_flag = mapped_flag.clone();
        // A mapping failure is reported later, by `get_mapped_range`.
        buffer.map_async(mode, .., move |_| callback_flag.store(true, Ordering::Release));
        mapped_flag
    }

    /// Polls the device until `flag` is set. A blocking wait would hold a lock that surface presentation needs.
    fn wait_for_flag(&self, flag: &CompletionFlag) -> Result<()> {
        // Spin only briefly on a software adapter, which runs kernels on the same CPU cores.
        let spin_duration = Duration::from_micros(if self.info.is_software { 200 } else { 3000 });
        let start = Instant::now();
        let mut last_compilation = start;
        while !flag.load(Ordering::Acquire) {
            // lavapipe compiles on its queue, so any thread's compilation can delay a submission. Restart the timeout.
            if self.is_compiling() {
                last_compilation = Instant::now();
            }
            self.device.poll(wgpu::PollType::Poll).map_err(|cause| Error::Gpu(cause.to_string()))?;
            self.check_device()?;
            match start.elapsed() {
                _ if flag.load(Ordering::Acquire) => {}
                _ if last_compilation.elapsed() > SUBMISSION_TIMEOUT => {
                    return Err(self.mark_device_lost("a submission ran for a minute"));
                }
                elapsed if elapsed > spin_duration => std::thread::sleep((elapsed / 100).min(Duration::from_millis(1))),
                _ => std::thread::yield_now(),
            }
        }
        Ok(())
    }
}

/// A flag that a wgpu callback sets when a submission or a buffer mapping completes.
type CompletionFlag = Arc<AtomicBool>;
