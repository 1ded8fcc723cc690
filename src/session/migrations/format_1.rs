//! Session format 1, and its migration to format 2.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Map, Value};

use crate::measure::Measurement;
use crate::output::experiment::Experiment;
use crate::session::format::{NotebookEntryRecord, PinnedCurveRecord, RawSessionRecord, UserKernelRecord, WorkRecord};
use crate::wgsl::wgsl;
use crate::workloads::repro_commands::ReproCommands;
use crate::workloads::{self, Settings};

/// The lessons whose choices format 1 numbered in reverse order, each with its choice count.
const REVERSED_CHOICES: [(&str, usize); 7] = [
    ("banks", 3),
    ("one-thread", 3),
    ("timing", 3),
    ("coalescing", 2),
    ("merge-sort", 2),
    ("transfers", 2),
    ("scan", 2),
];

/// Launch scripts to append to the user kernels of these variants. A format 1 kernel has no script, and the variant's
/// current script is incompatible with it.
const LAUNCH_SCRIPTS: [(&str, &str); 3] = [
    ("floyd/blocked", wgsl!("runtime/format_1/blocked")),
    ("matmul/register-tiles", wgsl!("runtime/format_1/register_tiles")),
    ("matmul/tensor-cores", wgsl!("runtime/format_1/tensor_cores")),
];

/// A format 1 session: the user's work and the view state in one object, with at most one user kernel per variant.
#[derive(Deserialize)]
pub(super) struct SessionFormat1 {
    /// Kernel sources, keyed by `workload/variant`.
    #[serde(rename = "edits")]
    kernel_sources: BTreeMap<String, String>,
    notebook: Vec<NotebookEntryRecord>,
    #[serde(rename = "pins")]
    pinned_curves: Vec<PinnedCurveRecord>,
    predictions: BTreeMap<String, usize>,
    #[serde(flatten)]
    view_state: Map<String, Value>,
}

pub(super) fn migrate_session(session: SessionFormat1) -> RawSessionRecord {
    let SessionFormat1 { kernel_sources, notebook, mut pinned_curves, mut predictions, view_state } = session;
    for (lesson_id, choice_count) in REVERSED_CHOICES {
        if let Some(choice) = predictions.get_mut(lesson_id).filter(|choice| (1..=choice_count).contains(*choice)) {
            *choice = choice_count + 1 - *choice;
        }
    }
    for pinned_curve in &mut pinned_curves {
        pinned_curve.repro_commands = rebuild_repro_commands(pinned_curve).unwrap_or_default().into();
    }
    let user_kernels =
        kernel_sources.into_iter().map(|(variant_path, source)| migrate_kernel(variant_path, source)).collect();
    RawSessionRecord {
        work: WorkRecord { user_kernels, notebook, pinned_curves, predictions, ..WorkRecord::default() },
        view_state: view_state.into(),
    }
}

fn migrate_kernel(variant_path: String, source: String) -> UserKernelRecord {
    let migrated_source = match LAUNCH_SCRIPTS.iter().find(|(path, _)| *path == variant_path) {
        Some((_, launch_script)) => format!("{source}\n{launch_script}"),
        None => source,
    };
    UserKernelRecord { variant_path, source: migrated_source, ..UserKernelRecord::default() }
}

/// Rebuilds the commands for `pinned_curve`, which format 1 did not store. The first GPU measurement supplies the
/// settings.
fn rebuild_repro_commands(pinned_curve: &PinnedCurveRecord) -> Option<ReproCommands> {
    let measurement = pinned_curve.measurements.iter().cloned().map(Measurement::from).find(Measurement::is_gpu)?;
    let mut experiment = Experiment::new(&workloads::find_workload(&measurement.workload).ok()?);
    experiment.plot = pinned_curve.plot_name.clone().into();
    let Settings { problem, variant_id: variant, launch_options: launch, .. } = &mut experiment.settings;
    variant.clone_from(&measurement.variant);
    problem.size = measurement.size;
    problem.seed = measurement.seed;
    launch.workgroup_size = measurement.workgroup_size;
    launch.is_guard_enabled = measurement.has_guard;
    launch.is_redzone_disabled = measurement.no_redzone;
    for (name, value) in &measurement.parameters.0 {
        experiment.settings = experiment.settings.with_parameter(name, *value);
    }
    experiment.validate_options().ok()?;
    Some(experiment.build_repro_commands("pinned"))
}
