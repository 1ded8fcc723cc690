//! Formats an adapter's limits and features for display.

use wgpu::Features;

use super::Gpu;
use crate::base::units;

/// One adapter limit or feature, formatted for display.
#[derive(Clone, Debug)]
pub struct AdapterProperty {
    pub name: &'static str,
    pub value: String,
    pub description: &'static str,
}

impl Gpu {
    /// Returns the adapter's limits and features. `observed_subgroup_width` is the width that a probe kernel reported.
    pub fn list_properties(&self, observed_subgroup_width: Option<u32>) -> Vec<AdapterProperty> {
        let (limits, info) = (&self.capabilities, self.adapter.get_info());
        let format_bool = |is_supported: bool| if is_supported { "yes" } else { "no" }.to_owned();
        let format_feature = |feature| format_bool(self.device.features().contains(feature));
        let range = format!("{} to {}", info.subgroup_min_size, info.subgroup_max_size);
        let subgroups = match (limits.subgroup_width, observed_subgroup_width) {
            _ if !limits.has_subgroups => format_bool(false),
            (Some(fixed_width), observed_width) => format!("{} threads", observed_width.unwrap_or(fixed_width)),
            (None, Some(observed_width)) => format!("{observed_width} threads (may be {range})"),
            (None, None) => format!("{range} threads"),
        };
        [
            (
                "Largest workgroup",
                format!("{} threads", units::format_count(limits.max_workgroup_threads)),
                "Threads that can share memory and barriers (CUDA: block).",
            ),
            (
                "Workgroup memory",
                units::format_bytes(limits.max_workgroup_bytes.into()),
                "Fast memory private to one workgroup (CUDA: shared memory).",
            ),
            (
                "Workgroups in a row",
                units::format_count(limits.max_workgroups_per_dimension),
                "Per dimension of one dispatch (CUDA: grid). Larger grids are split into chunks.",
            ),
            (
                "Largest array",
                units::format_bytes(limits.max_binding_bytes),
                "The maximum size of one binding, which limits the problem size.",
            ),
            ("Subgroups", subgroups, "Threads that run each instruction together (CUDA: warp)."),
            (
                "Timestamps",
                format_feature(Features::TIMESTAMP_QUERY),
                "Kernels are timed by GPU timestamp queries, or else by the wall clock.",
            ),
            (
                "16-bit floats",
                format_feature(Features::SHADER_F16),
                "Half-precision arithmetic in kernels (CUDA: half).",
            ),
            (
                "Tensor cores",
                format_bool(limits.tensor_subgroup_width.is_some()),
                "Units that multiply 16×16 matrices in one step (CUDA: wmma).",
            ),
            (
                "Memory shared with the CPU",
                format_feature(Features::MAPPABLE_PRIMARY_BUFFERS),
                "Kernels can use memory that the CPU writes, with no copy.",
            ),
        ]
        .map(|(name, value, description)| AdapterProperty { name, value, description })
        .into()
    }
}
