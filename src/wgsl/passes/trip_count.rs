//! Estimates the total loop trip count of one thread by abstract interpretation.
//!
//! Thread 0 is interpreted with known uniforms and unknown array contents. Each loop runs for up to three iterations,
//! and its exit condition is extrapolated. The estimate is used only to weight dispatches and to size the first trial
//! submission; reported times are measured.

use naga::{BinaryOperator as Op, Block, BuiltIn, Expression, Function, Handle, MathFunction, Module, Statement};

use crate::wgsl::ir;
use crate::wgsl::shader::{ConstantValue, evaluate_global_literal};

/// The trip count assumed for a loop with a data-dependent exit condition.
const DEFAULT_TRIP_COUNT: f64 = 16.0;
/// Maximum number of statements interpreted for one estimate.
const MAX_INTERPRETED_STATEMENTS: u32 = 20_000;

/// A scalar or a vector's first component; `None` if unknown. A condition is represented by its margin, which is
/// positive when true and grows with the distance from false.
type AbstractValue = Option<f64>;

/// The grid size, uniform values and array lengths of a dispatch.
pub struct DispatchEnvironment<'a> {
    pub workgroup_counts: [u32; 3],
    /// Returns the uniform value at (binding, byte offset).
    pub get_uniform: &'a dyn Fn(u32, u32) -> AbstractValue,
    /// Returns the length of the array at a binding.
    pub get_array_length: &'a dyn Fn(u32) -> AbstractValue,
}

/// Estimates the total trip count of all loops in one thread of `entry_function`. The overrides of `module` must be
/// resolved.
pub fn estimate_trip_count(module: &Module, entry_function: &Function, environment: &DispatchEnvironment) -> u64 {
    let argument = |argument: &naga::FunctionArgument| match argument.binding {
        Some(naga::Binding::BuiltIn(BuiltIn::NumWorkGroups)) => Some(environment.workgroup_counts[0].into()),
        Some(naga::Binding::BuiltIn(BuiltIn::SubgroupSize)) => Some(32.0),
        Some(naga::Binding::BuiltIn(BuiltIn::NumSubgroups)) => None,
        _ => Some(0.0),
    };
    let mut interpreter = TripCountInterpreter { module, environment, remaining_fuel: MAX_INTERPRETED_STATEMENTS };
    interpreter.interpret_call(entry_function, entry_function.arguments.iter().map(argument).collect()).0 as u64
}

struct TripCountInterpreter<'a> {
    module: &'a Module,
    environment: &'a DispatchEnvironment<'a>,
    remaining_fuel: u32,
}

struct InterpreterFrame<'a> {
    function: &'a Function,
    arguments: Vec<AbstractValue>,
    expression_values: Vec<AbstractValue>,
    local_values: Vec<AbstractValue>,
    return_value: AbstractValue,
}

impl<'a> TripCountInterpreter<'a> {
    /// Interprets `function` with `arguments`. Returns its trip count and its return value.
    fn interpret_call(&mut self, function: &'a Function, arguments: Vec<AbstractValue>) -> (f64, AbstractValue) {
        let mut frame = InterpreterFrame {
            function,
            arguments,
            expression_values: vec![None; function.expressions.len()],
            local_values: Vec::new(),
            return_value: None,
        };
        // Evaluate all expressions up front, since no `Emit` statement covers constant expressions.
        for (handle, _) in function.expressions.iter() {
            frame.expression_values[handle.index()] = self.evaluate_expression(&frame, handle);
        }
        let get_initial_value = |(_, local): (_, &naga::LocalVariable)| {
            local.init.map_or(Some(0.0), |init| frame.expression_values[init.index()])
        };
        frame.local_values = function.local_variables.iter().map(get_initial_value).collect();
        (self.interpret_block(&mut frame, &function.body), frame.return_value)
    }

    fn interpret_block(&mut self, frame: &mut InterpreterFrame<'a>, block: &'a Block) -> f64 {
        let mut trip_count = 0.0;
        for statement in block.iter() {
            if self.remaining_fuel == 0 {
                break;
            }
            self.remaining_fuel -= 1;
            trip_count += self.interpret_statement(frame, statement);
        }
        trip_count
    }

    fn interpret_statement(&mut self, frame: &mut InterpreterFrame<'a>, statement: &'a Statement) -> f64 {
        match statement {
            Statement::Emit(range) => {
                for handle in range.clone() {
                    frame.expression_values[handle.index()] = self.evaluate_expression(frame, handle);
                }
            }
            Statement::Store { pointer, value } => {
                if let Expression::LocalVariable(local) = frame.function.expressions[*pointer] {
                    frame.local_values[local.index()] = frame.expression_values[value.index()];
                }
            }
            Statement::Return { value: Some(value) } => frame.return_value = frame.expression_values[value.index()],
            Statement::Block(inner) => return self.interpret_block(frame, inner),
            Statement::If { condition, accept, reject } => {
                return match frame.expression_values[condition.index()] {
                    Some(margin) => self.interpret_block(frame, if margin > 0.0 { accept } else { reject }),
                    None => self.interpret_block(frame, reject).max(self.interpret_block(frame, accept)),
                };
            }
            Statement::Switch { cases, .. } => {
                let mut max_trip_count = 0f64;
                for case in cases {
                    max_trip_count = max_trip_count.max(self.interpret_block(frame, &case.body));
                }
                return max_trip_count;
            }
            Statement::Loop { body, continuing, break_if } => {
                return self.interpret_loop(frame, body, continuing, *break_if);
            }
            Statement::Call { function, arguments, result } => {
                let arguments = arguments.iter().map(|argument| frame.expression_values[argument.index()]).collect();
                let (trip_count, value) = self.interpret_call(&self.module.functions[*function], arguments);
                if let Some(result) = result {
                    frame.expression_values[result.index()] = value;
                }
                return trip_count;
            }
            _ => {}
        }
        0.0
    }

    fn interpret_loop(
        &mut self,
        frame: &mut InterpreterFrame<'a>,
        body: &'a Block,
        continuing: &'a Block,
        break_if: Option<Handle<Expression>>,
    ) -> f64 {
        let exits_loop = |block: &Block| matches!(block.first(), Some(Statement::Break | Statement::Return { .. }));
        // The first condition that exits the loop, and whether it exits when true.
        let exit_condition = body.iter().find_map(|statement| match statement {
            Statement::If { condition, accept, reject } if exits_loop(accept) || exits_loop(reject) => {
                Some((*condition, exits_loop(accept)))
            }
            _ => None,
        });
        let exit_condition = exit_condition.or(break_if.map(|condition| (condition, true)));
        let (mut margins, mut inner_trip_count) = (Vec::new(), 0f64);
        for _ in 0..3 {
            let trip_count = self.interpret_block(frame, body) + self.interpret_block(frame, continuing);
            let margin = exit_condition.and_then(|(condition, exits_when_true)| {
                Some((frame.expression_values[condition.index()]?, exits_when_true))
            });
            match margin.map(|(margin, exits_when_true)| if exits_when_true { 1.0 - margin } else { margin }) {
                None => return DEFAULT_TRIP_COUNT * (1.0 + inner_trip_count.max(trip_count)),
                Some(margin) if margin <= 0.0 => break,
                Some(margin) => margins.push(margin),
            }
            inner_trip_count = inner_trip_count.max(trip_count);
        }
        let count = match margins[..] {
            [a, b, c] if a > b && a - b == b - c => (a / (a - b)).ceil(),
            // A margin that shrinks non-linearly implies a stride that doubles or halves.
            [a, b, c] if a > b && b > c => a.log2().ceil() + 1.0,
            [_, _, _] => DEFAULT_TRIP_COUNT,
            _ => margins.len() as f64,
        };
        count * (1.0 + inner_trip_count)
    }

    fn evaluate_expression(&self, frame: &InterpreterFrame, handle: Handle<Expression>) -> AbstractValue {
        let (module, value) = (self.module, |operand: Handle<Expression>| frame.expression_values[operand.index()]);
        let global = |pointer| {
            let (global, bytes) = ir::resolve_pointer(module, frame.function, pointer)?;
            Some((module.global_variables[global].binding?.binding, bytes))
        };
        match frame.function.expressions[handle] {
            Expression::Literal(number) => ConstantValue::from_literal(number).map(ConstantValue::to_f64),
            Expression::Constant(constant) => {
                evaluate_global_literal(module, module.constants[constant].init).map(ConstantValue::to_f64)
            }
            Expression::ZeroValue(_) => Some(0.0),
            Expression::FunctionArgument(argument_index) => frame.arguments[argument_index as usize],
            Expression::Compose { ref components, .. } => value(*components.first()?),
            Expression::AccessIndex { base: operand, .. }
            | Expression::Swizzle { vector: operand, .. }
            | Expression::Splat { value: operand, .. }
            | Expression::Relational { argument: operand, .. }
            | Expression::As { expr: operand, .. } => value(operand),
            Expression::Load { pointer } => match frame.function.expressions[pointer] {
                Expression::LocalVariable(local) => *frame.local_values.get(local.index())?,
                _ => global(pointer).and_then(|(binding, bytes)| (self.environment.get_uniform)(binding, bytes.start)),
            },
            Expression::ArrayLength(pointer) => (self.environment.get_array_length)(global(pointer)?.0),
            Expression::Unary { op: naga::UnaryOperator::Negate, expr } => Some(-value(expr)?),
            Expression::Unary { op: naga::UnaryOperator::LogicalNot, expr } => Some(1.0 - value(expr)?),
            Expression::Binary { op, left, right } => evaluate_binary_operation(op, value(left)?, value(right)?),
            Expression::Select { condition, accept, reject } => {
                value(if value(condition)? > 0.0 { accept } else { reject })
            }
            Expression::Math { fun: MathFunction::Min, arg, arg1, .. } => Some(value(arg)?.min(value(arg1?)?)),
            Expression::Math { fun: MathFunction::Max, arg, arg1, .. } => Some(value(arg)?.max(value(arg1?)?)),
            Expression::Math { fun: MathFunction::Ceil, arg, .. } => Some(value(arg)?.ceil()),
            _ => None,
        }
    }
}

fn evaluate_binary_operation(op: Op, a: f64, b: f64) -> AbstractValue {
    let are_integers = a.fract() == 0.0 && b.fract() == 0.0;
    let result = match op {
        Op::Add => a + b,
        Op::Subtract => a - b,
        Op::Multiply => a * b,
        Op::Divide if are_integers => (a / b).trunc(),
        Op::Divide => a / b,
        Op::Modulo => a % b,
        Op::ShiftLeft => a * b.exp2(),
        Op::ShiftRight => (a / b.exp2()).floor(),
        Op::And => (a as i64 & b as i64) as f64,
        Op::InclusiveOr => (a as i64 | b as i64) as f64,
        Op::ExclusiveOr => (a as i64 ^ b as i64) as f64,
        Op::Less => b - a,
        Op::LessEqual => b - a + 1.0,
        Op::Greater => a - b,
        Op::GreaterEqual => a - b + 1.0,
        Op::NotEqual => (a - b).abs(),
        Op::Equal => 1.0 - (a - b).abs(),
        Op::LogicalAnd => a.min(b),
        Op::LogicalOr => a.max(b),
    };
    result.is_finite().then_some(result)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::wgsl::shader::Shader;

    /// Estimates the trip count of `body` with `n` = 1000 and an array length of 500.
    fn estimate_body_trip_count(body: &str) -> u64 {
        let source = format!(
            "@group(0) @binding(0) var<uniform> n: u32;
            @group(0) @binding(1) var<storage, read_write> a: array<u32>;
            fn five() {{ for (var j = 0; j < 5; j++) {{ a[0] += 1; }} }}
            @compute @workgroup_size(1) fn main(@builtin(global_invocation_id) id: vec3u) {{ {body} }}"
        );
        let module = Shader::parse(&source).unwrap().module;
        let (uniform, length) = (&|binding, _| (binding == 2).then_some(1000.0), &|_| Some(500.0));
        estimate_trip_count(
            &module,
            &module.entry_points[0].function,
            &DispatchEnvironment { workgroup_counts: [1; 3], get_uniform: uniform, get_array_length: length },
        )
    }

    #[test]
    fn estimates_trip_counts_from_loop_bounds() {
        for (body, expected) in [
            ("a[id.x] = 1;", 0),
            ("for (var i = id.x; i < n; i += 64) { a[i] = 1; }", 16),
            ("for (var i = 0u; i < n; i++) { five(); }", 6000),
            ("var i = 0u; loop { if i >= arrayLength(&a) { break; } i++; }", 500),
            ("for (var i = i32(n); i >= 0; i--) { }", 1001),
            ("for (var gap = 1u; gap < 256; gap *= 2) { }", 9),
            ("if n < 10 { five(); }", 0),
            ("while a[0] > 1 { a[0] /= 2; }", 16),
        ] {
            assert_eq!(estimate_body_trip_count(body), expected, "{body}");
        }
    }
}
