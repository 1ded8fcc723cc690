// Each pass adds the element at index i - gap, and `gap`
// doubles. That takes log n passes of n additions.
// Pass 0 only shifts, to make the scan exclusive.

#ifndef WG
#define WG 256
#endif

__global__ void scan(const unsigned* input, unsigned* output,
                     int n, int gap) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (GUARD && i >= n) return;
    unsigned sum = 0;
    if (gap == 0) {
        if (i > 0) sum = input[i - 1];
    } else {
        sum = input[i];
        if (i >= gap) sum += input[i - gap];
    }
    output[i] = sum;
}

void solve(const unsigned* input, unsigned* output, int n) {
    unsigned* scratch;
    cudaMalloc(&scratch, n * sizeof(unsigned));

    // Swap first, so that the last pass writes `output`.
    unsigned* src = output;
    unsigned* dst = scratch;
    for (int gap = 1; gap < n; gap *= 2) std::swap(src, dst);

    int blocks = (n + WG - 1) / WG;
    scan<<<blocks, WG>>>(input, src, n, 0);
    for (int gap = 1; gap < n; gap *= 2) {
        scan<<<blocks, WG>>>(src, dst, n, gap);
        std::swap(src, dst);
    }
    cudaFree(scratch);
}
