//! The commands that reproduce a figure, and the kernel files that those commands refer to.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::base::Result;
use crate::io::files;

/// The shell commands and kernel files that reproduce a measurement.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ReproCommands {
    pub commands: Vec<String>,
    pub kernel_files: KernelFiles,
}

impl ReproCommands {
    /// Creates a value with one `command` and no kernel files.
    pub fn from_command(command: impl Into<String>) -> Self {
        Self { commands: vec![command.into()], ..Self::default() }
    }

    /// Adds a kernel file with the source `text`, and returns its file name: `name` plus the fingerprint of `text`.
    pub fn attach_kernel(&mut self, name: &str, text: &str) -> String {
        let name = format!("{}-{}.{}", files::to_file_stem(name), compute_fingerprint(text), detect_extension(text));
        self.kernel_files.0.insert(name.clone(), text.to_owned());
        name
    }

    /// Appends the commands and kernel files of `other`.
    pub fn append_commands(&mut self, other: Self) {
        self.commands.extend(other.commands);
        self.kernel_files.0.extend(other.kernel_files.0);
    }

    /// Returns the commands, one per line.
    pub fn to_text(&self) -> String {
        self.commands.join("\n")
    }
}

/// Kernel sources, keyed by file name.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct KernelFiles(BTreeMap<String, String>);

impl KernelFiles {
    /// Returns whether there are no files.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Iterates over (file name, source) pairs.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(name, text)| (name.as_str(), text.as_str()))
    }

    /// Writes the files that do not exist in `directory`. An existing file is kept, because the user may have edited
    /// it.
    pub fn write_missing_files(&self, directory: &Path) -> Result<()> {
        for (name, text) in &self.0 {
            // `name` may come from an untrusted session file, so only its last component is used.
            let path = directory.join(files::get_file_name(name.as_ref())).with_extension(detect_extension(text));
            if !path.exists() {
                files::write_file_atomically(&path, text)?;
            }
        }
        Ok(())
    }
}

fn detect_extension(text: &str) -> &'static str {
    crate::launch::Kernel::new(text).detect_language().get_extension()
}

/// Returns the 32-bit FNV-1a hash of the trimmed `text`, in hexadecimal. It is the same on every machine.
pub fn compute_fingerprint(text: &str) -> String {
    let hash =
        text.trim().bytes().fold(0x811c_9dc5_u32, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193));
    format!("{hash:08x}")
}

/// Joins `args` into a command line, quoting each argument that needs it.
pub fn format_shell_command(args: &[String]) -> String {
    args.iter().map(|argument| quote_argument(argument, cfg!(windows))).collect::<Vec<_>>().join(" ")
}

/// Quotes `argument` for a shell. Double quotes work in sh, cmd.exe and PowerShell unless `argument` has a character
/// that is special inside them.
fn quote_argument(argument: &str, is_for_windows: bool) -> String {
    const EXPANDED_CHARS: [char; 5] = ['$', '`', '“', '”', '„'];
    if !argument.is_empty() && argument.chars().all(|c| c.is_ascii_alphanumeric() || "-_.,=/".contains(c)) {
        return argument.to_owned();
    }
    if !is_for_windows && (argument.contains(EXPANDED_CHARS) || argument.contains(['"', '\\', '!', '\n'])) {
        return shlex::try_quote(argument).unwrap_or_default().into_owned();
    }
    let mut escaped = String::new();
    for c in argument.chars() {
        match c {
            '"' => escaped.push('"'),
            _ if EXPANDED_CHARS.contains(&c) => escaped.push('`'),
            _ => {}
        }
        escaped.push(c);
    }
    format!("\"{escaped}\"")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quotes_simple_arguments_identically_on_all_platforms() {
        for is_for_windows in [false, true] {
            assert_eq!(quote_argument("x=data.npy", is_for_windows), "x=data.npy");
            assert_eq!(quote_argument("Zoë's run & more.json", is_for_windows), "\"Zoë's run & more.json\"");
        }
    }

    #[test]
    fn escapes_shell_expansions() {
        assert_eq!(quote_argument("$(id) & \"a\"", true), "\"`$(id) & \"\"a\"\"\"");
        assert_eq!(quote_argument("$(id) & \"a\"", false), "'$(id) & \"a\"'");
    }
}
