//! Parses declarators, parameters and types without a declared name.

use super::lookahead::NamePosition;
use super::{DeclarationContext, Parser, keywords};
use crate::cuda::error::CompileResult;
use crate::cuda::syntax::ExpectedSyntax;
use crate::cuda::syntax::ast::{
    AstDeclarator, AstParameter, AstType, DeclaratorName, Derivation, DerivationKind, FunctionSignature,
};
use crate::cuda::syntax::index::NameKind;

/// The construct that contains a declarator. Determines whether a name is required and how a following `(` is parsed.
#[derive(Clone, Copy, PartialEq)]
pub enum DeclaratorContext {
    /// A declaration: the name is required, and `(` may start an initializer.
    Declaration(DeclarationContext),
    /// A function parameter: the name is optional.
    Parameter,
    /// A type-id, as in a cast: the declarator is abstract.
    Type,
    /// The type after `new`: the declarator is abstract, and `(` starts the constructor's arguments.
    NewExpression,
}

impl Parser<'_> {
    /// Parses a type without a declared name, such as `const float*`.
    pub(super) fn parse_type(&mut self) -> CompileResult<AstType> {
        let specifiers = self.parse_type_specifiers()?;
        Ok(AstType { specifiers, declarator: self.parse_declarator(DeclaratorContext::Type)? })
    }

    /// Parses the type after `new`.
    pub(super) fn parse_allocated_type(&mut self) -> CompileResult<AstType> {
        let specifiers = self.parse_type_specifiers()?;
        Ok(AstType { specifiers, declarator: self.parse_declarator(DeclaratorContext::NewExpression)? })
    }

    pub(super) fn parse_declarator(&mut self, declarator_context: DeclaratorContext) -> CompileResult<AstDeclarator> {
        self.parse_child_node(|parser| {
            let mut derivations = parser.parse_pointer_operators()?;
            let start = parser.position;
            let inner = parser.parse_direct_declarator(declarator_context)?;
            let mut suffixes = Vec::new();
            while let Some(kind) = parser.parse_declarator_suffix(declarator_context, &inner)? {
                suffixes.push(Derivation { kind, span: parser.get_consumed_span(start) });
            }
            derivations.extend(suffixes.into_iter().rev());
            derivations.extend(inner.derivations);
            Ok(AstDeclarator { name: inner.name, derivations })
        })
    }

    fn parse_pointer_operators(&mut self) -> CompileResult<Vec<Derivation>> {
        let mut derivations = Vec::new();
        loop {
            let start = self.position;
            let kind = if self.consume_token("*") {
                DerivationKind::Pointer { qualifiers: self.parse_specifier_keywords() }
            } else if self.consume_token("&") || self.consume_token("&&") {
                DerivationKind::Reference
            } else if self.is_identifier(start) && self.peek_token_at(1) == "::" && self.peek_token_at(2) == "*" {
                self.set_position(start + 3);
                DerivationKind::MemberPointer
            } else {
                return Ok(derivations);
            };
            // C's `restrict` is not a keyword, so it may also be the declared name.
            if self.peek_token() == "restrict" && self.is_identifier(self.position + 1) {
                self.skip_token();
            }
            self.skip_attributes()?;
            derivations.push(Derivation { kind, span: self.get_consumed_span(start) });
        }
    }

    /// Parses the declared name, or the parenthesized declarator that contains the name.
    fn parse_direct_declarator(&mut self, declarator_context: DeclaratorContext) -> CompileResult<AstDeclarator> {
        let start = self.position;
        let is_declaration = matches!(declarator_context, DeclaratorContext::Declaration(_));
        if (is_declaration && self.peek_token() == "(") || self.is_nested_declarator_start(start) {
            return self.parse_bracket_contents("(", |parser| parser.parse_declarator(declarator_context));
        }
        let name = match declarator_context {
            DeclaratorContext::Declaration(_) if self.peek_token() == "[" => {
                let names = self.parse_bracketed_list("[", Self::expect_identifier)?;
                DeclaratorName::StructuredBinding { names, span: self.get_consumed_span(start) }
            }
            // An unnamed bit-field.
            DeclaratorContext::Declaration(DeclarationContext::Class) if self.peek_token() == ":" => {
                DeclaratorName::Abstract
            }
            DeclaratorContext::Declaration(_) => DeclaratorName::Named(Box::new(self.parse_name(NamePosition::Type)?)),
            DeclaratorContext::Parameter if self.is_identifier(start) => {
                DeclaratorName::Named(Box::new(self.parse_name(NamePosition::Member)?))
            }
            _ => DeclaratorName::Abstract,
        };
        Ok(AstDeclarator { name, derivations: Vec::new() })
    }

    /// Parses `[length]` or `(parameters)` after `inner`, if either follows.
    fn parse_declarator_suffix(
        &mut self,
        declarator_context: DeclaratorContext,
        inner: &AstDeclarator,
    ) -> CompileResult<Option<DerivationKind>> {
        self.skip_attributes()?;
        if self.peek_token() == "[" {
            let length = self.parse_bracket_contents("[", |parser| {
                if parser.peek_token() == "]" { Ok(None) } else { parser.parse_assignment().map(Some) }
            })?;
            return Ok(Some(DerivationKind::Array { length }));
        }
        let has_parameters = self.peek_token() == "("
            && match declarator_context {
                DeclaratorContext::Declaration(context) => {
                    !inner.derivations.is_empty() || self.is_parameter_list_start(self.position, context)
                }
                DeclaratorContext::Parameter | DeclaratorContext::Type => true,
                DeclaratorContext::NewExpression => false,
            };
        if !has_parameters {
            return Ok(None);
        }
        let mut signature = FunctionSignature { parameters: self.parse_parameters()?, ..FunctionSignature::default() };
        self.parse_in_new_scope(|parser| {
            parser.declare_parameters(&signature.parameters);
            parser.parse_signature_suffix(&mut signature)
        })?;
        Ok(Some(DerivationKind::Function(signature)))
    }

    /// Parses `(parameters)`. C's variadic `...` is dropped.
    pub(super) fn parse_parameters(&mut self) -> CompileResult<Vec<AstParameter>> {
        let parameters = self.parse_bracketed_list("(", |parser| {
            if parser.consume_token("...") { Ok(None) } else { parser.parse_parameter().map(Some) }
        })?;
        Ok(parameters.into_iter().flatten().collect())
    }

    pub(super) fn parse_parameter(&mut self) -> CompileResult<AstParameter> {
        if !self.is_at_name() && !self.is_at_attribute() && !keywords::is_specifier_start(self.peek_token()) {
            return Err(self.build_unexpected_token_error(ExpectedSyntax::Parameter));
        }
        let specifiers = self.parse_type_specifiers()?;
        let mut declarator = self.parse_declarator(DeclaratorContext::Parameter)?;
        let is_pack = self.consume_token("...");
        if is_pack {
            declarator.name = self.parse_direct_declarator(DeclaratorContext::Parameter)?.name;
        }
        let default_value = if self.consume_token("=") { Some(self.parse_initializer_clause()?) } else { None };
        Ok(AstParameter { specifiers, declarator, is_pack, default_value })
    }

    pub(super) fn declare_parameters(&mut self, parameters: &[AstParameter]) {
        for parameter in parameters {
            self.register_declarator_names(&parameter.declarator, NameKind::Value);
        }
    }

    /// Parses the qualifiers, exception specification and trailing return type after a function's parameters.
    pub(super) fn parse_signature_suffix(&mut self, signature: &mut FunctionSignature) -> CompileResult<()> {
        loop {
            self.skip_attributes()?;
            match self.peek_token() {
                "const" | "volatile" | "mutable" | "constexpr" => {
                    signature.qualifiers = signature.qualifiers.union(self.parse_specifier_keywords());
                }
                "&" | "&&" | "override" | "final" => self.skip_token(),
                "noexcept" | "throw" => {
                    self.skip_token();
                    if self.peek_token() == "(" {
                        self.skip_bracket_group("(")?;
                    }
                }
                "->" => {
                    self.skip_token();
                    signature.trailing_return_type = Some(Box::new(self.parse_type()?));
                }
                _ => return self.skip_requires_clause(),
            }
        }
    }

    pub(super) fn skip_requires_clause(&mut self) -> CompileResult<()> {
        let mut has_constraint = self.consume_token("requires");
        while has_constraint {
            if self.peek_token() == "(" {
                self.skip_bracket_group("(")?;
            } else {
                self.parse_name(NamePosition::Type)?;
            }
            has_constraint = self.consume_token("&&") || self.consume_token("||");
        }
        Ok(())
    }

    /// Adds the names that `declarator` introduces to the current scope.
    pub(super) fn register_declarator_names(&mut self, declarator: &AstDeclarator, kind: NameKind) {
        match &declarator.name {
            DeclaratorName::Abstract => {}
            DeclaratorName::Named(name) => self.declare_name(name.get_text(), kind),
            DeclaratorName::StructuredBinding { names, .. } => {
                for name in names {
                    self.declare_name(&name.text, kind);
                }
            }
        }
    }
}
