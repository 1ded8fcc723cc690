//! WGSL helper functions that translated code calls. `T` is a placeholder for the operand type.

use super::module::{LOG_BUFFER, OPAQUE_ZERO};
use super::scalars::get_storage_type;
use crate::cuda::ir::types::CScalar;
use crate::cuda::printf::MAX_RECORD_WORDS;

pub struct HelperFunction {
    pub name: &'static str,
    /// Whether there is one instance per operand type, with the type as a suffix of its name.
    pub(super) is_generic: bool,
    source_template: &'static str,
}

impl HelperFunction {
    /// Returns the WGSL source of the instance `name`, for operands of type `scalar`, whose WGSL name is `type_name`.
    pub(super) fn instantiate_template(&self, name: &str, scalar: CScalar, type_name: &str) -> String {
        let (sign_value, max_value) = match get_storage_type(scalar) {
            CScalar::I32 => ("i32(-2147483648)", "2147483647i"),
            CScalar::I64 => ("(-9223372036854775807li - 1li)", "9223372036854775807li"),
            CScalar::U64 => ("0x8000000000000000lu", "0xfffffffffffffffflu"),
            _ => ("0x80000000u", "0xffffffffu"),
        };
        let bit_count = 8 * get_storage_type(scalar).get_byte_size() as i32;
        let placeholders = [
            ("NAME", name),
            ("BITS", &format!("{bit_count}u")),
            ("UNSIGNED", &format!("u{bit_count}")),
            ("CAPACITY", &format!("{MAX_RECORD_WORDS}u")),
            ("MAX_VALUE", max_value),
            ("PAST_MAX", &format!("{:?}", 2f64.powi(bit_count - i32::from(scalar.is_signed())))),
            ("NAN_VALUE", if scalar.get_byte_size() == 8 { sign_value } else { "T()" }),
            ("SIGN_VALUE", sign_value),
            ("LOG", LOG_BUFFER),
            ("ZERO", OPAQUE_ZERO),
            ("T", type_name),
        ];
        let mut source = self.source_template.to_owned();
        for (placeholder, value) in placeholders {
            source = source.replace(placeholder, value);
        }
        source
    }
}

pub const SHIFT_LEFT: HelperFunction = HelperFunction {
    name: "shift_left",
    is_generic: true,
    source_template: "// WGSL takes a shift modulo the width, and NVIDIA does not.
fn NAME(value: T, by: u32) -> T {
    return select(T(), value << by, by < BITS);
}",
};

pub const SHIFT_RIGHT: HelperFunction = HelperFunction {
    name: "shift_right",
    is_generic: true,
    source_template: "// WGSL takes a shift modulo the width, and NVIDIA does not.
fn NAME(value: T, by: u32) -> T {
    return (value >> min(by, BITS - 1u)) >> u32(by >= BITS);
}",
};

pub const DIVIDE: HelperFunction = HelperFunction {
    name: "rounded_quotient",
    is_generic: true,
    source_template:
        "// A GPU's quick quotient may be a few bits off, so that 6.0 / 3.0 is just under 2. CUDA's is not.
fn NAME(a: T, b: T) -> T {
    let quick = a / b;
    let better = fma(fma(-quick, b, a), 1.0 / b, quick);
    return select(quick, better, abs(better - quick) <= 1e-5 * abs(quick));
}",
};

pub const SQUARE_ROOT: HelperFunction = HelperFunction {
    name: "rounded_root",
    is_generic: true,
    source_template: "// A GPU's quick root may be a few bits off. CUDA's is not.
fn NAME(a: T) -> T {
    let quick = sqrt(a);
    let better = fma(fma(-quick, quick, a), 0.5 / quick, quick);
    return select(quick, better, abs(better - quick) <= 1e-5 * quick);
}",
};

pub const TRUNCATE_FLOAT: HelperFunction = HelperFunction {
    name: "truncate_to",
    is_generic: true,
    source_template: "// NVIDIA gives the largest integer for a float past it.
fn NAME(x: f32) -> T {
    let is_nan = (bitcast<u32>(x) << 1u) > 0xff000000u;
    return select(select(T(x), MAX_VALUE, x >= PAST_MAX), NAN_VALUE, is_nan);
}",
};

pub const TRUNCATE_DOUBLE: HelperFunction = HelperFunction {
    name: "truncate_double_to",
    is_generic: true,
    source_template: "// NVIDIA gives the largest integer for a double past it, and the sign bit for NaN.
fn NAME(x: f64) -> T {
    let is_nan = (bitcast<u64>(x) << 1u) > 0xffe0000000000000lu;
    return select(select(T(x), MAX_VALUE, x >= PAST_MAX), SIGN_VALUE, is_nan);
}",
};

pub const FENCE_FLOAT: HelperFunction = HelperFunction {
    name: "as_rounded",
    is_generic: true,
    source_template: "// Returns x. A driver cannot see that, so it cannot simplify (a + b) - a to b.
fn NAME(x: T) -> T {
    return bitcast<T>(bitcast<UNSIGNED>(x) ^ UNSIGNED(ZERO));
}",
};

pub const FENCE_INTEGER: HelperFunction = HelperFunction {
    name: "as_opaque",
    is_generic: true,
    source_template: "// Returns x. A driver cannot see that, which avoids faults in NVIDIA's optimiser.
fn NAME(x: T) -> T {
    return x ^ T(ZERO);
}",
};

pub const REMAINDER_BY_MASK: HelperFunction = HelperFunction {
    name: "remainder_by_mask",
    is_generic: true,
    source_template: "// x % (mask + 1), where that divisor is a power of two.
fn NAME(x: T, mask: T) -> T {
    return select(x & mask, T() - ((T() - x) & mask), x < T());
}",
};

pub const RECORD_FAULT: HelperFunction =
    HelperFunction { name: "gpulab_fault", is_generic: false, source_template: "fn NAME(fault_index: u32) {}" };

/// The word accesses between this call and `END_NARROW_LOAD` or `END_NARROW_STORE` form one `char` or `short` access.
pub const BEGIN_NARROW_ACCESS: HelperFunction =
    HelperFunction { name: "gpulab_begin_narrow_access", is_generic: false, source_template: "fn NAME() {}" };

/// The helper's `length` parameter is the array's element count, or 0 for a storage buffer.
pub const END_NARROW_LOAD: HelperFunction =
    HelperFunction { name: "gpulab_end_narrow_load", is_generic: false, source_template: END_NARROW_ACCESS };
pub const END_NARROW_STORE: HelperFunction =
    HelperFunction { name: "gpulab_end_narrow_store", is_generic: false, source_template: END_NARROW_ACCESS };
const END_NARROW_ACCESS: &str = "fn NAME(index: i32, length: u32, element_bytes: u32, value: i32) {}";

pub const WIDEN_INTEGER: HelperFunction = HelperFunction {
    name: "widen_to",
    is_generic: true,
    source_template: "// lavapipe compares a plain i64(x) with a constant as if both were unsigned.
fn NAME(x: i32) -> T {
    return T(u64(u32(x) ^ 0x80000000u)) - 0x80000000li;
}",
};

pub const FLOAT_FROM_BITS: HelperFunction = HelperFunction {
    name: "from_bits",
    is_generic: true,
    source_template: "// WGSL has no literal for infinity or NaN.
fn NAME(bits: u32) -> T {
    return T(bitcast<f32>(bits));
}",
};

pub const LOG_RESERVE: HelperFunction = HelperFunction {
    name: "printf_open",
    is_generic: true,
    source_template: "// Reserves the words of one printf call, which the host formats.
fn NAME(words: T) -> T {
    if atomicLoad(&LOG[0]) > CAPACITY {
        return CAPACITY;
    }
    return atomicAdd(&LOG[0], words);
}",
};

pub const LOG_WORD: HelperFunction = HelperFunction {
    name: "printf_word",
    is_generic: false,
    source_template: "fn NAME(at: u32, word: u32) {
    if at < CAPACITY {
        atomicStore(&LOG[2u + at], word);
    }
}",
};

pub const LOG_FAILURE: HelperFunction = HelperFunction {
    name: "report_fault",
    is_generic: false,
    source_template: "fn NAME(fault_index: u32) {
    atomicMax(&LOG[1], fault_index + 1u);
}",
};

pub const HELPER_FUNCTIONS: [HelperFunction; 12] = [
    WIDEN_INTEGER,
    TRUNCATE_FLOAT,
    TRUNCATE_DOUBLE,
    FENCE_FLOAT,
    SHIFT_LEFT,
    SHIFT_RIGHT,
    DIVIDE,
    SQUARE_ROOT,
    FLOAT_FROM_BITS,
    LOG_RESERVE,
    LOG_WORD,
    LOG_FAILURE,
];
