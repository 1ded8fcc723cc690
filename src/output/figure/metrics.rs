//! The parameters and metrics that a plot of measurements can show on its axes.

use std::cmp::Ordering;
use std::collections::BTreeSet;

use super::axis::AxisScale;
use crate::base::error::bail_invalid;
use crate::base::parameters::ParameterValues;
use crate::base::sizes::ProblemShape;
use crate::base::{Extent, Result, units};
use crate::launch::ExecutionModelTerms;
use crate::measure::Measurement;
use crate::workloads::{self, CpuVariant, Workload};

/// The setting that varies along a plot's x axis.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum SweepParameter {
    Size,
    WorkgroupSize,
    Named(String),
}

impl SweepParameter {
    /// Returns this parameter's value in `measurement`, or `None` if the variant does not have the parameter.
    pub fn get_value(&self, measurement: &Measurement) -> Option<f64> {
        self.select_value(measurement.size, measurement.workgroup_size, &measurement.parameters)
    }

    /// Returns this parameter's value from `size`, `workgroup` or `parameters`, or `None` if it is absent.
    pub fn select_value(&self, size: Extent, workgroup: Option<Extent>, parameters: &ParameterValues) -> Option<f64> {
        match self {
            Self::Size => Some(size.get_area() as f64),
            Self::WorkgroupSize => workgroup.map(|workgroup| workgroup.get_area() as f64),
            Self::Named(name) => parameters.get(name),
        }
    }

    /// Returns the parameter with the most distinct values in `measurements`.
    pub fn find_highest_cardinality_parameter<'a>(measurements: impl Iterator<Item = &'a Measurement> + Clone) -> Self {
        let parameter_names: BTreeSet<_> =
            measurements.clone().flat_map(|measurement| measurement.parameters.0.keys()).collect();
        let candidates = parameter_names.into_iter().cloned().map(Self::Named).chain([Self::WorkgroupSize, Self::Size]);
        // Count values per variant, because each variant has a different default workgroup size.
        let count_values = |parameter: &Self| {
            let values = measurements
                .clone()
                .filter_map(|measurement| Some((&measurement.variant, parameter.get_value(measurement)?.to_bits())));
            let values: Vec<_> = values.collect::<BTreeSet<_>>().into_iter().collect();
            values.chunk_by(|a, b| a.0 == b.0).map(<[_]>::len).max()
        };
        candidates.max_by_key(count_values).unwrap_or(Self::Size)
    }

    /// Returns the name used in running text, such as `workgroup size`.
    pub fn get_name(&self, terms: &ExecutionModelTerms) -> &str {
        match self {
            Self::Size => "size",
            Self::WorkgroupSize => terms.workgroup_size,
            Self::Named(name) => name,
        }
    }

    pub(super) fn format_axis_label(&self, workload: &str, terms: &ExecutionModelTerms) -> String {
        match self {
            Self::Size if get_workload_shape(workload) == ProblemShape::Matrix => "Size (matrix dimension)".to_owned(),
            Self::Size => format!("Size ({})", get_size_unit(workload)),
            Self::WorkgroupSize => format!("{} (threads)", units::capitalize_first_letter(terms.workgroup_size)),
            Self::Named(name)
                if workloads::find_workload(workload).is_ok_and(|workload| workload.find_parameter(name).is_ok()) =>
            {
                units::capitalize_first_letter(name).replace('_', " ")
            }
            Self::Named(name) => name.clone(),
        }
    }

    pub(super) fn choose_scale(&self, workload: &str, values: &[f64]) -> AxisScale {
        let find_spec =
            |name| workloads::find_workload(workload).and_then(|workload| workload.find_parameter(name).cloned());
        match self {
            Self::Size => AxisScale::Log10,
            Self::Named(name)
                if find_spec(name).is_ok_and(|spec| !spec.is_logarithmic()) || values.iter().any(|x| *x <= 0.0) =>
            {
                AxisScale::Linear
            }
            _ => AxisScale::Log2,
        }
    }

    /// Formats `value` compactly, for ticks and summaries.
    pub fn format_value(&self, value: f64) -> String {
        if *self == Self::Size { units::format_compact_number(value) } else { units::format_number(value) }
    }
}

/// Returns the WGSL or CUDA terminology for a figure, from the language of the first GPU measurement in `measurements`.
pub(super) fn choose_terminology<'a>(
    measurements: impl IntoIterator<Item = &'a Measurement>,
) -> &'static ExecutionModelTerms {
    let gpu_measurement = measurements.into_iter().find(|measurement| measurement.is_gpu());
    gpu_measurement.map(|measurement| measurement.language).unwrap_or_default().get_terms()
}

fn get_workload_shape(workload: &str) -> ProblemShape {
    workloads::find_workload(workload).map_or(ProblemShape::Vector, |workload| workload.size_range.shape)
}

pub fn get_size_unit(workload: &str) -> &'static str {
    workloads::find_workload(workload).map_or("elements", |workload| workload.size_range.get_unit_name())
}

/// Returns the CPU variants of `workload`, or none if the id is unknown.
pub fn get_cpu_variants(workload: &str) -> Vec<CpuVariant> {
    workloads::find_workload(workload).map(|workload| workload.cpu_variants.clone()).unwrap_or_default()
}

/// Orders measurements by ascending median kernel time.
pub fn compare_kernel_times(a: &&Measurement, b: &&Measurement) -> Ordering {
    a.timing.kernel_ms.median.total_cmp(&b.timing.kernel_ms.median)
}

/// The quantity on a plot's y axis.
#[derive(Clone, Copy, Debug, Default, PartialEq, clap::ValueEnum)]
pub enum Metric {
    #[default]
    Time,
    Throughput,
    /// Speed-up relative to one CPU thread.
    Speedup,
}

impl Metric {
    /// All metrics, in menu order.
    pub const ALL: [Self; 3] = [Self::Time, Self::Throughput, Self::Speedup];

    /// Fails if the metric is `Speedup` and `workload` has no CPU variant as a baseline.
    pub fn check_workload_support(self, workload: &Workload) -> Result<()> {
        if self == Self::Speedup && workload.cpu_variants.is_empty() {
            bail_invalid!("{} has no CPU variant as a baseline for the speed-up: plot time or throughput", workload.id);
        }
        Ok(())
    }

    /// Returns the label shown in the UI.
    pub fn get_name(self) -> &'static str {
        match self {
            Self::Time => "Time",
            Self::Throughput => "Throughput",
            Self::Speedup => "Speed-up",
        }
    }
}

/// Converts times to values of a `Metric`, using the baselines in a set of measurements.
pub(super) struct MetricEvaluator<'a> {
    metric: Metric,
    /// Whether throughput is in operations rather than bytes. True above 4 operations per byte.
    is_operation_throughput: bool,
    baselines: Vec<&'a Measurement>,
}

impl<'a> MetricEvaluator<'a> {
    pub fn new(metric: Metric, measurements: impl Iterator<Item = &'a Measurement> + Clone) -> Self {
        let is_operation_throughput = measurements
            .clone()
            .any(|measurement| measurement.cost.operation_count > 4.0 * measurement.cost.byte_count);
        Self {
            metric,
            is_operation_throughput,
            baselines: measurements.filter(|measurement| measurement.variant == CpuVariant::SERIAL_ID).collect(),
        }
    }

    /// Returns the metric's value for `measurement` with duration `time_ms`. An incorrect result has no speed-up.
    pub fn compute_metric_value(&self, measurement: &Measurement, time_ms: f64) -> Option<f64> {
        let value = match self.metric {
            Metric::Time => time_ms,
            Metric::Throughput => {
                1e3 / time_ms
                    * if self.is_operation_throughput {
                        measurement.cost.operation_count
                    } else {
                        measurement.cost.byte_count
                    }
            }
            Metric::Speedup if measurement.is_incorrect() => return None,
            Metric::Speedup => {
                self.baselines.iter().find(|baseline| is_same_problem(baseline, measurement))?.timing.kernel_ms.median
                    / time_ms
            }
        };
        (value.is_finite() && value > 0.0).then_some(value)
    }

    pub fn get_axis_label(&self) -> &'static str {
        match self.metric {
            Metric::Speedup => "Speed-up over 1 CPU thread",
            other => other.get_name(),
        }
    }

    pub fn format_value(&self, value: f64) -> String {
        match self.metric {
            Metric::Time => units::format_duration(value),
            Metric::Throughput => units::format_rate(value, if self.is_operation_throughput { "op/s" } else { "B/s" }),
            Metric::Speedup => units::format_ratio(value),
        }
    }
}

/// Returns whether `cpu` and `other` measure the same problem. `cpu` has only the problem parameters, so only those are
/// compared.
pub fn is_same_problem(cpu: &Measurement, other: &Measurement) -> bool {
    let has_same_value = |(name, value)| other.parameters.0.get(name) == Some(value);
    cpu.workload == other.workload && cpu.size == other.size && cpu.parameters.0.iter().all(has_same_value)
}
