//! Finds the atomic loads whose order relative to other threads' updates cannot affect the result.

use std::collections::HashSet;

use naga::valid::FunctionInfo;
use naga::{AtomicFunction, Expression, Function, GlobalVariable, Handle, Module, Statement};

use crate::wgsl::{Shader, ir};

/// The source line and variable name of each order-independent atomic load.
pub struct OrderIndependentLoads {
    loads: HashSet<(usize, String)>,
}

impl OrderIndependentLoads {
    pub fn from_shader(shader: &Shader) -> Self {
        let Shader { module, module_info: info, .. } = shader;
        let functions = module.functions.iter().map(|(handle, function)| (function, &info[handle]));
        let entry_points = module
            .entry_points
            .iter()
            .enumerate()
            .map(|(index, entry_point)| (&entry_point.function, info.get_entry_point(index)));
        let mut loads = HashSet::new();
        for (function, info) in functions.chain(entry_points) {
            for (load, expression) in function.expressions.iter() {
                if let Expression::Load { pointer } = *expression
                    && let Some((global, _)) = ir::resolve_pointer(module, function, pointer)
                    && matches!(info[load].ty.inner_with(&module.types), naga::TypeInner::Scalar(_))
                    && is_order_independent(module, function, info, load, global)
                {
                    let name = module.global_variables[global].name.clone().unwrap_or_default();
                    loads.insert((shader.get_span_source_line(function.expressions.get_span(load)), name));
                }
            }
        }
        Self { loads }
    }

    /// Returns whether the load of `variable_name` on `line` is order-independent.
    pub fn contains_load(&self, line: usize, variable_name: &str) -> bool {
        self.loads.contains(&(line, variable_name.to_owned()))
    }
}

/// Returns whether `load` is unused, starts a compare-and-exchange loop, or only guards an idempotent update of
/// `global`.
fn is_order_independent(
    module: &Module,
    function: &Function,
    info: &FunctionInfo,
    load: Handle<Expression>,
    global: Handle<GlobalVariable>,
) -> bool {
    let get_atomic_function = |statement: &Statement| match *statement {
        Statement::Atomic { pointer, fun, .. } => {
            ir::resolve_pointer(module, function, pointer).filter(|lvalue| lvalue.0 == global).map(|_| fun)
        }
        _ => None,
    };
    let only_skips_update = |statement: &&Statement| {
        let Statement::If { condition, accept, reject } = statement else { return false };
        let is_idempotent = |inner_statement: &&Statement| {
            matches!(inner_statement, Statement::Emit(_) | Statement::Block(_) | Statement::Return { .. })
                || matches!(
                    get_atomic_function(inner_statement),
                    Some(AtomicFunction::Min | AtomicFunction::Max | AtomicFunction::InclusiveOr | AtomicFunction::And)
                )
        };
        matches!(function.expressions[*condition], Expression::Binary { left, right, .. } if left == load || right == load)
            // naga ends both branches of a function's last `if` with a return.
            && matches!(reject[..], [] | [Statement::Return { .. }])
            && ir::collect_statements(accept).iter().any(|inner_statement| get_atomic_function(inner_statement).is_some())
            && ir::collect_statements(accept).iter().all(is_idempotent)
    };
    let statements = ir::collect_statements(&function.body);
    match info[load].ref_count {
        0 => true,
        1 if statements.iter().any(only_skips_update) => true,
        _ => statements.iter().any(|inner_statement| {
            matches!(get_atomic_function(inner_statement), Some(AtomicFunction::Exchange { compare: Some(_) }))
        }),
    }
}
