//! Defines and expands macros.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use crate::cuda::error::{CompileResult, Span};
use crate::cuda::syntax::SyntaxError;
use crate::cuda::syntax::lexer::{self, CudaToken, get_token_text};

/// Maximum bytes of macro and header expansion per file. Each token counts as at least 8 bytes.
const MAX_EXPANDED_BYTES: usize = 2 << 20;
/// Maximum nesting depth of macro invocations in macro arguments.
const MAX_MACRO_DEPTH: usize = 64;
const VARIADIC_PARAMETER: &str = "__VA_ARGS__";

struct MacroDefinition {
    /// `None` for an object-like macro.
    parameters: Option<Vec<Rc<str>>>,
    body: Vec<CudaToken>,
}

#[derive(Default)]
pub struct MacroTable {
    definitions: HashMap<Rc<str>, Rc<MacroDefinition>>,
    /// The macros whose expansion is in progress.
    active_macros: HashSet<Rc<str>>,
    expanded_bytes: usize,
    /// The macros whose expansions are listed in `traced_expansions`.
    pub traced_macros: HashSet<Rc<str>>,
    pub traced_expansions: Vec<(Rc<str>, Span)>,
}

/// An entry of the rescan stack.
enum PendingItem {
    Token(CudaToken),
    ExpansionEnd(Rc<str>),
}

impl MacroTable {
    pub fn is_defined(&self, name: &str) -> bool {
        self.definitions.contains_key(name)
    }

    pub fn undefine_macro(&mut self, name: &str) {
        self.definitions.remove(name);
    }

    /// Defines a macro from `line`, the tokens after `#define`.
    pub fn define_macro(&mut self, line: &[CudaToken], span: Span) -> CompileResult<()> {
        let Some((name, mut body)) = line.split_first().filter(|(name, _)| name.is_identifier()) else {
            return Err(SyntaxError::InvalidMacroName.with_span(span));
        };
        let mut parameters = None;
        if body.first().is_some_and(|first| first.has_text("(") && !first.has_leading_space) {
            let Some(end) = body.iter().position(|token| token.has_text(")")) else {
                return Err(SyntaxError::UnterminatedMacroParameters.with_span(name.span));
            };
            let get_parameter_name =
                |token: &CudaToken| if token.has_text("...") { VARIADIC_PARAMETER.into() } else { token.text.clone() };
            parameters =
                Some(body[1..end].iter().filter(|token| !token.has_text(",")).map(get_parameter_name).collect());
            body = &body[end + 1..];
        }
        self.definitions.insert(name.text.clone(), Rc::new(MacroDefinition { parameters, body: body.to_vec() }));
        Ok(())
    }

    pub fn expand_macros(&mut self, tokens: &[CudaToken]) -> CompileResult<Vec<CudaToken>> {
        self.active_macros.clear();
        self.expand_macros_recursively(tokens, 0)
    }

    fn expand_macros_recursively(&mut self, tokens: &[CudaToken], depth: usize) -> CompileResult<Vec<CudaToken>> {
        let mut pending: Vec<_> = tokens.iter().rev().cloned().map(PendingItem::Token).collect();
        let mut output = Vec::new();
        while let Some(name) = self.pop_token(&mut pending) {
            let Some(definition) = self.definitions.get(&name.text).filter(|_| !name.is_unexpandable).cloned() else {
                output.push(name);
                continue;
            };
            if depth > MAX_MACRO_DEPTH {
                return Err(SyntaxError::MacrosTooDeep { limit: MAX_MACRO_DEPTH }.with_span(name.span));
            }
            let mut arguments = Vec::new();
            if let Some(parameters) = &definition.parameters {
                let next = self.pop_token(&mut pending);
                if !next.as_ref().is_some_and(|next| next.has_text("(")) {
                    pending.extend(next.map(PendingItem::Token));
                    output.push(name);
                    continue;
                }
                arguments = self.collect_arguments(&mut pending, &name, parameters)?;
            }
            let replacement = self.substitute_arguments(&definition, &arguments, name.span, depth)?;
            if self.traced_macros.contains(&name.text) {
                self.traced_expansions.push((name.text.clone(), name.span));
            }
            self.active_macros.insert(name.text.clone());
            pending.push(PendingItem::ExpansionEnd(name.text));
            pending.extend(replacement.into_iter().rev().map(PendingItem::Token));
        }
        Ok(output)
    }

    fn pop_token(&mut self, pending: &mut Vec<PendingItem>) -> Option<CudaToken> {
        loop {
            match pending.pop()? {
                PendingItem::ExpansionEnd(name) => {
                    self.active_macros.remove(&name);
                }
                PendingItem::Token(token) => {
                    return Some(CudaToken {
                        is_unexpandable: token.is_unexpandable || self.active_macros.contains(&token.text),
                        ..token
                    });
                }
            }
        }
    }

    fn collect_arguments(
        &mut self,
        pending: &mut Vec<PendingItem>,
        name: &CudaToken,
        parameter_names: &[Rc<str>],
    ) -> CompileResult<Vec<Vec<CudaToken>>> {
        let is_variadic = parameter_names.last().is_some_and(|last| **last == *VARIADIC_PARAMETER);
        let (mut arguments, mut argument, mut depth) = (Vec::new(), Vec::new(), 0);
        loop {
            let Some(token) = self.pop_token(pending) else {
                return Err(SyntaxError::UnterminatedMacroCall { name: name.text.to_string() }.with_span(name.span));
            };
            self.count_expanded_bytes(std::slice::from_ref(&token), name.span)?;
            depth += i32::from(token.has_text("(")) - i32::from(token.has_text(")"));
            if depth < 0 {
                break;
            } else if depth == 0
                && token.has_text(",")
                && !(is_variadic && arguments.len() + 1 == parameter_names.len())
            {
                arguments.push(std::mem::take(&mut argument));
            } else {
                argument.push(token);
            }
        }
        if !(parameter_names.is_empty() && argument.is_empty()) {
            arguments.push(argument);
        }
        if is_variadic && arguments.len() + 1 == parameter_names.len() {
            arguments.push(Vec::new());
        }
        if arguments.len() != parameter_names.len() {
            return Err(SyntaxError::WrongMacroArgumentCount {
                name: name.text.to_string(),
                expected_count: parameter_names.len(),
                actual_count: arguments.len(),
            }
            .with_span(name.span));
        }
        Ok(arguments)
    }

    /// Returns the body of `definition` with `arguments` substituted. Tokens from the body get the invocation's `span`.
    fn substitute_arguments(
        &mut self,
        definition: &MacroDefinition,
        arguments: &[Vec<CudaToken>],
        span: Span,
        depth: usize,
    ) -> CompileResult<Vec<CudaToken>> {
        let find_argument = |name: &str| {
            Some(&arguments[definition.parameters.as_ref()?.iter().position(|parameter| **parameter == *name)?])
        };
        let (mut result, mut is_left_empty) = (Vec::<CudaToken>::new(), true);
        for (index, token) in definition.body.iter().enumerate() {
            let [before, after] =
                [index.wrapping_sub(1), index + 1].map(|index| get_token_text(&definition.body, index));
            let mut replacement = match find_argument(&token.text) {
                None if token.has_text("##") || (token.has_text("#") && find_argument(after).is_some()) => continue,
                None => vec![CudaToken { span, ..token.clone() }],
                Some(tokens) if before == "#" => {
                    lexer::tokenize_generated_text(&format!("{:?}", format_tokens(tokens)), span)
                }
                Some(tokens) if before == "##" || after == "##" => tokens.clone(),
                Some(tokens) => self.expand_macros_recursively(tokens, depth + 1)?,
            };
            let is_empty = replacement.is_empty();
            if before == "##"
                && !is_left_empty
                && let Some(left) = result.pop()
            {
                match replacement.first() {
                    // As in GCC, `, ## __VA_ARGS__` drops the comma when the variadic arguments are empty.
                    None if left.has_text(",") => {}
                    None => result.push(left),
                    Some(right) => {
                        let pasted = lexer::tokenize_generated_text(&format!("{}{}", left.text, right.text), span);
                        replacement.splice(..1, pasted);
                    }
                }
            }
            is_left_empty = is_empty && (is_left_empty || before != "##");
            self.count_expanded_bytes(&replacement, span)?;
            result.extend(replacement);
        }
        Ok(result)
    }

    /// Adds `tokens` to `expanded_bytes`. Returns an error if the total exceeds `MAX_EXPANDED_BYTES`.
    pub fn count_expanded_bytes(&mut self, tokens: &[CudaToken], span: Span) -> CompileResult<()> {
        self.expanded_bytes += 1 + tokens.iter().map(|token| token.text.len().max(8)).sum::<usize>();
        if self.expanded_bytes > MAX_EXPANDED_BYTES {
            return Err(SyntaxError::ExpansionTooLarge { limit: MAX_EXPANDED_BYTES }.with_span(span));
        }
        Ok(())
    }
}

/// Joins `tokens` into source text, with one space wherever the source had whitespace.
pub fn format_tokens(tokens: &[CudaToken]) -> String {
    let format_token = |token: &CudaToken| format!("{}{}", if token.has_leading_space { " " } else { "" }, token.text);
    tokens.iter().map(format_token).collect::<String>().trim_start().to_owned()
}
