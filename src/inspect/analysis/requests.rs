//! Models how a GPU with 32-thread warps serves the recorded accesses: sectors fetched and bank conflicts.

use std::collections::BTreeMap;

use naga::FastHashMap;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::inspect::site::{AccessKind, MemoryAccess};
use crate::inspect::trace::{Trace, TraceEvent, TracedDispatch};

/// The number of threads in a modeled warp.
pub const WARP_SIZE: usize = 32;
/// The number of workgroup memory banks.
pub const BANK_COUNT: u32 = 32;
/// The number of words in a sector, the unit of a global memory fetch.
pub const SECTOR_WORDS: u32 = 8;
/// The number of words in a cache line.
pub const CACHE_LINE_WORDS: u32 = 32;

/// Limits on the warps per site, and the requests per warp, retained for figures.
const MAX_SAMPLED_WARPS: usize = 64;
const MAX_SAMPLED_REQUESTS: usize = 64;

/// The word index that each lane accesses, or `None` for an inactive lane.
pub type WarpRequest = [Option<u32>; WARP_SIZE];

/// Statistics of one access site over the entire run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SiteStats {
    pub line: usize,
    pub buffer_name: String,
    pub access_kind: AccessKind,
    /// The mean number of sectors per request. `None` for workgroup memory.
    pub sectors_per_request: Option<f64>,
    /// The fraction of fetched bytes that were requested. `None` for workgroup memory.
    pub used_byte_fraction: Option<f64>,
    /// The maximum bank conflict degree over all requests; 1 means no conflict. `None` for a storage buffer.
    pub bank_conflict_ways: Option<u32>,
    /// The mean fraction of a warp's 32 lanes that were active.
    pub active_lane_fraction: f64,
    pub request_count: u64,
    /// The number of words that one lane loads or stores.
    pub width_words: u32,
    /// The first and last warps of the first dispatch that reached this site.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub warps: Vec<WarpActivity>,
}

impl SiteStats {
    /// Formats a label such as `load tile`.
    pub fn format_label(&self) -> String {
        format!("{} {}", self.access_kind.get_label(), self.buffer_name)
    }

    /// Returns the ratio of the site's cost to its minimum possible cost.
    pub fn compute_overhead_factor(&self) -> f64 {
        self.used_byte_fraction.map_or(self.bank_conflict_ways.unwrap_or(1).into(), f64::recip)
    }

    /// Returns the indices of the most representative warp and request: one that is out of bounds, or else the worst
    /// bank conflict, or else the closest to the means.
    pub fn find_representative_request(&self) -> [usize; 2] {
        let compute_distance = |warp: &WarpActivity, request: &WarpRequest| {
            let lane_distance =
                (request.iter().flatten().count() as f64 / WARP_SIZE as f64 - self.active_lane_fraction).abs();
            let cost = match self.sectors_per_request {
                Some(mean) => (list_sectors(request, self.width_words).len() as f64 - mean).abs(),
                None => -f64::from(count_bank_conflict_ways(request, self.width_words)),
            };
            cost + lane_distance - if warp.out_of_bounds_mask != 0 { 1e3 } else { 0.0 }
        };
        let mut best = (f64::MAX, [0, 0]);
        for (warp_index, warp) in self.warps.iter().enumerate() {
            for (request_index, request) in warp.requests.iter().enumerate() {
                let request_distance = compute_distance(warp, request);
                if request_distance < best.0 {
                    best = (request_distance, [warp_index, request_index]);
                }
            }
        }
        best.1
    }
}

/// The requests of one warp at one site.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct WarpActivity {
    pub group_index: u32,
    pub index: u32,
    /// The number of lanes, which is less than `WARP_SIZE` in the partial last warp of a workgroup.
    pub lane_count: u32,
    /// One bit per lane that accessed memory anywhere in the dispatch.
    pub accessing_mask: u32,
    /// One bit per lane that reached this site.
    pub active_mask: u32,
    /// One bit per lane whose access at this site was out of bounds.
    pub out_of_bounds_mask: u32,
    pub requests: Vec<WarpRequest>,
}

fn list_distinct_words(lanes: &[Option<u32>], width_words: u32) -> Vec<u32> {
    let mut words: Vec<u32> =
        lanes.iter().flatten().flat_map(|first| (0..width_words).map(|word| first.wrapping_add(word))).collect();
    words.sort_unstable();
    words.dedup();
    words
}

/// Lists the 32-byte sectors that `request` accesses, in ascending order.
pub fn list_sectors(request: &WarpRequest, width_words: u32) -> Vec<u32> {
    let mut sectors: Vec<u32> =
        list_distinct_words(request, width_words).into_iter().map(|word| word / SECTOR_WORDS).collect();
    sectors.dedup();
    sectors
}

/// Returns the maximum number of distinct words in one bank. Wide accesses are served per half-warp or quarter-warp.
pub fn count_bank_conflict_ways(request: &WarpRequest, width_words: u32) -> u32 {
    let count_ways = |lanes: &[Option<u32>]| {
        let mut bank_word_counts = [0; BANK_COUNT as usize];
        for word in list_distinct_words(lanes, width_words) {
            bank_word_counts[(word % BANK_COUNT) as usize] += 1;
        }
        bank_word_counts.into_iter().max().unwrap_or(0)
    };
    request.chunks((WARP_SIZE / width_words.next_power_of_two() as usize).max(1)).map(count_ways).max().unwrap_or(0)
}

/// Groups one warp's `events` into requests, one per site and control-flow path. Returns
/// [`WarpActivity::accessing_mask`] and the warp's activity at each site.
fn build_warp_requests(trace: &Trace, events: &[TraceEvent]) -> (u32, BTreeMap<u16, WarpActivity>) {
    let (mut accessing_mask, mut activity_by_site) = (0, BTreeMap::<u16, WarpActivity>::new());
    let mut request_indices = FastHashMap::default();
    for event in events {
        let Some(access) = trace.get_access(event) else { continue };
        let (lane, warp) = (event.thread as usize % WARP_SIZE, activity_by_site.entry(event.site_index).or_default());
        let request_index = *request_indices.entry((event.site_index, event.path_hash)).or_insert(warp.requests.len());
        warp.requests.resize(warp.requests.len().max(request_index + 1), [None; WARP_SIZE]);
        warp.requests[request_index][lane] = Some((access.get_byte_range(event.word_index).start / 4) as u32);
        warp.active_mask |= 1 << lane;
        warp.out_of_bounds_mask |= u32::from(event.is_out_of_bounds) << lane;
        accessing_mask |= 1 << lane;
    }
    (accessing_mask, activity_by_site)
}

/// Running totals for one site.
#[derive(Default)]
struct SiteAccumulator {
    request_count: u64,
    active_lane_count: usize,
    sector_count: usize,
    /// The number of requested words within the fetched sectors.
    requested_word_count: usize,
    max_conflict_ways: u32,
    /// The warp whose request has `max_conflict_ways`, with `requests` reduced to that request.
    worst_warp: Option<WarpActivity>,
    warps: Vec<WarpActivity>,
}

impl SiteAccumulator {
    /// Adds the requests of `warp`, which is warp `index` of workgroup `group_index`.
    fn add_warp(&mut self, access: &MemoryAccess, (group_index, index): (u32, u32), warp: &WarpActivity) {
        for request in &warp.requests {
            self.request_count += 1;
            self.active_lane_count += request.iter().flatten().count();
            if access.binding.is_some() {
                let words = list_distinct_words(request, access.width_words);
                self.sector_count += words.chunk_by(|a, b| a / SECTOR_WORDS == b / SECTOR_WORDS).count();
                self.requested_word_count += words.len();
                continue;
            }
            let ways = count_bank_conflict_ways(request, access.width_words);
            if ways > self.max_conflict_ways {
                let (lane_count, accessing_mask, requests) = (WARP_SIZE as u32, u32::MAX, vec![*request]);
                self.max_conflict_ways = ways;
                self.worst_warp =
                    Some(WarpActivity { group_index, index, lane_count, accessing_mask, requests, ..*warp });
            }
        }
    }

    fn into_stats(mut self, line: usize, access: &MemoryAccess) -> SiteStats {
        // The worst request may not be in any sampled warp.
        let mut sampled_requests = self.warps.iter().flat_map(|warp| &warp.requests);
        if sampled_requests
            .all(|request| count_bank_conflict_ways(request, access.width_words) < self.max_conflict_ways)
        {
            self.warps.extend(self.worst_warp);
        }
        SiteStats {
            line,
            buffer_name: access.name.clone(),
            access_kind: access.kind,
            sectors_per_request: access.binding.map(|_| self.sector_count as f64 / self.request_count as f64),
            used_byte_fraction: access
                .binding
                .map(|_| self.requested_word_count as f64 / (self.sector_count * SECTOR_WORDS as usize) as f64),
            bank_conflict_ways: access.binding.is_none().then_some(self.max_conflict_ways),
            active_lane_fraction: self.active_lane_count as f64 / (self.request_count as f64 * WARP_SIZE as f64),
            request_count: self.request_count,
            width_words: access.width_words,
            warps: self.warps,
        }
    }
}

/// Lists the first and last warps of a dispatch, each as (workgroup index, warp index).
fn list_sampled_warps(traced_dispatch: &TracedDispatch) -> Vec<(u32, u32)> {
    let warps_per_group = traced_dispatch.get_thread_count().div_ceil(WARP_SIZE as u32);
    let warp_count = traced_dispatch.get_group_range().len() as u32 * warps_per_group;
    let half_sample_count = MAX_SAMPLED_WARPS as u32 / 2;
    let warp_indices = (0..warp_count.min(half_sample_count))
        .chain(warp_count.saturating_sub(half_sample_count).max(half_sample_count)..warp_count);
    warp_indices
        .map(|warp_index| {
            (traced_dispatch.get_group_range().start + warp_index / warps_per_group, warp_index % warps_per_group)
        })
        .collect()
}

/// Computes the statistics of every executed access site, sorted by line.
pub fn compute_site_stats(trace: &Trace) -> Vec<SiteStats> {
    let get_warp_id = |event: &TraceEvent| (event.group_index, event.thread / WARP_SIZE as u32);
    let mut accumulators = BTreeMap::<u16, SiteAccumulator>::new();
    for events in trace.iter_dispatches() {
        let mut warps: BTreeMap<_, _> = events
            .par_chunk_by(|a, b| get_warp_id(a) == get_warp_id(b))
            .map(|warp| (get_warp_id(&warp[0]), build_warp_requests(trace, warp)))
            .collect();
        for (warp_id, (_, activity_by_site)) in &warps {
            for (site, warp) in activity_by_site {
                if let Some(access) = trace.sites[usize::from(*site)].get_access() {
                    accumulators.entry(*site).or_default().add_warp(access, *warp_id, warp);
                }
            }
        }

        let traced_dispatch = &trace.traced_dispatches[usize::from(events[0].dispatch_index)];
        for (site, accumulator) in accumulators.iter_mut().filter(|(_, accumulator)| accumulator.warps.is_empty()) {
            for (group_index, index) in list_sampled_warps(traced_dispatch) {
                let (accessing_mask, activity_by_site) = warps.entry((group_index, index)).or_default();
                let mut warp = activity_by_site.remove(site).unwrap_or_default();
                warp.requests.truncate(MAX_SAMPLED_REQUESTS);
                let lane_count = (traced_dispatch.get_thread_count() - index * WARP_SIZE as u32).min(WARP_SIZE as u32);
                accumulator.warps.push(WarpActivity {
                    group_index,
                    index,
                    lane_count,
                    accessing_mask: *accessing_mask,
                    ..warp
                });
            }
        }
    }

    let build_stats = |(site, accumulator): (u16, SiteAccumulator)| {
        let site = &trace.sites[usize::from(site)];
        Some(accumulator.into_stats(site.line, site.get_access()?))
    };
    let mut sites: Vec<_> = accumulators.into_iter().filter_map(build_stats).collect();
    sites.sort_by_key(|site| site.line);
    sites
}
