//! Bundles a CUDA file and its local headers into one string, because a kernel is stored and transmitted as one string.
//! Each header is appended inside an `#ifdef` group that any compiler skips.

use std::ops::Range;
use std::path::Path;

use super::lexer::{self, get_token_text};
use crate::base::Result;
use crate::base::error::bail_invalid;
use crate::io::files;

const HEADER_START: &str = "\n#ifdef GPULAB_HEADER // ";
const HEADER_END: &str = "\n#endif // GPULAB_HEADER\n";
/// Only files with an extension in this list are read, because bundled text is copied into sessions and reports.
const HEADER_EXTENSIONS: [&str; 10] = ["h", "hh", "hpp", "hxx", "c", "cpp", "cu", "cuh", "inc", "inl"];
const MAX_HEADERS: usize = 64;

/// One file of a bundle. `name` is empty for the main file; for a header it is the path relative to the main file's
/// directory.
pub struct BundledFile<'a> {
    pub name: &'a str,
    pub byte_range: Range<usize>,
}

/// Returns an entry that spans all of `text`, followed by one for each embedded header.
pub fn list_bundled_files(text: &str) -> Vec<BundledFile<'_>> {
    let mut files = vec![BundledFile { name: "", byte_range: 0..text.len() }];
    let mut offset = 0;
    while let Some(marker_start) = text[offset..].find(HEADER_START).map(|index| offset + index)
        && let Some((name, rest)) = text[marker_start + HEADER_START.len()..].split_once('\n')
        && let Some(length) = rest.find(HEADER_END.trim_end())
    {
        let start = text.len() - rest.len();
        files.push(BundledFile { name: name.trim(), byte_range: start..start + length });
        offset = start + length;
    }
    files
}

/// Returns the byte ranges of `text` before, between and after the embedded headers.
pub fn list_main_file_ranges(text: &str) -> Vec<Range<usize>> {
    let (mut ranges, mut offset) = (Vec::new(), 0);
    for BundledFile { byte_range, .. } in &list_bundled_files(text)[1..] {
        ranges.push(offset..text[..byte_range.start].rfind(HEADER_START).unwrap_or(offset));
        offset = byte_range.end + HEADER_END.trim_end().len();
    }
    ranges.push(offset..text.len());
    ranges
}

pub fn strip_headers(text: &str) -> String {
    list_main_file_ranges(text).into_iter().map(|section| &text[section]).filter(|section| *section != "\n").collect()
}

/// Returns a location such as `in utility.hpp at its line 7` if byte `offset` is inside an embedded header.
pub fn describe_header_location(text: &str, offset: usize) -> Option<String> {
    let BundledFile { name, byte_range } =
        list_bundled_files(text).into_iter().skip(1).find(|file| file.byte_range.contains(&offset))?;
    Some(format!("in {name} at its line {}", text[byte_range.start..offset].matches('\n').count() + 1))
}

/// Resolves the `#include` operand `quoted_path` relative to the file `includer`.
pub fn resolve_include(includer: &str, quoted_path: &str) -> Option<String> {
    let mut segments: Vec<_> = includer.split('/').collect();
    segments.pop();
    for segment in quoted_path.strip_prefix('"')?.strip_suffix('"')?.split(['/', '\\']) {
        match segment {
            "" => return None,
            "." => {}
            ".." if segments.last().is_some_and(|last| *last != "..") => {
                segments.pop();
            }
            _ => segments.push(segment),
        }
    }
    Some(segments.join("/"))
}

/// Returns `text` with its local headers read from `directory`. A header that is missing on disk keeps its embedded
/// copy.
pub fn bundle_headers(text: &str, directory: &Path, read_text: files::TextReader) -> Result<String> {
    let embedded_files = list_bundled_files(text);
    let (mut source_files, mut next_index) = (vec![(String::new(), strip_headers(text))], 0);
    while let Some((includer, source)) = source_files.get(next_index).cloned() {
        next_index += 1;
        let tokens = lexer::tokenize_range(&source, 0..source.len());
        for position in (0..tokens.len())
            .filter(|index| tokens[*index].has_text("#") && get_token_text(&tokens, index + 1) == "include")
        {
            let Some(name) = resolve_include(&includer, get_token_text(&tokens, position + 2)) else { continue };
            let path = directory.join(&name);
            if source_files.iter().any(|(existing, _)| *existing == name)
                || !HEADER_EXTENSIONS.contains(&&*files::get_extension(&path))
            {
                continue;
            }
            if path.is_file() {
                source_files.push((name, read_text(&path)?));
            } else if let Some(previous) = embedded_files.iter().find(|previous| previous.name == name) {
                source_files.push((name, text[previous.byte_range.clone()].to_owned()));
            }
        }
        if source_files.len() > MAX_HEADERS {
            bail_invalid!("the file includes over {MAX_HEADERS} local headers: put the kernel in a file of its own");
        }
    }
    let mut bundled = source_files.remove(0).1;
    for (name, header) in source_files {
        bundled += &format!("{HEADER_START}{name}\n{}{HEADER_END}", header.trim_end());
    }
    Ok(bundled)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bundles_and_refreshes_local_headers() {
        let directory = tempfile::tempdir().unwrap();
        let write = |name: &str, text: &str| files::write_file_atomically(&directory.path().join(name), text).unwrap();
        write("a.h", "#include \"./b.cuh\"\n#include \"a.h\"\n#include \"secret.txt\"");
        write("b.cuh", "\nold");
        write("secret.txt", "secret!");
        let first =
            bundle_headers("#include \"a.h\"\n#include \"gone.h\"\n", directory.path(), files::read_text).unwrap();
        assert_eq!(list_bundled_files(&first).iter().map(|file| file.name).collect::<Vec<_>>(), ["", "a.h", "b.cuh"]);
        assert_eq!(describe_header_location(&first, first.find("old").unwrap()).unwrap(), "in b.cuh at its line 2");
        assert!(!first.contains("secret!"));
        assert_eq!(bundle_headers(&first, Path::new("elsewhere"), files::read_text).unwrap(), first);
        write("b.cuh", "\nnew");
        assert_eq!(bundle_headers(&first, directory.path(), files::read_text).unwrap(), first.replace("old", "new"));
    }
}
