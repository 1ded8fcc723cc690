//! Generates a barrier-synchronized data exchange between a block's threads through shared memory.

use super::memory::VariableKind;
use super::syntax::*;
use super::{ProgramGenerator, THREAD_COUNT, WORD_COUNT};

impl ProgramGenerator {
    /// Emits `exchange_SEED(out)`. Each thread stores only to `tile[t]`, and reads other elements only between
    /// barriers.
    pub fn emit_exchange_function(&mut self) {
        let (element_type, round_count) = (self.pick_integer_type(), 1 + self.generate_random_index(3));
        let [stride, offset, word_index] =
            [THREAD_COUNT, THREAD_COUNT, WORD_COUNT].map(|bound| self.generate_random_index(bound));
        self.emit_block(&format!("__device__ void exchange_{}(unsigned* out)", self.seed), |generator| {
            generator.emit_line(format!("__shared__ {element_type} tile[{THREAD_COUNT}];"));
            generator.emit_line("const size_t t = threadIdx.x;");
            generator.emit_line(format!("tile[t] = out[{word_index}] % 7 ? out[{word_index}] : 0;"));
            generator.emit_line("__syncthreads();");
            generator.declare_constant("t", SIZE_T, VariableKind::Scalar);
            generator.emit_block(&format!("for (size_t step = 0; step < {round_count}; step++)"), |generator| {
                generator.emit_line(format!(
                    "{element_type} other = tile[(t * {stride} + step + {offset}) % {THREAD_COUNT}];"
                ));
                generator.emit_line("__syncthreads();");
                generator.declare_constant("step", SIZE_T, VariableKind::Scalar);
                generator.declare_constant("other", element_type, VariableKind::Scalar);
                let (condition, update) = (
                    generator.generate_condition(1),
                    generator.generate_update(&Expression::new_primary("tile[t]", element_type), 2),
                );
                generator.emit_line(format!("if ({condition}) {update};"));
                generator.emit_line("__syncthreads();");
            });
            generator
                .emit_line(format!("out[{word_index}] = out[{word_index}] * 31 + tile[{} - t];", THREAD_COUNT - 1));
        });
    }
}
