//! Lowers math functions, barriers, warp intrinsics and `printf`.

use super::wgsl_expr::WgslExpr;
use super::{LoweringContext, RequiredFeature, helpers};
use crate::cuda::error::{CompileResult, Span};
use crate::cuda::ir::math::{MathFunction, MathLowering};
use crate::cuda::ir::number::BinaryOperator;
use crate::cuda::ir::types::CScalar;
use crate::cuda::ir::{Expr, Intrinsic, StringId};
use crate::cuda::passes::error::LoweringError;
use crate::cuda::printf::{self, DeviceFaultKind, PrintfCall};

impl LoweringContext<'_> {
    /// Lowers `call`, which applies `intrinsic` to `arguments`. Returns `None` if its result is void.
    pub(super) fn lower_intrinsic(
        &mut self,
        intrinsic: Intrinsic,
        arguments: &[Expr],
        call: &Expr,
    ) -> CompileResult<Option<WgslExpr>> {
        if let Intrinsic::Math { implementation: Some(callee), .. } = intrinsic {
            return self.lower_call(callee, arguments, call);
        }
        let operands = self.lower_values(arguments)?;
        let scalar = call.ty.as_scalar().unwrap_or(CScalar::U32);
        let expression = match (intrinsic, &operands[..]) {
            (Intrinsic::Math { function, .. }, _) => self.build_math_call(function, operands, scalar, call.span)?,
            (Intrinsic::Atomic(atomic), _) => self.lower_atomic(atomic, &operands, call)?,
            (Intrinsic::FloatFence, [value]) => self.build_float_fence(value.clone(), scalar),
            (Intrinsic::Wgsl(name), _) => WgslExpr::build_call(name, operands),
            (Intrinsic::Min | Intrinsic::Max, [first, second]) if self.is_word_pair(scalar) => {
                let comparison =
                    if intrinsic == Intrinsic::Min { BinaryOperator::Greater } else { BinaryOperator::Less };
                self.build_pair_select(comparison, [first.clone(), second.clone()], scalar)
            }
            (Intrinsic::Min, _) => WgslExpr::build_call("min", operands),
            (Intrinsic::Max, _) => WgslExpr::build_call("max", operands),
            (Intrinsic::Bitcast, [value]) if let [argument] = arguments => {
                self.build_bitcast(value.clone(), argument.ty.as_scalar().unwrap_or(scalar), scalar, 1)
            }
            (Intrinsic::FloatFence | Intrinsic::Bitcast, _) => {
                return Err(LoweringError::IntrinsicArgumentCount.with_span(call.span));
            }
            (Intrinsic::Shuffle | Intrinsic::Ballot, _) => {
                self.require_feature(RequiredFeature::Warps);
                // Every lane must execute the operation, so it is hoisted out of the enclosing expression.
                self.snapshot_value(match intrinsic {
                    Intrinsic::Shuffle => WgslExpr::build_call("subgroupShuffle", operands),
                    _ => WgslExpr::build_call("subgroupBallot", operands).select_member("x"),
                })
            }
            _ => {
                self.lower_void_intrinsic(intrinsic, arguments, operands, call.span)?;
                return Ok(None);
            }
        };
        Ok(Some(expression))
    }

    /// Builds a call of the WGSL equivalent of `function` on `operands` of type `scalar`.
    fn build_math_call(
        &mut self,
        function: &MathFunction,
        operands: Vec<WgslExpr>,
        scalar: CScalar,
        span: Span,
    ) -> CompileResult<WgslExpr> {
        Ok(match function.lowering {
            MathLowering::SquareRoot if scalar == CScalar::F32 && !self.options.is_software_adapter => {
                self.build_helper_call(&helpers::SQUARE_ROOT, scalar, operands)
            }
            MathLowering::SquareRoot => WgslExpr::build_call("sqrt", operands),
            MathLowering::Builtin(name) | MathLowering::FloatBuiltin(name) => WgslExpr::build_call(name, operands),
            MathLowering::Library => {
                return Err(LoweringError::UnavailableFunction { name: function.name }.with_span(span));
            }
        })
    }

    /// Emits a call of `intrinsic`. `operands` are the lowered `arguments`.
    fn lower_void_intrinsic(
        &mut self,
        intrinsic: Intrinsic,
        arguments: &[Expr],
        operands: Vec<WgslExpr>,
        span: Span,
    ) -> CompileResult<()> {
        match intrinsic {
            Intrinsic::SyncThreads => {
                if self.analysis.barriers.needs_storage_barrier[self.entry_point.index] {
                    self.emit_statement("storageBarrier()");
                }
                self.emit_statement("workgroupBarrier()");
            }
            Intrinsic::SyncWarp => self.emit_warp_barrier(),
            Intrinsic::Fail { message } => {
                self.emit_fault_report(DeviceFaultKind::Assertion, self.program.string_literals[message].clone())
            }
            Intrinsic::Print { format } => self.lower_printf(format, arguments, operands),
            _ => return Err(LoweringError::HostOnlyOperation.with_span(span)),
        }
        Ok(())
    }

    fn register_printf_call(&mut self, format_id: StringId, argument_types: &[Expr]) -> WgslExpr {
        let argument_types = argument_types.iter().map(|argument| argument.ty.as_scalar()).collect();
        self.output.printf_calls.push(PrintfCall { format_id, argument_types });
        self.output.uses_log_buffer = true;
        WgslExpr::from_u32(self.output.printf_calls.len() as u32 - 1)
    }

    fn lower_printf(&mut self, format_id: StringId, arguments: &[Expr], operands: Vec<WgslExpr>) {
        let mut words = vec![self.register_printf_call(format_id, arguments)];
        for (expression, argument) in operands.into_iter().zip(arguments) {
            let scalar = argument.ty.as_scalar().unwrap_or(CScalar::I32);
            if printf::get_word_count(Some(scalar)) == 2 {
                words.extend(self.split_words(expression, scalar));
            } else {
                let word = self.build_bitcast(expression, scalar, CScalar::U32, 1);
                words.push(self.bind_costly_expression(word));
            }
        }
        let start_offset =
            self.build_helper_call(&helpers::LOG_RESERVE, CScalar::U32, [WgslExpr::from_u32(words.len() as u32)]);
        let start_offset = self.snapshot_value(start_offset);
        for (word_index, word) in (0..).zip(words) {
            let offset = if word_index == 0 {
                start_offset.clone()
            } else {
                start_offset.apply_binary_operator(BinaryOperator::Add, &WgslExpr::from_u32(word_index))
            };
            let store_call = self.build_helper_call(&helpers::LOG_WORD, CScalar::U32, [offset, word]);
            self.emit_statement(store_call);
        }
    }
}
