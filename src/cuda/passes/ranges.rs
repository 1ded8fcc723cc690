//! Integer range analysis. If every index in a kernel is provably in bounds, the driver needs no clamps and can merge
//! adjacent loads, as NVIDIA's compiler does.

use crate::cuda::ir::number::{BinaryOperator, Number};
use crate::cuda::ir::types::CScalar;
use crate::cuda::ir::{Expr, ExprKind, LocalId, Statement, StatementKind};

/// Maximum number of iterations that `find_counted_loop` simulates.
const MAX_TRIP_COUNT: usize = 256;

/// Inclusive bounds of a 32-bit integer. Both are non-negative, so signedness does not matter.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ValueRange {
    min: i64,
    max: i64,
}

impl ValueRange {
    pub fn new(min: i64, max: i64) -> Option<Self> {
        (0 <= min && min <= max && max <= i32::MAX.into()).then_some(Self { min, max })
    }

    pub fn from_constant(value: impl Into<i64> + Copy) -> Option<Self> {
        Self::new(value.into(), value.into())
    }

    pub fn is_below(self, limit: u32) -> bool {
        self.max < limit.into()
    }

    /// Returns the range of the result of `operator`, if it is known.
    pub fn from_binary(operator: BinaryOperator, left: Option<Self>, right: Option<Self>) -> Option<Self> {
        if operator == BinaryOperator::BitAnd {
            return Self::new(0, [left, right].into_iter().flatten().map(|range| range.max).min()?);
        }
        let (a, b) = (left?, right?);
        match operator {
            BinaryOperator::Add => Self::new(a.min + b.min, a.max + b.max),
            BinaryOperator::Subtract => Self::new(a.min - b.max, a.max - b.min),
            BinaryOperator::Multiply => Self::new(a.min * b.min, a.max * b.max),
            BinaryOperator::Divide if b.min > 0 => Self::new(a.min / b.max, a.max / b.min),
            BinaryOperator::Remainder if b.min > 0 => Self::new(0, a.max.min(b.max - 1)),
            BinaryOperator::ShiftLeft if b.max < 32 => Self::new(a.min << b.min, a.max << b.max),
            BinaryOperator::ShiftRight if b.max < 32 => Self::new(a.min >> b.max, a.max >> b.min),
            _ => None,
        }
    }
}

/// A loop such as `for (int i = 0; i < 8; i++)`, whose counter values are known at compile time.
pub struct CountedLoop<'a> {
    pub counter_id: LocalId,
    pub counter_type: CScalar,
    pub counter_values: Vec<Number>,
    pub body: &'a [Statement],
}

impl CountedLoop<'_> {
    /// Returns the range of the counter inside the loop body.
    pub fn compute_counter_range(&self) -> Option<ValueRange> {
        let values = || self.counter_values.iter().map(|value| value.to_i128() as i64);
        ValueRange::new(values().min()?, values().max()?)
    }
}

/// Recognizes a counted loop in `block`, which is a `for` statement preceded by its initializer.
pub fn find_counted_loop(block: &[Statement]) -> Option<CountedLoop<'_>> {
    let [
        Statement { kind: StatementKind::Declare { local, initializer: Some(initializer) }, .. },
        Statement { kind: StatementKind::Loop(loop_statement), .. },
    ] = block
    else {
        return None;
    };
    let (step, scalar) = (
        loop_statement.step.as_ref()?,
        initializer.ty.as_scalar().filter(|scalar| matches!(scalar, CScalar::I32 | CScalar::U32))?,
    );
    let ExprKind::Assign { target, value: increment, update: Some((operator, operation_scalar)), .. } = &step.kind
    else {
        return None;
    };
    let assigns_counter = |expr: &Expr| expr.get_modified_local() == Some(*local);
    if !loop_statement.is_pre_tested
        || !target.is_local(*local)
        || loop_statement.body.iter().any(|statement| statement.has_expr(&assigns_counter))
    {
        return None;
    }
    let (mut counter_value, mut counter_values) = (initializer.as_number()?, Vec::new());
    while evaluate_counter_expression(&loop_statement.condition, *local, counter_value)?.is_true() {
        if counter_values.len() >= MAX_TRIP_COUNT {
            return None;
        }
        counter_values.push(counter_value);
        counter_value = operator
            .evaluate_operation(
                counter_value.to_type(*operation_scalar),
                increment.as_number()?,
                *operation_scalar,
                step.span,
            )
            .ok()?
            .to_type(scalar);
    }
    Some(CountedLoop { counter_id: *local, counter_type: scalar, counter_values, body: &loop_statement.body })
}

/// Evaluates `expr` with the counter set to `counter_value`. Returns `None` if it has any other non-constant operand.
fn evaluate_counter_expression(expr: &Expr, counter_id: LocalId, counter_value: Number) -> Option<Number> {
    let scalar = expr.ty.as_scalar().filter(|scalar| !scalar.is_float())?;
    match &expr.kind {
        ExprKind::Number(number) => Some(*number),
        ExprKind::Local(local) if *local == counter_id => Some(counter_value),
        ExprKind::Convert { operand } => {
            Some(evaluate_counter_expression(operand, counter_id, counter_value)?.to_type(scalar))
        }
        ExprKind::Binary { op, left, right } => op
            .evaluate_operation(
                evaluate_counter_expression(left, counter_id, counter_value)?,
                evaluate_counter_expression(right, counter_id, counter_value)?,
                left.ty.as_scalar()?,
                expr.span,
            )
            .ok(),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cuda::error::Span;

    #[test]
    fn range_contains_every_result_or_is_unknown() {
        let (left, right) = (ValueRange::new(3, 40), ValueRange::new(1, 5));
        for spelling in ["+", "-", "*", "/", "%", "&", "<<", ">>"] {
            let operator = BinaryOperator::from_spelling(spelling).unwrap();
            let Some(range) = ValueRange::from_binary(operator, left, right) else {
                assert_eq!(spelling, "-");
                continue;
            };
            for (a, b) in (3..=40).flat_map(|a| (1..=5).map(move |b| (a, b))) {
                let result =
                    operator.evaluate_operation(Number::Integer(a), Number::Integer(b), CScalar::I32, Span::BUILTIN);
                assert!((range.min..=range.max).contains(&(result.unwrap().to_i128() as i64)), "{a} {spelling} {b}");
            }
        }
        assert_eq!(
            ValueRange::from_binary(BinaryOperator::Multiply, ValueRange::new(0, 1 << 16), ValueRange::new(0, 1 << 16)),
            None
        );
    }
}
