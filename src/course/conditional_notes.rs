//! Notes appended to a lesson's result when the adapter and the measurements satisfy a list of `NoteCondition`s.

use crate::gpu::Gpu;

/// Text that is displayed only if all of its `conditions` are true.
#[derive(Clone, Debug)]
pub(super) struct ConditionalNote {
    pub conditions: Vec<NoteCondition>,
    pub text: String,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum NoteCondition {
    ClaimHolds,
    ClaimFails,
    SoftwareAdapter,
    UnifiedMemory,
    DedicatedMemory,
    NarrowSubgroups,
    DebugBuild,
    ShortKernel,
    LongKernel,
}

/// The inputs for evaluating a `NoteCondition`, available once `metric_a` and `metric_b` are measured.
pub(super) struct NoteContext<'a> {
    pub is_claim_confirmed: bool,
    /// Kernel time as a fraction of the total run time of `metric_a`.
    pub kernel_fraction: Option<f64>,
    pub gpu: &'a Gpu,
}

impl ConditionalNote {
    pub fn is_applicable(&self, context: &NoteContext) -> bool {
        let NoteContext { is_claim_confirmed, kernel_fraction, gpu } = *context;
        self.conditions.iter().all(|condition| match condition {
            NoteCondition::ClaimHolds => is_claim_confirmed,
            NoteCondition::ClaimFails => !is_claim_confirmed,
            NoteCondition::SoftwareAdapter => gpu.info.is_software,
            NoteCondition::UnifiedMemory => gpu.has_unified_memory,
            NoteCondition::DedicatedMemory => !gpu.has_unified_memory,
            NoteCondition::NarrowSubgroups => gpu.adapter.get_info().subgroup_max_size < 10,
            NoteCondition::DebugBuild => cfg!(debug_assertions),
            NoteCondition::ShortKernel => kernel_fraction.is_some_and(|fraction| fraction < 0.25),
            NoteCondition::LongKernel => kernel_fraction.is_some_and(|fraction| fraction > 0.75),
        })
    }
}
