__global__ void __launch_bounds__(512, 2) k(float* a, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) a[i] = 1;
}

const int N = 8;
const int B = N / 64;

int main() {
    k<<<B, 64>>>(nullptr, (int)N);
}

//@ size 1000
//@ dispatch == grid [15, 1, 1], block [64, 1, 1]
