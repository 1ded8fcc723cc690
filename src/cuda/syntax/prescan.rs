//! Prescans a CUDA file before type checking, to find its kernels and the control macros that it uses.

use super::SyntaxError;
use super::index::{DeclarationIndex, IndexedDeclaration, LaunchReference};
use super::lexer::{self, get_token_text};
use super::preprocessor::{Preprocessor, format_tokens};
use crate::cuda::error::{CompileResult, Span};
use crate::wgsl::{GUARD, WG, WG_Y};

/// The default name of the host function that launches the kernels.
pub const SOLVE_FUNCTION: &str = "solve";
pub const MAIN_FUNCTION: &str = "main";

/// Returns whether `text` is CUDA C rather than WGSL.
pub fn is_cuda(text: &str) -> bool {
    const CUDA_MARKERS: [&str; 4] = ["__global__", "__device__", "#include", "void "];
    if !CUDA_MARKERS.iter().any(|marker| text.contains(marker)) {
        return false;
    }
    let tokens = lexer::tokenize_range(text, 0..text.len());
    let has_tokens = |first: &str, second: &str| {
        (0..tokens.len()).any(|index| {
            tokens[index].has_text(first) && (second.is_empty() || get_token_text(&tokens, index + 1) == second)
        })
    };
    !has_tokens("@", "compute")
        && (has_tokens("__global__", "")
            || has_tokens("__device__", "")
            || has_tokens("#", "include")
            || (has_tokens("void", "") && !has_tokens("fn", "")))
}

/// Records which of the macros `WG`, `WG_Y` and `GUARD` a file references.
pub struct ControlMacroUsage {
    pub uses_wg: bool,
    pub uses_wg_y: bool,
    pub uses_guard: bool,
    /// The values that the file defines for `WG` and `WG_Y`.
    pub defined_block_size: [Option<u32>; 2],
}

impl ControlMacroUsage {
    pub fn from_source(text: &str) -> Self {
        let tokens = lexer::tokenize_range(text, 0..text.len());
        let get_defined_value = |name| {
            let index = (0..tokens.len())
                .find(|index| tokens[*index].has_text("define") && get_token_text(&tokens, index + 1) == name)?;
            get_token_text(&tokens, index + 2).parse().ok().filter(|dimension| *dimension > 0)
        };
        let uses_macro = |name| tokens.iter().any(|token| token.has_text(name));
        Self {
            uses_wg: uses_macro(WG),
            uses_wg_y: uses_macro(WG_Y),
            uses_guard: uses_macro(GUARD),
            defined_block_size: [WG, WG_Y].map(get_defined_value),
        }
    }
}

/// The candidate entry points of a file.
pub struct EntryPoints {
    /// A template kernel is listed once per launched instantiation, or by its bare name if no instantiation is
    /// launched.
    pub kernel_names: Vec<String>,
    pub has_solve_function: bool,
}

impl EntryPoints {
    pub fn from_source(text: &str, macros: &[(&str, u32)]) -> CompileResult<Self> {
        let tokens = Preprocessor::preprocess_source(text, macros)?.tokens;
        let index = DeclarationIndex::from_tokens(&tokens);
        for declaration in &index.declarations {
            check_declaration_terminator(declaration)?;
        }
        let launches: Vec<_> = index.declarations.iter().flat_map(|declaration| &declaration.launches).collect();
        let mut kernel_names = Vec::new();
        for declaration in &index.declarations {
            if !declaration.is_function_definition || declaration.is_builtin() || !declaration.has_keyword("__global__")
            {
                continue;
            }
            let Some(name) = declaration.names.first() else {
                return Err(SyntaxError::MissingKernelName.with_span(declaration.tokens[0].span));
            };
            let kernel_launches = launches.iter().filter(|launch| *launch.kernel_name == *name.text);
            let mut instantiations: Vec<_> =
                kernel_launches.filter_map(|launch| format_instantiation(launch)).collect();
            if instantiations.is_empty() {
                instantiations.push(name.text.to_string());
            }
            for instantiation in instantiations {
                if !kernel_names.contains(&instantiation) {
                    kernel_names.push(instantiation);
                }
            }
        }
        if kernel_names.is_empty() {
            let first_span = tokens.iter().map(|token| token.span).find(|span| *span != Span::BUILTIN);
            return Err(SyntaxError::NoKernel.with_span(first_span.unwrap_or(Span::BUILTIN)));
        }
        Ok(Self { kernel_names, has_solve_function: !index.find_declarations_by_name(SOLVE_FUNCTION, true).is_empty() })
    }
}

/// Returns an error if `declaration` includes the start of the next kernel, because its final `}` or `;` is missing.
fn check_declaration_terminator(declaration: &IndexedDeclaration) -> CompileResult<()> {
    let tokens = declaration.tokens;
    let body_start = tokens.iter().position(|token| token.has_text("{")).unwrap_or(tokens.len());
    let Some([last, _]) = tokens[body_start..].array_windows().find(|[_, next]| next.has_text("__global__")) else {
        return Ok(());
    };
    let is_type = matches!(&*tokens[0].text, "struct" | "typedef" | "enum" | "class");
    Err(SyntaxError::UnterminatedDeclaration { terminator: if is_type { ';' } else { '}' } }.with_span(last.span))
}

/// Returns `kernel<arguments>` if `launch` has template arguments that are all literals or fundamental types.
fn format_instantiation(launch: &LaunchReference) -> Option<String> {
    const LITERAL_KEYWORDS: [&str; 9] =
        ["true", "false", "int", "unsigned", "float", "double", "char", "short", "long"];
    let arguments = launch.template_arguments?;
    let are_literal = arguments.iter().all(|token| !token.is_identifier() || LITERAL_KEYWORDS.contains(&&*token.text));
    are_literal.then(|| format!("{}<{}>", launch.kernel_name, format_tokens(arguments)))
}
