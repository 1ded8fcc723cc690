//! File I/O helpers whose errors include the path.

use std::fmt::Display;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;

use crate::base::error::bail_invalid;
use crate::base::{Error, Result, units};

/// Maximum size in bytes of a kernel, lesson or result file.
pub const MAX_TEXT_BYTES: u64 = 64 << 20;

/// A function that reads a text file: [`read_text`] or [`read_code`].
pub type TextReader = fn(&Path) -> Result<String>;

/// Returns an error with the message `cannot {action} {path}: {cause}`.
pub fn make_file_error(action: &str, path: &Path, cause: impl Display) -> Error {
    Error::File { action: action.to_owned(), path: path.display().to_string(), cause: cause.to_string() }
}

/// Returns the lowercase extension of `path`, or an empty string.
pub fn get_extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

/// Returns the last component of `path`, for use in messages.
pub fn get_file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// Converts `name` to a file stem: its alphanumeric words, in lowercase and joined by hyphens.
pub fn to_file_stem(name: &str) -> String {
    let words: Vec<_> = name.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    if words.is_empty() { "gpulab".to_owned() } else { words.join("-").to_lowercase() }
}

/// Reads `path` as UTF-8, or in the encoding of its byte-order mark, and normalizes line endings to LF.
pub fn read_text(path: &Path) -> Result<String> {
    read_bounded_text(path, MAX_TEXT_BYTES)
}

/// Reads `path` like [`read_text`], but fails if it is larger than `max_bytes`.
pub fn read_bounded_text(path: &Path, max_bytes: u64) -> Result<String> {
    match decode_file(path, max_bytes)? {
        (text, false) => Ok(text),
        (_, true) => Err(make_encoding_error(path)),
    }
}

/// Reads `path` like [`read_text`], but replaces invalid bytes with U+FFFD. Use it only for source that is never
/// written back. The replacement is harmless in a comment, and a compile error elsewhere.
pub fn read_code(path: &Path) -> Result<String> {
    // In Shift JIS and similar encodings a backslash can be a character's second byte, and is then not a line
    // continuation.
    Ok(decode_file(path, MAX_TEXT_BYTES)?.0.replace("\u{fffd}\\\n", "\u{fffd}\n"))
}

fn make_encoding_error(path: &Path) -> Error {
    make_file_error("read", path, "it is not UTF-8 text: save it as UTF-8")
}

/// Returns the decoded text of `path`, and whether any bytes were malformed.
fn decode_file(path: &Path, max_bytes: u64) -> Result<(String, bool)> {
    let mut bytes = Vec::new();
    std::fs::File::open(path)
        .and_then(|file| file.take(max_bytes + 1).read_to_end(&mut bytes))
        .map_err(|cause| make_file_error("read", path, cause))?;
    if bytes.len() as u64 > max_bytes {
        return Err(make_file_error("read", path, format!("it is larger than {}", units::format_bytes(max_bytes))));
    }
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
    if text.contains('\0') {
        return Err(make_encoding_error(path));
    }
    Ok((text.replace("\r\n", "\n").replace('\r', "\n"), is_malformed))
}

/// Returns the 1-based line number of the byte at `offset` in `text`.
pub fn get_line_number(text: &str, offset: usize) -> usize {
    text.get(..offset).map_or(1, |before| before.matches('\n').count() + 1)
}

/// Parses `text` as TOML. The error is the first parse error, with its line number.
pub fn parse_toml<T: DeserializeOwned>(text: &str) -> std::result::Result<T, String> {
    let get_error_line = |error: &toml::de::Error| error.span().map_or(1, |span| get_line_number(text, span.start));
    toml::from_str(text).map_err(|error| format!("line {}: {}", get_error_line(&error), error.message()))
}

/// The unparsed text and format version of a gpulab JSON file.
pub struct JsonFile<'a> {
    pub format_version: u32,
    text: String,
    path: &'a Path,
    file_kind: &'a str,
}

impl<'a> JsonFile<'a> {
    /// Reads `path`. Fails if its size exceeds `max_bytes` or its format version exceeds `max_format_version`.
    /// `file_kind` is used in error messages.
    pub fn read_file(path: &'a Path, file_kind: &'a str, max_format_version: u32, max_bytes: u64) -> Result<Self> {
        #[derive(serde::Deserialize)]
        struct FormatHeader {
            #[serde(rename = "format")]
            format_version: u32,
        }
        let json = Self { format_version: 0, text: read_bounded_text(path, max_bytes)?, path, file_kind };
        let FormatHeader { format_version } = json.parse()?;
        if format_version > max_format_version {
            return Err(make_file_error(
                "read",
                path,
                format!("a newer gpulab wrote it (format {format_version}): update gpulab"),
            ));
        }
        Ok(Self { format_version, ..json })
    }

    /// Deserializes the text as a `T`.
    pub fn parse<T: DeserializeOwned>(&self) -> Result<T> {
        serde_json::from_str(&self.text).map_err(|cause| {
            make_file_error("read", self.path, format!("it is not a complete gpulab {} file ({cause})", self.file_kind))
        })
    }
}

/// Returns the directory that contains `path`, or `.` for a bare file name.
pub fn get_parent_directory(path: &Path) -> &Path {
    path.parent().filter(|directory| !directory.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

fn create_temp_file(path: &Path) -> Result<tempfile::NamedTempFile> {
    let directory = get_parent_directory(path);
    if !directory.is_dir() {
        bail_invalid!("cannot write {}: there is no directory {}", path.display(), directory.display());
    }
    if path.is_dir() {
        bail_invalid!("cannot write {}: it is a directory", path.display());
    }
    if path.metadata().is_ok_and(|file| file.permissions().readonly()) {
        bail_invalid!("cannot write {}: it is read-only", path.display());
    }
    // `File::create_new` uses the default permissions, so that the umask applies.
    tempfile::Builder::new()
        .prefix(".gpulab")
        .make_in(directory, |name| std::fs::File::create_new(name))
        .map_err(|cause| make_file_error("write", path, cause.kind()))
}

/// Fails if [`write_file_atomically`] could not create `path`, so that the error is reported before a long measurement.
pub fn check_write_access(path: &Path) -> Result<()> {
    create_temp_file(path).map(drop)
}

/// Fails if any of `outputs` is the same file as any of `inputs`, including through a link.
pub fn check_no_input_overwritten(outputs: &[PathBuf], inputs: &[PathBuf]) -> Result<()> {
    // Opening a pipe to compare it would block.
    let is_same_file =
        |a: &Path, b: &Path| a.is_file() && b.is_file() && same_file::is_same_file(a, b).unwrap_or(false);
    match outputs.iter().find(|output| inputs.iter().any(|input| is_same_file(output, input))) {
        Some(path) => {
            Err(make_file_error("write", path, "it is one of this command's inputs: choose another output path"))
        }
        None => Ok(()),
    }
}

/// Writes `bytes` to `path` through a temporary file and a rename, so that a failure leaves the old file intact.
pub fn write_file_atomically(path: &Path, bytes: impl AsRef<[u8]>) -> Result<()> {
    // Resolve symbolic links, so that the target is replaced and the link is preserved.
    let target = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    // Write directly to a pipe or device file, which a rename would replace.
    if target.exists() && !target.is_file() {
        return std::fs::write(&target, bytes).map_err(|cause| make_file_error("write", path, cause));
    }
    let mut file = create_temp_file(&target)?;
    let mut write_contents = || {
        if let Ok(old_metadata) = target.metadata() {
            file.as_file().set_permissions(old_metadata.permissions())?;
        }
        file.as_file_mut().write_all(bytes.as_ref())?;
        file.as_file().sync_all()
    };
    write_contents().map_err(|cause| make_file_error("write", path, cause))?;
    file.persist(&target).map(drop).map_err(|cause| make_file_error("write", path, cause.error))
}

/// Iterates over `stem.extension`, `stem-2.extension` and so on, in `directory`.
pub fn iter_numbered_paths(directory: &Path, stem: &str, extension: &str) -> impl Iterator<Item = PathBuf> {
    (1..10_000).map(move |number| {
        directory.join(if number == 1 { format!("{stem}.{extension}") } else { format!("{stem}-{number}.{extension}") })
    })
}

/// Returns the first path from [`iter_numbered_paths`] that does not exist.
pub fn find_unused_path(directory: &Path, stem: &str, extension: &str) -> Result<PathBuf> {
    iter_numbered_paths(directory, stem, extension)
        .find(|path| !path.exists())
        .ok_or_else(|| make_file_error("write to", directory, "too many files have that name"))
}

/// Creates the directory `path` and any missing parents.
pub fn create_directory(path: &Path) -> Result<()> {
    std::fs::create_dir_all(path).map_err(|cause| make_file_error("create", path, cause))
}

/// Returns the stem of each of `paths`, prefixed with the minimum number of parent directories that makes it unique.
/// Submissions often have the same file name in one directory per student.
pub fn compute_unique_names(paths: &[PathBuf]) -> Vec<String> {
    let split_components =
        |path: &PathBuf| path.with_extension("").iter().map(|component| component.display().to_string()).collect();
    let all_components: Vec<Vec<String>> = paths.iter().map(split_components).collect();
    let shorten = |components: &Vec<String>| {
        let is_unique =
            |suffix: &&[String]| all_components.iter().all(|other| other == components || !other.ends_with(suffix));
        (0..components.len()).rev().map(|start| &components[start..]).find(is_unique).unwrap_or(components).join("/")
    };
    all_components.iter().map(shorten).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn unique_names_keep_only_distinguishing_directories() {
        let paths = ["/home/me/class/a/out.json", "/home/me/class/b/out.json", "/home/me/mine.json"];
        assert_eq!(compute_unique_names(&paths.map(PathBuf::from)), ["a/out", "b/out", "mine"]);
    }
}
