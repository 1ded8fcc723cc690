//! Registers the functions and variables of the launch script API, which `docs/kernels.md` documents.

use std::ops::Range;
use std::sync::Arc;

use parking_lot::Mutex;
use rhai::{Array, Dynamic, Engine, EvalAltResult, FnPtr, INT, ImmutableString, Map, NativeCallContext, Position};

use super::compile::{LaunchScript, MAX_OPERATIONS, build_script_error, create_engine};
use super::loop_chunks::{LoopChunker, run_chunked_loop};
use super::run::{ScriptOrigin, ScriptRun};
use crate::base::error::bail_launch;
use crate::base::{Error, Result, units};
use crate::launch::ChunkBudget;
use crate::launch::builder::{DispatchArgument, DispatchArguments, PlanBuilder, ScriptScalar};
use crate::plan::{BufferId, GridChunk};
use crate::wgsl::ConstantValue;

const MAX_MAP_KEYS: usize = 512;

type SharedRun = Arc<Mutex<ScriptRun>>;
type RhaiResult<T> = std::result::Result<T, Box<EvalAltResult>>;

/// Runs `script`, which adds its steps to `builder`.
pub(in crate::launch) fn run_script(
    script: &LaunchScript,
    origin: ScriptOrigin,
    builder: PlanBuilder,
    budget: ChunkBudget,
) -> Result<ScriptRun> {
    let shared = Arc::new(Mutex::new(ScriptRun { builder, origin: origin.clone(), chunker: LoopChunker::new(budget) }));
    let mut engine = create_engine();
    engine.register_type_with_name::<BufferId>("buffer");
    register_variable_resolver(&mut engine, &shared);
    register_buffer_functions(&mut engine, &shared);
    register_transfer_functions(&mut engine, &shared);
    register_launch_functions(&mut engine, &shared);
    if let Err(script_error) = engine.run_ast(&script.ast) {
        let (error, position) = convert_script_error(*script_error);
        return Err(match (error, origin) {
            (Error::InvalidLaunch(message), ScriptOrigin::Kernel) => {
                build_script_error(&script.source, position, message)
            }
            (Error::InvalidLaunch(message), ScriptOrigin::Variant(_)) => Error::InvalidLaunch(format!(
                "with the variant's launch script, {message}. Or give your file a launch script of its own"
            )),
            (error, _) => error,
        });
    }
    drop(engine);
    Ok(Arc::try_unwrap(shared).map_or_else(|shared| shared.lock().clone(), Mutex::into_inner))
}

/// Converts a Rhai error to an `Error` and its position in the script.
fn convert_script_error(script_error: EvalAltResult) -> (Error, Position) {
    let position = script_error.position();
    let message = match script_error {
        EvalAltResult::ErrorInFunctionCall(.., inner, _) => {
            let (error, inner_position) = convert_script_error(*inner);
            return (error, if inner_position.is_none() { position } else { inner_position });
        }
        EvalAltResult::ErrorRuntime(value, _) => match value.clone().try_cast::<Error>() {
            Some(error) => return (error, position),
            None => value.to_string(),
        },
        EvalAltResult::ErrorTooManyOperations(_) => {
            format!(
                "the launch script is still running after {} steps: look for a loop that never ends",
                units::format_count(MAX_OPERATIONS)
            )
        }
        EvalAltResult::ErrorStackOverflow(_) => {
            "the launch script recurses too deeply: look for a missing base case".to_owned()
        }
        EvalAltResult::ErrorVariableNotFound(name, _) if ["width", "height"].contains(&name.as_str()) => {
            format!("`{name}` needs a size with rows and columns, such as 100x100, or a file with two dimensions")
        }
        EvalAltResult::ErrorVariableNotFound(name, _) => {
            format!("`{name}` is neither a variable, an array or a parameter, nor a number that the kernel declares")
        }
        EvalAltResult::ErrorFunctionNotFound(signature, _) => {
            format!("the launch script has no `{signature}`: check the name, and that sizes are integers")
        }
        mut other => format!("in the launch script, {}", other.clear_position()),
    };
    (Error::InvalidLaunch(message), position)
}

/// Wraps an `Error` in a Rhai runtime error, which `convert_script_error` unwraps.
fn to_rhai_result<T>(result: Result<T>) -> RhaiResult<T> {
    result.map_err(|error| EvalAltResult::ErrorRuntime(Dynamic::from(error), Position::NONE).into())
}

/// Converts a script size, index or count to `u32`.
fn parse_u32(value: INT) -> Result<u32> {
    u32::try_from(value)
        .map_err(|_| Error::InvalidLaunch(format!("{value} is not a valid size: it must be from 0 to 2³² − 1")))
}

fn parse_range(range: Range<INT>) -> Result<Range<usize>> {
    Ok(parse_u32(range.start)? as usize..parse_u32(range.end)? as usize)
}

fn parse_number(value: &Dynamic) -> Result<f64> {
    let number = value.as_int().map(|integer| integer as f64).or(value.as_float()).or(value.as_bool().map(f64::from));
    number.map_err(|_| Error::InvalidLaunch(format!("`{value}` is not a number")))
}

/// Converts `value` to a `ScriptScalar`. `literal_bits` encodes a float as `f32`, and an integer as `u32` or `i32`.
fn parse_scalar(value: &Dynamic) -> Result<ScriptScalar> {
    let float_value = parse_number(value)? as f32;
    let literal_bits = match value.as_int() {
        Ok(integer) if integer < 0 => i32::try_from(integer).map(i32::cast_unsigned).or_else(|_| parse_u32(integer))?,
        Ok(integer) => parse_u32(integer)?,
        Err(_) => float_value.to_bits(),
    };
    Ok(ScriptScalar { literal_bits, float_value })
}

/// Parses a workgroup count, an array of up to three counts, or a range of workgroup indices along x.
fn parse_grid(value: &Dynamic) -> Result<GridChunk> {
    if let Some(range) = value.clone().try_cast::<Range<INT>>() {
        let (start, end) = (parse_u32(range.start)?, parse_u32(range.end)?);
        return Ok(GridChunk { first_workgroup: [start, 0, 0], workgroup_counts: [end.saturating_sub(start), 1, 1] });
    }
    let dimensions = value.clone().try_cast::<Array>().unwrap_or_else(|| vec![value.clone()]);
    let mut workgroup_counts = [1; 3];
    for (axis, dimension) in dimensions.iter().enumerate() {
        match (workgroup_counts.get_mut(axis), dimension.as_int()) {
            (Some(workgroup_count), Ok(dimension)) => *workgroup_count = parse_u32(dimension)?,
            _ => bail_launch!(
                "`{value}` is not a valid grid: give an integer number of workgroups, or up to three as in [4, 4]"
            ),
        }
    }
    Ok(GridChunk { first_workgroup: [0; 3], workgroup_counts })
}

fn parse_arguments(map: Map) -> Result<DispatchArguments> {
    let parse_argument =
        |value: Dynamic| match (value.clone().try_cast::<BufferId>(), value.clone().try_cast::<Array>()) {
            (Some(buffer), _) => Ok(DispatchArgument::Buffer(buffer)),
            (_, Some(numbers)) => {
                numbers.iter().map(parse_number).collect::<Result<_>>().map(DispatchArgument::Numbers)
            }
            _ => Ok(DispatchArgument::Numbers(vec![parse_number(&value)?])),
        };
    map.into_iter().map(|(key, value)| Ok((key.to_string(), parse_argument(value.flatten())?))).collect()
}

/// Resolves the size, parameters, arrays, kernel constants and `limits` as script variables, including inside
/// functions. A variable that the script declares takes precedence.
fn register_variable_resolver(engine: &mut Engine, shared: &SharedRun) {
    let shared = shared.clone();
    engine.on_var(move |name, _, context| {
        if let Some(variable) = context.scope().get(name) {
            // Rhai recomputes a map's size after each insertion, so filling a large map takes quadratic time.
            if variable.read_lock::<Map>().is_some_and(|map| map.len() > MAX_MAP_KEYS) {
                return to_rhai_result(Err(Error::InvalidLaunch(format!(
                    "the map `{name}` may have {MAX_MAP_KEYS} keys"
                ))));
            }
            return Ok(None);
        }
        let run = shared.lock();
        if name == "limits" {
            let limits = &run.builder.capabilities;
            let entries = [
                ("binding_bytes", limits.max_binding_bytes),
                ("workgroup_bytes", limits.max_workgroup_bytes.into()),
                ("workgroup_threads", limits.max_workgroup_threads.into()),
                ("tensor_subgroup", limits.tensor_subgroup_width.unwrap_or(0).into()),
            ];
            return Ok(Some(
                entries.into_iter().map(|(key, value)| (key.into(), (value as INT).into())).collect::<Map>().into(),
            ));
        }
        if let Some(buffer) = run.builder.memory.find_array(name) {
            return Ok(Some(Dynamic::from(buffer)));
        }
        Ok(to_rhai_result(run.resolve_number(name))?.map(|value| match value {
            ConstantValue::Integer(integer) => integer.into(),
            ConstantValue::Float(float) => float.into(),
            ConstantValue::Bool(boolean) => boolean.into(),
        }))
    });
}

/// Registers a script function whose body has mutable access to the `ScriptRun`.
macro_rules! register_function {
    ($engine:ident, $shared:ident, $name:literal, |$run:ident $(, $argument:ident: $ty:ty)*| $body:expr) => {{
        let shared = $shared.clone();
        $engine.register_fn($name, move |$($argument: $ty),*| {
            let callback = |$run: &mut ScriptRun| -> Result<_> { $body };
            to_rhai_result(callback(&mut shared.lock()))
        });
    }};
}

fn register_buffer_functions(engine: &mut Engine, shared: &SharedRun) {
    register_function!(engine, shared, "buffer", |run, length: INT| {
        let Ok(length) = usize::try_from(length) else { bail_launch!("a buffer cannot have {length} elements") };
        run.builder.memory.add_scratch_buffer(length)
    });
    register_function!(engine, shared, "table", |run, values: Array| {
        run.builder.memory.add_initialized_buffer(values.iter().map(parse_scalar).collect::<Result<_>>()?)
    });
    register_function!(engine, shared, "len", |run, buffer: BufferId| Ok(run.builder.memory.get_length(buffer) as INT));
    register_function!(engine, shared, "clear", |run, buffer: BufferId| {
        run.builder.add_clear_step(buffer, ScriptScalar::default())
    });
    register_function!(engine, shared, "clear", |run, buffer: BufferId, value: Dynamic| {
        run.builder.add_clear_step(buffer, parse_scalar(&value)?)
    });
    register_function!(engine, shared, "copy", |run, from: BufferId, to: BufferId| run.builder.add_copy_step(from, to));
    register_function!(engine, shared, "ping_pong", |run, from: BufferId, to: BufferId, pass_count: INT| {
        if pass_count == 0 {
            run.builder.add_copy_step(from, to)?;
        }
        let build_pass = |[from, to]: [BufferId; 2]| {
            Dynamic::from(Map::from([("input".into(), Dynamic::from(from)), ("output".into(), Dynamic::from(to))]))
        };
        let pairs = run.builder.memory.build_ping_pong_pairs([from, to], parse_u32(pass_count)?)?;
        Ok(pairs.into_iter().map(build_pass).collect::<Array>())
    });
}

fn register_transfer_functions(engine: &mut Engine, shared: &SharedRun) {
    register_function!(engine, shared, "stream", |run, array: BufferId, range: Range<INT>| {
        run.builder.add_streamed_upload(array, parse_range(range)?)
    });
    register_function!(engine, shared, "upload", |run, array: BufferId, range: Range<INT>, to: BufferId| {
        run.builder.add_upload(array, parse_range(range)?, to)
    });
    register_function!(engine, shared, "download", |run,
                                                    to: BufferId,
                                                    range: Range<INT>,
                                                    from: BufferId,
                                                    start: INT| {
        run.builder.add_download(to, parse_range(range)?, from, parse_u32(start)? as usize)
    });
}

fn register_launch_functions(engine: &mut Engine, shared: &SharedRun) {
    engine.register_fn("ceil_div", |count: INT, divisor: INT| {
        to_rhai_result(parse_division_operands(count, divisor))
            .map(|[count, divisor]| INT::from(count.div_ceil(divisor)))
    });
    engine.register_fn("decline", |reason: &str| to_rhai_result::<()>(Err(Error::Skipped(reason.to_owned()))));
    register_function!(engine, shared, "groups", |run, count: INT, divisor: INT| {
        let [element_count, elements_per_workgroup] = parse_division_operands(count, divisor)?;
        Ok(INT::from(run.builder.grid_tracker.record_coverage(element_count, elements_per_workgroup)))
    });
    register_function!(engine, shared, "set_override", |run, name: ImmutableString, value: Dynamic| {
        run.set_override(&name, parse_number(&value)?)
    });
    register_function!(engine, shared, "dispatch", |run, entry: ImmutableString, grid: Dynamic| {
        run.add_dispatch(&entry, parse_grid(&grid)?, &DispatchArguments::new())
    });
    register_function!(engine, shared, "dispatch", |run, entry: ImmutableString, grid: Dynamic, values: Map| {
        run.add_dispatch(&entry, parse_grid(&grid)?, &parse_arguments(values)?)
    });
    let shared = shared.clone();
    engine.register_fn("slices", move |context: NativeCallContext, count: INT, body: FnPtr| {
        let count = to_rhai_result(
            u64::try_from(count).map_err(|_| Error::InvalidLaunch(format!("a loop cannot have {count} steps"))),
        )?;
        run_chunked_loop(&shared, count, |range| {
            body.call_within_context::<Dynamic>(&context, (range.start as INT, range.end as INT)).map(drop)
        })
    });
}

fn parse_division_operands(count: INT, divisor: INT) -> Result<[u32; 2]> {
    if divisor == 0 {
        bail_launch!("this divides {count} by 0");
    }
    Ok([parse_u32(count)?, parse_u32(divisor)?])
}
