//! The steps of a plan, as recorded before the buffer sizes are final.

use super::memory::ScriptScalar;
use crate::base::error::bail_launch;
use crate::base::{Result, units};
use crate::plan::{BufferId, Dispatch, GridChunk, MAX_STEPS, Transfer, compute_volume};

/// Maximum length of a `StepList`. It exceeds `MAX_STEPS`, the limit of loop chunking, and fits the 16-bit dispatch
/// indices of the inspector's trace.
const MAX_PENDING_STEPS: usize = MAX_STEPS + 5000;

#[derive(Clone)]
pub enum PendingStep {
    Upload(Transfer),
    Stream(Transfer),
    Download(Transfer),
    Clear(BufferId, ScriptScalar),
    Copy(BufferId, BufferId),
    Dispatch {
        dispatch: Dispatch,
        chunk: GridChunk,
        /// The estimated loop trip count of one thread.
        trip_count: u64,
    },
}

impl PendingStep {
    pub fn estimate_work(&self) -> u64 {
        match self {
            Self::Dispatch { dispatch, chunk, .. } => {
                dispatch.work_per_workgroup.saturating_mul(compute_volume(chunk.workgroup_counts))
            }
            _ => 0,
        }
    }

    pub fn get_trip_count(&self) -> u64 {
        if let Self::Dispatch { trip_count, .. } = self { *trip_count } else { 0 }
    }
}

/// A list of at most `MAX_PENDING_STEPS` steps.
#[derive(Clone, Default)]
pub struct StepList(Vec<PendingStep>);

impl StepList {
    pub fn as_slice(&self) -> &[PendingStep] {
        &self.0
    }

    pub(super) fn push_step(&mut self, step: PendingStep) -> Result<()> {
        if self.0.len() >= MAX_PENDING_STEPS {
            let limit = units::format_count(MAX_PENDING_STEPS as u64);
            bail_launch!("a launch may have {limit} steps: look for a loop that never ends");
        }
        self.0.push(step);
        Ok(())
    }

    /// Removes and returns the steps at and after `start_index`.
    pub fn take_steps(&mut self, start_index: usize) -> Vec<PendingStep> {
        self.0.split_off(start_index)
    }

    /// Replaces the steps at and after `start_index` with `steps`, the result of an earlier `take_steps(start_index)`.
    pub fn restore_steps(&mut self, start_index: usize, steps: Vec<PendingStep>) {
        self.0.truncate(start_index);
        self.0.extend(steps);
    }

    pub fn count_dispatches(&self) -> usize {
        self.0.iter().filter(|step| matches!(step, PendingStep::Dispatch { .. })).count()
    }

    /// Returns whether the list contains a dispatch of `entry_point_name`.
    pub fn has_dispatch(&self, entry_point_name: &str) -> bool {
        self.0.iter().any(
            |step| matches!(step, PendingStep::Dispatch { dispatch, .. } if dispatch.entry_point == entry_point_name),
        )
    }
}
