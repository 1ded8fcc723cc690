//! End-to-end tests of CUDA files, and the helpers that they share.

mod cases;
mod differential;
mod fuzz;
mod generator;
mod inspection;
mod launches;
mod maths;
mod textbook;
mod window;

use crate::support::*;
use gpulab::base::{Extent, Result};
use gpulab::measure::{Benchmarker, Measurement};
use gpulab::plan::ArrayOverrides;
use gpulab::workloads::Settings;

fn create_custom_settings(text: &str, size: u32) -> Settings {
    create_settings("custom", "1").with_size(Extent::new_1d(size)).with_user_kernel(text)
}

/// Creates a benchmarker with the `i64` and `f64` capabilities disabled.
fn create_benchmarker_without_64_bit_types() -> Benchmarker {
    let mut gpu = open_gpu();
    (gpu.capabilities.has_i64, gpu.capabilities.has_f64) = (false, false);
    Benchmarker::new(gpu, gpulab::measure::TimeBudget::TERMINAL.without_sampling())
}

fn set_input_array(settings: Settings, name: &str, words: Vec<u32>) -> Settings {
    settings
        .clone_and_modify(|settings| settings.problem.array_overrides = ArrayOverrides::from_input(name, words.into()))
}

/// Measures `settings` and asserts that no write is out of bounds. Returns the measurement and the last output array.
#[track_caller]
fn run_kernel(benchmarker: &mut Benchmarker, settings: &Settings) -> Result<(Measurement, Vec<u32>)> {
    let measurement = benchmarker.measure_settings(settings)?;
    assert_eq!(measurement.validation.out_of_bounds_write_count, 0);
    let output_count = benchmarker.host_arrays.get_layout().unwrap().outputs.len();
    Ok((
        measurement,
        output_count
            .checked_sub(1)
            .map_or(Vec::new(), |last_index| benchmarker.host_arrays.get_output(last_index).to_vec()),
    ))
}

/// Inspects `settings`, and returns each finding formatted as `Kind [first_line, last_line]`.
#[track_caller]
fn list_findings(benchmarker: &mut Benchmarker, settings: &Settings) -> Vec<String> {
    let resolved_settings = settings.resolve_defaults(&benchmarker.get_gpu().capabilities);
    let findings =
        gpulab::inspect::inspect_kernel(benchmarker, &resolved_settings, Default::default()).unwrap().findings;
    let get_line_range = |finding: &gpulab::inspect::Finding| {
        finding
            .other_line
            .map_or([finding.line; 2], |other_line| [finding.line.min(other_line), finding.line.max(other_line)])
    };
    findings.iter().map(|finding| format!("{:?} {:?}", finding.kind, get_line_range(finding))).collect()
}
