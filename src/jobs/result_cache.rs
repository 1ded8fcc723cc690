//! Caches job results by exact job, so that a result is never shown for other settings.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::grader::Grade;
use super::job::{Job, JobOutput};
use crate::base::{Error, Extent, Result};
use crate::inspect::Inspection;
use crate::measure::ceilings::Ceilings;
use crate::measure::probe::{OutOfBoundsBehavior, ProbeResult};
use crate::measure::{Measurement, SkippedRun};
use crate::workloads::ResolvedSettings;

/// Entry count above which unrequested results are evicted. A measurement takes at most about 100 kB.
const CACHE_CAPACITY: usize = 1000;

/// The result of each finished job.
#[derive(Default)]
pub struct ResultCache {
    results: HashMap<Job, Result<JobOutput>>,
    /// The first validated run of a measurement, shown while sampling continues.
    provisional_measurement: Option<(Job, Measurement)>,
    /// A counter that is incremented whenever `results` or `provisional_measurement` changes.
    pub revision: u64,
}

impl ResultCache {
    /// Stores the final `result` of `job`. Interleaved times also update the corresponding measurements.
    pub fn insert(&mut self, job: Job, result: Result<JobOutput>) {
        if let (Job::Interleave(runs), Ok(JobOutput::InterleavedTimes(all_times))) = (&job, &result) {
            for (run, times) in runs.iter().zip(all_times) {
                if let Some(Ok(JobOutput::Measurement(measurement))) = self.results.get_mut(&Job::Measure(run.clone()))
                {
                    (measurement.timing.kernel_ms, measurement.timing.total_ms) = (times.kernel_ms, times.total_ms);
                }
            }
        }
        self.results.insert(job, result);
        self.revision += 1;
    }

    pub(crate) fn insert_provisional_measurement(&mut self, job: Job, measurement: Measurement) {
        self.provisional_measurement = Some((job, measurement));
        self.revision += 1;
    }

    /// Removes the results of jobs for which `is_stale` returns true, so that they rerun when next requested.
    pub fn invalidate_jobs(&mut self, is_stale: impl Fn(&Job) -> bool) {
        let previous_len = self.results.len();
        self.results.retain(|job, _| match job {
            Job::Interleave(runs) if runs.iter().any(|run| is_stale(&Job::Measure(run.clone()))) => false,
            _ => !is_stale(job),
        });
        let is_provisional_stale = self.provisional_measurement.as_ref().is_some_and(|(job, _)| is_stale(job));
        if is_provisional_stale {
            self.provisional_measurement = None;
        }
        self.revision += u64::from(self.results.len() != previous_len || is_provisional_stale);
    }

    /// Bounds memory use by evicting the results of jobs not in `requested_jobs`. Textures and inspections are large,
    /// so they are evicted even below `CACHE_CAPACITY`.
    pub(crate) fn evict_unrequested_results(&mut self, requested_jobs: &[Job]) {
        let (requested_jobs, is_full): (HashSet<_>, _) =
            (requested_jobs.iter().collect(), self.results.len() > CACHE_CAPACITY);
        // These errors may not recur when more memory is free or system load is lower.
        let is_transient_error = |result: &Result<JobOutput>| {
            matches!(
                result,
                Err(Error::EstimatedTimeExceeded(_) | Error::InsufficientMemory { .. } | Error::OutOfMemory)
            )
        };
        let failed_jobs: HashSet<Job> =
            self.results.iter().filter(|(_, result)| is_transient_error(result)).map(|(job, _)| job.clone()).collect();
        self.invalidate_jobs(|job| match job {
            _ if failed_jobs.contains(job) => !requested_jobs.contains(job),
            Job::Render(..) | Job::Display(..) | Job::Inspect(..) | Job::Compile(_) => !requested_jobs.contains(job),
            Job::Measure(_) | Job::Interleave(_) | Job::Validate(_) | Job::Shrink(_) | Job::Grade(_) => {
                is_full && !requested_jobs.contains(job)
            }
            Job::Probe | Job::MeasureCeilings => false,
        });
    }

    /// Returns whether `job` has finished, successfully or not.
    pub fn is_job_finished(&self, job: &Job) -> bool {
        self.results.contains_key(job)
    }

    /// Returns the output of `job` if it succeeded.
    pub fn get_output(&self, job: &Job) -> Option<&JobOutput> {
        self.results.get(job)?.as_ref().ok()
    }

    /// Returns the error of `job` if it failed.
    pub fn get_error(&self, job: &Job) -> Option<&Error> {
        self.results.get(job)?.as_ref().err()
    }

    /// Returns the final or provisional measurement of `job`.
    pub fn get_measurement(&self, job: &Job) -> Option<&Measurement> {
        match self.results.get(job) {
            Some(Ok(JobOutput::Measurement(measurement))) => Some(measurement),
            Some(_) => None,
            None => self
                .provisional_measurement
                .as_ref()
                .filter(|(provisional_job, _)| provisional_job == job)
                .map(|(_, measurement)| measurement),
        }
    }

    /// Returns the available measurements of `jobs`, with `smallest_failing_size` filled in.
    pub fn list_measurements(&self, jobs: &[Job]) -> Vec<Measurement> {
        let get_annotated = |job: &Job| {
            let mut measurement = self.get_measurement(job)?.clone();
            measurement.validation.smallest_failing_size = job
                .as_measured_settings()
                .filter(|_| measurement.is_incorrect())
                .and_then(|run| self.get_smallest_failing_size(run));
            Some(measurement)
        };
        jobs.iter().filter_map(get_annotated).collect()
    }

    /// Returns the measurement jobs in `jobs` that were skipped or failed, with their error messages.
    pub fn list_skipped_runs(&self, jobs: &[Job]) -> Vec<SkippedRun> {
        let build_skipped_run = |job: &Job| {
            let (settings, reason) = (job.as_measured_settings()?, self.get_error(job)?.to_string());
            Some(SkippedRun {
                variant_id: settings.get_reported_variant_id().to_owned(),
                reason,
                size: Some(settings.problem.size),
            })
        };
        jobs.iter().filter_map(build_skipped_run).collect()
    }

    /// Returns the cached inspection for `job`.
    pub fn get_inspection(&self, job: &Job) -> Option<&Arc<Inspection>> {
        if let JobOutput::Inspection(inspection) = self.get_output(job)? { Some(inspection) } else { None }
    }

    /// Returns the cached grade for `job`.
    pub fn get_grade(&self, job: &Job) -> Option<&Arc<Grade>> {
        if let JobOutput::Grade(grade) = self.get_output(job)? { Some(grade) } else { None }
    }

    /// Returns the result of `Job::Shrink` for `run`, if that job has finished.
    pub fn get_smallest_failing_size(&self, run: &ResolvedSettings) -> Option<Extent> {
        if let JobOutput::SmallestFailingSize(size) = self.get_output(&Job::Shrink(run.clone()))? {
            Some(*size)
        } else {
            None
        }
    }

    /// Returns the roofline ceilings, if they have been measured.
    pub fn get_ceilings(&self) -> Option<&Ceilings> {
        if let JobOutput::Ceilings(ceilings) = self.get_output(&Job::MeasureCeilings)? { Some(ceilings) } else { None }
    }

    /// Returns the driver's handling of out-of-bounds writes, if `Job::Probe` has finished.
    pub fn get_out_of_bounds_behavior(&self) -> Option<OutOfBoundsBehavior> {
        Some(self.get_probe_result()?.out_of_bounds_behavior)
    }

    /// Returns the subgroup width, if `Job::Probe` has reported one.
    pub fn get_subgroup_width(&self) -> Option<u32> {
        self.get_probe_result()?.subgroup_width
    }

    fn get_probe_result(&self) -> Option<&ProbeResult> {
        if let JobOutput::Probe(probe_result) = self.get_output(&Job::Probe)? { Some(probe_result) } else { None }
    }
}
