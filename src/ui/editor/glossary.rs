//! Descriptions and CUDA equivalents of WGSL built-ins.

use std::collections::BTreeMap;
use std::sync::LazyLock;

/// Returns the description and CUDA equivalent of `word`.
pub fn find_glossary_entry(word: &str) -> Option<&'static [String; 2]> {
    static GLOSSARY: LazyLock<BTreeMap<String, [String; 2]>> = LazyLock::new(|| {
        let glossary = toml::from_str(include_str!("../../../assets/glossary.toml"));
        glossary.inspect_err(|cause| log::error!("cannot parse glossary.toml: {cause}")).unwrap_or_default()
    });
    GLOSSARY.get(word)
}

#[cfg(test)]
mod tests {
    #[test]
    fn loads_glossary_entries() {
        assert_eq!(super::find_glossary_entry("workgroupBarrier").unwrap()[1], "__syncthreads()");
    }
}
