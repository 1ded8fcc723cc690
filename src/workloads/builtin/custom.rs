//! The `custom` workload, whose arrays are defined by the user's kernel.

use crate::base::parameters::ParameterSpec;
use crate::launch::Kernel;
use crate::plan::ThreadMapping;
use crate::wgsl::wgsl;
use crate::workloads::WorkloadKind;
use crate::workloads::variant::{Variant, include_cuda};
use crate::workloads::workload::{Topic, Workload, WorkloadCost};

const PASSES: ParameterSpec =
    ParameterSpec::new_integer("passes", 1, [1, 4096], "How often the kernel runs, each time on its last output.");

pub fn build_workload() -> Workload {
    let starter = Variant::new("custom", "Starter kernel", "")
        .with_cuda_kernel(include_cuda!("workloads/custom/starter"))
        .with_no_guard_reason("The guard is yours to write, or to leave out.")
        .with_thread_mapping(|_| ThreadMapping::Contiguous(1))
        .into_best_candidate()
        .with_rationale(
            "Press Edit a copy, change the kernel, and run it. gpulab times it, checks for writes past each array, \
             and can show its accesses in the Inspect view. It has no reference unless you give it a file of expected \
             values.",
        );
    Workload {
        id: "custom".to_owned(),
        kind: WorkloadKind::Custom,
        topic: Topic::Custom,
        formula: "whatever your kernel computes".to_owned(),
        description:
            "An empty template: seeded inputs for the arrays that your kernel loads, and a thread for each element."
                .to_owned(),
        parameters: vec![PASSES],
        compute_cost: |problem| WorkloadCost { byte_count: 8.0 * problem.size.get_area() as f64, operation_count: 0.0 },
        // Use the source without the shared prelude, so that it is self-contained like a user's file.
        variants: vec![Variant { kernel: Kernel::new(wgsl!("workloads/custom/starter")), ..starter }],
        default_variant_id: "custom",
        ..Workload::new_base()
    }
}
