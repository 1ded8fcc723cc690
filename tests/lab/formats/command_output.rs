//! Tests that each command that generated a fixture still writes the keys, types and values of that fixture.

use serde_json::Value;

use super::comparison::{VariableKeys, assert_matches_fixture};
use super::{get_fixture_path, read_fixture, read_json_fixture};
use crate::support::{CommandOutput, TestDirectory};

/// Runs gpulab with `arguments` in `tests/fixtures`. If `csv_directory` is set, adds `--out marks.csv` in it.
fn run_fixture_command(arguments: &str, csv_directory: Option<&TestDirectory>) -> CommandOutput {
    let home_directory = TestDirectory::new();
    let mut command = home_directory.create_gpulab_command(arguments);
    if let Some(directory) = csv_directory {
        command.arg("--out").arg(directory.join_path("marks.csv"));
    }
    CommandOutput::from_command(command.current_dir(get_fixture_path("")))
}

/// Returns whether `actual` and `expected` were written on the same adapter and driver.
fn is_same_adapter(actual: &Value, expected: &Value) -> bool {
    actual["adapter"] == expected["adapter"]
}

#[test]
fn run_json_matches_result_fixtures() {
    let prose_keys = ["title", "pattern", "bound"];
    let timing_keys = ["kernel_ms", "total_ms", "parts_ms", "compile_ms", "first_run_ms"];
    let variable_value_keys = &[&prose_keys[..], &timing_keys, &["adapter", "cpu", "debug_build", "clock"]].concat();
    for (name, arguments) in [
        ("results.json", "run add --size 1000 --variant all --no-guard --json"),
        ("results-user-kernel.json", "run add --size 1000 --kernel wrong.cu --json"),
    ] {
        let actual = run_fixture_command(arguments, None).parse_json_output(1);
        let variable_keys = VariableKeys { variable_value_keys, machine_dependent_keys: &["note"] };
        assert_matches_fixture(&actual, &read_json_fixture(name), &variable_keys);
    }
}

#[test]
fn inspect_json_matches_fixture() {
    let mut actual = run_fixture_command("inspect race.wgsl --size 64 --thread 3 --json", None).parse_json_output(1);
    let expected = read_json_fixture("inspection.json");
    // Steps 2 and 3 copy the value of the racing load, which depends on the adapter's thread scheduling.
    for index in [2, 3] {
        assert!(actual["steps"][index]["value"].is_u64());
        actual["steps"][index]["value"] = expected["steps"][index]["value"].clone();
    }
    assert_matches_fixture(
        &actual,
        &expected,
        &VariableKeys { variable_value_keys: &["message"], ..VariableKeys::default() },
    );
}

/// Parses the rows of the CSV from `gpulab check`, including the header. Replaces each `reason` and `kernel_ms` with a
/// placeholder.
fn parse_grades_csv(text: &str) -> Vec<Vec<String>> {
    let mut reader = csv::Reader::from_reader(text.as_bytes());
    let header: Vec<_> = reader.headers().unwrap().iter().map(str::to_owned).collect();
    let mut rows = vec![header.clone()];
    for record in reader.records() {
        let normalize_field = |(column, field): (&String, &str)| match column.as_str() {
            "file" => field.replace('\\', "/"),
            "reason" if !field.is_empty() => "TEXT".to_owned(),
            "kernel_ms" if field.parse::<f64>().is_ok() => "NUMBER".to_owned(),
            _ => field.to_owned(),
        };
        rows.push(header.iter().zip(&record.unwrap()).map(normalize_field).collect());
    }
    rows
}

#[test]
fn check_json_and_csv_match_fixtures() {
    let directory = TestDirectory::new();
    let mut actual = run_fixture_command("check first-map class --json", Some(&directory)).parse_json_output(1);
    for submission in actual["submissions"].as_array_mut().unwrap() {
        submission["file"] = submission["file"].as_str().unwrap().replace('\\', "/").into();
    }
    let variable_keys =
        VariableKeys { variable_value_keys: &["adapter", "reason", "kernel_ms"], ..VariableKeys::default() };
    assert_matches_fixture(&actual, &read_json_fixture("marks.json"), &variable_keys);
    assert_eq!(parse_grades_csv(&directory.read_text("marks.csv")), parse_grades_csv(&read_fixture("marks.csv")));
}

#[test]
fn list_json_matches_fixture() {
    let actual = run_fixture_command("list --json", None).parse_json_output(0);
    let variable_keys =
        VariableKeys { variable_value_keys: &["about", "formula", "title", "why"], ..VariableKeys::default() };
    assert_matches_fixture(&actual, &read_json_fixture("list.json"), &variable_keys);
}

#[test]
fn info_json_matches_fixture() {
    let actual = run_fixture_command("info --measure --json", None).parse_json_output(0);
    let expected = read_json_fixture("info.json");
    let mut variable_keys = VariableKeys {
        variable_value_keys: &["adapter", "cpu", "facts", "ceilings"],
        machine_dependent_keys: &["adapters", "limits", "stray_writes", "transfers"],
    };
    if is_same_adapter(&actual, &expected) {
        variable_keys.machine_dependent_keys = &["adapters"];
    }
    assert_matches_fixture(&actual, &expected, &variable_keys);

    // `transfers` has at least three entries. The fixture's further entries require unified memory.
    let transfer_rates = &actual["ceilings"]["transfers"];
    assert!(transfer_rates.as_array().unwrap().len() >= 3);
    for (transfer_rate, expected) in
        transfer_rates.as_array().unwrap().iter().zip(expected["ceilings"]["transfers"].as_array().unwrap())
    {
        assert_eq!(transfer_rate[0], expected[0]);
    }
}
