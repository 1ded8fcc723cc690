//! Fully resolved settings. They serve as cache keys, so that equivalent settings are measured once.

use std::hash::{Hash, Hasher};
use std::ops::Deref;

use serde::{Deserialize, Serialize};

use super::Settings;
use crate::base::error::bail_invalid;
use crate::base::parameters::{ParameterSpec, ParameterValues};
use crate::base::{Extent, Result};
use crate::launch::{
    ArraySource, ChunkBudget, Kernel, KernelSignature, Language, LaunchContext, LaunchOptions, LaunchPlan,
};
use crate::plan::{ArrayLayout, ArrayOverrides, Capabilities};
use crate::workloads::problem::Problem;

/// Settings with all defaults filled in, and without values that the variant ignores.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ResolvedSettings(Settings);

impl Settings {
    /// Resolves all defaults for an adapter with `capabilities`.
    pub fn resolve_defaults(&self, capabilities: &Capabilities) -> ResolvedSettings {
        let collect_values = |parameters: &[ParameterSpec]| {
            ParameterValues(
                parameters
                    .iter()
                    .map(|parameter| (parameter.name.to_string(), self.get_parameter_value(parameter)))
                    .collect(),
            )
        };
        let problem = Problem { parameters: collect_values(&self.get_workload().parameters), ..self.problem.clone() };
        let Some((variant, kernel)) = self.get_gpu_variant().zip(self.get_kernel()) else {
            return ResolvedSettings(Self {
                problem,
                user_kernel: None,
                user_kernel_name: None,
                language: Language::Wgsl,
                launch_options: LaunchOptions::default(),
                ..self.clone()
            });
        };
        let mut parameters = collect_values(&variant.parameters);
        if self.user_kernel.is_some() {
            parameters.0.extend(
                self.launch_options
                    .parameters
                    .0
                    .clone()
                    .into_iter()
                    .filter(|(name, _)| self.find_parameter(name).is_ok()),
            );
        }
        let is_guard_enabled = self.launch_options.is_guard_enabled || !kernel.has_guard();
        let launch = LaunchOptions {
            workgroup_size: self.resolve_workgroup_size(capabilities),
            is_guard_enabled,
            parameters,
            ..self.launch_options.clone()
        };
        ResolvedSettings(Self { problem, launch_options: launch, language: kernel.detect_language(), ..self.clone() })
    }

    /// Returns the variant's kernel if the user kernel has no launch script and inherits the variant's.
    fn get_script_source(&self) -> Option<&Kernel> {
        let inherits_script = self.user_kernel.as_ref().is_some_and(|user_kernel| user_kernel.inherits_script())
            && self.get_workload().has_reference();
        let kernel = &self.get_gpu_variant()?.kernel;
        (inherits_script && kernel.detect_language() == Language::Wgsl).then_some(kernel)
    }

    /// Returns the values of `WG` and `WG_Y`, in the kernel's number of dimensions, or `None` if the workgroup size is
    /// fixed.
    pub fn resolve_workgroup_size(&self, capabilities: &Capabilities) -> Option<Extent> {
        let (kernel, entry_point) = (self.get_kernel()?, self.launch_options.entry_point.as_deref());
        let get_inferred_size =
            || self.launch_options.workgroup_size.and_then(|_| kernel.get_inferred_workgroup_size(entry_point));
        let kernel_default_size = kernel.get_entry_point_workgroup_size(entry_point).or_else(get_inferred_size)?;
        let default_size =
            self.get_script_source().map_or(Some(kernel_default_size), Kernel::get_default_workgroup_size)?;
        let x = default_size.x.min(capabilities.max_workgroup_threads);
        Some(match (self.launch_options.workgroup_size, default_size.y) {
            (None, y) => Extent { x, y: y.map(|y| y.min(capabilities.max_workgroup_threads / x)) },
            (Some(Extent { x: thread_count, y: None }), Some(_)) => Extent::from_area(thread_count),
            (Some(requested_size), None) => Extent::new_1d(requested_size.get_area().try_into().unwrap_or(u32::MAX)),
            (Some(requested_size), Some(_)) => requested_size,
        })
    }

    /// Returns the kernel's signature, which defines the arrays of the `custom` workload.
    pub fn get_signature(&self) -> Result<KernelSignature> {
        self.require_gpu_kernel()?.infer_signature(&self.launch_options, &self.list_parameter_values())
    }

    fn require_gpu_kernel(&self) -> Result<&Kernel> {
        let Some(kernel) = self.get_kernel() else {
            bail_invalid!("{} runs on the CPU: choose a GPU variant", self.variant_id)
        };
        Ok(kernel)
    }

    fn list_parameter_values(&self) -> Vec<(&ParameterSpec, f64)> {
        self.get_workload()
            .list_all_parameters()
            .into_iter()
            .map(|parameter| (parameter, self.get_parameter_value(parameter)))
            .collect()
    }
}

impl ResolvedSettings {
    /// Returns a copy whose user-supplied arrays are `array_overrides`.
    pub fn with_array_overrides(&self, array_overrides: ArrayOverrides) -> Self {
        Self(self.clone_and_modify(|settings| settings.problem.array_overrides = array_overrides))
    }

    /// Computes the layout of the input and output arrays.
    pub fn compute_layout(&self) -> Result<ArrayLayout> {
        if self.get_workload().has_kernel_defined_arrays() {
            return self.get_signature()?.build_layout(self.problem.size, &self.problem.array_overrides);
        }
        self.problem.compute_layout()
    }

    /// Validates the settings and builds the launch plan.
    pub fn build_plan(&self, capabilities: &Capabilities, budget: ChunkBudget) -> Result<LaunchPlan> {
        self.validate_input_and_size()?;
        let (layout, parameters) = (&self.compute_layout()?, &self.list_parameter_values());
        let context = LaunchContext {
            layout,
            size: self.problem.size,
            parameters,
            script_source: self.get_script_source(),
            array_source: if self.get_workload().has_kernel_defined_arrays() {
                ArraySource::Kernel
            } else {
                ArraySource::Workload
            },
            capabilities,
        };
        self.require_gpu_kernel()?.build_plan(context, &self.launch_options, budget)
    }

    /// Returns whether the kernel contains a loop.
    pub fn has_loops(&self, capabilities: &Capabilities) -> bool {
        self.build_plan(capabilities, ChunkBudget::PREVIEW).is_ok_and(|launch_plan| launch_plan.has_loops())
    }

    /// Returns the problem's and the launch's parameter values, merged as in a result file.
    pub fn collect_parameters(&self) -> ParameterValues {
        ParameterValues(
            self.problem
                .parameters
                .0
                .iter()
                .chain(&self.launch_options.parameters.0)
                .map(|(name, value)| (name.clone(), *value))
                .collect(),
        )
    }

    /// Returns a copy with `problem.size` set to `size`.
    pub fn clone_with_size(&self, size: Extent) -> Self {
        Self(self.with_size(size))
    }

    /// Returns a copy that runs the same kernel and launch options on `problem`.
    pub fn with_problem(&self, problem: Problem) -> Self {
        Self(Settings { problem, ..self.0.clone() })
    }
}

impl Deref for ResolvedSettings {
    type Target = Settings;

    fn deref(&self) -> &Settings {
        &self.0
    }
}

impl Eq for ResolvedSettings {}

impl Hash for ResolvedSettings {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (&self.problem, &self.variant_id, &self.user_kernel, &self.launch_options).hash(state);
    }
}
