//! The kernel inspector: instruments a kernel, runs it on the GPU, and analyzes the recorded trace.

mod analysis;
mod inspection_file;
mod instrument;
mod playback;
mod site;
mod trace;
mod watch;

use serde::{Deserialize, Serialize};

use crate::base::sizes::{ProblemShape, SizeRange};
use crate::base::table::TextTable;
use crate::base::{Error, Extent, Result, units};
use crate::measure::{Benchmarker, describe_partial_element};
use crate::plan::HostArray;
use crate::workloads::{ResolvedSettings, Settings};
pub use analysis::{
    BANK_COUNT, CACHE_LINE_WORDS, Finding, FindingKind, SECTOR_WORDS, SiteStats, WARP_SIZE, WarpActivity,
    count_bank_conflict_ways, list_sectors,
};
use instrument::RecordingLevel;
pub use playback::{LastWriter, MemoryView, ORDER_NOTE, Playback, PlaybackCursor, PlaybackStep, ThreadVariable};
pub use site::{AccessEffect, AccessKind, BranchKind, SiteKind, TraceSite};
pub use trace::has_loop_cap;
use trace::{TraceRecorder, WatchedThreads};
pub use watch::WatchTarget;

/// The note that states which inspector results are measured and which are modeled.
pub const MODEL_NOTE: &str =
    "Accesses are recorded on this GPU. Warps, sectors and banks are a model of a 32-wide GPU.";
/// The error message for a kernel whose result cannot be validated on lavapipe.
pub const LOOP_CAP_MESSAGE: &str = "a thread looped about 65,535 times, the loop cap at which lavapipe silently ends its \
                            loops: look for a loop that never ends, choose a smaller size, or split the loop with `slices`";

/// The result of analyzing a trace.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Inspection {
    pub findings: Vec<Finding>,
    /// Findings that a `gpulab: allow` comment suppresses. Grading still counts them.
    pub suppressed_findings: Vec<Finding>,
    pub sites: Vec<SiteStats>,
    /// Informational notes on the arrays, benign races and the launch.
    pub notes: Vec<String>,
    /// Descriptions of what the trace does not cover.
    pub coverage_notes: Vec<String>,
    /// Whether the trace covers the entire run. If false, an empty `findings` list does not prove that the kernel is
    /// correct.
    pub is_complete: bool,
    /// Whether the trace is incomplete because lavapipe terminated a thread's loops.
    pub has_hit_loop_cap: bool,
    pub event_count: u64,
    /// The maximum number of loads, stores and atomics by one thread in one dispatch.
    pub max_thread_access_count: usize,
    /// The recorded steps of the watched threads.
    pub playback: Playback,
}

impl Inspection {
    /// Builds a table with one row per access site.
    pub fn to_table(&self) -> TextTable {
        TextTable::new(&[
            "Line",
            "Access",
            "Array",
            "Sectors per request",
            "Bytes used",
            "Bank conflicts",
            "Active lanes",
        ])
        .with_rows(self.sites.iter().map(|site| {
            let conflict_ways = site.bank_conflict_ways.map(|conflict_ways| {
                if conflict_ways > 1 { format!("{conflict_ways}-way") } else { "none".to_owned() }
            });
            let sectors = site.sectors_per_request.map(units::format_number);
            let (line, access) = (site.line.to_string(), site.access_kind.get_label().to_owned());
            [
                line,
                access,
                site.buffer_name.clone(),
                sectors.unwrap_or_default(),
                site.used_byte_fraction.map(units::format_percent).unwrap_or_default(),
                conflict_ways.unwrap_or_default(),
                units::format_percent(site.active_lane_fraction),
            ]
        }))
    }

    /// Lists the trace's `coverage_notes`, followed by those of `playback` if `includes_steps` is set.
    pub fn list_coverage_notes(&self, includes_steps: bool) -> Vec<&str> {
        let step_notes = if includes_steps { &self.playback.coverage_notes[..] } else { &[] };
        self.coverage_notes.iter().chain(step_notes).map(String::as_str).collect()
    }

    /// Formats a one-line summary of the findings.
    pub fn format_summary(&self) -> String {
        let event_count = units::format_count(self.event_count);
        match (self.findings.len(), self.is_complete) {
            (0, true) => format!("No errors in {event_count} recorded accesses and barriers."),
            (0, false) => {
                format!("The trace is incomplete, so errors cannot be ruled out. {}", self.coverage_notes.join(" "))
            }
            (finding_count, _) => {
                format!(
                    "{} in {event_count} recorded accesses and barriers.",
                    units::format_quantity(finding_count as u64, "finding")
                )
            }
        }
    }
}

/// Returns the maximum length or dimension that the UI offers for inspection.
pub fn get_max_size(size_range: &SizeRange) -> u32 {
    size_range.max_length.min(if size_range.shape == ProblemShape::Vector { 20_000 } else { 128 })
}

/// Returns a size in `size_range` that is fast to trace and launches excess threads.
pub fn get_default_size(size_range: &SizeRange) -> Extent {
    size_range.clamp_size(match size_range.shape {
        ProblemShape::Vector => Extent::new_1d(1000),
        ProblemShape::Matrix => Extent::new_1d(40),
        ProblemShape::Image if size_range.default_size.is_square() => size_range.make_extent(37),
        ProblemShape::Image => Extent::new_2d(37, 21),
    })
}

/// Returns a multiple of the warp and tile sizes, so that partial warps do not distort the access statistics.
pub fn get_aligned_size(size_range: &SizeRange) -> Extent {
    size_range.clamp_size(size_range.make_extent(if size_range.shape == ProblemShape::Vector { 4096 } else { 64 }))
}

/// Precompiles the kernel that [`inspect_kernel`] needs. A driver takes seconds to compile a large instrumented kernel.
pub fn precompile_instrumented_kernel(benchmarker: &Benchmarker, resolved: &ResolvedSettings) -> Result<()> {
    let _precompile_guard = benchmarker.get_gpu().precompile_lock.lock();
    TraceRecorder::new(benchmarker, resolved, RecordingLevel::Full)?.compile_program(benchmarker.get_gpu()).map(drop)
}

/// Records and analyzes a trace of `resolved`. Falls back to a lower `RecordingLevel` if the driver cannot compile the
/// kernel.
pub fn inspect_kernel(
    benchmarker: &mut Benchmarker,
    resolved: &ResolvedSettings,
    watch_target: WatchTarget,
) -> Result<Inspection> {
    let compile_error = match inspect_kernel_at_level(benchmarker, resolved, watch_target, RecordingLevel::Full) {
        Err(Error::ShaderCompilation(_)) => {
            match inspect_kernel_at_level(benchmarker, resolved, watch_target, RecordingLevel::AccessesOnly) {
                Err(compile_error @ Error::ShaderCompilation(_)) if resolved.get_sandboxed_kernel().is_some() => {
                    compile_error
                }
                result => return result,
            }
        }
        result => return result,
    };
    // DirectX rejects a barrier in divergent control flow. Running with barriers removed still identifies that barrier.
    let mut inspection = inspect_kernel_at_level(benchmarker, resolved, watch_target, RecordingLevel::WithoutBarriers)
        .map_err(|_| compile_error.clone())?;
    if inspection.findings.is_empty() {
        return Err(compile_error);
    }
    inspection.is_complete = false;
    inspection.coverage_notes.push(
        "This adapter rejects divergent barriers, so all barriers were removed. Values shared between threads may be wrong."
            .to_owned(),
    );
    Ok(inspection)
}

fn inspect_kernel_at_level(
    benchmarker: &mut Benchmarker,
    resolved: &ResolvedSettings,
    watch_target: WatchTarget,
    level: RecordingLevel,
) -> Result<Inspection> {
    let recorder = TraceRecorder::new(benchmarker, resolved, level)?;
    let inspection = record_and_analyze_trace(benchmarker, resolved, watch_target, &recorder, level)?;
    if !inspection.has_hit_loop_cap {
        return Ok(inspection);
    }
    match recorder.rebuild_without_batches()? {
        Some(unbatched_recorder) => {
            record_and_analyze_trace(benchmarker, resolved, watch_target, &unbatched_recorder, level)
        }
        None => Ok(inspection),
    }
}

fn record_and_analyze_trace(
    benchmarker: &mut Benchmarker,
    resolved: &ResolvedSettings,
    watch_target: WatchTarget,
    recorder: &TraceRecorder,
    level: RecordingLevel,
) -> Result<Inspection> {
    benchmarker.load_problem(resolved)?;
    let record_trace = |benchmarker: &mut Benchmarker, watched_threads| {
        let trace = recorder.record_trace(benchmarker, watched_threads)?;
        let (mut findings, race_notes) = analysis::collect_findings(&trace, &recorder.launch_plan);
        let source = recorder.launch_plan.get_shader().get_source_text();
        let suppressed_findings = findings.extract_if(.., |finding| analysis::is_suppressed(finding, source)).collect();
        if level == RecordingLevel::WithoutBarriers {
            findings.retain(|finding| finding.kind == FindingKind::DivergentBarrier);
        } else if findings.is_empty() && !trace.has_hit_loop_cap {
            // Any other finding is more specific than `WrongResult`.
            findings.extend(watch::find_wrong_result(&trace, &recorder.launch_plan.plan, &benchmarker.host_arrays));
        }
        if let Some(error) = recorder.launch_plan.empty_grid_error.clone()
            && !benchmarker.host_arrays.is_correct()
        {
            return Err(error);
        }
        let start_event =
            watch_target.find_start_event(&trace, &recorder.launch_plan.plan, &benchmarker.host_arrays, &findings);
        Ok((trace, (findings, suppressed_findings, race_notes), start_event))
    };
    // The workgroup of `start_event` may be unknown until a first trace has been recorded.
    let initial_threads = watch_target.select_threads(recorder)?;
    let (mut trace, mut analysis, mut start_event) = record_trace(benchmarker, initial_threads)?;
    if let Some(requested_threads) =
        start_event.map(WatchedThreads::from_event).filter(|requested_threads| *requested_threads != initial_threads)
    {
        (trace, analysis, start_event) = record_trace(benchmarker, requested_threads)?;
    }
    let (findings, suppressed_findings, race_notes) = analysis;

    let mut coverage_notes = trace.coverage_notes.to_vec();
    if trace.has_overflowed {
        coverage_notes.push(format!(
            "The trace buffer overflowed after {} events: choose a smaller size.",
            units::format_count(trace.events.len() as u64)
        ));
    }
    if trace.has_hit_loop_cap {
        coverage_notes.push(format!("{}.", units::capitalize_first_letter(LOOP_CAP_MESSAGE)));
    }
    let log = recorder
        .launch_plan
        .find_log_buffer()
        .map(|(log, words)| benchmarker.engine.read_buffer(log, words))
        .transpose()?;
    let failure = log
        .and_then(|words| recorder.launch_plan.decode_printed_output(&words).err())
        .map(|failure| format!("At {failure}."));
    let format_note = |input: &HostArray| {
        describe_partial_element(resolved, input).map(|note| format!("`{}` has {note}.", input.name))
    };
    let layout = benchmarker.host_arrays.get_layout();
    let notes = layout.iter().flat_map(|layout| &layout.inputs).filter_map(format_note);
    let notes = notes.chain(race_notes).chain(recorder.launch_plan.notes.clone()).chain(failure).collect();
    let (sites, playback) = rayon::join(
        || analysis::compute_site_stats(&trace),
        || Playback::from_trace(&trace, &recorder.launch_plan, layout, start_event),
    );
    Ok(Inspection {
        notes,
        findings,
        suppressed_findings,
        sites,
        coverage_notes,
        is_complete: !trace.has_overflowed && !trace.has_hit_loop_cap,
        has_hit_loop_cap: trace.has_hit_loop_cap,
        event_count: trace.events.len() as u64,
        max_thread_access_count: trace.count_max_thread_accesses(),
        playback,
    })
}

/// Returns `Error::LoopLimit` if this adapter terminated the loops of `resolved`, or of the exercise solution that is its
/// reference.
pub fn check_loop_cap(benchmarker: &mut Benchmarker, resolved: &ResolvedSettings) -> Result<()> {
    if !trace::has_loop_cap(benchmarker) {
        return Ok(());
    }
    if detect_loop_cap(benchmarker, resolved)? {
        return Err(Error::LoopLimit(LOOP_CAP_MESSAGE.to_owned()));
    }
    let has_script = resolved.get_workload().get_exercise().is_some_and(|exercise| exercise.reference_script.is_some());
    if let Some(solution) = resolved
        .get_workload()
        .get_solution_variant()
        .filter(|_| has_script && resolved.problem.get_length() > get_max_size(&resolved.get_size_range()))
    {
        let settings = Settings { problem: resolved.problem.clone(), ..Settings::new(resolved.get_workload()) };
        if detect_loop_cap(
            benchmarker,
            &settings.with_variant(solution.id).resolve_defaults(&benchmarker.get_gpu().capabilities),
        )? {
            let cause = "at this size the exercise's solution, which is the reference, exceeds lavapipe's loop cap";
            return Err(Error::LoopLimit(cause.to_owned()));
        }
    }
    Ok(())
}

/// Returns whether any thread runs about 65,535 loop iterations in total. The instrumentation terminates its loops at
/// that count on every adapter.
pub fn detect_loop_cap(benchmarker: &mut Benchmarker, resolved: &ResolvedSettings) -> Result<bool> {
    if !resolved.has_loops(&benchmarker.get_gpu().capabilities) {
        return Ok(false);
    }
    benchmarker.host_arrays.load_problem(&resolved.problem, resolved.compute_layout()?)?;
    Ok(TraceRecorder::new(benchmarker, resolved, RecordingLevel::LoopsOnly)?
        .record_trace(benchmarker, WatchedThreads::default())?
        .has_hit_loop_cap)
}
