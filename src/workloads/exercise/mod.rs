//! Exercises: each TOML file becomes a workload whose variants are a starter and a solution.

mod array_spec;
pub mod file;
mod generic_edge_cases;
pub mod kernels;
pub mod library;
pub mod script;

use std::sync::Arc;

use super::edge_case::EdgeCase;
use super::kind::WorkloadKind;
use super::problem::{Problem, Tolerance};
use super::workload::{OutputStyle, Workload, WorkloadCost};
use crate::base::Result;
use crate::base::error::bail_invalid;
use crate::base::parameters::ParameterSpec;
use crate::base::sizes::{ProblemShape, SizeRange};
use crate::plan::ArrayLayout;
use file::{ExerciseFile, ExerciseRequirements, ScriptEntry};
use kernels::STARTER_ID;
use script::ExerciseScript;

/// Maximum number of Rhai operations per script run, which take about two seconds.
pub const MAX_SCRIPT_STEPS: u64 = 40_000_000;
/// Above this element count the exercise's edge cases are omitted, because their scripts are slow.
const MAX_EDGE_CASE_ELEMENTS: u64 = 20_000;

/// The exercise-specific data of a workload.
pub struct Exercise {
    /// The TOML source, or `None` for a built-in exercise.
    pub source_text: Option<String>,
    /// The built-in workload that provides the arrays and the reference.
    pub base_workload: Option<&'static Arc<Workload>>,
    /// Computes the reference if there is no `base_workload`.
    pub reference_script: Option<ExerciseScript>,
    /// Scripts that reproduce common errors, each with the feedback shown when a kernel's output matches it.
    pub common_errors: Vec<(String, Arc<ExerciseScript>)>,
    /// The parameters that the file declares.
    pub parameters: Vec<ParameterSpec>,
    edge_cases: Vec<(String, Arc<ExerciseScript>)>,
    file: ExerciseFile,
}

impl Exercise {
    /// Returns the exercise's title.
    pub fn get_title(&self) -> &str {
        &self.file.title
    }

    /// Returns the hints, from least to most specific.
    pub fn get_hints(&self) -> &[String] {
        &self.file.hints
    }

    /// Returns the requirements in addition to a correct output.
    pub fn get_requirements(&self) -> ExerciseRequirements {
        self.file.requirements
    }

    /// Returns the tolerance that overrides the default, if the file sets one.
    pub fn get_tolerance(&self) -> Option<Tolerance> {
        self.file.tolerance.map(Tolerance)
    }

    pub(super) fn compute_layout(&self, problem: &Problem) -> Result<ArrayLayout> {
        let build_arrays =
            |specs: &[array_spec::ArraySpec]| specs.iter().map(|spec| spec.build_array(problem)).collect::<Result<_>>();
        let layout =
            ArrayLayout { inputs: build_arrays(&self.file.inputs)?, outputs: build_arrays(&self.file.outputs)? };
        for output in &layout.outputs {
            if layout
                .inputs
                .iter()
                .any(|input| input.name == output.name && input.count_words() != output.count_words())
            {
                let cause = "it is changed in place, so give the input and the output the same shape";
                return Err(script::make_script_error(problem, &format!("the shape of `{}`", output.name), cause));
            }
        }
        Ok(layout)
    }
}

/// Parses the TOML `text` into a workload.
fn parse_workload(id: &str, text: &str, is_built_in: bool) -> Result<Workload> {
    let file: ExerciseFile = crate::io::files::parse_toml(text).map_err(crate::base::Error::InvalidInput)?;
    validate_file(&file)?;
    let compile = |scripts: &[ScriptEntry]| -> Result<Vec<_>> {
        scripts
            .iter()
            .map(|entry| {
                Ok((
                    entry.description.trim().to_owned(),
                    Arc::new(ExerciseScript::compile_source(&entry.script, text)?),
                ))
            })
            .collect()
    };
    let exercise = Exercise {
        source_text: (!is_built_in).then(|| text.to_owned()),
        base_workload: file.base_workload_id.as_deref().map(find_base_workload).transpose()?,
        reference_script: file
            .reference_script
            .as_ref()
            .map(|source| ExerciseScript::compile_source(source, text))
            .transpose()?,
        common_errors: compile(&file.common_errors)?,
        parameters: file.parameters.iter().map(file::ParameterDeclaration::to_parameter_spec).collect::<Result<_>>()?,
        edge_cases: compile(&file.edge_cases)?,
        file,
    };
    let file = &exercise.file;
    let mut base = exercise.base_workload.map_or_else(
        || build_scripted_workload(file.size_spec.get_default_size_range()),
        |source| copy_problem_definition(source),
    );
    check_parameter_overrides(&exercise.parameters, &base.parameters)?;
    base.parameters.retain(|parameter| exercise.parameters.iter().all(|declared| declared.name != parameter.name));
    base.parameters.extend(exercise.parameters.clone());
    Ok(Workload {
        id: id.to_owned(),
        formula: if file.formula.is_empty() { base.formula } else { file.formula.clone() },
        description: file.problem_statement.trim().to_owned(),
        size_range: file.size_spec.apply_overrides(base.size_range),
        variants: kernels::build_variants(&file.starter_sources, &file.solution_sources)?,
        default_variant_id: STARTER_ID,
        list_edge_cases,
        kind: WorkloadKind::Exercise(Box::new(exercise)),
        ..base
    })
}

fn validate_file(file: &ExerciseFile) -> Result<()> {
    let defines_problem = !file.inputs.is_empty() || !file.outputs.is_empty() || file.reference_script.is_some();
    if file.base_workload_id.is_some() && (defines_problem || file.size_spec.shape.is_some()) {
        bail_invalid!("with a `problem`, the inputs, the outputs, their shape and the reference are that workload's");
    }
    if file.base_workload_id.is_none() && (file.outputs.is_empty() || file.reference_script.is_none()) {
        bail_invalid!("an exercise needs `outputs` and a `reference`, or else a built-in workload as its `problem`");
    }
    for arrays in [&file.inputs, &file.outputs] {
        for (index, array) in arrays.iter().enumerate() {
            array.validate_spec()?;
            if arrays[..index].iter().any(|other| other.name == array.name) {
                bail_invalid!("two arrays are called `{}`", array.name);
            }
        }
    }
    if file.tolerance.is_some_and(|tolerance| !(0.0..=1.0).contains(&tolerance)) {
        bail_invalid!("`tolerance` must be a fraction from 0 to 1, such as 1e-3");
    }
    Ok(())
}

/// Checks that `declared_parameters` only narrows the ranges of `built_in_parameters`. The CPU variants require values
/// within the built-in ranges.
fn check_parameter_overrides(
    declared_parameters: &[ParameterSpec],
    built_in_parameters: &[ParameterSpec],
) -> Result<()> {
    for ParameterSpec { name, min, max, .. } in built_in_parameters {
        if declared_parameters
            .iter()
            .any(|parameter| parameter.name == *name && (parameter.min < *min || parameter.max > *max))
        {
            bail_invalid!("the range of {name} must lie within the problem's own, which is from {min} to {max}");
        }
    }
    Ok(())
}

fn find_base_workload(id: &str) -> Result<&'static Arc<Workload>> {
    let iter_base_workloads = || super::list_workloads().iter().filter(|workload| workload.has_reference());
    let Some(workload) = iter_base_workloads().find(|workload| workload.id == id) else {
        let valid_ids: Vec<_> = iter_base_workloads().map(|workload| workload.id.as_str()).collect();
        bail_invalid!("`{id}` is no `problem`: choose from {}", valid_ids.join(", "));
    };
    Ok(workload)
}

/// Returns a workload with the problem definition of `source` and no GPU variants.
fn copy_problem_definition(source: &Workload) -> Workload {
    Workload {
        formula: source.formula.clone(),
        size_range: source.size_range,
        parameters: source.parameters.clone(),
        compute_layout: source.compute_layout,
        generate_input: source.generate_input,
        compute_cost: source.compute_cost,
        cpu_variants: source.cpu_variants.clone(),
        reference_routine: source.reference_routine,
        output_style: source.output_style,
        boundary_sizes: source.boundary_sizes,
        ..Workload::new_base()
    }
}

/// Returns the base workload for a problem that the file defines. It has no CPU variants, because script timings are
/// not representative.
fn build_scripted_workload(size_range: SizeRange) -> Workload {
    Workload {
        size_range,
        generate_input: |problem, input_index, words| {
            if let Some(exercise) = problem.workload.get_exercise() {
                exercise.file.inputs[input_index].generate_values(problem, input_index, words);
            }
        },
        compute_cost: |problem| {
            let layout = problem.compute_layout().unwrap_or_default();
            WorkloadCost {
                byte_count: layout.iter_arrays().map(|array| 4.0 * array.count_words() as f64).sum(),
                operation_count: 0.0,
            }
        },
        output_style: if size_range.shape == ProblemShape::Vector { OutputStyle::Elements } else { OutputStyle::Grid },
        ..Workload::new_base()
    }
}

fn list_edge_cases(problem: &Problem) -> Vec<EdgeCase> {
    let Some(exercise) = problem.workload.get_exercise() else { return Vec::new() };
    let mut cases = exercise.base_workload.map_or(Vec::new(), |workload| (workload.list_edge_cases)(problem));
    let size =
        if problem.workload.size_range.shape == ProblemShape::Matrix { problem.size.to_square() } else { problem.size };
    if size.get_area() > MAX_EDGE_CASE_ELEMENTS {
        return cases;
    }
    for (description, script) in &exercise.edge_cases {
        let script = script.clone();
        let transform = move |problem: &Problem, inputs: &mut [&mut [u32]]| {
            let transformed_words = script.transform_inputs(
                problem,
                &Vec::from_iter(inputs.iter().map(|words| &**words)),
                MAX_SCRIPT_STEPS,
            )?;
            for (words, transformed_words) in inputs.iter_mut().zip(transformed_words) {
                words.copy_from_slice(&transformed_words);
            }
            Ok(())
        };
        cases.push(EdgeCase { description: description.clone(), is_generic: false, transform: Box::new(transform) });
    }
    cases.extend(generic_edge_cases::list_generic_edge_cases(problem, &exercise.file.inputs));
    cases
}
