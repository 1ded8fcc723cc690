//! The command-line interface. Results go to standard output, and progress to standard error.

mod blur;
mod check;
mod compare;
mod console;
mod describe;
mod errors;
mod inspect;
mod options;
mod report;
mod run;
mod screenshot;
mod sweep;
mod translate;
mod value_lists;
mod verify;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use crate::base::Result;
use crate::jobs::ChildConfig;
use console::Console;

const HELP_EXAMPLES: &str = "\
Examples:
  gpulab                                        open the window
  gpulab run multiply --size 1000 --no-guard    see what excess threads do
  gpulab run matmul --size 1024 --variant all   time every variant
  gpulab sweep saxpy --size 1k..16M --out saxpy.png --out saxpy.csv
  gpulab blur photo.jpg soft.png --sigma 8
  gpulab inspect transpose --variant tiled      find the bank conflicts
  gpulab run mine.wgsl --input x.npy --expect y.npy
  gpulab check dot-product class/ --out grades.csv

Exit status: 0 success; 1 a wrong result, an out-of-bounds write or a finding; 2 the command could not run.";

/// A lab for learning GPU programming, with every number measured on your machine
#[derive(Parser)]
#[command(version, after_help = HELP_EXAMPLES, max_term_width = 110)]
struct CliArguments {
    #[command(subcommand)]
    command: Option<CliCommand>,
    /// Files to open in the window: an image, a session, a lesson, an exercise, a kernel or result files
    files: Vec<PathBuf>,
    /// Use the adapter whose name contains NAME [default: the fastest]
    #[arg(long, global = true, value_name = "NAME")]
    adapter: Option<String>,
}

#[derive(Subcommand)]
enum CliCommand {
    /// List the workloads, with their variants and parameters
    List(describe::ListCommand),
    /// Describe the adapters and their limits
    Info(describe::InfoCommand),
    /// Measure one configuration
    Run(run::RunCommand),
    /// Measure a range of settings, and write figures and tables
    Sweep(sweep::SweepCommand),
    /// Blur an image on the GPU, or run your own filter on it
    Blur(blur::BlurCommand),
    /// Record a kernel's accesses, and report errors and memory behaviour
    Inspect(inspect::InspectCommand),
    /// Grade kernel files, or a directory of them, against a workload or an exercise
    Check(check::CheckCommand),
    /// Print the WGSL translation of a CUDA file, for one launch
    Translate(translate::TranslateCommand),
    /// Check every variant against its reference, on this adapter
    Verify(verify::VerifyCommand),
    /// Overlay result files from several machines
    Compare(compare::CompareCommand),
    /// Run a lesson, or all of them, and write a lab report
    Report(report::ReportCommand),
    /// Render the window to an image file, with no display
    Screenshot(screenshot::ScreenshotCommand),
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
    #[command(name = ChildConfig::SUBCOMMAND, hide = true)]
    Child,
}

/// The result of a command that ran to completion. It determines the exit status.
#[derive(Clone, Copy, Debug, PartialEq)]
enum CommandStatus {
    Success,
    IncorrectResult,
}

impl CommandStatus {
    fn from_incorrect(is_incorrect: bool) -> Self {
        if is_incorrect { Self::IncorrectResult } else { Self::Success }
    }
}

/// Parses the process arguments, runs the command and returns the exit status.
pub fn main() -> ExitCode {
    // The Vulkan loader logs each driver that has no hardware, and the other crates log warnings on normal desktops.
    // naga and wgpu log the errors that they also return.
    let default_filter = "warn,wgpu_hal::vulkan::instance=off,winit=error,arboard=error,\
                 egui_system_font_provider=error,sctk_adwaita=off,usvg=error,egui_wgpu=error,\
                 naga=off,wgpu::backend=off";
    env_logger::init_from_env(env_logger::Env::new().filter_or("GPULAB_LOG", default_filter));
    // Windows shells do not expand globs such as `*.json`, so `wild` expands them.
    match dispatch_command(CliArguments::parse_from(wild::args_os())) {
        Ok(CommandStatus::Success) => ExitCode::SUCCESS,
        Ok(CommandStatus::IncorrectResult) => ExitCode::from(1),
        Err(error) => {
            console::print_stderr(format!("gpulab: {}", errors::format_error_with_flags(&error)));
            ExitCode::from(2)
        }
    }
}

fn dispatch_command(CliArguments { command, files, adapter }: CliArguments) -> Result<CommandStatus> {
    // Build the pool eagerly: rayon's lazy initialization panics if there is not enough memory for its threads.
    rayon::ThreadPoolBuilder::new()
        .build_global()
        .map_err(|cause| crate::base::Error::InvalidInput(format!("cannot start threads: {cause}")))?;
    let console = &Console::new(adapter);
    match command {
        None => open_window(console, files),
        Some(CliCommand::List(list)) => list.execute_command(),
        Some(CliCommand::Info(info)) => info.execute_command(console),
        Some(CliCommand::Run(run)) => run.execute_command(console),
        Some(CliCommand::Sweep(sweep)) => sweep.execute_command(console),
        Some(CliCommand::Blur(blur)) => blur.execute_command(console),
        Some(CliCommand::Inspect(inspect)) => inspect.execute_command(console),
        Some(CliCommand::Check(check)) => check.execute_command(console),
        Some(CliCommand::Translate(translate)) => translate.execute_command(),
        Some(CliCommand::Verify(verify)) => verify.execute_command(console),
        Some(CliCommand::Compare(compare)) => compare.execute_command(),
        Some(CliCommand::Report(report)) => report.execute_command(console),
        Some(CliCommand::Screenshot(screenshot)) => screenshot.execute_command(console),
        Some(CliCommand::Completions { shell }) => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut CliArguments::command(), "gpulab", &mut script);
            console::print_stdout(String::from_utf8_lossy(&script))
        }
        Some(CliCommand::Child) => crate::jobs::serve_requests(console.open_gpu()?).map(|()| CommandStatus::Success),
    }
}

fn open_window(console: &Console, files: Vec<PathBuf>) -> Result<CommandStatus> {
    if let Some(path) = files.iter().find(|path| path.extension().is_none() && !path.exists()) {
        crate::base::error::bail_invalid!("`{}` is neither a command nor a file: see gpulab --help", path.display());
    }
    let documents = crate::ui::Document::load_documents(&files)?;
    match crate::ui::create_event_loop() {
        Some(event_loop) => {
            crate::ui::run_window(event_loop, console.open_gpu()?, documents).map(|()| CommandStatus::Success)
        }
        None if files.is_empty() => sweep::run_headless_sweep(console),
        None => crate::base::error::bail_invalid!(
            "there is no display to open {} in: see gpulab --help for the commands that need none",
            files[0].display()
        ),
    }
}
