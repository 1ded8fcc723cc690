//! Computes 64-bit integer arithmetic in 32 bits where that provably gives the same result, so that a loop over a
//! `size_t` index costs no more than one over an `int`.
//!
//! An operation is narrowed if an upper bound proves that its operands fit in 32 bits, or if only its low 32 bits are
//! used and it is a sum, a product or a bitwise operation, whose low 32 bits depend only on those of its operands.

use std::collections::{BTreeSet, HashMap};

use crate::cuda::ir::number::{BinaryOperator, UnaryOperator};
use crate::cuda::ir::types::{CScalar, CType};
use crate::cuda::ir::{
    BuiltinVariable, ExecutionSpace, Expr, ExprKind, Intrinsic, IrFunction, IrProgram, LocalId, Statement,
    StatementKind,
};

/// In a bounded launch, every integer argument of a kernel is in `0..=MAX_BOUNDED_ARGUMENT`.
pub const MAX_BOUNDED_ARGUMENT: u64 = 1 << 30;
/// The maximum of `gridDim * blockDim` along each axis in a bounded launch.
pub const MAX_BOUNDED_THREADS: u64 = 1 << 31;
const MAX_BLOCK_DIMENSION: u64 = 1024;
const UNSIGNED_TYPE: CType = CType::Scalar(CScalar::U32);

/// Narrows 64-bit arithmetic in the device code of `program`. `is_bounded_launch` asserts [`MAX_BOUNDED_ARGUMENT`] and
/// [`MAX_BOUNDED_THREADS`].
pub fn narrow_integers(program: &mut IrProgram, is_bounded_launch: bool) {
    for function in program.functions.iter_mut().filter(|function| function.execution_space != ExecutionSpace::Host) {
        let mut bounds = UpperBounds { bounds_by_local: HashMap::new(), is_bounded_launch };
        bounds.analyze_function(function);
        let mut narrowed_locals = BTreeSet::new();
        for (local_id, bound) in &bounds.bounds_by_local {
            let local = &mut function.locals[*local_id];
            if is_wide_integer(&local.ty) && *bound <= u32::MAX.into() {
                local.ty = UNSIGNED_TYPE;
                narrowed_locals.insert(*local_id);
            }
        }
        rewrite_block(&mut function.body, &narrowed_locals, &bounds);
    }
}

pub(super) fn is_wide_integer(ty: &CType) -> bool {
    ty.as_scalar().is_some_and(CScalar::is_wide_integer)
}

fn get_integer_type(ty: &CType) -> Option<CScalar> {
    ty.as_scalar().filter(|scalar| !scalar.is_float())
}

fn get_max_value(scalar: CScalar) -> u64 {
    u64::MAX >> (64 - 8 * scalar.get_byte_size() + u32::from(scalar.is_signed()))
}

/// Inclusive upper bounds of integers that are proved to be non-negative.
struct UpperBounds {
    bounds_by_local: HashMap<LocalId, u64>,
    is_bounded_launch: bool,
}

impl UpperBounds {
    fn analyze_function(&mut self, function: &IrFunction) {
        if function.execution_space == ExecutionSpace::Kernel && self.is_bounded_launch {
            for (local_id, parameter) in function.iter_parameters() {
                if !parameter.is_modified && get_integer_type(&parameter.ty).is_some() {
                    self.bounds_by_local.insert(local_id, MAX_BOUNDED_ARGUMENT);
                }
            }
        }
        self.analyze_block(function, &function.body);
    }

    fn analyze_block(&mut self, function: &IrFunction, block: &[Statement]) {
        if let Some((counter, bound)) = self.compute_counter_bound(block) {
            self.bounds_by_local.insert(counter, bound);
        }
        for statement in block {
            if let StatementKind::Declare { local, initializer: Some(value) } = &statement.kind
                && !function.locals[*local].is_modified
                && let Some(bound) = self.compute_upper_bound(value)
            {
                self.bounds_by_local.insert(*local, bound);
            }
            for inner in statement.list_blocks() {
                self.analyze_block(function, inner);
            }
        }
    }

    /// Returns the ID and upper bound of `i` if `block` is `for (T i = start; i < limit; i += stride)` with no
    /// other assignment to `i`.
    fn compute_counter_bound(&self, block: &[Statement]) -> Option<(LocalId, u64)> {
        let [
            Statement { kind: StatementKind::Declare { local: counter, initializer: Some(start) }, .. },
            Statement { kind: StatementKind::Loop(loop_statement), .. },
        ] = block
        else {
            return None;
        };
        let step = loop_statement.step.as_ref().filter(|_| loop_statement.is_pre_tested)?;
        let ExprKind::Binary {
            op: BinaryOperator::Less | BinaryOperator::LessOrEqual,
            left: compared_operand,
            right: limit,
        } = &loop_statement.condition.kind
        else {
            return None;
        };
        let ExprKind::Assign { target, value: stride, update: Some((BinaryOperator::Add, _)), .. } = &step.kind else {
            return None;
        };
        let assigns_counter = |expr: &Expr| expr.get_modified_local() == Some(*counter);
        if !compared_operand.is_local(*counter)
            || !target.is_local(*counter)
            || [limit, stride].into_iter().flat_map(|expr| expr.list_subexpressions()).any(assigns_counter)
            || loop_statement.body.iter().any(|statement| statement.has_expr(&assigns_counter))
        {
            return None;
        }
        let bound = self
            .compute_upper_bound(limit)?
            .checked_add(self.compute_upper_bound(stride)?)?
            .max(self.compute_upper_bound(start)?);
        (bound <= get_max_value(get_integer_type(&start.ty)?)).then_some((*counter, bound))
    }

    /// Returns an inclusive upper bound of `expr`, or `None` if it may be negative or is not an integer.
    fn compute_upper_bound(&self, expr: &Expr) -> Option<u64> {
        let scalar = get_integer_type(&expr.ty)?;
        let max_value = get_max_value(scalar);
        let exact_bound = self.compute_unwrapped_bound(expr).filter(|bound| *bound <= max_value);
        exact_bound.or((!scalar.is_signed()).then_some(max_value))
    }

    fn compute_unwrapped_bound(&self, expr: &Expr) -> Option<u64> {
        match &expr.kind {
            ExprKind::Number(number) => u64::try_from(number.to_i128()).ok(),
            ExprKind::Local(local) => self.bounds_by_local.get(local).copied(),
            ExprKind::Convert { operand } => self.compute_upper_bound(operand),
            ExprKind::Member { .. } => match get_builtin_component(expr)?.0 {
                BuiltinVariable::ThreadIdx | BuiltinVariable::BlockDim => Some(MAX_BLOCK_DIMENSION),
                _ => Some(i32::MAX as u64),
            },
            ExprKind::Binary { op: BinaryOperator::Multiply, left, right }
                if self.is_bounded_launch
                    && (is_thread_count_product(left, right) || is_thread_count_product(right, left)) =>
            {
                Some(MAX_BOUNDED_THREADS)
            }
            ExprKind::Binary { op, left, right } => {
                let (left, right) = (self.compute_upper_bound(left), self.compute_upper_bound(right));
                match op {
                    BinaryOperator::Add => left?.checked_add(right?),
                    BinaryOperator::Multiply => left?.checked_mul(right?),
                    BinaryOperator::Divide | BinaryOperator::ShiftRight => right.and(left),
                    BinaryOperator::Remainder => Some(left?.min(right?)),
                    BinaryOperator::BitAnd => left.into_iter().chain(right).min(),
                    _ => None,
                }
            }
            ExprKind::Intrinsic { intrinsic: Intrinsic::Min, arguments } if let [left, right] = &arguments[..] => {
                Some(self.compute_upper_bound(left)?.min(self.compute_upper_bound(right)?))
            }
            _ => None,
        }
    }

    /// Returns whether the operands of `expr` are 64-bit integers whose values all fit in an `unsigned`.
    fn has_narrow_operands(&self, expr: &Expr) -> bool {
        let fits_u32 = |operand: &Expr| self.compute_upper_bound(operand).is_some_and(|bound| bound <= u32::MAX.into());
        expr.iter_operands().any(|operand| is_wide_integer(&operand.ty)) && expr.iter_operands().all(fits_u32)
    }
}

/// Returns the built-in variable and axis of an expression such as `(size_t)blockIdx.x`.
fn get_builtin_component(expr: &Expr) -> Option<(BuiltinVariable, usize)> {
    match &expr.kind {
        ExprKind::Convert { operand } if is_wide_integer(&expr.ty) => get_builtin_component(operand),
        ExprKind::Member { record, member_index } if let ExprKind::Builtin(builtin) = record.kind => {
            Some((builtin, *member_index))
        }
        _ => None,
    }
}

/// Returns whether `block_count * block_size` is `blockIdx * blockDim` or `gridDim * blockDim` along one axis.
fn is_thread_count_product(block_count: &Expr, block_size: &Expr) -> bool {
    let Some((BuiltinVariable::BlockIdx | BuiltinVariable::GridDim, axis)) = get_builtin_component(block_count) else {
        return false;
    };
    get_builtin_component(block_size) == Some((BuiltinVariable::BlockDim, axis))
}

pub(super) fn convert_expression(expr: Expr, ty: CType) -> Expr {
    if expr.ty == ty { expr } else { Expr::new_conversion(expr, ty) }
}

/// Narrows the expressions of `block`. `narrowed_locals` are the locals that were retyped to `unsigned`.
fn rewrite_block(block: &mut [Statement], narrowed_locals: &BTreeSet<LocalId>, bounds: &UpperBounds) {
    for statement in block {
        let declares_narrowed =
            matches!(statement.kind, StatementKind::Declare { local, .. } if narrowed_locals.contains(&local));
        for expr in statement.list_expressions_mut() {
            retype_locals(expr, narrowed_locals);
            if declares_narrowed {
                expr.replace_with(|expr| convert_expression(expr, UNSIGNED_TYPE));
            }
            expr.replace_with(|expr| narrow_expression(expr, bounds));
        }
        for inner in statement.list_blocks_mut() {
            rewrite_block(inner, narrowed_locals, bounds);
        }
    }
}

/// Reads each narrowed local as an `unsigned`, and widens the value to the type that the source expects.
fn retype_locals(expr: &mut Expr, narrowed_locals: &BTreeSet<LocalId>) {
    let is_narrowed = |expr: &Expr| matches!(expr.kind, ExprKind::Local(local) if narrowed_locals.contains(&local));
    let source_type = expr.ty.clone();
    if let ExprKind::Assign { target: counter, value: stride, update: Some((_, computation_type)), .. } = &mut expr.kind
        && is_narrowed(counter)
    {
        // This is a loop increment, whose result is unused.
        retype_locals(stride, narrowed_locals);
        (*computation_type, counter.ty, expr.ty) = (CScalar::U32, UNSIGNED_TYPE, UNSIGNED_TYPE);
        stride.replace_with(|stride| convert_expression(stride, UNSIGNED_TYPE));
    } else if is_narrowed(expr) {
        expr.ty = UNSIGNED_TYPE;
        expr.replace_with(|expr| convert_expression(expr, source_type));
    } else {
        for operand in expr.iter_operands_mut() {
            retype_locals(operand, narrowed_locals);
        }
    }
}

/// Returns whether a conversion of `operand` to `ty` keeps at most the low 32 bits of a 64-bit integer.
fn is_truncation(operand: &Expr, ty: &CType) -> bool {
    is_wide_integer(&operand.ty)
        && get_integer_type(ty).is_some_and(|scalar| scalar != CScalar::Bool && scalar.get_byte_size() <= 4)
}

fn narrow_expression(expr: Expr, bounds: &UpperBounds) -> Expr {
    let ty = expr.ty.clone();
    match expr.kind {
        ExprKind::Convert { operand } if is_truncation(&operand, &ty) => {
            convert_expression(build_low_word(*operand, bounds), ty)
        }
        ExprKind::Binary { op, .. } if op.is_comparison() && bounds.has_narrow_operands(&expr) => {
            expr.map_operands(|operand| build_low_word(operand, bounds))
        }
        ExprKind::Binary { op: BinaryOperator::Divide | BinaryOperator::Remainder, .. }
            if bounds.has_narrow_operands(&expr) =>
        {
            convert_expression(build_low_word(expr, bounds), ty)
        }
        _ => expr.map_operands(|operand| narrow_expression(operand, bounds)),
    }
}

/// Returns the low 32 bits of the integer expression `expr` as an `unsigned`.
fn build_low_word(expr: Expr, bounds: &UpperBounds) -> Expr {
    use BinaryOperator::{Add, BitAnd, BitOr, BitXor, Divide, Multiply, Remainder, ShiftLeft, ShiftRight, Subtract};
    let truncation_distributes = match expr.kind {
        ExprKind::Number(number) => return Expr::new_constant(number, CScalar::U32, expr.span),
        ExprKind::Convert { operand } if is_wide_integer(&expr.ty) && get_integer_type(&operand.ty).is_some() => {
            return build_low_word(*operand, bounds);
        }
        ExprKind::Binary { op: Add | Subtract | Multiply | BitAnd | BitOr | BitXor | ShiftLeft, .. }
        | ExprKind::Unary { op: UnaryOperator::Negate | UnaryOperator::Complement, .. } => is_wide_integer(&expr.ty),
        ExprKind::Binary { op: Divide | Remainder | ShiftRight, .. }
        | ExprKind::Intrinsic { intrinsic: Intrinsic::Min | Intrinsic::Max, .. } => bounds.has_narrow_operands(&expr),
        _ => false,
    };
    if !truncation_distributes {
        return convert_expression(narrow_expression(expr, bounds), UNSIGNED_TYPE);
    }
    Expr { ty: UNSIGNED_TYPE, ..expr.map_operands(|operand| build_low_word(operand, bounds)) }
}
