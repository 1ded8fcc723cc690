//! Inserts debug variables into WGSL source. naga's IR does not record where a `let`, `var` or parameter is declared
//! and initialized, so each declaration is copied to a debug variable on the same line, which the IR preserves.

use std::collections::HashSet;

use crate::wgsl::{WgslToken, tokenize_wgsl};

const DEBUG_VARIABLE_PREFIX: &str = "gpulab_marker_";

/// The source variable that a debug variable copies.
#[derive(Debug, PartialEq)]
pub(super) struct DebugVariable {
    pub name: String,
    pub line: usize,
    pub is_parameter: bool,
}

/// Returns the debug variable whose generated name is `variable_name`.
pub(super) fn find_debug_variable<'a>(
    debug_variables: &'a [DebugVariable],
    variable_name: &str,
) -> Option<&'a DebugVariable> {
    debug_variables.get(variable_name.strip_prefix(DEBUG_VARIABLE_PREFIX)?.parse::<usize>().ok()?)
}

struct DebugVariableInserter<'a> {
    tokens: Vec<WgslToken<'a>>,
    debug_variables: Vec<DebugVariable>,
    /// Pending text replacements: byte offset, byte length and new text.
    replacements: Vec<(usize, usize, String)>,
    /// Names of pointers in the current function. WGSL cannot store a pointer in a variable.
    pointer_names: HashSet<&'a str>,
}

/// Returns `source` with debug variables inserted, and the list of those variables. Line numbers are preserved.
pub(super) fn insert_debug_variables(source: &str) -> (String, Vec<DebugVariable>) {
    let mut inserter = DebugVariableInserter {
        tokens: tokenize_wgsl(source),
        debug_variables: Vec::new(),
        replacements: Vec::new(),
        pointer_names: HashSet::new(),
    };
    let mut depth = 0;
    for index in 0..inserter.tokens.len() {
        match inserter.get_token_text(index) {
            "{" => depth += 1,
            "}" => depth -= 1,
            "fn" => drop(inserter.annotate_parameters(index)),
            "let" | "var" if depth > 0 => drop(inserter.annotate_declaration(index)),
            _ => {}
        }
    }
    inserter.replacements.sort_by_key(|(offset, length, _)| (*offset, *length));
    let mut annotated_source = source.to_owned();
    for (offset, length, text) in inserter.replacements.iter().rev() {
        annotated_source.replace_range(*offset..offset + length, text);
    }
    (annotated_source, inserter.debug_variables)
}

impl<'a> DebugVariableInserter<'a> {
    fn get_token_text(&self, index: usize) -> &'a str {
        self.tokens.get(index).map_or("", |token| token.text)
    }

    fn find_token(&self, start_index: usize, text: &str) -> Option<usize> {
        (start_index..self.tokens.len()).find(|index| self.get_token_text(*index) == text)
    }

    fn insert_text_after_token(&mut self, index: usize, text: String) {
        let token = self.tokens[index];
        self.replacements.push((token.byte_offset + token.text.len(), 0, text));
    }

    fn add_debug_variable(&mut self, name_index: usize, after_index: usize, is_parameter: bool) {
        let WgslToken { text, line, .. } = self.tokens[name_index];
        self.insert_text_after_token(
            after_index,
            format!(" var {DEBUG_VARIABLE_PREFIX}{} = {text};", self.debug_variables.len()),
        );
        self.debug_variables.push(DebugVariable { name: text.to_owned(), line, is_parameter });
    }

    fn annotate_parameters(&mut self, keyword_index: usize) -> Option<()> {
        self.pointer_names.clear();
        let body_index = self.find_token(keyword_index, "{")?;
        for colon_index in keyword_index..body_index {
            match (self.get_token_text(colon_index), self.get_token_text(colon_index + 1)) {
                (":", "ptr") => drop(self.pointer_names.insert(self.get_token_text(colon_index - 1))),
                (":", _) => self.add_debug_variable(colon_index - 1, body_index, true),
                _ => {}
            }
        }
        Some(())
    }

    fn annotate_declaration(&mut self, keyword_index: usize) -> Option<()> {
        let name_index = if self.get_token_text(keyword_index + 1) == "<" {
            self.find_token(keyword_index, ">")? + 1
        } else {
            keyword_index + 1
        };
        let end_index = self.find_token(name_index, ";")?;
        let value =
            (name_index..end_index).map(|index| self.get_token_text(index)).skip_while(|text| *text != "=").skip(1);
        let value: Vec<_> = value.filter(|text| !["(", ")"].contains(text)).collect();
        if value.first() == Some(&"&") || matches!(value[..], [identifier] if self.pointer_names.contains(identifier)) {
            self.pointer_names.insert(self.get_token_text(name_index));
            return Some(());
        }
        self.add_debug_variable(name_index, end_index, false);
        // `for (var i = 0; …) {…}` becomes `{ var i = 0; <debug variable>; for (; …) {…} }`.
        if self.get_token_text(keyword_index - 1) == "(" {
            let mut depth = 0;
            for index in self.find_token(end_index, "{")?..self.tokens.len() {
                depth += i32::from(self.get_token_text(index) == "{") - i32::from(self.get_token_text(index) == "}");
                if depth == 0 {
                    self.insert_text_after_token(index, " }".to_owned());
                    break;
                }
            }
            self.insert_text_after_token(end_index, " for (;".to_owned());
            for (index, text) in [(keyword_index - 2, "{"), (keyword_index - 1, " ")] {
                self.replacements.push((
                    self.tokens[index].byte_offset,
                    self.tokens[index].text.len(),
                    text.to_owned(),
                ));
            }
        }
        Some(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::wgsl::Shader;

    #[test]
    fn inserts_debug_variables_for_non_pointers_and_keeps_source_valid() {
        let source = "var<private> shared_by_none: u32; /* let /* nested */ no = 1; */
            fn f(a: u32, p: ptr<function, u32>) {let q = (p); // let not = 2;
                let größe = a;var<function> b: array<u32, 2>;let r = &b[0];
                for(var i = 0u; i < 2; i++) {for (let k = i;;) { break; }}for(var j=0;j<1;j++){}}";
        let (annotated_source, debug_variables) = insert_debug_variables(source);
        let names: Vec<_> = debug_variables.iter().map(|variable| (variable.name.as_str(), variable.line)).collect();
        assert_eq!(names, [("a", 2), ("größe", 3), ("b", 3), ("i", 4), ("k", 4), ("j", 4)]);
        assert_eq!(Shader::parse(&annotated_source).map(drop), Ok(()), "{annotated_source}");
        assert_eq!(annotated_source.lines().count(), 4);
    }
}
