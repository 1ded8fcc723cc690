//! Finds the launch script in a kernel file's comments, and compiles it.

use std::ops::Range;
use std::sync::LazyLock;

use rhai::packages::{
    ArithmeticPackage, BasicArrayPackage, BasicFnPackage, BasicIteratorPackage, BasicMapPackage, BasicMathPackage,
    BasicStringPackage, LogicPackage, Package,
};
use rhai::{AST, Engine, Position};

use crate::base::{Error, Result};
use crate::wgsl::{DiagnosticBuilder, get_line_span};

const SCRIPT_KEYWORD: &str = "launch";
/// Rhai operation limit: enough for tens of thousands of dispatches, while an infinite loop fails quickly.
pub const MAX_OPERATIONS: u64 = 3_000_000;

/// The `/* launch … */` comments of one file, compiled as one Rhai script.
pub struct LaunchScript {
    pub(super) ast: AST,
    /// The text of the entire kernel file, for diagnostics.
    pub(super) source: String,
}

impl LaunchScript {
    /// Compiles the launch comments of `source`. Returns `None` if there are none.
    pub fn from_source(source: &str) -> Result<Option<Self>> {
        let comments = find_launch_comments(source);
        if comments.is_empty() {
            return Ok(None);
        }
        // Keep the newlines between comments, so that script line numbers equal file line numbers.
        let (mut text, mut end) = (String::new(), 0);
        for comment in comments {
            text.extend(source[end..comment.start].matches('\n'));
            text += &source[comment.clone()];
            end = comment.end;
        }
        match create_engine().compile(expand_map_shorthand(&text)) {
            Ok(ast) => Ok(Some(Self { ast, source: source.to_owned() })),
            Err(error) => {
                Err(build_script_error(source, error.position(), format!("in the launch script, {}", error.err_type())))
            }
        }
    }
}

/// Creates a Rhai engine with resource limits and without file or clock access.
pub fn create_engine() -> Engine {
    static PACKAGES: LazyLock<[rhai::Shared<rhai::Module>; 8]> = LazyLock::new(|| {
        [
            ArithmeticPackage::new().as_shared_module(),
            LogicPackage::new().as_shared_module(),
            BasicMathPackage::new().as_shared_module(),
            BasicArrayPackage::new().as_shared_module(),
            BasicMapPackage::new().as_shared_module(),
            BasicIteratorPackage::new().as_shared_module(),
            BasicFnPackage::new().as_shared_module(),
            BasicStringPackage::new().as_shared_module(),
        ]
    });
    let mut engine = Engine::new_raw();
    for package in PACKAGES.iter() {
        engine.register_global_module(package.clone());
    }
    engine
        .disable_symbol("eval")
        .set_max_operations(MAX_OPERATIONS)
        .set_max_call_levels(40)
        .set_max_expr_depths(64, 48)
        .set_max_string_size(1 << 12)
        .set_max_array_size(1 << 16)
        .set_max_map_size(1 << 16)
        .set_max_variables(1 << 10)
        .set_max_functions(1 << 8);
    engine
}

/// Builds a compile error with `message`, labeled at the line of `position`.
pub fn build_script_error(source: &str, position: Position, message: String) -> Error {
    let get_first_line =
        || find_launch_comments(source).first().map_or(1, |comment| source[..comment.start].matches('\n').count() + 1);
    DiagnosticBuilder::new(message)
        .with_label(get_line_span(source, position.line().unwrap_or_else(get_first_line)), "")
        .into_error(source)
}

/// Returns the byte ranges of the bodies of block comments that start with `SCRIPT_KEYWORD`. Handles nested block
/// comments, and ignores `/*` inside line comments.
pub fn find_launch_comments(source: &str) -> Vec<Range<usize>> {
    let bytes = source.as_bytes();
    let (mut bodies, mut depth, mut start, mut offset) = (Vec::new(), 0, 0, 0);
    while offset < bytes.len() {
        match (&bytes[offset..], depth) {
            ([b'/', b'/', ..], 0) => offset += source[offset..].find('\n').unwrap_or(source.len() - offset),
            ([b'/', b'*', ..], _) => {
                offset += 2;
                if depth == 0 {
                    start = offset;
                }
                depth += 1;
            }
            ([b'*', b'/', ..], 1..) => {
                depth -= 1;
                if depth == 0
                    && let Some((keyword, body)) =
                        source[start..offset].trim_start().split_at_checked(SCRIPT_KEYWORD.len())
                    && let body = body.strip_prefix(':').unwrap_or(body)
                    && keyword.eq_ignore_ascii_case(SCRIPT_KEYWORD)
                    && is_script(body)
                {
                    bodies.push(offset - body.len()..offset);
                }
                offset += 2;
            }
            _ => offset += 1,
        }
    }
    bodies
}

/// Returns whether `body`, the text after the keyword, is code instead of prose such as "launch this with 64 threads".
fn is_script(body: &str) -> bool {
    let is_keyword_alone = body.lines().next().is_none_or(|rest| rest.trim().is_empty());
    is_keyword_alone || (body.starts_with(' ') && body.contains("dispatch("))
}

/// Expands `#{ totals }` to `#{ totals: totals }`, since Rhai has no shorthand syntax for map keys.
fn expand_map_shorthand(script: &str) -> String {
    let is_identifier_char = |c: char| c.is_alphanumeric() || c == '_';
    let (mut expanded, mut rest) = (String::new(), script);
    // For each open bracket, whether it starts a map literal.
    let mut brackets = Vec::new();
    let mut expects_key = false;
    while let Some(first) = rest.chars().next() {
        let find_token_end =
            |end: &str, from: usize| rest[from..].find(end).map_or(rest.len(), |offset| from + offset + end.len());
        let length = match first {
            '"' | '`' => find_token_end(&rest[..1], 1),
            '/' if rest.starts_with("//") => find_token_end("\n", 2),
            '#' if rest.starts_with("#{") => 2,
            _ if is_identifier_char(first) => rest.find(|c| !is_identifier_char(c)).unwrap_or(rest.len()),
            _ => first.len_utf8(),
        };
        let (token, after) = rest.split_at(length);
        expanded += token;
        if expects_key && is_identifier_char(first) && !after.trim_start().starts_with(':') {
            expanded += &format!(": {token}");
        }
        match token {
            "#{" | "{" | "(" | "[" => brackets.push(token == "#{"),
            "}" | ")" | "]" => {
                brackets.pop();
            }
            _ => {}
        }
        if !first.is_whitespace() && !token.starts_with("//") {
            expects_key = matches!(token, "#{" | ",") && brackets.last() == Some(&true);
        }
        rest = after;
    }
    expanded
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_scripts_only_in_launch_block_comments() {
        let source =
            "// /* launch\n/* launch this wisely */ /* é /* launch\n */ */\n/* launch\none; */ /*launch dispatch(); */";
        let bodies: Vec<_> = find_launch_comments(source).into_iter().map(|body| source[body].trim()).collect();
        assert_eq!(bodies, ["one;", "dispatch();"]);
    }

    #[test]
    fn expands_map_key_shorthand() {
        assert_eq!(
            expand_map_shorthand("f(a, #{ b, c: g(d, e), // x, y\n h: [i, j], k }, \"#{ l }\")"),
            "f(a, #{ b: b, c: g(d, e), // x, y\n h: [i, j], k: k }, \"#{ l }\")"
        );
    }
}
