//! The C preprocessor: conditionals, local includes and macros. Every token keeps a span in the user's source.

mod condition;
mod macros;
mod unreliable;

use std::collections::HashSet;
use std::ops::Range;

use super::SyntaxError;
use super::headers::{self, BundledFile};
use super::lexer::{self, CudaToken, TokenClass, get_token_text};
use crate::cuda::error::{CompileResult, Span};
use crate::wgsl::compute_line_column;
use macros::MacroTable;
pub use macros::format_tokens;
pub use unreliable::{UnreliableCause, UnreliableConditional};

/// The built-in headers that every file includes implicitly.
const PRELUDE: [&str; 4] = [
    include_str!("../../../../shaders/cuda_include/basics.cuh"),
    include_str!("../../../../shaders/cuda_include/math.cuh"),
    include_str!("../../../../shaders/cuda_include/threads.cuh"),
    include_str!("../../../../shaders/cuda_include/runtime.cuh"),
];
const MAX_INCLUDE_DEPTH: usize = 32;

pub struct Preprocessor<'a> {
    source_text: &'a str,
    files: Vec<BundledFile<'a>>,
    macros: MacroTable,
    /// The values of `WG`, `WG_Y` and `GUARD`, which the file cannot redefine or undefine.
    control_macros: &'a [(&'a str, u32)],
    pragma_once_files: HashSet<&'a str>,
    is_pragma_pack_active: bool,
    pub tokens: Vec<CudaToken>,
    /// Included local headers that are not in the bundle. Typically only host code uses them.
    pub missing_headers: Vec<String>,
    pub unreliable_conditionals: Vec<UnreliableConditional>,
}

/// The state of one `#if` … `#elif` … `#else` … `#endif` group.
struct ConditionalGroup {
    span: Span,
    is_active: bool,
    /// Whether a branch has already been taken, or the enclosing group is inactive.
    skips_later_branches: bool,
    /// The group's index in `Preprocessor::unreliable_conditionals`.
    unreliable_index: Option<usize>,
}

impl<'a> Preprocessor<'a> {
    /// Preprocesses the built-in prelude and then `text`, with `control_macros` predefined.
    pub fn preprocess_source(text: &'a str, control_macros: &'a [(&'a str, u32)]) -> CompileResult<Self> {
        let mut this = Self {
            source_text: text,
            files: headers::list_bundled_files(text),
            macros: MacroTable::default(),
            control_macros,
            pragma_once_files: HashSet::new(),
            is_pragma_pack_active: false,
            tokens: Vec::new(),
            missing_headers: Vec::new(),
            unreliable_conditionals: Vec::new(),
        };
        for header in PRELUDE {
            this.process_tokens(&lexer::tokenize_generated_text(header, Span::BUILTIN), "", 0)?;
        }
        for (name, value) in control_macros {
            this.macros.define_macro(
                &lexer::tokenize_generated_text(&format!("{name} {value}"), Span::BUILTIN),
                Span::BUILTIN,
            )?;
        }
        let user_tokens: Vec<_> = headers::list_main_file_ranges(text)
            .into_iter()
            .flat_map(|range| lexer::tokenize_range(text, range))
            .collect();
        this.process_tokens(&user_tokens, "", 0)?;
        for conditional in &mut this.unreliable_conditionals {
            let expansions = this.macros.traced_expansions.iter();
            let affected = expansions.filter(|(name, _)| conditional.macro_names.contains(name));
            conditional.affected_spans.extend(affected.map(|(_, span)| *span));
        }
        Ok(this)
    }

    /// Macro-expands `text` with the definitions in effect at the end of the file.
    pub fn expand_text(&mut self, text: &str) -> CompileResult<Vec<CudaToken>> {
        self.macros.expand_macros(&lexer::tokenize_generated_text(text, Span::BUILTIN))
    }

    fn process_tokens(&mut self, tokens: &[CudaToken], file: &'a str, depth: usize) -> CompileResult<()> {
        let mut groups: Vec<ConditionalGroup> = Vec::new();
        let is_directive = |token: &CudaToken| token.is_line_start && token.has_text("#");
        let mut rest = tokens;
        while let Some(first) = rest.first() {
            let ends_segment =
                |token: &CudaToken| if is_directive(first) { token.is_line_start } else { is_directive(token) };
            let (segment, remaining) =
                rest.split_at(rest[1..].iter().position(ends_segment).map_or(rest.len(), |length| length + 1));
            rest = remaining;
            let is_active = groups.last().is_none_or(|group| group.is_active);
            match segment {
                [_, name, line @ ..] if is_directive(first) => {
                    let is_include_guard = is_include_guard(name, line, rest);
                    let is_conditional = self.process_conditional(name, line, is_include_guard, &mut groups)?;
                    if let Some(macro_name) = line.first().filter(|_| name.has_text("define")) {
                        for index in groups.iter().filter_map(|group| group.unreliable_index) {
                            self.unreliable_conditionals[index].macro_names.push(macro_name.text.clone());
                            self.macros.traced_macros.insert(macro_name.text.clone());
                        }
                    }
                    if is_active && !is_conditional {
                        self.process_directive(name, line, file, depth)?;
                    }
                }
                _ if is_active && !is_directive(first) => self.emit_expanded_tokens(segment)?,
                _ => {}
            }
        }
        match groups.last() {
            Some(group) => Err(SyntaxError::UnterminatedConditional.with_span(group.span)),
            None => Ok(()),
        }
    }

    fn emit_expanded_tokens(&mut self, segment: &[CudaToken]) -> CompileResult<()> {
        for token in self.macros.expand_macros(segment)? {
            match &*token.text {
                "/*" => return Err(SyntaxError::UnterminatedComment.with_span(token.span)),
                "__LINE__" => {
                    let (line, _) = compute_line_column(self.source_text, token.span.start);
                    self.tokens.extend(lexer::tokenize_generated_text(&line.to_string(), token.span));
                }
                _ => self.tokens.push(CudaToken { is_under_pragma_pack: self.is_pragma_pack_active, ..token }),
            }
        }
        Ok(())
    }

    /// Processes `#if`, `#ifdef`, `#ifndef`, `#elif`, `#else` or `#endif`. Returns `false` if `name` is another
    /// directive.
    fn process_conditional(
        &mut self,
        name: &CudaToken,
        line: &[CudaToken],
        is_include_guard: bool,
        groups: &mut Vec<ConditionalGroup>,
    ) -> CompileResult<bool> {
        let mut unreliable_index = None;
        let skips_later_branches = match &*name.text {
            "if" | "ifdef" | "ifndef" => groups.last().is_some_and(|outer| !outer.is_active),
            "elif" | "else" | "endif" => match groups.pop() {
                Some(group) => {
                    unreliable_index = group.unreliable_index;
                    if let Some(index) = unreliable_index {
                        self.unreliable_conditionals[index].affected_spans.push(group.span.extend_span(name.span));
                    }
                    group.skips_later_branches
                }
                None => {
                    return Err(
                        SyntaxError::UnmatchedDirective { directive: name.text.to_string() }.with_span(name.span)
                    );
                }
            },
            _ => return Ok(false),
        };
        let is_active = match &*name.text {
            "endif" => return Ok(true),
            _ if skips_later_branches => false,
            "ifdef" | "ifndef" => self.macros.is_defined(get_token_text(line, 0)) == name.has_text("ifdef"),
            "else" => true,
            _ => condition::evaluate_condition(line, &mut self.macros, name.span)?,
        };
        if !skips_later_branches
            && !is_include_guard
            && unreliable_index.is_none()
            && let Some(cause) = line.iter().find_map(|token| self.find_unreliable_cause(token))
        {
            unreliable_index = Some(self.unreliable_conditionals.len());

            self.unreliable_conditionals.push(UnreliableConditional {
                cause,
                directive_span: name.span,
                macro_names: Vec::new(),
                affected_spans: Vec::new(),
            });
        }
        groups.push(ConditionalGroup {
            span: name.span,
            is_active,
            skips_later_branches: skips_later_branches || is_active,
            unreliable_index,
        });
        Ok(true)
    }

    /// Returns the reason that a condition containing `token` may evaluate differently under nvcc, if any.
    fn find_unreliable_cause(&self, token: &CudaToken) -> Option<UnreliableCause> {
        if token.has_text("__CUDA_ARCH__") {
            return Some(UnreliableCause::Architecture);
        }
        if let Some(defining_conditional) =
            self.unreliable_conditionals.iter().find(|conditional| conditional.macro_names.contains(&token.text))
        {
            return Some(defining_conditional.cause.clone());
        }
        let is_reserved = token.text.starts_with('_') || ["defined", "true", "false"].contains(&&*token.text);
        if !token.is_identifier() || is_reserved || self.macros.is_defined(&token.text) {
            return None;
        }
        Some(UnreliableCause::MissingHeader {
            header: self.missing_headers.first()?.clone(),
            macro_name: token.text.clone(),
        })
    }

    fn process_directive(
        &mut self,
        name: &CudaToken,
        line: &[CudaToken],
        file: &'a str,
        depth: usize,
    ) -> CompileResult<()> {
        let first = get_token_text(line, 0);
        match &*name.text {
            "define" | "undef" if self.control_macros.iter().any(|(control, _)| *control == first) => {}
            "define" => self.macros.define_macro(line, name.span)?,
            "undef" => self.macros.undefine_macro(first),
            "pragma" if first == "once" => {
                self.pragma_once_files.insert(file);
            }
            "pragma" if first == "pack" => {
                self.is_pragma_pack_active = line.iter().any(|token| token.class == TokenClass::Number)
            }
            "pragma" | "line" | "warning" => {}
            "include" => {
                let Some(header_name) = headers::resolve_include(file, first) else { return Ok(()) };
                match self.files.iter().find(|header| header.name == header_name) {
                    Some(header) => self.include_header(header.name, header.byte_range.clone(), name.span, depth)?,
                    None if unreliable::is_system_header(&header_name) => {}
                    None => self.missing_headers.push(header_name),
                }
            }
            "error" => return Err(SyntaxError::ErrorDirective { text: format_tokens(line) }.with_span(name.span)),
            other => return Err(SyntaxError::InvalidDirective { name: other.to_owned() }.with_span(name.span)),
        }
        Ok(())
    }

    fn include_header(
        &mut self,
        file: &'a str,
        byte_range: Range<usize>,
        span: Span,
        depth: usize,
    ) -> CompileResult<()> {
        if depth >= MAX_INCLUDE_DEPTH {
            return Err(SyntaxError::IncludeTooDeep { limit: MAX_INCLUDE_DEPTH }.with_span(span));
        }
        if self.pragma_once_files.contains(file) {
            return Ok(());
        }
        let tokens = lexer::tokenize_range(self.source_text, byte_range);
        self.macros.count_expanded_bytes(&tokens, span)?;
        self.process_tokens(&tokens, file, depth + 1)
    }
}

/// Returns whether `#directive line` is `#ifndef NAME` and `following` starts with a `#define NAME` that has no value.
fn is_include_guard(directive: &CudaToken, line: &[CudaToken], following: &[CudaToken]) -> bool {
    directive.has_text("ifndef")
        && [0, 1, 2].map(|index| get_token_text(following, index)) == ["#", "define", get_token_text(line, 0)]
        && following.get(3).is_none_or(|token| token.is_line_start)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn preprocess_to_string(text: &str) -> Result<String, String> {
        let tokens =
            Preprocessor::preprocess_source(text, &[("WG", 64)]).map_err(|error| error.kind.to_string())?.tokens;
        let user_tokens = tokens.iter().filter(|token| token.span != Span::BUILTIN);
        Ok(user_tokens.map(|token| &*token.text).collect::<Vec<_>>().join(" "))
    }

    #[test]
    fn macro_expansion_conforms_to_c_standard() {
        for (text, expected) in [
            ("#define x x + f(x)\n#define f(a) a*g\n#define g(a) f(a)\nx(2)", "x + x * 2 * g"),
            ("#define J(a, b, c) a ## b ## c #b\nJ(p,,q) J(, r s, 1)", "pq \"\" r s1 \"r s\""),
            ("#define P(f, ...) p(f, ##__VA_ARGS__)\nP(1) P((1, 2), 3, 4) P", "p ( 1 ) p ( ( 1 , 2 ) , 3 , 4 ) P"),
            ("#define WG 8\n#define T (WG)\nT", "( 64 )"),
        ] {
            assert_eq!(preprocess_to_string(text).unwrap(), expected);
        }
    }

    #[test]
    fn conditional_keeps_only_active_branch() {
        let text =
            "#if defined(A) || 0 && 1 / 0\n#if it's\n#else\na\n#endif\n#elif WG > 32 ? !B : 0\nb\n#else\nc\n#endif";
        assert_eq!(preprocess_to_string(text).unwrap(), "b");
        assert_eq!(preprocess_to_string("#ifdef A").unwrap_err(), "unterminated conditional directive");
    }

    #[test]
    fn rejects_exponential_macro_expansion() {
        let doubling: String = (0..40).map(|step| format!("#define m{step} m{0} m{0}\n", step + 1)).collect();
        assert!(preprocess_to_string(&(doubling + "m0")).unwrap_err().contains("expand to over"));
    }
}
