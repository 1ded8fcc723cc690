//! Errors, extents, sizes, parameters, units, cancellation and system memory. Imports no other module.

pub mod cache;
mod cancellation;
pub mod error;
pub mod extent;
pub mod parameters;
pub mod remedy;
pub mod scalar_type;
mod shared_array;
pub mod sizes;
pub mod system_memory;
pub mod table;
pub mod units;

pub use cancellation::CancellationToken;
pub use error::{Diagnostic, Error, Result};
pub use extent::Extent;
pub use shared_array::SharedArray;
