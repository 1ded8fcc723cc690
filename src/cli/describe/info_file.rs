//! The JSON format of `gpulab info`. The serialized keys are a stable interface, tested against
//! `tests/fixtures/info.json`.

use serde::Serialize;

use crate::gpu::{self, AdapterProperty, Gpu};
use crate::jobs::ResultCache;
use crate::measure::MachineInfo;
use crate::measure::ceilings::CeilingsRecord;
use crate::measure::probe::OutOfBoundsBehavior;
use crate::measure::result_file::AdapterRecord;
use crate::plan::Capabilities;

const FORMAT_VERSION: u32 = 1;

#[derive(Serialize)]
struct InfoFile {
    #[serde(rename = "format")]
    format_version: u32,
    #[serde(rename = "adapter")]
    active_adapter: AdapterRecord,
    #[serde(rename = "adapters")]
    available_adapters: Vec<AdapterRecord>,
    #[serde(rename = "cpu")]
    cpu_description: String,
    #[serde(rename = "limits")]
    capabilities: CapabilitiesRecord,
    #[serde(rename = "facts")]
    adapter_properties: Vec<AdapterPropertyRecord>,
    #[serde(rename = "stray_writes")]
    out_of_bounds_behavior: Option<&'static str>,
    ceilings: Option<CeilingsRecord>,
}

/// Returns the JSON document for `gpu` and the probe results and ceilings in `cache`, with its keys sorted.
pub(super) fn build_info_json(gpu: &Gpu, cache: &ResultCache) -> serde_json::Value {
    let machine = MachineInfo::from_gpu(gpu);
    serde_json::json!(InfoFile {
        format_version: FORMAT_VERSION,
        active_adapter: AdapterRecord::from(&machine.adapter),
        available_adapters: gpu::list_adapters(gpu).iter().map(Into::into).collect(),
        cpu_description: machine.cpu_description,
        capabilities: CapabilitiesRecord::from(&gpu.capabilities),
        adapter_properties: gpu.list_properties(cache.get_subgroup_width()).into_iter().map(Into::into).collect(),
        out_of_bounds_behavior: cache.get_out_of_bounds_behavior().map(get_behavior_id),
        ceilings: cache.get_ceilings().map(Into::into),
    })
}

fn get_behavior_id(behavior: OutOfBoundsBehavior) -> &'static str {
    match behavior {
        OutOfBoundsBehavior::Dropped => "dropped",
        OutOfBoundsBehavior::Clamped => "clamped",
        OutOfBoundsBehavior::Scattered => "scattered",
    }
}

#[derive(Serialize)]
struct CapabilitiesRecord {
    #[serde(rename = "binding_bytes")]
    max_binding_bytes: u64,
    #[serde(rename = "workgroup_threads")]
    max_workgroup_threads: u32,
    #[serde(rename = "workgroup_bytes")]
    max_workgroup_bytes: u32,
    #[serde(rename = "groups_per_dimension")]
    max_groups_per_dimension: u32,
    #[serde(rename = "subgroups")]
    has_subgroups: bool,
    #[serde(rename = "f16")]
    has_f16: bool,
    #[serde(rename = "f64")]
    has_f64: bool,
    #[serde(rename = "i64")]
    has_i64: bool,
    #[serde(rename = "float_atomics")]
    has_float_atomics: bool,
    #[serde(rename = "wide_atomics")]
    has_64_bit_atomics: bool,
    subgroup_width: Option<u32>,
    #[serde(rename = "tensor_subgroup")]
    tensor_subgroup_width: Option<u32>,
}

impl From<&Capabilities> for CapabilitiesRecord {
    fn from(capabilities: &Capabilities) -> Self {
        Self {
            max_binding_bytes: capabilities.max_binding_bytes,
            max_workgroup_threads: capabilities.max_workgroup_threads,
            max_workgroup_bytes: capabilities.max_workgroup_bytes,
            max_groups_per_dimension: capabilities.max_workgroups_per_dimension,
            has_subgroups: capabilities.has_subgroups,
            has_f16: capabilities.has_f16,
            has_f64: capabilities.has_f64,
            has_i64: capabilities.has_i64,
            has_float_atomics: capabilities.has_float_atomics,
            has_64_bit_atomics: capabilities.has_64_bit_atomics,
            subgroup_width: capabilities.subgroup_width,
            tensor_subgroup_width: capabilities.tensor_subgroup_width,
        }
    }
}

#[derive(Serialize)]
struct AdapterPropertyRecord {
    name: &'static str,
    value: String,
    #[serde(rename = "meaning")]
    description: &'static str,
}

impl From<AdapterProperty> for AdapterPropertyRecord {
    fn from(AdapterProperty { name, value, description }: AdapterProperty) -> Self {
        Self { name, value, description }
    }
}
