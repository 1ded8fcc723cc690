//! The `gpulab translate` command, which prints the WGSL generated from a CUDA kernel.

use std::time::Instant;

use super::CommandStatus;
use super::console::{print_stderr, print_stdout};
use super::options::MeasurementOptions;
use crate::base::error::bail_invalid;
use crate::base::{Result, units};
use crate::launch::ChunkBudget;
use crate::plan::Capabilities;

#[derive(clap::Args)]
pub struct TranslateCommand {
    /// A CUDA file, or an id from `gpulab list`
    workload: String,
    #[command(flatten)]
    options: MeasurementOptions,
}

impl TranslateCommand {
    pub fn execute_command(mut self) -> Result<CommandStatus> {
        let start = Instant::now();
        let (workload, capabilities) = (self.options.resolve_workload(&self.workload)?, &Capabilities::MAXIMUM);
        let resolved = self
            .options
            .build_single_settings(&workload, |size_range| size_range.default_size)?
            .resolve_defaults(capabilities);
        let launch_plan = resolved
            .build_plan(capabilities, ChunkBudget::PREVIEW)
            .map_err(|error| self.options.add_source_location(error))?;
        if launch_plan.get_shader().source_map.is_none() {
            bail_invalid!("this kernel is WGSL already: give a CUDA file, or --language cuda");
        }
        print_stderr(format!("Translated in {}.", units::format_duration(units::to_millis(start.elapsed()))));
        print_stdout(launch_plan.get_shader().source.trim_end())
    }
}
