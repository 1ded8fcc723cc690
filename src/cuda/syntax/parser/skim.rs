//! The parser's skimming mode: finds the token range and the names of each top-level declaration, and skips the
//! contents of brackets. It accepts any tokens, so unused code may contain unsupported C++.

use std::ops::Range;
use std::rc::Rc;

use super::{Parser, keywords};
use crate::cuda::error::Span;
use crate::cuda::syntax::ast::ImportDeclaration;
use crate::cuda::syntax::index::{DeclaredName, LaunchReference, NameKind};
use crate::cuda::syntax::lexer::{CudaToken, TokenClass};

pub enum SkimmedItem<'a> {
    /// `namespace a::b {`. The `path` is empty for an unnamed namespace and for `extern "C" {`.
    OpenNamespace {
        path: Vec<&'a str>,
        is_inline: bool,
    },
    CloseNamespace,
    Import(Box<ImportDeclaration>),
    Declaration(SkimmedDeclaration<'a>),
}

#[derive(Default)]
pub struct SkimmedDeclaration<'a> {
    pub tokens: &'a [CudaToken],
    pub names: Vec<DeclaredName>,
    pub is_function_definition: bool,
    /// `a` and `b` in the definition `int a::b::name() { … }`.
    pub qualifier: Vec<&'a str>,
    pub launches: Vec<LaunchReference<'a>>,
}

/// The state accumulated from the tokens of one declaration that are outside brackets.
#[derive(Default)]
struct SkimState<'a> {
    declaration: SkimmedDeclaration<'a>,
    is_template: bool,
    /// Whether the declaration is a `typedef` or an alias declaration.
    declares_types: bool,
    has_parameters: bool,
    /// Whether the current token follows the `=` of a declarator.
    is_in_initializer: bool,
    /// Whether the current declarator's initializer is a lambda.
    is_in_lambda: bool,
    /// Whether the current token follows a function's `->` or an unclosed `(`.
    is_past_name: bool,
    /// Whether the current token follows the `:` of a constructor.
    is_in_member_initializers: bool,
}

pub fn skim_file(tokens: &[CudaToken]) -> Vec<SkimmedItem<'_>> {
    let mut parser = Parser::new(tokens, None, Span::BUILTIN);
    let mut items = Vec::new();
    while !parser.is_at_end() {
        items.extend(parser.skim_item());
    }
    items
}

impl<'a> Parser<'a> {
    /// Skims one top-level item, consuming at least one token. Returns `None` for `;` and for an `extern "C"` without a
    /// block.
    fn skim_item(&mut self) -> Option<SkimmedItem<'a>> {
        let start = self.position;
        match (self.peek_token(), self.peek_token_at(1)) {
            (";", _) => {
                self.skip_token();
                return None;
            }
            ("}", _) => {
                self.skip_token();
                return Some(SkimmedItem::CloseNamespace);
            }
            ("extern", "\"C\"" | "\"C++\"") => {
                self.set_position(start + 2);
                let opens_block = self.consume_token("{");
                return opens_block.then_some(SkimmedItem::OpenNamespace { path: Vec::new(), is_inline: false });
            }
            ("namespace", _) | ("inline", "namespace") if self.peek_token_at(2) != "=" => {
                if let Some(item) = self.skim_namespace_head() {
                    return Some(item);
                }
            }
            ("namespace" | "using", _) => {
                if let Ok(import) = self.parse_import() {
                    return Some(SkimmedItem::Import(Box::new(import)));
                }
            }
            _ => {}
        }
        self.set_position(start);
        Some(SkimmedItem::Declaration(self.skim_declaration()))
    }

    fn skim_namespace_head(&mut self) -> Option<SkimmedItem<'a>> {
        let is_inline = self.consume_token("inline");
        self.skip_token();
        let mut path = Vec::new();
        while self.is_identifier(self.position) {
            path.push(self.peek_token());
            self.skip_token();
            self.consume_token("::");
        }
        self.consume_token("{").then_some(SkimmedItem::OpenNamespace { path, is_inline })
    }

    fn skim_declaration(&mut self) -> SkimmedDeclaration<'a> {
        let start = self.position;
        let mut state = SkimState::default();
        let is_explicit_instantiation = (self.peek_token() == "template" && self.peek_token_at(1) != "<")
            || (self.peek_token() == "extern" && self.peek_token_at(1) == "template");
        while !self.is_at_end()
            && self.peek_token() != "}"
            && !state.declaration.is_function_definition
            && !self.consume_token(";")
        {
            self.skim_token(&mut state);
        }
        let mut declaration = state.declaration;
        if is_explicit_instantiation {
            declaration.names.clear();
        }
        if declaration.is_function_definition {
            declaration.names.drain(..declaration.names.len().saturating_sub(1));
        } else if !declaration.qualifier.is_empty() {
            // A qualified name redeclares a member of a class or a namespace, so it is not indexed.
            declaration.qualifier.clear();
            declaration.names.pop();
        }
        declaration.tokens = &self.tokens[start..self.position];
        declaration.launches = self.list_launches(start..self.position);
        declaration
    }

    /// Consumes one token, or one construct whose contents declare nothing at file scope.
    fn skim_token(&mut self, state: &mut SkimState<'a>) {
        let (word, previous) = (self.peek_token(), self.position.wrapping_sub(1));
        if state.is_in_initializer && keywords::is_specifier_start(word) && self.is_operand_end(previous) {
            // The `;` after the initializer is missing. The error is reported when the declaration is parsed.
            state.is_in_initializer = state.is_in_lambda;
        }
        let can_declare_name = !state.is_in_initializer && !state.is_past_name && !state.is_in_member_initializers;
        match word {
            "{" => return self.skim_braces(state),
            "template" if self.peek_token_at(1) == "<" => {
                state.is_template = true;
                self.skip_token();
                return self.skip_template_arguments();
            }
            "(" if can_declare_name && self.is_nested_declarator_start(self.position) => {
                let name =
                    (self.position + 1..).find(|index| !matches!(self.get_token_text(*index), "*" | "&" | "const"));
                if let Some(name) = name.filter(|name| self.is_identifier(*name)) {
                    state.add_name(self.tokens[name].text.clone(), false);
                }
            }
            "(" if !state.is_in_initializer => {
                state.has_parameters = true;
                state.is_past_name |= self.scan_brackets(self.position).is_none();
            }
            "[" => state.is_in_lambda |= state.is_in_initializer && self.get_token_text(previous) == "=",
            "=" => state.is_in_initializer = !state.is_past_name,
            "," => (state.is_in_initializer, state.is_in_lambda) = (false, false),
            "->" => state.is_past_name |= can_declare_name,
            ":" => state.is_in_member_initializers |= can_declare_name && state.has_parameters,
            "typedef" | "using" => state.declares_types = true,
            "struct" | "class" | "union" | "enum" if can_declare_name => return self.skim_tag_specifier(state),
            _ if word == "decltype" || keywords::is_attribute(word) => self.skip_token(),
            _ if self.is_identifier(self.position) || word == "operator" => {
                return self.skim_name(state, can_declare_name);
            }
            _ => {}
        }
        self.skip_token_or_brackets();
    }

    fn is_operand_end(&self, index: usize) -> bool {
        self.is_identifier(index)
            || self.has_token_class(index, TokenClass::Number)
            || matches!(self.get_token_text(index), ")" | "}")
    }

    /// Skips the current token. If it is an opening bracket, skips through the matching closing bracket.
    fn skip_token_or_brackets(&mut self) {
        let unmatched_end = if self.peek_token() == "{" { self.tokens.len() } else { self.position + 1 };
        self.set_position(self.scan_brackets(self.position).unwrap_or(unmatched_end));
    }

    /// Skips template arguments `<…>` that start at the current token.
    fn skip_template_arguments(&mut self) {
        if self.peek_token() == "<" {
            self.set_position(self.scan_template_arguments(self.position).unwrap_or(self.position));
        }
    }

    /// Skips `{…}`, which is a function's body or an initializer.
    fn skim_braces(&mut self, state: &mut SkimState<'a>) {
        let follows_brackets = matches!(self.get_token_text(self.position.wrapping_sub(1)), ")" | "}");
        let is_initializer = state.is_in_initializer || (state.is_in_member_initializers && !follows_brackets);
        state.declaration.is_function_definition = state.has_parameters && !is_initializer;
        let is_function_try_block = self.get_token_text(self.position.wrapping_sub(1)) == "try";
        self.skip_token_or_brackets();
        while is_function_try_block && self.consume_token("catch") {
            self.skip_token_or_brackets();
            self.skip_token_or_brackets();
        }
    }

    /// Skims a qualified name. Records it in `state` if `can_declare_name` is true and the next token can follow a
    /// declared name.
    fn skim_name(&mut self, state: &mut SkimState<'a>, can_declare_name: bool) {
        let mut qualifier = Vec::new();
        loop {
            let (start, text) = (self.position, self.peek_token());
            let Ok(name) = self.parse_unqualified_name() else { return self.set_position(start + 1) };
            self.skip_template_arguments();
            if self.peek_token() == "::"
                && (self.is_identifier(self.position + 1) || matches!(self.peek_token_at(1), "~" | "operator"))
            {
                self.skip_token();
                qualifier.push(text);
                continue;
            }
            let is_declared = match self.peek_token() {
                "(" => !self.is_nested_declarator_start(self.position),
                next => matches!(next, "=" | ";" | "[" | "," | "{" | "__attribute__" | "alignas"),
            };
            if can_declare_name && is_declared && !(state.has_parameters && matches!(text, "override" | "final")) {
                state.add_name(name.text, self.peek_token() == "(");
                state.declaration.qualifier = qualifier;
            }
            return;
        }
    }

    /// Skims a `struct`, `class`, `union` or `enum` specifier, with its body.
    fn skim_tag_specifier(&mut self, state: &mut SkimState<'a>) {
        let is_enum = self.peek_token() == "enum";
        while keywords::is_type_introducer(self.peek_token()) || self.is_at_attribute() {
            if keywords::is_attribute(self.peek_token()) {
                self.skip_token();
            }
            self.skip_token_or_brackets();
        }
        let name = self.consume_identifier();
        self.skip_template_arguments();
        self.consume_token("final");
        if let Some(name) = name.filter(|_| matches!(self.peek_token(), "{" | ":" | ";")) {
            state.declaration.names.push(DeclaredName { text: name.text, kind: NameKind::Type });
        }
        if self.peek_token() == ":" {
            while !matches!(self.peek_token(), "" | "{" | "}" | ";") {
                self.skip_token_or_brackets();
            }
        }
        if self.peek_token() != "{" {
            return;
        }
        let body_start = self.position;
        self.skip_token_or_brackets();
        let mut index = body_start + 1;
        while is_enum && index < self.position {
            if self.is_identifier(index) && matches!(self.get_token_text(index - 1), "{" | ",") {
                state
                    .declaration
                    .names
                    .push(DeclaredName { text: self.tokens[index].text.clone(), kind: NameKind::Value });
            }
            index = self.scan_brackets(index).unwrap_or(index + 1);
        }
    }

    /// Finds each `kernel<<<` and `kernel<arguments><<<` among the tokens of `range`.
    fn list_launches(&self, range: Range<usize>) -> Vec<LaunchReference<'a>> {
        let mut launches = Vec::new();
        for index in range.filter(|index| self.get_token_text(index + 1).starts_with('<') && self.is_identifier(*index))
        {
            let kernel = self.get_token_text(index);
            if self.is_launch_start(index + 1) {
                launches.push(LaunchReference { kernel_name: kernel, template_arguments: None });
            } else if self.get_token_text(index + 1) == "<"
                && let Some(end) = self.scan_template_arguments(index + 1)
                && self.is_launch_start(end)
            {
                launches.push(LaunchReference {
                    kernel_name: kernel,
                    template_arguments: Some(&self.tokens[index + 2..end - 1]),
                });
            }
        }
        launches
    }
}

impl SkimState<'_> {
    /// Records the name of a declarator. `has_parentheses` is whether `(` follows it.
    fn add_name(&mut self, text: Rc<str>, has_parentheses: bool) {
        let kind = if self.declares_types {
            NameKind::Type
        } else if self.is_template {
            NameKind::Template
        } else if has_parentheses {
            NameKind::Function
        } else {
            NameKind::Value
        };
        self.declaration.names.push(DeclaredName { text, kind });
    }
}
