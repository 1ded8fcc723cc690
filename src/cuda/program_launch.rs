//! Extracts a kernel's `<<<…>>>` launch configuration from the host code of a complete program.

use super::error::{CompileResult, Span};
use super::evaluate::DeviceLimits;
use super::ir::BuiltinVariable;
use super::launch_limits::{self, BlockConfiguration};
use super::run_compiler_stage;
use super::sema::{self, LaunchConfiguration, ReplacedArgument};
use super::unit::TranslationUnit;
use crate::base::remedy::Remedy;
use crate::base::{Error, Result};
use crate::plan::{Capabilities, compute_volume};

/// Added to each size argument to test whether the grid depends on it.
const SIZE_INCREMENT: u32 = 1 << 14;

/// The value that replaces the argument that the program's host code passes for a kernel parameter.
#[derive(Clone, Copy)]
pub struct ProgramArgument {
    pub value: f64,
    /// Whether the parameter is a problem dimension, on which the grid is expected to depend.
    pub is_size: bool,
}

/// The configuration with which a program launches the entry kernel.
#[derive(Clone, Copy, Debug)]
pub struct ProgramLaunch {
    pub grid_size: [u32; 3],
    pub block: BlockConfiguration,
    /// The source line of the launch.
    pub line: usize,
}

impl TranslationUnit {
    /// Evaluates the program's launch of the entry kernel. `get_argument` returns the replacement argument for a
    /// parameter name. `requested_grid`, if set, replaces the grid.
    pub fn evaluate_program_launch(
        &self,
        get_argument: impl Fn(&str) -> Option<ProgramArgument>,
        requested_grid: Option<[u32; 3]>,
        capabilities: &Capabilities,
    ) -> Result<ProgramLaunch> {
        let (kernel, limits) = (self.get_entry_function(), DeviceLimits::from(capabilities));
        let arguments = self.list_replaced_arguments(get_argument);
        let mut configuration = self.evaluate_launch_configuration(&arguments, limits)?.map_err(|error| {
            self.build_unknown_launch_error(error.span.replace_builtin_span(kernel.span), &error.kind.to_string())
        })?;
        configuration.grid_size = requested_grid.unwrap_or(configuration.grid_size);
        launch_limits::check_launch_configuration(self, kernel, &configuration, true)?;
        if configuration.grid_size.contains(&0) {
            return Err(launch_limits::build_empty_grid_error(self, &configuration));
        }
        if requested_grid.is_none() {
            self.check_grid_scaling(&configuration, arguments, limits)?;
        }
        let LaunchConfiguration { grid_size: grid, block_size: block, shared_bytes, span } = configuration;
        Ok(ProgramLaunch {
            grid_size: grid,
            block: BlockConfiguration { size: block, shared_bytes },
            line: self.get_line_number(span),
        })
    }

    /// Returns the replacements for the entry kernel's integer arguments, if they fit in a `u32`.
    fn list_replaced_arguments(&self, get_argument: impl Fn(&str) -> Option<ProgramArgument>) -> Vec<ReplacedArgument> {
        let mut arguments = Vec::new();
        for (index, parameter) in self.iter_entry_point_parameters().enumerate() {
            if let Some(scalar) = parameter.ty.as_scalar()
                && let Some(ProgramArgument { value, is_size }) = get_argument(&parameter.name)
                && !scalar.is_float()
                && f64::from(value as u32) == value
            {
                arguments.push(ReplacedArgument {
                    argument_index: index,
                    scalar_type: scalar,
                    value: value as u32,
                    is_problem_size: is_size,
                });
            }
        }
        arguments
    }

    /// Rejects a constant grid, which is valid only at the program's original size unless the kernel uses a grid-stride
    /// loop or a single block.
    fn check_grid_scaling(
        &self,
        configuration: &LaunchConfiguration,
        mut arguments: Vec<ReplacedArgument>,
        limits: DeviceLimits,
    ) -> Result<()> {
        let has_size = arguments.iter().any(|argument| argument.is_problem_size);
        let is_single_block =
            compute_volume(configuration.grid_size) == 1 && !self.uses_builtin(BuiltinVariable::BlockIdx);
        if !has_size || is_single_block || self.uses_builtin(BuiltinVariable::GridDim) {
            return Ok(());
        }
        for argument in arguments.iter_mut().filter(|argument| argument.is_problem_size) {
            argument.value = argument.value.saturating_add(SIZE_INCREMENT);
        }
        if self
            .evaluate_launch_configuration(&arguments, limits)?
            .is_ok_and(|enlarged_configuration| enlarged_configuration == *configuration)
        {
            let cause = "its grid does not depend on the size argument of the kernel";
            return Err(self.build_unknown_launch_error(configuration.span, cause));
        }
        Ok(())
    }

    /// Returns the cached configuration for `arguments`. The inner error explains why it cannot be evaluated.
    fn evaluate_launch_configuration(
        &self,
        arguments: &[ReplacedArgument],
        limits: DeviceLimits,
    ) -> Result<CompileResult<LaunchConfiguration>> {
        self.launch_cache.try_get_or_insert((arguments.to_vec(), limits), || {
            run_compiler_stage(|| {
                Ok(sema::evaluate_launch_configuration(
                    &self.source,
                    &self.control_macros,
                    &self.entry_point_name,
                    arguments,
                    limits,
                ))
            })
        })
    }

    fn build_unknown_launch_error(&self, span: Span, cause: &str) -> Error {
        let message = format!(
            "the launch cannot be taken from the host code (line {}: {cause}): launch the kernel from a host function \
             `solve`, or set its block size and grid yourself",
            self.get_line_number(span)
        );
        Error::UnknownLaunch { message, remedies: vec![Remedy::WorkgroupSize, Remedy::Grid] }
    }
}
