//! Semantic analysis errors, with their messages and suggested fixes.

use super::unsupported::{UnsupportedConstruct, UnsupportedFeature, is_library_name};
use crate::base::units::{format_bytes, format_count, format_quantity};
use crate::cuda::error::{CompileError, CompileErrorKind, Span};
use crate::cuda::ir::number::BinaryOperator;
use crate::cuda::ir::types::CType;

/// A source from which nvcc may obtain a name that is undeclared in gpulab.
#[derive(Clone, Debug, PartialEq)]
pub enum PossibleOrigin {
    MissingHeader { header: String },
    Library,
}

fn join_types(types: &[CType], quote: &str, separator: &str) -> String {
    types.iter().map(|ty| format!("{quote}{ty}{quote}")).collect::<Vec<_>>().join(separator)
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum SemanticError {
    // Names
    #[error("use of undeclared identifier '{name}'")]
    UndeclaredIdentifier { name: String, origin: Option<PossibleOrigin> },
    #[error("unknown type name '{name}'")]
    UnknownType { name: String, origin: Option<PossibleOrigin> },
    #[error("'{name}' is not supported: it needs {}", feature.description)]
    UnsupportedName { name: String, feature: &'static UnsupportedFeature },
    #[error("{} is not supported", construct.get_description())]
    UnsupportedConstruct { construct: UnsupportedConstruct },
    #[error("reference to '{name}' is ambiguous")]
    AmbiguousName { name: String },
    #[error("'{name}' has a recursive definition")]
    RecursiveDefinition { name: String },
    #[error("redefinition of '{name}'")]
    Redefinition { name: String },
    #[error("'{name}' is a type, where a value is expected")]
    TypeUsedAsValue { name: String },
    #[error("'{name}' is a function, where a value is expected")]
    FunctionUsedAsValue { name: String },
    #[error("a launch of '{name}' needs three brackets on each side")]
    KernelUsedAsValue { name: String },
    #[error("'{name}' exists only in a kernel")]
    DeviceVariableOnHost { name: String },
    #[error("no member named '{name}' in '{ty}'")]
    UnknownMember { name: String, ty: CType },
    #[error("no member function named '{name}' in '{ty}'")]
    UnknownMemberFunction { name: String, ty: CType },

    // Types
    #[error("a type is needed here")]
    MissingType,
    #[error("incomplete type '{ty}' is not allowed")]
    IncompleteType { ty: CType },
    #[error("the rows of this array have no length")]
    MissingRowLength,
    #[error("{cause}")]
    InvalidArrayLength { cause: Box<CompileErrorKind> },
    #[error("the size of an array must be an integer greater than zero")]
    NonPositiveArrayLength,
    #[error("a packed struct is not supported, nor one aligned to over 256 bytes")]
    UnsupportedAlignment,
    #[error("requested alignment is not a power of 2")]
    AlignmentNotPowerOfTwo,
    #[error("'{name}' does not fit in {ty}")]
    EnumeratorOutOfRange { name: String, ty: CType },
    #[error("cannot convert '{source_type}' to '{target_type}'")]
    InvalidConversion { source_type: CType, target_type: CType },
    #[error("conversion between a pointer and a number is not supported")]
    PointerNumberConversion,

    // Declarations
    #[error("'{name}' declares a function here")]
    LocalFunctionDeclaration { name: String },
    #[error("a function cannot be defined inside another function")]
    LocalFunctionDefinition,
    #[error("'{name}' is a static variable in host memory, which is not supported")]
    HostStaticVariable { name: String },
    #[error("a reference to '{ty}' needs a variable of that type, which is not const")]
    InvalidReferenceBinding { ty: CType },
    #[error("an extern __shared__ variable must be an array with no size")]
    SizedExternShared,
    #[error("initialization is not supported for __shared__ variables")]
    InitializedShared,
    #[error("a host function cannot have a __shared__ variable")]
    SharedInHostFunction,
    #[error("a pointer kept in device memory is not supported")]
    PointerInDeviceMemory,
    #[error("too many initializers for '{ty}'")]
    TooManyInitializers { ty: CType },
    #[error("variable '{name}' is uninitialized when used here")]
    UninitializedVariable { name: String },
    #[error("static assertion failed {message}")]
    StaticAssertionFailed { message: String },

    // Expressions
    #[error("expression must have a constant value")]
    NotConstant,
    #[error("invalid operand to unary {operator} ('{ty}')")]
    InvalidUnaryOperand { operator: &'static str, ty: CType },
    #[error("invalid operands to binary {} ('{left}' and '{right}')", op.get_spelling())]
    InvalidBinaryOperands { op: BinaryOperator, left: CType, right: CType },
    #[error("no operator {operator} takes {}", join_types(operand_types, "'", " and "))]
    NoMatchingOperator { operator: String, operand_types: Vec<CType> },
    #[error("indirection needs a pointer, not '{ty}'")]
    DereferenceOfNonPointer { ty: CType },
    #[error("cannot take the address of a value of type '{ty}'")]
    AddressOfRvalue { ty: CType },
    #[error("an index must be an integer, not '{ty}'")]
    NonIntegerIndex { ty: CType },
    #[error("an array takes one index in each pair of brackets")]
    WrongIndexCount,
    #[error("subscripted value of type '{ty}' is neither an array nor a pointer")]
    NotSubscriptable { ty: CType },
    #[error("assignment of a read-only value")]
    ReadOnlyAssignment,
    #[error("expression is not assignable")]
    NotAssignable,

    // Statements
    #[error("'{keyword}' is not within a loop")]
    JumpOutsideLoop { keyword: &'static str },
    #[error("switch needs an integer, not '{ty}'")]
    NonIntegerSelector { ty: CType },
    #[error("expected 'case' or 'default'")]
    MissingCaseLabel,
    #[error("duplicate case value")]
    DuplicateCase,
    #[error("the function must return a value of type '{ty}'")]
    MissingReturnValue { ty: CType },
    #[error("'{name}' must return a value of type '{ty}'")]
    MissingReturn { name: String, ty: CType },
    #[error("a void function cannot return a value")]
    ReturnValueInVoidFunction,

    // Functions and templates
    #[error("expected a function")]
    NotAFunction,
    #[error("called object of type '{ty}' is not a function")]
    NotCallable { ty: CType },
    #[error("the file has no function '{name}'")]
    UnknownFunction { name: String },
    #[error("the file has several functions named '{name}'")]
    OverloadedEntryPoint { name: String },
    #[error("no matching function for call to '{name}({})'", join_types(argument_types, "", ", "))]
    NoMatchingFunction { name: String, argument_types: Vec<CType>, signature: String },
    #[error("call of overloaded '{name}' is ambiguous")]
    AmbiguousCall { name: String },
    #[error("too few arguments to '{name}'")]
    TooFewArguments { name: String },
    #[error("'{name}' takes {}, but the call has {actual_count}", format_quantity(*expected_count as u64, "argument"))]
    WrongArgumentCount { name: String, expected_count: usize, actual_count: usize },
    #[error("a kernel cannot call the host function '{name}'")]
    HostFunctionOnDevice { name: String },
    #[error("recursion is not supported: '{name}' calls itself")]
    Recursion { name: String },
    #[error("too many template arguments for '{name}'")]
    TooManyTemplateArguments { name: String },
    #[error("too few template arguments for '{name}'")]
    TooFewTemplateArguments { name: String },
    #[error("a template argument of '{name}' is a type where a value is expected, or the reverse")]
    WrongTemplateArgumentKind { name: String },

    // Built-in functions
    #[error("'{name}' takes numbers")]
    NonArithmeticArgument { name: String },
    #[error("'{name}' takes a pointer first")]
    AtomicWithoutPointer { name: String },
    #[error("no '{name}' takes a '{ty}'")]
    InvalidAtomicType { name: String, ty: CType },
    #[error("'{name}' of a double is not supported")]
    UnsupportedDoubleFunction { name: &'static str },
    #[error("the format of printf must be a string literal")]
    NonLiteralFormat,
    #[error("printf cannot print a '{ty}'")]
    UnprintableType { ty: CType },
    #[error("{description}")]
    FormatMismatch { description: String },
    #[error("{cause}")]
    UnresolvedKernelArgument { cause: Box<CompileErrorKind> },

    // Launches
    #[error("a __global__ function must return void")]
    NonVoidKernel,
    #[error("a call of __global__ function '{name}' needs <<<blocks, threads>>>")]
    KernelCalledWithoutLaunch { name: String },
    #[error("only a __global__ function can be launched, and '{name}' is not one")]
    LaunchOfNonKernel { name: String },
    #[error("a launch from the device is not supported")]
    LaunchFromDevice,
    #[error("a launch needs both <<<blocks, threads>>>")]
    IncompleteLaunchConfiguration,
    #[error("'dim3' must be CUDA's type")]
    RedefinedDim3,
    #[error("the launch script names no kernel of this file")]
    ScriptWithoutKernel,

    // Launch configurations extracted from host code
    #[error("the launch of '{entry_point}' is not in a plain function")]
    LaunchOutsideFunction { entry_point: String },
    #[error("the size argument `{spelling}` is not a plain variable or macro")]
    ComputedSizeArgument { spelling: String },
    #[error("`{name}` is passed for two parameters, which have different values here")]
    ConflictingArgumentValues { name: String },
    #[error("the kernel is launched again, in another way")]
    ConflictingLaunches,
    #[error("the launch is in a loop that changes its configuration or its arguments")]
    LaunchVariesInLoop,
    #[error("it depends on the parameter `{name}`")]
    LaunchDependsOnParameter { name: String },
    #[error("the host function returns before this launch")]
    LaunchNotReached,

    // Limits
    #[error("declaration dependencies are nested over {limit} deep")]
    DependenciesTooDeep { limit: usize },
    #[error("the program has over {} expressions", format_count(*limit as u64))]
    TooManyExpressions { limit: usize },
    #[error("the program has over {limit} functions")]
    TooManyFunctions { limit: usize },
    #[error("this type is nested over {limit} deep")]
    TypeTooDeep { limit: usize },
    #[error("an array may have at most {}", format_bytes(*limit))]
    ArrayTooLarge { limit: u64 },
    #[error("a struct may have at most {} and {max_depth} levels", format_bytes(*max_bytes))]
    StructTooLarge { max_bytes: u64, max_depth: usize },
    #[error("a local variable may have at most {}", format_bytes((*limit).into()))]
    LocalTooLarge { limit: u32 },
    #[error("a variable with an initializer may have at most {}", format_bytes((*limit).into()))]
    InitializedGlobalTooLarge { limit: u32 },
    #[error("an array of over {limit} elements cannot have defaults")]
    TooManyDefaultedElements { limit: u32 },
}

impl SemanticError {
    pub fn with_span(self, span: Span) -> CompileError {
        CompileError::new(span, CompileErrorKind::Semantic(self))
    }

    /// Returns the suggested fix, without a trailing period.
    pub fn get_help(&self) -> Option<String> {
        let help = match self {
            Self::UndeclaredIdentifier { origin: Some(PossibleOrigin::MissingHeader { header }), .. }
            | Self::UnknownType { origin: Some(PossibleOrigin::MissingHeader { header }), .. } => {
                &format!("It may be in {header}, which was not found beside the file")
            }
            Self::UnsupportedConstruct { construct } => construct.get_help(),
            Self::UnsupportedName { feature, .. } => feature.help,
            Self::UnresolvedKernelArgument { cause } => return cause.get_help(),
            Self::InvalidBinaryOperands { op: BinaryOperator::Remainder, .. } => "For floats, call fmodf",
            Self::NoMatchingFunction { signature, .. } => &format!("It is declared as {signature}"),
            Self::NoMatchingOperator { operator, .. } => &format!("Work on each member, or define operator{operator}"),
            Self::UnsupportedDoubleFunction { name } => &format!("Call {name}f"),
            Self::AmbiguousName { .. } => "Name its namespace",
            Self::RecursiveDefinition { .. } => "Link items by their indices in an array",
            Self::FunctionUsedAsValue { .. } => "Call it, with parentheses",
            Self::KernelUsedAsValue { .. } => "Write <<<blocks, threads>>>",
            Self::DeviceVariableOnHost { .. } => "Mark the function __global__ or __device__",
            Self::MissingType => "A kernel's is void",
            Self::MissingRowLength => {
                "Give it, as in a[][16], or take a plain pointer and index it with row * width + column"
            }
            Self::InvalidArrayLength { .. } => {
                "Use a constant, or for shared memory `extern __shared__` with its size in the launch"
            }
            Self::UnsupportedAlignment => "Order its members from the widest to the narrowest",
            Self::EnumeratorOutOfRange { .. } => "Use a const variable",
            Self::PointerNumberConversion => "Use the element's index instead of its address",
            Self::LocalFunctionDeclaration { .. } => "Declare it outside, or drop the parentheses",
            Self::LocalFunctionDefinition => "Move it outside, or look for a missing '}' above",
            Self::HostStaticVariable { .. } => "Declare it __device__, or pass it as a parameter",
            Self::InitializedShared => "Have one thread set it, then call __syncthreads()",
            Self::SharedInHostFunction => "Mark the function __global__",
            Self::PointerInDeviceMemory => "Pass it as a parameter",
            Self::UninitializedVariable { .. } => "Initialize it: CUDA does not zero it",
            Self::AddressOfRvalue { .. } => "Put it in a variable first",
            Self::WrongIndexCount => "Write a[i][j], or a[i * width + j]",
            Self::OverloadedEntryPoint { .. } => "Launch one from solve, or rename it",
            Self::HostFunctionOnDevice { .. } => "Mark it __device__",
            Self::Recursion { .. } => "Use a loop, with an array for a stack",
            Self::AtomicWithoutPointer { .. } => "Pass the element's address, with &",
            Self::InvalidAtomicType { .. } => "Use an int, or loop with atomicCAS",
            Self::UnprintableType { .. } => "Print numbers, or a string literal",
            Self::NonVoidKernel => "Store the result through a pointer",
            Self::LaunchFromDevice => "Launch both kernels from solve",
            Self::ScriptWithoutKernel => "Give one's name to `dispatch`, in quotes",
            Self::DependenciesTooDeep { .. } => "Use a loop",
            Self::TooManyDefaultedElements { .. } => "Fill it with a loop",
            _ => return None,
        };
        Some(help.to_owned())
    }

    /// Returns whether the error may be caused by valid CUDA that gpulab does not support.
    pub fn is_unsupported(&self) -> bool {
        match self {
            Self::UndeclaredIdentifier { origin, .. } | Self::UnknownType { origin, .. } => origin.is_some(),
            Self::UnknownMember { ty, .. } => is_library_name(&ty.to_string()),
            Self::InvalidArrayLength { cause } => cause.is_unsupported(),
            Self::UnsupportedName { .. }
            | Self::UnsupportedConstruct { .. }
            | Self::UnknownMemberFunction { .. }
            | Self::UnsupportedAlignment
            | Self::PointerNumberConversion
            | Self::HostStaticVariable { .. }
            | Self::InitializedShared
            | Self::PointerInDeviceMemory
            | Self::OverloadedEntryPoint { .. }
            | Self::Recursion { .. }
            | Self::UnsupportedDoubleFunction { .. }
            | Self::NonLiteralFormat
            | Self::UnprintableType { .. }
            | Self::UnresolvedKernelArgument { .. }
            | Self::LaunchFromDevice
            | Self::DependenciesTooDeep { .. }
            | Self::TooManyExpressions { .. }
            | Self::TooManyFunctions { .. }
            | Self::TypeTooDeep { .. }
            | Self::ArrayTooLarge { .. }
            | Self::StructTooLarge { .. }
            | Self::LocalTooLarge { .. }
            | Self::InitializedGlobalTooLarge { .. }
            | Self::TooManyDefaultedElements { .. } => true,
            _ => false,
        }
    }
}
