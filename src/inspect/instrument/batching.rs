//! Batches the event writes of long statement sequences.
//!
//! lavapipe expands every buffer store into a loop over its lanes, and its compile time is quadratic in the number of
//! such loops. In long code, each site therefore writes to a slot (a private variable), and one loop flushes the batch
//! to the trace buffer. The slots are separate variables, not an array, because lavapipe also expands dynamic indexing.

use std::fmt::Write;

use naga::{Block, Function, Handle, Span, Statement};

use super::function_writer::FunctionWriter;
use super::instrumenter::Instrumenter;
use crate::base::Result;
use crate::wgsl::ir;

const SLOT_COUNT: usize = 64;
/// A function or loop body is batched if it has at least this many statements outside its inner loops.
const MIN_BATCHED_STATEMENTS: usize = 100;

/// The functions that [`generate_source`] declares, and the slots in use at the statement being rewritten.
#[derive(Default)]
pub(super) struct BatchState {
    /// For each slot, the function that fills it, with the same parameters as `gpulab_record_event`.
    fill_functions: Vec<Handle<Function>>,
    /// `None` if the module has no batches.
    flush_function: Option<Handle<Function>>,
    /// Whether the body being rewritten is batched.
    is_active: bool,
    used_slot_count: usize,
    /// The number of times that slot numbering has restarted.
    restart_count: usize,
}

/// The slot counters before the branches of a statement are rewritten.
#[derive(Clone, Copy)]
pub(super) struct BatchCheckpoint {
    used_slot_count: usize,
    restart_count: usize,
}

impl BatchState {
    /// Creates the state for a module that includes [`generate_source`]. `find_function` resolves a function name.
    pub fn from_functions(find_function: impl Fn(&str) -> Result<Handle<Function>>) -> Result<Self> {
        let fill_functions = (0..SLOT_COUNT).map(|slot| find_function(&get_fill_function_name(slot)));
        Ok(Self {
            fill_functions: fill_functions.collect::<Result<_>>()?,
            flush_function: Some(find_function(FLUSH_FUNCTION)?),
            ..Self::default()
        })
    }

    /// Returns whether the module has batches.
    pub fn is_enabled(&self) -> bool {
        self.flush_function.is_some()
    }

    pub fn get_checkpoint(&self) -> BatchCheckpoint {
        BatchCheckpoint { used_slot_count: self.used_slot_count, restart_count: self.restart_count }
    }
}

const FLUSH_FUNCTION: &str = "gpulab_flush_batch";

fn get_fill_function_name(slot: usize) -> String {
    format!("gpulab_fill_slot_{slot}")
}

/// Generates the WGSL that is appended to `recorder.wgsl` in a module with batches.
pub(super) fn generate_source() -> String {
    let (mut source, mut selects, mut clears) = (String::new(), String::new(), String::new());
    for slot in 0..SLOT_COUNT {
        let [event, values] = ["event", "values"].map(|content| format!("gpulab_{content}_{slot}"));
        // Writing to a string cannot fail.
        let _ = writeln!(
            source,
            "var<private> {event}: vec4u;
            var<private> {values}: vec4u;
            fn {}(site: u32, offset: u32, values: vec4u, audience: u32) {{
                {event} = gpulab_build_event(site, offset, audience);
                {values} = values;
            }}",
            get_fill_function_name(slot)
        );
        let _ = writeln!(
            selects,
            "event = select(event, {event}, slot == {slot}); values = select(values, {values}, slot == {slot});"
        );
        let _ = writeln!(clears, "{event}.w = 0;");
    }
    format!(
        "{source}
        fn {FLUSH_FUNCTION}(slot_count: u32) {{
            for (var slot = 0u; gpulab_make_opaque(slot < slot_count); slot++) {{
                var event = vec4u();
                var values = vec4u();
                {selects}
                gpulab_write_event(event, values);
            }}
            {clears}
        }}"
    )
}

fn count_statements_outside_loops(block: &Block) -> usize {
    let count_inner = |statement: &Statement| match statement {
        Statement::Block(inner) => count_statements_outside_loops(inner),
        Statement::If { accept, reject, .. } => {
            count_statements_outside_loops(accept) + count_statements_outside_loops(reject)
        }
        Statement::Switch { cases, .. } => cases.iter().map(|case| count_statements_outside_loops(&case.body)).sum(),
        _ => 0,
    };
    block.iter().map(|statement| 1 + count_inner(statement)).sum()
}

/// Returns whether `body` has at least `MIN_BATCHED_STATEMENTS` statements outside its inner loops.
fn is_batchable_body(body: &Block) -> bool {
    count_statements_outside_loops(body) >= MIN_BATCHED_STATEMENTS
}

pub(super) fn has_batchable_body(function: &Function) -> bool {
    let is_long_loop =
        |statement: &&Statement| matches!(statement, Statement::Loop { body, .. } if is_batchable_body(body));
    is_batchable_body(&function.body) || ir::collect_statements(&function.body).iter().any(is_long_loop)
}

fn is_jump(statement: &Statement) -> bool {
    matches!(statement, Statement::Return { .. } | Statement::Break | Statement::Continue)
}

impl Instrumenter<'_> {
    /// Replaces a function or loop `body` with the output of `write_statements`, batched if `is_batchable_body` is
    /// true. No slot is in use on entry or exit.
    pub(super) fn write_batch_scope(
        &mut self,
        writer: &mut FunctionWriter,
        body: &mut Block,
        write_statements: impl FnOnce(&mut Self, &mut FunctionWriter, Block),
    ) {
        let is_batched = self.batch_state.is_enabled() && is_batchable_body(body);
        self.write_scope(writer, body, is_batched, write_statements);
        if body.last().is_some_and(is_jump) {
            // `flush_slots_before_statement` has already flushed the slots.
            self.batch_state.used_slot_count = 0;
        }
        writer.append_statements_to_block(body, |writer| self.restart_batch(writer));
    }

    /// Replaces `block` with the output of `write_statements`, whose events are written directly to the trace buffer.
    pub(super) fn write_unbatched_scope(
        &mut self,
        writer: &mut FunctionWriter,
        block: &mut Block,
        write_statements: impl FnOnce(&mut Self, &mut FunctionWriter, Block),
    ) {
        self.write_scope(writer, block, false, write_statements);
    }

    fn write_scope(
        &mut self,
        writer: &mut FunctionWriter,
        block: &mut Block,
        is_batched: bool,
        write_statements: impl FnOnce(&mut Self, &mut FunctionWriter, Block),
    ) {
        let was_active = std::mem::replace(&mut self.batch_state.is_active, is_batched);
        let statements = std::mem::take(block);
        writer.append_statements_to_block(block, |writer| write_statements(self, writer, statements));
        self.batch_state.is_active = was_active;
    }

    /// Flushes the slots in use if `statement` enters or leaves a body, because each body numbers its slots from 0.
    pub(super) fn flush_slots_before_statement(&mut self, writer: &mut FunctionWriter, statement: &Statement) {
        match *statement {
            Statement::Loop { .. } => self.restart_batch(writer),
            Statement::Call { function, .. }
                if self.batch_state.is_active && self.is_function_instrumented(function) =>
            {
                self.restart_batch(writer);
            }
            _ if is_jump(statement) => self.flush_slots(writer, self.batch_state.used_slot_count),
            _ => {}
        }
    }

    /// Writes `statement`, whose branches were rewritten after `checkpoint`. If slot numbering restarted in a branch,
    /// the slots are flushed before and after `statement`, so that they are empty on every path.
    pub(super) fn write_branching_statement(
        &mut self,
        writer: &mut FunctionWriter,
        statement: Statement,
        span: Span,
        checkpoint: BatchCheckpoint,
    ) {
        if !self.batch_state.is_active || self.batch_state.restart_count == checkpoint.restart_count {
            writer.block.push(statement, span);
            return;
        }
        self.flush_slots(writer, checkpoint.used_slot_count);
        writer.block.push(statement, span);
        self.batch_state.used_slot_count = SLOT_COUNT;
        self.restart_batch(writer);
    }

    /// Emits a call that writes the first `slot_count` slots to the trace buffer and clears all slots.
    fn flush_slots(&self, writer: &mut FunctionWriter, slot_count: usize) {
        if let Some(flush_function) = self.batch_state.flush_function.filter(|_| slot_count > 0) {
            let argument = writer.emit_literal(slot_count as u32);
            writer.emit_call(flush_function, vec![argument]);
        }
    }

    /// Flushes the slots in use, so that numbering can restart.
    fn restart_batch(&mut self, writer: &mut FunctionWriter) {
        let slot_count = std::mem::take(&mut self.batch_state.used_slot_count);
        self.flush_slots(writer, slot_count);
        self.batch_state.restart_count += usize::from(slot_count > 0);
    }

    /// Returns the recorder function for the next site, and allocates a slot if batching is active.
    pub(super) fn allocate_record_function(&mut self, writer: &mut FunctionWriter) -> Handle<Function> {
        if !self.batch_state.is_active {
            return self.recorder_functions.record_event_function;
        }
        if self.batch_state.used_slot_count == SLOT_COUNT {
            self.restart_batch(writer);
        }
        self.batch_state.used_slot_count += 1;
        self.batch_state.fill_functions[self.batch_state.used_slot_count - 1]
    }
}
