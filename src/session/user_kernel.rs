//! A user kernel and the options that the session stores with it.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::work::TextId;
use crate::base::parameters::ParameterValues;
use crate::launch::{Kernel, LaunchOptions};
use crate::workloads::{self, Settings, Workload};

const MAX_NAME_CHARS: usize = 40;

/// A kernel written by the user, with its launch options and file links.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct UserKernel {
    /// The display name, unique within one kernel list.
    pub name: String,
    /// `workload/variant`: the workload that the kernel computes, and the variant whose launch script and parameters it
    /// inherits.
    pub variant_path: String,
    pub source: String,
    /// Whether the Blur view lists the kernel and runs it on the image.
    pub is_filter: bool,
    /// Whether the kernel's curve is omitted from the plot while another variant is selected.
    pub is_hidden: bool,
    /// The values of the kernel's uniforms and overrides.
    pub parameters: ParameterValues,
    /// The entry point of an inferred launch.
    pub entry_point: Option<String>,
    pub workgroup_counts: Option<[u32; 3]>,
    /// The paths of the input files, keyed by array name.
    pub input_paths: BTreeMap<String, String>,
    pub expected_paths: BTreeMap<String, String>,
    /// The path of the source file that the kernel is synchronized with.
    pub linked_path: Option<String>,
    /// The contents of `linked_path` when it was last read or written.
    pub linked_source: Option<String>,
    pub id: TextId,
}

impl UserKernel {
    /// Creates a kernel that replaces the variant in `settings` and copies its launch options.
    pub fn new(name: &str, settings: &Settings, source: &str) -> Self {
        let LaunchOptions { mut parameters, entry_point, workgroup_counts, .. } = settings.launch_options.clone();
        parameters.0.retain(|name, _| settings.get_workload().find_parameter(name).is_err());
        let variant_path = format!("{}/{}", settings.get_workload().id, settings.variant_id);
        Self {
            name: name.to_owned(),
            variant_path,
            source: source.to_owned(),
            parameters,
            entry_point,
            workgroup_counts,
            ..Self::default()
        }
    }

    /// Returns the workload, or `custom` if the stored id is unknown.
    pub fn get_workload(&self) -> Arc<Workload> {
        workloads::find_workload(self.variant_path.split('/').next().unwrap_or_default())
            .unwrap_or_else(|_| workloads::get_custom_workload().clone())
    }

    /// Returns the variant id, or the workload's default variant if the stored id is unknown.
    pub fn get_variant_id(&self) -> &'static str {
        let (workload, stored_id) = (self.get_workload(), self.variant_path.split('/').nth(1));
        workload
            .variants
            .iter()
            .map(|variant| variant.id)
            .find(|id| Some(*id) == stored_id)
            .unwrap_or(workload.default_variant_id)
    }

    /// Returns whether the Blur view lists the kernel.
    pub fn is_image_kernel(&self) -> bool {
        self.is_filter || self.get_workload() == *workloads::get_blur_workload()
    }

    /// Combines `view_settings` with this kernel's stored options. `kernel` is a current or earlier revision of
    /// `source`.
    pub fn build_settings(&self, view_settings: &Settings, kernel: Kernel) -> Settings {
        let mut settings = view_settings.clone();
        if *view_settings.get_workload() != self.get_workload() {
            settings = Settings::new(&self.get_workload());
            settings.launch_options =
                LaunchOptions { parameters: ParameterValues::default(), ..view_settings.launch_options.clone() };
        }
        // The workgroup slider is shared by all kernels, so it overrides a launch inferred from host code only if
        // `workgroup_counts` is set.
        let entry_point = self.entry_point.as_deref();
        if kernel.get_entry_point_workgroup_size(entry_point).is_none()
            && let Some(inferred_workgroup_size) = kernel.get_inferred_workgroup_size(entry_point)
        {
            settings.launch_options.workgroup_size = self
                .workgroup_counts
                .map(|_| settings.launch_options.workgroup_size.unwrap_or(inferred_workgroup_size));
        }
        (settings.user_kernel, settings.user_kernel_name) = (Some(kernel), Some(self.name.clone()));
        (settings.launch_options.entry_point, settings.launch_options.workgroup_counts) =
            (self.entry_point.clone(), self.workgroup_counts);
        settings.variant_id = self.get_variant_id().to_owned();
        settings.launch_options.parameters.0.extend(self.parameters.0.clone());
        settings
    }

    /// Returns whether `source` differs from `linked_source`.
    pub fn is_unsaved(&self) -> bool {
        self.linked_source.as_ref().is_some_and(|saved_source| *saved_source != self.source)
    }

    /// Returns a visible copy with a new `id` and no linked file.
    pub fn clone_detached(&self) -> Self {
        Self { linked_path: None, linked_source: None, is_hidden: false, id: TextId::default(), ..self.clone() }
    }

    /// Returns `name` with whitespace collapsed, truncated to `MAX_NAME_CHARS`. A format 1 kernel has no name, so one
    /// is derived from its variant.
    pub(super) fn normalize_name(&self) -> String {
        let name: String =
            self.name.split_whitespace().collect::<Vec<_>>().join(" ").chars().take(MAX_NAME_CHARS).collect();
        if name.is_empty() { format!("My {}", self.variant_path.rsplit('/').next().unwrap_or_default()) } else { name }
    }

    pub(super) fn is_in_same_list(&self, other: &Self) -> bool {
        self.get_workload() == other.get_workload() || (self.is_image_kernel() && other.is_image_kernel())
    }

    /// Returns whether this kernel equals `other` except for a suffix on its name.
    pub(super) fn is_duplicate_kernel(&self, other: &Self) -> bool {
        self.name.starts_with(&other.normalize_name()) && *self == Self { name: self.name.clone(), ..other.clone() }
    }
}
