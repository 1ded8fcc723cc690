//! The result file format: measurements and the machine that produced them.

mod diagnosis_record;
mod file_record;
mod launch_records;
mod measurement_record;
mod timing_records;

use std::path::{Path, PathBuf};

use rayon::iter::Either;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::machine::MachineInfo;
use super::measurement::Measurement;
use crate::base::table::TextTable;
use crate::base::{Error, Extent, Result};
use crate::io::files;
pub use file_record::AdapterRecord;
use file_record::{FORMAT_VERSION, ResultFileRecord};
pub use launch_records::LanguageRecord;
pub use measurement_record::MeasurementRecord;
pub use timing_records::StatsRecord;

/// The contents of a result file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "ResultFileRecord", into = "ResultFileRecord")]
pub struct ResultFile {
    pub machine: MachineInfo,
    /// The command line that reproduces the measurements.
    pub command_line: String,
    pub measurements: Vec<Measurement>,
    pub skipped_runs: Vec<SkippedRun>,
}

/// A run that was skipped, with the reason.
#[derive(Clone, Debug, PartialEq)]
pub struct SkippedRun {
    pub variant_id: String,
    pub reason: String,
    pub size: Option<Extent>,
}

impl ResultFile {
    /// Creates a result file with no measurements.
    pub fn new(machine: MachineInfo, command_line: String) -> Self {
        Self { machine, command_line, measurements: Vec::new(), skipped_runs: Vec::new() }
    }

    /// Reads and validates the result file at `path`.
    pub fn read_file(path: &Path) -> Result<Self> {
        let file: Self = files::JsonFile::read_file(path, "result", FORMAT_VERSION, files::MAX_TEXT_BYTES)?.parse()?;
        if let Some(measurement) = file
            .measurements
            .iter()
            .find(|measurement| !measurement.workload.chars().all(|c| c.is_ascii_alphanumeric() || c == '-'))
        {
            return Err(files::make_file_error(
                "use",
                path,
                format!("`{}` is not a workload's id", measurement.workload),
            ));
        }
        let times = file
            .measurements
            .iter()
            .flat_map(|measurement| [measurement.timing.kernel_ms.median, measurement.timing.total_ms.median]);
        match times.reduce(f64::min) {
            None => Err(files::make_file_error("use", path, "it holds no results")),
            Some(min_ms) if min_ms <= 0.0 => {
                Err(files::make_file_error("use", path, format!("it holds a time of {min_ms} ms")))
            }
            Some(_) => Ok(file),
        }
    }

    /// Reads `paths` in parallel. Returns the valid files with their display names, and the errors of the others.
    pub fn read_files(paths: &[PathBuf]) -> (Vec<(String, Self)>, Vec<Error>) {
        let named_paths = paths.par_iter().zip(files::compute_unique_names(paths));
        named_paths.partition_map(|(path, name)| match Self::read_file(path) {
            Ok(file) => Either::Left((name, file)),
            Err(error) => Either::Right(error),
        })
    }

    /// Returns whether the file at `path` contains the keys of a result file, even if it is corrupt.
    pub fn is_result_file(path: &Path) -> bool {
        let has_result_keys = |text: String| text.contains("kernel_ms") || text.contains("\"adapter\"");
        path.is_file() && files::read_text(path).is_ok_and(has_result_keys)
    }

    /// Formats a figure caption with the machine, the statistics shown and the reproduction command.
    pub fn format_caption(&self, shows_times: bool) -> String {
        let method = if shows_times { " Medians, with bands from the quartiles." } else { "" };
        format!("{}{method}\n{}", self.machine.describe_hardware(), self.command_line)
    }

    /// Returns one row per measurement, with unformatted numbers for spreadsheets.
    pub fn to_table(&self) -> TextTable {
        let header = [
            "workload",
            "variant",
            "device",
            "size",
            "workgroup",
            "guard",
            "knobs",
            "correct",
            "mismatches",
            "stray_writes",
            "kernel_ms",
            "kernel_p25_ms",
            "kernel_p75_ms",
            "samples",
            "total_ms",
            "adapter",
            "cpu",
        ];
        let unwrap_or_blank = |value: Option<String>| value.unwrap_or_default();
        let format_ms = |value: f64| format!("{value:.7}").trim_end_matches('0').trim_end_matches('.').to_owned();
        TextTable::new(&header).with_rows(self.measurements.iter().map(|measurement| {
            [
                measurement.workload.clone(),
                measurement.variant.clone(),
                if measurement.is_gpu() { "gpu" } else { "cpu" }.to_owned(),
                measurement.size.to_string(),
                unwrap_or_blank(measurement.workgroup_size.map(|size| size.to_string())),
                measurement.has_guard.to_string(),
                measurement.parameters.to_string(),
                unwrap_or_blank(measurement.validation.is_correct.map(|correct| correct.to_string())),
                measurement.validation.mismatch_count.to_string(),
                measurement.validation.out_of_bounds_write_count.to_string(),
                format_ms(measurement.timing.kernel_ms.median),
                format_ms(measurement.timing.kernel_ms.p25),
                format_ms(measurement.timing.kernel_ms.p75),
                measurement.timing.kernel_ms.sample_count.to_string(),
                format_ms(measurement.timing.total_ms.median),
                self.machine.describe_gpu(),
                self.machine.cpu_description.clone(),
            ]
        }))
    }
}
