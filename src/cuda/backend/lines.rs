//! Lines of generated WGSL, and the methods that append them to the current function.

use std::fmt;

use super::LoweringContext;
use super::wgsl_expr::WgslExpr;
use crate::cuda::error::{CompileResult, Span};
use crate::cuda::passes::control_flow::MAX_NESTING_DEPTH;
use crate::cuda::passes::error::LoweringError;

const INDENT_WIDTH: usize = 4;

#[derive(Clone, Debug, PartialEq)]
pub struct WgslLine {
    pub content: LineContent,
    pub indent_level: usize,
    pub span: Span,
}

/// The content of a line. Variants other than `Text` are structured so that they can be merged into a `for` header or
/// an `else if`.
#[derive(Clone, Debug, PartialEq)]
pub enum LineContent {
    Text(String),
    /// An assignment or a call, without its semicolon.
    Statement(String),
    /// A `var` statement, without its keyword and semicolon.
    Variable(String),
    /// The header of a source `if` statement.
    If {
        condition: String,
        is_else_branch: bool,
    },
    /// The header of a `for` loop. `variable` is the content of a `Variable`.
    For {
        variable: Option<String>,
        condition: String,
        step: String,
    },
}

impl WgslLine {
    pub fn new(content: LineContent, span: Span) -> Self {
        Self { content, indent_level: 0, span }
    }

    pub fn from_text(text: impl Into<String>, span: Span) -> Self {
        Self::new(LineContent::Text(text.into()), span)
    }

    pub fn increase_indent(self) -> Self {
        Self { indent_level: self.indent_level + 1, ..self }
    }
}

impl fmt::Display for WgslLine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:width$}", "", width = INDENT_WIDTH * self.indent_level)?;
        match &self.content {
            LineContent::Text(text) => f.write_str(text),
            LineContent::Statement(statement) => write!(f, "{statement};"),
            LineContent::Variable(variable) => write!(f, "var {variable};"),
            LineContent::If { condition, is_else_branch: false } => write!(f, "if {condition} {{"),
            LineContent::If { condition, is_else_branch: true } => write!(f, "}} else if {condition} {{"),
            LineContent::For { variable: None, condition, step } => write!(f, "for (; {condition}; {step}) {{"),
            LineContent::For { variable: Some(variable), condition, step } => {
                write!(f, "for (var {variable}; {condition}; {step}) {{")
            }
        }
    }
}

impl LoweringContext<'_> {
    fn emit_content(&mut self, content: LineContent) {
        self.frame.lines.push(WgslLine::new(content, self.frame.span));
    }

    pub(super) fn emit_line(&mut self, text: impl Into<String>) {
        self.emit_content(LineContent::Text(text.into()));
    }

    /// Emits an assignment or a call. `statement` has no semicolon.
    pub(super) fn emit_statement(&mut self, statement: impl ToString) {
        self.emit_content(LineContent::Statement(statement.to_string()));
    }

    /// Emits `var {variable};`.
    pub(super) fn emit_variable_declaration(&mut self, variable: String) {
        self.emit_content(LineContent::Variable(variable));
    }

    /// Builds the line `target = value;` without emitting it.
    pub(super) fn build_assignment_line(&self, target: &WgslExpr, value: &WgslExpr) -> WgslLine {
        WgslLine::new(LineContent::Statement(format!("{target} = {value}")), self.frame.span)
    }

    /// Calls `emit_body` in a new scope. Returns the lines that it emits, without appending them, and its result.
    pub(super) fn capture_lines<T>(
        &mut self,
        emit_body: impl FnOnce(&mut Self) -> CompileResult<T>,
    ) -> CompileResult<(Vec<WgslLine>, T)> {
        if self.nesting_depth > MAX_NESTING_DEPTH {
            return Err(LoweringError::NestingTooDeep { max_depth: MAX_NESTING_DEPTH }.with_span(self.frame.span));
        }
        let outer_lines = std::mem::take(&mut self.frame.lines);
        let (scope_length, span) = (self.frame.names_in_scope.len(), self.frame.span);
        self.nesting_depth += 1;
        let result = emit_body(self)?;
        self.nesting_depth -= 1;
        self.frame.names_in_scope.truncate(scope_length);
        self.frame.span = span;
        Ok((std::mem::replace(&mut self.frame.lines, outer_lines), result))
    }

    /// Emits `header`, which ends with an opening brace, then `body` and the closing brace.
    pub(super) fn emit_compound_statement(&mut self, header: LineContent, body: Vec<WgslLine>) {
        self.emit_content(header);
        self.frame.lines.extend(body.into_iter().map(WgslLine::increase_indent));
        self.emit_line("}");
    }

    /// Emits `header { body }`.
    pub(super) fn emit_block(&mut self, header: &str, body: Vec<WgslLine>) {
        self.emit_compound_statement(LineContent::Text(format!("{header} {{")), body);
    }

    /// Emits `{ body }`.
    pub(super) fn emit_scope(&mut self, body: Vec<WgslLine>) {
        self.emit_compound_statement(LineContent::Text("{".to_owned()), body);
    }

    /// Emits `header { body }` on the line of the closing brace of the `if` that was emitted last.
    pub(super) fn emit_else_block(&mut self, header: &str, body: Vec<WgslLine>) {
        self.frame.lines.pop();
        self.emit_block(&format!("}} {header}"), body);
    }

    /// Emits `header` and a block with the lines that `emit_body` emits.
    pub(super) fn emit_nested_block(
        &mut self,
        header: &str,
        emit_body: impl FnOnce(&mut Self) -> CompileResult<()>,
    ) -> CompileResult<()> {
        let (body, ()) = self.capture_lines(emit_body)?;
        self.emit_block(header, body);
        Ok(())
    }
}
