__global__ void __launch_bounds__(512, 2) k(float* a, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) a[i] = 1;
}

void go(float* a, int count) {
    k<<<ceil(count / 256.0), 256>>>(a, count);
}

int main() {
    go(0, 5);
}

//@ size 1000
//@ dispatch == grid [4, 1, 1], block [256, 1, 1]
