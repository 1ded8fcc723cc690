//! Extracts paths and declarations from Rust source. The scanner is token-based, so macro bodies are included.

use std::sync::LazyLock;

use regex::Regex;

/// The paths and declarations extracted from one source file. Each `usize` is a 1-based line number.
#[derive(Default)]
pub struct FileSummary {
    /// The paths that start with `crate` or `super`, as segments from the crate root.
    pub referenced_paths: Vec<(usize, Vec<String>)>,
    /// The declared types and traits, except associated types.
    pub type_names: Vec<(usize, String)>,
    pub attribute_names: Vec<(usize, String)>,
    /// The submodules that are declared with any kind of `pub`.
    pub public_module_names: Vec<String>,
}

/// Returns the tokens of `text` and their line numbers, without comments. A string that holds a path, as in a serde
/// attribute, becomes the tokens of that path.
fn tokenize_source(text: &str) -> (Vec<&str>, Vec<usize>) {
    static TOKEN_PATTERN: LazyLock<Regex> = LazyLock::new(|| {
        let comment = r"//[^\n]*|/\*.*?\*/";
        let raw_string = r####"b?r###".*?"###|b?r##".*?"##|b?r#".*?"#|b?r".*?""####;
        let literal = r#""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.[^']*)'"#;
        Regex::new(&format!(r"(?s){comment}|{raw_string}|{literal}|[0-9A-Za-z_]+|::|[^ \t\r]")).unwrap()
    });
    let (mut tokens, mut line_numbers, mut line) = (Vec::new(), Vec::new(), 1);
    for token in TOKEN_PATTERN.find_iter(text).map(|token_match| token_match.as_str()) {
        if token.starts_with("\"crate::") || token.starts_with("\"super::") {
            tokens.extend(tokenize_source(token.trim_matches('"')).0);
        } else if token != "\n" && !token.starts_with("//") && !token.starts_with("/*") {
            tokens.push(token);
        }
        line_numbers.resize(tokens.len(), line);
        line += token.matches('\n').count();
    }
    (tokens, line_numbers)
}

/// Parses the path or `use` tree at the start of `tokens`, relative to the module `prefix`. Appends its absolute paths
/// to `paths`, and returns the number of tokens consumed.
fn parse_path_tree(tokens: &[&str], mut prefix: Vec<String>, paths: &mut Vec<Vec<String>>) -> usize {
    let mut index = 0;
    loop {
        match tokens[index] {
            "{" => {
                while tokens[index] != "}" {
                    index += 1;
                    if tokens[index] != "}" {
                        index += parse_path_tree(&tokens[index..], prefix.clone(), paths);
                        index += tokens[index..].iter().position(|token| [",", "}"].contains(token)).unwrap();
                    }
                }
                return index + 1;
            }
            "crate" => prefix.clear(),
            "super" => _ = prefix.pop(),
            "self" | "*" | "<" => {}
            segment => prefix.push(segment.to_owned()),
        }
        if tokens.get(index + 1) != Some(&"::") {
            paths.push(prefix);
            return index + 1;
        }
        index += 2;
    }
}

/// Extracts the paths and declarations from `text`, the contents of `file_name`, which is relative to `src`.
pub fn scan_source(file_name: &str, text: &str) -> FileSummary {
    let module_path = file_name.trim_end_matches(".rs").trim_end_matches("/mod");
    let (tokens, line_numbers) = tokenize_source(text);
    let mut summary = FileSummary::default();
    // One entry per open brace: the module name if it opens an inline module.
    let mut scopes: Vec<Option<&str>> = Vec::new();
    let mut index = 0;
    while index < tokens.len() {
        let line = line_numbers[index];
        let is_module_scope = scopes.last().is_none_or(Option::is_some);
        let mut token_count = 1;
        match tokens[index..] {
            ["crate" | "super", "::" | "as", ..] => {
                let module = module_path.split('/').chain(scopes.iter().flatten().copied());
                let mut paths = Vec::new();
                token_count = parse_path_tree(&tokens[index..], module.map(str::to_owned).collect(), &mut paths);
                summary.referenced_paths.extend(paths.into_iter().map(|path| (line, path)));
            }
            ["mod", module, "{", ..] => {
                scopes.push(Some(module));
                token_count = 3;
            }
            ["{", ..] => scopes.push(None),
            ["}", ..] => _ = scopes.pop(),
            ["pub", "mod", module, ..] | ["pub", "(", _, ")", "mod", module, ..] => {
                summary.public_module_names.push(module.to_owned());
            }
            ["#", "[", attribute, ..] => summary.attribute_names.push((line, attribute.to_owned())),
            ["type", ..] if !is_module_scope => {}
            ["struct" | "enum" | "union" | "trait" | "type", name, ..] if name.starts_with(char::is_uppercase) => {
                summary.type_names.push((line, name.to_owned()));
            }
            _ => {}
        }
        index += token_count;
    }
    summary
}
