//! The migration from session format 2 to format 3, which has the same keys.
//!
//! Up to format 2, the argument `begin` of an inherited launch script also set a uniform field named `first`. From
//! format 3 an argument sets only the field of its own name, so this migration renames such fields to `begin`.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::launch::Kernel;
use crate::session::format::{RawSessionRecord, UserKernelRecord};
use crate::session::user_kernel::UserKernel;

const OLD_FIELD: &str = "first";
const NEW_FIELD: &str = "begin";

/// The workload ids and variant ids whose launch scripts passed `begin` in format 2.
const VARIANTS_WITH_BEGIN: [(&[&str], &[&str]); 4] = [
    (
        &["saxpy", "multiply", "add", "heavy", "heavy-every-10", "idx-add-mul", "num-add-mul"],
        &["one-thread", "one-workgroup", "grid-stride"],
    ),
    (&["min"], &["chunks", "coalesced"]),
    (&["sort"], &["merge-pairs"]),
    (&["matmul"], &["tensor-cores"]),
];

/// The keys of `state.experiment.settings` that describe a kernel stored there.
#[derive(Deserialize)]
struct InlineKernelRecord {
    #[serde(rename = "workload")]
    workload_id: String,
    #[serde(rename = "variant")]
    variant_id: String,
    #[serde(rename = "kernel")]
    kernel_source: String,
    #[serde(rename = "knobs")]
    parameters: BTreeMap<String, f64>,
}

pub(super) fn migrate_session(session: &mut RawSessionRecord) {
    for record in &mut session.work.user_kernels {
        migrate_kernel(record);
    }
    if let Some(settings) = session.view_state.pointer_mut("/experiment/settings") {
        migrate_inline_kernel(settings);
    }
}

/// Renames `OLD_FIELD` to `NEW_FIELD` in `record.source` and `record.parameters`. `record.linked_source` is unchanged,
/// so a migrated kernel that is linked to a file is displayed as unsaved.
fn migrate_kernel(record: &mut UserKernelRecord) {
    if !has_begin_argument(&record.variant_path) {
        return;
    }
    let kernel = Kernel::new(&record.source);
    if kernel.inherits_script() && kernel.has_field(OLD_FIELD) && !kernel.has_field(NEW_FIELD) {
        record.source = kernel.rename_field(OLD_FIELD, NEW_FIELD);
        record.parameters = record.parameters.iter().map(|(name, value)| (rename_parameter(name), *value)).collect();
    }
}

fn migrate_inline_kernel(settings: &mut Value) {
    let Ok(InlineKernelRecord { workload_id, variant_id, kernel_source, parameters }) =
        InlineKernelRecord::deserialize(&*settings)
    else {
        return;
    };
    let variant_path = format!("{workload_id}/{variant_id}");
    let mut record =
        UserKernelRecord { variant_path, source: kernel_source, parameters, ..UserKernelRecord::default() };
    migrate_kernel(&mut record);
    settings["kernel"] = json!(record.source);
    settings["knobs"] = json!(record.parameters);
}

/// Returns whether the launch script of the variant that `variant_path` resolves to passed `begin`.
fn has_begin_argument(variant_path: &str) -> bool {
    let user_kernel = UserKernel { variant_path: variant_path.to_owned(), ..UserKernel::default() };
    let (workload, variant_id) = (user_kernel.get_workload(), user_kernel.get_variant_id());
    VARIANTS_WITH_BEGIN.iter().any(|(workload_ids, variant_ids)| {
        workload_ids.contains(&workload.id.as_str()) && variant_ids.contains(&variant_id)
    })
}

/// Maps the parameter `name` from `first` to `begin`, or from `UNIFORM.first` to `UNIFORM.begin`.
fn rename_parameter(name: &str) -> String {
    match name.rsplit_once('.') {
        Some((uniform, OLD_FIELD)) => format!("{uniform}.{NEW_FIELD}"),
        None if name == OLD_FIELD => NEW_FIELD.to_owned(),
        _ => name.to_owned(),
    }
}
