//! Formats the failure messages that students read.

use super::GradingFailure;
use crate::base::{Error, Result, units};
use crate::inspect::Finding;
use crate::measure::{HostArrays, Measurement};
use crate::plan::HostArray;
use crate::workloads::ResolvedSettings;
use crate::workloads::exercise::MAX_SCRIPT_STEPS;

/// Builds a failure whose reason is the settings of `case` followed by `description`, which must be full sentences.
pub fn build_failure(case: &ResolvedSettings, description: &str) -> GradingFailure {
    let problem = &case.problem;
    let mut clauses = vec![format!("At size {}", problem.size.to_pretty_string())];
    let changed_parameters = case
        .get_workload()
        .parameters
        .iter()
        .filter(|parameter| case.get_parameter_value(parameter) != parameter.default);
    clauses.extend(
        changed_parameters
            .map(|parameter| format!("with {} = {}", parameter.name, case.get_parameter_value(parameter))),
    );
    clauses.extend((problem.seed != 1).then(|| format!("with seed {}", problem.seed)));
    if let Some((edge_case_number, edge_case_description)) = problem.edge_case_number.zip(problem.describe_edge_case())
    {
        clauses.push(format!("on an input with {edge_case_description} (edge case {edge_case_number})"));
    }
    GradingFailure { reason: format!("{}: {description}", clauses.join(", ")), case: Some((**case).clone()) }
}

/// Formats `error` with an initial capital and a final period.
pub fn describe_error(error: &Error) -> String {
    let text = match error {
        Error::MissingParameters(names) => format!("the kernel has no value for {}", names.join(", ")),
        other => other.to_string(),
    };
    units::capitalize_first_letter(text.trim_end_matches('.')) + "."
}

/// Explains why `error` prevents grading.
pub fn explain_ungraded_error(error: &Error) -> String {
    match error {
        Error::Unsupported(cause) | Error::ShaderCompilation(cause) => {
            format!("It cannot be graded on this adapter: {cause}.")
        }
        Error::Shader(diagnostic) => {
            format!("It cannot be graded, since it uses a feature that gpulab does not support: {diagnostic}.")
        }
        _ => format!("It cannot be graded. {}", describe_error(error)),
    }
}

/// Formats `finding` with its kind and line.
pub fn describe_finding(finding: &Finding) -> String {
    match finding.first_event {
        Some(_) => format!("{}, line {}: {}", finding.kind.get_label(), finding.line, finding.message),
        // A missing store has no source line.
        None => finding.message.clone(),
    }
}

/// Describes an incorrect result, from `finding` if present because it identifies the line and the thread.
pub fn describe_wrong_result(case: &ResolvedSettings, measurement: &Measurement, finding: Option<&Finding>) -> String {
    let Some(finding) = finding else {
        // A failure caused by a race may not reproduce.
        let mut without_details = measurement.clone();
        without_details.validation.failing_input = None;
        without_details.validation.diagnosis = None;
        let validation_summary = crate::measure::summarize_validation(&without_details);
        return validation_summary
            .filter(|_| measurement.is_incorrect())
            .unwrap_or("It is wrong on some runs and not on others.".to_owned());
    };
    let unset_notes =
        measurement.launch.unset_uniforms.iter().map(|name| format!("The launch leaves `{name}` unset, and so 0. "));
    unset_notes.chain(describe_binding_error(case, measurement)).chain([describe_finding(finding)]).collect()
}

/// Describes an array that the kernel declares with the wrong type or in the wrong position, if there is one.
fn describe_binding_error(case: &ResolvedSettings, measurement: &Measurement) -> Option<String> {
    let (layout, parameters) = (case.compute_layout().ok()?, case.get_signature().ok()?.parameters);
    for parameter in &parameters {
        let actual_type =
            layout.iter_arrays().find(|array| array.name == parameter.name).and_then(HostArray::get_scalar_type);
        if let Some((actual_type, declared_type)) =
            actual_type.zip(parameter.element.word_types.first().copied().flatten())
            && actual_type.is_float() != declared_type.is_float()
        {
            return Some(format!(
                "`{}` holds {}, and is declared as {}. ",
                parameter.name,
                actual_type.get_wgsl_name(),
                declared_type.get_wgsl_name()
            ));
        }
    }
    let is_named = parameters.iter().all(|parameter| layout.iter_arrays().any(|array| array.name == parameter.name));
    let stores_first = parameters.first()?.is_stored && !parameters.last()?.is_stored;
    let names: Vec<_> = layout.iter_arrays().map(|array| &*array.name).collect();
    (measurement.validation.unwritten_count > 0 && stores_first && !is_named)
        .then(|| format!("Its arrays are passed in this order: {}. ", names.join(", ")))
}

/// Returns a hint for an incorrect result at the typical size: the entry of `common_errors` that it matches, or else
/// the pattern of its mismatches. `host_arrays` holds the result.
pub fn build_hint(
    resolved: &ResolvedSettings,
    measurement: &Measurement,
    host_arrays: &HostArrays,
    is_explained: bool,
) -> Result<String> {
    if measurement.validation.mismatch_count == measurement.validation.unwritten_count {
        return Ok(String::new());
    }
    for (hint, script) in resolved.get_workload().get_exercise().iter().flat_map(|exercise| &exercise.common_errors) {
        if script
            .compute_outputs(&resolved.problem, &host_arrays.get_inputs(), MAX_SCRIPT_STEPS)?
            .is_some_and(|outputs| host_arrays.matches_outputs(&outputs))
        {
            return Ok(format!(" {hint}"));
        }
    }
    let pattern = measurement
        .validation
        .diagnosis
        .as_ref()
        .and_then(|diagnosis| diagnosis.pattern.as_ref())
        .filter(|_| !is_explained);
    Ok(pattern
        .map(|pattern| format!(" At size {}: {pattern}", measurement.size.to_pretty_string()))
        .unwrap_or_default())
}
