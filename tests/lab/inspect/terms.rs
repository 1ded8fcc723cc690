//! Tests that the inspector's messages use the terms of the kernel's language.

use crate::support::*;

#[test]
fn messages_about_cuda_kernel_use_cuda_terms() {
    let source = "__global__ void add(const unsigned* input, unsigned* output, int n) {
        __shared__ unsigned tile[32];
        tile[threadIdx.x] = input[threadIdx.x];
        output[threadIdx.x] = tile[31 - threadIdx.x];
    }
    void solve(const unsigned* input, unsigned* output, int n) { add<<<2, 32>>>(input, output, n); }";
    let directory = TestDirectory::with_file("race.cu", source);
    let report = directory.run_gpulab("inspect add --kernel race.cu --size 64").assert_exit_code(1).stdout;
    for expected_text in
        ["thread 0 of block 0", "No __syncthreads() lies", "two blocks: use an atomic, or a second launch"]
    {
        assert!(report.contains(expected_text), "{report}");
    }
    assert!(!report.contains("workgroup") && !report.contains("dispatch"), "{report}");
    directory
        .run_gpulab("inspect add --kernel race.cu --size 64 --thread 64")
        .assert_error("the first launch has 64 threads");
}
