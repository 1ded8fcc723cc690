//! Rewrites a function's statements to call the recorder functions.

use naga::valid::FunctionInfo;
use naga::{Block, Expression, Function, Handle, Span, Statement, Type};

use super::RecordingLevel;
use super::annotations::NarrowAccessState;
use super::batching::BatchState;
use super::debug_variables::DebugVariable;
use super::function_writer::FunctionWriter;
use super::pointers::PointerResolver;
use crate::inspect::analysis::OrderIndependentLoads;
use crate::inspect::site::{BranchKind, SiteKind, TraceSite};
use crate::wgsl::{Shader, ir};

/// Under [`RecordingLevel::LoopsOnly`], a thread exits its loops after this many iterations in total.
const MAX_TRIP_COUNT: u32 = 65_535;

/// Handles of the functions in `recorder.wgsl`.
pub(super) struct RecorderFunctions {
    pub record_event_function: Handle<Function>,
    /// The type of the `values` parameter of `record_event_function`.
    pub values_type: Handle<Type>,
    pub add_index_function: Handle<Function>,
    pub enter_path_function: Handle<Function>,
    pub leave_path_function: Handle<Function>,
    pub begin_iteration_function: Handle<Function>,
    pub make_opaque_function: Handle<Function>,
    pub trip_limit_function: Handle<Function>,
    pub detect_loop_cap_function: Handle<Function>,
    pub set_silent_function: Handle<Function>,
}

pub(super) struct Instrumenter<'a> {
    /// The shader before instrumentation.
    pub shader: &'a Shader,
    pub pointer_resolver: PointerResolver<'a>,
    pub recorder_functions: RecorderFunctions,
    pub debug_variables: Vec<DebugVariable>,
    pub order_independent_loads: OrderIndependentLoads,
    pub recording_level: RecordingLevel,
    pub sites: Vec<TraceSite>,
    pub coverage_notes: Vec<String>,
    /// The number of calls and loops instrumented. Each gets a unique id for the path hash.
    pub path_node_count: u32,
    pub narrow_access_state: NarrowAccessState,
    pub batch_state: BatchState,
    /// Whether the function being rewritten is an entry point.
    pub is_entry_point: bool,
}

/// Returns whether `statement` is the `if` that naga generates for a loop condition.
fn is_loop_condition(statement: &Statement) -> bool {
    matches!(statement, Statement::If { accept, reject, .. } if accept.is_empty() && matches!(reject[..], [Statement::Break]))
}

impl Instrumenter<'_> {
    pub fn rewrite_function(&mut self, function: &mut Function, info: &FunctionInfo) {
        let mut body = std::mem::take(&mut function.body);
        let mut writer = FunctionWriter::new(function, info, self.pointer_resolver.types);
        self.write_batch_scope(&mut writer, &mut body, Self::rewrite_statements);
        function.body = body;
    }

    /// Returns whether `function` is instrumented. Generated functions, which have no source line, are skipped.
    pub fn is_function_instrumented(&self, function: Handle<Function>) -> bool {
        self.shader.get_span_source_line(self.shader.module.functions.get_span(function)) > 0
    }

    /// Rewrites `block` in place.
    fn rewrite_block(&mut self, writer: &mut FunctionWriter, block: &mut Block) {
        let statements = std::mem::take(block);
        writer.append_statements_to_block(block, |writer| self.rewrite_statements(writer, statements));
    }

    fn rewrite_statements(&mut self, writer: &mut FunctionWriter, statements: Block) {
        for (statement, span) in statements.span_into_iter() {
            self.rewrite_statement(writer, statement, span);
        }
    }

    fn rewrite_statement(&mut self, writer: &mut FunctionWriter, mut statement: Statement, span: Span) {
        self.flush_slots_before_statement(writer, &statement);
        let mut outer_path = None;
        if matches!(statement, Statement::Loop { .. } | Statement::Call { .. }) {
            outer_path = Some(self.emit_enter_path(writer));
        }
        self.emit_statement_prologue(writer, &mut statement, span);
        if let Statement::Loop { body, continuing, break_if } = &mut statement {
            self.rewrite_loop_body(writer, body, span);
            self.rewrite_continuing_block(writer, continuing, *break_if);
            writer.block.push(statement, span);
        } else if ir::get_child_blocks_mut(&mut statement).is_empty() {
            self.write_leaf_statement(writer, &statement, span);
        } else {
            let checkpoint = self.batch_state.get_checkpoint();
            for branch in ir::get_child_blocks_mut(&mut statement) {
                self.rewrite_block(writer, branch);
            }
            self.write_branching_statement(writer, statement, span, checkpoint);
        }
        if let Some(path) = outer_path {
            writer.emit_call(self.recorder_functions.leave_path_function, vec![path]);
        }
    }

    /// Emits the recorder calls that must precede `statement`.
    fn emit_statement_prologue(&mut self, writer: &mut FunctionWriter, statement: &mut Statement, span: Span) {
        let is_loops_only = self.recording_level == RecordingLevel::LoopsOnly;
        let tests_loop_condition = is_loop_condition(statement);
        match statement {
            Statement::If { accept, .. } if accept.last().is_some_and(|last| writer.is_temporary_store(last)) => {}
            Statement::If { condition, .. } if tests_loop_condition => {
                self.record_site(writer, SiteKind::Branch(BranchKind::LoopCondition), span, 0, &[*condition]);
                if !is_loops_only {
                    *condition = writer.emit_call_with_result(self.recorder_functions.make_opaque_function, *condition);
                }
            }
            Statement::If { condition, .. } => {
                self.record_site(writer, SiteKind::Branch(BranchKind::If), span, 0, &[*condition]);
            }
            Statement::Switch { selector, .. } => {
                self.record_site(writer, SiteKind::Branch(BranchKind::Switch), span, 0, &[*selector]);
            }
            Statement::Store { pointer, value } if !is_loops_only => {
                self.emit_silent_store_check(writer, *pointer, *value)
            }
            Statement::Return { .. } if self.is_entry_point && (is_loops_only || self.batch_state.is_enabled()) => {
                writer.emit_call(self.recorder_functions.detect_loop_cap_function, Vec::new());
            }
            _ => {}
        }
    }

    /// Writes `statement`, which has no nested blocks, followed by the calls that record its effects.
    fn write_leaf_statement(&mut self, writer: &mut FunctionWriter, statement: &Statement, span: Span) {
        let is_removed = self.recording_level == RecordingLevel::WithoutBarriers
            && matches!(statement, Statement::ControlBarrier(_));
        if !is_removed {
            writer.block.push(statement.clone(), span);
        }
        if self.recording_level != RecordingLevel::LoopsOnly {
            self.record_effects(writer, statement, span);
        }
    }

    fn rewrite_loop_body(&mut self, writer: &mut FunctionWriter, body: &mut Block, span: Span) {
        self.write_batch_scope(writer, body, |instrumenter, writer, statements| {
            writer.emit_call(instrumenter.recorder_functions.begin_iteration_function, Vec::new());
            if instrumenter.recording_level == RecordingLevel::LoopsOnly {
                let limit = writer.emit_literal(MAX_TRIP_COUNT);
                let condition =
                    writer.emit_call_with_result(instrumenter.recorder_functions.trip_limit_function, limit);
                let accept = Block::from_vec(vec![Statement::Break]);
                writer.block.push(Statement::If { condition, accept, reject: Block::new() }, Span::UNDEFINED);
            }
            if !statements.iter().any(is_loop_condition) {
                instrumenter.record_site(writer, SiteKind::Branch(BranchKind::LoopCondition), span, 0, &[]);
            }
            instrumenter.rewrite_statements(writer, statements);
        });
    }

    fn rewrite_continuing_block(
        &mut self,
        writer: &mut FunctionWriter,
        continuing: &mut Block,
        break_if: Option<Handle<Expression>>,
    ) {
        self.write_unbatched_scope(writer, continuing, |instrumenter, writer, statements| {
            instrumenter.rewrite_statements(writer, statements);
            if let Some(condition) = break_if {
                let span = writer.function.expressions.get_span(condition);
                instrumenter.record_site(writer, SiteKind::Branch(BranchKind::BreakIf), span, 0, &[condition]);
            }
        });
    }

    /// Emits a call that extends the path hash, and returns the previous hash.
    fn emit_enter_path(&mut self, writer: &mut FunctionWriter) -> Handle<Expression> {
        self.path_node_count += 1;
        let node_id = writer.emit_literal(self.path_node_count);
        writer.emit_call_with_result(self.recorder_functions.enter_path_function, node_id)
    }
}
