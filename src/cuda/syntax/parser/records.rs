//! Parses `struct`, `class`, `union` and `enum` specifiers.

use super::lookahead::NamePosition;
use super::{DeclarationContext, Parser};
use crate::cuda::error::CompileResult;
use crate::cuda::syntax::ExpectedSyntax;
use crate::cuda::syntax::ast::{
    AccessSpecifier, AstAttributes, BaseClass, EnumDefinition, Enumerator, MemberDeclaration, QualifiedName,
    RecordDefinition, RecordKeyword, TypeSpecifier,
};
use crate::cuda::syntax::index::NameKind;

impl Parser<'_> {
    /// Parses a record's specifier. The current token is its `keyword`.
    pub(super) fn parse_record(&mut self, keyword: RecordKeyword) -> CompileResult<TypeSpecifier> {
        let start = self.position;
        let mut attributes = AstAttributes { is_packed: self.tokens[start].is_under_pragma_pack, ..Default::default() };
        self.skip_token();
        self.parse_attributes(&mut attributes)?;
        let name = self.parse_tag_name()?;
        if matches!(self.peek_token_at(1), "{" | ":") {
            self.consume_token("final");
        }
        if !matches!(self.peek_token(), "{" | ":") {
            let name = name.ok_or_else(|| self.build_unexpected_token_error(ExpectedSyntax::Name))?;
            return Ok(TypeSpecifier::Elaborated { keyword, name: Box::new(name) });
        }
        self.declare_tag_name(name.as_ref());
        let access = if keyword == RecordKeyword::Class { AccessSpecifier::Private } else { AccessSpecifier::Public };
        let mut bases = Vec::new();
        let mut has_base = self.consume_token(":");
        while has_base {
            bases.push(self.parse_base_class(access)?);
            has_base = self.consume_token(",");
        }
        let members = self
            .parse_in_new_scope(|parser| parser.parse_bracket_contents("{", |parser| parser.parse_members(access)))?;
        let span = self.get_consumed_span(start);
        if self.peek_token() == "__attribute__" {
            self.parse_attributes(&mut attributes)?;
        }
        Ok(TypeSpecifier::Record(Box::new(RecordDefinition { keyword, name, attributes, bases, members, span })))
    }

    /// Parses the optional name after `struct` or `enum`.
    fn parse_tag_name(&mut self) -> CompileResult<Option<QualifiedName>> {
        if self.is_at_name() { self.parse_name(NamePosition::Type).map(Some) } else { Ok(None) }
    }

    fn declare_tag_name(&mut self, name: Option<&QualifiedName>) {
        if let Some(name) = name {
            self.declare_name(name.get_text(), NameKind::Type);
        }
    }

    fn consume_access_specifier(&mut self) -> Option<AccessSpecifier> {
        let access = match self.peek_token() {
            "public" => AccessSpecifier::Public,
            "protected" => AccessSpecifier::Protected,
            "private" => AccessSpecifier::Private,
            _ => return None,
        };
        self.skip_token();
        Some(access)
    }

    fn parse_base_class(&mut self, default_access: AccessSpecifier) -> CompileResult<BaseClass> {
        let mut is_virtual = self.consume_token("virtual");
        let access = self.consume_access_specifier().unwrap_or(default_access);
        is_virtual |= self.consume_token("virtual");
        let name = self.parse_name(NamePosition::Type)?;
        self.consume_token("...");
        Ok(BaseClass { access, is_virtual, name })
    }

    fn parse_members(&mut self, mut access: AccessSpecifier) -> CompileResult<Vec<MemberDeclaration>> {
        let mut members = Vec::new();
        while self.peek_token() != "}" && !self.is_at_end() {
            if let Some(new_access) = self.consume_access_specifier() {
                self.expect_token(":")?;
                access = new_access;
            } else if !self.consume_token(";") {
                members.push(MemberDeclaration {
                    access,
                    declaration: self.parse_declaration(DeclarationContext::Class)?,
                });
            }
        }
        Ok(members)
    }

    pub(super) fn parse_enum(&mut self) -> CompileResult<TypeSpecifier> {
        self.expect_token("enum")?;
        let is_scoped = self.consume_token("class") || self.consume_token("struct");
        self.skip_attributes()?;
        let name = self.parse_tag_name()?;
        self.declare_tag_name(name.as_ref());
        let underlying_type = if self.consume_token(":") { Some(self.parse_type_specifiers()?) } else { None };
        let mut enumerators = None;
        if self.peek_token() == "{" || name.is_none() {
            let parse_body = |parser: &mut Self| parser.parse_bracketed_list("{", Self::parse_enumerator);
            enumerators = Some(if is_scoped { self.parse_in_new_scope(parse_body)? } else { parse_body(self)? });
        }
        Ok(TypeSpecifier::Enum(Box::new(EnumDefinition { is_scoped, name, underlying_type, enumerators })))
    }

    fn parse_enumerator(&mut self) -> CompileResult<Enumerator> {
        let name = self.expect_identifier()?;
        self.skip_attributes()?;
        let value = if self.consume_token("=") { Some(self.parse_assignment()?) } else { None };
        self.declare_name(&name.text, NameKind::Value);
        Ok(Enumerator { name, value })
    }
}
