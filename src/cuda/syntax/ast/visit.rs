//! AST traversal in source order.

use super::*;

/// A reference to a node of any type that a traversal visits.
#[derive(Clone, Copy)]
pub enum AstNode<'a> {
    Declaration(&'a AstDeclaration),
    InitDeclarator(&'a InitDeclarator),
    Block(&'a [AstStatement]),
    Statement(&'a AstStatement),
    Expr(&'a AstExpr),
    /// A declared or referenced name. The member name after `.` or `->` is not visited.
    Identifier(&'a Identifier),
}

impl<'a> AstNode<'a> {
    pub fn list_children(self) -> Vec<Self> {
        let mut children = ChildList(Vec::new());
        match self {
            Self::Declaration(declaration) => children.add_declaration(declaration),
            Self::InitDeclarator(InitDeclarator { declarator, bit_width, initializer, .. }) => {
                children.add_declarator(declarator);
                children.add_expressions(bit_width.iter().chain(initializer));
            }
            Self::Block(statements) => children.0.extend(statements.iter().map(Self::Statement)),
            Self::Statement(statement) => children.add_statement(statement),
            Self::Expr(expr) => children.add_operands(expr),
            Self::Identifier(_) => {}
        }
        children.0
    }

    /// Returns this node and every node inside it, in preorder.
    pub fn list_descendants(self) -> Vec<Self> {
        let (mut descendants, mut pending) = (Vec::new(), vec![self]);
        while let Some(node) = pending.pop() {
            descendants.push(node);
            pending.extend(node.list_children().into_iter().rev());
        }
        descendants
    }

    /// Returns the text of every [`Self::Identifier`] inside this node.
    pub fn iter_identifiers(self) -> impl Iterator<Item = &'a std::rc::Rc<str>> {
        self.list_descendants().into_iter().filter_map(|node| match node {
            Self::Identifier(identifier) => Some(&identifier.text),
            _ => None,
        })
    }
}

/// Collects the direct children of one [`AstNode`].
struct ChildList<'a>(Vec<AstNode<'a>>);

impl<'a> ChildList<'a> {
    fn add_expressions(&mut self, exprs: impl IntoIterator<Item = &'a AstExpr>) {
        self.0.extend(exprs.into_iter().map(AstNode::Expr));
    }

    fn add_block(&mut self, block: &'a AstBlock) {
        self.0.push(AstNode::Block(&block.statements));
    }

    fn add_name(&mut self, name: &'a QualifiedName) {
        for segment in name.iter_segments() {
            self.0.push(AstNode::Identifier(&segment.identifier));
            for argument in segment.template_arguments.iter().flatten() {
                match argument {
                    TemplateArgument::Type(ty) => self.add_type(ty),
                    TemplateArgument::Value(value) => self.add_expressions([value]),
                }
            }
        }
    }

    fn add_type(&mut self, ty: &'a AstType) {
        self.add_specifiers(&ty.specifiers);
        self.add_declarator(&ty.declarator);
    }

    fn add_specifiers(&mut self, specifiers: &'a DeclarationSpecifiers) {
        match &specifiers.ty {
            None | Some(TypeSpecifier::Void | TypeSpecifier::Scalar(_) | TypeSpecifier::Auto) => {}
            Some(TypeSpecifier::Decltype(operand)) => self.add_expressions([&**operand]),
            Some(TypeSpecifier::Named(name) | TypeSpecifier::Elaborated { name, .. }) => self.add_name(name),
            Some(TypeSpecifier::Record(record)) => {
                self.add_expressions(record.attributes.alignment.as_deref());
                for name in record.name.iter().chain(record.bases.iter().map(|base| &base.name)) {
                    self.add_name(name);
                }
                self.0.extend(record.members.iter().map(|member| AstNode::Declaration(&member.declaration)));
            }
            Some(TypeSpecifier::Enum(definition)) => {
                if let Some(name) = &definition.name {
                    self.add_name(name);
                }
                if let Some(underlying_type) = &definition.underlying_type {
                    self.add_specifiers(underlying_type);
                }
                for enumerator in definition.enumerators.iter().flatten() {
                    self.0.push(AstNode::Identifier(&enumerator.name));
                    self.add_expressions(&enumerator.value);
                }
            }
        }
    }

    fn add_declarator(&mut self, declarator: &'a AstDeclarator) {
        match &declarator.name {
            DeclaratorName::Abstract => {}
            DeclaratorName::Named(name) => self.add_name(name),
            DeclaratorName::StructuredBinding { names, .. } => self.0.extend(names.iter().map(AstNode::Identifier)),
        }
        for derivation in declarator.derivations.iter().rev() {
            match &derivation.kind {
                DerivationKind::Array { length } => self.add_expressions(length),
                DerivationKind::Function(signature) => self.add_signature(signature),
                DerivationKind::Pointer { .. } | DerivationKind::MemberPointer | DerivationKind::Reference => {}
            }
        }
    }

    fn add_signature(&mut self, signature: &'a FunctionSignature) {
        for parameter in &signature.parameters {
            self.add_specifiers(&parameter.specifiers);
            self.add_declarator(&parameter.declarator);
            self.add_expressions(&parameter.default_value);
        }
        if let Some(ty) = &signature.trailing_return_type {
            self.add_type(ty);
        }
    }

    fn add_simple_declaration(&mut self, declaration: &'a SimpleDeclaration) {
        self.add_specifiers(&declaration.specifiers);
        self.0.extend(declaration.declarators.iter().map(AstNode::InitDeclarator));
    }

    fn add_declaration(&mut self, declaration: &'a AstDeclaration) {
        match &declaration.kind {
            AstDeclarationKind::Simple(simple) => self.add_simple_declaration(simple),
            AstDeclarationKind::Function(function) => {
                self.add_specifiers(&function.specifiers);
                self.add_declarator(&function.declarator);
                for initializer in &function.member_initializers {
                    self.add_name(&initializer.name);
                    self.add_expressions(&initializer.arguments.items);
                }
                if let FunctionBody::Block(body) = &function.body {
                    self.add_block(body);
                }
            }
            AstDeclarationKind::Alias { name, ty } => {
                self.0.push(AstNode::Identifier(name));
                self.add_type(ty);
            }
            AstDeclarationKind::Import(_) => {}
            AstDeclarationKind::Template { declaration, .. } => self.0.push(AstNode::Declaration(declaration)),
            AstDeclarationKind::StaticAssert { condition, .. } => self.add_expressions([condition]),
        }
    }

    fn add_condition(&mut self, condition: &'a AstCondition) {
        self.0.extend(condition.initializer.as_deref().map(AstNode::Statement));
        match &condition.value {
            ConditionValue::Expression(value) => self.add_expressions([value]),
            ConditionValue::Declaration(declaration) => self.add_simple_declaration(declaration),
        }
    }

    fn add_statement(&mut self, statement: &'a AstStatement) {
        use AstStatementKind as Kind;
        match &statement.kind {
            Kind::Empty | Kind::Break | Kind::Continue | Kind::Goto { .. } | Kind::InlineAssembly => {}
            Kind::Expression(expr) => self.add_expressions([expr]),
            Kind::Declaration(declaration) => self.0.push(AstNode::Declaration(declaration)),
            Kind::Block(block) => self.add_block(block),
            Kind::If { condition, then_branch, else_branch, .. } => {
                self.add_condition(condition);
                self.0.push(AstNode::Statement(then_branch));
                self.0.extend(else_branch.as_deref().map(AstNode::Statement));
            }
            Kind::For { initializer, condition, step, body } => {
                self.0.push(AstNode::Statement(initializer));
                if let Some(condition) = condition {
                    self.add_condition(condition);
                }
                self.add_expressions(step);
                self.0.push(AstNode::Statement(body));
            }
            Kind::RangeFor { variable, range, body } => {
                self.add_simple_declaration(variable);
                self.0.extend([AstNode::Expr(range), AstNode::Statement(body)]);
            }
            Kind::While { condition, body } | Kind::Switch { selector: condition, body } => {
                self.add_condition(condition);
                self.0.push(AstNode::Statement(body));
            }
            Kind::DoWhile { body, condition } => {
                self.0.push(AstNode::Statement(body));
                self.add_condition(condition);
            }
            Kind::Case { label, body } => {
                self.add_expressions(label);
                self.0.push(AstNode::Block(body));
            }
            Kind::Return { value } => self.add_expressions(value),
            Kind::Labeled { statement, .. } => self.0.push(AstNode::Statement(statement)),
            Kind::Try { body, handlers } => {
                self.add_block(body);
                for handler in handlers {
                    self.add_block(&handler.body);
                }
            }
            Kind::Unparsed { identifiers, .. } => self.0.extend(identifiers.iter().map(AstNode::Identifier)),
        }
    }

    fn add_operands(&mut self, expr: &'a AstExpr) {
        use AstExprKind as Kind;
        match &expr.kind {
            Kind::Number { .. } | Kind::String { .. } | Kind::Bool { .. } => {}
            Kind::Null | Kind::This | Kind::Opaque(_) => {}
            Kind::Name(name) => self.add_name(name),
            Kind::Parenthesized { inner: operand }
            | Kind::Unary { operand, .. }
            | Kind::Increment { operand, .. }
            | Kind::Member { object: operand, .. }
            | Kind::SizeofValue { operand }
            | Kind::Designated { value: operand, .. }
            | Kind::Delete { operand, .. } => self.add_expressions([&**operand]),
            Kind::Binary { left, right, .. }
            | Kind::Comma { left, right }
            | Kind::Assign { target: left, value: right, .. } => self.add_expressions([&**left, right]),
            Kind::Conditional { condition, then_value, else_value } => {
                self.add_expressions([&**condition, then_value, else_value]);
            }
            Kind::Subscript { base: first, indices: list } | Kind::Call { callee: first, arguments: list } => {
                self.add_expressions([&**first]);
                self.add_expressions(&list.items);
            }
            Kind::Launch(launch) => {
                self.add_expressions([&launch.kernel]);
                self.add_expressions(launch.configuration.items.iter().chain(&launch.arguments.items));
            }
            Kind::Cast { target, operand } => {
                self.add_type(target);
                self.add_expressions([&**operand]);
            }
            Kind::Construct { ty, arguments } => {
                self.add_type(ty);
                self.add_expressions(&arguments.items);
            }
            Kind::SizeofType { ty } => self.add_type(ty),
            Kind::List(list) => self.add_expressions(&list.items),
            Kind::Lambda(lambda) => {
                for capture in &lambda.captures {
                    if let LambdaCapture::Variable { name, initializer, .. } = capture {
                        self.0.push(AstNode::Identifier(name));
                        self.add_expressions(initializer);
                    }
                }
                self.add_signature(&lambda.signature);
                self.add_block(&lambda.body);
            }
            Kind::New { placement, ty, arguments } => {
                self.add_expressions(placement.iter().flat_map(|list| &list.items));
                self.add_type(ty);
                self.add_expressions(arguments.iter().flat_map(|list| &list.items));
            }
            Kind::Throw { operand } => self.add_expressions(operand.as_deref()),
            Kind::StatementBlock(block) => self.add_block(block),
        }
    }
}
