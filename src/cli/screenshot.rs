//! The `gpulab screenshot` command, which renders the window offscreen to an image file.

use std::path::PathBuf;

use super::CommandStatus;
use super::console::{self, Console};
use super::options::{MeasurementOptions, PlotOptions};
use crate::base::error::bail_invalid;
use crate::base::sizes::SizeRange;
use crate::base::{Extent, Result, units};
use crate::io::{files, images};
use crate::measure::{Benchmarker, TimeBudget};
use crate::output::experiment::{Experiment, Plot};
use crate::session::{Session, Theme, UserKernel, View};
use crate::ui::{self, Document, StartupOptions};
use crate::{inspect, workloads};

#[derive(clap::Args)]
pub struct ScreenshotCommand {
    /// The view to draw
    #[arg(long, value_enum, default_value_t)]
    view: View,
    /// An id from `gpulab list`
    workload: Option<String>,
    #[command(flatten)]
    options: MeasurementOptions,
    #[command(flatten)]
    plot_options: PlotOptions,
    /// Open this file first: an image, a session, a lesson or results. May repeat
    #[arg(long = "open", value_name = "FILE")]
    #[arg(id = "open")]
    input_paths: Vec<PathBuf>,
    #[arg(long, value_enum, default_value = "dark")]
    theme: Theme,
    /// The window's size, in points
    #[arg(long = "window", default_value = "1440x900", value_name = "WxH")]
    #[arg(id = "window")]
    window_size: Extent,
    /// Pixels for each point
    #[arg(long, default_value_t = 1.0)]
    scale: f32,
    /// The image file to write
    #[arg(long = "out", value_name = "FILE.png")]
    #[arg(id = "out")]
    output_path: PathBuf,
}

impl ScreenshotCommand {
    pub fn execute_command(mut self, console: &Console) -> Result<CommandStatus> {
        images::get_output_format(&self.output_path)?;
        files::check_no_input_overwritten(
            std::slice::from_ref(&self.output_path),
            &[self.input_paths.clone(), self.options.list_input_paths()].concat(),
        )?;
        files::check_write_access(&self.output_path)?;
        let [width, height] = self.window_size.to_array().map(|dimension| dimension as f32);
        if width < 640.0
            || height < 400.0
            || !(0.5..=4.0).contains(&self.scale)
            || width.max(height) * self.scale > 8192.0
        {
            bail_invalid!(
                "give a --window of at least 640x400 and a --scale from 0.5 to 4, for at most 8192 pixels in each dimension"
            );
        }
        let mut session = Session::default();
        let default_workload = if self.view == View::Blur {
            session.view_state.blur_settings.get_workload()
        } else {
            workloads::get_default_workload()
        };
        let workload = self
            .workload
            .as_deref()
            .map_or(Ok(default_workload.clone()), |argument| self.options.resolve_workload(argument))?;
        let default_size: fn(&SizeRange) -> Extent =
            if self.view == View::Inspect { inspect::get_default_size } else { |size_range| size_range.default_size };
        let settings = self.options.build_single_settings(&workload, default_size)?;
        let documents = Document::load_documents(&self.input_paths)?;
        let gpu = console.open_gpu()?;

        let selections =
            self.options.select_variants(&settings, &mut Benchmarker::new(gpu.clone(), TimeBudget::WINDOW))?;
        let mut experiment = Experiment {
            settings: settings.with_variant(&selections[0].id),
            metric: self.plot_options.metric,
            ..Experiment::new(&workload)
        };
        match self.plot_options.plot_name {
            Some(name) => experiment.plot = Plot::from(name),
            None if settings.problem.array_overrides.has_data() => experiment.reset_invalid_plot(),
            None => {}
        }
        experiment.validate_options()?;
        let kernel = experiment.settings.user_kernel.take();
        experiment.settings.problem.array_overrides = Default::default();
        if workload == *session.view_state.blur_settings.get_workload() {
            session.view_state.blur_settings = experiment.settings.clone();
        }
        let inspect_size = (self.view == View::Inspect).then_some(settings.problem.size);
        (session.view_state.active_view, session.view_state.theme, session.view_state.experiment) =
            (self.view, Some(self.theme), experiment);
        session.view_state.language = settings.language;
        if let (Some(kernel), [path]) = (&kernel, &self.options.kernel_paths[..]) {
            let mut user_kernel =
                UserKernel::new(&files::get_file_name(&path.with_extension("")), &settings, kernel.get_text());
            if workload.has_kernel_defined_arrays() {
                let to_text = |(name, path): (String, PathBuf)| (name, path.display().to_string());
                let paths = self.options.array_options.resolve_names(&settings.get_signature()?)?;
                [user_kernel.input_paths, user_kernel.expected_paths] =
                    paths.map(|paths| paths.into_iter().map(to_text).collect());
            }
            session.add_user_kernel(UserKernel {
                is_filter: !workload.has_reference() && self.view == View::Blur,
                ..user_kernel
            });
        }

        let startup_options = StartupOptions {
            session: Some(session),
            documents,
            inspect_size,
            should_run_kernel: kernel.is_some(),
            ..StartupOptions::default()
        };
        let (image, elapsed) = ui::capture_screenshot(&gpu, startup_options, [width, height], self.scale)?;
        image.save_pixels(&image.pixels.0, &self.output_path)?;
        console::print_stderr(format!(
            "Wrote {}, after measuring for {}",
            self.output_path.display(),
            units::format_duration(units::to_millis(elapsed))
        ));
        Ok(CommandStatus::Success)
    }
}
