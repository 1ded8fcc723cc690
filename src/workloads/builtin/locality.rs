//! The `locality` workload: one trivial operation with three thread-to-element mappings.

use crate::base::parameters::ParameterSpec;
use crate::wgsl::wgsl;
use crate::workloads::cpu::{CHUNK_ELEMENTS, CpuVariant, for_each_chunk_parallel};
use crate::workloads::problem::Problem;
use crate::workloads::variant::{Variant, include_cuda};
use crate::workloads::workload::{Topic, Workload};

const STRIDE: ParameterSpec =
    ParameterSpec::new_integer("stride", 32, [1, 1024], "How far apart the elements of adjacent threads lie.");
const OFFSET: ParameterSpec = ParameterSpec::new_integer("offset", 0, [0, 32], "The element that thread 0 takes.");

const SOURCE: &str = include_str!("locality.rs");

pub fn build_workload() -> Workload {
    let make_variant = |id, title, index_mapping| {
        Variant::new(id, title, &[index_mapping, wgsl!("workloads/locality/main", "common/arrays")].join("\n"))
    };
    Workload {
        id: "locality".to_owned(),
        topic: Topic::MemoryAccess,
        formula: "x + 1".to_owned(),
        description: "Every variant does the same work and gives the same result. Only the choice of which thread takes \
                which element differs. Memory moves in sectors, of 32 bytes on NVIDIA, so what counts is how many \
                of them a warp touches.".to_owned(),
        cpu_variants: vec![
            CpuVariant::new_serial("plain loop", |_, inputs, output| increment_elements(inputs[0], output))
                .with_source(SOURCE, &["fn increment_elements"]),
            CpuVariant::new_parallel(CpuVariant::SAME_LOOP_ALGORITHM, increment_chunks_parallel).with_source(SOURCE, &["fn increment_chunks_parallel"]),
        ],
        reference_routine: Some(increment_chunks_parallel),
        variants: vec![
            make_variant("scattered", "Scattered", wgsl!("workloads/locality/1_scattered")).with_rationale(
                "The worst spatial locality: each thread fetches a sector and uses an eighth of it. Small arrays \
                 hide this, because they fit in the cache.",
            ),
            make_variant("strided", "Strided", wgsl!("workloads/locality/2_strided"))
                .with_cuda_kernel(include_cuda!("workloads/locality/2_strided"))
                .with_parameters([STRIDE])
                .with_rationale(
                    "This is what walking down a matrix's columns does. Each doubling of the stride wastes half of \
                     what was still useful, until at 8 every thread has a sector of its own.",
                ),
            make_variant("coalesced", "Coalesced", wgsl!("workloads/locality/3_coalesced")).with_parameters([OFFSET]).into_best_candidate().with_rationale(
                "On NVIDIA a warp's 32 accesses fill four sectors exactly. An offset makes them straddle five, which \
                 is why a matrix's rows are often padded to a multiple of 32 elements (CUDA: cudaMallocPitch). A \
                 recent GPU's cache hides most of that cost, but the Inspect view still shows it.",
            ),
        ],
        demo_length: Some(16_000_000),
        default_variant_id: "strided",
        ..Workload::new_base()
    }
}

#[inline(always)]
fn increment_elements(input: &[u32], output: &mut [u32]) {
    for (result, x) in output.iter_mut().zip(input) {
        *result = x.wrapping_add(1);
    }
}

fn increment_chunks_parallel(_: &Problem, inputs: &[&[u32]], output: &mut [u32]) {
    for_each_chunk_parallel(
        output,
        CHUNK_ELEMENTS,
        #[inline(always)]
        |start, chunk| increment_elements(&inputs[0][start..], chunk),
    );
}
