//! Lessons: guided experiments (predict, measure, explain) loaded from TOML files.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::conditional_notes::ConditionalNote;
use super::illustrations::{Illustration, LessonListing};
use super::lesson_file::LessonFile;
use super::metrics::{Conclusion, LessonMetric, SettingsOverrides};
use crate::base::error::bail_invalid;
use crate::base::{Error, Result};
use crate::io::files;
use crate::jobs::{Job, ResultCache};
use crate::output::experiment::{Experiment, Plot, PlotOverlay};
use crate::output::figure::{self, Figure, Metric};
use crate::output::report::ReportSection;
use crate::plan::Capabilities;
use crate::workloads::repro_commands::ReproCommands;
use crate::workloads::{self, Settings, Workload};

macro_rules! include_lessons {
    ($($id:literal),* $(,)?) => { [$(($id, include_str!(concat!("../../assets/lessons/", $id, ".toml")))),*] };
}

const BUILT_IN_LESSONS: &[(&str, &str)] = &include_lessons![
    "guard",
    "host",
    "warps",
    "one-thread",
    "crossover",
    "grids",
    "divergence",
    "branches",
    "timing",
    "specs",
    "coalescing",
    "transfers",
    "occupancy",
    "banks",
    "atomics",
    "streams",
    "scan",
    "roofline",
    "merge-sort"
];

/// A multiple-choice question, the experiment that answers it, and the explanation.
#[derive(Clone, Debug)]
pub struct Lesson {
    pub id: String,
    /// Directory of the lesson file, used to resolve relative paths.
    pub(super) directory: PathBuf,
    pub title: String,
    pub introduction: String,
    /// Pairs of a WGSL or wgpu term and its CUDA name.
    pub term_pairs: Vec<[String; 2]>,
    pub question: String,
    pub choices: Vec<String>,
    /// One-based index in `choices` of the answer that is correct when the lesson's claim is confirmed.
    pub correct_choice_number: usize,
    /// The lesson's claim is confirmed if `metric_a > threshold_ratio * metric_b`.
    pub(super) threshold_ratio: f64,
    /// Result text with `{a}`, `{b}` and `{ratio}` placeholders.
    pub(super) result_template: String,
    pub(super) explanation: String,
    /// Appended to the result text when the measurements do not confirm the lesson's claim.
    pub(super) failure_note: String,
    pub(super) conditional_notes: Vec<ConditionalNote>,
    pub(super) plot: Plot,
    pub(super) y_metric: Metric,
    pub(super) setup_overrides: SettingsOverrides,
    pub(super) metric_a: LessonMetric,
    pub(super) metric_b: LessonMetric,
    /// Lesson-defined kernel sources, keyed by `SettingsOverrides::kernel_name`.
    pub(super) kernel_sources: BTreeMap<String, String>,
    /// If non-empty, these listings are displayed instead of the source of the measured variants.
    pub listings: Vec<LessonListing>,
    /// Source lines that contain any of these substrings are highlighted.
    pub(super) highlight_patterns: Vec<String>,
    pub illustrations: Vec<Illustration>,
}

impl Lesson {
    /// Parses the built-in lessons, in course order.
    pub fn load_built_in_lessons() -> Result<Vec<Self>> {
        BUILT_IN_LESSONS.iter().map(|(id, text)| Self::parse(text, id.as_ref())).collect()
    }

    /// Loads the built-in lesson with id `name`, or else the lesson file whose path is `name`.
    pub fn find_lesson(name: &str) -> Result<Self> {
        match BUILT_IN_LESSONS.iter().find(|(id, _)| *id == name) {
            Some((id, text)) => Self::parse(text, id.as_ref()),
            None if Path::new(name).extension().is_some() => Self::load_file(name.as_ref()),
            None => bail_invalid!(
                "there is no lesson `{name}`: specify a .toml file, or one of {}",
                BUILT_IN_LESSONS.iter().map(|(id, _)| *id).collect::<Vec<_>>().join(", ")
            ),
        }
    }

    /// Reads and validates the lesson file at `path`.
    pub fn load_file(path: &Path) -> Result<Self> {
        Self::parse(&files::read_text(path)?, path)
    }

    fn parse(text: &str, path: &Path) -> Result<Self> {
        let make_error = |cause: String| files::make_file_error("open the lesson", path, cause);
        let lesson = files::parse_toml::<LessonFile>(text).map_err(make_error)?.into_lesson(path);
        if !(1..=lesson.choices.len()).contains(&lesson.correct_choice_number) {
            return Err(make_error(format!(
                "`answer` must be from 1 to {}, the number of choices",
                lesson.choices.len()
            )));
        }
        lesson
            .build_job_plan(&Capabilities::default(), &ResultCache::default())
            .map_err(|cause| make_error(cause.to_string()))?;
        Ok(lesson)
    }

    /// Builds and validates the experiment that `setup_overrides` describes.
    pub fn build_experiment(&self) -> Result<Experiment> {
        let Some(id) = &self.setup_overrides.workload_name else { bail_invalid!("[setup] needs a `workload`") };
        let settings = self.setup_overrides.apply_overrides(&Settings::new(&self.resolve_workload(id)?), self)?;
        let mut comparison_settings =
            vec![self.metric_a.build_settings(&settings, self)?, self.metric_b.build_settings(&settings, self)?];
        comparison_settings.retain(|other| other.user_kernel.is_some() && other.user_kernel != settings.user_kernel);
        let experiment = Experiment {
            settings,
            plot: self.plot.clone(),
            metric: self.y_metric,
            compared_settings: comparison_settings,
        };
        experiment.validate_options()?;
        Ok(experiment)
    }

    /// Resolves `name` to a built-in workload, or to an exercise file relative to `directory`.
    pub(super) fn resolve_workload(&self, name: &str) -> Result<Arc<Workload>> {
        workloads::find_or_open_workload(&if name.ends_with(".toml") { self.directory.join(name) } else { name.into() })
    }

    /// Returns the settings of the plot, `metric_a` and `metric_b`, in that order.
    pub(super) fn build_settings(&self) -> Result<[Settings; 3]> {
        let settings = self.build_experiment()?.settings;
        let [a, b] = [&self.metric_a, &self.metric_b].map(|metric| metric.build_settings(&settings, self));
        Ok([settings, a?, b?])
    }

    /// Builds the output figure if `metric_a` counts corrupted elements, and the plot otherwise.
    pub fn build_figure(&self, job_plan: &LessonJobPlan, cache: &ResultCache) -> Figure {
        if self.metric_a.is_corruption() {
            return cache
                .get_measurement(&job_plan.metric_jobs[0])
                .and_then(figure::build_output_figure)
                .unwrap_or_default();
        }
        job_plan.experiment.build_figure(&job_plan.figure_jobs, cache, &PlotOverlay::default())
    }

    /// Builds the figures of the illustrations whose jobs have finished.
    pub fn build_illustration_figures(&self, job_plan: &LessonJobPlan, cache: &ResultCache) -> Vec<Figure> {
        self.illustrations
            .iter()
            .zip(&job_plan.illustration_jobs)
            .filter_map(|(illustration, job)| illustration.build_figure(job, cache))
            .collect()
    }

    /// Builds the lesson's report section with the model answer.
    pub fn build_model_answer_section(
        &self,
        conclusion: &Conclusion,
        figure: Figure,
        illustrations: Vec<Figure>,
    ) -> ReportSection {
        let terms: Vec<_> = self.term_pairs.iter().map(|[term, cuda]| format!("{term} (CUDA: {cuda})")).collect();
        let terms = if terms.is_empty() { String::new() } else { format!("Terms: {}.", terms.join("; ")) };
        let (intro, expected) = (self.introduction.trim(), &self.choices[self.correct_choice_number - 1]);
        // Without explicit listings, a report includes only the primary kernel.
        let listings = self.build_listings(Default::default()).into_iter().take(self.listings.len().max(1));
        ReportSection {
            heading: self.title.clone(),
            introduction: format!("{intro}\n\n{terms}\n\n{} Expected: {expected}.", self.question),
            listings: listings.map(|listing| [listing.title, listing.text]).collect(),
            figure,
            illustrations,
            conclusion: format!("{}\n\n{}", conclusion.result_text, conclusion.explanation),
            ..ReportSection::default()
        }
    }

    /// Builds the section of a student's report from the one-based `predicted_choice` and the written `answer`.
    pub fn build_student_section(
        &self,
        conclusion: &Conclusion,
        figure: Figure,
        predicted_choice: usize,
        answer: &str,
    ) -> ReportSection {
        ReportSection {
            heading: self.title.clone(),
            introduction: self.question.clone(),
            prediction: self
                .choices
                .get(predicted_choice.wrapping_sub(1))
                .map_or("No prediction", String::as_str)
                .to_owned(),
            figure,
            conclusion: conclusion.result_text.clone(),
            note: answer.to_owned(),
            ..ReportSection::default()
        }
    }

    /// Builds the lesson's jobs for an adapter. While `cache` records a metric job as skipped, the problem size of both
    /// metrics is halved.
    pub fn build_job_plan(&self, capabilities: &Capabilities, cache: &ResultCache) -> Result<LessonJobPlan> {
        let (mut experiment, [_, mut a, mut b]) = (self.build_experiment()?, self.build_settings()?);
        let build_jobs = |a: &Settings, b: &Settings| {
            [self.metric_a.build_job(a, capabilities), self.metric_b.build_job(b, capabilities)]
        };
        let is_skipped =
            |job: &Job| job.as_measured_settings().is_some() && cache.get_error(job).is_some_and(Error::is_skip);
        let (mut skipped_jobs, illustration_jobs) =
            (Vec::new(), self.build_illustration_jobs(&experiment.settings, capabilities)?);
        // Sizes are rounded to primes, so halving stops at 2.
        let min_size = a.get_size_range().min_length.max(2);
        while build_jobs(&a, &b).iter().any(is_skipped) && a.problem.get_length().min(b.problem.get_length()) > min_size
        {
            skipped_jobs.extend(build_jobs(&a, &b).into_iter().filter(is_skipped));
            for settings in
                [&mut a, &mut b, &mut experiment.settings].into_iter().chain(&mut experiment.compared_settings)
            {
                settings.problem.size =
                    settings.get_size_range().round_to_prime_size(f64::from(settings.problem.get_length()) / 2.0);
            }
        }
        let metric_jobs = build_jobs(&a, &b);
        let (figure_jobs, repro_commands) =
            match metric_jobs[0].as_measured_settings().filter(|_| self.metric_a.is_corruption()) {
                Some(settings) => (metric_jobs.to_vec(), settings.build_repro_commands("run", "")),
                None => (experiment.list_jobs(capabilities), experiment.build_repro_commands("figure")),
            };
        Ok(LessonJobPlan { experiment, metric_jobs, skipped_jobs, figure_jobs, repro_commands, illustration_jobs })
    }
}

/// A lesson's experiment and jobs, resolved for one adapter.
pub struct LessonJobPlan {
    pub experiment: Experiment,
    /// The jobs that measure `metric_a` and `metric_b`.
    pub metric_jobs: [Job; 2],
    /// Metric jobs that were skipped at larger sizes, largest first.
    pub(super) skipped_jobs: Vec<Job>,
    /// The jobs whose results the figure plots, and which `repro_commands` reproduces.
    pub figure_jobs: Vec<Job>,
    pub repro_commands: ReproCommands,
    /// One inspection job per illustration.
    pub illustration_jobs: Vec<Job>,
}

impl LessonJobPlan {
    /// Returns all jobs required for the conclusion and its figures.
    pub fn list_jobs(&self) -> Vec<Job> {
        [&self.skipped_jobs, &self.metric_jobs[..], &self.illustration_jobs, &self.figure_jobs].concat()
    }
}
