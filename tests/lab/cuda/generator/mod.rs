//! Generates deterministic C++ programs from a seed, for differential tests of the translator against a C++ compiler.
//!
//! Signed arithmetic may wrap. No other behavior is undefined or unspecified: indices, divisors and shift counts are
//! masked, floats never round, and `ProgramGenerator::allow_side_effects` prevents unsequenced modifications.

mod exchange;
mod floats;
mod integers;
mod memory;
mod statements;
mod syntax;

use memory::{Variable, VariableKind};
use statements::StatementContext;
use syntax::{ASSIGNMENT, IntegerType, UNSIGNED};

/// Number of 32-bit words in each thread's input, and in its output.
pub const WORD_COUNT: usize = 8;

/// Number of threads in the single block that runs a program.
pub const THREAD_COUNT: usize = 32;
/// Line count at which the generator stops adding statements.
const MAX_LINE_COUNT: usize = 50;

/// Returns source that defines `__device__ void test_SEED(const unsigned* in, unsigned* out)`, and `exchange_SEED(out)`
/// to call after it. Every file-scope name has `seed` as its suffix.
pub fn generate_program(seed: u64) -> String {
    let mut generator = ProgramGenerator::new(seed);
    generator.emit_struct_type();
    generator.emit_step_template();
    generator.emit_pure_helper();
    generator.emit_mutating_helper();
    generator.emit_test_function();
    generator.emit_exchange_function();
    generator.source_lines.join("\n") + "\n"
}

struct ProgramGenerator {
    seed: u64,
    rng_state: u64,
    source_lines: Vec<String>,
    indent_level: usize,
    generated_name_count: usize,
    /// Element type of every local array, so that one pointer type can address any of them.
    element_type: IntegerType,
    /// Type of the struct's `tag` member.
    tag_type: IntegerType,
    visible_variables: Vec<Variable>,
    /// Variables removed from `visible_variables`, each reserved for one side effect.
    side_effect_targets: Vec<Variable>,
    /// Return type of the pure helper function; `None` until that function is defined.
    pure_return_type: Option<IntegerType>,
}

impl ProgramGenerator {
    fn new(seed: u64) -> Self {
        let mut generator = Self {
            seed,
            rng_state: seed,
            source_lines: Vec::new(),
            indent_level: 0,
            generated_name_count: 0,
            element_type: UNSIGNED,
            tag_type: UNSIGNED,
            visible_variables: Vec::new(),
            side_effect_targets: Vec::new(),
            pure_return_type: None,
        };
        (generator.element_type, generator.tag_type) = (generator.pick_integer_type(), generator.pick_integer_type());
        generator
    }

    /// Returns the next output of the SplitMix64 generator.
    fn generate_random_bits(&mut self) -> u64 {
        self.rng_state = self.rng_state.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let x = (self.rng_state ^ (self.rng_state >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let x = (x ^ (x >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        x ^ (x >> 31)
    }

    fn generate_random_index(&mut self, bound: usize) -> usize {
        (self.generate_random_bits() % bound as u64) as usize
    }

    /// Returns true with probability 1 / `inverse_probability`.
    fn sample_random_bool(&mut self, inverse_probability: usize) -> bool {
        self.generate_random_index(inverse_probability) == 0
    }

    fn pick_random_element<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.generate_random_index(choices.len())].clone()
    }

    fn create_unique_name(&mut self, prefix: &str) -> String {
        self.generated_name_count += 1;
        format!("{prefix}{}", self.generated_name_count)
    }

    fn emit_line(&mut self, text: impl AsRef<str>) {
        self.source_lines.push("    ".repeat(self.indent_level) + text.as_ref());
    }

    /// Calls `emit_contents` at the next indent level, then restores `visible_variables`.
    fn emit_scope(&mut self, emit_contents: impl FnOnce(&mut Self)) {
        let outer_scope = self.visible_variables.clone();
        self.indent_level += 1;
        emit_contents(self);
        self.indent_level -= 1;
        self.visible_variables = outer_scope;
    }

    fn emit_block(&mut self, header: &str, emit_contents: impl FnOnce(&mut Self)) {
        self.emit_line(format!("{header} {{"));
        self.emit_scope(emit_contents);
        self.emit_line("}");
    }

    fn emit_struct_type(&mut self) {
        let Self { seed, element_type, tag_type, .. } = *self;
        self.emit_line(format!(
            "struct Record_{seed} {{ {tag_type} tag; {element_type} one; {element_type} four[4]; }};"
        ));
    }

    fn emit_step_template(&mut self) {
        let (seed, operator) = (self.seed, self.pick_random_element(&["+", "-", "^", "|"]));
        self.emit_line("template <int K, typename T>");
        self.emit_line(format!(
            "__device__ T step_{seed}(T& x, int by) {{ T old = x; x = x * K {operator} by; return old; }}"
        ));
    }

    /// Emits a helper function that modifies only its by-value parameters, so any expression may call it.
    fn emit_pure_helper(&mut self) {
        let [return_type, x, y, z] = [(); 4].map(|()| self.pick_integer_type());
        let float_type = self.pick_float_type();
        let (seed, header) =
            (self.seed, format!("__device__ {return_type} pure({x} x, {y} y, const {z}& z, {float_type} f)"));
        // Declare the same names in a second, unused namespace, to test name resolution.
        self.emit_line(format!(
            "namespace second_{seed} {{ namespace detail {{ const int bias = 0; {header} {{ return 0; }} }} }}"
        ));
        let bias = 1 + self.generate_random_index(99);
        self.emit_line(format!("namespace first_{seed} {{ const int bias = {bias}; namespace detail {{"));
        self.emit_block(&header, |generator| {
            generator.declare_variable("x", x, VariableKind::Unaliased);
            generator.declare_variable("y", y, VariableKind::Scalar);
            generator.declare_constant("z", z, VariableKind::Scalar);
            generator.declare_constant("bias", syntax::INT, VariableKind::Scalar);
            generator.declare_float_variable("f");
            generator.emit_helper_body();
        });
        self.emit_line(format!("}} }} namespace alias_{seed} = first_{seed}::detail;"));
        self.pure_return_type = Some(return_type);
    }

    /// Emits a helper function whose pointer, reference and struct parameters may alias.
    fn emit_mutating_helper(&mut self) {
        let (return_type, x, reference_suffix) =
            (self.pick_integer_type(), self.pick_integer_type(), self.pick_random_element(&["", "&"]));
        let Self { seed, element_type, .. } = *self;
        let header = format!(
            "__device__ {return_type} mutate_{seed}({element_type}* p, {element_type}& r, Record_{seed}{reference_suffix} s, {x} x)"
        );
        self.emit_block(&header, |generator| {
            generator.declare_variable("p", element_type, VariableKind::Pointer { base_array: None });
            generator.declare_variable("r", element_type, VariableKind::Scalar);
            generator.declare_struct_variable("s");
            generator.declare_variable("x", x, VariableKind::Unaliased);
            generator.emit_expression_statement(StatementContext::HELPER);
            generator.emit_helper_body();
        });
    }

    fn emit_helper_body(&mut self) {
        self.emit_statement(1, StatementContext::HELPER);
        let result = self.allow_side_effects(|generator| generator.generate_integer_expression(2));
        self.emit_line(format!("return {};", result.format_operand(ASSIGNMENT)));
    }

    fn emit_test_function(&mut self) {
        self.emit_block(
            &format!("__device__ void test_{}(const unsigned* in, unsigned* out)", self.seed),
            |generator| {
                // Initialize `out` first, so that an early return leaves no word unwritten.
                generator.emit_line(format!("for (int i = 0; i < {WORD_COUNT}; i++) out[i] = in[i] >> i;"));
                generator.declare_constant("in", UNSIGNED, VariableKind::Array(WORD_COUNT));
                generator.declare_variable("out", UNSIGNED, VariableKind::Array(WORD_COUNT));
                generator.emit_storage_declarations();
                while generator.source_lines.len() < MAX_LINE_COUNT {
                    let depth = if generator.source_lines.len() + 10 < MAX_LINE_COUNT { 2 } else { 1 };
                    generator.emit_statement(depth, StatementContext::TEST);
                }
                generator.emit_checksum();
            },
        );
    }

    /// Emits code that hashes every variable into `out`, so that any miscompiled value changes the output.
    fn emit_checksum(&mut self) {
        let format_hash_update = |index: &str, value: &str, ty: IntegerType| {
            let high_word_term = if ty.bit_width == 64 { format!(" + ({value} >> 32) * 7") } else { String::new() };
            format!("out[{index}] = out[{index}] * 31 + {value}{high_word_term};")
        };
        let Self { element_type, tag_type, .. } = *self;
        let elements = [("i", "a[i]"), ("i + 4", "grid[0][i]"), ("i", "grid[1][i]"), ("i + 4", "grid[2][i]")];
        let members = [("i", "s[0].four[i]"), ("i + 4", "s[1].four[i]"), ("i", "s[i / 2].one")];
        self.emit_block("for (int i = 0; i < 4; i++)", |generator| {
            generator
                .emit_line(elements.map(|(index, value)| format_hash_update(index, value, element_type)).join(" "));
            generator.emit_line(members.map(|(index, value)| format_hash_update(index, value, element_type)).join(" "));
            generator.emit_line(format_hash_update("i + 4", "s[i % 2].tag", tag_type));
        });
        let hash_updates: Vec<_> = (self.visible_variables.iter().zip((0..WORD_COUNT).cycle()))
            .filter_map(|(Variable { name, ty, kind, .. }, index)| match kind {
                VariableKind::Unaliased => Some(format_hash_update(&index.to_string(), name, *ty)),
                VariableKind::Float => Some(format_hash_update(&index.to_string(), &format!("(int)({name} * 4)"), *ty)),
                _ => None,
            })
            .collect();
        self.emit_line(hash_updates.join(" "));
    }
}
