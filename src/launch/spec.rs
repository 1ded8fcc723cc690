//! Selects the launch policy of a kernel file, and delegates planning to the module that implements that policy.

use std::sync::Arc;

use super::kernel::{CudaFile, Kernel, WgslFile};
use super::script::{LaunchScript, ScriptOrigin};
use super::{ChunkBudget, LaunchContext, LaunchOptions, LaunchPlan, cuda_kernel, host_function, inferred, script};
use crate::base::remedy::Remedy;
use crate::base::{Error, Result};
use crate::cuda::{BlockConfiguration, LaunchOrigin, LiteralPrecision, ProgramLaunch, TranslationUnit, UnitOptions};
use crate::plan::Buffer;
use crate::wgsl::WgslModule;

const INHERITED_SCRIPT_NOTE: &str = "The file has no launch script, so it uses that of the variant that it replaces.";
const MAIN_NOT_RUN_NOTE: &str = "Only the kernel ran, and `main` did not.";
const FLOAT_FALLBACK_NOTE: &str =
    "This adapter has no doubles, so arithmetic on literals such as 0.1 was computed in float.";

/// The launch policy of a kernel file, with the policy's inputs.
enum LaunchSpec<'a> {
    /// A WGSL file that contains a launch script.
    WgslScript { module: &'a Arc<WgslModule>, script: &'a LaunchScript },
    /// A WGSL file that inherits the launch script of the variant that it replaces.
    InheritedScript { module: &'a Arc<WgslModule>, script: &'a LaunchScript, variant: &'a Arc<WgslModule> },
    /// A WGSL file whose launch is inferred. `variant` is the replaced variant, which also has no script.
    WgslInferred { module: &'a Arc<WgslModule>, variant: Option<&'a WgslModule> },
    /// A CUDA file that contains a launch script.
    CudaScript { unit: Arc<TranslationUnit>, script: &'a LaunchScript, block: BlockConfiguration },
    /// The grid is inferred from one CUDA kernel.
    CudaInferred { unit: Arc<TranslationUnit>, block: BlockConfiguration },
    /// One CUDA kernel with the launch configuration from its program's host code.
    CudaProgram { unit: Arc<TranslationUnit>, launch: ProgramLaunch },
    /// A CUDA host function is interpreted, and its launches are replayed.
    HostFunction { unit: Arc<TranslationUnit> },
}

impl Kernel {
    /// Builds the launch plan. Returns `Error::Skipped` with a reason if the configuration cannot run.
    pub fn build_plan(
        &self,
        context: LaunchContext,
        options: &LaunchOptions,
        budget: ChunkBudget,
    ) -> Result<LaunchPlan> {
        let Some(file) = self.get_cuda_file() else {
            return LaunchSpec::from_wgsl_file(self.get_wgsl_file()?, context, options)?
                .build_plan(context, options, budget);
        };
        let build_with_literals = |precision| {
            LaunchSpec::from_cuda_file(file, precision, context, options)?.build_plan(context, options, budget)
        };
        match build_with_literals(LiteralPrecision::Double) {
            Err(Error::Unsupported(_)) if !context.capabilities.has_f64 => {
                let mut launch_plan = build_with_literals(LiteralPrecision::Single)?;
                launch_plan.notes.push(FLOAT_FALLBACK_NOTE.to_owned());
                Ok(launch_plan)
            }
            result => result,
        }
    }
}

impl<'a> LaunchSpec<'a> {
    fn from_wgsl_file(file: &'a WgslFile, context: LaunchContext<'a>, options: &LaunchOptions) -> Result<Self> {
        let module = &file.module;
        if let Some(script) = &file.script {
            check_script_options(options)?;
            return Ok(Self::WgslScript { module, script });
        }
        match context.script_source.map(Kernel::get_wgsl_file).transpose()? {
            Some(WgslFile { module: variant, script: Some(script), .. }) => {
                check_script_options(options)?;
                Ok(Self::InheritedScript { module, script, variant })
            }
            variant => Ok(Self::WgslInferred { module, variant: variant.map(|variant| &*variant.module) }),
        }
    }

    fn from_cuda_file(
        file: &'a CudaFile,
        literal_precision: LiteralPrecision,
        context: LaunchContext,
        options: &LaunchOptions,
    ) -> Result<Self> {
        let source = &file.source;
        let unit = source.get_translation_unit(UnitOptions {
            entry_point: options.entry_point.as_deref(),
            block_size: options.workgroup_size,
            is_guard_enabled: options.is_guard_enabled,
            literal_precision,
        })?;
        if let Some(script) = &file.script {
            let block = cuda_kernel::resolve_block_configuration(source, &unit, options)?;
            check_script_options(options)?;
            return Ok(Self::CudaScript { unit, script, block });
        }
        // If the source uses `WG`, the block size reaches the host code through that macro, so only a grid overrides
        // the program's launch. Otherwise a block size overrides it.
        let overrides_program = if source.uses_workgroup_macro() {
            options.workgroup_counts.is_some()
        } else {
            options.workgroup_size.is_some()
        };
        match unit.launch_origin {
            LaunchOrigin::HostFunction if options.workgroup_counts.is_some() => Err(Error::MissingSetting {
                message:
                    "a grid can be set only for a kernel that no host function launches: choose the kernel as the \
                          entry point"
                        .to_owned(),
                remedies: vec![Remedy::EntryPoint],
            }),
            LaunchOrigin::HostFunction => Ok(Self::HostFunction { unit }),
            LaunchOrigin::Program if !overrides_program => {
                let launch = cuda_kernel::resolve_program_launch(&unit, context, options)?;
                Ok(Self::CudaProgram { unit, launch })
            }
            _ => {
                let block = cuda_kernel::resolve_block_configuration(source, &unit, options)?;
                cuda_kernel::check_block_size(block, context.capabilities)?;
                unit.check_block_configuration(block)?;
                Ok(Self::CudaInferred { unit, block })
            }
        }
    }

    fn build_plan(&self, context: LaunchContext, options: &LaunchOptions, budget: ChunkBudget) -> Result<LaunchPlan> {
        let mut launch_plan = match self {
            Self::WgslScript { module, script } => {
                script::build_plan(script, ScriptOrigin::Kernel, module, context, options, budget)?
            }
            Self::InheritedScript { module, script, variant } => script::build_plan(
                script,
                ScriptOrigin::Variant(Arc::clone(variant)),
                module,
                context,
                options,
                budget,
            )?,
            Self::WgslInferred { module, variant } => inferred::build_plan(module, *variant, context, options)?,
            Self::CudaScript { unit, script, block } => {
                cuda_kernel::build_script_plan(unit, script, *block, context, options, budget)?
            }
            Self::CudaInferred { unit, block } => {
                cuda_kernel::build_plan(unit, *block, options.workgroup_counts, context, options)?
            }
            Self::CudaProgram { unit, launch } => {
                cuda_kernel::build_plan(unit, launch.block, Some(launch.grid_size), context, options)?
            }
            Self::HostFunction { unit } => host_function::build_plan(unit, context, options)?,
        };
        if let Some(translation) = &launch_plan.translation {
            let buffer_bytes = launch_plan.plan.buffers.iter().map(Buffer::get_binding_bytes);
            translation.check_buffer_length(buffer_bytes.max().unwrap_or(0))?;
        }
        launch_plan.notes = self.list_notes();
        Ok(launch_plan)
    }

    /// Returns user-facing notes that describe how the kernel was launched.
    fn list_notes(&self) -> Vec<String> {
        let mut notes = Vec::new();
        match self {
            Self::WgslScript { .. } | Self::WgslInferred { .. } => {}
            Self::InheritedScript { .. } => notes.push(INHERITED_SCRIPT_NOTE.to_owned()),
            Self::CudaScript { unit, .. }
            | Self::CudaInferred { unit, .. }
            | Self::CudaProgram { unit, .. }
            | Self::HostFunction { unit } => {
                if unit.has_main {
                    notes.push(MAIN_NOT_RUN_NOTE.to_owned());
                }
            }
        }
        if let Self::CudaProgram { launch, .. } = self {
            notes.push(format!("The launch configuration is from line {}.", launch.line));
        }
        notes
    }
}

/// Rejects the options that a launch script supersedes.
fn check_script_options(options: &LaunchOptions) -> Result<()> {
    if options.entry_point.is_none() && options.workgroup_counts.is_none() {
        return Ok(());
    }
    Err(Error::MissingSetting {
        message: "the launch script sets the entry point and the grid: change the script, and remove those settings"
            .to_owned(),
        remedies: vec![Remedy::EntryPoint, Remedy::Grid],
    })
}
