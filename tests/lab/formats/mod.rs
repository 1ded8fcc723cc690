//! Tests every external format against the files in `tests/fixtures`, which a released binary wrote or accepted.

mod command_output;
mod comparison;
mod course_files;
mod round_trips;

use std::path::{Path, PathBuf};

use serde_json::Value;

fn get_fixture_path(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(name)
}

fn read_fixture(name: &str) -> String {
    std::fs::read_to_string(get_fixture_path(name)).unwrap()
}

fn read_json_fixture(name: &str) -> Value {
    serde_json::from_str(&read_fixture(name)).unwrap()
}
