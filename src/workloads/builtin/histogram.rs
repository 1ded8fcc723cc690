//! The `histogram` workload: counting values into bins with atomics.

use rayon::prelude::*;

use crate::base::Extent;
use crate::base::parameters::ParameterSpec;
use crate::base::scalar_type::ScalarType;
use crate::plan::{ArrayLayout, HostArray};
use crate::wgsl::wgsl;
use crate::workloads::cpu::{CHUNK_ELEMENTS, CpuVariant};
use crate::workloads::edge_case::EdgeCase;
use crate::workloads::problem::Problem;
use crate::workloads::random;
use crate::workloads::variant::{Variant, include_cuda};
use crate::workloads::workload::{OutputStyle, Workload, WorkloadCost};

/// Exclusive upper bound of the input values.
const VALUE_LIMIT: u32 = 10_001;
const BINS: ParameterSpec = ParameterSpec::new_integer("bins", 256, [1, 4096], "How many bins the values fall into.");
const SKEW: ParameterSpec =
    ParameterSpec::new_real("skew", 0.0, [0.0, 1.0], "The fraction of values that all fall into one bin.");
const CHUNKS: ParameterSpec =
    ParameterSpec::new_integer("chunks", 8, [1, 64], "How many chunks the input is sent in (CUDA: streams).");

const SOURCE: &str = include_str!("histogram.rs");

pub fn build_workload() -> Workload {
    let make_variant =
        |id, title, kernel| Variant::new(id, title, &[kernel, wgsl!("workloads/histogram/bins")].join("\n"));
    Workload {
        id: "histogram".to_owned(),
        formula: "counts[x·bins / 10001] += 1".to_owned(),
        description:
            "Here the data decides where a thread writes, so threads collide. Fewer bins or more skew mean more \
                collisions."
                .to_owned(),
        parameters: vec![BINS, SKEW],
        compute_layout: |problem| ArrayLayout {
            inputs: vec![HostArray::new("input", ScalarType::U32, problem.size).with_redzone_value(VALUE_LIMIT / 2)],
            outputs: vec![HostArray::new(
                "output",
                ScalarType::U32,
                Extent::new_1d(problem.get_integer_parameter(&BINS)),
            )],
        },
        generate_input: |problem, input_index, words| {
            let skew = problem.parameters.get_or_default(&SKEW);
            let value = |_, [word, selector]: [u32; 2]| {
                if random::sample_bernoulli(selector, skew) {
                    VALUE_LIMIT / 3
                } else {
                    random::scale_random_word(word, VALUE_LIMIT)
                }
            };
            random::fill_array(problem, input_index, words, value);
        },
        compute_cost: |problem| WorkloadCost {
            byte_count: 4.0 * f64::from(problem.get_length()),
            operation_count: 3.0 * f64::from(problem.get_length()),
        },
        cpu_variants: vec![
            CpuVariant::new_serial("plain loop", |_, inputs, counts| compute_histogram_serial(inputs[0], counts))
                .with_source(SOURCE, &["fn compute_histogram_serial"]),
            CpuVariant::new_parallel("private bins", compute_histogram_parallel)
                .with_source(SOURCE, &["fn compute_histogram_parallel"]),
        ],
        reference_routine: Some(compute_histogram_parallel),
        variants: vec![
            make_variant("racy", "Racy", wgsl!("workloads/histogram/1_racy"))
                .into_intentionally_incorrect()
                .with_rationale(
                    "The serial loop's body, run by every thread at once. It compiles, it is quick, and it loses \
                 counts: a data race. The Inspect view shows the threads that collide.",
                ),
            make_variant("atomics", "Global atomics", wgsl!("workloads/histogram/2_atomics"))
                .with_cuda_kernel(include_cuda!("workloads/histogram/2_atomics"))
                .with_rationale(
                    "atomicAdd makes the load and the store one step. It is right, but additions to the same bin \
                 are serialised, far from the core that issued them.",
                ),
            make_variant(
                "workgroup-bins",
                "Bins per workgroup",
                wgsl!("workloads/histogram/3_workgroup_bins", "workloads/histogram/workgroup_bins"),
            )
            .into_best_candidate()
            .with_rationale(
                "Privatisation: atomics on workgroup memory (CUDA: shared memory) are cheap, and only that \
                     workgroup competes for them. Each bin then costs one global atomic for each workgroup.",
            ),
            make_variant(
                "streamed",
                "Streamed",
                wgsl!("workloads/histogram/4_streamed", "workloads/histogram/workgroup_bins"),
            )
            .with_parameters([CHUNKS])
            .with_rationale(
                "Compare total times. Streaming can hide the kernel behind the host's copying, so it saves at \
                 most the kernel's share of the run. CUDA streams also overlap transfers with kernels; wgpu has \
                 one queue, and cannot.",
            ),
        ],
        demo_length: Some(16_000_000),
        default_variant_id: "atomics",
        output_style: OutputStyle::Bars,
        list_edge_cases: |_| {
            vec![
                EdgeCase::new("every value in the first bin", |_, _| 0),
                EdgeCase::new("every value in the last bin", |_, _| VALUE_LIMIT - 1),
                EdgeCase::new("the values in order", |index, _| index % VALUE_LIMIT),
            ]
        },
        boundary_sizes: &[32_767, 32_768, 32_769, 300_007],
        ..Workload::new_base()
    }
}

fn compute_histogram_serial(values: &[u32], counts: &mut [u32]) {
    let bin_count = counts.len() as u32;
    counts.fill(0);
    for x in values {
        counts[(x * bin_count / VALUE_LIMIT) as usize] += 1;
    }
}

fn compute_histogram_parallel(_: &Problem, inputs: &[&[u32]], counts: &mut [u32]) {
    let bin_count = counts.len();
    let count_chunk = |chunk| {
        let mut local_counts = vec![0; bin_count];
        compute_histogram_serial(chunk, &mut local_counts);
        local_counts
    };
    let add = |left: Vec<u32>, right: Vec<u32>| left.into_iter().zip(right).map(|(a, b)| a + b).collect();
    counts.copy_from_slice(&inputs[0].par_chunks(CHUNK_ELEMENTS).map(count_chunk).reduce(|| vec![0; bin_count], add));
}
