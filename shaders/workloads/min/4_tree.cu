// The same tree with sequential addressing: the upper half
// is reduced into the lower. Active threads access
// consecutive elements, which are in different banks.

#ifndef WG
#define WG 256
#endif

constexpr unsigned IDENTITY = 0xffffffff;

// WG need not be a power of two, but the strides are.
constexpr int get_max_stride() {
    int stride = 1;
    while (2 * stride < WG) stride *= 2;
    return stride;
}
constexpr int HALF = get_max_stride();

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
    for (int stride = HALF; stride > 0; stride /= 2) {
        __syncthreads();
        if (t < stride && t + stride < WG) {
            tree[t] = min(tree[t], tree[t + stride]);
        }
    }
    if (t == 0) update_min(output, tree[0]);
}

void solve(const unsigned* input, unsigned* output, int n) {
    cudaMemset(output, 0xff, sizeof(unsigned));
    int blocks = (n + WG - 1) / WG;
    find_min<<<blocks, WG>>>(input, output, n);
}
