//! The arrays that a kernel exchanges with the host on the `custom` workload, and their layout at a given size.

use crate::base::error::bail_invalid;
use crate::base::scalar_type::ScalarType;
use crate::base::sizes::SizeRange;
use crate::base::{Extent, Result};
use crate::plan::{ArrayLayout, ArrayOverrides, HostArray};
use crate::wgsl::ElementType;

/// The arrays that a kernel exchanges with the host, in binding order.
#[derive(Clone, Debug)]
pub struct KernelSignature {
    pub parameters: Vec<ArrayParameter>,
    /// Whether the kernel indexes rows and columns.
    pub is_2d: bool,
    /// Whether a single value specifies both the width and the height.
    pub is_square: bool,
}

/// One storage array of a kernel, with its access pattern.
#[derive(Clone, Debug)]
pub struct ArrayParameter {
    pub name: String,
    pub element: ElementType,
    /// Whether the kernel reads the array's initial contents.
    pub is_loaded: bool,
    pub is_stored: bool,
    pub is_writable: bool,
}

impl ArrayParameter {
    /// Returns whether the array is initialized from a file or with seeded data, taking `overrides` into account.
    pub fn is_input(&self, overrides: &ArrayOverrides) -> bool {
        let name = &self.name;
        overrides.inputs.contains_key(name)
            || (self.is_loaded && !self.element.is_atomic && !overrides.zeroed_names.contains(name))
    }

    fn build_array(&self, size: Extent, overrides: &ArrayOverrides) -> HostArray {
        let ElementType { word_types, fixed_length: count, size_bytes: bytes, is_atomic, .. } = &self.element;
        let size = overrides.lengths.get(&self.name).copied().or(count.map(Extent::new_1d)).unwrap_or(size);
        let is_zeroed = *is_atomic || overrides.zeroed_names.contains(&self.name);
        let mut array = HostArray {
            word_types: word_types.clone(),
            is_zeroed,
            ..HostArray::new(&self.name, ScalarType::U32, size)
        };
        if overrides.image_names.contains(&self.name) {
            array.word_types.fill(Some(ScalarType::Rgba));
        }
        // A file may end in a partial element, and `f16` elements may leave the last word partly unused.
        let file = overrides.inputs.get(&self.name).or(overrides.expected_outputs.get(&self.name));
        let word_count = file.map_or((size.get_area() as usize * *bytes as usize).div_ceil(4), |file| file.0.len());
        if word_count != array.count_words() {
            array = HostArray {
                word_types: vec![array.get_scalar_type().or(Some(ScalarType::U32))],
                column_count: word_count,
                row_count: None,
                ..array
            };
        }
        let unused_bytes = (4 * word_count).saturating_sub(size.get_area() as usize * *bytes as usize);
        HostArray { padding_bytes: if unused_bytes < 4 { unused_bytes as u32 } else { 0 }, ..array }
    }
}

impl KernelSignature {
    /// Returns the problem sizes for this kernel when no input file determines the size.
    pub fn get_size_range(&self) -> SizeRange {
        match (self.is_2d, self.is_square) {
            (false, _) => SizeRange::VECTOR,
            (true, false) => SizeRange::IMAGE,
            (true, true) => SizeRange::SQUARE,
        }
    }

    /// Builds the array layout at `size`. A declared or overridden array length takes precedence over `size`.
    pub fn build_layout(&self, size: Extent, overrides: &ArrayOverrides) -> Result<ArrayLayout> {
        let mut layout = ArrayLayout::default();
        for parameter in &self.parameters {
            if parameter.is_input(overrides) {
                layout.inputs.push(parameter.build_array(size, overrides));
            }
            if parameter.is_stored || (parameter.is_loaded && !parameter.is_input(overrides)) {
                layout.outputs.push(parameter.build_array(size, overrides));
            }
        }
        for (name, expected) in &overrides.expected_outputs {
            match layout.outputs.iter().find(|output| output.name == *name) {
                None => bail_invalid!("the kernel never stores to `{name}`, so it cannot have expected values"),
                Some(output) if output.count_words() != expected.0.len() => {
                    bail_invalid!(
                        "`{name}` is given {} values, and expected to hold {}",
                        output.count_words(),
                        expected.0.len()
                    );
                }
                Some(_) => {}
            }
        }
        Ok(layout)
    }

    /// Returns the parameter names, comma-separated, such as `x, y, output`.
    pub fn format_names(&self) -> String {
        self.parameters.iter().map(|parameter| parameter.name.as_str()).collect::<Vec<_>>().join(", ")
    }

    /// Returns the parameter called `name`, or an error that lists the valid names.
    pub fn find_parameter(&self, name: &str) -> Result<&ArrayParameter> {
        let Some(parameter) = self.parameters.iter().find(|parameter| parameter.name == name) else {
            bail_invalid!("the kernel has no array `{name}`: it has {}", self.format_names());
        };
        Ok(parameter)
    }
}
