//! Maps C identifiers to WGSL identifiers, unchanged where WGSL allows. Names that start with `_` are
//! compiler-generated.

use std::collections::{BTreeMap, HashMap};

use naga::keywords::wgsl::{BUILTIN_IDENTIFIERS, RESERVED};

use super::Preamble;
use super::helpers::HELPER_FUNCTIONS;
use crate::base::units::capitalize_first_letter;
use crate::cuda::ir::IrProgram;
use crate::cuda::ir::types::RecordType;
use crate::cuda::passes::entry_points::EntryPointSpec;
use crate::cuda::passes::points_to::{AddressSpace, ModuleItem, PointsToAnalysis};

/// Identifies a module-scope declaration.
#[derive(PartialEq, Eq, Hash)]
enum NameKey {
    PreambleConstant(String),
    /// The uniform with the scalar parameters of the entry point with this index.
    Parameters(usize),
    /// The uniform with the `__constant__` scalars.
    Constants,
    /// The struct type of the uniform with this WGSL name.
    UniformType(String),
    EntryPoint(usize),
    Allocation(usize),
    /// `ordinal` counts the instances of all functions with this name.
    Function {
        source_name: String,
        ordinal: usize,
    },
    /// A struct, by the address of its `RecordType`.
    Struct(usize),
}

/// Allocates WGSL names, so that no local shadows a module-scope declaration.
#[derive(Default)]
pub struct NameAllocator {
    names_by_key: HashMap<NameKey, String>,
    /// The source name of each module-scope declaration, by WGSL name.
    module_scope_names: BTreeMap<String, String>,
    /// The source name of each local and uniform field, by WGSL name.
    local_names: BTreeMap<String, String>,
    /// The number of function instances that have been named, by source name.
    instance_counts: HashMap<String, usize>,
}

/// Converts `name` to a valid WGSL identifier. The result may still shadow a builtin.
fn sanitize_identifier(name: &str) -> String {
    let ascii_name: String =
        name.trim_start_matches('_').chars().map(|c| if c.is_ascii_alphanumeric() { c } else { '_' }).collect();
    match ascii_name.trim_matches('_') {
        identifier if identifier.starts_with(|c: char| c.is_ascii_alphabetic()) && !RESERVED.contains(&identifier) => {
            identifier.to_owned()
        }
        identifier if identifier.starts_with(|c: char| c.is_ascii_alphabetic()) => format!("{identifier}_"),
        identifier => format!("value{identifier}"),
    }
}

/// Returns `name`, sanitized, with the first numeric suffix (if any) for which `is_taken` is false.
fn find_unused_name(name: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let stem = sanitize_identifier(name);
    let is_reserved = |name: &str| {
        let is_internal =
            name.starts_with("gpulab") || ["WG", "WG_Y", "GUARD", "threadRank", "blockThreads"].contains(&name);
        is_internal
            || BUILTIN_IDENTIFIERS.contains(&name)
            || HELPER_FUNCTIONS.iter().any(|helper| name.starts_with(helper.name))
    };
    let stem = if is_reserved(&stem) { format!("my_{stem}") } else { stem };
    let mut candidates = std::iter::once(stem.clone()).chain((2..).map(|suffix| format!("{stem}_{suffix}")));
    candidates.find(|candidate| !is_taken(candidate)).unwrap_or(stem)
}

impl NameAllocator {
    /// Reserves the names of the reachable module-scope declarations, which take precedence over locals.
    pub fn new(
        program: &IrProgram,
        entry_points: &[EntryPointSpec],
        preamble: &Preamble,
        points_to: &PointsToAnalysis,
    ) -> Self {
        let mut names = Self::default();
        for (name, _) in &preamble.constants {
            names.get_preamble_constant_name(name);
        }
        for item in &points_to.module_items {
            match *item {
                ModuleItem::Parameters(entry_point_index) => {
                    names.get_parameter_uniform_name(entry_point_index);
                }
                ModuleItem::EntryPoint(entry_point_index) => {
                    let kernel = &program.functions[entry_points[entry_point_index].kernel_id];
                    names.get_entry_point_name(entry_point_index, &kernel.get_display_name());
                }
                ModuleItem::Allocation(allocation_index) => {
                    let allocation = &points_to.graph.allocations[allocation_index];
                    names.get_allocation_name(allocation_index, &allocation.name);
                    if allocation.address_space == AddressSpace::Uniform {
                        names.get_constant_uniform_name();
                    }
                }
                ModuleItem::Function(function_id) => {
                    names.allocate_function_name(&program.functions[function_id].get_display_name());
                }
            }
        }
        names.get_constant_uniform_name();
        // The function instances receive the reserved names in the order of their emission.
        names.instance_counts.clear();
        names
    }

    /// Returns the WGSL name for `key`, allocating one from `source_name` on first use.
    fn get_or_allocate_name(&mut self, key: NameKey, source_name: &str) -> String {
        if let Some(name) = self.names_by_key.get(&key) {
            return name.clone();
        }
        let is_taken = |name: &str| self.module_scope_names.contains_key(name) || self.local_names.contains_key(name);
        let name = find_unused_name(source_name, is_taken);
        self.module_scope_names.insert(name.clone(), source_name.to_owned());
        self.names_by_key.insert(key, name.clone());
        name
    }

    pub fn get_preamble_constant_name(&mut self, source_name: &str) -> String {
        self.get_or_allocate_name(NameKey::PreambleConstant(source_name.to_owned()), source_name)
    }

    pub fn get_parameter_uniform_name(&mut self, entry_point_index: usize) -> String {
        self.get_or_allocate_name(NameKey::Parameters(entry_point_index), "params")
    }

    pub fn get_constant_uniform_name(&mut self) -> String {
        self.get_or_allocate_name(NameKey::Constants, "constants")
    }

    pub fn get_uniform_type_name(&mut self, uniform_name: &str) -> String {
        self.get_or_allocate_name(NameKey::UniformType(uniform_name.to_owned()), &capitalize_first_letter(uniform_name))
    }

    pub fn get_entry_point_name(&mut self, entry_point_index: usize, source_name: &str) -> String {
        self.get_or_allocate_name(NameKey::EntryPoint(entry_point_index), source_name)
    }

    pub fn get_allocation_name(&mut self, allocation_index: usize, source_name: &str) -> String {
        self.get_or_allocate_name(NameKey::Allocation(allocation_index), source_name)
    }

    pub fn get_struct_name(&mut self, record: &RecordType) -> String {
        self.get_or_allocate_name(NameKey::Struct(std::ptr::from_ref(record).addr()), &record.name)
    }

    /// Returns the name of the next instance of a function called `source_name`.
    pub fn allocate_function_name(&mut self, source_name: &str) -> String {
        let instance_count = self.instance_counts.entry(source_name.to_owned()).or_default();
        let key = NameKey::Function { source_name: source_name.to_owned(), ordinal: *instance_count };
        *instance_count += 1;
        self.get_or_allocate_name(key, source_name)
    }

    /// Returns a name for the local `source_name` that shadows no module-scope name and none of `names_in_scope`.
    pub fn allocate_local_name(&mut self, source_name: &str, names_in_scope: &[String]) -> String {
        let name = find_unused_name(source_name, |name| {
            self.module_scope_names.contains_key(name)
                || names_in_scope.iter().any(|existing| existing == name)
                || self.local_names.get(name).is_some_and(|other| other != source_name)
        });
        self.local_names.insert(name.clone(), source_name.to_owned());
        name
    }

    /// Returns a WGSL name for the uniform field `label` that is not already mapped to a different source name.
    pub fn allocate_field_name(&mut self, label: &str) -> String {
        let is_taken = |name: &str| {
            self.local_names.get(name).or(self.module_scope_names.get(name)).is_some_and(|other| other != label)
        };
        let sanitized = sanitize_identifier(label);
        let name = if is_taken(&sanitized) { find_unused_name(label, is_taken) } else { sanitized };
        self.local_names.insert(name.clone(), label.to_owned());
        name
    }

    /// Returns the source name of every allocated name, by WGSL name.
    pub fn collect_source_names(&self) -> BTreeMap<String, String> {
        let mut source_names = self.module_scope_names.clone();
        source_names.extend(self.local_names.clone());
        source_names
    }
}

/// Returns unique WGSL identifiers for a struct's member `names`.
pub fn sanitize_member_names<'a>(names: impl Iterator<Item = &'a str>) -> Vec<String> {
    let mut members: Vec<String> = Vec::new();
    for name in names {
        let name = sanitize_identifier(name);
        members.push(if members.contains(&name) { format!("{name}_{}", members.len()) } else { name });
    }
    members
}
