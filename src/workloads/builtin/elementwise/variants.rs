//! The GPU variants that all elementwise workloads share.

use crate::base::parameters::ParameterSpec;
use crate::plan::ThreadMapping;
use crate::wgsl::wgsl;
use crate::workloads::variant::Variant;

pub const DEFAULT_VARIANT_ID: &str = "per-element";

const GROUPS: ParameterSpec = ParameterSpec::new_integer(
    "groups",
    1024,
    [1, 65_535],
    "How many workgroups stride over the array (CUDA: gridDim).",
);
const SHARED_BYTES: ParameterSpec = ParameterSpec::new_integer(
    "shared_bytes",
    0,
    [0, 49_152],
    "Workgroup memory that each workgroup holds unused, so that fewer fit on a core.",
);

const NO_GUARD_REASON: &str = "The loop's own condition keeps every thread in bounds.";

/// The WGSL fragments that are specific to one elementwise workload.
pub struct ElementwiseFormula {
    /// The expression for element `i`, substituted for `FORMULA` in each template.
    pub expression: &'static str,
    /// Source of the `map_value` function that `expression` calls. If `None`, `expression` is also valid on vectors.
    pub operation_source: Option<&'static str>,
    pub element_type: &'static str,
    /// Declarations of the parameters that `expression` reads from `params`.
    pub uniform_fields: &'static str,
    pub array_declarations: &'static str,
}

impl ElementwiseFormula {
    /// Creates a formula for a u32 `expression` on `input`.
    pub const fn from_expression(expression: &'static str, uniform_fields: &'static str) -> Self {
        Self {
            expression,
            operation_source: None,
            element_type: "u32",
            uniform_fields,
            array_declarations: wgsl!("common/arrays"),
        }
    }

    /// Creates a u32 formula that calls `operation` with each value and its index.
    pub const fn from_operation(operation: &'static str, uniform_fields: &'static str) -> Self {
        Self { operation_source: Some(operation), ..Self::from_expression("map_value(input[i], i)", uniform_fields) }
    }

    /// Generates a complete kernel from `template`. `range_fields` declares the extra uniform fields that the template
    /// uses.
    fn generate_source(&self, template: &str, range_fields: &str) -> String {
        let Self { expression, element_type, uniform_fields, array_declarations, .. } = self;
        let operation = self.operation_source.map(|text| format!("{text}\n")).unwrap_or_default();
        let template = template.replace("FORMULA", expression);
        format!(
            "{template}\n{operation}alias T = {element_type};\nstruct Params {{ n: u32{uniform_fields}{range_fields} }}\n\n{array_declarations}"
        )
    }

    fn generate_vec4_source(&self) -> String {
        let (template, element_type) =
            (wgsl!("workloads/elementwise/5_vec4"), if self.element_type == "f32" { "vec4f" } else { "vec4u" });
        match self.operation_source {
            None => Self { element_type, ..*self }.generate_source(template, ""),
            Some(_) => Self { element_type, expression: "map_vector(input[i], 4 * i)", ..*self }
                .generate_source(&[template, wgsl!("workloads/elementwise/map_vector")].join("\n"), ""),
        }
    }
}

pub fn build_variants(formula: &ElementwiseFormula, cuda_source: &str) -> Vec<Variant> {
    let make_loop_variant = |id, title, template| {
        Variant::new(id, title, &formula.generate_source(template, ", begin: u32, end: u32"))
            .with_no_guard_reason(NO_GUARD_REASON)
            .with_thread_mapping(|_| ThreadMapping::Cyclic)
    };
    vec![
        make_loop_variant("one-thread", "One thread", wgsl!("workloads/elementwise/1_one_thread"))
            .with_fixed_workgroup_reason("This variant is a single thread.")
            .with_rationale(
                "A GPU thread is slow: its clock is low, and it waits hundreds of cycles for each load with nothing \
                 else to do. A GPU is built for throughput, not latency. In CUDA this is a <<<1, 1>>> launch.",
            ),
        make_loop_variant("one-workgroup", "One workgroup", wgsl!("workloads/elementwise/2_one_workgroup"))
            .with_rationale(
                "The threads of a workgroup (CUDA: block) share the loop, so many loads are in flight at once. But a \
             workgroup runs on a single core (CUDA: SM), and a GPU has dozens.",
            ),
        Variant::new(
            DEFAULT_VARIANT_ID,
            "Thread per element",
            &formula.generate_source(wgsl!("workloads/elementwise/3_per_element"), ""),
        )
        .with_cuda_kernel(cuda_source)
        .with_thread_mapping(|_| ThreadMapping::Contiguous(1))
        .with_rationale(
            "The loop is gone: the launch has enough workgroups to give every element a thread, and the GPU \
                 spreads them over all its cores. The count is rounded up, so the last workgroup has excess \
                 threads, and the guard must stop them.",
        ),
        make_loop_variant("grid-stride", "Grid-stride loop", wgsl!("workloads/elementwise/4_grid_stride"))
            .with_parameters([GROUPS, SHARED_BYTES])
            .with_rationale(
                "A fixed grid loops over an array of any length. While one warp waits for memory a core runs \
                 another, so speed depends on how many it holds: its occupancy. Lower the groups, or reserve \
                 workgroup memory, and the waits begin to show.",
            ),
        Variant::new("vec4", "Four per thread", &formula.generate_vec4_source())
            .with_thread_mapping(|_| ThreadMapping::Contiguous(4))
            .into_best_candidate()
            .with_rationale(
                "Each load and store moves 16 bytes (CUDA: float4). With a quarter of the instructions and four \
             times the bytes in flight, the kernel can keep the memory fully busy.",
            ),
    ]
}

pub fn build_compacted_variant(formula: &ElementwiseFormula) -> Variant {
    Variant::new("compacted", "Compacted", &formula.generate_source(wgsl!("workloads/elementwise/6_compacted"), ""))
        .into_best_candidate()
        .with_rationale(
            "Launch threads only for the elements that have work. Their warps are full, so a tenth as many warps run \
         the long loop. What is left is mostly the time to copy the rest.",
        )
}
