//! Tests of `gpulab::measure`.

mod diagnosis;
mod guard;
mod timing;
mod validation;
