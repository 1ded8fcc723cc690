//! The state that persists between runs: the user's work and, separately, the view state.

mod autosave;
mod file;
mod format;
mod migrations;
mod user_kernel;
mod view_state;
mod work;

use crate::workloads::Settings;
pub use autosave::Autosave;
pub use user_kernel::UserKernel;
use view_state::ViewState;
pub use view_state::{Theme, View};
use work::UserWork;
pub use work::{NotebookEntry, PinnedCurve, TextId};

/// The id of the Blur view's kernel list. Other lists use their workload's id.
const IMAGE_LIST_ID: &str = "photo";

/// All state that persists between runs.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Session {
    pub work: UserWork,
    pub view_state: ViewState,
}

// The Blur view has its own settings and kernel list. All other views share the Bench view's settings and kernel list.
impl Session {
    /// Returns the settings of the active view.
    pub fn get_active_settings(&self) -> &Settings {
        if self.view_state.active_view == View::Blur {
            &self.view_state.blur_settings
        } else {
            &self.view_state.experiment.settings
        }
    }

    /// Returns the settings of the active view, mutably.
    pub fn get_active_settings_mut(&mut self) -> &mut Settings {
        if self.view_state.active_view == View::Blur {
            &mut self.view_state.blur_settings
        } else {
            &mut self.view_state.experiment.settings
        }
    }

    /// Returns the key under which the active kernel list's selection is stored.
    fn get_active_list_id(&self) -> &str {
        if self.view_state.active_view == View::Blur {
            IMAGE_LIST_ID
        } else {
            &self.get_active_settings().get_workload().id
        }
    }

    /// Returns whether `user_kernel` belongs in the active view's kernel list.
    pub fn is_in_active_list(&self, user_kernel: &UserKernel) -> bool {
        if self.view_state.active_view == View::Blur {
            user_kernel.is_image_kernel()
        } else {
            user_kernel.get_workload() == *self.get_active_settings().get_workload()
        }
    }

    /// Iterates over the user kernels in the active view's list.
    pub fn iter_listed_kernels(&self) -> impl Iterator<Item = &UserKernel> {
        self.work.user_kernels.iter().filter(|user_kernel| self.is_in_active_list(user_kernel))
    }

    /// Returns the selected user kernel, or `None` if a built-in variant is selected.
    pub fn get_selected_kernel(&self) -> Option<&UserKernel> {
        let name = self.view_state.selected_kernels.get(self.get_active_list_id())?;
        self.iter_listed_kernels().find(|user_kernel| user_kernel.name == *name)
    }

    /// Returns the selected user kernel, mutably.
    pub fn get_selected_kernel_mut(&mut self) -> Option<&mut UserKernel> {
        self.find_kernel_mut(self.get_selected_kernel()?.id)
    }

    /// Returns the user kernel with `id` from any list, mutably.
    pub fn find_kernel_mut(&mut self, id: TextId) -> Option<&mut UserKernel> {
        self.work.user_kernels.iter_mut().find(|user_kernel| user_kernel.id.0 == id.0)
    }

    /// Selects the user kernel with `id`, if it is in the active list.
    pub fn select_user_kernel(&mut self, id: TextId) {
        let Some(user_kernel) = self.iter_listed_kernels().find(|user_kernel| user_kernel.id.0 == id.0).cloned() else {
            return;
        };
        if user_kernel.get_workload() == *self.get_active_settings().get_workload() {
            self.get_active_settings_mut().select_variant(user_kernel.get_variant_id());
        }
        self.view_state.selected_kernels.insert(self.get_active_list_id().to_owned(), user_kernel.name);
    }

    /// Selects the built-in variant `id`.
    pub fn select_builtin_variant(&mut self, id: &str) {
        let list_id = self.get_active_list_id().to_owned();
        self.view_state.selected_kernels.remove(&list_id);
        self.get_active_settings_mut().select_variant(id);
    }

    /// Adds `user_kernel`, and selects it if it belongs in the active list.
    pub fn add_user_kernel(&mut self, user_kernel: UserKernel) {
        self.work.store_exercise(&user_kernel.get_workload());
        let index = self.work.add_user_kernel(user_kernel);
        self.select_user_kernel(self.work.user_kernels[index].id);
    }

    /// Renames the kernel with `id` and updates the selections that refer to it. A duplicate `name` gets a numeric
    /// suffix.
    pub fn rename_user_kernel(&mut self, id: TextId, name: &str) {
        let Some(original_kernel) = self.find_kernel_mut(id).cloned() else { return };
        let name = self.work.make_unique_name(&UserKernel { name: name.to_owned(), ..original_kernel.clone() });
        for (list_id, selected_name) in &mut self.view_state.selected_kernels {
            if *selected_name == original_kernel.name
                && (*list_id == original_kernel.get_workload().id
                    || (list_id == IMAGE_LIST_ID && original_kernel.is_image_kernel()))
            {
                selected_name.clone_from(&name);
            }
        }
        if let Some(user_kernel) = self.find_kernel_mut(id) {
            user_kernel.name = name;
        }
    }

    /// Removes and returns the user kernel with `id`.
    pub fn remove_user_kernel(&mut self, id: TextId) -> Option<UserKernel> {
        let index = self.work.user_kernels.iter().position(|user_kernel| user_kernel.id.0 == id.0)?;
        Some(self.work.user_kernels.remove(index))
    }
}
