//! The `gpulab blur` command, which blurs an image or runs a user filter on it.

use std::path::PathBuf;

use super::CommandStatus;
use super::console::{self, Console};
use super::options::{add_source_location, apply_assignment};
use crate::base::SharedArray;
use crate::base::error::bail_invalid;
use crate::base::{Error, Extent, Result, units};
use crate::io::files;
use crate::io::images::{self, Image};
use crate::jobs::{ChildConfig, ImageLayer, Job, JobOutput, JobRunner};
use crate::measure::{Benchmarker, Measurement, TimeBudget};
use crate::workloads::{self, Settings};

#[derive(clap::Args)]
pub struct BlurCommand {
    /// A PNG, JPEG, WebP, GIF, BMP or TIFF file
    input: PathBuf,
    /// The output file; its extension selects the format
    output: PathBuf,
    /// The width of the blur, in pixels, from 0 to 50 [default: 3]
    #[arg(long, value_name = "S", allow_hyphen_values = true)]
    sigma: Option<f64>,
    /// Blur in linear light
    #[arg(long = "linear")]
    #[arg(id = "linear")]
    is_linear_light: bool,
    /// The variant to run [default: the fastest that supports these settings]
    #[arg(long, value_name = "ID")]
    variant: Option<String>,
    /// Run this kernel file on the image, with no reference. With --variant it replaces that variant, and is validated
    #[arg(long = "kernel", value_name = "FILE")]
    #[arg(id = "kernel")]
    kernel_path: Option<PathBuf>,
    /// Set a uniform or an override of your kernel
    #[arg(long = "set", value_name = "NAME=VALUE")]
    #[arg(id = "knobs")]
    parameters: Vec<String>,
    /// Threads in a workgroup, or WxH
    #[arg(long = "workgroup", value_name = "W")]
    #[arg(id = "workgroup")]
    workgroup_size: Option<Extent>,
    /// Disable the kernel's bounds guard
    #[arg(long)]
    no_guard: bool,
    /// Replace OUTPUT if it exists
    #[arg(long = "force")]
    #[arg(id = "force")]
    should_overwrite: bool,
}

impl BlurCommand {
    fn get_explicit_variant(&self) -> Option<&str> {
        self.variant.as_deref().filter(|id| *id != "best")
    }

    fn build_settings(&self) -> Result<Settings> {
        let is_filter = self.kernel_path.is_some() && self.get_explicit_variant().is_none();
        let mut settings =
            Settings::new(if is_filter { workloads::get_custom_workload() } else { workloads::get_blur_workload() });
        settings = settings.with_variant(self.get_explicit_variant().unwrap_or(&settings.variant_id));
        (settings.launch_options.workgroup_size, settings.launch_options.is_guard_enabled) =
            (self.workgroup_size, !self.no_guard);
        if let Some(path) = &self.kernel_path {
            settings = settings.with_user_kernel(&crate::launch::read_source(path, files::read_code)?);
            let Some(kernel) = settings.get_kernel() else {
                bail_invalid!("--kernel replaces a GPU variant, but --variant names a CPU variant")
            };
            kernel.check_source().map_err(|error| add_source_location(error, path))?;
        }
        // A user filter receives `sigma` and `linear` through uniforms of the same names.
        for (name, value) in [("sigma", self.sigma), ("linear", self.is_linear_light.then_some(1.0))] {
            if let Some(value) = value {
                settings = settings.with_parameter(&settings.find_parameter(name)?.name, value);
            }
        }
        for assignment in &self.parameters {
            let Ok([updated]) = <[Settings; 1]>::try_from(apply_assignment(&[settings], assignment)?) else {
                bail_invalid!("--set takes one value here, and `{assignment}` has several");
            };
            settings = updated;
        }
        settings.validate_input_and_size()?;
        Ok(settings)
    }

    pub fn execute_command(self, console: &Console) -> Result<CommandStatus> {
        let base_settings = self.build_settings()?;
        images::get_output_format(&self.output)?;
        files::check_no_input_overwritten(
            std::slice::from_ref(&self.output),
            &[vec![self.input.clone()], Vec::from_iter(self.kernel_path.clone())].concat(),
        )?;
        // `blur *.jpg` would pass an existing image as `output`, so overwriting requires `--force`.
        if self.output.is_file() && !self.should_overwrite {
            return Err(files::make_file_error(
                "write",
                &self.output,
                "it exists: choose another name, or add --force",
            ));
        }
        files::check_write_access(&self.output)?;

        // Image decoding and driver initialization are slow and independent, so they run in parallel.
        let (image, runner) = rayon::join(
            || Image::from_path(&self.input),
            || console.create_runner(TimeBudget::TERMINAL.without_sampling(), ChildConfig::default()),
        );
        let (image, mut runner) = (image?, runner?);
        let settings = base_settings.with_image(&image);
        let measurement = if let Some(path) = &self.kernel_path {
            let (measurement, pixels) =
                run_user_kernel(&mut runner, &settings).map_err(|error| add_source_location(error, path))?;
            image.save_pixels(&pixels.0, &self.output)?;
            measurement
        } else {
            let benchmarker = &mut runner.benchmarker;
            let measurement = if self.get_explicit_variant().is_some() {
                benchmarker.measure_settings(&settings)
            } else {
                measure_supported_variant(benchmarker, &settings)
            }?;
            image.save_pixels(benchmarker.host_arrays.get_output(0), &self.output)?;
            measurement
        };

        let (kernel_time, total_time) = (
            units::format_duration(measurement.timing.kernel_ms.median),
            units::format_duration(measurement.timing.total_ms.median),
        );
        let device = if measurement.is_gpu() {
            crate::measure::MachineInfo::from_gpu(runner.benchmarker.get_gpu()).describe_gpu()
        } else {
            "the CPU".to_owned()
        };
        console::print_stderr(format!(
            "Wrote {}: {} by {} on {device}. One run: {kernel_time}, or {total_time} in all.",
            self.output.display(),
            image.size.to_pretty_string(),
            self.kernel_path.as_deref().map_or(measurement.variant.clone(), files::get_file_name)
        ));
        if let Some(summary) = crate::measure::summarize_validation(&measurement)
            .filter(|_| measurement.is_incorrect() || measurement.validation.unwritten_count > 0)
        {
            console::print_stderr(summary);
        }
        Ok(CommandStatus::from_incorrect(measurement.is_incorrect()))
    }
}

/// Renders the user kernel's output image, then validates and times the kernel.
fn run_user_kernel(runner: &mut JobRunner, settings: &Settings) -> Result<(Measurement, SharedArray)> {
    let resolved = settings.resolve_defaults(&runner.benchmarker.get_gpu().capabilities);
    let pixels = runner.render_layer(ImageLayer::Output, &resolved)?;
    match runner.execute_job(&Job::Measure(resolved), &mut |_| {})? {
        JobOutput::Measurement(measurement) => Ok((*measurement, pixels)),
        other => Err(Error::Internal(format!("the measurement job returned {other:?}"))),
    }
}

/// Tries the variants with `is_best_candidate` in reverse order, and measures the first that is not skipped.
/// Benchmarking every candidate would take longer than the blur.
fn measure_supported_variant(benchmarker: &mut Benchmarker, settings: &Settings) -> Result<Measurement> {
    let mut result = Err(Error::Cancelled);
    for variant in settings.get_workload().variants.iter().rev().filter(|variant| variant.is_best_candidate) {
        result = benchmarker.measure_settings(&settings.with_variant(variant.id));
        if !result.as_ref().is_err_and(Error::is_skip) {
            break;
        }
    }
    result
}
