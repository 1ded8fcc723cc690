//! The serialized form of `Settings` for the child process: a flat struct with one parameter map.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Settings;
use crate::base::Extent;
use crate::base::parameters::ParameterValues;
use crate::launch::{Kernel, Language, LaunchOptions};
use crate::plan::ArrayOverrides;
use crate::workloads::problem::{Problem, Tolerance};
use crate::workloads::workload::Workload;

#[derive(Serialize, Deserialize)]
pub struct SerializedSettings {
    #[serde(with = "workload_reference")]
    workload: Arc<Workload>,
    variant_id: String,
    size: Extent,
    workgroup_size: Option<Extent>,
    is_guard_enabled: bool,
    is_redzone_disabled: bool,
    seed: u64,
    parameters: ParameterValues,
    kernel: Option<Kernel>,
    kernel_name: Option<String>,
    language: Language,
    edge_case_number: Option<usize>,
    tolerance: Option<Tolerance>,
    entry_point: Option<String>,
    workgroup_counts: Option<[u32; 3]>,
    array_overrides: ArrayOverrides,
}

impl From<Settings> for SerializedSettings {
    fn from(
        Settings { problem, variant_id, user_kernel, user_kernel_name, language, launch_options }: Settings,
    ) -> Self {
        let Problem { workload, size, seed, mut parameters, edge_case_number, tolerance, array_overrides } = problem;
        let LaunchOptions {
            workgroup_size, is_guard_enabled, is_redzone_disabled, entry_point, workgroup_counts, ..
        } = launch_options;
        parameters.0.extend(launch_options.parameters.0);
        let (kernel, kernel_name) = (user_kernel, user_kernel_name);
        Self {
            workload,
            variant_id,
            size,
            workgroup_size,
            is_guard_enabled,
            is_redzone_disabled,
            seed,
            parameters,
            kernel,
            kernel_name,
            language,
            edge_case_number,
            tolerance,
            entry_point,
            workgroup_counts,
            array_overrides,
        }
    }
}

impl From<SerializedSettings> for Settings {
    fn from(serialized: SerializedSettings) -> Self {
        let SerializedSettings {
            workload,
            variant_id,
            size,
            workgroup_size,
            is_guard_enabled,
            is_redzone_disabled,
            seed,
            edge_case_number,
            tolerance,
            entry_point,
            workgroup_counts,
            array_overrides,
            ..
        } = serialized;
        let mut settings = Self {
            problem: Problem {
                workload,
                size,
                seed,
                parameters: ParameterValues::default(),
                edge_case_number,
                tolerance,
                array_overrides,
            },
            variant_id,
            user_kernel: serialized.kernel,
            user_kernel_name: serialized.kernel_name,
            language: serialized.language,
            launch_options: LaunchOptions {
                workgroup_size,
                is_guard_enabled,
                is_redzone_disabled,
                parameters: ParameterValues::default(),
                entry_point,
                workgroup_counts,
            },
        };
        for (name, value) in &serialized.parameters.0 {
            settings = settings.with_parameter(name, *value);
        }
        settings
    }
}

/// Serializes a workload as its id, and its source if it is an exercise file that the child process has not opened.
mod workload_reference {
    use std::sync::Arc;

    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    use crate::workloads::{self, Workload, exercise};

    pub fn serialize<S: Serializer>(workload: &Workload, serializer: S) -> Result<S::Ok, S::Error> {
        (&workload.id, workload.get_exercise_source()).serialize(serializer)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Arc<Workload>, D::Error> {
        let workload = match <(String, Option<String>)>::deserialize(deserializer)? {
            (id, None) => workloads::find_workload(&id),
            (name, Some(text)) => exercise::library::load_exercise(&name, &text),
        };
        workload.map_err(serde::de::Error::custom)
    }
}
