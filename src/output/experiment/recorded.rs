//! Measurements recorded on a hardware GPU, for machines without one. `scripts/record` generates
//! `assets/recorded.json`.

use std::sync::LazyLock;

use super::{Experiment, Plot};
use crate::measure::{Measurement, ResultFile};
use crate::output::figure::{Dataset, Metric, Provenance, SweepParameter};

static RECORDED_RESULTS: LazyLock<Option<ResultFile>> = LazyLock::new(|| {
    let results = serde_json::from_str(include_str!("../../../assets/recorded.json"));
    results.inspect_err(|cause| log::error!("cannot parse assets/recorded.json: {cause}")).ok()
});

/// Returns the name of the GPU on which the measurements were recorded.
pub fn get_recorded_gpu_name() -> Option<&'static str> {
    RECORDED_RESULTS.as_ref().map(|results| results.machine.adapter.name.as_str())
}

impl Experiment {
    /// Returns the recorded curve of the current variant, for size plots only. Speed-up is excluded because it would
    /// mix two machines.
    pub fn get_recorded_dataset(&self) -> Option<Dataset> {
        let settings = &self.settings;
        if self.plot != Plot::Sweep(SweepParameter::Size) || self.metric == Metric::Speedup {
            return None;
        }
        let all_measurements = RECORDED_RESULTS.as_ref()?.measurements.iter();
        let matching = all_measurements.filter(|measurement| {
            measurement.workload == settings.get_workload().id && measurement.variant == settings.variant_id
        });
        // Measurements with other parameter values do a different amount of work.
        let has_same_parameters = |measurement: &&Measurement| {
            settings.list_parameters().all(|parameter| {
                parameter.is_secondary
                    || measurement.parameters.get_or_default(parameter) == settings.get_parameter_value(parameter)
            })
        };
        let matching = matching.filter(has_same_parameters);
        let (label, measurements) =
            (format!("Recorded elsewhere, on {}", get_recorded_gpu_name()?), Vec::from_iter(matching.cloned()));
        (!measurements.is_empty()).then_some(Dataset { label, measurements, provenance: Provenance::Recorded })
    }
}
