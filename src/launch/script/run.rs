//! The state of a running launch script, and the name resolution rules for the kernel's script and an inherited script.

use std::sync::Arc;

use super::loop_chunks::LoopChunker;
use crate::base::Result;
use crate::base::error::bail_launch;
use crate::launch::builder::{ArgumentMatching, DispatchArguments, DispatchRequest, PlanBuilder};
use crate::plan::{GridChunk, compute_volume};
use crate::wgsl::{ConstantValue, WG, WG_Y, WgslModule};

/// The file that defines a launch script.
#[derive(Clone)]
pub enum ScriptOrigin {
    Kernel,
    /// The variant that the kernel replaces. Its script may reference names that the kernel does not declare.
    Variant(Arc<WgslModule>),
}

impl ScriptOrigin {
    pub fn get_variant_module(&self) -> Option<&WgslModule> {
        match self {
            Self::Kernel => None,
            Self::Variant(module) => Some(module),
        }
    }
}

/// The state that the script functions modify.
#[derive(Clone)]
pub(in crate::launch) struct ScriptRun {
    pub builder: PlanBuilder,
    pub(super) origin: ScriptOrigin,
    pub(super) chunker: LoopChunker,
}

impl ScriptRun {
    /// Resolves the script identifier `name` to a number. `WG` and `WG_Y` resolve to the actual workgroup size if the
    /// script is inherited or the kernel does not declare them.
    pub(super) fn resolve_number(&self, name: &str) -> Result<Option<ConstantValue>> {
        let values = &self.builder.values;
        if let Some(value) = values.get_variable(name) {
            return Ok(Some(value));
        }
        let evaluate_constant = |module: &WgslModule| module.evaluate_constant(name, &values.overrides);
        let (module, variant) = (&*self.builder.module, self.origin.get_variant_module());
        if [WG, WG_Y].contains(&name) && (variant.is_some() || evaluate_constant(module).is_none()) {
            let dimensions @ [x, y, _] = self.builder.get_workgroup_size("main")?;
            let is_1d_variant =
                variant.and_then(WgslModule::get_declared_workgroup_size).is_some_and(|size| size.y.is_none());
            let dimension = match name {
                WG_Y => y.into(),
                _ if is_1d_variant => compute_volume(dimensions),
                _ => x.into(),
            };
            return Ok(Some(ConstantValue::Integer(dimension as i64)));
        }
        Ok(evaluate_constant(module).or_else(|| evaluate_constant(variant?)))
    }

    pub(super) fn set_override(&mut self, name: &str, value: f64) -> Result<()> {
        if self.builder.grid_tracker.get_primary_grid().is_some() {
            bail_launch!("an override has one value for the whole launch: set it before the first dispatch");
        }
        if matches!(self.origin, ScriptOrigin::Kernel) && !self.builder.module.declares_override(name) {
            bail_launch!("the kernel has no override `{name}`");
        }
        self.builder.values.set_override(name, value);
        Ok(())
    }

    pub(super) fn add_dispatch(&mut self, name: &str, chunk: GridChunk, arguments: &DispatchArguments) -> Result<()> {
        let module = self.builder.module.clone();
        let (entry_name, matching) = match (&self.origin, &module.interface.entry_points[..]) {
            (ScriptOrigin::Kernel, _) => (name, ArgumentMatching::Strict),
            // If the kernel has a single entry point, a dispatch of `main` resolves to that entry point regardless of
            // its name.
            (ScriptOrigin::Variant(_), [sole_entry_point]) if name == "main" => {
                (&*sole_entry_point.name, ArgumentMatching::Lenient)
            }
            (ScriptOrigin::Variant(_), _) => (name, ArgumentMatching::Lenient),
        };
        let min_trip_count = self.chunker.iteration_count;
        let request = DispatchRequest {
            entry_point_name: entry_name,
            chunk,
            arguments,
            argument_matching: matching,
            min_trip_count,
        };
        self.chunker.unread_numbers.extend(self.builder.add_dispatch(request)?);
        Ok(())
    }
}
