//! An immutable array of 32-bit words that is cheap to clone.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

/// Reference-counted words of user-supplied data, such as an image. Compared and hashed by pointer, since the data may
/// be large.
#[derive(Clone)]
pub struct SharedArray(pub Arc<Vec<u32>>);

// Serialized as Base64 for transfer to and from the child process, which is much faster than a JSON array of numbers.

impl Serialize for SharedArray {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&data_encoding::BASE64.encode(bytemuck::cast_slice(&self.0)))
    }
}

impl<'de> Deserialize<'de> for SharedArray {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let bytes = data_encoding::BASE64.decode(String::deserialize(deserializer)?.as_bytes());
        Ok(bytemuck::pod_collect_to_vec::<u8, u32>(&bytes.map_err(serde::de::Error::custom)?).into())
    }
}

impl From<Vec<u32>> for SharedArray {
    fn from(words: Vec<u32>) -> Self {
        Self(Arc::new(words))
    }
}

impl PartialEq for SharedArray {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for SharedArray {}

impl Hash for SharedArray {
    fn hash<H: Hasher>(&self, state: &mut H) {
        Arc::as_ptr(&self.0).hash(state);
    }
}

impl std::fmt::Debug for SharedArray {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "[{} words]", self.0.len())
    }
}
