//! Computes each dispatch's excess threads from its grid and the element count that the grid was sized to cover.

use crate::plan::{GridSummary, compute_volume};

/// Maximum number of earlier `GridCoverage` entries that `record_coverage` retains.
const MAX_COVERAGES: usize = 16;

/// The arguments of one `groups(count, each)` call in a launch script, or their equivalent in another launch.
#[derive(Clone, Copy)]
struct GridCoverage {
    element_count: u32,
    elements_per_workgroup: u32,
}

impl GridCoverage {
    fn count_workgroups(self) -> u32 {
        self.element_count.div_ceil(self.elements_per_workgroup)
    }

    fn count_excess_elements(self) -> u64 {
        u64::from(self.count_workgroups()) * u64::from(self.elements_per_workgroup) - u64::from(self.element_count)
    }
}

/// Orders the candidates for the primary dispatch. Earlier fields take precedence.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
struct DispatchRank {
    is_main: bool,
    has_coverage: bool,
    thread_count: u64,
}

/// The recent coverages, and a summary of the grids dispatched so far.
#[derive(Clone, Default)]
pub struct GridTracker {
    coverages: Vec<GridCoverage>,
    has_partial_workgroup: bool,
    primary_dispatch: Option<(DispatchRank, GridSummary)>,
}

impl GridTracker {
    /// Records a `GridCoverage`, and returns the workgroup count that covers `element_count` elements.
    pub fn record_coverage(&mut self, element_count: u32, elements_per_workgroup: u32) -> u32 {
        let coverage = GridCoverage { element_count, elements_per_workgroup };
        self.coverages.drain(..self.coverages.len().saturating_sub(MAX_COVERAGES));
        self.coverages.push(coverage);
        coverage.count_workgroups()
    }

    /// Returns the grid of the highest-ranked dispatch, or `None` if nothing has been dispatched.
    pub fn get_primary_grid(&self) -> Option<GridSummary> {
        let (_, grid) = self.primary_dispatch?;
        Some(GridSummary { has_partial_workgroup: self.has_partial_workgroup, ..grid })
    }

    /// Returns the latest coverages that match the x and y dimensions of `grid`.
    fn find_coverages(&self, grid: [u32; 3], workgroup_size: [u32; 3]) -> [Option<GridCoverage>; 2] {
        let find_latest = |coverages: &[GridCoverage], workgroup_count: u32| {
            coverages.iter().rposition(|coverage| coverage.count_workgroups() == workgroup_count)
        };
        let y_index = find_latest(&self.coverages, grid[1]).filter(|_| workgroup_size[1] > 1 || grid[1] > 1);
        let x_index = y_index
            .and_then(|y_index| find_latest(&self.coverages[..y_index], grid[0]))
            .or(find_latest(&self.coverages, grid[0]));
        [x_index, y_index].map(|index| index.map(|index| self.coverages[index]))
    }

    /// Records a dispatch of `entry_point_name`. Returns the number of elements past the end of an array that its
    /// threads may access.
    pub(super) fn record_grid(&mut self, entry_point_name: &str, grid: [u32; 3], workgroup_size: [u32; 3]) -> u64 {
        let [x_coverage, y_coverage] = self.find_coverages(grid, workgroup_size);
        let flatten_to_2d = |[x, y, z]: [u32; 3]| [x, y.saturating_mul(z)];
        let mut summary = GridSummary {
            workgroup_counts: flatten_to_2d(grid),
            workgroup_size: flatten_to_2d(workgroup_size),
            ..GridSummary::default()
        };
        let mut excess_elements = 0;
        match (x_coverage, y_coverage) {
            (Some(x), Some(y)) => {
                // Either dimension may be the row stride, as in a transpose, so use the larger.
                let row_stride = u64::from(x.element_count.max(y.element_count));
                excess_elements =
                    x.count_excess_elements().max(y.count_excess_elements()).saturating_mul(row_stride + 1);
                if [x.elements_per_workgroup, y.elements_per_workgroup, 1] == workgroup_size {
                    let element_count = u64::from(x.element_count) * u64::from(y.element_count);
                    summary.excess_thread_count = summary.count_threads().saturating_sub(element_count);
                }
            }
            (Some(x), None) => {
                excess_elements = x.count_excess_elements();
                if u64::from(x.elements_per_workgroup) == compute_volume(workgroup_size)
                    && summary.workgroup_counts[1] == 1
                {
                    summary.excess_thread_count = summary.count_threads().saturating_sub(x.element_count.into());
                }
            }
            (None, _) => {}
        }
        self.has_partial_workgroup |= excess_elements > 0;
        let has_coverage = x_coverage.is_some();
        let rank =
            DispatchRank { is_main: entry_point_name == "main", has_coverage, thread_count: summary.count_threads() };
        if self.primary_dispatch.is_none_or(|(best_rank, _)| rank > best_rank) {
            self.primary_dispatch = Some((rank, summary));
        }
        if has_coverage { excess_elements } else { compute_volume(workgroup_size) }
    }
}
