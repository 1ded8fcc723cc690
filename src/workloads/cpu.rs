//! The `CpuVariant` type, and SIMD and threading helpers for CPU variants.

use rayon::prelude::*;

use super::problem::Problem;

/// A function that computes a problem's output from its inputs.
pub type CpuRoutine = fn(&Problem, &[&[u32]], &mut [u32]);

/// Elements per parallel task: enough to amortize the thread wake-up overhead.
pub(super) const CHUNK_ELEMENTS: usize = 1 << 16;

/// A CPU implementation of a workload.
#[derive(Clone)]
pub struct CpuVariant {
    pub id: &'static str,
    /// Display title, which includes the thread count and `algorithm`.
    pub title: String,
    /// A short description of the algorithm.
    pub algorithm: &'static str,
    pub routine: CpuRoutine,
    /// The Rust source of `routine`, for display.
    pub source: String,
}

impl CpuVariant {
    /// The id of the single-threaded variant.
    pub const SERIAL_ID: &'static str = "cpu-serial";
    /// The id of the multithreaded variant.
    pub const PARALLEL_ID: &'static str = "cpu-parallel";
    /// The `algorithm` of a parallel variant that runs the serial variant's loop.
    pub const SAME_LOOP_ALGORITHM: &'static str = "same loop, SIMD";

    /// Creates the straightforward single-threaded variant.
    pub(super) fn new_serial(algorithm: &'static str, routine: CpuRoutine) -> Self {
        Self {
            id: Self::SERIAL_ID,
            title: format!("CPU, 1 thread ({algorithm})"),
            algorithm,
            routine,
            source: String::new(),
        }
    }

    /// Creates the optimized multithreaded variant.
    pub(super) fn new_parallel(algorithm: &'static str, routine: CpuRoutine) -> Self {
        Self {
            id: Self::PARALLEL_ID,
            title: format!("CPU, all cores ({algorithm})"),
            algorithm,
            routine,
            source: String::new(),
        }
    }

    /// Sets `source` to the items of `file_text` whose first lines contain `patterns`. `source` is empty if any pattern
    /// matches no item; the test `every_cpu_variant_has_source` detects that case.
    pub(super) fn with_source(self, file_text: &str, patterns: &[&str]) -> Self {
        let items: Option<Vec<_>> = patterns.iter().map(|pattern| extract_item(file_text, pattern)).collect();
        Self { source: items.unwrap_or_default().join("\n\n"), ..self }
    }
}

/// Returns the first top-level item of rustfmt-formatted `file_text` whose first line contains `pattern`, with its
/// comments and attributes.
fn extract_item(file_text: &str, pattern: &str) -> Option<String> {
    let lines: Vec<_> = file_text.lines().collect();
    let header_index = lines.iter().position(|line| line.starts_with(char::is_alphabetic) && line.contains(pattern))?;
    let first_index = lines[..header_index].iter().rposition(|line| line.is_empty())? + 1;
    let last_index = header_index + lines[header_index..].iter().position(|line| *line == "}")?;
    Some(lines[first_index..=last_index].join("\n"))
}

/// Compiles `operation` for each SIMD instruction set, and runs it with the widest instruction set that this CPU
/// supports. The closure and its callees must be marked `#[inline(always)]`.
#[inline(always)]
pub fn dispatch_simd<T>(operation: impl FnOnce() -> T) -> T {
    pulp::Arch::new().dispatch(operation)
}

/// Calls `operation` in parallel under [`dispatch_simd`], with the start index and contents of each chunk of `output`.
pub(super) fn for_each_chunk_parallel<T: Send>(
    output: &mut [T],
    chunk_length: usize,
    operation: impl Fn(usize, &mut [T]) + Sync,
) {
    output.par_chunks_mut(chunk_length).enumerate().for_each(|(index, chunk)| {
        dispatch_simd(
            #[inline(always)]
            || operation(index * chunk_length, chunk),
        )
    });
}

pub(super) fn as_floats(words: &[u32]) -> &[f32] {
    bytemuck::cast_slice(words)
}

pub(super) fn as_floats_mut(words: &mut [u32]) -> &mut [f32] {
    bytemuck::cast_slice_mut(words)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_cpu_variant_has_source() {
        for workload in crate::workloads::list_workloads() {
            for variant in &workload.cpu_variants {
                assert!(!variant.source.is_empty(), "{} {}: a source pattern matches no item", workload.id, variant.id);
            }
        }
    }

    #[test]
    fn source_is_empty_unless_every_pattern_matches() {
        let file_text = "use a;\n\n/// First.\nfn first() {\n}\n\nfn second() {\n}\n";
        let extract_source =
            |patterns| CpuVariant::new_serial("", |_, _, _| {}).with_source(file_text, patterns).source;
        assert_eq!(extract_source(&["fn second", "fn first"]), "fn second() {\n}\n\n/// First.\nfn first() {\n}");
        assert_eq!(extract_source(&["fn first", "fn third"]), "");
    }
}
