//! Emulates 64-bit integers as pairs of words on adapters that lack them. The arithmetic is in `word_pairs.wgsl`.

use super::scalars::get_storage_type;
use super::wgsl_expr::WgslExpr;
use super::{LoweringContext, RequiredFeature};
use crate::cuda::error::CompileResult;
use crate::cuda::ir::number::BinaryOperator;
use crate::cuda::ir::types::CScalar;

const WORD_PAIR_LIBRARY: &str = include_str!("../../../shaders/cuda_include/word_pairs.wgsl");

/// Returns the library function suffix for the signedness of `scalar`.
fn get_signedness_suffix(scalar: CScalar) -> &'static str {
    if scalar.is_signed() { "i64" } else { "u64" }
}

impl LoweringContext<'_> {
    /// Returns whether a value of type `scalar` is stored as a `vec2u`.
    pub(super) fn is_word_pair(&self, scalar: CScalar) -> bool {
        scalar.is_wide_integer() && !self.options.has_wide_integers
    }

    fn build_pair_function_call(&mut self, name: &str, arguments: impl IntoIterator<Item = WgslExpr>) -> WgslExpr {
        self.output.helper_sources.entry("gpulab_pair".to_owned()).or_insert_with(|| WORD_PAIR_LIBRARY.to_owned());
        WgslExpr::build_call(&format!("gpulab_pair_{name}"), arguments)
    }

    /// Combines `low` and `high` into a 64-bit value of type `scalar`.
    pub(super) fn join_words(&mut self, [low, high]: [WgslExpr; 2], scalar: CScalar) -> WgslExpr {
        if self.is_word_pair(scalar) {
            return WgslExpr::build_call("vec2u", [low, high]);
        }
        self.require_feature(RequiredFeature::WideIntegers);
        let [low, high] = [low, high].map(|word| WgslExpr::build_call("u64", [word]));
        let bits = low.apply_binary_operator(
            BinaryOperator::BitOr,
            &high.apply_binary_operator(BinaryOperator::ShiftLeft, &WgslExpr::from_u32(32)),
        );
        self.build_bitcast(bits, CScalar::U64, scalar, 1)
    }

    /// Applies `operator` to word pairs of type `scalar`. A shift count is a `u32`.
    pub(super) fn apply_pair_operator(
        &mut self,
        operator: BinaryOperator,
        [left, right]: [WgslExpr; 2],
        scalar: CScalar,
    ) -> WgslExpr {
        let suffix = get_signedness_suffix(scalar);
        let name = match operator {
            BinaryOperator::Add => "add".to_owned(),
            BinaryOperator::Subtract => "subtract".to_owned(),
            BinaryOperator::Multiply => "multiply".to_owned(),
            BinaryOperator::ShiftLeft => "shift_left".to_owned(),
            BinaryOperator::ShiftRight => format!("shift_right_{suffix}"),
            BinaryOperator::Divide => format!("divide_{suffix}"),
            BinaryOperator::Remainder => format!("remainder_{suffix}"),
            BinaryOperator::Less => format!("less_{suffix}"),
            BinaryOperator::Greater => return self.apply_pair_operator(BinaryOperator::Less, [right, left], scalar),
            BinaryOperator::GreaterOrEqual => {
                return self.apply_pair_operator(BinaryOperator::Less, [left, right], scalar).apply_unary_operator("!");
            }
            BinaryOperator::LessOrEqual => {
                return self.apply_pair_operator(BinaryOperator::Less, [right, left], scalar).apply_unary_operator("!");
            }
            BinaryOperator::Equal => {
                return WgslExpr::build_call("all", [left.apply_binary_operator(operator, &right)]);
            }
            BinaryOperator::NotEqual => {
                return WgslExpr::build_call("any", [left.apply_binary_operator(operator, &right)]);
            }
            BinaryOperator::BitAnd
            | BinaryOperator::BitOr
            | BinaryOperator::BitXor
            | BinaryOperator::And
            | BinaryOperator::Or => {
                return left.apply_binary_operator(operator, &right);
            }
        };
        self.build_pair_function_call(&name, [left, right])
    }

    /// Returns the second of `operands` if `comparison` holds between them, and otherwise the first.
    pub(super) fn build_pair_select(
        &mut self,
        comparison: BinaryOperator,
        operands: [WgslExpr; 2],
        scalar: CScalar,
    ) -> WgslExpr {
        let [first, second] = operands.map(|operand| self.snapshot_value(operand));
        let condition = self.apply_pair_operator(comparison, [first.clone(), second.clone()], scalar);
        WgslExpr::build_call("select", [first, second, condition])
    }

    /// Converts `expression` from type `from` to type `to`, at least one of which is stored as a word pair.
    pub(super) fn convert_word_pair(
        &mut self,
        expression: WgslExpr,
        from: CScalar,
        to: CScalar,
    ) -> CompileResult<WgslExpr> {
        if from == CScalar::F64 || to == CScalar::F64 {
            // `WideIntegers` makes translation fail on an adapter without 64-bit integers, so the placeholder value is
            // never evaluated.
            self.require_feature(RequiredFeature::WideIntegers);
            return Ok(WgslExpr::build_call(self.get_scalar_type_name(to), []));
        }
        Ok(match (get_storage_type(from), get_storage_type(to)) {
            (CScalar::F32, _) => {
                self.build_pair_function_call(&format!("from_f32_{}", get_signedness_suffix(to)), [expression])
            }
            (_, CScalar::F32) => {
                self.build_pair_function_call(&format!("to_f32_{}", get_signedness_suffix(from)), [expression])
            }
            (CScalar::I32, _) => self.build_pair_function_call("from_i32", [expression]),
            (CScalar::Bool | CScalar::U32, _) => {
                let low = self.convert_scalar(expression, from, CScalar::U32)?;
                self.join_words([low, WgslExpr::from_u32(0)], to)
            }
            (_, CScalar::Bool) => self.apply_pair_operator(
                BinaryOperator::NotEqual,
                [expression, WgslExpr::build_call("vec2u", [])],
                from,
            ),
            (_, CScalar::I32 | CScalar::U32) => self.convert_scalar(expression.select_member("x"), CScalar::U32, to)?,
            _ => expression,
        })
    }
}
