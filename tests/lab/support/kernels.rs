//! Builds and patches kernel sources.

use gpulab::workloads::{self, Settings};

use super::TestDirectory;

pub const BOUNDS_GUARD: &str = "if id.x >= params.n { return; }";

/// Returns a copy of `settings` with `from` replaced by `to` in its kernel source. Panics if `from` is absent.
pub fn patch_kernel(settings: &Settings, from: &str, to: &str) -> Settings {
    let source = settings.get_kernel().unwrap().get_text();
    assert!(source.contains(from), "the kernel source does not contain `{from}`");
    settings.with_user_kernel(&source.replace(from, to))
}

/// Returns the source of a built-in variant with `from` replaced by `to`.
pub fn patch_variant_source(workload: &str, variant: &str, from: &str, to: &str) -> String {
    let settings = Settings::new(&workloads::find_workload(workload).unwrap()).with_variant(variant);
    patch_kernel(&settings, from, to).get_kernel().unwrap().get_text().to_owned()
}

/// Returns WGSL source for the `custom` workload, with `declarations` on lines 6 and 7 and `body` from line 9.
pub fn build_custom_kernel(declarations: [&str; 2], body: &str) -> String {
    let [first_declaration, second_declaration] = declarations;
    format!(
        "override WG: u32 = 64;
struct Params {{ n: u32, round: u32 }}
@group(0) @binding(0) var<uniform> params: Params;
@group(0) @binding(1) var<storage, read> input: array<u32>;
@group(0) @binding(2) var<storage, read_write> output: array<u32>;
{first_declaration}
{second_declaration}
@compute @workgroup_size(WG) fn main(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_index) t: u32) {{
{body}
}}"
    )
}

/// Creates a directory whose `k.wgsl` is a `custom` kernel with the given `body`.
pub fn create_custom_kernel_directory(body: &str) -> TestDirectory {
    TestDirectory::with_file("k.wgsl", build_custom_kernel(["", ""], body))
}
