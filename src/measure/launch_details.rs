//! Describes a user kernel's dispatches and bindings, and how much of each output it wrote.

use super::host_arrays::HostArrays;
use super::measurement::Measurement;
use crate::base::units;
use crate::launch::LaunchPlan;
use crate::plan::{HostArray, POISON};
use crate::workloads::{ResolvedSettings, WorkloadCost};

/// Maximum number of dispatches listed in `launch_details`.
const MAX_LISTED_DISPATCHES: usize = 12;
/// Fraction of changed elements at which an initialized output counts as fully written. Some writes may store the
/// initial value.
const MIN_COVERED_FRACTION: f64 = 0.9;

/// Fills `measurement.launch.launch_details` from the validation run in `host_arrays`. For the `custom` workload it
/// also sets `measurement.cost` to the size of the arrays, or to zero if an output was only partly written.
pub(super) fn add_launch_details(
    measurement: &mut Measurement,
    run: &ResolvedSettings,
    launch_plan: &LaunchPlan,
    host_arrays: &HostArrays,
) {
    let mut dispatches = launch_plan.plan.iter_dispatches();
    for (dispatch, grid_chunk) in dispatches.by_ref().take(MAX_LISTED_DISPATCHES) {
        measurement
            .launch
            .launch_details
            .push(format!("Launched {}.", launch_plan.summarize_dispatch(dispatch, grid_chunk)));
    }
    match dispatches.count() {
        0 => {}
        remaining_count => measurement
            .launch
            .launch_details
            .push(format!("Then {} more.", units::format_count(remaining_count as u64))),
    }
    let overrides = launch_plan.format_overrides();
    if !overrides.is_empty() {
        measurement.launch.launch_details.push(format!("Compiled with {overrides}."));
    }
    let Some(layout) = host_arrays.get_layout().filter(|_| run.get_workload().has_kernel_defined_arrays()) else {
        return;
    };

    for input in &layout.inputs {
        let source =
            if run.problem.array_overrides.inputs.contains_key(&input.name) { "your file" } else { "seeded data" };
        let detail = describe_partial_element(run, input).map(|detail| format!(": {detail}")).unwrap_or_default();
        measurement.launch.launch_details.push(format!("Input `{}` is {source}{detail}.", input.name));
    }
    let files = layout
        .inputs
        .iter()
        .filter(|input| run.problem.array_overrides.inputs.contains_key(&input.name) && input.count_words() > 1);
    let shortest_and_longest =
        files.clone().min_by_key(|input| input.count_words()).zip(files.max_by_key(|input| input.count_words()));
    // Report unequal input lengths only if the first mismatch is at the end of the shorter file.
    let first_mismatch_index = shortest_and_longest
        .filter(|_| measurement.is_incorrect())
        .and_then(|_| host_arrays.find_first_mismatch())
        .map(|(_, index)| index);
    if let Some((short, long)) =
        shortest_and_longest.filter(|(short, _)| first_mismatch_index == Some(short.count_words()))
        && short.count_words() < long.count_words()
    {
        let [short, long] = [short, long].map(|input| {
            format!("`{}` has {}", input.name, units::format_quantity(input.count_words() as u64, "value"))
        });
        measurement.add_note(&format!("The input files differ in length: {short}, and {long}."));
    }
    let mut is_covered = true;
    for (index, output) in layout.outputs.iter().enumerate() {
        let input = layout
            .inputs
            .iter()
            .position(|input| input.name == output.name)
            .map(|input_index| host_arrays.get_inputs()[input_index]);
        let (changed_count, element_count) = count_changed_elements(output, host_arrays.get_output(index), input);
        let is_poisoned = input.is_none() && !output.is_zeroed;
        let (initial_state, verb) = match (input, output.is_zeroed) {
            (Some(_), _) => ("is changed in place", "changed"),
            (None, true) => ("starts at zero", "changed"),
            (None, false) => ("starts poisoned", "written"),
        };
        if is_poisoned
            && changed_count < element_count
            && launch_plan.has_inferred_grid
            && let Some(note) = describe_undersized_grid(run, output)
        {
            measurement.add_note(&note);
        }
        is_covered &=
            changed_count as f64 >= element_count as f64 * if is_poisoned { 1.0 } else { MIN_COVERED_FRACTION };
        let count_text =
            format!("{} of {}", units::format_count(changed_count), units::format_quantity(element_count, "element"));
        measurement
            .launch
            .launch_details
            .push(format!("Output `{}` {initial_state}: {count_text} {verb}.", output.name));
    }
    let word_count: usize = layout.inputs.iter().chain(&layout.outputs).map(HostArray::count_words).sum();
    let pass_count = if run.get_kernel().is_some_and(|kernel| kernel.has_script()) {
        1
    } else {
        launch_plan.plan.iter_dispatches().count()
    };
    measurement.cost = WorkloadCost {
        byte_count: if is_covered { 4.0 * (word_count * pass_count) as f64 } else { 0.0 },
        operation_count: 0.0,
    };
}

/// Returns a note if the inferred grid is too small to cover `output`.
fn describe_undersized_grid(run: &ResolvedSettings, output: &HostArray) -> Option<String> {
    let (size, output_size) = (run.problem.size, *run.problem.array_overrides.lengths.get(&output.name)?);
    let is_2d = run.get_signature().ok()?.is_2d && output_size.y.is_some();
    let is_short =
        if is_2d { output_size.x > size.x || output_size.y > size.y } else { output_size.get_area() > size.get_area() };
    is_short.then(|| {
        let (size, name, output_size) = (size.to_pretty_string(), &output.name, output_size.to_pretty_string());
        format!("The grid was inferred from the size, {size}, and `{name}` is {output_size}: set the grid yourself.")
    })
}

/// Returns the number of complete elements and the element size, if the file for `input` ends within an element.
pub fn describe_partial_element(run: &ResolvedSettings, input: &HostArray) -> Option<String> {
    let signature = run.get_workload().has_kernel_defined_arrays().then(|| run.get_signature())?.ok()?;
    let element = &signature.find_parameter(&input.name).ok()?.element;
    let count = units::format_quantity((input.count_words() / element.word_types.len()) as u64, "whole element");
    (!input.count_words().is_multiple_of(element.word_types.len()))
        .then(|| format!("{count}, since a {} takes {} bytes", element.type_name, element.size_bytes))
}

/// Returns the number of elements that differ from their initial value, and the total number. Padding is excluded.
fn count_changed_elements(array: &HostArray, final_words: &[u32], input: Option<&[u32]>) -> (u64, u64) {
    let get_initial_word = |index: usize| input.map_or(if array.is_zeroed { 0 } else { POISON }, |input| input[index]);
    let (mut changed_count, mut element_count) = (0, 0);
    for ((index, word), scalar_type) in final_words.iter().enumerate().zip(array.word_types.iter().cycle()) {
        let is_counted = scalar_type.is_some_and(|scalar_type| !scalar_type.is_low_half());
        let low_word_index =
            index.checked_sub(1).filter(|_| scalar_type.is_some_and(|scalar_type| scalar_type.get_size_bytes() == 8));
        element_count += u64::from(is_counted);
        changed_count += u64::from(
            is_counted
                && (*word != get_initial_word(index)
                    || low_word_index
                        .is_some_and(|low_word_index| final_words[low_word_index] != get_initial_word(low_word_index))),
        );
    }
    (changed_count, element_count)
}
