//! Builds a plan incrementally. `PlanBuilder` is independent of the launch policies, which call its methods.

mod bindings;
mod dispatch;
mod finish;
mod grid;
mod memory;
mod steps;
mod transfers;
mod values;

use std::sync::Arc;

use super::{Language, LaunchContext, LaunchOptions};
use crate::base::{Error, Result};
use crate::plan::Capabilities;
use crate::wgsl::{SpecializedShader, WgslModule};
pub(super) use bindings::{ArgumentMatching, DispatchArgument, DispatchArguments};
pub(super) use dispatch::DispatchRequest;
pub use dispatch::check_workgroup_size;
use grid::GridTracker;
pub(super) use memory::{LaunchMemory, ScriptScalar};
pub(super) use steps::PendingStep;
use steps::StepList;
use values::LaunchValues;

/// A plan under construction for one module on one adapter.
#[derive(Clone)]
pub(super) struct PlanBuilder {
    pub module: Arc<WgslModule>,
    pub capabilities: Capabilities,
    pub values: LaunchValues,
    pub memory: LaunchMemory,
    pub grid_tracker: GridTracker,
    pub steps: StepList,
}

impl PlanBuilder {
    /// Creates a builder. `variant_module`, the module of the variant that the kernel replaces, supplies the defaults
    /// of `WG` and `WG_Y`.
    pub fn new(
        module: &Arc<WgslModule>,
        variant_module: Option<&WgslModule>,
        context: LaunchContext,
        options: &LaunchOptions,
    ) -> Result<Self> {
        if let Some(workgroup_size) = options.workgroup_size {
            check_workgroup_size(workgroup_size.get_area(), context.capabilities, Language::from_module(module))?;
        }
        let mut memory = LaunchMemory::new(context.layout);
        memory.is_redzone_disabled = options.is_redzone_disabled;
        for static_buffer in module.shader.source_map.iter().flat_map(|source_map| &source_map.static_buffers) {
            memory.add_static_buffer(static_buffer)?;
        }
        Ok(Self {
            module: module.clone(),
            capabilities: context.capabilities.clone(),
            values: LaunchValues::new(module, variant_module, context, options),
            memory,
            grid_tracker: GridTracker::default(),
            steps: StepList::default(),
        })
    }

    fn get_specialized_shader(&self) -> Result<Arc<SpecializedShader>> {
        self.module.specialize_shader(&self.values.overrides)
    }

    /// Returns the workgroup size of `entry_point_name`, or of the first entry point if none has that name.
    pub fn get_workgroup_size(&self, entry_point_name: &str) -> Result<[u32; 3]> {
        let workgroup_size = self.get_specialized_shader()?.find_workgroup_size(entry_point_name);
        workgroup_size.ok_or_else(|| Error::InvalidLaunch("the file has no `@compute` function".to_owned()))
    }
}
