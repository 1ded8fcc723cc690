//! Resolves grammar ambiguities without consuming tokens: declaration or expression, cast or parenthesized expression,
//! template arguments or comparison.
//!
//! A declared name is disambiguated by its [`NameKind`], and an undeclared name, such as `std::vector`, by the
//! following tokens. Each `scan_` function takes a token index and returns the index after the construct that starts
//! there.

use super::{DeclarationContext, Parser, keywords};
use crate::cuda::syntax::index::NameKind;
use crate::cuda::syntax::lexer::TokenClass;
use crate::cuda::syntax::namespaces::NamespaceQualifier;

/// Maximum number of tokens, outside nested brackets, that are searched for the `>` of a template argument list.
const MAX_TEMPLATE_LOOKAHEAD: usize = 256;

/// The grammatical position of a name.
#[derive(Clone, Copy, PartialEq)]
pub enum NamePosition {
    Type,
    Expression,
    /// After `.` or `->`.
    Member,
}

/// The result of scanning tokens that may form a type.
#[derive(Clone, Copy)]
struct TypeScanResult {
    end_index: usize,
    /// `false` if the tokens are only an undeclared name, which may be a value.
    is_known_type: bool,
}

impl Parser<'_> {
    pub(super) fn classify_name(&self, qualifier: &NamespaceQualifier, name: &str) -> NameKind {
        let local_kind = self.scopes.iter().rev().find_map(|scope| scope.get(name));
        match (local_kind, self.declaration_index) {
            (Some(kind), _) if qualifier.is_empty() => *kind,
            (_, Some(index)) => index.classify_name(name, qualifier, self.namespace),
            (_, None) => NameKind::Undeclared,
        }
    }

    /// Scans the `<…>` at `opening_index`. If the closing token (`>>` or `>>>`) has unused `>` characters, returns the
    /// index of that token.
    pub(super) fn scan_template_arguments(&self, opening_index: usize) -> Option<usize> {
        let (mut index, mut depth) = (opening_index + 1, 1usize);
        for _ in 0..MAX_TEMPLATE_LOOKAHEAD {
            match self.get_token_text(index) {
                "(" | "[" | "{" => index = self.scan_brackets(index)? - 1,
                "" | ";" | ")" | "]" | "}" | "<<<" => return None,
                "<" if self.has_token_class(index - 1, TokenClass::Identifier) => {
                    let kind = self.classify_name(&NamespaceQualifier::default(), self.get_token_text(index - 1));
                    depth += usize::from(kind != NameKind::Value || self.get_token_text(index - 2) == "::");
                }
                angles @ (">" | ">>" | ">>>") if angles.len() >= depth => {
                    return Some(index + usize::from(angles.len() == depth));
                }
                angles @ (">" | ">>" | ">>>") => depth -= angles.len(),
                _ => {}
            }
            index += 1;
        }
        None
    }

    /// Returns whether the token at `opening_index`, which follows a name of `kind`, starts template arguments.
    pub(super) fn is_template_arguments_start(
        &self,
        opening_index: usize,
        kind: NameKind,
        position: NamePosition,
    ) -> bool {
        if self.get_token_text(opening_index) != "<" || kind == NameKind::Value {
            return false;
        }
        if matches!(kind, NameKind::Type | NameKind::Template) {
            return true;
        }
        let Some(end) = self.scan_template_arguments(opening_index) else { return false };
        let next = self.get_token_text(end);
        match position {
            NamePosition::Type => true,
            NamePosition::Member => {
                let has_one_token = end == opening_index + 3;
                let starts_with_type = keywords::is_fundamental_type(self.get_token_text(opening_index + 1))
                    || self.classify_name(&NamespaceQualifier::default(), self.get_token_text(opening_index + 1))
                        == NameKind::Type;
                let is_called_without_arguments = self.get_token_text(end + 1) == ")";
                next == "("
                    && (has_one_token || is_called_without_arguments || starts_with_type)
                    && !self.has_condition_operator(opening_index, end)
            }
            NamePosition::Expression => {
                let can_follow =
                    matches!(next, "" | "(" | ")" | "{" | "}" | "::" | "<<<" | "<<" | "," | ";" | "?" | "||")
                        || matches!(next, "&&" | "==" | "!=")
                        || (next.starts_with('>') && self.is_in_template_arguments);
                can_follow && !self.has_condition_operator(opening_index, end)
            }
        }
    }

    /// Returns whether the tokens `start..end` contain an operator that is more likely in a condition than in a
    /// template argument.
    fn has_condition_operator(&self, start: usize, end: usize) -> bool {
        let mut index = start;
        while index < end {
            if matches!(
                self.get_token_text(index),
                "&&" | "||" | "?" | "==" | "!=" | "|" | "^" | "." | "->" | "and" | "or"
            ) {
                return true;
            }
            index = self.scan_brackets(index).unwrap_or(index + 1);
        }
        false
    }

    /// Scans a qualified name in type position, and classifies its last segment. Stops before the `::` of `::~`,
    /// `::operator` and `::*`.
    pub(super) fn scan_name(&self, start: usize) -> Option<(usize, NameKind)> {
        let mut qualifier =
            NamespaceQualifier { segments: Vec::new(), is_absolute: self.get_token_text(start) == "::" };
        let mut index = start + usize::from(qualifier.is_absolute);
        loop {
            if !self.is_identifier(index) {
                return None;
            }
            let text = self.get_token_text(index);
            let kind = self.classify_name(&qualifier, text);
            index += 1;
            if self.is_template_arguments_start(index, kind, NamePosition::Type) {
                index = self.scan_template_arguments(index).unwrap_or(index);
            }
            let next_segment = index + 1 + usize::from(self.get_token_text(index + 1) == "template");
            if self.get_token_text(index) != "::" || !self.is_identifier(next_segment) {
                return Some((index, kind));
            }
            qualifier.segments.push(text);
            index = next_segment;
        }
    }

    /// Scans the specifiers of a type, such as `const unsigned int`.
    fn scan_type_specifiers(&self, start: usize) -> Option<TypeScanResult> {
        let (mut end, mut has_type, mut is_known_type) = (start, false, false);
        loop {
            let word = self.get_token_text(end);
            if keywords::is_specifier_start(word) {
                let has_arguments = word == "decltype" || keywords::is_attribute(word);
                has_type |= keywords::is_fundamental_type(word) || matches!(word, "auto" | "decltype");
                end = if has_arguments { self.scan_brackets(end + 1)? } else { end + 1 };
                is_known_type = true;
            } else if !has_type && let Some((name_end, kind)) = self.scan_name(end) {
                if !is_known_type && !matches!(kind, NameKind::Type | NameKind::Undeclared) {
                    return None;
                }
                (end, has_type, is_known_type) = (name_end, true, is_known_type || kind == NameKind::Type);
            } else {
                return (end > start).then_some(TypeScanResult { end_index: end, is_known_type });
            }
        }
    }

    fn scan_pointer_operators(&self, mut index: usize) -> usize {
        while matches!(self.get_token_text(index), "*" | "&" | "&&" | "const" | "volatile") {
            index += 1;
        }
        index
    }

    /// Returns whether `(*name)` or `(&name)` starts at `index`, followed by `[`, `(` or `=`. The name is optional.
    pub(super) fn is_nested_declarator_start(&self, index: usize) -> bool {
        if self.get_token_text(index) != "(" {
            return false;
        }
        let is_member_pointer = self.get_token_text(index + 2) == "::" && self.get_token_text(index + 3) == "*";
        let has_operator = is_member_pointer || matches!(self.get_token_text(index + 1), "*" | "&");
        has_operator && self.scan_brackets(index).is_some_and(|end| matches!(self.get_token_text(end), "[" | "(" | "="))
    }

    /// Scans a type without a declared name, such as `const float (*)[4]`.
    fn scan_type(&self, start: usize) -> Option<TypeScanResult> {
        let specifiers = self.scan_type_specifiers(start)?;
        let mut end = self.scan_pointer_operators(specifiers.end_index);
        let mut is_known_type = specifiers.is_known_type || end > specifiers.end_index;
        if self.is_nested_declarator_start(end) && self.get_token_text(self.scan_pointer_operators(end + 1)) == ")" {
            end = self.scan_brackets(self.scan_brackets(end)?)?;
            is_known_type = true;
        }
        while is_known_type && self.get_token_text(end) == "[" {
            end = self.scan_brackets(end)?;
        }
        Some(TypeScanResult { end_index: end, is_known_type })
    }

    /// Returns whether the current token is the `(` of `(type)`. An undeclared name is treated as a type only if an
    /// operand follows.
    pub(super) fn is_at_parenthesized_type(&self) -> bool {
        if self.peek_token() != "(" {
            return false;
        }
        let Some(TypeScanResult { end_index: end, is_known_type }) = self.scan_type(self.position + 1) else {
            return false;
        };
        let next = self.tokens.get(end + 1).filter(|token| !token.is_line_start);
        let precedes_operand = next.is_some_and(|token| match token.class {
            TokenClass::Punctuator => matches!(&*token.text, "{" | "~" | "!"),
            _ => keywords::normalize_operator(&token.text) == &*token.text,
        });
        self.get_token_text(end) == ")" && (is_known_type || precedes_operand)
    }

    /// Returns whether the template argument at the current token is a type. A bare undeclared name is treated as a
    /// type.
    pub(super) fn is_at_type_argument(&self) -> bool {
        let Some(TypeScanResult { end_index: mut end, is_known_type }) = self.scan_type(self.position) else {
            return false;
        };
        if self.get_token_text(end) == "("
            && is_known_type
            && self.is_parameter_list_start(end, DeclarationContext::File)
        {
            end = self.scan_brackets(end).unwrap_or(end);
        }
        matches!(self.get_token_text(end), "," | ">" | ">>" | ">>>" | "...")
    }

    /// Returns whether the `(` at `opening_index`, after a declarator's name, starts parameters rather than an
    /// initializer.
    pub(super) fn is_parameter_list_start(&self, opening_index: usize, context: DeclarationContext) -> bool {
        let has_body = self.scan_brackets(opening_index).is_none_or(|end| self.get_token_text(end) == "{");
        if context == DeclarationContext::Class
            || (context == DeclarationContext::File && has_body)
            || matches!(self.get_token_text(opening_index + 1), ")" | "...")
            || self.is_standard_attribute_start(opening_index + 1)
        {
            return true;
        }
        let Some(TypeScanResult { end_index: end, is_known_type }) = self.scan_type_specifiers(opening_index + 1)
        else {
            return false;
        };
        match self.get_token_text(end) {
            "(" | "{" => self.is_nested_declarator_start(end),
            _ if is_known_type || self.is_identifier(end) => true,
            next => context == DeclarationContext::File && matches!(next, "*" | "&" | "&&" | "," | ")"),
        }
    }

    /// Returns whether the statement at the current token is a declaration.
    pub(super) fn is_at_declaration(&self) -> bool {
        if matches!(self.peek_token(), "using" | "namespace" | "static_assert" | "template") {
            return true;
        }
        let Some(TypeScanResult { end_index: end, is_known_type }) = self.scan_type_specifiers(self.position) else {
            // No expression has two adjacent names, so the first is reported as an unknown type.
            let next = self.tokens.get(self.position + 1).filter(|token| !token.is_line_start);
            return self.is_identifier(self.position) && next.is_some() && self.is_identifier(self.position + 1);
        };
        if keywords::is_specifier_start(self.peek_token()) && !keywords::is_fundamental_type(self.peek_token()) {
            return true;
        }
        match self.get_token_text(end) {
            "(" => self.is_nested_declarator_start(end) && (is_known_type || self.is_identifier(end + 2)),
            "{" | "::" => false,
            _ if is_known_type || self.is_identifier(end) => true,
            _ => {
                let name = self.scan_pointer_operators(end);
                self.is_identifier(name)
                    && matches!(self.get_token_text(name + 1), "=" | ";" | "," | "[" | "(" | "{" | ":")
            }
        }
    }

    /// Returns whether the condition at the current token declares a variable.
    pub(super) fn is_at_condition_declaration(&self) -> bool {
        let Some(TypeScanResult { end_index: end, is_known_type }) = self.scan_type_specifiers(self.position) else {
            return false;
        };
        let name = self.scan_pointer_operators(end);
        if is_known_type {
            return self.is_identifier(name) || self.get_token_text(name) == "[";
        }
        self.is_identifier(name) && matches!(self.get_token_text(name + 1), "=" | "{")
    }
}
