//! Semantics-preserving module rewrites that work around limitations of FXC, DirectX's older shader compiler.

mod components;
mod races;

use naga::Module;

use crate::base::{Error, Result};
use crate::wgsl::ir::analyze_module;

/// Applies the FXC workarounds to `module` and passes the result to `compile`.
pub(crate) fn compile_fxc_module<T>(mut module: Module, compile: impl Fn(Module) -> Result<T>) -> Result<T> {
    let info = analyze_module(&module)?;
    components::rewrite_dynamic_stores(&mut module, &info);
    let mut result = compile(module.clone());
    // Guard the stores only after error X3694 (race condition), since the added conditions slow the kernel.
    if matches!(&result, Err(Error::Gpu(log)) if log.contains("X3694")) {
        let info = analyze_module(&module)?;
        races::guard_shared_stores(&mut module, &info);
        result = compile(module);
    }
    result
}

/// Returns a user-facing explanation if `log` contains a recognized FXC error code.
pub(crate) fn explain_compile_error(log: &str) -> Option<&'static str> {
    if log.contains("X3663") || log.contains("X4026") {
        return Some(
            "DirectX accepts a barrier only if it can prove that every thread of a workgroup reaches it. Guard the \
             loads and stores instead of returning early, and keep a barrier's condition independent of writable arrays. \
             Inspect shows a barrier that threads miss",
        );
    }
    log.contains("X3511").then_some(
        "DirectX's older compiler, FXC, could not unroll one of the kernel's loops. Choose a Vulkan adapter, or install DXC as \
         docs/platforms.md describes",
    )
}

#[cfg(test)]
mod tests {
    use naga::valid::{Capabilities, ValidationFlags, Validator};

    use super::*;

    #[test]
    fn guards_stores_only_after_race_error() {
        let source = "@group(0) @binding(0) var<storage, read_write> out: array<u32>; var<workgroup> cell: u32;
            fn keep(x: u32) { var own = 0u; own = x; out[0] = own; }
            @compute @workgroup_size(8) fn main(@builtin(local_invocation_index) t: u32) { cell = t; keep(cell); }";
        let module = naga::front::wgsl::parse_str(source).unwrap();
        let count_conditions = |module: Module| {
            Validator::new(ValidationFlags::all(), Capabilities::all()).validate(&module).unwrap();
            let statements = crate::wgsl::ir::iter_functions(&module)
                .flat_map(|function| crate::wgsl::ir::collect_statements(&function.body));
            statements.filter(|statement| matches!(statement, naga::Statement::If { .. })).count()
        };
        let fail_without_conditions = |module| match count_conditions(module) {
            0 => Err(Error::Gpu("error X3694: race condition".to_owned())),
            count => Ok(count),
        };
        assert_eq!(compile_fxc_module(module.clone(), fail_without_conditions), Ok(2));
        assert_eq!(compile_fxc_module(module, |module| Ok(count_conditions(module))), Ok(0));
    }
}
