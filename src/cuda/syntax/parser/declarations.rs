//! Parses declarations: variables, functions, aliases, imports and templates.

use super::declarators::DeclaratorContext;
use super::lookahead::NamePosition;
use super::{DeclarationContext, Parser};
use crate::cuda::error::CompileResult;
use crate::cuda::syntax::ExpectedSyntax;
use crate::cuda::syntax::ast::{
    AstDeclaration, AstDeclarationKind, AstDeclarator, AstExpr, DeclarationSpecifiers, FunctionBody,
    FunctionDefinition, ImportDeclaration, InitDeclarator, MemberInitializer, SimpleDeclaration, Specifier,
    TemplateParameter, TypeSpecifier,
};
use crate::cuda::syntax::index::NameKind;

impl Parser<'_> {
    pub(super) fn parse_declaration(&mut self, context: DeclarationContext) -> CompileResult<AstDeclaration> {
        let start = self.position;
        let kind = self.parse_child_node(|parser| match parser.peek_token() {
            "template" => parser.parse_template_declaration(context),
            "static_assert" => parser.parse_static_assert(),
            "using" if parser.peek_token_at(2) == "=" => parser.parse_alias(),
            "using" | "namespace" => Ok(AstDeclarationKind::Import(parser.parse_import()?)),
            _ => parser.parse_function_or_variable_declaration(context),
        })?;
        Ok(AstDeclaration { kind, span: self.get_consumed_span(start) })
    }

    fn parse_function_or_variable_declaration(
        &mut self,
        context: DeclarationContext,
    ) -> CompileResult<AstDeclarationKind> {
        let specifiers = self.parse_specifiers(context == DeclarationContext::Block)?;
        let needs_declarator = match specifiers.ty {
            Some(TypeSpecifier::Record(_) | TypeSpecifier::Enum(_) | TypeSpecifier::Elaborated { .. }) => false,
            _ => !specifiers.keywords.contains(Specifier::Friend),
        };
        if !needs_declarator && self.consume_token(";") {
            return Ok(AstDeclarationKind::Simple(SimpleDeclaration { specifiers, declarators: Vec::new() }));
        }
        let start = self.position;
        let declarator = self.parse_declarator(DeclaratorContext::Declaration(context))?;
        let has_body =
            matches!((self.peek_token(), self.peek_token_at(1)), ("{" | ":" | "try", _) | ("=", "default" | "delete"));
        if has_body && declarator.get_signature().is_some() {
            return Ok(AstDeclarationKind::Function(Box::new(self.parse_function_definition(specifiers, declarator)?)));
        }
        let first = self.parse_init_declarator(start, &specifiers, declarator, context)?;
        let declaration = self.parse_remaining_declarators(specifiers, first, context)?;
        self.expect_token(";")?;
        Ok(AstDeclarationKind::Simple(declaration))
    }

    /// Parses the variables of a `for` or a condition, up to but excluding the `;`, `:` or `)`.
    pub(super) fn parse_local_variables(&mut self) -> CompileResult<SimpleDeclaration> {
        let specifiers = self.parse_type_specifiers()?;
        let first = self.parse_next_declarator(&specifiers, DeclarationContext::Block)?;
        self.parse_remaining_declarators(specifiers, first, DeclarationContext::Block)
    }

    fn parse_remaining_declarators(
        &mut self,
        specifiers: DeclarationSpecifiers,
        first: InitDeclarator,
        context: DeclarationContext,
    ) -> CompileResult<SimpleDeclaration> {
        let mut declarators = vec![first];
        while self.consume_token(",") {
            declarators.push(self.parse_next_declarator(&specifiers, context)?);
        }
        Ok(SimpleDeclaration { specifiers, declarators })
    }

    fn parse_next_declarator(
        &mut self,
        specifiers: &DeclarationSpecifiers,
        context: DeclarationContext,
    ) -> CompileResult<InitDeclarator> {
        let start = self.position;
        let declarator = self.parse_declarator(DeclaratorContext::Declaration(context))?;
        self.parse_init_declarator(start, specifiers, declarator, context)
    }

    /// Declares the name of `declarator`, which starts at token `start`, and parses its bit width and initializer.
    fn parse_init_declarator(
        &mut self,
        start: usize,
        specifiers: &DeclarationSpecifiers,
        declarator: AstDeclarator,
        context: DeclarationContext,
    ) -> CompileResult<InitDeclarator> {
        if specifiers.keywords.contains(Specifier::Typedef) {
            self.register_declarator_names(&declarator, NameKind::Type);
        } else if declarator.get_signature().is_none() {
            self.register_declarator_names(&declarator, NameKind::Value);
        }
        let mut bit_width = None;
        if context == DeclarationContext::Class && self.consume_token(":") {
            bit_width = Some(self.parse_child_node(|parser| parser.parse_binary_expression(0))?);
        }
        let initializer = self.parse_initializer()?;
        Ok(InitDeclarator { declarator, bit_width, initializer, span: self.get_consumed_span(start) })
    }

    /// Parses an optional initializer: `= value`, `(arguments)` or `{arguments}`.
    pub(super) fn parse_initializer(&mut self) -> CompileResult<Option<AstExpr>> {
        if self.consume_token("=") {
            return self.parse_initializer_clause().map(Some);
        }
        if matches!(self.peek_token(), "(" | "{") {
            return Ok(Some(self.parse_constructor_arguments()?.into()));
        }
        Ok(None)
    }

    /// Parses the rest of a function definition after its `declarator`.
    fn parse_function_definition(
        &mut self,
        specifiers: DeclarationSpecifiers,
        declarator: AstDeclarator,
    ) -> CompileResult<FunctionDefinition> {
        let mut member_initializers = Vec::new();
        let body = self.parse_in_new_scope(|parser| {
            if parser.consume_token("=") {
                let body =
                    if parser.peek_token() == "default" { FunctionBody::Defaulted } else { FunctionBody::Deleted };
                parser.skip_token();
                parser.expect_token(";")?;
                return Ok(body);
            }
            if let Some(signature) = declarator.get_signature() {
                parser.declare_parameters(&signature.parameters);
            }
            if parser.peek_token() == "try" {
                return parser.parse_function_try_block().map(FunctionBody::Block);
            }
            let mut has_initializer = parser.consume_token(":");
            while has_initializer {
                let name = parser.parse_name(NamePosition::Type)?;
                member_initializers.push(MemberInitializer { name, arguments: parser.parse_constructor_arguments()? });
                has_initializer = parser.consume_token(",");
            }
            parser.parse_block().map(FunctionBody::Block)
        })?;
        Ok(FunctionDefinition { specifiers, declarator, member_initializers, body })
    }

    fn parse_alias(&mut self) -> CompileResult<AstDeclarationKind> {
        self.expect_token("using")?;
        let name = self.expect_identifier()?;
        self.expect_token("=")?;
        let ty = self.parse_type()?;
        self.expect_token(";")?;
        self.declare_name(&name.text, NameKind::Type);
        Ok(AstDeclarationKind::Alias { name, ty })
    }

    pub(super) fn parse_import(&mut self) -> CompileResult<ImportDeclaration> {
        let import = if self.consume_token("namespace") {
            let alias = self.expect_identifier()?;
            self.expect_token("=")?;
            ImportDeclaration::NamespaceAlias { alias, path: self.parse_name(NamePosition::Type)? }
        } else {
            self.expect_token("using")?;
            if self.consume_token("namespace") {
                ImportDeclaration::Namespace { path: self.parse_name(NamePosition::Type)? }
            } else {
                self.consume_token("typename");
                ImportDeclaration::Name { name: self.parse_name(NamePosition::Type)? }
            }
        };
        self.expect_token(";")?;
        Ok(import)
    }

    fn parse_static_assert(&mut self) -> CompileResult<AstDeclarationKind> {
        self.expect_token("static_assert")?;
        let kind = self.parse_bracket_contents("(", |parser| {
            let condition = parser.parse_assignment()?;
            let mut message = None;
            if parser.consume_token(",") {
                message = parser.tokens.get(parser.position).map(|token| token.text.clone());
                parser.parse_assignment()?;
            }
            Ok(AstDeclarationKind::StaticAssert { condition, message })
        })?;
        self.expect_token(";")?;
        Ok(kind)
    }

    fn parse_template_declaration(&mut self, context: DeclarationContext) -> CompileResult<AstDeclarationKind> {
        self.expect_token("template")?;
        let (parameters, declaration, declared_names) = self.parse_in_new_scope(|parser| {
            let parameters = parser.parse_template_parameters()?;
            parser.skip_requires_clause()?;
            parser.parse_in_new_scope(|parser| {
                let declaration = Box::new(parser.parse_declaration(context)?);
                Ok((parameters, declaration, parser.scopes.last().cloned().unwrap_or_default()))
            })
        })?;
        // The template's name belongs to the scope outside its parameters.
        for (name, kind) in declared_names {
            self.declare_name(&name, if kind == NameKind::Type { kind } else { NameKind::Template });
        }
        Ok(AstDeclarationKind::Template { parameters, declaration })
    }

    /// Parses `<parameters>`, and declares them in the current scope.
    pub(super) fn parse_template_parameters(&mut self) -> CompileResult<Vec<TemplateParameter>> {
        self.parse_angle_bracket_list(Self::parse_template_parameter)
    }

    fn parse_template_parameter(&mut self) -> CompileResult<TemplateParameter> {
        if self.consume_token("template") {
            self.parse_in_new_scope(Self::parse_template_parameters)?;
            if !matches!(self.peek_token(), "typename" | "class") {
                return Err(self.build_unexpected_token_error(ExpectedSyntax::Token("class")));
            }
        }
        // `typename T::size_type N` is a non-type template parameter.
        let starts_dependent_type =
            self.is_identifier(self.position + 1) && matches!(self.peek_token_at(2), "::" | "<");
        if !matches!(self.peek_token(), "typename" | "class") || starts_dependent_type {
            let parameter = self.parse_parameter()?;
            self.register_declarator_names(&parameter.declarator, NameKind::Value);
            return Ok(TemplateParameter::Value(parameter));
        }
        self.skip_token();
        let is_pack = self.consume_token("...");
        let name = self.consume_identifier();
        let default_type = if self.consume_token("=") { Some(self.parse_type()?) } else { None };
        if let Some(name) = &name {
            self.declare_name(&name.text, NameKind::Type);
        }
        Ok(TemplateParameter::Type { name, is_pack, default_type })
    }
}
