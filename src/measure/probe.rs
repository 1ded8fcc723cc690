//! Runs probe kernels to detect properties that the adapter does not report.

use std::sync::Arc;

use crate::base::CancellationToken;
use crate::base::scalar_type::ScalarType;
use crate::base::{Extent, Result};
use crate::gpu::{DownloadSink, Engine, RuntimeChecks, ShaderProgram};
use crate::launch::{ArraySource, ChunkBudget, Kernel, LaunchContext, LaunchOptions};
use crate::plan::{ArrayLayout, Schedule};
use crate::wgsl::wgsl;

/// The adapter properties that the probe kernels detected.
#[derive(Clone, Copy, Debug)]
pub struct ProbeResult {
    pub out_of_bounds_behavior: OutOfBoundsBehavior,
    pub subgroup_width: Option<u32>,
}

/// How a driver handles a write past the end of a binding.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum OutOfBoundsBehavior {
    Dropped,
    Clamped,
    Scattered,
}

impl OutOfBoundsBehavior {
    /// Returns a user-facing explanation of redzones and of this behavior.
    pub fn format_explanation(self) -> String {
        let behavior = match self {
            Self::Dropped => "drops such writes, which hides the bug",
            Self::Clamped => "clamps such writes onto the last element",
            Self::Scattered => "redirects such writes to other elements of the array",
        };
        format!(
            "gpulab places a redzone (extra memory that it checks) after each array, so that a write past the end \
             is detected. Without a redzone (Exact fit), this driver {behavior}. In CUDA such writes are undefined."
        )
    }
}

/// Loads the built-in kernel `source` with no input and an output of `word_count` words without a redzone.
pub(super) fn load_builtin_kernel(
    engine: &mut Engine,
    source: &str,
    word_count: u32,
) -> Result<(Schedule, Arc<ShaderProgram>)> {
    let (size, capabilities) = (Extent::new_1d(word_count), &engine.gpu.capabilities.clone());
    let context = LaunchContext {
        layout: &ArrayLayout::from_input_names(&[], ScalarType::U32, size),
        size,
        parameters: &[],
        script_source: None,
        array_source: ArraySource::Kernel,
        capabilities,
    };
    let launch_plan = Kernel::new(source).build_plan(
        context,
        &LaunchOptions { is_redzone_disabled: true, ..LaunchOptions::default() },
        ChunkBudget::UNLIMITED,
    )?;
    engine.load_buffers(&launch_plan.plan.buffers)?;
    Ok((
        Schedule::new(&launch_plan.plan.steps, u64::MAX, capabilities),
        engine.gpu.get_program(&launch_plan.module, RuntimeChecks::BoundsOnly),
    ))
}

/// Detects the driver's `OutOfBoundsBehavior` and the subgroup width.
pub fn probe_adapter(engine: &mut Engine) -> Result<ProbeResult> {
    let out_of_bounds_behavior =
        match run_probe_kernel(engine, wgsl!("runtime/out_of_bounds_probe"))?.iter().position(|word| *word != 0) {
            None => OutOfBoundsBehavior::Dropped,
            Some(index) if index == PROBE_WORD_COUNT - 1 => OutOfBoundsBehavior::Clamped,
            Some(_) => OutOfBoundsBehavior::Scattered,
        };
    let has_subgroups = engine.gpu.capabilities.has_subgroups;
    let subgroup_width =
        if has_subgroups { Some(run_probe_kernel(engine, wgsl!("runtime/subgroup_probe"))?[0]) } else { None };
    Ok(ProbeResult { out_of_bounds_behavior, subgroup_width })
}

const PROBE_WORD_COUNT: usize = 64;

fn run_probe_kernel(engine: &mut Engine, source: &str) -> Result<[u32; PROBE_WORD_COUNT]> {
    let mut words = [0; PROBE_WORD_COUNT];
    let (schedule, program) = load_builtin_kernel(engine, source, PROBE_WORD_COUNT as u32)?;
    let commands = engine.prepare_commands(&schedule.steps, Some(&program))?;
    engine.execute_commands(&commands, &[], DownloadSink::Host(vec![&mut words]), &CancellationToken::default())?;
    Ok(words)
}
