__global__ void __launch_bounds__(512, 2) k(float* a, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) a[i] = 1;
}

int main() {
    int n = 1 << 20, t = 128;
    float* a = (float*)malloc(n);
    k<<<(n + t - 1) / t, t>>>(a, n);
}

//@ size 1000
//@ dispatch == grid [8, 1, 1], block [128, 1, 1]
