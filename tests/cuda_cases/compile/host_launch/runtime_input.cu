__global__ void __launch_bounds__(512, 2) k(float* a, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) a[i] = 1;
}

int main(int argc, char** argv) {
    int n;
    std::cin >> n;
    int t = 32;
    if (argc > 1) t = atoi(argv[1]);
    dim3 grid;
    grid.x = n / t;
    if (n % t) grid.x++;
    std::vector<float> v(n);
    for (int r = 0; r < 9; r++) {
        k<<<grid, t>>>(v.data(), n);
    }
}

//@ size 1000
//@ dispatch == grid [32, 1, 1], block [32, 1, 1]
