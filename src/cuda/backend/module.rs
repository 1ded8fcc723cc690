//! Assembles the WGSL module: declarations, then functions, then built-in helpers.

use std::collections::BTreeMap;

use super::entry_points::EntryPointSignature;
use super::lines::WgslLine;
use super::{LoweringContext, RequiredFeature, faults};
use crate::cuda::error::Span;
use crate::cuda::ir::types::CType;
use crate::cuda::ir::{Expr, GlobalId};
use crate::cuda::passes::points_to::{AddressSpace, AllocationKey, TAG_SHIFT};
use crate::cuda::printf::PrintfDecoder;

/// The name of the buffer that `printf` writes to.
pub const LOG_BUFFER: &str = "gpulab_printed";

/// The name of a uniform that is always zero, which the driver cannot constant-fold.
pub const OPAQUE_ZERO: &str = "gpulab_zero";

/// The launch script and the constants that it references, copied to the start of the module.
#[derive(Default)]
pub struct Preamble {
    /// The byte ranges of the launch script's comment bodies in the source.
    pub script_ranges: Vec<std::ops::Range<usize>>,
    pub constants: Vec<(String, Expr)>,
}

#[derive(Clone, Debug)]
pub struct ArrayBinding {
    pub allocation_index: usize,
    /// The source name, or the WGSL name if another array has the same source name.
    pub label: String,
    pub ty: CType,
    /// `None` for a kernel parameter.
    pub global_id: Option<GlobalId>,
    pub is_loaded: bool,
    pub is_stored: bool,
    pub has_atomic_updates: bool,
}

pub struct LoweredModule {
    pub wgsl: String,
    /// The source span of each line of `wgsl`.
    pub line_spans: Vec<Span>,
    /// Source names, keyed by WGSL name.
    pub source_names: BTreeMap<String, String>,
    pub entry_points: Vec<EntryPointSignature>,
    pub arrays: Vec<ArrayBinding>,
    /// The WGSL names of the variables whose synchronization the inspector cannot observe.
    pub unordered_variables: Vec<String>,
    /// The variables that are atomic only so that threads can store to different bytes of one word.
    pub byte_addressed_variables: Vec<String>,
    pub printf_decoder: PrintfDecoder,
    pub uses_log_buffer: bool,
    /// Whether any index into a fixed-length array may be out of bounds.
    pub needs_index_clamps: bool,
    pub required_features: BTreeMap<RequiredFeature, Span>,
    /// The maximum array size that a tagged pointer can address. `None` if no storage pointer is tagged.
    pub max_tagged_array_bytes: Option<u64>,
}

impl LoweredModule {
    /// Returns the label by which the array of `allocation_index` is bound.
    pub fn get_array_label(&self, allocation_index: usize) -> &str {
        self.find_array(allocation_index).map_or("", |array| &array.label)
    }

    pub fn find_array(&self, allocation_index: usize) -> Option<&ArrayBinding> {
        self.arrays.iter().find(|array| array.allocation_index == allocation_index)
    }
}

/// Accumulates WGSL lines and assigns binding indices.
#[derive(Default)]
struct ModuleWriter {
    lines: Vec<WgslLine>,
    binding_count: usize,
    /// Whether a blank line must precede the next section.
    needs_blank_line: bool,
}

impl ModuleWriter {
    fn add_line(&mut self, text: impl Into<String>) {
        self.add_lines([WgslLine::from_text(text, Span::BUILTIN)]);
    }

    fn add_lines(&mut self, lines: impl IntoIterator<Item = WgslLine>) {
        for line in lines {
            self.lines.push(line);
            self.needs_blank_line = true;
        }
    }

    fn add_binding(&mut self, space: &str, name: &str, ty: &str) {
        self.add_line(format!("@group(0) @binding({}) var<{space}> {name}: {ty};", self.binding_count));
        self.binding_count += 1;
    }

    fn add_blank_line(&mut self) {
        if self.needs_blank_line {
            self.add_line("");
            self.needs_blank_line = false;
        }
    }

    /// Appends the lines of `other`, which may end with a blank line, as a new section.
    fn append_section(&mut self, other: Self) {
        self.add_section(other.lines);
        self.needs_blank_line = other.needs_blank_line;
    }

    fn add_section(&mut self, lines: impl IntoIterator<Item = WgslLine>) {
        self.add_blank_line();
        self.add_lines(lines);
    }
}

impl LoweringContext<'_> {
    pub(super) fn build_module(
        &mut self,
        entry_points: Vec<EntryPointSignature>,
        preamble: &Preamble,
    ) -> LoweredModule {
        let mut declarations = ModuleWriter::default();
        let (arrays, unordered_variables) = self.declare_variables(&mut declarations);
        let mut byte_addressed_variables = Vec::new();
        for (index, usage) in self.analysis.memory_usage.iter().enumerate() {
            if usage.has_narrow_stores && !usage.has_untraced_synchronization {
                byte_addressed_variables.push(self.get_allocation_name(index).to_string());
            } else if usage.has_shadow {
                declarations.add_line(format!(
                    "var<private> {}: {};",
                    faults::get_shadow_name(index),
                    self.get_allocation_type(index)
                ));
            }
        }

        let mut writer = ModuleWriter::default();
        for body in &preamble.script_ranges {
            writer.add_line("/* launch");
            let mut start = body.start;
            for text in self.source[body.clone()].split_inclusive('\n') {
                if !text.trim_end().is_empty() {
                    writer.add_lines([WgslLine::from_text(text.trim_end(), Span { start, end: start + text.len() })]);
                }
                start += text.len();
            }
            writer.add_line("*/");
        }
        for (name, value) in &preamble.constants {
            if let Ok(value) = self.lower_value(value) {
                writer.add_line(format!("const {} = {value};", self.name_allocator.get_preamble_constant_name(name)));
            }
        }
        for lines in std::mem::take(&mut self.output.struct_declarations) {
            writer.add_section(lines);
        }
        writer.append_section(declarations);
        for instance in std::mem::take(&mut self.output.function_instances) {
            let (name, is_library_function) = (instance.name.clone(), instance.definition.span == Span::BUILTIN);
            let lines = instance.into_lines();
            if is_library_function {
                self.output
                    .helper_sources
                    .insert(name, lines.iter().map(WgslLine::to_string).collect::<Vec<_>>().join("\n"));
            } else {
                writer.add_section(lines);
            }
        }
        for lines in std::mem::take(&mut self.output.entry_point_lines) {
            writer.add_section(lines);
        }
        for helper in self.output.helper_sources.values() {
            writer.add_blank_line();
            for line in helper.lines() {
                writer.add_line(line);
            }
        }

        let mut source_names = self.name_allocator.collect_source_names();
        for array in &arrays {
            source_names.insert(self.get_allocation_name(array.allocation_index).to_string(), array.label.clone());
        }
        LoweredModule {
            wgsl: writer.lines.iter().map(|line| format!("{line}\n")).collect(),
            line_spans: writer.lines.iter().map(|line| line.span).collect(),
            source_names,
            entry_points,
            arrays,
            unordered_variables,
            byte_addressed_variables,
            uses_log_buffer: self.output.uses_log_buffer,
            printf_decoder: PrintfDecoder {
                calls: std::mem::take(&mut self.output.printf_calls),
                faults: std::mem::take(&mut self.output.faults),
                string_literals: self.program.string_literals.clone(),
            },
            needs_index_clamps: self.output.needs_index_clamps,
            required_features: std::mem::take(&mut self.output.required_features),
            max_tagged_array_bytes: self.compute_max_tagged_array_bytes(),
        }
    }

    fn compute_max_tagged_array_bytes(&self) -> Option<u64> {
        let tagged_targets = self.pointer_graph.tag_groups.iter().flatten();
        tagged_targets
            .filter(|target| self.get_allocation(target.allocation_index).address_space == AddressSpace::Storage)
            .map(|target| u64::from(self.pointer_graph.get_unit_bytes(target)) * (3 << (TAG_SHIFT - 2)))
            .min()
    }

    fn declare_variables(&mut self, writer: &mut ModuleWriter) -> (Vec<ArrayBinding>, Vec<String>) {
        let (mut arrays, mut unordered_variables, mut constants, mut unbound_declarations) =
            (Vec::<ArrayBinding>::new(), Vec::new(), Vec::new(), Vec::new());
        for (index, allocation) in self.pointer_graph.allocations.iter().enumerate() {
            let usage = self.get_usage(index);
            if matches!(
                allocation.address_space,
                AddressSpace::Function(_) | AddressSpace::RowPointers { .. } | AddressSpace::Unaddressable
            ) {
                continue;
            }
            let (name, ty) =
                (self.name_allocator.get_allocation_name(index, &allocation.name), self.get_allocation_type(index));
            if usage.has_untraced_synchronization {
                unordered_variables.push(name.clone());
            }
            match allocation.address_space {
                AddressSpace::Workgroup => unbound_declarations.push(format!("var<workgroup> {name}: {ty};")),
                AddressSpace::Private => unbound_declarations.push(format!("var<private> {name}: {ty};")),
                AddressSpace::Uniform => constants.push((name, ty)),
                _ => {
                    writer.add_binding(
                        if usage.is_stored || usage.is_atomic { "storage, read_write" } else { "storage" },
                        &name,
                        &ty,
                    );
                    let label = if arrays.iter().any(|other| other.label == allocation.name) {
                        name
                    } else {
                        allocation.name.clone()
                    };
                    let global_id = self.program.globals.iter_ids().find(|global_id| {
                        self.pointer_graph.find_allocation(&AllocationKey::Global(*global_id)) == Some(index)
                    });
                    arrays.push(ArrayBinding {
                        allocation_index: index,
                        label,
                        ty: allocation.ty.clone(),
                        global_id,
                        is_loaded: usage.is_loaded,
                        is_stored: usage.is_stored,
                        has_atomic_updates: usage.has_atomic_updates,
                    });
                }
            }
        }
        if self.output.uses_opaque_zero {
            writer.add_binding("uniform", OPAQUE_ZERO, "u32");
        }
        if self.output.uses_log_buffer {
            writer.add_binding("storage, read_write", LOG_BUFFER, "array<atomic<u32>>");
        }
        let mut uniforms = std::mem::take(&mut self.output.uniforms);
        uniforms.push((self.name_allocator.get_constant_uniform_name(), constants));
        for (name, fields) in uniforms.into_iter().filter(|(_, fields)| !fields.is_empty()) {
            let ty = self.name_allocator.get_uniform_type_name(&name);
            let fields: Vec<_> = fields.iter().map(|(field, ty)| format!("{field}: {ty}")).collect();
            writer.add_blank_line();
            writer.add_line(format!("struct {ty} {{ {} }}", fields.join(", ")));
            writer.add_binding("uniform", &name, &ty);
        }
        writer.add_blank_line();
        for line in unbound_declarations {
            writer.add_line(line);
        }
        (arrays, unordered_variables)
    }
}
