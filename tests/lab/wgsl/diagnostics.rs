//! Tests the diagnostics for WGSL kernels that fail to compile.

use gpulab::base::Error;
use gpulab::launch::Kernel;

#[test]
fn common_errors_report_line_types_and_help() {
    for (line, expected_fragments) in [
        ("out[i] = a[i] / i;", &["`/` cannot combine f32 and u32", "`f32("][..]),
        ("out[i] = a[i] * i;", &["`*` cannot combine f32 and u32", "`f32("]),
        ("out[i] = i * 0.5;", &["cannot combine u32 and f32", "`f32("]),
        ("var steps = 4; let span = steps * 0.25;", &["cannot combine i32 and f32", "`var steps = 0.0;`"]),
        ("out[i] = i;", &["f32 is needed", "u32", "`f32(i)`"]),
        ("var sum = 0; sum += a[i];", &["i32", "f32", "`var sum = 0.0;`"]),
        ("var sum = 0; sum += 0.5;", &["`var sum = 0.0;`"]),
        ("var sum = 0; sum = sum + a[i]; out[i] = sum;", &["i32 and f32", "`var sum = 0.0;`"]),
        ("for (var k = 0; k < i; k++) {}", &["i32 and u32", "`var k = 0u;`"]),
        ("if i >= arrayLength(a) { return; }", &["`arrayLength(&a)`"]),
        ("atomicAdd(total, 1u);", &["`&total`"]),
        ("atomicAdd(&total, a[i]);", &["u32 is needed", "`u32(a[i])`"]),
        ("total += 1u;", &["`atomicAdd(&total, value)`"]),
        ("let s = 0.0; s = a[i];", &["`var` instead of `let`"]),
        ("atomicAdd(&out[0], a[i]);", &["no float atomics", "second pass"]),
        ("a[i] = 1.0;", &["`a` is read-only", "read_write"]),
        ("out[i] = a[i] > 0 ? 1.0 : 0.0;", &["`select("]),
        ("float x = 1;", &["`let x = …`"]),
    ] {
        let source = format!(
            "@group(0) @binding(0) var<storage, read> a: array<f32>;
            @group(0) @binding(1) var<storage, read_write> out: array<f32>;
            @group(0) @binding(2) var<storage, read_write> total: atomic<u32>;
            @compute @workgroup_size(64) fn main(@builtin(global_invocation_id) id: vec3u) {{
                let i = id.x;
                {line}
            }}"
        );
        let Err(Error::Shader(diagnostic)) = Kernel::new(&source).check_source() else { panic!("{line} compiled") };
        let message = format!("{}. {}", diagnostic.message, diagnostic.help.as_deref().unwrap_or_default());
        assert!(
            diagnostic.line == 6 && expected_fragments.iter().all(|fragment| message.contains(fragment)),
            "{line}\n{diagnostic:?}"
        );
    }
}

#[test]
fn texture_binding_is_reported_as_unsupported() {
    let source = "@group(0) @binding(0) var photo: texture_2d<f32>;
        @compute @workgroup_size(1) fn main() { _ = textureLoad(photo, vec2u(0), 0); }";
    assert!(Kernel::new(source).check_source().unwrap_err().to_string().contains("texture"));
}
