//! The `matvec` workload: a matrix-vector product.

use crate::base::scalar_type::ScalarType;
use crate::base::sizes::SizeRange;
use crate::plan::{ArrayLayout, HostArray, ThreadMapping};
use crate::wgsl::wgsl;
use crate::workloads::cpu::{CHUNK_ELEMENTS, CpuVariant, as_floats, as_floats_mut, for_each_chunk_parallel};
use crate::workloads::problem::Problem;
use crate::workloads::random;
use crate::workloads::variant::{Variant, include_cuda};
use crate::workloads::workload::{Topic, Workload, WorkloadCost};

const SOURCE: &str = include_str!("matvec.rs");

pub fn build_workload() -> Workload {
    let make_variant =
        |id, title, kernel| Variant::new(id, title, &[kernel, wgsl!("common/square", "common/operands")].join("\n"));
    Workload {
        id: "matvec".to_owned(),
        topic: Topic::MemoryAccess,
        formula: "y = A·x".to_owned(),
        description:
            "BLAS level 2, between saxpy's level 1 and matmul's level 3. Each value of the matrix is used once, \
                so however large it grows, memory bandwidth limits the speed."
                .to_owned(),
        size_range: SizeRange::new_matrix(1009, 8192),
        compute_layout: |problem| {
            let (matrix, vector) = (HostArray::new("a", ScalarType::F32, problem.size.to_square()), |name| {
                HostArray::new(name, ScalarType::F32, problem.size)
            });
            ArrayLayout { inputs: vec![matrix, vector("b")], outputs: vec![vector("output")] }
        },
        generate_input: random::fill_floats,
        compute_cost: |problem| {
            let n = f64::from(problem.get_length());
            WorkloadCost { byte_count: 4.0 * n * (n + 2.0), operation_count: 2.0 * n * n }
        },
        cpu_variants: vec![
            CpuVariant::new_serial("plain loop", compute_product_serial)
                .with_source(SOURCE, &["fn compute_product_serial", "fn compute_dot_product"]),
            CpuVariant::new_parallel("8 rows at once, SIMD", compute_product_parallel)
                .with_source(SOURCE, &["fn compute_product_parallel", "fn compute_row_products"]),
        ],
        reference_routine: Some(compute_product_parallel),
        variants: vec![
            make_variant("thread-per-row", "Thread per row", wgsl!("workloads/matvec/1_thread_per_row"))
                .with_cuda_kernel(include_cuda!("workloads/matvec/1_thread_per_row"))
                .with_thread_mapping(|_| ThreadMapping::Contiguous(1))
                .with_rationale(
                    "The obvious split has two problems: a few thousand threads are too few to fill a GPU, and their \
                     reads do not coalesce.",
                ),
            make_variant("workgroup-per-row", "Workgroup per row", wgsl!("workloads/matvec/2_workgroup_per_row"))
                .with_no_guard_reason("There is exactly one workgroup for each row, so there are no excess workgroups.")
                .into_best_candidate()
                .with_rationale(
                    "Hundreds of times as many threads, reading side by side. The price is a small reduction at the \
                     end of each row.",
                ),
        ],
        demo_length: Some(4096),
        default_variant_id: "thread-per-row",
        boundary_sizes: &[2047, 2048, 2049],
        ..Workload::new_base()
    }
}

#[inline(always)]
fn compute_dot_product(row: &[f32], x: &[f32]) -> f32 {
    row.iter().zip(x).map(|(a, b)| a * b).sum()
}

fn compute_product_serial(_: &Problem, inputs: &[&[u32]], output: &mut [u32]) {
    let x = as_floats(inputs[1]);
    for (result, row) in as_floats_mut(output).iter_mut().zip(as_floats(inputs[0]).chunks(x.len())) {
        *result = compute_dot_product(row, x);
    }
}

/// Computes the dot products of `ROWS` rows with `x`. The compiler cannot reorder float additions, so each SIMD lane
/// has its own sum. Processing several rows keeps more loads in flight.
#[inline(always)]
fn compute_row_products<const ROWS: usize>(rows: &[f32], x: &[f32]) -> [f32; ROWS] {
    const LANES: usize = 16;
    let rows: [_; ROWS] = std::array::from_fn(|row| rows[row * x.len()..][..x.len()].as_chunks::<LANES>());
    let (blocks, remainder) = x.as_chunks::<LANES>();
    let mut sums = [[0.0; LANES]; ROWS];
    for (block, x) in blocks.iter().enumerate() {
        for (sums, (row, _)) in sums.iter_mut().zip(&rows) {
            *sums = std::array::from_fn(|lane| sums[lane] + row[block][lane] * x[lane]);
        }
    }
    std::array::from_fn(|row| sums[row].iter().sum::<f32>() + compute_dot_product(rows[row].1, remainder))
}

fn compute_product_parallel(_: &Problem, inputs: &[&[u32]], output: &mut [u32]) {
    const ROWS: usize = 8;
    let (n, a, x) = (output.len(), as_floats(inputs[0]), as_floats(inputs[1]));
    for_each_chunk_parallel(
        as_floats_mut(output),
        (2 * CHUNK_ELEMENTS).div_ceil(n).next_multiple_of(ROWS),
        #[inline(always)]
        |start, chunk| {
            let (bands, remainder) = chunk.as_chunks_mut::<ROWS>();
            for (band, results) in bands.iter_mut().enumerate() {
                *results = compute_row_products(&a[(start + band * ROWS) * n..], x);
            }
            for (row, result) in (start + bands.len() * ROWS..).zip(remainder) {
                [*result] = compute_row_products(&a[row * n..], x);
            }
        },
    );
}
