//! Finds the built-in variables that each function needs. WGSL provides them only to an entry point, which passes them
//! to its callees.

use std::collections::BTreeSet;

use super::effects::Effect;
use crate::cuda::ir::{BuiltinVariable, ExecutionSpace, FunctionId, IdTable, IrProgram};

pub struct BuiltinUsage {
    /// For each function, the variables that it or its transitive callees read.
    pub variables_by_function: IdTable<FunctionId, BTreeSet<BuiltinVariable>>,
    /// For each entry point, the variables and axes that its transitive callees read.
    pub callee_axes: Vec<BTreeSet<(BuiltinVariable, usize)>>,
}

impl BuiltinUsage {
    /// Collects the built-in variable reads of `program`. `effects` has one list per entry point.
    pub fn new(program: &IrProgram, effects: &[Vec<Effect>]) -> Self {
        let mut variables_by_function: IdTable<FunctionId, _> =
            program.functions.iter().map(|_| BTreeSet::new()).collect();
        let mut callee_axes = vec![BTreeSet::new(); effects.len()];
        for (entry_point_effects, axes) in effects.iter().zip(&mut callee_axes) {
            for effect in entry_point_effects {
                match *effect {
                    Effect::BuiltinRead { function_id, variable, axis } => {
                        variables_by_function[function_id].insert(variable);
                        if program.functions[function_id].execution_space != ExecutionSpace::Kernel {
                            axes.extend(axis.map(|axis| (variable, axis)));
                        }
                    }
                    Effect::CallEnd { caller_id, callee_id } => {
                        let callee_variables = variables_by_function[callee_id].clone();
                        variables_by_function[caller_id].extend(callee_variables);
                    }
                    _ => {}
                }
            }
        }
        Self { variables_by_function, callee_axes }
    }
}
