//! Tests that mutated and oversized CUDA files never cause a panic, a hang or a stack overflow. Set
//! `GPULAB_MUTANTS=200000` for a longer run.

use gpulab::base::Error;
use gpulab::plan::Capabilities;
use proptest::prelude::*;
use proptest::test_runner::{RngSeed, TestRunner};

use super::*;

const MUTATION_TOKENS: &str = r##"( ) { } [ ] ; , < > <<< >>> * & ? : :: . -> = + - / % # ## " ' \ /* 0 1 -1 4294967296 1e99 0.5f é
    int float4 char double bool void auto size_t const volatile struct enum typedef template typename namespace sizeof operator
    if else for while do switch case default return break continue nullptr threadIdx __shared__ extern __device__ __global__
    __constant__ __syncthreads() atomicAdd printf solve cudaMalloc dim3 WG
    \n#define \n#if \n#else \n#endif \n#include \n#undef defined __VA_ARGS__ (float4*) (char*) [0] {} ()"##;

fn translate_source(text: &str) -> Result<()> {
    let settings = create_custom_settings(text, 64);
    settings.get_kernel().unwrap().check_source()?;
    build_plan(&settings, &Capabilities::MAXIMUM).map(drop)
}

/// Applies `mutations` to `text`. Each deletes a token, replaces or prefixes it with one of `MUTATION_TOKENS`, or
/// replaces an identifier with another from the same file.
fn mutate_source(text: &str, mutations: &[(usize, usize, u8)]) -> String {
    let is_identifier_char = |c: char| c.is_alphanumeric() || c == '_';
    let characters: Vec<char> = text
        .lines()
        .filter(|line| !line.trim().starts_with("//"))
        .flat_map(|line| line.trim().chars().chain(['\n']))
        .collect();
    let mut tokens: Vec<String> =
        characters.chunk_by(|a, b| is_identifier_char(*a) && is_identifier_char(*b)).map(String::from_iter).collect();
    let replacements: Vec<_> =
        MUTATION_TOKENS.split_whitespace().map(|token| format!(" {} ", token.replace("\\n", "\n"))).collect();
    let identifiers: Vec<_> = tokens.iter().filter(|token| token.starts_with(is_identifier_char)).cloned().collect();
    for (index, choice, operation) in mutations {
        let index = index % tokens.len();
        match operation {
            0 => tokens[index].clear(),
            1 => tokens[index].clone_from(&replacements[choice % replacements.len()]),
            2 => tokens[index].insert_str(0, &replacements[choice % replacements.len()]),
            _ => {
                if let Some(identifier) = tokens[index..].iter_mut().find(|token| token.starts_with(is_identifier_char))
                {
                    identifier.clone_from(&identifiers[choice % identifiers.len()]);
                }
            }
        }
    }
    tokens.concat()
}

#[test]
fn mutated_files_never_cause_internal_errors() {
    let mut sources: Vec<_> = list_variant_settings()
        .filter_map(|settings| Some(settings.get_gpu_variant()?.cuda_kernel.as_ref()?.get_text().to_owned()))
        .collect();
    sources.extend(super::cases::load_cases("run/language").into_iter().map(|case| case.source));
    sources.extend((0..4).map(|seed| {
        format!(
            "{}__global__ void k(unsigned* a) {{ test_{seed}(a, a + 8); }}",
            super::generator::generate_program(seed)
        )
    }));
    let case_count = std::env::var("GPULAB_MUTANTS").map_or(1500, |count| count.parse().unwrap());
    let config = ProptestConfig {
        cases: case_count,
        rng_seed: RngSeed::Fixed(14),
        failure_persistence: None,
        max_shrink_iters: 0,
        ..ProptestConfig::default()
    };
    let strategy =
        (prop::sample::select(sources), prop::collection::vec((0..100_000usize, 0..100_000usize, 0..6u8), 1..3));
    let compiled_count = std::cell::Cell::new(0);
    let result = TestRunner::new(config).run(&strategy, |(text, mutations)| {
        let mutant = mutate_source(&text, &mutations);
        // `Error::Internal` also covers generated WGSL that naga rejects.
        let result = translate_source(&mutant);
        prop_assert!(!matches!(result, Err(Error::Internal(_))), "{:?}\n{}", result, mutant);
        compiled_count.update(|count| count + u32::from(result.is_ok()));
        Ok(())
    });
    result.unwrap();
    // Require 2% of the mutants to compile, so that the test also covers WGSL generation.
    assert!(compiled_count.get() >= case_count / 50, "only {} of {case_count} mutants compiled", compiled_count.get());
}

#[test]
fn oversized_file_error_names_exceeded_limit() {
    let build_kernel =
        |declarations: &str, body: &str| format!("{declarations}\n__global__ void k(int* a) {{ {body} }}");
    let build_chain = |format_line: &dyn Fn(usize) -> String| (0..40).map(format_line).collect::<String>();
    for (text, expected_text) in [
        (build_kernel("", &"a[0]++;".repeat(100_000)), "may have at most 512 KiB"),
        (build_kernel("", &format!("a[0] = {}1{};", "(".repeat(20_000), ")".repeat(20_000))), "nested over 256 deep"),
        (build_kernel("", &format!("a[0] = 1{};", "+a[1]".repeat(5000))), "nested over 256 deep"),
        (build_kernel("", &format!("{}{}", "if (a[0]) {".repeat(110), "}".repeat(110))), "nested over 100 deep"),
        (build_kernel("#define F(x) x", &format!("{}1{};", "F(".repeat(100), ")".repeat(100))), "macros are nested"),
        (build_kernel(&build_chain(&|k| format!("#define m{k} m{0} m{0}\n", k + 1)), "m0"), "expand to over"),
        (build_kernel("template <int N> __device__ int f() { return f<N + 1>(); }", "a[0] = f<0>();"), "over 48 deep"),
        (
            build_kernel(
                &(build_chain(&|k| format!("__device__ int f{k}() {{ return f{0}() + f{0}(); }}\n", k + 1))
                    + "__device__ int f40() { return 1; }"),
                "a[0] = f0();",
            ),
            "too large to translate",
        ),
        (build_kernel("", "int b[1 << 28];"), "local variable may have"),
        (build_kernel("", "") + "void solve(int* a) { while (true) {} }", "still running"),
        (build_kernel("", "") + "void solve(int* a) { solve(a); }", "nested over 64 deep"),
    ] {
        let message = translate_source(&text).unwrap_err().to_string();
        assert!(message.contains(expected_text), "{expected_text}: {message}");
    }
}
