//! Tests launch inference for WGSL kernels that have no launch script.

use crate::support::*;
use gpulab::base::Extent;

const MAIN_SIGNATURE: &str = "@compute @workgroup_size(32) fn main(@builtin(global_invocation_id) id: vec3u)";

/// Creates a directory with `kernel` as `k.wgsl`, 0..100 as `x.npy`, and `reference` applied to each value as `y.npy`.
fn create_test_directory(kernel: &str, reference: fn(u32) -> u32) -> TestDirectory {
    let directory = TestDirectory::new();
    directory.write_file("k.wgsl", kernel);
    directory.write_file("x.npy", encode_npy(0..100u32));
    directory.write_file("y.npy", encode_npy((0..100).map(reference)));
    directory
}

#[track_caller]
fn assert_correct_output(directory: &TestDirectory, options: &str) {
    let results =
        directory.run_gpulab(&format!("run k.wgsl --input x.npy --expect y.npy --json {options}")).parse_json_output(0);
    assert_eq!(results["results"][0]["correct"], true);
}

#[test]
fn array_length_excludes_redzone() {
    let kernel = format!(
        "@group(0) @binding(0) var<storage, read> a: array<u32>;
        @group(0) @binding(1) var<storage, read_write> b: array<u32>;
        {MAIN_SIGNATURE} {{ if id.x < arrayLength(&a) {{ b[id.x] = a[id.x] + arrayLength(&b); }} }}"
    );
    let directory = create_test_directory(&kernel, |x| x + 100);
    assert_correct_output(&directory, "");
    directory.run_gpulab("inspect k.wgsl --input x.npy").assert_exit_code(0);
}

#[test]
fn in_place_kernel_accepts_any_name_and_binding() {
    let kernel = "override LANES: u32;
        @group(5) @binding(9) var<storage, read_write> cells: array<u32>;
        @compute @workgroup_size(LANES) fn twice(@builtin(global_invocation_id) id: vec3u) {
            if id.x < arrayLength(&cells) { cells[id.x] *= 2; }
        }";
    let directory = create_test_directory(kernel, |x| 2 * x);
    directory.run_gpulab("run k.wgsl").assert_error("--set LANES=");
    assert_correct_output(&directory, "--set LANES=7");
}

#[test]
fn float_uniform_is_required_and_2d_kernel_uses_2d_grid() {
    let kernel = "struct Shape { scale: f32, width: u32, height: u32 }
        @group(0) @binding(0) var<uniform> shape: Shape;
        @group(0) @binding(1) var<storage, read> a: array<u32>;
        @group(0) @binding(2) var<storage, read_write> b: array<u32>;
        @compute @workgroup_size(8, 8) fn main(@builtin(global_invocation_id) id: vec3u) {
            let i = id.y * shape.width + id.x;
            if id.x < shape.width && id.y < shape.height { b[i] = u32(f32(a[i]) * shape.scale) + id.y; }
        }";
    let directory = create_test_directory(kernel, |x| x / 2 + x / 20);
    directory.run_gpulab("run k.wgsl --size 20x5").assert_error("--set scale=");
    directory.run_gpulab("run k.wgsl --input x.npy --set scale=0.5").assert_error("--set width=");
    directory.write_file("x.npy", encode_shaped_npy(&[5, 20], npyz::Order::C, 0..100u32));
    assert_correct_output(&directory, "--set scale=0.5");
}

#[test]
fn atomic_outputs_are_zeroed_and_sized_from_expected_array() {
    let kernel = format!(
        "struct Values {{ all: array<u32> }}
        @group(0) @binding(0) var<storage, read> values: Values;
        @group(0) @binding(1) var<storage, read_write> counts: array<atomic<u32>>;
        @group(0) @binding(2) var<uniform> count: u32;
        {MAIN_SIGNATURE} {{ if id.x < count {{ atomicAdd(&counts[values.all[id.x] % 4], 1u); }} }}"
    );
    let directory = create_test_directory(&kernel, |x| x);
    directory.write_file("y.npy", encode_npy([25u32; 4].into_iter()));
    assert_correct_output(&directory, "--dump d");
    assert_eq!(directory.read_array::<u32>("d/counts.npy"), [25; 4]);
}

#[test]
fn split_grid_preserves_builtin_values() {
    let kernel = "@group(0) @binding(0) var<storage, read_write> output: array<u32>;
        @compute @workgroup_size(1) fn main(
            @builtin(global_invocation_id) id: vec3u,
            @builtin(workgroup_id) group: vec3u,
            @builtin(num_workgroups) groups: vec3u,
        ) { output[id.x] = groups.x - group.x; }";
    let mut settings = create_settings("custom", "200001").with_user_kernel(kernel);
    settings
        .problem
        .array_overrides
        .expected_outputs
        .insert("output".to_owned(), (1..=200_001).rev().collect::<Vec<_>>().into());
    assert_eq!(create_benchmarker().measure_settings(&settings).unwrap().validation.is_correct, Some(true));
}

#[test]
fn tile_size_determines_launch_dimensions() {
    let mut benchmarker = create_benchmarker();
    for tile_width in [8, 32]
        .into_iter()
        .filter(|tile_width| tile_width * tile_width <= open_gpu().capabilities.max_workgroup_threads)
    {
        let tiled_settings = create_settings("matmul", "70").with_variant("shared-tiles");
        let measurement = benchmarker
            .measure_settings(&patch_kernel(&tiled_settings, "TILE = 16", &format!("TILE = {tile_width}")))
            .unwrap();
        assert_eq!(
            (measurement.validation.is_correct, measurement.workgroup_size),
            (Some(true), Some(Extent::new_2d(tile_width, tile_width)))
        );
        assert_eq!(measurement.launch.grid.unwrap().workgroup_counts, [70u32.div_ceil(tile_width); 2]);
    }
}

#[test]
fn unchunked_loop_uses_one_dispatch() {
    let chunked_settings = create_settings("saxpy", "1M").with_variant("one-thread");
    let unchunked_settings =
        patch_kernel(&chunked_settings, "var i = params.begin; i < params.end", "var i = 0u; i < params.n");
    let count_dispatches =
        |settings| build_plan(settings, &open_gpu().capabilities).unwrap().plan.iter_dispatches().count();
    assert!(count_dispatches(&chunked_settings) > 1);
    assert_eq!(count_dispatches(&unchunked_settings), 1);
}

#[test]
fn comment_does_not_change_launch_plan() {
    let base_settings = create_settings("multiply", "5M");
    let commented_settings = patch_kernel(&base_settings, "let i = id.x;", "let i = id.x; // not params.first + id.x");
    let [base_plan, commented_plan] = [base_settings, commented_settings]
        .map(|settings| build_plan(&settings, &open_gpu().capabilities).unwrap().plan);
    assert_eq!(base_plan, commented_plan);
}

#[test]
fn unset_uniform_field_defaults_to_zero() {
    let kernel = "override WG: u32 = 64;
        struct Params { n: u32, first: u32, end: u32, a: f32, m: u32 }
        @group(0) @binding(0) var<uniform> params: Params;
        @group(0) @binding(1) var<storage, read> in0: array<f32>;
        @group(0) @binding(2) var<storage, read> in1: array<f32>;
        @group(0) @binding(3) var<storage, read_write> output: array<f32>;
        @compute @workgroup_size(WG) fn main(@builtin(global_invocation_id) id: vec3u) {
            let i = params.first + id.x;
            if i < params.n { output[i] = params.a * in0[i] + in1[i]; }
        }";
    let measurement =
        create_benchmarker().measure_settings(&create_settings("saxpy", "5M").with_user_kernel(kernel)).unwrap();
    assert_eq!(
        (measurement.validation.is_correct, measurement.launch.unset_uniforms),
        (Some(true), vec!["first".to_owned()])
    );
}

#[test]
fn inherited_script_sets_fields_by_exact_name_only() {
    let list_unset_fields = |field_name: &str| {
        let kernel = format!(
            "struct Params {{ {field_name}: u32, end: u32 }}
            @group(0) @binding(0) var<uniform> params: Params;
            @group(0) @binding(1) var<storage, read_write> output: array<u32>;
            @compute @workgroup_size(1) fn main() {{
                for (var i = params.{field_name}; i < params.end; i++) {{ output[i] = i; }}
            }}"
        );
        let settings = create_settings("add", "100").with_variant("one-thread").with_user_kernel(&kernel);
        Vec::from_iter(build_plan(&settings, &open_gpu().capabilities).unwrap().unset_fields)
    };
    assert!(list_unset_fields("begin").is_empty());
    assert_eq!(list_unset_fields("first"), ["first"]);
}
