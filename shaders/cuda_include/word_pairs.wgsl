// Emulated 64-bit integers for adapters that lack them. A
// value is a vec2u: x is the low word, y the high word.

fn gpulab_pair_from_i32(value: i32) -> vec2u {
    return vec2(u32(value), u32(value >> 31u));
}

fn gpulab_pair_add(a: vec2u, b: vec2u) -> vec2u {
    let low = a.x + b.x;
    return vec2(low, a.y + b.y + u32(low < a.x));
}

fn gpulab_pair_subtract(a: vec2u, b: vec2u) -> vec2u {
    return vec2(a.x - b.x, a.y - b.y - u32(a.x < b.x));
}

fn gpulab_pair_negate_if(a: vec2u, condition: bool) -> vec2u {
    return select(a, gpulab_pair_subtract(vec2u(), a), condition);
}

fn gpulab_pair_is_negative(a: vec2u) -> bool {
    return i32(a.y) < 0;
}

fn gpulab_pair_abs(a: vec2u) -> vec2u {
    return gpulab_pair_negate_if(a, gpulab_pair_is_negative(a));
}

fn gpulab_pair_multiply(a: vec2u, b: vec2u) -> vec2u {
    let left = vec2(a.x & 0xffffu, a.x >> 16u);
    let right = vec2(b.x & 0xffffu, b.x >> 16u);
    let cross_sum = left.y * right.x + ((left.x * right.x) >> 16u);
    let carry_sum = left.x * right.y + (cross_sum & 0xffffu);
    let carry = left.y * right.y + (cross_sum >> 16u) + (carry_sum >> 16u);
    return vec2(a.x * b.x, carry + a.x * b.y + a.y * b.x);
}

fn gpulab_pair_less_u64(a: vec2u, b: vec2u) -> bool {
    return select(a.y < b.y, (a.x < b.x), a.y == b.y);
}

fn gpulab_pair_less_i64(a: vec2u, b: vec2u) -> bool {
    let sign_bit = vec2(0u, 0x80000000u);
    return gpulab_pair_less_u64(a ^ sign_bit, b ^ sign_bit);
}

fn gpulab_pair_shift_left(a: vec2u, count: u32) -> vec2u {
    let bits = count & 31u;
    let carry_bits = (a.x >> 1u) >> (31u - bits);
    let word_shifted = vec2(a.x << bits, (a.y << bits) | carry_bits);
    let shifted = select(word_shifted, vec2(0u, word_shifted.x), count >= 32u);
    return select(shifted, vec2u(), count >= 64u);
}

fn gpulab_pair_shift_right_u64(a: vec2u, count: u32) -> vec2u {
    let bits = count & 31u;
    let carry_bits = (a.y << 1u) << (31u - bits);
    let word_shifted = vec2((a.x >> bits) | carry_bits, a.y >> bits);
    let shifted = select(word_shifted, vec2(word_shifted.y, 0u), count >= 32u);
    return select(shifted, vec2u(), count >= 64u);
}

fn gpulab_pair_shift_right_i64(a: vec2u, count: u32) -> vec2u {
    let sign_mask = vec2(u32(i32(a.y) >> 31u));
    return gpulab_pair_shift_right_u64(a ^ sign_mask, count) ^ sign_mask;
}

fn gpulab_pair_get_bit_length(a: vec2u) -> u32 {
    return select(64u - countLeadingZeros(a.y), 32u - countLeadingZeros(a.x), a.y == 0u);
}

// Returns the quotient in xy and the remainder in zw. The
// loop runs once for each bit of the quotient.
fn gpulab_pair_divide_with_remainder(a: vec2u, b: vec2u) -> vec4u {
    if (a.y | b.y) == 0u {
        return vec4(a.x / b.x, 0u, a.x % b.x, 0u);
    }
    var quotient = vec2u();
    var remainder = a;
    let top_bit = i32(gpulab_pair_get_bit_length(a)) - i32(gpulab_pair_get_bit_length(b));
    for (var bit = top_bit; bit >= 0; bit--) {
        let multiple = gpulab_pair_shift_left(b, u32(bit));
        quotient = gpulab_pair_shift_left(quotient, 1u);
        if !gpulab_pair_less_u64(remainder, multiple) {
            remainder = gpulab_pair_subtract(remainder, multiple);
            quotient.x |= 1u;
        }
    }
    return vec4(quotient, remainder);
}

fn gpulab_pair_divide_u64(a: vec2u, b: vec2u) -> vec2u {
    return gpulab_pair_divide_with_remainder(a, b).xy;
}

fn gpulab_pair_remainder_u64(a: vec2u, b: vec2u) -> vec2u {
    return gpulab_pair_divide_with_remainder(a, b).zw;
}

fn gpulab_pair_divide_i64(a: vec2u, b: vec2u) -> vec2u {
    let magnitude = gpulab_pair_divide_u64(gpulab_pair_abs(a), gpulab_pair_abs(b));
    return gpulab_pair_negate_if(magnitude, gpulab_pair_is_negative(a ^ b));
}

fn gpulab_pair_remainder_i64(a: vec2u, b: vec2u) -> vec2u {
    let magnitude = gpulab_pair_remainder_u64(gpulab_pair_abs(a), gpulab_pair_abs(b));
    return gpulab_pair_negate_if(magnitude, gpulab_pair_is_negative(a));
}

// Rounds once: the bits that are shifted out become a sticky bit.
fn gpulab_pair_to_f32_u64(a: vec2u) -> f32 {
    let count = 32u - countLeadingZeros(a.y);
    let high_bits = gpulab_pair_shift_right_u64(a, count);
    let is_inexact = any(gpulab_pair_shift_left(high_bits, count) != a);
    return f32(high_bits.x | u32(is_inexact)) * bitcast<f32>((127u + count) << 23u);
}

fn gpulab_pair_to_f32_i64(a: vec2u) -> f32 {
    let magnitude = gpulab_pair_to_f32_u64(gpulab_pair_abs(a));
    return select(magnitude, -magnitude, gpulab_pair_is_negative(a));
}

// Returns the integer part of abs(value), saturated.
fn gpulab_pair_truncate_magnitude(value: f32) -> vec2u {
    let bits = bitcast<u32>(value);
    let exponent = (bits >> 23u) & 255u;
    let mantissa = vec2((bits & 0x7fffffu) | 0x800000u, 0u);
    let shifted_right = gpulab_pair_shift_right_u64(mantissa, 150u - exponent);
    let shifted_left = gpulab_pair_shift_left(mantissa, exponent - 150u);
    return select(select(shifted_right, shifted_left, exponent > 150u), ~vec2u(), exponent >= 191u);
}

// As on NVIDIA GPUs, both conversions saturate, and NaN gives 1 << 63.
fn gpulab_pair_from_f32_u64(value: f32) -> vec2u {
    let bits = bitcast<u32>(value);
    let result = select(gpulab_pair_truncate_magnitude(value), vec2u(), bits >= 0x80000000u);
    return select(result, vec2(0u, 0x80000000u), (bits << 1u) > 0xff000000u);
}

fn gpulab_pair_from_f32_i64(value: f32) -> vec2u {
    let bits = bitcast<u32>(value);
    let is_negative = (bits >= 0x80000000u) | ((bits << 1u) > 0xff000000u);
    let magnitude = gpulab_pair_truncate_magnitude(value);
    let limit = select(vec2(0xffffffffu, 0x7fffffffu), vec2(0u, 0x80000000u), is_negative);
    return select(gpulab_pair_negate_if(magnitude, is_negative), limit, gpulab_pair_is_negative(magnitude));
}
