// Adjacent threads access elements `stride` apart, as
// in a column-wise traversal of a row-major matrix.

#ifndef WG
#define WG 256
#endif

__device__ unsigned get_index(unsigned thread, unsigned n,
                              unsigned stride) {
    unsigned rows = n / stride;
    if (thread >= rows * stride) return thread;
    return (thread % rows) * stride + thread / rows;
}

__global__ void increment(const unsigned* input,
                          unsigned* output,
                          unsigned n, unsigned stride) {
    unsigned thread = blockIdx.x * blockDim.x + threadIdx.x;
    if (GUARD && thread >= n) return;
    unsigned i = get_index(thread, n, stride);
    output[i] = input[i] + 1;
}

void solve(const unsigned* input, unsigned* output,
           int n, int stride) {
    int blocks = (n + WG - 1) / WG;
    increment<<<blocks, WG>>>(input, output, n, stride);
}
