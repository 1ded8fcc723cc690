//! The `floyd` workload: all-pairs shortest paths by Floyd–Warshall.

use crate::base::scalar_type::ScalarType;
use crate::base::sizes::SizeRange;
use crate::plan::{ArrayLayout, HostArray, ThreadMapping};
use crate::wgsl::wgsl;
use crate::workloads::cpu::{CpuVariant, dispatch_simd, for_each_chunk_parallel};
use crate::workloads::edge_case::EdgeCase;
use crate::workloads::problem::Problem;
use crate::workloads::random;
use crate::workloads::variant::{Variant, include_cuda};
use crate::workloads::workload::{OutputStyle, Topic, Workload, WorkloadCost};

/// Tile width and height of the CPU variant.
const TILE: usize = 64;

const SOURCE: &str = include_str!("floyd.rs");

pub fn build_workload() -> Workload {
    Workload {
        id: "floyd".to_owned(),
        topic: Topic::Grids,
        formula: "d[i][j] = min(d[i][j], d[i][k] + d[k][j])".to_owned(),
        description:
            "n rounds, each parallel over n² elements and each needing all of the previous one. A GPU has no barrier \
                across workgroups, so the question is how to synchronise all threads, and how rarely."
                .to_owned(),
        size_range: SizeRange::new_matrix(199, 4096),
        compute_layout: |problem| {
            let matrix = |name| HostArray::new(name, ScalarType::U32, problem.size.to_square());
            // Fill the redzone with `u32::MAX`: with a smaller value, `min` would leave it unchanged and hide
            // out-of-bounds writes.
            ArrayLayout { inputs: vec![matrix("input")], outputs: vec![matrix("output").with_redzone_value(u32::MAX)] }
        },
        generate_input: |problem, input_index, words| {
            random::fill_array(problem, input_index, words, |_, [word, _]| 1 + random::scale_random_word(word, 100));
            for diagonal in words.iter_mut().step_by(problem.get_length() as usize + 1) {
                *diagonal = 0;
            }
        },
        compute_cost: |problem| {
            let n = f64::from(problem.get_length());
            WorkloadCost { byte_count: 8.0 * n * n, operation_count: 2.0 * n * n * n }
        },
        cpu_variants: vec![
            CpuVariant::new_serial("triple loop", find_paths_serial).with_source(SOURCE, &["fn find_paths_serial"]),
            CpuVariant::new_parallel("blocked, SIMD", find_paths_parallel)
                .with_source(SOURCE, &["fn find_paths_parallel", "fn relax_paths"]),
        ],
        reference_routine: Some(find_paths_parallel),
        variants: vec![
            Variant::new(
                "one-workgroup",
                "One workgroup",
                wgsl!("workloads/floyd/1_one_workgroup", "workloads/floyd/relax"),
            )
            .with_thread_mapping(|_| ThreadMapping::Cyclic)
            .with_no_guard_reason("Every thread must reach the barrier, so the bound is part of the loop.")
            .with_rationale(
                "A barrier (CUDA: __syncthreads) is cheap, but it joins only the threads of one workgroup. \
                     Staying inside one leaves all the other cores idle.",
            ),
            Variant::new(
                "dispatch-per-k",
                "Dispatch per round",
                wgsl!("workloads/floyd/2_dispatch_per_k", "workloads/floyd/relax"),
            )
            .with_cuda_kernel(include_cuda!("workloads/floyd/2_dispatch_per_k"))
            .with_thread_mapping(ThreadMapping::RowMajor)
            .with_rationale(
                "Now the whole GPU works. Small matrices pay mostly for n launches, and large ones for reading the \
                     whole matrix n times.",
            ),
            Variant::new("blocked", "Blocked", wgsl!("workloads/floyd/3_blocked"))
                .with_fixed_workgroup_reason("16 × 16 threads with 4 × 4 elements each make up a 64 × 64 tile.")
                .into_best_candidate()
                .with_rationale(
                    "Two dispatches do 64 rounds, and each element is loaded once for all of them. The kernel \
                     becomes compute-bound, like a tiled matmul.",
                ),
        ],
        demo_length: Some(512),
        default_variant_id: "dispatch-per-k",
        output_style: OutputStyle::Grid,
        list_edge_cases,
        boundary_sizes: &[63, 64, 65, 129, 193],
        ..Workload::new_base()
    }
}

/// Returns a ring graph, on which every round changes the result. In a random graph, paths are short and most rounds
/// have little effect.
fn list_edge_cases(problem: &Problem) -> Vec<EdgeCase> {
    let n = problem.get_length();
    let ring = move |index: u32, _| match (index % n + n - index / n) % n {
        0 => 0,
        1 => 1,
        _ => n.max(100),
    };
    vec![EdgeCase::new("one cheap ring through all the vertices", ring)]
}

fn find_paths_serial(problem: &Problem, inputs: &[&[u32]], paths: &mut [u32]) {
    let n = problem.get_length() as usize;
    paths.copy_from_slice(inputs[0]);
    for k in 0..n {
        for i in 0..n {
            for j in 0..n {
                paths[i * n + j] = paths[i * n + j].min(paths[i * n + k] + paths[k * n + j]);
            }
        }
    }
}

/// Processes `TILE` rounds at a time on all cores: updates the pivot rows, then relaxes every row through the pivot
/// rows.
fn find_paths_parallel(problem: &Problem, inputs: &[&[u32]], paths: &mut [u32]) {
    const INFINITE_DISTANCE: u32 = u32::MAX / 4;
    let n = problem.get_length() as usize;
    paths.copy_from_slice(inputs[0]);
    // The pivot rows, stored as contiguous tiles.
    let mut pivots = vec![[[INFINITE_DISTANCE; TILE]; TILE]; n.div_ceil(TILE)];
    for first_row in (0..n).step_by(TILE) {
        let band = first_row..n.min(first_row + TILE);
        for (k, row) in paths[first_row * n..band.end * n].chunks(n).enumerate() {
            pivots
                .iter_mut()
                .zip(row.chunks(TILE))
                .for_each(|(tile, segment)| tile[k][..segment.len()].copy_from_slice(segment));
        }
        let mut diagonal_tile = pivots[first_row / TILE];
        dispatch_simd(
            #[inline(always)]
            || {
                for k in 0..band.len() {
                    let pivot_rows = [diagonal_tile[k]];
                    diagonal_tile.iter_mut().for_each(|row| *row = relax_paths(*row, &[row[k]], &pivot_rows));
                }
            },
        );
        for_each_chunk_parallel(
            &mut pivots,
            1,
            #[inline(always)]
            |_, tile| {
                let previous_tile = tile[0];
                tile[0]
                    .iter_mut()
                    .zip(&diagonal_tile)
                    .for_each(|(row, to_k)| *row = relax_paths(*row, &to_k[..band.len()], &previous_tile));
            },
        );
        for_each_chunk_parallel(
            paths,
            16 * n,
            #[inline(always)]
            |_, rows| {
                for (column, tile) in pivots.iter().enumerate() {
                    for row in rows.chunks_mut(n) {
                        let columns = column * TILE..n.min((column + 1) * TILE);
                        let mut distances = [INFINITE_DISTANCE; TILE];
                        distances[..columns.len()].copy_from_slice(&row[columns.clone()]);
                        let distances = relax_paths(distances, &row[band.clone()], tile);
                        row[columns.clone()].copy_from_slice(&distances[..columns.len()]);
                    }
                }
            },
        );
    }
}

/// Relaxes `distances`, a segment of one row, through each intermediate vertex k.
#[inline(always)]
fn relax_paths(mut distances: [u32; TILE], to_k: &[u32], pivot_rows: &[[u32; TILE]]) -> [u32; TILE] {
    for (to_k, from_k) in to_k.iter().zip(pivot_rows) {
        for j in 0..TILE {
            distances[j] = distances[j].min(to_k + from_k[j]);
        }
    }
    distances
}
