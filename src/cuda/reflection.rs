//! Describes a translation unit's parameters and the features that it uses, without exposing the IR.

use std::collections::HashSet;

use super::ir::types::{CScalar, CType};
use super::ir::{
    AtomicOperator, BuiltinVariable, ExecutionSpace, ExprKind, Intrinsic, LocalVariable, MemorySpace, elements,
};
use super::unit::{LaunchOrigin, TranslationUnit};
use crate::base::remedy::SHARED_BYTES_PARAMETER;
use crate::base::scalar_type::ScalarType;
use crate::wgsl::ElementType;

/// The category of a parameter's type.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum CudaParameterKind {
    /// An integer or a `bool`.
    Integer,
    Float,
    Pointer,
    Aggregate,
}

/// A pointer parameter of an entry function.
pub struct PointerParameter {
    pub name: String,
    pub element_type: ElementType,
    pub is_const: bool,
    /// Whether the type is `T**`, which is indexed by row and column.
    pub is_double_pointer: bool,
}

impl TranslationUnit {
    /// Iterates over the parameters of all entry functions.
    pub(super) fn iter_entry_point_parameters(&self) -> impl Iterator<Item = &LocalVariable> {
        self.entry_functions.iter().flat_map(|(_, id)| self.program.functions[*id].get_parameters())
    }

    /// Iterates over the name and kind of each parameter of the entry functions.
    pub fn iter_parameters(&self) -> impl Iterator<Item = (&str, CudaParameterKind)> {
        self.iter_entry_point_parameters().map(|parameter| {
            let kind = match parameter.ty {
                CType::Scalar(scalar) if scalar.is_float() => CudaParameterKind::Float,
                CType::Scalar(_) => CudaParameterKind::Integer,
                CType::Pointer(..) => CudaParameterKind::Pointer,
                _ => CudaParameterKind::Aggregate,
            };
            (parameter.name.as_str(), kind)
        })
    }

    pub fn list_pointer_parameters(&self) -> Vec<PointerParameter> {
        let mut pointers = Vec::new();
        for LocalVariable { name, ty, .. } in self.iter_entry_point_parameters() {
            let CType::Pointer(pointee, qualifiers) = ty else { continue };
            let array_type = CType::Array(pointee.get_pointee().unwrap_or(pointee).clone().into(), 0);
            pointers.push(PointerParameter {
                name: name.clone(),
                element_type: elements::build_element_type(&array_type, false),
                is_const: qualifiers.is_const,
                is_double_pointer: pointee.get_pointee().is_some(),
            });
        }
        pointers
    }

    /// Returns the names of the parameters that are or contain pointers.
    pub(super) fn list_array_names(&self) -> Vec<String> {
        let pointers = self.iter_entry_point_parameters().filter(|parameter| parameter.ty.has_pointer());
        pointers.map(|parameter| parameter.name.clone()).collect()
    }

    /// Returns the name, type and description of each scalar that the user can set.
    pub(super) fn list_scalar_parameters(&self) -> Vec<(String, ScalarType, &'static str)> {
        let mut parameters = Vec::new();
        for parameter in self.iter_entry_point_parameters() {
            for leaf in parameter.ty.list_leaves() {
                if let Some(scalar) = leaf.ty.as_scalar() {
                    let name = format!("{}{}", parameter.name, leaf.path);
                    parameters.push((name, elements::to_scalar_type(scalar), "A parameter of your kernel."));
                }
            }
        }
        for global in self.program.globals.iter() {
            if let Some(scalar) = global.ty.as_scalar()
                && global.is_uninitialized_constant()
                && !self.has_host_entry_point()
            {
                let description = "A __constant__ of your kernel.";
                parameters.push((global.name.clone(), elements::to_scalar_type(scalar), description));
            }
        }
        if self.needs_shared_bytes() {
            let description = "The bytes of extern __shared__ memory that each block has.";
            parameters.push((SHARED_BYTES_PARAMETER.to_owned(), ScalarType::U32, description));
        }
        let mut seen_names = HashSet::new();
        parameters.retain(|(name, ..)| seen_names.insert(name.clone()));
        parameters
    }

    /// Returns whether the entry point is a host function.
    pub(super) fn has_host_entry_point(&self) -> bool {
        self.launch_origin == LaunchOrigin::HostFunction
    }

    pub(super) fn has_barrier(&self) -> bool {
        self.program.has_expr(&|expr| expr.is_intrinsic(Intrinsic::SyncThreads))
    }

    /// Returns whether device code uses 64-bit integers.
    pub(super) fn has_wide_integers(&self) -> bool {
        let mut device_functions =
            self.program.functions.iter().filter(|function| function.execution_space != ExecutionSpace::Host);
        device_functions
            .any(|function| function.has_expr(&|expr| expr.ty.as_scalar().is_some_and(CScalar::is_wide_integer)))
    }

    pub(super) fn uses_builtin(&self, builtin: BuiltinVariable) -> bool {
        self.program.has_expr(&|expr| expr.is_builtin(builtin))
    }

    /// Returns whether the program reads `threadIdx.y`, which implies two-dimensional blocks.
    pub(super) fn uses_thread_idx_y(&self) -> bool {
        self.program.has_expr(&|expr| {
            matches!(&expr.kind, ExprKind::Member { record, member_index: 1 } if record.is_builtin(BuiltinVariable::ThreadIdx))
        })
    }

    pub fn uses_atomic_min(&self) -> bool {
        self.program.has_expr(&|expr| expr.is_intrinsic(Intrinsic::Atomic(AtomicOperator::Min)))
    }

    /// Returns whether the user must specify the size of `extern __shared__` memory.
    pub fn needs_shared_bytes(&self) -> bool {
        !self.has_host_entry_point()
            && self.program.globals.iter().any(|global| global.space == MemorySpace::DynamicShared)
    }
}
