//! Describes the validation result of a measurement as text.

use crate::base::scalar_type::ScalarType;
use crate::base::table::TextTable;
use crate::base::units;
use crate::measure::{ExcerptWord, Measurement, OutputExcerpt, WordStatus};
use crate::workloads::{self, OutputStyle};

/// Describes whether the output of `measurement` is correct and, if not, how it differs. Returns `None` if
/// `validation.excerpt` is `None`.
pub fn summarize_validation(measurement: &Measurement) -> Option<String> {
    let excerpt = measurement.validation.excerpt.as_deref()?;
    Some([format_preamble(measurement, excerpt), describe_result(measurement, excerpt)].concat())
}

/// Builds a table of the first mismatched elements, each with the input values at its index.
pub fn build_mismatch_table(measurement: &Measurement) -> Option<TextTable> {
    let samples = &measurement.validation.diagnosis.as_ref()?.samples;
    let inputs = samples.first()?.inputs.iter().map(|(name, _)| name.as_str());
    let header: Vec<_> = ["Index"].into_iter().chain(inputs).chain(["Expected", "Got"]).collect();
    let rows = samples.iter().map(|sample| {
        let index = match sample.row_and_column {
            Some([row, column]) => format!("row {row}, column {column}"),
            None => units::format_count(sample.index as u64),
        };
        let actual = format!("{} {}", if sample.is_mismatch { "✗" } else { "✓" }, sample.actual);
        let inputs = sample.inputs.iter().map(|(_, value)| value.clone());
        [index].into_iter().chain(inputs).chain([sample.expected.clone(), actual]).collect::<Vec<_>>()
    });
    Some(TextTable::new(&header).with_rows(rows))
}

/// Returns the text that precedes the result: `unset_uniforms`, `failing_input` and the output's name.
fn format_preamble(measurement: &Measurement, excerpt: &OutputExcerpt) -> String {
    let mut text = String::new();
    if measurement.is_incorrect() && !measurement.launch.unset_uniforms.is_empty() {
        text += &format!("The launch leaves `{}` unset, and so 0. ", measurement.launch.unset_uniforms.join("`, `"));
    }
    if let Some(description) = &measurement.validation.failing_input {
        text += &format!("It is wrong on an input with {description}. ");
    }
    if excerpt.has_other_outputs {
        text += &format!("`{}`: ", excerpt.array.name);
    }
    text
}

/// Describes the first mismatched element, or returns an empty string if a diagnosis table follows.
fn describe_first_mismatch(
    measurement: &Measurement,
    OutputExcerpt { array, window: excerpt_words, .. }: &OutputExcerpt,
) -> String {
    match excerpt_words
        .iter()
        .find(|word| word.status == WordStatus::Mismatch && measurement.validation.diagnosis.is_none())
    {
        Some(&ExcerptWord { index, actual, expected: Some(expected), .. }) => {
            let [actual, expected] = [actual, expected].map(|word| array.format_word(index, word));
            format!(" Element {} is {actual}, and should be {expected}.", units::format_count(index as u64))
        }
        _ => String::new(),
    }
}

fn describe_result(measurement: &Measurement, excerpt: &OutputExcerpt) -> String {
    let OutputExcerpt { array, style, window: excerpt_words, mismatch_count, unwritten_count, .. } = excerpt;
    let element_count = (array.count_words() / array.word_types.len() * array.count_numbers_per_element()) as u64;
    let total_text = units::format_quantity(element_count, "element");
    let format_with_verb =
        |count: u64| format!("{} {}", units::format_count(count), if count == 1 { "was" } else { "were" });
    let bin_totals = (*style == OutputStyle::Bars).then(|| {
        let sum = |value: fn(&ExcerptWord) -> u32| excerpt_words.iter().map(|word| u64::from(value(word))).sum::<u64>();
        (sum(|word| word.actual), sum(|word| word.expected.unwrap_or(0)))
    });
    let mismatch_text = match (*mismatch_count, bin_totals, excerpt_words.first()) {
        _ if *unwritten_count == element_count => Some("No element was written.".to_owned()),
        (0, ..) if *unwritten_count > 0 => {
            Some(format!("Of {total_text}, {} never written.", format_with_verb(*unwritten_count)))
        }
        (0, ..) => None,
        // The diagnosis reports the contents of the unwritten elements.
        (count, ..) if *unwritten_count == count && measurement.validation.diagnosis.is_some() => {
            Some(format!("{} of {total_text} came out wrong.", units::format_count(count)))
        }
        (count, ..) if *unwritten_count > 0 => Some(format!(
            "{} of {total_text} came out wrong, and of those {} never written.",
            units::format_count(count),
            format_with_verb(*unwritten_count)
        )),
        (_, Some((actual, expected)), _) if actual < expected => Some(format!(
            "{} of {} counts were lost.",
            units::format_count(expected - actual),
            units::format_count(expected)
        )),
        (_, Some((actual, expected)), _) if actual > expected => {
            Some(format!("The bins hold {} more than there are values.", units::format_count(actual - expected)))
        }
        (_, _, Some(ExcerptWord { actual, expected: Some(expected), .. })) if array.count_words() == 1 => {
            Some(format!(
                "The answer is {}, and should be {}.",
                array.format_word(0, *actual),
                array.format_word(0, *expected)
            ))
        }
        (count, ..) => Some(format!(
            "{} of {total_text} came out wrong.{}",
            units::format_count(count),
            describe_first_mismatch(measurement, excerpt)
        )),
    };
    let out_of_bounds_text = (measurement.validation.out_of_bounds_write_count > 0).then(|| {
        let verb = if measurement.validation.out_of_bounds_write_count == 1 { "was" } else { "were" };
        format!(
            "{} {verb} detected past the end of the output.",
            units::format_quantity(measurement.validation.out_of_bounds_write_count, "out-of-bounds write")
        )
    });
    let reference = match workloads::find_workload(&measurement.workload) {
        Ok(workload) if !workload.has_reference() => "the expected file's",
        Ok(workload) if workload.get_exercise().is_some() => "the exercise's reference",
        _ => "the CPU's",
    };
    let has_partial_workgroup = measurement.launch.grid.is_some_and(|grid| grid.has_partial_workgroup);
    match (mismatch_text, out_of_bounds_text, measurement.validation.is_correct) {
        (Some(mismatch_text), None, _) if measurement.validation.is_correct_with_guard && has_partial_workgroup => {
            format!("{mismatch_text} Threads past the end used out-of-bounds values.")
        }
        (Some(text), None, _) | (None, Some(text), _) => text,
        (Some(mismatch_text), Some(out_of_bounds_text), _) => format!("{mismatch_text} {out_of_bounds_text}"),
        (_, _, Some(false)) => format!("The result is wrong: {}.", measurement.format_validation_status()),
        (_, _, None) if measurement.no_redzone => format!("{total_text}, with no reference to check against."),
        (_, _, None) => format!("{total_text}, with no reference to check against. The redzone is untouched."),
        _ if !measurement.has_guard && !has_partial_workgroup => {
            let workgroup = measurement.language.get_terms().workgroup;
            format!("No out-of-bounds writes: the {workgroup}s fit this size exactly, so there are no excess threads.")
        }
        _ if !measurement.has_guard && measurement.no_redzone => {
            "The result is right. With no redzone, a write past the end would not be detected.".to_owned()
        }
        _ if array.get_scalar_type() == Some(ScalarType::Rgba) => {
            format!("Every pixel is within one level of {reference}.")
        }
        _ if array.count_words() == 1 => format!(
            "The answer, {}, matches {reference}.",
            excerpt_words.first().map(|word| array.format_word(0, word.actual)).unwrap_or_default()
        ),
        _ => match measurement.validation.relative_error {
            Some(error) if error > 0.0 => {
                format!("All {total_text} match {reference}, with a relative error of {error:.0e}.")
            }
            _ => format!("All {total_text} match {reference}."),
        },
    }
}
