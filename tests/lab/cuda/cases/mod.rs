//! Runs the `.cu` files in `tests/cuda_cases`, whose `README.md` defines the directives.

mod queries;

use std::panic::{AssertUnwindSafe, catch_unwind};

use gpulab::plan::Capabilities;

use super::*;

const CASE_DIRECTORY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cuda_cases");
const DIRECTIVE_PREFIX: &str = "//@ ";

pub struct CaseFile {
    /// The path relative to `CASE_DIRECTORY`, with `/` as the separator.
    relative_path: String,
    /// The text before the first directive.
    pub source: String,
    directives: Vec<String>,
}

/// Loads the files under `subdirectory` of `CASE_DIRECTORY`, sorted by path.
pub fn load_cases(subdirectory: &str) -> Vec<CaseFile> {
    let mut cases = Vec::new();
    for entry in walkdir::WalkDir::new(format!("{CASE_DIRECTORY}/{subdirectory}")).sort_by_file_name() {
        let path = entry.unwrap().into_path();
        if path.extension().is_some_and(|extension| extension == "cu") {
            let text = std::fs::read_to_string(&path).unwrap();
            let (source, directives) = text.split_at(text.find(DIRECTIVE_PREFIX).unwrap_or(text.len()));
            cases.push(CaseFile {
                relative_path: path.strip_prefix(CASE_DIRECTORY).unwrap().to_string_lossy().replace('\\', "/"),
                source: source.to_owned(),
                directives: directives.lines().map(|line| line.replacen(DIRECTIVE_PREFIX, "", 1)).collect(),
            });
        }
    }
    cases
}

/// Returns whether `pattern` matches all of `text`. In `pattern`, `...` matches any text.
fn matches_pattern(text: &str, pattern: &str) -> bool {
    let literals: Vec<_> = pattern.split("...").map(regex::escape).collect();
    regex::Regex::new(&format!("^(?s){}$", literals.join(".*"))).unwrap().is_match(text)
}

/// The configuration set by the directives of a case that have been executed.
struct CaseState<'a> {
    settings: Settings,
    /// The adapter capabilities for queries that build a launch plan without running it.
    capabilities: Capabilities,
    /// The benchmarkers with and without 64-bit types. Empty for the cases under `compile/`.
    benchmarkers: &'a mut [Benchmarker],
    is_64_bit_disabled: bool,
}

impl CaseState<'_> {
    fn get_source(&self) -> String {
        self.settings.get_kernel().unwrap().get_text().to_owned()
    }

    fn get_benchmarker(&mut self) -> &mut Benchmarker {
        let index = usize::from(self.is_64_bit_disabled);
        self.benchmarkers.get_mut(index).expect("this query needs an adapter: move the file to `run/`")
    }

    fn apply_setting(&mut self, directive: &str) {
        match directive.split_once(' ').unwrap_or((directive, "")) {
            ("workload", id) => self.settings = create_settings(id, "1").with_user_kernel(&self.get_source()),
            ("size", size) => self.settings = self.settings.with_size(size.parse().unwrap()),
            ("workgroup", size) => self.settings = self.settings.with_workgroup_size(size.parse().unwrap()),
            ("groups", count) => self.settings.launch_options.workgroup_counts = Some([count.parse().unwrap(), 1, 1]),
            ("entry", name) => self.settings.launch_options.entry_point = Some(name.to_owned()),
            ("fill", arguments) => {
                let (name, word) = arguments.split_once(' ').unwrap();
                let words = vec![word.parse().unwrap(); self.settings.problem.get_length() as usize];
                self.settings = set_input_array(self.settings.clone(), name, words);
            }
            ("replace", arguments) => {
                let (from, to) = arguments.split_once(" -> ").unwrap();
                self.settings = patch_kernel(&self.settings, from, to);
            }
            ("capabilities", "baseline") => self.capabilities = Capabilities::default(),
            ("disable-64-bit-types", "") => self.is_64_bit_disabled = true,
            _ => panic!("unknown directive `{directive}`"),
        }
    }

    /// Asserts that the result of `query` matches `pattern` if `expects_match` is true. Otherwise asserts that `query`
    /// succeeds and its result does not match `pattern`.
    fn assert_query_result(&mut self, query: &str, pattern: &str, expects_match: bool) {
        let result = self.evaluate_query(query);
        let is_error = result.is_err();
        let actual = result.unwrap_or_else(queries::format_error).replace('\n', "\\n");
        let is_match = matches_pattern(&actual, pattern);
        if expects_match {
            assert!(is_match, "{query}\n  expected: {pattern}\n  actual:   {actual}");
        } else {
            assert!(!is_match && !is_error, "{query}\n  expected no error, and not: {pattern}\n  actual: {actual}");
        }
    }
}

/// Executes the directives of `case`. Panics at the first check that fails.
fn run_case(case: &CaseFile, benchmarkers: &mut [Benchmarker]) {
    let settings = create_custom_settings(&case.source, 1);
    let mut state =
        CaseState { settings, capabilities: Capabilities::MAXIMUM, benchmarkers, is_64_bit_disabled: false };
    let mut ends_with_check = false;
    for directive in &case.directives {
        ends_with_check = true;
        if let Some(requirement) = directive.strip_prefix("requires ") {
            let (feature, pattern) = requirement.split_once(" == ").unwrap();
            if !state.has_feature(feature) {
                return state.assert_query_result("run", pattern, true);
            }
        } else if let Some((query, pattern)) = directive.split_once(" == ") {
            state.assert_query_result(query, pattern, true);
        } else if let Some((query, pattern)) = directive.split_once(" != ") {
            state.assert_query_result(query, pattern, false);
        } else {
            state.apply_setting(directive);
            ends_with_check = false;
        }
    }
    assert!(ends_with_check, "the last directive must be a check");
}

/// Runs the cases under `subdirectory` whose path contains `GPULAB_CASES`. Panics with a list of all failures.
fn run_cases(subdirectory: &str, benchmarkers: &mut [Benchmarker]) {
    let filter = std::env::var("GPULAB_CASES").unwrap_or_default();
    let is_selected = |case: &CaseFile| case.relative_path.contains(&filter);
    assert!(load_cases("").iter().any(is_selected), "GPULAB_CASES={filter} matches no file");
    let mut failures = Vec::new();
    for case in load_cases(subdirectory).into_iter().filter(is_selected) {
        if let Err(payload) = catch_unwind(AssertUnwindSafe(|| run_case(&case, benchmarkers))) {
            let message = payload.downcast_ref::<String>().map(String::as_str);
            let message = message.or(payload.downcast_ref::<&str>().copied()).unwrap_or("panicked");
            failures.push(format!("tests/cuda_cases/{}: {message}", case.relative_path));
        }
    }
    assert!(failures.is_empty(), "{} cases failed:\n{}", failures.len(), failures.join("\n"));
}

#[test]
fn run_cases_pass() {
    run_cases("run", &mut [create_benchmarker(), create_benchmarker_without_64_bit_types()]);
}

mod no_adapter {
    use super::*;

    #[test]
    fn compile_cases_pass() {
        run_cases("compile", &mut []);
    }

    #[test]
    fn every_case_is_under_compile_or_run_directory() {
        assert_eq!(load_cases("").len(), load_cases("compile").len() + load_cases("run").len());
    }

    #[test]
    fn runner_rejects_failed_missing_and_misspelled_checks() {
        let is_passing = |body: &str, directives: &[&str]| {
            let case = CaseFile {
                relative_path: String::new(),
                source: format!("__global__ void k(int* a) {{\n{body} }}"),
                directives: directives.iter().map(|directive| (*directive).to_owned()).collect(),
            };
            catch_unwind(|| run_case(&case, &mut [])).is_ok()
        };
        assert!(is_passing("a[0] = 1;", &["plan == ok"]));
        assert!(is_passing("a[j] = 1;", &["plan == error at line 2: ...'j'..."]));
        for directives in [&[][..], &["size 8"], &["plan == o"], &["plan != ok"], &["plan = ok"], &["plann == ..."]] {
            assert!(!is_passing("a[0] = 1;", directives), "{directives:?}");
        }
        for directive in ["plan == ok", "plan == error at line 3: ...", "wgsl != ...u64..."] {
            assert!(!is_passing("a[j] = 1;", &[directive]), "{directive}");
        }
    }
}
