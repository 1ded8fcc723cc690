//! Runs user kernels in a child process with a timeout, to isolate hangs and crashes.
//! Requests and replies are JSON lines. The child process persists between requests to keep its device open.

mod client;
mod protocol;
mod server;

use std::path::PathBuf;
use std::time::Duration;

pub(super) use client::ChildClient;
pub use server::serve_requests;

/// Configuration of the child process that runs user kernels.
#[derive(Clone, Debug)]
pub struct ChildConfig {
    /// Path of a gpulab binary.
    pub executable_path: PathBuf,
    /// Timeout for each validation run after compilation, and separately for the timing runs.
    pub timeout: Duration,
}

impl ChildConfig {
    /// The hidden subcommand that starts gpulab as a child process.
    pub const SUBCOMMAND: &'static str = "child";
    /// Default value of `timeout`.
    pub const DEFAULT_TIMEOUT_SECONDS: u32 = 20;
}

impl Default for ChildConfig {
    fn default() -> Self {
        Self {
            executable_path: std::env::current_exe().unwrap_or_else(|_| "gpulab".into()),
            timeout: Duration::from_secs(Self::DEFAULT_TIMEOUT_SECONDS.into()),
        }
    }
}
