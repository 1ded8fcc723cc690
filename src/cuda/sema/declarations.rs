//! Checks declarations of variables and type names, at block scope and at file scope.

use super::types::{self, Declarator};
use super::{SemanticError, Symbol, TypeChecker, UnsupportedConstruct, conversions, initializers, operators};
use crate::cuda::error::{CompileResult, Span};
use crate::cuda::evaluate;
use crate::cuda::ir::types::CType;
use crate::cuda::ir::{
    ExecutionSpace, Expr, ExprKind, GlobalVariable, LocalId, LocalVariable, MemorySpace, Statement, StatementKind,
};
use crate::cuda::syntax::ast::{
    AstDeclaration, AstDeclarationKind, SimpleDeclaration, Specifier, SpecifierSet, TypeSpecifier,
};

/// Maximum size of a local variable (CUDA's limit) and of a global variable with an initializer.
const MAX_LOCAL_BYTES: u32 = 512 << 10;

/// Returns whether `node` is a function prototype or the forward declaration of a type.
pub fn is_prototype(node: &AstDeclaration) -> bool {
    let AstDeclarationKind::Simple(SimpleDeclaration { specifiers, declarators }) = &node.kind else { return false };
    match (declarators.first(), &specifiers.ty) {
        (Some(first), _) => {
            first.declarator.get_signature().is_some() && !specifiers.keywords.contains(Specifier::Typedef)
        }
        (None, Some(TypeSpecifier::Enum(definition))) => definition.enumerators.is_none(),
        (None, ty) => matches!(ty, Some(TypeSpecifier::Elaborated { .. })),
    }
}

/// Replaces `auto` in `declared_type` (such as `auto` or `auto*`) with the type deduced from `initializer_type`.
pub fn deduce_auto_type(declared_type: &CType, initializer_type: &CType) -> CType {
    match (declared_type, initializer_type) {
        (CType::Placeholder(_), _) => initializer_type.clone(),
        (
            CType::Pointer(declared_type, declared_qualifiers),
            CType::Pointer(initializer_type, initializer_qualifiers),
        ) if matches!(**declared_type, CType::Placeholder(_)) => CType::Pointer(
            initializer_type.clone(),
            if initializer_qualifiers.is_const { *initializer_qualifiers } else { *declared_qualifiers },
        ),
        _ => declared_type.clone(),
    }
}

/// Returns the memory space that a declaration's `keywords` select.
fn get_declared_memory_space(keywords: SpecifierSet) -> Option<MemorySpace> {
    if keywords.contains(Specifier::Shared) {
        Some(if keywords.contains(Specifier::Extern) { MemorySpace::DynamicShared } else { MemorySpace::Shared })
    } else if keywords.contains(Specifier::Constant) {
        Some(MemorySpace::Constant)
    } else if keywords.contains(Specifier::Device) || keywords.contains(Specifier::Managed) {
        Some(MemorySpace::Device)
    } else {
        None
    }
}

impl TypeChecker<'_> {
    /// Checks `node`, and appends the IR of its local variables to `statements`.
    pub(super) fn check_declaration(
        &mut self,
        node: &AstDeclaration,
        statements: &mut Vec<Statement>,
    ) -> CompileResult<()> {
        match &node.kind {
            AstDeclarationKind::Simple(typedef) if typedef.specifiers.keywords.contains(Specifier::Typedef) => {
                self.check_typedef(typedef)?
            }
            AstDeclarationKind::Simple(SimpleDeclaration { specifiers, declarators }) => {
                let base = self.check_specifiers(specifiers)?;
                for item in declarators {
                    let declarator = Declarator {
                        initializer: item.initializer.as_ref(),
                        ..self.apply_declarator(base.clone(), &item.declarator)?
                    };
                    let kind = self.declare_variable(specifiers.keywords, declarator)?;
                    statements.extend(kind.map(|kind| Statement { kind, span: node.span }));
                }
            }
            AstDeclarationKind::Alias { name, ty } => {
                let aliased = self.check_type(ty)?;
                self.bind_symbol(&name.text, Symbol::Type(aliased.ty));
            }
            AstDeclarationKind::Import(declaration) => {
                let import = self.index.namespaces.resolve_import(declaration, self.get_lookup_scope());
                self.context.local_imports.extend(import);
            }
            AstDeclarationKind::StaticAssert { condition, message } => {
                if !self.evaluate_constant_number(condition)?.is_true() {
                    let message = message.as_deref().unwrap_or_default().to_owned();
                    return Err(SemanticError::StaticAssertionFailed { message }.with_span(node.span));
                }
            }
            AstDeclarationKind::Function(_) if self.context.function.is_none() => {
                return Err(UnsupportedConstruct::DefaultedFunction.with_span(node.span));
            }
            AstDeclarationKind::Function(_) => return Err(SemanticError::LocalFunctionDefinition.with_span(node.span)),
            AstDeclarationKind::Template { .. } => {
                return Err(UnsupportedConstruct::NestedDeclaration.with_span(node.span));
            }
        }
        Ok(())
    }

    fn check_typedef(&mut self, typedef: &SimpleDeclaration) -> CompileResult<()> {
        let base = self.check_specifiers(&typedef.specifiers)?;
        for item in &typedef.declarators {
            let Declarator { name, ty, parameters: None, .. } =
                self.apply_declarator(base.clone(), &item.declarator)?
            else {
                return Err(UnsupportedConstruct::FunctionPointer.with_span(item.span));
            };
            self.bind_symbol(&name, Symbol::Type(ty.with_typedef_name(&name)));
        }
        Ok(())
    }

    /// Binds `declarator.name` in the current scope. For a local variable, returns the statement that declares it.
    fn declare_variable(
        &mut self,
        keywords: SpecifierSet,
        mut declarator: Declarator,
    ) -> CompileResult<Option<StatementKind>> {
        let (name, span) = (declarator.name.clone(), declarator.span);
        if declarator.parameters.is_some() {
            return Err(SemanticError::LocalFunctionDeclaration { name: name.to_string() }.with_span(span));
        }
        if self.context.scopes.last().is_some_and(|scope| scope.contains_key(&name)) {
            return Err(SemanticError::Redefinition { name: name.to_string() }.with_span(span));
        }
        let value = self.check_variable_initializer(&mut declarator)?;
        let is_const = declarator.qualifiers.is_const && !declarator.is_reference;
        let constant = value.clone().filter(|_| is_const).map(|value| self.fold_constant(value));
        let is_file_scope = self.context.function.is_none();
        let space = get_declared_memory_space(keywords)
            .or((is_file_scope && declarator.ty.is_array() && is_const).then_some(MemorySpace::Constant));
        let mut statement = None;
        let binding = match (constant, space, value) {
            (Some(Ok(constant)), ..) => constant,
            (Some(Err(error)), ..)
                if keywords.contains(Specifier::Constexpr) && declarator.ty.as_scalar().is_some() =>
            {
                return Err(error);
            }
            (_, Some(space), value) => self.declare_global(&declarator, space, value)?,
            // No executed code can modify this global, so its initializer replaces each use.
            (_, None, Some(value)) if is_file_scope && !declarator.ty.is_array() => value,
            _ if is_file_scope || (keywords.contains(Specifier::Static) && !is_const) => {
                return Err(SemanticError::HostStaticVariable { name: name.to_string() }.with_span(span));
            }
            (_, None, value) => {
                let (local, lvalue) = self.declare_local(&declarator)?;
                if let Some(function) = &mut self.context.function {
                    function.locals[local].lacks_initializer = value.is_none();
                }
                statement = Some(StatementKind::Declare { local, initializer: value });
                lvalue
            }
        };
        self.bind_symbol(&name, Symbol::Value(binding));
        Ok(statement)
    }

    /// Type-checks `declarator.initializer`, and deduces `auto` and an omitted array length. For a reference, returns
    /// the referent's address.
    fn check_variable_initializer(&mut self, declarator: &mut Declarator) -> CompileResult<Option<Expr>> {
        let Some(node) = declarator.initializer else {
            let has_defaults = initializers::has_default_member_initializers(&declarator.ty);
            return has_defaults
                .then(|| initializers::build_default_value(&declarator.ty, declarator.span))
                .transpose();
        };
        if (node.as_list().is_some() || declarator.ty.is_array()) && !declarator.is_reference {
            let value = self.check_initializer(node, &declarator.ty)?;
            declarator.ty = value.ty.clone();
            return Ok(Some(value));
        }
        let node = match node.as_list() {
            Some(list) if let [referent] = &list.items[..] => referent,
            _ => node,
        };
        let value = if declarator.is_reference { self.check_expression(node)? } else { self.check_rvalue(node)? };
        if declarator.is_reference && matches!(declarator.ty, CType::Placeholder(_)) {
            declarator.qualifiers.is_const |= value.qualifiers.is_const;
        }
        declarator.ty = deduce_auto_type(&declarator.ty, &value.ty);
        self.convert_argument(value, declarator).map(Some)
    }

    /// Converts `value` to initialize the variable or parameter `target`. For a reference, returns an address.
    pub(super) fn convert_argument(&mut self, value: Expr, target: &Declarator) -> CompileResult<Expr> {
        if !target.is_reference {
            return conversions::apply_implicit_conversion(self.decay_array(value)?, &target.ty);
        }
        let (span, is_const) = (value.span, target.qualifiers.is_const);
        let lvalue = if value.is_lvalue() && value.ty == target.ty && (is_const || !value.qualifiers.is_const) {
            value
        } else if is_const {
            let value = conversions::apply_implicit_conversion(self.decay_array(value)?, &target.ty)?;
            let local = self.add_local("", &target.ty, span)?;
            Expr::new(ExprKind::Temporary { local, value: Box::new(value) }, target.ty.clone(), span)
        } else {
            return Err(SemanticError::InvalidReferenceBinding { ty: target.ty.clone() }.with_span(span));
        };
        self.build_address_expression(lvalue)
    }

    /// Adds a local variable, and returns its ID and its lvalue. A reference is a pointer that is dereferenced at
    /// each use.
    pub(super) fn declare_local(&mut self, declarator: &Declarator) -> CompileResult<(LocalId, Expr)> {
        let Declarator { name, ty, qualifiers, is_reference, span, .. } = declarator;
        let ty = if *is_reference { ty.clone().into_pointer(*qualifiers) } else { ty.clone() };
        let local = self.add_local(name, &ty, *span)?;
        let lvalue = Expr::new(ExprKind::Local(local), ty, *span);
        Ok((
            local,
            if *is_reference {
                operators::build_dereference(lvalue)?
            } else {
                Expr { qualifiers: *qualifiers, ..lvalue }
            },
        ))
    }

    fn add_local(&mut self, name: &str, ty: &CType, span: Span) -> CompileResult<LocalId> {
        if types::require_complete_type(ty, span)?.get_byte_size() > MAX_LOCAL_BYTES {
            return Err(SemanticError::LocalTooLarge { limit: MAX_LOCAL_BYTES }.with_span(span));
        }
        let Some(function) = &mut self.context.function else { return Err(SemanticError::NotConstant.with_span(span)) };
        Ok(function.locals.push(LocalVariable {
            name: name.to_owned(),
            ty: ty.clone(),
            span,
            is_modified: false,
            lacks_initializer: false,
        }))
    }

    fn declare_global(
        &mut self,
        declarator: &Declarator,
        space: MemorySpace,
        value: Option<Expr>,
    ) -> CompileResult<Expr> {
        let Declarator { name, ty, mut qualifiers, span, .. } = declarator.clone();
        let is_shared = matches!(space, MemorySpace::Shared | MemorySpace::DynamicShared);
        match (&ty, space) {
            (CType::Array(element, 0), MemorySpace::DynamicShared) => types::require_complete_type(element, span)?,
            (_, MemorySpace::DynamicShared) => return Err(SemanticError::SizedExternShared.with_span(span)),
            _ => types::require_complete_type(&ty, span)?,
        };
        if is_shared && declarator.initializer.is_some() {
            return Err(SemanticError::InitializedShared.with_span(span));
        }
        if is_shared && self.context.function.is_some() && self.get_execution_space() == ExecutionSpace::Host {
            return Err(SemanticError::SharedInHostFunction.with_span(span));
        }
        if !is_shared && ty.has_pointer() {
            return Err(SemanticError::PointerInDeviceMemory.with_span(span));
        }
        let initial_bytes = match value.filter(|_| !is_shared) {
            Some(_) if ty.get_byte_size() > MAX_LOCAL_BYTES => {
                return Err(SemanticError::InitializedGlobalTooLarge { limit: MAX_LOCAL_BYTES }.with_span(span));
            }
            Some(value) => Some(evaluate::evaluate_constant(&self.program, &value)?.to_bytes(&ty)),
            None => None,
        };
        qualifiers.is_const |= initial_bytes.is_some() && space == MemorySpace::Constant;
        let global = self.program.globals.push(GlobalVariable {
            name: name.to_string(),
            ty: ty.clone(),
            space,
            span,
            initial_bytes,
        });
        let lvalue = Expr { kind: ExprKind::Global(global), ty, qualifiers, span };
        // All `extern __shared__` arrays alias the same memory, regardless of element type.
        if space == MemorySpace::DynamicShared { self.decay_array(lvalue) } else { Ok(lvalue) }
    }
}
