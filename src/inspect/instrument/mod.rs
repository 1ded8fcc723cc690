//! Instruments a kernel: appends the recorder functions and inserts calls to them in every function.

mod annotations;
mod batching;
mod debug_variables;
mod function_writer;
mod instrumenter;
mod pointers;
mod recording;
mod values;

use std::sync::{Arc, LazyLock};

use naga::{Block, BuiltIn, Module, Span, Statement};

use super::analysis::OrderIndependentLoads;
use super::site::TraceSite;
use crate::base::cache::{AddressKey, Cache};
use crate::base::error::bail_invalid;
use crate::base::{Error, Result};
use crate::launch::LaunchPlan;
use crate::wgsl::{Shader, ir, rewrite_shader, wgsl};
use batching::BatchState;
use instrumenter::{Instrumenter, RecorderFunctions};
use pointers::PointerResolver;
pub use values::{ValueBits, ValueLayout};

/// Which events an instrumented kernel records.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum RecordingLevel {
    /// Records only whether a thread reaches the loop cap, which the instrumentation enforces on every adapter.
    LoopsOnly,
    Full,
    /// Only loads, stores and barriers, for a driver that cannot compile `Full`.
    AccessesOnly,
    /// Like `AccessesOnly`, but barriers are recorded without being executed, so the values are unreliable.
    WithoutBarriers,
}

pub(super) struct InstrumentedKernel {
    /// The instrumented module, which replaces `LaunchPlan::module` during recording.
    pub module: Arc<Module>,
    /// The binding index of the trace buffer.
    pub trace_buffer_binding: u32,
    pub sites: Vec<TraceSite>,
    pub coverage_notes: Vec<String>,
    pub has_batches: bool,
}

/// Keyed by the module, the recording level and `has_batches`.
type InstrumentationCache = Cache<(AddressKey<Module>, RecordingLevel, bool), Arc<InstrumentedKernel>, 32>;

/// Returns the instrumented kernel of `launch_plan`. Recent results are cached to avoid recompilation.
pub(super) fn instrument_kernel(
    launch_plan: &LaunchPlan,
    level: RecordingLevel,
    is_batching_allowed: bool,
) -> Result<Arc<InstrumentedKernel>> {
    let has_batches =
        is_batching_allowed && ir::iter_functions(&launch_plan.get_shader().module).any(batching::has_batchable_body);
    static CACHE: LazyLock<InstrumentationCache> = LazyLock::new(Cache::default);
    let key = (AddressKey(launch_plan.module.clone()), level, has_batches);
    CACHE.try_get_or_insert(key, || build_instrumented_kernel(launch_plan, level, has_batches).map(Arc::new))
}

fn build_instrumented_kernel(
    launch_plan: &LaunchPlan,
    level: RecordingLevel,
    has_batches: bool,
) -> Result<InstrumentedKernel> {
    let batch_source = if has_batches { batching::generate_source() } else { String::new() };
    let (original_shader, recorder_source) =
        (launch_plan.get_shader(), &*[wgsl!("runtime/recorder"), &batch_source].concat());
    let parse_with_recorder =
        |source: &str| Shader::parse_source(&[source, recorder_source].join("\n"), original_shader.source_map.clone());
    let (annotated_source, debug_variables) = debug_variables::insert_debug_variables(&original_shader.source);
    let mut coverage_notes = Vec::new();
    if matches!(level, RecordingLevel::AccessesOnly | RecordingLevel::WithoutBarriers) {
        coverage_notes
            .push("Variables and branches are not recorded, since this adapter cannot compile that.".to_owned());
    }
    let Shader { source, mut module, source_map, .. } = parse_with_recorder(&annotated_source).or_else(|_| {
        coverage_notes.push("The values of its `let`s and parameters are not recorded.".to_owned());
        parse_with_recorder(&original_shader.source)
    })?;
    let is_in_recorder =
        |span: Span| span.to_range().is_some_and(|range| range.start >= source.len() - recorder_source.len());
    let recorder_function_count =
        module.functions.iter().filter(|(handle, _)| is_in_recorder(module.functions.get_span(*handle))).count();
    ir::hoist_functions(&mut module, |_, span| is_in_recorder(span));
    let base_shader = Shader::validate_module(source, module, source_map)?;
    let mut module = base_shader.module.clone();

    let find_function = |name: &str| {
        let function_handle = base_shader.module.functions.fetch_if(|function| function.name.as_deref() == Some(name));
        function_handle.ok_or_else(|| Error::InvalidInput("the kernel ends inside a comment: close it".to_owned()))
    };
    let (init_thread_function, record_event_function) =
        (find_function("gpulab_init_thread")?, find_function("gpulab_record_event")?);
    let recorder = RecorderFunctions {
        record_event_function,
        values_type: module.functions[record_event_function].arguments[2].ty,
        add_index_function: find_function("gpulab_add_index")?,
        enter_path_function: find_function("gpulab_enter_path")?,
        leave_path_function: find_function("gpulab_leave_path")?,
        begin_iteration_function: find_function("gpulab_begin_iteration")?,
        make_opaque_function: find_function("gpulab_make_opaque")?,
        trip_limit_function: find_function("gpulab_exceeds_trip_limit")?,
        detect_loop_cap_function: find_function("gpulab_detect_loop_cap")?,
        set_silent_function: find_function("gpulab_set_silent")?,
    };
    let batch = if has_batches { BatchState::from_functions(find_function)? } else { BatchState::default() };
    let pointer_resolver = PointerResolver {
        globals: &base_shader.module.global_variables,
        types: &base_shader.module.types,
        specialized_module: &original_shader.module,
    };
    let order_independent_loads = OrderIndependentLoads::from_shader(original_shader);
    let (sites, path_node_count) = (Vec::new(), 0);
    let mut instrumenter = Instrumenter {
        shader: &base_shader,
        pointer_resolver,
        recorder_functions: recorder,
        debug_variables,
        order_independent_loads,
        recording_level: level,
        sites,
        coverage_notes,
        path_node_count,
        narrow_access_state: Default::default(),
        is_entry_point: false,
        batch_state: batch,
    };
    for (handle, function) in module.functions.iter_mut().skip(recorder_function_count) {
        if instrumenter.is_function_instrumented(handle) {
            instrumenter.rewrite_function(function, &base_shader.module_info[handle]);
        }
    }
    instrumenter.is_entry_point = true;
    for (index, entry_point) in module.entry_points.iter_mut().enumerate() {
        instrumenter.rewrite_function(&mut entry_point.function, base_shader.module_info.get_entry_point(index));
        let mut prologue = Block::new();
        let builtins = [BuiltIn::WorkGroupId, BuiltIn::NumWorkGroups, BuiltIn::LocalInvocationIndex];
        let mut arguments = Vec::new();
        for (builtin, argument) in
            builtins.into_iter().zip(&base_shader.module.functions[init_thread_function].arguments)
        {
            arguments.push(ir::get_or_add_builtin_input(
                &mut entry_point.function,
                &module.types,
                builtin,
                argument.ty,
                &mut prologue,
            ));
        }
        prologue.push(Statement::Call { function: init_thread_function, arguments, result: None }, Span::UNDEFINED);
        ir::prepend_statements(&mut entry_point.function, prologue);
    }
    let Instrumenter { sites, coverage_notes, .. } = instrumenter;
    if sites.len() > usize::from(u16::MAX) {
        bail_invalid!("the kernel has over 65,535 statements to record: inspect a smaller kernel");
    }
    let bindings = module.global_variables.iter().filter_map(|(_, global)| Some(global.binding?.binding));
    let binding = bindings.max().unwrap_or(0);
    let shader = Shader::validate_module(base_shader.source, module, base_shader.source_map)?
        .specialize_overrides(&launch_plan.overrides, None)?;
    Ok(InstrumentedKernel {
        module: rewrite_shader(&shader)?,
        trace_buffer_binding: binding,
        sites,
        coverage_notes,
        has_batches,
    })
}
