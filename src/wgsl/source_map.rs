//! Maps generated WGSL to its CUDA source, so that diagnostics and the inspector use the source's lines and names.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::interface::ElementType;

/// The source map and metadata of a translated module.
#[derive(Default)]
pub struct SourceMap {
    pub source: String,
    /// The source line of each WGSL line; 0 for generated or built-in code.
    pub source_lines: Vec<usize>,
    /// Maps WGSL identifiers to source identifiers.
    pub source_names: BTreeMap<String, String>,
    /// Maps each array's label to its source element type and whether the source loads from it.
    pub arrays: BTreeMap<String, (ElementType, bool)>,
    /// The buffers that are bound in every launch, independent of the problem.
    pub static_buffers: Vec<StaticBuffer>,
    /// WGSL names of the variables whose accesses are synchronized in ways that the trace does not record.
    pub unordered_variables: Vec<String>,
    /// The variables that are atomic only so that threads can store to different bytes of one word.
    pub byte_addressed_variables: Vec<String>,
    /// The name of the WGSL function for each annotation.
    pub annotations: Vec<(&'static str, Annotation)>,
    /// The faults that the kernel can report, by fault index.
    pub faults: Vec<DeviceFault>,
    /// Whether every index into a fixed-length array is proven to be in range.
    pub has_proven_indices: bool,
    /// The source language's name for a workgroup barrier.
    pub barrier_name: &'static str,
    /// Explanations of why workgroup memory (index 0) and storage (index 1) are uninitialized until written.
    pub uninitialized_reasons: [&'static str; 2],
}

/// A buffer that the translation declares independently of the workload, such as an initialized global or the `printf`
/// log.
pub struct StaticBuffer {
    pub label: String,
    pub word_count: usize,
    /// The initial words. If empty, the buffer is zero-initialized.
    pub contents: Vec<u32>,
}

/// An empty WGSL function whose calls report source-level events to the inspector.
#[derive(Clone, Copy, PartialEq)]
pub enum Annotation {
    /// Arguments: `(fault_index)`.
    Fault,
    /// Takes no arguments.
    BeginNarrowAccess,
    /// Arguments: `(index, length, element_bytes, value)`.
    EndNarrowLoad,
    EndNarrowStore,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum DeviceFaultKind {
    Assertion,
    NullPointer,
    Misaligned,
    UninitializedLocal,
}

/// A fault that a thread of a translated kernel can report.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DeviceFault {
    pub kind: DeviceFaultKind,
    /// The assertion message, or for other kinds a verb phrase that describes the thread's invalid operation.
    pub description: String,
    pub line: usize,
}

impl SourceMap {
    /// Returns the annotation that corresponds to the WGSL function `name`.
    pub fn find_annotation(&self, name: &str) -> Option<Annotation> {
        self.annotations.iter().find(|(function, _)| *function == name).map(|(_, annotation)| *annotation)
    }

    pub fn get_fault(&self, fault_index: usize) -> Option<&DeviceFault> {
        self.faults.get(fault_index)
    }

    /// Returns the source line of the WGSL `line`, or 0 if it has none. Both are 1-based.
    pub fn get_source_line(&self, line: usize) -> usize {
        line.checked_sub(1).and_then(|index| self.source_lines.get(index)).copied().unwrap_or(0)
    }

    /// Returns the source name of a variable or access path such as `sums[].x`; `None` for a translator-generated
    /// variable.
    pub fn get_source_name(&self, name: &str) -> Option<String> {
        let (root, suffix) = name.split_at(name.find(['.', '[']).unwrap_or(name.len()));
        let source_name = self.source_names.get(root).map_or(root, String::as_str);
        (!root.starts_with('_') && !source_name.is_empty()).then(|| format!("{source_name}{suffix}"))
    }
}
