//! The functions of `<math.h>`: their implementations for constant folding, and their WGSL equivalents.

use super::number::Number;
use super::types::CScalar;

/// How device code computes a math function.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum MathLowering {
    /// `math.cuh` implements the function.
    Library,
    /// The WGSL builtin of this name, for `float`. lavapipe rounds `double` incorrectly, so `math.cuh` implements that
    /// form.
    FloatBuiltin(&'static str),
    /// The WGSL builtin of this name, in both precisions.
    Builtin(&'static str),
    /// WGSL's `sqrt` in both precisions, whose `float` result is refined on a hardware adapter.
    SquareRoot,
}

impl MathLowering {
    /// Returns whether arguments of type `scalar` need the implementation in `math.cuh`.
    pub fn needs_library(self, scalar: CScalar) -> bool {
        match self {
            Self::Library => true,
            Self::FloatBuiltin(_) => scalar != CScalar::F32,
            Self::Builtin(_) | Self::SquareRoot => false,
        }
    }
}

/// A math function, covering its `float` and `double` forms.
#[derive(Debug)]
pub struct MathFunction {
    /// The name of the `double` form. The `float` form adds the suffix `f`.
    pub name: &'static str,
    pub arity: usize,
    implementation: fn([f64; 3]) -> f64,
    pub lowering: MathLowering,
}

impl MathFunction {
    /// Evaluates the function on the constant arguments `numbers`.
    pub fn evaluate_call(&self, numbers: &[Number]) -> Number {
        Number::Float((self.implementation)(
            [0, 1, 2].map(|index| numbers.get(index).map_or(0.0, |number| number.to_f64())),
        ))
    }
}

impl PartialEq for MathFunction {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

/// Defines a function that `math.cuh` implements.
const fn define_library_function(
    name: &'static str,
    arity: usize,
    implementation: fn([f64; 3]) -> f64,
) -> MathFunction {
    MathFunction { name, arity, implementation, lowering: MathLowering::Library }
}

/// Defines a function that uses a WGSL builtin only for `float`.
const fn define_float_builtin(
    name: &'static str,
    wgsl_name: &'static str,
    arity: usize,
    implementation: fn([f64; 3]) -> f64,
) -> MathFunction {
    MathFunction {
        lowering: MathLowering::FloatBuiltin(wgsl_name),
        ..define_library_function(name, arity, implementation)
    }
}

/// Defines a function that uses a WGSL builtin in both precisions.
const fn define_builtin(
    name: &'static str,
    wgsl_name: &'static str,
    arity: usize,
    implementation: fn([f64; 3]) -> f64,
) -> MathFunction {
    MathFunction { lowering: MathLowering::Builtin(wgsl_name), ..define_library_function(name, arity, implementation) }
}

static MATH_FUNCTIONS: [MathFunction; 33] = [
    define_builtin("fabs", "abs", 1, |[x, ..]| x.abs()),
    define_builtin("floor", "floor", 1, |[x, ..]| x.floor()),
    define_builtin("ceil", "ceil", 1, |[x, ..]| x.ceil()),
    define_float_builtin("trunc", "trunc", 1, |[x, ..]| x.trunc()),
    define_float_builtin("rint", "round", 1, |[x, ..]| x.round_ties_even()),
    MathFunction { name: "sqrt", arity: 1, implementation: |[x, ..]| x.sqrt(), lowering: MathLowering::SquareRoot },
    define_builtin("rsqrt", "inverseSqrt", 1, |[x, ..]| x.sqrt().recip()),
    define_builtin("fmin", "min", 2, |[x, y, _]| x.min(y)),
    define_builtin("fmax", "max", 2, |[x, y, _]| x.max(y)),
    define_builtin("fma", "fma", 3, |[x, y, z]| x.mul_add(y, z)),
    define_library_function("exp", 1, |[x, ..]| x.exp()),
    define_library_function("exp2", 1, |[x, ..]| x.exp2()),
    define_library_function("cosh", 1, |[x, ..]| x.cosh()),
    define_library_function("round", 1, |[x, ..]| x.round()),
    define_library_function("fmod", 2, |[x, y, _]| x % y),
    define_library_function("copysign", 2, |[x, y, _]| x.copysign(y)),
    define_library_function("hypot", 2, |[x, y, _]| x.hypot(y)),
    define_library_function("cbrt", 1, |[x, ..]| x.cbrt()),
    define_library_function("pow", 2, |[x, y, _]| x.powf(y)),
    define_library_function("expm1", 1, |[x, ..]| x.exp_m1()),
    define_library_function("log", 1, |[x, ..]| x.ln()),
    define_library_function("log2", 1, |[x, ..]| x.log2()),
    define_library_function("log10", 1, |[x, ..]| x.log10()),
    define_library_function("log1p", 1, |[x, ..]| x.ln_1p()),
    define_library_function("sin", 1, |[x, ..]| x.sin()),
    define_library_function("cos", 1, |[x, ..]| x.cos()),
    define_library_function("tan", 1, |[x, ..]| x.tan()),
    define_library_function("asin", 1, |[x, ..]| x.asin()),
    define_library_function("acos", 1, |[x, ..]| x.acos()),
    define_library_function("atan", 1, |[x, ..]| x.atan()),
    define_library_function("atan2", 2, |[y, x, _]| y.atan2(x)),
    define_library_function("sinh", 1, |[x, ..]| x.sinh()),
    define_library_function("tanh", 1, |[x, ..]| x.tanh()),
];

/// Returns the function called `name`, and whether `name` is its `float` form.
pub fn find_math_function(name: &str) -> Option<(&'static MathFunction, bool)> {
    let find_by_name = |name: &str| MATH_FUNCTIONS.iter().find(|function| function.name == name);
    find_by_name(name)
        .map(|function| (function, false))
        .or_else(|| Some((find_by_name(name.strip_suffix('f')?)?, true)))
}
