//! Checks initializers: expressions, brace-enclosed lists and default member initializers.

use std::collections::VecDeque;

use super::{SemanticError, TypeChecker, conversions, types};
use crate::cuda::error::{CompileResult, Span};
use crate::cuda::ir::number::Number;
use crate::cuda::ir::types::CType;
use crate::cuda::ir::{Expr, ExprKind};
use crate::cuda::syntax::ast::{AstExpr, ExprList};

/// Maximum length of an array whose elements are default-initialized individually.
const MAX_DEFAULTED_ELEMENTS: u32 = 1024;

enum InitializerItem<'n> {
    List(&'n ExprList),
    Value(Expr),
}

/// Returns whether `ty` contains a member with a default member initializer.
pub fn has_default_member_initializers(ty: &CType) -> bool {
    ty.has_subobject(&|member_type| member_type.get_members().iter().any(|member| member.default_value.is_some()))
}

/// Builds the value-initialized expression `T{}` for `ty`.
pub fn build_default_value(ty: &CType, span: Span) -> CompileResult<Expr> {
    match ty {
        CType::Scalar(scalar) => Ok(Expr::new_constant(Number::Integer(0), *scalar, span)),
        CType::Pointer(..) => Ok(Expr::new(ExprKind::Null, ty.clone(), span)),
        _ => build_aggregate(Vec::new(), types::require_complete_type(ty, span)?.clone(), span),
    }
}

/// Builds an array or struct of type `ty` from its leading `elements`. Appends default values for the remaining
/// subobjects, and omits trailing zeros.
fn build_aggregate(mut elements: Vec<Expr>, ty: CType, span: Span) -> CompileResult<Expr> {
    if has_default_member_initializers(&ty) || ty.has_pointer() {
        if ty.is_array() && ty.get_byte_size() / ty.get_innermost_element().get_byte_size() > MAX_DEFAULTED_ELEMENTS {
            return Err(SemanticError::TooManyDefaultedElements { limit: MAX_DEFAULTED_ELEMENTS }.with_span(span));
        }
        for (index, (member_type, _)) in ty.list_subobjects().into_iter().enumerate().skip(elements.len()) {
            let default = ty.get_members().get(index).and_then(|member| member.default_value.clone());
            elements.push(default.map_or_else(|| build_default_value(member_type, span), Ok)?);
        }
    }
    let is_zero = |element: &Expr| element.as_number().is_some_and(|number| number.to_f64().to_bits() == 0);
    while elements.last().is_some_and(is_zero) {
        elements.pop();
    }
    Ok(Expr::new(ExprKind::Aggregate { elements }, ty, span))
}

impl TypeChecker<'_> {
    /// Checks `node`, an expression or a list, as an initializer of `ty`. An array of unknown length takes the list's
    /// length.
    pub(super) fn check_initializer(&mut self, node: &AstExpr, ty: &CType) -> CompileResult<Expr> {
        if let (Some(text), Some(element_scalar)) =
            (node.as_string().filter(|_| ty.is_array()), ty.get_innermost_element().as_scalar())
        {
            let to_item = |byte: u8| {
                InitializerItem::Value(Expr::new_constant(Number::Integer(byte.into()), element_scalar, node.span))
            };
            return self.consume_aggregate(&mut text.bytes().chain([0]).map(to_item).collect(), ty, node.span);
        }
        match node.as_list() {
            Some(list) => self.check_initializer_list(list, ty),
            None => conversions::apply_implicit_conversion(self.check_rvalue(node)?, ty),
        }
    }

    /// Checks `list`, in braces or parentheses, as an initializer of `ty`.
    pub(super) fn check_initializer_list(&mut self, list: &ExprList, ty: &CType) -> CompileResult<Expr> {
        let mut items = VecDeque::new();
        for item in &list.items {
            items.push_back(match item.as_list() {
                Some(nested) => InitializerItem::List(nested),
                None => InitializerItem::Value(self.check_rvalue(item)?),
            });
        }
        let value = match items.front() {
            None => build_default_value(ty, list.span)?,
            Some(InitializerItem::List(_)) if matches!(ty, CType::Array(..) | CType::Record(_)) => {
                self.consume_aggregate(&mut items, ty, list.span)?
            }
            Some(_) => self.consume_initializer(&mut items, ty, list.span)?,
        };
        if !items.is_empty() {
            return Err(SemanticError::TooManyInitializers { ty: ty.clone() }.with_span(list.span));
        }
        Ok(value)
    }

    /// Removes one initializer of `ty` from the front of `items`. With brace elision, an aggregate consumes several
    /// items.
    fn consume_initializer(
        &mut self,
        items: &mut VecDeque<InitializerItem>,
        ty: &CType,
        span: Span,
    ) -> CompileResult<Expr> {
        match items.pop_front() {
            Some(InitializerItem::List(list)) => self.check_initializer_list(list, ty),
            Some(InitializerItem::Value(value))
                if value.ty != *ty && matches!(ty, CType::Array(..) | CType::Record(_)) =>
            {
                items.push_front(InitializerItem::Value(value));
                self.consume_aggregate(items, ty, span)
            }
            Some(InitializerItem::Value(value)) => conversions::apply_implicit_conversion(value, ty),
            None => build_default_value(ty, span),
        }
    }

    fn consume_aggregate(
        &mut self,
        items: &mut VecDeque<InitializerItem>,
        ty: &CType,
        span: Span,
    ) -> CompileResult<Expr> {
        let get_member_type = |index: usize| match ty {
            CType::Array(element, length) => (*length == 0 || index < *length as usize).then_some(&**element),
            _ => ty.get_members().get(index).map(|member| &member.ty),
        };
        let mut elements = Vec::new();
        while let Some(member_type) = get_member_type(elements.len()).filter(|_| !items.is_empty()) {
            elements.push(self.consume_initializer(items, member_type, span)?);
        }
        let ty = match ty {
            CType::Array(element, 0) => {
                types::build_array_type((**element).clone(), Some(Number::Integer(elements.len() as i128)), span)?
            }
            _ => ty.clone(),
        };
        build_aggregate(elements, ty, span)
    }
}
