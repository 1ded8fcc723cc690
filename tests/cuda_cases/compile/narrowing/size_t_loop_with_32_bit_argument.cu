__global__ void k(float* a, size_t n) {
    for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) a[i / 2] = 1;
}

void solve(float* a, int n) {
    k<<<4, 64>>>(a, n);
}

//@ size 1000
//@ wgsl != ...u64...
