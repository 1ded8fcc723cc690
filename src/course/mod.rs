//! The course: an ordered sequence of a primer, lessons and exercises, and the grading of submissions.

mod conditional_notes;
pub mod grading;
mod illustrations;
mod lesson;
mod lesson_file;
mod metrics;

use std::path::Path;
use std::sync::Arc;

use serde::Deserialize;

use crate::base::{Error, Result};
use crate::io::files;
use crate::workloads::{self, Workload, exercise};
pub use illustrations::LessonListing;
pub use lesson::{Lesson, LessonJobPlan};
pub use metrics::Conclusion;

/// The id of the primer, which is the first course page.
pub const PRIMER_ID: &str = "primer";

/// The title and page ids of each chapter. Each lesson introduces a concept that the following exercises apply.
#[rustfmt::skip]
const CHAPTERS: [(&str, &[&str]); 5] = [
    ("First kernels", &[
        PRIMER_ID, "first-map", "guard", "stay-inside", "host", "two-inputs", "warps", "whole-grid", "one-thread",
        "grid-stride", "crossover",
    ]),
    ("Grids and stencils", &[
        "grids", "outer-sum", "greyscale", "divergence", "stencil", "branches", "convolution", "timing",
    ]),
    ("Memory", &[
        "specs", "coalescing", "coalesce", "transfers", "barrier", "occupancy", "shared-tile", "banks", "bank-conflicts",
    ]),
    ("Threads that cooperate", &[
        "tree-sum", "atomics", "lost-counts", "total", "dot-product", "count-values", "streams", "own-bins",
        "workgroup-scan", "scan", "whole-scan", "compaction",
    ]),
    ("Matrices, sorts and graphs", &[
        "matrix-vector", "matrix-product", "roofline", "tiled-product", "merge-sort", "merge", "merge-passes",
        "shortest-paths",
    ]),
];

/// The course page that introduces the WGSL syntax used in the first exercises.
#[derive(Clone, Debug, Deserialize)]
pub struct Primer {
    pub title: String,
    #[serde(rename = "intro")]
    pub introduction: String,
    #[serde(rename = "kernel")]
    pub kernel_source: String,
    /// Pairs of a WGSL snippet and its description.
    #[serde(rename = "rows")]
    pub syntax_rows: Vec<[String; 2]>,
}

/// One page of the course.
#[derive(Clone, Debug)]
pub enum CoursePage {
    Primer(Primer),
    Lesson(Box<Lesson>),
    Exercise(Arc<Workload>),
}

/// A titled group of pages.
pub struct Chapter {
    pub title: &'static str,
    pub pages: Vec<CoursePage>,
}

impl CoursePage {
    /// Returns the id under which the session stores this page's progress.
    pub fn get_id(&self) -> &str {
        match self {
            Self::Primer(_) => PRIMER_ID,
            Self::Lesson(lesson) => &lesson.id,
            Self::Exercise(workload) => &workload.id,
        }
    }

    /// Returns the page's title.
    pub fn get_title(&self) -> &str {
        match self {
            Self::Primer(primer) => &primer.title,
            Self::Lesson(lesson) => &lesson.title,
            Self::Exercise(workload) => workload.get_exercise().map_or(&workload.id, |exercise| exercise.get_title()),
        }
    }

    /// Loads a lesson or exercise file. A `statement` or `starter` key identifies an exercise.
    pub fn load_file(path: &Path) -> Result<Self> {
        let keys: toml::Table =
            files::parse_toml(&files::read_text(path)?).map_err(|cause| files::make_file_error("open", path, cause))?;
        if keys.contains_key("statement") || keys.contains_key("starter") {
            return exercise::library::open_exercise_file(path).map(Self::Exercise);
        }
        Lesson::load_file(path).map(|lesson| Self::Lesson(lesson.into()))
    }

    fn load_built_in_page(id: &str) -> Result<Self> {
        if id == PRIMER_ID {
            return files::parse_toml(include_str!("../../assets/primer.toml"))
                .map(Self::Primer)
                .map_err(Error::Internal);
        }
        match workloads::find_workload(id).ok().filter(|workload| workload.get_exercise().is_some()) {
            Some(workload) => Ok(Self::Exercise(workload)),
            None => Lesson::find_lesson(id).map(|lesson| Self::Lesson(lesson.into())),
        }
    }
}

/// Loads the chapters of the built-in course.
pub fn load_chapters() -> Result<Vec<Chapter>> {
    let load_chapter = |(title, ids): (_, &[&str])| {
        Ok(Chapter { title, pages: ids.iter().map(|id| CoursePage::load_built_in_page(id)).collect::<Result<_>>()? })
    };
    CHAPTERS.into_iter().map(load_chapter).collect()
}
