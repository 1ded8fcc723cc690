//! An experiment combines settings with a plot type. It lists the jobs that the plot requires and builds the figure
//! from their results.

mod break_even;
mod figures;
mod recorded;
mod sweep_points;

use std::sync::Arc;

use super::figure::{Metric, SweepParameter};
use crate::base::error::bail_invalid;
use crate::base::{Result, units};
use crate::launch::ExecutionModelTerms;
use crate::plan::Capabilities;
use crate::workloads::repro_commands::{ReproCommands, format_shell_command};
use crate::workloads::{Settings, Workload};
pub use break_even::BreakEven;
pub use figures::{PlotOverlay, build_roofline_figure};
pub use recorded::get_recorded_gpu_name;
pub use sweep_points::{list_roofline_jobs, resolve_unique_settings};

/// The type of plot.
#[derive(Clone, Debug, PartialEq)]
pub enum Plot {
    /// A line plot with this parameter on the x axis.
    Sweep(SweepParameter),
    Variants,
    Heatmap,
    Roofline,
    WorkloadComparison,
}

impl From<String> for Plot {
    fn from(name: String) -> Self {
        match name.as_str() {
            "size" => Self::Sweep(SweepParameter::Size),
            "workgroup" => Self::Sweep(SweepParameter::WorkgroupSize),
            "versions" => Self::Variants,
            "map" => Self::Heatmap,
            "roofline" => Self::Roofline,
            "puzzle" => Self::WorkloadComparison,
            _ => Self::Sweep(SweepParameter::Named(name)),
        }
    }
}

impl From<Plot> for String {
    fn from(plot: Plot) -> Self {
        plot.as_str().to_owned()
    }
}

impl Plot {
    /// Returns the name of this plot in the window's tabs and menus.
    pub fn format_label(&self, terms: &ExecutionModelTerms) -> String {
        units::capitalize_first_letter(match self {
            Self::Sweep(SweepParameter::Size) => "size",
            Self::Sweep(SweepParameter::WorkgroupSize) => terms.workgroup,
            Self::Sweep(SweepParameter::Named(name)) => name,
            Self::Variants => "variants",
            Self::Heatmap => "map",
            Self::Roofline => "roofline",
            Self::WorkloadComparison => "puzzle",
        })
    }

    /// Returns the value of `--plot` that selects this plot.
    pub fn as_str(&self) -> &str {
        match self {
            Self::Sweep(SweepParameter::Size) => "size",
            Self::Sweep(SweepParameter::WorkgroupSize) => "workgroup",
            Self::Sweep(SweepParameter::Named(name)) => name,
            Self::Variants => "versions",
            Self::Heatmap => "map",
            Self::Roofline => "roofline",
            Self::WorkloadComparison => "puzzle",
        }
    }
}

/// The settings to measure, and the plot that displays the results.
#[derive(Clone, Debug, PartialEq)]
pub struct Experiment {
    /// The settings selected in the sidebar or on the command line. `settings.variant` must be a GPU variant.
    pub settings: Settings,
    pub plot: Plot,
    pub metric: Metric,
    /// Settings of additional kernels to plot on the same axes.
    pub compared_settings: Vec<Settings>,
}

impl Experiment {
    /// Creates the default experiment for `workload`.
    pub fn new(workload: &Arc<Workload>) -> Self {
        let plot =
            if workload.comparison.is_some() { Plot::WorkloadComparison } else { Plot::Sweep(SweepParameter::Size) };
        Self { settings: Settings::new(workload), plot, metric: Metric::Time, compared_settings: Vec::new() }
    }

    /// Lists the plots that apply to the current workload and variant.
    pub fn list_plots(&self) -> Vec<Plot> {
        let (settings, workload) = (&self.settings, self.settings.get_workload());
        let has_variable_workgroup = settings.resolve_workgroup_size(&Capabilities::default()).is_some();
        let has_data = settings.problem.array_overrides.has_data();
        let standard_plots = [
            (Plot::WorkloadComparison, workload.comparison.is_some() && settings.user_kernel.is_none()),
            (Plot::Sweep(SweepParameter::Size), !has_data),
            (Plot::Sweep(SweepParameter::WorkgroupSize), has_variable_workgroup),
            (Plot::Variants, true),
            (Plot::Heatmap, has_variable_workgroup && !has_data),
            (Plot::Roofline, settings.problem.compute_cost().operation_count > 0.0),
        ];
        let builtin_parameters = settings
            .list_parameters()
            .filter(|parameter| !parameter.is_boolean() && !parameter.is_secondary)
            .map(|parameter| parameter.name.to_string());
        // A user kernel's uniform becomes a plot axis once it has a value.
        let user_parameters =
            settings.launch_options.parameters.0.keys().filter(|name| workload.find_parameter(name).is_err()).cloned();
        let parameter_plots = builtin_parameters.chain(user_parameters).map(Plot::from);
        standard_plots
            .into_iter()
            .filter_map(|(plot, applies)| applies.then_some(plot))
            .chain(parameter_plots)
            .collect()
    }

    /// Resets `plot` to the first available plot, and `metric` to `Time`, if they do not apply to the current variant.
    pub fn reset_invalid_plot(&mut self) {
        let mut plots = self.list_plots();
        if !plots.contains(&self.plot) {
            self.plot = plots.swap_remove(0);
        }
        if self.metric.check_workload_support(self.settings.get_workload()).is_err() {
            self.metric = Metric::Time;
        }
    }

    /// Returns an error if the settings, `plot` or `metric` are invalid for the workload.
    pub fn validate_options(&self) -> Result<()> {
        self.settings.validate_input_and_size()?;
        self.metric.check_workload_support(self.settings.get_workload())?;
        let (workload, variant) = (self.settings.get_workload(), &self.settings.variant_id);
        if self.settings.get_gpu_variant().is_none() {
            bail_invalid!(
                "a plot requires a GPU variant, and {variant} runs on the CPU: choose one such as {}",
                workload.default_variant_id
            );
        }
        if !self.list_plots().contains(&self.plot) {
            let valid_names = self.list_plots().iter().map(Plot::as_str).collect::<Vec<_>>().join(", ");
            bail_invalid!("{} {variant} has no plot `{}`: choose from {valid_names}", workload.id, self.plot.as_str());
        }
        Ok(())
    }

    /// Builds the commands that reproduce the curves in `name.png`, `name-2.png` and so on. User kernels with equal
    /// settings share a command.
    pub fn build_repro_commands(&self, name: &str) -> ReproCommands {
        let metric = match self.metric {
            Metric::Time => "",
            Metric::Throughput => " --y throughput",
            Metric::Speedup => " --y speedup",
        };
        let (mut repro_commands, mut remaining) =
            (ReproCommands::default(), [std::slice::from_ref(&self.settings), &self.compared_settings].concat());
        while !remaining.is_empty() {
            let first = remaining.remove(0);
            let can_share_command = |other: &mut Settings| {
                first.user_kernel.is_some()
                    && other.user_kernel.is_some()
                    && other.without_user_kernel() == first.without_user_kernel()
            };
            let shared_settings: Vec<_> = remaining.extract_if(.., can_share_command).collect();
            let suffix = if repro_commands.commands.is_empty() {
                String::new()
            } else {
                format!("-{}", repro_commands.commands.len() + 1)
            };
            let options = format!(
                "--plot {}{metric} --out {name}{suffix}.png",
                format_shell_command(&[self.plot.as_str().to_owned()])
            );
            repro_commands.append_commands(first.build_comparison_repro_commands(&shared_settings, "sweep", &options));
        }
        repro_commands
    }
}
