//! A lesson's code listings and inspector illustrations.

use super::lesson::Lesson;
use super::metrics::SettingsOverrides;
use crate::base::Result;
use crate::inspect::{self, SiteStats, WatchTarget};
use crate::jobs::{Job, ResultCache};
use crate::launch::Language;
use crate::output::figure::{self, Figure};
use crate::plan::Capabilities;
use crate::workloads::Settings;

/// A titled, read-only code listing.
#[derive(Clone, Debug, PartialEq)]
pub struct LessonListing {
    pub title: String,
    pub text: String,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum IllustrationKind {
    /// The memory request of one warp.
    MemoryRequest,
    /// The active lanes of each warp.
    ActiveLanes,
    /// The playback step of the first finding.
    PlaybackStep,
}

/// An inspector figure, recorded with the lesson's settings at a small problem size.
#[derive(Clone, Debug)]
pub struct Illustration {
    pub title: String,
    pub(super) kind: IllustrationKind,
    /// Label of the access site, such as `load tile`. Defaults to the least efficient site.
    pub(super) access_label: Option<String>,
    pub(super) overrides: SettingsOverrides,
}

impl Illustration {
    /// Builds the figure. Returns `None` if `job` is unfinished or no access site matches `access_label`.
    pub fn build_figure(&self, job: &Job, cache: &ResultCache) -> Option<Figure> {
        let inspection = cache.get_inspection(job)?;
        let matches_label =
            |site: &&SiteStats| self.access_label.as_ref().is_none_or(|label| site.format_label() == *label);
        let find_worst_site = || {
            inspection
                .sites
                .iter()
                .filter(matches_label)
                .max_by(|a, b| a.compute_overhead_factor().total_cmp(&b.compute_overhead_factor()))
        };
        let terms = inspection.playback.language.get_terms();
        let figure = match self.kind {
            IllustrationKind::MemoryRequest => figure::build_representative_request_diagram(find_worst_site()?, terms)?,
            IllustrationKind::ActiveLanes => figure::build_warps_diagram(find_worst_site()?, 0, terms),
            IllustrationKind::PlaybackStep => {
                figure::build_step_diagram(&inspection.playback, inspection.playback.start_cursor, false, terms)
            }
        };
        Some(Figure { title: self.title.clone(), ..figure })
    }
}

impl Lesson {
    /// Returns the lesson's `listings` or, if there are none, the source of its plotted and measured variants.
    pub fn build_listings(&self, language: Language) -> Vec<LessonListing> {
        if !self.listings.is_empty() {
            return self.listings.clone();
        }
        let mut listings: Vec<LessonListing> = Vec::new();
        for settings in self.build_settings().into_iter().flatten() {
            let settings = Settings { language, ..settings };
            let cpu_source = settings.get_cpu_variant().map(|variant| variant.source.as_str());
            let text = settings
                .get_kernel()
                .map(|kernel| kernel.get_text())
                .or(cpu_source)
                .unwrap_or_default()
                .trim_end()
                .to_owned();
            let is_duplicate_title = listings.iter().any(|other| other.title == settings.get_title());
            let title = if is_duplicate_title { &settings.get_workload().id } else { settings.get_title() }.to_owned();
            if listings.iter().all(|other| other.text != text) {
                listings.push(LessonListing { title, text });
            }
        }
        listings
    }

    /// Returns whether `line` contains any of `highlight_patterns`.
    pub fn is_highlighted(&self, line: &str) -> bool {
        self.highlight_patterns.iter().any(|pattern| line.contains(pattern))
    }

    /// Builds one inspection job per illustration.
    pub(super) fn build_illustration_jobs(
        &self,
        base_settings: &Settings,
        capabilities: &Capabilities,
    ) -> Result<Vec<Job>> {
        let base_settings = base_settings.with_size(inspect::get_aligned_size(&base_settings.get_size_range()));
        let build_job = |illustration: &Illustration| {
            Ok(Job::Inspect(
                illustration.overrides.apply_overrides(&base_settings, self)?.resolve_defaults(capabilities),
                WatchTarget::FirstFinding,
            ))
        };
        self.illustrations.iter().map(build_job).collect()
    }
}
