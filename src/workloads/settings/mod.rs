//! The settings of a measurement: a problem, a kernel and launch options. Resolving their defaults gives
//! [`ResolvedSettings`].

mod resolved;
mod serialized;

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::cpu::CpuVariant;
use super::problem::Problem;
use super::variant::Variant;
use super::workload::Workload;
use crate::base::error::{bail_invalid, skip};
use crate::base::parameters::ParameterSpec;
use crate::base::sizes::{ProblemShape, SizeRange};
use crate::base::{Error, Extent, Result, units};
use crate::io::images::Image;
use crate::launch::{Kernel, Language, LaunchOptions};
use crate::plan::ArrayOverrides;
use crate::workloads::repro_commands::ReproCommands;
pub use resolved::ResolvedSettings;

/// User-specified settings. Defaults may be unresolved, and values that the variant ignores may be present.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "serialized::SerializedSettings", into = "serialized::SerializedSettings")]
pub struct Settings {
    pub problem: Problem,
    /// The id of a GPU or CPU variant.
    pub variant_id: String,
    /// A user kernel that replaces the variant's kernel.
    pub user_kernel: Option<Kernel>,
    /// The user kernel's name, or a label that distinguishes it from other user kernels in the same command.
    pub user_kernel_name: Option<String>,
    /// Selects the WGSL or CUDA kernel of a built-in variant that has both.
    pub language: Language,
    pub launch_options: LaunchOptions,
}

impl Settings {
    /// The variant id under which an unnamed user kernel is reported.
    pub const USER_KERNEL_VARIANT_ID: &'static str = "edited";

    /// Creates default settings for the default variant of `workload`.
    pub fn new(workload: &Arc<Workload>) -> Self {
        let variant_id = workload.default_variant_id.to_owned();
        Self {
            problem: Problem::new(workload),
            variant_id,
            user_kernel: None,
            user_kernel_name: None,
            language: Language::Wgsl,
            launch_options: LaunchOptions::default(),
        }
    }

    /// Returns the problem's workload.
    pub fn get_workload(&self) -> &Arc<Workload> {
        &self.problem.workload
    }

    /// Returns a copy that selects `variant_id`. The user kernel is dropped if the variant changes.
    pub fn with_variant(&self, variant_id: &str) -> Self {
        if variant_id == self.variant_id {
            return self.clone();
        }
        Self { variant_id: variant_id.to_owned(), ..self.without_user_kernel() }
    }

    /// Selects the GPU variant `id`. The workgroup size is kept only if it has as many dimensions as that variant's
    /// default.
    pub fn select_variant(&mut self, id: &str) {
        id.clone_into(&mut self.variant_id);
        let workgroup_size = self.get_gpu_variant().and_then(|variant| variant.kernel.get_default_workgroup_size());
        let is_2d = workgroup_size.is_some_and(|size| size.y.is_some());
        self.launch_options.workgroup_size =
            self.launch_options.workgroup_size.filter(|size| size.y.is_some() == is_2d);
    }

    /// Returns a copy whose user kernel has the source `text`.
    pub fn with_user_kernel(&self, text: &str) -> Self {
        Self { user_kernel: Some(Kernel::new(text)), ..self.clone() }
    }

    /// Returns a copy that uses the variant's built-in kernel.
    pub fn without_user_kernel(&self) -> Self {
        Self { user_kernel: None, user_kernel_name: None, ..self.clone() }
    }

    /// Returns a copy with `problem.size` set to `size`.
    pub fn with_size(&self, size: Extent) -> Self {
        self.clone_and_modify(|settings| settings.problem.size = size)
    }

    /// Returns a copy with `image` as the input and its size as the problem size.
    pub fn with_image(&self, image: &Image) -> Self {
        let mut overrides = ArrayOverrides::from_input("input", image.pixels.clone());
        if self.get_workload().has_kernel_defined_arrays() {
            // A kernel that does not compile has no parameters. Its error is reported when the launch is planned.
            let parameters = self.get_signature().map(|signature| signature.parameters).unwrap_or_default();
            let input = parameters.iter().find(|parameter| parameter.is_input(&ArrayOverrides::default()));
            overrides =
                input.map(|input| ArrayOverrides::from_input(&input.name, image.pixels.clone())).unwrap_or_default();
            overrides.cli_args = input.map(|_| vec!["--input".to_owned(), image.name.clone()]).unwrap_or_default();
        }
        self.with_size(image.size).clone_and_modify(|settings| settings.problem.array_overrides = overrides)
    }

    /// Returns a copy with `launch_options.workgroup_size` set to `workgroup_size`.
    pub fn with_workgroup_size(&self, workgroup_size: Extent) -> Self {
        self.clone_and_modify(|settings| settings.launch_options.workgroup_size = Some(workgroup_size))
    }

    /// Returns a copy with parameter `name` set to `value`: in `problem` if the workload defines it, and otherwise in
    /// `launch_options`.
    pub fn with_parameter(&self, name: &str, value: f64) -> Self {
        let is_problem_parameter = self.get_workload().parameters.iter().any(|parameter| parameter.name == name);
        self.clone_and_modify(|Self { problem, launch_options: launch, .. }| {
            if is_problem_parameter { &mut problem.parameters } else { &mut launch.parameters }.set_value(name, value)
        })
    }

    /// Returns a copy to which `modify` has been applied.
    pub fn clone_and_modify(&self, modify: impl FnOnce(&mut Self)) -> Self {
        let mut copy = self.clone();
        modify(&mut copy);
        copy
    }

    /// Finds parameter `name` in the workload, or else among the user kernel's uniforms and overrides.
    pub fn find_parameter(&self, name: &str) -> Result<ParameterSpec> {
        let kernel_parameters = self
            .user_kernel
            .as_ref()
            .map(|user_kernel| user_kernel.list_parameters(self.launch_options.entry_point.as_deref()))
            .unwrap_or_default();
        match (
            self.get_workload().find_parameter(name),
            kernel_parameters.iter().find(|(parameter, path)| parameter.name == name || path == name),
        ) {
            (Ok(parameter), _) => Ok(parameter.clone()),
            (_, Some((parameter, _))) => Ok(ParameterSpec { name: name.to_owned().into(), ..parameter.clone() }),
            (Err(error), None) if kernel_parameters.is_empty() => Err(error),
            (Err(_), None) => {
                let built_in_parameters = self.get_workload().list_all_parameters().into_iter();
                let names: Vec<_> = built_in_parameters
                    .chain(kernel_parameters.iter().map(|(parameter, _)| parameter))
                    .map(|parameter| &*parameter.name)
                    .take(24)
                    .collect();
                Err(Error::InvalidInput(format!("there is no parameter `{name}`: choose from {}", names.join(", "))))
            }
        }
    }

    /// Returns the value of `parameter`, or its default if it is unset.
    pub fn get_parameter_value(&self, parameter: &ParameterSpec) -> f64 {
        self.problem.parameters.get(&parameter.name).unwrap_or(self.launch_options.parameters.get_or_default(parameter))
    }

    /// Lists the workload's parameters, followed by those of the selected variant.
    pub fn list_parameters(&self) -> impl Iterator<Item = &ParameterSpec> {
        self.get_workload()
            .parameters
            .iter()
            .chain(self.get_gpu_variant().into_iter().flat_map(|variant| &variant.parameters))
    }

    /// Returns the GPU variant whose id is `variant_id`.
    pub fn get_gpu_variant(&self) -> Option<&Variant> {
        self.get_workload().variants.iter().find(|variant| variant.id == self.variant_id)
    }

    /// Returns the CPU variant whose id is `variant_id`.
    pub fn get_cpu_variant(&self) -> Option<&CpuVariant> {
        self.get_workload().cpu_variants.iter().find(|variant| variant.id == self.variant_id)
    }

    /// Returns the kernel to run, or `None` for a CPU variant.
    pub fn get_kernel(&self) -> Option<&Kernel> {
        let variant = self.get_gpu_variant()?;
        Some(self.user_kernel.as_ref().unwrap_or(variant.get_kernel(self.language)))
    }

    /// Returns the kernel if it is a user kernel or belongs to an exercise. Such a kernel may hang, so it runs in the
    /// child process with all runtime checks.
    pub fn get_sandboxed_kernel(&self) -> Option<&Kernel> {
        self.get_kernel().filter(|_| self.user_kernel.is_some() || self.get_workload().get_exercise().is_some())
    }

    /// Returns the range of selectable sizes. For the `custom` workload it depends on whether the size is 2D.
    pub fn get_size_range(&self) -> SizeRange {
        match self.problem.size {
            size if !self.get_workload().has_kernel_defined_arrays() || size.y.is_none() => {
                self.get_workload().size_range
            }
            size if size.is_square() => SizeRange::SQUARE,
            _ => SizeRange::IMAGE,
        }
    }

    /// Returns the variant id for results. A user kernel is not reported under the built-in variant that it was copied
    /// from.
    pub fn get_reported_variant_id(&self) -> &str {
        match (&self.user_kernel, &self.user_kernel_name) {
            (Some(_), Some(name)) => name,
            (Some(_), None) if self.get_workload().has_reference() => Self::USER_KERNEL_VARIANT_ID,
            _ => &self.variant_id,
        }
    }

    /// Returns the display title of the variant or user kernel.
    pub fn get_title(&self) -> &str {
        match (&self.user_kernel, self.get_gpu_variant(), self.get_cpu_variant()) {
            (Some(_), ..) => self.user_kernel_name.as_deref().unwrap_or("Your edit"),
            (_, Some(variant), _) => variant.title,
            (_, _, Some(variant)) => &variant.title,
            _ => &self.variant_id,
        }
    }

    /// Builds the `gpulab <subcommand>` command line that reproduces these settings, followed by `extra_options`.
    pub fn build_repro_commands(&self, subcommand: &str, extra_options: &str) -> ReproCommands {
        self.build_comparison_repro_commands(&[], subcommand, extra_options)
    }

    /// Like `build_repro_commands`, and adds a `--kernel` option for each user kernel in `compared_settings`.
    pub fn build_comparison_repro_commands(
        &self,
        compared_settings: &[Self],
        subcommand: &str,
        extra_options: &str,
    ) -> ReproCommands {
        let (Problem { workload, size, seed, .. }, launch) = (&self.problem, &self.launch_options);
        let mut repro_commands = ReproCommands::default();
        let mut line = format!("gpulab {subcommand} {} --variant {} --size {size}", workload.id, self.variant_id);
        if let Some(workgroup_size) = launch.workgroup_size {
            line += &format!(" --workgroup {workgroup_size}");
        }
        for (name, value) in self
            .problem
            .parameters
            .0
            .iter()
            .chain(&launch.parameters.0)
            .filter(|(name, _)| self.find_parameter(name).is_ok())
        {
            line += &format!(
                " --set {}",
                crate::workloads::repro_commands::format_shell_command(&[format!("{name}={value}")])
            );
        }
        if *seed != 1 {
            line += &format!(" --seed {seed}");
        }
        if let Some(number) = self.problem.edge_case_number {
            line += &format!(" --edge-case {number}");
        }
        for (is_set, flag) in [(!launch.is_guard_enabled, " --no-guard"), (launch.is_redzone_disabled, " --exact-fit")]
        {
            if is_set {
                line += flag;
            }
        }
        if self.user_kernel.is_none()
            && self.get_kernel().is_some_and(|kernel| kernel.detect_language() == Language::Cuda)
        {
            line += " --language cuda";
        }
        let mut args = self.problem.array_overrides.cli_args.clone();
        args.extend(launch.entry_point.iter().flat_map(|entry_point| ["--entry".to_owned(), entry_point.clone()]));
        args.extend(
            launch.workgroup_counts.iter().flat_map(|[x, y, z]| ["--groups".to_owned(), format!("{x}x{y}x{z}")]),
        );
        for settings in std::iter::once(self).chain(compared_settings) {
            if let Some(user_kernel) = &settings.user_kernel {
                let file = repro_commands.attach_kernel(
                    settings.user_kernel_name.as_deref().unwrap_or(&workload.id),
                    user_kernel.get_text(),
                );
                args.extend(["--kernel".to_owned(), file]);
            }
        }
        if !args.is_empty() {
            line += &format!(" {}", crate::workloads::repro_commands::format_shell_command(&args));
        }
        repro_commands.commands.push(format!("{line} {extra_options}").trim_end().to_owned());
        repro_commands
    }

    /// Returns an error if the variant id, a parameter value or the size's dimension count is invalid for the workload.
    pub fn validate_input(&self) -> Result<()> {
        let (id, size) = (&self.get_workload().id, self.problem.size);
        if self.get_gpu_variant().is_none() && self.get_cpu_variant().is_none() {
            let valid_ids = self.get_workload().list_variant_ids().collect::<Vec<_>>().join(", ");
            bail_invalid!("{id} has no variant `{}`: choose from {valid_ids}", self.variant_id);
        }
        for parameter in self.get_workload().list_all_parameters() {
            parameter.validate_value(self.get_parameter_value(parameter))?;
        }
        match (self.get_size_range().shape, size.y) {
            (ProblemShape::Image, None) => bail_invalid!("the size of {id} is a width and a height, such as 1920x1080"),
            (ProblemShape::Vector | ProblemShape::Matrix, Some(_)) => {
                bail_invalid!("the size of {id} is one number, not {size}")
            }
            _ => Ok(()),
        }
    }

    /// Calls `validate_input`, and returns `Error::Skipped` if the size exceeds the workload's limit.
    pub fn validate_input_and_size(&self) -> Result<()> {
        self.validate_input()?;
        let (id, size_range) = (&self.get_workload().id, self.get_size_range());
        if self.problem.size.get_area() > size_range.max_area {
            let (size, limit) = (self.problem.size.to_pretty_string(), units::format_count(size_range.max_area));
            skip!(
                "size {size} is past the limit of {id}, which is {limit} {}: choose a smaller size",
                size_range.get_unit_name()
            );
        }
        Ok(())
    }
}
