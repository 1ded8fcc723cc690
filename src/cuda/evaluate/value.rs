//! Runtime values of the host interpreter.

use crate::cuda::ir::StringId;
use crate::cuda::ir::number::Number;
use crate::cuda::ir::types::CType;

#[derive(Clone, Debug, PartialEq)]
pub enum HostValue {
    Number(Number),
    /// An array's elements, or a struct's members.
    Aggregate(Vec<HostValue>),
    Null,
    /// A pointer into one of the launch's buffers.
    DevicePointer {
        buffer_index: usize,
        byte_offset: i64,
    },
    /// A pointer to a host variable, or to the subobject selected by the indices in `subobject_path`.
    HostPointer {
        variable_index: usize,
        subobject_path: Vec<usize>,
    },
    StringLiteral(StringId),
    /// The result of a `void` function, or an unknown value.
    Opaque,
}

impl HostValue {
    pub fn new_zeroed(ty: &CType) -> Self {
        match ty {
            CType::Scalar(scalar) => Self::Number(Number::Integer(0).to_type(*scalar)),
            CType::Pointer(..) => Self::Null,
            _ => Self::Aggregate(
                ty.list_subobjects().into_iter().map(|(member_type, _)| Self::new_zeroed(member_type)).collect(),
            ),
        }
    }

    /// Returns the numeric value, or 0 for a non-numeric variant.
    pub fn to_number(&self) -> Number {
        if let Self::Number(number) = self { *number } else { Number::Integer(0) }
    }

    /// Returns the scalars and pointers in the value, in the order of [`CType::list_leaves`].
    pub fn list_leaves(&self) -> Vec<&Self> {
        if let Self::Aggregate(elements) = self {
            elements.iter().flat_map(Self::list_leaves).collect()
        } else {
            vec![self]
        }
    }

    /// Serializes the value with the memory layout of `ty`.
    pub fn to_bytes(&self, ty: &CType) -> Vec<u8> {
        let mut bytes = Vec::new();
        for (leaf, value) in ty.list_leaves().iter().zip(self.list_leaves()) {
            bytes.resize(leaf.offset as usize, 0);
            bytes.extend(leaf.ty.as_scalar().into_iter().flat_map(|scalar| value.to_number().to_le_bytes(scalar)));
        }
        bytes.resize(ty.get_byte_size() as usize, 0);
        bytes
    }
}
