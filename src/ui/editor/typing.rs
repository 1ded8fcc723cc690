//! Text transformations for the editor's keys. Each takes a selection as a byte range and returns the new selection.

use std::ops::Range;

const INDENT: &str = "    ";
const COMMENT_PREFIX: &str = "//";

fn find_line_start(text: &str, offset: usize) -> usize {
    text[..offset].rfind('\n').map_or(0, |newline| newline + 1)
}

fn get_indentation(line: &str) -> &str {
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}

fn strip_indent_level(line: &str) -> &str {
    let space_count = line.bytes().take(INDENT.len()).take_while(|byte| *byte == b' ').count();
    line.strip_prefix('\t').unwrap_or(&line[space_count..])
}

fn replace_selection(text: &mut String, range: Range<usize>, replacement: &str) -> Range<usize> {
    let end = range.start + replacement.len();
    text.replace_range(range, replacement);
    end..end
}

/// Inserts a newline with the current indentation, plus one level after an opening bracket.
pub fn insert_newline(text: &mut String, selection: Range<usize>) -> Range<usize> {
    let before = &text[find_line_start(text, selection.start)..selection.start];
    let line_break = format!("\n{}", get_indentation(before));
    if !before.trim_end().ends_with(['{', '(', '[']) {
        return replace_selection(text, selection, &line_break);
    }
    let cursor = replace_selection(text, selection, &format!("{line_break}{INDENT}"));
    if text[cursor.end..].starts_with(['}', ')', ']']) {
        text.insert_str(cursor.end, &line_break);
    }
    cursor
}

/// Inserts `}`, and removes one indentation level if only whitespace precedes it.
pub fn insert_closing_brace(text: &mut String, selection: Range<usize>) -> Range<usize> {
    let start = find_line_start(text, selection.start);
    let before = &text[start..selection.start];
    let line = format!("{}}}", if before == get_indentation(before) { strip_indent_level(before) } else { before });
    replace_selection(text, start..selection.end, &line)
}

/// Indents the selected lines, or inserts spaces up to the next tab stop if `selection` is empty.
pub fn indent_selection(text: &mut String, selection: Range<usize>) -> Range<usize> {
    if selection.is_empty() {
        let column = text[find_line_start(text, selection.start)..selection.start].chars().count();
        return replace_selection(text, selection, &INDENT[column % INDENT.len()..]);
    }
    transform_lines(text, selection, |line| format!("{INDENT}{line}"))
}

pub fn outdent_selection(text: &mut String, selection: Range<usize>) -> Range<usize> {
    transform_lines(text, selection, |line| strip_indent_level(line).to_owned())
}

/// Comments out the selected lines, or uncomments them if all are comments.
pub fn toggle_comment(text: &mut String, selection: Range<usize>) -> Range<usize> {
    let lines = text[expand_selection_to_lines(text, &selection)].lines().filter(|line| !line.trim().is_empty());
    let is_commented_out = lines.clone().all(|line| line[get_indentation(line).len()..].starts_with(COMMENT_PREFIX));
    let indent_length = lines.map(|line| get_indentation(line).len()).min().unwrap_or(0);
    transform_lines(text, selection, |line| match line.split_once(COMMENT_PREFIX) {
        Some((before, after)) if is_commented_out => [before, after.strip_prefix(' ').unwrap_or(after)].concat(),
        _ => format!("{}{COMMENT_PREFIX} {}", &line[..indent_length], &line[indent_length..]),
    })
}

/// Expands `selection` to full lines, excluding a final line of which no character is selected.
fn expand_selection_to_lines(text: &str, selection: &Range<usize>) -> Range<usize> {
    let last_offset = if text[selection.clone()].ends_with('\n') { selection.end - 1 } else { selection.end };
    find_line_start(text, selection.start)
        ..text[last_offset..].find('\n').map_or(text.len(), |newline| last_offset + newline)
}

/// Applies `transform` to the non-blank selected lines. An empty `selection` keeps its position relative to the line's
/// text.
fn transform_lines(text: &mut String, selection: Range<usize>, transform: impl Fn(&str) -> String) -> Range<usize> {
    let lines = expand_selection_to_lines(text, &selection);
    let transform_line =
        |line: &str| if line.trim().is_empty() && !selection.is_empty() { line.to_owned() } else { transform(line) };
    let new_text = text[lines.clone()].split('\n').map(transform_line).collect::<Vec<_>>().join("\n");
    let end = replace_selection(text, lines.clone(), &new_text).end;
    if !selection.is_empty() {
        return lines.start..end;
    }
    let cursor = text.floor_char_boundary(end.saturating_sub(lines.end - selection.end).max(lines.start));
    cursor..cursor
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    type KeyHandler = fn(&mut String, Range<usize>) -> Range<usize>;

    /// Applies `key_handler` to `annotated_text`, in which two `|` delimit the selection or one marks the cursor.
    fn apply_key_handler(key_handler: KeyHandler, annotated_text: &str) -> String {
        let (start, last_offset) = (annotated_text.find('|').unwrap(), annotated_text.rfind('|').unwrap());
        let mut text = annotated_text.replace('|', "");
        let selection = key_handler(&mut text, start..start.max(last_offset.max(1) - 1));
        text.insert(selection.end, '|');
        if !selection.is_empty() {
            text.insert(selection.start, '|');
        }
        text
    }

    #[test]
    fn auto_indents_newlines_and_closing_braces() {
        assert_eq!(apply_key_handler(insert_newline, "  a;|"), "  a;\n  |");
        assert_eq!(apply_key_handler(insert_newline, "  if a {|}"), "  if a {\n      |\n  }");
        assert_eq!(apply_key_handler(insert_closing_brace, "{\n        |"), "{\n    }|");
        assert_eq!(apply_key_handler(insert_closing_brace, "    { a; |"), "    { a; }|");
    }

    #[test]
    fn indents_only_selected_lines() {
        assert_eq!(apply_key_handler(indent_selection, "größe\n|b\n\n\tc\n|d"), "größe\n|    b\n\n    \tc|\nd");
        assert_eq!(apply_key_handler(outdent_selection, "  |a\n\tb|"), "|a\nb|");
        assert_eq!(apply_key_handler(indent_selection, "ab|c"), "ab  |c");
        assert_eq!(apply_key_handler(outdent_selection, "     a|b"), " a|b");
    }

    #[test]
    fn toggles_comments_as_block() {
        assert_eq!(apply_key_handler(toggle_comment, "  |a\n    // b|"), "|  // a\n  //   // b|");
        assert_eq!(apply_key_handler(toggle_comment, "|  // a\n  //   // b|"), "|  a\n    // b|");
        assert_eq!(apply_key_handler(toggle_comment, "  a|b"), "  // a|b");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn keys_preserve_letters_and_char_boundaries(text in "[aö/{}\u{a0} \t\n]{0,12}", from in 0..14usize, to in 0..14usize) {
            let [from, to] = [from.min(to), from.max(to)].map(|offset| text.floor_char_boundary(offset));
            let count_letters = |text: &str| text.matches(char::is_alphabetic).count();
            for (key_handler, end) in [(indent_selection as KeyHandler, to), (outdent_selection, to), (toggle_comment, to), (insert_newline, from), (insert_closing_brace, from)] {
                let mut changed = text.clone();
                let selection = key_handler(&mut changed, from..end);
                prop_assert!(changed.get(selection).is_some() && count_letters(&changed) == count_letters(&text));
            }
        }
    }
}
