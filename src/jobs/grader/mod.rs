//! Grades one kernel: validates it on test cases that expose common errors, inspects it, and times it if it passes.

mod cases;
mod reasons;
mod requirements;

use serde::{Deserialize, Serialize};

use crate::base::{Error, Extent, Result, units};
use crate::inspect::{self, Finding, Inspection, WatchTarget};
use crate::launch::{ChunkBudget, Language};
use crate::measure::{Benchmarker, Measurement, TimeBudget, search_failing_size};
use crate::plan::Capabilities;
use crate::workloads::exercise::Exercise;
use crate::workloads::exercise::file::ExerciseRequirements;
use crate::workloads::{ResolvedSettings, Settings, Workload};
pub use requirements::RequirementMetric;
use requirements::RequirementResult;

/// Maximum estimated work at the timing size. A correct kernel that exceeds it passes without being timed.
const MAX_TIMED_WORK: u64 = 1 << 32;
const INFINITE_LOOP_MESSAGE: &str = "A thread looped over 65,000 times: look for a loop that never ends.";

/// The result of grading a kernel.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Grade {
    pub failure: Option<GradingFailure>,
    /// Whether grading stopped on an error that the submission may not have caused. The kernel then neither passes nor
    /// fails.
    pub is_ungraded: bool,
    /// The number of combinations of size, seed and parameter values that passed.
    pub passed_case_count: usize,
    /// The results for the exercise's requirements. Empty unless the output is correct.
    pub requirement_results: Vec<RequirementResult>,
    /// The measurement of a passing kernel.
    pub timing: Option<Measurement>,
    /// The reason why `timing` is `None` for a passing kernel.
    pub timing_skip_reason: Option<String>,
    /// Notes on the launch, such as that `main` did not run.
    pub launch_notes: Vec<String>,
}

/// The reason why a kernel fails, and a reproducing case.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct GradingFailure {
    /// The message shown to the student, in full sentences.
    pub reason: String,
    /// The smallest failing settings found. `None` if the kernel cannot run at all.
    pub case: Option<Settings>,
}

impl Grade {
    /// Converts `error` to a grade. Returns `Err` for errors that would affect every submission: cancellation, device
    /// loss or an invalid exercise.
    pub fn from_error(error: Error) -> Result<Self> {
        let (reason, is_ungraded) = match &error {
            Error::Cancelled | Error::DeviceLost(_) | Error::Exercise(_) => return Err(error),
            _ if !is_submission_error(&error) => (reasons::explain_ungraded_error(&error), true),
            Error::Shader(diagnostic) => (format!("It does not compile: {diagnostic}."), false),
            _ => (reasons::describe_error(&error), false),
        };
        Ok(Self { failure: Some(GradingFailure { reason, case: None }), is_ungraded, ..Self::default() })
    }

    /// Returns the smallest size at which the kernel fails. `None` if the failure is an unmet requirement.
    pub fn get_smallest_failing_size(&self) -> Option<Extent> {
        let case = self.failure.as_ref()?.case.as_ref()?;
        self.find_unmet_requirement().is_none().then_some(case.problem.size)
    }

    /// Returns the first requirement that the kernel does not meet.
    pub fn find_unmet_requirement(&self) -> Option<&RequirementResult> {
        self.requirement_results.iter().find(|requirement| !requirement.is_met())
    }

    /// Formats the failure reason or the pass summary, followed by `launch_notes`.
    pub fn format_reason(&self) -> String {
        [vec![self.describe_outcome()], self.launch_notes.clone()].concat().join(" ")
    }

    fn describe_outcome(&self) -> String {
        if let Some(failure) = &self.failure {
            return failure.reason.clone();
        }
        let pass_summary = format!("Correct in all {}.", units::format_quantity(self.passed_case_count as u64, "case"));
        match (&self.timing, &self.timing_skip_reason) {
            (Some(measurement), _) => {
                format!(
                    "{pass_summary} At size {} it takes {}.",
                    measurement.size.to_pretty_string(),
                    units::format_duration(measurement.timing.kernel_ms.median)
                )
            }
            (_, Some(cause)) => format!("{pass_summary} It was not timed: {cause}."),
            _ => pass_summary,
        }
    }
}

/// Formats the task of `exercise` as the comment above its starter code.
pub fn format_exercise_statement(exercise: &Workload) -> String {
    let requirements = exercise
        .get_exercise()
        .into_iter()
        .flat_map(|definition| RequirementMetric::describe_requirements(&definition.get_requirements()));
    let command = format!("\ngpulab check {} THIS_FILE", exercise.id);
    let statement_lines: Vec<_> =
        [exercise.description.to_owned()].into_iter().chain(requirements).chain([command]).collect();
    textwrap::indent(&(textwrap::fill(&statement_lines.join("\n"), 76) + "\n"), "// ")
}

/// Returns whether `error` is certainly caused by the submission, and not by the machine or gpulab.
fn is_submission_error(error: &Error) -> bool {
    match error {
        Error::Shader(diagnostic) => !diagnostic.is_unsupported,
        Error::InvalidInput(_)
        | Error::InvalidLaunch(_)
        | Error::MissingSetting { .. }
        | Error::File { .. }
        | Error::KernelFault(_) => true,
        _ => false,
    }
}

/// Returns the first finding, including suppressed ones: grading ignores `gpulab: allow` comments.
fn get_first_finding(inspection: Inspection) -> Option<Finding> {
    inspection.findings.into_iter().chain(inspection.suppressed_findings).next()
}

/// Grades the kernel of `resolved`, and times it at `resolved.problem.size`. Calls `on_heartbeat` after each attempt.
pub fn grade_kernel(
    benchmarker: &mut Benchmarker,
    resolved: &ResolvedSettings,
    on_heartbeat: &mut dyn FnMut(),
) -> Result<Grade> {
    // Predicted run times depend on machine load, so disable the limit that skips slow runs.
    let budget = TimeBudget { max_run_ms: f64::MAX, ..benchmarker.sampler.time_budget };
    benchmarker.run_with_budget(budget, |benchmarker| {
        let mut grader = Grader { benchmarker, on_heartbeat, grade: Grade::default() };
        grader.grade.failure = grader.find_first_failure(resolved)?;
        if resolved.language == Language::Cuda
            && let Ok(launch_plan) =
                resolved.build_plan(&grader.benchmarker.get_gpu().capabilities, ChunkBudget::PREVIEW)
        {
            grader.grade.launch_notes = launch_plan.notes;
        }
        Ok(grader.grade)
    })
}

struct Grader<'a> {
    benchmarker: &'a mut Benchmarker,
    on_heartbeat: &'a mut dyn FnMut(),
    grade: Grade,
}

impl Grader<'_> {
    fn find_first_failure(&mut self, resolved: &ResolvedSettings) -> Result<Option<GradingFailure>> {
        for case in cases::list_test_cases(resolved) {
            if self.has_infinite_loop(&case)? {
                return Ok(Some(reasons::build_failure(&case, INFINITE_LOOP_MESSAGE)));
            }
            if self.is_failing_case(&case)? {
                return self.explain_failure(&case).map(Some);
            }
            self.grade.passed_case_count += 1;
        }
        let requirements =
            resolved.get_workload().get_exercise().map_or(ExerciseRequirements::default(), Exercise::get_requirements);
        for case in cases::list_inspection_cases(resolved) {
            if let Some(failure) = self.check_findings(case, requirements.forbids_findings)? {
                return Ok(Some(failure));
            }
        }
        if let Some(failure) = self.check_requirements(resolved, &requirements)? {
            return Ok(Some(failure));
        }
        self.time_kernel(resolved)
    }

    /// Runs `operation`. The inner `Err` is a submission error; the outer `Err` aborts grading.
    fn run_attempt<T>(&mut self, operation: impl FnOnce(&mut Benchmarker) -> Result<T>) -> Result<Result<T>> {
        let result = operation(self.benchmarker);
        (self.on_heartbeat)();
        match result {
            Ok(value) => Ok(Ok(value)),
            Err(error) if is_submission_error(&error) => Ok(Err(error)),
            Err(error) => Err(error),
        }
    }

    /// Returns whether a tiny `case` has an infinite loop. On an adapter without a loop cap, the loop would cause a
    /// timeout, which is indistinguishable from high system load.
    fn has_infinite_loop(&mut self, case: &ResolvedSettings) -> Result<bool> {
        if inspect::has_loop_cap(self.benchmarker) || !cases::is_tiny_case(case) {
            return Ok(false);
        }
        match self.run_attempt(|benchmarker| inspect::detect_loop_cap(benchmarker, case)) {
            Ok(Err(_)) | Err(Error::ShaderCompilation(_)) => Ok(false),
            result => result?,
        }
    }

    fn is_failing_case(&mut self, case: &ResolvedSettings) -> Result<bool> {
        Ok(self
            .run_attempt(|benchmarker| benchmarker.validate_kernel(case))?
            .map_or(true, |measurement| measurement.is_incorrect()))
    }

    fn has_same_error(&mut self, case: &ResolvedSettings, error: &Error) -> Result<bool> {
        Ok(self.run_attempt(|benchmarker| benchmarker.validate_kernel(case))?.is_err_and(|actual| actual == *error))
    }

    fn inspect_case(&mut self, case: &ResolvedSettings) -> Result<Result<Inspection>> {
        self.run_attempt(|benchmarker| {
            inspect::inspect_kernel(benchmarker, case, WatchTarget::Workgroup { dispatch_index: 0, group_index: 0 })
        })
    }

    /// Shrinks `failed_case` to the smallest failing size, and describes the failure at that size.
    fn explain_failure(&mut self, failed_case: &ResolvedSettings) -> Result<GradingFailure> {
        let smallest_case = failed_case.clone_with_size(search_failing_size(failed_case, |size| {
            self.is_failing_case(&failed_case.clone_with_size(size))
        })?);
        let validate = |benchmarker: &mut Benchmarker| {
            let measurement = benchmarker.validate_kernel(&smallest_case)?;
            inspect::check_loop_cap(benchmarker, &smallest_case).map(|()| measurement)
        };
        let validation = match self.run_attempt(validate) {
            Err(Error::LoopLimit(_)) if cases::is_tiny_case(&smallest_case) => {
                return Ok(reasons::build_failure(&smallest_case, INFINITE_LOOP_MESSAGE));
            }
            result => result?,
        };
        let measurement = match validation {
            Ok(measurement) => measurement,
            // CUDA is compiled per launch. A compile error that also occurs at the typical size is independent of the
            // size.
            Err(error @ Error::Shader(_)) if self.has_same_error(&cases::get_typical_case(failed_case), &error)? => {
                return Err(error);
            }
            Err(error) => return Ok(reasons::build_failure(&smallest_case, &reasons::describe_error(&error))),
        };
        let case = cases::get_failing_case(&smallest_case, &measurement);
        let is_small = case.problem.get_length() <= inspect::get_max_size(&case.get_size_range());
        let inspection = if is_small { self.inspect_case(&case)?.ok() } else { None };
        let finding = inspection.and_then(get_first_finding);
        let mut failure =
            reasons::build_failure(&case, &reasons::describe_wrong_result(&case, &measurement, finding.as_ref()));

        // A tiny output shows no mismatch pattern and matches too many known errors, so use the typical size for hints.
        let typical_case = cases::get_typical_case(failed_case);
        if let Ok(measurement) = self.run_attempt(|benchmarker| benchmarker.validate_kernel(&typical_case))? {
            let is_explained = finding.is_some_and(|finding| finding.kind != inspect::FindingKind::WrongResult);
            failure.reason +=
                &reasons::build_hint(&typical_case, &measurement, &self.benchmarker.host_arrays, is_explained)?;
        }
        Ok(failure)
    }

    /// Inspects `case`, because a kernel with findings may produce the correct output by chance. Returns a failure only
    /// if `are_findings_fatal` is set.
    fn check_findings(
        &mut self,
        mut case: ResolvedSettings,
        are_findings_fatal: bool,
    ) -> Result<Option<GradingFailure>> {
        let inspection = loop {
            let inspection_result = self.inspect_case(&case)?;
            if inspection_result.as_ref().is_ok_and(|inspection| inspection.is_complete) {
                break inspection_result?;
            }
            if cases::is_tiny_case(&case)
                && self.run_attempt(|benchmarker| inspect::detect_loop_cap(benchmarker, &case))? == Ok(true)
            {
                return Ok(Some(reasons::build_failure(&case, INFINITE_LOOP_MESSAGE)));
            }
            let Some(smaller_case) = cases::shrink_case(&case) else {
                let cause = inspection_result
                    .map_or_else(|error| reasons::describe_error(&error), |inspection| inspection.format_summary());
                return Ok(are_findings_fatal
                    .then(|| reasons::build_failure(&case, &format!("It cannot be inspected. {cause}"))));
            };
            case = smaller_case;
        };
        let Some(mut finding) = get_first_finding(inspection).filter(|_| are_findings_fatal) else { return Ok(None) };
        // After the search, `finding` belongs to the last failing size, which is the smallest.
        let size = search_failing_size(&case, |size| {
            let inspection = self.inspect_case(&case.clone_with_size(size))?;
            let Some(new_finding) = inspection.ok().and_then(get_first_finding) else { return Ok(false) };
            finding = new_finding;
            Ok(true)
        })?;
        Ok(Some(reasons::build_failure(&case.clone_with_size(size), &reasons::describe_finding(&finding))))
    }

    fn check_requirements(
        &mut self,
        resolved: &ResolvedSettings,
        requirements: &ExerciseRequirements,
    ) -> Result<Option<GradingFailure>> {
        let (limits, case) = (
            RequirementMetric::list_limits(requirements),
            resolved.clone_with_size(inspect::get_aligned_size(&resolved.get_size_range())),
        );
        if limits.is_empty() {
            return Ok(None);
        }
        let inspection = match self.inspect_case(&case)? {
            Ok(inspection) if inspection.is_complete => inspection,
            _ => {
                return Ok(Some(reasons::build_failure(
                    &case,
                    "It does too much work for its accesses to be counted.",
                )));
            }
        };
        let element_count = case
            .compute_layout()?
            .inputs
            .first()
            .map_or(case.problem.size.get_area() as usize, |input| input.count_words());
        self.grade.requirement_results = limits
            .into_iter()
            .map(|(metric, limit)| metric.evaluate_requirement(&inspection, element_count, limit))
            .collect();
        Ok(self
            .grade
            .find_unmet_requirement()
            .map(|requirement| reasons::build_failure(&case, &format!("The result is correct, but {requirement}."))))
    }

    /// Validates and times the kernel at the size of `resolved`. A kernel that exceeds `MAX_TIMED_WORK` passes untimed.
    fn time_kernel(&mut self, resolved: &ResolvedSettings) -> Result<Option<GradingFailure>> {
        let capabilities =
            Capabilities { saturation_thread_count: 1, ..self.benchmarker.get_gpu().capabilities.clone() };
        if resolved
            .build_plan(&capabilities, ChunkBudget::PREVIEW)
            .is_ok_and(|launch_plan| launch_plan.plan.estimate_work() > MAX_TIMED_WORK)
        {
            let size = resolved.problem.size.to_pretty_string();
            self.grade.timing_skip_reason =
                Some(format!("at size {size} it would take over {} steps", units::format_count(MAX_TIMED_WORK)));
            return Ok(None);
        }
        let measurement_result =
            self.benchmarker.measure_run(resolved, &mut |_| (self.on_heartbeat)()).and_then(|measurement| {
                if measurement.is_incorrect() {
                    inspect::check_loop_cap(self.benchmarker, resolved)?;
                }
                Ok(measurement)
            });
        match measurement_result {
            Err(Error::LoopLimit(cause)) => self.grade.timing_skip_reason = Some(cause),
            Err(error) if !is_submission_error(&error) => return Err(error),
            Ok(measurement) if !measurement.is_incorrect() => {
                self.grade.passed_case_count += 1;
                self.grade.timing = Some(measurement);
            }
            _ => return self.explain_failure(resolved).map(Some),
        }
        Ok(None)
    }
}
