//! Analyses and transformations of naga's IR.

mod rewrite;
pub mod trip_count;

pub use rewrite::{FIRST_FREE_BINDING, LENGTH_VECTOR_COUNT, LENGTHS_BINDING, MAX_BINDINGS, rewrite_shader};
pub use trip_count::{DispatchEnvironment, estimate_trip_count};
