//! Resolves pointer expressions to their root variables and index chains.

use naga::{
    AddressSpace, Arena, ArraySize, Expression, Function, GlobalVariable, Handle, Type, TypeInner, UniqueArena,
};

use crate::inspect::site::{AccessEffect, AccessKind, MemoryAccess};

pub(super) enum IndexOperand {
    Constant(u32),
    Dynamic(Handle<Expression>),
}

/// A decomposed pointer into storage or workgroup memory. Sizes are in words.
pub(super) struct AccessChain {
    pub access: MemoryAccess,
    /// For each index: the operand, its exclusive upper bound, and its stride.
    pub indices: Vec<(IndexOperand, u32, u32)>,
    /// The sum of the struct member offsets.
    pub word_offset: u32,
}

/// A thread-local variable, or a member or element of one.
pub(super) struct LocalAccess {
    /// The source expression, with `[]` for each dynamic index.
    pub name: String,
    pub dynamic_indices: Vec<Handle<Expression>>,
}

/// The module declarations needed to resolve a pointer.
pub(super) struct PointerResolver<'a> {
    pub globals: &'a Arena<GlobalVariable>,
    pub types: &'a UniqueArena<Type>,
    /// The same module with overrides applied, which gives the sizes of workgroup arrays.
    pub specialized_module: &'a naga::Module,
}

impl PointerResolver<'_> {
    /// Decomposes `pointer`. Returns `None` if it points to thread-local or uniform memory.
    pub fn resolve_shared_access(
        &self,
        expressions: &Arena<Expression>,
        pointer: Handle<Expression>,
        effect: AccessEffect,
    ) -> Option<AccessChain> {
        let (mut index_chain, mut expression) = (Vec::new(), pointer);
        let handle = loop {
            let (base, index) = match expressions[expression] {
                Expression::Access { base, index } => (base, IndexOperand::Dynamic(index)),
                Expression::AccessIndex { base, index } => (base, IndexOperand::Constant(index)),
                Expression::GlobalVariable(handle) => break handle,
                _ => return None,
            };
            index_chain.push(index);
            expression = base;
        };
        let global = &self.globals[handle];
        if !is_shared_variable(global) {
            return None;
        }
        let (_, specialized_global) = self
            .specialized_module
            .global_variables
            .iter()
            .find(|(_, specialized_global)| specialized_global.name == global.name)?;
        let word_count =
            self.specialized_module.types[specialized_global.ty].inner.size(self.specialized_module.to_ctx()) / 4;

        let (mut inner, mut indices, mut word_offset) = (self.types[global.ty].inner.clone(), Vec::new(), 0);
        let mut array_layout = None;
        for index in index_chain.into_iter().rev() {
            let (element_count, stride, element_type) = match (&inner, &index) {
                (TypeInner::Struct { members, .. }, IndexOperand::Constant(member)) => {
                    let member = members.get(*member as usize)?;
                    word_offset += member.offset / 4;
                    inner = self.types[member.ty].inner.clone();
                    continue;
                }
                (TypeInner::Array { base, size, stride }, _) => {
                    let stride = (stride / 4).max(1);
                    let element_count = match size {
                        ArraySize::Constant(element_count) => element_count.get(),
                        ArraySize::Pending(_) => word_count / stride,
                        // The real length is in the plan. This bound only prevents the word index from overflowing.
                        ArraySize::Dynamic => (1 << 30) / stride,
                    };
                    (element_count, stride, self.types[*base].inner.clone())
                }
                (TypeInner::Vector { size, scalar }, _) => (*size as u32, 1, TypeInner::Scalar(*scalar)),
                (TypeInner::Matrix { columns, rows, scalar }, _) => (
                    *columns as u32,
                    (*rows as u32).next_power_of_two(),
                    TypeInner::Vector { size: *rows, scalar: *scalar },
                ),
                _ => return None,
            };
            array_layout = array_layout.or(Some([word_offset, stride]));
            indices.push((index, element_count, stride));
            inner = element_type;
        }
        let width_words = match inner {
            TypeInner::Array { size: ArraySize::Pending(_), .. } => word_count,
            ref other => other.size(self.specialized_module.to_ctx()).div_ceil(4),
        };
        let access_kind = match (&inner, effect) {
            (TypeInner::Atomic(_), _) => AccessKind::Atomic,
            (_, AccessEffect::Load) => AccessKind::Load,
            _ => AccessKind::Store,
        };
        let access = MemoryAccess {
            kind: access_kind,
            effect,
            is_order_independent: false,
            stores_constant: false,
            source_load_sites: None,
            name: global.name.clone().unwrap_or_default(),
            binding: global.binding.map(|slot| slot.binding),
            variable_index: handle.index(),
            unit_bytes: 4,
            width_words,
            array_layout,
            word_count,
        };
        Some(AccessChain { access, indices, word_offset })
    }

    /// Resolves `expression` to a thread-local variable. Returns `None` for storage memory, workgroup memory and naga's
    /// temporaries. `types` holds the type of each expression.
    pub fn resolve_local_access(
        &self,
        function: &Function,
        types: &[TypeInner],
        expression: Handle<Expression>,
    ) -> Option<LocalAccess> {
        let from_name = |name: &Option<String>| Some(LocalAccess { name: name.clone()?, dynamic_indices: Vec::new() });
        match function.expressions[expression] {
            Expression::Access { base, index } => {
                let LocalAccess { name, dynamic_indices } = self.resolve_local_access(function, types, base)?;
                Some(LocalAccess { name: name + "[]", dynamic_indices: [dynamic_indices, vec![index]].concat() })
            }
            Expression::AccessIndex { base, index } => {
                let base_access = self.resolve_local_access(function, types, base)?;
                let suffix = match self.get_pointee_type(&types[base.index()]) {
                    TypeInner::Struct { members, .. } => format!(".{}", members.get(index as usize)?.name.as_ref()?),
                    TypeInner::Vector { .. } => format!(".{}", "xyzw".get(index as usize..=index as usize)?),
                    _ => format!("[{index}]"),
                };
                Some(LocalAccess { name: [base_access.name, suffix].concat(), ..base_access })
            }
            Expression::LocalVariable(local) => from_name(&function.local_variables[local].name),
            Expression::FunctionArgument(argument_index) => {
                from_name(&function.arguments.get(argument_index as usize)?.name)
            }
            Expression::GlobalVariable(global) if is_shared_variable(&self.globals[global]) => None,
            Expression::GlobalVariable(global) => from_name(&self.globals[global].name),
            _ => Some(LocalAccess { name: "an array".to_owned(), dynamic_indices: Vec::new() }),
        }
    }

    /// Returns the pointee type of `inner`, or `inner` itself if it is not a pointer.
    pub fn get_pointee_type(&self, inner: &TypeInner) -> TypeInner {
        match *inner {
            TypeInner::Pointer { base, .. } => self.types[base].inner.clone(),
            TypeInner::ValuePointer { size: Some(size), scalar, .. } => TypeInner::Vector { size, scalar },
            TypeInner::ValuePointer { size: None, scalar, .. } => TypeInner::Scalar(scalar),
            _ => inner.clone(),
        }
    }
}

fn is_shared_variable(global: &GlobalVariable) -> bool {
    matches!(global.space, AddressSpace::Storage { .. } | AddressSpace::WorkGroup)
}
