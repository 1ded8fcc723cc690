// One thread per element, with no loop. The grid is
// rounded up to full blocks, so it may have excess
// threads. The guard makes them return early.

#ifndef WG
#define WG 64
#endif

__global__ void multiply(const unsigned* input, unsigned* output,
                         int n, unsigned m) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (GUARD && i >= n) return;
    output[i] = input[i] * m;
}

void solve(const unsigned* input, unsigned* output,
           int n, unsigned m) {
    int blocks = (n + WG - 1) / WG;
    multiply<<<blocks, WG>>>(input, output, n, m);
}
