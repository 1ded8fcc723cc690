//! Parses, validates and specializes WGSL with naga. Requires no GPU.

use std::sync::Arc;

use naga::back::pipeline_constants::{PipelineConstantError, process_overrides};
use naga::valid::{Capabilities, ModuleInfo, ValidationFlags, Validator};
use naga::{Expression, Literal, Module, ResourceBinding, ScalarKind, ShaderStage, Span};

use super::diagnostics::{self, DiagnosticBuilder};
use super::passes::FIRST_FREE_BINDING;
use super::source_map::SourceMap;
use super::tokens::{WgslToken, tokenize_wgsl};
use crate::base::parameters::ParameterValues;
use crate::base::{Error, Result};

/// A validated naga module and the source text that its spans refer to.
#[derive(Clone)]
pub struct Shader {
    pub source: String,
    pub module: Module,
    pub module_info: ModuleInfo,
    /// Present if `source` was translated from CUDA.
    pub source_map: Option<Arc<SourceMap>>,
}

/// The value of a constant.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ConstantValue {
    Integer(i64),
    Float(f64),
    Bool(bool),
}

impl ConstantValue {
    pub fn from_literal(literal: Literal) -> Option<Self> {
        Some(match literal {
            Literal::U32(value) => Self::Integer(value.into()),
            Literal::I32(value) => Self::Integer(value.into()),
            Literal::F32(value) => Self::Float(value.into()),
            Literal::F16(value) => Self::Float(value.into()),
            Literal::Bool(value) => Self::Bool(value),
            _ => return None,
        })
    }

    pub fn to_f64(self) -> f64 {
        match self {
            Self::Integer(value) => value as f64,
            Self::Float(value) => value,
            Self::Bool(value) => value.into(),
        }
    }
}

/// Creates a validator for standard WGSL, without naga's 64-bit types and float atomics.
pub(crate) fn create_validator() -> Validator {
    let excluded_capabilities =
        Capabilities::SHADER_FLOAT32_ATOMIC | Capabilities::FLOAT64 | Capabilities::SHADER_INT64;
    Validator::new(ValidationFlags::all(), Capabilities::all() - excluded_capabilities)
}

impl Shader {
    /// Parses and validates `source`, keeping only compute entry points. All bindings are moved to group 0, since an
    /// adapter may support only four bind groups.
    pub fn parse(source: &str) -> Result<Self> {
        Self::parse_source(source, None)
    }

    /// Parses and validates `source` like [`Self::parse`]. `source_map` is set if `source` is translated CUDA.
    pub fn parse_source(source: &str, source_map: Option<Arc<SourceMap>>) -> Result<Self> {
        // Browsers require `DIRECTIVE`, and text copied from a web page contains no-break spaces. naga rejects both, so
        // replace them with spaces of equal byte length to preserve spans.
        const DIRECTIVE: &str = "enable subgroups;";
        let normalized_source = source.replace(DIRECTIVE, &" ".repeat(DIRECTIVE.len())).replace('\u{a0}', "  ");
        check_expression_depth(source)?;
        let mut module = naga::front::wgsl::parse_str(&normalized_source)
            .map_err(|error| diagnostics::convert_parse_error(&normalized_source, &error))?;
        module.entry_points.retain(|entry| entry.stage == ShaderStage::Compute);
        renumber_bindings(&mut module);
        Self::validate_module(normalized_source, module, source_map)
    }

    /// Validates `module` against WGSL's rules and the features that gpulab requests from an adapter.
    pub fn validate_module(source: String, module: Module, source_map: Option<Arc<SourceMap>>) -> Result<Self> {
        // Translated CUDA uses naga's 64-bit types and float atomics if the adapter supports them.
        let mut validator = if source_map.is_some() {
            Validator::new(ValidationFlags::all(), Capabilities::all())
        } else {
            create_validator()
        };
        match validator.validate(&module) {
            Ok(info) => Ok(Self { source, module, module_info: info, source_map }),
            Err(error) => Err(diagnostics::convert_validation_error(&source, &module, &error)),
        }
    }

    /// Resolves every override, using the values in `overrides` for declared names. If `entry_point` is set, removes
    /// the other entry points.
    pub fn specialize_overrides(&self, overrides: &ParameterValues, entry_point: Option<&str>) -> Result<Self> {
        let mut module = self.module.clone();
        let mut values = naga::back::PipelineConstants::default();
        for (handle, item) in module.overrides.iter_mut() {
            // Clear numeric IDs, so that `values` is matched by name.
            item.id = None;
            // naga panics when a nameless override, as in `array<u32, 2 * WG>`, comes before a named one.
            let name = item.name.get_or_insert_with(|| format!("size_{}", handle.index()));
            if let Some(value) = overrides.get(name) {
                values.insert(name.clone(), value);
            }
        }
        match process_overrides(
            &module,
            &self.module_info,
            entry_point.map(|name| (ShaderStage::Compute, name)),
            &values,
        ) {
            Ok((module, info)) => {
                let (source, source_map) = (self.source.clone(), self.source_map.clone());
                Ok(Self { source, module: module.into_owned(), module_info: info.into_owned(), source_map })
            }
            Err(PipelineConstantError::MissingValue(name)) => Err(Error::MissingParameters(vec![name])),
            Err(error) => {
                Err(Error::InvalidLaunch(format!("the kernel's overrides cannot be set to {overrides}: {error}")))
            }
        }
    }

    /// Evaluates the `const` or `override` called `name` by compiling a probe entry point, since naga's module omits
    /// constants of abstract type.
    pub(crate) fn evaluate_constant(&self, name: &str, overrides: &ParameterValues) -> Option<ConstantValue> {
        let probe = format!(
            "{}\nvar<private> gpulab_value = {name};\n@compute @workgroup_size(1) fn gpulab_probe() {{ _ = gpulab_value; }}",
            self.source
        );
        let module = Self::parse_source(&probe, self.source_map.clone())
            .ok()?
            .specialize_overrides(overrides, Some("gpulab_probe"))
            .ok()?
            .module;
        let (_, global) =
            module.global_variables.iter().find(|(_, global)| global.name.as_deref() == Some("gpulab_value"))?;
        evaluate_global_literal(&module, global.init?)
    }

    pub(crate) fn format_specialized_source(&self, overrides: &ParameterValues) -> String {
        let mut replacements = Vec::new();
        for (handle, item) in self.module.overrides.iter() {
            let value = item.name.as_deref().and_then(|name| overrides.get(name));
            let Some((value, range)) = value.zip(self.module.overrides.get_span(handle).to_range()) else { continue };
            let declaration = self.source[range.start..].split(';').next().unwrap_or_default();
            let declaration_prefix = declaration.split('=').next().unwrap_or_default().trim_end();
            let is_bool = self.module.types[item.ty].inner.scalar_kind() == Some(ScalarKind::Bool);
            let value = if is_bool { (value != 0.0).to_string() } else { value.to_string() };
            if !declaration.contains('\n') {
                replacements
                    .push((range.start..range.start + declaration.len(), format!("{declaration_prefix} = {value}")));
            }
        }
        replacements.sort_by_key(|(range, _)| std::cmp::Reverse(range.start));
        let mut text = self.source.clone();
        for (range, declaration) in replacements {
            text.replace_range(range, &declaration);
        }
        text
    }

    /// Returns the line of the user's source on which `span` starts, or 0 for translator-generated code.
    pub fn get_span_source_line(&self, span: Span) -> usize {
        self.get_source_line(
            diagnostics::compute_line_column(&self.source, span.to_range().map_or(0, |range| range.start)).0,
        )
    }

    /// Returns the line of the user's source for the WGSL `line`.
    pub fn get_source_line(&self, line: usize) -> usize {
        self.source_map.as_ref().map_or(line, |source_map| source_map.get_source_line(line))
    }

    /// Returns the user's name for a variable or access path; `None` for a translator-generated variable.
    pub fn get_source_name(&self, name: &str) -> Option<String> {
        self.source_map.as_ref().map_or_else(|| Some(name.to_owned()), |source_map| source_map.get_source_name(name))
    }

    /// Returns the user's source text, which is CUDA for a translated shader.
    pub fn get_source_text(&self) -> &str {
        self.source_map.as_ref().map_or(&self.source, |source_map| &source_map.source)
    }
}

/// Returns the value of a global `expression` of a specialized module, if it is a scalar literal or constant.
pub fn evaluate_global_literal(module: &Module, expression: naga::Handle<Expression>) -> Option<ConstantValue> {
    match module.global_expressions[expression] {
        Expression::Literal(literal) => ConstantValue::from_literal(literal),
        Expression::Constant(constant) => evaluate_global_literal(module, module.constants[constant].init),
        _ => None,
    }
}

/// Renumbers the bindings consecutively in (group, binding) order. Appending a declaration with a higher group does not
/// change existing numbers.
fn renumber_bindings(module: &mut Module) {
    let mut slots: Vec<_> =
        module.global_variables.iter_mut().filter_map(|(_, global)| global.binding.as_mut()).collect();
    slots.sort_by_key(|slot| (slot.group, slot.binding));
    for (binding, slot) in (FIRST_FREE_BINDING..).zip(slots) {
        *slot = ResourceBinding { group: 0, binding };
    }
}

/// Rejects expressions with more than `MAX_OPERATORS` operators. naga recurses once per operator, and a stack overflow
/// cannot be caught.
fn check_expression_depth(source: &str) -> Result<()> {
    const MAX_OPERATORS: usize = 1000;
    let mut operator_count = 0;
    for WgslToken { text, byte_offset: start, .. } in tokenize_wgsl(source) {
        if ";,{".contains(text) {
            operator_count = 0;
        } else if "+-*/%&|^.[".contains(text) {
            operator_count += 1;
        }
        if operator_count > MAX_OPERATORS {
            let diagnostic = DiagnosticBuilder::new(format!("this expression has over {MAX_OPERATORS} operators"));
            return Err(diagnostic
                .with_label(start..start, "")
                .with_help("Split it, or use a loop")
                .into_error(source));
        }
    }
    Ok(())
}

/// Concatenates files under `shaders/` into one source: the variant's file first, then its shared helpers.
macro_rules! wgsl {
    ($first:expr $(, $more:expr)*) => {
        concat!(
            include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/shaders/", $first, ".wgsl"))
            $(, "\n", $crate::wgsl::wgsl!($more))*
        )
    };
}

pub(crate) use wgsl;

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn evaluates_constants_with_overrides() {
        let shader = Shader::parse(
            "const A = 4; const B = 0.5; override WG: u32 = 64; override TILE = A * WG; override C: u32;",
        )
        .unwrap();
        let mut overrides = ParameterValues::default();
        overrides.set_value("WG", 8);
        let values = ["A", "B", "WG", "TILE", "C", "D"]
            .map(|name| shader.evaluate_constant(name, &overrides).map(ConstantValue::to_f64));
        assert_eq!(values, [Some(4.0), Some(0.5), Some(8.0), Some(32.0), None, None]);
        assert!(shader.format_specialized_source(&overrides).contains("override WG: u32 = 8; override TILE = A * WG;"));
    }

    #[test]
    fn operator_limit_ignores_comments() {
        assert!(Shader::parse(&format!("/* {} */ const A = 1;", "-".repeat(2000))).is_ok());
        assert!(Shader::parse(&format!("const A = 1{};", " - 1".repeat(2000))).is_err());
    }
}
