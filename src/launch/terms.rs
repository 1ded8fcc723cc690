//! The execution model terminology of each kernel language.

use super::Language;

/// Lowercase nouns for user-facing text. Each field is named after the WGSL term.
#[derive(Debug, PartialEq)]
pub struct ExecutionModelTerms {
    pub workgroup: &'static str,
    /// The abbreviation of `workgroup`, for narrow labels.
    pub workgroup_abbreviation: &'static str,
    pub workgroup_size: &'static str,
    pub workgroup_memory: &'static str,
    /// The address space qualifier of `workgroup_memory`.
    pub workgroup_address_space: &'static str,
    pub dispatch: &'static str,
    pub dispatch_plural: &'static str,
}

impl Language {
    pub fn get_terms(self) -> &'static ExecutionModelTerms {
        match self {
            Self::Wgsl => &ExecutionModelTerms {
                workgroup: "workgroup",
                workgroup_abbreviation: "group",
                workgroup_size: "workgroup size",
                workgroup_memory: "workgroup memory",
                workgroup_address_space: "workgroup",
                dispatch: "dispatch",
                dispatch_plural: "dispatches",
            },
            Self::Cuda => &ExecutionModelTerms {
                workgroup: "block",
                workgroup_abbreviation: "block",
                workgroup_size: "block size",
                workgroup_memory: "shared memory",
                workgroup_address_space: "shared",
                dispatch: "launch",
                dispatch_plural: "launches",
            },
        }
    }
}
