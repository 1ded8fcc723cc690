//! Finds and renames the uniform fields of a WGSL kernel, for session migrations.

use super::Kernel;
use crate::wgsl::{WgslToken, tokenize_wgsl};

impl Kernel {
    /// Returns whether the launch script argument `name` sets a uniform or header field of this kernel. False for CUDA,
    /// and for WGSL that does not compile.
    pub fn has_field(&self, name: &str) -> bool {
        self.find_wgsl_module().is_some_and(|module| module.interface.find_fields(name).next().is_some())
    }

    /// Returns the source with the field `old_name` renamed to `new_name`. An identifier in the same namespace that is
    /// already called `new_name` becomes `old_name`, so that no two names collide.
    pub fn rename_field(&self, old_name: &str, new_name: &str) -> String {
        let source = self.get_text();
        let Some(module) = self.find_wgsl_module() else { return source.to_owned() };
        // A field is either a struct member or a scalar uniform variable, as in `var<uniform> n: u32`.
        let (mut renames_variables, mut renames_members) = (false, false);
        for (resource, _) in module.interface.find_fields(old_name) {
            renames_variables |= resource.name == old_name;
            renames_members |= resource.name != old_name;
        }
        let (mut renamed, mut copied_length) = (String::new(), 0);
        let (mut previous_text, mut is_in_struct) = ("", false);
        for WgslToken { text, byte_offset, .. } in tokenize_wgsl(source) {
            is_in_struct = (is_in_struct || text == "struct") && text != "}";
            let is_member = previous_text == "." || (is_in_struct && ["{", ",", ")"].contains(&previous_text));
            let is_in_namespace = if is_member { renames_members } else { renames_variables };
            if is_in_namespace && (text == old_name || text == new_name) {
                renamed += &source[copied_length..byte_offset];
                renamed += if text == old_name { new_name } else { old_name };
                copied_length = byte_offset + text.len();
            }
            previous_text = text;
        }
        renamed + &source[copied_length..]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn renames_a_member_but_not_locals_or_comments() {
        let build_source = |name: &str| {
            format!(
                "struct Params {{ n: u32, {name}: u32 }} @group(0) @binding(0) var<uniform> params: Params; // first
                @compute @workgroup_size(1) fn main() {{ let begin = params.{name}; let first = begin; }}"
            )
        };
        let kernel = Kernel::new(&build_source("first"));
        assert!(kernel.has_field("first") && !kernel.has_field("begin"));
        assert_eq!(kernel.rename_field("first", "begin"), build_source("begin"));
    }
}
