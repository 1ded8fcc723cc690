__global__ void __launch_bounds__(512, 2) k(float* a, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) a[i] = 1;
}

void solve(float* a, int n) {
    cudaMemset(a, 0, 4 * n);
    k<<<n / 256, 256>>>(a, n);
}

//@ size 100
//@ run == ...no blocks...
