//! Tests of `gpulab::course`.

mod attribution;
mod exercises;
mod grading;
mod host_lesson;
mod lessons;
