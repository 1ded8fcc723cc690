//! The kinds of workload, and the properties in which they differ.

use super::Workload;
use super::exercise::Exercise;

/// The source of a workload's problem definition.
pub enum WorkloadKind {
    /// Rust code defines the arrays and the reference, and the variants are built-in kernels.
    BuiltIn,
    /// The user's kernel defines the arrays. There is no reference unless a file supplies the expected values.
    Custom,
    /// An exercise file defines the problem, and the variants are its starter and its solution.
    Exercise(Box<Exercise>),
}

impl Workload {
    /// Returns the exercise-specific data, if this is an exercise.
    pub fn get_exercise(&self) -> Option<&Exercise> {
        match &self.kind {
            WorkloadKind::Exercise(exercise) => Some(exercise),
            WorkloadKind::BuiltIn | WorkloadKind::Custom => None,
        }
    }

    /// Returns whether the kernel's signature defines the arrays, in which case their contents can be loaded from
    /// files.
    pub fn has_kernel_defined_arrays(&self) -> bool {
        matches!(self.kind, WorkloadKind::Custom)
    }

    /// Returns whether the workload computes an expected output. If so, its variants are valid performance baselines
    /// for a user kernel.
    pub fn has_reference(&self) -> bool {
        matches!(self.kind, WorkloadKind::BuiltIn | WorkloadKind::Exercise(_))
    }
}
