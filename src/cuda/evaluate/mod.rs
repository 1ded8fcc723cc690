//! An IR interpreter that evaluates constant expressions and host functions on the CPU.

mod error;
mod expressions;
mod runtime;
mod value;

use super::error::{CompileResult, Span};
use super::ir::types::CType;
use super::ir::{Expr, FunctionId, IrProgram, LoopStatement, Statement, StatementKind};
pub use error::EvaluationError;
pub use runtime::{DeviceAllocation, DeviceLimits, HostRecording, KernelLaunch, RuntimeCommand};
pub use value::HostValue;

const MAX_HOST_STEPS: usize = 3_000_000;
const MAX_CONSTANT_STEPS: usize = 600_000;
const MAX_CALL_DEPTH: usize = 64;

struct Interpreter<'a> {
    program: &'a IrProgram,
    /// The local variables of all active stack frames.
    variables: Vec<(CType, HostValue)>,
    /// The innermost frame's start index in `variables` and its variable count. `None` outside any call.
    current_frame: Option<(usize, usize)>,
    call_depth: usize,
    /// The latest call site in user code, to which errors in built-in code are attributed.
    call_site: Span,
    step_count: usize,
    max_step_count: usize,
    /// `None` during constant evaluation.
    recording: Option<HostRecording>,
}

/// The control-flow result of executing a statement.
enum StatementCompletion {
    Normal,
    Break,
    Continue,
    Return(HostValue),
}

/// Evaluates `expr` at compile time. Returns an error if it depends on a thread or on the GPU.
pub fn evaluate_constant(program: &IrProgram, expr: &Expr) -> CompileResult<HostValue> {
    Interpreter::new(program, MAX_CONSTANT_STEPS, None).evaluate_expression(expr)
}

/// Runs the host function `function`, and returns its recorded commands. Device pointers in `arguments`
/// index `buffers`.
pub fn run_host_function(
    program: &IrProgram,
    function_index: FunctionId,
    arguments: Vec<HostValue>,
    buffers: Vec<DeviceAllocation>,
    limits: DeviceLimits,
) -> CompileResult<HostRecording> {
    let recording = HostRecording { buffers, limits, ..HostRecording::default() };
    let mut interpreter = Interpreter::new(program, MAX_HOST_STEPS, Some(recording));
    interpreter.call_function(function_index, arguments, program.functions[function_index].span)?;
    Ok(interpreter.recording.unwrap_or_default())
}

impl<'a> Interpreter<'a> {
    fn new(program: &'a IrProgram, max_step_count: usize, recording: Option<HostRecording>) -> Self {
        let (variables, current_frame, call_site) = (Vec::new(), None, Span::BUILTIN);
        Self { program, variables, current_frame, call_depth: 0, call_site, step_count: 0, max_step_count, recording }
    }

    fn consume_fuel(&mut self, step_count: usize, span: Span) -> CompileResult<()> {
        self.step_count += step_count;
        if self.step_count > self.max_step_count {
            return Err(EvaluationError::TooManySteps { max_count: self.max_step_count }.at(span));
        }
        Ok(())
    }

    fn allocate_zeroed_value(&mut self, ty: &CType, span: Span) -> CompileResult<HostValue> {
        self.consume_fuel(ty.get_byte_size() as usize / 4, span)?;
        Ok(HostValue::new_zeroed(ty))
    }

    fn call_function(
        &mut self,
        function_id: FunctionId,
        arguments: Vec<HostValue>,
        span: Span,
    ) -> CompileResult<HostValue> {
        let function = &self.program.functions[function_id];
        if self.call_depth >= MAX_CALL_DEPTH {
            return Err(EvaluationError::CallsTooDeep { max_depth: MAX_CALL_DEPTH }.at(span));
        }
        let (frame_start, mut arguments) = (self.variables.len(), arguments.into_iter());
        for local in function.locals.iter() {
            let value = match arguments.next() {
                Some(argument) => argument,
                None => self.allocate_zeroed_value(&local.ty, span)?,
            };
            self.variables.push((local.ty.clone(), value));
        }
        let outer_frame = self.current_frame.replace((frame_start, function.locals.len()));
        (self.call_depth, self.call_site) = (self.call_depth + 1, span.replace_builtin_span(self.call_site));
        let completion = self.execute_block(&function.body).map_err(|error| error.with_call_site(span))?;
        (self.call_depth, self.current_frame) = (self.call_depth - 1, outer_frame);
        self.variables.truncate(frame_start);
        match completion {
            StatementCompletion::Return(value) => Ok(value),
            _ if function.return_type == CType::Void || function.has_implicit_return => Ok(HostValue::Opaque),
            _ => Err(EvaluationError::MissingReturn { name: function.name.clone() }.at(span)),
        }
    }

    fn execute_block(&mut self, block: &[Statement]) -> CompileResult<StatementCompletion> {
        for statement in block {
            match self.execute_statement(statement)? {
                StatementCompletion::Normal => {}
                other => return Ok(other),
            }
        }
        Ok(StatementCompletion::Normal)
    }

    fn execute_statement(&mut self, Statement { kind, span }: &Statement) -> CompileResult<StatementCompletion> {
        match kind {
            StatementKind::Declare { local, initializer: Some(value) } => {
                let (value, address) = (self.evaluate_expression(value)?, self.get_local_address(*local, *span)?);
                *self.dereference_pointer(&address, *span)? = value;
            }
            StatementKind::Declare { initializer: None, .. } => {}
            StatementKind::Evaluate(expr) => {
                self.evaluate_expression(expr)?;
            }
            StatementKind::Block(block) => return self.execute_block(block),
            StatementKind::If { condition, then_branch, else_branch } => {
                let block = if self.evaluate_condition(condition)? { then_branch } else { else_branch };
                return self.execute_block(block);
            }
            StatementKind::Loop(loop_statement) => return self.execute_loop(loop_statement),
            StatementKind::Switch { selector, cases } => {
                let selector_value = Some(self.evaluate_expression(selector)?.to_number());
                let find_case = |label| cases.iter().position(|case| case.label == label);
                for case in &cases[find_case(selector_value).or(find_case(None)).unwrap_or(cases.len())..] {
                    match self.execute_block(&case.body)? {
                        StatementCompletion::Normal => {}
                        StatementCompletion::Break => break,
                        other => return Ok(other),
                    }
                }
            }
            StatementKind::Break => return Ok(StatementCompletion::Break),
            StatementKind::Continue => return Ok(StatementCompletion::Continue),
            StatementKind::Return { value: None } => return Ok(StatementCompletion::Return(HostValue::Opaque)),
            StatementKind::Return { value: Some(value) } => {
                return Ok(StatementCompletion::Return(self.evaluate_expression(value)?));
            }
            StatementKind::DeferredError(error) => return Err(error.clone()),
        }
        Ok(StatementCompletion::Normal)
    }

    fn evaluate_condition(&mut self, condition: &Expr) -> CompileResult<bool> {
        Ok(self.evaluate_expression(condition)?.to_number().is_true())
    }

    fn execute_loop(
        &mut self,
        LoopStatement { condition, is_pre_tested, body, step }: &LoopStatement,
    ) -> CompileResult<StatementCompletion> {
        let mut should_continue = !is_pre_tested || self.evaluate_condition(condition)?;
        while should_continue {
            match self.execute_block(body)? {
                StatementCompletion::Break => break,
                StatementCompletion::Return(value) => return Ok(StatementCompletion::Return(value)),
                StatementCompletion::Normal | StatementCompletion::Continue => {}
            }
            if let Some(step) = step {
                self.evaluate_expression(step)?;
            }
            should_continue = self.evaluate_condition(condition)?;
        }
        Ok(StatementCompletion::Normal)
    }
}
