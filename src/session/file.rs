//! Reads and writes session files.

use std::path::Path;

use super::format::{self, CURRENT_FORMAT, RawSessionRecord, SessionRecord};
use super::user_kernel::UserKernel;
use super::work::UserWork;
use super::{Session, migrations};
use crate::base::{Result, units};
use crate::io::files;
use crate::workloads::exercise;

/// Maximum size of a session file. It applies to both loading and saving.
const MAX_SESSION_BYTES: u64 = 1 << 30;

impl Session {
    /// Returns whether the JSON file at `path` is a session rather than a result file. Searches for key names, so that
    /// a truncated file is classified too.
    pub fn is_session_file(path: &Path) -> bool {
        let is_session = |text: String| {
            ["\"work\"", "\"experiment\""].iter().any(|key| text.contains(key)) || !text.contains("\"adapter\"")
        };
        files::read_bounded_text(path, MAX_SESSION_BYTES).is_ok_and(is_session)
    }

    /// Reads the session at `path`, in any released format.
    pub fn from_path(path: &Path) -> Result<Self> {
        let json = files::JsonFile::read_file(path, "session", CURRENT_FORMAT, MAX_SESSION_BYTES)?;
        let RawSessionRecord { work, view_state: state } = migrations::parse_and_migrate_session(&json)?;
        let mut work = UserWork::from(work);
        // Register exercises first, so that user kernels can resolve their workloads. The kernels are kept even if an
        // exercise fails to load.
        let mut errors = Vec::new();
        for (name, text) in &work.exercises {
            if let Err(error) = exercise::library::load_exercise(name, text) {
                errors.push(error);
            }
        }
        for user_kernel in std::mem::take(&mut work.user_kernels) {
            work.add_user_kernel(user_kernel);
        }
        let mut view_state = format::restore_view_state(&state);
        view_state.restore_errors.extend(errors);
        // View settings are measured automatically, so move any kernel stored in them to `work.user_kernels`, which
        // never run on load.
        for settings in [&mut view_state.experiment.settings, &mut view_state.blur_settings] {
            if let Some(kernel) = settings.user_kernel.take() {
                work.merge_work(UserWork {
                    user_kernels: vec![UserKernel::new("", settings, kernel.get_text())],
                    ..UserWork::default()
                });
            }
        }
        Ok(Self { work, view_state })
    }

    /// Writes the session to `path`. Fails if it exceeds `MAX_SESSION_BYTES`, because it could not be loaded again.
    pub fn write_file(&self, path: &Path) -> Result<()> {
        let json = serde_json::to_vec(&SessionRecord::from(self));
        let json = json.map_err(|cause| files::make_file_error("write", path, cause))?;
        if json.len() as u64 > MAX_SESSION_BYTES {
            let cause = format!(
                "a session holds at most {}: remove figures from the notebook",
                units::format_bytes(MAX_SESSION_BYTES)
            );
            return Err(files::make_file_error("write", path, cause));
        }
        files::write_file_atomically(path, json)
    }

    /// Removes all local file links, so that the session can be shared with another machine.
    pub fn into_portable(mut self) -> Self {
        for user_kernel in &mut self.work.user_kernels {
            user_kernel.linked_path = None;
            user_kernel.linked_source = None;
            user_kernel.input_paths.clear();
            user_kernel.expected_paths.clear();
        }
        self
    }
}
