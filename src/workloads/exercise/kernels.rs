//! Builds an exercise's starter and solution variants, in one or both languages.

use super::file::KernelSources;
use crate::base::Result;
use crate::base::error::bail_invalid;
use crate::launch::Kernel;
use crate::workloads::variant::Variant;

/// The id of the starter variant.
pub const STARTER_ID: &str = "starter";
/// The id of the solution variant.
pub const SOLUTION_ID: &str = "solution";

/// Extracts the starter or the solution from `text`, a diff between the two: strips `kept_prefix`, and removes lines
/// that start with `dropped_prefix`.
fn extract_diff_side(text: &str, [kept_prefix, dropped_prefix]: [char; 2]) -> String {
    let lines = text.split_inclusive('\n').filter(|line| !line.starts_with(dropped_prefix));
    lines.map(|line| line.strip_prefix(kept_prefix).unwrap_or(line)).collect()
}

fn build_variant(id: &'static str, title: &'static str, sources: [Option<String>; 2]) -> Option<Variant> {
    let mut kernels = sources.iter().flatten().map(|text| Kernel::new(text));
    let (kernel, cuda_kernel) = (kernels.next()?, kernels.next());
    Some(Variant { kernel, cuda_kernel, ..Variant::new(id, title, "") })
}

pub(super) fn build_variants(starter: &KernelSources, solution: &KernelSources) -> Result<Vec<Variant>> {
    let pairs = [(&starter.wgsl_source, &solution.wgsl_source), (&starter.cuda_source, &solution.cuda_source)];
    let starters = pairs.map(|(starter, _)| starter.as_deref().map(|text| extract_diff_side(text, ['-', '+'])));
    let solutions = pairs.map(|(starter, solution_source)| {
        let diff_source = starter.as_deref().filter(|text| text.lines().any(|line| line.starts_with('+')));
        solution_source.clone().or(diff_source.map(|text| extract_diff_side(text, ['+', '-'])))
    });
    let Some(starter) = build_variant(STARTER_ID, "Starter", starters) else {
        bail_invalid!("[starter] needs `wgsl`, `cuda` or both")
    };
    let starter = starter
        .into_intentionally_incorrect()
        .with_rationale("Where the exercise starts. Press Edit a copy to work on it.");
    let solution = build_variant(SOLUTION_ID, "Solution", solutions)
        .map(|variant| variant.into_best_candidate().with_rationale("One way to solve it."));
    Ok([starter].into_iter().chain(solution).collect())
}
