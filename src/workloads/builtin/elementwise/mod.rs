//! Seven elementwise workloads. They share the same variants and differ in their operation.

mod operations;
mod variants;

use crate::base::parameters::ParameterSpec;
use crate::base::scalar_type::ScalarType;
use crate::plan::ArrayLayout;
use crate::wgsl::wgsl;
use crate::workloads::cpu::CpuVariant;
use crate::workloads::problem::Problem;
use crate::workloads::random;
use crate::workloads::workload::{Topic, Workload, WorkloadComparison, WorkloadCost};
use operations::{
    Add, AddMul, ElementwiseOperation, Heavy, Multiply, Saxpy, apply_operation_parallel, apply_operation_serial,
};
use variants::{ElementwiseFormula, build_compacted_variant, build_variants};

const SCALE: ParameterSpec =
    ParameterSpec::new_real("a", 2.0, [-100.0, 100.0], "The number that multiplies x.").into_secondary();
const ADDEND: ParameterSpec =
    ParameterSpec::new_integer("a", 7, [0, 1_000_000], "The number that is added.").into_secondary();
const FACTOR: ParameterSpec =
    ParameterSpec::new_integer("m", 23, [0, 1_000_000], "The number that multiplies.").into_secondary();
const ROUNDS: ParameterSpec =
    ParameterSpec::new_integer("rounds", 100, [1, 10_000], "How often each element is rotated, masked and added to.");
const RANDOMNESS: ParameterSpec = ParameterSpec::new_real(
    "randomness",
    1.0,
    [0.0, 1.0],
    "The fraction of values that are odd or even at random. The rest alternate, a run at a time.",
);
const RUN_LENGTH: ParameterSpec = ParameterSpec::new_integer(
    "run",
    1,
    [1, 65_536],
    "Where values are not random, how many in a row are odd or even.",
);

const SOURCE: &str = include_str!("operations.rs");

/// Expands to the CUDA source of a workload's default variant.
macro_rules! include_cuda_kernel {
    ($name:literal) => {
        crate::workloads::variant::include_cuda!("workloads/elementwise/3_per_element/", $name)
    };
}

fn build_base_workload<O: ElementwiseOperation>(
    formula: &ElementwiseFormula,
    cuda_source: &str,
    parameters: &[ParameterSpec],
) -> Workload {
    Workload {
        topic: Topic::Introduction,
        parameters: parameters.to_vec(),
        generate_input: |problem, input_index, words| {
            random::fill_array(problem, input_index, words, |_, [word, _]| word >> 12)
        },
        cpu_variants: vec![
            CpuVariant::new_serial("plain loop", apply_operation_serial::<O>).with_source(SOURCE, O::SOURCE_PATTERNS),
            CpuVariant::new_parallel(CpuVariant::SAME_LOOP_ALGORITHM, apply_operation_parallel::<O>)
                .with_source(SOURCE, &["fn apply_operation_parallel"]),
        ],
        reference_routine: Some(apply_operation_parallel::<O>),
        variants: build_variants(formula, cuda_source),
        default_variant_id: variants::DEFAULT_VARIANT_ID,
        ..Workload::new_base()
    }
}

fn compute_cost(problem: &Problem, bytes_per_element: f64, operations_per_element: f64) -> WorkloadCost {
    let n = f64::from(problem.get_length());
    WorkloadCost { byte_count: bytes_per_element * n, operation_count: operations_per_element * n }
}

pub fn build_saxpy_workload() -> Workload {
    let arrays = wgsl!("workloads/elementwise/x_and_y");
    let formula = ElementwiseFormula {
        element_type: "f32",
        array_declarations: arrays,
        ..ElementwiseFormula::from_expression("params.a * x[i] + y[i]", ", a: f32")
    };
    Workload {
        id: "saxpy".to_owned(),
        formula: "a·x + y".to_owned(),
        description:
            "The simplest useful kernel (BLAS level 1): two operations for every twelve bytes moved. The GPU's \
                memory is fast, but the data must first get there and then come back. Watch where the lines cross, \
                and how much of the total is transfers."
                .to_owned(),
        compute_layout: |problem| ArrayLayout::from_input_names(&["x", "y"], ScalarType::F32, problem.size),
        generate_input: random::fill_floats,
        compute_cost: |problem| compute_cost(problem, 12.0, 2.0),
        ..build_base_workload::<Saxpy>(&formula, include_cuda_kernel!("saxpy"), &[SCALE])
    }
}

pub fn build_multiply_workload() -> Workload {
    Workload {
        id: "multiply".to_owned(),
        formula: "x·m".to_owned(),
        description: "A first kernel. Threads are launched in whole workgroups, so most sizes leave a few with no \
                element. Switch the guard off to see what those threads do."
            .to_owned(),
        ..build_base_workload::<Multiply>(
            &ElementwiseFormula::from_expression("input[i] * params.m", ", m: u32"),
            include_cuda_kernel!("multiply"),
            &[FACTOR],
        )
    }
}

pub fn build_add_workload() -> Workload {
    Workload {
        id: "add".to_owned(),
        formula: "x + a".to_owned(),
        description:
            "An addition is cheaper than a multiplication, yet this is no faster than multiply. Both spend their \
                time waiting for memory: they are memory-bound."
                .to_owned(),
        ..build_base_workload::<Add>(
            &ElementwiseFormula::from_expression("input[i] + params.a", ", a: u32"),
            include_cuda_kernel!("add"),
            &[ADDEND],
        )
    }
}

pub fn build_heavy_workload() -> Workload {
    Workload {
        id: "heavy".to_owned(),
        formula: "x = (rotate(x, j) & mask) + i, for each round j".to_owned(),
        description:
            "Hundreds of operations for each element, so arithmetic limits the speed: it is compute-bound. The \
                transfers cost what they did for saxpy. Raise the rounds until they pay off."
                .to_owned(),
        compute_cost: |problem| compute_cost(problem, 8.0, 3.0 * problem.parameters.get_or_default(&ROUNDS)),
        ..build_base_workload::<Heavy<1>>(
            &ElementwiseFormula::from_operation(
                wgsl!("workloads/elementwise/operations/heavy", "workloads/elementwise/operations/mix_bits"),
                "",
            ),
            include_cuda_kernel!("heavy"),
            &[ROUNDS],
        )
    }
}

pub fn build_heavy_every_10_workload() -> Workload {
    let formula = &ElementwiseFormula::from_operation(
        wgsl!("workloads/elementwise/operations/heavy_every_10", "workloads/elementwise/operations/mix_bits"),
        "",
    );
    let mut workload = Workload {
        id: "heavy-every-10".to_owned(),
        topic: Topic::Branches,
        formula: "heavy where i mod 10 = 0, else x".to_owned(),
        description:
            "A tenth of heavy's work, and a CPU takes a tenth of the time. On a GPU the threads of a warp run \
                each instruction together, so nine idle lanes wait for the busy one. That is divergence."
                .to_owned(),
        compute_cost: |problem| compute_cost(problem, 8.0, 0.3 * problem.parameters.get_or_default(&ROUNDS)),
        ..build_base_workload::<Heavy<10>>(formula, include_cuda_kernel!("heavy_every_10"), &[ROUNDS])
    };
    workload.variants.push(build_compacted_variant(formula));
    workload
}

fn build_add_mul_workload<const BY_VALUE: bool>(operation: &'static str, parameters: &[ParameterSpec]) -> Workload {
    let cuda_source = if BY_VALUE { include_cuda_kernel!("num_add_mul") } else { include_cuda_kernel!("idx_add_mul") };
    let mut workload = build_base_workload::<AddMul<BY_VALUE>>(
        &ElementwiseFormula::from_operation(operation, ", a: u32, m: u32"),
        cuda_source,
        parameters,
    );
    let branching_variant = CpuVariant::new_serial("real branch", operations::apply_branching_operation::<BY_VALUE>);
    workload.cpu_variants.push(CpuVariant {
        id: "cpu-branchy",
        ..branching_variant.with_source(SOURCE, &["fn apply_branching_operation"])
    });
    workload
}

pub fn build_idx_add_mul_workload() -> Workload {
    Workload {
        id: "idx-add-mul".to_owned(),
        topic: Topic::Branches,
        formula: "x + a where i is even, else x·m".to_owned(),
        description:
            "A branch that alternates, which a CPU's branch predictor usually learns at once. Compare num-add-mul."
                .to_owned(),
        ..build_add_mul_workload::<false>(wgsl!("workloads/elementwise/operations/idx_add_mul"), &[ADDEND, FACTOR])
    }
}

pub fn build_num_add_mul_workload() -> Workload {
    Workload {
        id: "num-add-mul".to_owned(),
        topic: Topic::Branches,
        formula: "x + a where x is even, else x·m".to_owned(),
        description: "The same additions and multiplications as idx-add-mul, but now the data picks the branch. A CPU \
                guesses each branch and runs ahead; on random data it guesses wrong half the time, and starts over. \
                A GPU never guesses: it runs both sides and masks lanes off. Lower the randomness to give the \
                predictor a chance."
            .to_owned(),
        generate_input: |problem, input_index, words| {
            let (random_fraction, run_length) =
                (problem.parameters.get_or_default(&RANDOMNESS), problem.get_integer_parameter(&RUN_LENGTH));
            random::fill_array(problem, input_index, words, |index, [word, selector]| {
                if random::sample_bernoulli(selector, random_fraction) {
                    word >> 12
                } else {
                    (word >> 13 << 1) | ((index as u32 / run_length) & 1)
                }
            });
        },
        comparison: Some(WorkloadComparison {
            baseline_workload_id: "idx-add-mul",
            slow_variant_id: "cpu-branchy",
            explanation: "The plain loop is unaffected because the compiler removes its branch, and selects between both results.",
        }),
        ..build_add_mul_workload::<true>(
            wgsl!("workloads/elementwise/operations/num_add_mul"),
            &[ADDEND, FACTOR, RANDOMNESS, RUN_LENGTH],
        )
    }
}
