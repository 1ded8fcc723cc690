//! The serialized form of the settings of a view: one flat object with one parameter map.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::base::{Error, Extent, Result, SharedArray};
use crate::launch::Kernel;
use crate::measure::result_file::LanguageRecord;
use crate::plan::ArrayOverrides;
use crate::workloads::{self, Settings, Tolerance, Workload, exercise};

#[derive(Serialize, Deserialize)]
pub(super) struct SettingsRecord {
    workload: WorkloadReference,
    #[serde(rename = "variant")]
    variant_id: String,
    size: Extent,
    #[serde(rename = "workgroup")]
    workgroup_size: Option<Extent>,
    #[serde(rename = "guard")]
    is_guard_enabled: bool,
    #[serde(rename = "exact_fit")]
    is_redzone_disabled: bool,
    seed: u64,
    /// The parameters of both the problem and the launch.
    #[serde(rename = "knobs")]
    parameters: BTreeMap<String, f64>,
    #[serde(rename = "kernel")]
    kernel_source: Option<String>,
    kernel_name: Option<String>,
    /// The kernel language. The key is omitted for WGSL.
    #[serde(skip_serializing_if = "Option::is_none")]
    language: Option<LanguageRecord>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[serde(rename = "edge_case")]
    edge_case_number: Option<usize>,
    tolerance: Option<f64>,
    #[serde(rename = "entry")]
    entry_point: Option<String>,
    #[serde(rename = "groups")]
    workgroup_counts: Option<[u32; 3]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[serde(rename = "given")]
    array_overrides: Option<ArrayOverridesRecord>,
}

impl From<&Settings> for SettingsRecord {
    fn from(settings: &Settings) -> Self {
        let Settings { problem, launch_options: launch, language, .. } = settings;
        let mut parameters = problem.parameters.0.clone();
        parameters.extend(launch.parameters.0.clone());
        Self {
            workload: WorkloadReference::from(&**settings.get_workload()),
            variant_id: settings.variant_id.clone(),
            size: problem.size,
            workgroup_size: launch.workgroup_size,
            is_guard_enabled: launch.is_guard_enabled,
            is_redzone_disabled: launch.is_redzone_disabled,
            seed: problem.seed,
            parameters,
            kernel_source: settings.user_kernel.as_ref().map(|kernel| kernel.get_text().to_owned()),
            kernel_name: settings.user_kernel_name.clone(),
            language: (!language.is_wgsl()).then(|| (*language).into()),
            edge_case_number: problem.edge_case_number,
            tolerance: problem.tolerance.map(|tolerance| tolerance.0),
            entry_point: launch.entry_point.clone(),
            workgroup_counts: launch.workgroup_counts,
            array_overrides: (!problem.array_overrides.is_empty()).then(|| problem.array_overrides.clone().into()),
        }
    }
}

impl TryFrom<SettingsRecord> for Settings {
    type Error = Error;

    fn try_from(record: SettingsRecord) -> Result<Self> {
        let mut settings = Self::new(&record.workload.resolve_workload()?);
        settings.variant_id = record.variant_id;
        settings.user_kernel = record.kernel_source.as_deref().map(Kernel::new);
        settings.user_kernel_name = record.kernel_name;
        settings.language = record.language.map(Into::into).unwrap_or_default();
        settings.problem.size = record.size;
        settings.problem.seed = record.seed;
        settings.problem.edge_case_number = record.edge_case_number;
        settings.problem.tolerance = record.tolerance.map(Tolerance);
        settings.problem.array_overrides = record.array_overrides.map(Into::into).unwrap_or_default();
        settings.launch_options.workgroup_size = record.workgroup_size;
        settings.launch_options.is_guard_enabled = record.is_guard_enabled;
        settings.launch_options.is_redzone_disabled = record.is_redzone_disabled;
        settings.launch_options.entry_point = record.entry_point;
        settings.launch_options.workgroup_counts = record.workgroup_counts;
        for (name, value) in &record.parameters {
            settings = settings.with_parameter(name, *value);
        }
        Ok(settings)
    }
}

/// The id of a built-in workload, or the entire text of an exercise file.
#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum WorkloadReference {
    Id(String),
    File { name: String, text: String },
}

impl From<&Workload> for WorkloadReference {
    fn from(workload: &Workload) -> Self {
        let name = workload.id.to_owned();
        match workload.get_exercise_source().map(str::to_owned) {
            Some(text) => Self::File { name, text },
            None => Self::Id(name),
        }
    }
}

impl WorkloadReference {
    fn resolve_workload(&self) -> Result<Arc<Workload>> {
        match self {
            Self::Id(id) => workloads::find_workload(id),
            Self::File { name, text } => exercise::library::load_exercise(name, text),
        }
    }
}

#[derive(Serialize, Deserialize)]
struct ArrayOverridesRecord {
    inputs: BTreeMap<String, SharedArray>,
    expected: BTreeMap<String, SharedArray>,
    lengths: BTreeMap<String, Extent>,
    #[serde(rename = "zeroed")]
    zeroed_names: BTreeSet<String>,
    #[serde(rename = "pictures")]
    image_names: BTreeSet<String>,
    #[serde(rename = "options")]
    cli_args: Vec<String>,
}

impl From<ArrayOverrides> for ArrayOverridesRecord {
    fn from(
        ArrayOverrides { inputs, expected_outputs: expected, lengths, zeroed_names, image_names, cli_args }: ArrayOverrides,
    ) -> Self {
        Self { inputs, expected, lengths, zeroed_names, image_names, cli_args }
    }
}

impl From<ArrayOverridesRecord> for ArrayOverrides {
    fn from(record: ArrayOverridesRecord) -> Self {
        let ArrayOverridesRecord { inputs, expected, lengths, zeroed_names, image_names, cli_args } = record;
        Self { inputs, expected_outputs: expected, lengths, zeroed_names, image_names, cli_args }
    }
}
