//! Compares a JSON document with a fixture. The document may have more object keys than the fixture.

use serde_json::Value;

/// The keys under which values may differ from the fixture's. Each rule also applies to all nested values.
#[derive(Default)]
pub struct VariableKeys<'a> {
    /// Keys of prose and timings. Array lengths and JSON types are still compared.
    pub variable_value_keys: &'a [&'a str],
    /// Keys whose array lengths and nullability depend on the machine. Key paths and non-null types are still compared.
    pub machine_dependent_keys: &'a [&'a str],
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Strictness {
    KeyPaths,
    Types,
    Values,
}

impl VariableKeys<'_> {
    fn get_strictness(&self, key: &str) -> Strictness {
        if self.machine_dependent_keys.contains(&key) {
            Strictness::KeyPaths
        } else if self.variable_value_keys.contains(&key) {
            Strictness::Types
        } else {
            Strictness::Values
        }
    }

    /// Lists the path of each value of `expected` that `actual` lacks or changes.
    fn list_differences(&self, actual: &Value, expected: &Value, path: &str, strictness: Strictness) -> Vec<String> {
        let mut differences = Vec::new();
        match (actual, expected) {
            (Value::Object(actual), Value::Object(expected)) => {
                for (key, expected) in expected {
                    let (path, strictness) = (format!("{path}/{key}"), strictness.min(self.get_strictness(key)));
                    match actual.get(key) {
                        Some(actual) => differences.extend(self.list_differences(actual, expected, &path, strictness)),
                        None => differences.push(format!("{path} is missing")),
                    }
                }
            }
            (Value::Array(actual), Value::Array(expected)) => {
                if strictness > Strictness::KeyPaths && actual.len() != expected.len() {
                    differences.push(format!("{path} has {} items, expected {}", actual.len(), expected.len()));
                }
                for (index, (actual, expected)) in actual.iter().zip(expected).enumerate() {
                    differences.extend(self.list_differences(actual, expected, &format!("{path}/{index}"), strictness));
                }
            }
            _ if is_match(actual, expected, strictness) => {}
            _ => differences.push(format!("{path} is {actual}, expected {expected}")),
        }
        differences
    }
}

fn is_match(actual: &Value, expected: &Value, strictness: Strictness) -> bool {
    let is_same_type =
        std::mem::discriminant(actual) == std::mem::discriminant(expected) && actual.is_f64() == expected.is_f64();
    match strictness {
        Strictness::Values => actual == expected,
        Strictness::Types => is_same_type,
        Strictness::KeyPaths => is_same_type || actual.is_null() || expected.is_null(),
    }
}

/// Asserts that `actual` has every key path, type and value of `expected`, except as `variable_keys` allow.
#[track_caller]
pub fn assert_matches_fixture(actual: &Value, expected: &Value, variable_keys: &VariableKeys) {
    let differences = variable_keys.list_differences(actual, expected, "", Strictness::Values);
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}

#[test]
fn comparison_reports_missing_keys_and_changed_types_values_and_lengths() {
    let variable_keys = VariableKeys { variable_value_keys: &["time"], ..VariableKeys::default() };
    let expected = serde_json::json!({ "ids": [1], "time": { "median": 1.5 } });
    for (actual, difference_count) in [
        (r#"{ "ids": [1], "time": { "median": 2.5 }, "added": 0 }"#, 0),
        (r#"{ "ids": [2], "time": { "median": 1.5 } }"#, 1),
        (r#"{ "ids": [], "time": { "median": 1.5 } }"#, 1),
        (r#"{ "ids": [1], "time": { "median": null } }"#, 1),
        (r#"{ "ids": [1], "time": { "mean": 1.5 } }"#, 1),
    ] {
        let differences = variable_keys.list_differences(&actual.parse().unwrap(), &expected, "", Strictness::Values);
        assert_eq!(differences.len(), difference_count, "{actual}");
    }
}
