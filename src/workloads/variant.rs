//! A GPU variant of a workload: its kernel source and its documentation.

use crate::base::parameters::ParameterSpec;
use crate::launch::{Kernel, Language};
use crate::plan::ThreadMapping;
use crate::wgsl::wgsl;

/// One GPU implementation of a workload. Its source defines how it is launched.
pub struct Variant {
    pub id: &'static str,
    pub title: &'static str,
    pub rationale: &'static str,
    pub kernel: Kernel,
    /// The CUDA C equivalent of `kernel`.
    pub cuda_kernel: Option<Kernel>,
    /// Explains why the kernel has no adjustable `WG`.
    pub fixed_workgroup_reason: Option<&'static str>,
    /// Explains why the kernel has no guard that can be disabled.
    pub no_guard_reason: Option<&'static str>,
    /// Parameters that affect the launch but not the problem.
    pub parameters: Vec<ParameterSpec>,
    /// Returns the mapping from threads to output elements for a row width.
    pub get_thread_mapping: fn(u32) -> ThreadMapping,
    /// Whether `--variant best` measures this variant.
    pub is_best_candidate: bool,
    pub is_intentionally_incorrect: bool,
}

impl Variant {
    pub(super) fn new(id: &'static str, title: &'static str, source: &str) -> Self {
        Self {
            id,
            title,
            rationale: "",
            kernel: Kernel::new(&[source, wgsl!("common/params")].join("\n")),
            cuda_kernel: None,
            fixed_workgroup_reason: None,
            no_guard_reason: None,
            parameters: Vec::new(),
            get_thread_mapping: |_| ThreadMapping::Shared,
            is_best_candidate: false,
            is_intentionally_incorrect: false,
        }
    }

    /// Returns the kernel in `language`, falling back to WGSL.
    pub fn get_kernel(&self, language: Language) -> &Kernel {
        self.cuda_kernel.as_ref().filter(|_| language == Language::Cuda).unwrap_or(&self.kernel)
    }

    pub(super) fn with_cuda_kernel(self, source: &str) -> Self {
        Self { cuda_kernel: Some(Kernel::new(source)), ..self }
    }

    pub(super) fn with_rationale(self, rationale: &'static str) -> Self {
        Self { rationale, ..self }
    }

    pub(super) fn with_fixed_workgroup_reason(self, reason: &'static str) -> Self {
        Self { fixed_workgroup_reason: Some(reason), ..self }
    }

    pub(super) fn with_no_guard_reason(self, reason: &'static str) -> Self {
        Self { no_guard_reason: Some(reason), ..self }
    }

    pub(super) fn with_parameters(self, parameters: impl Into<Vec<ParameterSpec>>) -> Self {
        Self { parameters: parameters.into(), ..self }
    }

    pub(super) fn with_thread_mapping(self, thread_mapping: fn(u32) -> ThreadMapping) -> Self {
        Self { get_thread_mapping: thread_mapping, ..self }
    }

    pub(super) fn into_best_candidate(self) -> Self {
        Self { is_best_candidate: true, ..self }
    }

    pub(super) fn into_intentionally_incorrect(self) -> Self {
        Self { is_intentionally_incorrect: true, ..self }
    }
}

/// Expands to the source of a CUDA file under `shaders/`.
macro_rules! include_cuda {
    ($($path:expr),*) => { include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/shaders/", $($path,)* ".cu")) };
}

pub(super) use include_cuda;
