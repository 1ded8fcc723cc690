//! The serialized types of a session file. Their JSON keys and values must not change, which
//! `tests/fixtures/session-*.json` verify.

/// Declares the serialized counterpart of a fieldless model enum, and the conversions in both directions.
macro_rules! define_enum_record {
    ($(#[$attribute:meta])* $record:ident for $model:ident { $($stored:ident => $variant:ident),+ $(,)? }) => {
        #[derive(serde::Serialize, serde::Deserialize)]
        $(#[$attribute])*
        pub(super) enum $record { $($stored),+ }

        impl From<$model> for $record {
            fn from(value: $model) -> Self {
                match value { $($model::$variant => Self::$stored),+ }
            }
        }

        impl From<$record> for $model {
            fn from(record: $record) -> Self {
                match record { $($record::$stored => Self::$variant),+ }
            }
        }
    };
}

mod figure;
mod settings;
mod view_state;
mod work;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Session;
use view_state::ViewStateRecord;
pub(super) use view_state::restore_view_state;
pub(super) use work::{NotebookEntryRecord, PinnedCurveRecord, UserKernelRecord, WorkRecord};

/// The value of the key `format` in the session files that this release writes.
pub(super) const CURRENT_FORMAT: u32 = 3;

/// The top-level object of a session file, for serialization.
#[derive(Serialize)]
pub(super) struct SessionRecord {
    #[serde(rename = "format")]
    format_version: u32,
    work: WorkRecord,
    #[serde(rename = "state")]
    view_state: ViewStateRecord,
}

impl From<&Session> for SessionRecord {
    fn from(Session { work, view_state }: &Session) -> Self {
        Self { format_version: CURRENT_FORMAT, work: work.into(), view_state: view_state.into() }
    }
}

/// The top-level object of a session file, for deserialization. `view_state` is untyped JSON, so that an invalid
/// control value cannot prevent `work` from loading.
#[derive(Deserialize)]
pub(super) struct RawSessionRecord {
    pub work: WorkRecord,
    #[serde(default)]
    #[serde(rename = "state")]
    pub view_state: Value,
}

/// Converts each of `items` between its model type and its serialized type.
fn convert_items<T, U: From<T>>(items: impl IntoIterator<Item = T>) -> Vec<U> {
    items.into_iter().map(U::from).collect()
}
