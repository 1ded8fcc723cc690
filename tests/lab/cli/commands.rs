//! Tests the output, exit status and error messages of the CLI subcommands.

use serde_json::json;

use crate::support::*;

#[test]
fn run_counts_out_of_bounds_writes() {
    let directory = TestDirectory::new();
    let report = directory.run_gpulab("run multiply --size 1000 --workgroup 64 --no-guard --json").parse_json_output(1);
    let (results, gpu_result) = (report["results"].as_array().unwrap(), &report["results"][0]);
    assert_eq!(
        results.iter().map(|result| result["variant"].as_str().unwrap()).collect::<Vec<_>>(),
        ["per-element", "cpu-serial", "cpu-parallel"]
    );
    let expected = json!({ "workload": "multiply", "device": "gpu", "size": 1000, "workgroup": 64, "guard": false, "knobs": { "m": 23.0 },
        "correct": false, "mismatches": 0, "stray_writes": 24, "wrong_on_purpose": false });
    expected.as_object().unwrap().iter().for_each(|(field, value)| assert_eq!(&gpu_result[field], value, "{field}"));
    assert!(report["format"] == 1 && report["adapter"]["software"].is_boolean());
    assert!(
        gpu_result["kernel_ms"]["p25"].as_f64().unwrap() <= gpu_result["kernel_ms"]["p75"].as_f64().unwrap()
            && gpu_result["total_ms"]["median"].as_f64() > Some(0.0)
    );

    assert_eq!(
        directory.run_gpulab("run multiply --size 1024 --workgroup 64 --no-guard --json").parse_json_output(0)["results"]
            [0]["stray_writes"],
        0
    );
}

#[test]
fn run_ignores_unsupported_options_and_reports_effective_values() {
    let result = &TestDirectory::new()
        .run_gpulab("run add --size 999 --variant one-thread --workgroup 64 --no-guard --json")
        .parse_json_output(0)["results"][0];
    assert_eq!((&result["workgroup"], &result["guard"]), (&json!(1), &json!(true)));
}

#[test]
fn variant_all_lists_skipped_variants_and_best_returns_one_result() {
    let directory = TestDirectory::new();
    let report = directory
        .run_gpulab("run blur --size 40x30 --set sigma=35 --variant all --workgroup 64 --json")
        .parse_json_output(0);
    assert_eq!(report["skipped"][0]["variant"], "tiles");
    assert_eq!((&report["results"][0]["size"], &report["results"][0]["workgroup"]), (&json!("40x30"), &json!("8x8")));
    directory.run_gpulab("run blur --size 40x30 --set sigma=35 --variant tiles").assert_error("separable");
    assert_eq!(
        directory.run_gpulab("run sort --size 5k --variant best --json").parse_json_output(0)["results"]
            .as_array()
            .unwrap()
            .len(),
        1
    );
}

#[test]
fn intentionally_incorrect_variant_fails_only_when_selected() {
    let directory = TestDirectory::new();
    directory.run_gpulab("run histogram --size 100k --set bins=2 --variant all").assert_exit_code(0);
    directory.run_gpulab("run histogram --size 100k --set bins=2 --variant racy").assert_exit_code(1);
}

#[test]
fn invalid_arguments_print_one_error_message() {
    let directory = TestDirectory::new();
    directory.write_file("words.png", "not a picture");
    for (arguments, expected_text) in [
        ("run saxpi", "choose from saxpy"),
        ("saxpy", "neither a command nor a file"),
        ("run saxpy --variant fast", "no variant `fast`"),
        ("run saxpy --set b=1", "no parameter `b`"),
        ("run heavy --set rounds=0.5", "an integer"),
        ("run heavy --set rounds=nan", "an integer"),
        ("run saxpy --size 0", "not a size"),
        ("run saxpy --size -4", "not a size"),
        ("run saxpy --size 1,5", "one value"),
        ("run saxpy --size 5G", "too large"),
        ("run saxpy --size 2G", "past the limit"),
        ("run saxpy --size 1Gi", "choose a smaller size"),
        ("run matmul --size 70000", "past the limit"),
        ("run saxpy --size 4x4", "one number"),
        ("run blur --size 400", "width and a height"),
        ("run saxpy --workgroup 4096", "choose at most"),
        ("run blur --workgroup 70000x70000", "choose at most"),
        ("run saxpy --adapter nonesuch", "no adapter is named"),
        ("run saxpy --size 1k..2k", "one value"),
        ("sweep saxpy --size 2k..1k", "backwards"),
        ("sweep saxpy --out plot.doc", "end its name"),
        ("sweep saxpy --out missing/plot.svg", "no directory"),
        ("sweep saxpy --plot size --workgroup 99999", "choose at most"),
        ("sweep saxpy --plot puzzle", "no plot"),
        ("inspect saxpy --variant cpu-serial", "GPU variant"),
        ("blur words.png out.png", "not an image"),
        ("words.png", "not an image"),
        ("report nonesuch --out r.html", "no lesson"),
    ] {
        println!("{arguments}");
        directory.run_gpulab(arguments).assert_error(expected_text);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn missing_adapter_error_names_driver_package() {
    let no_driver_env = [("VK_ICD_FILENAMES", "/nonexistent"), ("VK_DRIVER_FILES", "/nonexistent")];
    CommandOutput::from_command(TestDirectory::new().create_gpulab_command("run saxpy").envs(no_driver_env))
        .assert_error("mesa-vulkan-drivers");
}

#[cfg(target_os = "linux")]
#[test]
fn startup_without_display_runs_sweep_and_prints_figure_path() {
    let directory = TestDirectory::new();
    directory.write_file("gpulab-saxpy.png", "mine");
    let stderr = directory.run_gpulab("").assert_exit_code(0).stderr;
    assert!(stderr.contains("no display") && stderr.contains("gpulab-saxpy-2.png"), "{stderr}");
    assert!(
        image::open(directory.join_path("gpulab-saxpy-2.png")).is_ok()
            && directory.read_text("gpulab-saxpy.png") == "mine"
    );
}

#[test]
fn dump_preserves_array_shapes() {
    let directory = TestDirectory::new();
    directory.run_gpulab("run matvec --size 3 --variant best --dump d").assert_exit_code(0);
    let read_array = |name: &str| {
        let bytes = std::fs::read(directory.join_path(name)).unwrap();
        let file = npyz::NpyFile::new(&bytes[..]).unwrap();
        (file.shape().to_vec(), file.into_vec::<f32>().unwrap())
    };
    let [(a_shape, a), (x_shape, x), (_, y)] = ["d/in0.npy", "d/in1.npy", "d/workgroup-per-row.npy"].map(read_array);
    assert_eq!((a_shape, x_shape), (vec![3, 3], vec![3]));
    assert!((y[1] - (a[3] * x[0] + a[4] * x[1] + a[5] * x[2])).abs() < 1e-6);
}

#[test]
fn list_and_info_report_workloads_and_ceilings() {
    let directory = TestDirectory::new();
    let listing = directory.run_gpulab("list --json").parse_json_output(0);
    assert_eq!(listing["workloads"].as_array().unwrap().len(), gpulab::workloads::list_workloads().len());
    assert_eq!(
        listing["workloads"][3]["knobs"][0],
        json!({ "name": "rounds", "about": listing["workloads"][3]["knobs"][0]["about"], "default": 100.0, "min": 1.0, "max": 10000.0, "integer": true })
    );
    let ceilings = &directory.run_gpulab("info --measure --json").parse_json_output(0)["ceilings"];
    assert!(["gpu", "cpu"].iter().all(|device| ceilings[device]["flops"].as_f64() > Some(1e6)
        && ceilings[device]["bytes_per_second"].as_f64() > Some(1e6)));
    assert!(ceilings["transfers"].as_array().unwrap().len() >= 3);
    assert!(directory.run_gpulab("completions bash").assert_exit_code(0).stdout.contains("screenshot"));
}

#[test]
fn inspect_reports_findings_and_sites() {
    let report = TestDirectory::new().run_gpulab("inspect multiply --no-guard --json").parse_json_output(1);
    assert!(
        report["format"] == 1 && report["findings"][0]["kind"] == "out-of-bounds" && report["findings"][0]["line"] == 9
    );
    assert!(report["sites"][0]["sectors_per_request"] == 4.0 && report["sites"][0]["bank_conflict_ways"].is_null());
}

#[test]
fn screenshot_renders_window_at_requested_scale() {
    let directory = TestDirectory::new();
    directory
        .run_gpulab("screenshot --view blur --theme light --window 1100x700 --scale 1.5 --out w.png")
        .assert_exit_code(0);
    let image = image::open(directory.join_path("w.png")).unwrap().into_rgb8();
    assert_eq!(image.dimensions(), (1650, 1050));
    assert!(
        image.pixels().collect::<std::collections::HashSet<_>>().len() > 10_000,
        "expected over 10,000 distinct colors from the sample image"
    );
}
