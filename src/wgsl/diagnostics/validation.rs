//! Converts naga validation errors to diagnostics.

use std::error::Error as _;
use std::ops::Range;

use naga::common::wgsl::TypeContext;
use naga::valid::{CallError, EntryPointError, ExpressionError, FunctionError, TypeError, ValidationError};
use naga::{AddressSpace, BinaryOperator, Expression, Function, Handle, Module, ScalarKind, TypeInner, WithSpan};

use super::{
    DiagnosticBuilder, FLOAT_ATOMICS_HELP, find_untyped_declaration, format_conversion_help, format_suffix_help,
};
use crate::base::Error;

/// The message fragment that identifies an operand type mismatch.
pub(super) const OPERAND_MISMATCH_TEXT: &str = "cannot combine";

/// Converts naga's validation `error` to `Error::Shader`.
pub fn convert_validation_error(source: &str, module: &Module, error: &WithSpan<ValidationError>) -> Error {
    super::syntax::find_root_cause(source, build_validation_diagnostic(source, module, error)).into_error(source)
}

pub(super) fn build_validation_diagnostic(
    source: &str,
    module: &Module,
    error: &WithSpan<ValidationError>,
) -> DiagnosticBuilder {
    let function_error = match error.as_inner() {
        ValidationError::Function { handle, source, .. } => Some((&module.functions[*handle], source)),
        ValidationError::EntryPoint { name, source: EntryPointError::Function(source), .. } => {
            module.entry_points.iter().find(|entry| entry.name == *name).map(|entry| (&entry.function, source))
        }
        _ => None,
    };
    // The innermost span and the innermost cause are the most specific.
    let innermost_span = error.spans().last().and_then(|(span, _)| span.to_range()).unwrap_or_default();
    let cause = std::iter::successors(error.as_inner().source(), |cause| (*cause).source()).last();
    let naga_message = cause.map_or_else(|| error.to_string(), ToString::to_string);

    match (function_error, error.as_inner()) {
        (Some((function, error)), _) => {
            let context = FunctionErrorContext { source, module, function };
            context
                .build_function_diagnostic(error, innermost_span.clone())
                .unwrap_or_else(|| context.rewrite_naga_message(&naga_message, innermost_span))
        }
        (
            _,
            ValidationError::Type {
                handle, source: TypeError::MissingCapability(_) | TypeError::WidthError(_), ..
            },
        ) => build_unsupported_type_diagnostic(module, *handle),
        _ => DiagnosticBuilder::new(naga_message).with_label(innermost_span, ""),
    }
}

/// Builds the diagnostic for `unsupported_type`, which requires an optional GPU feature. Types have no span, so the
/// labels are at the globals that use it.
fn build_unsupported_type_diagnostic(module: &Module, unsupported_type: Handle<naga::Type>) -> DiagnosticBuilder {
    fn contains_type(module: &Module, ty: Handle<naga::Type>, target_type: Handle<naga::Type>) -> bool {
        ty == target_type
            || match &module.types[ty].inner {
                TypeInner::Array { base, .. } => contains_type(module, *base, target_type),
                TypeInner::Struct { members, .. } => {
                    members.iter().any(|member| contains_type(module, member.ty, target_type))
                }
                _ => false,
            }
    }
    let name = module.to_ctx().type_to_string(unsupported_type);
    let mut diagnostic = match module.types[unsupported_type].inner {
        TypeInner::Atomic(_) => DiagnosticBuilder::new(format!("WGSL has no {name}: an atomic holds a u32 or an i32"))
            .with_help(FLOAT_ATOMICS_HELP),
        _ => DiagnosticBuilder::new(format!("gpulab does not support {name}")).with_help("Use u32, i32 or f32"),
    };
    for (handle, _) in
        module.global_variables.iter().filter(|(_, global)| contains_type(module, global.ty, unsupported_type))
    {
        diagnostic = diagnostic.with_label(
            module.global_variables.get_span(handle).to_range().unwrap_or_default(),
            format!("this holds {name}"),
        );
    }
    diagnostic
}

/// The source, module and function in which a validation error occurred.
struct FunctionErrorContext<'a> {
    source: &'a str,
    module: &'a Module,
    function: &'a Function,
}

impl FunctionErrorContext<'_> {
    fn get_span(&self, handle: Handle<Expression>) -> Range<usize> {
        self.function.expressions.get_span(handle).to_range().unwrap_or_default()
    }

    fn get_source_text(&self, handle: Handle<Expression>) -> &str {
        match self.function.expressions[handle] {
            // naga stores no span for a local variable expression.
            Expression::LocalVariable(local) => {
                self.function.local_variables[local].name.as_deref().unwrap_or_default()
            }
            Expression::Load { pointer } if self.get_span(handle).is_empty() => self.get_source_text(pointer),
            _ => self.source.get(self.get_span(handle)).unwrap_or_default(),
        }
    }

    /// Returns the WGSL type name and scalar kind of `handle`, or of its pointee if it is a pointer.
    fn resolve_type(&self, handle: Handle<Expression>) -> Option<(String, Option<ScalarKind>)> {
        let context = naga::proc::ResolveContext::with_locals(
            self.module,
            &self.function.local_variables,
            &self.function.arguments,
        );
        let mut types = naga::front::Typifier::new();
        types.grow(handle, &self.function.expressions, &context).ok()?;
        let resolution = &types[handle];
        let resolved =
            resolution.inner_with(&self.module.types).pointer_base_type().unwrap_or_else(|| resolution.clone());
        Some((
            self.module.to_ctx().type_resolution_to_string(&resolved),
            resolved.inner_with(&self.module.types).scalar_kind(),
        ))
    }

    /// Adds a label to `diagnostic` with the type of the expression `handle`.
    fn add_type_label(&self, diagnostic: DiagnosticBuilder, handle: Handle<Expression>) -> DiagnosticBuilder {
        match self.resolve_type(handle) {
            Some((name, _)) if !self.get_span(handle).is_empty() => diagnostic.with_label(self.get_span(handle), name),
            _ => diagnostic,
        }
    }

    /// Labels two expressions whose types must match. The help text converts `other` to the type of `reference`, unless
    /// an untyped declaration caused the mismatch.
    fn build_type_mismatch_diagnostic(
        &self,
        diagnostic: DiagnosticBuilder,
        [reference, other]: [Handle<Expression>; 2],
    ) -> Option<DiagnosticBuilder> {
        let diagnostic = self.add_type_label(self.add_type_label(diagnostic, reference), other);
        for (variable, counterpart) in [(reference, other), (other, reference)] {
            let (name, prefix) =
                (self.get_source_text(variable), self.source.get(..diagnostic.labels.first()?.0.start)?);
            if let Some((declaration, help)) =
                find_untyped_declaration(prefix, name).zip(format_suffix_help(name, &self.resolve_type(counterpart)?.0))
            {
                return Some(diagnostic.with_label(declaration, "declared here").with_help(help));
            }
        }
        Some(
            diagnostic.with_help(format_conversion_help(self.get_source_text(other), &self.resolve_type(reference)?.0)),
        )
    }

    fn build_function_diagnostic(&self, error: &FunctionError, span: Range<usize>) -> Option<DiagnosticBuilder> {
        let type_name = |handle| self.resolve_type(handle).map(|(type_name, _)| type_name);
        match *error {
            FunctionError::Expression {
                handle,
                source: ExpressionError::InvalidBinaryOperandTypes { op, lhs_expr: left, rhs_expr: right, .. },
            } => {
                let mut diagnostic = DiagnosticBuilder::new(format!(
                    "`{}` {OPERAND_MISMATCH_TEXT} {} and {}",
                    get_operator_symbol(op),
                    type_name(left)?,
                    type_name(right)?
                ));
                // A `let` has the span of its definition, which may be on another line.
                if self.get_span(left).start != self.get_span(handle).start {
                    diagnostic = diagnostic.with_label(self.get_span(handle), "");
                }
                let is_float =
                    |handle| self.resolve_type(handle).is_some_and(|(_, kind)| kind == Some(ScalarKind::Float));
                if type_name(left) == type_name(right) {
                    return Some(self.add_type_label(self.add_type_label(diagnostic, left), right));
                }
                self.build_type_mismatch_diagnostic(
                    diagnostic,
                    if is_float(right) && !is_float(left) { [right, left] } else { [left, right] },
                )
            }
            FunctionError::InvalidStoreTypes { pointer, value } => {
                let diagnostic = DiagnosticBuilder::new(format!(
                    "this stores {} where {} belongs",
                    type_name(value)?,
                    type_name(pointer)?
                ));
                self.build_type_mismatch_diagnostic(diagnostic.with_label(span, type_name(value)?), [pointer, value])
            }
            FunctionError::InvalidStorePointer(pointer) => {
                let (global, _) = crate::wgsl::ir::resolve_pointer(self.module, self.function, pointer)?;
                let variable = &self.module.global_variables[global];
                let help = match variable.space {
                    AddressSpace::Uniform => "Copy it into a `var` first",
                    _ => "Declare it as `var<storage, read_write>`",
                };
                let diagnostic = DiagnosticBuilder::new(format!("`{}` is read-only", variable.name.as_deref()?))
                    .with_label(self.get_span(pointer), "stored to here");
                Some(
                    diagnostic
                        .with_label(self.module.global_variables.get_span(global).to_range()?, "declared here")
                        .with_help(help),
                )
            }
            FunctionError::Expression { source: ExpressionError::InvalidArrayType(array), .. } => {
                let diagnostic = DiagnosticBuilder::new(format!(
                    "arrayLength takes a pointer to an array of no fixed length, and this is {}",
                    type_name(array)?
                ));
                let is_load = matches!(self.function.expressions[array], Expression::Load { .. });
                let diagnostic = diagnostic.with_label(self.get_span(array), "");
                Some(if is_load {
                    diagnostic.with_help(format!("Write `&{}`", self.get_source_text(array)))
                } else {
                    diagnostic
                })
            }
            FunctionError::Expression { handle, source: ExpressionError::InvalidPointerType(array) }
                if matches!(self.function.expressions[handle], Expression::Load { .. }) =>
            {
                let array = self.get_source_text(array);
                let diagnostic =
                    DiagnosticBuilder::new(format!("`{array}` has no fixed length, so it cannot be used as a value"));
                Some(
                    diagnostic
                        .with_label(span, "")
                        .with_help(format!("Index it, or pass a pointer, as in `arrayLength(&{array})`")),
                )
            }
            FunctionError::InvalidCall {
                error: CallError::ArgumentType { required, seen_expression: actual, .. },
                ..
            } => {
                let expected_type = self.module.to_ctx().type_to_string(required);
                let help = match self.module.types[required].inner {
                    TypeInner::Pointer { .. } => format!("Write `&{}`", self.get_source_text(actual)),
                    _ => format_conversion_help(self.get_source_text(actual), &expected_type),
                };
                Some(
                    self.add_type_label(
                        DiagnosticBuilder::new(format!(
                            "the function takes {expected_type}, but the argument is {}",
                            type_name(actual)?
                        )),
                        actual,
                    )
                    .with_help(help),
                )
            }
            FunctionError::InvalidIfType(condition) => {
                let diagnostic =
                    DiagnosticBuilder::new(format!("a condition is a bool, and this is {}", type_name(condition)?));
                Some(
                    self.add_type_label(diagnostic, condition)
                        .with_help("Compare a number, as in `x != 0`, or reduce a vector with `all` or `any`"),
                )
            }
            FunctionError::InvalidReturnType { expression, expected_ty } => {
                let expected_type =
                    expected_ty.map_or("nothing".to_owned(), |ty| self.module.to_ctx().type_to_string(ty));
                let actual = expression.map_or(Some("nothing".to_owned()), type_name)?;
                Some(
                    DiagnosticBuilder::new(format!("the function returns {expected_type}, but this returns {actual}"))
                        .with_label(span, ""),
                )
            }
            _ => None,
        }
    }

    /// Returns `naga_message` with each expression handle replaced by its source text and type.
    fn rewrite_naga_message(&self, naga_message: &str, span: Range<usize>) -> DiagnosticBuilder {
        let mut diagnostic = DiagnosticBuilder::new("").with_label(span, "");
        let mut message = naga_message.to_owned();
        for (handle, _) in self.function.expressions.iter() {
            let handle_text = format!("{handle:?}");
            if message.contains(&handle_text) {
                let ty = self.resolve_type(handle).map(|(name, _)| format!(" ({name})")).unwrap_or_default();
                // Temporarily replace `[` with NUL, so that `a[2]` in the source is not matched as an expression
                // handle.
                message = message
                    .replace(&handle_text, &format!("`{}`{ty}", self.get_source_text(handle).replace('[', "\u{0}")));
                diagnostic = self.add_type_label(diagnostic, handle);
            }
        }
        DiagnosticBuilder { message: message.replace('\u{0}', "["), ..diagnostic }
    }
}

fn get_operator_symbol(op: BinaryOperator) -> &'static str {
    use BinaryOperator::*;
    match op {
        Add => "+",
        Subtract => "-",
        Multiply => "*",
        Divide => "/",
        Modulo => "%",
        Equal => "==",
        NotEqual => "!=",
        Less => "<",
        LessEqual => "<=",
        Greater => ">",
        GreaterEqual => ">=",
        And => "&",
        ExclusiveOr => "^",
        InclusiveOr => "|",
        LogicalAnd => "&&",
        LogicalOr => "||",
        ShiftLeft => "<<",
        ShiftRight => ">>",
    }
}
