//! Runs commands in a temporary directory, and checks their output.

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

pub const GPULAB_EXECUTABLE: &str = env!("CARGO_BIN_EXE_gpulab");

/// A temporary working directory for CLI commands, deleted on drop.
pub struct TestDirectory(tempfile::TempDir);

pub struct CommandOutput {
    pub exit_code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl TestDirectory {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn with_file(name: &str, contents: impl AsRef<[u8]>) -> Self {
        let directory = Self::new();
        directory.write_file(name, contents);
        directory
    }

    pub fn join_path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write_file(&self, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        std::fs::write(self.join_path(name), contents).unwrap();
        self.join_path(name)
    }

    pub fn read_array<T: npyz::Deserialize>(&self, name: &str) -> Vec<T> {
        npyz::NpyFile::new(&std::fs::read(self.join_path(name)).unwrap()[..]).unwrap().into_vec().unwrap()
    }

    pub fn read_text(&self, name: &str) -> String {
        std::fs::read_to_string(self.join_path(name)).unwrap()
    }

    pub fn create_command(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        command
            .current_dir(self.0.path())
            .env("GPULAB_HOME", self.join_path("home"))
            .env_remove("DISPLAY")
            .env_remove("WAYLAND_DISPLAY");
        command
    }

    pub fn create_gpulab_command(&self, arguments: &str) -> Command {
        let mut command = self.create_command(GPULAB_EXECUTABLE);
        command.args(arguments.split_whitespace());
        command
    }

    pub fn run_gpulab(&self, arguments: &str) -> CommandOutput {
        CommandOutput::from_command(&mut self.create_gpulab_command(arguments))
    }
}

impl CommandOutput {
    pub fn from_command(command: &mut Command) -> Self {
        Self::from_output(command.output().unwrap())
    }

    pub fn from_output(output: std::process::Output) -> Self {
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Self { exit_code: output.status.code().expect("the process was terminated by a signal"), stdout, stderr }
    }

    #[track_caller]
    pub fn assert_exit_code(self, exit_code: i32) -> Self {
        assert_eq!(self.exit_code, exit_code, "{}{}", self.stdout, self.stderr);
        self
    }

    /// Asserts that the process exited with `exit_code`, and parses `stdout` as JSON.
    #[track_caller]
    pub fn parse_json_output(self, exit_code: i32) -> Value {
        serde_json::from_str(&self.assert_exit_code(exit_code).stdout).unwrap()
    }

    /// Asserts exit status 2, empty stdout, and exactly one error message, which contains `expected_text`.
    #[track_caller]
    pub fn assert_error(self, expected_text: &str) {
        let Self { stdout, stderr, .. } = self.assert_exit_code(2);
        let messages: Vec<_> = stderr.lines().filter(|line| line.starts_with("gpulab: ")).collect();
        assert!(
            stdout.is_empty()
                && messages.len() == 1
                && messages[0].contains(expected_text)
                && !stderr.contains("panicked"),
            "{stderr}"
        );
    }
}

/// Runs each gpulab command of `caption` in `directory` and asserts that it succeeds. Returns the command count.
pub fn run_caption_commands(directory: &TestDirectory, caption: &str) -> usize {
    assert!(!caption.contains(&*directory.join_path("").to_string_lossy()), "{caption}");
    let commands: Vec<_> = caption.lines().filter_map(|line| line.strip_prefix("gpulab ")).collect();
    for command in &commands {
        let command_output = CommandOutput::from_command(
            directory.create_command(GPULAB_EXECUTABLE).args(shlex::split(command).unwrap()),
        );
        assert!(command_output.exit_code == 0, "{command}: {}", command_output.stderr);
    }
    commands.len()
}
