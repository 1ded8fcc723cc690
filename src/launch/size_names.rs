//! Recognizes scalar names that denote a dimension of the problem, such as `n` and `width`.

use naga::{BinaryOperator, Expression, ScalarKind};

use super::{ArraySource, LaunchContext};
use crate::base::Extent;
use crate::wgsl::{WgslModule, ir};

const LENGTH_NAMES: [&str; 14] = [
    "n",
    "size",
    "count",
    "len",
    "length",
    "numelements",
    "numelems",
    "nelements",
    "nelems",
    "elementcount",
    "numitems",
    "arraysize",
    "vectorsize",
    "inputsize",
];
pub const WIDTH_NAMES: [&str; 3] = ["width", "columns", "cols"];
pub const HEIGHT_NAMES: [&str; 2] = ["height", "rows"];
/// Scalar names that denote the dimension of a square built-in workload.
const SQUARE_DIMENSION_NAMES: [&str; 9] = ["n", "m", "k", "size", "width", "height", "rows", "cols", "columns"];

/// Returns whether `name` is in `names`, ignoring case and underscores.
pub fn matches_any_name(name: &str, names: &[&str]) -> bool {
    names.contains(&name.to_lowercase().replace('_', "").as_str())
}

/// Returns the dimension of `size` that `name` denotes.
pub fn get_dimension_by_name(name: &str, size: Extent) -> Option<u32> {
    match size.y {
        None if matches_any_name(name, &LENGTH_NAMES) => Some(size.x),
        Some(_) if matches_any_name(name, &WIDTH_NAMES) => Some(size.x),
        Some(height) if matches_any_name(name, &HEIGHT_NAMES) => Some(height),
        _ => None,
    }
}

impl LaunchContext<'_> {
    /// Returns whether the problem is a square matrix of a built-in workload.
    pub(super) fn is_square_workload(&self) -> bool {
        self.array_source == ArraySource::Workload && self.is_square()
    }

    /// Returns whether the kernel defines the arrays and the size has rows, so that a length may be ambiguous.
    pub(super) fn has_2d_kernel_arrays(&self) -> bool {
        self.array_source == ArraySource::Kernel && self.size.y.is_some()
    }

    /// Returns the dimension of a square built-in workload, if `name` is in `SQUARE_DIMENSION_NAMES`.
    pub(super) fn get_square_dimension(&self, name: &str) -> Option<u32> {
        (self.is_square_workload() && matches_any_name(name, &SQUARE_DIMENSION_NAMES)).then_some(self.size.x)
    }

    /// Returns whether the scalar name `name` denotes a length, width or height of the problem.
    pub(super) fn is_size_name(&self, name: &str) -> bool {
        [&LENGTH_NAMES[..], &WIDTH_NAMES, &HEIGHT_NAMES].into_iter().any(|names| matches_any_name(name, names))
            || self.get_square_dimension(name).is_some()
    }

    /// Returns the workload parameter or problem dimension that matches the CUDA parameter `name`.
    pub(super) fn infer_argument_value(&self, name: &str) -> Option<f64> {
        if let Some((_, value)) = self.parameters.iter().find(|(parameter, _)| parameter.name == name) {
            return Some(*value);
        }
        let flat_size = Extent::new_1d(self.size.get_area() as u32);
        let dimension = get_dimension_by_name(name, self.size).or_else(|| get_dimension_by_name(name, flat_size));
        self.get_square_dimension(name).or(dimension).map(f64::from)
    }
}

/// Returns whether `name` is in `LENGTH_NAMES` and the kernel multiplies that uniform field by a variable, as in `row *
/// n`. For a 2D array, such a field may denote the width instead of the element count.
pub fn is_ambiguous_length(module: &WgslModule, name: &str) -> bool {
    if !matches_any_name(name, &LENGTH_NAMES) {
        return false;
    }
    for function in ir::iter_functions(&module.shader.module) {
        let is_constant =
            |operand| matches!(function.expressions[operand], Expression::Literal(_) | Expression::Constant(_));
        for (_, expression) in function.expressions.iter() {
            let Expression::Binary { op: BinaryOperator::Multiply, left, right } = *expression else { continue };
            let has_field_operand =
                loads_field(module, function, left, name) || loads_field(module, function, right, name);
            if has_field_operand && !is_constant(left) && !is_constant(right) {
                return true;
            }
        }
    }
    false
}

/// Returns whether `operand`, apart from integer conversions, is a load of the field `name`.
fn loads_field(
    module: &WgslModule,
    function: &naga::Function,
    mut operand: naga::Handle<Expression>,
    name: &str,
) -> bool {
    while let Expression::As { expr, kind: ScalarKind::Sint | ScalarKind::Uint, .. } = function.expressions[operand] {
        operand = expr;
    }
    let Expression::Load { pointer } = function.expressions[operand] else { return false };
    let Some((global, bytes)) = ir::resolve_pointer(&module.shader.module, function, pointer) else { return false };
    let binding = module.shader.module.global_variables[global].binding.map(|slot| slot.binding);
    let mut fields = module.interface.iter_fields();
    fields
        .any(|(resource, field)| Some(resource.binding) == binding && field.name == name && field.offset == bytes.start)
}

/// Returns whether the kernel declares a width and no height, as a kernel for square matrices does.
pub fn has_width_without_height(module: &WgslModule) -> bool {
    let field_names = module.interface.iter_fields().map(|(_, field)| field.name.clone());
    let names: Vec<_> = field_names.chain(module.list_independent_overrides()).collect();
    let declares_any = |candidates: &[&str]| names.iter().any(|name| matches_any_name(name, candidates));
    declares_any(&WIDTH_NAMES) && !declares_any(&HEIGHT_NAMES)
}
