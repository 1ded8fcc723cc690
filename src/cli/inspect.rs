//! The `gpulab inspect` command, which reports a kernel's memory accesses and findings.

use super::CommandStatus;
use super::console::{Console, print_stdout};
use super::options::MeasurementOptions;
use crate::base::Result;
use crate::base::error::bail_invalid;
use crate::base::table::TextTable;
use crate::inspect::{self, Inspection, WatchTarget};
use crate::jobs::{Job, JobOutput};
use crate::measure::TimeBudget;
use crate::output::export;

#[derive(clap::Args)]
pub struct InspectCommand {
    /// An id from `gpulab list`, or a kernel file
    workload: String,
    #[command(flatten)]
    options: MeasurementOptions,
    /// Also list the values that thread N computed; N is its global index in the first dispatch
    #[arg(long = "thread", value_name = "N")]
    #[arg(id = "thread")]
    thread_index: Option<u64>,
    /// Print JSON instead of tables
    #[arg(long = "json")]
    #[arg(id = "json")]
    is_json_output: bool,
}

impl InspectCommand {
    pub fn execute_command(mut self, console: &Console) -> Result<CommandStatus> {
        let workload = self.options.resolve_workload(&self.workload)?;
        let settings = self.options.build_single_settings(&workload, inspect::get_default_size)?;
        let mut runner = self.options.create_runner(console, TimeBudget::TERMINAL)?;
        let selections = self.options.select_variants(&settings, &mut runner.benchmarker)?;
        if selections.len() > 1 && !self.options.variant_ids.is_empty() {
            bail_invalid!("inspect takes one variant: name one in --variant");
        }
        let resolved =
            settings.with_variant(&selections[0].id).resolve_defaults(&runner.benchmarker.get_gpu().capabilities);
        let job = Job::Inspect(
            resolved,
            self.thread_index.map_or(WatchTarget::Workgroup { dispatch_index: 0, group_index: 0 }, WatchTarget::Thread),
        );
        let JobOutput::Inspection(inspection) =
            runner.execute_job(&job, &mut |_| {}).map_err(|error| self.options.add_source_location(error))?
        else {
            bail_invalid!("the inspection job returned no recording");
        };

        if self.is_json_output {
            print_stdout(export::to_json_string(&inspection.build_json(self.thread_index.is_some()))?)?;
        } else {
            print_stdout(format_report(&inspection, self.thread_index.is_some()))?;
            if let Some(thread) = self.thread_index {
                print_stdout(format!("\nThread {thread}, step by step:\n{}", build_step_table(&inspection)))?;
            }
        }
        if !inspection.is_complete && inspection.findings.is_empty() {
            bail_invalid!("{}", inspection.format_summary());
        }
        Ok(CommandStatus::from_incorrect(!inspection.findings.is_empty()))
    }
}

/// Formats the summary, findings, access table and notes of `inspection`.
fn format_report(inspection: &Inspection, includes_steps: bool) -> String {
    let findings: String = inspection
        .findings
        .iter()
        .map(|finding| format!("Line {}: {}: {}\n", finding.line, finding.kind.get_label(), finding.message))
        .collect();
    let notes = inspection.notes.iter().map(String::as_str).chain(inspection.list_coverage_notes(includes_steps));
    let notes: String = notes.map(|note| format!("\n{note}")).collect();
    format!("{}\n{findings}\n{}\n\n{}{notes}", inspection.format_summary(), inspection.to_table(), inspect::MODEL_NOTE)
}

/// Builds a table of the values that the watched thread computed.
fn build_step_table(Inspection { playback, .. }: &Inspection) -> TextTable {
    let rows = playback
        .iter_computed_values(playback.start_cursor.thread)
        .map(|(site, name, bits)| [site.line.to_string(), name, site.value_layout.format_value(bits)]);
    TextTable::new(&["Line", "Name", "Value"]).with_rows(rows)
}
