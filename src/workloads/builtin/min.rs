//! The `min` workload: a reduction to the minimum of n values.

use rayon::prelude::*;

use crate::base::parameters::ParameterSpec;
use crate::base::scalar_type::ScalarType;
use crate::base::{Extent, units};
use crate::plan::{ArrayLayout, HostArray};
use crate::wgsl::wgsl;
use crate::workloads::cpu::{CHUNK_ELEMENTS, CpuVariant, dispatch_simd};
use crate::workloads::edge_case::EdgeCase;
use crate::workloads::problem::Problem;
use crate::workloads::random;
use crate::workloads::variant::{Variant, include_cuda};
use crate::workloads::workload::{Workload, WorkloadCost};

const GROUPS: ParameterSpec = ParameterSpec::new_integer(
    "groups",
    2048,
    [1, 1 << 18],
    "At most this many workgroups share the array (CUDA: gridDim).",
);

const SOURCE: &str = include_str!("min.rs");

pub fn build_workload() -> Workload {
    let make_variant =
        |id, title, kernel| Variant::new(id, title, &[kernel, wgsl!("workloads/min/update_min")].join("\n"));
    Workload {
        id: "min".to_owned(),
        formula: "the minimum of n values".to_owned(),
        description: "Many values become one, so threads must combine what they find. Plot the first two variants against \
                groups: with one element for each thread they are the same kernel, and their lines meet.".to_owned(),
        compute_layout: |problem| ArrayLayout {
            inputs: vec![HostArray::new("input", ScalarType::U32, problem.size).with_redzone_value(0)],
            outputs: vec![HostArray::new("output", ScalarType::U32, Extent::new_1d(1))],
        },
        // Exclude 0, the redzone's value, so that an out-of-bounds read changes the result.
        generate_input: |problem, input_index, words| random::fill_array(problem, input_index, words, |_, [word, _]| word.max(1)),
        compute_cost: |problem| WorkloadCost { byte_count: 4.0 * f64::from(problem.get_length()), operation_count: problem.get_length().into() },
        cpu_variants: vec![
            CpuVariant::new_serial("plain loop", |_, inputs, output| output[0] = find_min_serial(inputs[0]))
                .with_source(SOURCE, &["fn find_min_serial"]),
            CpuVariant::new_parallel(CpuVariant::SAME_LOOP_ALGORITHM, find_min_parallel).with_source(SOURCE, &["fn find_min_parallel"]),
        ],
        reference_routine: Some(find_min_parallel),
        variants: vec![
            make_variant("chunks", "Chunk per thread", wgsl!("workloads/min/1_chunks", "workloads/min/loop_launch"))
                .with_cuda_kernel(include_cuda!("workloads/min/1_chunks"))
                .with_parameters([GROUPS])
                .with_rationale(
                    "The best way to split an array among CPU threads is the worst for a GPU. The threads of a warp \
                     load at the same moment, and here their addresses lie a whole chunk apart.",
                ),
            make_variant("coalesced", "Coalesced", wgsl!("workloads/min/2_coalesced", "workloads/min/loop_launch"))
                .with_cuda_kernel(include_cuda!("workloads/min/2_coalesced"))
                .with_parameters([GROUPS])
                .into_best_candidate()
                .with_rationale(
                    "One line differs. Each thread now jumps through the array, which looks worse, but together a \
                     warp reads one block of memory at each step.",
                ),
            make_variant("tree-conflicts", "Tree, bank conflicts", wgsl!("workloads/min/3_tree_conflicts"))
                .with_cuda_kernel(include_cuda!("workloads/min/3_tree_conflicts"))
                .with_rationale(
                    "The textbook reduction, in workgroup memory (CUDA: shared memory). On NVIDIA that has 32 banks, each \
                     serving one address at a time, and these strides send many threads to the same bank. With one \
                     element a thread, the barriers cost more than the loads.",
                ),
            make_variant("tree", "Tree, no conflicts", wgsl!("workloads/min/4_tree")).with_cuda_kernel(include_cuda!("workloads/min/4_tree")).with_rationale(
                "The same comparisons in another order. Active threads are adjacent and access adjacent elements, \
                 so no two share a bank, and whole warps fall idle together.",
            ),
            make_variant("subgroups", "Subgroups", wgsl!("workloads/min/5_subgroups")).into_best_candidate().with_rationale(
                "Most of the work happens in registers, with wide loads. The lanes of a subgroup (CUDA: warp) \
                 then combine their values directly. What remains is the time to read the array once.",
            ),
        ],
        demo_length: Some(33_000_000),
        default_variant_id: "coalesced",
        list_edge_cases,
        boundary_sizes: &[8191, 8192, 8193, 300_007],
        ..Workload::new_base()
    }
}

/// Returns inputs with the minimum at indices that incorrect kernels often skip, since only the minimum element affects
/// the result.
fn list_edge_cases(problem: &Problem) -> Vec<EdgeCase> {
    let last_index = problem.get_length() - 1;
    // The middle and boundary indices of common workgroup sizes.
    let mut min_indices = vec![0, 1, 32, 63, 64, 128, 255, 256, 1023, last_index / 2, last_index];
    min_indices.retain(|min_index| *min_index <= last_index);
    min_indices.sort_unstable();
    min_indices.dedup();
    let make_edge_case = |min_index: u32| {
        let description = format!("the minimum at index {}", units::format_count(min_index));
        EdgeCase::new(description, move |index, random| if index == min_index { 1 } else { random.max(2) })
    };
    let large_values_case = EdgeCase::new("only values near 2³²", |_, random| random | 0xffff_ff00);
    min_indices.into_iter().rev().map(make_edge_case).chain([large_values_case]).collect()
}

#[inline(always)]
fn find_min_serial(values: &[u32]) -> u32 {
    values.iter().fold(u32::MAX, |minimum, value| minimum.min(*value))
}

fn find_min_parallel(_: &Problem, inputs: &[&[u32]], output: &mut [u32]) {
    output[0] = inputs[0]
        .par_chunks(2 * CHUNK_ELEMENTS)
        .map(|chunk| {
            dispatch_simd(
                #[inline(always)]
                || find_min_serial(chunk),
            )
        })
        .reduce(|| u32::MAX, u32::min);
}
