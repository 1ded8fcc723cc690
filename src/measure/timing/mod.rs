//! Samples run times, and computes their statistics.

mod interleaving;
mod sampler;
mod stats;
mod throughput;

pub use interleaving::{InterleavedTimes, measure_interleaved_runs};
pub use sampler::{Sampler, measure_elapsed_ms};
pub use stats::{Stats, TimeBudget};
pub use throughput::{LoadedPlan, ThroughputEstimator, TrialContext};
