//! The `gpulab verify` command, which validates built-in variants and exercises on this adapter.

use std::path::PathBuf;
use std::sync::Arc;

use super::CommandStatus;
use super::console::{self, Console};
use crate::base::{Result, units};
use crate::gpu::Gpu;
use crate::jobs::ChildConfig;
use crate::launch::Language;
use crate::measure::{MachineInfo, TimeBudget};
use crate::workloads::{self, Settings, Workload, exercise};

#[derive(clap::Args)]
pub struct VerifyCommand {
    /// An id from `gpulab list`, an exercise file, or `exercises` for the built-in ones [default: every workload]
    workload: Option<PathBuf>,
}

/// Returns the settings of each variant of `workloads`, each followed by its CUDA settings if it has a CUDA kernel.
fn list_variant_settings(workloads: &[Arc<Workload>]) -> Vec<Settings> {
    let mut variant_settings = Vec::new();
    for workload in workloads {
        for settings in workload.list_variant_ids().map(|id| Settings::new(workload).with_variant(id)) {
            let has_cuda_kernel = settings.get_gpu_variant().is_some_and(|variant| variant.cuda_kernel.is_some());
            let cuda_settings = has_cuda_kernel
                .then(|| settings.clone_and_modify(|cuda_settings| cuda_settings.language = Language::Cuda));
            variant_settings.extend([settings].into_iter().chain(cuda_settings));
        }
    }
    variant_settings
}

fn format_variant_name(settings: &Settings) -> String {
    let language = if settings.language.is_wgsl() { "" } else { " in CUDA" };
    format!("{} {}{language}", settings.get_workload().id, settings.variant_id)
}

fn print_totals(gpu: &Gpu, passed_count: usize, failed_count: usize) -> Result<CommandStatus> {
    console::print_stdout(format!(
        "\n{}\n{passed_count} passed, {failed_count} failed",
        MachineInfo::from_gpu(gpu).describe_gpu()
    ))?;
    Ok(CommandStatus::from_incorrect(failed_count > 0))
}

/// Grades each GPU variant in `variant_settings`. Starters are expected to fail and solutions to pass.
fn verify_exercises(console: &Console, mut variant_settings: Vec<Settings>) -> Result<CommandStatus> {
    variant_settings.retain(|settings| settings.get_gpu_variant().is_some());
    let mut runner = console.create_runner(TimeBudget::GRADING, ChildConfig::default())?;
    let (progress_bar, mut failed_count) = (console::create_progress_bar(variant_settings.len()), 0);
    for settings in progress_bar.wrap_iter(variant_settings.iter()) {
        let grade = crate::course::grading::run_grading_job(&mut runner, settings)?;
        let (is_as_expected, status_text) =
            match (settings.variant_id == exercise::kernels::STARTER_ID, grade.failure.is_some()) {
                (true, true) => (true, "fails, as it should"),
                (true, false) => (false, "WRONG, since it passes"),
                (false, true) => (false, "WRONG"),
                (false, false) => (true, "passes"),
            };
        failed_count += usize::from(!is_as_expected);
        progress_bar.suspend(|| {
            console::print_stdout(format!(
                "{:37}{status_text}. {}",
                format_variant_name(settings),
                grade.format_reason()
            ))
        })?;
    }
    drop(progress_bar);
    print_totals(runner.benchmarker.get_gpu(), variant_settings.len() - failed_count, failed_count)
}

impl VerifyCommand {
    pub fn execute_command(self, console: &Console) -> Result<CommandStatus> {
        let selected_workloads = match &self.workload {
            Some(argument) if argument.as_os_str() == "exercises" => {
                exercise::library::list_built_in_exercises().to_vec()
            }
            Some(name) => vec![workloads::find_or_open_workload(name)?],
            None => workloads::list_workloads().to_vec(),
        };
        let variant_settings = list_variant_settings(&selected_workloads);
        if selected_workloads.iter().any(|workload| workload.get_exercise().is_some()) {
            return verify_exercises(console, variant_settings);
        }
        let mut benchmarker =
            console.create_runner(TimeBudget::TERMINAL.without_sampling(), ChildConfig::default())?.benchmarker;
        let progress_bar = console::create_progress_bar(variant_settings.len());
        let (mut passed_count, mut failed_count) = (0, 0);
        for settings in progress_bar.wrap_iter(variant_settings.iter()) {
            let name = format_variant_name(settings);
            progress_bar.set_message(name.clone());
            let verification = crate::measure::verify_variant(&mut benchmarker, settings)?;
            (passed_count, failed_count) =
                (passed_count + verification.passed_count, failed_count + verification.failures.len());
            let cases = units::format_quantity(verification.passed_count as u64, "case");
            let line = match verification.skip_reason {
                _ if !verification.failures.is_empty() => format!("WRONG at {}", verification.failures.join("; ")),
                Some(reason) if verification.passed_count == 0 => format!("skipped: {reason}"),
                _ if settings.get_workload().reference_routine.is_none() => {
                    format!("{cases} in bounds (it has no reference)")
                }
                _ if settings.get_gpu_variant().is_some_and(|variant| variant.is_intentionally_incorrect) => {
                    format!("{cases} in bounds (it is wrong on purpose)")
                }
                Some(reason) => format!("{cases} right, and some skipped: {reason}"),
                None => format!("{cases} right"),
            };
            progress_bar.suspend(|| console::print_stdout(format!("{name:37}{line}")))?;
        }
        drop(progress_bar);
        print_totals(benchmarker.get_gpu(), passed_count, failed_count)
    }
}
