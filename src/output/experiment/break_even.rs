//! Explains why a variant is no faster than the previous one at the current size, and searches for a size at which it
//! is.

use super::{Experiment, Plot};
use crate::base::{Extent, units};
use crate::jobs::{Job, ResultCache};
use crate::measure::Measurement;
use crate::measure::ceilings::Ceilings;
use crate::output::summaries::is_significantly_faster;
use crate::workloads::ResolvedSettings;

/// The break-even analysis shown with the Variants plot.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct BreakEven {
    /// The measurement jobs required by the search for the break-even size.
    pub jobs: Vec<Job>,
    /// The explanation for the missing speed-up. Empty until one is available.
    pub summary: String,
    /// The smallest tested size at which the variant is faster.
    pub size: Option<Extent>,
}

/// A variant's settings and its measurement.
type VariantMeasurement<'a> = (&'a ResolvedSettings, &'a Measurement);

impl Experiment {
    /// Analyzes the selected variant if it is no faster than its predecessor, and otherwise the first variant that is
    /// no faster than its predecessor. Returns `None` while `jobs` are unfinished, or if every variant is faster than
    /// its predecessor.
    pub fn find_break_even(&self, jobs: &[Job], cache: &ResultCache) -> Option<BreakEven> {
        if self.plot != Plot::Variants
            || self.settings.problem.array_overrides.has_data()
            || !jobs.iter().all(|job| cache.is_job_finished(job))
        {
            return None;
        }
        let rows = jobs.iter().filter_map(|job| Some((job.as_measured_settings()?, cache.get_measurement(job)?)));
        let variants: Vec<VariantMeasurement> = rows
            .filter(|(run, measurement)| {
                measurement.is_gpu() && !measurement.is_incorrect() && run.user_kernel.is_none()
            })
            .collect();
        let mut pairs_without_speedup = variants.array_windows().filter(|[previous, current]| {
            !is_significantly_faster(current.1.timing.kernel_ms, previous.1.timing.kernel_ms)
        });
        let selected_pair = pairs_without_speedup
            .clone()
            .find(|[_, current]| current.0.variant_id == self.settings.get_reported_variant_id());
        let [previous, current] = *selected_pair.or(pairs_without_speedup.next())?;

        let mut break_even = BreakEven::default();
        let explanation = explain_missing_speedup(previous.1, current.1, cache.get_ceilings()?);
        let summary_start = format!(
            "“{}” does not beat “{}” at this size{explanation}.",
            current.1.get_display_name(),
            previous.1.get_display_name()
        );
        for size in list_larger_sizes(current.0) {
            let pair = [previous, current].map(|(run, _)| Job::Measure(run.clone_with_size(size)));
            break_even.jobs.extend(pair.clone());
            if !pair.iter().all(|job| cache.is_job_finished(job)) {
                return Some(BreakEven { summary: summary_start, ..break_even });
            }
            let [Some(previous_measurement), Some(current_measurement)] =
                pair.each_ref().map(|job| cache.get_measurement(job))
            else {
                break;
            };
            if is_significantly_faster(current_measurement.timing.kernel_ms, previous_measurement.timing.kernel_ms)
                && !current_measurement.is_incorrect()
            {
                let speedup = units::format_ratio(
                    previous_measurement.timing.kernel_ms.median / current_measurement.timing.kernel_ms.median,
                );
                let summary = format!("{summary_start} At size {} it is {speedup} faster.", size.to_pretty_string());
                return Some(BreakEven { summary, size: Some(size), ..break_even });
            }
        }
        let summary_end =
            if break_even.jobs.is_empty() { "" } else { " No larger size that could be tried changed that." };
        Some(BreakEven { summary: summary_start + summary_end, ..break_even })
    }
}

/// Returns up to three larger slider sizes, each with about four times the elements of the previous one.
fn list_larger_sizes(run: &ResolvedSettings) -> impl Iterator<Item = Extent> {
    run.get_size_range()
        .list_sweep_sizes()
        .into_iter()
        .filter(|size| size.x > run.problem.get_length())
        .skip(1)
        .step_by(2)
        .take(3)
}

/// Returns a clause that explains why `current` is no faster than `previous`, or an empty string if the data shows no
/// cause.
fn explain_missing_speedup(previous: &Measurement, current: &Measurement, ceilings: &Ceilings) -> String {
    /// A launch with fewer workgroups leaves most of a GPU idle.
    const MIN_SATURATING_WORKGROUPS: u64 = 64;
    let count_workgroups = |measurement: &Measurement| {
        measurement
            .launch
            .grid
            .map_or(0, |grid| u64::from(grid.workgroup_counts[0]) * u64::from(grid.workgroup_counts[1]))
    };
    let [bandwidth_fraction, _] = ceilings.compute_utilization(previous);
    if previous.timing.kernel_ms.median < 3.0 * ceilings.gpu_min_kernel_ms {
        format!(
            ": even an empty kernel takes {}, which leaves little to gain",
            units::format_duration(ceilings.gpu_min_kernel_ms)
        )
    } else if bandwidth_fraction > 0.85 {
        ": that variant is already limited by memory bandwidth".to_owned()
    } else if count_workgroups(current) < MIN_SATURATING_WORKGROUPS
        && 4 * count_workgroups(current) <= count_workgroups(previous)
    {
        format!(
            ", where it launches only {}",
            units::format_quantity(count_workgroups(current), current.language.get_terms().workgroup)
        )
    } else {
        String::new()
    }
}
