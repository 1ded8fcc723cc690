//! Reflection of the buffer accesses and builtins of one entry point.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use naga::{Binding, BuiltIn, Expression, Function, Handle, Module, Statement, TypeInner};

use super::interface::ScalarField;
use super::ir;

/// The buffer accesses and builtins of an entry point and its transitive callees.
#[derive(Default)]
pub struct EntryPointInfo {
    pub name: String,
    /// The name in the user's source, which differs from `name` in translated CUDA.
    pub(super) source_name: String,
    /// The accesses to each buffer, keyed by binding number.
    pub accesses_by_binding: BTreeMap<u32, BufferAccess>,
    /// Each builtin input, with the vector components that the code selects by name.
    pub(super) builtins: Vec<(BuiltIn, BTreeSet<u32>)>,
    pub uses_array_length: bool,
    pub uses_subgroups: bool,
}

/// The byte ranges of a buffer that an entry point may load or store.
#[derive(Default)]
pub struct BufferAccess {
    load_ranges: Vec<Range<u32>>,
    store_ranges: Vec<Range<u32>>,
}

impl BufferAccess {
    pub fn loads_field(&self, field: &ScalarField) -> bool {
        self.load_ranges.iter().any(|range| range.contains(&field.offset))
    }

    pub fn stores_field(&self, field: &ScalarField) -> bool {
        self.store_ranges.iter().any(|range| range.contains(&field.offset))
    }

    /// Returns `[is_loaded, is_stored]` for the bytes at or after `start`.
    pub fn get_access_flags(&self, start: u32) -> [bool; 2] {
        [&self.load_ranges, &self.store_ranges].map(|ranges| ranges.iter().any(|range| range.end > start))
    }
}

impl EntryPointInfo {
    pub fn has_builtin(&self, builtin: BuiltIn) -> bool {
        self.builtins.iter().any(|(declared, _)| *declared == builtin)
    }

    /// Returns whether the entry point reads component `axis` of its global, local or workgroup ID.
    pub fn uses_axis(&self, axis: u32) -> bool {
        let id_builtins = [BuiltIn::GlobalInvocationId, BuiltIn::WorkGroupId, BuiltIn::LocalInvocationId];
        self.builtins.iter().any(|(builtin, axes)| id_builtins.contains(builtin) && axes.contains(&axis))
    }
}

impl EntryPointInfo {
    pub(super) fn from_function(module: &Module, name: &str, entry_function: &Function) -> Self {
        let mut entry = Self { name: name.to_owned(), ..Self::default() };
        entry.analyze_builtins(module, entry_function);
        let (mut worklist, mut visited) = (vec![entry_function], BTreeSet::new());
        while let Some(function) = worklist.pop() {
            for callee in entry.analyze_function(module, function) {
                if visited.insert(callee) {
                    worklist.push(&module.functions[callee]);
                }
            }
        }
        entry
    }

    /// Records the buffer accesses of `function` and returns its callees.
    fn analyze_function(&mut self, module: &Module, function: &Function) -> Vec<Handle<Function>> {
        // Tuples of (pointer, is loaded, is stored).
        let mut pointer_accesses = Vec::new();
        for (handle, expression) in function.expressions.iter() {
            match *expression {
                Expression::GlobalVariable(_) => pointer_accesses.push((handle, false, false)),
                Expression::Load { pointer } => pointer_accesses.push((pointer, true, false)),
                Expression::CooperativeLoad { data, .. } => pointer_accesses.push((data.pointer, true, false)),
                Expression::ArrayLength(_) => self.uses_array_length = true,
                _ => {}
            }
        }
        let mut callees = Vec::new();
        for statement in ir::collect_statements(&function.body) {
            match *statement {
                Statement::Store { pointer, .. } => pointer_accesses.push((pointer, false, true)),
                Statement::Atomic { pointer, .. } => pointer_accesses.push((pointer, true, true)),
                Statement::CooperativeStore { data, .. } => pointer_accesses.push((data.pointer, false, true)),
                Statement::Call { function, .. } => callees.push(function),
                Statement::SubgroupBallot { .. }
                | Statement::SubgroupGather { .. }
                | Statement::SubgroupCollectiveOperation { .. } => self.uses_subgroups = true,
                _ => {}
            }
        }
        for (pointer, is_loaded, is_stored) in pointer_accesses {
            let Some((global, bytes)) = ir::resolve_pointer(module, function, pointer) else { continue };
            let Some(slot) = module.global_variables[global].binding else { continue };
            let access = self.accesses_by_binding.entry(slot.binding).or_default();
            if is_loaded {
                access.load_ranges.push(bytes.clone());
            }
            if is_stored {
                access.store_ranges.push(bytes);
            }
        }
        callees
    }

    fn analyze_builtins(&mut self, module: &Module, entry_function: &Function) {
        // Returns the builtin bound to an argument expression or to a member of an argument.
        let get_builtin = |handle: Handle<Expression>| {
            let binding = match entry_function.expressions[handle] {
                Expression::FunctionArgument(argument_index) => {
                    &entry_function.arguments[argument_index as usize].binding
                }
                Expression::AccessIndex { base, index } => {
                    let Expression::FunctionArgument(argument_index) = entry_function.expressions[base] else {
                        return None;
                    };
                    let TypeInner::Struct { members, .. } =
                        &module.types[entry_function.arguments[argument_index as usize].ty].inner
                    else {
                        return None;
                    };
                    &members[index as usize].binding
                }
                _ => return None,
            };
            if let Some(Binding::BuiltIn(builtin)) = binding { Some(*builtin) } else { None }
        };
        for (handle, expression) in entry_function.expressions.iter() {
            let (vector, axes) = match *expression {
                Expression::AccessIndex { base, index } if get_builtin(base).is_some() => (base, [index].into()),
                Expression::Swizzle { vector, size, pattern } => {
                    (vector, pattern[..size as usize].iter().map(|component| *component as u32).collect())
                }
                _ => (handle, BTreeSet::new()),
            };
            if let Some(builtin) = get_builtin(vector) {
                self.builtins.push((builtin, axes));
            }
        }
        use BuiltIn::{NumSubgroups, SubgroupId, SubgroupInvocationId, SubgroupSize};
        self.uses_subgroups = [NumSubgroups, SubgroupId, SubgroupInvocationId, SubgroupSize]
            .iter()
            .any(|builtin| self.has_builtin(*builtin));
    }
}
