const int V = 9;

namespace a {
namespace detail {
const int V = 1;

__device__ int f() {
    return V;
}
}
enum class E { X = 5 };
}

namespace b::detail {
const int V = 2;

__device__ int f() {
    return V;
}

struct S {
    int v;
};

__device__ int g(S) {
    return 7;
}
}

namespace b {
__device__ int h() {
    return detail::V * 10 + ::V;
}

inline namespace v2 {
const int W = 3;
}
enum class E { X = 6 };
}

namespace c {
__device__ float sqrt(float x) {
    return std::sqrt(x) + 1;
}
}
namespace alias = b::detail;

__device__ int g(int) {
    return 0;
}

__global__ void k(const int* x) {
    int one = x[0];
    printf("%d %d %d %d %d %d %d %d %g", a::detail::V, b::detail::f(), alias::V, b::h(), b::W, (int)a::E::X,
           (int)b::E::X, g(b::detail::S{1}), c::sqrt(4.f * one));
    {
        using namespace a::detail;
        printf(" %d", f());
    }
    {
        using b::detail::V;
        printf(" %d", V);
    }
    printf(" %d", V);
}

//@ workgroup 1
//@ fill x 1
//@ printf == 1 2 2 29 3 5 6 7 3 1 2 9
