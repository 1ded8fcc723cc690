// One thread per element, with no loop. The grid is
// rounded up to full blocks, so it may have excess
// threads. The guard makes them return early.

#ifndef WG
#define WG 64
#endif

__device__ unsigned mix_bits(unsigned x, unsigned i,
                             unsigned rounds) {
    for (unsigned j = 0; j < rounds; j++) {
        unsigned s = j % 32;
        unsigned rotated = (x >> s) | (x << ((32 - s) % 32));
        x = (rotated & 0x1fffffff) + i;
    }
    return x;
}

__device__ unsigned map_value(unsigned x, unsigned i,
                              unsigned rounds) {
    if (i % 10 == 0) return mix_bits(x, i, rounds);
    return x;
}

__global__ void apply_heavy(const unsigned* input,
                            unsigned* output,
                            int n, unsigned rounds) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (GUARD && i >= n) return;
    output[i] = map_value(input[i], i, rounds);
}

void solve(const unsigned* input, unsigned* output,
           int n, unsigned rounds) {
    int blocks = (n + WG - 1) / WG;
    apply_heavy<<<blocks, WG>>>(input, output, n, rounds);
}
