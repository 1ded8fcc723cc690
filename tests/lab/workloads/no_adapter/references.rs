//! Tests the reference implementations and CPU variants against cases with known results.

use crate::support::*;
use gpulab::workloads::Settings;

/// Returns the output of each CPU variant for `inputs`, followed by the output of the reference.
fn compute_cpu_outputs(settings: &Settings, inputs: &[&[u32]]) -> Vec<Vec<u32>> {
    let workload = settings.get_workload();
    let run_routine = |routine: gpulab::workloads::CpuRoutine| {
        let mut output = vec![7; (workload.compute_layout)(&settings.problem).outputs[0].count_words()];
        routine(&settings.problem, inputs, &mut output);
        output
    };
    workload
        .cpu_variants
        .iter()
        .map(|variant| variant.routine)
        .chain(workload.reference_routine)
        .map(run_routine)
        .collect()
}

#[track_caller]
fn assert_cpu_outputs(settings: Settings, inputs: &[&[u32]], expected: &[u32]) {
    compute_cpu_outputs(&settings, inputs).iter().for_each(|output| assert_eq!(output, expected));
}

fn to_bits<const N: usize>(values: [f32; N]) -> [u32; N] {
    values.map(f32::to_bits)
}

#[test]
fn elementwise_workloads_match_expected_output() {
    assert_cpu_outputs(
        create_settings("saxpy", "2"),
        &[&to_bits([1.5, -1.0]), &to_bits([0.25, 0.5])],
        &to_bits([3.25, -1.5]),
    );
    assert_cpu_outputs(create_settings("multiply", "2"), &[&[2, 1 << 31]], &[46, 1 << 31]);
    assert_cpu_outputs(create_settings("add", "2"), &[&[1, u32::MAX]], &[8, 6]);
    assert_cpu_outputs(create_settings("idx-add-mul", "3"), &[&[1, 2, 3]], &[8, 46, 10]);
    assert_cpu_outputs(create_settings("num-add-mul", "3"), &[&[1, 2, 3]], &[23, 9, 69]);
    assert_cpu_outputs(create_settings("locality", "2"), &[&[0, u32::MAX]], &[1, 0]);
}

#[test]
fn heavy_workloads_match_expected_output() {
    // Values after each round. Index 0: 64, 32, 8. Index 1: 9 + 1, 5 + 1, then 6 becomes 0x80000001, is masked to 1,
    // and is incremented to 2.
    assert_cpu_outputs(create_settings("heavy", "2").with_parameter("rounds", 3.0), &[&[64, 9]], &[8, 2]);
    // Values after each round at index 10: 64 + 10, 37 + 10, then the mask clears the low bits of 47, giving 11 + 10.
    assert_cpu_outputs(
        create_settings("heavy-every-10", "11").with_parameter("rounds", 3.0),
        &[&[64; 11]],
        &[8, 64, 64, 64, 64, 64, 64, 64, 64, 64, 21],
    );
}

#[test]
fn reductions_and_sort_match_expected_output() {
    assert_cpu_outputs(create_settings("min", "3"), &[&[9, 4, u32::MAX]], &[4]);
    assert_cpu_outputs(create_settings("scan", "4"), &[&[3, u32::MAX, 5, 1]], &[0, 3, 2, 7]);
    assert_cpu_outputs(
        create_settings("histogram", "5").with_parameter("bins", 4.0),
        &[&[0, 2500, 2501, 7501, 10_000]],
        &[2, 1, 0, 2],
    );
    assert_cpu_outputs(create_settings("sort", "5"), &[&[u32::MAX, 3, 1 << 31, 3, 0]], &[0, 3, 3, 1 << 31, u32::MAX]);
}

#[test]
fn matrix_workloads_match_expected_output() {
    let a = to_bits([1.0, 2.0, 3.0, 4.0]);
    assert_cpu_outputs(create_settings("transpose", "2"), &[&a], &to_bits([1.0, 3.0, 2.0, 4.0]));
    assert_cpu_outputs(create_settings("matvec", "2"), &[&a, &to_bits([5.0, 6.0])], &to_bits([17.0, 39.0]));
    assert_cpu_outputs(
        create_settings("matmul", "2"),
        &[&a, &to_bits([5.0, 6.0, 7.0, 8.0])],
        &to_bits([19.0, 22.0, 43.0, 50.0]),
    );
    // The cycle 0 → 1 → 2 → 3 → 0 has low weights; every other edge has weight 99.
    let weights = [0, 1, 99, 99, 99, 0, 2, 99, 99, 99, 0, 3, 4, 99, 99, 0];
    assert_cpu_outputs(create_settings("floyd", "4"), &[&weights], &[0, 1, 3, 6, 9, 0, 2, 5, 7, 8, 0, 3, 4, 5, 7, 0]);
}

#[test]
fn blur_matches_expected_output() {
    let pack_gray_pixels = |levels: [u8; 5]| levels.map(|level| u32::from_le_bytes([level, level, level, 255]));
    // At sigma 1 the weights are 0.3991, 0.2420, 0.0540 and 0.0044. Taps outside the image clamp to the edge pixel.
    for size in ["5x1", "1x5"] {
        let settings = create_settings("blur", size).with_parameter("sigma", 1.0);
        assert_cpu_outputs(
            settings.clone(),
            &[&pack_gray_pixels([0, 0, 255, 0, 0])],
            &pack_gray_pixels([14, 62, 102, 62, 14]),
        );
        assert_cpu_outputs(
            settings.clone(),
            &[&pack_gray_pixels([255, 0, 0, 0, 0])],
            &pack_gray_pixels([178, 77, 15, 1, 0]),
        );
        // With `linear` set to 1, the sigma 1 weights are applied in linear light, and the result is encoded as sRGB.
        assert_cpu_outputs(
            settings.with_parameter("linear", 1.0),
            &[&pack_gray_pixels([0, 0, 255, 0, 0])],
            &pack_gray_pixels([66, 135, 169, 135, 66]),
        );
    }
}

#[test]
fn fixed_point_blur_preserves_white_and_black_at_every_sigma() {
    for (tenths, pixel) in (0..=101).flat_map(|tenths| [(tenths, u32::MAX), (tenths, 0xff00_0000)]) {
        assert_cpu_outputs(
            create_settings("blur", "3x2").with_parameter("sigma", f64::from(tenths) / 10.0),
            &[&[pixel; 6]],
            &[pixel; 6],
        );
    }
}

#[test]
fn generated_inputs_depend_on_seed_and_parameters() {
    let generate_input = |settings: Settings| {
        let mut host_arrays = gpulab::measure::HostArrays::default();
        host_arrays
            .load_problem(&settings.problem, (settings.get_workload().compute_layout)(&settings.problem))
            .unwrap();
        host_arrays.get_inputs()[0].to_vec()
    };
    let saxpy_settings = create_settings("saxpy", "100000");
    assert_eq!(generate_input(saxpy_settings.clone()), generate_input(saxpy_settings.clone()));
    assert_ne!(
        generate_input(saxpy_settings.clone()),
        generate_input(saxpy_settings.clone_and_modify(|settings| settings.problem.seed = 2))
    );
    assert!(generate_input(saxpy_settings).iter().all(|element| (-1.0..1.0).contains(&f32::from_bits(*element))));

    let count_parity_mismatches = |fraction| {
        generate_input(create_settings("num-add-mul", "100000").with_parameter("randomness", fraction))
            .iter()
            .zip(0..)
            .filter(|(x, i)| *x % 2 != i % 2)
            .count()
    };
    assert!(count_parity_mismatches(0.0) == 0 && count_parity_mismatches(1.0).abs_diff(50_000) < 1000);
    let skewed_input = generate_input(create_settings("histogram", "100000").with_parameter("skew", 0.5));
    assert!(
        skewed_input.iter().all(|x| *x <= 10_000)
            && skewed_input.iter().filter(|x| **x == 3333).count().abs_diff(50_000) < 1000
    );
}
