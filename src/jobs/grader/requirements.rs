//! An exercise's limits on a kernel's memory accesses, and their evaluation from an inspection.

use serde::{Deserialize, Serialize};

use crate::base::units;
use crate::inspect::{AccessKind, Inspection, SiteStats, WARP_SIZE};
use crate::workloads::exercise::file::ExerciseRequirements;

/// A quantity that an exercise can limit.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum RequirementMetric {
    SectorsPerRequest,
    BankConflictWays,
    LoadsPerElement,
    AtomicsPerElement,
    AccessesPerThread,
}

/// A limit on one metric, and the kernel's measured value.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RequirementResult {
    pub metric: RequirementMetric,
    pub limit: f64,
    pub value: f64,
    /// The index in `Inspection::sites` and the source line of the site that contributes most to `value`.
    pub worst_site: Option<(usize, usize)>,
}

impl RequirementMetric {
    /// Lists the metrics that `requirements` limits, each with its maximum.
    pub fn list_limits(requirements: &ExerciseRequirements) -> Vec<(Self, f64)> {
        let optional_limits = [
            (Self::SectorsPerRequest, requirements.max_sectors_per_request),
            (Self::BankConflictWays, requirements.max_bank_conflict_ways),
            (Self::LoadsPerElement, requirements.max_loads_per_element),
            (Self::AtomicsPerElement, requirements.max_atomics_per_element),
            (Self::AccessesPerThread, requirements.max_accesses_per_thread),
        ];
        optional_limits.into_iter().filter_map(|(metric, limit)| Some((metric, limit?))).collect()
    }

    /// Formats one line of text per limit in `requirements`.
    pub fn describe_requirements(requirements: &ExerciseRequirements) -> Vec<String> {
        let describe_limit =
            |(metric, limit): (Self, f64)| format!("Required: at most {limit} {}.", metric.get_label());
        Self::list_limits(requirements).into_iter().map(describe_limit).collect()
    }

    /// Returns the metric's name for use in messages.
    pub fn get_label(self) -> &'static str {
        match self {
            Self::SectorsPerRequest => "sectors per request",
            Self::BankConflictWays => "words requested from one bank at once",
            Self::LoadsPerElement => "global loads per element",
            Self::AtomicsPerElement => "global atomics per element",
            Self::AccessesPerThread => "accesses by one thread",
        }
    }

    /// Measures this metric in `inspection` against `limit`. `element_count` is the length of the first input.
    pub(super) fn evaluate_requirement(
        self,
        inspection: &Inspection,
        element_count: usize,
        limit: f64,
    ) -> RequirementResult {
        let count_words_per_element = |site: &SiteStats, access| {
            let word_count =
                site.request_count as f64 * site.active_lane_fraction * WARP_SIZE as f64 * f64::from(site.width_words);
            (site.access_kind == access && site.sectors_per_request.is_some())
                .then_some(word_count.round() / element_count as f64)
        };
        let get_contribution = |site: &SiteStats| match self {
            // Normalize by the vector width, since wider accesses need proportionally more sectors.
            Self::SectorsPerRequest => {
                site.sectors_per_request.map(|sectors| sectors / f64::from(site.width_words.max(1)))
            }
            Self::BankConflictWays => site.bank_conflict_ways.map(f64::from),
            Self::LoadsPerElement => count_words_per_element(site, AccessKind::Load),
            Self::AtomicsPerElement => count_words_per_element(site, AccessKind::Atomic),
            Self::AccessesPerThread => None,
        };
        let contributions = inspection
            .sites
            .iter()
            .enumerate()
            .filter_map(|(site_index, site)| Some((site_index, get_contribution(site)?)));
        let max_contribution = contributions.clone().rev().max_by(|a, b| a.1.total_cmp(&b.1));
        let value = match self {
            Self::SectorsPerRequest | Self::BankConflictWays => {
                max_contribution.map_or(0.0, |(_, contribution)| contribution)
            }
            Self::LoadsPerElement | Self::AtomicsPerElement => {
                contributions.map(|(_, contribution)| contribution).sum()
            }
            Self::AccessesPerThread => inspection.max_thread_access_count as f64,
        };
        RequirementResult {
            metric: self,
            limit,
            value,
            worst_site: max_contribution.map(|(site_index, _)| (site_index, inspection.sites[site_index].line)),
        }
    }
}

impl RequirementResult {
    /// Returns whether `value` is at most `limit`.
    pub fn is_met(&self) -> bool {
        self.value <= self.limit
    }
}

impl std::fmt::Display for RequirementResult {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let (value, name) = (units::format_number(self.value), self.metric.get_label());
        match (self.metric, self.worst_site) {
            (RequirementMetric::SectorsPerRequest, Some((_, line))) => {
                write!(f, "line {line} is not coalesced, at {value} {name}")?
            }
            (RequirementMetric::BankConflictWays, Some((_, line))) => {
                write!(f, "line {line} has a bank conflict, with {value} {name}")?
            }
            (_, Some((_, line))) => write!(f, "it makes {value} {name}, most of all on line {line}")?,
            (_, None) => write!(f, "it has {value} {name}")?,
        }
        write!(f, ". The exercise allows {}", self.limit)
    }
}
