// One thread per element, with no loop. The grid is
// rounded up to full blocks, so it may have excess
// threads. The guard makes them return early.

#ifndef WG
#define WG 64
#endif

__global__ void add(const unsigned* input, unsigned* output,
                    int n, unsigned a) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (GUARD && i >= n) return;
    output[i] = input[i] + a;
}

void solve(const unsigned* input, unsigned* output,
           int n, unsigned a) {
    int blocks = (n + WG - 1) / WG;
    add<<<blocks, WG>>>(input, output, n, a);
}
