//! Compares the CUDA math functions with Rust's, in single and double precision.

use super::*;

type MathCase = (&'static str, fn(f64) -> f64);

const ACCURACY_CASES: [MathCase; 25] = [
    ("floor(log10(pow(10, floor(fabs(x) / 2))))", |x| (x.abs() / 2.0).floor()),
    ("asinh(x)", f64::asinh),
    ("cosh(x / 4)", |x| (x / 4.0).cosh()),
    ("sin(x * 1000)", |x| (x * 1000.0).sin()),
    ("cos(x)", f64::cos),
    ("tan(x / 16)", |x| (x / 16.0).tan()),
    ("exp(x)", f64::exp),
    ("expm1(x / 64)", |x| (x / 64.0).exp_m1()),
    ("log(fabs(x))", |x| x.abs().ln()),
    ("log(1 + x / 1024)", |x| (x / 1024.0).ln_1p()),
    ("log2(fabs(x))", |x| x.abs().log2()),
    ("log10(x * x)", |x| (x * x).log10()),
    ("log1p(x / 32)", |x| (x / 32.0).ln_1p()),
    ("pow(x, 3)", |x| x.powi(3)),
    ("pow(fabs(x), 2.5)", |x| x.abs().powf(2.5)),
    ("cbrt(x)", f64::cbrt),
    ("tanh(x / 8)", |x| (x / 8.0).tanh()),
    ("sinh(x / 4)", |x| (x / 4.0).sinh()),
    ("atan(x)", f64::atan),
    ("atan2(3, x)", |x| 3f64.atan2(x)),
    ("asin(x / 32)", |x| (x / 32.0).asin()),
    ("acos(x / 32)", |x| (x / 32.0).acos()),
    ("fmod(x, 0.75)", |x| x % 0.75),
    ("round(x)", f64::round),
    ("floor(x * 21 / (x * 7)) + floor(sqrt(x * x * 64))", |x| 3.0 + (8.0 * x).abs()),
];

/// Unary CUDA expressions, each with a Rust reference that is valid for boundary values.
const BOUNDARY_CASES: [MathCase; 26] = [
    ("trunc(x)", f64::trunc),
    ("rint(x)", f64::round_ties_even),
    ("round(x)", f64::round),
    ("exp(x)", f64::exp),
    ("exp2(x)", f64::exp2),
    ("expm1(x)", f64::exp_m1),
    ("log(x)", f64::ln),
    ("log2(x)", f64::log2),
    ("log10(x)", f64::log10),
    ("log1p(x)", f64::ln_1p),
    ("sin(x)", f64::sin),
    ("cos(x)", f64::cos),
    ("atan(x)", f64::atan),
    ("asin(x)", f64::asin),
    ("acos(x)", f64::acos),
    ("sinh(x)", f64::sinh),
    ("cosh(x)", f64::cosh),
    ("tanh(x)", f64::tanh),
    ("asinh(x)", f64::asinh),
    ("acosh(x)", f64::acosh),
    ("atanh(x)", f64::atanh),
    ("cbrt(x)", f64::cbrt),
    ("fmod(x, 3)", |x| x % 3.0),
    ("pow(x, 0.5f)", |x| x.powf(0.5)),
    ("pow(2, x)", f64::exp2),
    ("fmax(x, 1)", |x| x.max(1.0)),
];

#[test]
fn math_functions_match_reference_at_boundary_values() {
    let magnitudes = [
        0.0,
        0.5,
        1.0,
        1.5,
        2.5,
        88.5,
        89.25,
        709.5,
        5e6,
        16_777_217.5,
        3e9,
        1e19,
        1e30,
        1e300,
        f64::INFINITY,
        f64::NAN,
    ];
    let (mut benchmarker, mut failures) = (create_benchmarker(), Vec::new());
    for (ty, tolerance, min_normal) in
        [("float", 1e-5, f64::from(f32::MIN_POSITIVE)), ("double", 1e-12, f64::MIN_POSITIVE)]
    {
        let round_to_precision = |value: f64| if ty == "float" { f64::from(value as f32) } else { value };
        let mut inputs: Vec<f64> =
            magnitudes.iter().flat_map(|magnitude| [*magnitude, -magnitude]).map(round_to_precision).collect();
        inputs.push(round_to_precision(min_normal / 128.0));
        let input_words = match ty {
            "float" => inputs.iter().map(|value| (*value as f32).to_bits()).collect(),
            _ => bytemuck::pod_collect_to_vec(&inputs),
        };
        for (call, reference) in BOUNDARY_CASES {
            let text = format!(
                "__global__ void k(const {ty}* in, double* out, int n) {{ int i = threadIdx.x; if (i < n) {{ {ty} x = in[i]; out[i] = {call}; }} }}"
            );
            let (_, output) = run_kernel(
                &mut benchmarker,
                &set_input_array(create_custom_settings(&text, inputs.len() as u32), "in", input_words.clone()),
            )
            .unwrap();
            assert!(output.len() >= 2 * inputs.len(), "{call} of {ty}: the output is too short");
            for (x, actual) in inputs.iter().zip(bytemuck::pod_collect_to_vec::<u32, f64>(&output)) {
                let expected = round_to_precision(reference(*x));
                // A driver may flush a subnormal result to zero.
                let is_close =
                    expected.is_finite() && (actual - expected).abs() <= (tolerance * expected.abs()).max(min_normal);
                if !(actual == expected || is_close || (actual.is_nan() && expected.is_nan())) {
                    failures.push(format!("{call} of {ty} {x:e} is {actual:e}, not {expected:e}"));
                }
            }
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn math_functions_match_reference_within_tolerance() {
    let inputs: Vec<f32> = (-128..128).map(|step| step as f32 / 8.0).filter(|x| *x != 0.0).collect();
    let mut benchmarker = create_benchmarker();
    for (ty, tolerance) in [("float", 3e-6), ("double", 1e-12)] {
        for (call, reference) in ACCURACY_CASES {
            let text = format!(
                "__global__ void k(const float* in, double* out, int n) {{ int i = threadIdx.x; if (i < n) {{ {ty} x = in[i]; out[i] = {call}; }} }}"
            );
            let settings = set_input_array(
                create_custom_settings(&text, inputs.len() as u32),
                "in",
                bytemuck::cast_slice(&inputs).to_vec(),
            );
            let (_, output) =
                run_kernel(&mut benchmarker, &settings).unwrap_or_else(|error| panic!("{call} of {ty}: {error}"));
            assert!(output.len() >= 2 * inputs.len(), "{call} of {ty}: the output is too short");
            for (x, actual) in inputs.iter().zip(bytemuck::pod_collect_to_vec::<u32, f64>(&output)) {
                let expected = reference(f64::from(*x));
                let min_magnitude = if call.starts_with("sin(") { 1.0 } else { 1e-3 };
                assert!(
                    (actual - expected).abs() <= tolerance * expected.abs().max(min_magnitude),
                    "{call} of {ty} {x} is {actual}, not {expected}"
                );
            }
        }
    }
}
