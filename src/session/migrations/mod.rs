//! Migrations that convert a session file of an earlier format to the current format.

mod format_1;
mod format_2;

use super::format::RawSessionRecord;
use crate::base::Result;
use crate::io::files::JsonFile;

/// Parses `json` according to its format version, and applies every migration from that version onward.
pub(super) fn parse_and_migrate_session(json: &JsonFile) -> Result<RawSessionRecord> {
    let mut session = if json.format_version <= 1 { format_1::migrate_session(json.parse()?) } else { json.parse()? };
    if json.format_version <= 2 {
        format_2::migrate_session(&mut session);
    }
    Ok(session)
}
