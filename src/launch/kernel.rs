//! Reads, parses and validates kernel source files. Built-in and user kernels use the same code path.

use std::hash::{Hash, Hasher};
use std::path::Path;
use std::sync::{Arc, LazyLock, OnceLock};

use serde::{Deserialize, Serialize};

use super::script::{LaunchScript, find_launch_comments};
use crate::base::cache::Cache;
use crate::base::parameters::ParameterValues;
use crate::base::{Error, Extent, Result};
use crate::cuda::{self, CudaSource, EmbeddedScript};
use crate::io::files;
use crate::wgsl::{Shader, WgslModule};

/// The source text of a kernel file. It is parsed lazily, and clones share the result.
#[derive(Clone, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
pub struct Kernel(Arc<KernelSource>);

struct KernelSource {
    text: String,
    cuda_file: OnceLock<Option<CudaFile>>,
    wgsl_file: OnceLock<Result<WgslFile>>,
}

/// The source language of a kernel.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Language {
    #[default]
    Wgsl,
    Cuda,
}

impl Language {
    /// Returns the language in which the user wrote `module`.
    pub(super) fn from_module(module: &WgslModule) -> Self {
        if module.is_translated() { Self::Cuda } else { Self::Wgsl }
    }

    /// Returns the language's file extension.
    pub fn get_extension(self) -> &'static str {
        ["wgsl", "cu"][self as usize]
    }

    /// Returns whether this is the default language, which is omitted from serialized files.
    pub fn is_wgsl(&self) -> bool {
        *self == Self::Wgsl
    }
}

pub const KERNEL_FILE_EXTENSIONS: [&str; 3] = ["wgsl", "cu", "cuh"];

/// Reads the kernel file at `path`. For CUDA, local `#include` headers are bundled into the text.
pub fn read_source(path: &Path, reader: files::TextReader) -> Result<String> {
    let text = reader(path)?;
    if !cuda::is_cuda(&text) {
        return Ok(text);
    }
    cuda::bundle_headers(&text, path.parent().unwrap_or(path), reader)
}

/// Writes `text` to `path`. Bundled headers are omitted if identical headers exist in the same directory.
pub fn write_source(path: &Path, text: &str) -> Result<()> {
    let stripped_text = cuda::strip_headers(text);
    let has_matching_headers = cuda::bundle_headers(&stripped_text, path.parent().unwrap_or(path), files::read_text)
        .is_ok_and(|bundled| bundled == text);
    files::write_file_atomically(path, if has_matching_headers { &stripped_text } else { text })
}

/// A WGSL kernel file that was parsed and validated successfully.
pub(super) struct WgslFile {
    pub module: Arc<WgslModule>,
    pub script: Option<LaunchScript>,
    /// Cached, like `has_guard`, because the UI queries it in every frame.
    pub default_workgroup_size: OnceLock<Option<Extent>>,
    pub has_guard: OnceLock<bool>,
}

impl WgslFile {
    fn parse(text: &str) -> Result<Self> {
        let module = Arc::new(WgslModule::new(Shader::parse(text)?)?);
        let script = LaunchScript::from_source(&module.shader.source)?;
        Ok(Self { module, script, default_workgroup_size: OnceLock::new(), has_guard: OnceLock::new() })
    }
}

/// A CUDA kernel file. It is compiled on demand, so it may be invalid.
pub(super) struct CudaFile {
    pub source: CudaSource,
    /// `None` if the file has no launch script, or if the script has a syntax error, which `source` reports.
    pub script: Option<LaunchScript>,
}

impl CudaFile {
    fn new(text: &str) -> Self {
        let (script, syntax_error) = match LaunchScript::from_source(text) {
            Ok(script) => (script, None),
            Err(error) => (None, Some(error)),
        };
        let source = CudaSource::new(text, EmbeddedScript { comment_ranges: find_launch_comments(text), syntax_error });
        Self { source, script }
    }
}

impl Kernel {
    /// Returns the kernel for `text`, reusing a cached instance and its parse results if there is one.
    pub fn new(text: &str) -> Self {
        static KERNEL_CACHE: LazyLock<Cache<String, Kernel>> = LazyLock::new(Cache::default);
        let create_kernel = || {
            Self(Arc::new(KernelSource {
                text: text.to_owned(),
                cuda_file: OnceLock::new(),
                wgsl_file: OnceLock::new(),
            }))
        };
        KERNEL_CACHE.get_or_insert(text.to_owned(), create_kernel)
    }

    /// Returns the source text.
    pub fn get_text(&self) -> &str {
        &self.0.text
    }

    /// Returns the parsed CUDA file, or `None` if the text is not CUDA.
    pub(super) fn get_cuda_file(&self) -> Option<&CudaFile> {
        let text = self.get_text();
        self.0.cuda_file.get_or_init(|| cuda::is_cuda(text).then(|| CudaFile::new(text))).as_ref()
    }

    pub(super) fn get_cuda_source(&self) -> Option<&CudaSource> {
        self.get_cuda_file().map(|file| &file.source)
    }

    /// Detects the language from the source text, regardless of the file extension.
    pub fn detect_language(&self) -> Language {
        if self.get_cuda_source().is_some() { Language::Cuda } else { Language::Wgsl }
    }

    /// Returns the first compile error in the kernel code or syntax error in the launch script.
    pub fn check_source(&self) -> Result<()> {
        self.get_cuda_source().map_or_else(|| self.get_wgsl_file().map(drop), CudaSource::check_source)
    }

    /// Returns whether the file specifies its launch, in a launch script or in CUDA host code.
    pub fn has_script(&self) -> bool {
        self.get_cuda_source()
            .map_or_else(|| self.get_wgsl_file().is_ok_and(|file| file.script.is_some()), CudaSource::has_launch)
    }

    /// Returns whether, on a built-in workload, the kernel uses the launch script of the variant that it replaces.
    pub fn inherits_script(&self) -> bool {
        self.get_cuda_source().is_none() && !self.has_script()
    }

    /// Returns the source with the values of `overrides` substituted into the override declarations. Line numbers are
    /// preserved.
    pub fn format_specialized_source(&self, overrides: &ParameterValues) -> Result<String> {
        Ok(self.get_wgsl_file()?.module.shader.format_specialized_source(overrides))
    }

    pub(super) fn get_wgsl_file(&self) -> Result<&WgslFile> {
        let parse = || match self.get_cuda_source() {
            Some(_) => Err(Error::Internal("`get_wgsl_file` was called on a CUDA kernel".to_owned())),
            None => WgslFile::parse(self.get_text()),
        };
        self.0.wgsl_file.get_or_init(parse).as_ref().map_err(Clone::clone)
    }

    /// Returns the WGSL module, or `None` if the kernel is CUDA or does not compile.
    pub(super) fn find_wgsl_module(&self) -> Option<&WgslModule> {
        self.get_wgsl_file().ok().map(|file| &*file.module)
    }
}

impl From<String> for Kernel {
    fn from(text: String) -> Self {
        Self::new(&text)
    }
}

impl From<Kernel> for String {
    fn from(kernel: Kernel) -> Self {
        kernel.get_text().to_owned()
    }
}

impl PartialEq for Kernel {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0) || self.get_text() == other.get_text()
    }
}

impl Eq for Kernel {}

impl Hash for Kernel {
    fn hash<H: Hasher>(&self, state: &mut H) {
        // Hash only the length: jobs are hashed in every frame, and few kernels exist at once.
        self.get_text().len().hash(state);
    }
}

impl std::fmt::Debug for Kernel {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "[a kernel of {} lines]", self.get_text().lines().count())
    }
}
