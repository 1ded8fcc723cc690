//! Creates the allocations that the pointers in a kernel's parameters address.

use super::graph::{AddressSpace, AllocationKey, PointerTarget};
use super::traversal::{PointsToTraversal, ValueTargets, build_pointer_value};
use crate::cuda::error::{CompileResult, Span};
use crate::cuda::ir::types::{CScalar, CType};
use crate::cuda::ir::{IrFunction, LocalId, TableId};
use crate::cuda::passes::entry_points::PointerArgument;
use crate::cuda::passes::error::LoweringError;

/// CUDA's limit on the total size of a kernel's parameters.
const MAX_PARAMETER_BYTES: u32 = 4096;

/// A non-null pointer in a kernel's parameters.
pub struct BufferParameter {
    /// The name by which the user refers to the array.
    pub label: String,
    pub allocation_index: usize,
    /// Whether an earlier pointer of the same kernel addresses the same buffer.
    pub is_alias: bool,
    /// For a `T**`, the allocation of the row pointers.
    pub row_allocation: Option<usize>,
    /// Whether the pointer starts at an offset that is known only at run time.
    pub has_offset: bool,
}

/// Returns the name by which the user sets the parameter `local_id` of `kernel`.
pub fn get_parameter_label(kernel: &IrFunction, local_id: LocalId) -> String {
    let name = &kernel.locals[local_id].name;
    if name.is_empty() { format!("unnamed{}", local_id.to_index()) } else { name.clone() }
}

impl PointsToTraversal<'_> {
    pub fn visit_kernel_parameters(&mut self) -> CompileResult<()> {
        let kernel = self.get_function();
        let byte_count: u32 = kernel.get_parameters().iter().map(|parameter| parameter.ty.get_byte_size()).sum();
        if byte_count > MAX_PARAMETER_BYTES {
            return Err(LoweringError::ParametersTooLarge { max_bytes: MAX_PARAMETER_BYTES }.with_span(kernel.span));
        }
        let mut pointers = Vec::new();
        for (local_id, parameter) in kernel.iter_parameters() {
            let value = self
                .visit_parameter(&get_parameter_label(kernel, local_id), &parameter.ty, &mut pointers)
                .map_err(|error| error.with_call_site(parameter.span))?;
            if kernel.has_expr(&|expr| expr.is_local(local_id)) {
                self.initialize_local(local_id, &value);
            }
        }
        self.analysis.pointer_parameters.push(pointers);
        Ok(())
    }

    /// Returns the value of a parameter, or of one of its members, and appends its pointers to `pointers`.
    fn visit_parameter(
        &mut self,
        label: &str,
        ty: &CType,
        pointers: &mut Vec<Option<BufferParameter>>,
    ) -> CompileResult<ValueTargets> {
        if let Some(pointee) = ty.get_pointee() {
            let label = label.replace(['.', '['], "_").replace(']', "");
            let buffer = self.allocate_buffer(label, pointee, pointers)?;
            let value = match &buffer {
                Some(buffer) => build_pointer_value([buffer.get_target()].into()),
                None => self.build_unaddressable_pointer(),
            };
            pointers.push(buffer);
            return Ok(value);
        }
        let mut members = Vec::new();
        if ty.has_pointer() {
            for (member_index, (member_type, _)) in ty.list_subobjects().into_iter().enumerate() {
                let member_label = format!("{label}{}", ty.format_accessor(member_index));
                members.push(self.visit_parameter(&member_label, member_type, pointers)?);
            }
        }
        Ok(self.build_aggregate(ty, members))
    }

    /// Creates the allocations of the pointer that follows `previous_pointers`. Returns `None` if it is null.
    fn allocate_buffer(
        &mut self,
        label: String,
        pointee: &CType,
        previous_pointers: &[Option<BufferParameter>],
    ) -> CompileResult<Option<BufferParameter>> {
        let pointer_index = previous_pointers.len();
        let (alias, has_offset) = match self.entry_point.pointer_arguments.get(pointer_index) {
            Some(PointerArgument::Null) => return Ok(None),
            Some(PointerArgument::Buffer { first_alias_index, has_offset }) => {
                (previous_pointers.get(*first_alias_index).and_then(Option::as_ref), *has_offset)
            }
            None => (None, false),
        };
        let element_type = match pointee.get_pointee().unwrap_or(pointee) {
            CType::Void => &CType::Scalar(CScalar::U8),
            element_type if element_type.has_pointer() => {
                return Err(LoweringError::PointerElements { parameter: label }.with_span(Span::BUILTIN));
            }
            element_type => element_type,
        };
        let element_target = match alias {
            Some(alias) => PointerTarget::from_allocation(alias.allocation_index),
            None => {
                let key = AllocationKey::Array { label: label.clone(), mangled_type: element_type.get_mangled_name() };
                self.locate_allocation(
                    key,
                    &label,
                    &CType::Array(element_type.clone().into(), 0),
                    AddressSpace::Storage,
                )
            }
        };
        let allocation_index = element_target.allocation_index;
        self.get_graph().record_pointer_cast(&[element_target].into(), element_type);
        let mut row_allocation = None;
        if pointee.get_pointee().is_some() {
            let key = AllocationKey::RowPointers { entry_point_index: self.entry_point_index, pointer_index };
            let address_space = AddressSpace::RowPointers { element_allocation: allocation_index };
            let row_target =
                self.locate_allocation(key, &label, &CType::Array(pointee.clone().into(), 0), address_space);
            row_allocation = Some(row_target.allocation_index);
        }
        Ok(Some(BufferParameter { label, allocation_index, is_alias: alias.is_some(), row_allocation, has_offset }))
    }
}

impl BufferParameter {
    /// Returns the location that the pointer addresses before its offset is applied.
    pub fn get_target(&self) -> PointerTarget {
        PointerTarget::from_allocation(self.row_allocation.unwrap_or(self.allocation_index))
    }
}
