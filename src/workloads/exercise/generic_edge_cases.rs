//! Edge cases that gpulab adds to every exercise. Their values stay within each input's declared range.

use super::array_spec::ArraySpec;
use crate::base::scalar_type::ScalarType;
use crate::workloads::edge_case::EdgeCase;
use crate::workloads::problem::Problem;

/// The properties of an input array that generic edge cases depend on.
#[derive(Clone, Copy)]
struct InputProperties {
    scalar_type: ScalarType,
    is_sorted: bool,
    /// The lower bound of the declared range.
    min_value: Option<f64>,
}

type ArrayTransform = fn(InputProperties, &mut [u32]);

pub(super) fn list_generic_edge_cases(problem: &Problem, specs: &[ArraySpec]) -> Vec<EdgeCase> {
    let arrays = problem.compute_layout().unwrap_or_default().inputs;
    let get_input_properties = |(index, array): (usize, &crate::plan::HostArray)| {
        let scalar_type = array
            .get_scalar_type()
            .filter(|scalar_type| matches!(scalar_type, ScalarType::U32 | ScalarType::I32 | ScalarType::F32))?;
        let spec = specs.get(index);
        Some(InputProperties {
            scalar_type,
            is_sorted: spec.is_some_and(|spec| spec.is_sorted),
            min_value: spec.map(|spec| spec.get_value_range()[0]),
        })
    };
    let inputs: Vec<_> = arrays.iter().enumerate().map(get_input_properties).collect();

    let mut transforms: Vec<(&str, ArrayTransform)> = Vec::new();
    if inputs
        .iter()
        .flatten()
        .any(|input| input.scalar_type != ScalarType::U32 && input.min_value.is_none_or(|min| min < 0.0))
    {
        transforms.push(("only negative values", negate_values));
    }
    if inputs.iter().flatten().any(|input| !input.is_sorted) {
        transforms.push(("its maximum first and its minimum last", |input, words| move_extremes(input, words, false)));
        transforms.push(("its minimum first and its maximum last", |input, words| move_extremes(input, words, true)));
    }
    let build_edge_case = |(description, transform): (&str, ArrayTransform)| {
        let inputs = inputs.clone();
        let transform_inputs = move |_: &Problem, arrays: &mut [&mut [u32]]| {
            for (input, words) in inputs.iter().zip(arrays) {
                if let Some(input) = input {
                    transform(*input, words);
                }
            }
            Ok(())
        };
        EdgeCase { description: description.to_owned(), is_generic: true, transform: Box::new(transform_inputs) }
    };
    transforms.into_iter().map(build_edge_case).collect()
}

fn sort_words(words: &mut [u32], scalar_type: ScalarType) {
    words.sort_unstable_by(|a, b| scalar_type.decode_word(*a).total_cmp(&scalar_type.decode_word(*b)));
}

fn negate_values(InputProperties { scalar_type, is_sorted, min_value }: InputProperties, words: &mut [u32]) {
    let min_value =
        min_value.unwrap_or_else(|| words.iter().map(|word| scalar_type.decode_word(*word)).fold(0.0, f64::min));
    if min_value >= 0.0 {
        return;
    }
    let step = if scalar_type.is_float() { -min_value / 1024.0 } else { 1.0 };
    for word in words.iter_mut().filter(|word| scalar_type.decode_word(**word) >= 0.0) {
        let negated = (-scalar_type.decode_word(*word) - step).max(min_value);
        *word = scalar_type.encode_number(negated).map_or(*word, |bits| bits as u32);
    }
    if is_sorted {
        sort_words(words, scalar_type);
    }
}

/// Moves the minimum and maximum to the two ends of `words`, and replaces their other occurrences.
fn move_extremes(input: InputProperties, words: &mut [u32], is_ascending: bool) {
    let mut distinct_words = words.to_vec();
    sort_words(&mut distinct_words, input.scalar_type);
    distinct_words.dedup();
    let ([min, above_min, ..], [.., below_max, max]) = (&distinct_words[..], &distinct_words[..]) else { return };
    if input.is_sorted {
        return;
    }
    for word in words.iter_mut() {
        if word == min {
            *word = *above_min;
        } else if word == max {
            *word = *below_max;
        }
    }
    let last_index = words.len() - 1;
    (words[0], words[last_index]) = if is_ascending { (*min, *max) } else { (*max, *min) };
}
