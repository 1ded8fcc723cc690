//! Generates declarations of, and accesses to, variables, arrays, structs and pointers.

use super::syntax::*;
use super::{ProgramGenerator, WORD_COUNT};

#[derive(Clone, PartialEq)]
pub enum VariableKind {
    /// An integer whose address is never taken, so an expression may modify it as a side effect.
    Unaliased,
    Scalar,
    Float,
    /// A one-dimensional array. The field is its length: a power of two, at least 4.
    Array(usize),
    /// A 3 × 4 array.
    Array2d,
    Struct,
    /// A pointer for which indices 0 and 1 are in bounds. If `base_array` is `Some`, it always points into that array;
    /// otherwise it may be reassigned.
    Pointer {
        base_array: Option<String>,
    },
}

#[derive(Clone)]
pub struct Variable {
    /// An lvalue expression for the variable, such as `*p` or `s[1].tag`.
    pub name: String,
    pub ty: IntegerType,
    pub kind: VariableKind,
    pub is_writable: bool,
}

impl Variable {
    pub fn to_expression(&self) -> Expression {
        Expression::new_primary(&self.name, self.ty)
    }

    fn has_integer_elements(&self) -> bool {
        !matches!(self.kind, VariableKind::Float | VariableKind::Struct)
    }
}

impl ProgramGenerator {
    pub fn declare_variable(&mut self, name: &str, ty: IntegerType, kind: VariableKind) {
        self.visible_variables.push(Variable { name: name.to_owned(), ty, kind, is_writable: true });
    }

    pub fn declare_constant(&mut self, name: &str, ty: IntegerType, kind: VariableKind) {
        self.visible_variables.push(Variable { name: name.to_owned(), ty, kind, is_writable: false });
    }

    pub fn declare_float_variable(&mut self, name: &str) {
        self.declare_variable(name, INT, VariableKind::Float);
    }

    pub fn declare_struct_variable(&mut self, name: &str) {
        let member_prefix = name.strip_prefix('*').map_or(format!("{name}."), |pointer| format!("{pointer}->"));
        self.declare_variable(name, INT, VariableKind::Struct);
        self.declare_variable(&format!("{member_prefix}tag"), self.tag_type, VariableKind::Scalar);
        self.declare_variable(&format!("{member_prefix}one"), self.element_type, VariableKind::Scalar);
        self.declare_variable(&format!("{member_prefix}four"), self.element_type, VariableKind::Array(4));
    }

    pub fn pick_variable(&mut self, predicate: impl Fn(&Variable) -> bool) -> Option<Variable> {
        let candidates: Vec<_> =
            self.visible_variables.iter().filter(|variable| predicate(variable)).cloned().collect();
        (!candidates.is_empty()).then(|| self.pick_random_element(&candidates))
    }

    /// Emits the declarations of the variables of `test_SEED`. Every array has function scope, so no pointer can
    /// dangle.
    pub fn emit_storage_declarations(&mut self) {
        let Self { seed, element_type, tag_type, .. } = *self;
        for _ in 0..3 {
            self.emit_local_declaration();
        }
        let (float_type, value) = (self.pick_float_type(), self.generate_small_float(0).format_operand(ASSIGNMENT));
        self.emit_line(format!("{float_type} f = {value};"));
        self.declare_float_variable("f");

        let [array_elements, first_row, second_row] =
            [4, 4, 2].map(|count| self.generate_initializers(element_type, count));
        self.emit_line(format!(
            "{element_type} a[4] = {{{array_elements}}}, grid[3][4] = {{{{{first_row}}}, {{{second_row}}}}};"
        ));
        self.declare_variable("a", element_type, VariableKind::Array(4));
        self.declare_variable("grid", element_type, VariableKind::Array2d);

        let struct_initializers = [4, 1].map(|count| {
            let [tag_initializer, scalar_initializer, array_initializer] =
                [(tag_type, 1), (element_type, 1), (element_type, count)]
                    .map(|(ty, count)| self.generate_initializers(ty, count));
            format!("{{{tag_initializer}, {scalar_initializer}, {{{array_initializer}}}}}")
        });
        self.emit_line(format!("Record_{seed} s[2] = {{{}}};", struct_initializers.join(", ")));
        let struct_index = self.generate_index(2, 1);
        self.emit_line(format!("Record_{seed}* q = &s[{struct_index}];"));
        for name in ["s[0]", "s[1]", "*q"] {
            self.declare_struct_variable(name);
        }
        self.emit_pointer_declaration();
    }

    /// Generates `count` initializers, each cast to `ty` because list initialization forbids narrowing conversions.
    fn generate_initializers(&mut self, ty: IntegerType, count: usize) -> String {
        let values: Vec<_> =
            (0..count).map(|_| format!("({ty})in[{}]", self.generate_random_index(WORD_COUNT))).collect();
        values.join(", ")
    }

    pub fn emit_local_declaration(&mut self) {
        let (ty, name) = (self.pick_integer_type(), self.create_unique_name("v"));
        let value =
            self.allow_side_effects(|generator| generator.generate_integer_expression(2)).format_operand(ASSIGNMENT);
        self.emit_line(format!("{ty} {name} = {value};"));
        self.declare_variable(&name, ty, VariableKind::Unaliased);
    }

    pub fn emit_pointer_declaration(&mut self) {
        let (element_type, name) = (self.element_type, self.create_unique_name("p"));
        let (base_array, initializer) = if self.sample_random_bool(2) {
            (None, self.generate_conditional_address())
        } else {
            let array = self.pick_array();
            (Some(array.name.clone()), array.to_expression().apply_binary_operator("+", &self.generate_index(3, 1)))
        };
        self.emit_line(format!("{element_type}* {name} = {initializer};"));
        self.declare_variable(&name, element_type, VariableKind::Pointer { base_array });
    }

    /// Declares a reference or a pointer to one array element or struct member.
    pub fn emit_alias_declaration(&mut self) {
        let (element_type, name, target) =
            (self.element_type, self.create_unique_name("r"), self.generate_aliasable_lvalue());
        if self.sample_random_bool(2) {
            self.emit_line(format!("{element_type}& {name} = {target};"));
            self.declare_variable(&name, element_type, VariableKind::Scalar);
        } else {
            let conditional_address = self.generate_condition(0).apply_conditional_operator(
                &target.apply_prefix_operator("&"),
                &self.generate_aliasable_lvalue().apply_prefix_operator("&"),
            );
            self.emit_line(format!("{element_type}* {name} = {conditional_address};"));
            self.declare_variable(&format!("*{name}"), element_type, VariableKind::Scalar);
        }
    }

    pub fn generate_variable_read(&mut self, depth: usize) -> Expression {
        match self.pick_variable(Variable::has_integer_elements) {
            Some(variable) => self.generate_element_access(&variable, depth),
            None => self.generate_literal(),
        }
    }

    pub fn generate_lvalue(&mut self, depth: usize) -> Expression {
        let variable = self.pick_variable(|variable| variable.is_writable && variable.has_integer_elements());
        self.generate_element_access(&variable.expect("every function has a writable integer in scope"), depth)
    }

    /// Generates an lvalue of `element_type` whose address may be taken.
    pub fn generate_aliasable_lvalue(&mut self) -> Expression {
        let element_type = self.element_type;
        let variable = self.pick_variable(|variable| {
            variable.is_writable
                && variable.ty == element_type
                && variable.has_integer_elements()
                && variable.kind != VariableKind::Unaliased
        });
        self.generate_element_access(&variable.expect("a struct is in scope"), 1)
    }

    pub fn pick_struct_variable(&mut self) -> Option<Expression> {
        self.pick_variable(|variable| variable.kind == VariableKind::Struct)
            .map(|struct_variable| struct_variable.to_expression())
    }

    pub fn pick_array(&mut self) -> Variable {
        let element_type = self.element_type;
        self.pick_variable(|variable| {
            variable.is_writable && variable.ty == element_type && matches!(variable.kind, VariableKind::Array(_))
        })
        .expect("a struct is in scope")
    }

    /// Generates a pointer expression for which indices 0 and 1 are in bounds.
    fn generate_address(&mut self) -> Expression {
        let row = match self.pick_variable(|variable| variable.kind == VariableKind::Array2d) {
            Some(grid) if self.sample_random_bool(4) => {
                grid.to_expression().apply_subscript(&self.generate_index(3, 1))
            }
            _ => self.pick_array().to_expression(),
        };
        match self.generate_random_index(4) {
            0 => row,
            1 => row.apply_subscript(&self.generate_index(3, 1)).apply_prefix_operator("&"),
            2 => row.apply_constant_operand("+", 2).apply_binary_operator("-", &self.generate_index(2, 1)),
            _ => self.generate_index(2, 1).apply_binary_operator("+", &row),
        }
    }

    pub fn generate_conditional_address(&mut self) -> Expression {
        if self.sample_random_bool(3) {
            self.generate_address()
        } else {
            self.generate_condition(0).apply_conditional_operator(&self.generate_address(), &self.generate_address())
        }
    }

    /// Generates a pointer comparison or difference. Only pointers into the same array are ordered or subtracted.
    pub fn generate_pointer_comparison(&mut self, depth: usize) -> Expression {
        let Some(pointer) = self.pick_variable(|variable| matches!(variable.kind, VariableKind::Pointer { .. })) else {
            return self.generate_integer_expression(depth);
        };
        let VariableKind::Pointer { base_array: Some(base_array) } = &pointer.kind else {
            return pointer
                .to_expression()
                .apply_binary_operator(self.pick_random_element(&["==", "!="]), &self.generate_address());
        };
        let other_pointer =
            Expression::from_int_text(base_array).apply_binary_operator("+", &self.generate_index(4, depth));
        if self.sample_random_bool(2) {
            // Cast to `int`, because the width of `ptrdiff_t` depends on the platform.
            pointer.to_expression().apply_binary_operator("-", &other_pointer).apply_cast(INT)
        } else {
            pointer
                .to_expression()
                .apply_binary_operator(self.pick_random_element(&COMPARISON_OPERATORS), &other_pointer)
        }
    }

    fn generate_element_access(&mut self, variable: &Variable, depth: usize) -> Expression {
        let base = variable.to_expression();
        let (row, length) = match variable.kind {
            VariableKind::Array(length) => (base, length),
            VariableKind::Array2d => (base.apply_subscript(&self.generate_index(3, depth)), 4),
            VariableKind::Pointer { .. } => (base, 2),
            _ => return base,
        };
        let index = self.generate_index(length, depth);
        let pointer = match self.generate_random_index(8) {
            0 => row.apply_binary_operator("+", &index),
            1 => row,
            _ => return row.apply_subscript(&index),
        };
        Expression::new(format!("*{}", pointer.format_operand(UNARY)), UNARY, variable.ty)
    }

    fn generate_index(&mut self, length: usize, depth: usize) -> Expression {
        match depth.checked_sub(1) {
            None => Expression::from_int_text(self.generate_random_index(length)),
            Some(depth) if length.is_power_of_two() => {
                self.generate_integer_expression(depth).apply_constant_operand("&", length - 1)
            }
            Some(depth) => {
                self.generate_integer_expression(depth).apply_cast(UNSIGNED).apply_constant_operand("%", length)
            }
        }
    }
}
