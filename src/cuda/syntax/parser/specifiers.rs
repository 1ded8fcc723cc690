//! Parses the specifiers that start a declaration or a type.

use super::lookahead::NamePosition;
use super::{Parser, keywords};
use crate::cuda::error::CompileResult;
use crate::cuda::ir::types::CScalar;
use crate::cuda::syntax::ast::{AstAttributes, DeclarationSpecifiers, Specifier, SpecifierSet, TypeSpecifier};
use crate::cuda::syntax::{ExpectedSyntax, SyntaxError};

/// Returns the fundamental type that `type_keywords` specify, such as `unsigned long long`.
fn combine_fundamental_type(type_keywords: &[&str]) -> TypeSpecifier {
    let has_keyword = |word| type_keywords.contains(&word);
    let select_signedness = |signed, unsigned| if has_keyword("unsigned") { unsigned } else { signed };
    if has_keyword("void") {
        return TypeSpecifier::Void;
    }
    TypeSpecifier::Scalar(if has_keyword("bool") {
        CScalar::Bool
    } else if has_keyword("float") {
        CScalar::F32
    } else if has_keyword("double") {
        CScalar::F64
    } else if has_keyword("char") {
        select_signedness(CScalar::I8, CScalar::U8)
    } else if has_keyword("short") {
        select_signedness(CScalar::I16, CScalar::U16)
    } else if has_keyword("long") {
        select_signedness(CScalar::I64, CScalar::U64)
    } else {
        select_signedness(CScalar::I32, CScalar::U32)
    })
}

/// Returns whether the keywords `first` and `second` may both be part of one fundamental type.
fn can_combine_type_keywords(first: &str, second: &str) -> bool {
    let is_ordered_pair = |pair| {
        matches!(
            pair,
            ("signed" | "unsigned", "char" | "short" | "int" | "long")
                | ("short" | "long", "int")
                | ("long", "long" | "double")
        )
    };
    is_ordered_pair((first, second)) || is_ordered_pair((second, first))
}

impl Parser<'_> {
    /// Parses specifiers that must include a type.
    pub(super) fn parse_type_specifiers(&mut self) -> CompileResult<DeclarationSpecifiers> {
        let specifiers = self.parse_specifiers(true)?;
        if specifiers.ty.is_none() {
            return Err(self.build_unexpected_token_error(ExpectedSyntax::Type));
        }
        Ok(specifiers)
    }

    /// Parses specifiers. Unless `is_type_required`, they end before the name of a constructor or a destructor.
    pub(super) fn parse_specifiers(&mut self, is_type_required: bool) -> CompileResult<DeclarationSpecifiers> {
        let start = self.position;
        let (mut keywords, mut attributes) = (SpecifierSet::default(), AstAttributes::default());
        let (mut ty, mut type_span, mut fundamental_keywords) = (None, self.get_current_span(), Vec::<&str>::new());
        loop {
            keywords = keywords.union(self.parse_specifier_keywords());
            let word = self.peek_token();
            if self.is_at_attribute() {
                self.parse_attributes(&mut attributes)?;
            } else if matches!(ty, Some(TypeSpecifier::Record(_) | TypeSpecifier::Enum(_)))
                && (keywords::is_specifier_start(word) || word == "template")
            {
                return Err(SyntaxError::MissingSemicolon.with_span(type_span));
            } else if keywords::is_fundamental_type(word) {
                let is_compatible = fundamental_keywords.iter().all(|earlier| can_combine_type_keywords(earlier, word));
                if ty.is_some() || !is_compatible || fundamental_keywords.len() == 4 {
                    return Err(SyntaxError::ConflictingTypeSpecifier { specifier: word.to_owned() }
                        .with_span(self.get_current_span()));
                }
                fundamental_keywords.push(word);
                self.skip_token();
            } else if ty.is_none() && fundamental_keywords.is_empty() && self.is_at_type_specifier(is_type_required) {
                ty = Some(self.parse_child_node(Self::parse_type_specifier)?);
                type_span = self.get_previous_span();
            } else {
                break;
            }
        }
        if !fundamental_keywords.is_empty() {
            ty = Some(combine_fundamental_type(&fundamental_keywords));
        }
        Ok(DeclarationSpecifiers { ty, keywords, attributes, span: self.get_consumed_span(start) })
    }

    /// Parses any keywords such as `static`, `const` and `__device__`.
    pub(super) fn parse_specifier_keywords(&mut self) -> SpecifierSet {
        let mut specifiers = SpecifierSet::default();
        while let Some(specifier) = keywords::find_specifier(self.peek_token()) {
            specifiers.insert(specifier);
            self.skip_token();
            if specifier == Specifier::Extern && self.is_string_literal(self.position) {
                self.skip_token();
            }
        }
        specifiers
    }

    fn is_at_type_specifier(&self, is_type_required: bool) -> bool {
        if keywords::is_type_introducer(self.peek_token()) || matches!(self.peek_token(), "auto" | "decltype") {
            return true;
        }
        let Some((end, _)) = self.scan_name(self.position) else { return false };
        let is_declarator_name = match self.get_token_text(end) {
            "(" => !self.is_nested_declarator_start(end),
            next => next == "::",
        };
        is_type_required || !is_declarator_name
    }

    fn parse_type_specifier(&mut self) -> CompileResult<TypeSpecifier> {
        if let Some(keyword) = keywords::find_record_keyword(self.peek_token()) {
            return self.parse_record(keyword);
        }
        if self.peek_token() == "enum" {
            return self.parse_enum();
        }
        if self.consume_token("auto") {
            return Ok(TypeSpecifier::Auto);
        }
        if self.consume_token("decltype") {
            return self.parse_bracket_contents("(", |parser| {
                if parser.consume_token("auto") {
                    return Ok(TypeSpecifier::Auto);
                }
                Ok(TypeSpecifier::Decltype(Box::new(parser.parse_expression()?)))
            });
        }
        self.consume_token("typename");
        Ok(TypeSpecifier::Named(Box::new(self.parse_name(NamePosition::Type)?)))
    }
}
