//! The types of jobs and of their outputs. Both are also the messages to and from the child process.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::grader::Grade;
use crate::base::{Extent, SharedArray};
use crate::gpu::DisplayTexture;
use crate::inspect::{Inspection, WatchTarget};
use crate::launch::Kernel;
use crate::measure::ceilings::Ceilings;
use crate::measure::probe::ProbeResult;
use crate::measure::{InterleavedTimes, Measurement};
use crate::workloads::ResolvedSettings;

/// A unit of work. It is also the cache key of its output.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Job {
    Measure(ResolvedSettings),
    /// Re-times measured runs in alternating rounds, for a summary that compares them.
    Interleave(Vec<ResolvedSettings>),
    /// Validates a run's output without timing it.
    Validate(ResolvedSettings),
    Inspect(ResolvedSettings, WatchTarget),
    /// Precompiles a built-in kernel for the inspector.
    Compile(ResolvedSettings),
    /// Searches for the smallest size at which a failing run still fails.
    Shrink(ResolvedSettings),
    /// Grades the run's kernel and times it at these settings.
    Grade(ResolvedSettings),
    /// Reads back the pixels of an image layer.
    Render(ImageLayer, ResolvedSettings),
    /// Draws an image layer into a texture for the window.
    Display(ImageLayer, ResolvedSettings),
    Probe,
    MeasureCeilings,
}

/// Selects which image of a blur or filter to display.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum ImageLayer {
    Input,
    Output,
    /// The difference between the GPU output and the CPU reference.
    Difference,
}

impl Job {
    /// Returns the settings of a `Measure` job, or `None` for other jobs.
    pub fn as_measured_settings(&self) -> Option<&ResolvedSettings> {
        if let Self::Measure(run) = self { Some(run) } else { None }
    }

    /// Returns the settings of a job that executes a single kernel, and can therefore run in the child process.
    pub(super) fn get_kernel_settings(&self) -> Option<&ResolvedSettings> {
        match self {
            Self::Measure(run)
            | Self::Inspect(run, _)
            | Self::Shrink(run)
            | Self::Grade(run)
            | Self::Render(_, run) => Some(run),
            _ => None,
        }
    }

    /// Returns a copy with `transform` applied to the settings that `get_kernel_settings` returns.
    pub(super) fn map_kernel_settings(&self, transform: impl FnOnce(&ResolvedSettings) -> ResolvedSettings) -> Self {
        match self {
            Self::Measure(run) => Self::Measure(transform(run)),
            Self::Inspect(run, watch_target) => Self::Inspect(transform(run), *watch_target),
            Self::Shrink(run) => Self::Shrink(transform(run)),
            Self::Grade(run) => Self::Grade(transform(run)),
            Self::Render(layer, run) => Self::Render(*layer, transform(run)),
            other => other.clone(),
        }
    }

    /// Returns the user kernel that the job runs, if any.
    pub fn get_user_kernel(&self) -> Option<&Kernel> {
        match self {
            Self::Measure(run)
            | Self::Validate(run)
            | Self::Inspect(run, _)
            | Self::Shrink(run)
            | Self::Grade(run)
            | Self::Render(_, run)
            | Self::Display(_, run) => run.user_kernel.as_ref(),
            Self::Interleave(_) | Self::Compile(_) | Self::Probe | Self::MeasureCeilings => None,
        }
    }
}

/// The output of a successful job. The child process never produces the variants that serde skips.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum JobOutput {
    Measurement(Box<Measurement>),
    Inspection(Arc<Inspection>),
    Compiled,
    #[serde(skip)]
    InterleavedTimes(Vec<InterleavedTimes>),
    SmallestFailingSize(Extent),
    Grade(Arc<Grade>),
    Pixels(SharedArray),
    #[serde(skip)]
    DisplayTexture(DisplayTexture),
    #[serde(skip)]
    Probe(ProbeResult),
    #[serde(skip)]
    Ceilings(Ceilings),
}
