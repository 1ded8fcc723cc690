// Types, limits and attributes that every CUDA file can use without an #include.

#define __CUDACC__ 1
#define __NVCC__ 1
#define __CUDA_ARCH__ 900
#define __cplusplus 201703L
#define __FILE__ "kernel.cu"

// Optimisation hints for nvcc. They do not affect results, so they expand to nothing.
#define __restrict__
#define __restrict
#define __forceinline__
#define __inline__
#define __noinline__
#define __grid_constant__
#define __builtin_assume(condition)
#define register

#define __align__ alignas

#define assert(condition) ((condition) ? (void)0 : __lab_fail("assertion failed: " #condition))
#define __trap() __lab_fail("__trap() was called")
#define exit(status) __lab_fail("exit() was called")

typedef signed char int8_t;
typedef unsigned char uint8_t;
typedef short int16_t;
typedef unsigned short uint16_t, ushort;
typedef int int32_t;
typedef unsigned uint32_t, uint;
typedef long long int64_t, intmax_t, intptr_t, ptrdiff_t, ssize_t;
typedef unsigned long long uint64_t, uintmax_t, uintptr_t, size_t, ulong;

struct dim3 { unsigned x = 1, y = 1, z = 1; };

#define CHAR_BIT 8
#define CHAR_MIN (-128)
#define CHAR_MAX 127
#define UCHAR_MAX 255
#define SHRT_MIN (-32768)
#define SHRT_MAX 32767
#define USHRT_MAX 65535
#define INT_MAX 2147483647
#define INT_MIN (-INT_MAX - 1)
#define UINT_MAX 4294967295u
#define INT32_MIN INT_MIN
#define INT32_MAX INT_MAX
#define UINT32_MAX UINT_MAX
#define LLONG_MAX 9223372036854775807ll
#define LLONG_MIN (-LLONG_MAX - 1)
#define ULLONG_MAX 18446744073709551615ull
#define INT64_MAX LLONG_MAX
#define UINT64_MAX ULLONG_MAX
#define INT64_MIN LLONG_MIN
#define PTRDIFF_MAX LLONG_MAX
#define LONG_MAX LLONG_MAX
#define LONG_MIN LLONG_MIN
#define ULONG_MAX ULLONG_MAX
#define SCHAR_MIN CHAR_MIN
#define SCHAR_MAX CHAR_MAX
#define INT8_MIN CHAR_MIN
#define INT8_MAX CHAR_MAX
#define UINT8_MAX UCHAR_MAX
#define INT16_MIN SHRT_MIN
#define INT16_MAX SHRT_MAX
#define UINT16_MAX USHRT_MAX
#define INT32_C(value) value
#define UINT32_C(value) value##u
#define INT64_C(value) value##ll
#define UINT64_C(value) value##ull
#define SIZE_MAX ((size_t)-1)
#define FLT_MIN 1.17549435e-38f
#define FLT_MAX 3.40282347e38f
#define FLT_EPSILON 1.19209290e-7f
#define DBL_MIN ((double)2.2250738585072014e-308)
#define DBL_MAX ((double)1.7976931348623157e308)
#define DBL_EPSILON ((double)2.220446049250313e-16)
#define INFINITY (1.0f / 0.0f)
#define NAN (0.0f / 0.0f)
#define CUDART_INF_F INFINITY
#define HUGE_VALF INFINITY
#define HUGE_VAL ((double)INFINITY)

// std::numeric_limits<T>::max() calls __lab_limit_max(T()).
#define __LAB_LIMITS(T, lowest_value, min_value, max_value) \
    constexpr T __lab_limit_lowest(T) { return lowest_value; } \
    constexpr T __lab_limit_min(T) { return min_value; } \
    constexpr T __lab_limit_max(T) { return max_value; }
__LAB_LIMITS(unsigned char, 0, 0, UCHAR_MAX)
__LAB_LIMITS(char, CHAR_MIN, CHAR_MIN, CHAR_MAX)
__LAB_LIMITS(short, SHRT_MIN, SHRT_MIN, SHRT_MAX)
__LAB_LIMITS(unsigned short, 0, 0, USHRT_MAX)
__LAB_LIMITS(int, INT_MIN, INT_MIN, INT_MAX)
__LAB_LIMITS(unsigned, 0, 0, UINT_MAX)
__LAB_LIMITS(long long, LLONG_MIN, LLONG_MIN, LLONG_MAX)
__LAB_LIMITS(unsigned long long, 0, 0, ULLONG_MAX)
__LAB_LIMITS(float, -FLT_MAX, FLT_MIN, FLT_MAX)
__LAB_LIMITS(double, -DBL_MAX, DBL_MIN, DBL_MAX)
constexpr float __lab_limit_infinity(float) { return INFINITY; }
constexpr float __lab_limit_epsilon(float) { return FLT_EPSILON; }
constexpr double __lab_limit_epsilon(double) { return DBL_EPSILON; }

template <typename T> __device__ void swap(T& a, T& b) { T old = a; a = b; b = old; }
template <typename T> __device__ T __ldg(const T* address) { return *address; }
