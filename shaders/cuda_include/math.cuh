// Math functions that WGSL lacks or computes with low precision. The compiler maps sin and sinf to __lab_sin.
// It unrolls each loop here that has a constant trip count, so only fmod with a large quotient iterates at run time.

#define M_E 2.718281828459045
#define M_LN2 0.6931471805599453
#define M_LN10 2.302585092994046
#define M_LOG2E 1.4426950408889634
#define M_PI 3.141592653589793
#define M_PI_2 1.5707963267948966
#define M_PI_4 0.7853981633974483
#define M_1_PI 0.3183098861837907
#define M_2_PI 0.6366197723675814
#define M_SQRT2 1.4142135623730951
#define M_SQRT1_2 0.7071067811865476
#define CUDART_PI_F 3.14159265f

// CUDA's fast-math, rounding and conversion intrinsics.
#define __expf(x) __wgsl_exp2((float)(x) * (float)M_LOG2E)
#define __logf logf
#define __log2f log2f
#define __powf powf
#define __tanf tanf
#define __sinf(x) __wgsl_sin((float)(x))
#define __cosf(x) __wgsl_cos((float)(x))
#define __fdividef(x, y) ((float)(x) / (float)(y))
#define __saturatef(x) fminf(fmaxf(x, 0), 1)
#define fdividef __fdividef
#define __fdiv_rn __fdividef
#define __frcp_rn(x) __fdividef(1, x)
#define __fadd_rn(x, y) ((float)(x) + (float)(y))
#define __fsub_rn(x, y) ((float)(x) - (float)(y))
#define __fmul_rn(x, y) ((float)(x) * (float)(y))
#define __fmaf_rn fmaf
#define __fsqrt_rn sqrtf
#define __float2int_rn(x) ((int)rintf(x))
#define __float2int_rd(x) ((int)floorf(x))
#define __float2int_ru(x) ((int)ceilf(x))
#define __float2int_rz(x) ((int)(float)(x))
#define __int2float_rn(x) ((float)(int)(x))
#define nearbyintf rintf
#define lroundf(x) ((long long)roundf(x))
#define lrintf(x) ((long long)rintf(x))
#define lround(x) ((long long)round(x))
#define lrint(x) ((long long)rint(x))
#define llroundf lroundf
#define llrintf lrintf
#define llround lround
#define llrint lrint
#define exp10f(x) powf(10, x)
#define labs abs
#define llabs abs

__device__ int abs(int x) { return x < 0 ? -x : x; }
__device__ long long abs(long long x) { return x < 0 ? -x : x; }
__device__ float abs(float x) { return fabsf(x); }
__device__ double abs(double x) { return fabs(x); }
__device__ bool isnan(float x) { return (__float_as_uint(x) & 0x7fffffff) > 0x7f800000; }
__device__ bool isinf(float x) { return (__float_as_uint(x) & 0x7fffffff) == 0x7f800000; }
__device__ bool isfinite(float x) { return (__float_as_uint(x) & 0x7fffffff) < 0x7f800000; }
__device__ bool isnan(double x) { return (__double_as_longlong(x) & LLONG_MAX) > 0x7ffll << 52; }
__device__ bool isinf(double x) { return (__double_as_longlong(x) & LLONG_MAX) == 0x7ffll << 52; }
__device__ bool isfinite(double x) { return !isnan(x) && !isinf(x); }

__device__ int __popc(unsigned x) { return __wgsl_countOneBits(x); }
__device__ int __popcll(unsigned long long x) { return __popc(x) + __popc(x >> 32); }
__device__ int __clz(unsigned x) { return __wgsl_countLeadingZeros(x); }
__device__ int __clzll(unsigned long long x) { return x >> 32 ? __clz(x >> 32) : 32 + __clz(x); }
__device__ int __mul24(int a, int b) { return (a << 8 >> 8) * (b << 8 >> 8); }
__device__ unsigned __umul24(unsigned a, unsigned b) { return (a & 0xffffff) * (b & 0xffffff); }
__device__ bool signbit(float x) { return __float_as_int(x) < 0; }
__device__ bool signbit(double x) { return __double_as_longlong(x) < 0; }
__device__ int __ffs(unsigned x) { return x ? __wgsl_countTrailingZeros(x) + 1 : 0; }
__device__ unsigned __brev(unsigned x) { return __wgsl_reverseBits(x); }

__device__ unsigned __umulhi(unsigned a, unsigned b) {
    unsigned cross_sum = (a >> 16) * (b & 0xffff) + ((a & 0xffff) * (b & 0xffff) >> 16);
    unsigned carry_sum = (a & 0xffff) * (b >> 16) + (cross_sum & 0xffff);
    return (a >> 16) * (b >> 16) + (cross_sum >> 16) + (carry_sum >> 16);
}

__device__ unsigned long long __umul64hi(unsigned long long a, unsigned long long b) {
    unsigned long long cross_sum = (a >> 32) * (b & 0xffffffff) + ((a & 0xffffffff) * (b & 0xffffffff) >> 32);
    unsigned long long carry_sum = (a & 0xffffffff) * (b >> 32) + (cross_sum & 0xffffffff);
    return (a >> 32) * (b >> 32) + (cross_sum >> 32) + (carry_sum >> 32);
}

// Returns 2^exponent. `exponent` must be in the range of normal numbers.
__device__ float __lab_make_pow2(float, int exponent) { return __int_as_float(exponent + 127 << 23); }
__device__ double __lab_make_pow2(double, int exponent) { return __longlong_as_double(exponent + 1023ll << 52); }

// Returns x * 2^exponent. `exponent` may be up to twice the range of normal numbers.
template <typename T> __device__ T __lab_scale_pow2(T x, int exponent) {
    return __lab_force_rounding(x * __lab_make_pow2(x, exponent / 2)) * __lab_make_pow2(x, exponent - exponent / 2);
}

__device__ float __lab_copysign(float x, float y) {
    return __uint_as_float(__float_as_uint(x) & 0x7fffffff | __float_as_uint(y) & 0x80000000);
}
__device__ double __lab_copysign(double x, double y) {
    return __longlong_as_double(__double_as_longlong(x) & LLONG_MAX | __double_as_longlong(y) & LLONG_MIN);
}

// On some CPUs lavapipe's trunc and rint are incorrect for doubles, so both are implemented with floor.
__device__ double __lab_trunc(double x) { return copysign(floor(fabs(x)), x); }

__device__ double __lab_rint(double x) {
    double floored = floor(fabs(x)), fraction = fabs(x) - floored;
    bool is_odd = floored != 2 * floor(floored / 2);
    return copysign(fraction > 0.5 || (fraction == 0.5 && is_odd) ? floored + 1 : floored, x);
}

template <typename T> __device__ T __lab_round(T x) {
    T truncated = trunc(x);
    return fabs(x - truncated) >= 0.5f ? truncated + copysign((T)1, x) : truncated;
}

// Returns the remainder of a long division of the mantissas, which have FRACTION_BITS bits after the leading one.
template <int FRACTION_BITS, typename U> __device__ U __lab_reduce_mantissa(U x_bits, U y_bits) {
    const int MAX_SHIFT = 8 * sizeof(U) - FRACTION_BITS - 1;
    const U HIDDEN_BIT = (U)1 << FRACTION_BITS;
    U divisor = y_bits >= HIDDEN_BIT ? y_bits % HIDDEN_BIT + HIDDEN_BIT : y_bits,
      remainder = x_bits >= HIDDEN_BIT ? x_bits % HIDDEN_BIT + HIDDEN_BIT : x_bits;
    int shift = max((int)(x_bits >> FRACTION_BITS), 1) - max((int)(y_bits >> FRACTION_BITS), 1);
    for (int step = 0; step < 3; step++) {
        remainder = (remainder << min(shift, MAX_SHIFT)) % divisor;
        shift = max(shift - MAX_SHIFT, 0);
    }
    if (shift > 0) {
        for (; shift > 0; shift -= MAX_SHIFT) remainder = (remainder << min(shift, MAX_SHIFT)) % divisor;
    }
    return remainder;
}

__device__ float __lab_fmod(float x, float y) {
    unsigned x_bits = __float_as_uint(x) & 0x7fffffff, y_bits = __float_as_uint(y) & 0x7fffffff;
    if (y_bits == 0 || !isfinite(x) || isnan(y)) return NAN;
    if (x_bits < y_bits) return x;
    return copysign(__lab_scale_pow2((float)__lab_reduce_mantissa<23>(x_bits, y_bits),
                                     max((int)(y_bits >> 23), 1) - 150), x);
}

__device__ double __lab_fmod(double x, double y) {
    unsigned long long x_bits = __double_as_longlong(x) & LLONG_MAX, y_bits = __double_as_longlong(y) & LLONG_MAX;
    if (y_bits == 0 || !isfinite(x) || isnan(y)) return NAN;
    if (x_bits < y_bits) return x;
    return copysign(__lab_scale_pow2((double)__lab_reduce_mantissa<52>(x_bits, y_bits),
                                     max((int)(y_bits >> 52), 1) - 1075), x);
}

template <typename T> __device__ T __lab_hypot(T x, T y) {
    if (!isfinite(x) || !isfinite(y)) return isinf(x) || isinf(y) ? INFINITY : NAN;
    T larger = fmax(fabs(x), fabs(y)), ratio = fmin(fabs(x), fabs(y)) / larger;
    return larger == 0 ? larger : larger * sqrt(1 + ratio * ratio);
}

// Returns log((1 + s) / (1 - s)) for small `s`, as a series of TERMS terms.
template <int TERMS, typename T> __device__ T __lab_sum_log_series(T s) {
    T sum = 0;
    for (int k = 2 * TERMS - 1; k > 0; k -= 2) sum = sum * s * s + 2 / (T)k;
    return sum * s;
}

// WGSL's log2 has an absolute error bound, so its relative error is large near 1. A driver may flush a subnormal `x`
// to zero, so its bits are converted as an integer.
__device__ float __lab_log(float x) {
    int bits = __float_as_int(x);
    if (bits <= 0 || bits >= 0x7f800000) return bits << 1 == 0 ? -INFINITY : bits < 0 ? NAN : x;
    if (fabsf(x - 1) < 0.25f) return __lab_sum_log_series<4>((x - 1) / (x + 1));
    return (bits < 0x800000 ? __wgsl_log2((float)bits) - 149 : __wgsl_log2(x)) * (float)M_LN2;
}

__device__ double __lab_log(double x) {
    long long bits = __double_as_longlong(x);
    if (bits <= 0 || !isfinite(x)) return bits << 1 == 0 ? -INFINITY : bits < 0 ? NAN : x;
    bool is_subnormal = bits >> 52 == 0;
    if (is_subnormal) bits = __double_as_longlong((double)bits);
    int exponent = (bits - 0x3fe6a09e667f3bcdll) >> 52;
    double mantissa = __longlong_as_double(bits - ((long long)exponent << 52));
    return __lab_sum_log_series<11>((mantissa - 1) / (mantissa + 1)) + (exponent - 1074 * is_subnormal) * M_LN2;
}

// Exact at powers of two, as CUDA's is.
__device__ float __lab_log2(float x) {
    int bits = __float_as_int(x);
    return bits > 0 && bits < 0x7f800000 && (bits & 0x7fffff) == 0 ? (bits >> 23) - 127 : logf(x) * (float)M_LOG2E;
}

__device__ double __lab_log2(double x) {
    long long bits = __double_as_longlong(x);
    return bits > 0 && isfinite(x) && bits << 12 == 0 ? (int)(bits >> 52) - 1023 : log(x) * M_LOG2E;
}

template <typename T> __device__ T __lab_log10(T x) {
    T estimate = log(x) / (T)M_LN10, rounded = rint(estimate);
    return rounded >= 0 && rounded <= 22 && pow(10, rounded) == x ? rounded : estimate;
}

template <typename T> __device__ T __lab_log1p(T x) { return fabs(x) < 0.25f ? __lab_sum_log_series<11>(x / (2 + x)) : log(1 + x); }

// Returns exp(x) - 1 for small `x`, as a Taylor series.
template <typename T> __device__ T __lab_sum_exp_series(T x) {
    T sum = 0;
    for (int k = sizeof(T) == 4 ? 7 : 14; k > 0; k--) sum = (1 + sum) * x / k;
    return sum;
}

// WGSL's exp2 loses precision as `x` grows, so `x` is first reduced by a multiple of ln 2.
__device__ float __lab_exp(float x) {
    if (!isfinite(x) || fabsf(x) > 105) return isnan(x) ? x : x < 0 ? 0 : INFINITY;
    float exponent = rintf(x * (float)M_LOG2E);
    float remainder = fmaf(-exponent, 1.42860677e-6f, __lab_force_rounding(fmaf(-exponent, 0.693145752f, x)));
    return __lab_scale_pow2(__wgsl_exp2(remainder * (float)M_LOG2E), (int)exponent);
}

__device__ double __lab_exp(double x) {
    if (!isfinite(x) || fabs(x) > 746) return isnan(x) ? x : x < 0 ? 0 : INFINITY;
    double exponent = rint(x * M_LOG2E);
    double remainder = fma(-exponent, 1.9082149292705877e-10, __lab_force_rounding(fma(-exponent, 0.6931471803691238, x)));
    return __lab_scale_pow2(1 + __lab_sum_exp_series(remainder), (int)exponent);
}

template <typename T> __device__ T __lab_exp2(T x) {
    if (!isfinite(x) || fabs(x) > (sizeof(T) == 4 ? 151 : 1076)) return isnan(x) ? x : x < 0 ? 0 : INFINITY;
    T exponent = rint(x);
    return __lab_scale_pow2(1 + __lab_sum_exp_series((x - exponent) * (T)M_LN2), (int)exponent);
}

// Computes exp(x) as two factors, because exp(x) overflows before cosh(x) does.
template <typename T> __device__ T __lab_cosh(T x) {
    T half_exp = exp(fabs(x) / 2);
    return __lab_force_rounding(half_exp / 2) * half_exp + 0.5f / half_exp / half_exp;
}

template <typename T> __device__ T __lab_expm1(T x) { return fabs(x) < 0.3f ? __lab_sum_exp_series(x) : exp(x) - 1; }
template <typename T> __device__ T __lab_sinh(T x) { return fabs(x) > 20 ? copysign(cosh(x), x) : copysign((expm1(x) - expm1(-x)) / 2, x); }

template <typename T> __device__ T __lab_tanh(T x) {
    T exp_minus_one = expm1(2 * fmin(fabs(x), (T)20));
    return isnan(x) ? x : copysign(exp_minus_one / (exp_minus_one + 2), x);
}

// A small integer `y` uses exponentiation by squaring, so that pow(2, 10) is exactly 1024.
template <typename T> __device__ T __lab_pow(T x, T y) {
    if (isnan(x) || isnan(y)) return (isnan(x) ? !isnan(y) && y == 0 : x == 1) ? 1 : NAN;
    bool is_integer = y == trunc(y);
    if (is_integer && fabs(y) <= 64) {
        int exponent = fabs(y);
        T power = 1;
        for (int bit = 1; bit <= 64; bit *= 2) {
            if (exponent & bit) power *= x;
            x *= x;
        }
        return y < 0 ? 1 / power : power;
    }
    if (x == 1 || (x == -1 && isinf(y))) return 1;
    if (x < 0 && !is_integer && isfinite(x)) return NAN;
    T magnitude = exp(y * log(copysign(x, (T)1)));  // fabs may flush a subnormal.
    return signbit(x) && is_integer && y != 2 * trunc(y * 0.5f) ? copysign(magnitude, x) : magnitude;
}

template <typename T> __device__ T __lab_cbrt(T x) {
    T root = pow(copysign(x, (T)1), 1 / (T)3);
    // Refine with one Newton iteration, unless `x` is a subnormal that may be flushed to zero.
    return root == 0 || !isfinite(x) ? x : copysign(fabs(x) == 0 ? root :root + (fabs(x) / (root * root) - root) / 3, x);
}

// Returns a 32-bit word of 2/pi; word 0 is zero padding. Each overload has enough words for its type.
__device__ unsigned __lab_get_two_over_pi_word(float, int word) {
    return word == 0 ? 0 : word == 1 ? 0xa2f9836e : word == 2 ? 0x4e441529 : word == 3 ? 0xfc2757d1
         : word == 4 ? 0xf534ddc0 : word == 5 ? 0xdb629599 : 0x3c439041;
}

__device__ unsigned __lab_get_two_over_pi_word(double, int word) {
    const unsigned words[] = {
        0x00000000, 0xa2f9836e, 0x4e441529, 0xfc2757d1, 0xf534ddc0, 0xdb629599, 0x3c439041, 0xfe5163ab,
        0xdebbc561, 0xb7246e3a, 0x424dd2e0, 0x06492eea, 0x09d1921c, 0xfe1deb1c, 0xb129a73e, 0xe88235f5,
        0x2ebb4484, 0xe99c7026, 0xb45f7e41, 0x3991d639, 0x835339f4, 0x9c845f8b, 0xbdf9283b, 0x1ff897ff,
        0xde05980f, 0xef2f118b, 0x5a0a6d1f, 0x6d367ecf, 0x27cb09b7, 0x4f463f66, 0x9e5fea2d, 0x7527bac7,
        0xebe5f17b, 0x3d0739f7, 0x8a5292ea, 0x6bfb5fb1, 0x1f8d5d08, 0x56033046, 0xfc7b6bab, 0xf0cfbc20};
    return words[(unsigned)word % 40];
}

// Returns 32 bits of 2/pi, starting at index `bit`.
template <typename T> __device__ unsigned __lab_extract_bits32(T x, int bit) {
    return __lab_get_two_over_pi_word(x, bit / 32) << bit % 32
         | __lab_get_two_over_pi_word(x, bit / 32 + 1) >> 1 >> (31 - bit % 32);
}

__device__ unsigned long long __lab_extract_bits64(double x, int bit) {
    return (unsigned long long)__lab_extract_bits32(x, bit) << 32 | __lab_extract_bits32(x, bit + 32);
}

// Returns sin(angle + quadrant * pi/2) for abs(angle) <= pi/4.
template <int TERMS, typename T> __device__ T __lab_sum_sine_series(T angle, int quadrant) {
    T sum = 1;
    int is_cosine = quadrant & 1;
    for (int k = 2 * TERMS; k > 0; k -= 2) {
        sum = 1 - sum * angle * angle * (is_cosine ? 1 / (T)(k * (k - 1)) : 1 / (T)(k * (k + 1)));
    }
    sum = is_cosine ? sum : sum * angle;
    return quadrant & 2 ? -sum : sum;
}

// WGSL's sin is accurate only near zero. The range reduction uses integers, which a compiler cannot reassociate.
__device__ float __lab_compute_sine(float x, int quadrant) {
    int bits = __float_as_int(x), exponent = bits >> 23 & 255;
    float angle = x;
    if (exponent == 255) return NAN;
    if (fabsf(x) > 0.78f) {
        unsigned mantissa = bits & 0x7fffff | 0x800000, middle_bits = __lab_extract_bits32(x, exponent - 88);
        unsigned high = mantissa * __lab_extract_bits32(x, exponent - 120) + __umulhi(mantissa, middle_bits),
                 low = mantissa * middle_bits;
        int multiple = (high + (1u << 29)) >> 30;
        angle = ((int)(high << 2 | low >> 30) + (low << 2) * 2.3283064e-10f) * 3.6572951e-10f;
        quadrant += x < 0 ? -multiple : multiple;
        angle = x < 0 ? -angle : angle;
    }
    return __lab_sum_sine_series<4>(angle, quadrant);
}

__device__ double __lab_compute_sine(double x, int quadrant) {
    if (!isfinite(x)) return NAN;
    double angle;
    if (fabs(x) < 4194304) {
        // Cody-Waite reduction: pi/2 is split into three terms, and the first two products are exact.
        double multiple = rint(x * M_2_PI);
        angle = __lab_force_rounding(fma(-multiple, 9.920935791635221e-10, __lab_force_rounding(fma(-multiple, 1.570796325802803, x))));
        angle = fma(-multiple, 5.170182981794105e-19, angle);
        quadrant += (int)multiple;
    } else {
        unsigned long long bits = __double_as_longlong(fabs(x)), mantissa = bits & 0xfffffffffffff | 1ull << 52;
        int first_bit = (int)(bits >> 52) - 1045;
        unsigned long long middle_bits = __lab_extract_bits64(x, first_bit + 64), product = mantissa * middle_bits;
        unsigned long long low = product + __umul64hi(mantissa, __lab_extract_bits64(x, first_bit + 128));
        unsigned long long high = mantissa * __lab_extract_bits64(x, first_bit)
                                + __umul64hi(mantissa, middle_bits) + (low < product);
        int multiple = (high + (1ull << 61)) >> 62;
        angle = ((long long)(high << 2 | low >> 62) + (low << 2) * 5.421010862427522e-20) * 8.515303950216386e-20;
        quadrant += x < 0 ? -multiple : multiple;
        angle = x < 0 ? -angle : angle;
    }
    return __lab_sum_sine_series<8>(angle, quadrant);
}

template <typename T> __device__ T __lab_sin(T x) { return __lab_compute_sine(x, 0); }
template <typename T> __device__ T __lab_cos(T x) { return __lab_compute_sine(x, 1); }
template <typename T> __device__ T __lab_tan(T x) { return sin(x) / cos(x); }
template <typename T> __device__ void sincos(T x, T* sine, T* cosine) { *sine = sin(x); *cosine = cos(x); }
__device__ void sincosf(float x, float* sine, float* cosine) { sincos(x, sine, cosine); }
#define __sincosf sincosf

// Two half-angle reductions shorten the Taylor series.
template <typename T> __device__ T __lab_atan(T x) {
    T reduced = fabs(x) > 1 ? 1 / fabs(x) : fabs(x), sum = 0;
    for (int halvings = 0; halvings < 2; halvings++) reduced /= 1 + sqrt(1 + reduced * reduced);
    for (int k = sizeof(T) == 4 ? 9 : 23; k > 0; k -= 2) sum = 1 / (T)k - sum * reduced * reduced;
    return copysign(fabs(x) > 1 ? (T)M_PI_2 - 4 * sum * reduced : 4 * sum * reduced, x);
}

template <typename T> __device__ T __lab_atan2(T y, T x) {
    if (isnan(x) || isnan(y)) return NAN;
    T angle = y == 0 ? 0 : x == 0 ? (T)M_PI_2 : isinf(x) && isinf(y) ? (T)M_PI_4 : atan(fabs(y / x));
    return copysign(signbit(x) ? (T)M_PI - angle : angle, y);
}

template <typename T> __device__ T __lab_asin(T x) { return atan2(x, sqrt((1 - x) * (1 + x))); }
template <typename T> __device__ T __lab_acos(T x) { return atan2(sqrt((1 - x) * (1 + x)), x); }
template <typename T> __device__ T asinh(T x) {
    static_assert((T)0.5f != 0, "pass a float or a double");
    if (!isfinite(x) || fabs(x) > 1e9f) return copysign(log(fabs(x)) + (T)M_LN2, x);
    return copysign(log1p(fabs(x) + fabs(x) * (fabs(x) / (1 + hypot(1, x)))), x);
}

template <typename T> __device__ T acosh(T x) {
    static_assert((T)0.5f != 0, "pass a float or a double");
    if (isnan(x) || x < 1) return NAN;
    return x > 1e9f ? log(x) + (T)M_LN2 : log1p(x - 1 + sqrt((x - 1) * (x + 1)));
}

template <typename T> __device__ T atanh(T x) {
    static_assert((T)0.5f != 0, "pass a float or a double");
    if (isnan(x) || fabs(x) > 1) return NAN;
    return copysign(fabs(x) == 1 ? INFINITY : log1p(2 * fabs(x) / (1 - fabs(x))) / 2, x);
}

// erf and erfc use this series near zero, and a continued fraction in the tails.
template <typename T> __device__ T __lab_sum_erf_series(T x) {
    T sum = 0;
    for (int k = sizeof(T) == 4 ? 31 : 55; k > 1; k -= 2) sum = (1 + sum) * x * x * (2 / (T)k);
    return (T)1.1283791670955126 * x * exp(-x * x) * (1 + sum);
}

template <typename T> __device__ T erfc(T x) {
    static_assert((T)0.5f != 0, "pass a float or a double");
    if (fabs(x) < 1.5f) return 1 - __lab_sum_erf_series(x);
    T fraction = fabs(x);
    for (int k = sizeof(T) == 4 ? 20 : 100; k > 0; k--) fraction = fabs(x) + k * (T)0.5f / fraction;
    T tail = (T)0.5641895835477563 * exp(-x * x) / fraction;
    return x < 0 ? 2 - tail : tail;
}

template <typename T> __device__ T erf(T x) { return fabs(x) < 1.5f ? __lab_sum_erf_series(x) : 1 - erfc(x); }
#define erff(x) erf((float)(x))
#define erfcf(x) erfc((float)(x))
#define normcdff(x) (erfcf((float)(x) * (float)-M_SQRT1_2) / 2)
#define asinhf(x) asinh((float)(x))
#define acoshf(x) acosh((float)(x))
#define atanhf(x) atanh((float)(x))
