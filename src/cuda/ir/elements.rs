//! Maps C types to the element types of host arrays.

use super::types::{CScalar, CType};
use crate::base::scalar_type::ScalarType;
use crate::wgsl::ElementType;

/// Returns the host array element type for `scalar`.
pub fn to_scalar_type(scalar: CScalar) -> ScalarType {
    match scalar {
        CScalar::Bool | CScalar::U8 => ScalarType::U8,
        CScalar::I8 => ScalarType::I8,
        CScalar::I16 => ScalarType::I16,
        CScalar::U16 => ScalarType::U16,
        CScalar::I32 => ScalarType::I32,
        CScalar::U32 => ScalarType::U32,
        CScalar::I64 => ScalarType::I64,
        CScalar::U64 => ScalarType::U64,
        CScalar::F32 => ScalarType::F32,
        CScalar::F64 => ScalarType::F64,
    }
}

/// Returns the element layout of `variable_type`, which is a sized array, an unsized array or a single value.
pub fn build_element_type(variable_type: &CType, is_atomic: bool) -> ElementType {
    let element_type = variable_type.get_innermost_element();
    let mut word_types = vec![None; element_type.get_byte_size().div_ceil(4) as usize];
    // If several sub-word members share a word, the first member determines the word's type.
    for leaf in element_type.list_leaves().iter().rev() {
        to_scalar_type(leaf.ty.as_scalar().unwrap_or(CScalar::U32))
            .assign_word_types(&mut word_types[leaf.offset as usize / 4..]);
    }
    if !element_type.get_byte_size().is_multiple_of(4) {
        word_types.truncate(1);
    }
    let fixed_length = (!matches!(variable_type, CType::Array(_, 0)))
        .then(|| variable_type.get_byte_size() / element_type.get_byte_size());
    ElementType {
        type_name: element_type.to_string(),
        size_bytes: element_type.get_byte_size(),
        word_types,
        fixed_length,
        is_atomic,
    }
}
