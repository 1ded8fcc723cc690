//! Resolves the values of a kernel's overrides and uniform fields, and records which are inferred or unset.

use std::collections::{BTreeMap, BTreeSet};

use super::bindings::FieldValues;
use crate::base::Result;
use crate::base::error::bail_launch;
use crate::base::parameters::ParameterValues;
use crate::launch::{LaunchContext, LaunchOptions};
use crate::wgsl::{BufferResource, ConstantValue, EntryPointInfo, GUARD, ScalarField, WG, WG_Y, WgslModule};

const SIZE_VARIABLES: [&str; 3] = ["n", "width", "height"];

/// The values of a launch's script variables, overrides and uniform fields.
#[derive(Clone, Default)]
pub struct LaunchValues {
    /// The problem size and the workload's parameters. They are script variables, and defaults of uniform fields.
    variables: BTreeMap<String, ConstantValue>,
    /// User-specified values of the kernel's uniforms and overrides, which take precedence over inferred values.
    pub user_values: ParameterValues,
    pub overrides: ParameterValues,
    /// See [`crate::launch::LaunchPlan::inferred_names`].
    pub inferred_names: BTreeSet<String>,
    /// See [`crate::launch::LaunchPlan::unset_fields`].
    pub unset_fields: BTreeSet<String>,
}

impl LaunchValues {
    pub(super) fn new(
        module: &WgslModule,
        variant_module: Option<&WgslModule>,
        context: LaunchContext,
        options: &LaunchOptions,
    ) -> Self {
        let mut values = Self { user_values: options.parameters.clone(), ..Self::default() };
        values.add_size_variables(context);
        values.add_workload_parameters(module, context);
        let requested_dimensions =
            options.workgroup_size.map_or([None; 2], |workgroup_size| [Some(workgroup_size.x), workgroup_size.y]);
        for (name, requested) in [WG, WG_Y].into_iter().zip(requested_dimensions) {
            if let Some(dimension) = requested.map(f64::from).or_else(|| variant_module?.evaluate_default_value(name)) {
                values.overrides.set_value(name, dimension);
            }
        }
        values.overrides.set_value(GUARD, options.is_guard_enabled);
        for (name, value) in &values.user_values.0 {
            if module.declares_override(name) {
                values.overrides.set_value(name, *value);
            }
        }
        values
    }

    fn add_size_variables(&mut self, context: LaunchContext) {
        let size = context.size;
        let height = if context.is_square() { Some(size.x) } else { size.y };
        let dimensions = [Some(size.get_area() as i64), height.and(Some(size.x.into())), height.map(i64::from)];
        for (name, dimension) in SIZE_VARIABLES.into_iter().zip(dimensions) {
            if let Some(dimension) = dimension {
                self.variables.insert(name.to_owned(), ConstantValue::Integer(dimension));
            }
        }
    }

    pub fn remove_size_variables(&mut self) {
        for name in SIZE_VARIABLES {
            self.variables.remove(name);
        }
    }

    /// Adds each workload parameter to `variables`, and sets every override whose name matches it case-insensitively.
    fn add_workload_parameters(&mut self, module: &WgslModule, context: LaunchContext) {
        let override_names = module.list_independent_overrides();
        for &(parameter, value) in context.parameters {
            let variable =
                if parameter.is_integer { ConstantValue::Integer(value as i64) } else { ConstantValue::Float(value) };
            self.variables.insert(parameter.name.to_string(), variable);
            self.user_values.0.remove(&*parameter.name);
            for name in override_names.iter().filter(|name| name.eq_ignore_ascii_case(&parameter.name)) {
                self.overrides.set_value(name, value);
                self.inferred_names.insert(name.clone());
            }
        }
    }

    pub fn get_variable(&self, name: &str) -> Option<ConstantValue> {
        self.variables.get(name).copied()
    }

    pub fn get_user_value(&self, field: &ScalarField) -> Option<f64> {
        self.user_values.get(&field.path).or(self.user_values.get(&field.name))
    }

    /// Sets the override `name` to `value` for all dispatches, unless the user has set it.
    pub fn set_override(&mut self, name: &str, value: f64) {
        self.inferred_names.insert(name.to_owned());
        self.overrides.set_value(name, self.user_values.get(name).unwrap_or(value));
    }

    /// Encodes the uniform or header of `resource`. `field_values` holds the dispatch's arguments on entry, and the
    /// value of every field of `resource` on return.
    pub(super) fn encode_fields(
        &mut self,
        resource: &BufferResource,
        entry_point: &EntryPointInfo,
        field_values: &mut FieldValues,
    ) -> Result<Vec<u8>> {
        let mut bytes = vec![0; resource.field_bytes as usize];
        let access = &entry_point.accesses_by_binding[&resource.binding];
        for field in &resource.fields {
            let field_key = (resource.binding, field.offset);
            let mut inferred_value = field_values.get(&field_key).copied();
            if inferred_value.is_none() && resource.element_type.is_none() {
                inferred_value = self.get_variable(&field.name).map(ConstantValue::to_f64);
            }
            if inferred_value.is_some() {
                self.inferred_names.insert(field.name.clone());
            }
            let Some(value) = self.get_user_value(field).or(inferred_value) else {
                if access.loads_field(field) && !access.stores_field(field) {
                    self.unset_fields.insert(field.name.clone());
                }
                field_values.insert(field_key, 0.0);
                continue;
            };
            let bits = match field.scalar_type.encode_number(value) {
                Some(bits) => bits,
                None if access.loads_field(field) => {
                    bail_launch!("`{}` is a {}, and cannot be {value}", field.name, field.scalar_type.get_wgsl_name())
                }
                None => 0,
            };
            bytes[field.get_byte_range()].copy_from_slice(&bits.to_le_bytes()[..field.get_byte_range().len()]);
            field_values.insert(field_key, value);
        }
        Ok(bytes)
    }
}
