//! Tests the traces of CUDA kernels, and the detection of truncated loops.

use gpulab::base::Error;

use super::*;

#[test]
fn steps_use_cuda_source_lines_and_names() {
    let directory =
        TestDirectory::with_file("k.cu", include_str!("../../cuda_cases/run/findings/reverse_with_barrier.cu"));
    directory.write_file("x.npy", encode_npy(10..18));
    let steps = directory.run_gpulab("inspect k.cu --workgroup 8 --input x.npy --thread 2 --json").parse_json_output(0)
        ["steps"]
        .clone();
    let steps: Vec<_> = steps
        .as_array()
        .unwrap()
        .iter()
        .map(|step| format!("{} {} {}", step["line"], step["name"].as_str().unwrap(), step["value"]))
        .collect();
    assert_eq!(steps, ["2 from 2", "3 in[2] 12", "3 filter[2] 12", "5 filter[5] 15", "5 out[2] 15"]);
}

#[test]
fn loop_cap_is_detected_when_threads_share_iteration_counter() {
    // lavapipe shares one loop iteration counter among adjacent threads. Each thread runs 40,000 iterations, so only
    // their sum exceeds the limit of 65,535.
    let text = "__global__ void k(unsigned* a, int n) { unsigned h = a[threadIdx.x];
        if (threadIdx.x % 2) for (int i = 0; i < 20000 * n; i++) h = h * h + i; else for (int i = 0; i < 20000 * n; i++) h = h * i + 1;
        a[threadIdx.x] = h; }";
    let mut benchmarker = create_benchmarker();
    let resolved_settings = create_custom_settings(text, 2)
        .with_workgroup_size(Extent::new_1d(2))
        .resolve_defaults(&benchmarker.get_gpu().capabilities);
    let result = gpulab::inspect::check_loop_cap(&mut benchmarker, &resolved_settings);
    assert_eq!(matches!(result, Err(Error::LoopLimit(_))), gpulab::inspect::has_loop_cap(&benchmarker), "{result:?}");
}

#[test]
fn long_kernel_trace_is_complete_and_ordered() {
    let statements = "sum += x[t]; if (sum % 3 == t) { sum += twice(x[0]); } ".repeat(70);
    let text = format!(
        "__device__ int twice(int v) {{ return 2 * v; }}
        __global__ void k(const int* x, int* y) {{ int t = threadIdx.x, sum = 0; {statements} if (t == 2) return;\ny[t + 4] = sum; }}"
    );
    let settings =
        set_input_array(create_custom_settings(&text, 4), "x", vec![1, 2, 4, 5]).with_workgroup_size(Extent::new_1d(4));
    let mut benchmarker = create_benchmarker();
    let resolved_settings = settings.resolve_defaults(&benchmarker.get_gpu().capabilities);
    let inspection = gpulab::inspect::inspect_kernel(&mut benchmarker, &resolved_settings, Default::default()).unwrap();
    assert!(inspection.is_complete && inspection.findings.len() == 1 && inspection.findings[0].line == 3);
    for (thread, input) in [(0, 1), (1, 2), (2, 4)] {
        let mut expected = vec![0];
        for _ in 0..70 {
            expected.push(expected[expected.len() - 1] + input);
            if expected[expected.len() - 1] % 3 == thread {
                expected.push(expected[expected.len() - 1] + 2);
            }
        }
        let sums = inspection.playback.iter_computed_values(thread).filter(|(_, name, _)| name == "sum");
        assert_eq!(sums.map(|(.., bits)| bits[0]).collect::<Vec<_>>(), expected, "thread {thread}");
    }
}
