//! C types, with the sizes and alignments that nvcc uses on Linux.

use std::fmt;
use std::sync::Arc;

use super::Expr;

/// The name of CUDA's type for grid and block sizes.
pub const DIM3_NAME: &str = "dim3";

/// An arithmetic type. Variants are ordered by conversion rank.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum CScalar {
    Bool,
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    I64,
    U64,
    F32,
    F64,
}

/// Each scalar type with its C name and the prefix of its vector type names, such as `uint` for `uint4`.
const SCALAR_NAMES: [(CScalar, &str, &str); 11] = [
    (CScalar::Bool, "bool", ""),
    (CScalar::I8, "char", "char"),
    (CScalar::U8, "unsigned char", "uchar"),
    (CScalar::I16, "short", "short"),
    (CScalar::U16, "unsigned short", "ushort"),
    (CScalar::I32, "int", "int"),
    (CScalar::U32, "unsigned int", "uint"),
    (CScalar::I64, "long long", "longlong"),
    (CScalar::U64, "unsigned long long", "ulonglong"),
    (CScalar::F32, "float", "float"),
    (CScalar::F64, "double", "double"),
];

impl CScalar {
    pub fn get_byte_size(self) -> u32 {
        match self {
            Self::Bool | Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 => 2,
            Self::I32 | Self::U32 | Self::F32 => 4,
            _ => 8,
        }
    }

    pub fn is_float(self) -> bool {
        self >= Self::F32
    }

    pub fn is_wide_integer(self) -> bool {
        matches!(self, Self::I64 | Self::U64)
    }

    pub fn is_signed(self) -> bool {
        matches!(self, Self::I8 | Self::I16 | Self::I32 | Self::I64)
    }

    /// Applies C's integer promotion.
    pub fn promote_integer(self) -> Self {
        self.max(Self::I32)
    }

    /// Returns the result type of C's usual arithmetic conversions.
    pub fn get_common_type(self, other: Self) -> Self {
        self.max(other).promote_integer()
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct CvQualifiers {
    pub is_const: bool,
    pub is_volatile: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum CType {
    #[default]
    Void,
    Scalar(CScalar),
    /// The pointee type and its qualifiers.
    Pointer(Arc<CType>, CvQualifiers),
    /// The element type and the length. A length of 0 means unknown.
    Array(Arc<CType>, u32),
    Record(Arc<RecordType>),
    /// `auto` or a template parameter, before deduction.
    Placeholder(usize),
}

/// The rules that apply to a record type, besides those of a struct.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum RecordKind {
    Struct,
    /// A struct without a name, which takes the name of a `typedef`.
    UnnamedStruct,
    /// `dim3`, to which a scalar converts implicitly.
    Dim3,
    /// A built-in vector such as `float4`. Vectors with the same name are the same type.
    Vector,
}

impl RecordKind {
    /// Returns the kind of the struct that is declared as `name`.
    pub fn from_struct_name(name: &str) -> Self {
        if name == DIM3_NAME { Self::Dim3 } else { Self::Struct }
    }
}

/// A struct, or a vector such as `float4`.
#[derive(Clone, Debug)]
pub struct RecordType {
    pub name: String,
    pub members: Vec<RecordMember>,
    pub kind: RecordKind,
    /// Whether `alignas` exceeds the natural alignment of the members.
    pub is_over_aligned: bool,
    byte_size: u32,
    alignment: u32,
}

#[derive(Clone, Debug)]
pub struct RecordMember {
    pub name: String,
    pub ty: CType,
    pub offset: u32,
    pub default_value: Option<Expr>,
}

impl PartialEq for RecordType {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
            || (self.kind == RecordKind::Vector && other.kind == RecordKind::Vector && self.name == other.name)
    }
}

/// A scalar or pointer subobject of a value.
pub struct LeafField {
    /// The access path, such as `.position.x` or `[2]`.
    pub path: String,
    pub ty: CType,
    pub offset: u32,
}

impl CType {
    pub const BOOL: Self = Self::Scalar(CScalar::Bool);
    pub const INT: Self = Self::Scalar(CScalar::I32);

    /// Returns the built-in scalar or vector type called `name`.
    pub fn from_builtin_name(name: &str) -> Option<Self> {
        if let Some((scalar, ..)) = SCALAR_NAMES.iter().find(|(_, candidate, _)| *candidate == name) {
            return Some(Self::Scalar(*scalar));
        }
        let stem = name.strip_suffix(['2', '3', '4']).filter(|stem| !stem.is_empty())?;
        let (scalar, ..) = SCALAR_NAMES.iter().find(|(.., candidate)| *candidate == stem)?;
        let components = "xyzw".chars().take(name[stem.len()..].parse().ok()?);
        let members = components.map(|name| (name.to_string(), Self::Scalar(*scalar), None));
        Some(Self::new_record(name, members.collect(), RecordKind::Vector))
    }

    /// Creates a record type and computes its layout. Each entry of `fields` is a name, a type and a default
    /// initializer.
    pub fn new_record(name: &str, fields: Vec<(String, CType, Option<Expr>)>, kind: RecordKind) -> Self {
        let (mut members, mut byte_size, mut alignment) = (Vec::new(), 0u32, 1);
        for (name, ty, default_value) in fields {
            let offset = byte_size.next_multiple_of(ty.get_alignment());
            (byte_size, alignment) = (offset + ty.get_byte_size(), alignment.max(ty.get_alignment()));
            members.push(RecordMember { name, ty, offset, default_value });
        }
        if kind == RecordKind::Vector && members.len() != 3 {
            alignment = byte_size.min(16);
        }
        let byte_size = byte_size.next_multiple_of(alignment).max(1);
        Self::Record(Arc::new(RecordType {
            name: name.to_owned(),
            members,
            kind,
            is_over_aligned: false,
            byte_size,
            alignment,
        }))
    }

    /// Returns a copy of a record type that is aligned to at least `min_alignment`. Other types are unchanged.
    pub fn with_min_alignment(&self, min_alignment: u32) -> Self {
        let Self::Record(record) = self else { return self.clone() };
        let alignment = record.alignment.max(min_alignment);
        Self::Record(Arc::new(RecordType {
            is_over_aligned: record.is_over_aligned || min_alignment > record.alignment,
            byte_size: record.byte_size.next_multiple_of(alignment),
            alignment,
            ..RecordType::clone(record)
        }))
    }

    /// Returns the type that `typedef self name` declares: an unnamed struct takes `name`, and other types are
    /// unchanged.
    pub fn with_typedef_name(self, name: &str) -> Self {
        match self {
            Self::Record(record) if record.kind == RecordKind::UnnamedStruct => {
                let (name, kind) = (name.to_owned(), RecordKind::from_struct_name(name));
                Self::Record(Arc::new(RecordType { name, kind, ..RecordType::clone(&record) }))
            }
            other => other,
        }
    }

    pub fn into_pointer(self, qualifiers: CvQualifiers) -> Self {
        Self::Pointer(Arc::new(self), qualifiers)
    }

    pub fn as_scalar(&self) -> Option<CScalar> {
        if let Self::Scalar(scalar) = self { Some(*scalar) } else { None }
    }

    pub fn get_pointee(&self) -> Option<&Self> {
        if let Self::Pointer(pointee, _) = self { Some(pointee) } else { None }
    }

    pub fn get_members(&self) -> &[RecordMember] {
        if let Self::Record(record) = self { &record.members } else { &[] }
    }

    /// Returns the component type and component count of a vector type.
    pub fn as_vector(&self) -> Option<(CScalar, u32)> {
        let Self::Record(record) = self else { return None };
        Some((
            record.members.first().filter(|_| record.kind == RecordKind::Vector)?.ty.as_scalar()?,
            record.members.len() as u32,
        ))
    }

    /// Returns a name that distinguishes different structs with the same source name.
    pub fn get_mangled_name(&self) -> String {
        let record = self.get_pointee().unwrap_or(self).get_innermost_element();
        if record.as_vector().is_some() {
            self.to_string()
        } else {
            format!("{self} {:?}", record.get_members().as_ptr())
        }
    }

    pub fn is_array(&self) -> bool {
        matches!(self, Self::Array(..))
    }

    /// Returns the element type with all array dimensions removed, or `self` for a non-array type.
    pub fn get_innermost_element(&self) -> &Self {
        if let Self::Array(element, _) = self { element.get_innermost_element() } else { self }
    }

    pub fn get_byte_size(&self) -> u32 {
        match self {
            Self::Void | Self::Placeholder(_) => 1,
            Self::Scalar(scalar) => scalar.get_byte_size(),
            Self::Pointer(..) => 8,
            Self::Array(element, length) => element.get_byte_size().saturating_mul((*length).max(1)),
            Self::Record(record) => record.byte_size,
        }
    }

    pub fn get_alignment(&self) -> u32 {
        match self.get_innermost_element() {
            Self::Record(record) => record.alignment,
            other => other.get_byte_size(),
        }
    }

    /// Returns the type and byte offset of each direct member or element.
    pub fn list_subobjects(&self) -> Vec<(&Self, u32)> {
        match self {
            Self::Array(element, length) => {
                (0..*length).map(|index| (&**element, index * element.get_byte_size())).collect()
            }
            _ => self.get_members().iter().map(|member| (&member.ty, member.offset)).collect(),
        }
    }

    /// Returns whether the innermost element type, or any nested member's, satisfies `predicate`.
    pub fn has_subobject(&self, predicate: &dyn Fn(&Self) -> bool) -> bool {
        predicate(self.get_innermost_element())
            || self.get_innermost_element().get_members().iter().any(|member| member.ty.has_subobject(predicate))
    }

    pub fn has_pointer(&self) -> bool {
        self.has_subobject(&|subobject| subobject.get_pointee().is_some())
    }

    /// Returns the accessor of subobject `index`, such as `.x` or `[2]`.
    pub fn format_accessor(&self, index: usize) -> String {
        self.get_members().get(index).map_or(format!("[{index}]"), |member| format!(".{}", member.name))
    }

    /// Returns all scalar and pointer subobjects, in memory order.
    pub fn list_leaves(&self) -> Vec<LeafField> {
        if !matches!(self, Self::Array(..) | Self::Record(_)) {
            return vec![LeafField { path: String::new(), ty: self.clone(), offset: 0 }];
        }
        let mut leaves = Vec::new();
        for (index, (subobject, start)) in self.list_subobjects().into_iter().enumerate() {
            let accessor = self.format_accessor(index);
            let add_prefix = |leaf: LeafField| LeafField {
                path: format!("{accessor}{}", leaf.path),
                offset: start + leaf.offset,
                ..leaf
            };
            leaves.extend(subobject.list_leaves().into_iter().map(add_prefix));
        }
        leaves
    }
}

impl fmt::Display for CType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Void => f.write_str("void"),
            Self::Placeholder(_) => f.write_str("auto"),
            Self::Scalar(scalar) => f.write_str(
                SCALAR_NAMES.iter().find(|(candidate, ..)| candidate == scalar).map_or("", |(_, name, _)| name),
            ),
            Self::Pointer(pointee, qualifiers) => {
                write!(f, "{}{pointee} *", if qualifiers.is_const { "const " } else { "" })
            }
            Self::Array(element, length) => {
                let (innermost_name, element_name) = (element.get_innermost_element().to_string(), element.to_string());
                write!(f, "{innermost_name}[{length}]{}", &element_name[innermost_name.len()..])
            }
            Self::Record(record) => f.write_str(&record.name),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn struct_layout_matches_nvcc() {
        let member = |name: &str| (name.to_owned(), CType::from_builtin_name(name).unwrap(), None);
        let record = CType::new_record(
            "S",
            ["char", "float3", "short", "float4", "uchar3"].map(member).into(),
            RecordKind::Struct,
        );
        assert_eq!(record.list_subobjects().iter().map(|(_, offset)| *offset).collect::<Vec<_>>(), [0, 4, 16, 32, 48]);
        assert_eq!((record.get_byte_size(), &*record.list_leaves()[2].path), (64, ".float3.y"));
    }
}
