//! The JSON format of `gpulab list`. The serialized keys are a stable interface, tested against
//! `tests/fixtures/list.json`.

use serde::Serialize;

use super::find_workload_exercises;
use crate::base::Extent;
use crate::base::parameters::ParameterSpec;
use crate::base::sizes::{ProblemShape, SizeRange};
use crate::workloads::{self, Variant, Workload, exercise};

const FORMAT_VERSION: u32 = 1;

#[derive(Serialize)]
struct ListFile<'a> {
    #[serde(rename = "format")]
    format_version: u32,
    workloads: Vec<WorkloadRecord<'a>>,
    exercises: Vec<WorkloadRecord<'a>>,
}

/// Returns the JSON document of the built-in workloads and exercises, with its keys sorted.
pub(super) fn build_list_json() -> serde_json::Value {
    serde_json::json!(ListFile {
        format_version: FORMAT_VERSION,
        workloads: workloads::list_workloads().iter().map(|workload| WorkloadRecord::from(&**workload)).collect(),
        exercises: exercise::library::list_built_in_exercises()
            .iter()
            .map(|workload| WorkloadRecord::from(&**workload))
            .collect(),
    })
}

#[derive(Serialize)]
struct WorkloadRecord<'a> {
    id: &'a str,
    formula: &'a str,
    #[serde(rename = "about")]
    description: &'a str,
    #[serde(rename = "sizes")]
    size_range: SizeRangeRecord,
    #[serde(rename = "knobs")]
    parameters: Vec<ParameterRecord>,
    variants: Vec<VariantRecord<'a>>,
}

impl<'a> From<&'a Workload> for WorkloadRecord<'a> {
    fn from(workload: &'a Workload) -> Self {
        let gpu_variants = workload.variants.iter().map(|variant| VariantRecord::from_gpu_variant(workload, variant));
        let cpu_variants =
            workload.cpu_variants.iter().map(|variant| VariantRecord::Cpu { id: variant.id, title: &variant.title });
        Self {
            id: &workload.id,
            formula: &workload.formula,
            description: &workload.description,
            size_range: workload.size_range.into(),
            parameters: workload.list_all_parameters().into_iter().map(ParameterRecord::new).collect(),
            variants: gpu_variants.chain(cpu_variants).collect(),
        }
    }
}

#[derive(Serialize)]
struct SizeRangeRecord {
    shape: &'static str,
    #[serde(rename = "default")]
    default_size: Extent,
    #[serde(rename = "least")]
    min_length: u32,
    #[serde(rename = "most")]
    max_length: u32,
}

impl From<SizeRange> for SizeRangeRecord {
    fn from(size_range: SizeRange) -> Self {
        let shape = match size_range.shape {
            ProblemShape::Vector => "vector",
            ProblemShape::Matrix => "matrix",
            ProblemShape::Image => "picture",
        };
        Self {
            shape,
            default_size: size_range.default_size,
            min_length: size_range.min_length,
            max_length: size_range.max_length,
        }
    }
}

#[derive(Serialize)]
struct ParameterRecord {
    name: String,
    #[serde(rename = "about")]
    description: String,
    #[serde(rename = "default")]
    default_value: f64,
    #[serde(rename = "min")]
    min_value: f64,
    #[serde(rename = "max")]
    max_value: f64,
    #[serde(rename = "integer")]
    is_integer: bool,
}

impl ParameterRecord {
    fn new(parameter: &ParameterSpec) -> Self {
        Self {
            name: parameter.name.to_string(),
            description: parameter.description.to_string(),
            default_value: parameter.default,
            min_value: parameter.min,
            max_value: parameter.max,
            is_integer: parameter.is_integer,
        }
    }
}

#[derive(Serialize)]
#[serde(tag = "device", rename_all = "lowercase")]
enum VariantRecord<'a> {
    Gpu {
        id: &'a str,
        title: &'a str,
        #[serde(rename = "workgroup")]
        workgroup_size: Option<Extent>,
        #[serde(rename = "fixed_workgroup")]
        has_fixed_workgroup_size: bool,
        has_guard: bool,
        #[serde(rename = "contender")]
        is_best_candidate: bool,
        #[serde(rename = "wrong_on_purpose")]
        is_intentionally_incorrect: bool,
        #[serde(rename = "teaching")]
        is_default: bool,
        #[serde(rename = "exercise")]
        has_exercise: bool,
        #[serde(rename = "why")]
        rationale: &'a str,
    },
    Cpu {
        id: &'a str,
        title: &'a str,
    },
}

impl<'a> VariantRecord<'a> {
    fn from_gpu_variant(workload: &Workload, variant: &'a Variant) -> Self {
        let is_default = variant.id == workload.default_variant_id;
        Self::Gpu {
            id: variant.id,
            title: variant.title,
            workgroup_size: variant
                .kernel
                .get_default_workgroup_size()
                .or_else(|| variant.kernel.get_declared_workgroup_size()),
            has_fixed_workgroup_size: variant.fixed_workgroup_reason.is_some(),
            has_guard: variant.no_guard_reason.is_none(),
            is_best_candidate: variant.is_best_candidate,
            is_intentionally_incorrect: variant.is_intentionally_incorrect,
            is_default,
            has_exercise: is_default && find_workload_exercises(workload).next().is_some(),
            rationale: variant.rationale,
        }
    }
}
