//! Translates a unit to WGSL for one set of launch configurations, and describes the result.

use std::sync::Arc;

use super::backend::{
    self, ArgumentBinding, BEGIN_NARROW_ACCESS, END_NARROW_LOAD, END_NARROW_STORE, EntryPointSpec, LOG_BUFFER,
    LoweredModule, LoweringOptions, OPAQUE_ZERO, RECORD_FAULT, RequiredFeature,
};
use super::error::Span;
use super::ir::{BuiltinVariable, elements};
use super::launch_limits::BlockConfiguration;
use super::passes::{narrowing, saturation};
use super::printf::{self, HostOutput};
use super::run_compiler_stage;
use super::unit::TranslationUnit;
use crate::base::error::{bail_unsupported, skip};
use crate::base::{Error, Result, units};
use crate::plan::Capabilities;
use crate::wgsl::{Annotation, Shader, SourceMap, StaticBuffer, WgslModule};

/// The WGSL for some kernels of a unit, each specialized for a launch configuration.
pub struct WgslTranslation {
    /// The translated module, which is launched like the module of a WGSL file.
    pub module: Arc<WgslModule>,
    pub(super) lowered_module: LoweredModule,
}

/// The storage array that a pointer parameter was translated to, and how the kernels access it.
#[derive(Clone, Debug)]
pub struct TranslatedArray {
    pub name: String,
    pub is_loaded: bool,
    pub is_stored: bool,
    pub has_atomic_updates: bool,
}

impl TranslatedArray {
    /// Describes the array of `allocation_index`. Returns `None` if it has no binding in `lowered`.
    pub(super) fn from_allocation(lowered: &LoweredModule, allocation_index: usize) -> Option<Self> {
        let array = lowered.find_array(allocation_index)?;
        Some(Self {
            name: array.label.clone(),
            is_loaded: array.is_loaded,
            is_stored: array.is_stored,
            has_atomic_updates: array.has_atomic_updates,
        })
    }
}

impl TranslationUnit {
    /// Translates the entry kernels for `block`, with no aliasing between pointer parameters. `is_bounded_launch`
    /// asserts that [`super::is_bounded_grid`] and [`super::is_bounded_argument`] hold for every launch.
    pub fn translate_kernels(
        &self,
        block: BlockConfiguration,
        is_bounded_launch: bool,
        capabilities: &Capabilities,
    ) -> Result<Arc<WgslTranslation>> {
        let entry_points = self.entry_functions.iter().map(|(label, kernel_id)| EntryPointSpec {
            kernel_id: *kernel_id,
            label: label.clone(),
            block_size: block.size,
            shared_bytes: block.shared_bytes,
            pointer_arguments: Vec::new(),
            span: Span::BUILTIN,
        });
        self.translate_entry_points(entry_points.collect(), is_bounded_launch, capabilities)
    }

    /// Returns the cached translation of `entry_points`, or an error if `capabilities` lacks a feature that it
    /// requires.
    pub(super) fn translate_entry_points(
        &self,
        entry_points: Vec<EntryPointSpec>,
        is_bounded_launch: bool,
        capabilities: &Capabilities,
    ) -> Result<Arc<WgslTranslation>> {
        let options = LoweringOptions {
            has_float_atomics: capabilities.has_float_atomics,
            is_software_adapter: capabilities.is_software,
            has_wide_integers: capabilities.has_i64,
            has_host_entry_point: self.has_host_entry_point(),
            is_bounded_launch: is_bounded_launch && self.has_wide_integers(),
            is_inspected: capabilities.is_inspected,
        };
        let translation = self.translation_cache.try_get_or_insert((entry_points.clone(), options), || {
            run_compiler_stage(|| self.lower_entry_points(&entry_points, options)).map(Arc::new)
        })?;
        for (feature, span) in &translation.lowered_module.required_features {
            let (is_supported, feature_name, help) = match feature {
                RequiredFeature::Doubles => (capabilities.has_f64, "doubles", "use float, and literals such as 0.5f"),
                RequiredFeature::WideIntegers => (capabilities.has_i64, "64-bit integers", "use int or unsigned"),
                RequiredFeature::WideAtomics => (capabilities.has_64_bit_atomics, "64-bit atomics", "use int or float"),
                RequiredFeature::Warps => (
                    capabilities.subgroup_width == Some(32),
                    "warps of 32 threads",
                    "use shared memory and __syncthreads()",
                ),
            };
            if !is_supported {
                let line = self.get_line_number(*span);
                bail_unsupported!("line {line} needs {feature_name}, which this adapter lacks: {help}");
            }
        }
        Ok(translation)
    }

    fn lower_entry_points(&self, entry_points: &[EntryPointSpec], options: LoweringOptions) -> Result<WgslTranslation> {
        let mut program = self.program.clone();
        if options.is_inspected {
            saturation::saturate_wide_indices(&mut program);
        }
        narrowing::narrow_integers(&mut program, options.is_bounded_launch);
        let lowered = backend::lower_program(&program, entry_points, options, &self.preamble, &self.source)
            .map_err(|error| error.into_source_error(&self.source))?;
        let source_map = Arc::new(self.build_source_map(&lowered));
        match Shader::parse_source(&lowered.wgsl, Some(source_map.clone())).and_then(WgslModule::new) {
            Ok(module) => Ok(WgslTranslation { module: Arc::new(module), lowered_module: lowered }),
            Err(Error::Shader(diagnostic)) => {
                let line = source_map.get_source_line(diagnostic.line).max(1);
                Err(Error::Internal(format!("the translation of line {line} is invalid: {}", diagnostic.message)))
            }
            Err(error) => Err(error),
        }
    }

    fn build_source_map(&self, lowered: &LoweredModule) -> SourceMap {
        let get_line_number = |span: &Span| if *span == Span::BUILTIN { 0 } else { self.get_line_number(*span) };
        let mut source_names = lowered.source_names.clone();
        source_names.extend(
            lowered.entry_points.iter().map(|entry_point| (entry_point.name.clone(), entry_point.label.clone())),
        );
        // An empty name hides these compiler-generated variables from the inspector.
        for builtin in [
            BuiltinVariable::BlockDim,
            BuiltinVariable::GridDim,
            BuiltinVariable::ThreadRank,
            BuiltinVariable::BlockThreads,
        ] {
            source_names.insert(builtin.get_wgsl_name().to_owned(), String::new());
        }
        source_names.insert(OPAQUE_ZERO.to_owned(), String::new());
        let mut source_map = SourceMap {
            source: self.source.to_string(),
            source_lines: lowered.line_spans.iter().map(get_line_number).collect(),
            source_names,
            unordered_variables: lowered.unordered_variables.clone(),
            byte_addressed_variables: lowered.byte_addressed_variables.clone(),
            annotations: vec![
                (RECORD_FAULT.name, Annotation::Fault),
                (BEGIN_NARROW_ACCESS.name, Annotation::BeginNarrowAccess),
                (END_NARROW_LOAD.name, Annotation::EndNarrowLoad),
                (END_NARROW_STORE.name, Annotation::EndNarrowStore),
            ],
            faults: lowered.printf_decoder.faults.clone(),
            has_proven_indices: !lowered.needs_index_clamps,
            barrier_name: "__syncthreads()",
            uninitialized_reasons: ["CUDA does not zero __shared__ memory.", "cudaMalloc does not zero its memory."],
            ..SourceMap::default()
        };
        self.add_source_map_buffers(lowered, &mut source_map);
        source_map
    }

    /// Adds the arrays and the static buffers of `lowered` to `source_map`.
    fn add_source_map_buffers(&self, lowered: &LoweredModule, source_map: &mut SourceMap) {
        for array in &lowered.arrays {
            let label = array.label.clone();
            // Without a host function, a global with no initializer is treated as an ordinary array.
            match array.global_id.map(|global| &self.program.globals[global].initial_bytes) {
                Some(bytes) if bytes.is_some() || self.has_host_entry_point() => {
                    let contents = bytemuck::pod_collect_to_vec(bytes.as_deref().unwrap_or_default());
                    let word_count = array.ty.get_byte_size().div_ceil(4) as usize;
                    source_map.static_buffers.push(StaticBuffer { label, word_count, contents });
                }
                _ => {
                    let element = elements::build_element_type(&array.ty, array.has_atomic_updates);
                    source_map.arrays.insert(label, (element, array.is_loaded));
                }
            }
        }
        if lowered.uses_log_buffer {
            source_map.static_buffers.push(StaticBuffer {
                label: LOG_BUFFER.to_owned(),
                word_count: printf::HEADER_WORDS + printf::MAX_RECORD_WORDS,
                contents: Vec::new(),
            });
        }
    }
}

impl WgslTranslation {
    /// Returns the arrays of the kernels' pointer parameters, in binding order.
    pub fn list_parameter_arrays(&self) -> Vec<TranslatedArray> {
        let parameters = self.lowered_module.arrays.iter().filter(|array| array.global_id.is_none());
        parameters
            .filter_map(|array| TranslatedArray::from_allocation(&self.lowered_module, array.allocation_index))
            .collect()
    }

    fn iter_arguments(&self) -> impl Iterator<Item = &ArgumentBinding> {
        self.lowered_module.entry_points.iter().flat_map(|entry_point| &entry_point.arguments)
    }

    /// Returns the names of the uniform fields that hold the kernels' arguments.
    pub fn list_argument_fields(&self) -> Vec<&str> {
        self.iter_arguments().filter_map(|argument| argument.uniform_field.as_deref()).collect()
    }

    /// Returns the array name and the row-length field name of each `T**` parameter.
    pub fn list_row_length_fields(&self) -> Vec<(&str, &str)> {
        let mut fields = Vec::new();
        for argument in self.iter_arguments() {
            if let (Some(allocation_index), Some(field)) = (argument.allocation_index, &argument.row_length_field) {
                fields.push((self.lowered_module.get_array_label(allocation_index), field.as_str()));
            }
        }
        fields
    }

    /// Returns `Error::Skipped` if `longest_buffer_bytes` exceeds the addressable range of a pointer that may refer to
    /// several buffers.
    pub fn check_buffer_length(&self, longest_buffer_bytes: u64) -> Result<()> {
        match self.lowered_module.max_tagged_array_bytes {
            Some(max_bytes) if longest_buffer_bytes > max_bytes => {
                skip!(
                    "a pointer that may refer to several arrays can address at most {} of each: choose a smaller size",
                    units::format_bytes(max_bytes)
                )
            }
            _ => Ok(()),
        }
    }

    /// Decodes `log_words`, the contents of [`LOG_BUFFER`], and merges the text with `host_output`. Returns an error if
    /// a thread logged a fault.
    pub fn decode_printf_output(&self, log_words: &[u32], host_output: &HostOutput) -> Result<String> {
        let log = &self.lowered_module.printf_decoder;
        if let Some(description) = log.describe_fault(log_words) {
            return Err(Error::KernelFault(description));
        }
        Ok([&*host_output.text_before_kernels, &log.decode_text(log_words), &host_output.text_after_kernels].concat())
    }
}
