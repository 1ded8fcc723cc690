//! Groups measurements into series, and labels each series with the settings that distinguish it.

use super::metrics::SweepParameter;
use crate::base::units;
use crate::launch::ExecutionModelTerms;
use crate::measure::Measurement;
use crate::workloads::CpuVariant;

/// A set of related measurements: the current results, a pinned set, or one machine's results.
#[derive(Clone, Debug, Default)]
pub struct Dataset {
    /// The prefix of each series name. Empty for the primary dataset.
    pub label: String,
    pub measurements: Vec<Measurement>,
    pub provenance: Provenance,
}

/// The source of a dataset. CPU measurements are plotted only for `Measured`, and otherwise serve only as speed-up
/// baselines.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Provenance {
    #[default]
    Measured,
    Pinned,
    /// Recorded on another machine.
    Recorded,
    /// Out of date, and drawn faded until new measurements replace it.
    Stale,
}

/// The measurements of one variant whose settings differ only in the sweep parameter.
pub struct Series<'a> {
    pub dataset: &'a Dataset,
    /// Sorted by the sweep parameter. Never empty.
    pub measurements: Vec<&'a Measurement>,
    /// The settings that distinguish this series from others of the same variant.
    pub name_suffix: String,
}

impl<'a> Series<'a> {
    pub fn get_first_measurement(&self) -> &'a Measurement {
        self.measurements[0]
    }

    /// Iterates over the measurements that did not fail validation.
    pub fn iter_valid_measurements(&self) -> impl DoubleEndedIterator<Item = &'a Measurement> + Clone {
        self.measurements.iter().copied().filter(|measurement| !measurement.is_incorrect())
    }

    /// Returns the WGSL or CUDA terminology of the series' kernel.
    pub fn get_terminology(&self) -> &'static ExecutionModelTerms {
        self.get_first_measurement().language.get_terms()
    }

    pub fn is_stale(&self) -> bool {
        self.dataset.provenance == Provenance::Stale
    }

    /// Returns the correct measurement at which `parameter` equals `x`.
    pub fn find_measurement(&self, parameter: &SweepParameter, x: f64) -> Option<&'a Measurement> {
        self.iter_valid_measurements().find(|measurement| parameter.get_value(measurement) == Some(x))
    }

    pub fn format_name(&self) -> String {
        self.format_name_with_variant(self.get_first_measurement().get_display_name())
    }

    /// Formats the series name, with `variant_name` replacing the variant's title.
    pub fn format_name_with_variant(&self, variant_name: &str) -> String {
        let prefix = if self.dataset.label.is_empty() { String::new() } else { format!("{}: ", self.dataset.label) };
        format!("{prefix}{variant_name}{}", self.name_suffix)
    }
}

/// The label of a series with no bounds guard. It is shown even if no series has a guard.
const NO_GUARD_LABEL: &str = "no guard";

/// Returns a label for each setting of `measurement` except `parameter`.
fn list_setting_labels(
    measurement: &Measurement,
    parameter: &SweepParameter,
    terms: &ExecutionModelTerms,
) -> Vec<String> {
    let mut setting_labels = vec![measurement.workload.clone()];
    setting_labels
        .extend((*parameter != SweepParameter::Size).then(|| format!("size {}", measurement.size.to_pretty_string())));
    setting_labels.extend(
        measurement
            .workgroup_size
            .filter(|_| *parameter != SweepParameter::WorkgroupSize)
            .map(|size| format!("{} {size}", terms.workgroup)),
    );
    setting_labels.extend((!measurement.has_guard).then(|| NO_GUARD_LABEL.to_owned()));
    let parameters = measurement.parameters.0.iter().filter(|(name, _)| parameter.get_name(terms) != *name);
    setting_labels.extend(parameters.map(|(name, value)| format!("{name} {}", units::format_number(*value))));
    setting_labels
}

/// Groups `datasets` into series, ordered GPU first, then the serial CPU variant, then the other CPU variants.
pub(super) fn build_series<'a>(
    datasets: &'a [Dataset],
    parameter: &SweepParameter,
    terms: &ExecutionModelTerms,
) -> Vec<Series<'a>> {
    let mut groups: Vec<(Vec<String>, Series)> = Vec::new();
    for dataset in datasets {
        let start = groups.len();
        for measurement in dataset
            .measurements
            .iter()
            .filter(|measurement| measurement.is_gpu() || dataset.provenance == Provenance::Measured)
        {
            let setting_labels = list_setting_labels(measurement, parameter, terms);
            match groups[start..].iter_mut().find(|(labels, series)| {
                *labels == setting_labels
                    && series.get_first_measurement().get_display_name() == measurement.get_display_name()
            }) {
                Some((_, series)) => series.measurements.push(measurement),
                None => groups.push((
                    setting_labels,
                    Series { dataset, measurements: vec![measurement], name_suffix: String::new() },
                )),
            }
        }
    }
    groups.sort_by_key(|(_, series)| {
        let measurement = series.get_first_measurement();
        (!measurement.is_gpu(), !measurement.is_gpu() && measurement.variant != CpuVariant::SERIAL_ID)
    });
    let name_suffixes: Vec<String> = groups
        .iter()
        .map(|(setting_labels, series)| {
            let same_name_groups = groups.iter().filter(|(_, other)| {
                other.get_first_measurement().get_display_name() == series.get_first_measurement().get_display_name()
                    && !other.is_stale()
            });
            let distinct_labels = setting_labels.iter().filter(|label| {
                *label == NO_GUARD_LABEL
                    || same_name_groups.clone().any(|(other_labels, _)| !other_labels.contains(label))
            });
            distinct_labels.flat_map(|label| [", ", label]).collect()
        })
        .collect();
    let finalize_series = |((_, mut series), name_suffix): ((_, Series<'a>), _)| {
        series
            .measurements
            .sort_by(|a, b| parameter.get_value(a).unwrap_or(0.0).total_cmp(&parameter.get_value(b).unwrap_or(0.0)));
        Series { name_suffix, ..series }
    };
    groups.into_iter().zip(name_suffixes).map(finalize_series).collect()
}
