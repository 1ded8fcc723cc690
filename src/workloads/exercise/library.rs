//! The registry of built-in exercises and opened exercise files.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{Arc, LazyLock};

use parking_lot::Mutex;

use super::{MAX_SCRIPT_STEPS, parse_workload};
use crate::base::error::bail_invalid;
use crate::base::{Error, Result};
use crate::io::files;
use crate::workloads::problem::Problem;
use crate::workloads::settings::Settings;
use crate::workloads::workload::Workload;

const MAX_FILE_BYTES: u64 = 1 << 20;

macro_rules! include_exercises {
    ($($id:literal),* $(,)?) => { [$(($id, include_str!(concat!("../../../assets/exercises/", $id, ".toml")))),*] };
}

const BUILT_IN_SOURCES: &[(&str, &str)] = &include_exercises![
    "first-map",
    "stay-inside",
    "two-inputs",
    "whole-grid",
    "grid-stride",
    "outer-sum",
    "greyscale",
    "stencil",
    "convolution",
    "coalesce",
    "barrier",
    "shared-tile",
    "bank-conflicts",
    "tree-sum",
    "lost-counts",
    "total",
    "dot-product",
    "count-values",
    "own-bins",
    "workgroup-scan",
    "whole-scan",
    "compaction",
    "matrix-vector",
    "matrix-product",
    "tiled-product",
    "merge",
    "merge-passes",
    "shortest-paths",
];

/// The most recently opened exercise with each file name.
static OPENED_EXERCISES: Mutex<BTreeMap<String, Arc<Workload>>> = Mutex::new(BTreeMap::new());

/// Returns the built-in exercises.
pub fn list_built_in_exercises() -> &'static [Arc<Workload>] {
    static BUILT_IN_EXERCISES: LazyLock<Vec<Arc<Workload>>> = LazyLock::new(|| {
        let mut workloads = Vec::new();
        for (id, text) in BUILT_IN_SOURCES {
            match parse_workload(id, text, true) {
                Ok(exercise) => workloads.push(Arc::new(exercise)),
                Err(cause) => log::error!("{id}: {cause}"),
            }
        }
        workloads
    });
    &BUILT_IN_EXERCISES
}

/// Returns the most recently opened exercise whose file name is `name`.
pub fn find_opened_exercise(name: &str) -> Option<Arc<Workload>> {
    OPENED_EXERCISES.lock().get(name).cloned()
}

/// Reads the exercise at `path`. Its id is the file name, which cannot collide with a built-in id.
pub fn open_exercise_file(path: &Path) -> Result<Arc<Workload>> {
    load_exercise(&files::get_file_name(path), &files::read_bounded_text(path, MAX_FILE_BYTES)?)
}

/// Returns the exercise with id `name` and TOML source `text`, parsing it unless it is cached.
pub fn load_exercise(name: &str, text: &str) -> Result<Arc<Workload>> {
    if let Some(cached_exercise) = find_opened_exercise(name)
        && cached_exercise.get_exercise_source() == Some(text)
    {
        return Ok(cached_exercise);
    }
    let workload = parse_and_validate_exercise(name, text).map_err(|error| match error {
        Error::Exercise(_) => error,
        cause => files::make_file_error("open the exercise", name.as_ref(), cause),
    })?;
    OPENED_EXERCISES.lock().insert(name.to_owned(), workload.clone());
    Ok(workload)
}

/// Parses an exercise and runs each script at sizes 1 and 5, so that script errors are reported before grading.
fn parse_and_validate_exercise(name: &str, text: &str) -> Result<Arc<Workload>> {
    let workload = Arc::new(parse_workload(name, text, false)?);
    Settings::new(&workload).validate_input_and_size()?;
    for length in [1, 5] {
        let problem = Problem {
            size: workload.size_range.clamp_size(workload.size_range.make_extent(length)),
            ..Problem::new(&workload)
        };
        let mut inputs: Vec<_> =
            problem.compute_layout()?.inputs.iter().map(|array| vec![0; array.count_words()]).collect();
        for (input_index, words) in inputs.iter_mut().enumerate() {
            (workload.generate_input)(&problem, input_index, words);
        }
        for (case, _) in problem.list_edge_cases() {
            case.apply_edge_case(&mut Vec::from_iter(inputs.clone().iter_mut().map(Vec::as_mut_slice)))?;
        }
        let inputs: Vec<_> = inputs.iter().map(Vec::as_slice).collect();
        if let Some(exercise) = workload.get_exercise() {
            for script in
                exercise.reference_script.iter().chain(exercise.common_errors.iter().map(|(_, script)| &**script))
            {
                if script.compute_outputs(&problem, &inputs, MAX_SCRIPT_STEPS)?.is_none() {
                    bail_invalid!("at size {}, one of its scripts does not end", problem.size);
                }
            }
        }
    }
    Ok(workload)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn get_parse_error(extra_toml: &str) -> String {
        let text = format!("title = 't'\nstatement = 's'\nstarter = {{ wgsl = '' }}\n{extra_toml}");
        load_exercise("invalid.toml", &text).unwrap_err().to_string()
    }

    #[test]
    fn rejects_parameter_range_wider_than_base_workload() {
        let message =
            get_parse_error("problem = 'histogram'\nknobs = [{ name = 'bins', default = 4, range = [0, 8] }]");
        assert!(message.contains("from 1 to 4096"), "{message}");
    }

    #[test]
    fn rejects_in_place_array_with_two_lengths() {
        let message = get_parse_error(
            "inputs = [{ name = 'x', type = 'u32' }]
             outputs = [{ name = 'x', type = 'u32', shape = 'n + 3' }]
             reference = 'x[0] = 1;'",
        );
        assert!(message.contains("changed in place"), "{message}");
    }
}
