//! A CUDA file: selects its entry point, and caches its translation units.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use super::error::Span;
use super::ir::types::CScalar;
use super::run_compiler_stage;
use super::syntax::SyntaxError;
use super::syntax::prescan::{ControlMacroUsage, EntryPoints, SOLVE_FUNCTION};
use super::unit::{LaunchOrigin, TranslationUnit};
use crate::base::cache::Cache;
use crate::base::remedy::Remedy;
use crate::base::scalar_type::ScalarType;
use crate::base::{Error, Extent, Result};
use crate::wgsl::{GUARD, WG, WG_Y};

/// Maximum size of a CUDA file, including its bundled headers.
const MAX_SOURCE_BYTES: usize = 512 << 10;

/// The launch script in a file's comments. The compiler reads only the kernel and constant names in it.
pub struct EmbeddedScript {
    /// The byte ranges of the comment bodies. Empty if the file has no script.
    pub comment_ranges: Vec<Range<usize>>,
    /// The script's syntax error, if any, which is reported as the file's first compile error.
    pub syntax_error: Option<Error>,
}

/// The type of a floating-point literal without a suffix, such as `0.5`, in device code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum LiteralPrecision {
    Double,
    /// Single precision, for an adapter without `f64` support.
    Single,
}

/// The settings that select a translation unit of a file.
#[derive(Clone, Copy)]
pub struct UnitOptions<'a> {
    /// The name of a kernel or host function. `None` selects the launch script, `solve`, or the only kernel.
    pub entry_point: Option<&'a str>,
    /// The values of `WG` and `WG_Y`. `None` selects the file's defaults.
    pub block_size: Option<Extent>,
    pub is_guard_enabled: bool,
    pub literal_precision: LiteralPrecision,
}

impl<'a> UnitOptions<'a> {
    /// Returns options that select `entry_point`, with defaults for the other fields.
    pub fn from_entry_point(entry_point: Option<&'a str>) -> Self {
        Self { entry_point, block_size: None, is_guard_enabled: true, literal_precision: LiteralPrecision::Double }
    }
}

/// The reason that a file has no translation unit for some [`UnitOptions`].
#[derive(Clone)]
enum UnitError {
    /// The options select no valid entry point. The source may be correct.
    EntryPointSelection(Error),
    Compilation(Error),
}

type UnitResult<T> = std::result::Result<T, UnitError>;

/// The entry point, the values of `WG`, `WG_Y` and `GUARD` (`None` if unused), and the precision of device literals.
type UnitCacheKey = (Option<String>, [Option<u32>; 3], LiteralPrecision);

/// A CUDA source file with its cached analysis and compilation results.
pub struct CudaSource {
    text: Arc<str>,
    control_macros: ControlMacroUsage,
    script: EmbeddedScript,
    entry_points: OnceLock<Result<EntryPoints>>,
    unit_cache: Cache<UnitCacheKey, UnitResult<Arc<TranslationUnit>>>,
}

impl CudaSource {
    pub fn new(text: &str, script: EmbeddedScript) -> Self {
        Self {
            text: text.into(),
            control_macros: ControlMacroUsage::from_source(text),
            script,
            entry_points: OnceLock::new(),
            unit_cache: Cache::default(),
        }
    }

    /// Returns the first compile error. An ambiguous or unknown entry point is not an error here.
    pub fn check_source(&self) -> Result<()> {
        match self.compile_translation_unit(UnitOptions::from_entry_point(None)) {
            Ok(_) | Err(UnitError::EntryPointSelection(_)) => Ok(()),
            Err(UnitError::Compilation(error)) => Err(error),
        }
    }

    /// Returns the cached translation unit for `options`.
    pub fn get_translation_unit(&self, options: UnitOptions) -> Result<Arc<TranslationUnit>> {
        self.compile_translation_unit(options)
            .map_err(|(UnitError::EntryPointSelection(error) | UnitError::Compilation(error))| error)
    }

    fn find_default_unit(&self, entry_point: Option<&str>) -> Option<Arc<TranslationUnit>> {
        self.compile_translation_unit(UnitOptions::from_entry_point(entry_point)).ok()
    }

    fn compile_translation_unit(&self, options: UnitOptions) -> UnitResult<Arc<TranslationUnit>> {
        let entry_points = self.get_entry_points().map_err(UnitError::Compilation)?;
        let entry_point =
            self.select_entry_point(options.entry_point, entry_points).map_err(UnitError::EntryPointSelection)?;
        let ControlMacroUsage { uses_wg, uses_wg_y, uses_guard, .. } = self.control_macros;
        let [x, y] = options.block_size.unwrap_or(self.get_defined_block_size(uses_wg_y)).to_array();
        let guard = u32::from(options.is_guard_enabled);
        let literal_type = match options.literal_precision {
            LiteralPrecision::Double => CScalar::F64,
            LiteralPrecision::Single => CScalar::F32,
        };
        let used_values = [uses_wg.then_some(x), uses_wg_y.then_some(y), uses_guard.then_some(guard)];
        self.unit_cache.get_or_insert((entry_point.map(str::to_owned), used_values, options.literal_precision), || {
            let macros = [(WG, x), (WG_Y, y), (GUARD, guard)];
            let type_check = || {
                TranslationUnit::from_source(&self.text, macros, entry_point, &self.script.comment_ranges, literal_type)
            };
            match run_compiler_stage(|| Ok(type_check())).map_err(UnitError::Compilation)? {
                Ok(unit) => Ok(Arc::new(unit)),
                // An error without a source location comes from the entry point's name.
                Err(error) if error.span == Span::BUILTIN => {
                    let message = format!(
                        "{}: choose one of {} as the entry point, with a template's arguments as in 'reduce<256>'",
                        error.kind,
                        entry_points.kernel_names.join(", ")
                    );
                    Err(UnitError::EntryPointSelection(Error::MissingSetting {
                        message,
                        remedies: vec![Remedy::EntryPoint],
                    }))
                }
                Err(error) => Err(UnitError::Compilation(error.into_source_error(&self.text))),
            }
        })
    }

    /// Returns the name of the entry function, or `None` if the launch script names the kernels.
    fn select_entry_point<'a>(
        &self,
        requested: Option<&'a str>,
        entry_points: &'a EntryPoints,
    ) -> Result<Option<&'a str>> {
        match (requested, &entry_points.kernel_names[..]) {
            (Some(_), _) if self.has_script() => Err(Error::MissingSetting {
                message: "the launch script sets the entry point: change the script, and remove that setting"
                    .to_owned(),
                remedies: vec![Remedy::EntryPoint],
            }),
            (Some(entry_point), _) => Ok(Some(entry_point)),
            _ if self.has_script() => Ok(None),
            _ if entry_points.has_solve_function => Ok(Some(SOLVE_FUNCTION)),
            (_, [kernel]) => Ok(Some(kernel)),
            (_, kernels) => {
                let message = format!(
                    "the file has several kernels: choose one of {} as the entry point, or launch them from a host function `solve`",
                    kernels.join(", ")
                );
                Err(Error::UnknownLaunch { message, remedies: vec![Remedy::EntryPoint] })
            }
        }
    }

    fn get_entry_points(&self) -> Result<&EntryPoints> {
        self.entry_points.get_or_init(|| self.scan_entry_points()).as_ref().map_err(Clone::clone)
    }

    fn scan_entry_points(&self) -> Result<EntryPoints> {
        if self.text.len() > MAX_SOURCE_BYTES {
            let error = SyntaxError::SourceTooLarge { limit: MAX_SOURCE_BYTES }.with_span(Span::BUILTIN);
            return Err(error.into_source_error(&self.text));
        }
        if let Some(error) = &self.script.syntax_error {
            return Err(error.clone());
        }
        let [x, y] = self.get_defined_block_size(self.control_macros.uses_wg_y).to_array();
        run_compiler_stage(|| {
            EntryPoints::from_source(&self.text, &[(WG, x), (WG_Y, y), (GUARD, 1)])
                .map_err(|error| error.into_source_error(&self.text))
        })
    }

    fn has_script(&self) -> bool {
        !self.script.comment_ranges.is_empty()
    }

    /// Returns whether the file has a launch script or a `solve` function.
    pub fn has_launch(&self) -> bool {
        self.has_script() || self.get_entry_points().is_ok_and(|entry_points| entry_points.has_solve_function)
    }

    /// Returns whether the file uses the macro `GUARD`.
    pub fn has_guard(&self) -> bool {
        self.control_macros.uses_guard
    }

    /// Returns whether the file uses the macro `WG`.
    pub fn uses_workgroup_macro(&self) -> bool {
        self.control_macros.uses_wg
    }

    /// Returns whether a kernel may call `__syncthreads`. Conservatively `true` if the entry point is ambiguous.
    pub fn has_barrier(&self) -> bool {
        self.find_default_unit(None).is_none_or(|unit| unit.has_barrier())
    }

    /// Returns the file's `WG` and `WG_Y` definitions, which default to 256 (16 × 16 if `is_2d`).
    fn get_defined_block_size(&self, is_2d: bool) -> Extent {
        let [x, y] = self.control_macros.defined_block_size;
        if is_2d { Extent::new_2d(x.unwrap_or(16), y.unwrap_or(16)) } else { Extent::new_1d(x.unwrap_or(256)) }
    }

    /// Returns the default block size of `entry_point`, or `None` if host code sets it.
    pub fn get_default_block_size(&self, entry_point: Option<&str>) -> Option<Extent> {
        match self.find_default_unit(entry_point).map(|unit| unit.launch_origin) {
            Some(LaunchOrigin::HostFunction | LaunchOrigin::Program) => {
                self.control_macros.uses_wg.then(|| self.get_defined_block_size(self.control_macros.uses_wg_y))
            }
            _ => self.get_inferred_block_size(entry_point),
        }
    }

    /// Returns the block size of an inferred launch, or `None` if a host function launches the kernels.
    pub fn get_inferred_block_size(&self, entry_point: Option<&str>) -> Option<Extent> {
        let Some(unit) = self.find_default_unit(entry_point) else {
            return Some(self.get_defined_block_size(self.control_macros.uses_wg_y));
        };
        let block = self.get_defined_block_size(self.control_macros.uses_wg_y || unit.uses_thread_idx_y());
        let max_threads = match unit.launch_origin {
            LaunchOrigin::HostFunction => return None,
            LaunchOrigin::Script => None,
            _ if self.control_macros.defined_block_size[0].is_some() => None,
            LaunchOrigin::Program | LaunchOrigin::Unspecified => unit.get_entry_function().max_block_threads,
        };
        Some(match max_threads.filter(|max_threads| u64::from(*max_threads) < block.get_area()) {
            Some(max_threads) if block.y.is_some() => Extent::from_area(max_threads),
            Some(max_threads) => Extent::new_1d(max_threads),
            None => block,
        })
    }

    /// Returns the kernel names, or an empty list if the prescan fails.
    pub fn list_kernel_names(&self) -> Vec<String> {
        self.get_entry_points().map(|entry_points| entry_points.kernel_names.clone()).unwrap_or_default()
    }

    /// Returns the name, type and description of each scalar that the user can set for `entry_point`.
    pub fn list_scalar_parameters(&self, entry_point: Option<&str>) -> Vec<(String, ScalarType, &'static str)> {
        self.find_default_unit(entry_point).map(|unit| unit.list_scalar_parameters()).unwrap_or_default()
    }

    /// Returns the names of the pointer parameters of the default entry point, or else of the first kernel.
    pub fn list_array_names(&self) -> Vec<String> {
        let find_first_kernel_unit = || self.find_default_unit(self.list_kernel_names().first().map(String::as_str));
        let unit = self.find_default_unit(None).or_else(find_first_kernel_unit);
        unit.map(|unit| unit.list_array_names()).unwrap_or_default()
    }
}
