__global__ void __launch_bounds__(512, 2) k(float* a, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) a[i] = 1;
}

void solve(float* a, int n) {
    k<<<1, dim3(1, 1, 65)>>>(a, n);
}

//@ size 1000
//@ plan == error at line 7: ...blockDim.z is 65, and CUDA allows 64...
