//! User kernel files: opening, saving and watching for changes by an external editor.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use super::state::AppState;
use crate::base::Result;
use crate::io::files;
use crate::launch::{Kernel, Language};
use crate::session::{TextId, UserKernel, View};
use crate::workloads::{self, Settings};

/// Formats `path` as the absolute path string that a session stores.
pub fn format_absolute_path(path: &Path) -> String {
    std::path::absolute(path).as_deref().unwrap_or(path).display().to_string()
}

impl AppState {
    /// Adds the file at `path` as a watched user kernel. The kernel is assigned to the current workload if its array
    /// names match the workload's, and to `custom` otherwise.
    pub(crate) fn open_kernel_file(&mut self, path: &Path, text: &str) {
        let is_blur_view = self.session.view_state.active_view == View::Blur;
        if !is_blur_view {
            self.session.view_state.active_view = View::Bench;
        }
        let file = Some(format_absolute_path(path));
        let existing_id = self
            .session
            .iter_listed_kernels()
            .find(|user_kernel| user_kernel.linked_path == file)
            .map(|user_kernel| user_kernel.id);
        if let Some(id) = existing_id {
            return self.session.select_user_kernel(id);
        }
        let active_settings = self.session.get_active_settings().clone();
        let workload_arrays = active_settings.get_kernel().map(Kernel::list_array_names).unwrap_or_default();
        let kernel = Kernel::new(text);
        let kernel_arrays = kernel.list_array_names();
        let matches_workload = kernel_arrays.iter().all(|name| workload_arrays.contains(name))
            || workload_arrays.iter().all(|name| kernel_arrays.contains(name));
        let matches_workload =
            matches_workload && !(kernel_arrays.is_empty() && kernel.detect_language() == Language::Cuda);
        // In the Blur view, only a kernel with a launch script is treated as a blur.
        let matches_workload = matches_workload && (!is_blur_view || kernel.has_script());
        let settings = if matches_workload { active_settings } else { Settings::new(workloads::get_custom_workload()) };
        if !is_blur_view {
            *self.session.get_active_settings_mut() = settings.clone();
        }
        self.notifications.notify_info(match settings.get_workload() {
            workload if !workload.has_reference() => "It runs as a kernel of your own, with no reference.".to_owned(),
            workload => {
                format!("It is checked as {}. If it computes something else, choose Move to in its menu.", workload.id)
            }
        });
        let mut user_kernel = UserKernel::new(&files::get_file_name(&path.with_extension("")), &settings, text);
        if kernel.detect_language() == Language::Cuda
            && !kernel.has_script()
            && let [first_entry_point, _, ..] = &kernel.list_entry_point_names()[..]
        {
            user_kernel.entry_point = Some(first_entry_point.clone());
        }
        self.session.add_user_kernel(UserKernel {
            linked_path: file,
            linked_source: Some(text.to_owned()),
            is_filter: is_blur_view && !matches_workload,
            ..user_kernel
        });
    }

    /// Links the kernel `id` to `path`, to which `text` has been written.
    pub(crate) fn link_kernel_file(&mut self, id: TextId, path: &Path, text: String) {
        if let Some(user_kernel) = self.session.find_kernel_mut(id) {
            (user_kernel.linked_path, user_kernel.linked_source) = (Some(format_absolute_path(path)), Some(text));
        }
    }

    /// Writes `user_kernel` to its linked file, or to a new file under the autosave directory. Returns the absolute
    /// path.
    pub(crate) fn write_kernel_file(&mut self, user_kernel: &UserKernel) -> Result<PathBuf> {
        let path = match &user_kernel.linked_path {
            Some(file) => PathBuf::from(file),
            None => {
                let kernel_directory = self.autosave.as_ref().map(|autosave| autosave.directory.join("kernels"));
                let directory = kernel_directory.unwrap_or_else(std::env::temp_dir);
                files::create_directory(&directory)?;
                files::find_unused_path(
                    &directory,
                    &files::to_file_stem(&user_kernel.name),
                    Kernel::new(&user_kernel.source).detect_language().get_extension(),
                )?
            }
        };
        crate::launch::write_source(&path, &user_kernel.source)?;
        self.link_kernel_file(user_kernel.id, &path, user_kernel.source.clone());
        Ok(format_absolute_path(&path).into())
    }
}

/// Reloads user kernels whose linked files were modified externally.
#[derive(Default)]
pub struct KernelFileWatcher {
    /// The last observed modification time of each linked file, keyed by kernel id.
    modification_times: HashMap<u64, SystemTime>,
}

impl KernelFileWatcher {
    pub fn poll_files(&mut self, context: &egui::Context, app_state: &mut AppState) {
        let mut conflict_copies = Vec::new();
        for user_kernel in &mut app_state.session.work.user_kernels {
            let Some(path) = user_kernel.linked_path.as_deref().map(Path::new) else { continue };
            context.request_repaint_after(Duration::from_millis(700));
            // An editor may briefly remove the file while saving.
            let Ok(modified_time) = path.metadata().and_then(|file| file.modified()) else { continue };
            let previous_modified_time = self.modification_times.insert(user_kernel.id.0, modified_time);
            if previous_modified_time == Some(modified_time) {
                continue;
            }
            let Some(text) =
                app_state.notifications.unwrap_or_notify(crate::launch::read_source(path, files::read_text))
            else {
                continue;
            };
            if user_kernel.linked_source.as_ref() == Some(&text) {
                continue;
            }
            if user_kernel.is_unsaved() && user_kernel.source != text {
                conflict_copies.push(user_kernel.clone_detached());
            }
            (user_kernel.source, user_kernel.linked_source) = (text.clone(), Some(text));
        }
        for copy in conflict_copies {
            app_state
                .notifications
                .notify_info(format!("The file of “{}” changed. What you typed here is kept as a copy.", copy.name));
            app_state.session.add_user_kernel(copy);
        }
    }
}
