//! The reserved names that pass the workgroup size and bounds check settings to a kernel: overrides in WGSL, macros in
//! CUDA.

/// The workgroup size along x.
pub const WG: &str = "WG";
/// The workgroup size along y.
pub const WG_Y: &str = "WG_Y";
/// Whether the kernel's bounds check is enabled.
pub const GUARD: &str = "GUARD";
