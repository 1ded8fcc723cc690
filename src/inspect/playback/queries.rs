//! Queries on a playback: variable and memory values at a step, and the stores that produced them.

use std::borrow::Cow;
use std::collections::BTreeMap;

use naga::FastHashSet;

use super::memory_view::MemoryView;
use super::{LaneRecord, Playback, PlaybackCursor, PlaybackStep};
use crate::inspect::site::{AccessEffect, BranchKind, SiteKind, TraceSite};
use crate::inspect::trace::TraceEvent;

/// A thread-local variable.
#[derive(Clone, Debug, PartialEq)]
pub struct ThreadVariable {
    pub name: String,
    pub function_name: String,
}

/// The store that last wrote an element.
pub enum LastWriter {
    /// A store by this workgroup, and descriptions of its input values.
    CurrentWorkgroup(PlaybackCursor, Vec<String>),
    /// The last store before this dispatch.
    EarlierDispatch(TraceEvent),
    /// No recorded store wrote the element.
    Unknown,
}

impl TraceSite {
    /// Describes the operation and value that `lane` recorded at this site.
    pub fn describe_lane(&self, lane: &LaneRecord) -> String {
        let value = self.value_layout.format_value(self.compute_resulting_value(lane.bits));
        match (&self.kind, self.format_operand_name(lane.word_index)) {
            (SiteKind::LocalIndex { .. }, Some(operand)) => format!("{operand}: out of bounds"),
            (SiteKind::Access(access), Some(element)) if access.effect == AccessEffect::Load => {
                format!("{element} is {value}")
            }
            (_, Some(operand)) => format!("{operand} = {value}"),
            (SiteKind::Branch(BranchKind::LoopCondition), _) if self.is_condition_true(lane) => {
                "loop continues".to_owned()
            }
            (SiteKind::Branch(BranchKind::LoopCondition), _) => "loop exits".to_owned(),
            (SiteKind::Branch(_), _) => value,
            (SiteKind::Fault(_), _) => "faults".to_owned(),
            _ => "waits".to_owned(),
        }
    }

    /// Returns whether the branch condition of `lane` is true. A loop without a condition always continues.
    pub fn is_condition_true(&self, lane: &LaneRecord) -> bool {
        self.value_layout.scalar_types != [None] || lane.bits[0] != 0
    }

    /// Returns the variable that this site assigns, if it is an assignment.
    pub fn get_assigned_variable(&self) -> Option<ThreadVariable> {
        let SiteKind::Assign { name, function_name, .. } = &self.kind else { return None };
        Some(ThreadVariable { name: name.clone(), function_name: function_name.clone() })
    }
}

impl Playback {
    /// Returns the steps up to and including `step_index`.
    pub fn get_executed_steps(&self, step_index: usize) -> &[PlaybackStep] {
        &self.steps[..self.steps.len().min(step_index + 1)]
    }

    /// Returns the effect of `step` on the variable of `view`, or `None` if `step` does not access that variable.
    pub fn get_effect(&self, step: &PlaybackStep, view: &MemoryView) -> Option<AccessEffect> {
        self.get_site(step)
            .get_access()
            .filter(|access| access.has_same_addressing(&view.first_access))
            .map(|access| access.effect)
    }

    /// Returns the values of `view.visible_words` after `step_index`, from this workgroup's loads and stores.
    pub fn compute_contents(&self, view: &MemoryView, step_index: usize) -> Vec<Option<u32>> {
        let mut contents = view.initial_values.clone();
        for step in self.get_executed_steps(step_index) {
            let (site, Some(effect)) = (self.get_site(step), self.get_effect(step, view)) else { continue };
            let mut lanes = Cow::from(&step.lanes);
            if matches!(effect, AccessEffect::Update(_)) {
                // Among atomic updates of one element, the last is the one whose result is no other update's old value.
                let old_values: FastHashSet<_> = lanes.iter().map(|lane| (lane.word_index, lane.bits[0])).collect();
                lanes.to_mut().sort_by_key(|lane| {
                    !old_values.contains(&(lane.word_index, site.compute_resulting_value(lane.bits)[0]))
                });
            }
            for lane in lanes.iter() {
                for (word_offset, value) in
                    (0..).zip(site.compute_resulting_value(lane.bits)).take(site.value_layout.scalar_types.len())
                {
                    if let Some(index) = view.find_word_index(lane.word_index.wrapping_add(word_offset)) {
                        contents[index] = Some(value);
                    }
                }
            }
        }
        contents
    }

    /// Maps each line that `cursor.thread` has executed to the index and description of its latest step on that line.
    pub fn build_line_annotations(&self, cursor: PlaybackCursor) -> BTreeMap<usize, (usize, String)> {
        let mut latest_by_line = BTreeMap::new();
        for (step, site, lane) in
            self.iter_thread_steps(cursor.thread).take_while(|(step, ..)| *step <= cursor.step_index)
        {
            // Prefer the counter assignment on the same line to the loop condition.
            let has_counter = site.kind == SiteKind::Branch(BranchKind::LoopCondition)
                && site.is_condition_true(lane)
                && step != cursor.step_index;
            let is_past_barrier = site.is_barrier() && step != cursor.step_index;
            if !(is_past_barrier || (has_counter && latest_by_line.contains_key(&site.line))) {
                latest_by_line.insert(site.line, (step, site, lane));
            }
        }
        latest_by_line.into_iter().map(|(line, (step, site, lane))| (line, (step, site.describe_lane(lane)))).collect()
    }

    /// Lists the assigned variables in order of first assignment.
    pub fn list_variables(&self) -> Vec<ThreadVariable> {
        let (mut variables, mut is_site_visited) = (Vec::new(), vec![false; self.sites.len()]);
        for step in &self.steps {
            if !is_site_visited[step.site_index] {
                is_site_visited[step.site_index] = true;
                variables.extend(
                    self.get_site(step).get_assigned_variable().filter(|variable| !variables.contains(variable)),
                );
            }
        }
        variables
    }

    /// Returns each thread's latest value of `variable` after `step_index`.
    pub fn format_values_by_thread(&self, variable: &ThreadVariable, step_index: usize) -> Vec<Option<String>> {
        let is_assignment_site: Vec<_> =
            self.sites.iter().map(|site| site.get_assigned_variable().as_ref() == Some(variable)).collect();
        let mut latest_values = vec![None; self.get_thread_count() as usize];
        for step in self.get_executed_steps(step_index).iter().filter(|step| is_assignment_site[step.site_index]) {
            for lane in &step.lanes {
                latest_values[lane.thread as usize] = Some((self.get_site(step), lane.bits));
            }
        }
        latest_values.into_iter().map(|value| value.map(|(site, bits)| site.value_layout.format_value(bits))).collect()
    }

    /// Finds the last store to `word` up to `step_index`. `source` is the kernel source.
    pub fn find_last_writer(&self, view: &MemoryView, word: i32, step_index: usize, source: &str) -> LastWriter {
        for (index, step) in self.get_executed_steps(step_index).iter().enumerate().rev() {
            let width = self.get_site(step).get_access().map_or(0, |access| access.width_words);
            let covers_word = |lane: &&LaneRecord| word.cast_unsigned().wrapping_sub(lane.word_index) < width;
            if self.get_effect(step, view).is_some_and(|effect| effect != AccessEffect::Load)
                && let Some(lane) = step.lanes.iter().rfind(covers_word)
            {
                let cursor = PlaybackCursor { step_index: index, thread: lane.thread };
                return LastWriter::CurrentWorkgroup(cursor, self.describe_store_inputs(cursor, source));
            }
        }
        view.earlier_stores.get(&word).map_or(LastWriter::Unknown, |event| LastWriter::EarlierDispatch(*event))
    }

    /// Describes the loads that feed `store`, and the values of the variables named on its source line.
    fn describe_store_inputs(&self, store: PlaybackCursor, source: &str) -> Vec<String> {
        const MAX_LOADS: usize = 4;
        let iter_earlier_steps =
            || self.iter_thread_steps(store.thread).rev().filter(|(step, ..)| *step < store.step_index);
        let store_site = self.get_site(&self.steps[store.step_index]);
        let accesses = iter_earlier_steps().filter(|(_, site, _)| site.get_access().is_some());
        let mut loads = Vec::new();
        if let Some(mut load_sites) = store_site.get_access().and_then(|access| access.source_load_sites.clone()) {
            // Take the latest load at each of `load_sites`.
            for (step, site, lane) in accesses {
                let site_index = self.steps[step].site_index;
                if load_sites.contains(&site_index) {
                    load_sites.retain(|source| *source != site_index);
                    loads.push((site, lane));
                }
            }
        } else {
            let is_load =
                |site: &TraceSite| site.get_access().is_some_and(|access| access.effect == AccessEffect::Load);
            loads.extend(accesses.map(|(_, site, lane)| (site, lane)).take_while(|(site, _)| is_load(site)));
        }
        let mut descriptions: Vec<_> =
            loads.iter().take(MAX_LOADS).map(|(site, lane)| site.describe_lane(lane)).collect();
        descriptions.reverse();
        let line = source.lines().nth(store_site.line.saturating_sub(1)).unwrap_or_default();
        for identifier in line.split(|c: char| !c.is_alphanumeric() && c != '_') {
            let assignment = iter_earlier_steps()
                .find(|(_, site, _)| matches!(&site.kind, SiteKind::Assign { name, .. } if name == identifier));
            descriptions.extend(
                assignment
                    .map(|(_, site, lane)| site.describe_lane(lane))
                    .filter(|value| !descriptions.contains(value)),
            );
        }
        descriptions
    }
}
