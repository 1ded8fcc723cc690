//! Discovers kernel files in the files and directories that students submit.

use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use crate::base::error::bail_invalid;
use crate::base::{Error, Result};
use crate::io::files;
use crate::launch;

/// A directory with more files than this is assumed not to be a submissions directory.
const MAX_FILE_COUNT: usize = 100_000;
const ARCHIVE_EXTENSIONS: [&str; 6] = ["zip", "7z", "rar", "tar", "gz", "tgz"];

/// One student's kernel file, which becomes one row of the grade table.
pub struct Submission {
    /// The kernel file, or the student's directory if it contains none.
    pub path: PathBuf,
    /// The student's identifier: the name of the top-level subdirectory, or else the file stem.
    pub student_name: String,
    /// The reason that no kernel source is available, if any.
    missing_source_reason: Option<String>,
}

/// The result of scanning the submission paths.
#[derive(Default)]
pub struct SubmissionScan {
    pub entries: Vec<Submission>,
    /// Top-level files that are neither kernels nor archives.
    pub ignored_paths: Vec<PathBuf>,
}

impl Submission {
    /// Reads the kernel source. Fails if it is missing or empty.
    pub fn read_source(&self) -> Result<String> {
        if let Some(cause) = &self.missing_source_reason {
            return Err(Error::InvalidInput(cause.clone()));
        }
        let text = launch::read_source(&self.path, files::read_code)?;
        if text.trim().is_empty() {
            bail_invalid!("the file is empty");
        }
        Ok(text)
    }
}

/// Removes a trailing `.txt`, because Notepad saves `sum.wgsl` as `sum.wgsl.txt`.
fn strip_txt_extension(path: &Path) -> PathBuf {
    if files::get_extension(path) == "txt" { path.with_extension("") } else { path.to_owned() }
}

/// Returns whether `path` is a `.wgsl` or `.cu` file. Headers are read only through `#include`.
fn is_kernel(path: &Path) -> bool {
    ["wgsl", "cu"].contains(&&*files::get_extension(&strip_txt_extension(path)))
}

fn is_archive(path: &Path) -> bool {
    ARCHIVE_EXTENSIONS.contains(&&*files::get_extension(path))
}

/// Returns whether `entry` is a dotfile or `__MACOSX`, as created by version control, editors and macOS.
fn is_hidden_entry(entry: &DirEntry) -> bool {
    let name = entry.file_name().to_string_lossy();
    entry.depth() > 0 && (name.starts_with('.') || name == "__MACOSX")
}

fn list_directory(directory: &Path, max_depth: usize) -> Result<Vec<PathBuf>> {
    let walk = WalkDir::new(directory).max_depth(max_depth).sort_by_file_name().into_iter();
    let mut paths = Vec::new();
    for entry in walk.filter_entry(|entry| !is_hidden_entry(entry)).skip(1) {
        paths.push(entry.map_err(|cause| files::make_file_error("read", directory, cause))?.into_path());
        if paths.len() > MAX_FILE_COUNT {
            bail_invalid!(
                "{} contains over {MAX_FILE_COUNT} files: specify the submissions directory",
                directory.display()
            );
        }
    }
    Ok(paths)
}

/// Lists the kernel files under `directory`, recursively. Fails if there are none.
fn find_kernel_files(directory: &Path) -> Result<Vec<PathBuf>> {
    let mut paths = list_directory(directory, usize::MAX)?;
    paths.retain(|path| path.is_file());
    if paths.is_empty() {
        bail_invalid!("the directory is empty");
    }
    let (kernel_files, other_files): (Vec<_>, Vec<_>) = paths.into_iter().partition(|path| is_kernel(path));
    if kernel_files.is_empty() {
        let examples: Vec<_> = other_files.iter().take(3).map(|path| files::get_file_name(path)).collect();
        bail_invalid!("the directory has no .wgsl or .cu file, only files such as {}", examples.join(", "));
    }
    Ok(kernel_files)
}

impl SubmissionScan {
    /// Scans `paths` for submissions. An explicitly named file is graded regardless of its extension.
    pub fn from_paths(paths: &[PathBuf]) -> Result<Self> {
        let mut submissions = Self::default();
        for path in paths {
            path.metadata().map_err(|cause| files::make_file_error("read", path, cause))?;
            if !path.is_dir() {
                submissions.add_file(path);
                continue;
            }
            for path in list_directory(path, 1)? {
                if path.is_dir() {
                    submissions.add_directory(path);
                } else if path.is_file() && (is_kernel(&path) || is_archive(&path)) {
                    submissions.add_file(&path);
                } else {
                    submissions.ignored_paths.push(path);
                }
            }
        }
        if submissions.entries.is_empty() {
            bail_invalid!("there is no .wgsl or .cu file to grade");
        }
        Ok(submissions)
    }

    fn add_file(&mut self, path: &Path) {
        let missing_source_reason = is_archive(path).then(|| "it is an archive: unpack it".to_owned());
        let name = files::get_file_name(&strip_txt_extension(path).with_extension(""));
        self.entries.push(Submission { path: path.to_owned(), student_name: name, missing_source_reason });
    }

    /// Adds one student's `directory`. It gets an entry even without a kernel, so that the grade table omits no
    /// student.
    fn add_directory(&mut self, directory: PathBuf) {
        let name = files::get_file_name(&directory);
        match find_kernel_files(&directory) {
            Ok(paths) => {
                for path in paths {
                    self.entries.push(Submission { path, student_name: name.clone(), missing_source_reason: None });
                }
            }
            Err(error) => self.entries.push(Submission {
                path: directory,
                student_name: name,
                missing_source_reason: Some(error.to_string()),
            }),
        }
    }
}
