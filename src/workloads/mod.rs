//! The workload registry. Workload definitions depend on neither wgpu nor egui.

mod array_files;
pub mod builtin;
mod cpu;
mod edge_case;
pub mod exercise;
mod kind;
mod problem;
pub mod random;
pub mod repro_commands;
mod settings;
mod variant;
mod workload;

use std::path::Path;
use std::sync::{Arc, LazyLock};

use crate::base::sizes::ProblemShape;
use crate::base::{Error, Result};
use crate::io::files;
pub use array_files::ArrayOptions;
pub use cpu::{CpuRoutine, CpuVariant, dispatch_simd};
pub use kind::WorkloadKind;
pub use problem::{Problem, Tolerance};
pub use settings::{ResolvedSettings, Settings};
pub use variant::Variant;
pub use workload::{OutputStyle, Workload, WorkloadComparison, WorkloadCost};

/// Returns the built-in workloads, shared by the GUI, the CLI and the tests.
pub fn list_workloads() -> &'static [Arc<Workload>] {
    static REGISTRY: LazyLock<Vec<Arc<Workload>>> = LazyLock::new(|| {
        let workloads = [
            builtin::elementwise::build_saxpy_workload(),
            builtin::elementwise::build_multiply_workload(),
            builtin::elementwise::build_add_workload(),
            builtin::elementwise::build_heavy_workload(),
            builtin::elementwise::build_heavy_every_10_workload(),
            builtin::elementwise::build_idx_add_mul_workload(),
            builtin::elementwise::build_num_add_mul_workload(),
            builtin::locality::build_workload(),
            builtin::min::build_workload(),
            builtin::scan::build_workload(),
            builtin::histogram::build_workload(),
            builtin::transpose::build_workload(),
            builtin::matvec::build_workload(),
            builtin::matmul::build_workload(),
            builtin::sort::build_workload(),
            builtin::floyd::build_workload(),
            builtin::blur::build_workload(),
            builtin::custom::build_workload(),
        ];
        workloads.map(Arc::new).into()
    });
    &REGISTRY
}

/// Returns the workload that is selected at startup.
pub fn get_default_workload() -> &'static Arc<Workload> {
    &list_workloads()[0]
}

/// Returns the workload of the Blur view and the `blur` command.
pub fn get_blur_workload() -> &'static Arc<Workload> {
    list_workloads()
        .iter()
        .find(|workload| workload.size_range.shape == ProblemShape::Image)
        .unwrap_or_else(get_default_workload)
}

/// Returns the workload whose arrays are defined by the user's kernel.
pub fn get_custom_workload() -> &'static Arc<Workload> {
    list_workloads()
        .iter()
        .find(|workload| matches!(workload.kind, WorkloadKind::Custom))
        .unwrap_or_else(get_default_workload)
}

/// Finds the workload or exercise with `id`.
pub fn find_workload(id: &str) -> Result<Arc<Workload>> {
    let find_by_id = |workloads: &'static [Arc<Workload>]| workloads.iter().find(|workload| workload.id == id).cloned();
    find_by_id(list_workloads())
        .or_else(|| find_by_id(exercise::library::list_built_in_exercises()))
        .or_else(|| exercise::library::find_opened_exercise(id))
        .ok_or_else(|| {
            let valid_ids: Vec<_> = list_workloads().iter().map(|workload| workload.id.as_str()).collect();
            Error::InvalidInput(format!(
                "there is no workload `{id}`: choose from {}, or an exercise",
                valid_ids.join(", ")
            ))
        })
}

/// Opens `name` as an exercise if it is a `.toml` path, and otherwise looks it up as an id.
pub fn find_or_open_workload(name: &Path) -> Result<Arc<Workload>> {
    if files::get_extension(name) == "toml" {
        exercise::library::open_exercise_file(name)
    } else {
        find_workload(&name.to_string_lossy())
    }
}
