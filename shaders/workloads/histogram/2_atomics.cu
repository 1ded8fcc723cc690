// An atomic add is indivisible, so no update is lost.
// But all the GPU's threads contend for a few bins.

#ifndef WG
#define WG 256
#endif

__device__ unsigned get_bin(unsigned x, unsigned bins) {
    return x * bins / 10001;
}

__global__ void histogram(const unsigned* input,
                          unsigned* counts, int n, int bins) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (GUARD && i >= n) return;
    atomicAdd(&counts[get_bin(input[i], bins)], 1);
}

void solve(const unsigned* input, unsigned* counts,
           int n, int bins) {
    cudaMemset(counts, 0, bins * sizeof(unsigned));
    int blocks = (n + WG - 1) / WG;
    histogram<<<blocks, WG>>>(input, counts, n, bins);
}
