//! Assigns input and expected-output files to the arrays of a user kernel.

use std::path::Path;

use super::kernel_files::format_absolute_path;
use super::state::AppState;
use crate::base::Result;
use crate::base::error::bail_invalid;
use crate::io::files;
use crate::plan::ArrayOverrides;
use crate::session::{TextId, UserKernel, View};

/// Identifies the input file or expected-output file of one kernel array.
#[derive(Clone)]
pub struct ArrayFileSlot {
    pub kernel_id: TextId,
    pub array_name: String,
    /// True for the expected output, false for the input.
    pub is_expected_output: bool,
}

impl ArrayFileSlot {
    /// Returns the path that `user_kernel` assigns to this slot.
    pub fn get_path<'a>(&self, user_kernel: &'a UserKernel) -> Option<&'a String> {
        let files = if self.is_expected_output { &user_kernel.expected_paths } else { &user_kernel.input_paths };
        files.get(&self.array_name)
    }
}

impl AppState {
    /// Lists the file slots of the selected kernel: inputs first, then outputs.
    pub(crate) fn list_array_slots(&self) -> Vec<ArrayFileSlot> {
        let settings = self.get_control_settings();
        let accepts_files =
            settings.get_workload().has_kernel_defined_arrays() && self.session.view_state.active_view != View::Blur;
        let Some(user_kernel) = self.session.get_selected_kernel().filter(|_| accepts_files) else { return Vec::new() };
        let parameters = settings.get_signature().map(|signature| signature.parameters).unwrap_or_default();
        let make_slot = |array: &str, is_expected_output| ArrayFileSlot {
            kernel_id: user_kernel.id,
            array_name: array.to_owned(),
            is_expected_output,
        };
        let inputs = parameters
            .iter()
            .filter(|array| array.is_input(&ArrayOverrides::default()))
            .map(|array| make_slot(&array.name, false));
        let mut slots: Vec<_> = inputs
            .chain(parameters.iter().filter(|array| array.is_stored).map(|array| make_slot(&array.name, true)))
            .collect();
        // Keep slots for files whose array was renamed, so that the user can clear them.
        for (files, is_expected_output) in [(&user_kernel.input_paths, false), (&user_kernel.expected_paths, true)] {
            for name in files.keys() {
                if !slots.iter().any(|slot| slot.array_name == *name && slot.is_expected_output == is_expected_output) {
                    slots.push(make_slot(name, is_expected_output));
                }
            }
        }
        slots
    }

    /// Assigns `path` to `slot`, or clears it if `path` is `None`. Reruns the selected kernel if it has already run.
    pub(crate) fn set_array_file(&mut self, slot: &ArrayFileSlot, path: Option<&Path>) {
        let Some(user_kernel) = self.session.find_kernel_mut(slot.kernel_id) else { return };
        let files =
            if slot.is_expected_output { &mut user_kernel.expected_paths } else { &mut user_kernel.input_paths };
        match path {
            Some(path) => files.insert(slot.array_name.clone(), format_absolute_path(path)),
            None => files.remove(&slot.array_name),
        };
        let was_submitted = self.submitted_kernels.remove(&slot.kernel_id.0).is_some();
        if was_submitted
            && self.session.get_selected_kernel().is_some_and(|user_kernel| user_kernel.id.0 == slot.kernel_id.0)
        {
            self.run_user_kernel();
        }
    }

    /// Assigns `path` to the first empty slot of the selected kernel.
    pub(crate) fn assign_array_file(&mut self, path: &Path) -> Result<()> {
        let empty_slot = self.list_array_slots().into_iter().find(|slot| {
            self.session.get_selected_kernel().is_some_and(|user_kernel| slot.get_path(user_kernel).is_none())
        });
        let Some(slot) = empty_slot else {
            bail_invalid!(
                "{} needs a kernel of your own, on `custom`, with an array that has no file yet",
                files::get_file_name(path)
            );
        };
        self.set_array_file(&slot, Some(path));
        Ok(())
    }
}
