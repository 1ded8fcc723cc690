//! Parses, validates, reflects and transforms WGSL. Needs no GPU.

mod controls;
mod diagnostics;
mod entry_point;
mod highlight;
mod interface;
pub mod ir;
mod module;
pub mod passes;
mod shader;
mod source_map;
mod tokens;

pub use controls::{GUARD, WG, WG_Y};
pub use diagnostics::{DiagnosticBuilder, compute_line_column, get_line_span};
pub use entry_point::EntryPointInfo;
pub use highlight::{ClassifiedToken, SyntaxClass, classify_tokens, insert_comment_tokens};
pub use interface::{BufferResource, ElementType, ScalarField, ShaderInterface, read_le_bits};
pub use module::{SpecializedShader, WgslModule};
pub use passes::{DispatchEnvironment, LENGTH_VECTOR_COUNT, LENGTHS_BINDING, estimate_trip_count, rewrite_shader};
pub(crate) use shader::wgsl;
pub use shader::{ConstantValue, Shader, evaluate_global_literal};
pub use source_map::{Annotation, DeviceFault, DeviceFaultKind, SourceMap, StaticBuffer};
pub use tokens::{WgslToken, tokenize_wgsl};
