//! The names and constructs that gpulab does not support, each with a suggested alternative.

use super::SemanticError;
use crate::cuda::error::{CompileError, Span};
use crate::cuda::syntax::ast::OpaqueExpr;

const HEAP_HELP: &str = "Use an array of fixed size, or cudaMalloc in solve";

/// An unsupported CUDA feature, recognized by `name_prefixes`.
#[derive(Debug, PartialEq)]
pub struct UnsupportedFeature {
    name_prefixes: &'static [&'static str],
    pub description: &'static str,
    pub help: &'static str,
}

static UNSUPPORTED_FEATURES: [UnsupportedFeature; 11] = [
    UnsupportedFeature {
        name_prefixes: &["tex1D", "tex2D", "tex3D", "surf2D", "texture", "cudaTexture", "cudaSurface"],
        description: "textures",
        help: "Pass the pixels as an array, and index it",
    },
    UnsupportedFeature {
        name_prefixes: &["half", "__half", "__nv_bfloat", "__float2half", "__hadd", "__hmul"],
        description: "16-bit floats",
        help: "Use float",
    },
    UnsupportedFeature {
        name_prefixes: &["wmma", "nvcuda"],
        description: "tensor cores",
        help: "Multiply tiles in shared memory, or see matmul's last WGSL variant",
    },
    UnsupportedFeature {
        name_prefixes: &["this_grid", "grid_group", "cudaLaunchCooperative"],
        description: "a barrier for the whole grid",
        help: "End the kernel there and launch again: the end of a launch is the barrier of a whole grid",
    },
    UnsupportedFeature {
        name_prefixes: &["__threadfence"],
        description: "a memory fence, which WGSL lacks",
        help: "Within a block use __syncthreads(). Between blocks, launch again",
    },
    UnsupportedFeature {
        name_prefixes: &["tiled_partition", "thread_block_tile", "coalesced_"],
        description: "groups smaller than a block",
        help: "Use warp shuffles such as __shfl_down_sync, or the whole block",
    },
    UnsupportedFeature {
        name_prefixes: &["memcpy_async", "barrier", "pipeline", "__pipeline"],
        description: "asynchronous copies",
        help: "Copy with a loop, then __syncthreads()",
    },
    UnsupportedFeature {
        name_prefixes: &["curand"],
        description: "cuRAND",
        help: "Pass random numbers in an array, or hash the thread's index",
    },
    UnsupportedFeature {
        name_prefixes: &["cublas", "thrust", "cub"],
        description: "a library of NVIDIA's",
        help: "Write that step as a kernel",
    },
    UnsupportedFeature { name_prefixes: &["malloc", "calloc"], description: "a heap", help: HEAP_HELP },
    UnsupportedFeature {
        name_prefixes: &["clock"],
        description: "a clock",
        help: "Remove it: gpulab times the kernel",
    },
];

/// Returns the error for the undeclared `name` if it belongs to a known unsupported feature.
pub fn find_unsupported_name_error(name: &str, span: Span) -> Option<CompileError> {
    // `half`, `cub`, `barrier` and `clock` also start ordinary identifiers, so they must match exactly, apart from
    // trailing digits.
    let matches_prefix = |prefix: &&str| {
        if ["half", "cub", "barrier", "clock"].contains(prefix) {
            name.trim_end_matches(char::is_numeric) == *prefix
        } else {
            name.starts_with(prefix)
        }
    };
    let feature = UNSUPPORTED_FEATURES.iter().find(|feature| feature.name_prefixes.iter().any(matches_prefix))?;
    Some(SemanticError::UnsupportedName { name: name.to_owned(), feature }.with_span(span))
}

/// Prefixes of names in CUDA's and C++'s libraries.
const LIBRARY_PREFIXES: [&str; 7] = ["cuda", "CUDA", "CUDART_", "nv", "__", "atomic", "make_"];

/// Unimplemented functions of the C library and the CUDA math library, without the suffix `f`.
const MISSING_FUNCTIONS: &str = "cospi sinpi sincospi erfinv erfcinv erfcx normcdf normcdfinv exp10 fdim frexp ldexp \
    ilogb logb lgamma tgamma llrint llround modf nan nearbyint nextafter remainder remquo scalbn scalbln rcbrt rhypot \
    norm norm3d norm4d rnorm rnorm3d rnorm4d j0 j1 jn y0 y1 yn umin umax llmin llmax ullmin ullmax memcpy memset free \
    rand srand atoi time gettimeofday sprintf snprintf";

/// Returns whether nvcc probably declares the undeclared `name`.
pub fn is_library_name(name: &str) -> bool {
    let is_missing_function = |function: &str| function == name || name.strip_suffix('f') == Some(function);
    LIBRARY_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
        || MISSING_FUNCTIONS.split_whitespace().any(is_missing_function)
}

/// C++ syntax that the parser accepts and semantic analysis rejects.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum UnsupportedConstruct {
    InlineAssembly,
    Goto,
    Lambda,
    RangeFor,
    HeapAllocation,
    Union,
    BitField,
    Inheritance,
    MemberFunction,
    Constructor,
    This,
    StaticMember,
    ReferenceMember,
    AlignedMember,
    NestedDeclaration,
    FunctionPointer,
    IndirectCall,
    DefaultedFunction,
    TemplateSpecialization,
    QualifiedVariable,
    StructuredBinding,
    DesignatedInitializer,
    UntypedList,
    ConditionDeclaration,
    NestedCaseLabel,
    Exception,
    StatementExpression,
    Opaque(OpaqueExpr),
}

impl UnsupportedConstruct {
    pub fn with_span(self, span: Span) -> CompileError {
        SemanticError::UnsupportedConstruct { construct: self }.with_span(span)
    }

    /// Returns the subject of the message "… is not supported".
    pub fn get_description(self) -> &'static str {
        match self {
            Self::InlineAssembly => "inline PTX",
            Self::Goto => "goto",
            Self::Lambda => "a lambda",
            Self::RangeFor => "a range-based for",
            Self::HeapAllocation => "a heap",
            Self::Union => "a union",
            Self::BitField => "a bit-field",
            Self::Inheritance => "inheritance",
            Self::MemberFunction => "a member function, virtual or not,",
            Self::Constructor => "a constructor or a destructor",
            Self::This => "'this'",
            Self::StaticMember => "a static member",
            Self::ReferenceMember => "a member that is a reference",
            Self::AlignedMember => "an alignment on a member",
            Self::NestedDeclaration => "this declaration inside a struct or a function",
            Self::FunctionPointer => "a pointer to a function",
            Self::IndirectCall => "a call of anything but a name",
            Self::DefaultedFunction => "a defaulted or deleted function",
            Self::TemplateSpecialization => "specializing a template",
            Self::QualifiedVariable => "a variable with a qualified name",
            Self::StructuredBinding => "a structured binding",
            Self::DesignatedInitializer => "a designated initializer",
            Self::UntypedList => "a braced list without a type",
            Self::ConditionDeclaration => "a declaration in a condition",
            Self::NestedCaseLabel => "a case label inside another statement",
            Self::Exception => "an exception",
            Self::StatementExpression => "a statement inside an expression",
            Self::Opaque(OpaqueExpr::ParameterPack) => "a parameter pack",
            Self::Opaque(OpaqueExpr::MemberPointer) => "a pointer to a member",
            Self::Opaque(OpaqueExpr::RuntimeTypeInformation) => "run-time type information",
            Self::Opaque(OpaqueExpr::Alignof) => "the alignment of a type",
            Self::Opaque(OpaqueExpr::Noexcept) => "the noexcept operator",
            Self::Opaque(OpaqueExpr::TypeMacro) => "offsetof or va_arg",
            Self::Opaque(OpaqueExpr::PrefixedLiteral) => {
                "a string literal with a prefix, a suffix or an undefined macro"
            }
        }
    }

    pub fn get_help(self) -> &'static str {
        match self {
            Self::InlineAssembly => "Write it in C",
            Self::Goto => "Use a flag with break or continue",
            Self::Lambda => "Write a __device__ function",
            Self::RangeFor => "Loop over an index",
            Self::HeapAllocation => HEAP_HELP,
            Self::Union => "Use a bit cast such as __float_as_int, or cast a pointer",
            Self::BitField => "Use shifts and masks",
            Self::Inheritance => "Make the base a member",
            Self::MemberFunction => "Write a __device__ function that takes the struct",
            Self::Constructor => "Initialize the members with braces, or in a __device__ function",
            Self::This => "Write a __device__ function that takes the struct",
            Self::StaticMember => "Declare it outside the struct",
            Self::ReferenceMember => "Use a pointer",
            Self::AlignedMember => "Align the whole struct",
            Self::NestedDeclaration => "Move it to file scope",
            Self::FunctionPointer => "Call a __device__ function by name",
            Self::IndirectCall => "Call a __device__ function by name",
            Self::DefaultedFunction => "Give it a body",
            Self::TemplateSpecialization => "Use if constexpr, or an overload",
            Self::QualifiedVariable => "Define it inside its namespace",
            Self::StructuredBinding => "Declare each variable separately",
            Self::DesignatedInitializer => "List the values in the order of the members",
            Self::UntypedList => "Write the type before the braces",
            Self::ConditionDeclaration => "Put it on the line before",
            Self::NestedCaseLabel => "Put it directly in the switch",
            Self::Exception => "Return an error code",
            Self::StatementExpression => "Write a __device__ function",
            _ => "Write it in plain C",
        }
    }
}
