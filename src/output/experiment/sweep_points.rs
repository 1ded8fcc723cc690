//! Lists the runs that a plot requires, ordered so that a partial plot is readable early.

use std::collections::HashSet;

use super::{Experiment, Plot};
use crate::base::{Extent, system_memory};
use crate::jobs::Job;
use crate::output::figure::SweepParameter;
use crate::plan::Capabilities;
use crate::workloads::{self, CpuVariant, ResolvedSettings, Settings};

/// Lists the workgroup sizes of a sweep: powers of two up to the adapter's limit.
pub fn list_workgroup_sizes(capabilities: &Capabilities) -> Vec<u32> {
    (0..=capabilities.max_workgroup_threads.ilog2()).map(|power| 1 << power).collect()
}

/// Orders `values` by index: multiples of 4, then the other even indices, then the odd ones.
fn reorder_values_coarse_first<T>(values: Vec<T>) -> impl Iterator<Item = T> {
    let mut numbered: Vec<_> = values.into_iter().enumerate().collect();
    numbered.sort_by_key(|(index, _)| std::cmp::Reverse(index.trailing_zeros().min(2)));
    numbered.into_iter().map(|(_, value)| value)
}

/// Returns `current` at each sweep size whose memory footprint is at most `max_footprint`. This limit is the larger of
/// `BASE_FOOTPRINT_BYTES` and `FOOTPRINT_GROWTH_FACTOR` times the current footprint, capped by the memory budget but
/// never below the current footprint.
fn list_size_sweep_settings(current: &Settings) -> Vec<Settings> {
    const BASE_FOOTPRINT_BYTES: u64 = 450 << 20;
    const FOOTPRINT_GROWTH_FACTOR: u64 = 16;
    let compute_footprint =
        |settings: &Settings| settings.problem.compute_layout().map_or(0, |layout| layout.compute_total_bytes());
    let current_footprint = compute_footprint(current);
    let max_footprint = BASE_FOOTPRINT_BYTES
        .max(FOOTPRINT_GROWTH_FACTOR * current_footprint)
        .min(system_memory::get_budget_bytes())
        .max(current_footprint);
    current
        .get_size_range()
        .list_sweep_sizes()
        .into_iter()
        .map(|size| current.with_size(size))
        .filter(|settings| compute_footprint(settings) <= max_footprint)
        .collect()
}

/// Resolves `all_settings` and removes duplicates, preserving order.
pub fn resolve_unique_settings(
    all_settings: impl IntoIterator<Item = Settings>,
    capabilities: &Capabilities,
) -> Vec<ResolvedSettings> {
    let (mut runs, mut seen) = (Vec::new(), HashSet::new());
    for run in all_settings.into_iter().map(|settings| settings.resolve_defaults(capabilities)) {
        if seen.insert(run.clone()) {
            runs.push(run);
        }
    }
    runs
}

impl Experiment {
    /// Lists the plot's unique runs. The current settings come first unless the plot fixes the order.
    pub fn list_runs(&self, capabilities: &Capabilities) -> Vec<ResolvedSettings> {
        let mut all_settings = self.list_sweep_settings(&self.settings, capabilities);
        if matches!(self.plot, Plot::Sweep(_)) {
            all_settings.splice(1..1, self.compared_settings.clone());
        }
        for other in
            self.compared_settings.iter().filter(|_| !matches!(self.plot, Plot::Heatmap | Plot::WorkloadComparison))
        {
            let is_same_variant =
                |settings: &Settings| settings.get_reported_variant_id() == other.get_reported_variant_id();
            all_settings.extend(self.list_sweep_settings(other, capabilities).into_iter().filter(is_same_variant));
        }
        resolve_unique_settings(all_settings, capabilities)
    }

    /// Lists the settings to plot for the kernel of `current` and for the variants that it is compared with.
    fn list_sweep_settings(&self, current: &Settings, capabilities: &Capabilities) -> Vec<Settings> {
        let workload = current.get_workload();
        let list_cpu_ids = || workload.cpu_variants.iter().map(|variant| variant.id);
        // Other variants use their default workgroup size, since the selected one may not suit them.
        let select_variant = |settings: &Settings, id: &str| {
            settings.with_variant(id).clone_and_modify(|other| {
                other.launch_options.workgroup_size =
                    settings.launch_options.workgroup_size.filter(|_| id == current.variant_id)
            })
        };
        let expand_sweep = |values: Vec<Settings>, other_variant_ids: Vec<&str>| -> Vec<Settings> {
            let sweep_points = std::iter::once(current.clone()).chain(reorder_values_coarse_first(values));
            sweep_points
                .flat_map(|settings| {
                    std::iter::once(&*current.variant_id)
                        .chain(other_variant_ids.clone())
                        .map(|id| select_variant(&settings, id))
                        .collect::<Vec<_>>()
                })
                .collect()
        };
        let list_workgroup_settings = |settings: &Settings| {
            list_workgroup_sizes(capabilities)
                .into_iter()
                .map(|thread_count| settings.with_workgroup_size(Extent::new_1d(thread_count)))
                .collect::<Vec<_>>()
        };
        let iter_size_settings = || list_size_sweep_settings(current).into_iter();

        match &self.plot {
            Plot::Sweep(SweepParameter::Size) => {
                // Skip sizes within 8% of the current size, where timing noise would look like a discontinuity.
                let is_distinct_size = |settings: &Settings| {
                    settings.problem.size == current.problem.size
                        || (settings.problem.size.get_area() as f64 / current.problem.size.get_area() as f64).ln().abs()
                            > 0.08
                };
                expand_sweep(iter_size_settings().filter(is_distinct_size).collect(), list_cpu_ids().collect())
            }
            Plot::Sweep(SweepParameter::WorkgroupSize) => {
                // The current workgroup shape replaces the sweep value with the same thread count.
                let thread_count = current.resolve_workgroup_size(capabilities).map(Extent::get_area);
                expand_sweep(
                    list_workgroup_settings(current)
                        .into_iter()
                        .filter(|settings| settings.launch_options.workgroup_size.map(Extent::get_area) != thread_count)
                        .collect(),
                    list_cpu_ids().collect(),
                )
            }
            Plot::Sweep(SweepParameter::Named(name)) => {
                let values =
                    current.find_parameter(name).map(|parameter| parameter.list_sweep_values()).unwrap_or_default();
                let variants_with_parameter = workload
                    .variants
                    .iter()
                    .filter(|variant| variant.parameters.iter().any(|parameter| parameter.name == *name))
                    .map(|variant| variant.id);
                expand_sweep(
                    values.into_iter().map(|value| current.with_parameter(name, value)).collect(),
                    variants_with_parameter.chain(list_cpu_ids()).collect(),
                )
            }
            Plot::Variants | Plot::Roofline => {
                // Exclude the starter kernel of `custom`, which computes a different result from the user's kernel.
                let variant_ids =
                    workload.variants.iter().filter(|_| workload.has_reference()).map(|variant| variant.id);
                list_cpu_ids()
                    .chain(variant_ids)
                    .map(|id| select_variant(current, id).without_user_kernel())
                    .chain([current.clone()])
                    .collect()
            }
            Plot::Heatmap => reorder_values_coarse_first(iter_size_settings().step_by(2).collect())
                .flat_map(|settings| list_workgroup_settings(&settings))
                .collect(),
            Plot::WorkloadComparison => self.list_comparison_settings(),
        }
    }

    fn list_comparison_settings(&self) -> Vec<Settings> {
        let current = &self.settings;
        let Some((comparison, Ok(baseline_workload))) = current
            .get_workload()
            .comparison
            .as_ref()
            .map(|comparison| (comparison, workloads::find_workload(comparison.baseline_workload_id)))
        else {
            return Vec::new();
        };
        let baseline = current.clone_and_modify(|baseline| baseline.problem.workload = baseline_workload);
        [comparison.slow_variant_id, CpuVariant::SERIAL_ID, &current.variant_id]
            .into_iter()
            .flat_map(|id| [baseline.with_variant(id), current.with_variant(id)])
            .collect()
    }

    /// Lists all jobs that the plot requires.
    pub fn list_jobs(&self, capabilities: &Capabilities) -> Vec<Job> {
        let ceilings = matches!(self.plot, Plot::Variants | Plot::Roofline).then_some(Job::MeasureCeilings);
        self.list_runs(capabilities).into_iter().map(Job::Measure).chain(ceilings).collect()
    }
}

/// Lists `Job::MeasureCeilings`, then a measurement job for each workload's variants with `is_best_candidate`, at a
/// size that exceeds the caches but still runs quickly.
pub fn list_roofline_jobs(capabilities: &Capabilities) -> Vec<Job> {
    let (max_bytes, max_operations) = if capabilities.is_software { (6e7, 4e8) } else { (4e8, 4e10) };
    // A validation run holds up to three copies of its arrays.
    let max_bytes = f64::min(max_bytes, system_memory::get_budget_bytes() as f64 / 3.0);
    let mut intensities = Vec::new();
    let mut all_settings = Vec::new();
    for workload in workloads::list_workloads() {
        let base = Settings::new(workload);
        let costs = workload
            .size_range
            .list_sweep_sizes()
            .into_iter()
            .map(|size| (size, base.with_size(size).problem.compute_cost()));
        let Some((size, cost)) =
            costs.take_while(|(_, cost)| cost.byte_count <= max_bytes && cost.operation_count <= max_operations).last()
        else {
            continue;
        };
        // Skip workloads with a duplicate arithmetic intensity, whose markers would overlap.
        if cost.operation_count > 0.0 && !intensities.contains(&(cost.operation_count / cost.byte_count)) {
            intensities.push(cost.operation_count / cost.byte_count);
            let candidate_ids =
                workload.variants.iter().filter(|variant| variant.is_best_candidate).map(|variant| variant.id);
            all_settings
                .extend(candidate_ids.chain([CpuVariant::PARALLEL_ID]).map(|id| base.with_size(size).with_variant(id)));
        }
    }
    std::iter::once(Job::MeasureCeilings)
        .chain(resolve_unique_settings(all_settings, capabilities).into_iter().map(Job::Measure))
        .collect()
}
