//! Programs, functions and variables.

use super::types::CType;
use super::{FunctionId, GlobalId, IdTable, LocalId, Statement, StringId};
use crate::cuda::error::Span;

#[derive(Clone, Debug, Default)]
pub struct IrProgram {
    pub functions: IdTable<FunctionId, IrFunction>,
    pub globals: IdTable<GlobalId, GlobalVariable>,
    pub string_literals: IdTable<StringId, String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum ExecutionSpace {
    #[default]
    Host,
    /// A `__device__` or `constexpr` function, which host code may also call.
    Device,
    Kernel,
}

#[derive(Clone, Debug)]
pub struct IrFunction {
    pub name: String,
    pub execution_space: ExecutionSpace,
    pub span: Span,
    /// The number of leading entries of `locals` that are parameters.
    pub parameter_count: usize,
    pub locals: IdTable<LocalId, LocalVariable>,
    pub return_type: CType,
    /// Whether the body may end without a `return` although `return_type` is not `void`, as C++ allows for `main`.
    pub has_implicit_return: bool,
    pub body: Vec<Statement>,
    /// For a kernel, the first argument of its `__launch_bounds__`.
    pub max_block_threads: Option<u32>,
}

impl IrFunction {
    /// Creates a function with no parameters and an empty body.
    pub fn new(name: &str, execution_space: ExecutionSpace, return_type: CType, span: Span) -> Self {
        Self {
            name: name.to_owned(),
            execution_space,
            span,
            parameter_count: 0,
            locals: IdTable::default(),
            return_type,
            has_implicit_return: false,
            body: Vec::new(),
            max_block_threads: None,
        }
    }

    /// Returns whether the function belongs to the built-in library.
    pub fn is_builtin(&self) -> bool {
        self.span == Span::BUILTIN
    }

    /// Returns the name shown to users, with the internal prefix `__lab_` replaced by `cuda_`.
    pub fn get_display_name(&self) -> String {
        self.name.replace("__lab_", "cuda_")
    }

    pub fn get_parameters(&self) -> &[LocalVariable] {
        &self.locals.as_slice()[..self.parameter_count]
    }

    /// Iterates over the parameters and their IDs. A function that failed type checking has none.
    pub fn iter_parameters(&self) -> impl Iterator<Item = (LocalId, &LocalVariable)> {
        self.locals.iter_with_ids().take(self.parameter_count)
    }
}

#[derive(Clone, Debug)]
pub struct LocalVariable {
    /// Empty for a temporary.
    pub name: String,
    pub ty: CType,
    pub span: Span,
    /// Whether the variable is assigned after its declaration or has its address taken.
    pub is_modified: bool,
    /// Whether the source declares the variable without an initializer.
    pub lacks_initializer: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum MemorySpace {
    Shared,
    /// `extern __shared__`
    DynamicShared,
    Device,
    Constant,
    /// One instance per thread.
    ThreadLocal,
}

#[derive(Clone, Debug)]
pub struct GlobalVariable {
    pub name: String,
    pub ty: CType,
    pub space: MemorySpace,
    pub span: Span,
    /// The initializer's value in memory layout, if the variable has one.
    pub initial_bytes: Option<Vec<u8>>,
}

impl GlobalVariable {
    /// Returns whether this is a `__constant__` scalar of at least 4 bytes with no initializer, which the host must
    /// set.
    pub fn is_uninitialized_constant(&self) -> bool {
        self.space == MemorySpace::Constant
            && self.initial_bytes.is_none()
            && self.ty.as_scalar().is_some_and(|scalar| scalar.get_byte_size() >= 4)
    }
}
