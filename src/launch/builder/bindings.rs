//! Matches a dispatch's arguments to an entry point: arrays by name and then by order, uniform fields by name only.

use std::collections::BTreeMap;

use super::memory::LaunchMemory;
use crate::base::Result;
use crate::base::error::bail_launch;
use crate::plan::BufferId;
use crate::wgsl::{BufferResource, EntryPointInfo, ScalarField, ShaderInterface};

/// The value of one named argument of a dispatch.
#[derive(Clone, Debug)]
pub enum DispatchArgument {
    Buffer(BufferId),
    /// A scalar, or the components of a vector.
    Numbers(Vec<f64>),
}

impl DispatchArgument {
    pub fn from_number(number: impl Into<f64>) -> Self {
        Self::Numbers(vec![number.into()])
    }
}

pub type DispatchArguments = BTreeMap<String, DispatchArgument>;

/// The values of uniform and header fields, keyed by (binding, offset).
pub type FieldValues = BTreeMap<(u32, u32), f64>;

/// How an argument that matches nothing in the kernel is treated.
#[derive(Clone, Copy, PartialEq)]
pub enum ArgumentMatching {
    /// An unmatched argument is an error.
    Strict,
    /// An unmatched argument is ignored, because the launch was written for another kernel.
    Lenient,
}

/// A buffer available for binding, with its name in the launch.
struct BufferCandidate<'a> {
    name: &'a str,
    buffer: BufferId,
    is_input: bool,
    /// Whether the buffer is one of the dispatch's named arguments.
    is_argument: bool,
}

/// Returns the workload's arrays, each replaced by any argument of its name, and then the other buffer arguments in
/// order of allocation.
fn list_candidates<'a>(memory: &'a LaunchMemory, arguments: &'a DispatchArguments) -> Vec<BufferCandidate<'a>> {
    let mut candidates = Vec::new();
    for (buffer, array) in memory.iter_workload_arrays() {
        let is_input = array.input_index.is_some();
        candidates.push(BufferCandidate { name: &array.name, buffer, is_input, is_argument: false });
    }
    let array_count = candidates.len();
    for (name, argument) in arguments {
        let DispatchArgument::Buffer(buffer) = *argument else { continue };
        match candidates[..array_count].iter_mut().find(|array| array.name == name) {
            Some(array) => (array.buffer, array.is_argument) = (buffer, true),
            None => candidates.push(BufferCandidate { name, buffer, is_input: false, is_argument: true }),
        }
    }
    candidates[array_count..].sort_by_key(|candidate| candidate.buffer);
    candidates
}

/// Returns the buffer for each storage binding that `entry_point` uses.
pub fn bind_arrays(
    interface: &ShaderInterface,
    entry_point: &EntryPointInfo,
    memory: &LaunchMemory,
    arguments: &DispatchArguments,
    matching: ArgumentMatching,
) -> Result<BTreeMap<u32, BufferId>> {
    let mut candidates = list_candidates(memory, arguments);
    let (mut bindings, mut unmatched_resources) = (BTreeMap::new(), Vec::new());
    for (resource, _) in interface.iter_arrays() {
        if let Some(buffer) = memory.fixed_bindings.get(&resource.name) {
            bindings.insert(resource.binding, *buffer);
        } else if let Some(index) = candidates.iter().position(|candidate| candidate.name == resource.name) {
            bindings.insert(resource.binding, candidates.remove(index).buffer);
        } else if entry_point.accesses_by_binding.contains_key(&resource.binding)
            || !interface.is_resource_used(resource)
        {
            // A binding that no entry point uses still consumes a candidate in positional matching.
            unmatched_resources.push(resource);
        }
    }
    for BufferResource { name, binding, .. } in unmatched_resources {
        let access = entry_point.accesses_by_binding.get(binding);
        if !candidates.is_empty() {
            // For an array that the kernel stores to, prefer a candidate that is not an input.
            let is_stored = access.is_some_and(|access| access.get_access_flags(0)[1]);
            let index = candidates.iter().position(|candidate| !(is_stored && candidate.is_input)).unwrap_or(0);
            bindings.insert(*binding, candidates.remove(index).buffer);
        } else if access.is_some() {
            bail_launch!(
                "nothing is bound to `{name}`: pass a buffer from the launch script with #{{ {name}: buffer(n) }}"
            );
        }
    }
    if matching == ArgumentMatching::Strict
        && let Some(BufferCandidate { name, .. }) = candidates.iter().find(|unbound| unbound.is_argument)
    {
        bail_launch!("`{}` has no array `{name}`, and no unbound array remains for that buffer", entry_point.name);
    }
    bindings.retain(|binding, _| entry_point.accesses_by_binding.contains_key(binding));
    Ok(bindings)
}

/// Returns the field values that `arguments` sets, and the numbers in `arguments` that `entry_point` does not read.
pub fn bind_fields(
    interface: &ShaderInterface,
    entry_point: &EntryPointInfo,
    arguments: &DispatchArguments,
    matching: ArgumentMatching,
) -> Result<(FieldValues, Vec<f64>)> {
    let is_loaded = |(resource, field): &(&BufferResource, &ScalarField)| {
        entry_point.accesses_by_binding.get(&resource.binding).is_some_and(|access| access.loads_field(field))
    };
    let (mut field_values, mut unread_numbers) = (FieldValues::new(), Vec::new());
    for (key, argument) in arguments {
        let DispatchArgument::Numbers(numbers) = argument else { continue };
        let fields: Vec<_> = interface.find_fields(key).collect();
        match (matching, fields.len()) {
            (ArgumentMatching::Strict, 0) => bail_launch!("the kernel has no uniform field `{key}`"),
            (ArgumentMatching::Strict, count) if !count.is_multiple_of(numbers.len()) => {
                bail_launch!("`{key}` has {count} components, but the argument has {}", numbers.len())
            }
            _ => {}
        }
        if !fields.iter().any(is_loaded) {
            unread_numbers.extend(numbers);
        }
        for ((resource, field), number) in fields.into_iter().zip(numbers.iter().cycle()) {
            field_values.insert((resource.binding, field.offset), *number);
        }
    }
    Ok((field_values, unread_numbers))
}
