__global__ void __launch_bounds__(512, 2) k(float* a, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) a[i] = 1;
}

#define N 50
#define BLOCKS ((N + 99) / 100)

int main() {
    float* a;
    k<<<BLOCKS, 100>>>(a, N);
}

//@ size 1000
//@ dispatch == grid [10, 1, 1], block [100, 1, 1]
