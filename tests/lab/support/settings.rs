//! Builds settings, launch plans and sessions.

use gpulab::base::Extent;
use gpulab::launch::{ChunkBudget, LaunchPlan};
use gpulab::plan::Capabilities;
use gpulab::session::Session;
use gpulab::workloads::{self, Settings};

pub fn create_settings(workload: &str, size: &str) -> Settings {
    Settings::new(&workloads::find_workload(workload).unwrap()).with_size(size.parse::<Extent>().unwrap())
}

/// Returns default settings for every GPU variant of every workload.
pub fn list_variant_settings() -> impl Iterator<Item = Settings> {
    workloads::list_workloads()
        .iter()
        .flat_map(|workload| workload.variants.iter().map(|variant| Settings::new(workload).with_variant(variant.id)))
}

pub fn format_variant_name(settings: &Settings) -> String {
    format!("{} {}", settings.get_workload().id, settings.variant_id)
}

pub fn disable_guard(settings: Settings) -> Settings {
    settings.clone_and_modify(|settings| settings.launch_options.is_guard_enabled = false)
}

pub fn build_plan(settings: &Settings, capabilities: &Capabilities) -> gpulab::base::Result<LaunchPlan> {
    settings.resolve_defaults(capabilities).build_plan(capabilities, ChunkBudget::UNLIMITED)
}

/// Creates a session for `workload` at `size` with the workgroup plot, which is fast to measure.
pub fn create_session(workload: &str, size: &str) -> Session {
    let mut session = Session::default();
    session.view_state.experiment.settings = create_settings(workload, size);
    session.view_state.experiment.plot = "workgroup".to_owned().into();
    session
}
