// A tree reduction in shared memory, with interleaved
// addressing. The stride between active threads doubles
// in each step, so bank conflicts increase.

#ifndef WG
#define WG 256
#endif

constexpr unsigned IDENTITY = 0xffffffff;

// Most threads read a smaller global minimum and skip
// the atomic, which reduces contention.
__device__ void update_min(unsigned* output, unsigned value) {
    if (value < *output) atomicMin(output, value);
}

__global__ void find_min(const unsigned* input,
                         unsigned* output, int n) {
    __shared__ unsigned tree[WG];
    int t = threadIdx.x;
    int i = blockIdx.x * blockDim.x + t;
    tree[t] = (!GUARD || i < n) ? input[i] : IDENTITY;
    for (int stride = 1; stride < WG; stride *= 2) {
        __syncthreads();
        int left = 2 * stride * t;
        if (left + stride < WG) {
            tree[left] = min(tree[left], tree[left + stride]);
        }
    }
    if (t == 0) update_min(output, tree[0]);
}

void solve(const unsigned* input, unsigned* output, int n) {
    cudaMemset(output, 0xff, sizeof(unsigned));
    int blocks = (n + WG - 1) / WG;
    find_min<<<blocks, WG>>>(input, output, n);
}
