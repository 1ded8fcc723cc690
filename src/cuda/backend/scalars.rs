//! Lowers C types, literals, conversions and arithmetic to WGSL. A `char` or `short` is stored in 32 bits.

use super::helpers::{self, HelperFunction};
use super::lines::WgslLine;
use super::wgsl_expr::WgslExpr;
use super::{LoweringContext, RequiredFeature, names};
use crate::cuda::error::{CompileError, CompileErrorKind, CompileResult, Span};
use crate::cuda::ir::Expr;
use crate::cuda::ir::number::{BinaryOperator, Number};
use crate::cuda::ir::types::{CScalar, CType, RecordType};
use crate::cuda::passes::ranges::ValueRange;

/// Returns the WGSL scalar type that stores `scalar`.
pub fn get_storage_type(scalar: CScalar) -> CScalar {
    match scalar {
        CScalar::I8 | CScalar::I16 => CScalar::I32,
        CScalar::U8 | CScalar::U16 => CScalar::U32,
        other => other,
    }
}

/// Builds `left != right`. C's `!=` is true for NaN and WGSL's may not be, so floats use `!(left == right)`.
fn build_inequality(left: &WgslExpr, right: &WgslExpr, scalar: CScalar) -> WgslExpr {
    if scalar.is_float() {
        left.apply_binary_operator(BinaryOperator::Equal, right).apply_unary_operator("!")
    } else {
        left.apply_binary_operator(BinaryOperator::NotEqual, right)
    }
}

/// Wraps `element_name` in the array dimensions of `ty`, if it has any.
fn format_array_type(ty: &CType, element_name: String) -> String {
    match ty {
        CType::Array(element, 0) => format!("array<{}>", format_array_type(element, element_name)),
        CType::Array(element, length) => format!("array<{}, {length}>", format_array_type(element, element_name)),
        _ => element_name,
    }
}

/// Wraps an integer literal in `i32()`. A bare literal has an abstract type, with different conversion rules.
fn concretize_literal(expression: WgslExpr) -> WgslExpr {
    if expression.int_literal.is_some() { WgslExpr::build_call("i32", [expression]) } else { expression }
}

/// Sign-extends the low bits of an `i32` as a `char` or `short`. Avoids signed `extractBits`, after which NVIDIA's
/// driver miscompiles unsigned division.
fn build_sign_extension(expression: WgslExpr, to: CScalar) -> WgslExpr {
    let sign_bit = 1 << (8 * to.get_byte_size() - 1);
    let low_bits = concretize_literal(expression)
        .apply_binary_operator(BinaryOperator::BitAnd, &WgslExpr::from_i32(2 * sign_bit - 1));
    low_bits
        .apply_binary_operator(BinaryOperator::BitXor, &WgslExpr::from_i32(sign_bit))
        .apply_binary_operator(BinaryOperator::Subtract, &WgslExpr::from_i32(sign_bit))
}

/// Returns the WGSL name of member `member_index` of `record`.
pub fn get_member_name(record: &CType, member_index: usize) -> String {
    names::sanitize_member_names(record.get_members().iter().take(member_index + 1).map(|member| &*member.name))
        .pop()
        .unwrap_or_default()
}

impl LoweringContext<'_> {
    /// Records the adapter features that `scalar` requires.
    pub(super) fn require_scalar_features(&mut self, scalar: CScalar) {
        if scalar == CScalar::F64 {
            self.require_feature(RequiredFeature::Doubles);
        }
    }

    pub(super) fn get_scalar_type_name(&mut self, scalar: CScalar) -> &'static str {
        self.require_scalar_features(scalar);
        match get_storage_type(scalar) {
            _ if self.is_word_pair(scalar) => "vec2u",
            CScalar::Bool => "bool",
            CScalar::I32 => "i32",
            CScalar::U32 => "u32",
            CScalar::I64 => "i64",
            CScalar::U64 => "u64",
            CScalar::F32 => "f32",
            _ => "f64",
        }
    }

    pub(super) fn get_vector_type_name(&mut self, scalar: CScalar, length: u32) -> String {
        let scalar_name = self.get_scalar_type_name(scalar);
        match get_storage_type(scalar) {
            _ if length == 1 => scalar_name.to_owned(),
            _ if self.is_word_pair(scalar) => {
                self.require_feature(RequiredFeature::WideIntegers);
                format!("vec{length}u")
            }
            CScalar::I32 => format!("vec{length}i"),
            CScalar::U32 => format!("vec{length}u"),
            CScalar::F32 => format!("vec{length}f"),
            _ => format!("vec{length}<{scalar_name}>"),
        }
    }

    pub(super) fn get_type_name(&mut self, ty: &CType) -> String {
        match (ty, ty.as_vector()) {
            (_, Some((scalar, length))) => self.get_vector_type_name(scalar, length),
            (CType::Scalar(scalar), _) => self.get_scalar_type_name(*scalar).to_owned(),
            (CType::Array(..), _) => format_array_type(ty, self.get_type_name(ty.get_innermost_element())),
            (CType::Record(record), _) => self.declare_struct(record),
            _ => "i32".to_owned(),
        }
    }

    /// Adds the declaration of `record` to the module, unless it is already declared. Returns its WGSL name.
    fn declare_struct(&mut self, record: &RecordType) -> String {
        let name = self.name_allocator.get_struct_name(record);
        if !self.output.declared_struct_names.insert(name.clone()) {
            return name;
        }
        let member_names = names::sanitize_member_names(record.members.iter().map(|member| &*member.name));
        let mut lines = vec![WgslLine::from_text(format!("struct {name} {{"), Span::BUILTIN)];
        for (member, member_name) in record.members.iter().zip(member_names) {
            let text = format!("{member_name}: {},", self.get_type_name(&member.ty));
            lines.push(WgslLine::from_text(text, Span::BUILTIN).increase_indent());
        }
        lines.push(WgslLine::from_text("}", Span::BUILTIN));
        self.output.struct_declarations.push(lines);
        name
    }

    /// Returns the WGSL type with which an allocation is declared.
    pub(super) fn get_allocation_type(&mut self, allocation_index: usize) -> String {
        let allocation = self.get_allocation(allocation_index);
        let is_atomic = self.get_usage(allocation_index).is_atomic;
        let (storage_scalar, vector_width) =
            (self.get_storage_scalar(allocation_index), self.get_vector_width(allocation_index));
        if !allocation.is_packed && !is_atomic {
            return self.get_type_name(&allocation.ty);
        }
        let vector_name =
            self.get_vector_type_name(storage_scalar, if allocation.is_packed { vector_width } else { 1 });
        let element_name = if is_atomic { format!("atomic<{vector_name}>") } else { vector_name };
        match allocation.ty {
            _ if !allocation.is_packed => format_array_type(&allocation.ty, element_name),
            CType::Array(_, 0) => format!("array<{element_name}>"),
            _ => format!("array<{element_name}, {}>", allocation.ty.get_byte_size().div_ceil(4 * vector_width)),
        }
    }

    pub(super) fn build_zero_value(&mut self, ty: &CType) -> CompileResult<WgslExpr> {
        match ty.as_scalar() {
            Some(scalar) => self.build_literal(Number::Integer(0).to_type(scalar), scalar),
            None => Ok(WgslExpr::build_call(&self.get_type_name(ty), [])),
        }
    }

    pub(super) fn build_literal(&mut self, number: Number, scalar: CScalar) -> CompileResult<WgslExpr> {
        let (integer, float_value) = (number.to_i128(), number.to_f64());
        self.require_scalar_features(scalar);
        Ok(match get_storage_type(scalar) {
            _ if self.is_word_pair(scalar) => {
                self.join_words([integer, integer >> 32].map(|word| WgslExpr::from_u32(word as u32)), scalar)
            }
            CScalar::Bool => WgslExpr::from_atom(number.is_true().to_string()),
            CScalar::I32 => WgslExpr::from_i32(integer as i32),
            CScalar::U32 => WgslExpr::from_u32(integer as u32),
            CScalar::I64 if integer == i64::MIN.into() => {
                WgslExpr::build_call("i64", [WgslExpr::from_atom(format!("{}li - 1li", integer + 1))])
            }
            CScalar::I64 => WgslExpr::from_literal(format!("{integer}li"), integer < 0),
            CScalar::U64 => WgslExpr::from_atom(format!("{integer}lu")),
            _ if !float_value.is_finite() => self.build_helper_call(
                &helpers::FLOAT_FROM_BITS,
                scalar,
                [WgslExpr::from_u32((float_value as f32).to_bits())],
            ),
            CScalar::F32 => {
                WgslExpr::from_float_literal(format!("{:?}f", float_value as f32), float_value.is_sign_negative())
            }
            _ => WgslExpr::from_float_literal(format!("{float_value:?}lf"), float_value.is_sign_negative()),
        })
    }

    /// Builds a call of `helper`, and adds its instance for `scalar` to the module.
    pub(super) fn build_helper_call(
        &mut self,
        helper: &HelperFunction,
        scalar: CScalar,
        arguments: impl IntoIterator<Item = WgslExpr>,
    ) -> WgslExpr {
        let ty = self.get_scalar_type_name(scalar);
        let name = if helper.is_generic { format!("{}_{ty}", helper.name) } else { helper.name.to_owned() };
        self.output
            .helper_sources
            .entry(name.clone())
            .or_insert_with(|| helper.instantiate_template(&name, scalar, ty));
        WgslExpr::build_call(&name, arguments)
    }

    fn build_cast(&mut self, expression: WgslExpr, from: CScalar, to: CScalar) -> WgslExpr {
        match (get_storage_type(from), get_storage_type(to)) {
            (from, to) if from == to => expression,
            (CScalar::U32, CScalar::I32) => expression.into_i32_cast(),
            (CScalar::I32, CScalar::U32) => {
                WgslExpr::build_call("u32", [concretize_literal(expression.clone())]).with_bounds(&expression)
            }
            _ => WgslExpr::build_call(self.get_scalar_type_name(to), [concretize_literal(expression)]),
        }
    }

    pub(super) fn build_bitcast(
        &mut self,
        expression: WgslExpr,
        from: CScalar,
        to: CScalar,
        vector_width: u32,
    ) -> WgslExpr {
        if get_storage_type(from) == get_storage_type(to) || (self.is_word_pair(from) && self.is_word_pair(to)) {
            return expression;
        }
        if from.get_byte_size() == 8 {
            self.require_feature(RequiredFeature::WideIntegers);
        }
        WgslExpr::build_call(
            &format!("bitcast<{}>", self.get_vector_type_name(to, vector_width)),
            [concretize_literal(expression)],
        )
    }

    pub(super) fn convert_scalar(
        &mut self,
        expression: WgslExpr,
        from: CScalar,
        to: CScalar,
    ) -> CompileResult<WgslExpr> {
        let is_integer = from != CScalar::Bool && !from.is_float();
        Ok(match to {
            _ if from == to => expression,
            _ if self.is_word_pair(from) || self.is_word_pair(to) => self.convert_word_pair(expression, from, to)?,
            CScalar::Bool => build_inequality(&expression, &self.build_zero_value(&CType::Scalar(from))?, from),
            CScalar::I8 | CScalar::I16 if from != CScalar::Bool => {
                let widened_value = self.convert_scalar(expression, from, CScalar::I32)?;
                build_sign_extension(widened_value, to)
            }
            CScalar::U8 | CScalar::U16 if from != CScalar::Bool => {
                self.convert_scalar(expression, from, CScalar::U32)?.apply_binary_operator(
                    BinaryOperator::BitAnd,
                    &WgslExpr::from_u32((1 << (8 * to.get_byte_size())) - 1),
                )
            }
            _ if from == CScalar::F32 && !to.is_float() => {
                self.build_helper_call(&helpers::TRUNCATE_FLOAT, to, [expression])
            }
            _ if from == CScalar::F64 && !to.is_float() && self.options.has_wide_integers => {
                self.build_helper_call(&helpers::TRUNCATE_DOUBLE, to, [expression])
            }
            CScalar::I64 | CScalar::U64
                if self.options.is_software_adapter && get_storage_type(from) == CScalar::I32 =>
            {
                let widened_value = self.build_helper_call(&helpers::WIDEN_INTEGER, CScalar::I64, [expression]);
                self.build_cast(widened_value, CScalar::I64, to)
            }
            // Convert the width first, then the signedness.
            _ if is_integer
                && !to.is_float()
                && get_storage_type(from).get_byte_size() != get_storage_type(to).get_byte_size() =>
            {
                let candidate_types =
                    if from.is_signed() { [CScalar::I32, CScalar::I64] } else { [CScalar::U32, CScalar::U64] };
                let intermediate = candidate_types[usize::from(get_storage_type(to).get_byte_size() == 8)];
                let resized = self.build_cast(expression, from, intermediate);
                self.build_cast(resized, intermediate, to)
            }
            _ => self.build_cast(expression, from, to),
        })
    }

    /// Wraps a float in an optimization barrier, since the driver otherwise reassociates sums.
    pub(super) fn build_float_fence(&mut self, expression: WgslExpr, scalar: CScalar) -> WgslExpr {
        if expression.is_float_literal || (scalar == CScalar::F64 && !self.options.has_wide_integers) {
            return expression;
        }
        self.output.uses_opaque_zero = true;
        self.build_helper_call(&helpers::FENCE_FLOAT, scalar, [expression])
    }

    /// Wraps an integer in an optimization barrier that defeats known-bits analysis in hardware drivers.
    fn build_integer_fence(&mut self, expression: WgslExpr, scalar: CScalar) -> WgslExpr {
        if self.options.is_software_adapter || self.frame.function.is_builtin() {
            return expression;
        }
        self.output.uses_opaque_zero = true;
        self.build_helper_call(&helpers::FENCE_INTEGER, scalar, [expression])
    }

    /// Applies `operator` to `left` and `right` with CUDA semantics. `right_expr` is the IR of the right operand.
    pub(super) fn build_arithmetic(
        &mut self,
        operator: BinaryOperator,
        [left, right]: [WgslExpr; 2],
        scalar: CScalar,
        right_expr: &Expr,
    ) -> CompileResult<WgslExpr> {
        let right_constant = right_expr.as_number();
        // NVIDIA's driver 580 miscompiles 64-bit operations that it narrows to a few bits, and cannot compile the
        // overflow test `a > UINT_MAX / b`.
        let is_wide = matches!(scalar, CScalar::I64 | CScalar::U64) && !self.is_word_pair(scalar);
        let is_overflow_test = operator == BinaryOperator::Divide && left == WgslExpr::from_u32(u32::MAX);
        let left = if is_wide || is_overflow_test { self.build_integer_fence(left, scalar) } else { left };
        // Reassociation has the largest effect when a term cancels or two constants are folded.
        let may_cancel = operator == BinaryOperator::Subtract
            || [&left, &right].iter().any(|operand| operand.is_float_literal || operand.is_negation());
        let is_in_range =
            right.value_range.is_some_and(|count| count.is_below(8 * get_storage_type(scalar).get_byte_size()));
        // Division by a power of two (all mantissa bits zero) is exact.
        let is_exact = self.options.is_software_adapter
            || right_constant.is_some_and(|divisor| divisor.to_f64().to_bits() << 12 == 0);
        Ok(match operator {
            BinaryOperator::Divide | BinaryOperator::Remainder
                if !scalar.is_float() && right_constant.is_some_and(|divisor| !divisor.is_true()) =>
            {
                return Err(CompileError::new(self.frame.span, CompileErrorKind::DivisionByZero));
            }
            _ if self.is_word_pair(scalar) => self.apply_pair_operator(operator, [left, right], scalar),
            // Driver 580 also miscompiles a 64-bit mask of 1, which `% 2` reduces to.
            BinaryOperator::BitAnd if is_wide => {
                left.apply_binary_operator(operator, &self.build_integer_fence(right, scalar))
            }
            BinaryOperator::Remainder
                if is_wide && right_constant.is_some_and(|divisor| divisor.to_i128().abs() == 2) =>
            {
                let one = self.build_literal(Number::Integer(1), scalar)?;
                let mask = self.build_integer_fence(one, scalar);
                self.build_helper_call(&helpers::REMAINDER_BY_MASK, scalar, [left, mask])
            }
            BinaryOperator::Add | BinaryOperator::Subtract
                if scalar.is_float() && may_cancel && !self.frame.function.is_builtin() =>
            {
                self.build_float_fence(left, scalar)
                    .apply_binary_operator(operator, &self.build_float_fence(right, scalar))
            }
            BinaryOperator::Divide if scalar == CScalar::F32 && !is_exact => {
                self.build_helper_call(&helpers::DIVIDE, scalar, [left, right])
            }
            BinaryOperator::ShiftLeft if !is_in_range => {
                self.build_helper_call(&helpers::SHIFT_LEFT, scalar, [left, right])
            }
            BinaryOperator::ShiftRight if !is_in_range => {
                self.build_helper_call(&helpers::SHIFT_RIGHT, scalar, [left, right])
            }
            // `x != x` is C's NaN test, but drivers assume `x == x`, so compare the bits.
            BinaryOperator::Equal | BinaryOperator::NotEqual
                if scalar.is_float() && left == right && !right_expr.has_side_effects() =>
            {
                let (bits_type, infinity) =
                    if scalar == CScalar::F32 { (CScalar::U32, 0xff << 24) } else { (CScalar::U64, 0x7ff << 53) };
                let unsigned = self
                    .build_bitcast(left, scalar, bits_type, 1)
                    .apply_binary_operator(BinaryOperator::ShiftLeft, &WgslExpr::from_u32(1));
                let comparison = if operator == BinaryOperator::Equal {
                    BinaryOperator::LessOrEqual
                } else {
                    BinaryOperator::Greater
                };
                unsigned.apply_binary_operator(comparison, &self.build_literal(Number::Integer(infinity), bits_type)?)
            }
            BinaryOperator::NotEqual => build_inequality(&left, &right, scalar),
            // An unsigned remainder has a known range even if the dividend does not.
            BinaryOperator::Remainder if get_storage_type(scalar) == CScalar::U32 && left.value_range.is_none() => {
                let range = ValueRange::from_binary(operator, ValueRange::new(0, i32::MAX.into()), right.value_range);
                left.apply_binary_operator(operator, &right).with_range(range)
            }
            _ => left.apply_binary_operator(operator, &right),
        })
    }
}
