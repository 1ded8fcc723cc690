//! The `sort` workload: sorting 32-bit keys.

use rayon::prelude::*;

use crate::base::Extent;
use crate::wgsl::wgsl;
use crate::workloads::cpu::{CHUNK_ELEMENTS, CpuVariant};
use crate::workloads::edge_case::EdgeCase;
use crate::workloads::problem::Problem;
use crate::workloads::variant::{Variant, include_cuda};
use crate::workloads::workload::{Workload, WorkloadCost};

const SOURCE: &str = include_str!("sort.rs");

pub fn build_workload() -> Workload {
    let make_radix_variant = |id, title, passes| {
        let source = [
            passes,
            wgsl!("workloads/sort/partition", "common/workgroup_scan", "workloads/sort/load", "common/arrays"),
        ]
        .join("\n");
        Variant::new(id, title, &source)
            .with_fixed_workgroup_reason("There is one thread for each of the 256 digits.")
            .into_best_candidate()
    };
    Workload {
        id: "sort".to_owned(),
        formula: "ascending order".to_owned(),
        description:
            "Does merge sort parallelise? Its first passes do, and its last one is a single merge. The variants \
                first split that merge among threads, then drop comparisons altogether."
                .to_owned(),
        size_range: crate::base::sizes::SizeRange {
            default_size: Extent::new_1d(100_003),
            ..crate::base::sizes::SizeRange::VECTOR
        },
        compute_cost: |problem| {
            let n = f64::from(problem.get_length());
            WorkloadCost { byte_count: 8.0 * n, operation_count: n * n.log2().max(1.0) }
        },
        cpu_variants: vec![
            CpuVariant::new_serial("merge sort", run_merge_sort).with_source(SOURCE, &["fn run_merge_sort"]),
            CpuVariant::new_parallel("radix sort", run_radix_sort)
                .with_source(SOURCE, &["fn run_radix_sort", "fn scatter_keys", "fn count_digits"]),
        ],
        reference_routine: Some(run_radix_sort),
        variants: vec![
            Variant::new(
                "merge-pairs",
                "Thread per merge",
                wgsl!("workloads/sort/1_merge_pairs", "workloads/sort/pairs", "common/arrays"),
            )
            .with_cuda_kernel(include_cuda!("workloads/sort/1_merge_pairs"))
            .with_no_guard_reason("An excess thread would merge runs many times the array's length away.")
            .with_rationale(
                "The serial algorithm with its independent merges run side by side. The last pass is n steps by \
                     one slow GPU thread, and that alone loses to a CPU: Amdahl's law.",
            ),
            Variant::new(
                "merge-path",
                "Merge path",
                wgsl!("workloads/sort/2_merge_path", "workloads/sort/load", "common/arrays"),
            )
            .with_fixed_workgroup_reason("The tile in workgroup memory is sized for 256 threads.")
            .into_best_candidate()
            .with_rationale(
                "Every thread makes eleven results of every pass, however long the runs have grown. So merge \
                     sort does parallelise, but each doubling of the runs is another pass over memory.",
            ),
            make_radix_variant("radix", "Radix", wgsl!("workloads/sort/3_radix")).with_rationale(
                "Four passes, whatever n is, each built from a histogram and a scan. A tile is sorted in workgroup \
                 memory first, so that its writes coalesce.",
            ),
            make_radix_variant("one-sweep", "One sweep", wgsl!("workloads/sort/4_one_sweep")).with_rationale(
                "As in CUB: one histogram serves all four passes, and a look-back takes the place of the scans. \
                 The keys are read five times, and not eight.",
            ),
        ],
        demo_length: Some(1_000_000),
        default_variant_id: "merge-pairs",
        list_edge_cases: |_| {
            vec![
                EdgeCase::new("many equal keys", |_, random| random % 7),
                EdgeCase::new("keys of 0 and of 2³² − 1", |_, random| [0, u32::MAX, random][random as usize % 3]),
                EdgeCase::new("the keys in order", |index, _| index),
                EdgeCase::new("the keys in reverse order", |index, _| !index),
            ]
        },
        boundary_sizes: &[2815, 2816, 2817, 5119, 5120, 5121, 5633, 11_265, 25_601, 300_007, 8_000_009],
        ..Workload::new_base()
    }
}

fn run_merge_sort(problem: &Problem, inputs: &[&[u32]], output: &mut [u32]) {
    let run_lengths: Vec<u32> =
        (0..32).map(|power| 1 << power).take_while(|run_length| *run_length < problem.get_length()).collect();
    let mut scratch = inputs[0].to_vec();
    output.copy_from_slice(inputs[0]);
    // Choose the first source buffer so that the last pass writes to `output`.
    let (mut source, mut destination) =
        if run_lengths.len().is_multiple_of(2) { (output, &mut scratch[..]) } else { (&mut scratch[..], output) };
    for run_length in run_lengths.into_iter().map(|run_length| run_length as usize) {
        for (pair, merged) in source.chunks(2 * run_length).zip(destination.chunks_mut(2 * run_length)) {
            let (left, right) = pair.split_at(run_length.min(pair.len()));
            let (mut i, mut j) = (0, 0);
            for result in merged {
                if j == right.len() || (i < left.len() && left[i] <= right[j]) {
                    (*result, i) = (left[i], i + 1);
                } else {
                    (*result, j) = (right[j], j + 1);
                }
            }
        }
        std::mem::swap(&mut source, &mut destination);
    }
}

fn count_digits(keys: &[u32], shift: u32) -> [usize; 256] {
    let mut counts = [0; 256];
    keys.iter().for_each(|key| counts[usize::from((key >> shift) as u8)] += 1);
    counts
}

/// Removes and returns the first `length` items of `elements`.
fn split_off_prefix<'a>(elements: &mut &'a mut [u32], length: usize) -> &'a mut [u32] {
    elements.split_off_mut(..length).unwrap_or_default()
}

/// Appends each of `keys` to the bucket selected by its byte at bit offset `shift`.
fn scatter_keys(keys: &[u32], shift: u32, buckets: &mut [std::slice::IterMut<u32>; 256]) {
    for key in keys {
        if let Some(slot) = buckets[usize::from((key >> shift) as u8)].next() {
            *slot = *key;
        }
    }
}

/// Partitions the keys by their top byte on all cores, then sorts each bucket by the other three bytes within the
/// cache.
fn run_radix_sort(_: &Problem, inputs: &[&[u32]], output: &mut [u32]) {
    if output.len() < CHUNK_ELEMENTS {
        output.copy_from_slice(inputs[0]);
        return output.sort_unstable();
    }
    let chunks = inputs[0].par_chunks(output.len().div_ceil(4 * rayon::current_num_threads()));
    let counts: Vec<_> = chunks.clone().map(|keys| count_digits(keys, 24)).collect();
    let mut chunk_buckets: Vec<_> = counts.iter().map(|_| std::array::from_fn(|_| Default::default())).collect();
    let mut remaining = &mut output[..];
    for byte in 0..256 {
        for (buckets, counts) in chunk_buckets.iter_mut().zip(&counts) {
            let buckets: &mut [std::slice::IterMut<u32>; 256] = buckets;
            buckets[byte] = split_off_prefix(&mut remaining, counts[byte]).iter_mut();
        }
    }
    chunks.zip(chunk_buckets).for_each(|(keys, mut buckets)| scatter_keys(keys, 24, &mut buckets));

    let mut remaining = output;
    let buckets: Vec<_> =
        (0..256).map(|byte| split_off_prefix(&mut remaining, counts.iter().map(|counts| counts[byte]).sum())).collect();
    buckets.into_par_iter().for_each_init(Vec::new, |scratch, bucket| {
        scratch.clear();
        scratch.extend_from_slice(bucket);
        let (mut source, mut destination) = (&mut scratch[..], bucket);
        for shift in [0, 8, 16] {
            let mut remaining = &mut destination[..];
            scatter_keys(
                source,
                shift,
                &mut count_digits(source, shift).map(|count| split_off_prefix(&mut remaining, count).iter_mut()),
            );
            std::mem::swap(&mut source, &mut destination);
        }
    });
}
