//! Reflection of a module's buffers and each entry point's accesses to them, derived from the naga IR.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use naga::common::wgsl::TypeContext;
use naga::{
    AddressSpace, ArraySize, Binding, BuiltIn, Expression, Function, GlobalVariable, Handle, Module, Scalar,
    ScalarKind, Statement, Type, TypeInner,
};

use super::diagnostics::DiagnosticBuilder;
use super::ir;
use super::passes::{FIRST_FREE_BINDING, MAX_BINDINGS};
use super::shader::Shader;
use crate::base::Result;
use crate::base::error::bail_launch;
use crate::base::scalar_type::ScalarType;

/// Maximum number of scalars in a uniform or in one array element.
const MAX_FIELD_COUNT: usize = 1 << 16;

/// A module's buffers and entry points.
pub struct ShaderInterface {
    /// The buffers, sorted by binding.
    pub resources: Vec<BufferResource>,
    pub entry_points: Vec<EntryPointInfo>,
}

/// A uniform or a storage buffer.
pub struct BufferResource {
    pub name: String,
    pub binding: u32,
    /// The scalar fields of a uniform, or of the header that precedes a storage array.
    pub fields: Vec<ScalarField>,
    /// The size in bytes of the uniform or header that holds `fields`.
    pub field_bytes: u32,
    /// The array's element type; `None` for a uniform.
    pub element_type: Option<ElementType>,
    pub is_writable: bool,
}

/// One scalar of a uniform or of a storage buffer's header.
#[derive(Clone, Debug)]
pub struct ScalarField {
    /// The fully qualified name, such as `params.size.x`.
    pub path: String,
    /// `path` without the struct variable's name, such as `size.x`.
    pub name: String,
    pub offset: u32,
    pub scalar_type: ScalarType,
}

impl ScalarField {
    /// Returns whether `key` names this field, or a vector or struct that contains it.
    fn matches_key(&self, key: &str) -> bool {
        let has_key_prefix =
            |name: &str| name.strip_prefix(key).is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']));
        has_key_prefix(&self.name) || has_key_prefix(&self.path)
    }

    /// Returns the field's byte range within its uniform or header.
    pub fn get_byte_range(&self) -> Range<usize> {
        let start = self.offset as usize;
        start..start + self.scalar_type.get_size_bytes()
    }
}

/// Decodes `bytes` as a little-endian unsigned integer.
pub fn read_le_bits(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |bits, byte| bits << 8 | u64::from(*byte))
}

/// The element type of a storage buffer. A scalar or a fixed-size struct is treated as an array of length 1.
#[derive(Clone, Debug)]
pub struct ElementType {
    /// The type's name in WGSL syntax.
    pub type_name: String,
    pub size_bytes: u32,
    /// The scalar type of each 32-bit word of the element; `None` for padding.
    pub word_types: Vec<Option<ScalarType>>,
    /// The array's length, if its type declares one.
    pub fixed_length: Option<u32>,
    pub is_atomic: bool,
}

/// The buffer accesses and builtins of an entry point and its transitive callees.
#[derive(Default)]
pub struct EntryPointInfo {
    pub name: String,
    /// The name in the user's source, which differs from `name` in translated CUDA.
    source_name: String,
    /// The accesses to each buffer, keyed by binding number.
    pub accesses_by_binding: BTreeMap<u32, BufferAccess>,
    /// Each builtin input, with the vector components that the code selects by name.
    builtins: Vec<(BuiltIn, BTreeSet<u32>)>,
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

impl ShaderInterface {
    /// Iterates over the uniform and header fields of all resources.
    pub fn iter_fields(&self) -> impl Iterator<Item = (&BufferResource, &ScalarField)> {
        self.resources.iter().flat_map(|resource| resource.fields.iter().map(move |field| (resource, field)))
    }

    /// Iterates over the fields that `key` names, directly or as an enclosing vector or struct.
    pub fn find_fields(&self, key: &str) -> impl Iterator<Item = (&BufferResource, &ScalarField)> {
        self.iter_fields().filter(move |(_, field)| field.matches_key(key))
    }

    /// Reflects `shader`. Fails if an entry point uses a resource other than a supported buffer.
    pub fn from_shader(shader: &Shader) -> Result<Self> {
        let module = &shader.module;
        let mut resources = Vec::new();
        for (handle, global) in module.global_variables.iter() {
            let span = module.global_variables.get_span(handle).to_range().unwrap_or_default();
            let name = global.name.as_deref().unwrap_or_default();
            let is_used =
                (0..module.entry_points.len()).any(|index| !shader.module_info.get_entry_point(index)[handle].is_empty());
            let (problem, help) = match global.space {
                AddressSpace::Uniform | AddressSpace::Storage { .. } => {
                    match BufferResource::from_global(module, global) {
                        Some(mut resource) => {
                            resource.name = shader.get_source_name(&resource.name).unwrap_or_default();
                            // Fields generated by the CUDA translator are omitted, so they remain zero.
                            resource.fields.retain(|field| shader.get_source_name(&field.name).is_some());
                            for field in &mut resource.fields {
                                field.name = shader.get_source_name(&field.name).unwrap_or_default();
                            }
                            resources.push(resource);
                            continue;
                        }
                        None => (
                            "has a type that gpulab cannot initialize",
                            "Use arrays, vectors and structs of u32, i32, f32 or f16",
                        ),
                    }
                }
                AddressSpace::Handle => (
                    "needs textures, and gpulab binds only buffers",
                    "Declare it as `var<storage> pixels: array<u32>`, give an image as its input, and read a pixel with \
                     `unpack4x8unorm(pixels[y * width + x])`",
                ),
                AddressSpace::Immediate => {
                    ("is an immediate, and gpulab binds only buffers", "Make it a `var<uniform>`")
                }
                _ => continue,
            };
            if is_used {
                let diagnostic =
                    DiagnosticBuilder::new(format!("`{name}` {problem}")).with_label(span, "").with_help(help);
                return Err(diagnostic.with_unsupported(true).into_error(&shader.source));
            }
        }
        if resources.iter().any(|resource| resource.binding >= FIRST_FREE_BINDING + MAX_BINDINGS) {
            bail_launch!("the kernel declares more than {MAX_BINDINGS} bindings: remove some");
        }
        resources.sort_by_key(|resource| resource.binding);
        let entry = |entry: &naga::EntryPoint| {
            let source_name = shader.get_source_name(&entry.name).unwrap_or_default();
            EntryPointInfo { source_name, ..EntryPointInfo::from_function(module, &entry.name, &entry.function) }
        };
        let entry_points = module.entry_points.iter().map(entry).collect();
        Ok(Self { resources, entry_points })
    }

    pub fn find_entry_point(&self, name: &str) -> Option<&EntryPointInfo> {
        self.entry_points
            .iter()
            .find(|entry| entry.name == name)
            .or_else(|| self.entry_points.iter().find(|entry| entry.source_name == name))
    }

    /// Returns whether any entry point accesses `resource`.
    pub fn is_resource_used(&self, resource: &BufferResource) -> bool {
        self.entry_points.iter().any(|entry| entry.accesses_by_binding.contains_key(&resource.binding))
    }

    /// Iterates over the storage buffers with their element types.
    pub fn iter_arrays(&self) -> impl Iterator<Item = (&BufferResource, &ElementType)> {
        self.resources.iter().filter_map(|resource| Some((resource, resource.element_type.as_ref()?)))
    }

    /// Returns the entry point names, comma-separated, for error messages.
    pub fn format_entry_point_names(&self) -> String {
        self.entry_points.iter().map(|entry| entry.name.as_str()).collect::<Vec<_>>().join(", ")
    }
}

impl BufferResource {
    fn from_global(module: &Module, global: &GlobalVariable) -> Option<Self> {
        let name = global.name.clone()?;
        let inner = &module.types[global.ty].inner;
        let mut flattener = TypeFlattener { module, fields: Vec::new(), is_atomic: false };
        let (field_bytes, element, is_writable) = match (global.space, inner) {
            (AddressSpace::Storage { access }, _) => {
                // The last member is the data if it is a runtime-sized array or the only member. Preceding members form
                // the header.
                let (header, data, offset) = match inner {
                    TypeInner::Struct { members, .. } => match members.split_last()? {
                        (last, header) if header.is_empty() || is_unsized(module, last.ty) => {
                            (header, last.ty, last.offset)
                        }
                        _ => (&[][..], global.ty, 0),
                    },
                    _ => (&[][..], global.ty, 0),
                };
                for member in header {
                    flattener.flatten_type(member.ty, format!("{name}.{}", member.name.as_deref()?), member.offset)?;
                }
                (offset, Some(ElementType::from_type(module, data)?), access.contains(naga::StorageAccess::STORE))
            }
            _ => {
                flattener.flatten_type(global.ty, name.clone(), 0)?;
                (inner.size(module.to_ctx()), None, false)
            }
        };
        let mut fields = flattener.fields;
        if matches!(inner, TypeInner::Struct { .. }) {
            for field in &mut fields {
                field.name = field.path[name.len() + 1..].to_owned();
            }
        }
        Some(Self { name, binding: global.binding?.binding, fields, field_bytes, element_type: element, is_writable })
    }
}

fn is_unsized(module: &Module, ty: Handle<Type>) -> bool {
    matches!(module.types[ty].inner, TypeInner::Array { size: ArraySize::Dynamic, .. })
}

impl ElementType {
    fn from_type(module: &Module, data_type: Handle<Type>) -> Option<Self> {
        let (base, bytes, count) = match module.types[data_type].inner {
            TypeInner::Array { base, size: ArraySize::Constant(count), stride } => (base, stride, Some(count.get())),
            TypeInner::Array { base, stride, .. } => (base, stride, None),
            ref inner_type => (data_type, inner_type.size(module.to_ctx()), Some(1)),
        };
        let mut flattener = TypeFlattener { module, fields: Vec::new(), is_atomic: false };
        flattener.flatten_type(base, String::new(), 0)?;
        let mut word_types = vec![None; bytes.div_ceil(4) as usize];
        for field in flattener.fields {
            field.scalar_type.assign_word_types(&mut word_types[field.offset as usize / 4..]);
        }
        Some(Self {
            type_name: module.to_ctx().type_to_string(base),
            size_bytes: bytes,
            word_types,
            fixed_length: count,
            is_atomic: flattener.is_atomic,
        })
    }
}

/// Flattens a type into its scalar fields.
struct TypeFlattener<'a> {
    module: &'a Module,
    fields: Vec<ScalarField>,
    is_atomic: bool,
}

impl TypeFlattener<'_> {
    fn flatten_type(&mut self, ty: Handle<Type>, path: String, offset: u32) -> Option<()> {
        let module = self.module;
        match module.types[ty].inner {
            TypeInner::Scalar(scalar) => self.push_scalar(scalar, path, offset)?,
            TypeInner::Atomic(scalar) => {
                self.is_atomic = true;
                self.push_scalar(scalar, path, offset)?;
            }
            TypeInner::Vector { size, scalar } => self.flatten_vector(scalar, size as u32, &path, offset)?,
            TypeInner::Matrix { columns, rows, scalar } => {
                let stride = (rows as u32).next_power_of_two() * u32::from(scalar.width);
                for column in 0..columns as u32 {
                    self.flatten_vector(scalar, rows as u32, &format!("{path}[{column}]"), offset + column * stride)?;
                }
            }
            TypeInner::Array { base, size: ArraySize::Constant(count), stride } => {
                for index in 0..count.get() {
                    self.flatten_type(base, format!("{path}[{index}]"), offset + index * stride)?;
                }
            }
            TypeInner::Struct { ref members, .. } => {
                for member in members {
                    self.flatten_type(
                        member.ty,
                        format!("{path}.{}", member.name.as_deref()?),
                        offset + member.offset,
                    )?;
                }
            }
            _ => return None,
        }
        Some(())
    }

    fn flatten_vector(&mut self, scalar: Scalar, size: u32, path: &str, offset: u32) -> Option<()> {
        for (index, component) in (0..size).zip("xyzw".chars()) {
            self.push_scalar(scalar, format!("{path}.{component}"), offset + index * u32::from(scalar.width))?;
        }
        Some(())
    }

    fn push_scalar(&mut self, scalar: Scalar, path: String, offset: u32) -> Option<()> {
        let scalar_type = match (scalar.kind, scalar.width) {
            (ScalarKind::Uint, 4) => ScalarType::U32,
            (ScalarKind::Sint, 4) => ScalarType::I32,
            (ScalarKind::Float, 4) => ScalarType::F32,
            (ScalarKind::Float, 2) => ScalarType::F16,
            (ScalarKind::Uint, 8) => ScalarType::U64,
            (ScalarKind::Sint, 8) => ScalarType::I64,
            (ScalarKind::Float, 8) => ScalarType::F64,
            _ => return None,
        };
        self.fields.push(ScalarField { name: path.clone(), path, offset, scalar_type });
        (self.fields.len() <= MAX_FIELD_COUNT).then_some(())
    }
}

impl EntryPointInfo {
    fn from_function(module: &Module, name: &str, entry_function: &Function) -> Self {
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
                Expression::FunctionArgument(argument_index) => &entry_function.arguments[argument_index as usize].binding,
                Expression::AccessIndex { base, index } => {
                    let Expression::FunctionArgument(argument_index) = entry_function.expressions[base] else { return None };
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

#[cfg(test)]
mod tests {
    use super::*;

    fn parse_interface(source: &str) -> ShaderInterface {
        ShaderInterface::from_shader(&Shader::parse(source).unwrap()).unwrap()
    }

    #[test]
    fn tracks_field_accesses_through_calls() {
        let interface = parse_interface(
            "struct P { n: u32, scale: vec2f }
            struct Points { count: u32, items: array<vec3f> }
            @group(1) @binding(0) var<storage, read_write> points: Points;
            @group(0) @binding(7) var<uniform> p: P;
            fn put(i: u32) { points.items[i].x = p.scale.y * f32(points.count); }
            @compute @workgroup_size(1) fn main(@builtin(workgroup_id) id: vec3u) { put(id.y); } // p.n",
        );
        let ([uniform, points], entry) =
            (&interface.resources[..]).try_into().map(|all: &[_; 2]| (all, &interface.entry_points[0])).ok().unwrap();
        let loaded = uniform.fields.iter().filter(|field| entry.accesses_by_binding[&uniform.binding].loads_field(field));
        assert_eq!(loaded.map(|field| [&*field.path, &field.name]).collect::<Vec<_>>(), [["p.scale.y", "scale.y"]]);
        assert_eq!(
            (points.field_bytes, entry.accesses_by_binding[&points.binding].get_access_flags(points.field_bytes)),
            (16, [false, true])
        );
        assert_eq!(
            points.element_type.as_ref().unwrap().word_types,
            [Some(ScalarType::F32), Some(ScalarType::F32), Some(ScalarType::F32), None]
        );
        assert!(entry.uses_axis(1) && !entry.uses_axis(0));
    }
}
