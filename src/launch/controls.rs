//! Determines which UI controls (workgroup size, guard, parameters) affect a kernel, and suggests source edits that
//! enable inactive controls.

use naga::{BinaryOperator, Expression, Statement};

use super::kernel::Kernel;
use crate::base::Extent;
use crate::base::parameters::ParameterSpec;
use crate::base::scalar_type::ScalarType;
use crate::wgsl::{GUARD, WG, WG_Y, WgslModule};

/// A UI control that has no effect on a kernel.
#[derive(Clone, Debug, PartialEq)]
pub struct InactiveControl {
    /// User-facing text that explains why the control is inactive and how to enable it.
    pub reason: String,
    /// The kernel source edited to enable the control, if the edit can be generated.
    pub suggested_source: Option<String>,
}

impl Kernel {
    /// Returns the declared defaults of `WG` and, if used, `WG_Y`. `None` if no workgroup size depends on `WG`.
    pub fn get_default_workgroup_size(&self) -> Option<Extent> {
        self.get_entry_point_workgroup_size(None)
    }

    /// Like `get_default_workgroup_size`, for the CUDA kernel or host function named `entry_point`.
    pub fn get_entry_point_workgroup_size(&self, entry_point: Option<&str>) -> Option<Extent> {
        if let Some(cuda) = self.get_cuda_source() {
            return cuda.get_default_block_size(entry_point);
        }
        let file = self.get_wgsl_file().ok()?;
        *file.default_workgroup_size.get_or_init(|| {
            let module = &file.module;
            let get_dimension =
                |name, default| module.evaluate_default_value(name).map_or(default, |value| value as u32).max(1);
            let controls_axis = |name, axis| module.declares_override(name) && module.has_overridable_dimension(axis);
            controls_axis(WG, 0)
                .then(|| Extent { x: get_dimension(WG, 64), y: controls_axis(WG_Y, 1).then(|| get_dimension(WG_Y, 1)) })
        })
    }

    /// Returns the workgroup size to use when the user overrides the launch in a CUDA program's host code.
    pub fn get_inferred_workgroup_size(&self, entry_point: Option<&str>) -> Option<Extent> {
        self.get_cuda_source()?.get_inferred_block_size(entry_point)
    }

    /// Returns the workgroup size of `main`, or else of the first entry point, with default override values.
    pub fn get_declared_workgroup_size(&self) -> Option<Extent> {
        self.find_wgsl_module()?.get_declared_workgroup_size()
    }

    /// Returns the names of the declared arrays, or an empty list if the kernel does not compile.
    pub fn list_array_names(&self) -> Vec<String> {
        if let Some(cuda) = self.get_cuda_source() {
            return cuda.list_array_names();
        }
        let Some(module) = self.find_wgsl_module() else { return Vec::new() };
        module.interface.iter_arrays().map(|(array, _)| array.name.clone()).collect()
    }

    /// Returns the names of the entry points.
    pub fn list_entry_point_names(&self) -> Vec<String> {
        if let Some(cuda) = self.get_cuda_source() {
            return cuda.list_kernel_names();
        }
        let Some(module) = self.find_wgsl_module() else { return Vec::new() };
        module.interface.entry_points.iter().map(|entry_point| entry_point.name.clone()).collect()
    }

    /// Returns whether the kernel reads `GUARD`.
    pub fn has_guard(&self) -> bool {
        if let Some(cuda) = self.get_cuda_source() {
            return cuda.has_guard();
        }
        self.get_wgsl_file().is_ok_and(|file| *file.has_guard.get_or_init(|| file.module.reads_override(GUARD)))
    }

    /// Returns an `InactiveControl` if the workgroup size slider has no effect on this kernel.
    pub fn diagnose_workgroup_size_control(&self) -> Option<InactiveControl> {
        if self.get_cuda_source().is_some() && self.get_default_workgroup_size().is_none() {
            let reason = "The launch fixes its block size. Write WG for it, as in <<<blocks, WG>>>.".to_owned();
            return Some(InactiveControl { reason, suggested_source: None });
        }
        let module = self.find_wgsl_module().filter(|_| self.get_default_workgroup_size().is_none())?;
        let reason = "The kernel fixes its workgroup size. Write @workgroup_size(WG), with override WG.".to_owned();
        let suggest_source = || {
            // naga stores no spans for attributes, so `@workgroup_size` is located by text search.
            let (before, rest) =
                self.get_text().split_once("@workgroup_size(").filter(|_| module.interface.entry_points.len() == 1)?;
            let (dimensions, after) = rest.split_once(')')?;
            let parse_dimension = |text: &str| text.trim().trim_end_matches(['u', 'i']).parse::<u32>().ok();
            let (names, values) = match dimensions.split(',').map(parse_dimension).collect::<Option<Vec<_>>>()?[..] {
                [x] | [x, 1] | [x, 1, 1] => ("WG", vec![(WG, x)]),
                [x, y] | [x, y, 1] => ("WG, WG_Y", vec![(WG, x), (WG_Y, y)]),
                _ => return None,
            };
            let mut text = format!("{before}@workgroup_size({names}){}\n", after.trim_end());
            for (name, value) in values.into_iter().filter(|(name, _)| !module.declares_override(name)) {
                text += &format!("\noverride {name}: u32 = {value};\n");
            }
            Self::new(&text).get_default_workgroup_size().map(|_| text)
        };
        Some(InactiveControl { reason, suggested_source: suggest_source() })
    }

    /// Returns an `InactiveControl` if the guard control has no effect on this kernel.
    pub fn diagnose_guard_control(&self) -> Option<InactiveControl> {
        if let Some(cuda) = self.get_cuda_source().filter(|_| !self.has_guard()) {
            // With barriers, an early return would leave part of a shared-memory tile unwritten.
            let advice = if cuda.has_barrier() {
                "Put if (!GUARD || i < n) around its global loads and stores, and let every thread reach __syncthreads()."
            } else {
                "Test the bounds with if (GUARD && i >= n) return."
            };
            let reason = format!("The kernel never reads GUARD. {advice}");
            return Some(InactiveControl { reason, suggested_source: None });
        }
        let module = self.find_wgsl_module().filter(|_| !self.has_guard())?;
        let reason = "The kernel never reads GUARD. Test the bounds with if GUARD && …, and override GUARD.".to_owned();
        let suggest_source = || {
            let function = &module.shader.module.entry_points.first()?.function;
            let (condition, returns_early) = function.body.iter().find_map(|statement| match statement {
                Statement::If { condition, accept, reject } if reject.is_empty() => {
                    Some((*condition, matches!(accept.first(), Some(Statement::Return { .. }))))
                }
                _ => None,
            })?;
            // Only `if i >= n { return; }` and `if i < n { … }` are recognized as the bounds check.
            let guard_prefix = match (&function.expressions[condition], returns_early) {
                (Expression::Binary { op: BinaryOperator::GreaterEqual, .. }, true) => "GUARD && ",
                (Expression::Binary { op: BinaryOperator::Less, .. }, false) => "!GUARD || ",
                _ => return None,
            };
            let mut text = self.get_text().trim_end().to_owned() + "\n";
            text.insert_str(function.expressions.get_span(condition).to_range()?.start, guard_prefix);
            if !module.declares_override(GUARD) {
                text += "\noverride GUARD: bool = true;\n";
            }
            Self::new(&text).has_guard().then_some(text)
        };
        Some(InactiveControl { reason, suggested_source: suggest_source() })
    }

    /// Returns the uniform fields, header fields and overrides that the user can set, each with its fully qualified
    /// path.
    pub fn list_parameters(&self, entry_point: Option<&str>) -> Vec<(ParameterSpec, String)> {
        if let Some(cuda) = self.get_cuda_source() {
            let build_entry = |(name, scalar_type, description): (String, _, _)| {
                (build_parameter_spec(&name, Some(scalar_type), 0.0, description), name)
            };
            return cuda.list_scalar_parameters(entry_point).into_iter().map(build_entry).collect();
        }
        let Some(module) = self.find_wgsl_module() else { return Vec::new() };
        let mut parameters = Vec::new();
        for (_, field) in module.interface.iter_fields() {
            parameters.push((
                build_parameter_spec(&field.name, Some(field.scalar_type), 0.0, "A uniform of your kernel."),
                field.path.clone(),
            ));
        }
        for (_, item) in module.shader.module.overrides.iter() {
            let Some(name) = item.name.as_deref().filter(|name| ![WG, WG_Y, GUARD].contains(name)) else { continue };
            let scalar_type = match module.shader.module.types[item.ty].inner.scalar_kind() {
                Some(naga::ScalarKind::Uint) => Some(ScalarType::U32),
                Some(naga::ScalarKind::Sint) => Some(ScalarType::I32),
                Some(naga::ScalarKind::Float) => Some(ScalarType::F32),
                _ => None,
            };
            let default = module.evaluate_default_value(name).unwrap_or(0.0);
            parameters.push((
                build_parameter_spec(name, scalar_type, default, "An override of your kernel."),
                name.to_owned(),
            ));
        }
        parameters
    }

    /// Returns the names of the overrides with a literal initializer or none, which do not depend on other overrides.
    pub fn list_independent_overrides(&self) -> Vec<String> {
        self.find_wgsl_module().map(WgslModule::list_independent_overrides).unwrap_or_default()
    }
}

/// Builds a `ParameterSpec` that accepts the full range of `scalar_type`. `None` denotes a bool.
fn build_parameter_spec(
    name: &str,
    scalar_type: Option<ScalarType>,
    default: f64,
    description: &'static str,
) -> ParameterSpec {
    let slider_max = (4.0 * default.abs()).max(1024.0);
    let ([min, max], slider_range) = match scalar_type {
        None => ([0.0, 1.0], [0.0, 1.0]),
        Some(scalar_type) if scalar_type.is_float() => ([-1e38, 1e38], [0.0, (2.0 * default.abs()).max(10.0)]),
        Some(scalar_type) => {
            (scalar_type.get_integer_range(), [1.0, slider_max.min(scalar_type.get_integer_range()[1])])
        }
    };
    let is_integer = !scalar_type.is_some_and(ScalarType::is_float);
    ParameterSpec {
        name: name.to_owned().into(),
        description: description.into(),
        default,
        min,
        max,
        is_integer,
        is_secondary: false,
        slider_range,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn guard_suggestion_handles_no_break_spaces() {
        let kernel = "@compute @workgroup_size(8) fn main(@builtin(local_invocation_index) i: u32) {
            if i >= 9 { return; }
            var reached = i;
        }";
        let suggested_source =
            Kernel::new(&kernel.replace(' ', "\u{a0}")).diagnose_guard_control().unwrap().suggested_source.unwrap();
        assert!(suggested_source.contains("if\u{a0}GUARD && i"), "{suggested_source}");
    }

    #[test]
    fn suggested_sources_enable_workgroup_and_guard_controls() {
        for (guard_statement, expected_text) in
            [("if i >= 9 { return; }", "if GUARD && i >= 9"), ("if (i < 9) { a[i] = 2; }", "!GUARD || i < 9")]
        {
            let kernel = Kernel::new(&format!(
                "@group(0) @binding(0) var<storage, read_write> a: array<u32>;
                @compute @workgroup_size(8, 4) fn main(@builtin(local_invocation_index) i: u32) {{ {guard_statement} a[i] = 1; }}"
            ));
            let with_workgroup =
                Kernel::new(&kernel.diagnose_workgroup_size_control().unwrap().suggested_source.unwrap());
            let with_both_controls =
                Kernel::new(&with_workgroup.diagnose_guard_control().unwrap().suggested_source.unwrap());
            assert!(with_both_controls.get_text().contains(expected_text), "{}", with_both_controls.get_text());
            assert_eq!(
                (with_both_controls.get_default_workgroup_size(), with_both_controls.diagnose_guard_control()),
                (Some(Extent::new_2d(8, 4)), None)
            );
        }
    }
}
