//! The serialized form of the view state: the `state` object of a session file.

use std::collections::{BTreeMap, BTreeSet};
use std::convert::identity;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::settings::SettingsRecord;
use crate::base::error::bail_invalid;
use crate::base::{Error, Result};
use crate::measure::result_file::LanguageRecord;
use crate::output::experiment::{Experiment, Plot};
use crate::output::figure::Metric;
use crate::session::view_state::{Theme, View, ViewState};
use crate::workloads::{self, Settings};

/// The serialized `ViewState`. [`restore_view_state`] deserializes the same keys individually.
#[derive(Serialize)]
pub(super) struct ViewStateRecord {
    view: ViewRecord,
    theme: Option<ThemeRecord>,
    language: LanguageRecord,
    experiment: ExperimentRecord,
    #[serde(rename = "blur")]
    blur_settings: SettingsRecord,
    blur_plot: String,
    #[serde(rename = "selected")]
    selected_kernels: BTreeMap<String, String>,
    #[serde(rename = "page")]
    course_page_id: String,
    #[serde(rename = "recorded")]
    shows_recorded_results: bool,
    #[serde(rename = "tried")]
    tried_suggestions: BTreeSet<String>,
    #[serde(rename = "window")]
    window_size: Option<[f32; 2]>,
}

#[derive(Serialize, Deserialize)]
struct ExperimentRecord {
    settings: SettingsRecord,
    #[serde(rename = "plot")]
    plot_name: String,
    metric: MetricRecord,
}

define_enum_record! {
    #[serde(rename_all = "lowercase")]
    ViewRecord for View {
        Bench => Bench, Blur => Blur, Inspect => Inspect, Device => Device, Lessons => Lessons, Notebook => Notebook,
        Compare => Compare,
    }
}

define_enum_record! {
    #[serde(rename_all = "lowercase")]
    ThemeRecord for Theme { Dark => Dark, Light => Light }
}

define_enum_record! {
    #[serde(rename_all = "lowercase")]
    MetricRecord for Metric { Time => Time, Throughput => Throughput, Speedup => Speedup }
}

impl From<&ViewState> for ViewStateRecord {
    fn from(state: &ViewState) -> Self {
        let Experiment { settings, plot, metric, .. } = &state.experiment;
        Self {
            view: state.active_view.into(),
            theme: state.theme.map(Into::into),
            language: state.language.into(),
            experiment: ExperimentRecord {
                settings: settings.into(),
                plot_name: plot.as_str().to_owned(),
                metric: (*metric).into(),
            },
            blur_settings: SettingsRecord::from(&state.blur_settings),
            blur_plot: state.blur_plot.as_str().to_owned(),
            selected_kernels: state.selected_kernels.clone(),
            course_page_id: state.course_page_id.clone(),
            shows_recorded_results: state.shows_recorded_results,
            tried_suggestions: state.tried_suggestions.clone(),
            window_size: state.window_size,
        }
    }
}

/// Restores each field from `json_object`. An invalid field keeps its default and adds an entry to `restore_errors`.
pub(in crate::session) fn restore_view_state(json_object: &Value) -> ViewState {
    let mut state = ViewState::default();
    let mut reader = FieldReader { json_object, errors: Vec::new() };
    reader.read_field("view", &mut state.active_view, ViewRecord::into);
    reader.read_field("theme", &mut state.theme, |theme: ThemeRecord| Some(theme.into()));
    reader.read_field("language", &mut state.language, LanguageRecord::into);
    reader.read_field("blur_plot", &mut state.blur_plot, |name: String| Plot::from(name));
    reader.read_field("selected", &mut state.selected_kernels, identity);
    reader.read_field("page", &mut state.course_page_id, identity);
    reader.read_field("recorded", &mut state.shows_recorded_results, identity);
    reader.read_field("tried", &mut state.tried_suggestions, identity);
    reader.read_field("window", &mut state.window_size, identity);
    reader.read_validated_field("experiment", &mut state.experiment, restore_experiment);
    reader.read_validated_field("blur", &mut state.blur_settings, restore_blur_settings);
    state.restore_errors = reader.errors;
    state
}

fn restore_experiment(record: ExperimentRecord) -> Result<Experiment> {
    let mut experiment = Experiment {
        settings: record.settings.try_into()?,
        plot: record.plot_name.into(),
        metric: record.metric.into(),
        compared_settings: Vec::new(),
    };
    experiment.reset_invalid_plot();
    experiment.validate_options()?;
    Ok(experiment)
}

fn restore_blur_settings(record: SettingsRecord) -> Result<Settings> {
    let settings = Settings::try_from(record)?;
    settings.validate_input_and_size()?;
    if settings.get_workload() != workloads::get_blur_workload() || settings.get_gpu_variant().is_none() {
        bail_invalid!("the Blur view's settings do not select a GPU variant of blur");
    }
    Ok(settings)
}

/// Reads the fields of `json_object` independently, and collects their errors.
struct FieldReader<'a> {
    json_object: &'a Value,
    errors: Vec<Error>,
}

impl FieldReader<'_> {
    fn read_field<R: DeserializeOwned, T>(&mut self, key: &str, field: &mut T, convert: fn(R) -> T) {
        self.read_validated_field(key, field, |record| Ok(convert(record)));
    }

    /// Sets `field` from the value at `key`, unless that value is absent, null or invalid.
    fn read_validated_field<R: DeserializeOwned, T>(
        &mut self,
        key: &str,
        field: &mut T,
        convert: impl FnOnce(R) -> Result<T>,
    ) {
        let json_value = &self.json_object[key];
        if json_value.is_null() {
            return;
        }
        let record = R::deserialize(json_value).map_err(|cause| Error::InvalidInput(cause.to_string()));
        match record.and_then(convert) {
            Ok(value) => *field = value,
            Err(cause) => {
                let message = format!("your work was restored, but some controls were reset: {cause}");
                self.errors.push(Error::InvalidInput(message));
            }
        }
    }
}
