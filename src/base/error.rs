//! The crate's error type. Each message states the cause and, where one exists, the suggested fix.

use serde::{Deserialize, Serialize};

use super::remedy::Remedy;
use super::units::{format_bytes, format_duration};

/// A result whose error type is [`Error`].
pub type Result<T> = std::result::Result<T, Error>;

/// The reason that an operation failed or was skipped.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, thiserror::Error)]
pub enum Error {
    /// A file could not be read, parsed or written.
    #[error("cannot {action} {path}: {cause}")]
    File { action: String, path: String, cause: String },
    /// The kernel file's launch cannot be planned: its script, bindings or dispatch sizes are invalid.
    #[error("{0}")]
    InvalidLaunch(String),
    /// An option or a value that the user supplied is invalid.
    #[error("{0}")]
    InvalidInput(String),
    /// The variant does not support the requested settings on this adapter. Another variant may support them.
    #[error("{0}")]
    Skipped(String),
    /// The kernel requires a feature that the adapter lacks, at any problem size.
    #[error("{0}")]
    Unsupported(String),
    /// The kernel is valid, but the adapter's shader compiler rejects it.
    #[error("this adapter cannot compile the kernel: {0}")]
    ShaderCompilation(String),
    #[error("one run would take about {}: choose a smaller size", format_duration(*.0))]
    EstimatedTimeExceeded(f64),
    #[error("this size needs about {} of memory, and {} is free: choose a smaller size", format_bytes(*required_bytes), format_bytes(*free_bytes))]
    InsufficientMemory { required_bytes: u64, free_bytes: u64 },
    #[error("{0}")]
    Shader(Box<Diagnostic>),
    /// The names of the uniforms and overrides that have no value. They have no implicit default.
    #[error("the kernel needs a value for {}", .0.join(", "))]
    MissingParameters(Vec<String>),
    /// The launch configuration of the file's kernel cannot be inferred.
    #[error("{message}")]
    UnknownLaunch { message: String, remedies: Vec<Remedy> },
    /// The request is incomplete or contradictory until one of `remedies` is set.
    #[error("{message}")]
    MissingSetting { message: String, remedies: Vec<Remedy> },
    /// A kernel failed an assertion, or made an access that faults on NVIDIA.
    #[error("{0}")]
    KernelFault(String),
    /// lavapipe's iteration limit terminated a thread's loops early, so the output is invalid.
    #[error("{0}")]
    LoopLimit(String),
    #[error("the GPU is out of memory: choose a smaller size, or close other programs")]
    OutOfMemory,
    #[error("the GPU stopped responding ({0}): start gpulab again")]
    DeviceLost(String),
    /// A user kernel timed out or crashed.
    #[error("{0}")]
    KernelAborted(String),
    #[error("the GPU driver reported an error: {0}")]
    Gpu(String),
    /// An error in the exercise file, as opposed to an error in a submission.
    #[error("{0}")]
    Exercise(String),
    /// A bug in gpulab.
    #[error("internal error in gpulab ({0}): please report it")]
    Internal(String),
    #[error("interrupted")]
    Cancelled,
}

impl Error {
    /// Returns whether the error affects only one variant at one configuration, so that a sweep can continue.
    pub fn is_skip(&self) -> bool {
        matches!(
            self,
            Self::Skipped(_)
                | Self::KernelFault(_)
                | Self::LoopLimit(_)
                | Self::Unsupported(_)
                | Self::ShaderCompilation(_)
                | Self::EstimatedTimeExceeded(_)
                | Self::InsufficientMemory { .. }
                | Self::OutOfMemory
        )
    }
}

/// An error in a kernel file. `line` and `column` are 1-based, and `column` counts characters.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, thiserror::Error)]
#[error("line {line}, column {column}: {message}{}", help.iter().map(|help| format!(". {help}")).collect::<String>())]
pub struct Diagnostic {
    pub line: usize,
    pub column: usize,
    pub message: String,
    /// The suggested fix, as a sentence with no final period.
    pub help: Option<String>,
    /// The numbers of all source lines that the diagnostic refers to.
    pub line_numbers: Vec<usize>,
    /// The source text of `line_numbers`, with each span underlined and labeled.
    pub excerpt: String,
    /// Whether the code may be valid but uses a feature that gpulab does not support.
    pub is_unsupported: bool,
}

/// Returns early with an [`Error::InvalidInput`] that has the formatted message.
macro_rules! bail_invalid {
    ($($message:tt)*) => { return Err($crate::base::Error::InvalidInput(format!($($message)*))) };
}

/// Returns early with an [`Error::InvalidLaunch`] that has the formatted message.
macro_rules! bail_launch {
    ($($message:tt)*) => { return Err($crate::base::Error::InvalidLaunch(format!($($message)*))) };
}

/// Returns early with an [`Error::Skipped`] that has the formatted message.
macro_rules! skip {
    ($($message:tt)*) => { return Err($crate::base::Error::Skipped(format!($($message)*))) };
}

/// Returns early with an [`Error::Unsupported`] that has the formatted message.
macro_rules! bail_unsupported {
    ($($message:tt)*) => { return Err($crate::base::Error::Unsupported(format!($($message)*))) };
}

pub(crate) use {bail_invalid, bail_launch, bail_unsupported, skip};
