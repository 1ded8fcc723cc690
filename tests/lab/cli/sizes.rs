//! Tests size arguments, and the sizes and variants that a sweep measures.

use crate::support::*;

fn read_sweep_sizes(directory: &TestDirectory) -> Vec<u32> {
    gpulab::measure::ResultFile::read_file(&directory.join_path("s.json"))
        .unwrap()
        .measurements
        .iter()
        .map(|measurement| measurement.size.x)
        .collect()
}

#[test]
fn commas_parse_as_thousands_or_list_separators() {
    let directory = TestDirectory::new();
    for (size, expected) in [("1,000,000", 1_000_000), ("12,500", 12_500), ("2^12", 4096)] {
        assert_eq!(
            directory.run_gpulab(&format!("run add --variant vec4 --size {size} --json")).parse_json_output(0)["results"]
                [0]["size"],
            expected
        );
    }
    for (size_list, expected) in [("128,256", vec![128, 256]), ("1,000..4,000", vec![1000, 2000, 4000])] {
        directory.run_gpulab(&format!("sweep add --variant vec4 --size {size_list} --out s.json")).assert_exit_code(0);
        assert_eq!(read_sweep_sizes(&directory), expected);
    }
}

#[test]
fn sweep_skips_sizes_over_limit() {
    let directory = TestDirectory::new();
    let command_output =
        directory.run_gpulab("sweep add --variant vec4 --size 1k,2k,2G --out s.json").assert_exit_code(0);
    assert!(
        read_sweep_sizes(&directory) == [1000, 2000] && command_output.stderr.contains("left out at size 2G"),
        "{}",
        command_output.stderr
    );
    directory.run_gpulab("sweep add --variant vec4 --size 2G,3G --out t.json").assert_error("past the limit");
}

#[test]
fn speedup_sweep_adds_cpu_baseline() {
    let directory = TestDirectory::new();
    directory.run_gpulab("sweep saxpy --variant vec4 --size 1k,2k --y speedup --out s.svg").assert_exit_code(0);
    assert!(directory.read_text("s.svg").contains("GPU, compute only"));
    directory.run_gpulab("sweep custom --size 1k,2k --y speedup --out s.svg").assert_error("no CPU variant");
}

#[test]
fn size_range_doubles_and_includes_both_endpoints() {
    let directory = TestDirectory::new();
    directory.run_gpulab("sweep locality --variant strided --size 1k..5k --set stride=1,4 --out s.csv --out s.json --out s.md --out s.svg --out s.pdf").assert_exit_code(0);
    let sizes: Vec<_> = directory
        .read_text("s.csv")
        .lines()
        .skip(1)
        .map(|row| row.split(',').nth(3).unwrap().to_owned())
        .step_by(2)
        .collect();
    assert_eq!(sizes, ["1000", "2000", "4000", "5000"]);
    assert_eq!(gpulab::measure::ResultFile::read_file(&directory.join_path("s.json")).unwrap().measurements.len(), 8);
    assert_eq!(directory.read_text("s.md").lines().count(), 10);
    assert!(
        directory.read_text("s.svg").contains("stride 4")
            && std::fs::read(directory.join_path("s.pdf")).unwrap().starts_with(b"%PDF")
    );
}
