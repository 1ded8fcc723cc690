//! The built-in workloads, one module each.

pub mod blur;
pub mod custom;
pub mod elementwise;
pub mod filters;
pub mod floyd;
pub mod histogram;
pub mod locality;
pub mod matmul;
pub mod matvec;
pub mod min;
pub mod scan;
pub mod sort;
pub mod transpose;
