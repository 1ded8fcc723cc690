//! Loads the files that the window opens from the command line, drag and drop, or the file dialog.

use std::path::PathBuf;

use crate::base::{Error, Result};
use crate::course::CoursePage;
use crate::io::files;
use crate::io::images::Image;
use crate::measure::ResultFile;
use crate::session::Session;

/// A file that the window can open.
pub enum Document {
    Image(Image),
    Session(Box<Session>),
    /// A lesson or an exercise.
    CoursePage(CoursePage),
    Kernel(PathBuf, String),
    /// An array file for the selected kernel.
    ArrayFile(PathBuf),
    ResultFiles(Vec<(String, ResultFile)>),
    /// A load failure for one of several files.
    LoadError(Error),
}

impl Document {
    /// Loads each of `paths` according to its extension. Fails only if every file fails to load.
    pub fn load_documents(paths: &[PathBuf]) -> Result<Vec<Self>> {
        let mut documents = Vec::new();
        let mut result_paths = Vec::new();
        for path in paths {
            let document = match files::get_extension(path).as_str() {
                "json" if Session::is_session_file(path) => {
                    Session::from_path(path).map(|session| Self::Session(session.into_portable().into()))
                }
                "json" => {
                    result_paths.push(path.clone());
                    continue;
                }
                "toml" => CoursePage::load_file(path).map(Self::CoursePage),
                extension if crate::launch::KERNEL_FILE_EXTENSIONS.contains(&extension) => {
                    crate::launch::read_source(path, files::read_text).map(|text| Self::Kernel(path.clone(), text))
                }
                "npy" | "npz" => Ok(Self::ArrayFile(path.clone())),
                _ => Image::from_path(path).map(Self::Image),
            };
            documents.push(document.unwrap_or_else(Self::LoadError));
        }
        let (results, errors) = ResultFile::read_files(&result_paths);
        documents.extend(errors.into_iter().map(Self::LoadError));
        if !results.is_empty() {
            documents.push(Self::ResultFiles(results));
        }
        match &documents[..] {
            [Self::LoadError(first_error), ..]
                if documents.iter().all(|document| matches!(document, Self::LoadError(_))) =>
            {
                Err(first_error.clone())
            }
            _ => Ok(documents),
        }
    }
}
