//! Compares outputs with their references, and diagnoses mismatches.

mod compare;
mod diagnosis;
mod excerpt;
mod reference;
mod shrink;
mod summary;
pub mod verify;

pub use compare::ValidationResult;
pub use diagnosis::{Diagnosis, ElementSample};
pub use excerpt::{ExcerptWord, OutputExcerpt, RedzoneContents, WordStatus};
pub use reference::ReferenceCache;
pub use shrink::{find_smallest_failing_size, search_failing_size};
pub use summary::{build_mismatch_table, summarize_validation};
pub use verify::{list_boundary_sizes, list_test_cases, verify_variant};
