//! Converts results to figures, summaries, exported files and reports.

pub mod experiment;
pub mod export;
pub mod figure;
pub mod report;
mod summaries;
