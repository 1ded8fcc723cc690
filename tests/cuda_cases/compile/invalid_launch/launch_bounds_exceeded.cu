__global__ void __launch_bounds__(512, 2) k(float* a, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) a[i] = 1;
}

void solve(float* a, int n) {
    k<<<1, 513>>>(a, n);
}

//@ size 1000
//@ plan == error at line 7: ...__launch_bounds__ allows 512...
