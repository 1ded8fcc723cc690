//! Records the annotations that translated code makes by calling empty functions: device faults and sub-word accesses.

use naga::{Expression, Handle, Literal, Span};

use super::function_writer::FunctionWriter;
use super::instrumenter::Instrumenter;
use super::pointers::IndexOperand;
use crate::inspect::site::{AccessEffect, AccessKind, MemoryAccess, SiteKind};
use crate::wgsl::Annotation;

/// The state of a `char` or `short` access, whose underlying word accesses are not recorded.
#[derive(Default)]
pub(super) enum NarrowAccessState {
    #[default]
    Inactive,
    Started,
    /// Holds the latest word access, which identifies the variable.
    Accessed(MemoryAccess),
}

/// Placeholder element count for a storage buffer, whose real length is in the plan.
const UNBOUNDED_LENGTH: u32 = 1 << 31;

impl Instrumenter<'_> {
    pub(super) fn record_annotation(
        &mut self,
        writer: &mut FunctionWriter,
        annotation: Annotation,
        arguments: &[Handle<Expression>],
        span: Span,
    ) {
        let get_literal = |index: usize| match writer.function.expressions[arguments[index]] {
            Expression::Literal(Literal::U32(value)) => value,
            _ => 0,
        };
        let (access_kind, effect) = match annotation {
            Annotation::Fault => {
                let fault = self
                    .shader
                    .source_map
                    .as_ref()
                    .and_then(|source_map| source_map.get_fault(get_literal(0) as usize));
                if let Some(fault) = fault {
                    self.record_site(writer, SiteKind::Fault(fault.clone()), span, 0, &[]);
                }
                return;
            }
            Annotation::BeginNarrowAccess => {
                self.narrow_access_state = NarrowAccessState::Started;
                return;
            }
            Annotation::EndNarrowLoad => (AccessKind::Load, AccessEffect::Load),
            Annotation::EndNarrowStore => (AccessKind::Store, AccessEffect::Store),
        };
        let NarrowAccessState::Accessed(word_access) = std::mem::take(&mut self.narrow_access_state) else { return };
        let (length, unit_bytes) = (get_literal(1), get_literal(2));
        let (index, value) = (arguments[0], arguments[3]);
        let stores_constant = effect == AccessEffect::Store && writer.is_constant(value);
        let access = MemoryAccess {
            kind: access_kind,
            effect,
            unit_bytes,
            stores_constant,
            width_words: 1,
            array_layout: Some([0, 1]),
            word_count: length,
            ..word_access
        };
        self.emit_index(writer, IndexOperand::Dynamic(index), if length == 0 { UNBOUNDED_LENGTH } else { length }, 1);
        self.record_site(writer, SiteKind::Access(access), span, 0, &[value]);
    }
}
