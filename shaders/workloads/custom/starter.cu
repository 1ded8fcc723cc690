// Write your kernel here. Arrays that it loads are inputs,
// and arrays that it stores are outputs. gpulab launches
// one thread per element, unless you add a host function
// `solve`, as most built-in kernels do.

#ifndef WG
#define WG 64
#endif

// With several passes, each reads the previous one's output.
__global__ void double_values(const unsigned* input,
                              unsigned* output, unsigned n) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    output[i] = input[i] * 2;
}
