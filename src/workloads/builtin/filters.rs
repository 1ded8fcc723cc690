//! Starter kernels for image filters. They run as the `custom` workload with the image as input.

use crate::wgsl::wgsl;

/// A filter kernel, with the name and initial value of its uniform.
pub struct FilterTemplate {
    pub name: &'static str,
    pub source: &'static str,
    pub initial_uniform: (&'static str, f64),
}

/// The filter templates, in order of increasing complexity.
pub const FILTERS: [FilterTemplate; 3] = [
    FilterTemplate {
        name: "Greyscale",
        source: wgsl!("workloads/filters/greyscale", "workloads/filters/image"),
        initial_uniform: ("colour", 0.0),
    },
    FilterTemplate {
        name: "Box blur",
        source: wgsl!("workloads/filters/box", "workloads/filters/image"),
        initial_uniform: ("radius", 4.0),
    },
    FilterTemplate {
        name: "Sobel edges",
        source: wgsl!("workloads/filters/sobel", "workloads/filters/image"),
        initial_uniform: ("gain", 1.5),
    },
];
