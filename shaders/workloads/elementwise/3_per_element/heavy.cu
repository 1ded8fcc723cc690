// One thread for each element, and no loop. Threads
// come in whole blocks, so the last few may have no
// element. The guard sends them home.

#ifndef WG
#define WG 64
#endif

__device__ unsigned churn(unsigned x, unsigned i,
                          unsigned rounds) {
    for (unsigned j = 0; j < rounds; j++) {
        unsigned s = j % 32;
        unsigned rotated = (x >> s) | (x << ((32 - s) % 32));
        x = (rotated & 0x1fffffff) + i;
    }
    return x;
}

__global__ void heavy(const unsigned* input, unsigned* output,
                      int n, unsigned rounds) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (GUARD && i >= n) return;
    output[i] = churn(input[i], i, rounds);
}

void solve(const unsigned* input, unsigned* output,
           int n, unsigned rounds) {
    int blocks = (n + WG - 1) / WG;
    heavy<<<blocks, WG>>>(input, output, n, rounds);
}
