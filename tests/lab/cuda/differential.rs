//! Compares the output of generated programs under the CUDA translator and under the system C++ compiler. Set
//! `GPULAB_PROGRAMS=0..5000` for a longer run.

use std::process::Command;

use super::generator::{THREAD_COUNT, WORD_COUNT, generate_program};
use super::*;

/// Generates input words: a mix of small values, integer type boundaries and random bits.
fn generate_inputs() -> Vec<u32> {
    let boundary_values = [0, 1, 127, 128, 255, 0x7fff, 0x8000, 0xffff, i32::MAX as u32, 1 << 31, u32::MAX];
    let generate_word = |index: usize| {
        let bits =
            ((index as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(23).wrapping_mul(0xbf58_476d_1ce4_e5b9)
                >> 32) as u32;
        [bits % 20, (bits % 20).wrapping_neg(), boundary_values[bits as usize % boundary_values.len()], bits]
            [(bits >> 28) as usize % 4]
    };
    (0..THREAD_COUNT * WORD_COUNT).map(generate_word).collect()
}

/// Compiles and runs the program of each of `seeds` with `c++`, and returns the concatenated outputs.
fn compute_reference_outputs(seeds: &[u64], inputs: &[u32]) -> Vec<u32> {
    let programs: String = seeds.iter().map(|seed| generate_program(*seed)).collect();
    let test_lambdas: String = seeds
        .iter()
        .map(|seed| format!("[](const unsigned* in, unsigned* out) {{ test_{seed}(in, out); exchange_{seed}(out); }},"))
        .collect();
    let inputs: String = inputs.iter().map(|word| format!("{word}u,")).collect();
    let main_source = format!(
        "#include <condition_variable>
        #include <cstddef>
        #include <cstdio>
        #include <thread>
        #include <vector>
        #define __shared__ static
        thread_local struct {{ unsigned x; }} threadIdx;
        void __syncthreads() {{
            static std::mutex mutex;
            static std::condition_variable released;
            static long arrivals;
            std::unique_lock<std::mutex> lock(mutex);
            long goal = (arrivals++ / {THREAD_COUNT} + 1) * {THREAD_COUNT};
            if (arrivals == goal) released.notify_all();
            released.wait(lock, [&] {{ return arrivals >= goal; }});
        }}
        {programs}
        void (*tests[])(const unsigned*, unsigned*) = {{{test_lambdas}}};
        unsigned in[] = {{{inputs}}}, out[{THREAD_COUNT} * {WORD_COUNT}];
        int main() {{
            for (auto test : tests) {{
                std::vector<std::thread> threads;
                for (int t = 0; t < {THREAD_COUNT}; t++) threads.emplace_back([=] {{ threadIdx.x = t; test(in + t * {WORD_COUNT}, out + t * {WORD_COUNT}); }});
                for (auto& thread : threads) thread.join();
                fwrite(out, sizeof out, 1, stdout);
            }}
        }}"
);
    let directory = TestDirectory::new();
    directory.write_file("main.cpp", main_source);
    let flags = [
        "-std=c++17",
        "-w",
        "-pthread",
        "-D__device__=",
        "-fwrapv",
        "-fsigned-char",
        "-ffp-contract=off",
        "main.cpp",
        "-o",
        "main",
    ];
    CommandOutput::from_command(directory.create_command("c++").args(flags)).assert_exit_code(0);
    bytemuck::pod_collect_to_vec(&Command::new(directory.join_path("main")).output().unwrap().stdout)
}

#[test]
fn generated_programs_match_system_compiler() {
    let seed_range = std::env::var("GPULAB_PROGRAMS").unwrap_or("175..215".to_owned());
    let [first_seed, end_seed] =
        <[&str; 2]>::from(seed_range.split_once("..").unwrap()).map(|seed| seed.parse::<u64>().unwrap());
    let (mut benchmarkers, inputs, mut failures) =
        ([create_benchmarker(), create_benchmarker_without_64_bit_types()], generate_inputs(), Vec::new());
    for seeds in (first_seed..end_seed).collect::<Vec<u64>>().chunks(200) {
        let expected = compute_reference_outputs(seeds, &inputs);
        assert_eq!(expected.len(), seeds.len() * THREAD_COUNT * WORD_COUNT);
        for (seed, expected) in seeds.iter().zip(expected.chunks(THREAD_COUNT * WORD_COUNT)) {
            let text = format!(
                "{}__global__ void k(const unsigned* in, unsigned* out) {{ test_{seed}(in + threadIdx.x * {WORD_COUNT}, out + threadIdx.x * {WORD_COUNT}); exchange_{seed}(out + threadIdx.x * {WORD_COUNT}); }}",
                generate_program(*seed)
            );
            // Every fourth seed also runs with emulated 64-bit integers. The generated float operations are exact, so
            // `float` can replace `double`.
            let texts = std::iter::once(text.clone()).chain((seed % 4 == 0).then(|| text.replace("double", "float")));
            for (text, (benchmarker, mode)) in
                texts.zip(benchmarkers.iter_mut().zip(["", " with emulated 64-bit integers"]))
            {
                let settings = create_custom_settings(&text, inputs.len() as u32)
                    .with_workgroup_size(Extent::new_1d(THREAD_COUNT as u32));
                match run_kernel(benchmarker, &set_input_array(settings, "in", inputs.clone())) {
                    Ok((_, actual)) if actual == expected => {}
                    Ok((_, actual)) => failures.push(format!(
                        "seed {seed}{mode}: word {:?} differs",
                        actual.iter().zip(expected).position(|(a, b)| a != b)
                    )),
                    Err(error) => failures.push(format!("seed {seed}{mode}: {error}")),
                }
            }
        }
    }
    assert!(failures.is_empty(), "{} of {seed_range}:\n{}", failures.len(), failures.join("\n"));
}
