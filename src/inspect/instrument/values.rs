//! Recorded values: the first four scalar components of any type, as 32 bits each.

use naga::{
    Arena, ArraySize, BinaryOperator, Block, Expression, Handle, Scalar, ScalarKind, Type, TypeInner, UniqueArena,
};
use serde::{Deserialize, Serialize};

use crate::base::scalar_type::ScalarType;
use crate::wgsl::ir::{append_u32_literal, emit_expression};

/// The bit patterns of a value's scalar components.
pub type ValueBits = [u32; 4];

/// Describes how to interpret [`ValueBits`].
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ValueLayout {
    /// The type of each component. `None` is `bool`.
    pub scalar_types: Vec<Option<ScalarType>>,
    /// Whether the value has more components than were recorded.
    pub is_partial: bool,
    /// Whether a 64-bit scalar was recorded only as the nearest `f32`.
    pub is_rounded: bool,
    /// The scalar type if the value is a single 64-bit integer. `ValueBits` then holds the nearest `f32` (used by
    /// figures), the low word and the high word.
    pub wide_integer_type: Option<ScalarType>,
}

impl ValueLayout {
    /// Formats `bits` as a scalar or a parenthesized tuple.
    pub fn format_value(&self, bits: ValueBits) -> String {
        if let Some(scalar_type) = self.wide_integer_type {
            return scalar_type.format_64_bit_value(u64::from(bits[2]) << 32 | u64::from(bits[1]));
        }
        let format_component = |(scalar_type, bits): (&Option<ScalarType>, u32)| {
            scalar_type.map_or((bits != 0).to_string(), |scalar_type| scalar_type.format_word(bits))
        };
        let mut components: Vec<_> = self.scalar_types.iter().zip(bits).map(format_component).collect();
        components.extend(self.is_partial.then(|| "…".to_owned()));
        let text = if components.len() == 1 { components.concat() } else { format!("({})", components.join(", ")) };
        if self.is_rounded { format!("≈{text}") } else { text }
    }

    /// Converts `bits` to a JSON number, bool or array. NaN and infinity, which JSON lacks, become strings.
    pub fn to_json(&self, bits: ValueBits) -> serde_json::Value {
        let parse = |text: String| text.parse().unwrap_or(serde_json::Value::String(text));
        if self.wide_integer_type.is_some() {
            return parse(self.format_value(bits));
        }
        let format_component = |(scalar_type, bits): (&Option<ScalarType>, u32)| {
            parse(Self { scalar_types: vec![*scalar_type], ..Self::default() }.format_value([bits; 4]))
        };
        let mut components: Vec<_> = self.scalar_types.iter().zip(bits).map(format_component).collect();
        if components.len() == 1 && !self.is_partial { components.remove(0) } else { components.into() }
    }
}

/// Emits IR that flattens a value into `u32` words.
pub(super) struct ValuePacker<'a> {
    pub types: &'a UniqueArena<Type>,
    pub expressions: &'a mut Arena<Expression>,
    pub block: &'a mut Block,
    pub layout: ValueLayout,
    /// One `u32` expression per entry of `layout.scalar_types`.
    pub words: Vec<Handle<Expression>>,
}

impl ValuePacker<'_> {
    /// Appends the scalar components of `value`, up to the four words of [`ValueBits`].
    pub fn add_value(&mut self, value: Handle<Expression>, inner: &TypeInner) {
        let get_inner_type = |ty: Handle<Type>| self.types[ty].inner.clone();
        let component_types: Vec<TypeInner> = match *inner {
            TypeInner::Scalar(scalar) => return self.add_scalar(value, scalar),
            TypeInner::Vector { size, scalar } => vec![TypeInner::Scalar(scalar); size as usize],
            TypeInner::Matrix { columns, rows, scalar } => {
                vec![TypeInner::Vector { size: rows, scalar }; columns as usize]
            }
            // A fifth element is enough to set `is_partial`.
            TypeInner::Array { base, size: ArraySize::Constant(count), .. } => {
                vec![get_inner_type(base); count.get().min(5) as usize]
            }
            TypeInner::Struct { ref members, .. } => members.iter().map(|member| get_inner_type(member.ty)).collect(),
            _ => Vec::new(),
        };
        self.layout.is_partial |= component_types.is_empty();
        for (index, component_type) in (0..).zip(&component_types) {
            if self.words.len() == ValueBits::default().len() {
                self.layout.is_partial = true;
                return;
            }
            let component =
                emit_expression(self.expressions, Expression::AccessIndex { base: value, index }, self.block);
            self.add_value(component, component_type);
        }
    }

    /// Appends the low and high words of `value` if it is a 64-bit integer. `value` must be the only value in this
    /// packer.
    pub fn add_wide_integer_halves(&mut self, value: Handle<Expression>, inner: &TypeInner) {
        let (scalar_type, scalar) = match *inner {
            TypeInner::Scalar(Scalar::U64) => (ScalarType::U64, Scalar::U64),
            TypeInner::Scalar(Scalar::I64) => (ScalarType::I64, Scalar::I64),
            _ => return,
        };
        let right = append_u32_literal(self.expressions, 32);
        let mut emit_expression = |expression| emit_expression(self.expressions, expression, self.block);
        let high = emit_expression(Expression::Binary { op: BinaryOperator::ShiftRight, left: value, right });
        for half in [value, high] {
            let narrowed = emit_expression(Expression::As { expr: half, kind: scalar.kind, convert: Some(4) });
            self.words.push(emit_expression(Expression::As { expr: narrowed, kind: ScalarKind::Uint, convert: None }));
        }
        self.layout.wide_integer_type = Some(scalar_type);
    }

    fn add_scalar(&mut self, value: Handle<Expression>, scalar: Scalar) {
        self.layout.is_rounded |= scalar.width == 8;
        let mut cast = |expr, scalar_type, convert| {
            emit_expression(self.expressions, Expression::As { expr, kind: scalar_type, convert }, self.block)
        };
        let (scalar_type, word) = match scalar.kind {
            // The nearest `f32` preserves the magnitude of any integer, and is exact for a small one.
            ScalarKind::Uint | ScalarKind::Sint if scalar.width == 8 => {
                let as_f32 = cast(value, ScalarKind::Float, Some(4));
                (Some(ScalarType::F32), cast(as_f32, ScalarKind::Uint, None))
            }
            ScalarKind::Uint => (Some(ScalarType::U32), value),
            ScalarKind::Sint => (Some(ScalarType::I32), cast(value, ScalarKind::Uint, None)),
            ScalarKind::Float => {
                let as_f32 = if scalar.width == 4 { value } else { cast(value, ScalarKind::Float, Some(4)) };
                (Some(ScalarType::F32), cast(as_f32, ScalarKind::Uint, None))
            }
            _ => (None, cast(value, ScalarKind::Uint, Some(4))),
        };
        self.layout.scalar_types.push(scalar_type);
        self.words.push(word);
    }
}
