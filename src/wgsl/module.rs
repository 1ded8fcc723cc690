//! A validated shader with its reflected interface and its cached specializations.

use std::sync::Arc;

use naga::Expression;

use super::interface::ShaderInterface;
use super::ir;
use super::passes::rewrite_shader;
use super::shader::{ConstantValue, Shader, evaluate_global_literal};
use crate::base::cache::Cache;
use crate::base::parameters::ParameterValues;
use crate::base::{Extent, Result};

/// The WGSL module of a kernel file, either parsed from WGSL source or translated from CUDA.
pub struct WgslModule {
    pub shader: Shader,
    pub interface: ShaderInterface,
    specialization_cache: Cache<ParameterValues, Arc<SpecializedShader>>,
    constant_cache: Cache<(String, ParameterValues), Option<ConstantValue>>,
}

/// A module with its overrides resolved to one set of values.
pub struct SpecializedShader {
    /// The shader before gpulab's IR rewrites.
    pub original_shader: Shader,
    /// The module that the GPU executes.
    pub rewritten_module: Arc<naga::Module>,
}

impl WgslModule {
    pub fn new(shader: Shader) -> Result<Self> {
        let interface = ShaderInterface::from_shader(&shader)?;
        Ok(Self { shader, interface, specialization_cache: Cache::default(), constant_cache: Cache::default() })
    }

    /// Returns whether the module was translated from CUDA.
    pub fn is_translated(&self) -> bool {
        self.shader.source_map.is_some()
    }

    pub fn specialize_shader(&self, overrides: &ParameterValues) -> Result<Arc<SpecializedShader>> {
        self.specialization_cache.try_get_or_insert(overrides.clone(), || {
            let original = self.shader.specialize_overrides(overrides, None)?;
            Ok(Arc::new(SpecializedShader { rewritten_module: rewrite_shader(&original)?, original_shader: original }))
        })
    }

    /// Returns the value of the scalar `const` or `override` called `name` under `overrides`.
    pub fn evaluate_constant(&self, name: &str, overrides: &ParameterValues) -> Option<ConstantValue> {
        let key = (name.to_owned(), overrides.clone());
        self.constant_cache.get_or_insert(key, || self.shader.evaluate_constant(name, overrides))
    }

    /// Returns the value of the scalar `const` or `override` called `name` when no override is set.
    pub fn evaluate_default_value(&self, name: &str) -> Option<f64> {
        self.evaluate_constant(name, &ParameterValues::default()).map(ConstantValue::to_f64)
    }

    pub fn declares_override(&self, name: &str) -> bool {
        self.shader.module.overrides.iter().any(|(_, item)| item.name.as_deref() == Some(name))
    }

    pub fn reads_override(&self, name: &str) -> bool {
        let module = &self.shader.module;
        let mut expressions = ir::iter_functions(module)
            .flat_map(|function| function.expressions.iter())
            .chain(module.global_expressions.iter());
        expressions.any(|(_, expression)| {
            matches!(expression, Expression::Override(item) if module.overrides[*item].name.as_deref() == Some(name))
        })
    }

    /// Returns the names of the overrides with a literal initializer or none, which do not depend on other overrides.
    pub fn list_independent_overrides(&self) -> Vec<String> {
        let module = &self.shader.module;
        let mut names = Vec::new();
        for (_, item) in module.overrides.iter() {
            if item.init.is_none_or(|init| evaluate_global_literal(module, init).is_some()) {
                names.extend(item.name.clone());
            }
        }
        names
    }

    /// Returns whether any entry point's workgroup size along `axis` depends on an override.
    pub fn has_overridable_dimension(&self, axis: usize) -> bool {
        let mut entry_points = self.shader.module.entry_points.iter();
        entry_points.any(|entry| entry.workgroup_size_overrides.is_some_and(|dimensions| dimensions[axis].is_some()))
    }

    /// Returns the workgroup size of `main`, or else of the first entry point, with default override values.
    pub fn get_declared_workgroup_size(&self) -> Option<Extent> {
        let [x, y, z] = self.specialize_shader(&ParameterValues::default()).ok()?.find_workgroup_size("main")?;
        Some(Extent { x, y: Some(y.saturating_mul(z)).filter(|rows| *rows > 1) })
    }
}

impl SpecializedShader {
    /// Returns the workgroup size of `entry_point_name`, or of the first entry point if none has that name.
    pub fn find_workgroup_size(&self, entry_point_name: &str) -> Option<[u32; 3]> {
        let entry_points = &self.original_shader.module.entry_points;
        let entry = entry_points.iter().find(|entry| entry.name == entry_point_name).or(entry_points.first())?;
        Some(entry.workgroup_size)
    }
}
