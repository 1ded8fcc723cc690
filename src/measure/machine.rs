//! Describes the machine on which measurements were made.

use sysinfo::{CpuRefreshKind, RefreshKind, System};

use crate::base::units;
use crate::gpu::{AdapterInfo, Gpu};

/// The adapter, CPU and build type of a set of measurements.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct MachineInfo {
    pub adapter: AdapterInfo,
    pub cpu_description: String,
    pub is_debug_build: bool,
}

impl MachineInfo {
    /// Describes the current machine and the adapter of `gpu`.
    pub fn from_gpu(gpu: &Gpu) -> Self {
        let system = System::new_with_specifics(RefreshKind::nothing().with_cpu(CpuRefreshKind::nothing()));
        let brand =
            system.as_ref().ok().and_then(|system| system.cpus().first()).map_or("CPU", |cpu| cpu.brand().trim());
        let threads = units::format_quantity(rayon::current_num_threads() as u64, "thread");
        Self {
            adapter: gpu.info.clone(),
            cpu_description: format!("{brand}, {threads}"),
            is_debug_build: cfg!(debug_assertions),
        }
    }

    /// Lists the conditions that make timings unrepresentative: a software adapter or a debug build.
    pub fn list_caveats(&self) -> Vec<&'static str> {
        let candidates = [(self.adapter.is_software, "software adapter"), (self.is_debug_build, "debug build")];
        candidates.into_iter().filter_map(|(applies, caveat)| applies.then_some(caveat)).collect()
    }

    /// Returns the adapter's label followed by any caveats.
    pub fn describe_gpu(&self) -> String {
        match self.list_caveats().join(", ") {
            caveats if caveats.is_empty() => self.adapter.format_label(),
            caveats => format!("{} ({caveats})", self.adapter.format_label()),
        }
    }

    /// Returns a one-line description of the GPU and CPU, for a heading or caption.
    pub fn describe_hardware(&self) -> String {
        format!("GPU: {}. CPU: {}.", self.describe_gpu(), self.cpu_description)
    }
}
