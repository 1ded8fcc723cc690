//! Tests of `gpulab::inspect`.

mod findings;
mod playback;
mod recording;
mod terms;
