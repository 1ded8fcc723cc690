//! Saves the session in the background. Each change is saved within a second, or the error is recorded.

use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use super::Session;
use crate::base::{Error, Result};
use crate::io::files;

/// Minimum time between save attempts.
const SAVE_INTERVAL: Duration = Duration::from_millis(500);
/// Maximum number of session files in one directory, counting open windows and corrupt files.
const MAX_SESSION_FILES: usize = 100;

/// An exclusive lock on a session file, which prevents other windows from writing to it.
struct SessionFileLock {
    path: PathBuf,
    _lock: File,
}

impl SessionFileLock {
    /// Locks the session file at `path`. Returns `None` if another window holds the lock.
    fn try_acquire_lock(path: &Path) -> Result<Option<Self>> {
        let lock_path = path.with_extension("lock");
        let lock = File::create(&lock_path)
            .map_err(|cause| files::make_file_error("write to", files::get_parent_directory(path), cause))?;
        // Some network file systems do not support locking, so only `WouldBlock` counts as locked.
        let is_locked = matches!(lock.try_lock(), Err(TryLockError::WouldBlock));
        Ok((!is_locked).then(|| Self { path: path.to_owned(), _lock: lock }))
    }
}

/// The result of loading a session directory at startup.
#[derive(Default)]
pub struct RestoredSession {
    /// The most recent session, merged with the work from all other unlocked session files.
    pub session: Option<Session>,
    /// Whether `session` includes work from another session file.
    pub is_merged: bool,
    /// The errors from unreadable session files, which are left unmodified.
    pub errors: Vec<Error>,
}

/// Saves one window's session as it changes.
pub struct Autosave {
    pub directory: PathBuf,
    /// Locks on session files. The first is for the file being written. The remaining files were merged into it, and
    /// are deleted after a successful save.
    file_locks: Vec<SessionFileLock>,
    /// The session as last written to or read from disk.
    saved_session: Option<Session>,
    save_thread: Option<JoinHandle<Result<Session>>>,
    last_attempt_time: Instant,
    last_error: Option<Error>,
}

impl Autosave {
    /// Returns `GPULAB_HOME` if it is set, and otherwise `gpulab` in the platform's data directory.
    pub fn get_default_directory() -> PathBuf {
        let default_directory = || dirs::data_dir().map_or(".gpulab".into(), |data| data.join("gpulab"));
        std::env::var_os("GPULAB_HOME").map_or_else(default_directory, PathBuf::from)
    }

    /// Loads every unlocked session file in `directory`. An unreadable file is never overwritten.
    pub fn open_directory(directory: &Path) -> (Self, RestoredSession) {
        let (mut restored_session, mut file_locks, mut sessions) = (RestoredSession::default(), Vec::new(), Vec::new());
        for path in iter_session_paths(directory).filter(|path| path.exists()) {
            let file_lock = match SessionFileLock::try_acquire_lock(&path) {
                Ok(None) => continue,
                Ok(file_lock) => file_lock,
                // A read-only directory can still be loaded. The first save reports the error.
                Err(_) => None,
            };
            match Session::from_path(&path) {
                Ok(session) => {
                    sessions.push((path.metadata().and_then(|file| file.modified()).ok(), session));
                    file_locks.extend(file_lock);
                }
                Err(error) => {
                    restored_session.errors.push(Error::InvalidInput(format!("{error}. It is left as it is.")))
                }
            }
        }
        let is_only_session = sessions.len() == 1;
        sessions.sort_by_key(|(modified_time, _)| *modified_time);
        if let Some((_, mut latest_session)) = sessions.pop() {
            restored_session.is_merged = sessions.iter().any(|(_, other)| !other.work.is_empty());
            for (_, other) in sessions.into_iter().rev() {
                latest_session.work.merge_work(other.work);
            }
            restored_session.session = Some(latest_session);
        }
        let saved_session = restored_session.session.clone().filter(|_| is_only_session);
        (
            Self {
                directory: directory.to_owned(),
                file_locks,
                saved_session,
                save_thread: None,
                last_attempt_time: Instant::now(),
                last_error: None,
            },
            restored_session,
        )
    }

    /// Returns the error from the last save, or `None` if it succeeded.
    pub fn last_error(&self) -> Option<&Error> {
        self.last_error.as_ref()
    }

    /// Returns whether `session.work` equals the work on disk.
    pub fn is_work_saved(&self, session: &Session) -> bool {
        self.saved_session.as_ref().map_or(session.work.is_empty(), |saved_session| saved_session.work == session.work)
    }

    /// Starts a background save if `session` changed and `SAVE_INTERVAL` has elapsed. Returns the delay until the next
    /// call, or `None` if `session` is saved.
    pub fn poll_save(&mut self, session: &Session) -> Option<Duration> {
        if self.save_thread.as_ref().is_some_and(JoinHandle::is_finished) {
            self.wait_for_save();
        }
        if self.save_thread.is_some() {
            return Some(SAVE_INTERVAL / 2);
        }
        if self.saved_session.as_ref() == Some(session) {
            self.last_error = None;
            return None;
        }
        if self.last_attempt_time.elapsed() >= SAVE_INTERVAL {
            self.start_save(session);
        }
        Some(SAVE_INTERVAL / 2)
    }

    /// Saves `session` and blocks until the write completes.
    pub fn save_session_blocking(&mut self, session: &Session) -> Result<()> {
        self.wait_for_save();
        self.start_save(session);
        self.wait_for_save();
        self.last_error.clone().map_or(Ok(()), Err)
    }

    fn start_save(&mut self, session: &Session) {
        self.last_attempt_time = Instant::now();
        match self.acquire_session_file() {
            Ok(path) => {
                let snapshot = session.clone();
                self.save_thread = Some(std::thread::spawn(move || snapshot.write_file(&path).map(|()| snapshot)));
            }
            Err(error) => self.last_error = Some(error),
        }
    }

    fn acquire_session_file(&mut self) -> Result<PathBuf> {
        files::create_directory(&self.directory)?;
        if let Some(file_lock) = self.file_locks.first() {
            return Ok(file_lock.path.clone());
        }
        for path in iter_session_paths(&self.directory).filter(|path| !path.exists()) {
            if let Some(file_lock) = SessionFileLock::try_acquire_lock(&path)? {
                self.file_locks.push(file_lock);
                return Ok(path);
            }
        }
        Err(files::make_file_error("use", &self.directory, "it holds too many session files"))
    }

    fn wait_for_save(&mut self) {
        let Some(thread) = self.save_thread.take() else { return };
        match thread.join().unwrap_or_else(|_| Err(Error::Internal("saving the session failed".to_owned()))) {
            Ok(session) => {
                (self.saved_session, self.last_error) = (Some(session), None);
                for merged_lock in self.file_locks.drain(1..) {
                    if let Err(cause) = std::fs::remove_file(&merged_lock.path) {
                        log::warn!("{}", files::make_file_error("remove", &merged_lock.path, cause));
                    }
                }
            }
            Err(error) => self.last_error = Some(error),
        }
    }
}

fn iter_session_paths(directory: &Path) -> impl Iterator<Item = PathBuf> {
    files::iter_numbered_paths(directory, "session", "json").take(MAX_SESSION_FILES)
}
