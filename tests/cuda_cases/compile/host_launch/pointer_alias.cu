__global__ void __launch_bounds__(512, 2) k(float* a, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) a[i] = 1;
}

int main() {
    long n = 5;
    int g = 1;
    int* p = &g;
    *p = n / 100;
    k<<<g, 100>>>(0, static_cast<int>(n));
}

//@ size 1000
//@ dispatch == grid [10, 1, 1], block [100, 1, 1]
