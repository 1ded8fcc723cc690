//! Enforces the structure of `src`: the order of its layers, the privacy of `cuda`'s submodules, and unique type names.

mod scanner;

use std::collections::BTreeMap;

use scanner::{FileSummary, scan_source};

/// The directories of `src`, in dependency order: each may refer only to the ones before it. `profile` and `program`
/// are reserved.
const LAYERS: &str =
    "base io plan wgsl cuda launch gpu workloads measure inspect profile program jobs output course session ui cli";
const SOURCE_DIRECTORY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/src");

fn find_layer_index(name: &str) -> Option<usize> {
    LAYERS.split(' ').position(|layer| layer == name)
}

/// Scans every Rust file in the layers. The keys are paths relative to `src`.
fn scan_layers() -> BTreeMap<String, FileSummary> {
    let mut files = BTreeMap::new();
    for entry in walkdir::WalkDir::new(SOURCE_DIRECTORY) {
        let path = entry.unwrap().into_path();
        let name = path.strip_prefix(SOURCE_DIRECTORY).unwrap().to_string_lossy().replace('\\', "/");
        if name.ends_with(".rs") && name.contains('/') {
            let summary = scan_source(&name, &std::fs::read_to_string(&path).unwrap());
            files.insert(name, summary);
        }
    }
    assert!(files.contains_key("cuda/mod.rs"));
    files
}

/// Lists the paths in `summary` that refer to the crate root or to a layer after that of `file_name`, and the
/// attributes that could hide such a reference (`macro_export`, `macro_use` and `path`).
fn list_layer_violations(file_name: &str, summary: &FileSummary) -> Vec<String> {
    let layer_index = find_layer_index(file_name.split('/').next().unwrap());
    let mut violations = Vec::new();
    for (line, path) in &summary.referenced_paths {
        let target_index = path.first().and_then(|layer| find_layer_index(layer));
        if target_index.is_none() || target_index > layer_index {
            violations.push(format!("src/{file_name}:{line}: crate::{}", path.join("::")));
        }
    }
    for (line, attribute) in &summary.attribute_names {
        if ["macro_export", "macro_use", "path"].contains(&attribute.as_str()) {
            violations.push(format!("src/{file_name}:{line}: #[{attribute}]"));
        }
    }
    violations
}

mod no_adapter {
    use super::*;

    #[test]
    fn src_contains_only_crate_roots_and_layers() {
        for entry in std::fs::read_dir(SOURCE_DIRECTORY).unwrap() {
            let name = entry.unwrap().file_name().into_string().unwrap();
            let is_hidden = name.starts_with('.');
            let is_crate_root = ["lib.rs", "main.rs"].contains(&name.as_str());
            assert!(is_hidden || is_crate_root || find_layer_index(&name).is_some(), "src/{name} is not in `LAYERS`");
        }
    }

    #[test]
    fn layers_refer_only_to_earlier_layers() {
        let violations: Vec<_> =
            scan_layers().iter().flat_map(|(name, summary)| list_layer_violations(name, summary)).collect();
        assert!(violations.is_empty(), "these break the order of `LAYERS`:\n{}", violations.join("\n"));
    }

    /// Private submodules limit other layers to the re-exports in `cuda/mod.rs`.
    #[test]
    fn cuda_submodules_are_private() {
        assert_eq!(scan_layers()["cuda/mod.rs"].public_module_names, [""; 0]);
    }

    #[test]
    fn type_names_are_unique() {
        let mut locations = BTreeMap::<String, Vec<String>>::new();
        for (name, summary) in scan_layers() {
            for (line, type_name) in summary.type_names {
                locations.entry(type_name).or_default().push(format!("src/{name}:{line}"));
            }
        }
        locations.retain(|_, declarations| declarations.len() > 1);
        assert!(locations.is_empty(), "these types are declared more than once: {locations:#?}");
    }

    fn list_gpu_file_violations(text: &str) -> Vec<String> {
        list_layer_violations("gpu/engine.rs", &scan_source("gpu/engine.rs", text))
    }

    #[test]
    fn scanner_detects_references_to_later_layers() {
        for (text, expected) in [
            ("use crate::ui::App;", "crate::ui::App"),
            ("use crate::{base::{Error, Result}, ui::{self as window}};", "crate::ui"),
            ("fn f() { crate::ui::run::<u32>(); }", "crate::ui::run"),
            ("use super::super::ui::App;", "crate::ui::App"),
            ("mod tests { use super::super::super::ui; }", "crate::ui"),
            ("mod inner { fn f() {} } use self::super::super::ui;", "crate::ui"),
            ("macro_rules! m { () => { $crate::ui::run() }; }", "crate::ui::run"),
            ("#[serde(with = \"crate::ui::format\")] struct S;", "crate::ui::format"),
            ("const QUOTE: char = '\"'; fn f<'a>(_: &'a crate::ui::App, _: &'a str) { \"\"; }", "crate::ui::App"),
            ("use crate::*;", "crate::"),
            ("use crate as root;", "crate::"),
            ("#[macro_export] macro_rules! m { () => {}; }", "#[macro_export]"),
        ] {
            assert_eq!(
                list_gpu_file_violations(&format!("\n{text}")),
                [format!("src/gpu/engine.rs:2: {expected}")],
                "{text}"
            );
        }
        assert_eq!(list_layer_violations("gpu/mod.rs", &scan_source("gpu/mod.rs", "use super::ui;")).len(), 1);
    }

    #[test]
    fn scanner_accepts_earlier_layers_comments_and_strings() {
        for text in [
            "use crate::{base::Error, gpu::Gpu}; pub(crate) fn f(&self) {} pub(super) struct S;",
            "use super::ui; mod tests { use super::super::*; }",
            "/// See [`crate::ui`].\n/* crate::ui */",
            r###"const TEXTS: [&str; 2] = ["a \" crate::ui", r#"" crate::ui"#];"###,
        ] {
            assert_eq!(list_gpu_file_violations(text), [""; 0], "{text}");
        }
    }

    #[test]
    fn scanner_lists_types_and_public_modules() {
        let text = "pub mod a; pub(crate) mod b; mod c { type A = u8; } struct B; enum C {} trait D { type Item; }
            impl Iterator for B { type Item = u8; fn union(&self) { struct E; } }";
        let summary = scan_source("cuda/mod.rs", text);
        assert_eq!(Vec::from_iter(summary.type_names.iter().map(|(_, name)| name)), ["A", "B", "C", "D", "E"]);
        assert_eq!(summary.public_module_names, ["a", "b"]);
    }
}
