//! Tests that the kernels in sessions of earlier formats still run.

use serde_json::{Value, json};

use crate::support::*;
use gpulab::launch::Kernel;
use gpulab::session::{Session, UserKernel};

/// A kernel for `add/one-thread` whose loop starts at the uniform field `first`.
const LEGACY_FIELD_KERNEL: &str = "struct Params { a: u32, first: u32, end: u32 }
    @group(0) @binding(0) var<uniform> params: Params;
    @group(0) @binding(1) var<storage, read> input: array<u32>;
    @group(0) @binding(2) var<storage, read_write> output: array<u32>;
    @compute @workgroup_size(1) fn main() {
        for (var i = params.first; i < params.end; i++) { output[i] = input[i] + params.a; }
    }";

fn load_user_kernels(stored_json: &Value) -> Vec<UserKernel> {
    let directory = TestDirectory::new();
    Session::from_path(&directory.write_file("session.json", stored_json.to_string())).unwrap().work.user_kernels
}

fn build_session_json(format_version: u32, variant_path: &str, source: &str) -> Value {
    let kernel = json!({ "version": variant_path, "text": source, "values": { "first": 1, "params.first": 2 } });
    json!({ "format": format_version, "work": { "edits": [kernel] } })
}

#[test]
fn format_1_user_kernel_migrates_with_legacy_launch_script() {
    let mut stored_json: Value = serde_json::from_str(include_str!("../../fixtures/session-1.json")).unwrap();
    let text = "const TILE = 64u; const QUADS = 16u;
        @compute @workgroup_size(1) fn pad() {} @compute @workgroup_size(1) fn pivot() {}
        @compute @workgroup_size(1) fn pivot_lines() {} @compute @workgroup_size(1) fn rest() {}
        @compute @workgroup_size(1) fn crop() { plain[0] = paths[0].x + params.k + params.tiles; }
        struct Params { k: u32, tiles: u32 }
        @group(0) @binding(0) var<uniform> params: Params;
        @group(0) @binding(1) var<storage, read_write> paths: array<vec4u>;
        @group(0) @binding(2) var<storage, read_write> plain: array<u32>;";
    stored_json["edits"] = json!({ "floyd/blocked": text });
    let directory = TestDirectory::new();
    let session = Session::from_path(&directory.write_file("old.json", stored_json.to_string())).unwrap();
    let migrated_source = &session.work.user_kernels[0].source;
    assert!(migrated_source.starts_with(text));
    directory.write_file("k.wgsl", migrated_source);
    let command_output =
        directory.run_gpulab("run floyd --variant blocked --kernel k.wgsl --size 100").assert_exit_code(1);
    assert!(command_output.stdout.contains("pivot_lines"), "{}", command_output.stdout);
}

mod no_adapter {
    use super::*;

    #[test]
    fn field_first_is_renamed_to_begin_in_formats_1_and_2() {
        let expected_source = LEGACY_FIELD_KERNEL.replace("first", "begin");
        let kernel = load_user_kernels(&build_session_json(2, "add/one-thread", LEGACY_FIELD_KERNEL)).remove(0);
        assert_eq!(kernel.source, expected_source);
        assert!(kernel.parameters.0.keys().eq(["begin", "params.begin"]));

        let mut stored_json: Value = include_str!("../../fixtures/session-1.json").parse().unwrap();
        stored_json["edits"] = json!({ "add/one-thread": LEGACY_FIELD_KERNEL });
        stored_json["experiment"]["settings"]["variant"] = json!("one-thread");
        stored_json["experiment"]["settings"]["kernel"] = json!(LEGACY_FIELD_KERNEL);
        let kernels = load_user_kernels(&stored_json);
        assert!(kernels.iter().map(|kernel| &kernel.source).eq([&expected_source; 2]), "{kernels:?}");

        let settings = kernels[0].build_settings(&create_settings("add", "1000"), Kernel::new(&kernels[0].source));
        assert!(build_plan(&settings, &Default::default()).unwrap().unset_fields.is_empty());
    }

    #[test]
    fn field_first_is_preserved_unless_set_by_inherited_script() {
        let source_with_script =
            format!("{LEGACY_FIELD_KERNEL}\n/* launch\ndispatch(\"main\", 1, #{{ first: 0, end: n }});\n*/");
        let source_with_both_fields = LEGACY_FIELD_KERNEL.replace("end: u32", "begin: u32, end: u32");
        for (format_version, variant_path, source) in [
            (3, "add/one-thread", LEGACY_FIELD_KERNEL),
            (2, "add/per-element", LEGACY_FIELD_KERNEL),
            (2, "add/one-thread", &source_with_script),
            (2, "add/one-thread", &source_with_both_fields),
            (2, "add/one-thread", "struct Params { first: u32"),
        ] {
            let kernel = load_user_kernels(&build_session_json(format_version, variant_path, source)).remove(0);
            assert_eq!(kernel.source, source, "format {format_version}, {variant_path}");
        }
    }
}
