//! The `Workload` type and its components.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::cpu::{CpuRoutine, CpuVariant};
use super::edge_case::EdgeCase;
use super::exercise;
use super::kind::WorkloadKind;
use super::problem::Problem;
use super::variant::Variant;
use crate::base::parameters::ParameterSpec;
use crate::base::scalar_type::ScalarType;
use crate::base::sizes::SizeRange;
use crate::base::{Error, Extent, Result};
use crate::plan::ArrayLayout;

/// A computation and the variants that implement it.
pub struct Workload {
    pub id: String,
    pub kind: WorkloadKind,
    pub topic: Topic,
    pub formula: String,
    /// Explains what the workload teaches.
    pub description: String,
    pub size_range: SizeRange,
    /// The length at which each variant's speed-up is visible on a GPU with [`Workload::REFERENCE_GPU_FLOPS`], if the
    /// default size is too small.
    pub demo_length: Option<u32>,
    /// Parameters of the problem. Launch parameters belong to each variant.
    pub parameters: Vec<ParameterSpec>,
    /// Computes the array layout. The array names match the kernels' binding names.
    pub compute_layout: fn(&Problem) -> ArrayLayout,
    /// Fills the input array with the specified index.
    pub generate_input: fn(&Problem, usize, &mut [u32]),
    pub compute_cost: fn(&Problem) -> WorkloadCost,
    pub cpu_variants: Vec<CpuVariant>,
    /// Computes the expected output that every result is validated against.
    pub reference_routine: Option<CpuRoutine>,
    /// The GPU variants, from naive to most optimized.
    pub variants: Vec<Variant>,
    /// The id of the initially selected variant.
    pub default_variant_id: &'static str,
    pub output_style: OutputStyle,
    /// Returns additional test inputs, for workloads where one random input is insufficient.
    pub list_edge_cases: fn(&Problem) -> Vec<EdgeCase>,
    /// Lengths at the kernels' tile and level boundaries, which `verify` tests.
    pub boundary_sizes: &'static [u32],
    pub comparison: Option<WorkloadComparison>,
}

/// A workload's category. The window lists categories in declaration order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Topic {
    Custom,
    Introduction,
    Branches,
    MemoryAccess,
    Cooperation,
    Grids,
}

impl Topic {
    /// Returns the category's heading in the window.
    pub fn get_heading(self) -> &'static str {
        match self {
            Self::Custom => "Your own kernel",
            Self::Introduction => "First kernels",
            Self::Branches => "Branches",
            Self::MemoryAccess => "Memory access",
            Self::Cooperation => "Threads that cooperate",
            Self::Grids => "Matrices and images",
        }
    }
}

/// Compares a workload with the similar workload `baseline_workload_id`, on which the variant `slow_variant_id` has a
/// different run time.
pub struct WorkloadComparison {
    pub baseline_workload_id: &'static str,
    pub slow_variant_id: &'static str,
    pub explanation: &'static str,
}

/// The visualization that the Output pane uses for a result.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum OutputStyle {
    Elements,
    Bars,
    /// A heat map, or an image for RGBA output.
    Grid,
}

/// The minimum memory traffic and arithmetic that any variant needs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct WorkloadCost {
    pub byte_count: f64,
    pub operation_count: f64,
}

impl Workload {
    /// The f32 operations per second of a high-end GPU.
    pub const REFERENCE_GPU_FLOPS: f64 = 5e13;

    /// Returns the initial size in the window for a GPU with peak rate `flops`. It is never below the default size.
    pub fn choose_initial_size(self: &Arc<Self>, flops: Option<f64>) -> Extent {
        let (Some(length), Some(flops)) = (self.demo_length, flops) else { return self.size_range.default_size };
        let estimate_work = |size| {
            let cost = Problem { size, ..Problem::new(self) }.compute_cost();
            cost.operation_count.max(cost.byte_count)
        };
        let max_work =
            estimate_work(self.size_range.make_extent(length)) * (flops / Self::REFERENCE_GPU_FLOPS).min(1.0);
        let sizes =
            self.size_range.list_sweep_sizes().into_iter().filter(|size| size.x > self.size_range.default_size.x);
        // Allow 10% extra, because each sweep size is a prime slightly above a round number.
        sizes.take_while(|size| estimate_work(*size) <= 1.1 * max_work).last().unwrap_or(self.size_range.default_size)
    }

    /// Returns default field values for struct update syntax: a map from one u32 vector to another.
    pub(super) fn new_base() -> Self {
        Self {
            id: String::new(),
            topic: Topic::Cooperation,
            formula: String::new(),
            description: String::new(),
            size_range: SizeRange::VECTOR,
            demo_length: None,
            parameters: Vec::new(),
            compute_layout: |problem| ArrayLayout::from_input_names(&["input"], ScalarType::U32, problem.size),
            generate_input: super::random::fill_words,
            compute_cost: |problem| WorkloadCost {
                byte_count: 8.0 * f64::from(problem.get_length()),
                operation_count: problem.get_length().into(),
            },
            cpu_variants: Vec::new(),
            reference_routine: None,
            variants: Vec::new(),
            default_variant_id: "",
            output_style: OutputStyle::Elements,
            list_edge_cases: |_| Vec::new(),
            boundary_sizes: &[],
            comparison: None,
            kind: WorkloadKind::BuiltIn,
        }
    }

    /// Lists the ids of the GPU variants, then of the CPU variants.
    pub fn list_variant_ids(&self) -> impl Iterator<Item = &'static str> {
        self.variants.iter().map(|variant| variant.id).chain(self.cpu_variants.iter().map(|variant| variant.id))
    }

    /// Returns the TOML source of an exercise that was opened from a file.
    pub fn get_exercise_source(&self) -> Option<&str> {
        self.get_exercise()?.source_text.as_deref()
    }

    /// Returns an exercise's solution variant, if it has one.
    pub fn get_solution_variant(&self) -> Option<&Variant> {
        self.variants.iter().find(|variant| variant.id == exercise::kernels::SOLUTION_ID)
    }

    /// Lists the problem's parameters, then the variants' parameters without duplicates.
    pub fn list_all_parameters(&self) -> Vec<&ParameterSpec> {
        let mut parameters: Vec<&ParameterSpec> = self.parameters.iter().collect();
        for parameter in self.variants.iter().flat_map(|variant| &variant.parameters) {
            if parameters.iter().all(|other| other.name != parameter.name) {
                parameters.push(parameter);
            }
        }
        parameters
    }

    /// Finds parameter `name` in the problem or in any variant.
    pub fn find_parameter(&self, name: &str) -> Result<&ParameterSpec> {
        self.list_all_parameters().into_iter().find(|parameter| parameter.name == name).ok_or_else(|| {
            let valid_names: Vec<_> =
                self.list_all_parameters().into_iter().map(|parameter| &*parameter.name).collect();
            let help = if valid_names.is_empty() {
                "it has none".to_owned()
            } else {
                format!("choose from {}", valid_names.join(", "))
            };
            Error::InvalidInput(format!("{} has no parameter `{name}`: {help}", self.id))
        })
    }
}

// A modified exercise file is a distinct workload with the same id.

impl PartialEq for Workload {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other) || (self.id == other.id && self.get_exercise_source() == other.get_exercise_source())
    }
}

impl Eq for Workload {}

impl std::hash::Hash for Workload {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.id.hash(state);
    }
}

impl std::fmt::Debug for Workload {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.id)
    }
}
