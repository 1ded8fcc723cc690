//! The settings that resolve an error. Error messages name no flag or UI control, since both the CLI and the GUI
//! display them; the CLI appends the flag for each `Remedy`.

use serde::{Deserialize, Serialize};

/// The parameter that holds the size of a CUDA kernel's dynamic shared memory, in bytes.
pub const SHARED_BYTES_PARAMETER: &str = "shared_bytes";

/// A setting that the user can supply to resolve an error.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Remedy {
    Adapter,
    EntryPoint,
    Grid,
    WorkgroupSize,
    /// A value for the named uniform, override or kernel parameter.
    Parameter(String),
    /// A file with the contents of the named array.
    InputFile(String),
    /// Zero as the initial value of the named array.
    ZeroedArray(String),
}
