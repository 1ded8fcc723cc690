//! Type-checks expressions.

use super::types::{self, Declarator};
use super::{NameRef, SemanticError, Symbol, TypeChecker, UnsupportedConstruct, conversions, operators};
use crate::cuda::error::{CompileResult, Span};
use crate::cuda::ir::number::{BinaryOperator, Number};
use crate::cuda::ir::types::{CScalar, CType, CvQualifiers};
use crate::cuda::ir::{Expr, ExprKind};
use crate::cuda::syntax::ast::{AstExpr, AstExprKind, ExprList, PrefixOperator, QualifiedName};
use crate::cuda::syntax::literal;

fn is_record(expr: &Expr) -> bool {
    !expr.ty.get_members().is_empty()
}

fn build_sizeof_constant(ty: &CType, span: Span) -> CompileResult<Expr> {
    let byte_size = types::require_complete_type(ty, span)?.get_byte_size();
    Ok(Expr::new_constant(Number::Integer(byte_size.into()), CScalar::U64, span))
}

impl TypeChecker<'_> {
    /// Checks `node` as an rvalue, applying array-to-pointer decay.
    pub(super) fn check_rvalue(&mut self, node: &AstExpr) -> CompileResult<Expr> {
        let expr = self.check_expression(node)?;
        self.decay_array(expr)
    }

    pub(super) fn check_expression(&mut self, node: &AstExpr) -> CompileResult<Expr> {
        let span = node.span;
        self.count_expression(span)?;
        let expr = match &node.kind {
            AstExprKind::Number { spelling } => {
                let (number, scalar) = literal::parse_number(spelling, span)?;
                Expr::new_constant(
                    number,
                    if scalar == CScalar::F64 { self.get_float_literal_type() } else { scalar },
                    span,
                )
            }
            AstExprKind::Bool { value } => Expr::new_constant((*value).into(), CScalar::Bool, span),
            AstExprKind::Null => Expr::new(ExprKind::Null, CType::Void.into_pointer(CvQualifiers::default()), span),
            AstExprKind::String { value } => {
                let ty = CType::Scalar(CScalar::I8).into_pointer(CvQualifiers { is_const: true, is_volatile: false });
                Expr::new(ExprKind::StringLiteral(self.program.string_literals.push(value.clone())), ty, span)
            }
            AstExprKind::Name(name) => self.check_identifier(&NameRef::from_ast(name)?)?,
            AstExprKind::Parenthesized { inner } => self.check_expression(inner)?,
            AstExprKind::Comma { left, right } => {
                Expr::new_comma(self.check_expression(left)?, self.check_rvalue(right)?)
            }
            AstExprKind::Conditional { condition, then_value, else_value } => {
                let condition = self.check_rvalue(condition)?;
                operators::build_conditional_expression(
                    condition,
                    self.check_rvalue(then_value)?,
                    self.check_rvalue(else_value)?,
                    span,
                )?
            }
            AstExprKind::Binary { op, left, right } => {
                let operands = [self.check_rvalue(left)?, self.check_rvalue(right)?];
                if operands.iter().any(is_record) {
                    self.check_overloaded_operator(op.get_spelling(), operands.into(), span)?
                } else {
                    operators::build_binary_expression(*op, operands, span)?
                }
            }
            AstExprKind::Unary { op, operand } => self.check_unary_expression(*op, operand, span)?,
            AstExprKind::Assign { op, target, value } => self.check_assignment(*op, target, value, span)?,
            AstExprKind::Increment { op, is_postfix, operand } => {
                let lvalue = self.check_expression(operand)?;
                let one = Expr::new_constant(Number::Integer(1), CScalar::I32, span);
                self.build_assignment(lvalue, Some(*op), one, *is_postfix)?
            }
            AstExprKind::Subscript { base, indices } => self.check_subscript(base, indices, span)?,
            AstExprKind::Member { object, is_arrow, member } => {
                self.check_member_access(object, *is_arrow, member, span)?
            }
            AstExprKind::Call { callee, arguments } => self.check_call(callee, arguments, span)?,
            AstExprKind::Launch(launch) => self.check_launch(launch)?,
            AstExprKind::Cast { target, operand } => {
                let target = self.check_type(target)?;
                self.check_cast(operand, &target)?
            }
            AstExprKind::Construct { ty, arguments } => {
                let ty = self.check_type(ty)?.ty;
                self.check_initializer_list(arguments, &ty)?
            }
            AstExprKind::SizeofType { ty } => build_sizeof_constant(&self.check_type(ty)?.ty, span)?,
            AstExprKind::SizeofValue { operand } => build_sizeof_constant(&self.check_expression(operand)?.ty, span)?,
            AstExprKind::This => return Err(UnsupportedConstruct::This.with_span(span)),
            AstExprKind::List(_) => return Err(UnsupportedConstruct::UntypedList.with_span(span)),
            AstExprKind::Designated { .. } => return Err(UnsupportedConstruct::DesignatedInitializer.with_span(span)),
            AstExprKind::Lambda(_) => return Err(UnsupportedConstruct::Lambda.with_span(span)),
            AstExprKind::New { .. } | AstExprKind::Delete { .. } => {
                return Err(UnsupportedConstruct::HeapAllocation.with_span(span));
            }
            AstExprKind::Throw { .. } => return Err(UnsupportedConstruct::Exception.with_span(span)),
            AstExprKind::StatementBlock(_) => return Err(UnsupportedConstruct::StatementExpression.with_span(span)),
            AstExprKind::Opaque(kind) => return Err(UnsupportedConstruct::Opaque(*kind).with_span(span)),
        };
        Ok(Expr { span, ..expr })
    }

    fn check_identifier(&mut self, name: &NameRef) -> CompileResult<Expr> {
        match self.resolve_name(name)? {
            Some(Symbol::Value(expr)) => {
                // A name may expand to a large expression, which counts towards `MAX_EXPRESSIONS` at each use.
                for _ in expr.list_subexpressions() {
                    self.count_expression(name.span)?;
                }
                return Ok(expr);
            }
            Some(Symbol::Type(_)) => {
                return Err(SemanticError::TypeUsedAsValue { name: name.text.to_owned() }.with_span(name.span));
            }
            None => {}
        }
        let functions = self.find_candidate_declarations(name, true);
        if functions.iter().any(|index| self.index.declarations[*index].has_keyword("__global__")) {
            return Err(SemanticError::KernelUsedAsValue { name: name.text.to_owned() }.with_span(name.span));
        }
        if name.text == "__syncthreads" || !functions.is_empty() {
            return Err(SemanticError::FunctionUsedAsValue { name: name.text.to_owned() }.with_span(name.span));
        }
        self.check_builtin_variable(name)?.ok_or_else(|| self.make_undeclared_identifier_error(name))
    }

    fn check_unary_expression(&mut self, op: PrefixOperator, operand: &AstExpr, span: Span) -> CompileResult<Expr> {
        if op == PrefixOperator::AddressOf {
            let lvalue = self.check_expression(operand)?;
            return self.build_address_expression(lvalue);
        }
        let operand = self.check_rvalue(operand)?;
        if op == PrefixOperator::Dereference {
            operators::build_dereference(operand)
        } else if is_record(&operand) {
            self.check_overloaded_operator(op.get_spelling(), vec![operand], span)
        } else {
            operators::build_unary_expression(op, operand, span)
        }
    }

    /// Checks an explicit cast of `operand`. A cast to a reference type reinterprets the same memory.
    fn check_cast(&mut self, operand: &AstExpr, target: &Declarator) -> CompileResult<Expr> {
        if !target.is_reference {
            return conversions::apply_explicit_cast(self.check_rvalue(operand)?, &target.ty);
        }
        let lvalue = self.check_expression(operand)?;
        let pointer_type = target.ty.clone().into_pointer(target.qualifiers);
        operators::build_dereference(conversions::apply_explicit_cast(
            self.build_address_expression(lvalue)?,
            &pointer_type,
        )?)
    }

    fn check_overloaded_operator(&mut self, operator: &str, operands: Vec<Expr>, span: Span) -> CompileResult<Expr> {
        let function_name = format!("operator{operator}");
        let name = NameRef { is_operator: true, ..NameRef::new_unqualified(&function_name, span) };
        if self.find_candidate_declarations(&name, true).is_empty() {
            let operands = operands.into_iter().map(|operand| operand.ty).collect();
            return Err(SemanticError::NoMatchingOperator { operator: operator.to_owned(), operand_types: operands }
                .with_span(span));
        }
        self.check_function_call(&name, operands)
    }

    fn check_assignment(
        &mut self,
        op: Option<BinaryOperator>,
        target: &AstExpr,
        value: &AstExpr,
        span: Span,
    ) -> CompileResult<Expr> {
        let lvalue = self.check_expression(target)?;
        let value = match value.as_list() {
            Some(list) => self.check_initializer_list(list, &lvalue.ty)?,
            None => self.check_rvalue(value)?,
        };
        match op {
            Some(op) if is_record(&lvalue) => {
                self.check_overloaded_operator(&format!("{}=", op.get_spelling()), vec![lvalue, value], span)
            }
            _ => self.build_assignment(lvalue, op, value, false),
        }
    }

    fn check_subscript(&mut self, base: &AstExpr, indices: &ExprList, span: Span) -> CompileResult<Expr> {
        let base = self.check_expression(base)?;
        let [index] = &indices.items[..] else { return Err(SemanticError::WrongIndexCount.with_span(indices.span)) };
        let index = operators::convert_to_index(self.check_rvalue(index)?)?;
        match &base.ty {
            CType::Array(element, _) if !matches!(base.kind, ExprKind::Deref { .. }) => {
                let (ty, qualifiers) = ((**element).clone(), base.qualifiers);
                let kind = ExprKind::Element { array: Box::new(base), index: Box::new(index) };
                Ok(Expr { kind, ty, qualifiers, span })
            }
            CType::Array(..) | CType::Pointer(..) => operators::build_dereference(operators::build_binary_expression(
                BinaryOperator::Add,
                [self.decay_array(base)?, index],
                span,
            )?),
            ty => Err(SemanticError::NotSubscriptable { ty: ty.clone() }.with_span(base.span)),
        }
    }

    fn check_member_access(
        &mut self,
        object: &AstExpr,
        is_arrow: bool,
        member: &QualifiedName,
        span: Span,
    ) -> CompileResult<Expr> {
        let mut base = self.check_expression(object)?;
        if is_arrow {
            base = operators::build_dereference(self.decay_array(base)?)?;
        }
        let name = &**member.get_text();
        let Some(member_index) = base.ty.get_members().iter().position(|candidate| candidate.name == name) else {
            return Err(SemanticError::UnknownMember { name: name.to_owned(), ty: base.ty }.with_span(member.span));
        };
        let (ty, qualifiers) = (base.ty.get_members()[member_index].ty.clone(), base.qualifiers);
        if let ExprKind::Aggregate { elements } = &base.kind
            && elements.iter().all(|element| element.as_number().is_some())
            && let Some(constant) = elements.get(member_index)
        {
            return Ok(constant.clone());
        }
        Ok(Expr { kind: ExprKind::Member { record: Box::new(base), member_index }, ty, qualifiers, span })
    }
}
