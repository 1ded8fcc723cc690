__global__ void __launch_bounds__(512, 2) k(float* a, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) a[i] = 1;
}

int main() {
    cudaDeviceProp p;
    cudaGetDeviceProperties(&p, 0);
    int n = 9, t = p.maxThreadsPerBlock / 2;
    k<<<n / t + 1, t>>>(0, n);
    k<<<n / t + 1, t>>>(0, n);
}

//@ size 1000
//@ dispatch == grid [2, 1, 1], block [512, 1, 1]
