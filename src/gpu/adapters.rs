//! Enumerates and selects wgpu adapters, and queries their capabilities.

use std::sync::LazyLock;

use wgpu::{Backend, DeviceType, Features};

use super::Gpu;
use crate::base::Result;
use crate::base::error::bail_invalid;
use crate::plan::Capabilities;

/// An adapter's name, backend, device type and driver.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct AdapterInfo {
    pub name: String,
    pub backend: String,
    pub is_software: bool,
    pub device_type: String,
    pub driver: String,
}

impl AdapterInfo {
    pub(super) fn from_adapter(adapter: &wgpu::Adapter) -> Self {
        let info = adapter.get_info();
        let device_type = match info.device_type {
            DeviceType::DiscreteGpu => "discrete GPU",
            DeviceType::IntegratedGpu => "integrated GPU",
            DeviceType::VirtualGpu => "virtual GPU",
            DeviceType::Cpu => "software adapter",
            DeviceType::Other => "GPU",
        };
        Self {
            name: info.name,
            backend: format!("{:?}", info.backend),
            is_software: info.device_type == DeviceType::Cpu,
            device_type: device_type.to_owned(),
            driver: format!("{} {}", info.driver, info.driver_info).trim().to_owned(),
        }
    }

    /// Returns the string that `--adapter` matches. It includes `backend`, since one GPU may be listed under two
    /// backends.
    pub fn format_label(&self) -> String {
        format!("{} · {}", self.name, self.backend)
    }
}

/// Returns the process-wide wgpu instance. NVIDIA's driver can be loaded only a limited number of times per process.
pub(super) fn get_instance() -> wgpu::Instance {
    static INSTANCE: LazyLock<wgpu::Instance> = LazyLock::new(|| {
        // OpenGL is excluded: out-of-bounds writes are undefined there, and compute shaders may be unsupported.
        let backends = wgpu::Backends::PRIMARY;
        wgpu::Instance::new(
            wgpu::InstanceDescriptor { backends, ..wgpu::InstanceDescriptor::new_without_display_handle() }.with_env(),
        )
    });
    INSTANCE.clone()
}

/// Returns the adapters that support compute shaders, sorted by device type with discrete GPUs first.
fn list_compute_adapters(instance: &wgpu::Instance) -> Vec<wgpu::Adapter> {
    let mut adapters = pollster::block_on(instance.enumerate_adapters(wgpu::Backends::all()));
    adapters
        .retain(|adapter| adapter.get_downlevel_capabilities().flags.contains(wgpu::DownlevelFlags::COMPUTE_SHADERS));
    adapters.sort_by_key(|adapter| match adapter.get_info().device_type {
        DeviceType::DiscreteGpu => 0,
        DeviceType::IntegratedGpu => 1,
        DeviceType::VirtualGpu | DeviceType::Other => 2,
        DeviceType::Cpu => 3,
    });
    adapters
}

/// Returns the `AdapterInfo` of every adapter that supports compute shaders.
pub fn list_adapters(gpu: &Gpu) -> Vec<AdapterInfo> {
    list_compute_adapters(&gpu.instance).iter().map(AdapterInfo::from_adapter).collect()
}

pub(super) fn select_adapter(instance: &wgpu::Instance, name: Option<&str>) -> Result<wgpu::Adapter> {
    let mut adapters = list_compute_adapters(instance);
    if adapters.is_empty() {
        bail_invalid!(
            "no GPU adapter was found: install your GPU's Vulkan, Metal or DirectX 12 driver. On Debian or Ubuntu, \
             `sudo apt install libvulkan1 mesa-vulkan-drivers` also brings lavapipe, which needs no GPU"
        );
    }
    let labels: Vec<String> =
        adapters.iter().map(|adapter| AdapterInfo::from_adapter(adapter).format_label()).collect();
    let name = name.unwrap_or_default();
    match labels.iter().position(|label| label.to_lowercase().contains(&name.to_lowercase())) {
        Some(index) => Ok(adapters.swap_remove(index)),
        None => bail_invalid!("no adapter is named `{name}`: choose from {}", labels.join("; ")),
    }
}

fn has_tensor_cores(adapter: &wgpu::Adapter) -> bool {
    use wgpu::CooperativeScalarType::{F16, F32};
    let is_supported_shape = |properties: &wgpu::CooperativeMatrixProperties| {
        (properties.m_size, properties.n_size, properties.k_size, properties.ab_type, properties.cr_type)
            == (16, 16, 16, F16, F32)
    };
    adapter.features().contains(Features::SHADER_F16)
        && adapter.cooperative_matrix_properties().iter().any(is_supported_shape)
}

pub(super) fn has_unified_memory(adapter: &wgpu::Adapter) -> bool {
    matches!(adapter.get_info().device_type, DeviceType::IntegratedGpu | DeviceType::Cpu)
}

/// Builds a descriptor that requests the adapter's maximum limits and every supported feature that gpulab uses.
pub(super) fn build_device_descriptor(adapter: &wgpu::Adapter) -> wgpu::DeviceDescriptor<'static> {
    let mut requested_features =
        Features::TIMESTAMP_QUERY | Features::SUBGROUP | Features::SUBGROUP_BARRIER | Features::SHADER_F16;
    requested_features |= Features::SHADER_F64
        | Features::SHADER_INT64
        | Features::SHADER_FLOAT32_ATOMIC
        | Features::SHADER_INT64_ATOMIC_ALL_OPS;
    // Requested only if the adapter has tensor cores: lavapipe may advertise the feature and then panic.
    requested_features.set(Features::EXPERIMENTAL_COOPERATIVE_MATRIX, has_tensor_cores(adapter));
    requested_features.set(Features::MAPPABLE_PRIMARY_BUFFERS, has_unified_memory(adapter));
    wgpu::DeviceDescriptor {
        required_features: requested_features & adapter.features(),
        required_limits: adapter.limits(),
        #[expect(unsafe_code)]
        // SAFETY: the only experimental feature is cooperative matrices. The one built-in kernel that uses them keeps
        // its loads and stores in bounds, and user kernels run in a child process.
        experimental_features: unsafe { wgpu::ExperimentalFeatures::enabled() },
        // `MemoryUsage` allocates smaller blocks, which are released to the operating system sooner.
        memory_hints: if has_unified_memory(adapter) { wgpu::MemoryHints::MemoryUsage } else { Default::default() },
        ..Default::default()
    }
}

/// Returns the adapter's subgroup width, or `None` if it can vary between kernels.
fn get_fixed_subgroup_width(info: &wgpu::AdapterInfo) -> Option<u32> {
    // wgpu reports the same wide min-max range for every Metal adapter.
    if info.backend == Backend::Metal && info.name.starts_with("Apple M") {
        return Some(32);
    }
    (info.subgroup_min_size == info.subgroup_max_size).then_some(info.subgroup_min_size)
}

pub(super) fn query_capabilities(adapter: &wgpu::Adapter, device: &wgpu::Device) -> Capabilities {
    let (info, limits, features) = (adapter.get_info(), device.limits(), device.features());
    let supports_tensor_cores = features.contains(Features::EXPERIMENTAL_COOPERATIVE_MATRIX | Features::SUBGROUP);
    let is_software = info.device_type == DeviceType::Cpu;
    let subgroup_width = get_fixed_subgroup_width(&info).filter(|_| features.contains(Features::SUBGROUP));
    Capabilities {
        max_binding_bytes: limits.max_storage_buffer_binding_size.min(limits.max_buffer_size),
        max_workgroup_threads: limits.max_compute_invocations_per_workgroup.min(limits.max_compute_workgroup_size_x),
        max_workgroup_bytes: limits.max_compute_workgroup_storage_size,
        // Capped at 65,535 so that dispatches are split identically on every adapter.
        max_workgroups_per_dimension: limits.max_compute_workgroups_per_dimension.min(65_535),
        has_subgroups: features.contains(Features::SUBGROUP),
        has_f16: features.contains(Features::SHADER_F16),
        has_f64: features.contains(Features::SHADER_F64),
        has_i64: features.contains(Features::SHADER_INT64),
        has_float_atomics: features.contains(Features::SHADER_FLOAT32_ATOMIC),
        has_64_bit_atomics: features.contains(Features::SHADER_INT64_ATOMIC_ALL_OPS),
        subgroup_width,
        is_software,
        tensor_subgroup_width: subgroup_width.filter(|_| supports_tensor_cores),
        saturation_thread_count: if is_software { 16 } else { Capabilities::default().saturation_thread_count },
        is_inspected: false,
    }
}

/// Backend defects that the engine works around.
#[derive(Clone, Copy)]
pub(super) struct Quirks {
    /// Shaders are compiled by FXC, which DirectX 12 uses unless DXC is installed.
    pub uses_fxc: bool,
    /// naga's zeroing of workgroup memory is slow to compile.
    pub has_slow_zeroing: bool,
    /// A submission that the OS watchdog killed is reported as completed.
    pub has_silent_watchdog: bool,
}

impl Quirks {
    pub fn from_adapter(adapter: &wgpu::Adapter) -> Self {
        let backend = adapter.get_info().backend;
        // wgpu does not report which compiler it loaded, but only DXC supports subgroups.
        let uses_fxc = backend == Backend::Dx12 && !adapter.features().contains(Features::SUBGROUP);
        Self { uses_fxc, has_slow_zeroing: backend == Backend::Dx12, has_silent_watchdog: backend == Backend::Metal }
    }
}
