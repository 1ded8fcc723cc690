//! The `gpulab report` command, which runs lessons and writes a lab report.

use std::path::PathBuf;

use super::CommandStatus;
use super::console::{self, Console};
use crate::base::Result;
use crate::course::Lesson;
use crate::io::files;
use crate::jobs::{ChildConfig, ResultCache};
use crate::measure::{MachineInfo, TimeBudget};
use crate::output::export::Exportable;
use crate::output::figure::Figure;
use crate::output::report;

#[derive(clap::Args)]
pub struct ReportCommand {
    /// A built-in lesson's id, or a lesson file [default: all]
    lesson: Option<String>,
    /// The .html or .pdf file to write
    #[arg(long = "out", value_name = "FILE")]
    #[arg(id = "out")]
    output_path: PathBuf,
}

impl ReportCommand {
    pub fn execute_command(self, console: &Console) -> Result<CommandStatus> {
        let lessons = match self.lesson.as_deref() {
            None | Some("all") => Lesson::load_built_in_lessons()?,
            Some(name) => vec![Lesson::find_lesson(name)?],
        };
        report::Report::check_extension(&self.output_path)?;
        files::check_no_input_overwritten(
            std::slice::from_ref(&self.output_path),
            &Vec::from_iter(self.lesson.map(PathBuf::from)),
        )?;
        files::check_write_access(&self.output_path)?;
        let budget = TimeBudget { submission_ms: TimeBudget::TERMINAL.submission_ms, ..TimeBudget::WINDOW };
        let mut runner = console.create_runner(budget, ChildConfig::default())?;
        let (machine, capabilities) =
            (MachineInfo::from_gpu(runner.benchmarker.get_gpu()), runner.benchmarker.get_gpu().capabilities.clone());

        let (progress_bar, mut cache, mut sections) =
            (console::create_progress_bar(0), ResultCache::default(), Vec::new());
        for lesson in &lessons {
            // Measurements that are skipped on this machine are retried at a smaller size.
            let mut trial = lesson.build_job_plan(&capabilities, &cache)?;
            while !trial.metric_jobs.iter().all(|job| cache.is_job_finished(job)) {
                progress_bar.inc_length(trial.metric_jobs.len() as u64);
                console::run_pending_jobs(&mut runner, &trial.metric_jobs, &mut cache, &progress_bar)?;
                trial = lesson.build_job_plan(&capabilities, &cache)?;
            }
            progress_bar.inc_length(trial.list_jobs().len() as u64);
            console::run_pending_jobs(&mut runner, &trial.list_jobs(), &mut cache, &progress_bar)?;
            let results = cache.collect_results(&trial.figure_jobs, &machine, trial.repro_commands.to_text());
            let figure = Figure {
                kernel_files: trial.repro_commands.kernel_files.clone(),
                ..lesson.build_figure(&trial, &cache)
            };
            let (figure, illustrations) =
                (Exportable::from_figure(figure, &results)?.figure, lesson.build_illustration_figures(&trial, &cache));
            if let Some(conclusion) = lesson.build_conclusion(&trial, &cache, runner.benchmarker.get_gpu()) {
                let claim_status =
                    conclusion.is_claim_confirmed.map_or("not tested", |holds| if holds { "holds" } else { "fails" });
                progress_bar.suspend(|| {
                    console::print_stderr(format!("{:12}{claim_status:11}{}", lesson.id, conclusion.result_text))
                });
                sections.push(lesson.build_model_answer_section(&conclusion, figure, illustrations));
            }
        }
        drop(progress_bar);
        report::Report { title_page: Default::default(), machine_description: machine.describe_hardware(), sections }
            .save_to_file(&self.output_path)?;
        console::print_stderr(format!("Wrote {}", self.output_path.display()));
        Ok(CommandStatus::Success)
    }
}
