//! Computes findings and memory statistics from a trace.

mod atomics;
mod findings;
mod races;
mod requests;
mod suppression;
mod uninitialized;
mod word_accesses;

pub use atomics::OrderIndependentLoads;
pub use findings::{Finding, FindingKind, collect_findings};
pub use requests::{
    BANK_COUNT, CACHE_LINE_WORDS, SECTOR_WORDS, SiteStats, WARP_SIZE, WarpActivity, compute_site_stats,
    count_bank_conflict_ways, list_sectors,
};
pub use suppression::is_suppressed;
