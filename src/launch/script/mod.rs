//! Plans a launch by running a launch script.

mod api;
mod compile;
mod loop_chunks;
mod run;

use std::sync::Arc;

use super::builder::PlanBuilder;
use super::{ArraySource, ChunkBudget, LaunchContext, LaunchOptions, LaunchPlan};
use crate::base::Result;
use crate::wgsl::WgslModule;
pub(super) use api::run_script;
pub(super) use compile::LaunchScript;
pub use compile::{create_engine, find_launch_comments};
pub(super) use run::ScriptOrigin;

/// Plans the launch of `module` that `script` describes.
pub(super) fn build_plan(
    script: &LaunchScript,
    origin: ScriptOrigin,
    module: &Arc<WgslModule>,
    context: LaunchContext,
    options: &LaunchOptions,
    budget: ChunkBudget,
) -> Result<LaunchPlan> {
    let builder = PlanBuilder::new(module, origin.get_variant_module(), context, options)?;
    let run = run_script(script, origin, builder, budget)?;
    if context.array_source == ArraySource::Kernel {
        run.builder.memory.check_array_roles()?;
    }
    let mut launch_plan = run.builder.build_plan()?;
    launch_plan.has_loop_chunks = run.chunker.has_chunks;
    launch_plan.plan.omitted_work = run.chunker.omitted_work;
    Ok(launch_plan)
}
