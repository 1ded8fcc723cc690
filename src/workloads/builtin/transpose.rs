//! The `transpose` workload: swapping a matrix's rows and columns.

use crate::base::scalar_type::ScalarType;
use crate::base::sizes::SizeRange;
use crate::plan::ArrayLayout;
use crate::wgsl::wgsl;
use crate::workloads::cpu::{CpuVariant, for_each_chunk_parallel};
use crate::workloads::problem::Problem;
use crate::workloads::random;
use crate::workloads::variant::{Variant, include_cuda};
use crate::workloads::workload::{OutputStyle, Topic, Workload, WorkloadCost};

const SOURCE: &str = include_str!("transpose.rs");

pub fn build_workload() -> Workload {
    let make_tiled_variant = |id, title, pitch| {
        Variant::new(
            id,
            title,
            &[pitch, wgsl!("workloads/transpose/tile", "common/square", "common/arrays")].join("\n"),
        )
        .with_fixed_workgroup_reason("On NVIDIA a row of 32 threads is one warp, and one row of banks.")
    };
    let naive = wgsl!("workloads/transpose/1_naive", "common/square", "common/arrays");
    Workload {
        id: "transpose".to_owned(),
        topic: Topic::MemoryAccess,
        formula: "out[x][y] = in[y][x]".to_owned(),
        description: "No arithmetic at all, so the ideal is the speed of a copy. Rows are contiguous in memory and \
                columns are not, and a transpose must walk one of each."
            .to_owned(),
        size_range: SizeRange::new_matrix(1009, 8192),
        compute_layout: |problem| ArrayLayout::from_input_names(&["input"], ScalarType::F32, problem.size.to_square()),
        generate_input: random::fill_floats,
        compute_cost: |problem| WorkloadCost {
            byte_count: 8.0 * f64::from(problem.get_length()).powi(2),
            operation_count: 0.0,
        },
        cpu_variants: vec![
            CpuVariant::new_serial("plain loop", transpose_matrix_serial)
                .with_source(SOURCE, &["fn transpose_matrix_serial"]),
            CpuVariant::new_parallel("cache tiles", transpose_matrix_parallel)
                .with_source(SOURCE, &["fn transpose_matrix_parallel"]),
        ],
        reference_routine: Some(transpose_matrix_parallel),
        variants: vec![
            Variant::new("naive", "Naive", naive)
                .with_cuda_kernel(include_cuda!("workloads/transpose/1_naive"))
                .with_rationale(
                    "A two-dimensional grid with a thread for each element. Either the reads or the writes must go \
                 down a column, one sector for each thread.",
                ),
            make_tiled_variant("tiled", "Tiled", wgsl!("workloads/transpose/2_tiled"))
                .with_cuda_kernel(include_cuda!("workloads/transpose/2_tiled"))
                .with_rationale(
                    "The column walk moves into workgroup memory (CUDA: shared memory), and global memory sees only \
                 rows. But the tile's width is a multiple of 32, so on NVIDIA a column's warp hits one bank 32 \
                 times.",
                ),
            make_tiled_variant("padded", "Tiled and padded", wgsl!("workloads/transpose/3_padded"))
                .with_cuda_kernel(include_cuda!("workloads/transpose/3_padded"))
                .into_best_candidate()
                .with_rationale(
                    "One more column, never used, removes every bank conflict. What is left is close to a plain copy.",
                ),
        ],
        demo_length: Some(4096),
        default_variant_id: "naive",
        output_style: OutputStyle::Grid,
        boundary_sizes: &[31, 32, 33, 63, 64, 65, 257],
        ..Workload::new_base()
    }
}

fn transpose_matrix_serial(problem: &Problem, inputs: &[&[u32]], output: &mut [u32]) {
    let n = problem.get_length() as usize;
    for (y, row) in inputs[0].chunks(n).enumerate() {
        for (x, value) in row.iter().enumerate() {
            output[x * n + y] = *value;
        }
    }
}

/// Transposes one tile at a time in a cache-resident buffer, so that all memory accesses are contiguous row segments.
fn transpose_matrix_parallel(problem: &Problem, inputs: &[&[u32]], output: &mut [u32]) {
    const TILE: usize = 64;
    let n = problem.get_length() as usize;
    for_each_chunk_parallel(
        output,
        TILE * n,
        #[inline(always)]
        |start, band| {
            let (left, width) = (start / n, band.len() / n);
            let mut tile = [[0; TILE]; TILE];
            for top in (0..n).step_by(TILE) {
                for (tile_row, row) in tile.iter_mut().zip(inputs[0][top * n..].chunks(n)) {
                    tile_row[..width].copy_from_slice(&row[left..][..width]);
                }
                for (x, row) in (0..TILE).zip(band.chunks_mut(n)) {
                    row[top..].iter_mut().zip(&tile).for_each(|(result, tile_row)| *result = tile_row[x]);
                }
            }
        },
    );
}
