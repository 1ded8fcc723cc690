//! Opens the GPU adapter, creates benchmarkers and measures built-in variants.

use gpulab::gpu::Gpu;
use gpulab::measure::{Benchmarker, Measurement, TimeBudget};
use gpulab::plan::Capabilities;
use gpulab::workloads::Settings;

use super::format_variant_name;

pub fn open_gpu() -> Gpu {
    Gpu::open_adapter(None).expect("the tests require a GPU adapter, except those in a `no_adapter` module")
}

/// Creates a benchmarker that takes one sample per measurement.
pub fn create_benchmarker() -> Benchmarker {
    Benchmarker::new(open_gpu(), TimeBudget::TERMINAL.without_sampling())
}

/// The workload and variant ids of the kernels that use subgroup operations, except `tensor-cores`.
pub const SUBGROUP_VARIANTS: [(&str, &str); 2] = [("min", "subgroups"), ("scan", "look-back")];

/// Returns whether `capabilities` include the features that the built-in variant in `settings` requires. The
/// requirements are hard-coded, so that they are independent of the code under test.
pub fn is_variant_supported(settings: &Settings, capabilities: &Capabilities) -> bool {
    match (settings.get_workload().id.as_str(), settings.variant_id.as_str()) {
        ("matmul", "tensor-cores") => capabilities.tensor_subgroup_width == Some(32),
        // These need more workgroup memory than the WebGPU baseline's 16 KiB.
        ("matmul", "thread-tiles") | ("sort", "radix" | "one-sweep") => capabilities.max_workgroup_bytes > 16 << 10,
        ids if SUBGROUP_VARIANTS.contains(&ids) => capabilities.has_subgroups,
        _ => true,
    }
}

/// Measures the built-in variant in `settings`. Returns `None` only if the adapter lacks a feature that the variant
/// requires.
pub fn measure_supported_variant(benchmarker: &mut Benchmarker, settings: &Settings) -> Option<Measurement> {
    is_variant_supported(settings, &benchmarker.get_gpu().capabilities).then(|| {
        benchmarker
            .measure_settings(settings)
            .unwrap_or_else(|error| panic!("{}: {error}", format_variant_name(settings)))
    })
}
