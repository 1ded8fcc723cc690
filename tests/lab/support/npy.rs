//! Encodes NumPy files.

use npyz::WriterBuilder;

/// Encodes `values` as a one-dimensional `.npy` file.
pub fn encode_npy<T: npyz::AutoSerialize>(values: impl ExactSizeIterator<Item = T>) -> Vec<u8> {
    encode_shaped_npy(&[values.len() as u64], npyz::Order::C, values)
}

pub fn encode_shaped_npy<T: npyz::AutoSerialize>(
    shape: &[u64],
    order: npyz::Order,
    values: impl Iterator<Item = T>,
) -> Vec<u8> {
    let mut bytes = Vec::new();
    let options = npyz::WriteOptions::new().default_dtype().shape(shape).order(order);
    let mut writer = options.writer(&mut bytes).begin_nd().unwrap();
    writer.extend(values).unwrap();
    writer.finish().unwrap();
    bytes
}
