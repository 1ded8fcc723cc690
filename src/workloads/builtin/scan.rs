//! The `scan` workload: an exclusive prefix sum.

use rayon::prelude::*;

use crate::plan::ThreadMapping;
use crate::wgsl::wgsl;
use crate::workloads::cpu::{CHUNK_ELEMENTS, CpuVariant, dispatch_simd, for_each_chunk_parallel};
use crate::workloads::edge_case::EdgeCase;
use crate::workloads::problem::Problem;
use crate::workloads::random;
use crate::workloads::variant::{Variant, include_cuda};
use crate::workloads::workload::Workload;

const FIXED_WORKGROUP_REASON: &str = "The tile in workgroup memory is sized for 256 threads.";

const SOURCE: &str = include_str!("scan.rs");

pub fn build_workload() -> Workload {
    let make_tree_variant = |id, title, layout| {
        Variant::new(
            id,
            title,
            &[layout, wgsl!("workloads/scan/tree", "workloads/scan/levels", "common/arrays")].join("\n"),
        )
        .with_fixed_workgroup_reason(FIXED_WORKGROUP_REASON)
    };
    let reduce_then_scan_source =
        wgsl!("workloads/scan/4_reduce_then_scan", "common/workgroup_scan", "workloads/scan/levels", "common/arrays");
    Workload {
        id: "scan".to_owned(),
        formula: "out[i] = x[0] + … + x[i − 1]".to_owned(),
        description: "Each result depends on all before it, so this looks serial. It is not, because addition can be \
                regrouped. The variants first cut the additions from n log n to 2n, then the passes over memory \
                from four to two."
            .to_owned(),
        // The first 1,024 values are single digits, so that their sums can be checked by hand. Later values make the
        // sums overflow.
        generate_input: |problem, input_index, words| {
            random::fill_array(
                problem,
                input_index,
                words,
                |index, [word, _]| if index < 1024 { 1 + word % 9 } else { word },
            );
        },
        cpu_variants: vec![
            CpuVariant::new_serial("plain loop", |_, inputs, output| compute_prefix_sum_serial(0, inputs[0], output))
                .with_source(SOURCE, &["fn compute_prefix_sum_serial"]),
            CpuVariant::new_parallel("reduce, then scan", compute_prefix_sum_parallel)
                .with_source(SOURCE, &["fn compute_prefix_sum_parallel"]),
        ],
        reference_routine: Some(compute_prefix_sum_parallel),
        variants: vec![
            Variant::new(
                "hillis-steele",
                "Hillis–Steele",
                wgsl!("workloads/scan/1_hillis_steele", "workloads/scan/gap_params", "common/arrays"),
            )
            .with_cuda_kernel(include_cuda!("workloads/scan/1_hillis_steele"))
            .with_thread_mapping(|_| ThreadMapping::Contiguous(1))
            .with_rationale(
                "Few steps, but each moves the whole array: at a million elements, twenty times the serial loop's \
                     work. It is not work-efficient.",
            ),
            make_tree_variant("blelloch", "Blelloch", wgsl!("workloads/scan/2_blelloch")).with_rationale(
                "Work-efficient: each tile is summed up a tree and swept back down. The tiles' totals are scanned \
                 the same way, and a last pass adds them in.",
            ),
            make_tree_variant("blelloch-padded", "Blelloch, padded", wgsl!("workloads/scan/3_blelloch_padded"))
                .with_rationale(
                    "Strides of 2, 4, 8 and more put many threads on one bank, which serialises them. Padding \
                 spreads them out for the price of a shift and an add.",
                ),
            Variant::new("reduce-then-scan", "Reduce, then scan", reduce_then_scan_source)
                .with_fixed_workgroup_reason(FIXED_WORKGROUP_REASON)
                .into_best_candidate()
                .with_rationale(
                    "Each thread scans fifteen values alone, which needs no barrier. Summing first also saves \
                 writing the array twice.",
                ),
            Variant::new("look-back", "Single pass", wgsl!("workloads/scan/5_look_back", "common/arrays"))
                .with_fixed_workgroup_reason("A tile must be made of whole subgroups, whatever their width.")
                .into_best_candidate()
                .with_rationale(
                    "Decoupled look-back, as in CUB: the array is read once and written once, like a copy. \
                     Workgroups pass their sums on through atomics while they all run.",
                ),
        ],
        demo_length: Some(16_000_000),
        default_variant_id: "hillis-steele",
        list_edge_cases: |_| {
            vec![
                EdgeCase::new("only zeros", |_, _| 0),
                EdgeCase::new("only ones", |_, _| 1),
                EdgeCase::new("values so large that the sums wrap around", |_, random| random | 1 << 31),
            ]
        },
        boundary_sizes: &[
            511, 512, 513, 3839, 3840, 3841, 8191, 8192, 8193, 262_145, 1_000_003, 4_005_887, 4_005_888, 14_745_601,
        ],
        ..Workload::new_base()
    }
}

#[inline(always)]
fn compute_prefix_sum_serial(mut sum: u32, input: &[u32], output: &mut [u32]) {
    for (result, x) in output.iter_mut().zip(input) {
        *result = sum;
        sum = sum.wrapping_add(*x);
    }
}

fn compute_prefix_sum_parallel(_: &Problem, inputs: &[&[u32]], output: &mut [u32]) {
    let sum_chunk = |chunk: &[u32]| {
        dispatch_simd(
            #[inline(always)]
            || chunk.iter().fold(0u32, |sum, x| sum.wrapping_add(*x)),
        )
    };
    let totals: Vec<u32> = inputs[0].par_chunks(CHUNK_ELEMENTS).map(sum_chunk).collect();
    let mut chunk_offsets = vec![0; totals.len()];
    compute_prefix_sum_serial(0, &totals, &mut chunk_offsets);
    for_each_chunk_parallel(
        output,
        CHUNK_ELEMENTS,
        #[inline(always)]
        |start, chunk| compute_prefix_sum_serial(chunk_offsets[start / CHUNK_ELEMENTS], &inputs[0][start..], chunk),
    );
}
