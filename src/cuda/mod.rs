//! Compiles CUDA C to WGSL. The stages are `syntax` → `sema` (which builds `ir`) → `passes` → `backend`. `evaluate`
//! interprets host code and constant expressions.
//!
//! The re-exports below are the compiler's entire API:
//!
//! - A [`CudaSource`] is a file. It yields a [`TranslationUnit`] per entry point and `WG`, `WG_Y` and `GUARD` values.
//! - A unit yields a [`WgslTranslation`] per launch configuration (block size, shared memory size, pointer aliasing).
//! - A unit's host code yields a [`HostTrace`] if it is the entry point, and otherwise a [`ProgramLaunch`].

mod backend;
mod error;
mod evaluate;
mod highlight;
mod host_trace;
mod ir;
mod launch_limits;
mod passes;
mod printf;
mod program_launch;
mod reflection;
mod sema;
mod source;
mod stack;
mod syntax;
mod translation;
mod unit;

pub use backend::LOG_BUFFER;
pub use highlight::classify_tokens;
pub use host_trace::{HostBuffer, HostCommand, HostTrace, KernelArgument, TracedLaunch};
pub use launch_limits::{BlockConfiguration, is_bounded_argument, is_bounded_grid};
pub use printf::HostOutput;
pub use program_launch::{ProgramArgument, ProgramLaunch};
pub use reflection::{CudaParameterKind, PointerParameter};
pub use source::{CudaSource, EmbeddedScript, LiteralPrecision, UnitOptions};
use stack::run_compiler_stage;
pub use syntax::headers::{bundle_headers, strip_headers};
pub use syntax::prescan::is_cuda;
pub use translation::{TranslatedArray, WgslTranslation};
pub use unit::{LaunchOrigin, TranslationUnit};
