template <typename T, int N>
struct Pack {
    T part[N];
};

enum Turn { LEFT = 2, RIGHT };

template <typename T>
__device__ T& larger(T& a, T& b) {
    if (a > b) return a;
    return b;
}

__global__ void k(int* out) {
    int filter = threadIdx.x;
    Pack<int, 2> loop = {filter, RIGHT};
    larger(loop.part[0], loop.part[1]) *= 10;
    out[filter] = loop.part[0] + loop.part[1] + (std::numeric_limits<int>::max() == INT_MAX);
}

//@ size 8
//@ workgroup 8
//@ output u32 == 31 32 33 34 44 54 64 74
