__global__ void __launch_bounds__(512, 2) k(float* a, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) a[i] = 1;
}

void solve(float* a, int n) {
    k<<<1, 1, 50000>>>(a, n);
}

//@ size 1000
//@ plan == error at line 7: ...CUDA allows 49,152...
