//! Finds errors in a trace: out-of-bounds accesses, divergent barriers, data races and reported device faults.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::base::units;
use crate::inspect::site::{AccessEffect, MemoryAccess, SiteKind};
use crate::inspect::trace::{Trace, TraceEvent};
use crate::launch::{FreedBuffer, LaunchPlan};
use crate::wgsl::DeviceFaultKind;

/// The category of a [`Finding`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum FindingKind {
    OutOfBounds,
    Race,
    DivergentBarrier,
    UnorderedAtomic,
    Uninitialized,
    NullPointer,
    Misaligned,
    UseAfterFree,
    WrongResult,
}

impl FindingKind {
    /// Returns the stable id of the kind, as used in JSON output and `gpulab: allow` comments.
    pub fn get_id(self) -> &'static str {
        match self {
            Self::OutOfBounds => "out-of-bounds",
            Self::Race => "race",
            Self::DivergentBarrier => "divergent-barrier",
            Self::UnorderedAtomic => "unordered-atomic",
            Self::Uninitialized => "uninitialised",
            Self::NullPointer => "null-pointer",
            Self::Misaligned => "misaligned",
            Self::UseAfterFree => "use-after-free",
            Self::WrongResult => "wrong-result",
        }
    }

    /// Returns the label that reports display.
    pub fn get_label(self) -> &'static str {
        match self {
            Self::OutOfBounds => "Out of bounds",
            Self::Race => "Data race",
            Self::DivergentBarrier => "Divergent barrier",
            Self::UnorderedAtomic => "Unordered atomic",
            Self::Uninitialized => "Uninitialised read",
            Self::NullPointer => "Null pointer",
            Self::Misaligned => "Misaligned access",
            Self::UseAfterFree => "Use after free",
            Self::WrongResult => "Wrong result",
        }
    }
}

/// One error detected in a trace.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    pub kind: FindingKind,
    pub line: usize,
    /// For two unordered accesses, the source line of the second access, if it differs from `line`.
    pub other_line: Option<usize>,
    pub message: String,
    /// The trace event at which the error first occurs.
    pub first_event: Option<TraceEvent>,
}

/// Collects findings, retaining the first of each `FindingKind` per source line or pair of lines.
#[derive(Default)]
pub(super) struct FindingCollector {
    findings: BTreeMap<([usize; 2], FindingKind), Finding>,
    /// The line and variable name of each racing store that changes no value.
    benign_races: BTreeSet<(usize, String)>,
}

impl FindingCollector {
    pub fn add_benign_race(&mut self, trace: &Trace, store: &TraceEvent) {
        self.benign_races.extend(trace.get_access(store).map(|access| (trace.get_line(store), access.name.clone())));
    }
    /// Adds a finding between `first_event` and `second_event`, which may be the same event.
    pub fn add_finding(
        &mut self,
        trace: &Trace,
        kind: FindingKind,
        [first_event, second_event]: [&TraceEvent; 2],
        build_message: impl FnOnce() -> String,
    ) {
        let [line, second_line] = [first_event, second_event].map(|event| trace.get_line(event));
        let other_line = Some(second_line).filter(|second_line| *second_line != line);
        let build_finding =
            || Finding { kind, line, other_line, message: build_message(), first_event: Some(*first_event) };
        self.findings.entry(([line.min(second_line), line.max(second_line)], kind)).or_insert_with(build_finding);
    }
}

/// Returns all findings in `trace`, sorted by line, and a note for each benign race.
pub fn collect_findings(trace: &Trace, launch_plan: &LaunchPlan) -> (Vec<Finding>, Vec<String>) {
    let mut collector = FindingCollector::default();
    find_out_of_bounds_accesses(trace, &mut collector);
    find_reported_faults(trace, &mut collector);
    for freed_buffer in &launch_plan.freed_buffers {
        find_uses_after_free(trace, freed_buffer, &mut collector);
    }
    // WGSL zero-initializes memory, so only translated kernels are checked for uninitialized reads.
    let source_map = launch_plan.get_shader().source_map.as_deref();
    if let Some(source_map) = source_map.filter(|_| !trace.has_overflowed) {
        super::uninitialized::find_uninitialized_reads(trace, &launch_plan.plan, source_map, &mut collector);
    }
    let last_dispatch = trace.events.last().map(|event| event.dispatch_index);
    for events in trace.iter_dispatches() {
        // In the dispatch where the trace overflowed, barrier events are missing and would give false positives.
        if !trace.has_overflowed || Some(events[0].dispatch_index) != last_dispatch {
            for group_events in events.chunk_by(|a, b| a.group_index == b.group_index) {
                find_divergent_barriers(trace, group_events, &mut collector);
            }
        }
        super::races::find_races(trace, events, source_map, &mut collector);
    }
    // A null-pointer access is also out of bounds. Remove the redundant finding.
    let null_keys: Vec<_> =
        collector.findings.keys().filter(|(_, kind)| *kind == FindingKind::NullPointer).copied().collect();
    for (lines, _) in null_keys {
        collector.findings.remove(&(lines, FindingKind::OutOfBounds));
    }
    let findings: Vec<_> = collector.findings.into_values().collect();
    let mut notes = Vec::new();
    for (line, name) in collector.benign_races {
        if !findings.iter().any(|finding| finding.line == line || finding.other_line == Some(line)) {
            notes.push(format!(
                "The store to `{name}` on line {line} races with other threads, but it changes no value that they read."
            ));
        }
    }
    (findings, notes)
}

/// Adds a finding for each fault that the run-time checks of translated code reported.
fn find_reported_faults(trace: &Trace, collector: &mut FindingCollector) {
    for event in &trace.events {
        let SiteKind::Fault(fault) = &trace.get_site(event).kind else { continue };
        let kind = match fault.kind {
            DeviceFaultKind::NullPointer => FindingKind::NullPointer,
            DeviceFaultKind::Misaligned => FindingKind::Misaligned,
            DeviceFaultKind::UninitializedLocal => FindingKind::Uninitialized,
            DeviceFaultKind::Assertion => continue,
        };
        collector.add_finding(trace, kind, [event; 2], || {
            format!("{} {}.", trace.describe_thread(event), fault.description)
        });
    }
}

fn find_uses_after_free(trace: &Trace, freed_buffer: &FreedBuffer, collector: &mut FindingCollector) {
    for event in trace.events.iter().filter(|event| usize::from(event.dispatch_index) >= freed_buffer.dispatch_count) {
        if let Some((access, (buffer, _))) = trace.get_access(event).zip(trace.get_buffer(event))
            && buffer == freed_buffer.buffer
        {
            collector.add_finding(trace, FindingKind::UseAfterFree, [event; 2], || {
                format!(
                    "{} {}, which line {} has freed.",
                    trace.describe_thread(event),
                    describe_access(access, event),
                    freed_buffer.line_number
                )
            });
        }
    }
}

/// Formats an access, such as `stores to output[1000]`.
pub(super) fn describe_access(access: &MemoryAccess, event: &TraceEvent) -> String {
    let verb = match access.effect {
        AccessEffect::Load => "loads",
        AccessEffect::Store => "stores to",
        AccessEffect::Update(_) => "updates",
    };
    format!("{verb} {}", access.format_element_name(event.word_index))
}

/// Describes the out-of-bounds access of `event` and the length of its array.
fn describe_out_of_bounds(trace: &Trace, event: &TraceEvent) -> Option<String> {
    if let SiteKind::LocalIndex { name, element_count } = &trace.get_site(event).kind {
        let (index, element_count_text) =
            (event.word_index.cast_signed(), units::format_quantity(*element_count, "element"));
        return Some(format!("indexes {name} with {index}, but it has {element_count_text}"));
    }
    let access = trace.get_access(event)?;
    let (word_count, element_words) = (
        trace.get_buffer(event).map_or(access.word_count as usize, |(_, word_count)| word_count),
        access.get_element_word_count() as usize,
    );
    if event.word_index as usize + access.width_words as usize <= word_count {
        return Some(format!("{}, with an inner index past its end", describe_access(access, event)));
    }
    let word_count = word_count.saturating_sub(access.array_layout.map_or(0, |[start, _]| start as usize));
    let noun = if word_count.is_multiple_of(element_words) { "element" } else { "whole element" };
    Some(format!(
        "{}, but it has {}",
        describe_access(access, event),
        units::format_quantity((word_count / element_words) as u64, noun)
    ))
}

fn find_out_of_bounds_accesses(trace: &Trace, collector: &mut FindingCollector) {
    let mut events_by_line: BTreeMap<usize, Vec<&TraceEvent>> = BTreeMap::new();
    for event in trace.events.iter().filter(|event| event.is_out_of_bounds) {
        events_by_line.entry(trace.get_line(event)).or_default().push(event);
    }
    for events in events_by_line.into_values() {
        let first_event = events[0];
        let Some(description) = describe_out_of_bounds(trace, first_event) else { continue };
        let threads: BTreeSet<_> = events.iter().map(|event| (event.group_index, event.thread)).collect();
        let threads = units::format_quantity(threads.len() as u64, "thread");
        collector.add_finding(trace, FindingKind::OutOfBounds, [first_event; 2], || {
            format!("{} {description}. In all: {threads}.", trace.describe_thread(first_event))
        });
    }
}

/// Finds barriers that not all threads of a workgroup reach by the same control-flow path.
fn find_divergent_barriers(trace: &Trace, group_events: &[TraceEvent], collector: &mut FindingCollector) {
    let thread_count = trace.traced_dispatches[usize::from(group_events[0].dispatch_index)].get_thread_count();
    let mut arrivals: BTreeMap<_, Vec<&TraceEvent>> = BTreeMap::new();
    for event in group_events.iter().filter(|event| trace.get_site(event).is_barrier()) {
        arrivals.entry((event.site_index, event.path_hash)).or_default().push(event);
    }
    let mut partial_arrivals: Vec<_> =
        arrivals.into_values().filter(|arrival_events| arrival_events.len() < thread_count as usize).collect();
    // Each thread's events are in program order, so sorting by address puts the earliest first.
    partial_arrivals.sort_by_key(|arrival_events| std::ptr::from_ref(arrival_events[0]));
    for arrival_events in partial_arrivals {
        collector.add_finding(trace, FindingKind::DivergentBarrier, [arrival_events[0]; 2], || {
            let is_absent = |thread: &u32| arrival_events.iter().all(|event| event.thread != *thread);
            let absent_thread = (0..thread_count).find(is_absent).unwrap_or(0);
            format!(
                "{} of the {thread_count} threads of {} {} miss this barrier, or reach it by another path, while the \
                 others wait. The first is thread {absent_thread}.",
                thread_count as usize - arrival_events.len(),
                trace.language.get_terms().workgroup,
                group_events[0].group_index
            )
        });
    }
}
