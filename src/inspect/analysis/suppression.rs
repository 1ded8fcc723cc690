//! Parses `// gpulab: allow(KIND)` comments, which suppress findings of that kind on their line.

use super::findings::Finding;

const DIRECTIVE: &str = "gpulab: allow(";

/// Lists the ids of the finding kinds that the comment on `line` allows.
fn list_allowed_kinds(line: &str) -> impl Iterator<Item = &str> {
    let comment = line.split_once("//").map_or("", |(_, comment)| comment.trim_start());
    let list = comment.strip_prefix(DIRECTIVE).and_then(|rest| rest.split_once(')'));
    list.into_iter().flat_map(|(kinds, _)| kinds.split(',')).map(str::trim)
}

/// Returns whether a comment in `source` suppresses `finding`.
pub fn is_suppressed(finding: &Finding, source: &str) -> bool {
    let line_numbers = std::iter::once(finding.line).chain(finding.other_line);
    let lines = line_numbers.filter_map(|line_number| source.lines().nth(line_number.checked_sub(1)?));
    lines.flat_map(list_allowed_kinds).any(|kind_id| kind_id == finding.kind.get_id())
}
