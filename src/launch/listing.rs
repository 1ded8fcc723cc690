//! Formats a plan's dispatches as text, decoding the uniform bytes that are uploaded to the GPU.

use super::{Language, LaunchPlan};
use crate::base::scalar_type::ScalarType;
use crate::base::units;
use crate::cuda::LOG_BUFFER;
use crate::plan::{Dispatch, GridChunk};
use crate::wgsl::{GUARD, read_le_bits};

/// A human-readable description of one dispatch.
#[derive(Clone, Debug, PartialEq)]
pub struct DispatchSummary {
    /// The entry point and grid, such as `main: 16 groups of 64`.
    pub grid_text: String,
    /// The bound values, such as `n = 1000, input = buffer 1`.
    pub bindings_text: String,
}

impl std::fmt::Display for DispatchSummary {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        if self.bindings_text.is_empty() {
            f.write_str(&self.grid_text)
        } else {
            write!(f, "{}, with {}", self.grid_text, self.bindings_text)
        }
    }
}

impl LaunchPlan {
    /// Describes the grid of `chunk` and every value bound in `dispatch`.
    pub fn summarize_dispatch(&self, dispatch: &Dispatch, chunk: GridChunk) -> DispatchSummary {
        let format_dimensions = |[x, y, z]: [u32; 3]| match (y, z) {
            (1, 1) => units::format_count(x),
            (_, 1) => format!("{x}×{y}"),
            _ => format!("{x}×{y}×{z}"),
        };
        let noun = Language::from_module(&self.source_module).get_terms().workgroup_abbreviation;
        let plural_suffix = if chunk.workgroup_counts == [1; 3] { "" } else { "s" };
        let entry_point_name = self.get_shader().get_source_name(&dispatch.entry_point).unwrap_or_default();
        let mut grid_text = format!(
            "{entry_point_name}: {} {noun}{plural_suffix} of {}",
            format_dimensions(chunk.workgroup_counts),
            format_dimensions(dispatch.workgroup_size)
        );
        if chunk.first_workgroup[0] > 0 {
            grid_text += &format!(", from {noun} {}", units::format_count(chunk.first_workgroup[0]));
        }
        let mut values = Vec::new();
        for resource in &self.source_module.interface.resources {
            let uniform = dispatch.uniforms.iter().find(|uniform| uniform.binding == resource.binding);
            let array = dispatch.storage_bindings.iter().find(|array| array.binding == resource.binding);
            let buffer = array.map(|array| &self.plan.buffers[array.buffer.0]);
            let header = buffer.map(|buffer| bytemuck::cast_slice(&buffer.initial_words));
            let Some(bytes) = uniform.map(|uniform| &uniform.bytes[..]).or(header) else { continue };
            for field in &resource.fields {
                let bits = read_le_bits(bytes.get(field.get_byte_range()).unwrap_or_default());
                let suffix = if bits == 0 && self.unset_fields.contains(&field.name) { " (unset)" } else { "" };
                let value = if field.scalar_type == ScalarType::F32 {
                    field.scalar_type.format_word(bits as u32)
                } else {
                    field.scalar_type.decode_bits(bits).to_string()
                };
                values.push(format!("{} = {value}{suffix}", field.name));
            }
            let source_array =
                self.get_shader().source_map.as_ref().and_then(|source_map| source_map.arrays.get(&resource.name));
            let element = source_array.map(|(element, _)| element).or(resource.element_type.as_ref());
            if let Some((buffer, element)) = buffer.zip(element).filter(|_| resource.name != LOG_BUFFER) {
                let length = (4 * buffer.word_count as u64).saturating_sub(resource.field_bytes.into())
                    / u64::from(element.size_bytes);
                let alias = if buffer.name == resource.name { String::new() } else { format!(" = {}", buffer.name) };
                values.push(format!(
                    "{}{alias} ({} × {})",
                    resource.name,
                    units::format_count(length),
                    element.type_name
                ));
            }
        }
        DispatchSummary { grid_text, bindings_text: values.join(", ") }
    }

    /// Formats the declared overrides that the launch sets, such as `WG = 64, GUARD = true`.
    pub fn format_overrides(&self) -> String {
        let declared_overrides = self.overrides.0.iter().filter(|(name, _)| self.source_module.declares_override(name));
        let format_override = |(name, value): (&String, &f64)| match name.as_str() {
            GUARD => format!("{name} = {}", *value != 0.0),
            _ => format!("{name} = {value}"),
        };
        declared_overrides.map(format_override).collect::<Vec<_>>().join(", ")
    }
}
