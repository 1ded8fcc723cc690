//! The `blur` workload: Gaussian blur of an RGBA image.

mod cpu;
mod formats;

use crate::base::parameters::ParameterSpec;
use crate::base::scalar_type::ScalarType;
use crate::base::sizes::SizeRange;
use crate::plan::{ArrayLayout, ThreadMapping};
use crate::wgsl::wgsl;
use crate::workloads::cpu::CpuVariant;
use crate::workloads::edge_case::EdgeCase;
use crate::workloads::problem::Problem;
use crate::workloads::random;
use crate::workloads::variant::{Variant, include_cuda};
use crate::workloads::workload::{OutputStyle, Topic, Workload, WorkloadCost};

const SIGMA: ParameterSpec = ParameterSpec::new_real(
    "sigma",
    3.0,
    [0.0, 50.0],
    "The width of the blur, in pixels. The radius is three times this.",
);
const LINEAR: ParameterSpec = ParameterSpec::new_integer(
    "linear",
    0,
    [0, 1],
    "Blur in linear light, as a lens does, and not on the stored values.",
);
/// Lower bound on sigma that avoids division by zero. At this value all off-center weights are zero.
const MIN_SIGMA: f64 = 0.01;

const SOURCE: &str = include_str!("cpu.rs");

pub fn build_workload() -> Workload {
    let make_variant = |id, title, kernel| {
        Variant::new(
            id,
            title,
            &[kernel, wgsl!("workloads/blur/pixels", "workloads/blur/bands", "common/arrays")].join("\n"),
        )
    };
    Workload {
        id: "blur".to_owned(),
        topic: Topic::Grids,
        formula: "Gaussian blur of RGBA pixels".to_owned(),
        description: "A convolution: each pixel becomes a weighted mean of those within 3σ. The grid is two-dimensional \
                but memory is not, so a thread past the right edge lands at the start of the next row.".to_owned(),
        size_range: SizeRange::IMAGE,
        parameters: vec![SIGMA, LINEAR],
        compute_layout: |problem| ArrayLayout::from_input_names(&["input"], ScalarType::Rgba, problem.size),
        generate_input: |problem, input_index, words| {
            // Add noise to a horizontal gradient, so that the left and right edges still differ after blurring.
            let width = problem.get_length() as usize;
            let ramp = |index: usize| (index % width * 127 / width) as u32;
            random::fill_array(problem, input_index, words, |index, [word, _]| {
                0xff00_0000 | ((word & 0x007f_7f7f) + ramp(index) * 0x0101)
            });
        },
        compute_cost: |problem| {
            let pixel_count = problem.size.get_area() as f64;
            WorkloadCost { byte_count: 8.0 * pixel_count, operation_count: 16.0 * f64::from(2 * compute_radius(problem) + 1) * pixel_count }
        },
        cpu_variants: vec![
            CpuVariant::new_serial("rows, then columns", cpu::blur_image_serial).with_source(SOURCE, &["fn blur_rows_and_columns"]),
            CpuVariant::new_parallel("strips, SIMD", cpu::blur_image_parallel)
                .with_source(SOURCE, &["fn blur_image_parallel", "fn blur_image_strips", "fn apply_symmetric_filter"]),
        ],
        reference_routine: Some(cpu::compute_reference_blur),
        variants: vec![
            make_variant("window", "2D window", wgsl!("workloads/blur/1_window")).with_thread_mapping(ThreadMapping::RowMajor).with_rationale(
                "A direct implementation of the definition. Its work grows with the square of sigma: 361 reads for each pixel at \
                 σ = 3.",
            ),
            make_variant("separable", "Separable", wgsl!("workloads/blur/2_separable"))
                .with_cuda_kernel(include_cuda!("workloads/blur/2_separable"))
                .with_thread_mapping(ThreadMapping::RowMajor)
                .into_best_candidate()
                .with_rationale(
                    "A better algorithm beats any tuning: 38 reads in place of 361. The cost is an intermediate image of \
                     floats. Try wide and tall workgroups: a warp reads best along a row.",
                ),
            make_variant("tiles", "Shared tiles", wgsl!("workloads/blur/3_tiles"))
                .with_fixed_workgroup_reason("Each thread processes one column of a strip 127 wide.")
                .into_best_candidate()
                .with_rationale(
                    "The intermediate image never leaves the core. A workgroup loads its tile with a halo of r \
                     pixels on each side, which adjacent workgroups load too, so a wide blur leaves few output pixels per tile.",
                ),
        ],
        demo_length: Some(2048),
        default_variant_id: "separable",
        output_style: OutputStyle::Grid,
        list_edge_cases: |_| {
            let translucent = |index, random: u32| random & 0x00ff_ffff | (64 + index % 192) << 24;
            vec![EdgeCase::new("translucent pixels", translucent)]
        },
        boundary_sizes: &[15, 16, 17, 103, 104, 105, 517],
        ..Workload::new_base()
    }
}

fn compute_radius(problem: &Problem) -> u32 {
    (3.0 * problem.parameters.get_or_default(&SIGMA)).ceil() as u32
}

fn compute_weights(problem: &Problem) -> Vec<f32> {
    let (radius, sigma) = (compute_radius(problem) as i32, problem.parameters.get_or_default(&SIGMA).max(MIN_SIGMA));
    let gaussian: Vec<f64> = (-radius..=radius).map(|x| (-0.5 * (f64::from(x) / sigma).powi(2)).exp()).collect();
    let sum: f64 = gaussian.iter().sum();
    gaussian.iter().map(|weight| (weight / sum) as f32).collect()
}
