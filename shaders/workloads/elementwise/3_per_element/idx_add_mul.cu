// One thread per element, with no loop. The grid is
// rounded up to full blocks, so it may have excess
// threads. The guard makes them return early.

#ifndef WG
#define WG 64
#endif

__device__ unsigned map_value(unsigned x, unsigned i,
                              unsigned a, unsigned m) {
    if (i % 2 == 0) return x + a;
    return x * m;
}

__global__ void add_mul(const unsigned* input, unsigned* output,
                        int n, unsigned a, unsigned m) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (GUARD && i >= n) return;
    output[i] = map_value(input[i], i, a, m);
}

void solve(const unsigned* input, unsigned* output,
           int n, unsigned a, unsigned m) {
    int blocks = (n + WG - 1) / WG;
    add_mul<<<blocks, WG>>>(input, output, n, a, m);
}
