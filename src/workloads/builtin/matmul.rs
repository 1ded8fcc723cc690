//! The `matmul` workload: the product of two square matrices.

use rayon::prelude::*;

use crate::base::scalar_type::ScalarType;
use crate::base::sizes::SizeRange;
use crate::plan::{ArrayLayout, ThreadMapping};
use crate::wgsl::wgsl;
use crate::workloads::cpu::{CpuVariant, as_floats, as_floats_mut};
use crate::workloads::problem::Problem;
use crate::workloads::random;
use crate::workloads::variant::{Variant, include_cuda};
use crate::workloads::workload::{OutputStyle, Topic, Workload, WorkloadCost};

const SOURCE: &str = include_str!("matmul.rs");

pub fn build_workload() -> Workload {
    let make_variant =
        |id, title, kernel| Variant::new(id, title, &[kernel, wgsl!("common/square", "common/operands")].join("\n"));
    let make_packed_variant = |id, title, kernel| {
        Variant::new(id, title, &[kernel, wgsl!("workloads/matmul/packed", "common/operands")].join("\n"))
            .into_best_candidate()
    };
    Workload {
        id: "matmul".to_owned(),
        topic: Topic::Grids,
        formula: "C = A·B".to_owned(),
        description:
            "BLAS level 3: n³ operations on n² values, so each value can be used n times. Every variant keeps \
                values closer to the arithmetic, from global memory to workgroup memory to registers, and climbs \
                the roofline."
                .to_owned(),
        size_range: SizeRange::new_matrix(251, 4096),
        compute_layout: |problem| ArrayLayout::from_input_names(&["a", "b"], ScalarType::F32, problem.size.to_square()),
        generate_input: random::fill_floats,
        compute_cost: |problem| {
            let n = f64::from(problem.get_length());
            WorkloadCost { byte_count: 12.0 * n * n, operation_count: 2.0 * n * n * n }
        },
        cpu_variants: vec![
            CpuVariant::new_serial("triple loop", multiply_matrices_serial)
                .with_source(SOURCE, &["fn multiply_matrices_serial"]),
            CpuVariant::new_parallel("gemm library", multiply_matrices_parallel)
                .with_source(SOURCE, &["fn multiply_matrices_parallel", "fn call_gemm"]),
        ],
        reference_routine: Some(compute_reference_product),
        variants: vec![
            make_variant("uncoalesced", "Uncoalesced", wgsl!("workloads/matmul/1_uncoalesced"))
                .with_cuda_kernel(include_cuda!("workloads/matmul/1_uncoalesced"))
                .with_rationale(
                    "The triple loop with its outer two loops turned into a grid. Taking x for the row seems natural, \
                 and makes every thread of a warp read a different row.",
                ),
            make_variant("coalesced", "Coalesced", wgsl!("workloads/matmul/2_coalesced"))
                .with_cuda_kernel(include_cuda!("workloads/matmul/2_coalesced"))
                .with_thread_mapping(ThreadMapping::RowMajor)
                .with_rationale(
                    "Only the indices are swapped. Each multiply-add still needs two loads, so the caches limit the \
                     speed.",
                ),
            make_variant("shared-tiles", "Shared tiles", wgsl!("workloads/matmul/3_shared_tiles"))
                .with_cuda_kernel(include_cuda!("workloads/matmul/3_shared_tiles"))
                .with_thread_mapping(ThreadMapping::RowMajor)
                .with_fixed_workgroup_reason("There is one thread for each element of a 16 × 16 tile.")
                .with_rationale(
                    "Threads load a tile together, wait at a barrier (CUDA: __syncthreads), and reuse it from \
                     workgroup memory. Global loads fall sixteenfold, but each multiply-add still reads shared \
                     memory twice.",
                ),
            make_variant("thread-tiles", "Thread tiles", wgsl!("workloads/matmul/4_thread_tiles"))
                .into_best_candidate()
                .with_fixed_workgroup_reason("Two groups of 64 threads share a 32 × 32 tile.")
                .with_rationale(
                    "Registers are the only memory as fast as the arithmetic. With 16 results in each thread, a read \
                     of shared memory feeds two multiply-adds. It is one dispatch of small tiles, which suits a small \
                     matrix.",
                ),
            make_packed_variant("register-tiles", "Register tiles", wgsl!("workloads/matmul/5_register_tiles"))
                .with_fixed_workgroup_reason("256 threads, 16 by 16, share out each tile.")
                .with_rationale(
                    "With up to 64 results in each thread, and the operands packed beforehand, nearly every \
                     instruction is a multiply-add. This is how cuBLAS does f32.",
                ),
            make_packed_variant("tensor-cores", "Tensor cores", wgsl!("workloads/matmul/6_tensor_cores"))
                .with_fixed_workgroup_reason("Four subgroups of 32 share a 128 × 128 tile.")
                .with_rationale(
                    "A subgroup multiplies whole 16 × 16 blocks in dedicated hardware (CUDA: wmma). That hardware \
                     takes 16-bit floats, so three products recover f32's accuracy, and are still faster than one \
                     without it.",
                ),
        ],
        demo_length: Some(2048),
        default_variant_id: "coalesced",
        output_style: OutputStyle::Grid,
        boundary_sizes: &[15, 16, 17, 127, 128, 129, 257],
        ..Workload::new_base()
    }
}

fn multiply_matrices_serial(problem: &Problem, inputs: &[&[u32]], output: &mut [u32]) {
    let (n, a, b) = (problem.get_length() as usize, as_floats(inputs[0]), as_floats(inputs[1]));
    for (row, results) in as_floats_mut(output).chunks_mut(n).enumerate() {
        for (column, result) in results.iter_mut().enumerate() {
            *result = (0..n).map(|k| a[row * n + k] * b[k * n + column]).sum();
        }
    }
}

/// Uses the gemm crate, which tiles for caches and registers like a BLAS library.
fn multiply_matrices_parallel(problem: &Problem, inputs: &[&[u32]], output: &mut [u32]) {
    call_gemm(problem.get_length() as usize, as_floats(inputs[0]), as_floats(inputs[1]), as_floats_mut(output), 1.0);
}

/// Computes `c = a·b` on all cores, for rows of `n` values. `T` must be f32 or f64.
fn call_gemm<T: Copy + Default + 'static>(n: usize, a: &[T], b: &[T], c: &mut [T], one: T) {
    let (row_count, pitch) = (c.len() / n, n as isize);
    let (a, b, parallelism) = (&a[..row_count * n], &b[..n * n], gemm::Parallelism::Rayon(0));
    #[expect(unsafe_code)]
    // SAFETY: `a` and `c` hold `row_count` rows of `n` values and `b` holds `n` rows, which covers every strided
    // access.
    unsafe {
        gemm::gemm(
            row_count,
            n,
            n,
            c.as_mut_ptr(),
            1,
            pitch,
            false,
            a.as_ptr(),
            1,
            pitch,
            b.as_ptr(),
            1,
            pitch,
            T::default(),
            one,
            false,
            false,
            false,
            parallelism,
        );
    }
}

/// Computes the reference in f64, so that its rounding error cannot mask a kernel's error. Processes 512 rows at a time
/// to limit memory use.
fn compute_reference_product(problem: &Problem, inputs: &[&[u32]], output: &mut [u32]) {
    let n = problem.get_length() as usize;
    let widen =
        |words| as_floats(words).par_iter().with_min_len(1 << 16).map(|value| f64::from(*value)).collect::<Vec<_>>();
    let b = widen(inputs[1]);
    for (a, results) in inputs[0].chunks(512 * n).zip(as_floats_mut(output).chunks_mut(512 * n)) {
        let mut c = vec![0.0; a.len()];
        call_gemm(n, &widen(a), &b, &mut c, 1.0);
        results.iter_mut().zip(c).for_each(|(result, value)| *result = value as f32);
    }
}
