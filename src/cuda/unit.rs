//! A translation unit: the type-checked program that is reachable from a file's entry functions.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

use super::backend::{EntryPointSpec, LoweringOptions, Preamble};
use super::error::{CompileResult, Span};
use super::evaluate::DeviceLimits;
use super::ir::types::CScalar;
use super::ir::{ExecutionSpace, FunctionId, IrFunction, IrProgram};
use super::passes::returns;
use super::sema::{LaunchConfiguration, ReplacedArgument, SemanticError, TypeChecker};
use super::syntax::lexer::{self, TokenClass};
use super::syntax::preprocessor::Preprocessor;
use super::syntax::prescan::{MAIN_FUNCTION, SOLVE_FUNCTION};
use super::syntax::{DeclarationIndex, literal};
use super::translation::WgslTranslation;
use crate::base::cache::Cache;
use crate::wgsl::{GUARD, WG, WG_Y};

/// Where a CUDA file specifies the launches of its entry point.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum LaunchOrigin {
    /// The entry point is a host function that launches kernels.
    HostFunction,
    /// A launch script names the kernels.
    Script,
    /// The entry point is a kernel that the file's host code launches, other than through `solve`.
    Program,
    /// The entry point is a kernel whose launch the file does not specify.
    Unspecified,
}

pub struct TranslationUnit {
    pub launch_origin: LaunchOrigin,
    /// Whether the file defines `main`, which never runs.
    pub has_main: bool,
    pub(super) source: Arc<str>,
    /// The byte offset of each line of `source`.
    line_starts: Vec<usize>,
    pub(super) program: IrProgram,
    /// The label and function ID of the entry point, or of each kernel that the launch script names. Never empty.
    pub(super) entry_functions: Vec<(String, FunctionId)>,
    /// The entry point name as the user specified it.
    pub(super) entry_point_name: String,
    /// The values of the control macros `WG`, `WG_Y` and `GUARD`.
    pub(super) control_macros: [(&'static str, u32); 3],
    pub(super) preamble: Preamble,
    pub(super) launch_cache: Cache<(Vec<ReplacedArgument>, DeviceLimits), CompileResult<LaunchConfiguration>>,
    pub(super) translation_cache: Cache<(Vec<EntryPointSpec>, LoweringOptions), Arc<WgslTranslation>>,
}

impl TranslationUnit {
    /// Type-checks the code of `source` that is reachable from `entry_point`, or if it is `None`, from the kernels that
    /// the launch script in `script_ranges` names.
    pub(super) fn from_source(
        source: &Arc<str>,
        control_macros: [(&'static str, u32); 3],
        entry_point: Option<&str>,
        script_ranges: &[Range<usize>],
        device_literal_type: CScalar,
    ) -> CompileResult<Self> {
        let mut preprocessor = Preprocessor::preprocess_source(source, &control_macros)?;
        let tokens = std::mem::take(&mut preprocessor.tokens);
        let missing_headers = std::mem::take(&mut preprocessor.missing_headers);
        let declarations = DeclarationIndex::from_tokens(&tokens);
        let mut checker = TypeChecker::new(&declarations, &missing_headers);
        checker.device_literal_type = device_literal_type;
        let (entry_functions, preamble) = match entry_point {
            Some(entry_point) => {
                let function_id = checker.check_entry_point(&preprocessor.expand_text(entry_point)?)?;
                (vec![(checker.program.functions[function_id].name.clone(), function_id)], Preamble::default())
            }
            None => resolve_script_references(source, script_ranges, &declarations, &mut preprocessor, &mut checker)?,
        };
        checker.check_unreliable_conditionals(&preprocessor.unreliable_conditionals)?;
        let mut program = checker.program;
        returns::defer_early_returns(&mut program)?;

        let defines_function = |name| !declarations.find_declarations_by_name(name, true).is_empty();
        let function = &program.functions[entry_functions[0].1];
        let launch_origin = if entry_point.is_none() {
            LaunchOrigin::Script
        } else if function.execution_space != ExecutionSpace::Kernel {
            LaunchOrigin::HostFunction
        } else if !defines_function(SOLVE_FUNCTION) && declarations.has_launch(&function.name) {
            LaunchOrigin::Program
        } else {
            LaunchOrigin::Unspecified
        };
        Ok(Self {
            launch_origin,
            has_main: defines_function(MAIN_FUNCTION) && entry_point != Some(MAIN_FUNCTION),
            source: source.clone(),
            line_starts: std::iter::once(0).chain(source.match_indices('\n').map(|(end, _)| end + 1)).collect(),
            program,
            entry_functions,
            entry_point_name: entry_point.unwrap_or_default().to_owned(),
            control_macros,
            preamble,
            launch_cache: Cache::default(),
            translation_cache: Cache::default(),
        })
    }

    /// Returns the function ID of the entry point, or of the launch script's first kernel.
    pub(super) fn get_entry_id(&self) -> FunctionId {
        self.entry_functions[0].1
    }

    pub(super) fn get_entry_function(&self) -> &IrFunction {
        &self.program.functions[self.get_entry_id()]
    }

    /// Returns the 1-based source line on which `span` starts. Built-in code is attributed to the first line.
    pub(super) fn get_line_number(&self, span: Span) -> usize {
        if span == Span::BUILTIN { 1 } else { self.line_starts.partition_point(|start| *start <= span.start) }
    }
}

/// Type-checks the kernels that the launch script in `script_ranges` names in quotes, and evaluates the constants that
/// it names. Returns the spelling and function ID of each kernel, and the preamble with the constants.
fn resolve_script_references(
    source: &str,
    script_ranges: &[Range<usize>],
    declarations: &DeclarationIndex,
    preprocessor: &mut Preprocessor,
    checker: &mut TypeChecker,
) -> CompileResult<(Vec<(String, FunctionId)>, Preamble)> {
    let (mut kernels, mut constants) = (Vec::new(), Vec::new());
    let mut seen_texts = BTreeSet::from([WG, WG_Y, GUARD].map(str::to_owned));
    for token in script_ranges.iter().flat_map(|comment| lexer::tokenize_range(source, comment.clone())) {
        if !seen_texts.insert(token.text.to_string()) {
            continue;
        }
        if token.is_identifier() {
            let value = checker.try_evaluate_constant(&preprocessor.expand_text(&token.text)?);
            constants.extend(value.map(|value| (token.text.to_string(), value)));
        } else if token.class == TokenClass::QuotedLiteral {
            let spelling = literal::unescape_string(&token.text);
            let candidates =
                declarations.find_declarations_by_name(spelling.split('<').next().unwrap_or_default(), true);
            if candidates.iter().any(|index| declarations.declarations[*index].has_keyword("__global__")) {
                let kernel = checker
                    .check_entry_point(&preprocessor.expand_text(&spelling)?)
                    .map_err(|error| error.with_call_site(token.span))?;
                kernels.push((spelling, kernel));
            }
        }
    }
    if kernels.is_empty() {
        let span = script_ranges
            .first()
            .map_or(Span::BUILTIN, |comment| Span { start: comment.start - 1, end: comment.start });
        return Err(SemanticError::ScriptWithoutKernel.with_span(span));
    }
    Ok((kernels, Preamble { script_ranges: script_ranges.to_vec(), constants }))
}
