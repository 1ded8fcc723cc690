//! The `gpulab compare` command, which overlays result files from several machines.

use std::path::PathBuf;

use super::{CommandStatus, console, sweep};
use crate::base::Result;
use crate::io::files;
use crate::measure::ResultFile;
use crate::output::export::Exportable;

#[derive(clap::Args)]
pub struct CompareCommand {
    /// Result files, from `run --json` or `sweep --out F.json`
    #[arg(required = true)]
    files: Vec<PathBuf>,
    /// Write the figure (.svg, .png, .pdf) or the summary (.csv, .md, .json). May repeat
    #[arg(long = "out", value_name = "FILE")]
    #[arg(id = "out")]
    output_paths: Vec<PathBuf>,
}

impl CompareCommand {
    pub fn execute_command(self) -> Result<CommandStatus> {
        sweep::check_output_paths(&self.output_paths, &self.files)?;
        // `--out *.json` would pass an existing result file as an output path.
        if let Some(path) = self.output_paths.iter().find(|path| ResultFile::is_result_file(path)) {
            return Err(files::make_file_error(
                "write",
                path,
                "it holds results, which compare never replaces: choose another name",
            ));
        }
        let (files, mut errors) = ResultFile::read_files(&self.files);
        let fatal_error = if files.is_empty() { errors.pop() } else { None };
        for error in errors {
            console::print_stderr(format!("Skipped: {error}"));
        }
        if let Some(error) = fatal_error {
            return Err(error);
        }

        let exportable = Exportable::from_result_files(&files)?;
        for path in &self.output_paths {
            exportable.save_to_file(path)?;
            console::print_stderr(format!("Wrote {}", path.display()));
        }
        console::print_stdout(exportable.table.unwrap_or_default())
    }
}
