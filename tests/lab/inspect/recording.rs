//! Compares each thread's recorded trace of a generated kernel with the trace from a CPU interpreter.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::support::*;
use gpulab::inspect::{self, SiteKind, WatchTarget};

#[derive(Clone, Debug)]
enum Expression {
    Literal(u32),
    /// Index of a variable in scope, modulo the variable count.
    Variable(usize),
    InputLoad(Box<Expression>),
    Binary(&'static str, Box<Expression>, Box<Expression>),
    /// A call to `helper`, emitted only in `main`.
    HelperCall(Box<Expression>),
}

#[derive(Clone, Debug)]
enum Statement {
    Let(Expression),
    Var(Expression),
    /// Adds the expression to the `var` selected by the `usize`, modulo the number of `var`s in scope.
    Assign(usize, Expression),
    /// An `if` statement that takes the first branch if the expression is odd.
    If(Expression, Vec<Statement>, Vec<Statement>),
    /// A `for` loop whose trip count is the expression modulo 4.
    For(Expression, Vec<Statement>),
    /// Each jump is taken if its expression is odd. `Break` and `Continue` are emitted only inside a loop.
    Break(Expression),
    Continue(Expression),
    Return(Expression),
}

fn create_expression_strategy() -> impl Strategy<Value = Expression> {
    let leaf =
        prop_oneof![1 => (0..100u32).prop_map(Expression::Literal), 3 => (0..8usize).prop_map(Expression::Variable)];
    leaf.prop_recursive(2, 6, 2, |inner| {
        let operator = prop::sample::select(&["+", "-", "*", "^"][..]);
        prop_oneof![
            3 => (operator, inner.clone(), inner.clone()).prop_map(|(operator, a, b)| Expression::Binary(operator, a.into(), b.into())),
            1 => inner.clone().prop_map(|index| Expression::InputLoad(index.into())),
            1 => inner.prop_map(|argument| Expression::HelperCall(argument.into())),
        ]
    })
}

fn create_block_strategy(max_statement_count: usize) -> impl Strategy<Value = Vec<Statement>> {
    let leaf = prop_oneof![
        3 => create_expression_strategy().prop_map(Statement::Let),
        3 => create_expression_strategy().prop_map(Statement::Var),
        4 => (0..4usize, create_expression_strategy()).prop_map(|(target, value)| Statement::Assign(target, value)),
        1 => create_expression_strategy().prop_map(Statement::Break),
        1 => create_expression_strategy().prop_map(Statement::Continue),
        1 => create_expression_strategy().prop_map(Statement::Return),
    ];
    let statement = leaf.prop_recursive(3, 10, 3, |inner| {
        let block = || prop::collection::vec(inner.clone(), 0..3);
        prop_oneof![
            (create_expression_strategy(), block(), block())
                .prop_map(|(condition, then_branch, else_branch)| Statement::If(condition, then_branch, else_branch)),
            (create_expression_strategy(), block()).prop_map(|(trip_count, body)| Statement::For(trip_count, body)),
        ]
    });
    prop::collection::vec(statement, 2..=max_statement_count)
}

/// The variables in scope, as `(name, is_var, value)`. Only `ThreadInterpreter` uses `value`.
#[derive(Clone, Default)]
struct Scope {
    variables: Vec<(String, bool, u32)>,
    is_in_main: bool,
    is_in_loop: bool,
}

impl Scope {
    fn new(parameter: &str, value: u32) -> Self {
        Self {
            variables: vec![(parameter.to_owned(), false, value), ("sum".to_owned(), true, 0)],
            is_in_main: parameter == "t",
            is_in_loop: false,
        }
    }

    fn declare_variable(&mut self, is_var: bool, value: u32) -> String {
        self.variables.push((format!("v{}", self.variables.len()), is_var, value));
        self.variables[self.variables.len() - 1].0.clone()
    }

    fn find_mutable_index(&self, index: usize) -> usize {
        let indices: Vec<_> = (0..self.variables.len()).filter(|index| self.variables[*index].1).collect();
        indices[index % indices.len()]
    }

    fn format_expression(&self, value: &Expression) -> String {
        match value {
            Expression::Literal(number) => format!("{number}u"),
            Expression::Variable(index) => self.variables[index % self.variables.len()].0.clone(),
            Expression::InputLoad(index) => format!("input[{} % 64]", self.format_expression(index)),
            // Add the function parameter, so that a constant expression cannot overflow at compile time.
            Expression::Binary(operator, a, b) => format!(
                "(({} + {}) {operator} {})",
                self.format_expression(a),
                self.variables[0].0,
                self.format_expression(b)
            ),
            Expression::HelperCall(argument) if self.is_in_main => {
                format!("helper({})", self.format_expression(argument))
            }
            Expression::HelperCall(argument) => self.format_expression(argument),
        }
    }

    fn format_block(mut self, block: &[Statement]) -> String {
        let mut text = String::new();
        for statement in block {
            let format_jump =
                |condition, jump: &str| format!("if {} % 2 == 1 {{ {jump}; }}", self.format_expression(condition));
            text += &match statement {
                Statement::Let(value) | Statement::Var(value) => {
                    let (is_var, value) = (matches!(statement, Statement::Var(_)), self.format_expression(value));
                    format!("{} {} = {value};", if is_var { "var" } else { "let" }, self.declare_variable(is_var, 0))
                }
                Statement::Assign(index, value) => {
                    format!(
                        "{} += {};",
                        self.variables[self.find_mutable_index(*index)].0,
                        self.format_expression(value)
                    )
                }
                Statement::If(condition, then_branch, else_branch) => {
                    format!(
                        "if {} % 2 == 1 {{\n{}}} else {{\n{}}}",
                        self.format_expression(condition),
                        self.clone().format_block(then_branch),
                        self.clone().format_block(else_branch)
                    )
                }
                Statement::For(trip_count, body) => {
                    let mut loop_scope = Self { is_in_loop: true, ..self.clone() };
                    let counter_name = loop_scope.declare_variable(false, 0);
                    format!(
                        "for (var {counter_name} = {} % 4; {counter_name} > 0; {counter_name}--) {{\n{}}}",
                        self.format_expression(trip_count),
                        loop_scope.format_block(body)
                    )
                }
                Statement::Break(condition) if self.is_in_loop => format_jump(condition, "break"),
                Statement::Continue(condition) if self.is_in_loop => format_jump(condition, "continue"),
                Statement::Return(condition) if !self.is_in_main => format_jump(condition, "return sum"),
                _ => String::new(),
            };
            text += "\n";
        }
        text
    }
}

#[derive(PartialEq)]
enum ControlFlow {
    Next,
    Break,
    Continue,
    Return,
}

/// Interprets one thread on the CPU and collects its expected trace in `steps`. A condition is a step named `?`.
struct ThreadInterpreter<'a> {
    input: &'a [u32],
    helper: &'a [Statement],
    steps: Vec<(String, u32)>,
}

impl ThreadInterpreter<'_> {
    fn record_step(&mut self, name: impl Into<String>, value: u32) -> u32 {
        self.steps.push((name.into(), value));
        value
    }

    fn call_function(&mut self, parameter: &str, value: u32, body: &[Statement]) -> u32 {
        let mut scope = Scope::new(parameter, value);
        self.record_step("sum", 0);
        self.execute_block(&mut scope, body);
        scope.variables[1].2
    }

    fn evaluate_expression(&mut self, scope: &Scope, value: &Expression) -> u32 {
        match value {
            Expression::Literal(number) => *number,
            Expression::Variable(index) => scope.variables[index % scope.variables.len()].2,
            Expression::InputLoad(index) => {
                let index = self.evaluate_expression(scope, index) as usize % 64;
                self.record_step(format!("input[{index}]"), self.input[index])
            }
            Expression::Binary(operator, a, b) => {
                let (a, b) = (
                    self.evaluate_expression(scope, a).wrapping_add(scope.variables[0].2),
                    self.evaluate_expression(scope, b),
                );
                [a.wrapping_add(b), a.wrapping_sub(b), a.wrapping_mul(b), a ^ b]["+-*^".find(operator).unwrap()]
            }
            Expression::HelperCall(argument) => {
                let argument = self.evaluate_expression(scope, argument);
                if scope.is_in_main { self.call_function("x", argument, self.helper) } else { argument }
            }
        }
    }

    fn evaluate_condition(&mut self, scope: &Scope, value: &Expression) -> bool {
        let value = self.evaluate_expression(scope, value) % 2;
        self.record_step("?", value) == 1
    }

    fn execute_block(&mut self, scope: &mut Scope, block: &[Statement]) -> ControlFlow {
        let outer_variable_count = scope.variables.len();
        let flow = block
            .iter()
            .map(|statement| self.execute_statement(scope, statement))
            .find(|flow| *flow != ControlFlow::Next);
        scope.variables.truncate(outer_variable_count);
        flow.unwrap_or(ControlFlow::Next)
    }

    fn execute_statement(&mut self, scope: &mut Scope, statement: &Statement) -> ControlFlow {
        match statement {
            Statement::Let(value) | Statement::Var(value) => {
                let value = self.evaluate_expression(scope, value);
                self.record_step(scope.declare_variable(matches!(statement, Statement::Var(_)), value), value);
            }
            Statement::Assign(index, value) => {
                let (index, value) = (scope.find_mutable_index(*index), self.evaluate_expression(scope, value));
                scope.variables[index].2 =
                    self.record_step(&scope.variables[index].0, scope.variables[index].2.wrapping_add(value));
            }
            Statement::If(condition, then_branch, else_branch) => {
                let block = if self.evaluate_condition(scope, condition) { then_branch } else { else_branch };
                return self.execute_block(scope, block);
            }
            Statement::For(trip_count, body) => return self.execute_loop(scope, trip_count, body),
            Statement::Break(condition) if scope.is_in_loop && self.evaluate_condition(scope, condition) => {
                return ControlFlow::Break;
            }
            Statement::Continue(condition) if scope.is_in_loop && self.evaluate_condition(scope, condition) => {
                return ControlFlow::Continue;
            }
            Statement::Return(condition) if !scope.is_in_main && self.evaluate_condition(scope, condition) => {
                return ControlFlow::Return;
            }
            _ => {}
        }
        ControlFlow::Next
    }

    fn execute_loop(&mut self, scope: &mut Scope, trip_count: &Expression, body: &[Statement]) -> ControlFlow {
        let (mut remaining_count, index, was_in_loop) =
            (self.evaluate_expression(scope, trip_count) % 4, scope.variables.len(), scope.is_in_loop);
        let counter = scope.declare_variable(false, remaining_count);
        scope.is_in_loop = true;
        let flow = loop {
            scope.variables[index].2 = self.record_step(&counter, remaining_count);
            if self.record_step("?", u32::from(remaining_count > 0)) == 0 {
                break ControlFlow::Next;
            }
            match self.execute_block(scope, body) {
                ControlFlow::Break => break ControlFlow::Next,
                ControlFlow::Return => break ControlFlow::Return,
                _ => remaining_count -= 1,
            }
        };
        scope.variables.truncate(index);
        scope.is_in_loop = was_in_loop;
        flow
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, rng_seed: RngSeed::Fixed(13), failure_persistence: None, max_shrink_iters: 40, ..ProptestConfig::default() })]

    #[test]
    fn recorded_trace_matches_interpreter_and_preserves_output(main in create_block_strategy(4), helper in create_block_strategy(2)) {
        let function = format!("fn helper(x: u32) -> u32 {{\nvar sum = 0u;\n{}return sum; }}", Scope::new("x", 0).format_block(&helper));
        let body = format!("var sum = 0u;\n{}output[id.x] = sum;", Scope::new("t", 0).format_block(&main));
        let settings = create_settings("custom", "128").with_user_kernel(&build_custom_kernel([&function, ""], &body));
        let mut benchmarker = create_benchmarker();
        benchmarker.measure_settings(&settings).unwrap();
        let (input, uninstrumented_output) = (benchmarker.host_arrays.get_inputs().concat(), benchmarker.host_arrays.get_output(0).to_vec());
        let resolved = settings.resolve_defaults(&benchmarker.get_gpu().capabilities);
        let inspection = inspect::inspect_kernel(&mut benchmarker, &resolved, WatchTarget::Workgroup { dispatch_index: 0, group_index: 1 }).unwrap();
        prop_assert_eq!(benchmarker.host_arrays.get_output(0), &uninstrumented_output);
        prop_assert!(inspection.findings.is_empty() && inspection.playback.coverage_notes.is_empty());

        for t in 0..64 {
            let mut thread = ThreadInterpreter { input: &input, helper: &helper, steps: Vec::new() };
            let sum = thread.call_function("t", t, &main);
            thread.record_step(format!("output[{}]", 64 + t), sum);
            let steps = inspection.playback.iter_thread_steps(t).filter(|(_, site, _)| !matches!(site.kind, SiteKind::Assign { is_parameter: true, .. }));
            let recorded: Vec<_> = steps.map(|(_, site, lane)| (site.format_operand_name(lane.word_index).unwrap_or("?".to_owned()), lane.bits[0])).collect();
            prop_assert_eq!(recorded, thread.steps, "thread {} of\n{}\n{}", t, function, body);
            prop_assert_eq!(uninstrumented_output[64 + t as usize], sum);
        }
    }
}
