//! Rhai scripts that operate on a problem's arrays: an exercise's reference, edge cases and common errors.

use std::sync::{Arc, LazyLock};

use parking_lot::Mutex;
use rhai::{AST, Dynamic, Engine, EvalAltResult, FLOAT, INT, Scope};
use toml::Spanned;

use crate::base::error::bail_invalid;
use crate::base::scalar_type::ScalarType;
use crate::base::{Error, Extent, Result};
use crate::io::files;
use crate::launch::create_engine as script_engine;
use crate::plan::{ArrayLayout, HostArray};
use crate::workloads::problem::Problem;

type ScriptEvalResult<T> = std::result::Result<T, Box<EvalAltResult>>;

/// A compiled serial program in the launch script language.
pub struct ExerciseScript {
    ast: AST,
    /// The line of the exercise file on which the script starts.
    first_line: usize,
}

/// A script's handle to an array. Floats are stored as f64 until the script ends, for accurate sums.
#[derive(Clone)]
struct ScriptArray {
    host_array: Arc<HostArray>,
    is_float: bool,
    elements: Arc<Mutex<Vec<f64>>>,
}

impl ScriptArray {
    fn new(array: &HostArray, words: Option<&[u32]>) -> Self {
        let scalar_type = array.get_scalar_type().unwrap_or(ScalarType::U32);
        let decode_words = |words: &[u32]| words.iter().map(|word| scalar_type.decode_word(*word)).collect();
        let elements = words.map_or_else(|| vec![0.0; array.count_words()], decode_words);
        Self { host_array: array.clone().into(), is_float: scalar_type.is_float(), elements: Arc::new(elements.into()) }
    }

    fn check_index(&self, index: INT) -> ScriptEvalResult<usize> {
        let (name, length) = (&self.host_array.name, self.host_array.count_words());
        let make_bounds_error = || format!("{name}[{index}] is out of bounds, since it has {length} elements").into();
        usize::try_from(index).ok().filter(|position| *position < length).ok_or_else(make_bounds_error)
    }

    fn get_element(&mut self, index: INT) -> ScriptEvalResult<Dynamic> {
        let value = self.elements.lock()[self.check_index(index)?];
        Ok(if self.is_float { value.into() } else { (value as INT).into() })
    }

    /// Stores `value` at `index`. Integer arrays wrap to 32 bits, as on the GPU.
    fn set_integer_element(&mut self, index: INT, value: INT) -> ScriptEvalResult<()> {
        let wrapped_value = self
            .host_array
            .get_word_type(0)
            .filter(|_| !self.is_float)
            .map(|scalar_type| scalar_type.decode_word(value as u32));
        self.elements.lock()[self.check_index(index)?] = wrapped_value.unwrap_or(value as f64);
        Ok(())
    }

    fn set_float_element(&mut self, index: INT, value: FLOAT) -> ScriptEvalResult<()> {
        if !self.is_float {
            return Err(
                format!("`{}` holds integers, and {value:?} is a float: use to_int()", self.host_array.name).into()
            );
        }
        self.elements.lock()[self.check_index(index)?] = value;
        Ok(())
    }

    fn to_words(&self) -> Vec<u32> {
        let encode_word = |value: &f64| if self.is_float { (*value as f32).to_bits() } else { *value as INT as u32 };
        self.elements.lock().iter().map(encode_word).collect()
    }
}

fn create_engine() -> Engine {
    let mut engine = script_engine();
    engine.register_fn("ceil_div", |count: INT, divisor: INT| -> ScriptEvalResult<INT> {
        let quotient = count.checked_div(divisor).ok_or("this divides by 0")?;
        Ok(quotient + INT::from(count % divisor > 0))
    });
    engine
}

/// Shared engine for compilation and for shape expressions, which are evaluated for every layout. `run_script` creates
/// a separate engine for each run.
static ENGINE: LazyLock<Engine> = LazyLock::new(create_engine);

/// Builds a scope with `n`, `width`, `height` and the parameters of `problem`.
fn build_scope(problem: &Problem) -> Scope<'static> {
    let (mut scope, Extent { x, y }) = (Scope::new(), problem.size);
    scope
        .push("n", problem.size.get_area() as INT)
        .push("width", INT::from(x))
        .push("height", INT::from(y.unwrap_or(x)));
    for parameter in &problem.workload.parameters {
        let value = problem.parameters.get_or_default(parameter);
        // Round floats to f32, to match the value that a kernel receives.
        let value = if parameter.is_integer { (value as INT).into() } else { FLOAT::from(value as f32).into() };
        scope.push_dynamic(&*parameter.name, value);
    }
    scope
}

/// Creates an `Error::Exercise` for `cause` at `location` in the exercise file.
pub(super) fn make_script_error(problem: &Problem, location: &str, cause: impl std::fmt::Display) -> Error {
    Error::Exercise(format!(
        "{}, {location}, at size {}: {cause}",
        problem.workload.id,
        problem.size.to_pretty_string()
    ))
}

/// Evaluates the shape `expression` of the array `name`.
pub(super) fn evaluate_shape(expression: &str, name: &str, problem: &Problem) -> Result<Extent> {
    let make_error = |cause: String| make_script_error(problem, &format!("the shape of `{name}`"), cause);
    let value: Dynamic = ENGINE
        .eval_expression_with_scope(&mut build_scope(problem), expression)
        .map_err(|mut error| make_error(error.clear_position().to_string()))?;
    let dimensions = value.clone().try_cast::<rhai::Array>().unwrap_or_else(|| vec![value.clone()]);
    let dimension =
        |dimension: &Dynamic| u32::try_from(dimension.as_int().ok()?).ok().filter(|dimension| *dimension > 0);
    match dimensions.iter().map(dimension).collect::<Option<Vec<_>>>().as_deref() {
        Some(&[length]) => Ok(Extent::new_1d(length)),
        Some(&[rows, columns]) if rows.checked_mul(columns).is_some() => Ok(Extent::new_2d(columns, rows)),
        _ => Err(make_error(format!("it is {value}, and must be a length or [rows, columns], of at least 1"))),
    }
}

impl ExerciseScript {
    /// Compiles `source`, a string value within the TOML `file_text`.
    pub(super) fn compile_source(source: &Spanned<String>, file_text: &str) -> Result<Self> {
        // TOML drops a newline that immediately follows the opening quotes.
        let start = source.span().start;
        let line = files::get_line_number(file_text, start) + usize::from(file_text[start..].get(3..4) == Some("\n"));
        match ENGINE.compile(source.get_ref()) {
            Ok(ast) => Ok(Self { ast, first_line: line }),
            Err(error) => {
                bail_invalid!("line {}: {}", line + error.position().line().unwrap_or(1) - 1, error.err_type())
            }
        }
    }

    /// Runs the script on zero-initialized outputs and returns them, or `None` if it exceeds `max_steps`.
    pub fn compute_outputs(
        &self,
        problem: &Problem,
        inputs: &[&[u32]],
        max_steps: u64,
    ) -> Result<Option<Vec<Vec<u32>>>> {
        self.run_script(problem, inputs, max_steps, |layout| &layout.outputs)
    }

    /// Runs the script and returns the modified inputs.
    pub(super) fn transform_inputs(
        &self,
        problem: &Problem,
        inputs: &[&[u32]],
        max_steps: u64,
    ) -> Result<Vec<Vec<u32>>> {
        let make_step_limit_error =
            || make_script_error(problem, &format!("line {}", self.first_line), "the script does not end");
        self.run_script(problem, inputs, max_steps, |layout| &layout.inputs)?.ok_or_else(make_step_limit_error)
    }

    fn run_script(
        &self,
        problem: &Problem,
        inputs: &[&[u32]],
        max_steps: u64,
        select_arrays: fn(&ArrayLayout) -> &Vec<HostArray>,
    ) -> Result<Option<Vec<Vec<u32>>>> {
        /// Approximate lower bound on script steps per array element.
        const MIN_STEPS_PER_ELEMENT: u64 = 6;
        let layout = problem.compute_layout()?;
        if layout.iter_arrays().any(|array| MIN_STEPS_PER_ELEMENT * array.count_words() as u64 > max_steps) {
            return Ok(None);
        }
        let mut script_arrays: Vec<_> =
            layout.inputs.iter().zip(inputs).map(|(array, words)| ScriptArray::new(array, Some(words))).collect();
        let is_input = |output: &HostArray| layout.inputs.iter().any(|input| input.name == output.name);
        script_arrays
            .extend(layout.outputs.iter().filter(|array| !is_input(array)).map(|array| ScriptArray::new(array, None)));

        let (mut engine, mut scope) = (create_engine(), build_scope(problem));
        engine
            .set_max_operations(max_steps)
            .register_type_with_name::<ScriptArray>("array")
            .register_indexer_get(ScriptArray::get_element)
            .register_indexer_set(ScriptArray::set_integer_element)
            .register_indexer_set(ScriptArray::set_float_element)
            .register_indexer_set(|values: &mut ScriptArray, index, flag: bool| {
                values.set_integer_element(index, flag.into())
            })
            .register_fn("len", |values: &mut ScriptArray| values.host_array.count_words() as INT);
        for values in &script_arrays {
            scope.push(&values.host_array.name, values.clone());
        }
        if let Err(mut error) = engine.run_ast_with_scope(&mut scope, &self.ast) {
            let location = format!("line {}", self.first_line + error.position().line().unwrap_or(1) - 1);
            return match error.unwrap_inner() {
                EvalAltResult::ErrorTooManyOperations(_) => Ok(None),
                EvalAltResult::ErrorRuntime(cause, _) => Err(make_script_error(problem, &location, cause)),
                _ => Err(make_script_error(problem, &location, error.clear_position())),
            };
        }
        let get_words = |array: &HostArray| {
            script_arrays.iter().find(|values| values.host_array.name == array.name).map(ScriptArray::to_words)
        };
        Ok(select_arrays(&layout).iter().map(get_words).collect())
    }
}
