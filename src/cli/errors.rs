//! Formats errors for the terminal, with the flags that resolve them.

use crate::base::Error;
use crate::base::remedy::{Remedy, SHARED_BYTES_PARAMETER};

/// Returns the message of `error`, followed by the flags for its remedies.
pub fn format_error_with_flags(error: &Error) -> String {
    match error {
        Error::MissingParameters(names) => {
            let flags: Vec<_> = names.iter().map(|name| format_flag(&Remedy::Parameter(name.clone()))).collect();
            format!("{error}: give {}", flags.join(" "))
        }
        Error::MissingSetting { remedies, .. } | Error::UnknownLaunch { remedies, .. } if !remedies.is_empty() => {
            let flags: Vec<_> = remedies.iter().map(format_flag).collect();
            format!("{error} ({})", flags.join(", "))
        }
        _ => error.to_string(),
    }
}

fn format_flag(remedy: &Remedy) -> String {
    match remedy {
        Remedy::Adapter => "--adapter NAME".to_owned(),
        Remedy::EntryPoint => "--entry NAME".to_owned(),
        Remedy::Grid => "--groups XxYxZ".to_owned(),
        Remedy::WorkgroupSize => "--workgroup SIZE".to_owned(),
        Remedy::Parameter(name) if name == SHARED_BYTES_PARAMETER => "--shared BYTES".to_owned(),
        Remedy::Parameter(name) => format!("--set {name}=…"),
        Remedy::InputFile(name) => format!("--input {name}=FILE"),
        Remedy::ZeroedArray(name) => format!("--zero {name}"),
    }
}
