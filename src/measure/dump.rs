//! Writes the arrays of a validation run as `.npy` files.

use std::path::PathBuf;

use npyz::AutoSerialize;
use serde::{Deserialize, Serialize};

use super::HostArrays;
use crate::base::Result;
use crate::base::scalar_type::ScalarType;
use crate::io::files::{self, make_file_error};
use crate::io::npy;
use crate::plan::{HostArray, read_64_bit_value};
use crate::workloads::ResolvedSettings;

/// The destination to which validation runs write their arrays.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ArrayDump {
    pub output_directory: PathBuf,
    /// The command's input files, which must not be overwritten.
    pub input_paths: Vec<PathBuf>,
}

impl ArrayDump {
    /// Writes the inputs as `in0.npy`, `in1.npy` and so on, and the first output as `<variant>.npy`. For the `custom`
    /// workload, each output is also written under its array name.
    pub fn write_arrays(&self, host_arrays: &HostArrays, run: &ResolvedSettings) -> Result<()> {
        let Some(layout) = host_arrays.get_layout() else { return Ok(()) };
        let mut entries = Vec::new();
        for (index, (array, words)) in layout.inputs.iter().zip(host_arrays.get_inputs()).enumerate() {
            entries.push((format!("in{index}"), array, words));
        }
        for (index, array) in layout.outputs.iter().enumerate() {
            if index == 0 {
                entries.push((run.get_reported_variant_id().to_owned(), array, host_arrays.get_output(index)));
            }
            if run.get_workload().has_kernel_defined_arrays() {
                let prefix = run.user_kernel_name.as_ref().map(|name| format!("{name}-")).unwrap_or_default();
                entries.push((format!("{prefix}{}", array.name), array, host_arrays.get_output(index)));
            }
        }
        let paths: Vec<_> =
            entries.iter().map(|(name, ..)| self.output_directory.join(format!("{name}.npy"))).collect();
        files::check_no_input_overwritten(&paths, &self.input_paths)?;
        for (path, (_, array, words)) in paths.iter().zip(entries) {
            files::write_file_atomically(
                path,
                encode_npy(array, words).map_err(|cause| make_file_error("write", path, cause))?,
            )?;
        }
        Ok(())
    }
}

/// Encodes `words` as a `.npy` file with the shape of `array`. Padding becomes zero, and structs of mixed types become
/// f64.
fn encode_npy(array: &HostArray, words: &[u32]) -> std::io::Result<Vec<u8>> {
    let scalar_type = array.get_scalar_type();
    let scalar_bytes =
        if scalar_type == Some(ScalarType::Rgba) { 1 } else { scalar_type.map_or(4, ScalarType::get_size_bytes) };
    let low_half_count = array.word_types.iter().flatten().filter(|scalar_type| scalar_type.is_low_half()).count();
    let numbers_per_element = if scalar_type.is_some() {
        4 * array.word_types.len() / scalar_bytes.max(4)
    } else {
        array.word_types.len() - low_half_count
    };
    let inner_dimensions = [
        Some(numbers_per_element).filter(|numbers| *numbers > 1),
        (scalar_type == Some(ScalarType::Rgba)).then_some(4),
    ];
    let mut shape: Vec<u64> = [array.row_count, Some(array.column_count)]
        .into_iter()
        .chain(inner_dimensions)
        .flatten()
        .map(|dimension| dimension as u64)
        .collect();
    if let Some(last) = shape.last_mut().filter(|_| scalar_bytes < 4 && scalar_type != Some(ScalarType::Rgba)) {
        *last *= 4 / scalar_bytes as u64;
    }
    let typed_words = || words.iter().zip(array.word_types.iter().cycle());
    let zero_padded_words: Vec<u32> =
        typed_words().map(|(word, scalar_type)| scalar_type.map_or(0, |_| *word)).collect();
    fn serialize_words<T: AutoSerialize + bytemuck::Pod>(shape: &[u64], words: &[u32]) -> std::io::Result<Vec<u8>> {
        npy::encode_values(shape, bytemuck::pod_collect_to_vec::<u32, T>(words).into_iter())
    }
    match scalar_type {
        Some(ScalarType::U8 | ScalarType::Rgba) => serialize_words::<u8>(&shape, &zero_padded_words),
        Some(ScalarType::I8) => serialize_words::<i8>(&shape, &zero_padded_words),
        Some(ScalarType::U16) => serialize_words::<u16>(&shape, &zero_padded_words),
        Some(ScalarType::I16) => serialize_words::<i16>(&shape, &zero_padded_words),
        Some(ScalarType::I32) => serialize_words::<i32>(&shape, &zero_padded_words),
        Some(ScalarType::F32) => serialize_words::<f32>(&shape, &zero_padded_words),
        Some(ScalarType::U64) => serialize_words::<u64>(&shape, &zero_padded_words),
        Some(ScalarType::I64) => serialize_words::<i64>(&shape, &zero_padded_words),
        Some(ScalarType::F64) => serialize_words::<f64>(&shape, &zero_padded_words),
        Some(ScalarType::F16) => npy::encode_values(
            &shape,
            bytemuck::cast_slice(&zero_padded_words).iter().copied().map(npyz::half::f16::from_bits),
        ),
        Some(_) => serialize_words::<u32>(&shape, &zero_padded_words),
        None => {
            let get_number = |index: usize| match array.get_word_type(index) {
                None => Some(0.0),
                Some(scalar_type) if scalar_type.is_low_half() => None,
                Some(scalar_type) if scalar_type.get_size_bytes() == 8 => {
                    Some(scalar_type.decode_bits(read_64_bit_value(words, index)))
                }
                Some(scalar_type) => Some(scalar_type.decode_word(words[index])),
            };
            npy::encode_values(&shape, (0..words.len()).filter_map(get_number))
        }
    }
}
