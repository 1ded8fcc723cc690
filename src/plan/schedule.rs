//! Splits steps into submissions within a work budget, and dispatches into chunks within the adapter's grid limit.

use std::ops::Range;
use std::sync::Arc;

use super::{Capabilities, Dispatch, GridChunk, Step};

/// Maximum number of steps in a plan. A longer run would be too slow to execute.
pub const MAX_STEPS: usize = 60_000;

/// Plan steps split into chunks, with `Submit` and `Wait` steps inserted.
#[derive(Clone, Debug, Default)]
pub struct Schedule {
    pub steps: Vec<Step>,
    /// Whether chunks were omitted at the step limit. If so, the schedule is valid only for
    /// [`Schedule::build_trial_steps`].
    pub is_truncated: bool,
    work_budget: u64,
    /// The work accumulated in the current submission.
    pending_work: u64,
    /// Whether an upload must complete before the next kernel starts.
    has_pending_upload: bool,
}

/// The strategy that selects the submissions of a trial.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TrialSampling {
    /// Evenly spaced submissions. They may read data that skipped submissions would have written.
    Strided,
    /// The first few submissions, without gaps. Required if a loop terminates only on valid data.
    Prefix,
}

impl Schedule {
    /// Schedules `steps` with at most `work_budget` work per submission, but at least one workgroup.
    pub fn new(steps: &[Step], work_budget: u64, capabilities: &Capabilities) -> Self {
        let mut schedule = Self { work_budget, ..Self::default() };
        for step in steps {
            schedule.add_step(step, capabilities.max_workgroups_per_dimension.into());
        }
        if !matches!(schedule.steps.last(), None | Some(Step::Download(_))) {
            schedule.add_wait_step();
        }
        schedule
    }

    /// Schedules untimed clears and uploads with a fixed work budget.
    pub fn from_untimed_steps(steps: &[Step]) -> Self {
        const WORDS_PER_SUBMISSION: u64 = 1 << 22;
        Self::new(steps, WORDS_PER_SUBMISSION, &Capabilities::default())
    }

    /// Returns the steps without uploads and downloads, for replay on data already on the GPU.
    pub fn list_compute_steps(&self) -> Vec<Step> {
        let is_transfer = |step: &&Step| matches!(step, Step::Upload(_) | Step::Stream(_) | Step::Download(_));
        self.steps.iter().filter(|step| !is_transfer(step)).cloned().collect()
    }

    /// Returns the steps of a few submissions for estimating throughput, and the work of each submission.
    pub fn build_trial_steps(&self, sampling: TrialSampling) -> (Vec<Step>, Vec<u64>) {
        const SAMPLE_COUNT: usize = 3;
        let sum_work =
            |submission: &[Step]| submission.iter().filter_map(Step::estimate_work).fold(0, u64::saturating_add);
        let steps = self.list_compute_steps();
        let submissions: Vec<&[Step]> = steps.split_inclusive(|step| *step == Step::Wait).collect();
        // Sample only large submissions, since launch overhead dominates the time of small submissions.
        let max_work = submissions.iter().map(|submission| sum_work(submission)).max().unwrap_or(0);
        let large_indices: Vec<usize> =
            (0..submissions.len()).filter(|index| sum_work(submissions[*index]) > max_work / 2).collect();
        let selected_submissions: Vec<&[Step]> = match sampling {
            TrialSampling::Strided => large_indices
                .iter()
                .step_by(large_indices.len().div_ceil(SAMPLE_COUNT).max(1))
                .map(|index| submissions[*index])
                .collect(),
            TrialSampling::Prefix => {
                submissions[..large_indices.iter().take(SAMPLE_COUNT).next_back().map_or(0, |last| last + 1)].to_vec()
            }
        };
        let submission_work =
            selected_submissions.iter().map(|submission| sum_work(submission)).filter(|work| *work > 0).collect();
        ([&selected_submissions.concat()[..], &[Step::Wait]].concat(), submission_work)
    }

    fn add_step(&mut self, step: &Step, max_workgroups: u64) {
        let work_budget = self.work_budget;
        let split_words = |words: &Range<usize>| {
            split_range(words.start as u64..words.end as u64, work_budget)
                .map(|subrange| subrange.start as usize..subrange.end as usize)
        };
        match step {
            Step::Upload(_) | Step::Write(..) => {
                if self.pending_work > 0 {
                    self.add_wait_step();
                }
                self.steps.push(step.clone());
                self.has_pending_upload = true;
            }
            Step::Stream(_) => {
                if self.pending_work > 0 {
                    self.steps.push(Step::Submit);
                }
                self.steps.push(step.clone());
            }
            Step::Clear { buffer, word_range: words, value } => {
                for words in split_words(words) {
                    self.add_compute_step(Step::Clear { buffer: *buffer, word_range: words, value: *value });
                }
            }
            Step::Copy { source: from, destination: to, word_range: words } => {
                for words in split_words(words) {
                    self.add_compute_step(Step::Copy { source: *from, destination: *to, word_range: words });
                }
            }
            Step::Dispatch(dispatch, chunk) => self.add_dispatch(dispatch, *chunk, max_workgroups),
            Step::Download(_) | Step::Submit | Step::Wait => {
                self.add_wait_step();
                self.steps.push(step.clone());
            }
        }
    }

    /// Splits `full_chunk` into rectangular chunks in row-major order. A chunk spans several rows only if the budget
    /// covers a full row.
    fn add_dispatch(&mut self, dispatch: &Arc<Dispatch>, full_chunk: GridChunk, max_workgroups: u64) {
        let mut workgroup_budget = (self.work_budget / dispatch.work_per_workgroup.max(1)).max(1);
        let mut chunk_dimensions = [1; 3];
        for (dimension, length) in chunk_dimensions.iter_mut().zip(full_chunk.workgroup_counts.map(u64::from)) {
            *dimension = workgroup_budget.min(max_workgroups).min(length).max(1);
            workgroup_budget = (workgroup_budget / length.clamp(1, max_workgroups)).max(1);
        }
        let split_axis = |axis: usize| {
            let first = u64::from(full_chunk.first_workgroup[axis]);
            split_range(first..first + u64::from(full_chunk.workgroup_counts[axis]), chunk_dimensions[axis])
        };
        for z in split_axis(2) {
            for y in split_axis(1) {
                for x in split_axis(0) {
                    if self.steps.len() >= 2 * MAX_STEPS {
                        self.is_truncated = true;
                        return;
                    }
                    let first_workgroup = [&x, &y, &z].map(|range| range.start as u32);
                    let workgroup_counts = [&x, &y, &z].map(|range| (range.end - range.start) as u32);
                    self.add_compute_step(Step::Dispatch(
                        dispatch.clone(),
                        GridChunk { first_workgroup, workgroup_counts },
                    ));
                }
            }
        }
    }

    /// Adds a clear, copy or dispatch, starting a new submission if `step` would exceed `work_budget`.
    fn add_compute_step(&mut self, step: Step) {
        let work = step.estimate_work().unwrap_or(0).max(1);
        if self.has_pending_upload
            || (self.pending_work > 0 && self.pending_work.saturating_add(work) > self.work_budget)
        {
            self.add_wait_step();
        }
        self.pending_work = self.pending_work.saturating_add(work);
        self.steps.push(step);
    }

    fn add_wait_step(&mut self) {
        self.steps.push(Step::Wait);
        (self.pending_work, self.has_pending_upload) = (0, false);
    }
}

/// Splits `range` into nearly equal subranges of at most `max_length`.
fn split_range(range: Range<u64>, max_length: u64) -> impl Iterator<Item = Range<u64>> {
    let length = range.end - range.start;
    let step = length.div_ceil(length.div_ceil(max_length.max(1)).max(1)).max(1);
    (0..length.div_ceil(step))
        .map(move |index| range.start + index * step..range.end.min(range.start + (index + 1) * step))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;
    use crate::plan::compute_volume;

    #[test]
    fn prefix_sampling_includes_small_submissions() {
        let clear = |words| Step::Clear { buffer: crate::plan::BufferId(0), word_range: words, value: 0 };
        let schedule = Schedule::new(&[clear(0..1), clear(0..1000)], 100, &Capabilities::default());
        assert_eq!(schedule.build_trial_steps(TrialSampling::Prefix).1, [1, 100, 100, 100]);
        assert_eq!(schedule.build_trial_steps(TrialSampling::Strided).1, [100; 3]);
    }

    proptest! {
        #![proptest_config(Config { cases: 200, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn schedules_each_workgroup_exactly_once(grid in [1u32..40, 1u32..20, 1u32..6], work_budget in 1u64..500_000, max_workgroups in 1u32..50) {
            let (uniforms, storage) = Default::default();
            let dispatch = Dispatch { entry_point: String::new(), grid, workgroup_size: [1; 3], uniforms, storage_bindings: storage, work_per_workgroup: 192 };
            let full_dispatch = Step::Dispatch(dispatch.into(), GridChunk { first_workgroup: [0; 3], workgroup_counts: grid });
            let capabilities = Capabilities { max_workgroups_per_dimension: max_workgroups, ..Capabilities::default() };
            let mut run_counts = vec![0; compute_volume(grid) as usize];
            for step in Schedule::new(&[full_dispatch], work_budget, &capabilities).steps {
                let Step::Dispatch(_, GridChunk { first_workgroup: first, workgroup_counts: groups }) = step else { continue };
                prop_assert!(groups.iter().all(|dimension| *dimension <= max_workgroups));
                prop_assert!(step.estimate_work() <= Some(work_budget) || compute_volume(groups) == 1);
                for index in 0..compute_volume(groups) as u32 {
                    let [x, y, z] = [index % groups[0], index / groups[0] % groups[1], index / groups[0] / groups[1]];
                    run_counts[(((first[2] + z) * grid[1] + first[1] + y) * grid[0] + first[0] + x) as usize] += 1;
                }
            }
            prop_assert!(run_counts.iter().all(|count| *count == 1));
        }
    }
}
