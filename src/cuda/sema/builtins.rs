//! Type-checks built-in variables and compiler intrinsics. The headers in `shaders/cuda_include` implement the rest of
//! the CUDA library with these intrinsics.

use super::{NameRef, SemanticError, TypeChecker, conversions};
use crate::cuda::error::CompileResult;
use crate::cuda::ir::math::{self, MathFunction};
use crate::cuda::ir::number::{BinaryOperator, Number};
use crate::cuda::ir::types::{CScalar, CType, CvQualifiers};
use crate::cuda::ir::{AtomicOperator, BuiltinVariable, ExecutionSpace, Expr, ExprKind, HostIntrinsic, Intrinsic};
use crate::cuda::printf;
use crate::cuda::syntax::ast::AstExpr;

const BUILTIN_VARIABLES: [(&str, BuiltinVariable, &str); 6] = [
    ("threadIdx", BuiltinVariable::ThreadIdx, "uint3"),
    ("blockIdx", BuiltinVariable::BlockIdx, "uint3"),
    ("blockDim", BuiltinVariable::BlockDim, "uint3"),
    ("gridDim", BuiltinVariable::GridDim, "uint3"),
    ("__lab_thread_rank", BuiltinVariable::ThreadRank, "unsigned int"),
    ("__lab_block_threads", BuiltinVariable::BlockThreads, "unsigned int"),
];

const ATOMIC_FUNCTIONS: [(&str, AtomicOperator); 9] = [
    ("atomicAdd", AtomicOperator::Add),
    ("atomicSub", AtomicOperator::Sub),
    ("atomicMin", AtomicOperator::Min),
    ("atomicMax", AtomicOperator::Max),
    ("atomicAnd", AtomicOperator::And),
    ("atomicOr", AtomicOperator::Or),
    ("atomicXor", AtomicOperator::Xor),
    ("atomicExch", AtomicOperator::Exchange),
    ("atomicCAS", AtomicOperator::CompareExchange),
];

/// WGSL builtins whose result has the operand's type. The prelude calls them as `__wgsl_NAME`.
const WGSL_BUILTINS: [&str; 8] =
    ["countOneBits", "countLeadingZeros", "countTrailingZeros", "reverseBits", "exp2", "log2", "sin", "cos"];

/// Returns the intrinsic, parameter types and result type for `name`, if it is a monomorphic intrinsic.
fn get_intrinsic_signature(name: &str) -> Option<(Intrinsic, Vec<CType>, CType)> {
    use CScalar::{Bool, F32, F64, I32, I64, U32, U64};
    let void_pointer = |is_const| CType::Void.into_pointer(CvQualifiers { is_const, is_volatile: false });
    let bitcast = |from, to| (Intrinsic::Bitcast, vec![CType::Scalar(from)], CType::Scalar(to));
    let size_type = CType::Scalar(U64);
    Some(match name {
        "__float_as_int" => bitcast(F32, I32),
        "__float_as_uint" => bitcast(F32, U32),
        "__int_as_float" => bitcast(I32, F32),
        "__uint_as_float" => bitcast(U32, F32),
        "__double_as_longlong" => bitcast(F64, I64),
        "__longlong_as_double" => bitcast(I64, F64),
        "__syncthreads" => (Intrinsic::SyncThreads, Vec::new(), CType::Void),
        "__lab_sync_warp" => (Intrinsic::SyncWarp, Vec::new(), CType::Void),
        "__lab_ballot" => (Intrinsic::Ballot, vec![CType::Scalar(Bool)], CType::Scalar(U32)),
        "__lab_shuffle" => (Intrinsic::Shuffle, vec![CType::Scalar(U32); 2], CType::Scalar(U32)),
        "__lab_allocate" => (Intrinsic::Host(HostIntrinsic::Allocate), vec![size_type], void_pointer(false)),
        "__lab_upload" => {
            (Intrinsic::Host(HostIntrinsic::Upload), vec![void_pointer(true), size_type], void_pointer(false))
        }
        "__lab_fill_entire_buffer" => (
            Intrinsic::Host(HostIntrinsic::Fill),
            vec![void_pointer(false), CType::Scalar(U32), size_type],
            CType::BOOL,
        ),
        "__lab_copy_entire_buffer" => (
            Intrinsic::Host(HostIntrinsic::Copy),
            vec![void_pointer(false), void_pointer(true), size_type],
            CType::BOOL,
        ),
        "__lab_is_aligned" => (Intrinsic::Host(HostIntrinsic::IsAligned), vec![void_pointer(true)], CType::BOOL),
        "__lab_free" => (Intrinsic::Host(HostIntrinsic::Free), vec![void_pointer(true)], CType::Void),
        "__lab_synchronize" => (Intrinsic::Host(HostIntrinsic::Synchronize), Vec::new(), CType::Void),
        "__lab_raise_shared_limit" => (Intrinsic::Host(HostIntrinsic::RaiseSharedLimit), Vec::new(), CType::Void),
        "__lab_max_block_threads" => (Intrinsic::Host(HostIntrinsic::GetMaxBlockThreads), Vec::new(), CType::INT),
        "__lab_max_shared_bytes" => (Intrinsic::Host(HostIntrinsic::GetMaxSharedBytes), Vec::new(), CType::INT),
        "__lab_max_buffer_bytes" => (Intrinsic::Host(HostIntrinsic::GetMaxBufferBytes), Vec::new(), size_type),
        _ => return None,
    })
}

/// Converts the `arguments` of the built-in function `name` implicitly to `types`.
fn convert_arguments(name: &NameRef, arguments: Vec<Expr>, types: &[CType]) -> CompileResult<Vec<Expr>> {
    if arguments.len() != types.len() {
        return Err(SemanticError::WrongArgumentCount {
            name: name.text.to_owned(),
            expected_count: types.len(),
            actual_count: arguments.len(),
        }
        .with_span(name.span));
    }
    arguments
        .into_iter()
        .zip(types)
        .map(|(argument, ty)| conversions::apply_implicit_conversion(argument, ty))
        .collect()
}

fn build_intrinsic_call(
    name: &NameRef,
    intrinsic: Intrinsic,
    arguments: Vec<Expr>,
    parameter_types: &[CType],
    return_type: CType,
) -> CompileResult<Expr> {
    Ok(Expr::new_intrinsic(intrinsic, convert_arguments(name, arguments, parameter_types)?, return_type, name.span))
}

/// Returns the type of `arguments` after the usual arithmetic conversions.
fn compute_common_scalar_type(name: &NameRef, arguments: &[Expr]) -> CompileResult<CScalar> {
    let scalars: Option<Vec<_>> = arguments.iter().map(|argument| argument.ty.as_scalar()).collect();
    let scalars = scalars
        .ok_or_else(|| SemanticError::NonArithmeticArgument { name: name.text.to_owned() }.with_span(name.span))?;
    Ok(scalars.into_iter().fold(CScalar::I32, CScalar::get_common_type))
}

/// Builds a call of `intrinsic`, which is `Min` or `Max`, folding constant `arguments`.
fn build_min_max_call(name: &NameRef, intrinsic: Intrinsic, arguments: Vec<Expr>) -> CompileResult<Expr> {
    let scalar = compute_common_scalar_type(name, &arguments)?;
    let ty = CType::Scalar(scalar);
    let arguments = convert_arguments(name, arguments, &[ty.clone(), ty.clone()])?;
    if let [first, second] = &arguments[..]
        && let Some((first_number, second_number)) = first.as_number().zip(second.as_number())
    {
        let comparison = if intrinsic == Intrinsic::Min { BinaryOperator::Less } else { BinaryOperator::Greater };
        let selects_second = comparison.evaluate_operation(second_number, first_number, scalar, name.span)?.is_true();
        return Ok(if selects_second { second.clone() } else { first.clone() });
    }
    Ok(Expr::new_intrinsic(intrinsic, arguments, ty, name.span))
}

fn build_atomic_call(name: &NameRef, atomic_op: AtomicOperator, arguments: Vec<Expr>) -> CompileResult<Expr> {
    let [Expr { ty: pointer_type @ CType::Pointer(pointee, qualifiers), .. }, ..] = &arguments[..] else {
        return Err(SemanticError::AtomicWithoutPointer { name: name.text.to_owned() }.with_span(name.span));
    };
    let is_supported = match pointee.as_scalar() {
        Some(CScalar::I32 | CScalar::U32 | CScalar::I64 | CScalar::U64) => true,
        Some(CScalar::F32 | CScalar::F64) => matches!(atomic_op, AtomicOperator::Add | AtomicOperator::Exchange),
        _ => false,
    };
    if !is_supported || qualifiers.is_const {
        return Err(SemanticError::InvalidAtomicType { name: name.text.to_owned(), ty: pointer_type.clone() }
            .with_span(name.span));
    }
    let value_type = CType::clone(pointee);
    let mut parameter_types = vec![pointer_type.clone(), value_type.clone()];
    if atomic_op == AtomicOperator::CompareExchange {
        parameter_types.push(value_type.clone());
    }
    build_intrinsic_call(name, Intrinsic::Atomic(atomic_op), arguments, &parameter_types, value_type)
}

impl TypeChecker<'_> {
    /// Returns the type of an unsuffixed floating-point literal in the current function.
    pub(super) fn get_float_literal_type(&self) -> CScalar {
        if self.get_execution_space() == ExecutionSpace::Host { CScalar::F64 } else { self.device_literal_type }
    }

    /// Resolves a built-in variable such as `threadIdx`. Returns `None` if `name` is not in `BUILTIN_VARIABLES`.
    pub(super) fn check_builtin_variable(&self, name: &NameRef) -> CompileResult<Option<Expr>> {
        let Some((_, builtin, ty)) = BUILTIN_VARIABLES.iter().find(|(builtin_name, ..)| *builtin_name == name.text)
        else {
            return Ok(None);
        };
        if self.get_execution_space() == ExecutionSpace::Host {
            return Err(SemanticError::DeviceVariableOnHost { name: name.text.to_owned() }.with_span(name.span));
        }
        Ok(Some(Expr::new(ExprKind::Builtin(*builtin), CType::from_builtin_name(ty).unwrap_or_default(), name.span)))
    }

    /// Type-checks a call of the built-in function `name`. Returns `None` if no built-in function has that name.
    pub(super) fn check_builtin_call(
        &mut self,
        name: &NameRef,
        raw_arguments: Vec<Expr>,
    ) -> CompileResult<Option<Expr>> {
        let arguments =
            raw_arguments.into_iter().map(|argument| self.decay_array(argument)).collect::<CompileResult<Vec<_>>>()?;
        let wgsl_builtin =
            WGSL_BUILTINS.iter().find(|builtin_name| name.text.strip_prefix("__wgsl_") == Some(builtin_name));
        let atomic_name = name.text.trim_end_matches("_block").trim_end_matches("_system");
        Ok(Some(if let Some((intrinsic, parameter_types, return_type)) = get_intrinsic_signature(name.text) {
            build_intrinsic_call(name, intrinsic, arguments, &parameter_types, return_type)?
        } else if let Some((_, atomic_op)) =
            ATOMIC_FUNCTIONS.iter().find(|(builtin_name, _)| *builtin_name == atomic_name)
        {
            build_atomic_call(name, *atomic_op, arguments)?
        } else if let Some((function, is_single_precision)) = math::find_math_function(name.text) {
            self.check_math_call(name, function, is_single_precision, arguments)?
        } else if let Some((builtin_name, ty)) = wgsl_builtin.zip(arguments.first().map(|first| first.ty.clone())) {
            build_intrinsic_call(name, Intrinsic::Wgsl(builtin_name), arguments, std::slice::from_ref(&ty), ty.clone())?
        } else if let Some(ty) =
            name.text.strip_prefix("make_").and_then(CType::from_builtin_name).filter(|ty| ty.as_vector().is_some())
        {
            let member_types: Vec<_> = ty.get_members().iter().map(|member| member.ty.clone()).collect();
            Expr::new(
                ExprKind::Aggregate { elements: convert_arguments(name, arguments, &member_types)? },
                ty,
                name.span,
            )
        } else if let ("__lab_force_rounding", Some(ty)) = (name.text, arguments.first().map(|first| first.ty.clone()))
        {
            build_intrinsic_call(name, Intrinsic::FloatFence, arguments, std::slice::from_ref(&ty), ty.clone())?
        } else if name.text == "min" {
            build_min_max_call(name, Intrinsic::Min, arguments)?
        } else if name.text == "max" {
            build_min_max_call(name, Intrinsic::Max, arguments)?
        } else {
            return Ok(None);
        }))
    }

    fn check_math_call(
        &mut self,
        name: &NameRef,
        function: &'static MathFunction,
        is_single_precision: bool,
        arguments: Vec<Expr>,
    ) -> CompileResult<Expr> {
        let scalar = match compute_common_scalar_type(name, &arguments)? {
            _ if is_single_precision => CScalar::F32,
            scalar if scalar.is_float() => scalar,
            _ => self.get_float_literal_type(),
        };
        let ty = CType::Scalar(scalar);
        let arguments = convert_arguments(name, arguments, &vec![ty.clone(); function.arity])?;
        if let Some(numbers) = arguments.iter().map(Expr::as_number).collect::<Option<Vec<Number>>>() {
            return Ok(Expr::new_constant(function.evaluate_call(&numbers), scalar, name.span));
        }
        let mut implementation = None;
        if self.get_execution_space() != ExecutionSpace::Host && function.lowering.needs_library(scalar) {
            implementation =
                self.resolve_builtin_function(&format!("__lab_{}", function.name), &arguments, name.span)?;
            if implementation.is_none() {
                return Err(SemanticError::UnsupportedDoubleFunction { name: function.name }.with_span(name.span));
            }
        }
        Ok(Expr::new_intrinsic(Intrinsic::Math { function, implementation }, arguments, ty, name.span))
    }

    /// Checks a call of `printf` or `__lab_fail` (a failed `assert`), whose first argument must be a string literal.
    /// Returns `None` for any other `name`.
    pub(super) fn check_message_call(&mut self, name: &NameRef, arguments: &[AstExpr]) -> CompileResult<Option<Expr>> {
        let is_printf = match name.text {
            "printf" => true,
            "__lab_fail" => false,
            _ => return Ok(None),
        };
        let Some(format) = arguments.first().and_then(AstExpr::as_string) else {
            return Err(SemanticError::NonLiteralFormat.with_span(name.span));
        };
        let mut operands = Vec::new();
        for argument in arguments.iter().skip(1) {
            let value = self.check_rvalue(argument)?;
            operands.push(match value.ty.as_scalar() {
                Some(CScalar::F64) => conversions::try_narrow_to_float(&value).unwrap_or(value),
                Some(scalar) => conversions::convert_scalar(value, scalar.promote_integer()),
                None if value.ty.get_pointee() == Some(&CType::Scalar(CScalar::I8)) => value,
                None => return Err(SemanticError::UnprintableType { ty: value.ty }.with_span(value.span)),
            });
        }
        if is_printf {
            let operand_types: Vec<_> = operands.iter().map(|operand| operand.ty.as_scalar()).collect();
            printf::check_format(format, &operand_types)
                .map_err(|description| SemanticError::FormatMismatch { description }.with_span(name.span))?;
        }
        let text_id = self.program.string_literals.push(format.to_owned());
        let intrinsic =
            if is_printf { Intrinsic::Print { format: text_id } } else { Intrinsic::Fail { message: text_id } };
        Ok(Some(Expr::new_intrinsic(intrinsic, operands, CType::Void, name.span)))
    }
}
