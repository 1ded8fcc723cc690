//! Reads and writes arrays in NumPy's `.npy` and `.npz` formats.

use std::io::{BufReader, Read};
use std::path::{Path, PathBuf};

use npyz::{AutoSerialize, NpyFile, WriterBuilder};

use super::files::{self, make_file_error};
use crate::base::scalar_type::ScalarType;
use crate::base::{Result, units};

/// Encodes `values` as a `.npy` file with `shape`.
pub fn encode_values<T: AutoSerialize>(shape: &[u64], values: impl Iterator<Item = T>) -> std::io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let mut writer = npyz::WriteOptions::<T>::new().default_dtype().shape(shape).writer(&mut bytes).begin_nd()?;
    writer.extend(values)?;
    writer.finish()?;
    Ok(bytes)
}

/// An array read from a NumPy file, in row-major order.
pub struct NpyArray {
    path: PathBuf,
    /// The member name, if the array came from a `.npz` file.
    pub name: Option<String>,
    pub shape: Vec<u64>,
    /// The bit pattern of each value, in `value_type`.
    values: Vec<u64>,
    /// `U64`, `I64` or `F64`, which together represent every supported NumPy type exactly.
    value_type: ScalarType,
}

impl NpyArray {
    /// Converts `bits` from `value_type` to `scalar_type`. Returns `None` if an integer type cannot represent the
    /// value.
    fn convert_value(&self, bits: u64, scalar_type: ScalarType) -> Option<u64> {
        match self.value_type {
            ScalarType::U64 => scalar_type.encode_integer(bits.into()),
            ScalarType::I64 => scalar_type.encode_integer(bits.cast_signed().into()),
            _ => scalar_type.encode_number(f64::from_bits(bits)),
        }
    }
    /// Converts the values to words. `word_types` holds the scalar type of each word of one element. Any real NumPy
    /// type is accepted if the conversion preserves every integer.
    pub fn to_words(&self, word_types: &[Option<ScalarType>], fill_word: u32) -> Result<Vec<u32>> {
        let (mut words, mut values) = (Vec::with_capacity(self.values.len()), self.values.iter().peekable());
        for scalar_type in
            word_types.iter().cycle().filter(|scalar_type| !scalar_type.is_some_and(ScalarType::is_low_half))
        {
            if values.peek().is_none() {
                break;
            }
            let Some(scalar_type) = *scalar_type else {
                values.next();
                words.push(0);
                continue;
            };
            // Unused bits of the last word are copied from `fill_word`.
            let (width, mut bits) = (8 * scalar_type.get_size_bytes(), u64::from(fill_word));
            for (bit_offset, number) in (0..32).step_by(width).zip(&mut values) {
                let format_range_error = || {
                    let text = self.value_type.format_64_bit_value(*number);
                    format!(
                        "it holds {}, and the kernel's array is of {}",
                        text.trim_end_matches(".0"),
                        scalar_type.get_wgsl_name()
                    )
                };
                let converted = self
                    .convert_value(*number, scalar_type)
                    .ok_or_else(|| make_file_error("read", &self.path, format_range_error()))?;
                bits = bits & !(u64::MAX >> (64 - width) << bit_offset) | converted << bit_offset;
            }
            words.extend([bits as u32, (bits >> 32) as u32].into_iter().take(width.div_ceil(32)));
        }
        Ok(words)
    }
}

/// Reads the array of a `.npy` file, or all arrays of a `.npz` file. Each may have at most `max_elements` elements.
pub fn read_arrays(path: &Path, max_elements: u64) -> Result<Vec<NpyArray>> {
    let file = BufReader::new(std::fs::File::open(path).map_err(|cause| make_file_error("read", path, cause))?);
    if files::get_extension(path) != "npz" {
        return Ok(vec![decode_npy(file, path, max_elements)?]);
    }
    let make_archive_error =
        |cause| make_file_error("read", path, format!("it is not a .npz file ({cause}): write it with numpy.savez"));
    let mut archive = zip::ZipArchive::new(file).map_err(make_archive_error)?;
    let mut arrays = Vec::new();
    for index in 0..archive.len() {
        let member = archive.by_index(index).map_err(make_archive_error)?;
        let name = member.name().map_err(make_archive_error)?.trim_end_matches(".npy").to_owned();
        arrays.push(NpyArray { name: Some(name), ..decode_npy(BufReader::new(member), path, max_elements)? });
    }
    if arrays.is_empty() {
        return Err(make_file_error("read", path, "it holds no array"));
    }
    Ok(arrays)
}

fn decode_npy(file: impl Read, path: &Path, max_elements: u64) -> Result<NpyArray> {
    fn read_bits<T: npyz::Deserialize>(npy: NpyFile<impl Read>, to_bits: fn(T) -> u64) -> std::io::Result<Vec<u64>> {
        npy.data().map_err(std::io::Error::other)?.map(|value| value.map(to_bits)).collect()
    }
    fn read_f64_values<T: npyz::Deserialize + Into<f64>>(
        npy: NpyFile<impl Read>,
    ) -> (std::io::Result<Vec<u64>>, ScalarType) {
        (read_bits(npy, |value: T| value.into().to_bits()), ScalarType::F64)
    }
    let npy = NpyFile::new(file)
        .map_err(|_| make_file_error("read", path, "it is not a .npy file: write it with numpy.save"))?;
    if !(1..=max_elements).contains(&npy.len()) {
        return Err(make_file_error(
            "read",
            path,
            format!("it must hold from 1 to {} elements", units::format_count(max_elements)),
        ));
    }
    let (shape, strides, order) = (npy.shape().to_vec(), npy.strides().to_vec(), npy.order());
    let descriptor = npy.dtype().descr();
    let (values, value_type) = match descriptor.trim_matches(['\'', '<', '>', '|', '=']) {
        "b1" => read_f64_values::<bool>(npy),
        "u1" => read_f64_values::<u8>(npy),
        "i1" => read_f64_values::<i8>(npy),
        "u2" => read_f64_values::<u16>(npy),
        "i2" => read_f64_values::<i16>(npy),
        "f2" => read_f64_values::<npyz::half::f16>(npy),
        "u4" => read_f64_values::<u32>(npy),
        "i4" => read_f64_values::<i32>(npy),
        "f4" => read_f64_values::<f32>(npy),
        "f8" => read_f64_values::<f64>(npy),
        "u8" => (read_bits(npy, |value: u64| value), ScalarType::U64),
        "i8" => (read_bits(npy, i64::cast_unsigned), ScalarType::I64),
        _ => {
            return Err(make_file_error(
                "read",
                path,
                format!("its type is {descriptor}: save it as uint32, int32 or float32"),
            ));
        }
    };
    let mut values = values.map_err(|cause| make_file_error("read", path, cause))?;
    if order == npyz::Order::Fortran {
        values =
            (0..values.len() as u64).map(|index| values[compute_strided_offset(index, &shape, &strides)]).collect();
    }
    Ok(NpyArray { path: path.to_owned(), name: None, shape, values, value_type })
}

/// Converts the row-major `index` to an offset in storage with `shape` and `strides`.
fn compute_strided_offset(mut index: u64, shape: &[u64], strides: &[u64]) -> usize {
    let mut offset = 0;
    for (dimension, stride) in shape.iter().zip(strides).rev() {
        offset += index % dimension * stride;
        index /= dimension;
    }
    offset as usize
}
