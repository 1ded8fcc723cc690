//! Code listings for reports, which distinguish user-written lines from built-in ones.

use std::collections::HashSet;

use similar::{Algorithm, DiffOp};

use crate::base::units;
use crate::workloads;

/// A kernel counts as derived from a built-in kernel if they share at least this fraction of the shorter one's lines.
const MIN_SIMILARITY: f64 = 0.4;

pub(super) struct CodeListing<'a> {
    /// The file name and a summary of the authorship.
    pub label: String,
    /// Each source line, and whether the user wrote it.
    pub lines: Vec<(&'a str, bool)>,
}

impl<'a> CodeListing<'a> {
    pub fn from_user_kernel(file: &str, text: &'a str, author: &str) -> Self {
        let file = format_title(file);
        let statements: String = workloads::exercise::library::list_built_in_exercises()
            .iter()
            .map(|exercise| crate::jobs::format_exercise_statement(exercise))
            .collect();
        let statement_lines: HashSet<_> = split_trimmed_lines(&statements).into_iter().chain([""]).collect();
        let mut lines: Vec<_> =
            text.trim_end().lines().map(|line| (line, !statement_lines.contains(line.trim()))).collect();
        let Some((builtin_name, builtin_source)) = find_closest_builtin(text) else {
            return Self { label: format!("{file}: by {author}. It resembles none of the built-in kernels."), lines };
        };
        let mut removed_count = 0;
        for change in similar::capture_diff_slices(
            Algorithm::Myers,
            &split_trimmed_lines(builtin_source.trim_end()),
            &split_trimmed_lines(text.trim_end()),
        ) {
            match change {
                DiffOp::Equal { new_index, len, .. } => {
                    for (_, is_user_line) in &mut lines[new_index..new_index + len] {
                        *is_user_line = false;
                    }
                }
                DiffOp::Delete { old_len, .. } => removed_count += old_len as u64,
                _ => {}
            }
        }
        let removed_suffix = if removed_count > 0 {
            format!(", with {} removed", units::format_quantity(removed_count, "line"))
        } else {
            String::new()
        };
        let label = match lines.iter().filter(|(_, is_user_line)| *is_user_line).count() as u64 {
            0 => format!("{file}: every line is from the built-in {builtin_name}{removed_suffix}."),
            user_line_count => format!(
                "{file}: {} by {author}, highlighted. The rest is from the built-in {builtin_name}{removed_suffix}.",
                units::format_quantity(user_line_count, "line")
            ),
        };
        Self { label, lines }
    }

    /// Creates a listing of a lesson's code `text`, with no user-written lines.
    pub fn from_lesson(title: &str, text: &'a str) -> Self {
        Self { label: format!("From the lesson: {title}"), lines: text.lines().map(|line| (line, false)).collect() }
    }

    /// Creates an empty listing that refers to an earlier listing of `file`.
    pub fn new_back_reference(file: &str) -> Self {
        Self { label: format!("{} is listed above.", format_title(file)), lines: Vec::new() }
    }
}

/// Formats a title from `file`, whose name has the form `name-fingerprint.extension`.
fn format_title(file: &str) -> String {
    file.rsplit_once('-').map_or(file.to_owned(), |(name, _)| format!("“{}” ({file})", name.replace('-', " ")))
}

fn split_trimmed_lines(text: &str) -> Vec<&str> {
    text.lines().map(str::trim).collect()
}

/// Returns the name and source of the built-in kernel most similar to `text`, or `None` if it is below
/// `MIN_SIMILARITY`.
fn find_closest_builtin(text: &str) -> Option<(String, &'static str)> {
    let mut builtins: Vec<_> = workloads::builtin::filters::FILTERS
        .iter()
        .map(|filter| (format!("“{}”", filter.name), filter.source))
        .collect();
    for workload in workloads::list_workloads().iter().chain(workloads::exercise::library::list_built_in_exercises()) {
        // Exercise solutions are excluded, because an independent answer can be identical to one.
        for variant in
            workload.variants.iter().filter(|variant| variant.id != workloads::exercise::kernels::SOLUTION_ID)
        {
            builtins.push((format!("{} “{}”", workload.id, variant.title), variant.kernel.get_text()));
            builtins.extend(
                variant
                    .cuda_kernel
                    .as_ref()
                    .map(|cuda_kernel| (format!("{} “{}”", workload.id, variant.title), cuda_kernel.get_text())),
            );
        }
    }
    // Ignore braces and blank lines, which occur in every kernel.
    let collect_significant_lines =
        |text| split_trimmed_lines(text).into_iter().filter(|line| line.len() > 2).collect::<HashSet<_>>();
    let user_lines = collect_significant_lines(text);
    let count_shared_lines = |other| collect_significant_lines(other).intersection(&user_lines).count();
    let closest = builtins.into_iter().rev().max_by_key(|(_, other)| {
        (count_shared_lines(other), std::cmp::Reverse(collect_significant_lines(other).len()))
    })?;
    (count_shared_lines(closest.1) as f64
        >= MIN_SIMILARITY * user_lines.len().min(collect_significant_lines(closest.1).len()).max(1) as f64)
        .then_some(closest)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn exercise_statement_is_not_attributed_to_user() {
        let exercise = &workloads::exercise::library::list_built_in_exercises()[0];
        let starter = exercise.variants[0].kernel.get_text();
        let text = format!("{}\n{starter}// mine", crate::jobs::format_exercise_statement(exercise));
        assert!(CodeListing::from_user_kernel("k", &text, "A").label.starts_with("k: 1 line by A"));
    }

    #[test]
    fn attributes_only_changed_lines_to_user() {
        let sobel = workloads::builtin::filters::FILTERS[2].source;
        assert_eq!(
            CodeListing::from_user_kernel("k", sobel, "A").label,
            "k: every line is from the built-in “Sobel edges”."
        );
        let changed = sobel.replace("length(gradient)", "abs(gradient.x)");
        let user_lines: Vec<_> =
            CodeListing::from_user_kernel("k", &changed, "A").lines.into_iter().filter(|line| line.1).collect();
        assert_eq!(user_lines, [("    let edge = params.gain * abs(gradient.x);", true)]);
        let unguarded = sobel.replace("    if GUARD && any(id.xy >= size) { return; }\n", "");
        assert!(CodeListing::from_user_kernel("k", &unguarded, "A").label.ends_with("with 1 line removed."));
        let extended: String = (0..200).map(|line| format!("const C{line} = 1;\n")).chain([sobel.to_owned()]).collect();
        assert!(CodeListing::from_user_kernel("k", &extended, "A").label.contains("200 lines by A"));
        assert!(CodeListing::from_user_kernel("k", "fn mine() {\n}", "A").label.contains("none of the built-in"));
    }
}
