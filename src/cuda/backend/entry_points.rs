//! Lowers a kernel to an entry point: pointer parameters become storage bindings, and scalars become uniform fields.

use super::functions::get_builtin_type;
use super::lines::WgslLine;
use super::scalars::get_storage_type;
use super::wgsl_expr::WgslExpr;
use super::{CallFrame, EntryPointState, LoweringContext};
use crate::cuda::error::CompileResult;
use crate::cuda::ir::BuiltinVariable;
use crate::cuda::ir::types::{CScalar, CType};
use crate::cuda::passes::entry_points::EntryPointSpec;
use crate::cuda::passes::points_to::{BufferParameter, CallContext, NULL_POINTER, get_parameter_label};
use crate::plan::compute_volume;

/// How one scalar or pointer in a kernel's parameters is passed to the entry point.
#[derive(Clone, Debug, Default)]
pub struct ArgumentBinding {
    /// The allocation of the array, for a pointer that has a binding.
    pub allocation_index: Option<usize>,
    /// The uniform field that holds the scalar value or the pointer offset.
    pub uniform_field: Option<String>,
    /// For a 64-bit integer from a host function, the field with the high word. `uniform_field` has the low word.
    pub high_word_field: Option<String>,
    /// For a `T**`, the uniform field that holds the row length.
    pub row_length_field: Option<String>,
}

#[derive(Clone, Debug)]
pub struct EntryPointSignature {
    pub name: String,
    pub label: String,
    /// One per scalar or pointer, in the order of the flattened parameters.
    pub arguments: Vec<ArgumentBinding>,
}

/// Accumulates the bindings and uniform fields of one entry point.
struct ParameterBinder<'a> {
    uniform_name: String,
    uniform_fields: Vec<(String, String)>,
    arguments: Vec<ArgumentBinding>,
    /// The remaining pointer parameters, in order. `None` is a null pointer.
    unbound_pointers: std::slice::Iter<'a, Option<BufferParameter>>,
}

impl LoweringContext<'_> {
    pub(super) fn lower_entry_point(
        &mut self,
        index: usize,
        entry_point: &EntryPointSpec,
    ) -> CompileResult<EntryPointSignature> {
        let function = &self.program.functions[entry_point.kernel_id];
        self.frame = CallFrame::new(
            CallContext::EntryPoint(index),
            function,
            function.span.replace_builtin_span(entry_point.span),
        );
        self.entry_point = EntryPointState { index, block_size: entry_point.block_size, ..EntryPointState::default() };
        let mut binder = ParameterBinder {
            uniform_name: self.name_allocator.get_parameter_uniform_name(index),
            uniform_fields: Vec::new(),
            arguments: Vec::new(),
            unbound_pointers: self.analysis.points_to.pointer_parameters[index].iter(),
        };
        let (body, ()) = self.capture_lines(|this| {
            for (local, parameter) in function.iter_parameters() {
                let value = this.bind_argument(&get_parameter_label(function, local), &parameter.ty, &mut binder)?;
                if function.has_expr(&|expr| expr.is_local(local)) {
                    this.declare_local(local, Some(value))?;
                }
            }
            this.lower_statements(&function.body)
        })?;

        let name = self.name_allocator.get_entry_point_name(index, &function.get_display_name());
        self.emit_entry_point_header(&name, entry_point);
        self.frame.lines.extend(body.into_iter().map(WgslLine::increase_indent));
        self.emit_line("}");
        self.output.entry_point_lines.push(std::mem::take(&mut self.frame.lines));
        self.output.uniforms.push((binder.uniform_name, binder.uniform_fields));
        Ok(EntryPointSignature { name, label: entry_point.label.clone(), arguments: binder.arguments })
    }

    /// Emits the attributes and signature of the entry point `name`, and defines the built-in variables that it needs.
    fn emit_entry_point_header(&mut self, name: &str, entry_point: &EntryPointSpec) {
        let builtins = &self.analysis.builtins;
        let [x, y, z] = entry_point.block_size;
        let dimension_count = if z > 1 { 3 } else { 1 + usize::from(y > 1) };
        self.emit_line(format!(
            "@compute @workgroup_size({})",
            entry_point.block_size.map(|dimension| dimension.to_string())[..dimension_count].join(", ")
        ));
        let (mut inputs, mut prologue) = (Vec::new(), Vec::new());
        for &builtin in &builtins.variables_by_function[entry_point.kernel_id] {
            let variable_name = builtin.get_wgsl_name();
            let format_input =
                |name: &str| format!("    @builtin({name}) {variable_name}: {},", get_builtin_type(builtin));
            match builtin {
                BuiltinVariable::ThreadIdx => inputs.push(format_input("local_invocation_id")),
                BuiltinVariable::BlockIdx => inputs.push(format_input("workgroup_id")),
                BuiltinVariable::GridDim => inputs.push(format_input("num_workgroups")),
                BuiltinVariable::ThreadRank => inputs.push(format_input("local_invocation_index")),
                BuiltinVariable::BlockDim => prologue.push(format!("    let {variable_name} = vec3u({x}, {y}, {z});")),
                BuiltinVariable::BlockThreads => {
                    prologue.push(format!("    let {variable_name} = {}u;", compute_volume(entry_point.block_size)))
                }
            }
        }
        // Grid inference detects only the built-in components that the entry point references directly, not those of
        // its callees.
        let used_axes = builtins.callee_axes[self.entry_point.index]
            .iter()
            .filter(|(builtin, _)| *builtin <= BuiltinVariable::BlockIdx);
        for (builtin, axis) in used_axes {
            prologue.push(format!("    _ = {}.{};", builtin.get_wgsl_name(), ["x", "y", "z"][*axis]));
        }
        let header_lines = if inputs.is_empty() {
            vec![format!("fn {name}() {{")]
        } else {
            [vec![format!("fn {name}(")], inputs, vec![") {".to_owned()]].concat()
        };
        for line in header_lines.into_iter().chain(prologue) {
            self.emit_line(line);
        }
    }

    fn add_uniform_field(&mut self, label: &str, scalar: CScalar, binder: &mut ParameterBinder) -> WgslExpr {
        let name = self.name_allocator.allocate_field_name(label);
        binder.uniform_fields.push((name.clone(), self.get_scalar_type_name(scalar).to_owned()));
        WgslExpr::from_atom(&binder.uniform_name).select_member(&name)
    }

    /// Binds a parameter of type `ty`, or one of its members, and returns its value. `label` is its user-facing name.
    fn bind_argument(&mut self, label: &str, ty: &CType, binder: &mut ParameterBinder) -> CompileResult<WgslExpr> {
        match ty {
            CType::Scalar(scalar) if scalar.is_wide_integer() && self.options.has_host_entry_point => {
                let labels = [label.to_owned(), format!("{label} (high word)")];
                let words = labels.each_ref().map(|label| self.add_uniform_field(label, CScalar::U32, binder));
                let [uniform_field, high_word_field] = labels.map(Some);
                binder.arguments.push(ArgumentBinding { uniform_field, high_word_field, ..ArgumentBinding::default() });
                Ok(self.join_words(words, *scalar))
            }
            CType::Scalar(scalar) => {
                let storage_scalar = match *scalar {
                    CScalar::Bool => CScalar::U32,
                    CScalar::I64 if self.is_word_pair(*scalar) => CScalar::I32,
                    CScalar::U64 if self.is_word_pair(*scalar) => CScalar::U32,
                    other => get_storage_type(other),
                };
                let expression = self.add_uniform_field(label, storage_scalar, binder);
                binder
                    .arguments
                    .push(ArgumentBinding { uniform_field: Some(label.to_owned()), ..ArgumentBinding::default() });
                self.convert_scalar(expression, storage_scalar, *scalar)
            }
            CType::Pointer(pointee, _) => Ok(self.bind_pointer(pointee, binder)),
            _ => {
                let mut members = Vec::new();
                for (member_index, (member_type, _)) in ty.list_subobjects().into_iter().enumerate() {
                    let member_suffix = ty.format_accessor(member_index);
                    members.push(self.bind_argument(&format!("{label}{member_suffix}"), member_type, binder)?);
                }
                self.build_aggregate(ty, members)
            }
        }
    }

    /// Binds the next element of `binder.unbound_pointers`, and returns its value.
    fn bind_pointer(&mut self, pointee: &CType, binder: &mut ParameterBinder) -> WgslExpr {
        let mut argument = ArgumentBinding::default();
        let Some(Some(buffer)) = binder.unbound_pointers.next() else {
            binder.arguments.push(argument);
            return WgslExpr::from_i32(NULL_POINTER);
        };
        if !buffer.is_alias {
            argument.allocation_index = Some(buffer.allocation_index);
        }
        if let Some(row_allocation) = buffer.row_allocation {
            let field = format!("{}_columns", buffer.label);
            let column_count = self.add_uniform_field(&field, CScalar::I32, binder);
            self.entry_point.row_lengths.insert(row_allocation, column_count);
            argument.row_length_field = Some(field);
        }
        let mut pointer = self.build_base_pointer(&buffer.get_target());
        if buffer.has_offset {
            let field = format!("{}_offset", buffer.label);
            let offset = self.add_uniform_field(&field, CScalar::I32, binder);
            pointer = self.offset_pointer(&pointer, &[buffer.get_target()].into(), &offset, pointee);
            argument.uniform_field = Some(field);
        }
        binder.arguments.push(argument);
        pointer
    }
}
