//! Tests the configurations that an experiment measures, CSV encoding, and the comparison of result files.

use crate::support::*;
use gpulab::base::table::TextTable;
use gpulab::output::experiment::Experiment;
use gpulab::output::export;

#[test]
fn initial_sweep_footprint_is_bounded_and_scales_with_size() {
    let compute_max_footprint = |size| {
        let default_experiment = Experiment::new(gpulab::workloads::get_default_workload());
        let experiment = Experiment { settings: create_settings("saxpy", size), ..default_experiment };
        let configurations = experiment.list_runs(&Default::default());
        configurations.iter().map(|resolved| resolved.compute_layout().unwrap().compute_total_bytes()).max().unwrap()
    };
    assert!((100 << 20..=450 << 20).contains(&compute_max_footprint("1000003")));
    assert!(compute_max_footprint("64M") > 1 << 30);
}

#[test]
fn non_ascii_csv_starts_with_byte_order_mark() {
    let export_csv =
        |name: &str| export::encode_csv(&TextTable::new(&["name"]).with_rows([[name.to_owned()]])).unwrap();
    assert_eq!(export_csv("Zoe"), b"name\nZoe\n");
    assert_eq!(export_csv("Zoë"), "\u{feff}name\nZoë\n".as_bytes());
}

#[test]
fn compare_accepts_file_with_only_documented_fields() {
    let directory = TestDirectory::new();
    let minimal_json = r#"{ "format": 1, "adapter": { "name": "A", "backend": "Metal", "software": false }, "results": [
        { "workload": "saxpy", "variant": "vec4", "device": "gpu", "size": 1000003, "workgroup": 64, "guard": true, "knobs": { "a": 2.0 },
          "correct": true, "mismatches": 0, "stray_writes": 0, "wrong_on_purpose": false,
          "kernel_ms": { "median": 0.01, "p25": 0.01, "p75": 0.01, "samples": 30 }, "total_ms": { "median": 1.2 } } ] }"#;
    directory.write_file("a.json", minimal_json);
    assert!(directory.run_gpulab("compare a.json --out c.png").assert_exit_code(0).stdout.contains("A · Metal"));
    directory.write_file("a.json", minimal_json.replace("\"format\": 1", "\"format\": 2"));
    directory.run_gpulab("compare a.json").assert_error("newer gpulab");
}
